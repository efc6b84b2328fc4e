"""From what a reader found to a run like any other: its cases, replies and grades."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import gcd

from evalkit.errors import EvalkitError
from evalkit.graders.causes import failure_before_reading, with_cause
from evalkit.graders.reading.thinking import split_thinking
from evalkit.hashing import digest, short
from evalkit.interop.importers.log import Log, LoggedGrade, LoggedSample
from evalkit.interop.importers.privacy import Private
from evalkit.interop.importers.record import closed_record, opening_record
from evalkit.runs.stored import Slot, StoredRun
from evalkit.schema import (
    AttemptLine,
    BrokenEntry,
    CallError,
    CallFacts,
    DecidedEntry,
    GradeEntry,
    GradeLine,
    GradeOutcome,
    ReplyLine,
    is_reply,
)
from evalkit.types import CAUSES, CORE_COLUMNS, Case, Grade, Reply, as_text
from evalkit.wording import clip

NO_TEXT = "[not reported]"

_LONGEST_ERROR = 600
_MOST_GAPS, _MOST_CELLS = 100_000, 20_000_000
_OUTCOMES: dict[bool | None, GradeOutcome] = {True: "pass", False: "fail", None: "ungraded"}
_STOP_REASONS = {
    **dict.fromkeys(("stop", "end_turn", "stop_sequence", "endoftext"), "stop"),
    **dict.fromkeys(("length", "max_tokens", "model_length"), "length"),
    **dict.fromkeys(("tool_calls", "tool_use"), "tool_calls"),
    **dict.fromkeys(("content_filter", "refusal"), "content_filter"),
    "step_limit": "step_limit",
}


def build_run(log: Log, file: str) -> StoredRun:
    if not log.samples:
        raise EvalkitError(
            f"{file} is from {log.tool}, but holds no samples. Have the tool log them. "
            "A score that comes without its cases can be weighed with ek.Claim."
        )
    private = Private(log.settings)
    placed = _placed([replace(s, case=replace(s.case, id=private.from_content(s.case.id))) for s in log.samples])
    cases = _cases(placed, private, file)
    attempts = max(attempt for _, attempt in placed)
    if len(cases) * attempts > len(placed) + _MOST_GAPS:
        raise EvalkitError(f"{file} repeats a few cases far more often than the rest, so it can't be read as one run.")
    graded = _is_pass_or_fail(log)
    stored = StoredRun(opening_record(log, file, cases, attempts, private, graded=graded), cases)
    metric = private.from_settings(log.metric or "score")
    for slot, sample in placed.items():
        line = stored.replies[slot] = _attempt_line(slot, sample, private)
        if is_reply(line):
            stored.grades[slot] = private.from_content(
                _grade_line(sample.verdict or LoggedGrade(), line, metric, graded)
            )
    stored.record = closed_record(stored, log, private)
    return stored


def _placed(samples: Sequence[LoggedSample]) -> dict[Slot, LoggedSample]:
    """Repeats that the tool did not number count as attempts only as far as every case has them."""
    if all(sample.attempt is not None for sample in samples):
        ranks = {number: rank for rank, number in enumerate(sorted({s.attempt or 0 for s in samples}), start=1)}
        return {(sample.case.id, ranks[sample.attempt or 0]): sample for sample in samples}
    keys = [digest(sample.case.to_json()) for sample in samples]
    attempts = gcd(*Counter(keys).values())
    seen: Counter[str] = Counter()
    copies: Counter[str] = Counter()
    taken, names, placed = {sample.case.id for sample in samples}, {}, {}
    for key, sample in zip(keys, samples, strict=True):
        attempt = seen[key] % attempts + 1
        seen[key] += 1
        if attempt == 1:
            name = first = sample.case.id
            copies[first] += 1
            while copies[first] > 1 and (name := f"{first} ({copies[first]})") in taken:
                copies[first] += 1
            names[key] = name
        placed[names[key], attempt] = sample
    return placed


def _cases(placed: dict[Slot, LoggedSample], private: Private, file: str) -> list[Case]:
    """Every case has every column, as when cases are read from a table."""
    first: dict[str, Case] = {}
    for (case_id, _), sample in placed.items():
        first.setdefault(case_id, sample.case)
    names = dict.fromkeys(name for case in first.values() for name in case.fields)
    if len(names) * len(first) > _MOST_CELLS:
        raise EvalkitError(
            f"{file} gives its cases {len(names):,} different columns, which is more than evalkit opens."
        )
    headers = {name: f"source {name}" if name in CORE_COLUMNS else name for name in names}
    whole = (
        replace(case, id=case_id, fields={header: case.fields.get(name) for name, header in headers.items()})
        for case_id, case in first.items()
    )
    return [Case.from_json(private.from_content(case.to_json())) for case in whole]


def _is_pass_or_fail(log: Log) -> bool:
    """A mark out of ten or a perplexity says nothing about passing, and no threshold is guessed for it."""
    verdicts = [sample.verdict for sample in log.samples if sample.verdict]
    if any(verdict.passed is not None for verdict in verdicts):
        return True
    scores = [verdict.score for verdict in verdicts if verdict.score is not None]
    return bool(scores) and not log.lower_is_better and all(0 <= score <= 1 for score in scores)


def _attempt_line(slot: Slot, sample: LoggedSample, private: Private) -> AttemptLine:
    asked: CallFacts = {"request": {"messages": private.from_content(sample.request)}} if sample.request else {}
    if sample.error is not None:
        error: CallError = {"cause": sample.error_cause, "message": _message(private.from_settings(sample.error))}
        call_id = _call_id(slot, {"error": error, **asked})
        return {"case_id": slot[0], "attempt": slot[1], "call_id": call_id, "error": error, **asked}
    reply = private.from_content(_reply(sample).to_json())
    if (seconds := sample.details.get("latency_s")) is not None:
        asked["latency_s"] = seconds
    if time := sample.details.get("time"):
        asked["time"] = time
    if (served := sample.details.get("served_model")) is not None:
        asked["served_model"] = private.from_settings(served)
    return {"case_id": slot[0], "attempt": slot[1], "call_id": _call_id(slot, {**reply, **asked}), **asked, **reply}


def _call_id(slot: Slot, content: Mapping[str, object]) -> str:
    return short(digest([slot, content]), 16)


def _message(error: str) -> str:
    """The cause tends to come last, after a copy of the request."""
    text = " ".join(error.split())
    return text if len(text) <= _LONGEST_ERROR else f"{text[: _LONGEST_ERROR // 6]} … {text[-_LONGEST_ERROR // 2 :]}"


def _reply(sample: LoggedSample) -> Reply:
    details = sample.details
    counted = details.get("input_tokens") or details.get("output_tokens")  # Tools write zeros for unknown usage.
    return Reply(
        NO_TEXT if sample.text is None else sample.text,
        reasoning=details.get("reasoning"),
        tool_calls=details.get("tool_calls"),
        messages=details.get("messages"),
        finish_reason=_STOP_REASONS.get(details.get("finish_reason") or ""),
        input_tokens=details.get("input_tokens") if counted else None,
        output_tokens=details.get("output_tokens") if counted else None,
        cost_usd=details.get("cost_usd"),
    )


def _grade_line(verdict: LoggedGrade, line: ReplyLine, metric: str, graded: bool) -> GradeLine:
    entry = _entry(verdict, line, metric) if graded else None
    return {
        "case_id": line["case_id"],
        "attempt": line["attempt"],
        "call_id": line["call_id"],
        "outcome": _OUTCOMES[entry["passed"]] if entry else "pending",
        "cause": entry["cause"] if entry else "needs_review",
        "score": entry["score"] if entry else None,
        "answer": verdict.answer,
        "reason": _reason(verdict, metric),
        "grader": metric if entry else None,
        "grades": [entry] if entry else [],
    }


def _entry(verdict: LoggedGrade, line: ReplyLine, metric: str) -> GradeEntry:
    passed = verdict.passed if verdict.passed is not None or verdict.score is None else verdict.score == 1
    answer, reason, parts = verdict.answer, _reason(verdict, metric), verdict.parts
    if passed is None:
        return BrokenEntry(
            name=metric,
            passed=None,
            score=None,
            answer=answer,
            reason=reason,
            cause="grader_error",
            parts=parts,
            detail={},
        )
    score = verdict.score if verdict.score is not None and 0 <= verdict.score <= 1 else float(passed)
    cause = None if passed else _cause(verdict, Reply.from_json(line))
    return DecidedEntry(
        name=metric, passed=passed, score=score, answer=answer, reason=reason, cause=cause, parts=parts, detail={}
    )


def _cause(verdict: LoggedGrade, reply: Reply) -> str | None:
    if verdict.cause in CAUSES["fail"]:
        return verdict.cause
    visible = split_thinking(reply.text)
    return (failure_before_reading(reply, visible) or with_cause(Grade(False), reply, visible)).cause


def _reason(verdict: LoggedGrade, metric: str) -> str:
    own = (
        "The log has no grade for this reply." if verdict.score is None else f"The log's {metric} is {verdict.score:g}."
    )
    others = ", ".join(f"{name} {clip(as_text(value), 40)}" for name, value in verdict.others.items())
    return (verdict.reason or own) + (f"\nAlso in the log: {others}." if others else "")
