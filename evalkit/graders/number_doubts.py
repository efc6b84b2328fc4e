"""Why a careful person might grade one number against another otherwise than their values do."""

from fractions import Fraction

from evalkit.graders.reading import asked
from evalkit.graders.reading.beside import counted_thing, has_words_around
from evalkit.graders.reading.filler import is_english
from evalkit.graders.reading.numerals import Numeral
from evalkit.graders.reading.quantity import as_share, rounds_to, same_amount, values_in

_POWERS_OF_TEN = {Fraction(10) ** power for power in range(-9, 13)}
_UNSAID_SCALES = {Fraction(12), *(Fraction(10) ** power for power in range(-3, 13))}
_SLIGHT = Fraction(1, 50)
_SHARE_OR_PERCENT = "one may be a percentage and the other a share"


def false_match(given: Numeral, target: Numeral, question: str) -> str:
    """Why a number that matches might not be the expected amount."""
    if _may_count_other_things(given, target) or _has_another_rate(given, target, question):
        return "its unit may not be the expected one"
    if given.unit and not target.unit and asked.asks_for_another(question, given.unit):
        return "the question seems to ask for another unit"
    both_below_one = given.value == target.value and 0 < (target.value or 0) < 1
    if given.percent and not target.percent and both_below_one and not asked.speaks_of_percent(question):
        return _SHARE_OR_PERCENT
    return ""


def near_miss(text: str, given: Numeral, target: Numeral, question: str, *, vague: bool) -> str:
    """Why a number that differs might still be meant as the expected one."""
    if _is_on_the_other_scale(given, target):
        return "it is the expected temperature on another scale"
    if not given.value or not target.value:
        return ""
    ratio = target.value / given.value
    if (vague and abs(ratio) in _UNSAID_SCALES) or (given.guessed and ratio * given.scale == 1):
        return "a word beside it may be a sign or a scale"
    word = counted_thing(given)
    if word and ratio in {2, *_UNSAID_SCALES} - {1} and is_english(question) and word not in question.lower():
        return "it may count other things than the question does"
    if ratio == -1 and given.value > 0 and has_words_around(text, given):
        return "its sign may be in its words"
    if target.unit and _may_count_other_things(given, target):
        return "its unit is not known"
    if given.unit and not target.unit and ratio != 1 and ratio in given.unit.factors_to_any():
        return "it would match in another unit, and the expected answer names none"
    if given.unit and target.unit and 1 not in given.unit.factors_to(target.unit):
        return "it is the expected amount in another unit, but for rounding" if same_amount(given, target) else ""
    return _in_another_scale(given, target, ratio, question)


def is_rounded(given: Numeral, target: Numeral) -> bool:
    """As 3.14 is for 3.14159, and 0.3 is not for 0.25."""
    if not given.value or not target.value or given.value not in values_in(given, target):
        return False
    return abs(given.value / target.value - 1) <= _SLIGHT and (rounds_to(given, target) or rounds_to(target, given))


def _in_another_scale(given: Numeral, target: Numeral, ratio: Fraction, question: str) -> str:
    if given.percent != target.percent:
        one, other = as_share(given), as_share(target)
        return _SHARE_OR_PERCENT if one.value == other.value or is_rounded(one, other) else ""
    if ratio == 100 and not given.percent and -1 < (given.value or 0) < 1 and asked.speaks_of_percent(question):
        return _SHARE_OR_PERCENT
    one_is_scaled = ratio != 1 and ratio * given.scale == target.scale and 1 in (given.scale, target.scale)
    if one_is_scaled or (ratio in _POWERS_OF_TEN and given.scale > 1 and asked.names_a_scale(question)):
        return "the two may be counted in different scales, such as millions"
    return ""


def _may_count_other_things(given: Numeral, target: Numeral) -> bool:
    """As with "5 furlongs" for "5 m", and "5 pears" for "5 apples"."""
    words = list(filter(None, map(counted_thing, (given, target))))
    return len({*words}) == 2 or (len(words) == 1 and bool(given.unit or target.unit))


def _has_another_rate(given: Numeral, target: Numeral, question: str) -> bool:
    """A speed is no distance. But "$5 an hour" is $5, and a rate that the question names may go unsaid."""
    if not (given.unit and target.unit) or given.unit.is_money:
        return False
    rates = list(filter(None, (given.unit.per, target.unit.per)))
    return len(rates) == 1 and not asked.mentions(question, rates[0])


def _is_on_the_other_scale(given: Numeral, target: Numeral) -> bool:
    if not given.unit or given.value is None or target.value is None:
        return False
    converted = {"celsius": given.value * 9 / 5 + 32, "fahrenheit": (given.value - 32) * 5 / 9}
    if len(given.unit.meanings) > 1 or (target.unit and 1 in given.unit.factors_to(target.unit)):
        return False
    return any(abs(converted[name] - target.value) <= 0.5 for name, _ in given.unit.meanings if name in converted)
