"""Changing some keys of a workload file, and leaving its comments and other lines as they were written."""

import io
from collections.abc import Mapping
from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.error import YAMLError
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, LiteralScalarString

from evalkit.files import write_atomically
from evalkit.hashing import digest
from evalkit.types import Json
from evalkit.workload.file import WorkloadFile, new_yaml, parse_document, plain_values, read_text, validated


def update_workload_file(path: Path, changes: Mapping[str, Any]) -> WorkloadFile:
    """Set some keys, or remove those set to None, creating the file if need be."""
    original = read_text(path) if path.exists() else ""
    text = original.replace("\r\n", "\n")
    values = plain_values(parse_document(text, path), path)
    for key, value in changes.items():
        if digest(values.get(key)) != digest(value):
            before, values = values.get(key), {name: item for name, item in values.items() if name != key}
            values |= {} if value is None else {key: value}
            text = _edited(text, key, before, values, path)
    settings = validated(values, path)
    text = text.replace("\n", "\r\n") if "\r\n" in original else text
    if text != original or not path.exists():
        write_atomically(path, text.encode("utf-8"))
    return settings


def _edited(text: str, key: str, before: Any, values: Json, path: Path) -> str:
    """Rewrite only the key's own lines. Where anchors or braces tie it to others, rewrite the whole."""
    document = parse_document(text, path)
    lines = [f"{line}\n" for line in text.removesuffix("\n").split("\n")] if text else []
    start, end = _lines_of(key, document, lines)
    after = values.get(key)

    def own_lines() -> str:
        block = new_yaml().load("".join(lines[start:end])) or CommentedMap()
        written = "" if after is None else _dump(_with(block, key, before, after))
        return "".join([*lines[:start], written, *lines[end:]])

    for rewrite in (own_lines, lambda: _dump(_with(document, key, before, after))):
        with suppress(YAMLError):
            candidate = rewrite()
            if digest(plain_values(new_yaml().load(candidate) or {}, path)) == digest(values):
                return candidate
    return _dump(_fresh(values, blocks=False))


def _lines_of(key: str, document: CommentedMap, lines: list[str]) -> tuple[int, int]:
    """Where a key stands, or where a new one belongs. The comments that follow it are about the next key."""
    starts: dict[str, int] = {name: place[0] for name, place in (document.lc.data or {}).items()}
    if key in starts:
        end = min((line for line in starts.values() if line > starts[key]), default=len(lines))
        while lines[end - 1] == "\n" or lines[end - 1].startswith("#"):
            end -= 1
        return starts[key], end
    usual = list(WorkloadFile.model_fields)
    earlier = [name for name in usual[: usual.index(key)] if name in starts] if key in usual else []
    end = _lines_of(earlier[-1], document, lines)[1] if earlier else len(lines)
    return end, end


def _with(mapping: CommentedMap, key: str, before: Any, after: Any) -> CommentedMap:
    if after is None:
        mapping.pop(key, None)
    else:
        mapping[key] = _merged(mapping.get(key), before, after)
    return mapping


def _merged(written: Any, before: Any, after: Any) -> Any:
    """Turn `written`, whose plain value is `before`, into `after` in place, since its parts carry the comments."""
    if digest(before) == digest(after):
        return written
    if isinstance(written, CommentedMap) and isinstance(after, dict):
        for name in [name for name in written if name not in after]:
            del written[name]
        for name, value in after.items():
            written[_fresh(name, blocks=False)] = _merged(written.get(name), before.get(name), value)
        for name in after if list(written) != list(after) else ():
            written.move_to_end(name)
        return written
    if isinstance(written, list) and isinstance(after, list):
        _merge_items(written, before, after)
        return written
    return _fresh(after)


def _merge_items(written: list[Any], before: list[Any], after: list[Any]) -> None:
    matcher = SequenceMatcher(None, list(map(digest, before)), list(map(digest, after)), autojunk=False)
    for _, old_start, old_end, new_start, new_end in reversed(matcher.get_opcodes()):
        paired = min(old_end - old_start, new_end - new_start)
        for position in reversed(range(old_start + paired, old_end)):
            del written[position]
        for item in reversed(after[new_start + paired : new_end]):
            written.insert(old_start + paired, _fresh(item))
        for old, new in zip(range(old_start, old_start + paired), range(new_start, new_end), strict=False):
            written[old] = _merged(written[old], before[old], after[new])


def _fresh(value: Any, *, blocks: bool = True) -> Any:
    """Text of several lines is written as a block, where YAML can hold it unchanged."""
    if isinstance(value, dict):
        return {_fresh(name, blocks=False): _fresh(item, blocks=blocks) for name, item in value.items()}
    if isinstance(value, list):
        return [_fresh(item, blocks=blocks) for item in value]
    if not isinstance(value, str) or value.isprintable():
        return value
    tidy = value.replace("\n", "").isprintable() and value.strip() == value.removesuffix("\n") != ""
    return LiteralScalarString(value) if blocks and tidy else DoubleQuotedScalarString(value)


def _dump(document: Mapping[str, Any]) -> str:
    text = io.StringIO()
    new_yaml().dump(document, text)
    return text.getvalue()
