"""Which replies are preferred, pair by pair: win rates, ratings, and the biases of whoever chose."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import combinations
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from evalkit.analysis.pairing import Shared
from evalkit.comparison.contests import Contest
from evalkit.comparison.figures import EstimateFigures, estimate_figures, share_words
from evalkit.comparison.preferences.biases import Biases, bias_checks, biases_in
from evalkit.comparison.preferences.pairs import FOR_FIRST, Ballot, Pair, all_pairs, open_pairs
from evalkit.schema import Poll
from evalkit.stats.bradley_terry import Game, bradley_terry
from evalkit.stats.rates import share_of
from evalkit.stats.significance import ALPHA, holm, places, sign_flip, tied_with
from evalkit.wording import count, listing, percent


class WinRecord(TypedDict):
    wins: int
    ties: int
    losses: int
    win_rate: EstimateFigures | None


class PreferenceLine(WinRecord):
    label: str
    position: int
    rank: int | None
    rating: EstimateFigures | None
    tied_with: list[str]


class PreferenceSummary(Biases):
    contest: int
    kind: Literal["judge", "people"]
    rater: str
    lines: list[PreferenceLine]
    pairs_chosen: int
    pairs_open: int
    verdict: str
    checks: list[str]
    rubric: NotRequired[str]
    """This and the rest are a judge's only."""
    prompt: NotRequired[str]
    judges_itself: NotRequired[bool]
    cost_usd: NotRequired[float | None]


def preference_summary(contest: Contest, poll: Poll) -> PreferenceSummary:
    ballots, judge = [Ballot(*ballot) for ballot in poll["ballots"]], poll["kind"] == "judge"
    results, chosen = _results(contest.shared, ballots, both_orders=judge)
    lines, needed = _lines(contest, results), len(open_pairs(contest.shared))
    biases = biases_in(contest.shared, ballots, both_orders=judge)
    summary: PreferenceSummary = {
        "contest": poll["contest"],
        "kind": poll["kind"],
        "rater": poll["rater"],
        "lines": lines,
        "pairs_chosen": chosen,
        "pairs_open": needed,
        "position": biases["position"],
        "length": biases["length"],
        "consistency": biases["consistency"],
        "verdict": _verdict(poll["rater"], lines),
        "checks": [*_coverage_checks(chosen, needed, judge=judge), *bias_checks(biases)],
    }
    if poll["kind"] == "judge":
        summary["rubric"], summary["prompt"] = poll["rubric"], poll["prompt"]
        summary["judges_itself"], summary["cost_usd"] = poll["judges_itself"], poll["cost_usd"]
        if poll["judges_itself"]:
            summary["checks"].append(
                "The judge is one of the models ranked, and models tend to prefer their own replies."
            )
    return summary


def _lines(contest: Contest, results: Mapping[Pair, Fraction]) -> list[PreferenceLine]:
    shared, labels = contest.shared, contest.labels
    games: dict[tuple[str, str], list[tuple[int, int, Fraction]]] = {}
    for (case, one, other), result in results.items():
        games.setdefault(shared[case].cluster, []).append((one, other, result))
    clusters: list[list[Game]] = [[(a, b, float(result)) for a, b, result in found] for found in games.values()]
    ratings = bradley_terry(clusters, len(labels))
    wins = _wins(list(games.values()), len(labels))
    # Rounded, so that players who are level stay level through the fit.
    ranks = places({side: round(rating.value, 3) for side, rating in enumerate(ratings or ())}, wins)
    lines: list[PreferenceLine] = [
        {
            "label": label,
            "position": side,
            "rank": ranks.get(side),
            **_record(side, clusters),
            "rating": estimate_figures(ratings[side]) if ratings else None,
            "tied_with": [labels[other] for other in tied_with(side, range(len(labels)), wins)],
        }
        for side, label in enumerate(labels)
    ]
    return sorted(lines, key=lambda line: (line["rank"] or 0, -_strength(line)))


def _strength(line: PreferenceLine) -> float:
    known = line["rating"] or line["win_rate"]
    return known["value"] if known else -1


def _results(
    shared: Sequence[Shared], ballots: Sequence[Ballot], *, both_orders: bool
) -> tuple[dict[Pair, Fraction], int]:
    """The first run's share of each pair that is decided, and how many of those were chosen by the rater."""
    votes: dict[Pair, list[Fraction]] = {}
    for case, first, second, choice in ballots:
        if choice is not None:
            result = FOR_FIRST[choice] if first < second else 1 - FOR_FIRST[choice]
            votes.setdefault((case, min(first, second), max(first, second)), []).append(result)
    # A verdict in one order only would carry the judge's position bias into the result.
    chosen = {pair: sum(found) / Fraction(len(found)) for pair, found in votes.items() if len(found) > both_orders}
    pairs = list(all_pairs(shared))
    # Results that need no vote are counted only on cases that the rater has reached, or they would swamp a sample.
    unreached = {case for (case, _, _), result in pairs if result is None} - {case for case, _, _ in chosen}
    settled = {pair: result for pair, result in pairs if result is not None and pair[0] not in unreached}
    return settled | chosen, len(chosen)


def _record(side: int, clusters: Sequence[Sequence[Game]]) -> WinRecord:
    own = [[result if side == a else 1 - result for a, b, result in games if side in (a, b)] for games in clusters]
    results = [result for games in own for result in games]
    tallies = [(sum(games), len(games)) for games in own if games]
    return {
        "wins": sum(result > 0.5 for result in results),
        "ties": results.count(0.5),
        "losses": sum(result < 0.5 for result in results),
        "win_rate": estimate_figures(share_of(tallies)) if tallies else None,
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


def _verdict(rater: str, lines: Sequence[PreferenceLine]) -> str:
    best, rate = lines[0], lines[0]["win_rate"]
    if best["rating"] is None or rate is None:
        return f"There are too few usable choices by {rater} to rate every model."
    won = f"a win rate of {share_words(rate)}"
    equals = {line["label"]: own for line in lines if (own := line["win_rate"]) and own["value"] == rate["value"]}
    if len(equals) > 1 and best["tied_with"]:
        low, high = min(own["low"] for own in equals.values()), max(own["high"] for own in equals.values())
        return (
            f"As chosen by {rater}, no model leads: {listing(equals, limit=5)} each have a win rate of "
            f"{percent(rate['value'])} (likely ranges within {percent(low)} to {percent(high)})."
        )
    level = listing(best["tied_with"], limit=5, last="or")
    if not level:
        return f"As chosen by {rater}, {best['label']} is preferred, with {won}."
    return f"As chosen by {rater}, {best['label']} leads with {won}, but can't be told apart from {level}."


def _coverage_checks(chosen: int, needed: int, *, judge: bool) -> Iterator[str]:
    if chosen < needed:
        why = "lack a readable verdict in both orders, and are left out" if judge else "have no vote yet"
        yield f"{needed - chosen:,} of {count(needed, 'pair')} {why}."
    if judge and chosen < needed / 2:
        yield "Check that the judge's max_tokens leaves room for its reasons, or use a stronger judge."
