"""From what a reader found to a run like any other: its cases, replies and grades."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from math import gcd

from evalkit.errors import EvalkitError
from evalkit.graders.causes import failure_before_reading, with_cause
from evalkit.graders.reading.thinking import split_thinking
from evalkit.hashing import digest, short
from evalkit.interop.importers.log import Log, LoggedGrade, LoggedSample, reported
from evalkit.interop.importers.privacy import Private
from evalkit.interop.importers.record import closed_record, opening_record
from evalkit.runs.stored import Slot, StoredRun
from evalkit.types import CAUSES, CORE_COLUMNS, Case, Grade, Json, Reply, as_text
from evalkit.wording import clip

NO_TEXT = "[not reported]"

_LONGEST_ERROR = 600
_MOST_GAPS, _MOST_CELLS = 100_000, 20_000_000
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
        line = _reply_line(sample, private)
        place = {"case_id": slot[0], "attempt": slot[1], "call_id": short(digest([slot, line]), 16)}
        stored.replies[slot] = place | line
        if sample.error is None:
            stored.grades[slot] = place | private.from_content(_grade_line(sample, line, metric, graded))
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
    lines = (
        case.to_json() | {"id": case_id, "fields": {header: case.fields.get(name) for name, header in headers.items()}}
        for case_id, case in first.items()
    )
    return [Case.from_json(private.from_content(line)) for line in lines]


def _is_pass_or_fail(log: Log) -> bool:
    """A mark out of ten or a perplexity says nothing about passing, and no threshold is guessed for it."""
    verdicts = [sample.verdict for sample in log.samples if sample.verdict]
    if any(verdict.passed is not None for verdict in verdicts):
        return True
    scores = [verdict.score for verdict in verdicts if verdict.score is not None]
    return bool(scores) and not log.lower_is_better and all(0 <= score <= 1 for score in scores)


def _reply_line(sample: LoggedSample, private: Private) -> Json:
    request = {"request": {"messages": private.from_content(sample.request)}} if sample.request else {}
    if sample.error is not None:
        message = " ".join(private.from_settings(sample.error).split())
        if len(message) > _LONGEST_ERROR:  # The cause tends to come last, after a copy of the request.
            message = f"{message[: _LONGEST_ERROR // 6]} … {message[-_LONGEST_ERROR // 2 :]}"
        return {"error": {"cause": sample.error_cause, "message": message}, **request}
    details = sample.details | {
        "finish_reason": _STOP_REASONS.get(sample.details.get("finish_reason") or ""),
        "served_model": private.from_settings(sample.details.get("served_model")),
    }
    if not (details.get("input_tokens") or details.get("output_tokens")):  # Tools write zeros for unknown usage.
        details |= {"input_tokens": None, "output_tokens": None}
    line: Json = private.from_content({"text": NO_TEXT if sample.text is None else sample.text} | reported(details))
    return line | request


def _grade_line(sample: LoggedSample, line: Json, metric: str, graded: bool) -> Json:
    verdict = sample.verdict or LoggedGrade()
    reason = _reason(verdict, metric)
    if not graded:
        blank: Json = {"score": None, "answer": verdict.answer, "grader": None, "grades": []}
        return {"outcome": "pending", "cause": "needs_review", "reason": reason, **blank}
    passed = verdict.passed if verdict.passed is not None or verdict.score is None else verdict.score == 1
    score = verdict.score if verdict.score is not None and 0 <= verdict.score <= 1 else None
    shared = {
        "score": None if passed is None else float(passed) if score is None else score,
        "answer": verdict.answer,
        "reason": reason,
        "cause": "grader_error" if passed is None else None if passed else _cause(verdict, Reply.from_json(line)),
    }
    entry = {"name": metric, "passed": passed, **shared, "parts": verdict.parts, "detail": {}}
    outcome = {True: "pass", False: "fail", None: "ungraded"}[passed]
    return {"outcome": outcome, **shared, "grader": metric, "grades": [entry]}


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
