"""Alpaca's records: an `instruction`, the `input` that it applies to, which may be blank, and an `output`."""

from dataclasses import replace

from evalkit.cases.columns import Columns
from evalkit.cases.formats.table import Table
from evalkit.log_columns import LAST_REPLY
from evalkit.node import Node
from evalkit.placeholders import placeholder_names
from evalkit.types import Case, Json, Message, as_text, fold_header

_GAP = "\n\n"


def with_instructions(table: Table, columns: Columns) -> Table:
    """The instruction goes before the input. Naming the input column keeps them apart."""
    spelt = {fold_header(header): header for header in table.headers}
    if "input" in columns or not {"instruction", "input", "output"} <= spelt.keys():
        return table
    rows = [row | {spelt["input"]: _asked({key: row[header] for key, header in spelt.items()})} for row in table.rows]
    note = f"Read as Alpaca records: the input is '{spelt['instruction']}', followed by '{spelt['input']}'."
    if LAST_REPLY in spelt:
        return replace(table, rows=rows, notes=[*table.notes, note])
    rows = [row | {LAST_REPLY: row[spelt["output"]]} for row in rows]
    notes = [*table.notes, f"{note} '{spelt['output']}' is also the '{LAST_REPLY}'."]
    return replace(table, headers=[*table.headers, LAST_REPLY], rows=rows, notes=notes)


def _asked(record: Json) -> object:
    instruction, given = as_text(record["instruction"]), as_text(record["input"])
    joined_already = (given + _GAP).startswith(instruction + _GAP) or "role" in Node(record["input"]).parsed[0]
    if joined_already or not instruction:
        return record["input"]
    text = _GAP.join(filter(None, (instruction, given)))
    earlier: list[Message] = [
        {"role": role, "content": pair[side].shown}
        for pair in Node(record.get("history")).parsed
        for side, role in enumerate(("user", "assistant"))
    ]
    return [*earlier, {"role": "user", "content": text}] if earlier else text


def without_instruction(case: Case, template: str) -> Case:
    """A prompt that places the instruction itself must not get it a second time with the input."""
    column = case.column("instruction") if LAST_REPLY in case.fields else None
    if column is None or not isinstance(case.input, str) or column not in map(case.column, placeholder_names(template)):
        return case
    start = as_text(case.get(column)) + _GAP
    return replace(case, input=case.input[len(start) :]) if (case.input + _GAP).startswith(start) else case
