"""Numbers as people write them, read by value."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from functools import cache, lru_cache
from math import prod
from typing import Literal, TypeAlias

import regex

from evalkit.graders.reading.thinking import Span
from evalkit.graders.reading.units import CURRENCY_CODES, Unit, unit_at, unit_named, with_rate

DecimalMark: TypeAlias = Literal[".", ","]

_CURRENCY = rf"(?:(?:US|CA|AU|[ACR])\$|\\?[$€£¥￥₹₩₽₺₪฿]|\b(?:{'|'.join(CURRENCY_CODES)}|Rs\.?)[ ]?)"
VULGAR = "¼½¾⅐⅑⅒⅓⅔⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"

_LONGEST = 400
_HIGHEST_POWER = 400
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻−–", "0123456789---")
_SCALE_WORDS = {
    2: "hundred",
    3: "thousand tausend mille mil mila duizend tusen "
    "тысяч тысячи тысяча тыс tysięcy tysiące ribu nghìn ألف آلاف हज़ार हजार",
    5: "lakh लाख",
    6: "million mn mio millionen millón millones milhão milhões milione milioni miljoen miljoner milyon juta triệu "
    "миллион миллиона миллионов млн milionów miliony مليون",
    7: "crore करोड़",
    9: "billion bn milliard milliarde milliarden mrd miliardo miliardi miljard bilhão bilhões milyar miliar "
    "миллиард миллиарда миллиардов млрд مليار",
    12: "trillion billionen",
}
_SCALES = {word: 10**power for power, words in _SCALE_WORDS.items() for word in words.split()}
_SHORT_SCALES = {"k": 10**3, "m": 10**6, "mm": 10**6, "b": 10**9}
_MYRIADS = {
    sign: 10**power
    for signs, power in (("百백", 2), ("千천", 3), ("万萬만", 4), ("亿億억", 8), ("兆", 12))
    for sign in signs
}
_MYRIAD = f"[{''.join(_MYRIADS)}]"
_MINUS_WORDS = r"(?<!\bal[ ])(?<!\blo[ ])(?<!\bau[ ])(?<!\bde[ ])\b(?i:negative|minus|menos|moins|meno|минус)[ ]"
_BELOW_ZERO = re.compile(r" below (?:zero|freezing)\b", re.IGNORECASE)
_NEXT_WORD = regex.compile(r"(?:[ \u00a0~*}-]|\\[,; ]|\\text\{){0,4}([\p{L}\p{M}]{1,30})")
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
    unit: Unit | None = None
    unit_length: int = 0
    """How far its unit runs on past `span`."""
    word: str = ""
    """The word after it, if that is no unit."""
    guessed: bool = False
    """Its scale may be something else, as the M of 5M may."""

    @property
    def end(self) -> int:
        return self.span[1] + self.unit_length

    def moved(self, offset: int) -> "Numeral":
        return replace(self, span=(self.span[0] + offset, self.span[1] + offset)) if offset else self


def numerals(text: str, mark: DecimalMark, start: int = 0) -> Iterator[Numeral]:
    """Each number written in digits. Dates, times, and digits in names such as `CO2` or `m^2`, are none."""
    for match in _pattern(mark).finditer(text, start):
        if match["skip"]:
            continue
        size = _size(match, mark) if len(match[0]) <= _LONGEST and not match["junk"] else None
        scale = _scale(match)
        if size is not None:
            size = _in_myriads(size, match["myriads"]) if match["myriads"] else size * scale
        decimals = re.search(rf"[.{mark}](\d+)$", match["base"] or "")
        footnote = text.endswith("[", 0, match.start()) and text.startswith("]", match.end())
        numeral = Numeral(
            -size if size is not None and (match["minus"] or match["late_minus"]) else size,
            match.span(),
            percent=bool(match["percent"]),
            scale=scale,
            decimals=len(decimals[1]) if decimals else 0,
            minor=bool(match["ordinal"]) or footnote,
            guessed=(match["scale"] or "").strip() == "mil"
            or (match["short"] in ("M", "B", "K") and not match["currency"]),
        )
        yield _with_unit(numeral, text, match["currency"] or "")


def _scale(match: re.Match[str]) -> int:
    if match["short"]:
        return _SHORT_SCALES[match["short"].lower()]
    words = _scale_word().findall(match["scale"] or "")
    myriad = _MYRIADS[match["myriads"].strip()[0]] if match["myriads"] else 1
    return int(prod((_SCALES.get(word.lower(), 1) for word in words), start=myriad))


def _in_myriads(first: Fraction, rest: str) -> Fraction:
    """As in 5万7500 and 3千万, where a greater sign multiplies all the lesser ones before it."""
    parts: list[Fraction] = []
    number = first
    for piece in re.findall(rf"{_MYRIAD}|\d+", rest.replace(",", "")):
        if piece not in _MYRIADS:
            number = Fraction(int(piece))
            continue
        while parts and parts[-1] < _MYRIADS[piece]:
            number += parts.pop()
        parts.append(number * _MYRIADS[piece])
        number = Fraction(0)
    return sum(parts, number)


def _with_unit(numeral: Numeral, text: str, currency: str) -> Numeral:
    """A dollar sign on both sides is LaTeX, and no currency."""
    end = numeral.span[1]
    if text.startswith("$", end) and "$" in text[max(0, numeral.span[0] - 40) : end]:
        return replace(numeral, unit=unit_named("$")) if currency.startswith("\\") else numeral
    before = unit_named(currency.rstrip("-−– ")) if currency else None
    found = None if numeral.percent else unit_at(text, end)
    if before and not (found and found[0].is_money and found[0].meanings < before.meanings):
        found = with_rate(before, text, found[1] if found and found[0].is_money else end)
    unit, unit_end = found or (None, end)
    if numeral.value is not None and _BELOW_ZERO.match(text, unit_end):
        return replace(numeral, value=-abs(numeral.value), unit=unit, unit_length=unit_end - end + len(" below zero"))
    word = _NEXT_WORD.match(text, end) if unit_end == end and not numeral.percent else None
    return (
        replace(numeral, unit=unit, unit_length=unit_end - end, word=word[1].lower() if word else "")
        if unit or word
        else numeral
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
        yield _with_unit(Numeral(None if match["part"] else value, (start, end)), text, "")


def exact_value(number: float) -> Fraction | None:
    """A stored number as it was typed: 15 digits are all that a spreadsheet keeps. None for a bool or NaN."""
    if isinstance(number, bool):
        return None
    try:
        return Fraction(number if isinstance(number, int) else f"{number:.15g}")
    except ValueError:
        return None


@cache
def _scale_word() -> re.Pattern[str]:
    return re.compile("|".join(sorted(_SCALES, key=len, reverse=True)), re.IGNORECASE)


@cache
def _pattern(mark: DecimalMark) -> re.Pattern[str]:
    other = r"(?:,\\!|\{,\}|[,٬])" if mark == "." else r"\."
    point = r"[.٫．]" if mark == "." else r"(?:,|\{,\}|\.)"
    groups = (rf"(?:{gap}\d{{3}}(?!\d))++" for gap in (other, r"(?:[ \u00a0\u2009\u202f]|\\[, ])", "['’]"))
    indian = r"|\d{1,2}(?:,\d\d){1,9},\d{3}(?!\d)" if mark == "." else ""
    whole = rf"(?:(?!0)\d{{1,3}}(?:{'|'.join(groups)}){indian}|\d++)"
    plain = rf"(?>{whole}(?:{point}\d++)?|(?<![\w.)])\.\d++)"
    power = r"(?:\^(?:\{[-−+]?\d{1,9}\}|\([-−+]?\d{1,9}\)|[-−+]?\d{1,9})|⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]{1,9})"
    return re.compile(
        rf"""
        (?P<skip>
            \d{{4}}-\d\d-\d\d | \d{{1,4}}/\d\d?/\d{{2,4}}(?!\d) | \d\d?\.\d\d?\.\d{{4}}(?!\d)
          | \d\d?:\d\d(?::\d\d)?(?!\d) | (?<=[A-Za-z}}])(?:\^\{{?-?|_\{{?)\d++ | (?<=[A-Z]{{2}})-\d++
          | (?<=[A-Za-z])(?<!\dx)(?<!\\times)(?<!\\cdot)(?<!\\approx)(?<!\\sqrt)\d++(?:\.\d++)*+ )
        | (?P<minus>(?<![A-Za-z\d)%<-])[-−–－]|(?<![A-Za-z\d)%][ ])(?<![A-Za-z\d)%])−[ ]|-(?=[ ]?\\[dt]?frac)[ ]?
                   |(?:(?<=\bis[ ])|(?<==[ ]))-[ ]|(?<!\d[ ]){_MINUS_WORDS}|(?:[负負]|零下|マイナス|마이너스|영하)[ ]?)?
          (?P<currency>{_CURRENCY}[ ]?(?P<late_minus>[-−–])?)?
          (?:
              (?:(?P<units>\d{{1,9}})(?:[ ]and[ ]|[ ])?)?
              (?: \\[dt]?frac[ ]?(?:\{{(?P<top>-?{plain})\}}|(?P<top_digit>\d))
                            [ ]?(?:\{{(?P<bottom>-?{plain})\}}|(?P<bottom_digit>\d))
                | (?P<vulgar>[{VULGAR}])
                | (?<=[\dd][ ])(?(units)|(?!))(?P<over>\d{{1,2}})[/⁄](?P<under>\d{{1,3}})(?![\d/]|[.,]\d) )
            | (?P<base>{plain})
              (?: [eE](?P<exponent>[-−+]?\d{{1,9}})
                | [ ]?(?:[x×*·]|\\times|\\cdot)[ ]?10(?P<tens>{power})
                | (?P<power>{power})
                | [ ]?[/⁄][ ]?(?P<divisor>{plain}) )?
          )
          (?P<junk>(?:[.,:]\d++)++)?
          (?: (?P<ordinal>(?:st|nd|rd|th)\b)
            | (?P<percent>(?:[ \u00a0\u202f]|\\,)?(?:\\?[%％]|(?i:per[ ]?cent|prozent)\b))
            | (?P<scale>(?:(?:[ \u00a0]|[ ]?\\text\{{[ ]?)?(?i:{_scale_word().pattern})s?(?![^\W\d_])){{1,2}})
            | (?P<myriads>[ ]?{_MYRIAD}{{1,2}}(?:[ ]?\d{{1,4}}{_MYRIAD}{{1,2}}){{0,4}}(?:\d,\d{{3}}|\d{{1,4}})?)
            | (?P<short>[kKMB]\b|(?(currency)(?:m|MM)\b|(?!))) )?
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
