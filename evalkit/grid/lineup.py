"""What the grid is given to show, and what it asks of the other features."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol

from evalkit.analysis.pairing import Side
from evalkit.evidence.outgoing import Receipt
from evalkit.evidence.redact.options import Withhold
from evalkit.run_state import RunState
from evalkit.runs.opinions import Reviewer
from evalkit.runs.stored import StoredRun
from evalkit.ui.page import Appendix
from evalkit.ui.render import MimeBundle

if TYPE_CHECKING:
    from ipywidgets import DOMWidget


@dataclass(frozen=True)
class Offer:
    """A button under the verdict. What its action says or raises is shown."""

    label: str
    action: Callable[[], str | None]


@dataclass(frozen=True)
class Lineup:
    runs: Sequence[RunState] = ()
    running: bool = False
    """Replies are still arriving, so there is no verdict."""
    message: str = ""
    offers_on: Callable[[Advice], Sequence[Offer]] | None = None
    """Gives the offers for a verdict, which a grade given in the grid can change."""
    failed: Sequence[str] = ()
    """The models that were asked for and could not finish."""
    on_correction: Callable[[], object] | None = None
    """Called once an expected answer has been changed in the case file."""
    groups: Sequence[Sequence[int]] | None = None
    """Where the runs are of several workloads, the positions of each one's."""

    @property
    def positions(self) -> list[list[int]]:
        return [list(group) for group in self.groups or [range(len(self.runs))]]


@dataclass(frozen=True)
class Advice:
    """What the ranking makes of the runs."""

    headline: str
    points: Sequence[str]
    """The verdict, a paragraph at a time."""
    doubts: Sequence[str]
    notes: Sequence[str]
    recommended: int | None
    winner: int | None
    """Positions among the runs. The winner is the recommended run, or else the leader."""
    next_step: Literal["confirm", "set aside", "add cases"] | None
    """What would test the winner fairly."""
    output: MimeBundle
    rests_on: Sequence[StoredRun]
    save_page: Callable[[Path, Withhold, Appendix, str], Receipt]
    """The text is the sender's remarks."""


class OtherFeatures(Protocol):
    """The ranking and the review. Features never import each other, so `workbench/` supplies them."""

    def advise(self, lineup: Lineup, sides: Sequence[Side]) -> Advice: ...

    def review(self, run: RunState, by: Reviewer, *, checking: bool) -> DOMWidget: ...
