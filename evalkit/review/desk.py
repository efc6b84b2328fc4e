"""Where a reviewer is in a run: the filters, the list and the reply in view. It needs no browser."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from evalkit.analysis.people import is_reviewed
from evalkit.analysis.rows import Row
from evalkit.errors import EvalkitError
from evalkit.files import write_atomically
from evalkit.pane.ledger import Ledger
from evalkit.pane.state import Pane, Spot, Undo, spelt_like
from evalkit.review.blind import BlindSample
from evalkit.review.confusion_matrix import Mixups
from evalkit.review.filters import Filters, Selection, Selector
from evalkit.review.keeping import answer_to_keep, keep, usual_file
from evalkit.review.slices import ALL, Cut, Finder
from evalkit.review.tags import renamed, retag, tagged_with
from evalkit.review.tuning.tab import TuningTab
from evalkit.run_state import RunState
from evalkit.runs.corrections import file_digest
from evalkit.runs.marking import clean_tags
from evalkit.runs.opinions import Reviewer
from evalkit.runs.reviews import Subject
from evalkit.schema import ReviewChanges
from evalkit.types import as_text
from evalkit.wording import clip, count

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
        self.tuning = TuningTab(run)
        self.cut: Cut = ()
        self.all_slices = False
        self.drafted = ""
        """The tag whose rubric is on show."""
        self.keep_in = usual_file(run.stored)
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

    @property
    def selected(self) -> list[int]:
        """The list's rows in the run's order. A blind sample keeps its own, so that any start of it is random too."""
        return self.selection.rows if self.blind else sorted(self.selection.rows)

    def is_done(self, row: Row) -> bool:
        return self.held(row)["blind"] is not None if self.blind else is_reviewed(row)

    def as_blind(self, changes: ReviewChanges) -> ReviewChanges:
        assert self.sample is not None
        return super().as_blind(changes) | {"drawn": self.sample.name(self.ledger)}

    def take_in_earlier_grades(self) -> None:
        """Those that she gave for another run count for this one too, as far as she has come in its sample."""
        if self.sample is None:
            return
        name, passed_over = self.sample.name(self.ledger), False
        earlier: list[int] = []
        waiting: list[int] = []
        for index in self.selection.rows:
            people = self.ledger.rows[index].people
            if people is None or self.by not in people.blind:
                passed_over = True
            elif name in people.drawn.get(self.by, ()):
                earlier, waiting, passed_over = [*earlier, *waiting], [], False
            else:
                (waiting if passed_over else earlier).append(index)
        self.ledger.save({subject: {"drawn": name} for subject in map(self.ledger.subject, earlier) if subject})

    def refresh(self) -> None:
        if self.ledger.is_behind:
            self.ledgers[0] = Ledger(self.run.stored, self.by)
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
        unpicked: dict[str, object] = {
            "where": {},
            "mixup": None,
            "cause": None,
            "tag": None,
            "like": None,
            "outcome": outcome,
        }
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

    def list_alike(self) -> None:
        """The reply in view stays there, at the head of the list."""
        if (index := self.index) is not None:
            self.select(Filters(ALL, like=self.ledger.rows[index].case.id))
            self.go(index)

    def keep_case(self, right_answer: str, file: str) -> None:
        if self.index is None:
            return
        rows = self.ledger.rows_of(self.index // self.ledger.attempts)
        is_new = right_answer.strip() != as_text(answer_to_keep(rows[0].case)).strip()
        self._keep(clip(rows[0].case.id, 40), rows, right_answer if is_new else "", file)

    def keep_listed(self, right_answer: str, file: str) -> None:
        rows = [self.ledger.rows[index] for index in self.selected]
        self._keep(count(len(self.listed), "case"), rows, right_answer, file)

    def _keep(self, what: str, rows: Sequence[Row], right_answer: str, file: str) -> None:
        path = Path(file.strip() or self.keep_in).expanduser()
        before = path.read_bytes() if path.is_file() else None
        kept = keep(self.ledger.stored, rows, path, right_answer.strip())
        self.keep_in, self.notice, self.warning = str(path), kept.receipt, kept.warning
        revert = partial(_put_back, path, before, file_digest(path))
        self.undos.append(Undo(f"{what} kept in {path.name}", revert, self.bookmark()))

    def rename_tag(self, typed: str, old: str) -> None:
        """For everyone who used it. Giving it another tag's name merges the two."""
        others = [tag for tag in self.tags() if tag != old]
        names = spelt_like(others, clean_tags(typed))
        if len(names) != 1:
            raise EvalkitError("Give the tag one new name, with no comma in it.")
        before, bookmark, [new] = tagged_with(self.ledger, old), self.bookmark(), names
        retag(self.ledger, renamed(before, old, new))
        what = f"“{clip(old, 40)}” {'merged into' if new in others else 'renamed to'} “{clip(new, 40)}”"
        self.undos.append(Undo(what, lambda: retag(self.ledger, before), bookmark))
        self.notice = f"Saved: {what}, on {count(len({subject for subject, _ in before}), 'reply', 'replies')}."
        if self.opening_filters.tag == old:
            self.opening_filters = replace(self.opening_filters, tag=new)
        if self.filters.tag in (old, new):
            self.select(replace(self.filters, tag=new))

    @cached_property
    def _nearest(self) -> Callable[[str], list[str]]:
        from evalkit.topics.meaning import Neighbours

        return Neighbours(self.ledger.stored.cases).nearest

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
        self.selector = Selector(self.ledger, self.finder, self.mixups, lambda case_id: self._nearest(case_id))


def _put_back(path: Path, content: bytes | None, digest_since: str | None) -> None:
    if file_digest(path) != digest_since:
        raise EvalkitError(f"{path.name} has been changed since, so it was left as it is. Delete the case there.")
    if content is None:
        path.unlink()
    else:
        write_atomically(path, content)
