"""Many runs on one set of cases, as a table with its notes and advice."""

from collections.abc import Iterator, Sequence
from typing import Literal

from typing_extensions import TypedDict

from evalkit.analysis.corrected import is_unchecked
from evalkit.analysis.criteria import latest_criteria
from evalkit.analysis.input_facts import PROMPT_FACTS
from evalkit.analysis.inputs import INPUT_WORDS, compare_inputs
from evalkit.analysis.pairing import Shared, left_out, rows_of, same_replies
from evalkit.analysis.score import expectation
from evalkit.cases.caseset import is_holdout
from evalkit.comparison.contests import Contest
from evalkit.comparison.costs.figures import Costs, costs_of, stakes_for
from evalkit.comparison.costs.view import is_asked_for
from evalkit.comparison.costs.words import half_given
from evalkit.comparison.preferences.summary import PreferenceSummary, preference_summary
from evalkit.comparison.ranking.advice import (
    WeakSlice,
    cheapest_of_the_tied,
    grading_advice,
    judge_names,
    leader_words,
    slices_for_people,
    still_for_people,
)
from evalkit.comparison.ranking.ratings import rating_advice
from evalkit.comparison.ranking.recommendation import Grounds, grounds_for, recommended
from evalkit.comparison.ranking.standings import RankedRun, mean_of, ranked_runs, replies_to_read
from evalkit.comparison.ratings import scale_notes
from evalkit.schema import Outcome, Poll, Record, Stakes
from evalkit.wording import clip, count, listing

_GRID_ROWS = 40
_GIVE_CRITERIA = "Give the workload criteria to get a recommendation (in the form, under Criteria)."
_NOTHING_TO_RANK_BY = (
    "No run has a pass rate. To rank open-ended replies, give ek.rank a judge, or choose with ranking.vote()."
)


class GridCase(TypedDict):
    case_id: str
    input: str
    outcomes: list[list[Outcome]]
    """Each run's attempts, in the table's order."""


class CaseGrid(TypedDict):
    all_passed: int
    none_passed: int
    not_shown: int
    cases: list[GridCase]


class RankingTable(TypedDict):
    workload: str
    cases: int
    scored: bool
    """Whether any run has a pass rate."""
    lines: list[RankedRun]
    recommended: int | None
    """That run's `position`."""
    grounds: Grounds | None
    """None without criteria or total costs to go by."""
    costs: Costs
    lead: list[str]
    """The sentences on which run is best."""
    replies_to_read: int
    """Where other readings of unsure replies would undo the leader's clear win, how many they are. Otherwise 0."""
    only_grades_differ: bool
    """The replies are the same and their outcomes are not, so the order says nothing about the models."""
    for_people: list[WeakSlice]
    grid: CaseGrid
    notes: list[str]
    advice: list[str]
    preferences: list[PreferenceSummary]


def ranking_table(contest: Contest, polls: Sequence[Poll], stakes: Stakes) -> RankingTable:
    """`stakes` take the place of those that the runs kept."""
    criteria = latest_criteria([side.stored.record for side in contest.sides])
    lines = ranked_runs(contest, criteria)
    scored = lines[0]["rank"] is not None
    preferences = [preference_summary(contest, poll) for poll in polls]
    to_read = replies_to_read(contest.shared, lines)
    regraded = len({(line["score"]["passed"], mean_of(line)) for line in lines if line["rank"]}) > 1 and same_replies(
        contest.shared
    )
    # Where only the grading differs, the lowest total would go to the most lenient grader.
    costs = costs_of(contest, lines, {} if regraded else stakes_for(contest, stakes))
    choice = recommended(lines, costs)
    grounds = grounds_for(lines, choice, costs) if scored and not regraded and (criteria or costs["decides"]) else None
    for_people = slices_for_people(contest, choice or lines[0], criteria) if scored else []
    leader, rated = leader_words(lines, to_read) if scored else "", rating_advice(lines)
    if regraded or not scored:
        sentences = grading_advice(lines) if regraded else rated
    else:
        sentences = [*_advice(lines, grounds, leader, costs), still_for_people(choice or lines[0], for_people), *rated]
    sentences = list(filter(None, sentences))
    return {
        "workload": contest.workload,
        "cases": len(contest.shared),
        "scored": scored,
        "lines": lines,
        "recommended": choice["position"] if choice else None,
        "grounds": grounds,
        "costs": costs,
        "lead": [leader, *rated[:1]] if scored and not regraded else [],
        "replies_to_read": to_read,
        "only_grades_differ": regraded,
        "for_people": for_people,
        "grid": _grid(contest.shared, [line["position"] for line in lines]),
        "notes": _notes(contest, lines),
        "advice": sentences + [preference["verdict"] for preference in preferences] or [_NOTHING_TO_RANK_BY],
        "preferences": preferences,
    }


def advice_under_headline(table: RankingTable) -> list[str]:
    """A headline names the choice already, so under one only the reasons are given."""
    first, *rest = table["advice"]
    return [_grounds_words(table["grounds"], "reason") if table["grounds"] else first, *rest]


def _grounds_words(grounds: Grounds, first: Literal["statement", "reason"]) -> str:
    return " ".join([grounds[first], *grounds["facts"], *grounds["sureness"]])


def _advice(lines: Sequence[RankedRun], grounds: Grounds | None, leader: str, costs: Costs) -> list[str]:
    missing = half_given(costs) if is_asked_for(costs) and not costs["decides"] else []
    if grounds:
        return [_grounds_words(grounds, "statement"), " ".join(grounds["others"]), leader, *missing]
    bargain = f"{cheapest_of_the_tied(lines)} {_GIVE_CRITERIA}"
    return [leader, bargain.lstrip(), *missing]


def _grid(shared: Sequence[Shared], positions: Sequence[int]) -> CaseGrid:
    """The cases that some run did not pass, the hardest first."""
    missed = [case for case in shared if any(case.share(position) < 1 for position in positions)]
    missed.sort(key=lambda case: sum(map(case.share, positions)))
    return {
        "all_passed": len(shared) - len(missed),
        "none_passed": sum(not any(map(case.share, positions)) for case in missed),
        "not_shown": max(len(missed) - _GRID_ROWS, 0),
        "cases": [
            {
                "case_id": case.case.id,
                "input": "held out" if is_holdout(case.case) else clip(case.case.input_text, 60),
                "outcomes": [[row.outcome for row in case.rows[position]] for position in positions],
            }
            for case in missed[:_GRID_ROWS]
        ],
    }


def _notes(contest: Contest, lines: Sequence[RankedRun]) -> list[str]:
    sides, labels, shared = contest.sides, contest.labels, contest.shared
    records = [side.stored.record for side in sides]
    notes = [left_out(sides, shared, labels)]
    if notes[0] and lines[0]["criteria"]:
        notes.append("The criteria are checked on all of each run's own cases, so some runs faced a different test.")
    found = [compare_inputs(records[0], record) for record in records[1:]]
    # Named prompts were meant to differ, and every label says so.
    meant = PROMPT_FACTS if all("prompt_name" in record for record in records) else ()
    changed = {
        name: dict.fromkeys(change["what"] for inputs in found for change in inputs[name]["changes"])
        for name in ("decoding", "harness", "grader")
    }
    differing = {name: listing((f for f in facts if f not in meant), limit=4) for name, facts in changed.items()}
    if words := listing(f"{INPUT_WORDS[name]} ({what})" for name, what in differing.items() if what):
        notes.append(f"These runs differ in {words}, so the order is of whole setups and not of models alone.")
    if len({repr(record.get("criteria_settings") or []) for record in records}) > 1:
        notes.append("The runs were made with different criteria. All are held to the latest.")
    notes += _judge_notes(records, lines)
    marked = [label for label, side in zip(labels, sides, strict=True) if any(row.by_person for row in side.rows)]
    if 0 < len(marked) < len(sides):
        notes.append(f"People's grades count in only {count(len(marked), 'run')}: {listing(marked)}.")
    notes += [
        f"{line['label']} has no pass rate. {expectation(line['score'], rows_of(shared, line['position']))}"
        for line in lines
        if line["rank"] is None and (lines[0]["rank"] or "needs_review" not in line["score"]["causes"])
    ]
    return [note for note in (*notes, *scale_notes(sides)) if note]


def _judge_notes(records: Sequence[Record], lines: Sequence[RankedRun]) -> Iterator[str]:
    unchecked = [line for line in lines if is_unchecked(line["score"])]
    own = {line["model"] for line in unchecked if line["model"] in judge_names(records[line["position"]])}
    if own and len({line["model"] for line in lines}) > 1:
        yield f"The judge, {listing(sorted(own))}, also graded its own replies, and may favour them."
    if len(lines) > 1 and any("corrected" in line["score"] for line in lines):
        uneven = " Not every run has one, so compare it only with another such figure." if unchecked else ""
        yield f"The order goes by the judge's verdicts. A figure “by people” is corrected by blind grades.{uneven}"
