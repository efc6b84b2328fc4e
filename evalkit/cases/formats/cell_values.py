"""What to store in a spreadsheet's cell for some text, so that a number stays a number and a date a date."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from itertools import permutations
from typing import TypeAlias

from evalkit.cases.formats.numberformats import MONTHS, shown

CellValue: TypeAlias = str | float | date | time | None

_WHOLE_NUMBER = re.compile(r"0|-?[1-9]\d{0,9}", re.ASCII)
_AMOUNT = re.compile(r"([-(]?)[^\d.]{0,4}?((?:\d{1,3}(?:,\d{3})+|\d{0,15})(?:\.\d{1,15})?)\D{0,6}", re.ASCII)
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?", re.ASCII)
_MONTH_NUMBERS = {name[:3].lower(): number for number, name in enumerate(MONTHS.split(), 1)}


def typed_like(text: str, neighbour: object, number_format: str) -> CellValue:
    """The value of the neighbour's kind that the text stands for, or None where it must stay text.

    That is one which the cell would show as this very text, or which its format only dresses up, as 13.5 in `13.50`.
    """
    if isinstance(neighbour, bool):
        return {"true": True, "false": False}.get(text.lower())
    if isinstance(neighbour, date | time):
        return _moment(text, number_format)
    if isinstance(neighbour, int | float) and (number := _number(text)) is not None:
        displayed = shown(number, number_format)
        dressed = number_format != "General" and _PLAIN_NUMBER.fullmatch(text) and _number(displayed) == number
        return number if displayed == text or dressed else None
    return int(text) if number_format == "General" and _WHOLE_NUMBER.fullmatch(text) else None


def _number(text: str) -> float | None:
    found = _AMOUNT.fullmatch(text)
    if not (found and found[2]):
        return None
    size = Decimal(found[2].replace(",", "")) / 100 ** text.count("%") * (-1 if found[1] else 1)
    return int(size) if size == size.to_integral_value() else float(size)


def _moment(text: str, number_format: str) -> date | time | None:
    if exact := next((found for found in _moments(text) if shown(found, number_format) == text), None):
        return exact
    with suppress(ValueError):
        written = datetime.fromisoformat(text)
        return (
            written
            if "-" in text and not written.tzinfo and written in _moments(shown(written, number_format))
            else None
        )
    return None


def _moments(text: str) -> Iterator[date | time]:
    """Every reading of its digits and month names. The cell's format then says which is meant."""
    words = re.findall(r"\d{1,4}|[a-z]{3,}", text.lower(), re.ASCII)
    numbers = [int(word) if word.isdecimal() else _MONTH_NUMBERS.get(word[:3]) for word in words]
    parts = [number for number in numbers if number is not None]
    for year, month, day in permutations(parts[:3], 3):
        hour, minute, second = [*parts[3:], 0, 0, 0][:3]
        with suppress(ValueError):
            yield datetime(year + 2000 * (year < 100), month, day, hour, minute, second)
    with suppress(ValueError):
        yield time.fromisoformat(text.zfill(5))
