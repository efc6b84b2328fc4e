"""The JSON object in the reply has the expected fields."""

import json
import re
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any, Self

from evalkit.errors import EvalkitError
from evalkit.graders.builtin import TextGrader, reading
from evalkit.graders.expected import BadCase, listed, no_expected, parsed_json
from evalkit.graders.field_types import Comparer, field_type, leaves
from evalkit.graders.reading.numerals import DecimalMark
from evalkit.graders.reading.objects import Found, last_object
from evalkit.graders.reading.plain import unwrapped
from evalkit.graders.reading.source import python_literal
from evalkit.graders.versions import READING, SCREENING
from evalkit.types import Case, Grade, Json, Reply, as_text
from evalkit.wording import clip, count, did_you_mean, listing

SCHEMA_PART = "(schema)"
_JSON_WORDS = {"true": "True", "false": "False", "null": "None"}


@dataclass(repr=False)
class Fields(TextGrader):
    """The JSON object in the reply has every expected field right.

    The expected cell holds a JSON object, or each field has a column such as `expected.total`. Extra keys in the
    reply are ignored, and each field is scored.

    Args:
        types: A type for any field: text, id, date, amount or unordered, as in {"due": "date"}. An amount may be
            {"type": "amount", "tolerance": 0.01}, and "items.price" is the price in each of the items.
        schema: A JSON Schema that the object must also fit.
        day_first: Whether 03/04/2026 is 3 April. Left unset, such a date matches nothing.
        decimal_mark: The mark in amounts written as text: 1.5 or 1,5.
        name: What to call this grader in results.

    Example:
        >>> case = ek.Case("1", "Invoice 17", {"total": 86, "due": "2026-03-31"})
        >>> ek.graders.Fields({"due": "date"})(ek.Reply('{"total": 68, "due": "31 March 2026"}'), case).parts
        {'total': False, 'due': True}
    """

    kind = "fields"
    version = 1 + SCREENING + READING
    types: dict[str, Any] | None = None
    _: KW_ONLY
    schema: dict[str, Any] | None = None
    day_first: bool | None = None
    decimal_mark: DecimalMark = "."
    name: str = kind

    def _check_options(self) -> None:
        types = {field: field_type(field, given) for field, given in (self.types or {}).items()}
        self._comparer = Comparer(types, self.day_first, self.decimal_mark)
        if self.schema is not None:
            from jsonschema import SchemaError

            try:
                self._validator.check_schema(self.schema)
            except SchemaError as error:
                raise EvalkitError(f"The fields grader's schema is no JSON Schema: {clip(error.message)}") from None
            if any(path.endswith(".$ref") and str(target)[:1] != "#" for path, target in leaves("", self.schema)):
                raise EvalkitError("The fields grader's schema refers to another file. Copy that part into '$defs'.")

    @cached_property
    def _validator(self) -> Any:
        from jsonschema import Draft202012Validator, validators
        from referencing import Registry

        draft = validators.validator_for(self.schema or {}, Draft202012Validator)
        # An empty registry keeps the validator from fetching anything.
        return draft(self.schema or {}, registry=Registry(), format_checker=draft.FORMAT_CHECKER)

    def for_cases(self, cases: Sequence[Case]) -> Self:
        """Refuse a type for a field that no case has: it would be a misspelling, silently unused."""
        objects = [wanted for case in cases for wanted in self._objects(case) if isinstance(wanted, dict)]
        found = [leaf for wanted in objects for key in wanted for leaf in leaves(key, wanted[key])]
        paths = {path.rsplit(".", up)[0] for path, _ in found for up in range(path.count(".") + 1)}
        blank = tuple(f"{path}." for path, value in found if value is None)
        for path in self.types or ():
            if paths and path not in paths and not path.startswith(blank):
                hint = did_you_mean(path, sorted(paths))
                raise EvalkitError(f"The {self.name} grader has a type for '{path}', which no case expects. {hint}")
        return self

    def _objects(self, case: Case) -> list[Any]:
        return [parsed_json(answer) for answer in listed(case.expected)]

    def wanted(self, case: Case) -> list[Json]:
        objects = self._objects(case)
        if not objects and self.schema is None:
            raise no_expected(case)
        for wanted in objects:
            if not isinstance(wanted, dict) or not (wanted or self.schema):
                fix = 'Write it as {"field": "value"}, or give each field a column headed like expected.total.'
                raise BadCase("expects no JSON object with fields", fix, wanted)
            for key, value in wanted.items():
                self._comparer.check(key, value)
        return objects or [{}]

    def _read(self, text: str, reply: Reply, case: Case) -> Grade:
        accepted = self.wanted(case)
        found = last_object(text, {key for wanted in accepted for key in wanted})
        if found is None or found.value is None:
            repaired = _repaired(text, found) if found else None
            detail = reading(span=found.span if found else None, looser=self._loosely(repaired, accepted))
            unread = dict.fromkeys([*accepted[0], *([SCHEMA_PART] if self.schema is not None else [])], False)
            reason = found.fault if found else "The reply has no JSON object."
            return Grade(False, cause="no_answer", reason=reason, parts=unread, detail=detail)
        got = found.value
        wanted, parts = max(
            ((wanted, _parts(self._comparer, got, wanted)) for wanted in accepted),
            key=lambda tried: sum(tried[1].values()) / max(1, len(tried[1])),
        )
        faults = [_difference(key, got, wanted) for key, right in parts.items() if not right]
        if self.schema is not None:
            misfit = self._misfit(got)
            parts[SCHEMA_PART] = misfit is None
            faults += [misfit] if misfit else []
        passed = not faults
        right = f"Read {count(len(wanted), 'field')}, as expected." if wanted else "The object fits the schema."
        detail = reading(
            span=found.span,
            stricter=passed and unwrapped(text) == found.span,
            looser=passed or self._loosely(got, accepted),
            firm=True,
        )
        reason = right if passed else f"{listing(faults, limit=6)}."
        score = sum(parts.values()) / len(parts)
        return Grade(passed, score=score, answer=got, reason=reason, parts=parts, detail=detail)

    def _misfit(self, got: Json) -> str | None:
        error = next(self._validator.iter_errors(got), None)
        return error and f"it does not fit the schema at {clip(error.json_path, 40)} ({clip(error.message)})"

    def _loosely(self, got: Json | None, accepted: list[Json]) -> bool:
        if got is None or (self.schema is not None and self._misfit(got)):
            return False
        comparer = replace(self._comparer, loose=True)
        return any(all(_parts(comparer, got, wanted).values()) for wanted in accepted)


def _parts(comparer: Comparer, got: Json, wanted: Json) -> dict[str, bool]:
    return {key: comparer.has(got, key, key, value) for key, value in wanted.items()}


def _difference(key: str, got: Json, wanted: Json) -> str:
    if key not in got:
        return f"'{key}' is missing"
    return f"'{key}' is {_shown(got[key])}, not {_shown(wanted[key])}"


def _shown(value: Any) -> str:
    return clip(as_text([value])[1:-1], 60)


def _repaired(text: str, found: Found) -> Json | None:
    """The object as Python would read it, with single quotes or a trailing comma. Only the looser reading uses it."""
    written = re.sub(r"(?<=[:,\[] )(?:true|false|null)\b", lambda word: _JSON_WORDS[word[0]], text[slice(*found.span)])
    try:
        value = json.loads(json.dumps(python_literal(written)))
    except (ValueError, TypeError):
        return None
    return value if isinstance(value, dict) else None
