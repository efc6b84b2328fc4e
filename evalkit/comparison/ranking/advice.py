"""Which run leads, and where it still needs a person."""

from collections.abc import Sequence
from math import inf

from evalkit.analysis.judge_doubts import doubt_of_win, gravest, proviso
from evalkit.analysis.pairing import rows_of
from evalkit.analysis.score import score_of
from evalkit.comparison.breakdown import cut_shared
from evalkit.comparison.contests import Contest
from evalkit.comparison.figures import IF_READINGS_HOLD, passed_words, result_words, to_settle
from evalkit.comparison.ranking.standings import RankedRun, cost_of
from evalkit.schema import CriterionSettings, Record, ScoreFigures
from evalkit.wording import listing, money

_SLICES_NAMED, _RIVALS_NAMED = 6, 3
_WEAKER_BY = 0.05


class WeakSlice(ScoreFigures):
    column: str
    slice: str
    errors: int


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


def standing_out(line: RankedRun, for_people: Sequence[WeakSlice]) -> list[WeakSlice]:
    """Without those that are near the run's own rate, or that one failure alone has put there."""
    bar = (line["score"]["value"] or 0) - _WEAKER_BY
    attempts = line["score"]["attempts"]
    return [
        part
        for part in for_people
        if part["passed"] / part["total"] <= bar and part["total"] - part["passed"] > attempts
    ]


def still_for_people(line: RankedRun, for_people: Sequence[WeakSlice]) -> str:
    weak = standing_out(line, for_people)
    named = (f"{part['column']} is {part['slice']} ({part['passed']:,} of {part['total']:,})" for part in weak)
    where = listing(named, limit=_SLICES_NAMED, last="or")
    return f"With {line['label']}, a person is still needed where {where}." if where else ""


def grading_advice(lines: Sequence[RankedRun]) -> list[str]:
    """For runs that hold the same replies."""
    ranked = [line for line in lines if line["rank"]]
    most, fewest = (f"{line['label']}, at {passed_words(line['score'])}" for line in (ranked[0], ranked[-1]))
    return [
        f"These runs hold the very same replies, so none is better. The most lenient grading is that of {most}, and "
        f"the strictest that of {fewest}. To learn which is right, read the cases on which they differ."
    ]


def judge_names(record: Record) -> list[str]:
    judges = (grader.get("model") for grader in record["graders"] or () if grader.get("kind") == "judge")
    return list(dict.fromkeys(name for model in judges if model and (name := model.get("name"))))


def lead_proviso(leader: RankedRun, lines: Sequence[RankedRun]) -> str:
    """For a run that is put above every other."""
    rivals = (line for line in lines if line["rank"] and line is not leader)
    return proviso(gravest(doubt_of_win(leader["score"], rival["score"]) for rival in rivals))


def leader_words(lines: Sequence[RankedRun], to_read: int) -> str:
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


def cheapest_of_the_tied(lines: Sequence[RankedRun]) -> str:
    """To follow a sentence about the leader and those that tie with it."""
    best = lines[0]
    cheapest = min((line for line in lines if line is best or line["label"] in best["tied_with"]), key=cost_of)
    priced = best["tied_with"] and cost_of(cheapest) < inf
    return f"The cheapest of those is {cheapest['label']}, at {money(cost_of(cheapest))} a pass." if priced else ""
