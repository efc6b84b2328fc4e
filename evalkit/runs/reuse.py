"""Finding replies that were paid for already, in any run of the same folder."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from pathlib import Path

from evalkit.errors import EvalkitError
from evalkit.models.base import Completion, Responder
from evalkit.runs.plan import Job
from evalkit.runs.store import TRIES, read_files, records_mentioning
from evalkit.runs.stored import CALLS, REPLIES, Slot, StoredRun, is_reply, sound_lines
from evalkit.types import Json, Reply

_KEY = re.compile(rb'"key": ?"([\w:/]+)"')


def reusable_replies(runs_dir: Path, responder: str, jobs: Sequence[Job], own: StoredRun) -> dict[Slot, Json]:
    """A stored reply for as many of these jobs as have one. No call answers two jobs of one run."""
    wanted = {job.key for job in jobs}
    taken = {line.get("call_id") for line in own.replies.values()}
    offers: dict[str, list[Json]] = defaultdict(list)
    for line in _stored_lines(runs_dir, responder, REPLIES, wanted):
        if line["key"] in wanted:
            offers[line["key"]].append(line)
    by_case = {(line["key"], line["case_id"]): line for lines in offers.values() for line in reversed(lines)}
    found: dict[Slot, Json] = {}

    def take(job: Job, line: Json | None) -> None:
        if line is not None and line.get("call_id") not in taken:
            taken.add(line.get("call_id"))
            found[job.slot] = line | {"case_id": job.case.id}

    # Where cases ask the same, each keeps its own reply before any is handed to a case with a new id.
    for job in jobs:
        take(job, by_case.get((job.key, job.case.id)))
    for job in jobs:
        while job.slot not in found and offers[job.key]:
            take(job, offers[job.key].pop())
    return found


def reusable_calls(runs_dir: Path, responder: str) -> dict[str, Json]:
    """Judges' verdicts and agents' steps, by key."""
    return {line["key"]: line for line in _stored_lines(runs_dir, responder, CALLS)}


def reprice(line: Json, responder: Responder) -> Json:
    """The price is in no key, so a stored reply takes the one given now."""
    cost = responder.cost_of(Completion(Reply.from_json(line), extra=line.get("extra", {})))
    if cost is not None:
        line["cost_usd"] = cost
    return line


def _stored_lines(runs_dir: Path, responder: str, name: str, keys: Set[str] | None = None) -> Iterator[Json]:
    """A responder's replies in every run. A file that has none of the `keys` is not even parsed."""
    main = runs_dir.parent if runs_dir.name == TRIES else runs_dir
    for folder, _ in (*records_mentioning(main, responder), *records_mentioning(main / TRIES, responder)):
        with suppress(EvalkitError):  # One unreadable run must not stop another.
            files = read_files(folder, name)
            if keys is not None and keys.isdisjoint(map(bytes.decode, _KEY.findall(files.get(name, b"")))):
                continue
            for line in sound_lines(files, name, []):
                if is_reply(line) and isinstance(line.get("key"), str):
                    yield {"reused_from": folder.name} | line
