"""Two numbers that may be one amount: "1 in 4", "3:4", "8/10", 5'11"."""

import re
from dataclasses import dataclass
from fractions import Fraction

from evalkit.graders.reading.numerals import numerals_in_words
from evalkit.graders.reading.thinking import Span

_LOOK = 40
_TOPS_OF_A_SCALE = (5, 10, 100)
_NUMBER = r"\d{1,9}(?:\.\d{1,9})?"
_PAIR = re.compile(
    rf"(?<![\d.,])(?P<first>{_NUMBER})\**"
    r"(?: (?:chances? |times? )?(?P<word>in|out of|of) (?:every )?| ?(?P<sign>[:/]) ?|(?P<unit>['′’] ?|h))"
    rf"(?P<second>(?(unit)\d\d?|{_NUMBER}))(?![.,]?\d)(?P<counts> [^\W\d])?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Pair:
    values: frozenset[Fraction]
    """What the two may come to."""
    plainly: Fraction | None
    """Its one plain reading, if it has one: the first number of "4 out of 5" and of "18 in 3 days"."""


def pair_at(text: str, span: Span) -> Pair | None:
    """The pair that the number read here is a part of, if any."""
    pieces = (text[max(0, span[0] - _LOOK) : span[0]], text[span[0] : span[1]][:_LOOK], text[span[1] :][:_LOOK])
    before, own, after = map(_in_digits, pieces)
    found = _PAIR.finditer(before + own + after)
    pair = next((one for one in found if one.start() < len(before + own) and one.end("second") > len(before)), None)
    if pair is None or not (second := Fraction(pair["second"])):
        return None
    first = Fraction(pair["first"])
    if pair["unit"]:
        parts = 60 if pair["unit"].lower() == "h" else 12
        return Pair(frozenset((first * parts + second, first + second / parts)), None) if second < parts else None
    if pair["sign"] == "/":
        return Pair(frozenset([first]), first / second) if second in _TOPS_OF_A_SCALE else None
    plainly = pair["word"] and (pair["counts"] or pair["word"].lower().endswith("of"))
    return Pair(frozenset((first / second, 100 * first / second, first)), first if plainly else None)


def _in_digits(text: str) -> str:
    text = re.sub(r"\bone\b(?= (?:in|out)\b)|^one$", "1", text, flags=re.IGNORECASE)
    for numeral in reversed(list(numerals_in_words(text))):
        text = f"{text[: numeral.span[0]]}{numeral.value}{text[numeral.span[1] :]}"
    return text
