"""Where a reviewer is in a run: the filters, the list and the reply in view. It needs no browser."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from evalkit.analysis.people import is_reviewed
from evalkit.analysis.rows import Row
from evalkit.pane.state import Pane, Spot
from evalkit.review.blind import BlindSample
from evalkit.review.confusion_matrix import Mixups
from evalkit.review.filters import Filters, Selection, Selector
from evalkit.review.slices import ALL, Cut, Finder
from evalkit.run_state import RunState
from evalkit.runs.opinions import Reviewer
from evalkit.runs.reviews import Subject

PAGE = 10


class Desk(Pane):
    """With a `sample`, grades are blind."""

    def __init__(
        self,
        run: RunState,
        by: Reviewer = None,
        columns: Sequence[str] | None = None,
        filters: Filters | None = None,
        sample: BlindSample | None = None,
    ) -> None:
        super().__init__([run], by, columns, blind=sample is not None)
        self.run, self.sample = run, sample
        self._open()
        self.tab = "slices"
        self.cut: Cut = ()
        self.all_slices = False
        self.index: int | None = None
        """The row in view."""
        self.opening_filters = filters or Filters()
        """Those set in code. The saved notebook keeps to them, so that a search left in the panel hides no failure."""
        self.select(self.opening_filters)

    @property
    def spot(self) -> Spot | None:
        return None if self.index is None else Spot(0, self.index)

    @property
    def place(self) -> int:
        """Where the current case is in the list, from 0."""
        return 0 if self.index is None else self.listed.index(self.index // self.ledger.attempts)

    def is_done(self, row: Row) -> bool:
        return self.held(row)["blind"] is not None if self.blind else is_reviewed(row)

    def refresh(self) -> None:
        super().refresh()
        if self.ledgers[0] is not self.ledger:
            self._open()

    def bookmark(self) -> Callable[[], None]:
        return partial(self._show, self.filters, self.selection, self.index)

    def select(self, filters: Filters) -> None:
        """Fill the list, and start at the first reply that is still to be graded."""
        if self.sample is None:
            selection = self.selector.select(filters)
        else:
            drawn = self.sample.indexes(self.ledger)
            selection = Selection(ALL, {index // self.ledger.attempts: [index] for index in drawn})
        rows = self.ledger.rows
        indexes = selection.rows
        waiting = (index for index in indexes if rows[index].reply is not None and not self.is_done(rows[index]))
        self._show(filters, selection, next(waiting, indexes[0] if indexes else None))

    def pick(self, changes: Mapping[str, object]) -> None:
        """List what one line or cell of a chart counts, in place of whatever was picked before."""
        outcome = self.filters.outcome if "where" in changes else None
        unpicked: dict[str, object] = {"where": {}, "mixup": None, "cause": None, "tag": None, "outcome": outcome}
        self.select(self.filters.changed({**unpicked, **changes}))

    def step_slice(self, step: int) -> None:
        """Go through the slices from the weakest, and past either end to none."""
        order: list[Mapping[str, str]] = [{}, *(line["where"] for line in self.finder.slices(self.cut)["lines"])]
        at = order.index(self.filters.where) if self.filters.where in order else 0
        self.tab = "slices"
        self.pick({"where": order[(at + step) % len(order)]})

    def go(self, index: int) -> None:
        offered = self.selection.indexes.get(index // self.ledger.attempts)
        if offered and (index in offered or not self.blind):
            self.index = index

    def open_attempt(self, case_id: str, attempt: int) -> None:
        """Go to any reply, listing every case if it is not in the list."""
        position = self.ledger.positions[case_id]
        if position not in self.selection.indexes:
            self.select(Filters(ALL))
        self.go(self.ledger.indexes(position)[attempt - 1])

    def move(self, step: int) -> bool:
        """To the next or previous reply, if there is one. Attempts with the same text are one stop."""
        if self.index is None:
            return False
        place, here = self.place, self.ledger.subject(self.index)
        stops = [stop for stop in self._stops(place)[::step] if (stop - self.index) * step > 0]
        stops = [stop for stop in stops if self.ledger.subject(stop) != here]
        if not stops and 0 <= place + step < len(self.listed):
            stops = self._stops(place + step)[::step]
        self.index = stops[0] if stops else self.index
        return bool(stops)

    def turn_page(self, step: int) -> None:
        if 0 <= (place := (self.place // PAGE + step) * PAGE) < len(self.listed):
            self.index = self._stops(place)[0]

    def _stops(self, place: int) -> list[int]:
        first: dict[Subject | None, int] = {}
        for index in self.selection.indexes[self.listed[place]]:
            first.setdefault(self.ledger.subject(index), index)
        return list(first.values())

    def _show(self, filters: Filters, selection: Selection, index: int | None) -> None:
        self.filters, self.selection, self.index = filters, selection, index
        self.listed = list(selection.indexes)

    def _open(self) -> None:
        self.ledger = self.ledgers[0]
        self.finder, self.mixups = Finder(self.ledger), Mixups(self.ledger)
        self.selector = Selector(self.ledger, self.finder, self.mixups)
