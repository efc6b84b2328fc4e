"""Grading stored replies again with the recorded rule-based graders. Nothing here runs code or calls a model."""

from collections.abc import Mapping

from evalkit.errors import EvalkitError
from evalkit.graders.base import Grader
from evalkit.graders.grading import grade_by_rule
from evalkit.graders.registry import BUILT_IN, from_record
from evalkit.schema import DecidedEntry, GradeEntry, ReplyLine, SetupRecord
from evalkit.types import Case, Reply
from evalkit.validation import figure_keys

_VERDICT = tuple(dict.fromkeys(("passed", "cause", "score", "answer", *figure_keys(DecidedEntry))))
"""Not the reason, which a later release may reword without changing the grader's version."""


def rule_based_graders(record: SetupRecord) -> dict[str, Grader]:
    """By name. Judges, code, users' functions and whatever this version can't rebuild are left out, as is a reader."""
    graders = {}
    for entry in record["graders"] or ():
        kind = BUILT_IN.get(str(entry.get("kind")))
        try:
            options = {name: value for name, value in entry["options"].items() if name != "reader"}
            grader = from_record(entry | {"options": options}) if kind and kind.rule_based else None
        except (EvalkitError, AttributeError, KeyError, TypeError, ValueError):
            continue
        if grader and grader.rule_based:
            graders[grader.name] = grader
    return graders


def with_readers(record: SetupRecord) -> set[str]:
    """The names of the graders that could ask a model about an unsure reply."""
    return {entry["name"] for entry in record["graders"] or () if "reader" in (entry.get("options") or ())}


def left_to_a_reader(stored: GradeEntry | None, fresh: GradeEntry | None) -> bool:
    """Whether a reader gave this grade, where the rules alone are indeed unsure."""
    return bool(stored and fresh and "reader" in (stored.get("detail") or ()) and fresh.get("unsure"))


def regrade(graders: Mapping[str, Grader], reply: ReplyLine, case: Case) -> dict[str, GradeEntry]:
    """Each grader's entry for one reply, by name."""
    entries = grade_by_rule(list(graders.values()), Reply.from_json(reply), case)["grades"]
    return {entry["name"]: entry for entry in entries}


def differing(
    stored: Mapping[str, object], fresh: Mapping[str, object], parts: tuple[str, ...] = _VERDICT
) -> list[str]:
    return [part for part in parts if stored.get(part) != fresh.get(part)]
