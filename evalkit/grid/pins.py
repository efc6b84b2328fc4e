"""The pinned column, kept beside the runs so that it outlasts the cell and the kernel."""

from contextlib import suppress
from pathlib import Path

from evalkit.errors import EvalkitError
from evalkit.files import write_atomically
from evalkit.grid.board import Board
from evalkit.hashing import digest, short
from evalkit.runs.reviews import reviews_path


def pinned_label(board: Board) -> str | None:
    with suppress(OSError, ValueError):
        if file := _file_for(board):
            return file.read_text(encoding="utf-8")
    return None


def keep_pin(board: Board, at: int | None) -> None:
    """In a folder that can't be written, the pin still holds for this grid."""
    with suppress(EvalkitError):
        if file := _file_for(board):
            write_atomically(file, b"" if at is None else board.labels[at].encode("utf-8", "replace"))


def _file_for(board: Board) -> Path | None:
    stored = next((column.ledger.stored for column in board.columns if column.ledger.stored.path), None)
    return reviews_path(stored).parent / ".locks" / f"pin-{short(digest(board.workload))}" if stored else None
