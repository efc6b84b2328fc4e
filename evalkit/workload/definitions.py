"""Tool definitions, from the shapes in which people have them to the one that is sent."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from evalkit.errors import EvalkitError
from evalkit.graders.expected import parsed_json
from evalkit.graders.transcript import wire_name
from evalkit.models.parameters import as_json
from evalkit.types import Json, as_text
from evalkit.wording import clip, did_you_mean, listing

_EXAMPLE = '{"name": "find_order", "description": "…", "parameters": {"type": "object", "properties": {…}}}'
_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema")
_TYPES = ("object", "array", "string", "number", "integer", "boolean", "null")
# BFCL and hand-written definitions use Python's names, which providers refuse.
_PYTHON_TYPES = {"dict": "object", "list": "array", "tuple": "array", "str": "string"}
_PYTHON_TYPES |= {"float": "number", "int": "integer", "bool": "boolean"}
_HOLD_SCHEMAS = ("items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf", "not")
_NAME_SCHEMAS = ("properties", "$defs", "definitions")


def read_definitions(value: Any) -> list[Json]:
    """Definitions in OpenAI's shape, from one, a list, or a cell that holds either as JSON."""
    value = parsed_json(value)
    if value is None:
        return []
    definitions = [_definition(item) for item in (value if isinstance(value, list | tuple) else [value])]
    if twice := [name for name, uses in Counter(names_of(definitions)).items() if uses > 1]:
        raise EvalkitError(f"Two tools are called {listing(twice, quote=True)}. Give each its own name.")
    return definitions


def names_of(definitions: list[Json]) -> list[str]:
    return [definition["function"]["name"] for definition in definitions]


def _definition(given: Any) -> Json:
    inner = given.get("function", given) if isinstance(given, Mapping) else None
    if not isinstance(inner, Mapping) or not isinstance(inner.get("name"), str) or not inner["name"].strip():
        raise EvalkitError(f"'{clip(as_text(given), 60)}' is not a tool. Write a definition as {_EXAMPLE}.")
    tool = as_json(inner, f"The tool '{inner['name']}'")
    name = tool["name"]
    key = next((key for key in _SCHEMA_KEYS if tool.get(key) is not None), None)
    if key is None and (unknown := sorted(tool.keys() - {"type", "name", "description", "strict", *_SCHEMA_KEYS})):
        raise EvalkitError(f"The tool '{name}' has an unknown key '{unknown[0]}'. Write it as {_EXAMPLE}.")
    schema = _standard(parsed_json(tool[key]), name) if key else {}
    bare_names = isinstance(schema, dict) and schema and not schema.keys() & {"type", "properties", "$ref"}
    if not isinstance(schema, dict) or bare_names or schema.get("type", "object") != "object":
        raise EvalkitError(f"The parameters of the tool '{name}' must be a JSON Schema object, as in {_EXAMPLE}.")
    kept = {key: tool[key] for key in ("description", "strict") if tool.get(key) is not None}
    parameters = {"type": "object", "properties": {}} | schema
    return {"type": "function", "function": {"name": wire_name(name), **kept, "parameters": parameters}}


def _standard(schema: Any, tool: str) -> Any:
    """The schema with JSON Schema's own type names."""
    if isinstance(schema, list):
        return [_standard(item, tool) for item in schema]
    if not isinstance(schema, dict):
        return schema
    standard = schema | {key: _standard(schema[key], tool) for key in _HOLD_SCHEMAS if key in schema}
    for key in schema.keys() & _NAME_SCHEMAS:
        if not isinstance(schema[key], dict) or not all(isinstance(p, dict | bool) for p in schema[key].values()):
            raise EvalkitError(f"""In the tool '{tool}', '{key}' must be like {{"city": {{"type": "string"}}}}.""")
        standard[key] = {name: _standard(part, tool) for name, part in schema[key].items()}
    kind = schema.get("type")
    if kind in (None, "any"):
        standard.pop("type", None)
    else:
        standard["type"] = [_type(item, tool) for item in kind] if isinstance(kind, list) else _type(kind, tool)
    return standard


def _type(given: object, tool: str) -> str:
    name = as_text(given).lower() or "null"
    name = _PYTHON_TYPES.get(name, name)
    if name not in _TYPES:
        raise EvalkitError(f"The tool '{tool}' uses the type '{given}', which JSON lacks. {did_you_mean(name, _TYPES)}")
    return name
