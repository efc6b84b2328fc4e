"""People's blind choices between two replies, kept in `runs/votes.jsonl`.

A line has the `workload`, the hashes of the `case` and of the replies shown `first` and `second`, who chose (`by`),
the `time`, and the `choice`: first, second, tie, or null to withdraw. It lapses when the case or a reply changes.
"""

from pathlib import Path

from evalkit.files import append_lines, explained, now, read_lines
from evalkit.schema import (
    VoteLine,
)
from evalkit.types import Json

VOTES = "votes.jsonl"
_TEXTS = ("workload", "case", "first", "second")


def standing_votes(runs_dir: Path) -> list[VoteLine]:
    """Each person's latest choice on each pair, oldest first."""
    latest = {}
    for line in read_lines(runs_dir / VOTES)[0]:
        if all(isinstance(line.get(name), str) for name in _TEXTS) and isinstance(line.get("by"), str | None):
            latest[line["workload"], line["case"], frozenset((line["first"], line["second"])), line.get("by")] = line
    return [line for line in latest.values() if line.get("choice") in ("first", "second", "tie")]


def save_vote(runs_dir: Path, vote: Json) -> None:
    with explained("save to", runs_dir):
        runs_dir.mkdir(parents=True, exist_ok=True)
    append_lines(runs_dir / VOTES, [vote | {"time": now()}])
