"""Which runs can be set against each other, and on which cases."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from evalkit.analysis.pairing import Shared, Side, shared_cases
from evalkit.analysis.run_labels import frame_labels, run_labels
from evalkit.errors import EvalkitError
from evalkit.wording import listing


@dataclass(frozen=True)
class Contest:
    """Runs on the cases that they all share."""

    sides: Sequence[Side]
    labels: Sequence[str]
    shared: Sequence[Shared]

    @property
    def workload(self) -> str:
        return listing(dict.fromkeys(side.stored.workload for side in self.sides))

    @cached_property
    def in_frames(self) -> dict[str, str]:
        """Each label as a DataFrame gives it."""
        return dict(zip(self.labels, frame_labels([side.stored.record for side in self.sides]), strict=True))


def contest_of(sides: Sequence[Side]) -> Contest:
    """Scores on different task sets are never subtracted."""
    shared = shared_cases(sides)
    if not shared:
        raise EvalkitError(
            f"The runs {listing(side.stored.id for side in sides)} have no unchanged case in common, so their scores "
            "can't be compared. Run each on the same cases. To follow successive samples, use ek.history(baseline=run)."
        )
    return Contest(sides, run_labels([side.stored.record for side in sides]), shared)


def contests_of(sides: Sequence[Side], *, by_workload: bool) -> list[Contest]:
    """One contest for each workload. Variants that were given their own names but share their cases make one."""
    named: dict[str, list[Side]] = {}
    for side in sides:
        named.setdefault(side.stored.workload, []).append(side)
    variants = not by_workload and any(len(group) == 1 for group in named.values())
    groups = [sides] if variants and shared_cases(sides) else list(named.values())
    contests = [contest_of(group) for group in groups]
    if 1 < len(contests) == len(sides) == len({contest.labels[0] for contest in contests}):
        raise EvalkitError(
            f"Each of these runs is another model on different cases ({listing(named)}), so they can't be ranked. "
            "Run every model on the same cases."
        )
    return contests
