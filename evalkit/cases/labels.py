"""Faults in the expected values."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, islice

from evalkit import log_columns
from evalkit.cases.caseset import is_holdout
from evalkit.cases.cells import as_list
from evalkit.cases.duplicates import grouped, loosely
from evalkit.cases.findings import CaseFinding, Level, each
from evalkit.placeholders import option_letter
from evalkit.types import Case, as_text
from evalkit.wording import count, listing

MOST_LABELS = 200

SHEET_ERROR = r"#(ref!|value!|name\?|div/0!|num!|null!|n/a|spill!)"

_NEVER_ANSWERS = (
    *("holdout", "tags", "source", "kept from", "metadata", "session", "user", "asked", "arguments"),
    *(log_columns.PASSAGES, log_columns.TOOLS, *log_columns.OLD_RESULTS),
)
_UNFINISHED = re.compile(rf"tbd|tbc|todo|to do|fixme|\?+|{SHEET_ERROR}|###+")
_ANSWER_WORDS = re.compile(r"answer|correct|right|label|categor|class|result|output|truth", re.IGNORECASE)
_LETTER = re.compile(r"\(?([a-z]{1,2})[).]?")
_NUMBER = re.compile(r"\W{0,3}\d[\d.,/ ]*\W?")
_WORD_GAPS = re.compile(r"(?<=\w)[\s_-]+(?=\w)|\.$")
_OPPOSITE_PREFIXES = ("a", "i")


def answers_of(case: Case) -> list[str]:
    """The accepted answers that are plain values."""
    listed = case.expected if isinstance(case.expected, list) else [case.expected]
    return [as_text(answer) for answer in listed if answer is not None and not isinstance(answer, dict | list)]


def blank_answers(cases: Sequence[Case]) -> Iterator[CaseFinding]:
    blank = [case for case in cases if case.expected is None]
    if blank and len(blank) == len(cases):
        advice = f"Only a judge or a person can grade the replies. {answer_column_hint(cases)}".strip()
        yield CaseFinding("no_expected", "note", "No case has an expected answer", advice)
    elif blank:
        title = f"{count(len(blank), 'case has', 'cases have')} a blank expected answer"
        advice = "Only a judge or a person can grade a case without one. Fill it in, or remove the case."
        yield CaseFinding("blank_expected", "problem", title, advice, each(blank))


def answer_column_hint(cases: Sequence[Case]) -> str:
    """For a set in which no column was recognised as the expected answer."""
    fields = cases[0].fields if cases else {}
    others = [name for name in fields if name not in _NEVER_ANSWERS]
    others = [name for name in others if name != "assert" and not name.startswith("__")]  # promptfoo's own.
    if not others or any(case.expected is not None for case in cases):
        return ""
    others.sort(key=lambda name: not _ANSWER_WORDS.search(name))
    example = f'columns={{"expected": "{others[0]}"}}'
    named = listing(others, last="or", quote=True)
    return f"If the answers are in {named}, say so: under Task in the form, or as in {example}."


def impossible_answers(cases: Sequence[Case]) -> Iterator[CaseFinding]:
    answered = [(case, answers) for case in cases if (answers := [loosely(answer) for answer in answers_of(case)])]
    if off := [
        case for case, answers in answered if case.choices and not all(_is_option(a, case.choices) for a in answers)
    ]:
        title = f"{count(len(off), 'case expects', 'cases expect')} something that is not among the options"
        advice = "That answer is impossible to give. Write the right option's letter or its text."
        yield CaseFinding("impossible_expected", "problem", title, advice, each(off))
    open_ended = [(case, answers) for case, answers in answered if not case.choices]
    unfinished = {case.id: case for case, answers in open_ended if any(map(_UNFINISHED.fullmatch, answers))}
    if unfinished:
        title = f"{count(len(unfinished), 'expected answer is', 'expected answers are')} a stand-in such as tbd or #N/A"
        advice = "That is impossible to pass, and would count against the model. Write the real answer."
        yield CaseFinding("impossible_expected", "problem", title, advice, each(list(unfinished.values())))
    words = [case for case, answers in open_ended if not any(map(_NUMBER.match, answers)) and case.id not in unfinished]
    if 0 < len(words) <= len(open_ended) / 5 and len(words) + len(unfinished) < len(open_ended) / 2:
        title = f"{count(len(words), 'expected answer is', 'expected answers are')} not a number, unlike the rest"
        yield CaseFinding(
            "odd_expected", "warning", title, "The Number grader can't grade that. Check the cell.", each(words)
        )


def unread_lists(cases: Sequence[Case]) -> Iterator[CaseFinding]:
    """Lists as pandas saves them in a CSV file. They stay text, which may be the answer to a code question."""
    if listed := [case for case in cases if isinstance(case.expected, str) and as_list(case.expected, python=True)]:
        title = f"{count(len(listed), 'expected answer is', 'expected answers are')} text that looks like a list"
        advice = 'A reply must match it, brackets and all. To accept any item, use double quotes: ["UK", "Britain"].'
        yield CaseFinding("unread_list", "warning", title, advice, each(listed))


def repeated_options(cases: Sequence[Case]) -> Iterator[CaseFinding]:
    if twice := [case for case in cases if case.choices and len(set(map(str.strip, case.choices))) < len(case.choices)]:
        title = f"{count(len(twice), 'case has', 'cases have')} the same option twice"
        advice = "Only one of the two letters can pass. Replace the other option."
        yield CaseFinding("repeated_option", "warning", title, advice, each(twice), "choices")


def _label_counts(values: Sequence[str]) -> Counter[str]:
    """How often each label is used; nothing where the values are free text or amounts."""
    uses = Counter(values)
    kinds = {_spelling(label) for label in uses} if len(uses) <= MOST_LABELS else ()
    return uses if 0 < len(kinds) < len(values) and all(len(label) <= 60 for label in uses) else Counter()


def spellings(cases: Sequence[Case], column: str) -> Iterator[CaseFinding]:
    """Labels in a column that were probably meant to be one."""
    values = [answers_of(case) if column == "expected" else _labels(case.get(column)) for case in cases]
    groups = _meant_as_one(_label_counts([label for labels in values for label in labels]))
    if not groups:
        return
    odd = {label for group in groups for label in group[1:]}
    affected = [case for case, labels in zip(cases, values, strict=True) if not odd.isdisjoint(labels)]
    open_labels = {
        label for case, labels in zip(cases, values, strict=True) if not is_holdout(case) for label in labels
    }
    said = "; ".join(listing(group, quote=True) for group in groups[:5] if open_labels.issuperset(group))
    what = "Labels" if column == "expected" else f"Values of '{column}'"
    harm = "A reply with the usual spelling may fail." if column == "expected" else "One slice is read as several."
    title = f"{what} differ only in spelling" + (f": {said}" if said else "")
    yield CaseFinding("spelling", "warning", title, f"{harm} Spell each one way.", each(affected), column)


def slips(case: Case, others: Sequence[Case], *, labelled: bool) -> Iterator[tuple[str, str]]:
    """Each of a case's answers that no other has but that is nearly another's label, with that label.

    `labelled` says that the answers are labels, even if none is used twice.
    """
    from rapidfuzz.distance import OSA

    for field, answers in _by_field(case).items():
        values = [answer for other in others for answer in _by_field(other).get(field, ())]
        labels = Counter(values) if labelled else _label_counts(values)
        for answer in (answer for answer in answers if answer not in labels and not any(map(str.isdigit, answer))):
            typed = _spelling(answer)
            slack = 0 if len(typed) < 3 else 1 if len(typed) < 8 else 2
            near = (label for label, _ in labels.most_common() if OSA.distance(typed, _spelling(label)) <= slack)
            yield from ((answer, label) for label in islice(near, 1))


def _by_field(case: Case) -> dict[str, list[str]]:
    if isinstance(case.expected, dict):
        return {field: _labels(value) for field, value in case.expected.items()}
    return {"": answers_of(case)}


def _meant_as_one(uses: Counter[str]) -> list[list[str]]:
    """Groups of spellings, each with its commonest first."""
    groups = grouped(sorted(uses, key=lambda label: -uses[label]), _spelling)
    totals = [sum(uses[label] for label in group) for group in groups]
    for usual, rare in combinations(sorted(range(len(groups)), key=lambda at: -totals[at]), 2):
        both = groups[usual] and groups[rare]
        if both and totals[usual] > totals[rare] and _is_typo(groups[usual][0], groups[rare][0]):
            groups[usual], groups[rare] = groups[usual] + groups[rare], []
    return [group for group in groups if len(group) > 1]


def given_away(cases: Sequence[Case]) -> Iterator[CaseFinding]:
    """An input that names its own answer, and not the others that it might have had."""
    open_ended = [case for case in cases if not case.choices and answers_of(case)]
    labels = {loosely(label) for label in _label_counts([answer for case in open_ended for answer in answers_of(case)])}
    leaks = []
    for case in open_ended:
        text, own = loosely(case.input_text), {loosely(answer) for answer in answers_of(case)}
        telling = (
            answer for answer in own if len(answer) > 2 and answer not in ("yes", "true", "false", "other", "none")
        )
        stated = any(_holds(text, f"answer{link} {answer}") for answer in own for link in (":", " is"))
        if stated or (
            any(_holds(text, answer) for answer in telling) and not any(_holds(text, o) for o in labels - own)
        ):
            leaks.append(case)
    if leaks:
        title = f"{count(len(leaks), 'input gives', 'inputs give')} away the answer"
        advice = "The answer appears in the input. That is fine if the task is to find it there; otherwise reword it."
        level: Level = "note" if len(leaks) > max(3, len(open_ended) / 2) else "warning"
        yield CaseFinding("given_away", level, title, advice, each(leaks))


def commonest_answer(cases: Sequence[Case]) -> tuple[str, int] | None:
    """The one reply that would pass most cases, and how many."""
    spelt: dict[str, str] = {}
    passes: Counter[str] = Counter()
    for case in cases:
        answers = [_as_letter(answer, case.choices) if case.choices else answer for answer in answers_of(case)]
        passes.update({spelt.setdefault(loosely(answer), answer.strip()): 1 for answer in answers})
    return passes.most_common(1)[0] if passes else None


def _labels(value: object) -> list[str]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]


def _spelling(label: str) -> str:
    return loosely(label) if any(map(str.isdigit, label)) else _WORD_GAPS.sub("", loosely(label))


def _is_typo(usual: str, rare: str) -> bool:
    """One slip of the keyboard apart. Short words, codes and pairs such as typical and atypical are left alone."""
    from rapidfuzz.distance import OSA

    first, second = _spelling(usual), _spelling(rare)
    if min(len(first), len(second)) < 5 or any(map(str.isdigit, first + second)):
        return False
    if min(len(loosely(label).split()[-1]) for label in (usual, rare)) < 3:
        return False  # Plan A and Plan B.
    opposites = any(prefix + a == b for prefix in _OPPOSITE_PREFIXES for a, b in ((first, second), (second, first)))
    return not opposites and OSA.distance(first, second, score_cutoff=1) == 1


def _holds(text: str, phrase: str) -> bool:
    return phrase in text and re.search(rf"(?<![\w.,-]){re.escape(phrase)}(?![\w-]|[.,]\d)", text) is not None


def _as_letter(answer: str, choices: Sequence[str]) -> str:
    options = [loosely(choice) for choice in choices]
    if loosely(answer) in options:
        return option_letter(options.index(loosely(answer)))
    match = _LETTER.match(loosely(answer))
    rest = loosely(answer)[match.end() :].strip() if match else ""
    return match[1].upper() if match and (not rest or rest in options) else answer


def _is_option(answer: str, choices: Sequence[str]) -> bool:
    return _as_letter(answer, choices) in map(option_letter, range(len(choices)))
