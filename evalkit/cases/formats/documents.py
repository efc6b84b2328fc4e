"""JSON and JSON Lines, with the list of records wherever it is nested."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from evalkit.cases.formats.bad_rows import BadRow
from evalkit.cases.formats.limits import check_shape, too_deep
from evalkit.cases.formats.records import table_from_records
from evalkit.cases.formats.table import Change, HeaderScore, SheetUnclear, Table, tidy_header
from evalkit.cases.formats.text import decode, unfenced
from evalkit.cases.formats.whole_documents import is_one_record, refuse_settings
from evalkit.errors import EvalkitError
from evalkit.types import Json, fold_header
from evalkit.wording import did_you_mean, listing

_LEVELS_SEARCHED = 5
_SPACE = re.compile(r"\s*")


def _unique_keys(pairs: list[tuple[str, Any]]) -> Json:
    found = dict(pairs)
    if len(found) < len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f"the key '{next(key for key in keys if keys.count(key) > 1)}' appears twice in one object")
    return found


_DECODER = json.JSONDecoder(object_pairs_hook=_unique_keys)


def read_json(content: bytes, name: str, score: HeaderScore, sheet: str | None, codec: str | None) -> Table:
    """Either kind, whatever the file is called: one document, or one record after another."""
    text = decode(content, name, codec)[0]
    try:
        values, lines = _values(text, name)
    except EvalkitError:
        if (table := _line_by_line(text, name)) is None:
            raise
        return table
    if len(values) > 1:
        return table_from_records(name, values, lines, "line")
    return table_from_document(values[0], name, score, sheet)


def _line_by_line(text: str, name: str) -> Table | None:
    """JSON Lines with some lines spoilt. None where most lines are no record by themselves."""
    records: dict[int, Any] = {}
    bad: list[BadRow] = []
    if text.lstrip().startswith(("[\n", "[\r", "[{")):
        return None
    for number, line in enumerate(unfenced(text).split("\n"), 1):
        check_shape(name, number, 1)
        try:
            values = _values(line, name, number)[0] if line.strip() else []
        except EvalkitError as error:
            bad.append(BadRow((number,), str(error)))
            continue
        if len(values) > 1:
            return None
        records |= dict(zip([number], values, strict=False))
    if sum(isinstance(record, dict) for record in records.values()) < max(len(bad), 1):
        return None
    table = table_from_records(name, list(records.values()), list(records), "line")
    table.bad += bad
    return table


def _values(text: str, name: str, first_line: int = 1) -> tuple[list[Any], list[int]]:
    """Each JSON value in the text, and the line on which it starts."""
    text = unfenced(text)
    values: list[Any] = []
    lines: list[int] = []
    start, end, line = 0, 0, first_line
    while (gap := _SPACE.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            value, end = _DECODER.raw_decode(text, start)
        except RecursionError:
            raise too_deep(f"{name}, line {line}") from None
        except json.JSONDecodeError as error:
            # A record that is cut short only fails on the next line.
            at = line if values or (error.colno == 1 and error.lineno == line + 1) else error.lineno + first_line - 1
            raise EvalkitError(f"{name}, line {at} is not valid JSON: {_json_fault(error)}.") from None
        except ValueError as error:
            raise EvalkitError(f"{name}, from line {line}: {error}. Correct it there.") from None
        values.append(value)
        lines.append(line)
        check_shape(name, len(values), 1)
    if not values:
        raise EvalkitError(f'{name} is empty. Write each case as {{"input": "…", "expected": "…"}}.')
    return values, lines


def _json_fault(error: json.JSONDecodeError) -> str:
    """The usual slips of someone who types JSON, which the parser reports only as something unexpected."""
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos : error.pos + 20]
    if "trailing comma" in error.msg or (before.endswith(",") and rest.startswith(("]", "}"))):
        return "a comma follows the last item. Remove it"
    if rest.startswith(("//", "/*", "#")):
        return "JSON can't hold comments. Remove it, or use YAML"
    if rest.startswith(("'", "“", "”", "‘")):
        return 'text needs straight double quotes ("). Replace the others'
    return f"{error.msg.removesuffix(' at').lower()}. Check its quotes, commas and brackets"


def table_from_document(document: Any, name: str, score: HeaderScore, sheet: str | None) -> Table:
    """The records in a parsed JSON or YAML document. `sheet` is the dotted path of their list."""
    if isinstance(document, list):
        return table_from_records(name, document)
    if not isinstance(document, dict):
        raise EvalkitError(f'{name} holds no list of cases. Write them as [{{"input": "…", "expected": "…"}}].')
    if sheet is None:
        refuse_settings(document, name)
        if is_one_record(document):
            return table_from_records(name, [document])
    lists = dict(_record_lists(document))
    if sheet is not None and sheet not in lists:
        raise SheetUnclear(f"{name} has no list called '{sheet}'. {did_you_mean(sheet, lists)}", lists)
    is_record = score(list(document)) > 0
    likely = [path for path, records in lists.items() if score(list(records[0])) > score(list(document))]
    paths = [sheet] if sheet is not None else likely or ([] if is_record else list(lists))
    if len(paths) > 1:
        raise SheetUnclear(
            f'{name} holds several lists: {listing(paths, quote=True)}. Choose one, as in sheet="{paths[0]}".', lists
        )
    if not paths:
        return table_from_records(name, _as_records(document, is_record))
    table = table_from_records(name, lists[paths[0]])
    table.sheet, table.sheets = paths[0], list(lists)
    table.notes.append(f"Read the list under '{paths[0]}'.")
    return table


def _record_lists(node: Json, prefix: str = "") -> Iterator[tuple[str, list[Json]]]:
    for key, value in node.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            if not {"role", "content"} <= value[0].keys() or len(value[0]) > 2:
                yield f"{prefix}{key}", value
        elif isinstance(value, dict) and prefix.count(".") < _LEVELS_SEARCHED:
            yield from _record_lists(value, f"{prefix}{key}.")


def _as_records(document: Json, is_record: bool) -> list[Json]:
    """The other shapes that a mapping may have: pandas' layouts, records by id, or one record."""
    values = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        if all(isinstance(row, list) and len(row) == len(document["columns"]) for row in document["data"]):
            return [dict(zip(map(str, document["columns"]), row, strict=True)) for row in document["data"]]
    elif values and all(isinstance(value, dict) for value in values):
        if not is_record:
            return [value if "id" in value else {"id": key, **value} for key, value in document.items()]
        if all(value.keys() == values[0].keys() for value in values) and all(map(str.isdigit, values[0])):
            return [{header: column[key] for header, column in document.items()} for key in values[0]]
    elif values and all(_is_column(value) and len(value) == len(values[0]) for value in values):
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    return [document]


def _is_column(value: Any) -> bool:
    return isinstance(value, list) and not any(isinstance(item, dict) for item in value)


def revise_json(content: bytes, old: Table, changes: Sequence[Change], codec: str | None, *, lines: bool) -> bytes:
    """The same file with other records. Whatever surrounds their list is kept."""
    text, encoding = decode(content, old.name, codec)
    values, numbers = _values(text, old.name)
    escaped = text.isascii() and "\\u" in text
    if old.unit == "line" or (lines and isinstance(values[0], dict) and old.sheet is None):
        by_number = dict(zip(numbers, values, strict=True)) if old.unit == "line" else {1: values[0]}
        records = _revised_records(by_number.__getitem__, old, changes)
        written = "".join(json.dumps(record, ensure_ascii=escaped) + "\n" for record in records)
    else:
        indent = re.search(r"\n([ \t]+)\S", text)
        document = revise_document(values[0], old, changes)
        written = json.dumps(document, ensure_ascii=escaped, indent=indent[1] if indent else None) + "\n"
    return encoding.encode(written.replace("\n", "\r\n") if "\r\n" in text else written, old.name)


def revise_document(document: Any, old: Table, changes: Sequence[Change]) -> Any:
    """Change a parsed document in place where it holds a list of records; any other shape becomes such a list."""
    records = document
    for key in old.sheet.split(".") if old.sheet else ():
        records = records[key]
    if not isinstance(records, list):
        return [change.row for change in changes]
    revised = _revised_records(lambda number: records[number - 1], old, changes)
    kept = {id(record) for record in revised}
    # Deleting and inserting one by one lets YAML keep each comment with its record.
    for position in reversed(range(len(records))):
        if id(records[position]) not in kept:
            del records[position]
    for position, record in enumerate(revised):
        if position == len(records) or records[position] is not record:
            records.insert(position, record)
    return document


def _revised_records(original: Callable[[int], Json], old: Table, changes: Sequence[Change]) -> list[Json]:
    """Each record with only its changed values set, under the keys as it spells them."""
    records = []
    for change in changes:
        record = {} if change.index is None else original(old.numbers[change.index])
        before = {} if change.index is None else old.rows[change.index]
        for header, value in change.row.items():
            if json.dumps(value) != json.dumps(before.get(header)):
                spelt = (key for key in record if fold_header(tidy_header(key)) == fold_header(header))
                record[next(spelt, header)] = value
        records.append(record)
    return records
