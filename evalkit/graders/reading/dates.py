"""Dates as people write them."""

import re
from datetime import date
from typing import NamedTuple

from evalkit.graders.reading.plain import bare_words

_LONGEST = 60
# How each month's name starts in English, German, French, Spanish, Portuguese, Italian, Dutch and Russian.
_MONTHS = (
    "jan|ene|genn|янв",
    "feb|fev|фев",
    "mar(?!tes|di|ted)|maar|mrz|мар",
    "apr|avr|abr|апр",
    "may|mai|mag|mei|ма[ия]",
    "jun|juin|giug|июн",
    "jul|juil|lug|июл",
    "aug|aou|ago|авг",
    "sep|set|сен",
    "oct|okt|out|ott|окт",
    "nov|ноя",
    "dec|dez|dic|дек",
)
_MONTH = re.compile("|".join(rf"(?<![^\W\d])({names})" for names in _MONTHS))
_TIME = re.compile(r"(?:T|\s|,)\d\d?:\d\d.*")
_NUMBER = re.compile(r"[0-9]+")


class Dated(NamedTuple):
    year: int
    month: int
    day: int | None
    """None for a whole month."""


def possible_dates(text: str, *, day_first: bool | None = None) -> set[Dated]:
    """The days or month that a text may mean. There are two for 03/04/2026, unless `day_first` settles it."""
    if len(text) > _LONGEST:
        return set()
    text = _TIME.sub("", text.strip())
    numbers = _NUMBER.findall(text)
    if len(numbers) == 1 and len(numbers[0]) == 8:
        numbers = [numbers[0][:4], numbers[0][4:6], numbers[0][6:]]
    month = _MONTH.search(bare_words(text))
    if month and len(numbers) == 2:
        day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
        return _real(year, str(month.lastindex), day)
    years = [number for number in numbers if len(number) == 4]
    if len(years) == 1 and len(numbers) == (1 if month else 2) and (month or not has_unknown_month(text)):
        numbers.remove(years[0])
        return {
            whole._replace(day=None) for whole in _real(years[0], str(month.lastindex) if month else numbers[0], "1")
        }
    if month or len(numbers) != 3:
        return set()
    first, second, third = numbers
    if len(first) == 4:
        return _real(first, second, third)
    by_day, by_month = _real(third, second, first), _real(third, first, second)
    if day_first is None and "." not in text.rstrip("."):
        return by_day | by_month
    return (by_month or by_day) if day_first is False else (by_day or by_month)


def has_unknown_month(text: str) -> bool:
    """Whether it has a year and a word, and the word is no month that is known."""
    words = bare_words(text[:_LONGEST])
    return bool(re.search(r"\d{4}", words) and re.search(r"[^\W\d]{3}", words)) and not _MONTH.search(words)


def _real(year: str, month: str, day: str) -> set[Dated]:
    if len(year) not in (2, 4):
        return set()
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
    try:
        real = date(century + int(year), int(month), int(day))
    except (ValueError, OverflowError):
        return set()
    return {Dated(real.year, real.month, real.day)}
