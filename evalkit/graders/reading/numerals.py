"""Numbers as people write them, read by value."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cache, lru_cache
from typing import Literal, TypeAlias

from evalkit.graders.reading.thinking import Span

DecimalMark: TypeAlias = Literal[".", ","]

CURRENCY = r"(?:\\?[$€£¥₹₩₽₺₪฿]|(?:US|[ACR])\$|(?:USD|EUR|GBP|CHF|JPY|INR|CAD|AUD|Rs\.?)[ ]?)"
VULGAR = "¼½¾⅐⅑⅒⅓⅔⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"

_LONGEST = 400
_HIGHEST_POWER = 400
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻−–", "0123456789---")
_SCALES = {
    **{"hundred": 10**2, "thousand": 10**3, "lakh": 10**5, "million": 10**6, "crore": 10**7, "billion": 10**9},
    **{"trillion": 10**12, "bn": 10**9, "mio": 10**6, "millionen": 10**6, "millones": 10**6, "milliarden": 10**9},
    **{"milliard": 10**9, "k": 10**3, "m": 10**6, "b": 10**9, "万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8},
}
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORD_VALUES = {word: value for value, word in enumerate(_SMALL.split())}
_WORD_VALUES |= {word: 10 * value for value, word in enumerate(_TENS.split(), start=2)}
_ONE_WORD = "|".join(sorted(_WORD_VALUES, key=len, reverse=True))
_IN_WORDS = re.compile(
    rf"\b(?P<minus>(?:minus|negative) )?(?P<words>(?:{_ONE_WORD})"
    rf"(?:[ -](?:{_ONE_WORD}|(?:hundred|thousand|million|billion)(?: and(?= (?:{_ONE_WORD})))?)){{0,12}})\b"
    r"(?P<part>[ -](?:and a )?(?:half|halves|thirds?|quarters?|fourths?|fifths?|dozen|point)\b)?",
    re.IGNORECASE | re.ASCII,
)
_ONE_AS_NUMBER = re.compile(r"(?:^|\b(?:is|are|has|have|only|just|exactly) )\W{0,3}one\b(?! of\b)", re.IGNORECASE)


@dataclass(frozen=True)
class Numeral:
    """A written number. `value` is None for digits that are no one number, such as `3,5,8` or `1/0`."""

    value: Fraction | None
    span: Span
    percent: bool = False
    scale: int = 1
    """What a word such as "million" multiplied it by."""
    decimals: int = 0
    minor: bool = False
    """An ordinal or a footnote mark, which counts only where there is no other number."""


def numerals(text: str, mark: DecimalMark, start: int = 0) -> Iterator[Numeral]:
    """Each number written in digits. Dates, times, and digits in names such as `CO2` or `m^2`, are none."""
    for match in _pattern(mark).finditer(text, start):
        if match["skip"]:
            continue
        size = _size(match, mark) if len(match[0]) <= _LONGEST and not match["junk"] else None
        scale = _SCALES[word.lower()] if (word := match["scale"] or match["short"]) else 1
        sign = -1 if match["minus"] or match["late_minus"] else 1
        decimals = re.search(rf"[.{mark}](\d+)$", match["base"] or "")
        footnote = text.endswith("[", 0, match.start()) and text.startswith("]", match.end())
        yield Numeral(
            None if size is None else size * (sign * scale),
            match.span(),
            percent=bool(match["percent"]),
            scale=scale,
            decimals=len(decimals[1]) if decimals else 0,
            minor=bool(match["ordinal"]) or footnote,
        )


def numerals_in_words(text: str) -> Iterator[Numeral]:
    """Each whole number spelt out in English. The "one" of "a hard one" is none."""
    for match in _IN_WORDS.finditer(text):
        start, end = match.span()
        if match[0].lower() == "one" and not _ONE_AS_NUMBER.search(text, max(0, start - 12), end + 4):
            continue
        total = group = 0
        for word in re.split("[ -]", match["words"].lower()):
            if word == "hundred":
                group *= 100
            elif word in _SCALES:
                total, group = total + group * _SCALES[word], 0
            else:
                group += _WORD_VALUES.get(word, 0)
        value = Fraction(total + group) * (-1 if match["minus"] else 1)
        yield Numeral(None if match["part"] else value, (start, end))


def exact_value(number: float) -> Fraction | None:
    """A stored number as it was typed: 15 digits are all that a spreadsheet keeps. None for a bool or NaN."""
    if isinstance(number, bool):
        return None
    try:
        return Fraction(number if isinstance(number, int) else f"{number:.15g}")
    except ValueError:
        return None


@cache
def _pattern(mark: DecimalMark) -> re.Pattern[str]:
    other = r"(?:,\\!|\{,\}|[,٬])" if mark == "." else r"\."
    point = r"[.٫．]" if mark == "." else r"(?:,|\{,\}|\.)"
    groups = (rf"(?:{gap}\d{{3}}(?!\d))++" for gap in (other, r"(?:[ \u00a0\u2009\u202f]|\\[, ])", "['’]"))
    indian = r"|\d{1,2}(?:,\d\d){1,9},\d{3}(?!\d)" if mark == "." else ""
    whole = rf"(?:(?!0)\d{{1,3}}(?:{'|'.join(groups)}){indian}|\d++)"
    plain = rf"(?>{whole}(?:{point}\d++)?|(?<![\w.)])\.\d++)"
    power = r"(?:\^(?:\{[-−+]?\d{1,9}\}|\([-−+]?\d{1,9}\)|[-−+]?\d{1,9})|⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]{1,9})"
    scales = "|".join(sorted((word for word in _SCALES if len(word) > 1), key=len, reverse=True))
    return re.compile(
        rf"""
        (?P<skip>
            \d{{4}}-\d\d-\d\d | \d{{1,4}}/\d\d?/\d{{2,4}}(?!\d) | \d\d?\.\d\d?\.\d{{4}}(?!\d)
          | \d\d?:\d\d(?::\d\d)?(?!\d) | (?<=[A-Za-z}}])(?:\^\{{?-?|_\{{?)\d++ | (?<=[A-Z]{{2}})-\d++
          | (?<=[A-Za-z])(?<!\dx)(?<!\\times)(?<!\\cdot)(?<!\\approx)(?<!\\sqrt)\d++(?:\.\d++)*+ )
        | (?P<minus>(?<![A-Za-z\d)%<-])[-−–－]|(?<![A-Za-z\d)%][ ])(?<![A-Za-z\d)%])−[ ]|-(?=[ ]?\\[dt]?frac)[ ]?
                   |(?:(?<=\bis[ ])|(?<==[ ]))-[ ]|(?<!\d[ ])\b(?i:negative|minus)[ ])?
          (?P<currency>{CURRENCY}[ ]?(?P<late_minus>[-−–])?)?
          (?:
              (?:(?P<units>\d{{1,9}})[ ]?)?
              (?: \\[dt]?frac[ ]?(?:\{{(?P<top>-?{plain})\}}|(?P<top_digit>\d))
                            [ ]?(?:\{{(?P<bottom>-?{plain})\}}|(?P<bottom_digit>\d))
                | (?P<vulgar>[{VULGAR}])
                | (?<=\d[ ])(?P<over>\d{{1,2}})[/⁄](?P<under>\d{{1,3}})(?![\d/]|[.,]\d) )
            | (?P<base>{plain})
              (?: [eE](?P<exponent>[-−+]?\d{{1,9}})
                | [ ]?(?:[x×*·]|\\times|\\cdot)[ ]?10(?P<tens>{power})
                | (?P<power>{power})
                | [ ]?[/⁄][ ]?(?P<divisor>{plain}) )?
          )
          (?P<junk>(?:[.,:]\d++)++)?
          (?: (?P<ordinal>(?:st|nd|rd|th)\b)
            | (?P<percent>(?:[ \u00a0\u202f]|\\,)?(?:\\?[%％]|(?i:per[ ]?cent|prozent)\b))
            | (?:[ ]|[ ]?\\text\{{[ ]?)?(?P<scale>(?i:{scales})(?=s?\b)|[万萬亿億])
            | (?P<short>k\b|(?(currency)[KMmB]\b|(?!))) )?
        """,
        re.VERBOSE,
    )


def _size(match: re.Match[str], mark: DecimalMark) -> Fraction | None:
    try:
        if match["base"] is None:
            return int(match["units"] or 0) + _fraction(match, mark)
        base = _plain_value(match["base"], mark)
        if match["divisor"]:
            return base / _plain_value(match["divisor"], mark)
        raised = match["exponent"] or match["tens"] or match["power"]
        if raised is None:
            return base
        power = int(raised.translate(_SUPERSCRIPTS).strip("^{}()"))
        if abs(power) > _HIGHEST_POWER:
            return None
        return base**power if match["power"] else base * Fraction(10) ** power
    except ZeroDivisionError:
        return None


def _fraction(match: re.Match[str], mark: DecimalMark) -> Fraction:
    if match["vulgar"]:
        return Fraction(unicodedata.numeric(match["vulgar"])).limit_denominator(10)
    top = match["top"] or match["top_digit"] or match["over"]
    bottom = match["bottom"] or match["bottom_digit"] or match["under"]
    return _plain_value(top, mark) / _plain_value(bottom, mark)


@lru_cache(maxsize=1_024)
def _plain_value(written: str, mark: DecimalMark) -> Fraction:
    if mark == ".":
        written = re.sub(r"[٫．]", ".", written.replace("\\,", ""))
    else:
        written = written.replace("\\,", "")
        # A point that can't be a thousands separator is a decimal point anywhere.
        if "," in written or re.fullmatch(r"-?(?!0)\d{1,3}(?:\.\d{3})+", written):
            written = written.replace(".", "").replace(",", ".")
    whole, _, decimals = re.sub(r"[^\d.-]", "", written).rpartition(".")
    return Fraction(Decimal(f"{whole.replace('.', '')}.{decimals}" if "." in written else decimals))
