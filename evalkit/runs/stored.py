"""A run as plain data, and the files that hold it. A folder, a bundle and an imported log all become one of these."""

import json
import mimetypes
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias, TypeGuard, TypeVar

from evalkit import version
from evalkit.bulk import in_bulk
from evalkit.errors import EvalkitError
from evalkit.files import json_bytes, jsonl_bytes, parse_lines
from evalkit.folders import TrackedFolder
from evalkit.hashing import digest, digest_bytes, short
from evalkit.runs.migrations import migrated
from evalkit.scale import Scale, recorded_scale
from evalkit.schema import (
    WITHHELD,
    AttemptLine,
    CallLine,
    CaseLine,
    ErrorLine,
    GradeLine,
    Place,
    Record,
    ReplyLine,
    ReviewLine,
    is_reply,
)
from evalkit.types import Attachment, Case, Json
from evalkit.validation import fits_in_outline
from evalkit.wording import listing
from evalkit.workload.spec import prompt_columns

T = TypeVar("T")
Slot: TypeAlias = tuple[str, int]
"""A case's id and an attempt, counted from 1."""

RECORD, CASES, REPLIES, GRADES, CALLS = "record.json", "cases.jsonl", "replies.jsonl", "grades.jsonl", "calls.jsonl"
FILES = "files"
_MOST_ROWS = 5_000_000


@dataclass
class StoredRun:
    record: Record
    cases: list[Case]
    replies: dict[Slot, AttemptLine] = field(default_factory=dict)
    grades: dict[Slot, GradeLine] = field(default_factory=dict)
    calls: list[CallLine] = field(default_factory=list)
    """Calls made on the way to a reply or a grade: an agent's steps and a judge's verdicts."""
    folder: TrackedFolder | None = None
    reviews: list[ReviewLine] = field(default_factory=list)
    """People's grades that came with it, in a bundle."""
    sealed: bool = False
    """Being exported or verified: only the people's grades in `reviews` count, whatever was marked on this computer."""
    damage: list[str] = field(default_factory=list)
    """What could not be read, in words."""

    @property
    def path(self) -> Path | None:
        """The run's folder, if it has one."""
        return self.folder.path if self.folder else None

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
    def scale(self) -> Scale | None:
        return recorded_scale(self.record.get("scale"))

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
        system = self.record["system_prompt"]
        return prompt_columns(self.record["harness"]["prompt"], system["text"] if system else None, self.cases)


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
    return _record_and_format(content, what)[0]


def format_of(files: Mapping[str, bytes], what: str) -> int:
    """The format of a run's lines. Without a readable record they are tried as today's. Raises `NewerFormat`."""
    try:
        return _record_and_format(files.get(RECORD, b""), what)[1]
    except version.NewerFormat:
        raise
    except EvalkitError:
        return version.FORMAT


def _record_and_format(content: bytes, what: str) -> tuple[Record, int]:
    try:
        found = json.loads(content)
    except (ValueError, RecursionError):
        raise damaged(what, RECORD) from None
    if not isinstance(found, dict):
        raise damaged(what, RECORD)
    version.check_format(found.get("format"), what)
    written_in = found["format"]
    record = migrated([found], RECORD, written_in)[0] | {"format": version.FORMAT}
    if not fits_in_outline(record, Record) or record["harness"]["attempts"] < 1:
        raise damaged(what, RECORD)
    return record, written_in


@in_bulk()
def from_files(files: Mapping[str, bytes], what: str) -> StoredRun:
    """The inverse of `to_files`. A damaged reply or grade is left out and reported; the last line for a slot wins."""
    for name in (RECORD, CASES):
        if name not in files:
            raise EvalkitError(f"{what} has no {name}, so it is not a whole evalkit run.")
    record, written_in = _record_and_format(files[RECORD], what)
    reader = LineReader(files, written_in)
    lines = reader.read(CASES, CaseLine)
    if reader.damage or len(lines) != record["task_set"]["count"]:
        raise damaged(what, CASES)
    if len(lines) * record["harness"]["attempts"] > _MOST_ROWS:
        raise EvalkitError(f"{what} claims more than {_MOST_ROWS:,} results, which is more than evalkit opens.")
    contents = _attachment_contents(files, lines)
    stored = StoredRun(record, [Case.from_json(line, record["task_set"]["columns"], contents) for line in lines])
    stored.replies = {slot_of(line): line for line in reader.attempts()}
    for line in reader.read(GRADES, GradeLine):
        reply = stored.replies.get(slot_of(line))
        # A grade belongs to one reply, and must not pass to another that later took its place.
        if is_reply(reply) and reply.get("call_id") == line["call_id"]:
            stored.grades[slot_of(line)] = line
    stored.calls = reader.read(CALLS, CallLine)
    stored.damage = reader.damage + ([] if "export" in record else _lost_attachments(stored.cases))
    return stored


@dataclass
class LineReader:
    """Gives the lines of a run's files that can be used, and keeps a sentence on each file that has others."""

    files: Mapping[str, bytes]
    written_in: int
    damage: list[str] = field(default_factory=list)

    def read(self, name: str, kind: type[T]) -> list[T]:
        return self._sound(name, lambda lines: [line for line in lines if fits_in_outline(line, kind)])

    def attempts(self) -> list[AttemptLine]:
        return self._sound(REPLIES, lambda lines: [line for line in lines if _is_attempt(line)])

    def _sound(self, name: str, sift: Callable[[list[Json]], list[T]]) -> list[T]:
        lines, torn = parse_lines(self.files.get(name, b""))
        sound = sift(migrated(lines, name, self.written_in))
        if torn or len(sound) < len(lines):
            where = f" (line {listing(torn, limit=3)})" if torn else ""
            self.damage.append(f"Part of {name} could not be read{where} and was left out.")
        return sound


def _is_attempt(line: Json) -> TypeGuard[AttemptLine]:
    return fits_in_outline(line, ErrorLine) if "error" in line else fits_in_outline(line, ReplyLine)


def _attachment_contents(files: Mapping[str, bytes], lines: Sequence[CaseLine]) -> dict[str, bytes]:
    """By digest. Git or an editor may have given a text file CRLF or a byte-order mark since it was stored."""
    contents = {digest_bytes(content): content for name, content in files.items() if name.startswith(f"{FILES}/")}
    wanted = {file["digest"] for line in lines if "files" in line for file in line["files"].values()}
    changed = (content for found, content in contents.items() if found not in wanted)
    restored = (content.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n") for content in changed)
    return {digest_bytes(content): content for content in restored} | contents


def _lost_attachments(cases: Sequence[Case]) -> list[str]:
    lost = {file.name for case in cases for file in case.files.values() if file.content is None} - {WITHHELD}
    if not lost:
        return []
    return [
        f"Missing or changed in the run's {FILES} folder, and so left out: {listing(sorted(lost), limit=3)}. "
        "Running the workload again restores attachments."
    ]


def damaged(what: str, name: str) -> EvalkitError:
    return EvalkitError(
        f"{what} is damaged: its {name} can't be read. Restore it from a copy, or run the workload again, "
        "which keeps every reply that is still readable."
    )
