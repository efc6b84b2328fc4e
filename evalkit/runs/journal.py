"""A run's folder, open for writing: each reply and grade is on disk as soon as it exists."""

import shutil
from pathlib import Path

from evalkit.errors import EvalkitError
from evalkit.files import append_lines, explained, json_bytes, rename_patiently, write_atomically
from evalkit.runs.plan import Plan
from evalkit.runs.record import blank_record
from evalkit.runs.store import read_files, read_run, tracked
from evalkit.runs.stored import (
    CALLS,
    GRADES,
    RECORD,
    REPLIES,
    LineReader,
    Slot,
    StoredRun,
    attachment_files,
    format_of,
    slot_of,
    to_files,
)
from evalkit.schema import AttemptLine, CallLine, GradeLine, Record, is_decided, is_reply
from evalkit.version import NewerFormat


def latest_folder(runs_dir: Path, plan_id: str) -> Path:
    """A plan's folder. There are several when users' own code gave other results on a later pass."""
    folder, number = runs_dir / plan_id, 2
    while (later := runs_dir / f"{plan_id}-{number}").exists():
        folder, number = later, number + 1
    return folder


def read_if_whole(folder: Path) -> StoredRun | None:
    try:
        return read_run(folder)
    except NewerFormat:
        raise
    except EvalkitError:
        return None


def salvage(folder: Path, plan: Plan) -> StoredRun:
    """What is left of a run that does not open. Its record and cases can be written again, so no reply is lost."""
    files = read_files(folder, RECORD, REPLIES, CALLS)
    reader = LineReader(files, format_of(files, folder.name))
    keys = {job.slot: job.key for job in plan.jobs}
    replies = {slot_of(line): line for line in reader.attempts() if keys.get(slot_of(line)) == line.get("key")}
    return StoredRun(blank_record(plan), plan.cases, replies, calls=reader.read(CALLS, CallLine))


class Journal:
    def __init__(self, plan: Plan, stored: StoredRun, folder: Path) -> None:
        self.stored = stored
        self.changed = False
        """Whether any reply or grade was added."""
        self._plan = plan
        self._folder = folder
        self._confirmed: set[Slot] = set()

    def write_all(self) -> None:
        """Write every file whole. A new folder takes its name last, so that a kill leaves no half-made run."""
        self.stored.record["id"] = self._folder.name
        target = self._folder if self._folder.exists() else self._folder.with_name(f".{self._folder.name}")
        files = to_files(self.stored) | attachment_files(self._plan.example_files)
        for name, content in files.items():
            write_atomically(target / name, content)
        if target != self._folder:
            with explained("save", self._folder):
                rename_patiently(target, self._folder)
        self.stored.folder, self.stored.damage = tracked(self._folder), []

    def write_record(self, record: Record) -> None:
        write_atomically(self._folder / RECORD, json_bytes(record, indent=2))
        self.stored.record = record

    def discard(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def add_call(self, line: CallLine) -> None:
        append_lines(self._folder / CALLS, [line])
        self.stored.calls.append(line)

    def add_reply(self, line: AttemptLine) -> AttemptLine:
        """Store a reply or an error, and return the line that now stands for its slot."""
        slot = slot_of(line)
        earlier = self.stored.replies.get(slot)
        if is_reply(earlier):
            if all(earlier.get(part) == line.get(part) for part in ("text", "messages", "state", "finish_reason")):
                return earlier
            self._branch()
        append_lines(self._folder / REPLIES, [line])
        self.stored.replies[slot] = line
        self.changed = True
        return line

    def add_grade(self, line: GradeLine) -> None:
        slot = slot_of(line)
        earlier = self.stored.grades.get(slot)
        if earlier is not None and _verdict(earlier) == _verdict(line):
            self._confirmed.add(slot)
            return
        if earlier is not None and _overturns(earlier, line):
            self._branch()
        append_lines(self._folder / GRADES, [line])
        self.stored.grades[slot] = line
        self.changed = True
        self._confirmed.add(slot)

    def _branch(self) -> None:
        """Users' own code has changed a result. Leave the earlier run as it is, and go on in a new one."""
        earlier = self._folder.name
        number = int(earlier.removeprefix(self._plan.id).lstrip("-") or 1) + 1
        self._folder = self._folder.with_name(f"{self._plan.id}-{number}")
        stored = self.stored
        stored.grades = {slot: line for slot, line in stored.grades.items() if slot in self._confirmed}
        if self._plan.toolbox.executes:
            stored.replies = {slot: line for slot, line in stored.replies.items() if slot in self._confirmed}
        stored.record = stored.record | {"complete": False, "score": None, "branched_from": earlier}
        self.write_all()


def _verdict(grade: GradeLine) -> list[object]:
    return [grade["outcome"], grade["cause"], [(g["passed"], g["score"]) for g in grade["grades"]]]


def _overturns(earlier: GradeLine, later: GradeLine) -> bool:
    """A grader that broke before and works now only fills a gap."""
    pairs = zip(earlier["grades"], later["grades"], strict=False)
    return any(is_decided(a) and (a["passed"], a["score"]) != (b["passed"], b["score"]) for a, b in pairs)
