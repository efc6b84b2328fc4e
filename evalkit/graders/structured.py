"""A `response_format` that lets a model return only what a grader can read beyond doubt."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from evalkit.graders.base import Grader
from evalkit.graders.choice import Choice
from evalkit.graders.expected import BadCase
from evalkit.graders.field_types import field_type, nested
from evalkit.graders.fields import Fields
from evalkit.graders.label import Label
from evalkit.graders.reading.options import options_of
from evalkit.types import Case, Json

_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d{1,15})?", re.ASCII)


def response_format(grader: Grader, cases: Sequence[Case]) -> Json | None:
    """For a Label, Choice or Fields grader whose cases show what is allowed. It is the same for every case."""
    schema = _schema(grader.for_cases(cases), cases)
    if schema is None:
        return None
    # A provider's strict mode refuses many schemas, so a user's own is sent without it.
    strict = not (isinstance(grader, Fields) and grader.schema is not None)
    return {"type": "json_schema", "json_schema": {"name": "answer", "strict": strict, "schema": schema}}


def _schema(grader: Grader, cases: Sequence[Case]) -> Json | None:
    if isinstance(grader, Label):
        return _one_of(grader.labels or (), grader.all_of)
    if isinstance(grader, Choice):
        options = [options_of(case).texts for case in cases]
        return (
            _one_of(sorted({letter for texts in options for letter in texts}), grader.all_of) if all(options) else None
        )
    if not isinstance(grader, Fields):
        return None
    objects: list[Json] = []
    for case in cases:
        with suppress(BadCase):  # The case check reports these.
            objects += grader.wanted(case)
    types = {path: field_type(path, given).name for path, given in (grader.types or {}).items()}
    one = grader.schema or (_shape(objects, "", types) if any(objects) else None)
    if one is None or not grader.all_of:
        return one
    shared = {key: one[key] for key in ("$defs", "definitions") if key in one}
    key = "_" * any("items" in wanted for wanted in objects) + "items"
    return _object({key: {"type": "array", "items": {name: one[name] for name in one if name not in shared}}}) | shared


def _one_of(allowed: Sequence[str], several: bool) -> Json | None:
    one = {"type": "string", "enum": list(allowed)}
    return _object({"answer": {"type": "array", "items": one} if several else one}) if allowed else None


def _object(properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _shape(values: list[Any], path: str, types: Mapping[str, str | None]) -> Json:
    """What fits each of a field's expected values, and gives none of them away."""
    values = [nested(value) for value in values]
    shapes = []
    if objects := [value for value in values if isinstance(value, dict)]:
        keys = dict.fromkeys(key for one in objects for key in one)
        inside = {
            key: _shape([one.get(key) for one in objects], f"{path}.{key}" if path else key, types) for key in keys
        }
        shapes.append(_object(inside))
    if lists := [value for value in values if isinstance(value, list)]:
        shapes.append({"type": "array", "items": _shape([item for one in lists for item in one], path, types)})
    plain = [value for value in values if not isinstance(value, dict | list | None)]
    if plain or not shapes:
        shapes.append(_plain_shape(plain, types.get(path)))
    shapes += [{"type": "null"}] * (None in values)
    return shapes[0] if len(shapes) == 1 else {"anyOf": shapes}


def _plain_shape(values: list[Any], kind: str | None) -> Json:
    if kind == "date":
        return {"type": "string", "description": "A date in ISO 8601 form, year first."}
    if kind == "amount":
        return {"type": "number"}
    if values and kind not in ("text", "id"):
        if all(str(value).lower() in ("true", "false") for value in values):
            return {"type": "boolean"}
        if all(type(value) in (int, float) or _NUMBER.fullmatch(str(value)) for value in values):
            return {"type": "number"}
    return {"type": "string"}
