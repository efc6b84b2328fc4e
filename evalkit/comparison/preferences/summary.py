"""Which replies are preferred, pair by pair: win rates, ratings, and the biases of whoever chose."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple, TypeAlias

from evalkit.analysis.pairing import Shared
from evalkit.analysis.rows import Row
from evalkit.comparison.breakdown import reply_text
from evalkit.graders.reading.thinking import split_thinking
from evalkit.schema import VoteChoice
from evalkit.stats.agreement import cohen_kappa
from evalkit.stats.rates import share_of
from evalkit.stats.ratings import Game, bradley_terry
from evalkit.stats.significance import ALPHA, holm, places, sign_flip, tied_with
from evalkit.types import Json
from evalkit.wording import count, listing, percent

Pair: TypeAlias = tuple[int, int, int]
"""A shared case and two runs, each by its position."""

_FOR_FIRST: dict[str, Fraction] = {"first": Fraction(1), "tie": Fraction(1, 2), "second": Fraction(0)}


class Ballot(NamedTuple):
    """One choice between two runs' replies, in the order shown. No `choice` means that a judge gave no verdict."""

    case: int
    first: int
    second: int
    choice: VoteChoice | None


def shown_reply(case: Shared, side: int) -> str | None:
    """What is put to the vote: the first attempt, without its reasoning. None where no reply came."""
    row: Row = case.rows[side][0]
    return None if row.reply is None else split_thinking(reply_text(row)).text.strip()


def _all_pairs(shared: Sequence[Shared]) -> Iterator[tuple[Pair, Fraction | None]]:
    """Each pair, with its result where no one need choose: the same reply is a tie, and a missing one loses."""
    for position, case in enumerate(shared):
        replies = [shown_reply(case, side) for side in range(len(case.rows))]
        for one, other in combinations(range(len(replies)), 2):
            pair = replies[one], replies[other]
            result = _FOR_FIRST["tie"] if pair[0] == pair[1] else Fraction(pair[1] is None) if None in pair else None
            yield (position, one, other), result


def open_pairs(shared: Sequence[Shared]) -> list[Pair]:
    """The pairs that need a judge or a person."""
    return [pair for pair, result in _all_pairs(shared) if result is None]


def preference_summary(shared: Sequence[Shared], labels: Sequence[str], panel: Json) -> Json:
    """`panel` holds one rater's `ballots`, its `kind` (judge or people) and its `rater`, the name to show."""
    ballots = [Ballot(*ballot) for ballot in panel["ballots"]]
    results, chosen = _results(shared, ballots, both_orders=panel["kind"] == "judge")
    games: dict[tuple[str, str], list[tuple[int, int, Fraction]]] = {}
    for (case, one, other), result in results.items():
        games.setdefault(shared[case].cluster, []).append((one, other, result))
    clusters: list[list[Game]] = [[(a, b, float(result)) for a, b, result in found] for found in games.values()]
    ratings = bradley_terry(clusters, len(labels))
    wins = _wins(list(games.values()), len(labels))
    # Rounded, so that players who are level stay level through the fit.
    ranks = places({side: round(rating.value, 3) for side, rating in enumerate(ratings or ())}, wins)
    lines: list[Json] = [
        {
            "label": label,
            "position": side,
            "rank": ranks.get(side),
            **_record(side, clusters),
            "rating": asdict(ratings[side]) if ratings else None,
            "tied_with": [labels[other] for other in tied_with(side, range(len(labels)), wins)],
        }
        for side, label in enumerate(labels)
    ]
    lines.sort(key=lambda line: (line["rank"] or 0, -(line["rating"] or line["win_rate"] or {"value": -1})["value"]))
    needed = len(open_pairs(shared))
    biases = {
        "position": _leaning(shared, ballots, lambda ballot: 1),
        "length": _leaning(shared, ballots, lambda ballot: _longer(shared[ballot.case], ballot)),
        "consistency": _consistency(ballots) if panel["kind"] == "judge" else None,
    }
    checks = list(_checks(biases, chosen, needed, judge=panel["kind"] == "judge"))
    if panel.get("judges_itself"):
        checks.append("The judge is one of the models ranked, and models tend to prefer their own replies.")
    return {key: value for key, value in panel.items() if key != "ballots"} | {
        "lines": lines,
        "pairs_chosen": chosen,
        "pairs_open": needed,
        **biases,
        "verdict": _verdict(panel["rater"], lines),
        "checks": checks,
    }


def _results(
    shared: Sequence[Shared], ballots: Sequence[Ballot], *, both_orders: bool
) -> tuple[dict[Pair, Fraction], int]:
    """The first run's share of each pair that is decided, and how many of those were chosen by the rater."""
    votes: dict[Pair, list[Fraction]] = {}
    for case, first, second, choice in ballots:
        if choice is not None:
            result = _FOR_FIRST[choice] if first < second else 1 - _FOR_FIRST[choice]
            votes.setdefault((case, min(first, second), max(first, second)), []).append(result)
    # A verdict in one order only would carry the judge's position bias into the result.
    chosen = {pair: sum(found) / Fraction(len(found)) for pair, found in votes.items() if len(found) > both_orders}
    pairs = list(_all_pairs(shared))
    # Results that need no vote are counted only on cases that the rater has reached, or they would swamp a sample.
    unreached = {case for (case, _, _), result in pairs if result is None} - {case for case, _, _ in chosen}
    settled = {pair: result for pair, result in pairs if result is not None and pair[0] not in unreached}
    return settled | chosen, len(chosen)


def _record(side: int, clusters: Sequence[Sequence[Game]]) -> Json:
    own = [[result if side == a else 1 - result for a, b, result in games if side in (a, b)] for games in clusters]
    results = [result for games in own for result in games]
    tallies = [(sum(games), len(games)) for games in own if games]
    return {
        "wins": sum(result > 0.5 for result in results),
        "ties": results.count(0.5),
        "losses": sum(result < 0.5 for result in results),
        "win_rate": asdict(share_of(tallies)) if tallies else None,
    }


def _wins(clusters: Sequence[Sequence[tuple[int, int, Fraction]]], players: int) -> set[tuple[int, int]]:
    """(winner, loser) where one is clearly preferred, by a sign-flip test on each pair with Holm's correction."""
    pairs = list(combinations(range(players), 2))
    leads = [[sum(2 * result - 1 for a, b, result in games if (a, b) == pair) for games in clusters] for pair in pairs]
    return {
        (one, other) if sum(lead) > 0 else (other, one)
        for (one, other), lead, p_value in zip(pairs, leads, holm([sign_flip(lead) for lead in leads]), strict=True)
        if p_value < ALPHA
    }


def _longer(case: Shared, ballot: Ballot) -> int:
    return len(shown_reply(case, ballot.first) or "") - len(shown_reply(case, ballot.second) or "")


def _leaning(
    shared: Sequence[Shared], ballots: Sequence[Ballot], towards_first: Callable[[Ballot], int]
) -> Json | None:
    """How often a choice went the way that a bias points: to the first reply where positive, else to the second."""
    clusters: dict[tuple[str, str], list[bool]] = {}
    for ballot in ballots:
        if ballot.choice in ("first", "second") and (pull := towards_first(ballot)):
            clusters.setdefault(shared[ballot.case].cluster, []).append((pull > 0) == (ballot.choice == "first"))
    if not clusters:
        return None
    share = share_of([(sum(found), len(found)) for found in clusters.values()])
    return asdict(share) | {"times": sum(map(sum, clusters.values())), "total": sum(map(len, clusters.values()))}


def _consistency(ballots: Sequence[Ballot]) -> Json | None:
    choices = {ballot[:3]: _FOR_FIRST[ballot.choice] for ballot in ballots if ballot.choice}
    both = [(result, 1 - choices[c, b, a]) for (c, a, b), result in choices.items() if a < b and (c, b, a) in choices]
    if not both:
        return None
    given, swapped = zip(*both, strict=True)
    return {"times": sum(one == other for one, other in both), "total": len(both), "kappa": cohen_kappa(given, swapped)}


def _verdict(rater: str, lines: Sequence[Json]) -> str:
    best = lines[0]
    if best["rating"] is None:
        return f"There are too few usable choices by {rater} to rate every model."
    rate = best["win_rate"]
    won = f"a win rate of {percent(rate['value'])} (95% interval {percent(rate['low'])} to {percent(rate['high'])})"
    equals = {line["label"]: line["win_rate"] for line in lines if line["win_rate"]["value"] == rate["value"]}
    if len(equals) > 1 and best["tied_with"]:
        low, high = min(own["low"] for own in equals.values()), max(own["high"] for own in equals.values())
        return (
            f"As chosen by {rater}, no model leads: {listing(equals, limit=5)} each have a win rate of "
            f"{percent(rate['value'])} (95% intervals within {percent(low)} to {percent(high)})."
        )
    level = listing(best["tied_with"], limit=5, last="or")
    if not level:
        return f"As chosen by {rater}, {best['label']} is preferred, with {won}."
    return f"As chosen by {rater}, {best['label']} leads with {won}, but can't be told apart from {level}."


def _checks(biases: Json, chosen: int, needed: int, *, judge: bool) -> Iterator[str]:
    if chosen < needed:
        why = "lack a readable verdict in both orders, and are left out" if judge else "have no vote yet"
        yield f"{needed - chosen:,} of {count(needed, 'pair')} {why}."
    if judge and chosen < needed / 2:
        yield "Check that the judge's max_tokens leaves room for its reasons, or use a stronger judge."
    if steady := biases["consistency"]:
        kappa = "" if steady["kappa"] is None else f" (kappa {steady['kappa']:.2f})"
        yield f"Both orders agreed on {steady['times']:,} of {count(steady['total'], 'pair')}{kappa}."
    for name, favoured in (("position", "reply shown first"), ("length", "longer reply")):
        if share := biases[name]:
            leans = not share["low"] <= 0.5 <= share["high"]
            finding = f"This points to a {name} bias" if leans else f"No {name} bias shows"
            caveat = ", unless length and quality go together here" if leans and name == "length" else ""
            yield (
                f"The {favoured} won {share['times']:,} of {count(share['total'], 'choice')} "
                f"({percent(share['value'])}; {percent(share['low'])} to {percent(share['high'])}). {finding}{caveat}."
            )
