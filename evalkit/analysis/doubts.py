"""Every reason to doubt a run's score. Each view and export shows these beside its headline."""

from collections.abc import Sequence
from typing import TypeAlias

from evalkit.analysis.blind import FEWEST
from evalkit.analysis.corrected import grades_wanted
from evalkit.analysis.people import JudgeCheckSection, judge_check_section
from evalkit.analysis.record_values import model_of
from evalkit.analysis.rows import Row
from evalkit.analysis.score import score_of
from evalkit.runs.fresh import OLD_AFTER_S
from evalkit.runs.stored import StoredRun
from evalkit.schema import Doubt, DoubtKind, Record, ScoreRecord
from evalkit.wording import count, duration, listing, percent


class UnsureDoubt(Doubt):
    count: int
    passes: int
    lowest: float | None
    highest: float | None
    """How far the score could move, if it has a value."""


class JudgeDoubt(Doubt):
    checked: bool
    agreed: int
    total: int
    """Of people's blind grades."""


class ErrorsDoubt(Doubt):
    errors: int
    ungraded: int
    highest: float


class OverridesDoubt(Doubt):
    count: int
    graders_passed: int


class OldRepliesDoubt(Doubt):
    age_s: float


Doubts: TypeAlias = dict[DoubtKind, Doubt]
"""Empty for a clean run."""


def doubts_of(stored: StoredRun, rows: Sequence[Row], among: Sequence[Row] | None = None) -> Doubts:
    """`among` are the rows that the score counts, where a comparison leaves some out."""
    counted = rows if among is None else among
    return doubts_from(stored.record, score_of(counted), counted, judge_check_section(stored, rows))


def doubts_from(record: Record, score: ScoreRecord, rows: Sequence[Row], check: JudgeCheckSection | None) -> Doubts:
    """For a caller that has the parts already. A run that nobody has graded needs no rows."""
    answered = [row for row in rows if row.reply is not None]
    people_decide = bool(rows) and all(row.by_person for row in answered)
    found: dict[DoubtKind, Doubt | None] = {
        "unsure": _unsure(score),
        "judge": _judge(check, score, record["id"]) if check and not people_decide else None,
        "errors": _errors(score),
        "overrides": _overrides(score, answered),
        "old_replies": _old_replies(record),
    }
    return {kind: doubt for kind, doubt in found.items() if doubt}


def doubt_sentences(doubts: Doubts) -> list[str]:
    return [doubt["sentence"] for doubt in doubts.values()]


def doubts_in_brief(doubts: Doubts) -> str:
    return "; ".join(doubt["brief"] for doubt in doubts.values())


def _unsure(score: ScoreRecord) -> UnsureDoubt | None:
    unsure, passes = score.get("unsure", 0), score.get("unsure_passes", 0)
    if not unsure:
        return None
    fewest, most, total = score["passed"] - passes, score["passed"] + unsure - passes, score["total"]
    kinds = [(passes, "pass", "passes"), (unsure - passes, "fail", "fails")]
    them, brief = "it" if unsure == 1 else "them", count(unsure, "unsure grade")
    sentence = (
        f"{count(unsure, 'grade is', 'grades are')} unsure ({listing(count(*kind) for kind in kinds if kind[0])}): "
        f"a careful person might grade {them} otherwise, so the review offers {them} first."
    )
    lowest, highest = (None, None) if score["value"] is None else (fewest / total, most / total)
    if score["value"] is not None:
        span = f"{percent(lowest)} to {percent(highest)}"
        sentence += f" The score could be from {fewest:,} to {most:,} of {total:,} ({span})."
        brief += f" (the score could be {span})" if percent(lowest) != percent(highest) else ""
    return {
        "count": unsure,
        "passes": passes,
        "lowest": lowest,
        "highest": highest,
        "brief": brief,
        "sentence": sentence,
    }


def _judge(section: JudgeCheckSection, score: ScoreRecord, run: str) -> JudgeDoubt:
    found = score.get("corrected")
    wanted = grades_wanted(found) if found else []
    if found and not section["checks"]:
        brief = f"the judge is corrected by {count(score['blind_grades'], 'blind grade')}"
        sentence = " ".join(["A judge gave these grades, and its errors are allowed for.", *wanted])
        return {"checked": True, "agreed": 0, "total": 0, "brief": brief, "sentence": sentence}
    if not section["checks"]:
        brief, sentence = "the judge is not checked against a person", section["unchecked"]
        return {"checked": False, "agreed": 0, "total": 0, "brief": brief, "sentence": sentence}
    # Several people may have checked it, and the least flattering check is the one to know of.
    check = min(section["checks"], key=lambda check: check["agreed"]["value"] or 0)
    agreed, total = check["agreed"]["count"], check["total"]
    weighted = " when weighted" if check["agreed"].get("weighted") else ""
    sentence = (
        f"A judge gave these grades. In a blind check it agreed with {check['standard']} on {agreed:,} of {total:,} "
        f"({percent(check['agreed']['value'])}{weighted}), "
        f"with {count(check['false_passes']['count'], 'false pass', 'false passes')} "
        f"and {count(check['false_fails']['count'], 'false fail')}."
    )
    brief = f"the judge agreed with a person on {agreed:,} of {total:,}"
    if check["run"] != run:
        brief, sentence = f"{brief} other replies", f"{sentence} That was on other replies."
    if not found and score["value"] is not None:
        wanted = [f"To correct this score, grade {FEWEST} or more of these blind with run.review().blind()."]
    return {
        "checked": True,
        "agreed": agreed,
        "total": total,
        "brief": brief,
        "sentence": " ".join([sentence, *wanted]),
    }


def _errors(score: ScoreRecord) -> ErrorsDoubt | None:
    """Without a value there is no score to doubt, and the headline says why."""
    errors, ungraded = score["outcomes"].get("error", 0), score["outcomes"].get("ungraded", 0)
    if not (errors or ungraded) or score["value"] is None:
        return None
    highest = (score["passed"] + errors + ungraded) / score["total"]
    kinds = [(errors, "error", "errors"), (ungraded, "ungraded reply", "ungraded replies")]
    brief = listing(count(*kind) for kind in kinds if kind[0])
    whose = "the judge's" if "corrected" in score else "the"
    sentence = f"Had the {brief} passed, {whose} score would be {percent(highest)}."
    return {"errors": errors, "ungraded": ungraded, "highest": highest, "brief": brief, "sentence": sentence}


def _overrides(score: ScoreRecord, rows: Sequence[Row]) -> OverridesDoubt | None:
    """Where no grader is set, people overrule nothing."""
    changed = sum(row.grader_outcome not in ("pending", row.outcome) for row in rows)
    if not changed:
        return None
    passed, total = sum(row.grader_outcome == "pass" for row in rows), score["total"]
    rate = (
        ""
        if any(row.grader_outcome == "pending" for row in rows) or score["value"] is None
        else f" ({percent(passed / total)})"
    )
    sentence = (
        f"This counts people's grades, which changed {count(changed, 'outcome')}. "
        f"By the graders alone: {passed:,} of {total:,} passed{rate}."
    )
    if "corrected" in score:
        sentence = (
            f"People's open grades changed {count(changed, 'outcome')}, which makes {score['passed']:,} of {total:,} "
            "passed. They are no random sample, so only blind grades speak for the other replies."
        )
    return {
        "count": changed,
        "graders_passed": passed,
        "brief": f"{count(changed, 'grade')} changed by people",
        "sentence": sentence,
    }


def _old_replies(record: Record) -> OldRepliesDoubt | None:
    time = record.get("time")
    age = (time.get("oldest_reused_age_s") if time else None) or 0
    if age < OLD_AFTER_S or model_of(record).get("kind") == "recorded":
        return None
    sentence = f"It reuses replies made up to {duration(age)} earlier, and the model may have changed since."
    return {"age_s": age, "brief": f"replies up to {duration(age)} old", "sentence": sentence}
