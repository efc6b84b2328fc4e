"""Withholding text from a stored line of any kind. It goes by key, so that one that a later release adds is covered."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

from evalkit.evidence.redact.values import CaseScrubber
from evalkit.schema import WITHHELD, AttemptLine, CallLine, DecidedEntry, GradeDetail, GradeLine, ReviewLine
from evalkit.validation import figure_keys

Line = TypeVar("Line", bound=AttemptLine | GradeLine | ReviewLine)

_FACTS = frozenset({
    *figure_keys(CallLine, GradeLine, DecidedEntry, ReviewLine),
    *("case_id", "call_id", "reused_from", "role", "model", "served_model", "sent", "time", "finish_reason"),
    *("cause", "grader", "name", "workload", "case", "reply", "by", "drawn", "tuned"),
})  # fmt: skip
"""The keys of a stored line that hold no text of a case or a reply. Any other key is taken to hold some."""
_MARKED = ("text", "reason", "note", "message")
_FREE_FORM = ("answer", "state", "parts")


def without_text(line: Line, scrub: CaseScrubber | None) -> Line:
    """Without what `scrub` finds or, given None, without any text of the case or the reply."""
    # A key hashes the request, so a short secret could be guessed from it.
    keyless = {key: value for key, value in line.items() if key != "key"}
    return cast(Line, _blanked(keyless) if scrub is None else _scrubbed(keyless, scrub))


def _blanked(line: Mapping[str, Any]) -> dict[str, object]:
    blank = {key: value for key, value in line.items() if key in _FACTS}
    blank |= {key: line[key] and WITHHELD for key in _MARKED if key in line}
    blank |= {key: None for key in ("answer", "parts") if key in line}
    if "detail" in line:
        blank["detail"] = _who_judged(line["detail"]) if line["detail"] else {}
    return blank | _nested(line, _blanked)


def _who_judged(detail: GradeDetail) -> GradeDetail:
    """A check of the judge counts only the replies that it was asked about."""
    judge = detail.get("judge")
    if "reader" in detail:
        return {"reader": detail["reader"]}
    return {"judge": judge | {"goal": {}, "model": {}, "prompt": WITHHELD}} if judge else {}


def _scrubbed(line: Mapping[str, Any], scrub: CaseScrubber) -> dict[str, object]:
    texts = {key: value for key, value in line.items() if key not in (*_FACTS, "grades", "error")}
    scrubbed = {key: scrub.throughout(v) if key in _FREE_FORM else scrub.within(v) for key, v in texts.items()}
    if line.get("tool_calls"):
        scrubbed["tool_calls"] = [c | {"arguments": scrub.throughout(c.get("arguments"))} for c in line["tool_calls"]]
    return {**line, **scrubbed, **_nested(line, lambda part: _scrubbed(part, scrub))}


def _nested(line: Mapping[str, Any], change: Callable[[Mapping[str, Any]], object]) -> dict[str, object]:
    changed: dict[str, object] = {} if line.get("grades") is None else {"grades": list(map(change, line["grades"]))}
    return changed | {"error": change(line["error"])} if "error" in line else changed
