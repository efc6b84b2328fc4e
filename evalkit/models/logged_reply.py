"""The reply and its tool calls, out of the cells in which a log keeps them."""

from contextlib import suppress

from evalkit import log_columns
from evalkit.dialects import calls_in, closing_text, last_turn, plain_text, read_messages, read_response
from evalkit.node import Node
from evalkit.types import Case, Json, Message, as_text, fold_header

_OPTIONS = "abcdefghijklmnopqrstuvwxyz"
_OUTPUT_HEADERS = ("output", "outputs", "response")
_REPLY_KEYS = ("output", "response", "answer", "reply", "result", "text", "content")


def reply_column(case: Case, header: str) -> str:
    """An export calls its replies `output`, and is read with them under `last reply`."""
    renamed = fold_header(header) in _OUTPUT_HEADERS and not case.column(header) and case.column(log_columns.TIME)
    return log_columns.LAST_REPLY if renamed else header


def has_cell(case: Case, header: str) -> bool:
    return case.column(reply_column(case, header)) is not None or cell_of(case, header) is not None


def cell_of(case: Case, header: str) -> object:
    """Columns headed A and B were read as a question's options."""
    letter = fold_header(header)
    if len(letter) == 1 and letter in _OPTIONS[: len(case.choices or ())] and not case.column(header):
        return (case.choices or [])[_OPTIONS.index(letter)]
    return case.get(reply_column(case, header))


def reply_text(header: str, cell: object) -> str:
    """A cell may hold the message, the whole response, or an `outputs` object around the text."""
    if (said := _messages(cell)) is not None:
        return closing_text(said) or ""
    if fold_header(header) == "outputs" and len(inside := Node(cell).parsed.items()) == 1:
        key, value = inside[0]
        return reply_text(key, value.raw) if key in _REPLY_KEYS else as_text(cell)
    return plain_text(Node(cell))


def _messages(cell: object) -> list[Message] | None:
    """A reply that is itself JSON stays as it is, unless it says that it is from the assistant."""
    value = Node(cell).parsed
    if not isinstance(value.raw, dict | list):
        return None
    spoken = (value, value[-1], value["choices"][0]["message"], value["output"][-1])
    has_blocks = not isinstance(cell, str) and any(part["type"].raw in ("tool_use", "thinking") for part in value)
    with suppress(ValueError):
        if has_blocks:
            return read_messages(Node([{"role": "assistant", "content": cell}]))
        if any(part["role"].raw == "assistant" for part in spoken):
            return read_response(value) or None
    return None


def logged_calls(case: Case, header: str, cell: object) -> list[Json] | None:
    """The calls made since the user last spoke, with their results. None if nothing tells of any."""
    own, said = fold_header(reply_column(case, header)) == log_columns.LAST_REPLY, _messages(cell)
    if not own and said is None and isinstance(case.input, str):
        return None
    listed = Node(case.get(log_columns.TOOL_CALLS) if own else None).parsed
    calls = [call.mapping for call in listed if call["name"]]
    made = [*calls_in(last_turn(_conversation(case))[1]), *(calls or calls_in(said or []))]
    return made if made or listed.is_list else None


def shows_calls(case: Case, header: str) -> bool:
    """Whether this case is evidence that its log records tool calls."""
    return bool(logged_calls(case, header, cell_of(case, header)) or calls_in(_conversation(case)))


def _conversation(case: Case) -> list[Message]:
    if not isinstance(case.input, str):
        with suppress(ValueError):
            return read_messages(Node(case.input))
    return []
