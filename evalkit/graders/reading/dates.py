"""Dates as people write them."""

import re
from datetime import date

from evalkit.graders.reading.plain import bare_words

_LONGEST = 60
# How each month's name starts in English, German, French, Spanish, Portuguese, Italian and Dutch, without accents.
_MONTHS = (
    "jan|ene|genn",
    "feb|fev",
    "mar(?!tes|di|ted)|maar|mrz",
    "apr|avr|abr",
    "may|mai|mag|mei",
    "jun|juin|giug",
    "jul|juil|lug",
    "aug|aou|ago",
    "sep|set",
    "oct|okt|out|ott",
    "nov",
    "dec|dez|dic",
)
_MONTH = re.compile("|".join(rf"(?<![a-z])({names})" for names in _MONTHS))
_TIME = re.compile(r"(?:T|\s|,)\d\d?:\d\d.*")
_NUMBER = re.compile(r"[0-9]+")


def possible_dates(text: str, *, day_first: bool | None = None) -> set[date]:
    """The days that a text may mean: none if it is no whole date, two for 03/04/2026 unless `day_first` settles it."""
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
    if month or len(numbers) != 3:
        return set()
    first, second, third = numbers
    if len(first) == 4:
        return _real(first, second, third)
    by_day, by_month = _real(third, second, first), _real(third, first, second)
    if day_first is None and "." not in text.rstrip("."):
        return by_day | by_month
    return (by_month or by_day) if day_first is False else (by_day or by_month)


def _real(year: str, month: str, day: str) -> set[date]:
    if len(year) not in (2, 4):
        return set()
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
    try:
        return {date(century + int(year), int(month), int(day))}
    except (ValueError, OverflowError):
        return set()
