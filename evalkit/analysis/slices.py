"""Cutting a run's rows by a column."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence

from evalkit import log_columns as logged
from evalkit.analysis.reference import score_figures
from evalkit.analysis.rows import Row
from evalkit.analysis.score import CAUSE_WORDS, score_of
from evalkit.cases.caseset import BLANK
from evalkit.errors import EvalkitError
from evalkit.placeholders import available_columns, is_nested, known_names, nested_names
from evalkit.schema import SliceScore
from evalkit.types import Case, as_text
from evalkit.wording import did_you_mean

INPUT_LENGTH = "input length"
CAUSE = "cause"
_METADATA = "metadata"
_MOST_VALUES = 12
_MOST_NUMBERS = 6
_BINS = 4
_LONGEST_VALUE = 60
_GLANCE = 100

Labeller = Callable[[Row], list[str]]


def slice_columns(cases: Sequence[Case]) -> list[str]:
    """The columns worth cutting by unasked: those with a few short values that repeat, or with numbers."""
    skipped = {"id", "input", "choices", "holdout", *_unshared_files(cases)}
    names = available_columns(cases)
    if logged.TIME in names or logged.MODEL in names:  # Of a log's results, the model and the feedback make slices.
        nested = nested_names(cases)
        skipped |= {*logged.OLD_RESULTS, logged.PASSAGES, logged.TOOLS, *(name.partition(".")[0] for name in nested)}
        skipped, names = skipped - {logged.MODEL}, [*names, *nested]
    elif parts := [name for name in nested_names(cases) if name.partition(".")[0].casefold() == _METADATA]:
        skipped, names = skipped | {name.partition(".")[0] for name in parts}, [*names, *parts]
    candidates = [name for name in names if name not in skipped]
    return [name for name in sorted(candidates, key=lambda name: name == "expected") if _worthwhile(cases, name)]


def case_labels(cases: Sequence[Case], column: str) -> list[list[str]]:
    """For each case, the slices of a column that it falls in: one, or one for each tag."""
    name = _column(cases, column)
    if name is None and column != INPUT_LENGTH:
        hint = did_you_mean(column, [*known_names(cases), CAUSE, INPUT_LENGTH])
        raise EvalkitError(f"There is no column '{column}' to slice by. {hint}")
    labels = [_labels(_value(case, name)) if name else [str(len(case.input_text))] for case in cases]
    bins = _bins([label for found in labels for label in found]) if name != "id" else {}
    unit = "" if name else " characters"
    return [[bins.get(label, label) + unit for label in found] for found in labels] if bins or unit else labels


def slices_of(cases: Sequence[Case], column: str) -> dict[str, list[str]]:
    """As `case_labels`, by each case's id."""
    return {case.id: found for case, found in zip(cases, case_labels(cases, column), strict=True)}


def labeller(cases: Sequence[Case], column: str) -> Labeller:
    """A function from a row to the slices that it falls in."""
    if column == CAUSE and _column(cases, column) is None:
        return lambda row: [CAUSE_WORDS.get(row.cause, row.cause) if row.cause else "passed"]
    labels = slices_of(cases, column)
    return lambda row: labels[row.case.id]


def cut(rows: Sequence[Row], label: Labeller) -> dict[str, list[Row]]:
    slices: dict[str, list[Row]] = {}
    for row in rows:
        for value in label(row):
            slices.setdefault(value, []).append(row)
    return slices


def slice_scores(cases: Sequence[Case], rows: Sequence[Row], column: str) -> list[SliceScore]:
    """Each slice's count and interval, worst first."""
    scores = {value: score_of(found) for value, found in cut(rows, labeller(cases, column)).items()}
    table: list[SliceScore] = [
        {"slice": value, "cases": score["cases"], **score_figures(score), "errors": score["outcomes"]["error"]}
        for value, score in scores.items()
    ]
    return sorted(table, key=lambda line: (line["passed"] / line["total"], -line["total"], line["slice"]))


def _column(cases: Sequence[Case], column: str) -> str | None:
    """Cases with the same columns resolve a name alike, so one of each kind is asked."""
    kinds = {tuple(case.fields): case for case in cases}
    found = next(filter(None, (case.column(column) for case in kinds.values())), None)
    return found or (column if is_nested(cases, column) else None)


def _unshared_files(cases: Sequence[Case]) -> set[str]:
    """Columns in which each file belongs to one case. A document that several cases ask about does make a slice."""
    uses = Counter((column, file.name) for case in cases for column, file in case.files.items())
    return {column for column, _ in uses} - {column for (column, _), times in uses.items() if times > 1}


def _worthwhile(cases: Sequence[Case], name: str) -> bool:
    few = min(_MOST_VALUES, max(2, len(cases) * 2 // 3))
    # The first cases are enough to rule out a column of free text, which spares reading the rest.
    for some in (cases[:_GLANCE], cases):
        values = {label for case in some for label in _labels(_value(case, name))}
        short = all(len(value) <= _LONGEST_VALUE for value in values)
        if not short or (len(values) > few and (name == "expected" or not _numbers(values))):
            return False
    return len(values) > 1


def _value(case: Case, name: str) -> object:
    return (
        as_text(case.expected) if name == "expected" else case.fields[name] if name in case.fields else case.get(name)
    )


def _labels(value: object) -> list[str]:
    if isinstance(value, str) or type(value) is int:  # Most values are, and this is many times quicker.
        return [str(value).strip() or BLANK]
    items = value if isinstance(value, list) else [value]
    return list(dict.fromkeys(as_text(item).strip() or BLANK for item in items)) or [BLANK]


def _numbers(labels: set[str]) -> dict[str, float]:
    """Each label's value, if all are numbers. A leading zero marks a code, not an amount."""
    try:
        numbers = {label: float(label.replace(",", "").lstrip("$€£").rstrip("%")) for label in labels - {BLANK}}
    except ValueError:
        return {}
    coded = any(label[0] == "0" and label[1:2].isdigit() for label in numbers)
    return numbers if not coded and all(map(math.isfinite, numbers.values())) else {}


def _bins(labels: Sequence[str]) -> dict[str, str]:
    """For a column of many numbers, the range that each falls in. The ranges hold about as many cases each."""
    numbers = _numbers(set(labels))
    if len(numbers) <= _MOST_NUMBERS:
        return {}
    ordered = sorted(numbers[label] for label in labels if label in numbers)
    tops = sorted({ordered[math.ceil(len(ordered) * part / _BINS) - 1] for part in range(1, _BINS + 1)})
    members: dict[int, list[str]] = {}
    for label in sorted(numbers, key=numbers.__getitem__):
        members.setdefault(bisect_left(tops, numbers[label]), []).append(label)
    return {
        label: found[0] if len(found) == 1 else f"{found[0]} to {found[-1]}"
        for found in members.values()
        for label in found
    }
