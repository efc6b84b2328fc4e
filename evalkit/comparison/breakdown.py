"""Where the gap between two runs lies: in which cases, slices and fields, and at what cost."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal, TypeVar

from typing_extensions import TypedDict

from evalkit.analysis.pairing import Shared, Side, clustered, holds_without_errors, outcomes, rows_of
from evalkit.analysis.record_values import recorded_headers
from evalkit.analysis.rows import Row
from evalkit.analysis.score import CAUSE_WORDS, rated_words
from evalkit.analysis.slices import labeller, slice_columns
from evalkit.comparison.figures import GapFigures, gap_figures
from evalkit.schema import Outcome
from evalkit.stats import bootstrap, paired
from evalkit.stats.differences import direction
from evalkit.stats.significance import holm
from evalkit.types import as_text
from evalkit.wording import both_ends

_Name = TypeVar("_Name")

_LONGEST_TEXT = 1_500


class ExampleReply(TypedDict):
    outcome: Outcome
    label: str
    outcomes: list[Outcome]
    """Of every attempt."""
    reply: str
    reason: str


class ExampleCase(TypedDict):
    case_id: str
    input: str
    expected: str
    sides: list[ExampleReply]


class PassCount(TypedDict):
    passed: int
    total: int


class PartGap(GapFigures):
    real: int
    """1 or -1 where it stands out after Holm's correction over all the parts, else 0."""
    sides: list[PassCount]


class SliceGap(PartGap):
    column: str
    slice: str


class FieldGap(PartGap):
    field: str


class MeanChange(TypedDict):
    a: float
    b: float
    difference: float
    low: float
    high: float


def _excerpt(value: object) -> str:
    return both_ends(as_text(value), _LONGEST_TEXT)


def changed_cases(shared: Sequence[Shared], better: int, shown: int) -> tuple[list[str], list[ExampleCase]]:
    """The ids of the cases that one side passes more often, and for the first `shown` a reply of each that shows it."""
    cases = [case for case in shared if case.share(better) > case.share(1 - better)]
    return [case.case.id for case in cases], [
        {
            "case_id": case.case.id,
            "input": _excerpt(case.case.input_text),
            "expected": _excerpt(case.case.expected),
            "sides": [_example(rows, passed=side == better) for side, rows in enumerate(case.rows)],
        }
        for case in cases[:shown]
    ]


def _example(rows: Sequence[Row], *, passed: bool) -> ExampleReply:
    row = next(row for row in rows if row.passed == passed)
    return {
        "outcome": row.outcome,
        "label": rated_words(row, CAUSE_WORDS.get(row.cause or "", "passed" if passed else "failed")),
        "outcomes": [attempt.outcome for attempt in rows],
        "reply": _excerpt(reply_text(row)),
        "reason": _excerpt(row.reason),
    }


def reply_text(row: Row) -> str:
    """What a reply said, followed by any tools that it called."""
    if row.reply is None:
        return ""
    calls = [f"{call.get('name')}({as_text(call.get('arguments'))})" for call in row.reply.get("tool_calls") or ()]
    return "\n".join(filter(None, [row.reply["text"], *calls]))


def cut_shared(sides: Sequence[Side], shared: Sequence[Shared]) -> dict[tuple[str, str], list[Shared]]:
    """The shared cases by column and slice. Columns that hold recorded replies or their usage are no slices."""
    cases = [case.case for case in shared]
    headers = [header for side in sides for header in recorded_headers(side.stored.record)]
    replies = {cases[0].column(header) for header in headers}
    slices: dict[tuple[str, str], list[Shared]] = {}
    for column in slice_columns(cases):
        if column not in replies:
            label = labeller(cases, column)
            for case in shared:
                for value in label(case.rows[-1][0]):
                    slices.setdefault((column, value), []).append(case)
    return slices


def by_slice(sides: Sequence[Side], shared: Sequence[Shared]) -> list[SliceGap]:
    gaps = _gaps(cut_shared(sides, shared))
    return [{"column": column, "slice": value, **gap} for (column, value), gap in gaps.items()]


def by_field(shared: Sequence[Shared]) -> list[FieldGap]:
    """Each field or criterion that both runs grade. A reply with no result for one of its case's fields fails it."""
    fields: dict[str, list[Shared]] = {}
    for case in shared:
        parts = [[_parts(row) for row in rows] for rows in case.rows]
        for name in dict.fromkeys(name for side in parts for found in side for name in found):
            rows = [
                [_as_field(row, found.get(name, False)) for row, found in zip(attempts, side, strict=True)]
                for attempts, side in zip(case.rows, parts, strict=True)
            ]
            fields.setdefault(name, []).append(Shared(case.case, case.cluster, rows))
    graded = [{name for row in rows_of(shared, side) for name in _parts(row)} for side in (0, 1)] if fields else []
    both = {name: cases for name, cases in fields.items() if all(name in names for names in graded)}
    return [{"field": name, **gap} for name, gap in _gaps(both).items()]


def _parts(row: Row) -> dict[str, bool]:
    parts = [entry.get("parts") for entry in row.entries]
    results = {name: part for found in parts if isinstance(found, dict) for name, part in found.items()}
    verdicts = {name: part.get("passed") if isinstance(part, dict) else part for name, part in results.items()}
    return {name: bool(verdict) for name, verdict in verdicts.items() if verdict in (True, False)}


def _as_field(row: Row, passed: bool) -> Row:
    outcome: Outcome = "pass" if passed else row.outcome if row.outcome in ("error", "ungraded") else "fail"
    return Row(row.case, row.attempt, outcome, outcome)


def _gaps(parts: Mapping[_Name, Sequence[Shared]]) -> dict[_Name, PartGap]:
    gaps = [paired(*outcomes(cases, 0, 1)) for cases in parts.values()]
    lines: dict[_Name, PartGap] = {}
    for (name, cases), gap, corrected in zip(parts.items(), gaps, holm([gap.p_value for gap in gaps]), strict=True):
        found = direction(gap, corrected)
        counts = [rows_of(cases, side) for side in (0, 1)]
        lines[name] = {
            **gap_figures(gap),
            "p_value": corrected,
            "real": found if found and holds_without_errors(cases, 0, 1, found) else 0,
            "sides": [{"passed": sum(row.passed for row in rows), "total": len(rows)} for rows in counts],
        }
    return lines


def partial_score(shared: Sequence[Shared]) -> MeanChange | None:
    """The mean score, where some reply got part marks. A row with no score counts as 0, as it does in the pass rate."""
    if not any(0 < (row.score or 0) < 1 for case in shared for rows in case.rows for row in rows):
        return None
    return _mean_change(shared, lambda rows: [float(row.passed) if row.score is None else row.score for row in rows])


def usage_change(shared: Sequence[Shared], name: Literal["cost_usd", "latency_s"]) -> MeanChange | None:
    """The mean cost or time of a reply, on the cases that both runs answered. None if any is unknown."""
    answered = [case for case in shared if all(any(row.reply is not None for row in rows) for rows in case.rows)]
    replies = [row.reply for case in answered for rows in case.rows for row in rows if row.reply is not None]
    if not replies or any(reply.get(name) is None for reply in replies):
        return None
    return _mean_change(answered, lambda rows: [row.reply[name] for row in rows if row.reply is not None])


def _mean_change(shared: Sequence[Shared], values: Callable[[Sequence[Row]], list[float]]) -> MeanChange:
    def mean(numbers: Sequence[float]) -> float:
        return sum(numbers) / len(numbers)

    means = [[[mean(values(rows)) for rows in case.rows] for case in cases] for cases in clustered(shared)]
    change = bootstrap([[b - a for a, b in cases] for cases in means])
    a, b = (mean([case[side] for cases in means for case in cases]) for side in (0, 1))
    return {"a": a, "b": b, "difference": change.value, "low": change.low, "high": change.high}
