"""People's grades, kept in `runs/reviews.jsonl` so that they outlive any one run."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias, get_args

from filelock import FileLock

from evalkit.errors import EvalkitError
from evalkit.files import append_lines, explained, jsonl_bytes, read_lines, shown_path, write_atomically
from evalkit.folders import namesakes, sync_copies
from evalkit.graders.transcript import calls_of
from evalkit.hashing import digest
from evalkit.runs.logs import read_log
from evalkit.runs.people_ratings import on_scale
from evalkit.runs.reviewers import Reviewer, Spellings, adopted
from evalkit.runs.store import resolve_runs_dir
from evalkit.runs.stored import Slot, StoredRun, case_fingerprint
from evalkit.schema import (
    ReplyLine,
    ReviewLine,
    is_reply,
)
from evalkit.types import Case, Reply
from evalkit.validation import fits
from evalkit.wording import listing

REVIEWS = "reviews.jsonl"
Subject: TypeAlias = tuple[str, str, str]
"""What a person graded: a case's id, its fingerprint and the reply's."""

_LOCK_WAIT_S = 10
_GradeKey: TypeAlias = Literal["passed", "settles", "blind", "rating", "blind_rating", "scale", "drawn", "swayed"]
_LocalKey: TypeAlias = Literal["opened_copy_of", "asked", "account", "in_panel"]


def reply_fingerprint(reply: ReplyLine) -> str:
    """The same for the same words and tool calls, whichever run or attempt gave them."""
    calls = [[call.name, call.arguments] for call in calls_of(Reply.from_json(reply))]
    return digest([reply["text"], calls])


def subject_of(case: Case, reply: ReplyLine, prompt_columns: Sequence[str]) -> Subject:
    return case.id, case_fingerprint(case, prompt_columns), reply_fingerprint(reply)


def subject_in(line: ReviewLine) -> Subject:
    return line["case_id"], line["case"], line["reply"]


def subjects(stored: StoredRun, case_ids: Iterable[str]) -> dict[Slot, Subject]:
    """The subject of each reply to these cases."""
    wanted = set(case_ids)
    columns = stored.prompt_columns if wanted else []
    return {
        (case.id, attempt): subject_of(case, reply, columns)
        for case in stored.cases
        if case.id in wanted
        for attempt in range(1, stored.attempts + 1)
        if (reply := stored.replies.get((case.id, attempt))) and is_reply(reply)
    }


def reviews_path(stored: StoredRun) -> Path:
    """Where new grades go: beside the run's folder, or in the current folder's `runs/` if it has none."""
    return (stored.path.parent if stored.path else resolve_runs_dir(None)) / REVIEWS


class Subjects:
    """What a run's lines are about. Notes and tags are about the reply, so they outlast a corrected expected value."""

    def __init__(self, stored: StoredRun) -> None:
        self._stored = stored

    @cached_property
    def cases(self) -> dict[str, Case]:
        return {case.id: case for case in self._stored.cases}

    @cached_property
    def _columns(self) -> list[str]:
        return self._stored.prompt_columns

    def of(self, case: Case, reply: ReplyLine) -> Subject:
        return subject_of(case, reply, self._columns)

    def stamped(self, line: ReviewLine) -> ReviewLine:
        case = self.cases.get(line["case_id"])
        if case and has_remarks(line) and line["case"] == case_fingerprint(case, self._columns):
            return line | {"asked": self._asked(case)}
        return line

    def followed(self, line: ReviewLine) -> ReviewLine:
        """The line, or what still holds of it once the expected value has changed."""
        case = self.cases.get(line["case_id"]) if "asked" in line else None
        if case is None or line["case"] == (current := case_fingerprint(case, self._columns)):
            return line
        return remarks_in(line) | {"case": current} if line["asked"] == self._asked(case) else line

    def _asked(self, case: Case) -> str:
        return case_fingerprint(replace(case, expected=None), self._columns)


def has_remarks(line: ReviewLine) -> bool:
    return "note" in line or "tags" in line


def remarks_in(line: ReviewLine) -> ReviewLine:
    """Without its grades."""
    return _without(line, get_args(_GradeKey))


def reviews_of(stored: StoredRun, me: Reviewer = None, *, in_panel: bool = False) -> list[ReviewLine]:
    """Every line for this run's workload, oldest first: those that came with it, then those written here.

    Each person has one name in them. `me` is someone who is about to add to them.
    """
    scale = stored.scale
    if stored.sealed:
        return [on_scale(line, scale) for line in usable(stored, stored.reviews)]
    written = written_here(stored)
    lines = adopted(written, me, in_panel=in_panel)
    if brought := usable(stored, _brought(stored)):
        known = set(map(line_identity, brought))
        forms = zip(written, lines, strict=True)
        lines = brought + [line for raw, line in forms if known.isdisjoint(map(line_identity, (raw, line)))]
    spellings, about = Spellings([me]), Subjects(stored)
    return [about.followed(spellings.applied(on_scale(line, scale))) for line in lines]


def written_here(stored: StoredRun) -> list[ReviewLine]:
    """This run's lines in the runs folder, just as they stand there."""
    own = [line for line in read_log(reviews_path(stored), ReviewLine) if line["workload"] == stored.workload]
    # An export is frozen: only grades given on the opened copy join it, not later ones on the original.
    return own if stored.folder else [line for line in own if line.get("opened_copy_of") == stored.id]


class ReviewsState(NamedTuple):
    """Changes whenever a grade is saved, here or on another computer."""

    size: int
    changed_ns: int


def reviews_state(stored: StoredRun) -> ReviewsState:
    path, found = reviews_path(stored), []
    for file in (path, *sync_copies(path)):
        with suppress(OSError):
            found.append(file.stat())
    return ReviewsState(sum(file.st_size for file in found), sum(file.st_mtime_ns for file in found))


def applicable_reviews(stored: StoredRun, lines: Sequence[object] | None = None) -> list[ReviewLine]:
    """Only the lines about this run's cases and replies as they now are. This is what an export holds."""
    found = reviews_of(stored) if lines is None else usable(stored, lines)
    present = set(subjects(stored, (line["case_id"] for line in found)).values())
    return [_portable(line) for line in found if subject_in(line) in present]


def usable(stored: StoredRun, lines: Iterable[object]) -> list[ReviewLine]:
    return [line for line in lines if fits(line, ReviewLine) and line["workload"] == stored.workload]


def line_identity(line: ReviewLine) -> str:
    return digest(_portable(line))


def append_reviews(stored: StoredRun, lines: Sequence[ReviewLine]) -> int:
    """Save lines at once, or raise, and give their size in bytes. Two notebooks may be reviewing at the same time."""
    if not lines:
        return 0
    path = reviews_path(stored)
    if stored.folder and not path.parent.is_dir():
        raise EvalkitError(f"Nothing was saved. {_gone(path)}")
    saved = lines if stored.path else [line | {"opened_copy_of": stored.id} for line in lines]
    lock = path.parent / ".locks" / "reviews"
    with explained("save to", path):
        lock.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(lock, timeout=_LOCK_WAIT_S):
            append_lines(path, saved)
    return len(jsonl_bytes(saved))


def carry_over(source: StoredRun, regraded: StoredRun) -> None:
    """Keep the grades that came in a bundle with the run regraded from it, which has a folder of its own."""
    lines = applicable_reviews(regraded, [*_brought(regraded), *_brought(source)])
    if lines and regraded.path:
        distinct = {line_identity(line): line for line in lines}
        write_atomically(regraded.path / REVIEWS, jsonl_bytes(distinct.values()))


def review_damage(stored: StoredRun) -> list[str]:
    """Sentences on saved grades that can't be read, or that are not where they belong."""
    if stored.folder is None:
        return []
    path = reviews_path(stored)
    if not path.parent.is_dir():
        return [f"Any grades that people gave are not counted. {_gone(path)}"]
    copies, sentences = sync_copies(path), []
    for file in (path, *copies):
        lines, torn = read_lines(file)
        if torn or not all(fits(line, ReviewLine) for line in lines):
            where = f" (line {listing(torn, limit=3)})" if torn else ""
            sentences.append(
                f"Part of {shown_path(file)} could not be read{where}, so a person's grade may be missing."
            )
    for file in namesakes(path):
        counted = read_lines(path)[0] if file in copies else reviews_of(stored)
        if _adds_to(applicable_reviews(stored, counted), applicable_reviews(stored, read_lines(file)[0])):
            sentences.append(
                f"Grades in {shown_path(file)}, a sync tool's copy, are counted too. Keep that file."
                if file in copies
                else f"Grades in {shown_path(file)} are not counted. To take them in, give it to run.review().merge()."
            )
    return sentences


def _adds_to(counted: Sequence[ReviewLine], others: Sequence[ReviewLine]) -> bool:
    """Going by the reply and the time, since merging may have put a name to a line."""
    known = {(subject_in(line), line["time"]) for line in counted}
    return any((subject_in(line), line["time"]) not in known for line in others)


def _gone(path: Path) -> str:
    return (
        f"The folder {shown_path(path.parent)} has been moved, renamed or deleted. "
        "Put it back, or open the run where it is now with ek.load_run."
    )


def _brought(stored: StoredRun) -> list[ReviewLine]:
    return [*stored.reviews, *(read_log(stored.path / REVIEWS, ReviewLine) if stored.path else ())]


def _portable(line: ReviewLine) -> ReviewLine:
    return _without(line, get_args(_LocalKey))


def _without(line: ReviewLine, names: Iterable[_GradeKey | _LocalKey]) -> ReviewLine:
    rest = line.copy()
    for name in names:
        if name in rest:
            del rest[name]
    return rest
