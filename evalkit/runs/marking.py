"""Writing down a person's grade, note or tags."""

from collections.abc import Iterable, Mapping
from typing import Any

from evalkit.errors import EvalkitError
from evalkit.files import now
from evalkit.runs.opinions import Opinions, Reviewer, opinions_in
from evalkit.runs.record import chosen_name
from evalkit.runs.reviews import Subject, append_reviews, reviews_of, subjects
from evalkit.runs.stored import StoredRun
from evalkit.schema import (
    ReviewChanges,
    ReviewLine,
)
from evalkit.types import Case
from evalkit.wording import count, did_you_mean


def reviewer(by: object) -> Reviewer:
    """The name given, or else the one in `EVALKIT_USER`."""
    return given_name(by) or chosen_name()


def given_name(by: object) -> Reviewer:
    if not isinstance(by, str | None):
        raise EvalkitError(f"by must be a person's name, such as by='Ana', not {by!r}.")
    return " ".join((by or "").split()) or None


def checked_changes(passed: Any, note: object = None, tags: object = None) -> ReviewChanges:
    """What a line should set, from a user's arguments. A note or tags of None are left as they are."""
    # Comparing by value lets numpy's booleans in and keeps "no" out.
    if passed is not None and not (getattr(passed, "ndim", 0) == 0 and repr(passed) != "<NA>" and passed in (0, 1)):
        raise EvalkitError(f"passed must be True, False, or None to withdraw a grade, not {passed!r}.")
    if not isinstance(note, str | None):
        raise EvalkitError(f"note must be text, not {note!r}.")
    changes: ReviewChanges = {"passed": None if passed is None else bool(passed)}
    if note is not None:
        changes["note"] = note.strip()
    if tags is not None:
        changes["tags"] = clean_tags(tags)
    return changes


def clean_tags(tags: object) -> list[str]:
    listed: list[Any] = list(tags) if isinstance(tags, Iterable) and not isinstance(tags, str) else [tags]
    if not all(isinstance(tag, str) for tag in listed):
        raise EvalkitError(f"tags must be a list of words, such as tags=['made-up policy'], not {tags!r}.")
    return list(dict.fromkeys(filter(None, (" ".join(tag.split()) for tag in listed))))


def case_in(stored: StoredRun, case_id: object) -> Case:
    wanted = str(case_id)
    if found := next((case for case in stored.cases if case.id == wanted), None):
        return found
    raise EvalkitError(f"This run has no case '{wanted}'. {did_you_mean(wanted, (case.id for case in stored.cases))}")


def subjects_to_mark(stored: StoredRun, case_id: object, attempt: int | None) -> list[Subject]:
    """One attempt's reply, or each different reply to the case."""
    wanted = case_in(stored, case_id).id
    if attempt is not None and (isinstance(attempt, bool) or attempt not in range(1, stored.attempts + 1)):
        made = count(stored.attempts, "attempt")
        raise EvalkitError(f"There is no attempt {attempt!r}. This run made {made} at each case, counted from 1.")
    found = [subject for (_, number), subject in subjects(stored, [wanted]).items() if attempt in (None, number)]
    if not found:
        which = f"Case '{wanted}'" if attempt is None else f"Attempt {attempt} at case '{wanted}'"
        raise EvalkitError(f"{which} has no reply, so there is nothing to grade. Run the workload again to get one.")
    return list(dict.fromkeys(found))


def new_lines(
    stored: StoredRun, known: Mapping[Subject, Opinions], by: Reviewer, changes: Mapping[Subject, ReviewChanges]
) -> list[ReviewLine]:
    """Lines for whatever differs from this person's opinion so far, so that running a cell again writes nothing."""
    lines = []
    for subject, wanted in changes.items():
        opinions = known.get(subject) or Opinions()
        held = opinions.held_by(by)
        news = {name: value for name, value in wanted.items() if value != held[name]}
        if news.keys() & {"passed", "settles"} or (wanted.get("settles") and opinions.disputed):
            news.pop("settles", None)
            news |= {"passed": wanted["passed"]} | ({"settles": True} if wanted.get("settles") else {})
        if news:
            named = dict(zip(("case_id", "case", "reply"), subject, strict=True))
            lines.append({"workload": stored.workload, **named, "by": by, "time": now(), **news})
    return lines


def mark(stored: StoredRun, case_id: object, attempt: int | None, by: Reviewer, changes: ReviewChanges) -> None:
    wanted = dict.fromkeys(subjects_to_mark(stored, case_id, attempt), changes)
    append_reviews(stored, new_lines(stored, opinions_in(reviews_of(stored)), by, wanted))
