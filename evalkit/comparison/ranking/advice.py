"""Which run to ship, and where it still needs a person."""

from collections.abc import Sequence
from math import inf

from evalkit.analysis.criteria import MET, MISSED, hangs_on_readings
from evalkit.analysis.judge_doubts import doubt_of_criteria, doubt_of_win, gravest, proviso
from evalkit.analysis.pairing import rows_of
from evalkit.analysis.score import score_of
from evalkit.comparison.breakdown import cut_shared
from evalkit.comparison.contests import Contest
from evalkit.comparison.figures import IF_READINGS_HOLD, passed_words, result_words, to_settle
from evalkit.comparison.ranking.standings import RankedRun, cost_of
from evalkit.schema import CriterionSettings, ScoreFigures
from evalkit.wording import count, listing, money

_SLICES_NAMED, _RIVALS_NAMED = 6, 3


class WeakSlice(ScoreFigures):
    column: str
    slice: str
    errors: int


def recommended(lines: Sequence[RankedRun]) -> RankedRun | None:
    """The cheapest that meets the criteria. Among equal or unknown costs, the best placed."""
    return min(_fit(lines), key=cost_of, default=None)


def slices_for_people(contest: Contest, line: RankedRun, criteria: Sequence[CriterionSettings]) -> list[WeakSlice]:
    """The slices under the workload's overall minimum pass rate, or with none set, under the run's own rate."""
    bars = [settings["min_pass_rate"] for settings in criteria if list(settings) == ["min_pass_rate"]]
    bar = max(bars, default=line["score"]["value"] or 0)
    weak: list[WeakSlice] = [
        {
            "column": column,
            "slice": value,
            "passed": score["passed"],
            "total": score["total"],
            "value": score["value"],
            "low": score["low"],
            "high": score["high"],
            "errors": score["outcomes"]["error"],
        }
        for (column, value), cases in cut_shared(contest.sides, contest.shared).items()
        if (score := score_of(rows_of(cases, line["position"])))["passed"] / score["total"] < bar
    ]
    return sorted(weak, key=lambda part: (part["passed"] / part["total"], -part["total"]))


def advice(
    lines: Sequence[RankedRun], choice: RankedRun | None, for_people: Sequence[WeakSlice], to_read: int
) -> list[str]:
    """For runs of which at least one has a pass rate."""
    has_criteria, leader = bool(lines[0]["criteria"]), _leader(lines, to_read)
    sentences = [recommendation(lines, choice), leader] if has_criteria else [leader, _bargain(lines)]
    named = (f"{part['column']} is {part['slice']} ({part['passed']:,} of {part['total']:,})" for part in for_people)
    if where := listing(named, limit=_SLICES_NAMED, last="or"):
        sentences.append(f"With {(choice or lines[0])['label']}, a person is still needed where {where}.")
    return sentences


def grading_advice(lines: Sequence[RankedRun]) -> list[str]:
    """For runs that hold the same replies."""
    ranked = [line for line in lines if line["rank"]]
    most, fewest = (f"{line['label']}, at {passed_words(line['score'])}" for line in (ranked[0], ranked[-1]))
    return [
        f"These runs hold the very same replies, so none is better. The most lenient grading is that of {most}, and "
        f"the strictest that of {fewest}. To learn which is right, read the cases on which they differ."
    ]


def choice_hangs_on(lines: Sequence[RankedRun], choice: RankedRun | None) -> list[str]:
    """The runs whose unsure grades could change the recommendation: the chosen one, and any that is cheaper."""

    def order(line: RankedRun) -> tuple[float, int]:
        return cost_of(line), lines.index(line)

    rivals = [line for line in lines if line["rank"] and (choice is None or order(line) <= order(choice))]
    return [line["label"] for line in rivals if hangs_on_readings(line["criteria"])]


def _fit(lines: Sequence[RankedRun]) -> list[RankedRun]:
    return [line for line in lines if line["rank"] and line["status"] != MISSED]


def lead_proviso(leader: RankedRun, lines: Sequence[RankedRun]) -> str:
    """For a run that is put above every other."""
    rivals = (line for line in lines if line["rank"] and line is not leader)
    return proviso(gravest(doubt_of_win(leader["score"], rival["score"]) for rival in rivals))


def choice_proviso(lines: Sequence[RankedRun], choice: RankedRun | None) -> str:
    """For a recommendation, or the lack of one. It rests on the others' misses too."""
    overlooked = _missed_by_the_judge_alone(lines)
    if choice is None:
        return proviso("contradicted" if overlooked else None)
    return proviso(gravest([doubt_of_criteria(choice["criteria"]), "unconfirmed" if overlooked else None]))


def _missed_by_the_judge_alone(lines: Sequence[RankedRun]) -> list[str]:
    missed = (line for line in lines if line["rank"] and line["status"] == MISSED)
    return [line["label"] for line in missed if doubt_of_criteria(line["criteria"])]


def _leader(lines: Sequence[RankedRun], to_read: int) -> str:
    best, result = lines[0], result_words(lines[0]["score"])
    if len(lines) == 1:
        return f"{best['label']} passed {result}."
    if tied := best["tied_with"]:
        with_all = len(tied) == len(lines) - 1 > _RIVALS_NAMED
        level = f"any of the other {len(tied):,}" if with_all else listing(tied, limit=5, last="or")
        what = "its pass rate apart from that of" if "rating" in best["score"] else "it apart from"
        return f"{best['label']} passed {result}, but these cases can't tell {what} {level}."
    alone = sum(line["rank"] is not None for line in lines) == 1
    standing_alone = "is the only run with a result" if alone else "did better than every other run"
    standing_alone += lead_proviso(best, lines)
    if to_read:
        return f"{best['label']} {standing_alone}{IF_READINGS_HOLD}: it passed {result}. {to_settle(to_read)}"
    return f"{best['label']} {standing_alone}: it passed {result}."


def recommendation(lines: Sequence[RankedRun], choice: RankedRun | None, *, under_headline: bool = False) -> str:
    """A headline names the choice already, so under one only the reasons are given."""
    return _choice_words(lines, choice, under_headline) + _doubt(lines, choice)


def _choice_words(lines: Sequence[RankedRun], choice: RankedRun | None, under_headline: bool) -> str:
    doubt, overlooked = choice_proviso(lines, choice), _missed_by_the_judge_alone(lines)
    by_people = f" By people's grades, {listing(overlooked)} would meet them." if overlooked else ""
    if choice is None:
        missed = [criterion["description"] for criterion in lines[0]["criteria"] if criterion["status"] == MISSED]
        opening = "" if under_headline else f"No run meets the criteria{doubt}; "
        return f"{opening}{lines[0]['label']} misses {listing(missed, quote=True)}.{by_people}"
    fit = _fit(lines)
    unpriced = [line["label"] for line in fit if cost_of(line) == inf]
    if len(lines) == 1:
        why = "which meets the criteria"
    elif len(fit) == 1:
        why = "the only one that meets the criteria"
    elif cost_of(choice) == inf:
        why = "the best of those that meet the criteria (their costs are unknown)"
    else:
        unknown = f" (the cost of {listing(unpriced)} is unknown)" if unpriced else ""
        why = f"the cheapest that meets the criteria, at {money(cost_of(choice))} a pass{unknown}"
    caveat = "" if choice["status"] == MET else " They are met but not proven: it would take more cases to be sure."
    own = "" if choice is lines[0] else f" It passed {result_words(choice['score'])}."
    reason = f"It is {why}" if len(lines) > 1 else "It meets the criteria"
    opening = reason if under_headline else f"Recommended: {choice['label']}, {why}"
    return f"{opening}{doubt}.{own}{caveat}{by_people}"


def _doubt(lines: Sequence[RankedRun], choice: RankedRun | None) -> str:
    labels = choice_hangs_on(lines, choice)
    if not labels:
        return ""
    replies = sum(hangs_on_readings(line["criteria"]) for line in lines if line["label"] in labels)
    return (
        f" Whether {listing(labels, last='or')} meets the criteria hangs on unsure grades. "
        f"Read {count(replies, 'reply', 'replies')} to settle it."
    )


def _bargain(lines: Sequence[RankedRun]) -> str:
    best = lines[0]
    cheapest = min((line for line in lines if line is best or line["label"] in best["tied_with"]), key=cost_of)
    priced = best["tied_with"] and cost_of(cheapest) < inf
    bargain = f"The cheapest of those is {cheapest['label']}, at {money(cost_of(cheapest))} a pass. " if priced else ""
    return f"{bargain}Give the workload criteria to get a recommendation."
