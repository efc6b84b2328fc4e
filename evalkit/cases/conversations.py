"""Chat exports: a row per message becomes a row per conversation."""

from __future__ import annotations

import re
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from evalkit.cases.cells import read_input
from evalkit.cases.columns import MESSAGE_ROLES, Columns, find_column, header_key, usual_role, value_at
from evalkit.cases.formats.bad_rows import BadRow
from evalkit.cases.formats.table import Table, numbered
from evalkit.dialects import SPEAKERS, calls_in, closing_text, read_messages, read_speaker
from evalkit.errors import EvalkitError
from evalkit.log_columns import LAST_REPLY, TOOL_CALLS
from evalkit.node import Node
from evalkit.types import Json, Message, as_text, fold_header
from evalkit.wording import count, listing

_USUAL = {
    "conversation": ("conversation id", "conversation", "thread id", "thread", "chat id", "session id", "id"),
    "speaker": ("role", "speaker", "sender", "author", "from"),
    "turn": ("turn", "turn id", "turn index", "message index", "order", "seq", "timestamp", "sent at", "created at"),
    "input": ("input", "content", "message", "text", "body", "utterance"),
}
_HAS_DATE = re.compile(r"\d[-/.]\d+[-/.]\d|\d{4}")


def gather_messages(table: Table, columns: Columns) -> tuple[Table, Columns, list[list[int]]] | None:
    """The table of conversations, the roles left to assign, and each one's rows. None for any other table."""
    found = _message_columns(table, columns)
    if found is None or not (any(columns.get(role) for role in MESSAGE_ROLES) or _has_two_sides(table, found)):
        return None
    threads: dict[str, list[int]] = {}
    bad = list(table.bad)
    for index, row in enumerate(table.rows):
        if row[found["conversation"]] is None:
            bad.append(BadRow((table.numbers[index],), _blank(table, index, found["conversation"])))
        else:
            threads.setdefault(as_text(row[found["conversation"]]).strip(), []).append(index)
    if "conversation" not in columns and len(threads) == len(table.rows):
        return None
    ordered, order_notes = _in_order(table, list(threads.values()), found.get("turn"))
    others = [header for header in table.headers if header not in found.values()]
    rows, members = [], []
    for thread, indexes in zip(threads, ordered, strict=True):
        try:
            shared = {header: _shared_value(table, indexes, header, columns.get("expected")) for header in others}
            rows.append({found["conversation"]: thread, found["input"]: _messages(table, indexes, found), **shared})
            members.append(indexes)
        except EvalkitError as error:  # Without one of its messages it would be another conversation.
            bad.append(BadRow(sorted(table.numbers[index] for index in indexes), str(error)))
    key = found["conversation"]
    note = f"Joined {count(sum(map(len, members)), 'message')} into {count(len(rows), 'conversation')} by '{key}'."
    joined = replace(
        table,
        headers=[found["conversation"], found["input"], *others],
        rows=rows,
        numbers=[table.numbers[min(indexes)] for indexes in members],
        notes=[*table.notes, note, *order_notes],
        bad=bad,
    )
    rest = {role: value for role, value in columns.items() if role not in MESSAGE_ROLES}
    return joined, {"id": found["conversation"], **rest, "input": found["input"]}, members


def unjoined_notes(table: Table, columns: Columns) -> list[str]:
    """For a table that was left as it is, though its rows look like the messages of conversations."""
    found = _message_columns(table, columns)
    if found is None or len({as_text(row[found["conversation"]]) for row in table.rows}) == len(table.rows):
        return []
    speakers = listing(dict.fromkeys(as_text(row[found["speaker"]]) for row in table.rows), quote=True, limit=4)
    return [
        f"Rows that share a '{found['conversation']}' are separate cases, since '{found['speaker']}' holds {speakers}. "
        "To join them into conversations, write user or assistant there."
    ]


def split_last_replies(table: Table, path: str) -> Table:
    """Where a conversation ends with the assistant, that reply is what is being tested, not part of the input."""
    if LAST_REPLY in map(fold_header, table.headers):
        return table
    splits = [_split(value_at(row, path)) for row in table.rows]
    found = [split for split in splits if split]
    if not found:
        return table
    added = dict.fromkeys([LAST_REPLY, *(TOOL_CALLS for _, moved in found if TOOL_CALLS in moved)])
    rows = [
        _with(row, path, split[0]) | added | split[1] if split else row | added
        for row, split in zip(table.rows, splits, strict=True)
    ]
    notes = [
        f"Moved the assistant's closing message to the column '{LAST_REPLY}'. Grade it with "
        f'ek.Recorded("{LAST_REPLY}"), or make it the expected answer with columns={{"expected": "{LAST_REPLY}"}}.'
    ]
    unsplit = (at for at, split in enumerate(splits) if not split)
    if unanswered := [table.numbers[at] for at in unsplit if _is_readable(value_at(table.rows[at], path))]:
        notes.append(f"'{LAST_REPLY}' is blank in {numbered(table.unit, unanswered)}, where no reply closes the input.")
    return replace(
        table, headers=list(dict.fromkeys([*table.headers, *added])), rows=rows, notes=[*table.notes, *notes]
    )


def _is_readable(cell: object) -> bool:
    try:
        read_input(cell)
    except ValueError:
        return False
    return True


def _split(cell: object) -> tuple[list[Message], Json] | None:
    """The conversation without its closing reply, and the columns that this becomes."""
    try:
        messages = read_input(cell)
        if isinstance(messages, str):
            return None
        end = max((at + 1 for at, message in enumerate(messages) if message["role"] != "assistant"), default=0)
        if not 0 < end < len(messages):
            return None
        closing = read_messages(Node(messages[end:]))
    except ValueError:
        return None  # Building the cases reports it, with its row.
    if calls := calls_in(closing):
        return messages[:end], {LAST_REPLY: closing_text(closing) or None, TOOL_CALLS: calls}
    return messages[:end], {LAST_REPLY: closing_text(closing) if messages[end + 1 :] else messages[end]["content"]}


def _with(row: Json, path: str, value: object) -> Json:
    """A copy, with the value under a header or at a dotted path."""
    top, _, rest = path.partition(".")
    if path in row or not isinstance(row.get(top), dict):
        return row | {path: value}
    return row | {top: _with(row[top], rest, value)}


def _blank(table: Table, index: int, header: str) -> str:
    return f"{table.place(index)}: '{header}' is blank. Fill it in or delete the row."


def _message_columns(table: Table, columns: Columns) -> dict[str, str] | None:
    by_key = {header_key(header): header for header in table.headers}
    found: dict[str, str] = {}
    for role, usual in _USUAL.items():
        if isinstance(named := columns.get(role), str):
            found[role] = find_column(table, named)
        elif role not in columns and (header := next((by_key[key] for key in usual if key in by_key), None)):
            found[role] = header
    missing = [role for role in ("conversation", "speaker", "input") if found.get(role) not in table.headers]
    if missing and any(columns.get(role) for role in MESSAGE_ROLES):
        raise EvalkitError(
            f"{table.name}: to join messages into conversations, also name the {missing[0]} column, as in "
            'columns={"conversation": "Thread", "speaker": "From", "input": "Message"}.'
        )
    return None if missing else found


def _has_two_sides(table: Table, found: dict[str, str]) -> bool:
    speakers = {SPEAKERS.get(as_text(row[found["speaker"]]).strip().casefold()) for row in table.rows}
    return "user" in speakers and len(speakers - {None}) > 1


def _in_order(table: Table, threads: list[list[int]], turn: str | None) -> tuple[list[list[int]], list[str]]:
    """Each thread by turn number or time, and a note of those that had to stay in the file's order."""
    if turn is None:
        return threads, []
    readings = _turn_readings([as_text(row[turn]).strip() for row in table.rows])
    ordered, unclear = [], []
    for indexes in threads:
        orders = {_sorted(indexes, keys) for keys in readings if all(keys[index] is not None for index in indexes)}
        if len(orders) != 1 and len(indexes) > 1:
            unclear.append(table.numbers[indexes[0]])
        ordered.append(list(orders.pop()) if len(orders) == 1 else indexes)
    note = (
        f"'{turn}' does not settle the order of the messages that start at {numbered(table.unit, unclear)}, so they "
        "stay in the file's order. Number them in a column headed 'turn'."
    )
    return ordered, [note] if unclear else []


def _turn_readings(cells: Sequence[str]) -> list[list[Any]]:
    """The ways to read a column as numbers or as times, with None for a cell that can't be read that way."""
    import pandas as pd

    def keys(values: Any) -> list[Any]:
        return [None if pd.isna(value) else value for value in values]

    dates = [cell if _HAS_DATE.search(cell) else "" for cell in cells]  # A time alone may cross midnight.
    for values in (
        pd.to_numeric(pd.Series(cells), errors="coerce"),
        pd.to_datetime(dates, format="ISO8601", errors="coerce", utc=True),
    ):
        if values.notna().any():
            return [keys(values)]
    with warnings.catch_warnings(action="ignore"):  # pandas warns of every format that it has to work out.
        return [keys(pd.to_datetime(dates, dayfirst=first, errors="coerce", utc=True)) for first in (True, False)]


def _sorted(indexes: list[int], keys: Sequence[Any]) -> tuple[int, ...]:
    """In an export that puts the newest first, messages of the same minute are backwards too."""
    newest_first = keys[indexes[0]] > keys[indexes[-1]]
    return tuple(sorted(reversed(indexes) if newest_first else indexes, key=keys.__getitem__))


def _messages(table: Table, indexes: Sequence[int], found: dict[str, str]) -> list[Json]:
    messages = []
    for index in indexes:
        row = table.rows[index]
        if row[found["input"]] is None:
            raise EvalkitError(_blank(table, index, found["input"]))
        try:
            messages.append({"role": read_speaker(row[found["speaker"]]), "content": as_text(row[found["input"]])})
        except ValueError as error:
            raise EvalkitError(f"{table.place(index)}: {error}.") from None
    return messages


def _shared_value(table: Table, indexes: Sequence[int], header: str, expected: object) -> Any:
    """The one value that a conversation's rows give, or each row's where they differ."""
    values = [table.rows[index][header] for index in indexes]
    distinct = {as_text(value): value for value in values if value is not None}
    if len(distinct) < 2:
        return next(iter(distinct.values()), None)
    named = isinstance(expected, str) and fold_header(expected) == fold_header(header)
    if named or usual_role(header) in ("expected", "holdout"):
        raise EvalkitError(
            f"{table.place(*indexes)} are one conversation, but differ in '{header}'. Keep one value for it."
        )
    return values
