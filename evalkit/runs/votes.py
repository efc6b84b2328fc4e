"""People's blind choices between two replies, kept in `runs/votes.jsonl`. One lapses when a case or reply changes."""

from pathlib import Path

from evalkit.files import now
from evalkit.runs.logs import add_to_log, read_log
from evalkit.runs.reviewers import Spellings
from evalkit.schema import (
    VoteChoice,
    VotedPair,
    VoteLine,
)

VOTES = "votes.jsonl"


def standing_votes(runs_dir: Path) -> list[VoteLine]:
    """Each person's latest choice on each pair, oldest first."""
    spelt = Spellings()
    lines: list[VoteLine] = [{**line, "by": spelt(line["by"])} for line in read_log(runs_dir / VOTES, VoteLine)]
    latest = {
        (line["workload"], line["case"], frozenset((line["first"], line["second"])), line["by"]): line for line in lines
    }
    return [line for line in latest.values() if line["choice"] is not None]


def save_vote(runs_dir: Path, pair: VotedPair, by: str | None, choice: VoteChoice | None) -> None:
    line: VoteLine = {**pair, "by": by, "choice": choice, "time": now()}
    add_to_log(runs_dir / VOTES, line)
