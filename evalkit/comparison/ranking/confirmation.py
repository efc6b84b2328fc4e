"""The best of several prompts is flattered by the cases that chose it. Held-out cases say by how much."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Literal, TypeAlias

from typing_extensions import TypedDict

from evalkit.analysis.criteria import MET, MISSED, assess_criteria, hangs_on_readings, overall_status
from evalkit.analysis.doubts import doubts_in_brief
from evalkit.analysis.judge_doubts import criteria_proviso
from evalkit.analysis.pairing import Side
from evalkit.analysis.rows import Row, outcomes_by_cluster
from evalkit.comparison.figures import Standing, result_words, standing
from evalkit.comparison.ranking.standings import RankedRun
from evalkit.comparison.ranking.tuning import Tuning
from evalkit.errors import EvalkitError
from evalkit.schema import CriterionResult, CriterionSettings, CriterionStatus, TuningRecord
from evalkit.stats.differences import direction, unpaired
from evalkit.wording import count, listing, percent
from evalkit.workload.criteria import cases_covered, criterion_from_settings

Step: TypeAlias = Literal["confirm", "set aside", "add cases"]
"""Run the winner on the held-out cases; hold some out first; or find new ones, since those held out were seen."""

_UNCONFIRMED = "No fresh cases have confirmed it yet."
_NEW_CASES = "Only cases that no prompt was tried on can confirm it: add some new ones, and hold them out."


class HeldOutResult(Standing):
    """On the held-out cases that were not seen while tuning."""

    criteria: list[CriterionResult]
    status: CriterionStatus | None
    worse: bool
    """Whether it is clearly below its score on the cases that chose it."""


class Confirmation(TypedDict):
    winner: int
    """Its position among the ranking's runs."""
    prompts: int
    held_out: int
    seen: int
    """Held-out cases that were also run while tuning, and so don't count."""
    alike: int
    """Those that count, but have a near copy among the cases tuned on."""
    looks: int
    step: Step | None
    """What to offer next."""
    result: HeldOutResult | None
    sentence: str
    brief: str
    """For a reader who will not run anything."""


def confirmation_of(line: RankedRun, side: Side, tuning: Tuning) -> Confirmation:
    """`line` and `side` are the winner's."""
    found = tuning.record
    flattered = (
        f"{found['prompts']:,} prompts have been tried on these cases, so the best of them is flattered: "
        "it owes part of its score to luck, or to fitting them."
    )
    several = found["prompts"] > 1
    own_run = tuning.held_out_run if found["winner"] == line["position"] else None
    result = _result(line, side, own_run, found["seen"]) if own_run else None
    step: Step | None = None
    if side.stored.record["task_set"].get("holdout"):
        then = f"Choosing on the held-out cases has used them up. {_NEW_CASES}"
    elif result:
        then = _finding(result, line, found)
    else:
        step, then = _offer(line, found, unfinished=own_run is not None)
    found_there = then if result else _UNCONFIRMED
    return {
        "winner": line["position"],
        "prompts": found["prompts"],
        "held_out": found["held_out"],
        "seen": len(found["seen"]),
        "alike": found.get("alike", 0),
        "looks": found["looks"],
        "step": step,
        "result": result,
        "sentence": f"{flattered} {then}" if several else then,
        "brief": f"The best of {found['prompts']:,} prompts is flattered. {found_there}" if several else found_there,
    }


def _offer(line: RankedRun, found: TuningRecord, *, unfinished: bool) -> tuple[Step, str]:
    held_out, seen = found["held_out"], len(found["seen"])
    if not held_out:
        return "set aside", (
            "No case is held out. To confirm it, hold out some new cases; "
            "those already seen while tuning are no fair test."
        )
    if seen == held_out:
        return "add cases", f"Every held-out case was seen while tuning, so they are no fair test. {_NEW_CASES}"
    doing = "Finish confirming" if unfinished else "Confirm"
    return "confirm", f"{doing} {line['label']} on the {count(held_out - seen, 'held-out case')}.{_left_out(seen)}"


def _left_out(seen: int) -> str:
    return f" Left out, as no fair test: {seen:,} more that had been seen while tuning." if seen else ""


def _result(line: RankedRun, side: Side, held_out: Side, seen: Sequence[int]) -> HeldOutResult | None:
    spoilt = set(seen)
    fresh = {case.id for position, case in enumerate(held_out.stored.cases) if position not in spoilt}
    rows = [row for row in held_out.rows if row.case.id in fresh]
    if not rows or (found := standing(line["label"], held_out, rows))["score"]["value"] is None:
        return None
    bars = [criterion["settings"] for criterion in line["criteria"] if _applies(criterion["settings"], rows)]
    criteria = assess_criteria(held_out.stored, rows, bars)
    before, after = ([row for row in some if row.outcome in ("pass", "fail")] for some in (side.rows, rows))
    worse = bool(before and after) and direction(unpaired(outcomes_by_cluster(before), outcomes_by_cluster(after))) < 0
    return {**found, "criteria": criteria, "status": overall_status(criteria), "worse": worse}


def _applies(settings: CriterionSettings, rows: Sequence[Row]) -> bool:
    """A criterion about named cases, or about a slice that has none of these, can't be checked on them."""
    with suppress(EvalkitError):
        covered = cases_covered(criterion_from_settings(settings), [row.case for row in rows])
        return "must_pass" not in settings and bool(covered)
    return False


def _finding(result: HeldOutResult, line: RankedRun, found: TuningRecord) -> str:
    score, doubts = result["score"], doubts_in_brief(result["doubts"])
    sentences = [
        f"On {count(score['cases'], 'held-out case')}, {line['label']} passed {result_words(score)}"
        + (f" ({doubts})." if doubts else "."),
        f"That is clearly below its {percent(line['score']['value'])} above." if result["worse"] else "",
        _against_criteria(result, unchecked=len(line["criteria"]) - len(result["criteria"])),
        " ".join(_spoilers(found)) or "This is the figure to quote.",
    ]
    return " ".join(filter(None, sentences)) + _left_out(len(found["seen"]))


def _spoilers(found: TuningRecord) -> Iterator[str]:
    if alike := found.get("alike"):
        copies = count(alike, "held-out case has", "held-out cases have")
        yield f"But {copies} a near copy among those that chose it, so this figure may be flattered too."
    if (looks := found["looks"]) > 1:
        yield f"The held-out cases have now been run {looks:,} times, and each look makes them less of a fair test."


def _against_criteria(result: HeldOutResult, unchecked: int) -> str:
    if result["status"] is None:
        return ""
    missed = [criterion["description"] for criterion in result["criteria"] if criterion["status"] == MISSED]
    others = f", leaving aside {unchecked:,} about other cases" if unchecked else ""
    others += (doubt := criteria_proviso(result["criteria"]))
    if missed:
        words = f"It misses {listing(missed, quote=True)} there{doubt}, so it is not confirmed."
    elif result["status"] == MET:
        words = f"It meets the criteria there{others}."
    else:
        words = f"It meets the criteria there{others}, though it would take more cases to be sure."
    return f"{words} That hangs on unsure grades." if hangs_on_readings(result["criteria"]) else words
