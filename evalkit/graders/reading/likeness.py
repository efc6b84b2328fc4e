"""Whether two short texts that differ may be one answer to a person. That is a doubt, and never a pass."""

import re
from functools import lru_cache

from evalkit.graders.reading.dates import possible_dates
from evalkit.graders.reading.filler import word_set
from evalkit.graders.reading.numerals import Numeral, numerals, numerals_in_words
from evalkit.graders.reading.plain import without_accents
from evalkit.graders.reading.quantity import as_share, values_in

_LONGEST = 200
_SHORTEST_STEM = 4
_LONGEST_ENDING = 2
_WORD = re.compile(r"[^\W_]+[+#]*|[<>≤≥≠]")
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u1100-\u11ff\u3040-\u9fff]")
_JOINS = word_set("the a an of and")
_MAKES_ANOTHER_NAME = word_set(
    "north south east west northern southern eastern western central upper lower new old not non anti"
)


def is_respelt(one: str, other: str) -> bool:
    """The same words, number or day, written another way."""
    if max(len(one), len(other)) > _LONGEST:
        return False
    if (days := possible_dates(one)) and days & possible_dates(other):
        return True
    (number, words), (other_number, other_words) = _parsed(one), _parsed(other)
    if number and other_number:
        return _same_value(number, other_number) and (words == other_words or not (words and other_words))
    return any("".join(split(one)) == "".join(split(other)) != "" for split in (_words, _every_word))


def may_name_the_same(one: str, other: str) -> bool:
    """Also a fuller or shorter name, its initials, another ending, or "Orwell, George"."""
    if max(len(one), len(other)) > _LONGEST:
        return False
    number, other_number = _parsed(one)[0], _parsed(other)[0]
    if is_respelt(one, other):
        return True
    if number and other_number and not _same_value(number, other_number):
        return False
    short, long = sorted((_words(one), _words(other)), key=lambda words: len("".join(words)))
    if not short:
        return False
    inverted = (one + other).count(",") == 1 and sorted(short) == sorted(long)
    initials = len(long) > 1 and "".join(short) == "".join(word[0] for word in long)
    return inverted or initials or _is_within(short, long) or _differ_in_ending("".join(short), "".join(long))


def _every_word(text: str) -> list[str]:
    return _WORD.findall(without_accents(text).casefold())


def _words(text: str) -> list[str]:
    words = _every_word(text)
    return [word for word in words if word not in _JOINS] or words


@lru_cache(maxsize=256)
def _parsed(text: str) -> tuple[Numeral | None, tuple[str, ...]]:
    """Its number, if it has just one, and its other words."""
    found = list(numerals(text, ".")) or list(numerals_in_words(text))
    if len(found) != 1 or found[0].value is None:
        return None, ()
    return found[0], tuple(_words(f"{text[: found[0].span[0]]} {text[found[0].end :]}"))


def _same_value(one: Numeral, other: Numeral) -> bool:
    return other.value in values_in(one, other) or (
        one.percent != other.percent and as_share(one).value == as_share(other).value
    )


def _is_within(short: list[str], long: list[str]) -> bool:
    if _UNSPACED.search(short[0]):
        return "".join(short) in "".join(long)
    places = (at for at in range(len(long)) if long[at : at + len(short)] == short)
    in_one_piece = any(not at or long[at - 1] not in _MAKES_ANOTHER_NAME for at in places)
    return in_one_piece or (len(short) == 2 and short == [long[0], long[-1]])


def _differ_in_ending(short: str, long: str) -> bool:
    stem = max(_SHORTEST_STEM, len(long) - _LONGEST_ENDING)
    return (short + long).isalpha() and short[:stem] == long[:stem]
