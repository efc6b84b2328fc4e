"""A run as rows, one per case and attempt. Every summary is made from these."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from evalkit.runs.stored import Slot, StoredRun
from evalkit.types import Case, Json, Outcome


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
    reply: Json | None = None
    """The stored line. None where there was an error or no call."""
    grade: Json | None = None

    @property
    def slot(self) -> Slot:
        return self.case.id, self.attempt

    @property
    def passed(self) -> bool:
        return self.outcome == "pass"

    def from_reply(self, name: str) -> Any:
        """A value of the reply, such as `text` or `latency_s`, or None."""
        return None if self.reply is None else self.reply.get(name)


def grader_rows(stored: StoredRun) -> list[Row]:
    """The rows as the graders left them, in case order."""
    attempts = range(1, stored.attempts + 1)
    return [_row(stored, case, attempt) for case in stored.cases for attempt in attempts]


def current_rows(stored: StoredRun) -> list[Row]:
    """The rows with people's grades counted."""
    return grader_rows(stored)


def _row(stored: StoredRun, case: Case, attempt: int) -> Row:
    reply, grade = stored.replies.get((case.id, attempt)), stored.grades.get((case.id, attempt))
    if reply is not None and "error" in reply:
        error = reply["error"]
        return Row(case, attempt, "error", "error", error.get("cause"), reason=error.get("message"))
    if grade is None:
        return Row(case, attempt, "pending", "pending", "not_run", reply=reply)
    decided = (grade.get(name) for name in ("cause", "score", "reason", "answer", "grader"))
    cause, score, reason, answer, grader = decided
    return Row(case, attempt, grade["outcome"], grade["outcome"], cause, score, reason, answer, grader, reply, grade)


def by_case(rows: Iterable[Row]) -> dict[str, list[Row]]:
    grouped: dict[str, list[Row]] = {}
    for row in rows:
        grouped.setdefault(row.case.id, []).append(row)
    return grouped


def cluster_of(case: Case) -> tuple[str, str]:
    """Related cases, named by a `group` column, are one piece of evidence. Any other case stands alone."""
    group = case.in_role("group")
    return ("case", case.id) if group in (None, "") else ("group", str(group))


def outcomes_by_cluster(rows: Sequence[Row]) -> list[list[int]]:
    """What the functions in `stats` take: a list of 0s and 1s for each case, or each group of cases."""
    clusters: dict[tuple[str, str], list[int]] = {}
    for row in rows:
        clusters.setdefault(cluster_of(row.case), []).append(int(row.passed))
    return list(clusters.values())
