"""Tokens, time and money, added up. A total with an unknown part is unknown."""

from collections.abc import Sequence
from math import fsum

from evalkit.runs.stored import StoredRun, is_reply
from evalkit.schema import (
    CallFacts,
    UsageRecord,
    UsageTotals,
)
from evalkit.types import Json


def usage_of(stored: StoredRun) -> UsageRecord:
    """The record's `usage`: the tested model's, with any judge's kept apart under `judges`."""
    # An agent that met an error part-way has paid for its earlier steps.
    replies = [line for line in stored.replies.values() if is_reply(line) or line.get("messages")]
    verdicts = [line for line in stored.calls if line.get("role") == "judge"]
    return totals(replies) | {"judges": totals(verdicts) if verdicts else None}


def totals(lines: Sequence[CallFacts]) -> UsageTotals:
    latencies = sorted(line["latency_s"] for line in lines if line.get("latency_s") is not None)
    tokens = {name: _total(lines, name) for name in ("input_tokens", "output_tokens")}
    return {
        "replies": len(lines),
        **{name: None if total is None else round(total) for name, total in tokens.items()},
        "cost_usd": _total(lines, "cost_usd"),
        "latency_s": _total(lines, "latency_s"),
        "median_latency_s": _percentile(latencies, 0.5),
        "p95_latency_s": _percentile(latencies, 0.95),
    }


def _total(lines: Sequence[Json], name: str) -> float | None:
    values = [line[name] for line in lines if line.get(name) is not None]
    return fsum(values) if lines and len(values) == len(lines) else None


def _percentile(ordered: Sequence[float], share: float) -> float | None:
    if not ordered:
        return None
    below, between = divmod(share * (len(ordered) - 1), 1)
    low, high = ordered[int(below)], ordered[min(int(below) + 1, len(ordered) - 1)]
    return low + (high - low) * between
