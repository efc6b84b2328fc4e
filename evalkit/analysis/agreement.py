"""How far a grader agrees with a person who graded blind, or one person with another."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple, NotRequired

import numpy as np
from typing_extensions import TypedDict

from evalkit.analysis.blind import (
    FEWEST,
    counted,
    draw_weights,
    each_reply_once,
    judge_entries,
    left_out_notes,
    machine_verdict,
    verdict_of,
    verdict_shares,
)
from evalkit.analysis.rating_agreement import (
    Measured,
    RatedTwice,
    RatingAgreement,
    measured,
    rating_agreement,
    rating_reading,
)
from evalkit.analysis.rows import Row, in_clusters
from evalkit.runs.opinions import Reviewer, shown_name
from evalkit.schema import GraderRecord, SetupRecord, is_decided
from evalkit.stats import pass_rate
from evalkit.stats.agreement import cohen_kappa
from evalkit.stats.rates import Estimate, effective_size, tally
from evalkit.stats.weighted_agreement import CELLS, DrawnPart, weighted_agreement
from evalkit.types import as_text
from evalkit.wording import count, percent

_DRAWS = 4_000
_MOST_REVIEWERS = 6
_WEIGHTED = "The sample was drawn by verdict, so each rate is weighted to stand for the whole run. The counts are not."


class Proportion(TypedDict):
    """A count with its interval, if that is known."""

    count: int
    total: int
    value: float | None
    low: float | None
    high: float | None
    weighted: NotRequired[bool]
    """The replies were drawn by verdict, so the rate is not the count over the total."""


class AgreementFigures(TypedDict):
    total: int
    agreed: Proportion
    false_passes: Proportion
    false_fails: Proportion
    kappa: Measured | None
    ratings: RatingAgreement | None


class Disagreement(TypedDict):
    case_id: str
    attempt: int
    input: str
    reply: str
    standard: bool
    tried: bool
    standard_reason: str
    tried_reason: str
    standard_rating: float | None
    tried_rating: float | None


class AgreementWords(TypedDict):
    standard: str
    """Who is taken as right."""
    headline: str
    reading: str


class AgreementSummary(AgreementFigures, AgreementWords):
    tried: str
    enough: bool
    disagreements: list[Disagreement]
    notes: list[str]


class VerdictPair(NamedTuple):
    """Two verdicts on one reply. `tried` is measured against `standard`."""

    row: Row
    standard: bool
    tried: bool
    standard_reason: str = ""
    tried_reason: str = ""
    ratings: tuple[float | None, float | None] = (None, None)


def judges_in(record: SetupRecord) -> list[GraderRecord]:
    return [entry for entry in record.get("graders") or () if entry.get("kind") == "judge"]


def machine_rating(row: Row, *, judged: bool) -> float | None:
    """As `machine_verdict`, for a rating."""
    if not judged:
        return row.grader_rating
    given = [entry.get("rating") if is_decided(entry) else None for entry in judge_entries(row)]
    return None if None in given else min((rating for rating in given if rating is not None), default=None)


def blind_reviewers(rows: Iterable[Row]) -> list[Reviewer]:
    """Those who graded blind, the busiest first."""
    graded = Counter(by for row in rows if row.people for by in row.people.blind)
    return [by for by, _ in graded.most_common()]


def all_reviewers(rows: Iterable[Row]) -> list[Reviewer]:
    given = (by for row in rows if row.people for by in {**row.people.blind, **row.people.verdicts})
    return [by for by, _ in Counter(given).most_common()]


def judge_pair(row: Row, passed: bool, note: str, rating: float | None, *, judged: bool) -> VerdictPair | None:
    """A person's grade beside the machine's verdict, if it gave one."""
    if (tried := machine_verdict(row, judged=judged)) is None:
        return None
    return VerdictPair(row, passed, tried, note, _reason(row, tried), (rating, machine_rating(row, judged=judged)))


def grader_agreement(record: SetupRecord, rows: Sequence[Row], by: Reviewer) -> AgreementSummary:
    """From this person's blind grades only: the others are mostly of failures, and made with the verdict in view."""
    judged = bool(judges_in(record))
    graded = [
        judge_pair(row, people.blind[by], people.notes.get(by, ""), people.blind_ratings.get(by), judged=judged)
        for row, people in each_reply_once(rows)
        if by in counted(row)
    ]
    pairs = [pair for pair in graded if pair]
    name = "the judge" if judged else "the grader"
    notes = left_out_notes(rows, by)
    if missing := len(graded) - len(pairs):
        notes.append(f"Left out: {count(missing, 'reply', 'replies')} on which {name} gave no verdict.")
    decided = (row for row in rows if verdict_of(row) is not None)
    return agreement_of(pairs, _called(by), name, notes, blind=True, drawn_from=list(decided))


def reviewer_agreement(
    rows: Sequence[Row], first: Reviewer, second: Reviewer, *, settled: bool = False
) -> AgreementSummary:
    """From each person's blind grade of a reply, or failing that their open one. The release counted it `settled`."""
    pairs, seen = [], 0
    for row, people in each_reply_once(rows):
        one, other = (people.own_grade(by, settled=settled) for by in (first, second))
        if one and other:
            reasons = people.notes.get(first, ""), people.notes.get(second, "")
            pairs.append(VerdictPair(row, one.passed, other.passed, *reasons, (one.rating, other.rating)))
            seen += not {first, second} <= people.blind.keys() - people.swayed
    swayed = (
        f"On {count(seen, 'reply', 'replies')}, not both graded blind, so they may agree more than they would have."
    )
    return agreement_of(pairs, _called(first), _called(second), [swayed] if seen else [], drawn_from=rows)


def every_agreement(record: SetupRecord, rows: Sequence[Row]) -> list[AgreementSummary]:
    """The grader against each person who graded blind, then each two people who graded the same replies."""
    found = [grader_agreement(record, rows, by) for by in blind_reviewers(rows)] if record.get("graders") else []
    people = combinations(all_reviewers(rows)[:_MOST_REVIEWERS], 2)
    return found + [summary for pair in people if (summary := reviewer_agreement(rows, *pair))["total"]]


def proportion(hits: Iterable[tuple[Row, bool]], *, known: bool = True) -> Proportion:
    """Its interval rests on the cases or their groups."""
    clusters = in_clusters(hits)
    rate = pass_rate(clusters) if clusters and known else None
    value, low, high = (rate.value, rate.low, rate.high) if rate else (None, None, None)
    return Proportion(count=sum(map(sum, clusters)), total=sum(map(len, clusters)), value=value, low=low, high=high)


def in_words(figure: Proportion) -> str:
    """`3 of 20 (15%, likely 5% to 36%)`."""
    found = f"{figure['count']:,} of {figure['total']:,}"
    if figure["value"] is None:
        return found
    weighted = " when weighted" if figure.get("weighted") else ""
    return (
        f"{found} ({percent(figure['value'])}{weighted}, likely {percent(figure['low'])} to {percent(figure['high'])})"
    )


def agreement_figures(summary: AgreementFigures) -> AgreementFigures:
    """The numbers alone."""
    return AgreementFigures(
        total=summary["total"],
        agreed=summary["agreed"],
        false_passes=summary["false_passes"],
        false_fails=summary["false_fails"],
        kappa=summary["kappa"],
        ratings=summary["ratings"],
    )


def agreement_of(
    pairs: Sequence[VerdictPair],
    standard: str,
    tried: str,
    notes: Sequence[str] = (),
    *,
    blind: bool = False,
    drawn_from: Sequence[Row] = (),
) -> AgreementSummary:
    """The rates are for the replies `drawn_from`, or without any, for these alone."""
    enough, graded = len(pairs) >= FEWEST, [pair.row for pair in pairs]
    weights = draw_weights(drawn_from, graded) if enough and drawn_from else None
    figures = AgreementFigures(
        total=len(pairs),
        agreed=proportion(((pair.row, pair.standard == pair.tried) for pair in pairs), known=enough),
        false_passes=proportion(((pair.row, pair.tried) for pair in pairs if not pair.standard), known=enough),
        false_fails=proportion(((pair.row, not pair.tried) for pair in pairs if pair.standard), known=enough),
        kappa=_kappa(pairs) if enough else None,
        ratings=rating_agreement(_rated_twice(pairs, weights), FEWEST),
    )
    if weights:
        figures = _weighted(figures, pairs, verdict_shares(drawn_from, graded) or {}, by_machine=blind)
        notes = [*notes, _WEIGHTED]
    what = "replies graded blind" if blind else "replies graded by both"
    if enough:
        agreed = figures["agreed"]["count"]
        headline = f"{_capital(tried)} agreed with {standard} on {agreed:,} of {len(pairs):,} {what}"
        reading = _reading(figures)
        if ratings := figures["ratings"]:
            reading += f" {rating_reading(ratings, standard, tried)}"
    else:
        headline = f"Too few {what} to compare {tried} with {standard}"
        reading = f"So far: {len(pairs) or 'none'}. It takes at least {FEWEST}, and 30 or more is better."
    return {
        **figures,
        "standard": standard,
        "tried": tried,
        "enough": enough,
        "disagreements": [_disagreement(pair) for pair in pairs if pair.standard != pair.tried],
        "notes": list(notes),
        "headline": headline,
        "reading": reading,
    }


def _rated_twice(pairs: Sequence[VerdictPair], weights: Sequence[float] | None) -> list[RatedTwice]:
    both = ((pair.row, *pair.ratings, weights[at] if weights else 1.0) for at, pair in enumerate(pairs))
    return [RatedTwice(row, one, other, w) for row, one, other, w in both if one is not None and other is not None]


def _weighted(
    figures: AgreementFigures, pairs: Sequence[VerdictPair], shares: Mapping[bool | None, float], *, by_machine: bool
) -> AgreementFigures:
    """`by_machine`: the verdicts that are tried are the very ones that the draw went by."""
    seen, worth = Counter((verdict_of(pair.row), pair.standard, pair.tried) for pair in pairs), _worth(pairs)
    found = weighted_agreement(
        [
            DrawnPart(share, {c: seen[verdict, *c] * worth for c in CELLS if c[1] == verdict or not by_machine})
            for verdict, share in shares.items()
        ]
    )

    def reweighted(figure: Proportion, rate: Estimate | None) -> Proportion:
        if rate is None or not figure["total"]:
            return figure
        return figure | {"value": rate.value, "low": rate.low, "high": rate.high, "weighted": True}

    return figures | {
        "agreed": reweighted(figures["agreed"], found.agreed),
        "false_passes": reweighted(figures["false_passes"], found.false_passes),
        "false_fails": reweighted(figures["false_fails"], found.false_fails),
        "kappa": measured(found.kappa),
    }


def _worth(pairs: Sequence[VerdictPair]) -> float:
    return effective_size(tally(in_clusters((pair.row, pair.standard == pair.tried) for pair in pairs))) / len(pairs)


def _reading(summary: AgreementFigures) -> str:
    agreed, kappa = summary["agreed"], summary["kappa"]
    expect = f"On replies like these, expect {percent(agreed['low'])} to {percent(agreed['high'])}."
    if kappa is None:
        return (
            f"{expect} Both gave every reply the same verdict, so this does not show that they can tell good from bad."
        )
    if kappa["low"] <= 0:
        return f"{expect} That is not clearly better than chance."
    if kappa["low"] >= 0.6:
        return f"{expect} That is well above chance."
    if kappa["high"] < 0.6:
        return f"{expect} That is above chance, but too low for one to stand in for the other."
    return f"{expect} That is above chance. More blind grades would show whether one can stand in for the other."


def _kappa(pairs: Sequence[VerdictPair]) -> Measured | None:
    """With a Jeffreys interval, which unlike a bootstrap does not collapse when the two never disagree."""
    value = cohen_kappa([pair.standard for pair in pairs], [pair.tried for pair in pairs])
    if value is None:
        return None
    worth = _worth(pairs)
    cells = Counter((pair.standard, pair.tried) for pair in pairs)
    weights = [cells[standard, tried] * worth + 0.5 for standard in (True, False) for tried in (True, False)]
    both, first, second, neither = np.random.default_rng(0).dirichlet(weights, _DRAWS).T
    chance = (both + first) * (both + second) + (neither + first) * (neither + second)
    low, high = np.quantile((both + neither - chance) / (1 - chance), [0.025, 0.975]).tolist()
    return {"value": value, "low": min(low, value), "high": max(high, value)}


def _disagreement(pair: VerdictPair) -> Disagreement:
    return Disagreement(
        case_id=pair.row.case.id,
        attempt=pair.row.attempt,
        input=pair.row.case.input_text,
        reply=pair.row.text or "",
        standard=pair.standard,
        tried=pair.tried,
        standard_reason=pair.standard_reason,
        tried_reason=pair.tried_reason,
        standard_rating=pair.ratings[0],
        tried_rating=pair.ratings[1],
    )


def _reason(row: Row, passed: bool) -> str:
    entries = judge_entries(row) or row.entries
    return as_text(next((entry.get("reason") for entry in entries if entry.get("passed") is passed), None))


def _called(by: Reviewer) -> str:
    return by or f"the {shown_name(by)}"


def _capital(name: str) -> str:
    return name.capitalize() if name.startswith("the ") else name
