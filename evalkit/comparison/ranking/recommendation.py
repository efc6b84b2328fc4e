"""Which run to ship, and on what grounds."""

from collections.abc import Sequence
from math import inf

from typing_extensions import TypedDict

from evalkit.analysis.corrected import is_unchecked
from evalkit.analysis.criteria import MET, MISSED, hangs_on_readings
from evalkit.analysis.judge_doubts import doubt_of_criteria, gravest, proviso
from evalkit.comparison.costs import words as cost_words
from evalkit.comparison.costs.figures import Costs
from evalkit.comparison.figures import IF_READINGS_HOLD, result_words
from evalkit.comparison.ranking.standings import RankedRun, cost_of
from evalkit.schema import JudgeProviso
from evalkit.wording import count, listing, money


class Grounds(TypedDict):
    """For a recommendation, or for the lack of one."""

    headline: str
    action: str
    """The headline as something to do. Empty where the results can't say."""
    statement: str
    reason: str
    """The statement as it reads under the headline, which has named the choice and its provisos."""
    caution: str
    """That the saving is not proven, for a reader who goes no further than what to do."""
    facts: list[str]
    sureness: list[str]
    assurance: str
    """That the criteria are met for good, for a reader who does not see each status."""
    settled: bool
    """Whether there is a choice that neither chance, a judge, unsure grades nor an unknown price is likely to undo."""
    others: list[str]
    """When another run would be the better choice."""


def recommended(lines: Sequence[RankedRun], costs: Costs) -> RankedRun | None:
    """Of those that miss no criterion, the lowest in total cost, or else per pass. Of equals, the best placed."""
    if costs["decides"]:
        return next((line for line in lines if line["position"] == costs["cheapest"]), None)
    return min(_fit(lines), key=cost_of, default=None) if lines[0]["criteria"] else None


def grounds_for(lines: Sequence[RankedRun], choice: RankedRun | None, costs: Costs) -> Grounds:
    """For runs of which at least one has a pass rate, where there are criteria or total costs to go by."""
    overlooked, unsettled = _missed_by_the_judge_alone(lines), _hanging_on_readings(lines, choice, costs)
    sureness = [f"By people's grades, {listing(overlooked)} would meet them."] if overlooked else []
    if unsettled:
        replies = count(sum(hangs_on_readings(line["criteria"]) for line in unsettled), "reply", "replies")
        whether = listing((line["label"] for line in unsettled), last="or")
        sureness.append(f"Whether {whether} meets the criteria hangs on unsure grades. Read {replies} to settle it.")
    by_total = costs["decides"]
    hangs = unsettled or (by_total and any(saving["replies_to_read"] for saving in costs["savings"]))
    if_read = IF_READINGS_HOLD if hangs else ""
    if choice is None:
        return _no_choice(lines, costs, if_read, proviso("contradicted" if overlooked else None), sureness)

    doubts = [doubt_of_criteria(choice["criteria"]), cost_words.doubt_of_total(costs, lines)]
    doubt = _judge_proviso(gravest([*doubts, "unconfirmed" if overlooked else None]), lines, choice)
    why, alone = _why(lines, choice, costs), len(lines) == 1 and choice["criteria"]
    facts = [] if choice is lines[0] else [f"It passed {result_words(choice['score'])}."]
    if choice["status"] not in (MET, None):
        sureness.insert(0, "The criteria are met but not proven: it would take more cases to be sure.")
    if by_total:
        facts.append(cost_words.bill(costs))
        sureness += cost_words.sureness(costs)
        others = [*cost_words.break_even(costs), *cost_words.passed_over(costs)]
    else:
        others = cost_words.better_for_little_more(lines, choice, costs)
    proven = choice["status"] == MET and not doubt and not unsettled
    among = ", of those with a known price" if by_total and cost_words.passes_over_unpriced(costs) else ""
    close = cost_words.unproven_rivals(costs) if by_total else []
    rivals = close[0] if len(close) == 1 else f"any of {len(close):,} others"
    return {
        "headline": f"Recommended: {choice['label']}{among}{if_read}{doubt}",
        "action": f"Use {choice['label']}{if_read}{doubt}.",
        "statement": f"Recommended: {choice['label']}, {'which meets the criteria' if alone else why}{doubt}.",
        "reason": "It meets the criteria." if alone else f"It is {why}.",
        "caution": f"But {rivals} may be as good a buy." if close else "",
        "facts": facts,
        "sureness": sureness,
        "assurance": "It meets the criteria with room for chance." if proven else "",
        "settled": choice["status"] in (MET, None) and not (doubt or hangs or among or close),
        "others": others,
    }


def _judge_proviso(doubt: JudgeProviso | None, lines: Sequence[RankedRun], choice: RankedRun) -> str:
    """Once the judge has been checked on the chosen run, the doubt is about its rivals."""
    unchecked = [line["label"] for line in _fit(lines) if is_unchecked(line["score"])]
    if doubt == "unchecked" and unchecked and "corrected" in choice["score"]:
        return f", if the judge is right about {unchecked[0] if len(unchecked) == 1 else 'the others'} too"
    return proviso(doubt)


def _no_choice(lines: Sequence[RankedRun], costs: Costs, if_read: str, doubt: str, sureness: list[str]) -> Grounds:
    if _fit(lines):
        headline, action, reason = "No recommendation", "", cost_words.unread_words(costs)
        statement = reason
    else:
        missed = [criterion["description"] for criterion in lines[0]["criteria"] if criterion["status"] == MISSED]
        headline = f"No run meets the criteria{if_read}{doubt}"
        action = f"None is ready to use as it stands{if_read}{doubt}."
        reason = f"{lines[0]['label']} misses {listing(missed, quote=True)}."
        statement = f"No run meets the criteria{doubt}; {reason}"
    return Grounds(
        headline=headline,
        action=action,
        statement=statement,
        reason=reason,
        caution="",
        facts=[],
        sureness=sureness,
        assurance="",
        settled=False,
        others=[],
    )


def _why(lines: Sequence[RankedRun], choice: RankedRun, costs: Costs) -> str:
    fit, has_criteria = _fit(lines), bool(choice["criteria"])
    if not has_criteria and len(fit) == 1:
        return "the only run with a result"
    if len(fit) == 1:
        return "the only one that meets the criteria"
    if costs["decides"]:
        return cost_words.lowest_total(costs, has_criteria=has_criteria)
    if cost_of(choice) == inf:
        return "the best of those that meet the criteria (their costs are unknown)"
    unpriced = [line["label"] for line in fit if cost_of(line) == inf]
    unknown = f" (the cost of {listing(unpriced)} is unknown)" if unpriced else ""
    return f"the cheapest that meets the criteria, at {money(cost_of(choice))} a pass{unknown}"


def _fit(lines: Sequence[RankedRun]) -> list[RankedRun]:
    return [line for line in lines if line["rank"] and line["status"] != MISSED]


def _hanging_on_readings(lines: Sequence[RankedRun], choice: RankedRun | None, costs: Costs) -> list[RankedRun]:
    """The runs whose unsure grades could change the recommendation: the chosen one, and any that is cheaper."""
    by_total = [line["position"] for line in costs["lines"]]

    def order(line: RankedRun) -> tuple[float, int]:
        return by_total.index(line["position"]) if costs["decides"] else cost_of(line), lines.index(line)

    rivals = [line for line in lines if line["rank"] and (choice is None or order(line) <= order(choice))]
    return [line for line in rivals if hangs_on_readings(line["criteria"])]


def _missed_by_the_judge_alone(lines: Sequence[RankedRun]) -> list[str]:
    missed = (line for line in lines if line["rank"] and line["status"] == MISSED)
    return [line["label"] for line in missed if doubt_of_criteria(line["criteria"])]
