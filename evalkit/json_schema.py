"""The published JSON Schema of a record. To renew it: `python -m evalkit.json_schema`."""

from pathlib import Path

from pydantic import ConfigDict, TypeAdapter

from evalkit.files import json_bytes
from evalkit.schema import Json, Record
from evalkit.version import FORMAT

PUBLISHED = Path(__file__).with_name("exchange") / "record.schema.json"


def record_schema() -> Json:
    # A list, because pydantic takes no configuration for a bare TypedDict.
    generated = TypeAdapter(list[Record], config=ConfigDict(use_attribute_docstrings=True)).json_schema()
    schema = _plain(generated["items"], generated["$defs"])
    schema["properties"]["format"] = {"const": FORMAT}
    title = f"evalkit run record, format {FORMAT}"
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": title, **schema}


def _plain(node: Json, definitions: Json) -> Json:
    """Each part in its place, and `"type": [..., "null"]` for an optional one, so that it reads from top to bottom."""
    if "$ref" in node:
        node = definitions[node["$ref"].rpartition("/")[2]] | node
    # Without propertyNames, since readers ignore unknown keys.
    node = {word: value for word, value in node.items() if word not in ("$ref", "title", "propertyNames")}
    for word in ("items", "additionalProperties"):
        if isinstance(node.get(word), dict):
            node[word] = _plain(node[word], definitions)
    if "properties" in node:
        node["properties"] = {name: _plain(part, definitions) for name, part in node["properties"].items()}
    options = [_plain(option, definitions) for option in node.pop("anyOf", ())]
    kinds = [option.get("type") for option in options]
    if len(set(kinds)) < len(kinds) or any("type" not in o or o.keys() & {"enum", "const"} for o in options):
        return node | {"anyOf": options}
    merged = {word: value for option in options for word, value in option.items()}
    return merged | node | {"type": kinds} if options else node


if __name__ == "__main__":
    PUBLISHED.write_bytes(json_bytes(record_schema(), indent=2))
