"""The sender's own words for the memo, kept in `runs/memos.jsonl` so that they outlast the cell and the kernel."""

from contextlib import suppress

from evalkit.errors import EvalkitError
from evalkit.files import now
from evalkit.grid.lineup import Lineup
from evalkit.runs.logs import add_to_log, read_log
from evalkit.schema import MemoLine

MEMOS = "memos.jsonl"


def kept_remarks(lineup: Lineup) -> str:
    with suppress(EvalkitError):
        if lineup.runs:
            first = lineup.runs[0]
            latest = {line["workload"]: line["text"] for line in read_log(first.runs_dir / MEMOS, MemoLine)}
            return latest.get(first.stored.workload, "")
    return ""


def keep_remarks(lineup: Lineup, text: str) -> None:
    if lineup.runs:
        first = lineup.runs[0]
        add_to_log(first.runs_dir / MEMOS, MemoLine(workload=first.stored.workload, text=text, time=now()))
