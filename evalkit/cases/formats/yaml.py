"""YAML 1.2, where `007` and `1.10` stay as typed."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Sequence
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode

from evalkit.cases.formats.documents import revise_document, table_from_document
from evalkit.cases.formats.limits import MAX_DEPTH, MAX_YAML_BYTES, check_bytes, too_deep
from evalkit.cases.formats.table import Change, HeaderScore, Table, numbered
from evalkit.cases.formats.text import decode, unfenced
from evalkit.errors import EvalkitError
from evalkit.types import Json

_TAG = "tag:yaml.org,2002:"
_HASH_IN_TEXT = re.compile(r" #[^\s#]")


class _Values:
    """Turns nodes into plain values. `room` bounds what aliases may expand to."""

    def __init__(self, name: str, text: str) -> None:
        self.name, self.text, self.room = name, text, 200_000 + len(text)
        self.cut_lines: set[int] = set()
        """Where text such as `Order #5` lost its end to a comment."""

    def of(self, node: Any, depth: int = 0) -> Any:
        self.room -= 1 + (len(node.value) // 100 if isinstance(node, ScalarNode) else 0)
        if self.room < 0:
            raise EvalkitError(f"{self.name} is too large once its aliases (*name) are expanded. Write the cases out.")
        if depth > MAX_DEPTH + 2:
            raise too_deep(self._place(node))
        if isinstance(node, ScalarNode):
            if not node.style and _HASH_IN_TEXT.match(self.text, node.end_mark.index):
                self.cut_lines.add(node.end_mark.line + 1)
            return _scalar(node)
        if isinstance(node, MappingNode):
            return self._mapping(node, depth)
        return [self.of(item, depth + 1) for item in node.value]

    def _mapping(self, node: Any, depth: int) -> Json:
        own: Json = {}
        inherited: Json = {}
        for key, item in node.value:
            value = self.of(item, depth + 1)
            if not isinstance(key, ScalarNode):
                raise EvalkitError(f"{self._place(key)}: text that starts with a brace needs quotes round it.")
            if key.tag == f"{_TAG}merge":
                for base in value if isinstance(value, list) else [value]:
                    inherited = (base if isinstance(base, dict) else {}) | inherited
            elif key.value in own:
                raise EvalkitError(f"{self._place(key)}: '{key.value}' appears twice. Start each case with a dash.")
            else:
                own[key.value] = value
        return inherited | own

    def _place(self, node: Any) -> str:
        return f"{self.name}, line {node.start_mark.line + 1}"


def _scalar(node: Any) -> Any:
    text: str = node.value
    kind = str(node.tag).removeprefix(_TAG)
    if kind in ("null", "bool"):
        return None if kind == "null" else text.lower() == "true"
    if kind in ("int", "float"):
        try:
            number = json.loads(text)
        except ValueError:
            return text
        return number if json.dumps(number) == text else text
    return text


def read_yaml(content: bytes, name: str, score: HeaderScore, sheet: str | None, codec: str | None) -> Table:
    check_bytes(name, len(content), MAX_YAML_BYTES, fix="JSON Lines and CSV can hold more.")
    text = unfenced(decode(content, name, codec)[0])
    try:
        nodes = list(YAML(typ="safe", pure=True).compose_all(text))
    except RecursionError:
        raise too_deep(name) from None
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or "it holds a control character"
        if ":\u00a0" in text:
            problem = "a no-break space follows a colon, where a plain space must be"
        raise EvalkitError(
            f"{name}{f', line {mark.line + 1}' if mark else ''} is not valid YAML: {problem}. "
            "Check the indentation, and put quotes round text that holds ': '."
        ) from None
    values = _Values(name, text)
    documents = [document for document in map(values.of, nodes) if document is not None]
    table = table_from_document(documents[0] if len(documents) == 1 else documents, name, score, sheet)
    if values.cut_lines:
        table.notes.append(
            f"Left out what follows # in {numbered('line', sorted(values.cut_lines))}, since YAML takes it for a "
            "comment. To keep it, put quotes round the text."
        )
    return table


def yaml_bytes(records: Sequence[Json]) -> bytes:
    return _dumped(json.loads(json.dumps(records))).encode("utf-8")


def revise_yaml(content: bytes, old: Table, changes: Sequence[Change], codec: str | None) -> bytes:
    """The same file with other records, and with its comments."""
    text, encoding = decode(content, old.name, codec)
    try:
        documents = [document for document in _round_trip().load_all(text) if document is not None]
    except (YAMLError, ValueError):
        raise EvalkitError(f"{old.name} can't be rewritten safely. Save the cases under another name.") from None
    document = revise_document(documents[0] if len(documents) == 1 else documents, old, changes)
    written = _dumped(document, indented="\n  - " in text and old.sheet is not None)
    return encoding.encode(written.replace("\n", "\r\n") if "\r\n" in text else written, old.name)


def _round_trip() -> YAML:
    yaml = YAML(typ="rt")
    yaml.preserve_quotes = True
    yaml.width = 1_000_000  # Folding a long line can change its spaces.
    return yaml


def _dumped(document: Any, *, indented: bool = False) -> str:
    def text(representer: Any, value: str) -> Any:
        return representer.represent_scalar(f"{_TAG}str", value, style=None if value.isprintable() else '"')

    yaml = _round_trip()
    yaml.Representer = type("Representer", (yaml.Representer,), {})
    yaml.Representer.add_representer(str, text)
    if indented:
        yaml.indent(mapping=2, sequence=4, offset=2)
    stream = io.StringIO()
    yaml.dump(document, stream)
    return stream.getvalue()
