"""Units and currencies beside a number, and how one converts to another."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache
from itertools import product

_DOLLARS = "USD CAD AUD NZD SGD HKD MXN"
# For each dimension: a size in its base unit, and the words for that. A word may stand for several.
_SIZES = {
    "length": {
        "1e-9": "nm nanometre nanometer",
        "1e-6": "µm μm micrometre micrometer micron",
        "0.001": "mm millimetre millimeter 毫米",
        "0.01": "cm centimetre centimeter см 厘米",
        "1": "m metre meter metro mètre м 米",
        "1000": "km kilometre kilometer kilómetro kilomètre км 公里 千米",
        "0.0254": "in inch inches",
        "0.3048": "ft foot feet",
        "0.9144": "yd yard",
        "1609.344": "mi mile",
    },
    "length^2": {"10000": "ha hectare", "4046.8564224": "acre", "0.09290304": "sqft", "1": "sqm"},
    "length^3": {
        "1e-6": "ml cc millilitre milliliter мл 毫升",
        "1e-5": "cl centilitre centiliter",
        "1e-4": "dl decilitre deciliter",
        "0.001": "l litre liter litro л 升",
        "4.92892159375e-6": "tsp teaspoon",
        "1.478676478125e-5": "tbsp tablespoon",
        "2.95735295625e-5": "fl_oz fluid_ounce oz ounce",
        "2.365882365e-4": "cup",
        "4.73176473e-4": "pt pint",
        "9.46352946e-4": "qt quart",
        "0.003785411784": "gal gallon",
        "5.6826125e-4": "pt pint",
        "0.00454609": "gal gallon",
    },
    "mass": {
        "1e-6": "µg μg mcg microgram",
        "0.001": "mg milligram мг 毫克",
        "1": "g gram gramme gramm gramo г 克",
        "1000": "kg kilo kilogram kilogramme kilogramm kilogramo кг 公斤 千克",
        "1e6": "t ton tonne metric_ton 吨",
        "28.349523125": "oz ounce",
        "453.59237": "lb lbs pound",
        "907184.74": "ton",
    },
    "time": {
        "0.001": "ms millisecond",
        "1": "s sec second sekunden segundo seconde 秒",
        "60": "min minute minuten minuto минут 分钟",
        "3600": "h hr hrs hour stunde stunden hora heure часов часа 小时 時間 시간",
        "86400": "day tage día jour дней дня 天 日",
        "604800": "wk week wochen semana semaine",
        "31536000": "yr year",
    },
    "months": {"1": "month monate meses mois", "12": "yr year jahre año лет", "120": "decade"},
    "data": {"1": "byte", "1e3": "kb kilobyte", "1e6": "mb megabyte", "1e9": "gb gigabyte", "1e12": "tb terabyte"},
    "power": {"1": "w watt", "1000": "kw kilowatt"},
    "energy": {"1": "j joule", "1000": "kj kilojoule", "3600": "wh", "3.6e6": "kwh", "4184": "kcal"},
    "celsius": {"1": "°c ℃ celsius degree_celsius degree_c degree °"},
    "fahrenheit": {"1": "°f ℉ fahrenheit degree_fahrenheit degree_f degree °"},
    "angle": {"1": "degree ° 度"},
}
_CURRENCIES = {
    "$ dollar buck доллар долларов dólares ドル 달러": _DOLLARS,
    "us$ us_dollar 美元": "USD",
    "c$ ca$ canadian_dollar": "CAD",
    "a$ au$ australian_dollar": "AUD",
    "r$ reais": "BRL",
    "€ euro евро 欧元 ユーロ": "EUR",
    "£ pound sterling pound_sterling": "GBP",
    "¥ ￥": "JPY CNY",
    "yen 円": "JPY",
    "yuan rmb 元": "CNY",
    "₹ rs rupee": "INR",
    "₩ won 원": "KRW",
    "₽ rouble ruble руб рублей рубля": "RUB",
    "₺ lira": "TRY",
    "₪ shekel": "ILS",
    "฿ baht": "THB",
    "franc franken": "CHF",
    "zł zloty": "PLN",
    "kr krona kronor krone kroner": "SEK NOK DKK",
    "peso": "MXN",
}
_HUNDREDTHS = {"¢ cent": f"{_DOLLARS} EUR", "p pence penny pennies": "GBP"}
CURRENCY_CODES = sorted({code for codes in _CURRENCIES.values() for code in codes.split()})
_KINDS = {"months": "time", "celsius": "temperature", "fahrenheit": "temperature"}
_RATES = {"mph": ("mile", "hour"), "kph": ("km", "hour"), "kmh": ("km", "hour")}

_GAP = r"(?:[ \u00a0\u2009\u202f~*}-]|\\[,; ]|\\(?:text|mathrm)\{){0,5}"
_WORD = r"(?:°[ ]?[CF]\b|[$€£¥￥₹₩₽₺₪฿¢°℃℉]|[^\W\d_²³]{1,20})"
_UNIT = re.compile(rf"{_GAP}(?:(?P<shape>square|sq\.?|cubic) )?(?P<first>{_WORD})(?: (?P<second>[A-Za-z]{{1,12}})\b)?")
_POWER = re.compile(r"\}?(?:\^\{?(?P<digit>[23])\}?|(?P<raised>[²³])|(?P<plain>[23])\b| (?P<word>squared|cubed))")
_PER = re.compile(r"[*}]{0,2}(?: ?/ ?| (?:per|an?|each|every)(?= ))")
_ENDING = re.compile(r"(?:です|になります|である|だ|입니다|이다)$")


@dataclass(frozen=True)
class Unit:
    """Each dimension and size that a word may stand for: a pound is a mass or a sum of money."""

    meanings: frozenset[tuple[str, Fraction]]
    per: "Unit | None" = None

    @property
    def is_money(self) -> bool:
        return any(dimension in CURRENCY_CODES for dimension, _ in self.meanings)

    @property
    def kinds(self) -> set[str]:
        """What it measures, whether or not two of a kind convert."""
        return {"money" if name in CURRENCY_CODES else _KINDS.get(name, name) for name, _ in self.meanings}

    def raised_to(self, power: str) -> "Unit":
        exponent = 3 if re.search("[3³]|cub", power) else 2
        return Unit(frozenset((f"{name}^{exponent}", size**exponent) for name, size in self.meanings))

    def factors_to(self, other: "Unit") -> set[Fraction]:
        """What to multiply by, if the two measure the same thing. A rate that one leaves unsaid is shared."""
        factors = {size / to for (one, size), (same, to) in product(self.meanings, other.meanings) if one == same}
        if self.per and other.per:
            return {factor / per for factor, per in product(factors, self.per.factors_to(other.per))}
        return factors

    def factors_to_any(self) -> set[Fraction]:
        return {factor for other in _units().values() for factor in self.factors_to(other)}


def unit_named(word: str) -> Unit | None:
    word = word.lower().replace("\\", "").strip(" .").replace("° ", "°")
    first, space, second = word.partition(" ")
    singulars = (f"{first.removesuffix('s')}{space}{rest}" for rest in (second, second.removesuffix("s")))
    return _units().get(word) or next((_units()[one] for one in singulars if len(one) > 2 and one in _units()), None)


def unit_at(text: str, position: int) -> tuple[Unit, int] | None:
    """The unit that starts here, and where it ends."""
    match = _UNIT.match(text, position)
    if match is None:
        return None
    word, end = _ENDING.sub("", match["first"]), match.end("first")
    if match["second"] and (unit := unit_named(f"{word} {match['second']}")):
        end = match.end("second")
    elif (word == "in" and match["second"]) or text.startswith(("'", "’"), end) or (unit := unit_named(word)) is None:
        return None
    power = _POWER.match(text, end)
    if raised := match["shape"] or (power and power[0]):
        unit = unit.raised_to(raised)
        end = power.end() if power else end
    return with_rate(unit, text, end)


def with_rate(unit: Unit, text: str, end: int) -> tuple[Unit, int]:
    """As in "km/h" and "$5 an hour"."""
    per = _PER.match(text, end)
    under = per and _UNIT.match(text, per.end())
    divisor = under and unit_named(under["first"])
    if not under or not divisor:
        return unit, end
    if power := _POWER.match(text, under.end("first")):
        return replace(unit, per=divisor.raised_to(power[0])), power.end()
    return replace(unit, per=divisor), under.end("first")


@cache
def _units() -> dict[str, Unit]:
    meanings: dict[str, set[tuple[str, Fraction]]] = {}
    for words, dimension, size in _entries():
        for word in words.split():
            meanings.setdefault(word.replace("_", " "), set()).add((dimension, size))
    units = {word: Unit(frozenset(each)) for word, each in meanings.items()}
    return units | {word: replace(units[top], per=units[bottom]) for word, (top, bottom) in _RATES.items()}


def _entries() -> Iterator[tuple[str, str, Fraction]]:
    for dimension, sizes in _SIZES.items():
        yield from ((words, dimension, Fraction(size)) for size, words in sizes.items())
    for table, size in ((_CURRENCIES, Fraction(1)), (_HUNDREDTHS, Fraction(1, 100))):
        yield from ((words, code, size) for words, codes in table.items() for code in codes.split())
    yield from ((code.lower(), code, Fraction(1)) for code in CURRENCY_CODES)
