"""The pairs of replies that there are to choose between."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple, TypeAlias

from evalkit.analysis.pairing import Shared
from evalkit.comparison.breakdown import reply_text
from evalkit.graders.reading.thinking import split_thinking
from evalkit.schema import VoteChoice

Pair: TypeAlias = tuple[int, int, int]
"""A shared case and two runs, each by its position."""

FOR_FIRST: dict[VoteChoice, Fraction] = {"first": Fraction(1), "tie": Fraction(1, 2), "second": Fraction(0)}


class Ballot(NamedTuple):
    """One choice between two runs' replies, in the order shown. No `choice` means that a judge gave no verdict."""

    case: int
    first: int
    second: int
    choice: VoteChoice | None


def shown_reply(case: Shared, side: int) -> str | None:
    """What is put to the vote: the first attempt, without its reasoning. None where no reply came."""
    row = case.rows[side][0]
    return None if row.reply is None else split_thinking(reply_text(row)).text.strip()


def all_pairs(shared: Sequence[Shared]) -> Iterator[tuple[Pair, Fraction | None]]:
    """Each pair, with its result where no one need choose: the same reply is a tie, and a missing one loses."""
    for position, case in enumerate(shared):
        replies = [shown_reply(case, side) for side in range(len(case.rows))]
        for one, other in combinations(range(len(replies)), 2):
            pair = replies[one], replies[other]
            result = FOR_FIRST["tie"] if pair[0] == pair[1] else Fraction(pair[1] is None) if None in pair else None
            yield (position, one, other), result


def open_pairs(shared: Sequence[Shared]) -> list[Pair]:
    """The pairs that need a judge or a person."""
    return [pair for pair, result in all_pairs(shared) if result is None]
