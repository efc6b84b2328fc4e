"""Many runs on one set of cases: who leads, who ties, and which to ship."""

from collections.abc import Sequence
from itertools import combinations
from math import inf

from evalkit.analysis.criteria import MET, MISSED, assess_criteria, overall_status
from evalkit.analysis.inputs import INPUT_WORDS, compare_inputs
from evalkit.analysis.pairing import Shared, Side, holds_without_errors, left_out, outcomes, rows_of
from evalkit.analysis.score import expectation, score_of
from evalkit.comparison.breakdown import cut_shared, standing
from evalkit.comparison.verdict import passed_words
from evalkit.stats import paired
from evalkit.stats.differences import direction
from evalkit.stats.significance import holm, places, tied_with
from evalkit.types import Json
from evalkit.wording import clip, count, listing, money, percent

_GRID_ROWS = 40
_SLICES_NAMED = 6


def table_summary(sides: Sequence[Side], labels: Sequence[str], shared: Sequence[Shared]) -> Json:
    """`lines` run from the best down, and each gives its run's `position` among the sides."""
    criteria = _criteria(sides)
    lines: list[Json] = [
        {"label": label, "position": position, "id": side.stored.id, **standing(rows_of(shared, position))}
        | {"criteria": assess_criteria(side.stored, side.rows, criteria)}
        for position, (label, side) in enumerate(zip(labels, sides, strict=True))
    ]
    scored = [line for line in lines if line["score"]["value"] is not None]
    rates = {line["position"]: line["score"]["value"] for line in scored}
    wins = _wins(shared, list(rates))
    ranks = places(rates, wins)
    for position, line in enumerate(lines):
        line |= {
            "rank": ranks.get(position),
            "tied_with": [labels[other] for other in tied_with(position, rates, wins) if position in rates],
            "cost_frontier": _on_frontier(line, scored, "cost_per_pass_usd"),
            "latency_frontier": _on_frontier(line, scored, "median_latency_s"),
            "status": overall_status(line["criteria"]),
        }
    lines.sort(key=lambda line: (line["rank"] or inf, -(line["score"]["value"] or 0), _cost(line)))
    choice = _choice(lines) if criteria else None
    pick = choice or (lines[0] if scored else None)
    for_people = _slices_for_people(sides, shared, pick["position"], criteria) if pick else []
    advice = [_leader(lines), _bargain(lines)] if scored else []
    if scored and criteria:
        advice = [_recommendation(lines, choice), _leader(lines)]
    if pick and for_people:
        named = (
            f"{part['column']} is {part['slice']} ({part['passed']:,} of {part['total']:,})" for part in for_people
        )
        advice.append(
            f"With {pick['label']}, a person is still needed where {listing(named, limit=_SLICES_NAMED, last='or')}."
        )
    return {
        "workload": listing(dict.fromkeys(side.stored.workload for side in sides)),
        "cases": len(shared),
        "scored": bool(scored),
        "lines": lines,
        "recommended": choice and choice["position"],
        "for_people": for_people,
        "grid": _grid(shared, [line["position"] for line in lines]),
        "notes": _notes(sides, labels, shared, lines),
        "advice": [sentence for sentence in advice if sentence],
    }


def _criteria(sides: Sequence[Side]) -> list[Json]:
    """One bar for all: that of the latest run which has any."""
    records = [side.stored.record for side in sides if side.stored.record.get("criteria_settings")]
    records.sort(key=lambda record: (record.get("time") or {}).get("start") or "")
    return list(records[-1]["criteria_settings"]) if records else []


def _wins(shared: Sequence[Shared], positions: Sequence[int]) -> set[tuple[int, int]]:
    """(winner, loser) for each pair that differs, after Holm's correction over all pairs."""
    passes = dict(zip(positions, outcomes(shared, *positions), strict=True))
    pairs = list(combinations(positions, 2))
    gaps = [paired(passes[one], passes[other]) for one, other in pairs]
    wins = set()
    for (one, other), gap, corrected in zip(pairs, gaps, holm([gap.p_value for gap in gaps]), strict=True):
        found = direction(gap, corrected)
        if found and holds_without_errors(shared, one, other, found):
            wins.add((other, one) if found > 0 else (one, other))
    return wins


def _on_frontier(line: Json, scored: Sequence[Json], measure: str) -> bool | None:
    """Whether no other run is at least as good on both quality and this measure, and better on one."""
    if line["score"]["value"] is None or line["usage"][measure] is None:
        return None
    own = (line["score"]["value"], line["usage"][measure])
    others = {(other["score"]["value"], other["usage"][measure]) for other in scored} - {own}
    return not any(spent is not None and value >= own[0] and spent <= own[1] for value, spent in others)


def _cost(line: Json) -> float:
    cost = line["usage"]["cost_per_pass_usd"]
    return inf if cost is None else float(cost)


def _fit(lines: Sequence[Json]) -> list[Json]:
    return [line for line in lines if line["rank"] and line["status"] != MISSED]


def _choice(lines: Sequence[Json]) -> Json | None:
    """The cheapest that meets the criteria. Among equal or unknown costs, the best placed."""
    return min(_fit(lines), key=_cost, default=None)


def _result(score: Json) -> str:
    return f"{passed_words(score)}, with a 95% interval of {percent(score['low'])} to {percent(score['high'])}"


def _leader(lines: Sequence[Json]) -> str:
    best, result = lines[0], _result(lines[0]["score"])
    if best["tied_with"]:
        level = listing(best["tied_with"], limit=5, last="or")
        return f"{best['label']} passed {result}, but these cases can't tell it apart from {level}."
    alone = sum(line["rank"] is not None for line in lines) == 1
    standing_alone = "is the only run with a result" if alone else "did better than every other run"
    return f"{best['label']} {standing_alone}: it passed {result}."


def _recommendation(lines: Sequence[Json], choice: Json | None) -> str:
    if choice is None:
        missed = [criterion["description"] for criterion in lines[0]["criteria"] if criterion["status"] == MISSED]
        return f"No run meets the criteria; {lines[0]['label']} misses {listing(missed, quote=True)}."
    fit = _fit(lines)
    unpriced = [line["label"] for line in fit if _cost(line) == inf]
    if len(fit) == 1:
        why = "the only one that meets the criteria"
    elif _cost(choice) == inf:
        why = "the best of those that meet the criteria (their costs are unknown)"
    else:
        unknown = f" (the cost of {listing(unpriced)} is unknown)" if unpriced else ""
        why = f"the cheapest that meets the criteria, at {money(_cost(choice))} a pass{unknown}"
    caveat = "" if choice["status"] == MET else " It meets them on these cases; it would take more cases to be sure."
    own = "" if choice is lines[0] else f" It passed {_result(choice['score'])}."
    return f"Recommended: {choice['label']}, {why}.{own}{caveat}"


def _bargain(lines: Sequence[Json]) -> str:
    best = lines[0]
    cheapest = min((line for line in lines if line is best or line["label"] in best["tied_with"]), key=_cost)
    priced = best["tied_with"] and _cost(cheapest) < inf
    bargain = f"The cheapest of those is {cheapest['label']}, at {money(_cost(cheapest))} a pass. " if priced else ""
    return f"{bargain}Give the workload criteria to get a recommendation."


def _slices_for_people(
    sides: Sequence[Side], shared: Sequence[Shared], position: int, criteria: Sequence[Json]
) -> list[Json]:
    """The slices under the workload's overall minimum pass rate, or with none set, under the run's own rate."""
    bars = [settings["min_pass_rate"] for settings in criteria if list(settings) == ["min_pass_rate"]]
    bar = max(bars, default=score_of(rows_of(shared, position))["value"])
    scores = [
        {"column": column, "slice": value}
        | {key: score[key] for key in ("passed", "total", "value", "low", "high")}
        | {"errors": score["outcomes"]["error"]}
        for (column, value), cases in cut_shared(sides, shared).items()
        if (score := score_of(rows_of(cases, position)))["passed"] / score["total"] < bar
    ]
    return sorted(scores, key=lambda score: (score["passed"] / score["total"], -score["total"]))


def _grid(shared: Sequence[Shared], positions: Sequence[int]) -> Json:
    """The cases that some run did not pass, the hardest first."""
    missed = [case for case in shared if any(case.share(position) < 1 for position in positions)]
    missed.sort(key=lambda case: sum(map(case.share, positions)))
    return {
        "all_passed": len(shared) - len(missed),
        "none_passed": sum(not any(map(case.share, positions)) for case in missed),
        "not_shown": max(len(missed) - _GRID_ROWS, 0),
        "cases": [
            {"case_id": case.case.id, "input": clip(case.case.input_text, 60)}
            | {"outcomes": [[row.outcome for row in case.rows[position]] for position in positions]}
            for case in missed[:_GRID_ROWS]
        ],
    }


def _notes(sides: Sequence[Side], labels: Sequence[str], shared: Sequence[Shared], lines: Sequence[Json]) -> list[str]:
    records = [side.stored.record for side in sides]
    notes = [left_out(sides, shared, labels)]
    if notes[0] and lines[0]["criteria"]:
        notes.append("The criteria are checked on all of each run's own cases, so some runs faced a different test.")
    found = [compare_inputs(records[0], record) for record in records[1:]]
    differing = {
        name: listing(dict.fromkeys(change["what"] for inputs in found for change in inputs[name]["changes"]), limit=4)
        for name in ("decoding", "harness", "grader")
    }
    if words := listing(f"{INPUT_WORDS[name]} ({what})" for name, what in differing.items() if what):
        notes.append(f"These runs differ in {words}, so the order is of whole set-ups and not of models alone.")
    if len({repr(record.get("criteria_settings") or []) for record in records}) > 1:
        notes.append("The runs were made with different criteria. All are held to the latest.")
    marked = [label for label, side in zip(labels, sides, strict=True) if any(row.by_person for row in side.rows)]
    if 0 < len(marked) < len(sides):
        notes.append(f"People's grades count in only {count(len(marked), 'run')}: {listing(marked)}.")
    notes += [
        f"{line['label']} has no pass rate. {expectation(line['score'], rows_of(shared, line['position']))}"
        for line in lines
        if line["rank"] is None and (lines[0]["rank"] or "needs_review" not in line["score"]["causes"])
    ]
    return [note for note in notes if note]
