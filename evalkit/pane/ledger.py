"""A run's rows, kept up to date as people grade them. One more grade costs the same however many there are."""

from collections.abc import Iterable, Mapping, Sequence

from evalkit.analysis.rows import Row, grader_rows, with_people
from evalkit.runs.marking import new_lines
from evalkit.runs.opinions import Opinions, Reviewer
from evalkit.runs.reviewers import signed
from evalkit.runs.reviews import Subject, Subjects, append_reviews, reviews_of, reviews_state, subject_in
from evalkit.runs.stored import StoredRun
from evalkit.schema import ReviewChanges, ReviewLine


class Ledger:
    """A case is known by its position in the run, and a row by its index in `rows`."""

    def __init__(self, stored: StoredRun, me: Reviewer = None) -> None:
        self.stored, self.me = stored, me
        self.about = Subjects(stored)
        self.attempts = stored.attempts
        self.positions = {case.id: position for position, case in enumerate(stored.cases)}
        self._arrived = _arrived(stored)  # Counted first, so that a reply which lands in between is noticed next time.
        self._graded = grader_rows(stored)
        self.rows = list(self._graded)
        self.opinions: dict[Subject, Opinions] = {}
        self.touched: set[int] = set()
        """The rows that people have said something about."""
        self.tags: dict[str, None] = {}
        """Every tag ever given, oldest first."""
        self.version = 0
        """Goes up whenever an outcome, or a doubt of it, may have changed."""
        self._subjects: dict[int, Subject] = {}
        self._in_panel = False
        self._size = -1
        self.refresh()

    @property
    def is_behind(self) -> bool:
        """Whether the run has got replies or grades since, which takes a new ledger."""
        return self._arrived != _arrived(self.stored)

    def indexes(self, position: int) -> range:
        return range(position * self.attempts, (position + 1) * self.attempts)

    def rows_of(self, position: int) -> list[Row]:
        return [self.rows[index] for index in self.indexes(position)]

    def reviewed(self) -> list[Row]:
        return [self.rows[index] for index in sorted(self.touched)]

    def subject(self, index: int) -> Subject | None:
        """None for a row with no reply."""
        row = self.rows[index]
        if row.reply is not None and index not in self._subjects:
            self._subjects[index] = self.about.of(row.case, row.reply)
        return self._subjects.get(index)

    def lines(self) -> list[ReviewLine]:
        return reviews_of(self.stored, self.me, in_panel=self._in_panel)

    def open_in_panel(self) -> None:
        """From now on `me` is the person at the keyboard, whose earlier unnamed grades these may be."""
        if not self._in_panel:
            self._in_panel, self._size = True, -1 if self.opinions else self._size

    def refresh(self) -> None:
        """Take in what was saved elsewhere: by `run.mark`, another panel or another notebook."""
        size = reviews_state(self.stored).size
        if size != self._size:
            lines = self.lines()
            self._size, self.opinions, self.touched, self.rows = size, {}, set(), list(self._graded)
            self.version += 1
            self._take(lines)

    def save(self, changes: Mapping[Subject, ReviewChanges]) -> int:
        """Write down what is new in my opinions, and give the number of replies that it concerned."""
        self.refresh()
        return self.append([self.signed(line) for line in new_lines(self.stored, self.opinions, self.me, changes)])

    def signed(self, line: ReviewLine) -> ReviewLine:
        return signed(line, in_panel=self._in_panel)

    def append(self, lines: Sequence[ReviewLine]) -> int:
        self._size += append_reviews(self.stored, [self.about.stamped(line) for line in lines])
        self._take(lines)
        self.refresh()
        return len(lines)

    def _take(self, lines: Iterable[ReviewLine]) -> None:
        before: dict[int, tuple[object, ...]] = {}
        for line in lines:
            if line["case_id"] in self.positions:
                for index in self.indexes(self.positions[line["case_id"]]):  # Now, since a row shares its opinions.
                    before.setdefault(index, _counted(self.rows[index]))
                self.opinions.setdefault(subject_in(line), Opinions()).take(line)
                self.tags |= dict.fromkeys(line.get("tags", ()))
        for index, counted in before.items():
            subject = self.subject(index)
            if subject is not None and subject in self.opinions:
                row = with_people(self._graded[index], self.opinions[subject])
                self.version += _counted(row) != counted
                self.rows[index] = row
                self.touched.add(index)


def _counted(row: Row) -> tuple[object, ...]:
    """All of a row that a figure rests on."""
    return row.outcome, row.unsure, row.rating


def _arrived(stored: StoredRun) -> tuple[int, int]:
    return len(stored.replies), len(stored.grades)
