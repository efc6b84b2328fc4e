"""Finding replies that were paid for already, in any run of the same folder."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from statistics import fmean
from typing import TypeVar

from evalkit.folders import sync_copies
from evalkit.models.base import Completion, Responder
from evalkit.models.raw_reply import fault_in
from evalkit.runs.logs import with_sync_copies
from evalkit.runs.plan import Job, Plan
from evalkit.runs.store import TRIES, all_folders
from evalkit.runs.stored import CALLS, RECORD, REPLIES, LineReader, Slot, StoredRun, format_of
from evalkit.schema import CallFacts, CallLine, ReplyLine, is_reply
from evalkit.types import Reply
from evalkit.validation import fits_in_outline
from evalkit.version import NewerFormat
from evalkit.wording import count

_REPLIES_MEASURED = 200
_KEY = re.compile(rb'"key": ?"([\w:/]+)"')
_RESPONDERS = re.compile(rb'"responders":\s*\[[\w\s:,"]*\]')

Line = TypeVar("Line", bound=ReplyLine)


def reusable_replies(runs_dir: Path, responder: str, jobs: Sequence[Job], own: StoredRun) -> dict[Slot, ReplyLine]:
    """A stored reply for as many of these jobs as have one. No call answers two jobs of one run."""
    wanted = {job.key for job in jobs}
    taken = {line.get("call_id") for line in own.replies.values()}
    offers: dict[str, list[ReplyLine]] = defaultdict(list)
    for line in _stored_lines(runs_dir, responder, REPLIES, ReplyLine, wanted):
        if line["key"] in wanted:
            offers[line["key"]].append(line)
    for key, lines in offers.items():  # A fault is offered only where nothing else is, so that the run can tell of it.
        offers[key] = [line for line in lines if not fault_in(line)] or lines
    by_case = {(line["key"], line["case_id"]): line for lines in offers.values() for line in reversed(lines)}
    found: dict[Slot, ReplyLine] = {}

    def take(job: Job, line: ReplyLine | None) -> None:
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


def why_not_reused(runs_dir: Path, plan: Plan) -> list[str]:
    """For stored replies that a user would expect to be reused."""
    keys, responder = plan.former_keys, plan.setup["keys"]["responders"][:1]
    lines = _stored_lines(runs_dir, responder[0], REPLIES, ReplyLine, keys) if keys else ()
    if not (stale := {line["key"] for line in lines} & keys):
        return []
    return [
        f"The stored replies to {count(len(stale), 'case')} are not reused: they answered the logged system prompt "
        "and the workload's together, and now the workload's replaces the logged one."
    ]


def reusable_calls(runs_dir: Path, responder: str) -> dict[str, CallLine]:
    """Judges' verdicts and agents' steps, by key."""
    aside = (line for line in side_calls_in(runs_dir) if line.get("role") == "judge")
    lines = chain(aside, _stored_lines(runs_dir, responder, CALLS, CallLine))
    return {line["key"]: line for line in sorted(lines, key=lambda line: not fault_in(line))}


def side_calls_in(runs_dir: Path) -> list[CallLine]:
    """Those made outside any run."""
    return [line for line in with_sync_copies(runs_dir / CALLS) if fits_in_outline(line, CallLine)]


def usual_reply_tokens(runs_dir: Path, responder: str) -> int | None:
    """The mean length of a responder's stored replies and verdicts, if it has any."""
    lines = chain.from_iterable(_stored_lines(runs_dir, responder, name, ReplyLine) for name in (REPLIES, CALLS))
    lengths = (line["output_tokens"] for line in lines if "output_tokens" in line)
    sample = list(islice(lengths, _REPLIES_MEASURED))
    return round(fmean(sample)) if sample else None


def note_reuse(line: CallFacts, run: str) -> None:
    """A copy of a copy still names the run that made the call."""
    line.setdefault("reused_from", run)


def reprice(line: ReplyLine, responder: Responder) -> None:
    """The price is in no key, so a stored reply takes the one given now."""
    cost = responder.cost_of(Completion(Reply.from_json(line), extra=line.get("extra", {})))
    if cost is not None:
        line["cost_usd"] = cost


def _stored_lines(
    runs_dir: Path, responder: str, name: str, kind: type[Line], keys: Set[str] | None = None
) -> Iterator[Line]:
    """A responder's replies in every run and every copy. A file that has none of the `keys` is not even parsed."""
    main = runs_dir.parent if runs_dir.name == TRIES else runs_dir
    for folder in (*all_folders(main), *all_folders(main / TRIES)):
        record = _content(folder / RECORD)
        # A record only spares reading the lines. Without one, their keys still say whose they are.
        if responder.encode() not in record and _RESPONDERS.search(record):
            continue
        content = b"\n".join(map(_content, (folder / name, *sync_copies(folder / name))))
        if not content or (keys is not None and keys.isdisjoint(map(bytes.decode, _KEY.findall(content)))):
            continue
        with suppress(NewerFormat):
            for line in LineReader({name: content}, format_of({RECORD: record}, folder.name)).read(name, kind):
                if is_reply(line) and isinstance(line.get("key"), str):
                    note_reuse(line, folder.name)
                    yield line


def _content(path: Path) -> bytes:
    with suppress(OSError):  # One unreadable run must not stop another.
        return path.read_bytes()
    return b""
