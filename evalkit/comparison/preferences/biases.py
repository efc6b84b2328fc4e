"""Whether a judge or a person chose by something other than the replies' quality."""

from collections.abc import Callable, Iterator, Sequence

from typing_extensions import TypedDict

from evalkit.analysis.pairing import Shared
from evalkit.comparison.figures import EstimateFigures, estimate_figures
from evalkit.comparison.preferences.pairs import FOR_FIRST, Ballot, shown_reply
from evalkit.stats.agreement import cohen_kappa
from evalkit.stats.rates import share_of
from evalkit.wording import count, percent


class Leaning(EstimateFigures):
    times: int
    total: int


class Consistency(TypedDict):
    """How often both orders of a pair agreed."""

    times: int
    total: int
    kappa: float | None


class Biases(TypedDict):
    position: Leaning | None
    length: Leaning | None
    consistency: Consistency | None


def biases_in(shared: Sequence[Shared], ballots: Sequence[Ballot], *, both_orders: bool) -> Biases:
    return {
        "position": _leaning(shared, ballots, lambda ballot: 1),
        "length": _leaning(shared, ballots, lambda ballot: _longer(shared[ballot.case], ballot)),
        "consistency": _consistency(ballots) if both_orders else None,
    }


def _longer(case: Shared, ballot: Ballot) -> int:
    return len(shown_reply(case, ballot.first) or "") - len(shown_reply(case, ballot.second) or "")


def _leaning(
    shared: Sequence[Shared], ballots: Sequence[Ballot], towards_first: Callable[[Ballot], int]
) -> Leaning | None:
    """How often a choice went the way that a bias points: to the first reply where positive, else to the second."""
    clusters: dict[tuple[str, str], list[bool]] = {}
    for ballot in ballots:
        if ballot.choice in ("first", "second") and (pull := towards_first(ballot)):
            clusters.setdefault(shared[ballot.case].cluster, []).append((pull > 0) == (ballot.choice == "first"))
    if not clusters:
        return None
    share = share_of([(sum(found), len(found)) for found in clusters.values()])
    return {
        **estimate_figures(share),
        "times": sum(map(sum, clusters.values())),
        "total": sum(map(len, clusters.values())),
    }


def _consistency(ballots: Sequence[Ballot]) -> Consistency | None:
    choices = {ballot[:3]: FOR_FIRST[ballot.choice] for ballot in ballots if ballot.choice}
    both = [(result, 1 - choices[c, b, a]) for (c, a, b), result in choices.items() if a < b and (c, b, a) in choices]
    if not both:
        return None
    given, swapped = zip(*both, strict=True)
    return {"times": sum(one == other for one, other in both), "total": len(both), "kappa": cohen_kappa(given, swapped)}


def bias_checks(biases: Biases) -> Iterator[str]:
    if steady := biases["consistency"]:
        kappa = "" if steady["kappa"] is None else f" (kappa {steady['kappa']:.2f})"
        yield f"Both orders agreed on {steady['times']:,} of {count(steady['total'], 'pair')}{kappa}."
    for name, favoured, share in (
        ("position", "reply shown first", biases["position"]),
        ("length", "longer reply", biases["length"]),
    ):
        if share:
            leans = not share["low"] <= 0.5 <= share["high"]
            finding = f"This points to a {name} bias" if leans else f"No {name} bias shows"
            caveat = ", unless length and quality go together here" if leans and name == "length" else ""
            yield (
                f"The {favoured} won {share['times']:,} of {count(share['total'], 'choice')} "
                f"({percent(share['value'])}; {percent(share['low'])} to {percent(share['high'])}). {finding}{caveat}."
            )
