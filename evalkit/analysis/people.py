"""The score card's sections on people's grades, and on whether a judge was ever checked."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TypeAlias

from typing_extensions import TypedDict

from evalkit.analysis.agreement import (
    AgreementFigures,
    AgreementSummary,
    AgreementWords,
    agreement_figures,
    blind_reviewers,
    grader_agreement,
    in_words,
    judges_in,
)
from evalkit.analysis.blind import FEWEST, each_reply_once
from evalkit.analysis.rows import Row, current_rows
from evalkit.analysis.section import Section
from evalkit.errors import EvalkitError
from evalkit.hashing import digest
from evalkit.runs.corrections import correction_notes
from evalkit.runs.logs import read_log
from evalkit.runs.opinions import shown_name
from evalkit.runs.reviews import review_damage, reviews_path
from evalkit.runs.store import read_run, records_mentioning
from evalkit.runs.stored import StoredRun
from evalkit.schema import CheckElsewhere, GraderRecord, ReviewLine, SetupRecord
from evalkit.wording import count, listing

_TAGS_SHOWN = 8
_NEVER = (
    "This judge has never been checked against a person, so the score is only its opinion. "
    "Grade a sample with run.review().blind()."
)


class TagCount(TypedDict):
    tag: str
    cases: int


class PeopleSection(Section):
    graded: int
    disputed: int
    other_tags: int
    sentence: str
    tags: list[TagCount]


class JudgeCheck(AgreementFigures, AgreementWords):
    run: str
    notes: list[str]


class JudgeCheckSection(Section):
    checked: bool
    checks: list[JudgeCheck]
    unchecked: str
    """Why there is no check to show, if there is none. It is one of the run's doubts."""


JudgeSearches: TypeAlias = dict[str, tuple[str, AgreementSummary] | None]
"""The check found for each judge, with its run's id. A caller with many runs of one folder keeps it between calls."""


def tags_of(row: Row) -> list[str]:
    return row.people.tags if row.people else []


def is_reviewed(row: Row) -> bool:
    """Whether anyone has given it a grade that was not blind."""
    return bool(row.people and row.people.verdicts)


def tag_counts(rows: Iterable[Row]) -> dict[str, int]:
    """How many cases carry each of people's tags, commonest first."""
    tagged = dict.fromkeys((row.case.id, tag) for row in rows for tag in tags_of(row))
    return dict(Counter(tag for _, tag in tagged).most_common())


def people_section(stored: StoredRun, rows: Sequence[Row]) -> PeopleSection | None:
    """How many replies people graded, which way they moved them, and what they found."""
    graded = [row for row in rows if is_reviewed(row)]
    tags, notes = tag_counts(rows), [*review_damage(stored), *correction_notes(stored)]
    if not (graded or tags or notes):
        return None
    lines = [_graded_line(graded, len(rows))] if graded else []
    if disputed := [row for row in graded if row.disputed]:
        ids = listing(dict.fromkeys(row.case.id for row in disputed), limit=5)
        notes.append(
            f"People disagree on {count(len(disputed), 'reply', 'replies')} ({ids}). "
            "The grader's outcome stands until that is settled in run.review()."
        )
    shown = [TagCount(tag=tag, cases=cases) for tag, cases in list(tags.items())[:_TAGS_SHOWN]]
    tag_line = ["Tags: " + ", ".join(f"{line['tag']} ({line['cases']:,})" for line in shown)] if shown else []
    return PeopleSection(
        graded=len(graded),
        disputed=len(disputed),
        other_tags=len(tags) - len(shown),
        sentence="".join(lines),
        tags=shown,
        lines=lines + tag_line,
        notes=notes,
    )


def judge_check_section(
    stored: StoredRun, rows: Sequence[Row], searched: JudgeSearches | None = None
) -> JudgeCheckSection | None:
    """For a judged run: this run's blind check, or else one of the same judge on another run."""
    if not judges_in(stored.record):
        return None
    checks = [(stored.id, check) for check in _checks(stored, rows)]
    # A check on other replies must not stand in for what people found on these, and then used for tuning.
    used_up = sum(bool(people.tuned and people.blind) for _, people in each_reply_once(rows)) >= FEWEST
    if not used_up and not any(check["enough"] for _, check in checks):
        searched, judges = {} if searched is None else searched, digest(_judges(stored.record))
        if judges not in searched:
            searched[judges] = next(((id, check) for id, check in _checks_elsewhere(stored) if check["enough"]), None)
        checks = [found] if (found := searched[judges]) else checks
    reported = _reported_check(stored)
    if not checks:
        return {"checked": False, "checks": [], "lines": [], "unchecked": reported or _NEVER}
    if not (enough := [(id, check) for id, check in checks if check["enough"]]):
        check = checks[0][1]
        note = f"{reported or 'This judge is not checked yet.'} {check['headline']}. {check['reading']}"
        note = " ".join([note, *check["notes"]])
        return {"checked": False, "checks": [], "lines": [], "unchecked": note}
    return {
        "checked": True,
        "checks": [_judge_check(check, id) for id, check in enough],
        "lines": [_check_line(check, None if id == stored.id else id) for id, check in enough],
        "unchecked": "",
    }


def check_elsewhere(stored: StoredRun) -> CheckElsewhere | None:
    """For an export to mention: the check on another run that stands in for this run's own."""
    section = judge_check_section(stored, current_rows(stored)) if judges_in(stored.record) else None
    for check in section["checks"] if section else ():
        if check["run"] != stored.id:
            return {"run": check["run"], "agreed": check["agreed"]["count"], "total": check["total"]}
    return None


def _reported_check(stored: StoredRun) -> str:
    """An export can't show those grades, so they are the sender's word and leave the judge unchecked."""
    export = stored.record.get("export")
    tried = export.get("tried") if export else None
    if not (check := tried.get("judge_check") if tried else None):
        return ""
    return (
        "A judge gave these grades, and it is not checked on these replies. On the sender's run "
        f"{check['run']} it agreed with a person on {check['agreed']:,} of {check['total']:,} graded blind. "
        "Those grades are not in this export, so that can't be rechecked from it."
    )


def _judge_check(check: AgreementSummary, run: str) -> JudgeCheck:
    words = AgreementWords(standard=check["standard"], headline=check["headline"], reading=check["reading"])
    return {**agreement_figures(check), **words, "run": run, "notes": check["notes"]}


def _graded_line(graded: Sequence[Row], total: int) -> str:
    names = listing(
        dict.fromkeys(shown_name(by) for row in graded if row.people for by in row.people.verdicts), limit=4
    )
    who = "a person" if names == shown_name(None) else names
    line = f"{len(graded):,} of {count(total, 'reply', 'replies')} graded by {who}"
    overruled = [row for row in graded if row.grader_outcome != "pending" and row.outcome != row.grader_outcome]
    if all(row.grader_outcome == "pending" for row in graded):
        return f"{line}."
    raised = sum(row.passed for row in overruled)
    return f"{line}: {raised:,} changed to a pass, {len(overruled) - raised:,} to a fail."


def _check_line(check: AgreementSummary, other_run: str | None) -> str:
    where = f" That was on run {other_run}." if other_run else ""
    return (
        f"{check['headline']}. {check['reading']} False passes: {in_words(check['false_passes'])}. "
        f"False fails: {in_words(check['false_fails'])}.{where}"
    ) + "".join(f" {note}" for note in check["notes"])


def _checks(stored: StoredRun, rows: Sequence[Row]) -> list[AgreementSummary]:
    return [grader_agreement(stored.record, rows, by) for by in blind_reviewers(rows)]


def _checks_elsewhere(stored: StoredRun) -> Iterator[tuple[str, AgreementSummary]]:
    """On the runs beside this one that had the same model, rubric and prompt for a judge."""
    if stored.path is None:
        return
    checked = {line["workload"] for line in read_log(reviews_path(stored), ReviewLine) if "blind" in line}
    for folder, record in records_mentioning(stored.path.parent, '"judge"') if checked else ():
        if record["workload"] in checked and record["id"] != stored.id and _judges(record) == _judges(stored.record):
            with suppress(EvalkitError):
                other = read_run(folder)
                yield from ((other.id, check) for check in _checks(other, current_rows(other)))


def _judges(record: SetupRecord) -> list[GraderRecord]:
    """Asking a judge afresh, or calling it something else, does not make it another judge."""
    return [
        judge | {"name": "", "options": (judge.get("options") or {}) | {"draw": None}} for judge in judges_in(record)
    ]
