"""Which blind grades may check a judge, and what each stands for."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, TypeAlias

from evalkit.analysis.rows import Row
from evalkit.runs.opinions import Opinions, Reviewer
from evalkit.schema import GradeEntry
from evalkit.wording import count

FEWEST = 10
"""With fewer replies graded by both, no figure is given."""

Unfit: TypeAlias = Literal["tuned", "swayed", "elsewhere"]
_UNFIT: dict[Unfit, str] = {
    "tuned": "that rubrics were tuned on; the final check takes fresh ones",
    "swayed": "given after seeing the verdict",
    "elsewhere": "drawn for another run; a blind review of this one takes in those that it draws too",
}


def judge_entries(row: Row) -> list[GradeEntry]:
    """The grades for which a judge was really asked. It never sees an empty reply, for one."""
    return [entry for entry in row.entries if "judge" in (entry.get("detail") or ())]


def machine_verdict(row: Row, *, judged: bool) -> bool | None:
    """The judges' own verdict in a judged run, whatever other graders said. Otherwise the graders' as a whole."""
    if not judged:
        return {"pass": True, "fail": False}.get(row.grader_outcome)
    said = {entry.get("passed") for entry in judge_entries(row)}
    return False if False in said else True if said == {True} else None


def verdict_of(row: Row) -> bool | None:
    """What a balanced draw goes by."""
    return machine_verdict(row, judged=bool(row.draws and row.draws.judged))


def each_reply_once(rows: Iterable[Row]) -> list[tuple[Row, Opinions]]:
    """Attempts with the same text share people's grades, and are one piece of evidence."""
    first: dict[int, tuple[Row, Opinions]] = {}
    for row in rows:
        if row.people is not None:
            first.setdefault(id(row.people), (row, row.people))
    return list(first.values())


def counted(row: Row) -> dict[Reviewer, bool]:
    """The blind grades of this reply that are part of a fair sample."""
    blind = row.people.blind if row.people else {}
    return {by: passed for by, passed in blind.items() if _unfit(row, by) is None}


def left_out_notes(rows: Iterable[Row], by: Reviewer) -> list[str]:
    found = Counter(_unfit(row, by) for row, people in each_reply_once(rows) if by in people.blind)
    return [f"Left out: {count(found[why], 'blind grade')} {words}." for why, words in _UNFIT.items() if found[why]]


def verdict_shares(rows: Sequence[Row], graded: Sequence[Row]) -> dict[bool | None, float] | None:
    """Each verdict's share of the run's replies, where the graded ones were drawn by verdict. Otherwise None."""
    if not any(map(_drawn_by_verdict, graded)):
        return None
    verdicts = Counter(verdict_of(row) for row in rows if row.reply is not None)
    return {verdict: replies / verdicts.total() for verdict, replies in verdicts.items()}


def draw_weights(rows: Sequence[Row], graded: Sequence[Row]) -> list[float] | None:
    """The share of the run that each graded reply stands for, where they were drawn by verdict. Otherwise None."""
    if (shares := verdict_shares(rows, graded)) is None:
        return None
    drawn = Counter(map(verdict_of, graded))
    return [shares[verdict] / drawn[verdict] for verdict in map(verdict_of, graded)]


def _drawn_by_verdict(row: Row) -> bool:
    return bool(row.people and row.draws and any(row.draws.balanced in names for names in row.people.drawn.values()))


def _unfit(row: Row, by: Reviewer) -> Unfit | None:
    """The release did not store a grade's draw, and made only plain ones."""
    assert row.people is not None
    if row.people.tuned:
        return "tuned"
    if by in row.people.swayed:
        return "swayed"
    names, own = row.people.drawn.get(by), row.draws
    return "elsewhere" if names and own and names.isdisjoint((own.plain, own.balanced)) else None
