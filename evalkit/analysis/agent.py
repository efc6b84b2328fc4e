"""How an agent worked: its steps, tool calls and errors, and what each success cost."""

from collections import Counter
from collections.abc import Sequence
from math import fsum
from statistics import median

from typing_extensions import TypedDict

from evalkit.analysis.rows import Row
from evalkit.analysis.section import Section
from evalkit.graders.transcript import Call, calls_of
from evalkit.runs.stored import StoredRun
from evalkit.schema import CallFacts
from evalkit.types import Reply, as_text
from evalkit.wording import UNKNOWN, count, duration, money

_TOOLS_SHOWN = 30


class PerSuccess(TypedDict):
    tokens: float | None
    latency_s: float | None
    cost_usd: float | None


class ToolUse(TypedDict):
    name: str
    calls: int
    errors: int


class AgentFigures(TypedDict):
    attempts: int
    steps: int
    median_steps: float
    most_steps: int
    tool_calls: int
    tool_errors: int
    recoveries: int
    attempts_with_errors: int
    passed_despite_errors: int
    successes: int
    per_success: PerSuccess
    tools: list[ToolUse]


class AgentSection(AgentFigures, Section):
    pass


def agent_section(stored: StoredRun, rows: Sequence[Row]) -> AgentSection | None:
    """For runs with transcripts. Attempts that ended in an error count too, as far as they got: they were paid for."""
    lines = [(row, stored.replies[row.slot]) for row in rows if row.slot in stored.replies]
    worked = [(row, line) for row, line in lines if isinstance(line.get("messages"), list) and line["messages"]]
    if not worked:
        return None
    paths = [(row, calls_of(Reply("", messages=line["messages"]))) for row, line in worked]
    calls = [call for _, path in paths for call in path]
    if not calls and not stored.record["harness"].get("step_limit"):
        return None
    steps = [sum(isinstance(m, dict) and m.get("role") == "assistant" for m in line["messages"]) for _, line in worked]
    met_errors = [row for row, path in paths if any(call.failed for call in path)]
    paid = [line for _, line in lines if "error" not in line or line.get("messages")]
    passed = sum(row.passed for row in rows)
    section: AgentFigures = {
        "attempts": len(worked),
        "steps": sum(steps),
        "median_steps": median(steps),
        "most_steps": max(steps),
        "tool_calls": len(calls),
        "tool_errors": sum(call.failed for call in calls),
        "recoveries": sum(_recoveries(path) for _, path in paths),
        "attempts_with_errors": len(met_errors),
        "passed_despite_errors": sum(row.passed for row in met_errors),
        "successes": passed,
        "per_success": {
            "tokens": _per_success(paid, passed, "input_tokens", "output_tokens"),
            "latency_s": _per_success(paid, passed, "latency_s"),
            "cost_usd": _per_success(paid, passed, "cost_usd"),
        },
        "tools": _by_tool(calls),
    }
    return {**section, "lines": _sentences(section), "notes": []}


def _recoveries(path: Sequence[Call]) -> int:
    """The failed calls after which the same tool was called again, and worked."""
    last_success = {call.name: place for place, call in enumerate(path) if not call.failed}
    return sum(call.failed and place < last_success.get(call.name, -1) for place, call in enumerate(path))


def _per_success(lines: Sequence[CallFacts], passed: int, *names: str) -> float | None:
    values = [line.get(name) for line in lines for name in names]
    known = [value for value in values if isinstance(value, int | float)]
    return fsum(known) / passed if passed and len(known) == len(values) else None


def _by_tool(calls: Sequence[Call]) -> list[ToolUse]:
    errors = Counter(call.name for call in calls if call.failed)
    made = Counter(call.name for call in calls).most_common(_TOOLS_SHOWN)
    return [{"name": as_text(name), "calls": times, "errors": errors[name]} for name, times in made]


def _sentences(section: AgentFigures) -> list[str]:
    sentences = [
        f"{count(section['steps'], 'step')} and {count(section['tool_calls'], 'tool call')} in "
        f"{count(section['attempts'], 'attempt')}; the longest took {count(section['most_steps'], 'step')}."
    ]
    if section["tool_errors"]:
        sentences.append(
            f"{count(section['tool_errors'], 'call')} failed. After {section['recoveries']:,} of them the agent got "
            f"the same tool to work, and {section['passed_despite_errors']:,} of the "
            f"{count(section['attempts_with_errors'], 'attempt')} that met an error still passed."
        )
    each = section["per_success"]
    if any(value is not None for value in each.values()):
        tokens = UNKNOWN if each["tokens"] is None else f"{each['tokens']:,.0f}"
        sentences.append(
            f"For each success, counting the failures too: tokens {tokens}, "
            f"time in calls {duration(each['latency_s'])}, cost {money(each['cost_usd'])}."
        )
    return sentences
