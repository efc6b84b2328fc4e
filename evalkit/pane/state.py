"""What each key does to the reply in view. It needs no browser."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from evalkit.analysis.rows import Row
from evalkit.pane.blinkers import Blinkers
from evalkit.pane.corrections import correct
from evalkit.pane.detail import columns_read
from evalkit.pane.ledger import Ledger
from evalkit.run_state import RunState
from evalkit.runs.blind_marks import FIXED
from evalkit.runs.marking import adoption_sentence, clean_tags
from evalkit.runs.opinions import Opinions, Reviewer
from evalkit.runs.people_ratings import as_blind, rated, typed_rating
from evalkit.runs.stored import Slot
from evalkit.scale import Scale
from evalkit.schema import ReviewChanges
from evalkit.wording import clip, listing


class Spot(NamedTuple):
    """A reply, by the place of its run in `Pane.runs` and of its row in that run's ledger."""

    run: int
    row: int


@dataclass(frozen=True)
class Undo:
    what: str
    revert: Callable[[], object]
    go_back: Callable[[], None]


class Pane(ABC):
    """One person at work on runs of the same cases. A subclass says which reply is in view, and which is next."""

    def __init__(
        self, runs: Sequence[RunState], by: Reviewer, columns: Sequence[str] | None = None, *, blind: bool = False
    ) -> None:
        self.runs, self.by, self.blind = list(runs), by, blind
        self.ledgers = [Ledger(run.stored, by) for run in runs]
        self.columns = columns_read(runs[0].stored) if columns is None and runs else list(columns or ())
        self.whole: Spot | None = None
        """The reply whose long texts were asked for in full."""
        self.source = False
        """Whether Markdown is shown as it was written."""
        self.notice = ""
        self._in_panel = False
        self.warning = ""
        self.undos: list[Undo] = []
        self.corrections = 0
        """How often it has changed the case file, undoing included."""
        self._blinkers: defaultdict[Slot, Blinkers] = defaultdict(Blinkers)

    @property
    @abstractmethod
    def spot(self) -> Spot | None:
        """The reply in view."""

    @abstractmethod
    def move(self, step: int) -> bool:
        """To the next or previous reply, if there is one."""

    @abstractmethod
    def go(self, index: int) -> None:
        """To another row of the run in view."""

    @abstractmethod
    def bookmark(self) -> Callable[[], None]:
        """What brings the view back to where it now is, after an undo."""

    @property
    def row(self) -> Row | None:
        return None if (spot := self.spot) is None else self.ledgers[spot.run].rows[spot.row]

    def open_in_panel(self) -> None:
        """A person is about to use it."""
        self._in_panel = True
        self.refresh()
        if self.runs:
            self.notice = adoption_sentence(self.runs[0].stored, self.by, in_panel=True)

    @property
    def scale(self) -> Scale | None:
        return self.row.scale if self.row else self.ledgers[0].stored.scale if self.ledgers else None

    def refresh(self) -> None:
        """Take in what was saved elsewhere. A run that was corrected gets a new ledger."""
        for at, run in enumerate(self.runs):
            if run.refreshed().stored is not self.ledgers[at].stored:
                self.ledgers[at] = Ledger(run.stored, self.by)
            if self._in_panel:
                self.ledgers[at].open_in_panel()
            self.ledgers[at].refresh()

    def held(self, row: Row) -> ReviewChanges:
        """This reviewer's own opinion of a row, as far as she may see it."""
        held = (row.people or Opinions()).held_by(self.by)
        return self._blinkers[row.slot].shown(held) if self.blind else held

    def as_blind(self, changes: ReviewChanges) -> ReviewChanges:
        """A subclass adds the name of its sample."""
        return as_blind(changes)

    def tags(self) -> list[str]:
        """Every tag in use, in the order they were made up, so that a tag keeps its number key."""
        used = {
            tag
            for ledger in self.ledgers
            for opinions in ledger.opinions.values()
            for by, tags in opinions.tags_by.items()
            if by == self.by or not self.blind
            for tag in tags
        }
        return list(dict.fromkeys(tag for ledger in self.ledgers for tag in ledger.tags if tag in used))

    def step_attempt(self, step: int) -> None:
        if spot := self.spot:
            attempts = self.ledgers[spot.run].attempts
            self.go(spot.row - spot.row % attempts + (spot.row + step) % attempts)

    def grade(self, passed: bool | None) -> None:
        """Give or withdraw a grade, then move on. On a disputed reply, a grade settles it."""
        self._grade(ReviewChanges(passed=passed))

    def rate(self, rating: float | str) -> None:
        """As `grade`, from a number or from what was typed."""
        typed = typed_rating(rating, self.scale) if isinstance(rating, str) and self.scale else None
        self._grade(rated(rating if typed is None else typed, self.scale))

    def _grade(self, changes: ReviewChanges) -> None:
        if (row := self._markable()) is None:
            return
        passed, rating = changes["passed"], changes.get("rating")
        settles = passed is not None and row.disputed and not self.blind
        if settles:
            changes["settles"] = True
        verdict = ("a pass" if passed else "a fail") + ("" if rating is None else f", rated {rating:g}")
        what = "grade withdrawn" if passed is None else f"settled as {verdict}" if settles else f"graded as {verdict}"
        if self._is_fixed(row):
            self.warning = FIXED
            return
        self._save(row, self.as_blind(changes) if self.blind else changes, what)
        if not self.blind and self.row is not None and self.row.disputed:
            self.notice += " Another reviewer disagrees, so it is disputed until someone settles it."
        if passed is not None and not self._move_on():
            self.notice += " That was the last in this list."

    def _is_fixed(self, row: Row | None) -> bool:
        return bool(self.blind and row and row.people and self.by in row.people.fixed)

    def _move_on(self) -> bool:
        """Past the replies whose blind grade is fixed, as one that another run gave too may be."""
        while (moved := self.move(1)) and self._is_fixed(self.row):
            pass
        return moved

    def add_tags(self, text: str) -> None:
        """Commas part them, as in a colleague's sheet."""
        if (row := self._markable()) is not None and (added := spelt_like(self.tags(), clean_tags(text))):
            named = listing(f"“{clip(tag, 40)}”" for tag in added)
            self._save(row, {"tags": list(dict.fromkeys([*self.held(row)["tags"], *added]))}, f"tagged {named}")

    def toggle_tag(self, tag: str) -> None:
        if (row := self._markable()) is None:
            return
        if tag in (own := self.held(row)["tags"]):
            self._save(row, {"tags": [other for other in own if other != tag]}, f"tag “{clip(tag, 40)}” removed")
        else:
            self._save(row, {"tags": [*own, tag]}, f"tagged “{clip(tag, 40)}”")

    def toggle_numbered_tag(self, number: int) -> None:
        for tag in self.tags()[number - 1 : number]:
            self.toggle_tag(tag)

    def set_note(self, text: str) -> None:
        if (row := self._markable()) is not None and text.strip() != self.held(row)["note"]:
            self._save(row, {"note": text.strip()}, "note added" if text.strip() else "note removed")

    def add_note(self, text: str) -> None:
        if self.row is not None:
            self.set_note(f"{self.held(self.row)['note']} {text}")

    def set_expected(self, text: str) -> None:
        """Correct the case in its file, and in every run."""
        if (spot := self.spot) is None or self.blind:
            return
        run, ledger = self.runs[spot.run], self.ledgers[spot.run]
        case, runs = ledger.rows[spot.row].case, [run, *(other for other in self.runs if other is not run)]
        self.notice = self._correct(runs, case.id, text, checked=True)
        if run.stored is not ledger.stored:
            revert = partial(self._correct, runs, case.id, case.expected, checked=False)
            self.undos.append(Undo(f"{clip(case.id, 40)} expected answer corrected", revert, self.bookmark()))
            self.refresh()

    def undo(self) -> None:
        if not self.undos:
            self.notice = "There is nothing to undo."
            return
        self.undos[-1].revert()
        undone = self.undos.pop()
        self.refresh()
        undone.go_back()
        self.notice = f"Undone: {undone.what}."

    def pin(self, column: str) -> None:
        others = [name for name in self.columns if name != column]
        self.columns = others if column in self.columns else [*others, column]

    def _correct(self, runs: Sequence[RunState], case_id: str, expected: object, *, checked: bool) -> str:
        before = runs[0].stored
        said = correct(runs, case_id, expected, checked=checked)
        self.corrections += runs[0].stored is not before
        return said

    def _markable(self) -> Row | None:
        if self.row is None or self.row.reply is None:
            self.notice = "There is no reply here to grade." + " Run the workload again to get one." * bool(self.row)
            return None
        return self.row

    def _save(self, row: Row, changes: ReviewChanges, what: str) -> None:
        assert self.spot is not None
        ledger, before = self.ledgers[self.spot.run], (row.people or Opinions()).held_by(self.by)
        if self.blind:
            changes = self._blinkers[row.slot].to_save(changes, before)
        subject = ledger.subject(self.spot.row)
        assert subject is not None
        what = f"{clip(row.case.id, 40)} {what}"
        if saved := ledger.save({subject: changes}):
            self.undos.append(Undo(what, partial(ledger.save, {subject: _same(changes, before)}), self.bookmark()))
            self.refresh()
        self.notice = f"{'Saved' if saved else 'As before'}: {what}."


def spelt_like(known: Iterable[str], tags: Iterable[str]) -> list[str]:
    """`RUDE` is the tag `rude`, if that is in use."""
    spellings = {tag.casefold(): tag for tag in known}
    return list(dict.fromkeys(spellings.setdefault(tag.casefold(), tag) for tag in tags))


def _same(changes: ReviewChanges, held: ReviewChanges) -> ReviewChanges:
    """The parts of an opinion that these changes would replace."""
    parts = ReviewChanges()
    if "passed" in changes:
        parts["passed"], parts["settles"], parts["rating"] = held["passed"], held["settles"], held["rating"]
    if "blind" in changes:
        parts["blind"], parts["blind_rating"] = held["blind"], held["blind_rating"]
    if "note" in changes:
        parts["note"] = held["note"]
    if "tags" in changes:
        parts["tags"] = held["tags"]
    return parts
