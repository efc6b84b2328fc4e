"""The pinned column, kept in `runs/pins.jsonl` so that it outlasts the cell and the kernel."""

from contextlib import suppress
from pathlib import Path

from evalkit.errors import EvalkitError
from evalkit.files import now
from evalkit.grid.board import Board
from evalkit.runs.logs import add_to_log, read_log
from evalkit.schema import PinLine

PINS = "pins.jsonl"


def pinned_label(board: Board) -> str | None:
    with suppress(EvalkitError):
        if file := _file_for(board):
            return {line["workload"]: line["label"] for line in read_log(file, PinLine)}.get(board.workload)
    return None


def keep_pin(board: Board, at: int | None) -> None:
    """In a folder that can't be written, the pin still holds for this grid."""
    with suppress(EvalkitError):
        if file := _file_for(board):
            add_to_log(
                file, PinLine(workload=board.workload, label=None if at is None else board.labels[at], time=now())
            )


def _file_for(board: Board) -> Path | None:
    return next((path.parent / PINS for column in board.columns if (path := column.ledger.stored.path)), None)
