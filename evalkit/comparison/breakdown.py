"""Where the gap between two runs lies: in which cases, slices and fields, and at what cost."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

from evalkit.analysis.card import cost_per_pass
from evalkit.analysis.pairing import Shared, Side, clustered, holds_without_errors, outcomes, rows_of
from evalkit.analysis.rows import Row
from evalkit.analysis.score import CAUSE_WORDS, score_of
from evalkit.analysis.slices import labeller, slice_columns
from evalkit.runs.usage import totals
from evalkit.stats import bootstrap, paired
from evalkit.stats.differences import direction
from evalkit.stats.significance import holm
from evalkit.types import Json, as_text

_CASES_SHOWN = 25
_LONGEST_TEXT = 1_500


def standing(rows: Sequence[Row]) -> Json:
    """A run's score, cost and speed on these rows."""
    score, usage = score_of(rows), totals([row.reply for row in rows if row.reply is not None])
    return {
        "score": score | {"errors": score["outcomes"]["error"]},
        "usage": usage | {"cost_per_pass_usd": cost_per_pass(usage, score)},
    }


def excerpt(value: Any) -> str:
    """Long text with its middle cut out, since an answer is usually at one end."""
    text, half = as_text(value), _LONGEST_TEXT // 2
    return text if len(text) <= _LONGEST_TEXT else f"{text[:half]}\n[…]\n{text[-half:]}"


def changed_cases(shared: Sequence[Shared], name: str, better: int) -> Json:
    """The ids of the cases that one side passes more often, and for the first few a reply of each that shows it."""
    cases = [case for case in shared if case.share(better) > case.share(1 - better)]
    return {
        name: [case.case.id for case in cases],
        f"{name}_examples": [
            {"case_id": case.case.id, "input": excerpt(case.case.input_text), "expected": excerpt(case.case.expected)}
            | {"sides": [_example(rows, passed=side == better) for side, rows in enumerate(case.rows)]}
            for case in cases[:_CASES_SHOWN]
        ],
    }


def _example(rows: Sequence[Row], *, passed: bool) -> Json:
    row = next(row for row in rows if row.passed == passed)
    return {
        "outcome": row.outcome,
        "label": CAUSE_WORDS.get(row.cause or "", "passed" if passed else "failed"),
        "outcomes": [attempt.outcome for attempt in rows],
        "reply": excerpt(reply_text(row)),
        "reason": excerpt(row.reason),
    }


def reply_text(row: Row) -> str:
    """What a reply said, followed by any tools that it called."""
    calls = [f"{call.get('name')}({as_text(call.get('arguments'))})" for call in row.from_reply("tool_calls") or ()]
    return "\n".join(filter(None, [row.from_reply("text"), *calls]))


def cut_shared(sides: Sequence[Side], shared: Sequence[Shared]) -> dict[tuple[str, str], list[Shared]]:
    """The shared cases by column and slice. Columns that hold recorded replies or their usage are no slices."""
    cases = [case.case for case in shared]
    models = [side.stored.record.get("model") or {} for side in sides]
    read = [model.get("settings") or {} for model in models if model.get("kind") == "recorded"]
    headers = [header for settings in read for role, header in settings.items() if role not in ("name", "version")]
    replies = {cases[0].column(str(header)) for header in headers}
    slices: dict[tuple[str, str], list[Shared]] = {}
    for column in slice_columns(cases):
        if column not in replies:
            label = labeller(cases, column)
            for case in shared:
                for value in label(case.rows[-1][0]):
                    slices.setdefault((column, value), []).append(case)
    return slices


def by_slice(sides: Sequence[Side], shared: Sequence[Shared]) -> list[Json]:
    slices = cut_shared(sides, shared)
    return _gaps([({"column": column, "slice": value}, cases) for (column, value), cases in slices.items()])


def by_field(shared: Sequence[Shared]) -> list[Json]:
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
    both = [name for name in fields if all(name in names for names in graded)]
    return _gaps([({"field": name}, fields[name]) for name in both])


def _parts(row: Row) -> dict[str, bool]:
    entries = (row.grade or {}).get("grades") or ()
    results = {name: part for entry in entries for name, part in (entry.get("parts") or {}).items()}
    verdicts = {name: part.get("passed") if isinstance(part, dict) else part for name, part in results.items()}
    return {name: bool(verdict) for name, verdict in verdicts.items() if verdict in (True, False)}


def _as_field(row: Row, passed: bool) -> Row:
    outcome = "pass" if passed else row.outcome if row.outcome in ("error", "ungraded") else "fail"
    return Row(row.case, row.attempt, outcome, outcome)


def _gaps(parts: Sequence[tuple[Json, Sequence[Shared]]]) -> list[Json]:
    """The paired gap in each part. One is `real` (1 or -1) only after Holm's correction over them all."""
    gaps = [paired(*outcomes(cases, 0, 1)) for _, cases in parts]
    lines = []
    for (names, cases), gap, corrected in zip(parts, gaps, holm([gap.p_value for gap in gaps]), strict=True):
        found = direction(gap, corrected)
        counts = [rows_of(cases, side) for side in (0, 1)]
        lines.append(
            names
            | asdict(gap)
            | {"p_value": corrected, "real": found if found and holds_without_errors(cases, 0, 1, found) else 0}
            | {"sides": [{"passed": sum(row.passed for row in rows), "total": len(rows)} for rows in counts]}
        )
    return lines


def partial_score(shared: Sequence[Shared]) -> Json | None:
    """The mean score, where some reply got part marks. A row with no score counts as 0, as it does in the pass rate."""
    if not any(0 < (row.score or 0) < 1 for case in shared for rows in case.rows for row in rows):
        return None
    return mean_change(shared, lambda rows: [float(row.passed) if row.score is None else row.score for row in rows])


def usage_change(shared: Sequence[Shared], name: str) -> Json | None:
    """The mean cost or time of a reply, on the cases that both runs answered. None if any is unknown."""
    answered = [case for case in shared if all(any(row.reply is not None for row in rows) for rows in case.rows)]

    def values(rows: Sequence[Row]) -> list[Any]:
        return [row.from_reply(name) for row in rows if row.reply is not None]

    known = answered and all(None not in values(rows) for case in answered for rows in case.rows)
    return mean_change(answered, values) if known else None


def mean_change(shared: Sequence[Shared], values: Callable[[Sequence[Row]], list[float]]) -> Json:
    def mean(numbers: Sequence[float]) -> float:
        return sum(numbers) / len(numbers)

    means = [[[mean(values(rows)) for rows in case.rows] for case in cases] for cases in clustered(shared)]
    change = bootstrap([[b - a for a, b in cases] for cases in means])
    a, b = (mean([case[side] for cases in means for case in cases]) for side in (0, 1))
    return {"a": a, "b": b, "difference": change.value, "low": change.low, "high": change.high}
