"""How far a grader agrees with a person who graded blind, or one person with another."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from typing_extensions import TypedDict

from evalkit.analysis.rating_agreement import RatedTwice, RatingAgreement, rating_agreement, rating_reading
from evalkit.analysis.rows import Row, cluster_of
from evalkit.runs.opinions import Opinions, Reviewer, shown_name
from evalkit.schema import GradeEntry, GraderRecord, SetupRecord, is_decided
from evalkit.stats import pass_rate
from evalkit.stats.agreement import cohen_kappa
from evalkit.stats.rates import effective_size, tally
from evalkit.types import as_text
from evalkit.wording import count, percent

FEWEST = 10
"""With fewer replies graded by both, no figure is given."""
_DRAWS = 4_000
_MOST_REVIEWERS = 6


class Proportion(TypedDict):
    """A count with its interval, if that is known."""

    count: int
    total: int
    value: float | None
    low: float | None
    high: float | None


class Kappa(TypedDict):
    value: float
    low: float
    high: float


class AgreementFigures(TypedDict):
    total: int
    agreed: Proportion
    false_passes: Proportion
    false_fails: Proportion
    kappa: Kappa | None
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


def judge_entries(row: Row) -> list[GradeEntry]:
    """The grades for which a judge was really asked. It never sees an empty reply, for one."""
    return [entry for entry in row.entries if "judge" in (entry.get("detail") or ())]


def machine_verdict(row: Row, *, judged: bool) -> bool | None:
    """The judges' own verdict in a judged run, whatever other graders said. Otherwise the graders' as a whole."""
    if not judged:
        return {"pass": True, "fail": False}.get(row.grader_outcome)
    said = {entry.get("passed") for entry in judge_entries(row)}
    return False if False in said else True if said == {True} else None


def machine_rating(row: Row, *, judged: bool) -> float | None:
    """Likewise its rating."""
    if not judged:
        return row.grader_rating
    given = [entry.get("rating") if is_decided(entry) else None for entry in judge_entries(row)]
    return None if None in given else min((rating for rating in given if rating is not None), default=None)


def blind_reviewers(rows: Iterable[Row]) -> list[Reviewer]:
    """Those who graded blind, the busiest first."""
    return [by for by, _ in Counter(by for row in rows if row.people for by in row.people.blind).most_common()]


def all_reviewers(rows: Iterable[Row]) -> list[Reviewer]:
    given = (by for row in rows if row.people for by in {**row.people.blind, **row.people.verdicts})
    return [by for by, _ in Counter(given).most_common()]


def grader_agreement(record: SetupRecord, rows: Sequence[Row], by: Reviewer) -> AgreementSummary:
    """From this person's blind grades only: the others are mostly of failures, and made with the verdict in view."""
    judged = bool(judges_in(record))
    graded = [(row, people) for row, people in _each_reply_once(rows) if by in people.blind]
    pairs = [
        VerdictPair(
            row,
            people.blind[by],
            tried,
            people.notes.get(by, ""),
            _reason(row, tried),
            (people.blind_ratings.get(by), machine_rating(row, judged=judged)),
        )
        for row, people in graded
        if (tried := machine_verdict(row, judged=judged)) is not None
    ]
    name = "the judge" if judged else "the grader"
    notes = []
    if missing := len(graded) - len(pairs):
        notes.append(f"Left out: {count(missing, 'reply', 'replies')} on which {name} gave no verdict.")
    return _summary(pairs, _called(by), name, notes, blind=True)


def reviewer_agreement(rows: Sequence[Row], first: Reviewer, second: Reviewer) -> AgreementSummary:
    """From each person's blind grade of a reply, or failing that their open one."""
    pairs, seen = [], 0
    for row, people in _each_reply_once(rows):
        grades = {by: verdict.passed for by, verdict in people.verdicts.items()} | people.blind
        if first in grades and second in grades:
            pairs.append(
                VerdictPair(
                    row,
                    grades[first],
                    grades[second],
                    people.notes.get(first, ""),
                    people.notes.get(second, ""),
                    (people.rating_by(first), people.rating_by(second)),
                )
            )
            seen += not {first, second} <= people.blind.keys()
    swayed = (
        f"On {count(seen, 'reply', 'replies')}, not both graded blind, so they may agree more than they would have."
    )
    return _summary(pairs, _called(first), _called(second), [swayed] if seen else [], blind=False)


def every_agreement(record: SetupRecord, rows: Sequence[Row]) -> list[AgreementSummary]:
    """The grader against each person who graded blind, then each two people who graded the same replies."""
    found = [grader_agreement(record, rows, by) for by in blind_reviewers(rows)] if record.get("graders") else []
    people = combinations(all_reviewers(rows)[:_MOST_REVIEWERS], 2)
    return found + [summary for pair in people if (summary := reviewer_agreement(rows, *pair))["total"]]


def proportion(hits: Iterable[tuple[Row, bool]], *, known: bool = True) -> Proportion:
    """Its interval rests on the cases or their groups."""
    clusters = _clustered(hits)
    rate = pass_rate(clusters) if clusters and known else None
    value, low, high = (rate.value, rate.low, rate.high) if rate else (None, None, None)
    return Proportion(count=sum(map(sum, clusters)), total=sum(map(len, clusters)), value=value, low=low, high=high)


def in_words(figure: Proportion) -> str:
    """`3 of 20 (15%, likely 5% to 36%)`."""
    counted = f"{figure['count']:,} of {figure['total']:,}"
    if figure["value"] is None:
        return counted
    return f"{counted} ({percent(figure['value'])}, likely {percent(figure['low'])} to {percent(figure['high'])})"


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


def _summary(
    pairs: Sequence[VerdictPair], standard: str, tried: str, notes: list[str], *, blind: bool
) -> AgreementSummary:
    enough = len(pairs) >= FEWEST
    figures = AgreementFigures(
        total=len(pairs),
        agreed=proportion(((pair.row, pair.standard == pair.tried) for pair in pairs), known=enough),
        false_passes=proportion(((pair.row, pair.tried) for pair in pairs if not pair.standard), known=enough),
        false_fails=proportion(((pair.row, not pair.tried) for pair in pairs if pair.standard), known=enough),
        kappa=_kappa(pairs) if enough else None,
        ratings=rating_agreement(_rated_twice(pairs), FEWEST),
    )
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
        "notes": notes,
        "headline": headline,
        "reading": reading,
    }


def _rated_twice(pairs: Sequence[VerdictPair]) -> list[RatedTwice]:
    both = ((pair.row, *pair.ratings) for pair in pairs)
    return [RatedTwice(row, one, other) for row, one, other in both if one is not None and other is not None]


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


def _kappa(pairs: Sequence[VerdictPair]) -> Kappa | None:
    """With a Jeffreys interval, which unlike a bootstrap does not collapse when the two never disagree."""
    value = cohen_kappa([pair.standard for pair in pairs], [pair.tried for pair in pairs])
    if value is None:
        return None
    worth = effective_size(tally(_clustered((pair.row, pair.standard == pair.tried) for pair in pairs))) / len(pairs)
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


def _each_reply_once(rows: Iterable[Row]) -> list[tuple[Row, Opinions]]:
    """Attempts with the same text share people's grades, and are one piece of evidence."""
    first: dict[int, tuple[Row, Opinions]] = {}
    for row in rows:
        if row.people is not None:
            first.setdefault(id(row.people), (row, row.people))
    return list(first.values())


def _clustered(hits: Iterable[tuple[Row, bool]]) -> list[list[int]]:
    clusters: dict[tuple[str, str], list[int]] = {}
    for row, hit in hits:
        clusters.setdefault(cluster_of(row.case), []).append(int(hit))
    return list(clusters.values())


def _called(by: Reviewer) -> str:
    return by or f"the {shown_name(by)}"


def _capital(name: str) -> str:
    return name.capitalize() if name.startswith("the ") else name
