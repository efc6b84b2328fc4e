"""A run as rows, one per case and attempt. Every summary is made from these."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from evalkit.runs.draws import Draws, draws_of
from evalkit.runs.opinions import Opinions, opinions_in, shown_name
from evalkit.runs.reviews import reviews_of, subjects, usable
from evalkit.runs.stored import Slot, StoredRun
from evalkit.scale import Scale
from evalkit.schema import GradeEntry, GradeLine, Outcome, ReplyLine, ReviewLine, is_error
from evalkit.types import Case
from evalkit.wording import listing

T = TypeVar("T")


@dataclass(slots=True)
class Row:
    case: Case
    attempt: int
    outcome: Outcome
    grader_outcome: Outcome
    cause: str | None = None
    score: float | None = None
    reason: str | None = None
    answer: Any = None
    graded_by: str | None = None
    """The deciding grader's name, or the person's."""
    reply: ReplyLine | None = None
    """The stored line. None where there was an error or no call."""
    grade: GradeLine | None = None
    people: Opinions | None = None
    """Their grades, notes and tags for this reply, if there are any."""
    scale: Scale | None = None
    """The workload's, if it has one."""
    draws: Draws | None = None
    """The run's."""

    @property
    def slot(self) -> Slot:
        return self.case.id, self.attempt

    @property
    def passed(self) -> bool:
        return self.outcome == "pass"

    @property
    def by_person(self) -> bool:
        """Whether people's grades decide the outcome. Blind and disputed ones don't."""
        return self.people is not None and self.people.passed is not None

    @property
    def rating(self) -> float | None:
        """People's, or else the graders'."""
        rating = self.people.rating if self.people else None
        return self.grader_rating if rating is None else rating

    @property
    def grader_rating(self) -> float | None:
        rating = self.grade.get("rating") if self.grade else None
        return rating if rating is not None and self.scale and self.scale.holds(rating) else None

    @property
    def unsure(self) -> bool:
        """Whether the graders were unsure, and no person's grade has settled it."""
        return self.grade is not None and self.grade.get("unsure", False) and not self.by_person

    @property
    def disputed(self) -> bool:
        return self.people is not None and self.people.disputed

    @property
    def text(self) -> str | None:
        """The reply's."""
        return None if self.reply is None else self.reply["text"]

    @property
    def entries(self) -> list[GradeEntry]:
        """Each grader's part of the grade."""
        return self.grade.get("grades") or [] if self.grade else []

    @property
    def cost_usd(self) -> float | None:
        return None if self.reply is None else self.reply.get("cost_usd")

    @property
    def latency_s(self) -> float | None:
        return None if self.reply is None else self.reply.get("latency_s")


def grader_rows(stored: StoredRun) -> list[Row]:
    """The rows as the graders left them, in case order."""
    attempts = range(1, stored.attempts + 1)
    rows = [_row(stored, case, attempt) for case in stored.cases for attempt in attempts]
    scale, draws = stored.scale, draws_of(stored)
    for row in rows:
        row.scale, row.draws = scale, draws
    return rows


def current_rows(stored: StoredRun) -> list[Row]:
    """The rows with people's grades counted."""
    return reviewed_rows(stored, reviews_of(stored))


def reviewed_rows(stored: StoredRun, lines: Iterable[ReviewLine]) -> list[Row]:
    """The rows with these review lines counted and no others. It reads no file."""
    opinions = opinions_in(usable(stored, lines))
    found = subjects(stored, (case_id for case_id, _, _ in opinions))
    people = {slot: opinions[subject] for slot, subject in found.items() if subject in opinions}
    rows = grader_rows(stored)
    return [with_people(row, people[row.slot]) if row.slot in people else row for row in rows] if people else rows


def with_people(row: Row, people: Opinions) -> Row:
    """A row as the graders left it, with what people made of its reply."""
    if people.passed is None:
        return replace(row, people=people)
    outcome: Outcome = "pass" if people.passed else "fail"
    names = listing(map(shown_name, people.standing))
    notes = "\n".join(people.notes[by] for by in people.standing if by in people.notes)
    if outcome == row.outcome:
        return replace(row, people=people, graded_by=names, reason=notes or row.reason)
    said = f"Marked as a {outcome}" if people.rating is None else f"Rated {people.rating:.3g}"
    cause, reason = None if people.passed else "wrong", notes or f"{said} by {names}."
    score = float(people.passed)
    return replace(row, people=people, graded_by=names, outcome=outcome, cause=cause, score=score, reason=reason)


def _row(stored: StoredRun, case: Case, attempt: int) -> Row:
    reply, grade = stored.replies.get((case.id, attempt)), stored.grades.get((case.id, attempt))
    if is_error(reply):
        error = reply["error"]
        return Row(case, attempt, "error", "error", error.get("cause"), reason=error.get("message"))
    if grade is None:
        return Row(case, attempt, "pending", "pending", "not_run", reply=reply)
    outcome, cause, score, reason = grade["outcome"], grade.get("cause"), grade.get("score"), grade.get("reason")
    answer, grader = grade.get("answer"), grade.get("grader")
    return Row(case, attempt, outcome, outcome, cause, score, reason, answer, grader, reply, grade)


def by_case(rows: Iterable[Row]) -> dict[str, list[Row]]:
    grouped: dict[str, list[Row]] = {}
    for row in rows:
        grouped.setdefault(row.case.id, []).append(row)
    return grouped


def cluster_of(case: Case) -> tuple[str, str]:
    """Related cases, named by a `group` column, are one piece of evidence. Any other case stands alone."""
    group = case.in_role("group")
    return ("case", case.id) if group in (None, "") else ("group", str(group))


def in_clusters(values: Iterable[tuple[Row, T]]) -> list[list[T]]:
    """Something of each row, with that of the rows which are one piece of evidence with it."""
    clusters: dict[tuple[str, str], list[T]] = {}
    for row, value in values:
        clusters.setdefault(cluster_of(row.case), []).append(value)
    return list(clusters.values())


def by_cluster(rows: Sequence[Row]) -> list[list[Row]]:
    return in_clusters((row, row) for row in rows)


def outcomes_by_cluster(rows: Sequence[Row]) -> list[list[int]]:
    """What the functions in `stats` take: a list of 0s and 1s for each case, or each group of cases."""
    return in_clusters((row, int(row.passed)) for row in rows)
