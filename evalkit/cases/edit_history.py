"""A table's states while it is edited, to undo and redo."""

from collections.abc import Iterable
from dataclasses import dataclass

from evalkit.types import Json

_MOST_UNDONE = 200


@dataclass(frozen=True)
class TableState:
    headers: list[str]
    rows: dict[int, Json]
    """In order, by a key that lasts while rows come and go. A row of the file has its index there as its key."""


class EditHistory:
    def __init__(self, start: TableState) -> None:
        self.start = self.now = start
        self.earlier: list[TableState] = []
        self.undone: list[TableState] = []

    @property
    def is_changed(self) -> bool:
        return self.now is not self.start

    def add(self, headers: Iterable[str], rows: dict[int, Json]) -> None:
        """A header that is given twice stays in its first place."""
        self.earlier, self.undone = [*self.earlier[-_MOST_UNDONE:], self.now], []
        self.now = TableState(list(dict.fromkeys(headers)), rows)

    def undo(self) -> None:
        if self.earlier:
            self.undone.append(self.now)
            self.now = self.earlier.pop()

    def redo(self) -> None:
        if self.undone:
            self.earlier.append(self.now)
            self.now = self.undone.pop()
