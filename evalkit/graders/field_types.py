"""Comparing one field's value with the expected one, by its type."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from evalkit.errors import EvalkitError
from evalkit.graders.expected import BadCase, parsed_json
from evalkit.graders.number import number_in_cell
from evalkit.graders.reading.beside import is_vague
from evalkit.graders.reading.dates import has_unknown_month, possible_dates
from evalkit.graders.reading.likeness import is_respelt
from evalkit.graders.reading.numerals import DecimalMark, Numeral, exact_value
from evalkit.graders.reading.plain import bare_words, caseless, fold
from evalkit.graders.reading.quantity import values_in
from evalkit.types import Json, as_text
from evalkit.wording import did_you_mean

TYPES = ("text", "id", "date", "amount", "unordered")
SCHEMA_PART = "(schema)"
IN_ANOTHER_FORM = "what differs may be only how it is written"
EITHER_WAY = "a date or an amount in it could be read another way"

_PLAIN_NUMBER = re.compile(r"[-+]?(?:0|[1-9]\d{0,2}(?:,\d{3}){1,9}|[1-9]\d{0,40})(?:\.\d{1,40})?", re.ASCII)
_YES_OR_NO = {"yes": True, "no": False}
_BRACKETED = re.compile(r"\(([^()]{1,40})\)")


@dataclass(frozen=True)
class FieldType:
    name: str | None = None
    tolerance: Fraction = Fraction(0)


def field_type(field: str, given: object) -> FieldType:
    """From `amount` or `{type: amount, tolerance: 0.01}`."""
    settings = dict(given) if isinstance(given, Mapping) else {"type": given}
    name, tolerance = str(settings.pop("type", "amount")), settings.pop("tolerance", 0)
    if name not in TYPES:
        raise EvalkitError(f"The field '{field}' can't have the type '{name}'. {did_you_mean(name, TYPES)}")
    allowed = exact_value(tolerance) if isinstance(tolerance, int | float) else None
    if settings or allowed is None or allowed < 0 or (allowed and name != "amount"):
        raise EvalkitError(
            f"The type of the field '{field}' is not understood. Give a name such as 'date', or for an amount "
            "that may be a little off, {'type': 'amount', 'tolerance': 0.01}."
        )
    return FieldType(name, allowed)


@dataclass(frozen=True)
class Comparer:
    """Types go by path: `items.price` is the price in each of `items`. A `loose` comparer forgives format."""

    types: Mapping[str, FieldType]
    day_first: bool | None
    decimal_mark: DecimalMark
    loose: bool = False
    in_doubt: bool | None = None
    """What to say of a value that could be read either way. By default, the best guess."""

    def same(self, path: str, got: Any, wanted: Any) -> bool:
        kind = self.types.get(path, FieldType())
        if wanted is None or got is None:
            other = wanted if got is None else got
            return got is wanted or (self.loose and fold(as_text(other)) in ("", "null", "none", "n/a"))
        wanted = nested(wanted) if isinstance(got, dict | list) else wanted
        if self.loose and isinstance(got, list) != isinstance(wanted, list):
            got, wanted = (one if isinstance(one, list) else [one] for one in (got, wanted))
        if isinstance(wanted, dict):
            return isinstance(got, dict) and all(self.has(got, key, f"{path}.{key}", wanted[key]) for key in wanted)
        if isinstance(wanted, list):
            if not isinstance(got, list) or len(got) != len(wanted):
                return False
            if kind.name == "unordered" or self.loose:
                return self._pairs_off(path, got, wanted)
            return all(self.same(path, one, other) for one, other in zip(got, wanted, strict=True))
        if isinstance(got, dict | list):
            return False
        return self._same_value(kind, got, wanted) or (self.loose and self._alike(kind, got, wanted))

    def parts(self, got: Json, wanted: Json) -> dict[str, bool]:
        return {key: self.has(got, key, key, value) for key, value in wanted.items()}

    def has(self, found: Mapping[str, Any], key: str, path: str, wanted: Any) -> bool:
        if key in found or not self.loose:
            return key in found and self.same(path, found[key], wanted)
        spelt = (value for name, value in found.items() if _squeezed(name) == _squeezed(key))
        return any(self.same(path, value, wanted) for value in spelt)

    def check(self, path: str, wanted: Any) -> None:
        """Refuse an expected value that is not of its field's type."""
        for place, value in leaves(path, wanted):
            name = self.types.get(place, FieldType()).name
            if value is None:
                continue
            if name == "amount" and self._amount(value) is None:
                raise BadCase(f"expects no amount in '{place}'", "Correct it, or check decimal_mark.", value)
            if name == "date" and len(days := possible_dates(as_text(value), day_first=self.day_first)) != 1:
                fix = "Set day_first to True or False." if days else "Write it as 2026-03-31."
                raise BadCase(f"expects {'an ambiguous' if days else 'no'} date in '{place}'", fix, value)

    def _same_value(self, kind: FieldType, got: Any, wanted: Any) -> bool:
        if kind.name == "amount":
            return self._same_amount(got, wanted, kind.tolerance)
        if kind.name == "date":
            days = possible_dates(as_text(got), day_first=self.day_first)
            target = possible_dates(as_text(wanted), day_first=self.day_first)
            if self.in_doubt and not days and has_unknown_month(as_text(got)):
                return all(str(day.year) in as_text(got) for day in target)
            return bool(days) and (days >= target if self.loose or self.in_doubt else days == target)
        if kind.name == "id":
            return "".join(caseless(as_text(got)).split()) == "".join(caseless(as_text(wanted)).split())
        if kind.name != "text" and not (isinstance(got, str) and isinstance(wanted, str)):
            one, other = _plain_number(got), _plain_number(wanted)
            if one is not None or other is not None:
                return one == other
        return fold(as_text(got)) == fold(as_text(wanted))

    def _alike(self, kind: FieldType, got: Any, wanted: Any) -> bool:
        """A field's type says how it may be written, and leaves only its punctuation open."""
        if isinstance(got, bool) or isinstance(wanted, bool):
            one, other = (_YES_OR_NO.get(fold(as_text(value)), value) for value in (got, wanted))
            return one is other
        if kind.name in ("text", "id"):
            return isinstance(got, str) and _squeezed(got) == _squeezed(as_text(wanted)) != ""
        if kind.name in ("amount", "date"):
            return False
        if isinstance(wanted, int | float) and isinstance(got, str) and not _PLAIN_NUMBER.fullmatch(got.strip(" $£")):
            readings = (self._amount(got), number_in_cell(got, ","))
            if any(one and one.value == exact_value(wanted) for one in readings):
                return True
        return is_respelt(as_text(got), as_text(wanted))

    def _same_amount(self, got: Any, wanted: Any, tolerance: Fraction) -> bool:
        given, target = self._amount(got), self._amount(wanted)
        if target is None or target.value is None:
            return False
        readings = [given]
        if self.in_doubt and isinstance(got, str) and not _PLAIN_NUMBER.fullmatch(got.strip(" $£")):
            readings.append(number_in_cell(got, "," if self.decimal_mark == "." else "."))
        if given and self.in_doubt is not None and isinstance(got, str) and is_vague(got, given, ""):
            return self.in_doubt
        return any(
            abs(value - target.value) <= tolerance for one in readings if one for value in values_in(one, target)
        )

    def _amount(self, value: Any) -> Numeral | None:
        # Accountants write a negative amount in brackets.
        bracketed = _BRACKETED.fullmatch(value.strip()) if isinstance(value, str) else None
        numeral = number_in_cell(bracketed[1] if bracketed else value, self.decimal_mark)
        return replace(numeral, value=-abs(numeral.value)) if bracketed and numeral and numeral.value else numeral

    def _pairs_off(self, path: str, got: list[Any], wanted: list[Any]) -> bool:
        """With a tolerance or extra keys, an item may fit several, so taking the first that fits would not do."""
        if all(self.same(path, one, other) for one, other in zip(got, wanted, strict=True)):
            return True
        fits = [[self.same(path, one, other) for one in got] for other in wanted]
        if not all(map(any, fits)):
            return False
        from scipy.optimize import linear_sum_assignment

        return all(fits[row][column] for row, column in zip(*linear_sum_assignment(fits, maximize=True), strict=True))


def leaves(path: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Every plain value inside a field, with its path."""
    value = nested(value)
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(f"{path}.{key}", item)
    elif isinstance(value, list):
        for item in value or [None]:
            yield from leaves(path, item)
    else:
        yield path, value


def nested(cell: Any) -> Any:
    """A spreadsheet holds a list or an object as JSON text."""
    return parsed_json(cell) if isinstance(cell, str) and cell.lstrip().startswith(("[", "{")) else cell


def _plain_number(value: Any) -> Fraction | None:
    if isinstance(value, str):
        return Fraction(value.strip().replace(",", "")) if _PLAIN_NUMBER.fullmatch(value.strip()) else None
    return exact_value(value)


def _squeezed(text: str) -> str:
    return bare_words(text).replace(" ", "")
