"""Tokens, time and money, added up. A total with an unknown part is unknown."""

from collections.abc import Sequence

from evalkit.measures import total_count, total_of
from evalkit.runs.stored import StoredRun
from evalkit.schema import (
    CallFacts,
    UsageRecord,
    UsageTotals,
    is_reply,
)


def usage_of(stored: StoredRun) -> UsageRecord:
    """The record's `usage`: the tested model's, with any judge's kept apart under `judges`."""
    # An agent that met an error part-way has paid for its earlier steps.
    replies = [line for line in stored.replies.values() if is_reply(line) or line.get("messages")]
    verdicts = [line for line in stored.calls if line["role"] == "judge"]
    return {**totals(replies), "judges": totals(verdicts) if verdicts else None}


def totals(lines: Sequence[CallFacts]) -> UsageTotals:
    latencies = [line.get("latency_s") for line in lines]
    ordered = sorted(latency for latency in latencies if latency is not None)
    return {
        "replies": len(lines),
        "input_tokens": total_count([line.get("input_tokens") for line in lines]),
        "output_tokens": total_count([line.get("output_tokens") for line in lines]),
        "cost_usd": total_of([line.get("cost_usd") for line in lines]),
        "latency_s": total_of(latencies),
        "median_latency_s": _percentile(ordered, 0.5),
        "p95_latency_s": _percentile(ordered, 0.95),
    }


def _percentile(ordered: Sequence[float], share: float) -> float | None:
    if not ordered:
        return None
    below, between = divmod(share * (len(ordered) - 1), 1)
    low, high = ordered[int(below)], ordered[min(int(below) + 1, len(ordered) - 1)]
    return low + (high - low) * between
