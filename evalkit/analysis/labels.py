"""Expected against given labels: precision, recall and the confusion matrix."""

from collections import Counter
from collections.abc import Callable
from functools import cache

from typing_extensions import TypedDict

from evalkit.analysis.graded import Graded
from evalkit.analysis.rows import Row
from evalkit.errors import EvalkitError
from evalkit.graders.base import Grader
from evalkit.graders.choice import Choice
from evalkit.graders.expected import listed
from evalkit.graders.label import Label
from evalkit.graders.reading.plain import fold
from evalkit.graders.registry import from_record
from evalkit.schema import WITHHELD, GradeEntry, GraderRecord
from evalkit.types import Case, as_text

_LARGEST_MATRIX = 10
_MOST_LINES = 30
_MIX_UPS = 3


class LabelLine(TypedDict):
    label: str
    right: int
    expected: int
    given: int
    recall: float | None
    precision: float | None


class MixUp(TypedDict):
    expected: str
    given: str
    count: int


class LabelTable(TypedDict):
    grader: str
    several: bool
    """Whether one answer has several labels."""
    lines: list[LabelLine]
    labels: int
    matrix: list[list[int]] | None
    """A row per label, and a last column for replies that gave none."""
    mix_ups: list[MixUp]


def label_table(grader: GraderRecord, graded: Graded) -> LabelTable | None:
    """None for a grader that reads no labels."""
    if takes_several(grader):
        table = _label_sets(grader, graded) if grader.get("kind") in ("label", "choice") else None
    else:
        table = _confusion(grader, graded) if grader.get("kind") == "label" else None
    return table if table and table["lines"] else None


def takes_several(grader: GraderRecord) -> bool:
    return (grader.get("options") or {}).get("all_of") is True


def labels_of(grader: GraderRecord) -> dict[str, str]:
    """A recorded label grader's labels, by the form in which they are compared."""
    labels = map(as_text, (grader.get("options") or {}).get("labels") or ())
    return {fold(label): label for label in labels if label != WITHHELD}


def label_pair(row: Row, entry: GradeEntry | None, labels: dict[str, str]) -> tuple[str, str | None] | None:
    """The row's cell in the confusion matrix: the label expected, and the one given if any."""
    given = labels.get(fold(as_text(entry.get("answer")))) if entry else None
    first = next(iter(listed(row.case.expected)), None)
    expected = given if entry and entry.get("passed") else labels.get(fold(as_text(first)))
    return (expected, given) if expected else None


def _confusion(grader: GraderRecord, graded: Graded) -> LabelTable:
    known = labels_of(grader)
    pairs = Counter(filter(None, (label_pair(row, entry, known) for row, entry in graded)))
    times_expected: Counter[str] = Counter()
    times_given: Counter[str | None] = Counter()
    for (expected, given), number in pairs.items():
        times_expected[expected] += number
        times_given[given] += number
    used = [label for label in known.values() if times_expected[label] or times_given[label]]
    lines = [_line(label, pairs[label, label], times_expected[label], times_given[label]) for label in used]
    small = len(used) <= _LARGEST_MATRIX
    mix_ups: list[MixUp] = [
        {"expected": expected, "given": given, "count": number}
        for (expected, given), number in pairs.most_common()
        if given is not None and given != expected
    ]
    return {
        "grader": grader["name"],
        "several": False,
        "lines": lines if small else _most_missed(lines),
        "labels": len(used),
        "matrix": [[pairs[expected, given] for given in (*used, None)] for expected in used] if small else None,
        "mix_ups": mix_ups[:_MIX_UPS],
    }


def _label_sets(grader: GraderRecord, graded: Graded) -> LabelTable:
    """Where an answer has several labels, each is right, wrongly given or missed on its own."""
    right, expected, given = Counter[str](), Counter[str](), Counter[str]()
    wanted = _wanted_by(grader)
    for row, entry in graded:
        if entry is None or not isinstance(parts := entry.get("parts"), dict):
            expected.update(wanted(row.case))
            continue
        answer = listed(entry.get("answer"))
        right.update(label for label, hit in parts.items() if hit)
        given.update(label for label, hit in parts.items() if hit or label in answer)
        expected.update(label for label, hit in parts.items() if hit or label not in answer)
    used = sorted((expected.keys() | given.keys()) - {WITHHELD})
    lines = _most_missed([_line(label, right[label], expected[label], given[label]) for label in used])
    return {
        "grader": grader["name"],
        "several": True,
        "lines": lines,
        "labels": len(used),
        "matrix": None,
        "mix_ups": [],
    }


def _wanted_by(grader: GraderRecord) -> Callable[[Case], list[str]]:
    """A case's labels as the grader reads its cell, for a reply that gave nothing to compare them with."""

    @cache
    def rebuilt() -> Grader:
        return from_record(grader)

    def wanted(case: Case) -> list[str]:
        try:
            return found.wanted(case) if isinstance(found := rebuilt(), Label | Choice) else []
        except EvalkitError:  # The cell, or the labels, were withheld from a shared run.
            return []

    return wanted


def _line(label: str, right: int, expected: int, given: int) -> LabelLine:
    return {
        "label": label,
        "right": right,
        "expected": expected,
        "given": given,
        "recall": right / expected if expected else None,
        "precision": right / given if given else None,
    }


def _most_missed(lines: list[LabelLine]) -> list[LabelLine]:
    return sorted(lines, key=lambda line: line["right"] - line["expected"])[:_MOST_LINES]
