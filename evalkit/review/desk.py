"""Where a reviewer is in a run, and what each key and click does there. It needs no browser."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from evalkit.analysis.people import is_reviewed
from evalkit.analysis.rows import Row
from evalkit.review.blind import BlindSample
from evalkit.review.confusion_matrix import Mixups
from evalkit.review.detail import columns_read
from evalkit.review.filters import Filters, Selection, Selector
from evalkit.review.ledger import Ledger
from evalkit.review.weak_slices import ALL, Cut, Finder
from evalkit.runs.marking import clean_tags
from evalkit.runs.opinions import Opinions, Reviewer
from evalkit.runs.reviews import Subject
from evalkit.runs.stored import StoredRun
from evalkit.types import Json
from evalkit.wording import clip

PAGE = 10
Correct = Callable[[str, object], str]
"""Corrects a case's expected value, regrades, and says what happened."""


@dataclass(frozen=True)
class Undo:
    what: str
    revert: Callable[[], object]
    place: tuple[Filters, Selection, int]


class Desk:
    """`source` gives the run as it now is, since correcting a case replaces it. With a `sample`, grades are blind."""

    def __init__(
        self,
        source: Callable[[], StoredRun],
        *,
        by: Reviewer = None,
        columns: Sequence[str] | None = None,
        filters: Filters | None = None,
        sample: BlindSample | None = None,
        correct: Correct | None = None,
    ) -> None:
        self.source, self.by, self.sample, self.correct = source, by, sample, correct
        self._open(source())
        self.columns = columns_read(self.ledger.stored) if columns is None else list(columns)
        self.tab = "slices"
        self.cut: Cut = ()
        self.all_slices = False
        self.whole: int | None = None
        """The row whose long texts were asked for in full."""
        self.notice = ""
        self.undos: list[Undo] = []
        self.index: int | None = None
        """The row in view."""
        self.opening_filters = filters or Filters()
        """Those set in code. The saved notebook keeps to them, so that a search left in the panel hides no failure."""
        self.select(self.opening_filters)

    @property
    def blind(self) -> bool:
        return self.sample is not None

    @property
    def row(self) -> Row | None:
        return None if self.index is None else self.ledger.rows[self.index]

    @property
    def place(self) -> int:
        """Where the current case is in the list, from 0."""
        return 0 if self.index is None else self.listed.index(self.index // self.ledger.attempts)

    def held(self, row: Row) -> Json:
        """This reviewer's own opinion of a row."""
        return (row.people or Opinions()).held_by(self.by)

    def is_done(self, row: Row) -> bool:
        return self.held(row)["blind"] is not None if self.blind else is_reviewed(row)

    def tags(self) -> list[str]:
        """Every tag in use, in the order they were made up, so that a tag keeps its number key."""
        opinions = self.ledger.opinions.values()
        used = {
            tag
            for one in opinions
            for by, tags in one.tags_by.items()
            if by == self.by or not self.blind
            for tag in tags
        }
        return [tag for tag in self.ledger.tags if tag in used]

    def refresh(self) -> None:
        if self.source() is not self.ledger.stored:
            self._open(self.source())
        self.ledger.refresh()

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

    def narrow(self, **changes: object) -> None:
        self.select(replace(self.filters, **changes))  # type: ignore[arg-type]

    def pick(self, **changes: object) -> None:
        """List what one line or cell of a chart counts, in place of whatever was picked before."""
        outcome = self.filters.outcome if "where" in changes else None
        self.narrow(**{"where": {}, "mixup": None, "cause": None, "tag": None, "outcome": outcome} | changes)

    def step_slice(self, step: int) -> None:
        """Go through the slices from the weakest, and past either end to none."""
        order: list[Mapping[str, str]] = [{}, *(line["where"] for line in self.finder.slices(self.cut)["lines"])]
        at = order.index(self.filters.where) if self.filters.where in order else 0
        self.tab = "slices"
        self.pick(where=order[(at + step) % len(order)])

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

    def step_attempt(self, step: int) -> None:
        if self.index is not None:
            attempts = self.ledger.attempts
            self.go(self.index - self.index % attempts + (self.index + step) % attempts)

    def grade(self, passed: bool | None) -> None:
        """Give or withdraw a grade, then move on. On a disputed reply, a grade settles it."""
        if (row := self._markable()) is None:
            return
        settles = passed is not None and row.disputed and not self.blind
        changes: Json = {"blind": passed} if self.blind else {"passed": passed} | ({"settles": True} if settles else {})
        verdict = "a pass" if passed else "a fail"
        what = "grade withdrawn" if passed is None else f"settled as {verdict}" if settles else f"marked as {verdict}"
        self._save(row, changes, what)
        if not self.blind and self.row is not None and self.row.disputed:
            self.notice += " Another reviewer disagrees, so it is disputed until someone settles it."
        if passed is not None and not self.move(1):
            self.notice += " That was the last in this list."

    def set_tag(self, name: str, *, toggle: bool = True) -> None:
        """Add a tag. With `toggle`, one that is there already comes off."""
        if (row := self._markable()) is None:
            return
        for typed in clean_tags(name):
            tag = next((tag for tag in self.tags() if tag.casefold() == typed.casefold()), typed)
            own = self.held(row)["tags"]
            if tag not in own or not toggle:
                self._save(row, {"tags": list(dict.fromkeys([*own, tag]))}, f"tagged “{clip(tag, 40)}”")
            else:
                self._save(row, {"tags": [other for other in own if other != tag]}, f"tag “{clip(tag, 40)}” removed")

    def set_note(self, text: str) -> None:
        if (row := self._markable()) is not None and text.strip() != self.held(row)["note"]:
            self._save(row, {"note": text.strip()}, "note added" if text.strip() else "note removed")

    def toggle_numbered_tag(self, number: int) -> None:
        for tag in self.tags()[number - 1 : number]:
            self.set_tag(tag)

    def add_note(self, text: str) -> None:
        if self.row is not None:
            self.set_note(f"{self.held(self.row)['note']} {text}")

    def set_expected(self, text: str) -> None:
        row = self.row
        if row is None or self.index is None or self.correct is None or self.blind:
            return
        self.notice = self.correct(row.case.id, text)
        if self.source() is not self.ledger.stored:
            revert = partial(self.correct, row.case.id, row.case.expected)
            self._remember(f"{clip(row.case.id, 40)} expected answer corrected", revert)
            self.refresh()

    def undo(self) -> None:
        if not self.undos:
            self.notice = "There is nothing to undo."
            return
        self.undos[-1].revert()
        undone = self.undos.pop()
        self.refresh()
        self._show(*undone.place)
        self.notice = f"Undone: {undone.what}."

    def pin(self, column: str) -> None:
        others = [name for name in self.columns if name != column]
        self.columns = others if column in self.columns else [*others, column]

    def _markable(self) -> Row | None:
        if self.row is None or self.row.reply is None:
            self.notice = "There is no reply here to grade." + " Run the workload again to get one." * bool(self.row)
            return None
        return self.row

    def _save(self, row: Row, changes: Json, what: str) -> None:
        assert self.index is not None
        subject, held = self.ledger.subject(self.index), self.held(row)
        assert subject is not None
        before = {name: held[name] for name in (*changes, *(["settles"] if "passed" in changes else []))}
        what = f"{clip(row.case.id, 40)} {what}"
        if saved := self.ledger.save(self.by, {subject: changes}):
            self._remember(what, lambda: self.ledger.save(self.by, {subject: before}))
        self.notice = f"{'Saved' if saved else 'As before'}: {what}."

    def _remember(self, what: str, revert: Callable[[], object]) -> None:
        assert self.index is not None
        self.undos.append(Undo(what, revert, (self.filters, self.selection, self.index)))

    def _stops(self, place: int) -> list[int]:
        first: dict[Subject | None, int] = {}
        for index in self.selection.indexes[self.listed[place]]:
            first.setdefault(self.ledger.subject(index), index)
        return list(first.values())

    def _show(self, filters: Filters, selection: Selection, index: int | None) -> None:
        self.filters, self.selection, self.index = filters, selection, index
        self.listed = list(selection.indexes)

    def _open(self, stored: StoredRun) -> None:
        self.ledger = Ledger(stored)
        self.finder, self.mixups = Finder(self.ledger), Mixups(self.ledger)
        self.selector = Selector(self.ledger, self.finder, self.mixups)
