"""What a check reports."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from evalkit.cases.caseset import CaseSet
from evalkit.cases.formats.table import numbered
from evalkit.types import Case
from evalkit.wording import listing

Level: TypeAlias = Literal["problem", "warning", "note"]
"""A problem makes the score wrong, a warning may, and a note says how to read it."""


@dataclass(frozen=True)
class CaseFinding:
    """`title` and `advice` never quote an input, so they can go into a record and be said of holdout cases."""

    kind: str
    level: Level
    title: str
    advice: str
    groups: Sequence[Sequence[Case]] = ()
    """The cases concerned. Those in one group belong together, as duplicates do."""
    column: str = "expected"
    """The one to show beside each case's input."""

    @property
    def cases(self) -> list[Case]:
        return [case for group in self.groups for case in group]


def each(cases: Sequence[Case]) -> list[list[Case]]:
    return [[case] for case in cases]


def whereabouts(among: CaseSet, cases: Sequence[Case]) -> str:
    """`rows 4 and 9` for cases from a file, and otherwise their ids."""
    numbers = among.origin.numbers
    if cases and among.origin.path and all(case.id in numbers for case in cases):
        return numbered(among.origin.unit, (numbers[case.id] for case in cases))
    return listing((case.id for case in cases), limit=8)
