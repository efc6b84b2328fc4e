"""What a verification has found so far."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

Trusted: TypeAlias = Literal["grades", "figures", "outputs"]

MOST_NAMED = 3
"""Of the differences in one file or view."""


@dataclass
class Findings:
    """The first four are sentences. Only `differences` fail a verification."""

    differences: list[str] = field(default_factory=list)
    newer_graders: list[str] = field(default_factory=list)
    not_rechecked: list[str] = field(default_factory=list)
    checked: list[str] = field(default_factory=list)
    on_trust: list[Trusted] = field(default_factory=list)
    """The kinds of thing that could have been altered unseen."""
    display_checked: bool = True
    """False once any part was drawn by another build."""

    def add(self, other: "Findings", prefix: str = "") -> None:
        for known, sentences in (
            (self.differences, other.differences),
            (self.newer_graders, other.newer_graders),
            (self.not_rechecked, other.not_rechecked),
            (self.checked, other.checked),
        ):
            known += [prefix + sentence for sentence in sentences if prefix + sentence not in known]
        self.on_trust += [kind for kind in other.on_trust if kind not in self.on_trust]
        self.display_checked &= other.display_checked

    def trust(self, kind: Trusted, sentence: str) -> None:
        self.add(Findings(not_rechecked=[sentence], on_trust=[kind]))
