"""Which lines are listed."""

from dataclasses import dataclass

from evalkit.grid.board import Board, Kind


@dataclass(frozen=True)
class LineFilters:
    kind: Kind = "all"
    slice: tuple[str, str] | None = None
    search: str = ""
    moved: tuple[int, bool] | None = None
    """A column, and whether to list what it gained against the baseline or what it lost."""

    def within(self, board: Board) -> set[int] | None:
        """The lines that the slice and the search leave. None for all."""
        lines = set(board.alignment.slices.get(self.slice, ())) if self.slice else None
        if words := self.search.strip().casefold():
            return {line for line in (board.kinds["all"] if lines is None else lines) if board.mentions(line, words)}
        return lines

    def of_kind(self, board: Board, baseline: int | None) -> list[int]:
        if self.moved and (change := board.changes(baseline)[self.moved[0]]):
            return list(change.gained if self.moved[1] else change.lost)
        return board.kinds[self.kind]
