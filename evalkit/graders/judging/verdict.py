"""Reading a judge's own final verdict, and never guessing one."""

import re
from collections import deque

from evalkit.graders.judging.ruling import (
    LONGEST_REASON,
    MARKERS_TRIED,
    Ruling,
    closing_object,
    marked_lines,
    reason_for_last,
    reason_in,
    said_by,
    without_quotations,
)
from evalkit.graders.reading.plain import fold, unwrapped
from evalkit.types import Reply, as_text
from evalkit.wording import clip

_WORDS = {
    **dict.fromkeys(("pass", "passed", "correct", "yes", "true"), True),
    **dict.fromkeys(("fail", "failed", "incorrect", "no", "false"), False),
}
_VERDICT_KEYS = ("verdict", "pass", "passed", "grade", "result")
_MARKER = re.compile(
    r"(?:^[ \t#*_-]{0,9}|(?<=[.!?] )[*_]{0,3}|\b(?=my (?:own |final )?verdict))"
    r"(?:(?:so|my|the|own|final|overall),? ){0,3}verdict[*_]{0,3}(?: ?[:：]| is\b:?|(?=[ \r]{0,3}\n))",
    re.IGNORECASE | re.MULTILINE,
)
_VALUE = re.compile(
    r"""[\s*_`"'\[✅❌]{0,12}([a-z]{2,9})[*_`"'\] ✅❌]{0,6}(?:[.!]?[*_\s]{0,6}$|[.,;] |[-–—] |\(|because )"""
)
_SECOND_THOUGHT = re.compile(r"\W{0,3}(?:or|but|though|not really|if|unless|maybe|partly|partially|mostly|pass|fail)\b")


def read_verdict(answer: Reply, graded: str) -> Ruling:
    """`graded` is the text under judgement: a verdict that the judge may only be repeating from it is not its own."""
    text = said_by(answer)
    if isinstance(text, Ruling):
        return text
    verdict = _from_json(text, graded) or _from_marker(text, graded) or _from_last_line(text, graded)
    return verdict or Ruling(None, f"The judge gave no verdict. It ended: '{clip(text[-120:], 120)}'")


def _from_json(text: str, graded: str) -> Ruling | None:
    values, before = closing_object(text, graded)
    said = [as_text(values[key]) for key in _VERDICT_KEYS if key in values]
    if not said:
        return None
    meanings = {_WORDS.get(fold(word)) for word in said}
    if len(meanings) > 1 or None in meanings:
        return _unclear(", ".join(said))
    return Ruling(meanings.pop(), clip(reason_in(values, before), LONGEST_REASON))


def _from_marker(text: str, graded: str) -> Ruling | None:
    lines = marked_lines(text, deque(_MARKER.finditer(without_quotations(text)), MARKERS_TRIED), graded)
    if not lines:
        return None
    if (passed := _meaning(lines[-1].said)) is None:
        return _unclear(lines[-1].said)
    reason = reason_for_last(text, lines, _meaning, "verdict")
    return reason if isinstance(reason, Ruling) else Ruling(passed, clip(reason, LONGEST_REASON))


def _from_last_line(text: str, graded: str) -> Ruling | None:
    reason, _, line = text.rpartition("\n")
    start, end = unwrapped(line)
    word = fold(line[start:end])
    if word not in _WORDS or (reason and word in map(fold, graded.splitlines())):
        return None
    return Ruling(_WORDS[word], clip(reason, LONGEST_REASON))


def _meaning(said: str) -> bool | None:
    said = said.strip().lower()
    value = _VALUE.match(said)
    # A reason may follow on the same line, but not a second thought.
    return _WORDS.get(value[1]) if value and not _SECOND_THOUGHT.match(said, value.end()) else None


def _unclear(said: str) -> Ruling:
    return Ruling(None, f"The judge's verdict, '{clip(said, 60)}', is neither pass nor fail.")
