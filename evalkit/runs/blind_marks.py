"""Lines that are nobody's opinion: that a blind grade's result was seen, or that a rubric was tuned on a reply."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

from evalkit.errors import EvalkitError
from evalkit.files import now
from evalkit.runs.opinions import Opinions, Reviewer, opinions_in
from evalkit.runs.reviews import Subject, append_reviews, reviews_of, subjects
from evalkit.runs.stored import StoredRun
from evalkit.schema import ReviewChanges, ReviewLine

FIXED = "A blind grade is fixed once its result has been seen. To overrule the judge, grade the reply in the open."


def fix_blind_grades(stored: StoredRun, *, at_least: int = 1) -> None:
    """Their result is about to be shown, if there are `at_least` so many."""
    if stored.sealed:
        return
    blind = {subject: people for subject, people in opinions_in(reviews_of(stored)).items() if people.blind}
    # An export that is only being read must leave no folder behind.
    waiting = [subject for subject, people in blind.items() if people.unfixed and (stored.path or people.drawn)]
    if not waiting:
        return
    present = set(subjects(stored, (case_id for case_id, _, _ in blind)).values())
    if len(present & blind.keys()) >= at_least:
        with suppress(EvalkitError):  # A folder that can't be written to still shows its results.
            append_reviews(stored, [line | {"seen": True} for line in _lines(stored, present.intersection(waiting))])


def mark_tuned(stored: StoredRun, replies: Iterable[Subject], rubrics: Iterable[str]) -> None:
    tried = sorted(set(rubrics))
    append_reviews(stored, [line | {"seen": True, "tuned": tried} for line in _lines(stored, replies)])


def changes_fixed(known: Mapping[Subject, Opinions], by: Reviewer, changes: Mapping[Subject, ReviewChanges]) -> int:
    """How many of these would change a blind grade that is fixed."""
    return sum(
        (wanted["blind"], wanted.get("blind_rating")) != (people.blind.get(by), people.blind_ratings.get(by))
        for subject, wanted in changes.items()
        if "blind" in wanted and (people := known.get(subject)) and by in people.fixed
    )


def _lines(stored: StoredRun, replies: Iterable[Subject]) -> list[ReviewLine]:
    time = now()
    return [
        ReviewLine(workload=stored.workload, case_id=case_id, case=case, reply=reply, by=None, time=time)
        for case_id, case, reply in sorted(replies)
    ]
