"""The unit or scale that a question asks for, which an expected cell often leaves unsaid."""

import re
from collections.abc import Iterator

from evalkit.graders.reading.filler import is_english
from evalkit.graders.reading.units import Unit, unit_at

_LONGEST_SYMBOL = 2
_START = re.compile(r"[$€£¥₹°℃℉]|(?<![\w'’°])[^\W\d_]")
_ASKS_FOR = re.compile(
    r"(?:\b(?:in|to|into|en|em|nearest|number of|many(?: [a-z]{3,10})?) |[(\[]|\bunits?: )$", re.IGNORECASE
)
_OF_A_GIVEN_AMOUNT = re.compile(r"(?:\d[ -]?|\b(?:one|two|three|four|five|six|ten|the|this|last|next) )$", re.I)
_PER = re.compile(r"(?:/ ?|\b(?:per|an?|each|every) )$", re.IGNORECASE)
_PERCENT = re.compile(r"[%％]|\bp[eo]r ?c[ie]{1,2}nt|\bprozent|\bpourcent", re.IGNORECASE)
_SCALE = re.compile(r"\bin (?:thousands|[mb]illions)\b", re.IGNORECASE)


def asks_for_another(question: str, unit: Unit) -> bool:
    """Whether it names units of this kind, other than those of its own numbers, and this is none of them."""
    named = list(_named(question))
    wanted = [other for other, is_a_rate in named if not is_a_rate]
    rates = [other if is_a_rate else other.per for other, is_a_rate in named]
    return _is_none_of(unit, wanted) or bool(unit.per and _is_none_of(unit.per, list(filter(None, rates))))


def mentions(question: str, unit: Unit) -> bool:
    return any(1 in unit.factors_to(other.per or other) for other, _ in _named(question))


def speaks_of_percent(question: str) -> bool:
    return bool(_PERCENT.search(question))


def names_a_scale(question: str) -> bool:
    return bool(_SCALE.search(question))


def _is_none_of(unit: Unit, others: list[Unit]) -> bool:
    alike = [other for other in others if unit.kinds & other.kinds]
    return bool(alike) and not any(1 in unit.factors_to(other) for other in alike)


def _named(question: str) -> Iterator[tuple[Unit, bool]]:
    """Each unit that stands without a number, and whether it follows a word such as "per".

    In English the words that ask for one are known. In another language, any that is spelt out counts.
    """
    position, english = 0, is_english(question)
    while word := _START.search(question, position):
        start, found = word.start(), unit_at(question, word.start())
        position = found[1] if found else word.end()
        before = question[max(0, start - 20) : start]
        if not found or _OF_A_GIVEN_AMOUNT.search(before) or question[position : position + 1].isdigit():
            continue
        is_a_rate = bool(_PER.search(before))
        if is_a_rate or _ASKS_FOR.search(before) or (not english and position - start > _LONGEST_SYMBOL):
            yield found[0], is_a_rate
