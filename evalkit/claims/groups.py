"""Several claims side by side. Nothing is averaged, and only like is set against like."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise
from math import hypot

from evalkit.claims.assessment import interval, lacks_k, shown_score, weigh
from evalkit.claims.statement import Statement, read_metric
from evalkit.types import Json, fold_header
from evalkit.wording import listing

_PARTIES = {False: "Third party", True: "First party", None: "Party not stated"}


def side_by_side(claims: Sequence[Statement]) -> list[Json]:
    """A group for each benchmark, version and metric. A claim that omits one of those stands alone."""
    groups: dict[Hashable, list[Statement]] = {}
    for place, claim in enumerate(claims):
        groups.setdefault(place if _unstated(claim) else _test(claim), []).append(claim)
    return [_group(members) for members in groups.values()]


def _unstated(claim: Statement) -> list[str]:
    needed = {"benchmark": claim.benchmark, "version": claim.version, "metric": claim.metric, "k": not lacks_k(claim)}
    return [name for name, value in needed.items() if not value]


def _test(claim: Statement) -> Hashable:
    kind = read_metric(claim.metric)[0]
    metric = fold_header(claim.metric or "") if kind == "other" else "single" if (claim.k or 1) == 1 else kind
    return fold_header(claim.benchmark or ""), fold_header(claim.version or ""), metric, claim.k or 1


def _group(members: Sequence[Statement]) -> Json:
    first = weigh(members[0])
    parties = {party: [claim for claim in members if claim.first_party is party] for party in _PARTIES}
    if read_metric(members[0].metric)[0] != "other":  # Of another metric, less may be better.
        parties = {party: sorted(found, key=lambda claim: -(claim.score or 0)) for party, found in parties.items()}
    unstated = _unstated(members[0])
    notes = [f"This stands alone, since it does not state its {listing(unstated, last='or')}."] if unstated else []
    notes += [*_gaps(parties[False]), *_gaps(parties[True]), *_both_parties(parties[True], parties[False])]
    if len({claim.cases for claim in members} - {None}) > 1:
        notes.append("The numbers of cases differ, so these were not all run on the same cases.")
    return {
        "title": ", ".join(filter(None, (first["benchmark"] or "Benchmark not stated", first["metric"]))),
        "parties": [{"label": _PARTIES[p], "claims": list(map(_line, found))} for p, found in parties.items() if found],
        "notes": notes,
    }


def _line(claim: Statement) -> Json:
    weighed = weigh(claim)
    shown = {name: weighed[name] for name in ("model", "score", "shown_score", "verdict")}
    return shown | {"cases": claim.cases, "run_by": claim.run_by}


def _gaps(ordered: Sequence[Statement]) -> Iterator[str]:
    """Newcombe's interval for a difference, since no claim says which cases passed."""
    ranged = [(claim, claim.score or 0, found) for claim in ordered if (found := interval(claim))]
    for (ahead, high_score, (low, _)), (behind, low_score, (_, high)) in pairwise(ranged):
        names = [f"{weigh(claim)['model']} ({shown_score(claim)})" for claim in (ahead, behind)]
        if high_score - low_score > hypot(high_score - low, high - low_score):
            yield f"{names[0]} leads {names[1]} by more than chance would explain, if both were run alike."
        else:
            yield f"{names[0]} and {names[1]} are too close to tell apart on this many cases."


def _both_parties(own: Sequence[Statement], independent: Sequence[Statement]) -> Iterator[str]:
    for claim in own:
        same = [
            other for other in independent if claim.model and fold_header(other.model or "") == fold_header(claim.model)
        ]
        if claim.score is not None and (scores := list(filter(None, map(shown_score, same)))):
            yield f"For {claim.model}, its maker reports {shown_score(claim)} and others measured {listing(scores)}."
