"""What to look at before spending."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from evalkit.cases import duplicates, labels, privacy
from evalkit.cases.caseset import CaseSet
from evalkit.cases.findings import CaseFinding, each, whereabouts
from evalkit.types import Case, as_text
from evalkit.wording import count

_TOTAL = re.compile(r"\s*(grand |sub)?(totals?|sum):?\s*", re.IGNORECASE)
_SHEET_DAMAGE = re.compile(rf"(?i:{labels.SHEET_ERROR})|\b\d[.,]\d{{5}}E\+1[1-9]\b")
_GARBLED = re.compile("\ufffd|â€[™œ\x9d“”˜¦]|[a-z]Ã[\xa0-\xbf]")


def all_findings(cases: CaseSet, *, reads: Sequence[str] = ()) -> list[CaseFinding]:
    """`reads` are the columns that the prompt names, which can tell two like inputs apart."""
    labelled = [column for column in cases.columns if column not in ("id", "input", "choices", "holdout")]
    return [
        *duplicates.repeats(cases, reads),
        *labels.blank_answers(cases),
        *labels.impossible_answers(cases),
        *labels.unread_lists(cases),
        *labels.repeated_options(cases),
        *(finding for column in labelled for finding in labels.spellings(cases, column)),
        *duplicates.near_repeats(cases, reads),
        *labels.given_away(cases),
        *privacy.sensitive_data(cases),
        *_broken_inputs(cases),
    ]


def run_warnings(cases: CaseSet, *, reads: Sequence[str] = ()) -> list[str]:
    """The findings that are cheap to make and that no grader reports, a sentence each."""
    findings = (
        *duplicates.repeats(cases, reads),
        *labels.spellings(cases, "expected"),
        *labels.unread_lists(cases),
        *_broken_inputs(cases),
    )
    return [f"{finding.title} ({whereabouts(cases, finding.cases)}). {finding.advice}" for finding in findings]


def _spoilt_by_sheet(case: Case) -> bool:
    """An error as the expected answer is reported as impossible instead."""
    answers = (answer for answer in labels.answers_of(case) if not answer.startswith("#"))
    return any(_SHEET_DAMAGE.fullmatch(text.strip()) for text in (case.input_text, *answers))


def _broken_inputs(cases: Sequence[Case]) -> Iterator[CaseFinding]:
    texts = ((case, case.input_text + as_text(case.expected)) for case in cases)
    if garbled := [case for case, text in texts if not text.isascii() and _GARBLED.search(text)]:
        title = f"{count(len(garbled), 'case has', 'cases have')} garbled letters, such as Ã© for é"
        advice = "The text was once read in the wrong encoding. Export it again as UTF-8."
        yield CaseFinding("garbled", "warning", title, advice, each(garbled))
    if damaged := [case for case in cases if _spoilt_by_sheet(case)]:
        title = f"{count(len(damaged), 'case holds', 'cases hold')} a spreadsheet's error or a shortened number"
        advice = "A value like #REF! or 1.23457E+15 has lost what was typed. Restore it, in a cell formatted as text."
        yield CaseFinding("sheet_damage", "warning", title, advice, each(damaged))
    if cases and _TOTAL.fullmatch(cases[-1].input_text):
        advice = "It would be asked and scored like any other case. Delete it."
        yield CaseFinding("total_row", "warning", "The last row looks like a total", advice, [[cases[-1]]])
    if closed := [case for case in cases if isinstance(case.input, list) and case.input[-1]["role"] == "assistant"]:
        title = f"{count(len(closed), 'conversation ends', 'conversations end')} with the assistant"
        advice = "The model has nothing to answer. End each with the user's message."
        yield CaseFinding("nothing_asked", "warning", title, advice, each(closed))
