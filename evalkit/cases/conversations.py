"""Chat exports: a row per message becomes a row per conversation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from evalkit.cases.cells import SPEAKERS, read_input, read_speaker
from evalkit.cases.columns import MESSAGE_ROLES, Columns, find_column, header_key, usual_role
from evalkit.cases.formats.table import Table
from evalkit.errors import EvalkitError
from evalkit.types import Json, as_text, fold_header
from evalkit.wording import count

LAST_REPLY = "last reply"

_USUAL = {
    "conversation": ("conversation id", "conversation", "thread id", "thread", "chat id", "session id", "id"),
    "speaker": ("role", "speaker", "sender", "author", "from"),
    "turn": ("turn", "turn id", "turn index", "message index", "order", "seq", "timestamp", "sent at", "created at"),
    "input": ("input", "content", "message", "text", "body", "utterance"),
}


def gather_messages(table: Table, columns: Columns) -> tuple[Table, Columns, list[list[int]]] | None:
    """The table of conversations, the roles left to assign, and each one's rows. None for any other table."""
    found = _message_columns(table, columns)
    if found is None:
        return None
    threads: dict[str, list[int]] = {}
    for index, row in enumerate(table.rows):
        for role in ("conversation", "input"):
            if row[found[role]] is None:
                raise EvalkitError(f"{table.place(index)}: '{found[role]}' is blank. Fill it in or delete the row.")
        threads.setdefault(as_text(row[found["conversation"]]).strip(), []).append(index)
    if "conversation" not in columns and len(threads) == len(table.rows):
        return None
    members = [_in_order(table, indexes, found.get("turn")) for indexes in threads.values()]
    others = [header for header in table.headers if header not in found.values()]
    expected = columns.get("expected")
    rows = [
        {found["conversation"]: thread, found["input"]: _messages(table, indexes, found)}
        | {header: _shared_value(table, indexes, header, expected) for header in others}
        for thread, indexes in zip(threads, members, strict=True)
    ]
    key = found["conversation"]
    note = f"Joined {count(len(table.rows), 'message')} into {count(len(rows), 'conversation')} by '{key}'."
    joined = replace(
        table,
        headers=[found["conversation"], found["input"], *others],
        rows=rows,
        numbers=[table.numbers[min(indexes)] for indexes in members],
        notes=[*table.notes, note],
    )
    rest = {role: value for role, value in columns.items() if role not in MESSAGE_ROLES}
    return joined, {"id": found["conversation"], **rest, "input": found["input"]}, members


def split_last_replies(table: Table, header: str) -> Table:
    """Where every conversation ends with the assistant, that reply is what is being tested, not part of the input."""
    if header not in table.headers or not table.rows or LAST_REPLY in map(fold_header, table.headers):
        return table
    rows = []
    for row in table.rows:
        try:
            messages = read_input(row[header])
        except ValueError:
            return table  # Building the cases reports it, with its row.
        if isinstance(messages, str) or len(messages) < 2 or messages[-1].keys() != {"role", "content"}:
            return table
        if messages[-1]["role"] != "assistant" or messages[-2]["role"] == "assistant":
            return table
        rows.append(row | {header: messages[:-1], LAST_REPLY: messages[-1]["content"]})
    note = (
        f"Moved the assistant's closing message to the column '{LAST_REPLY}'. Grade it with "
        f'ek.Recorded("{LAST_REPLY}"), or make it the right answer with columns={{"expected": "{LAST_REPLY}"}}.'
    )
    return replace(table, headers=[*table.headers, LAST_REPLY], rows=rows, notes=[*table.notes, note])


def _message_columns(table: Table, columns: Columns) -> dict[str, str] | None:
    by_key = {header_key(header): header for header in table.headers}
    found: dict[str, str] = {}
    for role, usual in _USUAL.items():
        if isinstance(named := columns.get(role), str):
            found[role] = find_column(table, named)
        elif role not in columns and (header := next((by_key[key] for key in usual if key in by_key), None)):
            found[role] = header
    missing = [role for role in ("conversation", "speaker", "input") if found.get(role) not in table.headers]
    if any(columns.get(role) for role in MESSAGE_ROLES):
        if missing:
            raise EvalkitError(
                f"{table.name}: to join messages into conversations, also name the {missing[0]} column, as in "
                'columns={"conversation": "Thread", "speaker": "From", "input": "Message"}.'
            )
        return found
    if missing:
        return None
    speakers = {SPEAKERS.get(as_text(row[found["speaker"]]).strip().casefold()) for row in table.rows}
    return found if "user" in speakers and len(speakers - {None}) > 1 else None


def _in_order(table: Table, indexes: list[int], turn: str | None) -> list[int]:
    """By turn number or time where those can be read, and otherwise as in the file."""
    if turn is not None:
        for read in (float, datetime.fromisoformat):
            try:
                keys: dict[int, Any] = {index: read(as_text(table.rows[index][turn])) for index in indexes}
                return sorted(indexes, key=keys.__getitem__)
            except (ValueError, TypeError):
                continue
    return indexes


def _messages(table: Table, indexes: Sequence[int], found: dict[str, str]) -> list[Json]:
    messages = []
    for index in indexes:
        row = table.rows[index]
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
