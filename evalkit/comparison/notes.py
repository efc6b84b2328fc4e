"""What would make a comparison unfair, and what is only worth knowing about it."""

from collections.abc import Iterator, Sequence

from evalkit.analysis.pairing import Shared, rows_of
from evalkit.analysis.record_values import model_of, shown_time, start_of
from evalkit.analysis.rows import Row
from evalkit.comparison.figures import points
from evalkit.models.base import PROVIDER_DEFAULT
from evalkit.schema import Record
from evalkit.types import as_text
from evalkit.wording import count, listing


def notes(records: Sequence[Record], labels: Sequence[str], shared: Sequence[Shared], reused: int) -> Iterator[str]:
    """`reused` is how many stored replies both runs hold."""
    a, b = labels
    models = [model_of(record) for record in records]
    served = [versions for model in models if (versions := model.get("served"))]
    if len(served) == 2 and models[0].get("name") == models[1].get("name") and set(served[0]) != set(served[1]):
        yield f"The served version changed under the same name, from {listing(served[0])} to {listing(served[1])}."
    budgets = [_budget(record) for record in records]
    if all(budgets) and budgets[0] != budgets[1]:
        yield f"The token limits are unequal: {a} had {budgets[0]}, and {b} had {budgets[1]}."
    attempts = [record["harness"]["attempts"] for record in records]
    if attempts[0] != attempts[1]:
        yield f"The attempts are unequal: {attempts[0]} per case for {a}, {attempts[1]} for {b}. Each case counts once."
    if reused:
        yield f"Both runs share {count(reused, 'stored reply', 'stored replies')}, so they are not independent."
    yield from _people_note(a, b, shared)
    if any(model.get("kind") == "app" and not model.get("version") for model in models):
        yield "An app has no version, so a change to its code would not show here."


def own_human_grades(shared: Sequence[Shared], side: int) -> list[Row]:
    """The rows that people graded in one run, other than those whose grade carries over to the same reply in both."""
    rows = []
    for case in shared:
        both = {row.reply["text"] for row in case.rows[1 - side] if row.by_person and row.reply}
        rows += [row for row in case.rows[side] if row.by_person and row.reply and row.reply["text"] not in both]
    return rows


def _people_note(a: str, b: str, shared: Sequence[Shared]) -> Iterator[str]:
    marked = [len(own_human_grades(shared, side)) for side in (0, 1)]
    if not any(marked):
        return
    rates = [[row.grader_outcome for row in rows_of(shared, side)] for side in (0, 1)]
    gap = rates[1].count("pass") / len(rates[1]) - rates[0].count("pass") / len(rates[0])
    who = f"{count(marked[0], 'reply', 'replies')} of {a} and {marked[1]:,} of {b}"
    if not all(marked):
        who = f"one side only: {count(max(marked), 'reply', 'replies')} of {a if marked[0] else b}"
    pending = any("pending" in rate for rate in rates)
    yield f"People graded {who}." + ("" if pending else f" By the graders alone, the gap is {points(gap)} points.")


def _budget(record: Record) -> str:
    """The limits that were asked for, or where none was, those that litellm sent of its own accord."""
    budget = record.get("budget") or {}
    asked = {name: value for name, value in budget.items() if name != "sent" and value is not None}
    chosen = {name: value for name, value in asked.items() if value != PROVIDER_DEFAULT} or budget.get("sent") or {}
    words = listing(f"{name} {as_text(value)}" for name, value in chosen.items())
    return words or ("the provider's default" if asked else "")


def footnotes(records: Sequence[Record], *, all_shared: bool) -> Iterator[str]:
    """None of these is ever counted as a difference."""
    starts = (shown_time(start_of(record)) for record in records)
    yield f"Started {' and '.join(dict.fromkeys(starts))}."
    first, second = map(_incidentals, records)
    for name in first:
        if None not in (first[name], second[name]) and first[name] != second[name]:
            yield f"The {name} was {first[name]}, then {second[name]}."
    if all_shared and len({(record.get("task_set") or {}).get("version") for record in records}) > 1:
        yield "The two sets hold the same cases, and differ only in other columns."


def _incidentals(record: Record) -> dict[str, int | str | None]:
    harness = record["harness"]
    return {
        "concurrency": (record.get("retries") or {}).get("concurrency"),
        "reply set": harness.get("draw"),
        "evalkit version": harness.get("evalkit"),
        "litellm version": harness.get("litellm"),
    }
