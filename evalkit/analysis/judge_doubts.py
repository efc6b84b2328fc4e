"""Whether a win or a criterion rests on a judge alone. It changes no status, and is said in the same sentence."""

from collections.abc import Iterable, Sequence

from evalkit.analysis.blind import FEWEST, counted
from evalkit.analysis.corrected import blind_sample, corrected_of, gap_by_people, is_unchecked, rests_on_a_judge
from evalkit.analysis.rows import Row
from evalkit.schema import CriterionResult, JudgeProviso, ScoreRecord
from evalkit.stats.differences import direction
from evalkit.wording import count, percent

_PROVISOS: dict[JudgeProviso, str] = {
    "contradicted": ", but only by the judge: people's grades say otherwise",
    "unchecked": ", if the unchecked judge is right",
    "unconfirmed": ", by the judge, though people's grades don't confirm it",
}
"""The gravest first."""


def proviso(doubt: JudgeProviso | None) -> str:
    """To follow "met", "missed" or "did better"."""
    return _PROVISOS[doubt] if doubt else ""


def gravest(doubts: Iterable[JudgeProviso | None]) -> JudgeProviso | None:
    found = set(doubts)
    return next((doubt for doubt in _PROVISOS if doubt in found), None)


def doubt_of_win(winner: ScoreRecord, loser: ScoreRecord) -> JudgeProviso | None:
    if is_unchecked(winner) or is_unchecked(loser):
        return "unchecked"
    gap = gap_by_people(loser, winner)
    if gap is None or direction(gap) > 0:
        return None
    return "contradicted" if gap.difference < 0 else "unconfirmed"


def doubt_of_criteria(assessed: Sequence[CriterionResult]) -> JudgeProviso | None:
    """Of their overall status. A miss is in doubt only where people's grades would meet every one."""
    if any(criterion["status"] == "missed" for criterion in assessed):
        by_people = ((line["status"] == "missed") == (line.get("judge_doubt") == "contradicted") for line in assessed)
        return "contradicted" if all(by_people) else None
    return gravest(criterion.get("judge_doubt") for criterion in assessed)


def criteria_proviso(assessed: Sequence[CriterionResult]) -> str:
    return proviso(doubt_of_criteria(assessed))


def against_people(
    covered: Sequence[Row], rows: Sequence[Row], least: float | None, status: str
) -> tuple[JudgeProviso | None, str]:
    """A criterion's doubt, and a sentence to add. `least` is the pass rate that it asks for, if it comes to one."""
    if not rests_on_a_judge(covered):
        return None, ""
    missed = status == "missed"
    if least is not None and (rate := corrected_of(covered)):
        said = f"People would pass about {percent(rate['value'])} ({percent(rate['low'])} to {percent(rate['high'])})"
        if missed:
            return ("contradicted", f"{said}, which would meet it.") if rate["value"] >= least else (None, f"{said}.")
        unsure = status == "met" and rate["low"] < least
        return "contradicted" if rate["value"] < least else "unconfirmed" if unsure else None, f"{said}."
    if missed:
        return None, ""
    if len(blind_sample(rows if least is None else covered)) < FEWEST:
        return "unchecked", ""
    # There is no corrected figure for this kind of limit, so it is in doubt wherever the judge may have let one by.
    sample = blind_sample(covered)
    if wrong := sum(row.passed and not all(counted(row).values()) for row in sample):
        return "unconfirmed", f"Grading blind, people failed {count(wrong, 'reply', 'replies')} that passed here."
    return (None, "") if sample else ("unconfirmed", "Nobody has graded these replies blind.")
