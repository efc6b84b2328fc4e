"""What a verification has found so far."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from evalkit.runs.stored import Slot
from evalkit.wording import clip, count

Trusted: TypeAlias = Literal["cases", "settings", "replies", "grades", "costs", "figures", "charts", "outputs", "files"]


@dataclass
class Findings:
    """The first five are sentences. Only `differences` fail a verification."""

    differences: list[str] = field(default_factory=list)
    newer_graders: list[str] = field(default_factory=list)
    not_rechecked: list[str] = field(default_factory=list)
    """What other evidence would let us recheck, and this does not. Add to it with `trust`."""
    beyond_reach: list[str] = field(default_factory=list)
    """What this evidence states, and no evidence could bear out."""
    checked: list[str] = field(default_factory=list)
    on_trust: list[Trusted] = field(default_factory=list)
    """The kinds of thing in `not_rechecked`."""
    display_checked: bool = True
    """False once any part was drawn by another build."""

    @property
    def complete(self) -> bool:
        return self.display_checked and not (self.differences or self.not_rechecked)

    def add(self, other: "Findings", prefix: str = "") -> None:
        for known, sentences in (
            (self.differences, [prefix + said for said in other.differences]),
            (self.not_rechecked, [prefix + said for said in other.not_rechecked]),
            (self.newer_graders, other.newer_graders),
            (self.beyond_reach, other.beyond_reach),
            (self.checked, other.checked),
        ):
            known += [sentence for sentence in sentences if sentence not in known]
        self.on_trust += [kind for kind in other.on_trust if kind not in self.on_trust]
        self.display_checked &= other.display_checked

    def until_one_differs(self, *checks: Callable[[], None]) -> None:
        """For checks in order of cause and effect, which add to these findings."""
        for check in checks:
            if not self.differences:
                check()

    def trust(self, kind: Trusted, sentence: str) -> None:
        self.add(Findings(not_rechecked=[sentence], on_trust=[kind]))

    def name_first(self, faults: list[str], noun: str, plural: str | None = None) -> None:
        """One difference for faults of a kind: the first in full, and how many others there are."""
        if faults:
            more = len(faults) - 1
            others = count(more, f"more {noun} differs", f"more {plural or noun + 's'} differ")
            self.differences.append(f"{faults[0]} {others}." if more else faults[0])


def place_of(slot: Slot, attempts: int) -> str:
    return f"Case {clip(slot[0], 40)}" + (f", attempt {slot[1]}" if attempts > 1 else "")
