"""People's grades, kept in `runs/reviews.jsonl` so that they outlive any one run.

A line names a reply (`workload`, `case_id`, and the hashes `case` and `reply`), says who wrote it and when (`by`,
`time`), and sets any of that person's `passed`, `blind` (a grade given without seeing the grader's), `note` and `tags`.
Null withdraws a grade. `settles` beside `passed` overrules the grades that came before it.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeAlias

from filelock import FileLock

from evalkit.files import append_lines, explained, jsonl_bytes, read_lines, shown_path, write_atomically
from evalkit.graders.transcript import calls_of
from evalkit.hashing import digest
from evalkit.runs.store import resolve_runs_dir
from evalkit.runs.stored import Slot, StoredRun, case_fingerprint, is_reply
from evalkit.schema import (
    ReplyLine,
    ReviewLine,
)
from evalkit.types import Case, Reply
from evalkit.wording import listing

REVIEWS = "reviews.jsonl"
Subject: TypeAlias = tuple[str, str, str]
"""What a person graded: a case's id, its fingerprint and the reply's."""

_OPENED = "opened_copy_of"
_LOCK_WAIT_S = 10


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


def reviews_of(stored: StoredRun) -> list[ReviewLine]:
    """Every line for this run's workload, oldest first: those that came with it, then those written here."""
    if stored.sealed:
        return usable(stored, stored.reviews)
    own = read_lines(reviews_path(stored))[0]
    if stored.path is None:
        # An export is frozen: only grades given on the opened copy join it, not later ones on the original.
        own = [line for line in own if line.get(_OPENED) == stored.id]
    lines = usable(stored, own)
    if brought := usable(stored, _brought(stored)):
        known = set(map(line_identity, brought))
        lines = brought + [line for line in lines if line_identity(line) not in known]
    return lines


def applicable_reviews(stored: StoredRun, lines: Sequence[ReviewLine] | None = None) -> list[ReviewLine]:
    """Only the lines about this run's cases and replies as they now are. This is what an export holds."""
    lines = reviews_of(stored) if lines is None else usable(stored, lines)
    present = set(subjects(stored, (line["case_id"] for line in lines)).values())
    return [_portable(line) for line in lines if subject_in(line) in present]


def usable(stored: StoredRun, lines: Iterable[ReviewLine]) -> list[ReviewLine]:
    return [line for line in lines if line.get("workload") == stored.workload and _is_sound(line)]


def line_identity(line: ReviewLine) -> str:
    return digest(_portable(line))


def append_reviews(stored: StoredRun, lines: Sequence[ReviewLine]) -> int:
    """Save lines at once, or raise, and give their size in bytes. Two notebooks may be reviewing at the same time."""
    if not lines:
        return 0
    path = reviews_path(stored)
    saved = lines if stored.path else [line | {_OPENED: stored.id} for line in lines]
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
    """A sentence if some saved grades can't be read."""
    path = reviews_path(stored)
    lines, torn = read_lines(path) if stored.path else ([], [])
    if not torn and all(map(_is_sound, lines)):
        return []
    where = f" (line {listing(torn, limit=3)})" if torn else ""
    return [f"Part of {shown_path(path)} could not be read{where}, so a person's grade may be missing."]


def _brought(stored: StoredRun) -> list[ReviewLine]:
    return [*stored.reviews, *(read_lines(stored.path / REVIEWS)[0] if stored.path else ())]


def _portable(line: ReviewLine) -> ReviewLine:
    return {name: value for name, value in line.items() if name != _OPENED}


def _is_sound(line: ReviewLine) -> bool:
    tags = line.get("tags", [])
    return (
        all(isinstance(line.get(name), str) for name in ("case_id", "case", "reply", "time"))
        and all(isinstance(line.get(name), bool | None) for name in ("passed", "blind"))
        and isinstance(line.get("by"), str | None)
        and isinstance(line.get("note", ""), str)
        and isinstance(tags, list)
        and all(isinstance(tag, str) for tag in tags)
    )
