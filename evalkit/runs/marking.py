"""Writing down a person's grade, note or tags."""

from collections.abc import Iterable, Mapping
from typing import Any, Final

from evalkit.cases.cells import read_tags
from evalkit.errors import EvalkitError
from evalkit.files import now
from evalkit.runs.opinions import Opinions, Reviewer, opinions_in
from evalkit.runs.people_ratings import RATED, rated
from evalkit.runs.record import chosen_name
from evalkit.runs.reviewers import Spellings, adopted, signed
from evalkit.runs.reviews import (
    ReviewsState,
    Subject,
    Subjects,
    append_reviews,
    has_remarks,
    remarks_in,
    reviews_of,
    reviews_state,
    subject_in,
    written_here,
)
from evalkit.runs.stored import StoredRun
from evalkit.scale import Scale, as_number
from evalkit.schema import (
    ReviewChanges,
    ReviewLine,
    is_reply,
)
from evalkit.types import Case
from evalkit.wording import count, did_you_mean

_CHANGES: Final = ("passed", "settles", "blind", "rating", "blind_rating", "note", "tags")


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


def checked_mark(passed: object, rating: object, scale: Scale | None, note: object, tags: object) -> ReviewChanges:
    """As `checked_changes`, where a rating may stand in for `passed`, which is then `...`."""
    if passed is ... and rating is None:
        wanted = f"a rating from {scale}, as in rating={scale.high}, or True or False" if scale else "True or False"
        raise EvalkitError(f"Give your grade after the case's id: {wanted}. None withdraws a grade.")
    if scale and as_number(passed) not in (None, 0, 1):
        raise EvalkitError(f"Give a rating by its name, as in rating={passed}.")
    changes = checked_changes(None if passed is ... else passed, note, tags)
    if rating is None:
        return changes
    grade = rated(rating, scale)
    if changes["passed"] not in (None, grade["passed"]):
        raise EvalkitError(f"A rating of {rating} is a {'pass' if grade['passed'] else 'fail'}. Give the rating alone.")
    return changes | grade


def clean_tags(tags: object) -> list[str]:
    """From a list, or from text with commas between them."""
    tags = read_tags(tags) if isinstance(tags, str) else tags
    listed = list(tags) if isinstance(tags, Iterable) else [tags]
    words = [tag for tag in listed if isinstance(tag, str)]
    if len(words) < len(listed):
        raise EvalkitError(f"tags must be a list of words, such as tags=['made-up policy'], not {tags!r}.")
    return list(dict.fromkeys(filter(None, (" ".join(tag.split()) for tag in words))))


def subjects_to_mark(stored: StoredRun, case_id: object, attempt: int | None) -> list[Subject]:
    return Marker(stored).subjects(case_id, attempt)


class Marker:
    """Saves grades of one run. One more costs the same however many cases and grades there are."""

    def __init__(self, stored: StoredRun) -> None:
        self._stored = stored
        self._about = Subjects(stored)
        self._spelt = Spellings()
        self._read_for: set[Reviewer] = set()
        """Those for whom the opinions hold: a name may adopt the unnamed grades given since it was last used."""
        self._opinions: dict[Subject, Opinions] = {}
        self._read_at: ReviewsState | None = None

    def case(self, case_id: object) -> Case:
        wanted = str(case_id)
        if wanted not in self._about.cases:
            raise EvalkitError(f"This run has no case '{wanted}'. {did_you_mean(wanted, self._about.cases)}")
        return self._about.cases[wanted]

    def subjects(self, case_id: object, attempt: int | None) -> list[Subject]:
        """One attempt's reply, or each different reply to the case."""
        stored, case = self._stored, self.case(case_id)
        attempts = range(1, stored.attempts + 1)
        if attempt is not None and (isinstance(attempt, bool) or attempt not in attempts):
            made = count(stored.attempts, "attempt")
            raise EvalkitError(f"There is no attempt {attempt!r}. This run made {made} at each case, counted from 1.")
        lines = (stored.replies.get((case.id, number)) for number in attempts if attempt in (None, number))
        found = [self._about.of(case, line) for line in lines if is_reply(line)]
        if not found:
            which = f"Case '{case.id}'" if attempt is None else f"Attempt {attempt} at case '{case.id}'"
            raise EvalkitError(
                f"{which} has no reply, so there is nothing to grade. Run the workload again to get one."
            )
        return list(dict.fromkeys(found))

    def mark(self, case_id: object, attempt: int | None, by: Reviewer, changes: ReviewChanges) -> str:
        """Gives a sentence if earlier grades have now become this person's."""
        stored, wanted = self._stored, dict.fromkeys(self.subjects(case_id, attempt), changes)
        before, sentence = reviews_state(stored), ""
        if before != self._read_at:
            self._read_for = set()
        if by not in self._read_for:
            known, sentence = reviews_of(stored, by), adoption_sentence(stored, by)
            self._opinions, self._spelt = opinions_in(known), Spellings(line["by"] for line in known)
        news = new_lines(stored, self._opinions, self._spelt(by), wanted)
        lines = [self._about.stamped(signed(line, in_panel=False)) for line in news]
        written = append_reviews(stored, lines)
        for line in lines:
            self._opinions.setdefault(subject_in(line), Opinions()).take(line)
        self._read_for = self._read_for | {by} if by else {by}
        after = reviews_state(stored)
        # If the file grew by more than these lines, someone else has written too.
        self._read_at = after if after.size == before.size + written and (lines or not sentence) else None
        return sentence if lines else ""


def adoption_sentence(stored: StoredRun, by: Reviewer, *, in_panel: bool = False) -> str:
    """What giving this name does to the grades that were given without one."""
    if by is None or stored.sealed:
        return ""
    written = written_here(stored)
    names = zip(adopted(written, None), adopted(written, by, in_panel=in_panel), strict=True)
    replies = len({subject_in(line) for line, named in names if line["by"] != named["by"]})
    said = f"What was said here without a name, of {count(replies, 'reply', 'replies')},"
    return f"{said} counts as {by}'s from now on." if replies else ""


def new_lines(
    stored: StoredRun,
    known: Mapping[Subject, Opinions],
    by: Reviewer,
    changes: Mapping[Subject, ReviewChanges],
    time: str | None = None,
) -> list[ReviewLine]:
    """Lines for whatever differs from this person's opinion so far, so that running a cell again writes nothing."""
    lines: list[ReviewLine] = []
    time = time or now()
    for (case_id, case, reply), wanted in changes.items():
        opinions = known.get((case_id, case, reply)) or Opinions()
        if news := _news(_allowed(wanted, opinions, by), opinions, by):
            line = ReviewLine(workload=stored.workload, case_id=case_id, case=case, reply=reply, by=by, time=time)
            if news.keys() & {"rating", "blind_rating"} and (scale := stored.scale):
                line["scale"] = list(scale.ends)
            if news.get("blind") is not None and by in opinions.saw_verdict:
                line["swayed"] = True
            lines.append({**line, **news})
    return lines


def keep_remarks(stored: StoredRun, case_id: str) -> None:
    """Before a correction: say again the notes and tags that came without the hash by which they would outlast it."""
    about = Subjects(stored)
    remarks = [line for line in reviews_of(stored) if line["case_id"] == case_id and has_remarks(line)]
    stamped = [about.stamped(remarks_in(line)) for line in remarks]
    if any("asked" in new and "asked" not in old for old, new in zip(remarks, stamped, strict=True)):
        append_reviews(stored, stamped)


def _allowed(wanted: ReviewChanges, opinions: Opinions, by: Reviewer) -> ReviewChanges:
    """Without a change to a fixed blind grade, and naming a sample only for a blind grade that is not yet in it."""
    allowed = wanted.copy()
    if by in opinions.fixed:
        allowed.pop("blind", None)
        allowed.pop("blind_rating", None)
    samples = opinions.drawn.get(by, set())
    from_the_release = by in opinions.blind and not samples and allowed.get("blind") in (None, opinions.blind[by])
    if allowed.get("blind", opinions.blind.get(by)) is None or allowed.get("drawn") in samples or from_the_release:
        allowed.pop("drawn", None)
    return allowed


def _news(wanted: ReviewChanges, opinions: Opinions, by: Reviewer) -> ReviewChanges:
    held, news = opinions.held_by(by), wanted.copy()
    for name in _CHANGES:
        if name in wanted and wanted[name] == held[name]:
            del news[name]
    for grade, rating in RATED.items():
        if rating in news:
            news[grade] = wanted[grade]
    if news.keys() & {"passed", "settles"} or (wanted.get("settles") and opinions.disputed):
        news.pop("settles", None)
        news["passed"] = wanted["passed"]
        if wanted.get("settles"):
            news["settles"] = True
    for grade, rating in RATED.items():  # A line's grade replaces the earlier rating too.
        news.pop(rating, None)
        if grade in news and wanted.get(rating) is not None:
            news[rating] = wanted[rating]
    return news
