"""The sentences about monthly costs."""

from collections.abc import Sequence

from evalkit.analysis.corrected import is_unchecked
from evalkit.analysis.criteria import MISSED
from evalkit.analysis.judge_doubts import doubt_of_win, proviso
from evalkit.comparison.costs.figures import NOMINAL_VOLUME, CostLine, Costs, Saving
from evalkit.comparison.figures import points
from evalkit.comparison.ranking.standings import RankedRun
from evalkit.schema import JudgeProviso
from evalkit.wording import count, listing, money, percent, rounded

_MUCH_BETTER, _CLEARLY_BETTER = 0.1, 0.05
_LITTLE_MORE_USD = 1
"""For each failure avoided."""
_ROUNDING = 1e-9


def dollars(usd: float | None) -> str:
    """A forecast, in which cents would be false precision once it is large."""
    if usd is not None and usd >= 1e6:
        return f"${rounded(usd / 1e6, 2):,} million"
    return f"${rounded(usd):,}" if usd is not None and usd >= 100 else money(usd)


def about(number: float) -> str:
    """An expected count."""
    return f"{rounded(number, 0 if number >= 10 else 1):,}".removesuffix(".0")


def line_at(costs: Costs, position: int | None) -> CostLine:
    return next(line for line in costs["lines"] if line["position"] == position)


def stake_words(costs: Costs) -> str:
    each = money(costs["failure_usd"])
    return f"what the column {costs['column']} says ({each} on average)" if costs["column"] else each


def unread_words(costs: Costs) -> str:
    """Empty unless the column of costs can't be read."""
    if costs["column"] is None or costs["failure_usd"] is not None:
        return ""
    return f"Failures can't be priced here, since the column {costs['column']} is withheld or lacks an amount."


def lowest_total(costs: Costs, *, has_criteria: bool) -> str:
    """Why the cheapest run is chosen, to follow "it is"."""
    best, fit = line_at(costs, costs["cheapest"]), [line for line in costs["lines"] if line["fit"]]
    among = " of those that meet the criteria" if has_criteria else ""
    if best["total_usd"] is None:
        return f"the one whose failures cost least{among} (their prices are unknown)"
    if any(line["total_usd"] is None for line in fit):
        among = f"{among} and have a known price" if has_criteria else " of those with a known price"
    return f"the lowest in total cost{among}"


def bill(costs: Costs) -> str:
    best = line_at(costs, costs["cheapest"])
    opening = (
        f"At {about(costs['volume'] or NOMINAL_VOLUME)} cases a month, with a failure costing {stake_words(costs)},"
    )
    failures = f"{dollars(best['failures_usd'])} for {about(best['failures'])} failures"
    if best["total_usd"] is None:
        return f"{opening} expect about {failures} a month, and the calls on top."
    people = best["by_people_usd"]
    by_people = "" if people is None else f" That is as judged; by people's grades it would be about {dollars(people)}."
    return (
        f"{opening} it would cost about {dollars(best['total_usd'])} a month (likely range {dollars(best['low_usd'])} "
        f"to {dollars(best['high_usd'])}): {dollars(best['calls_usd'])} for the model's calls and {failures}."
        f"{by_people}"
    )


def sureness(costs: Costs) -> list[str]:
    """Of the cheapest run's saving, over the nearest rival that it does not clearly beat, or else the nearest."""
    savings = costs["savings"]
    if not savings:
        return []
    saving = next((saving for saving in savings if not saving["clear"]), savings[0])
    sentences = [_saving(costs, saving)]
    if broken := [line_at(costs, found["rival"])["label"] for found in savings if found["rests_on_errors"]]:
        sentences.append(
            f"Without the cases that had errors, {listing(broken, limit=2)} would cost less. Run again to retry those."
        )
    if unsure := next((found for found in savings if found["replies_to_read"]), None):
        sentences.append(
            f"Other readings of the unsure replies would make {line_at(costs, unsure['rival'])['label']} cheaper. "
            f"Read {count(unsure['replies_to_read'], 'reply', 'replies')} to settle it."
        )
    if costs["cheapest_by_people"] not in (None, costs["cheapest"]):
        other, best = (line_at(costs, at) for at in (costs["cheapest_by_people"], costs["cheapest"]))
        sentences.append(
            f"By people's grades, {other['label']} would cost less: {dollars(other['by_people_usd'])} "
            f"against {dollars(best['by_people_usd'])}."
        )
    return sentences


def unproven_rivals(costs: Costs) -> list[str]:
    """The labels of the runs over which the cheapest has no clear saving."""
    return [line_at(costs, saving["rival"])["label"] for saving in costs["savings"] if not saving["clear"]]


def _saving(costs: Costs, saving: Saving) -> str:
    rival, low, high = line_at(costs, saving["rival"])["label"], saving["low_usd"], dollars(saving["high_usd"])
    span = f"likely range {f'a loss of {dollars(-low)} to a saving of' if low < 0 else f'{dollars(low)} to'} {high}"
    if not saving["usd"]:
        return f"It is a tie: on these results {rival} would cost just the same ({span})."
    figures = f"about {dollars(saving['usd'])} a month ({span})"
    if saving["clear"]:
        return f"The saving is clear: it costs less than the next cheapest, {rival}, by {figures}."
    why = "that could be chance" if low <= 0 else "too few cases differ to rule out chance"
    why = "that rests on errors" if saving["rests_on_errors"] else why
    return f"The saving is not proven: it costs less than {rival} by {figures}, but {why}."


def break_even(costs: Costs) -> list[str]:
    if not costs["savings"]:
        return []
    turns = [
        f"to {line_at(costs, turn['rival'])['label']} if a failure costs {way} than {money(turn['failure_usd'])}"
        for way, turn in (("less", costs["below"]), ("more", costs["above"]))
        if turn
    ]
    if not turns:
        return [f"On these results the choice is the same {_at_any_cost(costs)}."]
    return [f"On these results the choice changes {', and '.join(turns)}{' on average' if costs['column'] else ''}."]


def _at_any_cost(costs: Costs) -> str:
    return "however the costs of failure are scaled" if costs["column"] else "whatever a failure costs"


def passes_over_unpriced(costs: Costs) -> bool:
    """Whether a run without a price could cost less than the chosen one."""
    total = line_at(costs, costs["cheapest"])["total_usd"]
    unpriced = (line for line in costs["lines"] if line["fit"] and line["total_usd"] is None)
    return total is not None and any((line["failures_usd"] or 0) < total for line in unpriced)


def passed_over(costs: Costs) -> list[str]:
    """The runs that might cost less than the chosen one, and why they are not chosen."""
    best = line_at(costs, costs["cheapest"])
    if (total := best["total_usd"]) is None:
        return []
    sentences = []
    if unpriced := [line for line in costs["lines"] if line["fit"] and line["total_usd"] is None]:
        label, room = unpriced[0]["label"], total - (unpriced[0]["failures_usd"] or 0)
        sentences.append(
            f"The price of {label} is unknown, and it would be the better choice if its calls cost less than "
            f"{dollars(room)} a month."
            if passes_over_unpriced(costs)
            else f"The price of {listing((line['label'] for line in unpriced), limit=2)} is unknown, but even free "
            "calls would not make up for the failures."
        )
    if (first := costs["lines"][0])["total_usd"] != total and not first["fit"]:
        sentences.append(f"{first['label']} would cost less, at {dollars(first['total_usd'])}, but misses a criterion.")
    return sentences


def doubt_of_total(costs: Costs, lines: Sequence[RankedRun]) -> JudgeProviso | None:
    """Whether the choice by total cost rests on a judge alone."""
    fit = [line for line in lines if line["rank"] and line["status"] != MISSED]
    if not costs["decides"] or len(fit) < 2:
        return None
    if any(is_unchecked(line["score"]) for line in fit):
        return "unchecked"
    return None if costs["cheapest_by_people"] in (None, costs["cheapest"]) else "contradicted"


def half_given(costs: Costs) -> list[str]:
    """Where only one of the volume and the cost of a failure is known, so that neither decides."""
    if costs["volume"]:
        return ["Give the cost of a failure as well as the volume to choose by total cost."]
    if costs["cheapest"] is None:
        return list(filter(None, [unread_words(costs)]))
    best = line_at(costs, costs["cheapest"])
    found = f"With a failure costing {stake_words(costs)}, {best['label']} would cost least in all. "
    return [f"{found * bool(costs['savings'])}Give the monthly volume as well to choose by total cost."]


def better_for_little_more(lines: Sequence[RankedRun], choice: RankedRun, costs: Costs) -> list[str]:
    """For a choice by the price of calls alone: the best run that would avoid many failures for very little."""
    own, volume = line_at(costs, choice["position"]), costs["volume"] or NOMINAL_VOLUME
    for run in (run for run in lines if run["rank"] and run["status"] != MISSED):
        line, tied = line_at(costs, run["position"]), choice["label"] in run["tied_with"]
        if line["calls_usd"] is None or own["calls_usd"] is None:
            continue
        gain, extra = (own["failures"] - line["failures"]) / volume, (line["calls_usd"] - own["calls_usd"]) / volume
        if gain + _ROUNDING < (_MUCH_BETTER if tied else _CLEARLY_BETTER) or extra > gain * _LITTLE_MORE_USD:
            continue
        doubt = " (a gap that could be chance)" if tied else proviso(doubt_of_win(run["score"], choice["score"]))
        monthly = f", or {dollars(extra * volume)} a month" if costs["volume"] else ""
        price = (
            f"It costs only {money(extra)} more a case{monthly}, which pays if a failure costs you more than "
            f"{money(extra / gain)}."
        )
        rates = f"{percent(run['score']['value'])} against {percent(choice['score']['value'])}"
        better = f"But {run['label']} passed {rates}, {points(gain).lstrip('+')} points more{doubt}."
        return [f"{better} {price if extra > 0 else 'It costs no more a case.'}"]
    return []
