"""Which of the numbers in a statement, or in the last sentence, is meant."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise

from evalkit.graders.reading.layout import NOT_UNDERSTOOD, RIVALS, Source
from evalkit.graders.reading.numerals import VULGAR, DecimalMark, Numeral, numerals, numerals_in_words
from evalkit.graders.reading.stated import StatedAnswer
from evalkit.graders.reading.thinking import Span

_TAIL = 600
_LOOK = 40

_DIGIT = re.compile(rf"[\d{VULGAR}]")
_NOISE = r"""(?:[ \t$*_`"“”{}]|\\[()\[\], ]|\\(?:boxed|text|mathbf|textbf)\b)"""
_UNIT = r"(?:[^\W\d_]{1,15}|[°€£])"
_OPERATOR = re.compile(
    rf"(?: ?{_UNIT}(?= ))?[ )$]{{0,6}}(?:[-−–+*×÷/^·x±]|\\(?:times|cdot|div|pm)|to(?= ))[ ($]{{0,6}}"
)
_SYMBOL_BEFORE = re.compile(
    r"(?:\\sqrt(?:\[\d\])?|√|\bsqrt|\\?\b(?:log|ln|sin|cos|tan)|\}(?=\{)|±|\\pm|\\[dt]?frac"
    r"|(?:π|\\pi|\b[a-z]) ?[-+/]|\^|\b(?:half of|twice|square root of))[ ({]{0,2}$"
)
_SYMBOL_AFTER = re.compile(
    r" ?(?:\\sqrt|√|sqrt|\\?pi\b|π|\^(?!\{?\\circ)|[-+*/] ?(?:\\sqrt|\\pi|π|[inxyz]\b(?!-)))|[iny]\b"
    r"| and a (?:half|third|quarter)\b| (?:squared|cubed|factorial)\b(?! \w)"
)
_FORMULA = re.compile(r"\d(?:!|[abxz]\b)|\\(?:overline|bar|dot)\b")
_BOUND_BEFORE = re.compile(
    rf"(?:(?<![<\w])<=?|(?<=[ {{$])(?<!\n )>=?|[≤≥≠]|!=|\\(?:[lg]eq?|neq?|[lg]t)"
    rf"|\b(?:less|fewer|more|greater|higher|lower) than){_NOISE}{{0,4}}$",
    re.IGNORECASE,
)
_BOUND_OPENING = re.compile(rf"{_NOISE}{{0,4}}(?:>|at (?:least|most)|up to|over|under|above|below)", re.IGNORECASE)
_BOUND_AFTER = re.compile(r"\+(?! ?[\w($])| or (?:more|less|fewer|higher|lower|above|below)\b", re.IGNORECASE)
_DENIED = re.compile(rf"(?:\bnot|n['’]t|\brather than|\binstead of)(?: be)?{_NOISE}{{1,4}}$", re.IGNORECASE)
_OR = re.compile(
    rf"{_NOISE}{{0,6}}(?:{_UNIT}(?: {_UNIT})?)??(?:{_NOISE}|[,.;?(]){{0,6}}"
    r"(?:(?:\b(?:or|oder|ou|o|или|maybe|perhaps|possibly|alternatively)\b|或者?|または),? ?){1,2}"
    rf"(?:(?:it|the answer) (?:is|(?:could|might|may) be) |about |roughly |approximately |[a-z] ?= ?)?{_NOISE}{{0,6}}"
    rf"|(?: {_UNIT})? if [^\d.]{{1,60}} (?:or|otherwise) {_NOISE}{{0,4}}"
    r"|,? (?:but|though) (?:it )?(?:could|might|may)(?: also)? be ",
    re.IGNORECASE,
)
_LISTED = re.compile(rf"{_NOISE}{{0,4}}(?:[,;& ]|,? ?and){_NOISE}{{0,4}}")
_AND = re.compile(rf"(?: ?{_UNIT})? and ")
_RESTATED = re.compile(rf"(?: ?{_UNIT})?{_NOISE}{{0,4}}(?:[=≈(]|\\approx)(?:about|approximately|[~≈]|{_NOISE}){{0,5}}")
_CHANGE = re.compile(r"\b(?:from|by|add(?:s|ed|ing)?|round(?:s|ed|ing)?) \W{0,2}$", re.IGNORECASE)
_IS_THE_AMOUNT = re.compile(rf"\b(?:is|are|was|be|costs?|makes?|earns?|totals?){_NOISE}{{1,4}}$")
_IS_A_CIRCUMSTANCE = re.compile(r"\b(?:for|from|after|over|across)(?: the| all)? $")
_COMES_TO = re.compile(rf" [a-z]{{2,15}} (?:will |would )?(?:costs?|makes?|weighs?|comes? to){_NOISE}{{1,4}}")
_BOLD = re.compile(r"(?<!\S)\*\*$")
_OTHERWISE = re.compile(r"\b(?:otherwise|or else|(?:could|might|may)(?: also)? be)\b", re.IGNORECASE)
_ALSO = re.compile(r"\b(?:and|plus|but)\b|[,+]\W*$")
_BETWEEN = re.compile(r"\bbetween \W{0,2}$", re.IGNORECASE)
_EQUALS_BEFORE = re.compile(rf"(?:[=≈]|\\approx){_NOISE}{{0,6}}$")
_EXPLANATION = re.compile(r"\b(?:because|since|which|as)\b|[(;—]| [-–] (?=[^\W\d])", re.IGNORECASE)
_OPENS_WITH_NUMBER = re.compile(
    rf"{_NOISE}{{0,9}}(?:(?:about|approximately|roughly|around|exactly) |[~≈])?{_NOISE}{{0,4}}"
)
_CONVERTED_ROUGHLY = Fraction(1, 100)
_SENTENCE_BREAK = re.compile(r"[.!?]\s|[\n。]")


@dataclass(frozen=True)
class Quantity:
    """What was read: one amount, in each way the reply writes it, or else the `fault` that leaves none."""

    forms: tuple[Numeral, ...] = ()
    span: Span | None = None
    fault: str = ""
    source: Source = "prose"
    nearby: tuple[Numeral, ...] = ()
    """The other numbers in its sentence, which a looser reading would try."""
    total: Numeral | None = None
    """What an amount in several units, such as "2 hours 30 minutes", comes to in the first."""
    rivals: tuple[Numeral, ...] = ()
    """The other numbers that could be meant, and `doubt` says why."""
    doubt: str = ""
    shaky: bool = False
    """It may be no answer at all."""
    vague: bool = False
    """An unknown word beside it may be a sign, a scale or a unit."""
    anything: bool = False
    """No number was found, but there are words that may be one."""

    def doubted(self, why: str, rivals: Iterable[Numeral] = (), *, shaky: bool = False) -> "Quantity":
        rivals = tuple(rivals)
        if not (rivals or shaky):
            return self
        return replace(self, rivals=(*self.rivals, *rivals), doubt=self.doubt or why, shaky=self.shaky or shaky)

    def against(self, others: Iterable["Quantity"]) -> "Quantity":
        """Beside other answers that the reply gives as plainly."""
        numbers = (other.forms[0] for other in others if other.forms)
        return self.doubted(RIVALS, (one for one in numbers if not any(same_amount(one, own) for own in self.forms)))

    def moved(self, offset: int) -> "Quantity":
        span = self.span and (self.span[0] + offset, self.span[1] + offset)
        return replace(self, span=span, forms=tuple(form.moved(offset) for form in self.forms))


def in_statement(statement: StatedAnswer, mark: DecimalMark) -> Quantity:
    return _from_statement(statement, mark).moved(statement.start)


def last_number(text: str, mark: DecimalMark) -> Quantity:
    last_digit = _DIGIT.search(text[::-1])
    end = len(text) - (last_digit.start() if last_digit else 0)
    start = max(0, end - _TAIL)
    return _last(text[start : end + _LOOK], mark).moved(start)


def affirmed_numbers(text: str, mark: DecimalMark, start: int = 0) -> list[Numeral]:
    found = list(numerals(text, mark, start)) or list(numerals_in_words(text))
    kept = [numeral for numeral in found if not _before(_DENIED, text, numeral)]
    return [numeral for numeral in kept if not numeral.minor] or kept


def _last(text: str, mark: DecimalMark) -> Quantity:
    # Parsing numbers is the slow part, and the last line or two nearly always settle it.
    found = affirmed_numbers(text, mark, text.rfind("\n", 0, max(0, len(text) - 2 * _LOOK)) + 1)
    if all(numeral.minor or not _DIGIT.search(text, *numeral.span) for numeral in found):
        found = affirmed_numbers(text, mark)
    if not found:
        return Quantity(fault="The reply gives no number.")
    start = max((stop.end() for stop in _SENTENCE_BREAK.finditer(text, 0, found[-1].span[0])), default=0)
    in_sentence = [numeral for numeral in found if numeral.span[0] >= start]
    standing = _standing_alone(text, in_sentence)
    # Working may follow its result, as in "42 (6 × 7)"; otherwise the reply ends on a sum or a range.
    if not standing or (standing[-1] is not found[-1] and not _RESTATED.match(text, standing[-1].span[1])):
        return _no_one_number(in_sentence[-2:])
    return _settled(text, found, standing[-1], in_sentence)


def _from_statement(statement: StatedAnswer, mark: DecimalMark) -> Quantity:
    text = statement.first_sentence()
    if statement.enclosed:
        if _FORMULA.search(text):
            return Quantity(span=(0, len(text)), fault="It gives a formula, not a number.")
        text = re.sub(r"^- ", " -", text)
    found = affirmed_numbers(text, mark)
    if not found:
        return Quantity(fault="The stated answer is not a number.")
    explanation = _EXPLANATION.search(text, found[0].span[1])
    standing = _standing_alone(text, found)
    head = [numeral for numeral in standing if not explanation or numeral.span[0] < explanation.start()]
    results = [numeral for numeral in head or standing if _before(_EQUALS_BEFORE, text, numeral)]
    opens = _OPENS_WITH_NUMBER.fullmatch(text, 0, found[0].span[0])
    if not results and (not head or (opens and head[0] is not found[0])):
        return _no_one_number(found)
    if opens and len(head) > 1 and _COMES_TO.fullmatch(text, head[0].span[1], head[1].span[0]):
        head = head[1:]
    bold = [numeral for numeral in head if _before(_BOLD, text, numeral)]
    chosen = results[-1] if results else head[0] if opens else (bold or _without_circumstances(text, head))[-1]
    if _BOUND_OPENING.match(text) and chosen is found[0]:
        return Quantity(span=(0, chosen.span[1]), fault="It gives a bound, not a number.")
    for one, other in pairwise(found):
        gap = (text, one.span[1], other.span[0])
        rival = (other in head and _LISTED.fullmatch(*gap)) or _OTHERWISE.search(*gap)
        if rival and chosen in (one, other) and not same_amount(one, other):
            return _no_one_number([one, other])
    settled = _settled(text, found, chosen, found)
    set_off = results or bold or (opens and not (len(head) > 1 and _ALSO.search(text, chosen.end, head[1].span[0])))
    others = (one for one in head if not set_off and not any(same_amount(one, form) for form in settled.forms))
    return replace(settled, rivals=(*settled.rivals, *others)) if settled.forms else settled


def _without_circumstances(text: str, found: list[Numeral]) -> list[Numeral]:
    """In "The total is $42 for 3 tickets", the 3 only says what the 42 is for."""
    if len(found) > 1 and _before(_IS_A_CIRCUMSTANCE, text, found[-1]) and _before(_IS_THE_AMOUNT, text, found[-2]):
        return found[:-1]
    return found


def _settled(text: str, found: list[Numeral], chosen: Numeral, nearby: list[Numeral]) -> Quantity:
    """The chosen number, unless the words around it take it back."""
    if chosen.value is None:
        unread = Quantity(span=chosen.span, fault="It can't be read as one number.")
        in_words = not _DIGIT.search(text, *chosen.span)
        return replace(unread, anything=True, doubt=NOT_UNDERSTOOD) if in_words else unread
    if _before(_BOUND_BEFORE, text, chosen) or _BOUND_AFTER.match(text, chosen.span[1]):
        return Quantity(span=chosen.span, fault="It gives a bound, not a number.")
    forms, place = [chosen], found.index(chosen)
    for one, other in pairwise(found[max(0, place - 1) : place + 2]):
        gap = (text, one.span[1], other.span[0])
        either = _OR.fullmatch(*gap)
        if (either or _RESTATED.fullmatch(*gap)) and same_amount(one, other):
            forms.append(other if one is chosen else one)
        elif _is_compound(text, one, other):
            return _compound(text, found, one)
        elif either and one.unit and other.unit and not one.unit.factors_to(other.unit):
            return _no_one_number([one, other]).doubted(RIVALS, (one, other))
        elif either or _is_range(text, one, other):
            return _no_one_number([one, other])
    return Quantity(tuple(forms), chosen.span, nearby=tuple(nearby))


def _no_one_number(found: list[Numeral]) -> Quantity:
    return Quantity(span=(found[0].span[0], found[-1].span[1]), fault="It does not settle on one number.")


def _standing_alone(text: str, found: list[Numeral]) -> list[Numeral]:
    """The numbers that are no part of a sum, a range or a formula."""
    joined: set[Span] = set()
    for one, other in pairwise(found):
        gap = text[one.span[1] : other.span[0]]
        change = " to " in gap and (
            _before(_CHANGE, text, one) or one.percent > other.percent or _in_other_units(one, other)
        )
        if not change and (_OPERATOR.fullmatch(gap) or (gap in ("", " ") and text[other.span[0]] in "-−–")):
            joined |= {one.span, other.span}
    return [
        numeral
        for numeral in found
        if numeral.span not in joined
        and not _before(_SYMBOL_BEFORE, text, numeral)
        and not _SYMBOL_AFTER.match(text, numeral.span[1])
    ]


def _before(pattern: re.Pattern[str], text: str, numeral: Numeral) -> bool:
    return bool(pattern.search(text, max(0, numeral.span[0] - _LOOK), numeral.span[0]))


def _is_range(text: str, one: Numeral, other: Numeral) -> bool:
    return _before(_BETWEEN, text, one) and bool(_AND.fullmatch(text, one.span[1], other.span[0]))


def _is_compound(text: str, one: Numeral, other: Numeral) -> bool:
    """As in "2 hours 30 minutes", which is neither 2 nor 30."""
    larger = one.unit and other.unit and any(factor > 1 for factor in one.unit.factors_to(other.unit))
    return bool(larger) and text[one.end : other.span[0]] in ("", " ", ", ", " and ", ", and ")


def _compound(text: str, found: list[Numeral], among: Numeral) -> Quantity:
    first = last = found.index(among)
    while first and _is_compound(text, found[first - 1], found[first]):
        first -= 1
    while last + 1 < len(found) and _is_compound(text, found[last], found[last + 1]):
        last += 1
    parts = [values_in(part, found[first]) for part in found[first : last + 1]]
    total = replace(found[first], value=sum((min(part) for part in parts), Fraction(0))) if all(parts) else None
    return Quantity(span=(found[first].span[0], found[last].end), fault="It is in several units.", total=total)


def _in_other_units(one: Numeral, other: Numeral) -> bool:
    return bool(one.unit and other.unit and 1 not in one.unit.factors_to(other.unit))


def values_in(numeral: Numeral, like: Numeral) -> set[Fraction]:
    """A number's value in another's unit, where both have one. There is none if the two do not convert."""
    if numeral.value is None or (numeral.percent and like.unit) or (like.percent and numeral.unit):
        return set()
    factors = numeral.unit.factors_to(like.unit) if numeral.unit and like.unit else {Fraction(1)}
    return {numeral.value * factor for factor in ({Fraction(1)} & factors or factors)}


def same_amount(one: Numeral, other: Numeral) -> bool:
    """As in "1/3, or about 33%" and "2 hours (120 minutes)"."""
    if one.value is None or other.value is None:
        return False
    if _in_other_units(one, other):
        return any(abs(value - other.value) <= abs(value) * _CONVERTED_ROUGHLY for value in values_in(one, other))
    if one.percent != other.percent:
        one, other = as_share(one), as_share(other)
    return rounds_to(one, other) or rounds_to(other, one)


def as_share(numeral: Numeral) -> Numeral:
    """50% as 0.5."""
    if not numeral.percent or numeral.value is None:
        return numeral
    return replace(numeral, value=numeral.value / 100, decimals=numeral.decimals + 2, percent=False)


def rounds_to(exact: Numeral, rounded: Numeral) -> bool:
    """Whether the second is the first, or the first rounded to some decimal places."""
    if exact.value is None or rounded.value is None:
        return False
    slack = Fraction(1, 2 * 10**rounded.decimals) if rounded.decimals else 0
    return abs(exact.value - rounded.value) <= slack
