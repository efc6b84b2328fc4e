"""Writing down a person's grade, note or tags."""

from collections.abc import Iterable, Mapping
from typing import Any, Final

from evalkit.errors import EvalkitError
from evalkit.files import now
from evalkit.runs.opinions import Opinions, Reviewer, opinions_in
from evalkit.runs.record import chosen_name
from evalkit.runs.reviews import (
    ReviewsState,
    Subject,
    append_reviews,
    reviews_of,
    reviews_state,
    subject_in,
    subject_of,
)
from evalkit.runs.stored import StoredRun
from evalkit.schema import (
    ReviewChanges,
    ReviewLine,
    is_reply,
)
from evalkit.types import Case
from evalkit.wording import count, did_you_mean

_CHANGES: Final = ("passed", "settles", "blind", "note", "tags")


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
    listed = list(tags) if isinstance(tags, Iterable) and not isinstance(tags, str) else [tags]
    words = [tag for tag in listed if isinstance(tag, str)]
    if len(words) < len(listed):
        raise EvalkitError(f"tags must be a list of words, such as tags=['made-up policy'], not {tags!r}.")
    return list(dict.fromkeys(filter(None, (" ".join(tag.split()) for tag in words))))


def case_in(stored: StoredRun, case_id: object) -> Case:
    return Marker(stored).case(case_id)


def subjects_to_mark(stored: StoredRun, case_id: object, attempt: int | None) -> list[Subject]:
    return Marker(stored).subjects(case_id, attempt)


class Marker:
    """Saves grades of one run. One more costs the same however many cases and grades there are."""

    def __init__(self, stored: StoredRun) -> None:
        self._stored = stored
        self._cases = {case.id: case for case in stored.cases}
        self._prompt_columns = stored.prompt_columns
        self._opinions: dict[Subject, Opinions] = {}
        self._read_at: ReviewsState | None = None

    def case(self, case_id: object) -> Case:
        wanted = str(case_id)
        if wanted not in self._cases:
            raise EvalkitError(f"This run has no case '{wanted}'. {did_you_mean(wanted, self._cases)}")
        return self._cases[wanted]

    def subjects(self, case_id: object, attempt: int | None) -> list[Subject]:
        """One attempt's reply, or each different reply to the case."""
        stored, case = self._stored, self.case(case_id)
        attempts = range(1, stored.attempts + 1)
        if attempt is not None and (isinstance(attempt, bool) or attempt not in attempts):
            made = count(stored.attempts, "attempt")
            raise EvalkitError(f"There is no attempt {attempt!r}. This run made {made} at each case, counted from 1.")
        lines = (stored.replies.get((case.id, number)) for number in attempts if attempt in (None, number))
        found = [subject_of(case, line, self._prompt_columns) for line in lines if is_reply(line)]
        if not found:
            which = f"Case '{case.id}'" if attempt is None else f"Attempt {attempt} at case '{case.id}'"
            raise EvalkitError(
                f"{which} has no reply, so there is nothing to grade. Run the workload again to get one."
            )
        return list(dict.fromkeys(found))

    def mark(self, case_id: object, attempt: int | None, by: Reviewer, changes: ReviewChanges) -> None:
        wanted = dict.fromkeys(self.subjects(case_id, attempt), changes)
        before = reviews_state(self._stored)
        if before != self._read_at:
            self._opinions = opinions_in(reviews_of(self._stored))
        lines = new_lines(self._stored, self._opinions, by, wanted)
        written = append_reviews(self._stored, lines)
        for line in lines:
            self._opinions.setdefault(subject_in(line), Opinions()).take(line)
        after = reviews_state(self._stored)
        # If the file grew by more than these lines, someone else has written too.
        self._read_at = after if after.size == before.size + written else None


def new_lines(
    stored: StoredRun, known: Mapping[Subject, Opinions], by: Reviewer, changes: Mapping[Subject, ReviewChanges]
) -> list[ReviewLine]:
    """Lines for whatever differs from this person's opinion so far, so that running a cell again writes nothing."""
    lines: list[ReviewLine] = []
    for (case_id, case, reply), wanted in changes.items():
        if news := _news(wanted, known.get((case_id, case, reply)) or Opinions(), by):
            line = ReviewLine(workload=stored.workload, case_id=case_id, case=case, reply=reply, by=by, time=now())
            lines.append({**line, **news})
    return lines


def _news(wanted: ReviewChanges, opinions: Opinions, by: Reviewer) -> ReviewChanges:
    held, news = opinions.held_by(by), wanted.copy()
    for name in _CHANGES:
        if name in wanted and wanted[name] == held[name]:
            del news[name]
    if news.keys() & {"passed", "settles"} or (wanted.get("settles") and opinions.disputed):
        news.pop("settles", None)
        news["passed"] = wanted["passed"]
        if wanted.get("settles"):
            news["settles"] = True
    return news
