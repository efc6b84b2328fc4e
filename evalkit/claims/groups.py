"""Several claims side by side. Nothing is averaged, and only like is set against like."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import hypot

from evalkit.claims.assessment import Assessment, interval, lacks_k, shown_score, weigh
from evalkit.claims.statement import Statement, metric_kind
from evalkit.types import fold_header
from evalkit.wording import listing

_PARTIES = {False: "Third party", True: "First party", None: "Party not stated"}


@dataclass(frozen=True)
class ClaimLine:
    party: str
    statement: Statement
    assessment: Assessment


@dataclass(frozen=True)
class ClaimGroup:
    title: str
    lines: Sequence[ClaimLine]
    notes: Sequence[str]


def side_by_side(claims: Sequence[Statement]) -> list[ClaimGroup]:
    """A group for each benchmark, version and metric. A claim that omits one of those stands alone."""
    groups: dict[Hashable, list[Statement]] = {}
    for place, claim in enumerate(claims):
        groups.setdefault(place if _unstated(claim) else _test(claim), []).append(claim)
    return [_group(members) for members in groups.values()]


def _unstated(claim: Statement) -> list[str]:
    needed = {"benchmark": claim.benchmark, "version": claim.version, "metric": claim.metric, "k": not lacks_k(claim)}
    return [name for name, value in needed.items() if not value]


def _test(claim: Statement) -> Hashable:
    kind = metric_kind(claim.metric)
    metric = fold_header(claim.metric or "") if kind == "other" else "single" if (claim.k or 1) == 1 else kind
    return fold_header(claim.benchmark or ""), fold_header(claim.version or ""), metric, claim.k or 1


def _group(members: Sequence[Statement]) -> ClaimGroup:
    first = weigh(members[0])
    parties = {party: [claim for claim in members if claim.first_party is party] for party in _PARTIES}
    if metric_kind(members[0].metric) != "other":  # Of another metric, less may be better.
        parties = {party: sorted(found, key=lambda claim: -(claim.score or 0)) for party, found in parties.items()}
    unstated = _unstated(members[0])
    notes = [f"This stands alone, since it does not state its {listing(unstated, last='or')}."] if unstated else []
    notes += [*_gaps(parties[False]), *_gaps(parties[True]), *_both_parties(parties[True], parties[False])]
    if len({claim.cases for claim in members} - {None}) > 1:
        notes.append("The numbers of cases differ, so these were not all run on the same cases.")
    lines = [ClaimLine(_PARTIES[party], claim, weigh(claim)) for party, found in parties.items() for claim in found]
    return ClaimGroup(", ".join(filter(None, (first.benchmark or "Benchmark not stated", first.metric))), lines, notes)


def _gaps(ordered: Sequence[Statement]) -> Iterator[str]:
    """Newcombe's interval for a difference, since no claim says which cases passed."""
    ranged = [
        (f"{weigh(claim).model} ({shown_score(claim)})", found) for claim in ordered if (found := interval(claim))
    ]
    for (first, ahead), (second, behind) in pairwise(ranged):
        if ahead.value - behind.value > hypot(ahead.value - ahead.low, behind.high - behind.value):
            yield f"{first} leads {second} by more than chance would explain, if both were run alike."
        else:
            yield f"{first} and {second} are too close to tell apart on this many cases."


def _both_parties(own: Sequence[Statement], independent: Sequence[Statement]) -> Iterator[str]:
    for claim in own:
        same = [
            other for other in independent if claim.model and fold_header(other.model or "") == fold_header(claim.model)
        ]
        if claim.score is not None and (scores := list(filter(None, map(shown_score, same)))):
            yield f"For {claim.model}, its maker reports {shown_score(claim)} and others measured {listing(scores)}."
