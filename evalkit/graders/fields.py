"""The JSON object in the reply has the expected fields."""

import json
import re
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any, Self

from evalkit.errors import EvalkitError
from evalkit.graders.builtin import TextGrader, reading, with_doubt
from evalkit.graders.expected import BadCase, expects_nothing, listed, no_expected, parsed_json
from evalkit.graders.field_lists import grade_list
from evalkit.graders.field_types import EITHER_WAY, IN_ANOTHER_FORM, SCHEMA_PART, Comparer, field_type, leaves
from evalkit.graders.reading.corrections import RECONSIDERS
from evalkit.graders.reading.layout import RIVALS
from evalkit.graders.reading.numerals import DecimalMark
from evalkit.graders.reading.objects import Found, leading_objects, objects_with
from evalkit.graders.reading.plain import unwrapped
from evalkit.graders.reading.source import python_literal
from evalkit.graders.reading.thinking import Visible, answer_part
from evalkit.graders.versions import READING, SCREENING
from evalkit.types import Case, Grade, Json, Reply, as_text
from evalkit.wording import clip, count, did_you_mean, listing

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
        all_of: A case expects a list of objects, and the reply must give just those, in any order.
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
    all_of: bool = False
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
        return [] if self.all_of and expects_nothing(case) else [parsed_json(one) for one in listed(case.expected)]

    def wanted(self, case: Case) -> list[Json]:
        objects = self._objects(case)
        if not objects and not (expects_nothing(case) if self.all_of else self.schema is not None):
            raise no_expected(case)
        for wanted in objects:
            if not isinstance(wanted, dict) or not (wanted or self.schema):
                fix = 'Write it as {"field": "value"}, or give each field a column headed like expected.total.'
                raise BadCase("expects no JSON object with fields", fix, wanted)
            for key, value in wanted.items():
                self._comparer.check(key, value)
        return objects if self.all_of else objects or [{}]

    def _visible(self, reply: Reply) -> Visible:
        return answer_part(reply.text)

    def _read(self, text: str, reply: Reply, case: Case) -> Grade:
        accepted = self.wanted(case)
        if self.all_of:
            return grade_list(text, accepted, self._comparer, self._misfit if self.schema is not None else None)
        keys = {key for wanted in accepted for key in wanted}
        found = leading_objects(text, keys)
        grade = self._graded(text, found[-1] if found else None, accepted)
        if found and RECONSIDERS.search(text, found[-1].span[1]):
            found = objects_with(text, keys)
        objects = [one.value for one in found if one.value is not None]
        if any(self._passes(self._comparer, got, accepted) != grade.passed for got in objects):
            return with_doubt(grade, RIVALS)
        inner = grade.answer.values() if grade.answer and not grade.passed else ()
        if any(isinstance(got, dict) and self._passes(self._comparer, got, accepted) for got in inner):
            return with_doubt(grade, "the expected fields are there, inside another object")
        other_way = replace(self._comparer, in_doubt=not grade.passed)
        flips = grade.answer is not None and self._passes(other_way, grade.answer, accepted) != grade.passed
        nearly = grade.answer is not None and not grade.passed and grade.detail.get("looser")
        return with_doubt(grade, EITHER_WAY if flips else IN_ANOTHER_FORM if nearly else "")

    def _graded(self, text: str, found: Found | None, accepted: list[Json]) -> Grade:
        loose = replace(self._comparer, loose=True)
        if found is None or found.value is None:
            repaired = _repaired(text, found) if found else None
            detail = reading(span=found.span if found else None, looser=self._passes(loose, repaired, accepted))
            unread = dict.fromkeys([*accepted[0], *([SCHEMA_PART] if self.schema is not None else [])], False)
            reason = found.fault if found else "The reply has no JSON object."
            return Grade(False, cause="no_answer", reason=reason, parts=unread, detail=detail)
        got = found.value
        wanted, parts = max(
            ((wanted, self._comparer.parts(got, wanted)) for wanted in accepted),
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
            looser=passed or self._passes(loose, got, accepted),
            firm=True,
        )
        reason = right if passed else f"{listing(faults, limit=6)}."
        score = sum(parts.values()) / len(parts)
        return Grade(passed, score=score, answer=got, reason=reason, parts=parts, detail=detail)

    def _misfit(self, got: Json) -> str | None:
        error = next(self._validator.iter_errors(got), None)
        return error and f"it does not fit the schema at {clip(error.json_path, 40)} ({clip(error.message)})"

    def _passes(self, comparer: Comparer, got: Json | None, accepted: list[Json]) -> bool:
        if got is None or (self.schema is not None and self._misfit(got)):
            return False
        return any(all(comparer.parts(got, wanted).values()) for wanted in accepted)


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
