"""The failures and remarks that a memo quotes."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from typing_extensions import TypedDict

from evalkit.analysis.rows import Row
from evalkit.analysis.score import CAUSE_WORDS, rated_words
from evalkit.cases.builder import is_made_id
from evalkit.comparison.breakdown import reply_text
from evalkit.runs.opinions import Reviewer, shown_name
from evalkit.schema import WITHHELD, Outcome
from evalkit.types import as_text
from evalkit.wording import clip

_FAILURES, _TAGS = 2, 4
_TEXT, _REMARK, _NAME = 130, 160, 30
_FIRST_WORD, _LAST_WORD = re.compile(r"^\S{0,15} "), re.compile(r" \S{0,15}$")


class Failure(TypedDict):
    run: str
    """Its label."""
    case_id: str | None
    """None for one that evalkit made, which tells a reader nothing."""
    outcome: Outcome
    cause: str
    stake_usd: float | None
    """Only where the cases differ in it."""
    texts: dict[str, str]
    """By their label in the memo."""


class Remark(TypedDict):
    by: str
    run: str
    case_ids: list[str]
    text: str


@dataclass(frozen=True)
class Source:
    """A run's rows on the cases compared, with what each one's failure would cost if the cases say."""

    label: str
    rows: Sequence[Row]
    stakes: Mapping[int, float]
    """By the row's place."""


def sample_failures(sources: Sequence[Source]) -> list[Failure]:
    """From the first run that has any, and then the next. A wrong reply comes before an error or an unsure grade."""
    found: dict[str, Failure] = {}
    for source in sources:
        failed = [
            (row, source.stakes.get(place))
            for place, row in enumerate(source.rows)
            if row.outcome in ("fail", "error", "ungraded") and not row.case.input_text.startswith(WITHHELD)
        ]
        for row, stake in sorted(failed, key=lambda pair: (pair[0].outcome != "fail", pair[0].unsure, -(pair[1] or 0))):
            found.setdefault(row.case.input_text, _failure(source.label, row, stake))
            if len(found) == _FAILURES:
                return list(found.values())
    return list(found.values())


def _failure(label: str, row: Row, stake: float | None) -> Failure:
    turns = row.case.input
    asked = turns if isinstance(turns, str) else as_text(turns[-1].get("content")) if turns else ""
    expected = as_text(row.case.expected)
    texts = {
        "Asked": _both_ends(asked or row.case.input_text),
        "Expected": _both_ends(expected),
        "Replied": (_both_ends(reply_text(row)) or "(nothing)") if row.reply else "",
        "Why": "" if expected and row.outcome == row.grader_outcome == "fail" else _both_ends(row.reason or ""),
    }
    return {
        "run": label,
        "case_id": None if is_made_id(row.case) else clip(row.case.id, _NAME),
        "outcome": row.outcome,
        "cause": rated_words(row, CAUSE_WORDS.get(row.cause or "", "failed")) + (", unsure" if row.unsure else ""),
        "stake_usd": stake,
        "texts": {name: text for name, text in texts.items() if text},
    }


def _both_ends(text: str) -> str:
    """On one line. An answer is usually at one end, so the middle goes, between words where it can."""
    line, end = " ".join(text.split()), _TEXT // 3
    if len(line) <= _TEXT:
        return line
    return f"{_LAST_WORD.sub('', line[: _TEXT - end + 1])} […] {_FIRST_WORD.sub('', line[-end - 1 :])}"


def remarks_on(sources: Sequence[Source]) -> list[Remark]:
    """The notes written in the review. Each is listed once, under the first run that has it."""
    found: dict[tuple[Reviewer, str], Remark] = {}
    for source in sources:
        for row in source.rows:
            for by, note in row.people.notes.items() if row.people else ():
                if note.strip() and note != WITHHELD:
                    name, case_id, text = clip(shown_name(by), _NAME), clip(row.case.id, _NAME), clip(note, _REMARK)
                    remark = found.setdefault((by, note), Remark(by=name, run=source.label, case_ids=[], text=text))
                    if remark["run"] == source.label and case_id not in remark["case_ids"]:
                        remark["case_ids"].append(case_id)
    return list(found.values())


def commonest_tags(source: Source) -> dict[str, int]:
    """How many of its failures people gave each tag."""
    tags = (tag for row in source.rows if row.people and not row.passed for tag in row.people.tags)
    return dict(Counter(clip(tag, _NAME) for tag in tags if not tag.startswith(WITHHELD)).most_common(_TAGS))
