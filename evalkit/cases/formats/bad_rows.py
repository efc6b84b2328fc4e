"""Rows that can't be read. They are gathered, so that one message names them all."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from evalkit.cases.formats.ways_round import Avoidable, WayRound
from evalkit.errors import EvalkitError
from evalkit.wording import listing

_EXPLAINED = 3


@dataclass(frozen=True)
class BadRow:
    numbers: Sequence[int]
    """Several, where they share the fault or make one conversation."""
    problem: str
    """Where it is, what is wrong and the fix."""
    way_round: WayRound | None = None


class BadRows(Avoidable):
    """Some rows can't be read, but others can. `problem` names them, without the `offer` to leave them out."""

    def __init__(self, problem: str, count: int, way_round: WayRound | None, offer: str = "") -> None:
        super().__init__(problem, way_round, offer)
        self.count = count


def problems(bad: Sequence[BadRow], unit: str) -> list[str]:
    """The first few in full, and the others by number."""
    ordered = sorted(bad, key=lambda row: row.numbers[0])
    sentences = [row.problem for row in ordered[:_EXPLAINED]]
    if rest := ordered[_EXPLAINED:]:
        numbers = numbers_of(rest)
        sentences.append(f"{len(rest):,} more can't be read, in {unit}{'s' * (len(numbers) > 1)} {listing(numbers)}.")
    return sentences


def numbers_of(bad: Sequence[BadRow]) -> list[int]:
    return sorted({number for row in bad for number in row.numbers})


def count_of(bad: Sequence[BadRow]) -> int:
    return sum(len(row.numbers) for row in bad)


def refusal(bad: Sequence[BadRow], unit: str, *, some_are_good: bool) -> EvalkitError:
    ordered = sorted(bad, key=lambda row: row.numbers[0])
    if not some_are_good:
        return Avoidable(ordered[0].problem, ordered[0].way_round)
    way_round = next(filter(None, (row.way_round for row in ordered[:_EXPLAINED])), None)
    return BadRows(" ".join(problems(bad, unit)), count_of(bad), way_round)
