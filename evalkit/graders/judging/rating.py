"""Reading a judge's own final rating, and never guessing or clipping one."""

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
from evalkit.graders.reading.plain import fold
from evalkit.scale import Scale, as_number
from evalkit.types import Reply, as_text
from evalkit.wording import clip

_KEYS = ("rating", "score", "grade", "verdict")
_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_NUMBER = rf"-?\d{{1,9}}(?:[.,]\d{{1,2}}(?!\d))?|(?:{'|'.join(_WORDS)})\b"
_MARKER = re.compile(
    r"(?:^[ \t#*_<-]{0,9}|(?<=[.!?] )[*_]{0,3}|\b(?=my (?:own |final |overall )?(?:rating|score)))"
    rf"(?:(?:so|my|the|own|final|overall),? ){{0,3}}(?:{'|'.join(_KEYS)})(?: ?\([^()\n]{{1,20}}\))?[*_]{{0,3}}"
    r"(?: ?[:：=>]| is\b:?|(?=[ \r]{0,3}\n))",
    re.IGNORECASE | re.MULTILINE,
)
_IN_A_SENTENCE = re.compile(
    r"(?:^|(?<=[.!?] ))(?:(?:so|overall|therefore),? )?i(?: would| will|['’]d|['’]ll)? (?:rate|give|score) "
    r"(?:(?:this|the) (?:reply|response|answer)|it|this)(?: as)?(?: an?)?(?: (?:rating|score) of)? ",
    re.IGNORECASE | re.MULTILINE,
)
_DECORATION = re.compile(r"""[*_`"'\[\]$⭐★☆]|</\w{1,12}>|\\boxed|[{}]""")
_VALUE = re.compile(
    rf"(?:an? )?(?P<rating>{_NUMBER})(?: ?\(?(?:/|out of |of ) ?(?P<top>{_NUMBER})\)?)?(?: (?:stars?|points?))?"
    r"(?P<rest>[.!]?$|[.,;:] .*| ?[-–—] .*| ?\(.*| because .*)"
)
_SECOND_THOUGHT = re.compile(
    rf"\W{{0,3}}(?:(?:or|if|unless|maybe|perhaps|possibly|arguably|no)\b|(?:but |to )?(?:{_NUMBER})\W*$)"
)


def read_rating(answer: Reply, graded: str, scale: Scale) -> Ruling:
    """`graded` is the text under judgement: a rating that the judge may only be repeating from it is not its own."""
    text = said_by(answer)
    if isinstance(text, Ruling):
        return text
    found = _from_json(text, graded, scale) or _from_marker(text, graded, scale) or _from_last_line(text, graded, scale)
    return found or Ruling(None, f"The judge gave no rating. It ended: '{clip(text[-120:], 120)}'")


def _from_json(text: str, graded: str, scale: Scale) -> Ruling | None:
    values, before = closing_object(text, graded)
    said = [as_text(values[key]) for key in _KEYS if key in values]
    rated = [words for words in said if _value(words)] or said
    if len(set(map(_value, rated))) > 1:
        return _unclear(", ".join(rated))
    return _ruling(rated[0], reason_in(values, before), scale) if rated else None


def _from_marker(text: str, graded: str, scale: Scale) -> Ruling | None:
    own_words = without_quotations(text)
    markers = deque(_MARKER.finditer(own_words), MARKERS_TRIED) or deque(_IN_A_SENTENCE.finditer(own_words), 2)
    lines = marked_lines(text, markers, graded)
    # Some judges add "Verdict: pass" to their rating.
    lines = [line for line in lines if "verdict" not in line.marker[0].lower() or _value(line.said)] or lines
    if not lines:
        return None
    reason = reason_for_last(text, lines, _value, "rating")
    return reason if isinstance(reason, Ruling) else _ruling(lines[-1].said, reason, scale)


def _from_last_line(text: str, graded: str, scale: Scale) -> Ruling | None:
    """A rating alone on the last line, or `4/5` as the last sentence or alone on the first line."""
    reason, _, last = text.rpartition("\n")
    earlier, _, sentence = text.rpartition(". ")
    first, _, later = text.partition("\n")
    for said, rest, needs_top in ((last, reason, False), (sentence, earlier + ".", True), (first, later, True)):
        value = _value(said, alone=bool(rest))
        if value and (value[1] or not needs_top) and not (rest and fold(said) in map(fold, graded.splitlines())):
            return _ruling(said, rest, scale) if rest or value[1] or _value(said, alone=True) else None
    return None


def _value(said: str, *, alone: bool = False) -> tuple[float, float | None] | None:
    """The rating, and what it is out of. A reason may follow on the same line, but not a second thought."""
    found = _VALUE.fullmatch(" ".join(_DECORATION.sub("", said[:2_000]).replace("−", "-").lower().split()))
    if not found or _SECOND_THOUGHT.match(found["rest"]) or (alone and found["rest"].strip(".!")):
        return None
    return _number(found["rating"]), _number(found["top"]) if found["top"] else None


def _number(text: str) -> float:
    return _WORDS.index(text) if text in _WORDS else as_number(float(text.replace(",", "."))) or 0


def _ruling(said: str, reason: str, scale: Scale) -> Ruling:
    if (value := _value(said)) is None:
        return _unclear(said)
    rating, top = value
    if not scale.holds(rating) or top not in (None, scale.high):
        return Ruling(None, f"The judge's rating, '{clip(said, 60)}', is off the scale of {scale}.")
    return Ruling(scale.passes(rating), clip(reason, LONGEST_REASON), rating)


def _unclear(said: str) -> Ruling:
    return Ruling(None, f"The judge's rating, '{clip(said, 60)}', is not one number.")
