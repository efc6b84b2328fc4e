"""The words that only hold an English sentence together."""

from collections.abc import Sequence

import regex

_GLUE = """
a about after am an and any are as at be been but by can could did didn do does doesn don for from get got had has have
hello hi how i if in is isn it its just me my need no not of on or our please so than thanks that the their them then
there they this to up us was we were what when where which who why will with would you your
"""
GLUE_WORDS = frozenset(_GLUE.split())

_LEAST_GLUE, _LEAST_ENGLISH = 0.2, 0.95
_WORD = regex.compile(r"\p{L}+")


def all_english(texts: Sequence[str]) -> bool:
    """Whether nearly every text reads as English. In doubt it says no, which costs only a larger download."""
    return sum(map(_reads_as_english, texts)) >= _LEAST_ENGLISH * len(texts)


def _reads_as_english(text: str) -> bool:
    words = _WORD.findall(text[:2_000].lower())
    return sum(word in GLUE_WORDS for word in words) >= _LEAST_GLUE * len(words)
