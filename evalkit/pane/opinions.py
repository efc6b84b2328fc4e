"""What each person said of a reply, as it is shown."""

from collections.abc import Sequence
from dataclasses import dataclass

from evalkit.analysis.record_values import shown_time
from evalkit.runs.opinions import Opinions, Reviewer, shown_name
from evalkit.schema import ReviewChanges


@dataclass(frozen=True)
class OpinionShown:
    name: str
    mine: bool
    passed: bool | None
    when: str | None
    settles: bool
    overruled: bool
    blind: bool | None
    rating: float | None
    blind_rating: float | None
    note: str
    tags: Sequence[str]


def opinions_detail(people: Opinions | None, me: Reviewer) -> list[OpinionShown]:
    """A line for each person who said anything."""
    if people is None:
        return []
    verdicts = people.verdicts
    return [
        OpinionShown(
            name=shown_name(by),
            mine=by == me,
            passed=verdicts[by].passed if by in verdicts else None,
            when=shown_time(verdicts[by].time) if by in verdicts else None,
            settles=by in verdicts and verdicts[by].settles,
            overruled=by in verdicts and by not in people.standing,
            blind=people.blind.get(by),
            rating=verdicts[by].rating if by in verdicts else None,
            blind_rating=people.blind_ratings.get(by),
            note=people.notes.get(by, ""),
            tags=people.tags_by.get(by, []),
        )
        for by in dict.fromkeys([*verdicts, *people.blind, *people.notes, *people.tags_by])
    ]


def own_blind_opinion(me: Reviewer, held: ReviewChanges) -> list[OpinionShown]:
    """All that a blind reviewer sees: her blind grade, and what she wrote while grading blind."""
    blind, rating, note, tags = held["blind"], held["blind_rating"], held["note"], held["tags"]
    shown = OpinionShown(shown_name(me), True, None, None, False, False, blind, None, rating, note, tags)
    return [shown] if blind is not None or note or tags else []
