"""What people now think of a reply, once every line about it has been read in order."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple, TypeVar

from evalkit.runs.reviewers import Reviewer as Reviewer
from evalkit.runs.reviews import Subject, subject_in
from evalkit.schema import (
    ReviewChanges,
    ReviewLine,
)

T = TypeVar("T")

UNNAMED = "reviewer"


class PersonGrade(NamedTuple):
    passed: bool
    time: str
    settles: bool = False
    rating: float | None = None


@dataclass(slots=True)
class Opinions:
    """Each person's latest grade, blind grade, note and tags for one reply."""

    verdicts: dict[Reviewer, PersonGrade] = field(default_factory=dict)
    """Oldest first."""
    blind: dict[Reviewer, bool] = field(default_factory=dict)
    blind_ratings: dict[Reviewer, float] = field(default_factory=dict)
    notes: dict[Reviewer, str] = field(default_factory=dict)
    tags_by: dict[Reviewer, list[str]] = field(default_factory=dict)
    unsettled: dict[Reviewer, PersonGrade] = field(default_factory=dict)
    """Each person's own open grade, whatever was settled afterwards."""
    drawn: dict[Reviewer, set[str]] = field(default_factory=dict)
    """The samples that each blind grade belongs to."""
    saw_verdict: set[Reviewer] = field(default_factory=set)
    swayed: set[Reviewer] = field(default_factory=set)
    """Those whose blind grade came after they saw the verdict."""
    fixed: set[Reviewer] = field(default_factory=set)
    """Those whose blind grade can no longer change, since its result has been seen."""
    tuned: set[str] = field(default_factory=set)
    """The rubrics that were tried on this reply."""

    @property
    def unfixed(self) -> bool:
        return not self.fixed.issuperset(self.blind)

    @property
    def standing(self) -> dict[Reviewer, PersonGrade]:
        """The grades that count: all of them, or those from the last settlement on."""
        given = list(self.verdicts.items())
        return dict(given[max((at for at, (_, verdict) in enumerate(given) if verdict.settles), default=0) :])

    @property
    def contested(self) -> bool:
        """Whether people's grades differ, even if that has been settled."""
        return len({verdict.passed for verdict in self.verdicts.values()}) > 1

    @property
    def disputed(self) -> bool:
        return len({verdict.passed for verdict in self.standing.values()}) > 1

    @property
    def passed(self) -> bool | None:
        """None where nobody has graded it, or people disagree."""
        said = {verdict.passed for verdict in self.standing.values()}
        return said.pop() if len(said) == 1 else None

    @property
    def rating(self) -> float | None:
        """The mean of the ratings that count. None where there are none, or people disagree on a pass."""
        given = [verdict.rating for verdict in self.standing.values() if verdict.rating is not None]
        return fmean(given) if given and not self.disputed else None

    @property
    def tags(self) -> list[str]:
        return list(dict.fromkeys(tag for tags in self.tags_by.values() for tag in tags))

    @property
    def note(self) -> str:
        """Every note, each under its writer's name where there are several."""
        named = len(self.notes) > 1
        return "\n".join(f"{shown_name(by)}: {note}" if named else note for by, note in self.notes.items())

    def own_grade(self, by: Reviewer, *, settled: bool = False) -> PersonGrade | None:
        """One person's blind grade, or failing that their open one: unless `settled`, as it was before any settling."""
        if by in self.blind:
            return PersonGrade(self.blind[by], "", rating=self.blind_ratings.get(by))
        return (self.verdicts if settled else self.unsettled).get(by)

    def held_by(self, by: Reviewer) -> ReviewChanges:
        """One person's opinion, as the values that a line would set."""
        verdict = self.verdicts.get(by)
        return {
            "passed": verdict.passed if verdict else None,
            "settles": bool(verdict and verdict.settles),
            "rating": verdict.rating if verdict else None,
            "blind": self.blind.get(by),
            "blind_rating": self.blind_ratings.get(by),
            "note": self.notes.get(by, ""),
            "tags": self.tags_by.get(by, []),
        }

    def take(self, line: ReviewLine) -> None:
        by = line["by"]
        if "passed" in line:
            passed, settles = line["passed"], line.get("settles", False)
            grade = None if passed is None else PersonGrade(passed, line["time"], settles, line.get("rating"))
            _set_last(self.verdicts, by, grade)
            if not settles:
                _set_last(self.unsettled, by, grade)
            if line.get("in_panel"):
                self.saw_verdict.add(by)
        if line.get("seen"):
            self.fixed |= self.blind.keys()
        self.tuned.update(line.get("tuned", ()))
        if "drawn" in line:
            self.drawn.setdefault(by, set()).add(line["drawn"])
        if "blind" in line and by not in self.fixed:
            self.swayed |= {by} if line.get("swayed") else set()
            _set_last(self.blind, by, line["blind"])
            _set_last(self.blind_ratings, by, line.get("blind_rating"))
        if "note" in line:
            _set_last(self.notes, by, line["note"] or None)
        if "tags" in line:
            _set_last(self.tags_by, by, line["tags"] or None)


def _set_last(held: dict[Reviewer, T], by: Reviewer, value: T | None) -> None:
    held.pop(by, None)
    if value is not None:
        held[by] = value


def opinions_in(lines: Iterable[ReviewLine]) -> dict[Subject, Opinions]:
    found: dict[Subject, Opinions] = {}
    for line in lines:
        found.setdefault(subject_in(line), Opinions()).take(line)
    return found


def shown_name(by: Reviewer) -> str:
    return by or UNNAMED
