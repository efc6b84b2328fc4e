"""Recognising a log, and giving it a row for each trace."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from evalkit import log_columns as column
from evalkit.bulk import in_bulk
from evalkit.cases.columns import Columns, has_column, names_in
from evalkit.cases.formats.bad_rows import BadRow
from evalkit.cases.formats.table import Table
from evalkit.cases.logs import braintrust, langfuse, langsmith, openai, opentelemetry
from evalkit.cases.logs.span import LogFormat, Span
from evalkit.cases.logs.traces import INPUT, NothingAsked, Trace
from evalkit.errors import EvalkitError
from evalkit.node import Node
from evalkit.types import Json, fold_header
from evalkit.wording import clip, count, listing

FORMATS = (
    opentelemetry.OTLP, opentelemetry.SPAN_TABLE, langsmith.FORMAT, braintrust.FORMAT, langfuse.FORMAT, openai.FORMAT,
)  # fmt: skip
LOG_ROLES: Columns = {"input": INPUT, "files": [], "conversation": None}

_ROWS_TRIED = 20
_FOUND = {
    column.TOOL_CALLS: "tool calls",
    column.PASSAGES: "passages",
    column.MODEL: "the model",
    column.TIME: "the time",
    column.INPUT_TOKENS: "tokens",
    column.COST: "the cost",
    column.FEEDBACK: "feedback",
    column.ERROR: "an error in place of a reply",
}


def read_log(table: Table, columns: Columns) -> Table | None:
    """None for any other table, and where `columns` asks for the export's own columns."""
    rows = [Node(row) for row in table.rows[:_ROWS_TRIED]]
    kind = next((kind for kind in FORMATS if any(map(kind.recognises, rows))), None)
    if kind is None or any(has_column(table, name) for name in names_in(columns.get("input"))):
        return None
    log = _traces(table, kind)
    named = [name for value in columns.values() for name in names_in(value)]
    return None if any(has_column(table, name) and not has_column(log, name) for name in named) else log


@in_bulk()
def _traces(table: Table, kind: LogFormat) -> Table:
    bad = list(table.bad)
    rows: list[Json] = []
    numbers: list[int] = []
    idle = 0
    for number, spans in _gathered(table, kind, bad):
        trace = Trace(spans)
        if not trace.asks_something:
            idle += 1
            continue
        name = f", trace {clip(spans[0].trace, 40)}" if spans[0].trace else ""
        place = f"{table.name}, {table.unit} {number}{name}"
        try:
            rows.append(trace.row())
            numbers.append(number)
        except NothingAsked:
            bad.append(BadRow((number,), f"{place} does not hold what the user asked. {kind.without_text}"))
        except ValueError as error:
            bad.append(BadRow((number,), f"{place}: {error}."))
    if not rows and not bad:
        raise EvalkitError(f"{table.name} holds {kind.name}, but no call to a model is among them. {kind.without_text}")
    headers = _headers(rows)
    notes = [*table.notes, *_recognised(kind, rows, idle)]
    rows = [{header: row.get(header) for header in headers} for row in rows]
    return replace(table, headers=headers, rows=rows, numbers=numbers, notes=notes, bad=bad, positions={}, header_row=0)


def _gathered(table: Table, kind: LogFormat, bad: list[BadRow]) -> Iterator[tuple[int, list[Span]]]:
    """Each trace's spans, with the row in which it starts."""
    traces: dict[str | int, tuple[int, list[Span]]] = {}
    for index, (number, row) in enumerate(zip(table.numbers, table.rows, strict=True)):
        try:
            for span in list(kind.spans(Node(row))):
                traces.setdefault(span.trace or index, (number, []))[1].append(span)
        except ValueError as error:
            bad.append(BadRow((number,), f"{table.place(index)}: {error}."))
    return iter(traces.values())


def _headers(rows: list[Json]) -> list[str]:
    """Those that hold anything, in one spelling each."""
    filled = {header for row in rows for header, value in row.items() if value is not None}
    spellings: dict[str, str] = {}
    for header in dict.fromkeys(header for row in rows for header in row):
        if header in filled or header in (INPUT, column.LAST_REPLY):
            spellings.setdefault(fold_header(header), header)
    return list(spellings.values())


def _recognised(kind: LogFormat, rows: list[Json], idle: int) -> Iterator[str]:
    yield f"Read as {kind.name}: {count(len(rows), 'trace')}, each a case."
    if idle:
        yield f"Passed over {count(idle, 'trace')} in which no model is asked anything."
    held = Counter(words for row in rows for header, words in _FOUND.items() if row[header])
    if held:
        yield f"Found {listing(f'{words} in {held[words]:,}' for words in _FOUND.values() if held[words])}."
    if silent := sum(row[column.LAST_REPLY] is None and not row[column.ERROR] for row in rows):
        yield f"No reply was logged in {count(silent, 'trace')}."
    if silent < len(rows):
        yield f"The replies are in '{column.LAST_REPLY}', and can be graded as recorded ones, with no new call."
