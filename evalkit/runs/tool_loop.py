"""An agent's attempt: the model calls tools until it answers or reaches the step limit."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Final

from evalkit.files import now
from evalkit.hashing import digest, short
from evalkit.models.keys import Secrets, redact
from evalkit.models.threads import UserCodeError
from evalkit.runs.plan import Job
from evalkit.runs.usage import totals
from evalkit.schema import (
    AttemptLine,
    CallError,
    CallExtras,
    CallFacts,
    CallLine,
    ErrorLine,
    ReplyLine,
    is_error,
)
from evalkit.types import Json, Message, Request, as_text
from evalkit.workload.tool_results import snapshot
from evalkit.workload.tools import Toolbox, ToolError

_SUMMED_EXTRAS: Final = ("reasoning_tokens", "cached_tokens", "cache_write_tokens", "unpriced_tries")
_NO_ARGUMENTS = {"arguments": "{}"}


async def run_agent(
    job: Job, toolbox: Toolbox, step: Callable[[Request], Awaitable[CallLine | ErrorLine]]
) -> AttemptLine:
    """`step` makes one stored model call."""
    try:
        state = await toolbox.fresh_state(job.case)
    except UserCodeError as error:
        failure = CallError(cause="app_error", message=f"The function that makes the state raised {error}")
        return ErrorLine(case_id=job.case.id, attempt=job.attempt, error=failure, time=now(), retries=0)
    sent = list(job.request.messages)
    steps: list[CallLine] = []
    transcript: list[Message] = []
    while len(steps) < toolbox.step_limit:
        line = await step(replace(job.request, messages=list(sent)))
        if is_error(line):
            so_far: CallFacts = _usage(steps) | {"messages": transcript} if steps else {}
            retries = line["retries"] + so_far.get("retries", 0)
            return {**line, **so_far, "retries": retries}
        steps.append(line)
        transcript.append(_shown_turn(line))
        if not line.get("tool_calls"):
            return _reply_line(job, steps, transcript, state)
        turn = line["extra"]["message"]
        sent.append(_sendable(turn, line["tool_calls"]))
        # One at a time, so that calls which share state give the same result on every rerun.
        for call, asked in zip(line["tool_calls"], turn["tool_calls"], strict=True):
            outcome = await _outcome(job, toolbox, call, state)
            result = {"role": "tool", "tool_call_id": asked["id"]}
            sent.append(result | {"content": outcome["content"]})
            transcript.append(result | {"name": call["name"]} | outcome)
    return _reply_line(job, steps, transcript, state) | {"finish_reason": "step_limit"}


async def _outcome(job: Job, toolbox: Toolbox, call: Json, state: object) -> Message:
    try:
        result = snapshot(await toolbox.use(call["name"], call["arguments"], state))
    except ToolError as error:
        return {"content": redact(f"Error: {error}"), "is_error": True}
    return {"content": "null" if result is None else as_text(Secrets().hide_in_answer(result, [job.case], job.request))}


def _shown_turn(line: ReplyLine) -> Message:
    calls = [
        {"id": call["id"], "type": "function", "function": call["function"]}
        for call in line.get("extra", {}).get("message", {}).get("tool_calls", ())
    ]
    optional = {"reasoning": line.get("reasoning"), "tool_calls": calls}
    return {"role": "assistant", "content": line["text"]} | {key: value for key, value in optional.items() if value}


def _sendable(turn: Message, calls: Sequence[Json]) -> Message:
    """Many servers refuse a history with broken JSON in it. The tool's error quotes what the model wrote."""
    return turn | {
        "tool_calls": [
            asked if isinstance(call["arguments"], dict) else asked | {"function": asked["function"] | _NO_ARGUMENTS}
            for call, asked in zip(calls, turn["tool_calls"], strict=True)
        ]
    }


def _usage(steps: Sequence[CallLine]) -> CallFacts:
    summed, usage, extra = totals(steps), CallFacts(), CallExtras()
    for side in ("input_tokens", "output_tokens"):
        if (tokens := summed[side]) is not None:
            usage[side] = tokens
    for measure in ("cost_usd", "latency_s"):
        if (amount := summed[measure]) is not None:
            usage[measure] = amount
    extras = [step["extra"] for step in steps if "extra" in step]
    for kind in _SUMMED_EXTRAS:
        if tokens := sum(reported[kind] for reported in extras if kind in reported):
            extra[kind] = tokens
    return usage | {"extra": extra, "retries": sum(step.get("retries", 0) for step in steps)}


def _reply_line(job: Job, steps: Sequence[CallLine], transcript: list[Message], state: object) -> ReplyLine:
    last = steps[-1]
    placed = ReplyLine(case_id=job.case.id, attempt=job.attempt, text=last["text"])
    line: ReplyLine = {**placed, **_usage(steps)}
    for name in ("reasoning", "finish_reason", "served_model", "time"):
        if name in last:
            line[name] = last[name]
    if last.get("extra", {}).get("key_hidden"):
        line["extra"]["key_hidden"] = True
    if "sent" in last:
        line["sent"] = last["sent"]
    line |= {"tool_calls": [call for step in steps for call in step.get("tool_calls") or ()], "messages": transcript}
    if (final_state := Secrets().hide_in_answer(snapshot(state), [job.case], job.request)) is not None:
        line["state"] = final_state
    if all("reused_from" in step for step in steps):
        line["reused_from"] = last["reused_from"]
    return line | {"call_id": short(digest([step["call_id"] for step in steps]), 16)}
