"""Where a person is in the grid: the filters, the baseline, the cell in hand and whether its row is open."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from evalkit.errors import EvalkitError
from evalkit.grid.board import Board, Kind
from evalkit.grid.cells import telling
from evalkit.grid.filters import LineFilters
from evalkit.grid.lineup import Lineup
from evalkit.grid.pins import keep_pin, pinned_label
from evalkit.pane.detail import columns_read
from evalkit.pane.ledger import Ledger
from evalkit.pane.state import Pane, Spot
from evalkit.runs.opinions import Reviewer

PAGE = 25


class GridDesk(Pane):
    """A column is known by its place on the board, which holds one workload's runs."""

    def __init__(self, lineup: Lineup, by: Reviewer = None) -> None:
        super().__init__([], by)
        self.board, self.filters, self.group = Board(), LineFilters(), 0
        self.baseline: int | None = None
        self.listed: list[int] = []
        """It holds still while a row is open, so that a grade does not take the row away."""
        self.counts: dict[Kind, int] = {}
        self.line = self.column = 0
        self.attempt: int | None = None
        """From 0. None for the most telling."""
        self.opened = False
        self.take(lineup)

    def take(self, lineup: Lineup) -> None:
        """Show other runs, or the same ones further on. The baseline and the cell in hand stay where they can."""
        labels, cases = self.board.labels, self.board.cases
        self.lineup, self.group = lineup, min(self.group, len(lineup.positions) - 1)
        self.runs = [lineup.runs[at] for at in lineup.positions[self.group]]
        known = {id(ledger.stored): ledger for ledger in self.ledgers if not ledger.is_behind}
        self.ledgers = [known.get(id(run.stored)) or Ledger(run.stored, self.by) for run in self.runs]
        self.refresh()
        if labels != self.board.labels or [case.id for case in cases] != [case.id for case in self.board.cases]:
            self._start_afresh(pinned_label(self.board) if self.baseline is None else labels[self.baseline])
        if not self.opened:
            self._list()
        elif (self.attempt or 0) >= self.ledgers[self.column].attempts:
            self._point_at(self.line, self.column)

    def refresh(self) -> None:
        super().refresh()
        before = self.board.cases
        self.board.follow(self.ledgers)
        if len(before) != len(self.board.cases):
            self.opened, self.listed, self.line = False, [], 0

    @property
    def spot(self) -> Spot | None:
        return self.spot_in(self.column) if self.opened else None

    def spot_in(self, at: int) -> Spot:
        """The reply that a column shows for the line in hand."""
        column = self.board.columns[at]
        chosen = self.attempt if at == self.column else None
        attempt = telling(column.current(self.line)).attempt - 1 if chosen is None else chosen
        return Spot(at, column.indexes(self.line)[attempt])

    @property
    def place(self) -> int:
        """Where the line in hand is in the list, from 0."""
        return self.listed.index(self.line) if self.line in self.listed else 0

    @property
    def page(self) -> list[int]:
        start = self.place // PAGE * PAGE
        return self.listed[start : start + PAGE]

    def select(self, filters: LineFilters) -> None:
        self.filters, self.opened, self.line = filters, False, 0
        self._list()

    def choose_group(self, group: int) -> None:
        self.group = group
        self.take(self.lineup)

    def pin_baseline(self, at: int) -> None:
        """Pinning it again lets it go."""
        self.baseline = None if at == self.baseline or at not in range(len(self.runs)) else at
        keep_pin(self.board, self.baseline)
        if self.filters.moved:
            self.select(replace(self.filters, moved=None))

    def open(self, line: int, column: int) -> None:
        if line in self.listed and column in range(len(self.runs)):
            self.opened = True
            self._point_at(line, column)

    def close(self) -> None:
        self.opened = False
        self._list()

    def step_line(self, step: int) -> None:
        if self.listed:
            self._point_at(self.listed[min(max(self.place + step, 0), len(self.listed) - 1)], self.column)

    def turn_page(self, step: int) -> None:
        if 0 <= (place := (self.place // PAGE + step) * PAGE) < len(self.listed):
            self._point_at(self.listed[place], self.column)

    def step_column(self, step: int) -> None:
        if self.listed and self.column + step in range(len(self.runs)):
            self._point_at(self.line, self.column + step)

    def move(self, step: int) -> bool:
        """Along the row, and from its end to the next."""
        place, column = divmod(self.place * len(self.runs) + self.column + step, len(self.runs))
        if place in range(len(self.listed)):
            self._point_at(self.listed[place], column)
        return place in range(len(self.listed))

    def go(self, index: int) -> None:
        if self.opened and index in (indexes := self.board.columns[self.column].indexes(self.line)):
            self.attempt = indexes.index(index)

    def bookmark(self) -> Callable[[], None]:
        return partial(
            self._go_back, self.board.labels, self.filters, self.listed, self.line, self.column, self.attempt
        )

    def set_expected(self, text: str) -> None:
        if self.lineup.running:
            raise EvalkitError("Replies are still arriving. Wait for them, or stop the run, and then correct it.")
        super().set_expected(text)

    def _point_at(self, line: int, column: int) -> None:
        self.line, self.column, self.attempt = line, column, None
        if spot := self.spot:  # Fixed now, so that a grade or a late reply does not bring up another attempt.
            self.go(spot.row)

    def _go_back(
        self, labels: list[str], filters: LineFilters, listed: list[int], line: int, column: int, attempt: int | None
    ) -> None:
        if labels == self.board.labels and listed[-1] < len(self.board.cases):
            self.filters, self.listed, self.opened = filters, listed, True
            self.line, self.column, self.attempt = line, column, attempt

    def _start_afresh(self, pinned: str | None) -> None:
        labels = self.board.labels
        self.baseline = labels.index(pinned) if pinned in labels else None
        known = self.filters.slice in self.board.alignment.slices
        self.filters = replace(self.filters, moved=None, slice=self.filters.slice if known else None)
        self.columns = list(dict.fromkeys(name for run in self.runs for name in columns_read(run.stored)))
        self.opened, self.line, self.column, self.attempt = False, 0, 0, None

    def _list(self) -> None:
        within, lines = self.filters.within(self.board), self.filters.of_kind(self.board, self.baseline)
        self.listed = lines if within is None else [line for line in lines if line in within]
        kinds = self.board.kinds.items()
        self.counts = {kind: len(found if within is None else within.intersection(found)) for kind, found in kinds}
        self.line = next((line for line in self.listed if line >= self.line), self.listed[-1] if self.listed else 0)
        self.attempt = None
