"""A cell's value as the sheet shows it: 417 under `00000` is `00417`."""

from __future__ import annotations

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache

from evalkit.cases.formats.records import moment_text

# Excel shows these in each reader's own regional order, so the file does not say which.
_REGIONAL_DATES = ("mm-dd-yy", "m/d/yy h:mm")
_TOKEN = re.compile(r'"[^"]*"|\\.|[_*].|\[[^\]]*\]|am/pm|a/p|general|y+|m+|d+|h+|s+|e[+-]|.', re.IGNORECASE | re.DOTALL)
MONTHS = "January February March April May June July August September October November December"
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_DIGITS = ("0", "#", "?")
_WIDE = Context(prec=700, rounding=ROUND_HALF_UP)


def shown(value: object, number_format: str | None = None) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    plain = number_format in (None, "General", "@", *_REGIONAL_DATES)
    if isinstance(value, int | float):
        return _general(value) if plain else _number(value, _sections(str(number_format)))
    if isinstance(value, timedelta):
        return _moment(value, _sections("[h]:mm:ss" if plain else str(number_format))[0])
    if isinstance(value, date | time):
        return moment_text(value) if plain else _moment(value, _sections(str(number_format))[0])
    return str(value)


def _general(value: float) -> str:
    """Fifteen digits, as a spreadsheet keeps, and no exponent: a long number is usually an id."""
    if isinstance(value, int) or (value.is_integer() and abs(value) < 1e21):
        return str(int(value))
    return f"{Decimal(f'{value:.15g}'):f}" if 1e-15 < abs(value) < 1e21 else f"{value:.15G}"


@lru_cache(maxsize=256)
def _sections(number_format: str) -> list[list[str]]:
    """The tokens of the formats for positive, negative and zero values."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(number_format):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections


def _literal(token: str) -> str:
    if token[0] in "_*":
        return ""  # Padding.
    if token[0] == "[":
        return token[2:-1].partition("-")[0] if token.startswith("[$") else ""  # A currency, or else a colour.
    return token[1:-1] if token[0] == '"' else token.removeprefix("\\")


def _number(value: float, sections: list[list[str]]) -> str:
    if any(token.startswith(("[<", "[>", "[=")) for section in sections for token in section):
        return _general(value)
    index = 1 if value < 0 and len(sections) > 1 else 2 if value == 0 and len(sections) > 2 else 0
    tokens, sign = sections[index], "-" if value < 0 and index == 0 else ""
    size = Decimal(_general(abs(value))) * 100 ** tokens.count("%")
    slots = [at for at, token in enumerate(tokens) if token in _DIGITS or token.lower() == "general"]
    if not slots or (value == 0 and index == 2 and "0" not in tokens):
        # Accounting formats show a zero as a dash, and `;;;` hides a value. Neither is a blank.
        return (
            "".join(map(_literal, tokens)).strip()
            if any(t[0] == '"' and t[1].isalpha() for t in tokens)
            else _general(value)
        )
    first, last = slots[0] - (tokens[slots[0] - 1 : slots[0]] == ["."]), slots[-1] + 1
    while tokens[last : last + 1] == [","]:
        size, last = size / 1000, last + 1
    body = [token.lower() if len(token) < 3 or token.lower() == "general" else token for token in tokens[first:last]]
    if "/" in body or tokens[last : last + 1] == ["/"]:
        return sign + _fraction(size, "".join(tokens))
    before, after = ("".join(map(_literal, part)) for part in (tokens[:first], tokens[last:]))
    return (sign + before + _digits(size, body) + after).strip()


def _digits(size: Decimal, body: list[str]) -> str:
    if "general" in body:
        return _general(float(size))
    if "e+" in body or "e-" in body:
        mantissa, _, exponent = "".join(body).partition("e")
        digits, _, power = f"{size:.{len(mantissa.partition('.')[2])}E}".partition("E")
        return f"{digits}E{int(power) if size else 0:+0{len(exponent)}d}"
    point = body.index(".") if "." in body else len(body)
    whole, places = body[:point], [token for token in body[point:] if token in _DIGITS]
    units, _, decimals = f"{size.quantize(Decimal(1).scaleb(-len(places)), context=_WIDE):f}".partition(".")
    units = units.lstrip("0").rjust(whole.count("0"), "0")
    decimals = decimals.rstrip("0").ljust(places.count("0"), "0")
    grouped = re.sub(r"(?<=\d)(?=(\d{3})+$)", ",", units) if "," in whole else _fill_slots(units, whole)
    return (grouped + "." + decimals if decimals else grouped) or "0"


def _fill_slots(units: str, pattern: list[str]) -> str:
    """Place digits from the right, as in `000-0000`."""
    left, written = list(units), []
    for token in reversed(pattern):
        written.append((left.pop() if left else "") if token in _DIGITS else _literal(token))
    return "".join([*left, *reversed(written)])


def _fraction(size: Decimal, pattern: str) -> str:
    above, _, below = pattern.partition("/")
    whole = int(size) if " " in above.strip() else 0
    if fixed := re.match(r"[1-9]\d*", below):
        numerator, denominator = round((size - whole) * int(fixed[0])), int(fixed[0])
    else:
        largest = 10 ** max(1, sum(map(below.count, _DIGITS))) - 1
        numerator, denominator = Fraction(size - whole).limit_denominator(largest).as_integer_ratio()
    if numerator % denominator == 0:
        return str(whole + numerator // denominator)
    return f"{whole or ''} {numerator}/{denominator}".strip()


def _moment(value: date | time | timedelta, tokens: list[str]) -> str:
    start = datetime(1899, 12, 30)
    if isinstance(value, timedelta):
        moment = start + value
    elif isinstance(value, time):
        moment = datetime.combine(start, value)
    else:
        moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    codes = [token.lower() for token in tokens]
    parts = _moment_parts(moment, int((moment - start).total_seconds()), "am/pm" in codes or "a/p" in codes)
    units = [(at, code.strip("[]")[0]) for at, code in enumerate(codes) if code in parts]
    fraction = iter(f"{moment.microsecond:06d}".ljust(len(codes), "0"))
    for order, (at, _) in enumerate(units):
        # `m` means minutes after hours or before seconds, and otherwise the month.
        before, after = units[order - 1][1] if order else "", units[order + 1][1] if order + 1 < len(units) else ""
        if codes[at] in ("m", "mm") and (before == "h" or after == "s"):
            codes[at] = "n" * len(codes[at])
            parts[codes[at]] = str(moment.minute).zfill(len(codes[at]))
    pieces = (
        parts[code] if code in parts else next(fraction) if code == "0" else _literal(token)
        for code, token in zip(codes, tokens, strict=True)
    )
    return "".join(pieces).strip()


def _moment_parts(moment: datetime, elapsed: int, twelve_hours: bool) -> dict[str, str]:
    month, day = MONTHS.split()[moment.month - 1], _DAYS.split()[moment.weekday()]
    hour = (moment.hour - 1) % 12 + 1 if twelve_hours else moment.hour
    half = "AM" if moment.hour < 12 else "PM"
    parts = {"yy": f"{moment.year % 100:02d}", "yyyy": str(moment.year), "am/pm": half, "a/p": half[0]}
    parts |= {"y": parts["yy"], "yyy": parts["yyyy"], "mmm": month[:3], "mmmm": month, "mmmmm": month[0]}
    parts |= {"ddd": day[:3], "dddd": day}
    for code, number in (("m", moment.month), ("d", moment.day), ("h", hour), ("s", moment.second)):
        parts |= {code: str(number), code * 2: f"{number:02d}"}
    for code, number in (("h", elapsed // 3600), ("m", elapsed // 60), ("s", elapsed)):
        parts |= {f"[{code}]": str(number), f"[{code * 2}]": f"{number:02d}"}
    return parts
