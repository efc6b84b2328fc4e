"""From a reply and several graders to one stored grade."""

import json
from collections.abc import Sequence
from typing import Any

from evalkit.errors import EvalkitError
from evalkit.graders.base import Ask, Grader, NoVerdict, StopRun
from evalkit.graders.causes import failure_before_reading, with_cause
from evalkit.graders.grader_column import graders_for, renamed, with_picked
from evalkit.graders.rating import marked
from evalkit.graders.reading.thinking import Visible, split_thinking
from evalkit.models.base import CallFailure
from evalkit.models.keys import redact
from evalkit.schema import BrokenEntry, CombinedGrade, DecidedEntry, GradeEntry, is_decided
from evalkit.types import Case, Grade, Reply, fold_header
from evalkit.wording import clip

_LONGEST_ERROR = 500


def prepare_graders(graders: Sequence[Grader], cases: Sequence[Case], whole: Sequence[Case]) -> list[Grader]:
    """The graders as they will run and be recorded. Refuses, all at once, whatever they could not grade."""
    prepared, problems = graders_and_problems(graders, cases, whole)
    if problems:
        lines = "\n".join(f"- {problem}" for problem in problems)
        raise EvalkitError(f"These cases can't be graded as they are, so nothing was run.\n{lines}")
    return prepared


def graders_and_problems(
    graders: Sequence[Grader], cases: Sequence[Case], whole: Sequence[Case]
) -> tuple[list[Grader], list[str]]:
    """As `prepare_graders`, for a check that reports rather than stops."""
    named, problems = with_picked(uniquely_named(graders), cases)
    in_whole, in_run = _assigned(named, whole), _assigned(named, cases)
    prepared = []
    for grader in named:
        try:
            fitted = grader.for_cases(in_whole[grader.name])
        except EvalkitError as error:
            problems.append(str(error))
            continue
        fitted.only_when_picked = grader.only_when_picked
        prepared.append(fitted)
        if in_run[grader.name]:
            problems += [f"The {grader.name} grader: {problem}" for problem in fitted.problems(in_run[grader.name])]
    return prepared, problems


async def grade_reply(graders: Sequence[Grader], reply: Reply, case: Case, ask: Ask) -> CombinedGrade:
    """The stored grade of one reply. Only `StopRun` and cancellation come out of it."""
    visible = split_thinking(reply.text)
    entries: list[GradeEntry] = []
    for grader in graders_for(graders, case):
        try:
            grade = failure_before_reading(reply, visible, sees_refusals=grader.sees_refusals)
            entries.append(_entry(grader, grade or await grader.grade(reply, case, ask), reply, visible))
        except StopRun:
            raise
        except Exception as error:
            entries.append(_broken(grader, error))
    return combined(entries)


def grade_by_rule(graders: Sequence[Grader], reply: Reply, case: Case) -> CombinedGrade:
    """As `grade_reply`, for graders that are all `rule_based`."""
    visible = split_thinking(reply.text)
    entries: list[GradeEntry] = []
    for grader in graders_for(graders, case):
        try:
            grade = failure_before_reading(reply, visible, sees_refusals=grader.sees_refusals)
            entries.append(_entry(grader, grade or grader(reply, case), reply, visible))
        except Exception as error:
            entries.append(_broken(grader, error))
    return combined(entries)


def uniquely_named(graders: Sequence[Grader]) -> list[Grader]:
    """`judge`, `judge 2`, and so on."""
    named: dict[str, Grader] = {}
    for grader in graders:
        name, number = grader.name, 1
        while fold_header(name) in named:
            number += 1
            name = f"{grader.name} {number}"
        named[fold_header(name)] = grader if number == 1 else renamed(grader, name)
    return list(named.values())


def _assigned(graders: Sequence[Grader], cases: Sequence[Case]) -> dict[str, list[Case]]:
    assigned: dict[str, list[Case]] = {grader.name: [] for grader in graders}
    for case in cases:
        for grader in graders_for(graders, case):
            assigned[grader.name].append(case)
    return assigned


def _entry(grader: Grader, grade: Grade, reply: Reply, visible: Visible) -> DecidedEntry:
    grade = with_cause(marked(grade, grader.scale), reply, visible)
    entry: DecidedEntry = {
        "name": grader.name,
        "passed": bool(grade.passed),
        "score": grade.score or 0.0,
        "answer": _plain(grade.answer),
        "reason": str(grade.reason),
        "cause": grade.cause,
        "parts": _plain(None if grade.parts is None else dict(grade.parts)),
        "detail": _plain(grade.detail),
    }
    if grade.rating is not None or "ratings" in grade.detail:
        entry["rating"] = grade.rating
    return {**entry, "unsure": True} if grade.unsure else entry


def _broken(grader: Grader, error: Exception) -> BrokenEntry:
    if isinstance(error, CallFailure):
        reason = f"The judge could not be asked: {error}"
    elif isinstance(error, EvalkitError):
        reason = str(error)
    else:
        reason = f"The grader raised {type(error).__name__}: {error}"
    return {
        "name": grader.name,
        "passed": None,
        "score": None,
        "answer": None,
        "reason": clip(redact(reason), _LONGEST_ERROR),
        "cause": "grader_error",
        "parts": None,
        "detail": _plain(error.detail) if isinstance(error, NoVerdict) else {},
    }


def combined(entries: Sequence[GradeEntry]) -> CombinedGrade:
    """Any failure decides; otherwise a broken grader does. The row shows the first such, and the lowest score."""
    if not entries:
        reason = "No grader is set, so a person must grade this reply."
        return CombinedGrade(
            outcome="pending", cause="needs_review", score=None, answer=None, reason=reason, grader=None, grades=[]
        )
    deciding = min(entries, key=_precedence)
    line: CombinedGrade = {
        "outcome": "ungraded" if not is_decided(deciding) else "pass" if deciding["passed"] else "fail",
        "cause": deciding["cause"],
        "score": min(entry["score"] for entry in entries if is_decided(entry)) if is_decided(deciding) else None,
        "answer": deciding["answer"],
        "reason": deciding["reason"],
        "grader": deciding["name"],
        "grades": list(entries),
    }
    if (rating := _lowest_rating(entries)) is not None:
        line["rating"] = rating
    could_flip = any(map(_is_unsure, entries)) and all(entry["passed"] or _is_unsure(entry) for entry in entries)
    return {**line, "unsure": True} if could_flip else line


def _lowest_rating(entries: Sequence[GradeEntry]) -> float | None:
    """None where a grader broke, since its rating might have been the lowest."""
    ratings = [
        entry["rating"] if is_decided(entry) else None
        for entry in entries
        if "rating" in entry or not is_decided(entry)
    ]
    known = [rating for rating in ratings if rating is not None]
    return min(known) if known and known == ratings else None


def _precedence(entry: GradeEntry) -> tuple[int, bool]:
    """A sure failure explains a failed row best, and a doubt is what a reader of a passed one needs to see."""
    return (False, None, True).index(entry["passed"]), _is_unsure(entry) != bool(entry["passed"])


def _is_unsure(entry: GradeEntry) -> bool:
    return is_decided(entry) and entry.get("unsure", False)


def _plain(value: Any) -> Any:
    """The value as it will read back from disk, whatever a user's grader put in it."""
    if value is None or type(value) is str:
        return value
    try:
        return _DECODER.decode(_ENCODER.encode(value))
    except (TypeError, ValueError, RecursionError):
        return clip(repr(value), _LONGEST_ERROR)


def _simplified(value: Any) -> Any:
    if isinstance(value, Grade):
        return {"passed": value.passed, "score": value.score, "answer": value.answer, "reason": value.reason}
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return value.tolist() if hasattr(value, "tolist") else str(value)


_ENCODER, _DECODER = json.JSONEncoder(default=_simplified), json.JSONDecoder(parse_constant=str)
