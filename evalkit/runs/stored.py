"""A run as plain data, and the files that hold it. A folder, a bundle and an imported log all become one of these."""

import json
import mimetypes
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from evalkit.bulk import in_bulk
from evalkit.errors import EvalkitError
from evalkit.files import json_bytes, jsonl_bytes, parse_lines
from evalkit.hashing import digest, digest_bytes, short
from evalkit.schema import (
    AttemptLine,
    CallLine,
    GradeLine,
    Place,
    Record,
    ReviewLine,
)
from evalkit.schema import is_reply as is_reply
from evalkit.types import Attachment, Case, Json
from evalkit.version import check_format
from evalkit.wording import listing
from evalkit.workload.spec import prompt_columns

Slot: TypeAlias = tuple[str, int]
"""A case's id and an attempt, counted from 1."""

RECORD, CASES, REPLIES, GRADES, CALLS = "record.json", "cases.jsonl", "replies.jsonl", "grades.jsonl", "calls.jsonl"
FILES = "files"
ELEVEN_VALUES = (
    *("model", "endpoint", "time", "sampling", "budget", "system_prompt"),
    *("harness", "retries", "task_set", "graders", "usage"),
)
_MOST_ROWS = 5_000_000


@dataclass
class StoredRun:
    record: Record
    cases: list[Case]
    replies: dict[Slot, AttemptLine] = field(default_factory=dict)
    grades: dict[Slot, GradeLine] = field(default_factory=dict)
    calls: list[CallLine] = field(default_factory=list)
    """Calls made on the way to a reply or a grade: an agent's steps and a judge's verdicts."""
    path: Path | None = None
    """The run's folder, if it has one."""
    reviews: list[ReviewLine] = field(default_factory=list)
    """People's grades that came with it, in a bundle."""
    sealed: bool = False
    """Being exported or verified: only the people's grades in `reviews` count, whatever was marked on this computer."""
    damage: list[str] = field(default_factory=list)
    """What could not be read, in words."""

    @property
    def id(self) -> str:
        return self.record["id"]

    @property
    def workload(self) -> str:
        return self.record["workload"]

    @property
    def attempts(self) -> int:
        return self.record["harness"]["attempts"]

    @property
    def slots(self) -> list[Slot]:
        attempts = range(1, self.attempts + 1)
        return [(case.id, attempt) for case in self.cases for attempt in attempts]

    @property
    def complete(self) -> bool:
        """Whether every attempt has a graded reply or an error."""
        return all(slot in self.grades or "error" in self.replies.get(slot, ()) for slot in self.slots)

    @property
    def prompt_columns(self) -> list[str]:
        system = self.record.get("system_prompt") or {}
        return prompt_columns(self.record["harness"].get("prompt"), system.get("text"), self.cases)


def case_fingerprint(case: Case, columns: Sequence[str]) -> str:
    """Changes with whatever makes it another case, for comparing and for people's grades. `columns`: the prompt's."""
    read = {column: case.fields.get(column) for column in columns if column in case.fields and column not in case.files}
    return digest([case.input, case.expected, case.choices, read, sorted(file.digest for file in case.files.values())])


def slot_of(line: Place) -> Slot:
    return line["case_id"], line["attempt"]


def attachment_files(files: Iterable[Attachment]) -> dict[str, bytes]:
    """Attachments by their place in a run's folder."""
    return {
        f"{FILES}/{short(file.digest, 24)}{mimetypes.guess_extension(file.media_type) or ''}": file.content
        for file in files
        if file.content is not None
    }


def to_files(stored: StoredRun) -> dict[str, bytes]:
    slots = stored.slots
    files = {
        RECORD: json_bytes(stored.record, indent=2),
        CASES: jsonl_bytes(case.to_json() for case in stored.cases),
        REPLIES: jsonl_bytes(stored.replies[slot] for slot in slots if slot in stored.replies),
        GRADES: jsonl_bytes(stored.grades[slot] for slot in slots if slot in stored.grades),
    }
    if stored.calls:
        files[CALLS] = jsonl_bytes(stored.calls)
    return files | attachment_files(file for case in stored.cases for file in case.files.values())


def parse_record(content: bytes, what: str) -> Record:
    """`what` names the run in messages."""
    try:
        record = json.loads(content)
    except (ValueError, RecursionError):
        raise damaged(what, RECORD) from None
    if not isinstance(record, dict):
        raise damaged(what, RECORD)
    check_format(record.get("format"), what)
    harness = record.get("harness")
    attempts = harness.get("attempts") if isinstance(harness, dict) else None
    named = isinstance(record.get("id"), str) and isinstance(record.get("workload"), str)
    shaped = all(isinstance(record.get(key), (list if key == "graders" else dict) | None) for key in ELEVEN_VALUES)
    if not (named and shaped and type(attempts) is int and attempts >= 1):
        raise damaged(what, RECORD)
    return record


@in_bulk()
def from_files(files: Mapping[str, bytes], what: str) -> StoredRun:
    """The inverse of `to_files`. A damaged reply or grade is left out and reported; the last line for a slot wins."""
    for name in (RECORD, CASES):
        if name not in files:
            raise EvalkitError(f"{what} has no {name}, so it is not a whole evalkit run.")
    record = parse_record(files[RECORD], what)
    stored = StoredRun(record, _parse_cases(files, record, what))
    if len(stored.cases) * stored.attempts > _MOST_ROWS:
        raise EvalkitError(f"{what} claims more than {_MOST_ROWS:,} results, which is more than evalkit opens.")
    stored.replies = {slot_of(line): line for line in sound_lines(files, REPLIES, stored.damage)}
    for line in sound_lines(files, GRADES, stored.damage):
        reply = stored.replies.get(slot_of(line))
        # A grade belongs to one reply, and must not pass to another that later took its place.
        if reply is not None and is_reply(reply) and reply.get("call_id") == line.get("call_id"):
            stored.grades[slot_of(line)] = line
    stored.calls = sound_lines(files, CALLS, stored.damage)
    return stored


def sound_lines(files: Mapping[str, bytes], name: str, damage: list[str]) -> list[Json]:
    """The lines of one file that can be used, adding a sentence to `damage` if any can't."""
    lines, torn = parse_lines(files.get(name, b""))
    sound = [line for line in lines if _is_sound(line, name)]
    if torn or len(sound) < len(lines):
        where = f" (line {listing(torn, limit=3)})" if torn else ""
        damage.append(f"Part of {name} could not be read{where} and was left out.")
    return sound


def _is_sound(line: Json, name: str) -> bool:
    if not (isinstance(line.get("case_id"), str) and type(line.get("attempt")) is int):
        return False
    if name == GRADES:
        return line.get("outcome") in ("pass", "fail", "ungraded", "pending")
    return isinstance(line["error"], dict) if "error" in line else isinstance(line.get("text"), str)


def _parse_cases(files: Mapping[str, bytes], record: Json, what: str) -> list[Case]:
    lines, torn = parse_lines(files[CASES])
    task_set = record.get("task_set") or {}
    contents = {digest_bytes(content): content for name, content in files.items() if name.startswith(f"{FILES}/")}
    try:
        cases = [Case.from_json(line, task_set.get("columns"), contents) for line in lines]
    except (KeyError, TypeError, AttributeError):
        raise damaged(what, CASES) from None
    shaped = all(
        isinstance(c.id, str) and isinstance(c.input, str | list) and isinstance(c.fields, dict) for c in cases
    )
    if torn or not shaped or task_set.get("count") not in (None, len(cases)):
        raise damaged(what, CASES)
    return cases


def damaged(what: str, name: str) -> EvalkitError:
    return EvalkitError(
        f"{what} is damaged: its {name} can't be read. Restore it from a copy, or run the workload again, "
        "which keeps every reply that is still readable."
    )
