"""What people would say of a judged run, from the judge's verdicts on all its replies and blind grades of a few."""

from collections.abc import Sequence
from statistics import fmean

from evalkit.analysis.blind import FEWEST, counted, each_reply_once, judge_entries, verdict_of
from evalkit.analysis.rows import Row, by_cluster, outcomes_by_cluster
from evalkit.schema import CorrectedFigures, CorrectedPart, PartName, ScoreFigures, ScoreRecord
from evalkit.stats.corrected import Strata, Stratum, corrected, corrected_gap, grades_to_reach
from evalkit.stats.differences import Difference
from evalkit.stats.rates import Estimate, effective_size, tally
from evalkit.wording import count, listing

_SAMPLED: dict[PartName, str] = {
    "passed": "that the judge passed",
    "failed": "that the judge failed",
    "no_verdict": "on which the judge gave no verdict",
}
_BY_VERDICT: dict[bool | None, PartName] = {True: "passed", False: "failed", None: "no_verdict"}
_WIDTHS = (0.3, 0.2, 0.1, 0.05)


def rests_on_a_judge(rows: Sequence[Row]) -> bool:
    """Not once people have graded every reply in the open."""
    judged = bool(rows and rows[0].draws and rows[0].draws.judged)
    return judged and any(row.reply is not None and not row.by_person for row in rows)


def blind_sample(rows: Sequence[Row]) -> list[Row]:
    """A row for each reply with a blind grade that counts."""
    return [row for row, _ in each_reply_once(rows) if counted(row)]


def corrected_of(rows: Sequence[Row]) -> CorrectedFigures | None:
    sample = blind_sample(rows)
    if len(sample) < FEWEST or not any(map(judge_entries, rows)):
        return None
    found: dict[PartName | None, list[Row]] = {}
    for row in rows:
        found.setdefault(_part_of(row), []).append(row)
    worth, sample_worth = _worth(outcomes_by_cluster(rows)), _worth(_agreements(sample))
    names: list[PartName] = [*_SAMPLED, "known"]
    parts = [_part(name, found[name], sample_worth) for name in names if name in found]
    lost = len(found.get(None, ()))
    rate = corrected(_strata(parts, lost, worth))
    return {
        "value": rate.value,
        "low": rate.low,
        "high": rate.high,
        "graders_passed": sum(row.grader_outcome == "pass" for row in rows),
        "parts": parts,
        "lost": lost,
        "worth": worth,
    }


def corrected_estimate(score: ScoreRecord) -> Estimate | None:
    found = score.get("corrected")
    return Estimate(found["value"], found["low"], found["high"]) if found else None


def leading_figures(score: ScoreRecord) -> ScoreFigures:
    """The score with the rate that its headline gives, for a chart or a sentence."""
    found = score.get("corrected") or score
    passed, total = score["passed"], score["total"]
    return {"passed": passed, "total": total, "value": found["value"], "low": found["low"], "high": found["high"]}


def is_unchecked(score: ScoreRecord) -> bool:
    return "blind_grades" in score and "corrected" not in score


def gap_by_people(a: ScoreRecord, b: ScoreRecord) -> Difference | None:
    """`b` minus `a`. None if either rests on an unchecked judge, or neither rests on a judge."""
    if is_unchecked(a) or is_unchecked(b) or not ("corrected" in a or "corrected" in b):
        return None
    return corrected_gap(_strata_in(a), _strata_in(b))


def grades_wanted(found: CorrectedFigures) -> list[str]:
    """Sentences on which grades would narrow the range."""
    bare = [
        f"the {count(part['replies'], 'reply', 'replies')} {_SAMPLED[part['part']]}"
        for part in found["parts"]
        if part["part"] in _SAMPLED and not part["passed"] + part["failed"]
    ]
    asked = (
        f"No blind grade covers {listing(bare, last='or')}, so the range allows for anything there. "
        "Grade some with run.review().blind(balanced=True)."
    )
    return [*([asked] if bare else []), *_to_narrow(found)]


def _to_narrow(found: CorrectedFigures) -> list[str]:
    strata, width = _strata(found["parts"], found["lost"], found["worth"]), found["high"] - found["low"]
    widths = [wanted for wanted in _WIDTHS if wanted < width - 0.02][:2]
    steps = [(more, wanted) for wanted in widths if (more := grades_to_reach(strata, wanted))]
    if not widths:
        return []
    now = f"The range is {width * 100:.0f} points wide."
    if not steps:
        return [f"{now} Narrowing it to {widths[0] * 100:.0f} takes more cases, and not only more grades."]
    (more, wanted), *further = steps
    then = "".join(f", and {more:,} to {wanted * 100:.0f}" for more, wanted in further)
    return [f"{now} About {count(more, 'more blind grade')} would narrow it to {wanted * 100:.0f}{then}."]


def _part_of(row: Row) -> PartName | None:
    """None for an error, or a reply that another grader did not pass."""
    asked = judge_entries(row)
    if row.reply is None or any(not entry.get("passed") for entry in row.entries if entry not in asked):
        return "known" if row.passed else None
    # Fresh draws leave out what was tuned on, which is seldom typical, so they can't speak for it.
    if not asked or (row.people and row.people.tuned and _by_people(row) is not None):
        return "known"
    return _BY_VERDICT[verdict_of(row)]


def _by_people(row: Row) -> float | None:
    """Their open word on a reply, or else the share of their blind grades that are passes."""
    if row.people is None or row.by_person:
        return float(row.passed) if row.people else None
    grades = [*row.people.blind.values()] or [grade.passed for grade in row.people.standing.values()]
    return fmean(grades) if grades else None


def _part(name: PartName, rows: Sequence[Row], worth: float) -> CorrectedPart:
    grades = [fmean(counted(row).values()) for row in blind_sample(rows)] if name in _SAMPLED else []
    if name == "known" or (not grades and all(row.by_person for row in rows)):  # Nothing is left to sample.
        grades = [float(row.passed) if (said := _by_people(row)) is None else said for row in rows]
        worth = _worth(outcomes_by_cluster(rows))
    passed = sum(grades)
    return {"part": name, "replies": len(rows), "passed": passed * worth, "failed": (len(grades) - passed) * worth}


def _agreements(sample: Sequence[Row]) -> list[list[int]]:
    return [[int(verdict_of(row) in counted(row).values()) for row in rows] for rows in by_cluster(sample)]


def _worth(clusters: Sequence[Sequence[int]]) -> float:
    return effective_size(tally(clusters)) / sum(map(len, clusters))


def _strata(parts: Sequence[CorrectedPart], lost: int, worth: float) -> Strata:
    return Strata(tuple(Stratum(part["replies"], part["passed"], part["failed"]) for part in parts), lost, worth)


def _strata_in(score: ScoreRecord) -> Strata:
    if found := score.get("corrected"):
        return _strata(found["parts"], found["lost"], found["worth"])
    cases, passed = score["cases"], score["cases"] * score["passed"] / score["total"]
    return Strata((Stratum(cases, passed, cases - passed),))
