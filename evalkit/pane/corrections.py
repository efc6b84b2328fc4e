"""The expected answer is wrong: fix it in the case file, and grade the stored replies again."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from evalkit.cases.caseset import CaseSet, ReadOptions
from evalkit.cases.cells import read_expected
from evalkit.cases.formats.records import plain
from evalkit.cases.loading import load_file
from evalkit.cases.saving import correct_expected
from evalkit.errors import EvalkitError
from evalkit.graders.base import Grader
from evalkit.graders.grading import graders_and_problems
from evalkit.run_state import RunState
from evalkit.runs.marking import case_in
from evalkit.runs.regrade import rule_based_graders, with_readers
from evalkit.runs.stored import StoredRun
from evalkit.types import Case, as_text
from evalkit.wording import clip, count

RUN_AGAIN = "Run the workload again with ek.run, which reuses the stored replies, and review that run."


def correct(run: RunState, case_id: object, expected: object) -> str:
    """Make `run` the regraded run, and its workload's cases the corrected ones. Says what happened."""
    stored = run.stored
    case, value = case_in(stored, case_id), read_expected(plain(expected))
    if as_text(value) == as_text(case.expected):
        return f"{clip(case.id, 40)} expects that already."
    if "expected" in stored.prompt_columns:
        raise EvalkitError(
            "The prompt shows the expected value, so changing it needs a new reply. Edit the file and run again."
        )
    graders, source = graders_of(run), _source_of(run)
    # Checked first, so that the file never takes a value that the graders would refuse.
    if problems := graders_and_problems(graders, [replace(case, expected=value)], _with(source.whole, case, value))[1]:
        raise EvalkitError(f"{' '.join(problems)} The case file was left as it is.")
    cases = correct_expected(source, case.id, expected)
    saved = next(other.expected for other in cases if other.id == case.id)
    if run.workload is not None:
        run.workload.cases = cases
    try:
        regraded = run.regraded(graders, CaseSet(_with(stored.cases, case, saved), whole=cases.whole))
    except EvalkitError as error:
        raise EvalkitError(f"{cases.origin.source} was corrected, but the replies were not regraded. {error}") from None
    run.stored, run.earlier = regraded.stored, regraded.earlier
    rows = [row for row in run.rows() if row.case.id == case.id]
    passed = sum(row.passed for row in rows)
    result = (
        f"{passed} of {count(len(rows), 'attempt')} pass" if rows[1:] else "it passes" if passed else "it does not pass"
    )
    moved = f" {cases.origin.notes[0]}" if cases.origin.path != source.origin.path else ""
    now = f"expects “{clip(as_text(saved), 40)}”" if as_text(saved) else "has no expected answer"
    return f"{clip(case.id, 40)} now {now} in {cases.origin.source}, and {result}.{moved}"


def graders_of(run: RunState) -> list[Grader]:
    """A record is only data, so no judge or code is ever rebuilt from one: it could name any address and key."""
    if run.graders is not None:
        return list(run.graders)
    recorded = run.stored.record.get("graders") or []
    graders = list(rule_based_graders(run.stored.record).values())
    if len(graders) < len(recorded) or with_readers(run.stored.record):
        raise EvalkitError(
            f"This run was opened from disk, and its judge or own code can't be taken from there. {RUN_AGAIN}"
        )
    return graders


def _with(cases: CaseSet | list[Case], case: Case, expected: object) -> list[Case]:
    return [replace(other, expected=expected) if other.id == case.id else other for other in cases]


def _source_of(run: RunState) -> CaseSet:
    if run.workload is not None:
        return run.workload.cases
    if found := _file_beside(run.stored):
        return found
    name = (run.stored.record.get("task_set") or {}).get("source") or "its case file"
    raise EvalkitError(
        f"This run was opened from disk, and {name} is not beside its runs folder as it was then. {RUN_AGAIN}"
    )


def _file_beside(stored: StoredRun) -> CaseSet | None:
    """The record holds only the file's name, so a file counts only if it has every case of the run unchanged."""
    task_set = stored.record.get("task_set") or {}
    name = task_set.get("source")
    if stored.path is None or not isinstance(name, str) or Path(name).name != name:
        return None
    for columns in ({}, task_set.get("columns") or {}):
        with suppress(EvalkitError):
            cases = load_file(stored.path.parent.parent / name, ReadOptions(columns))
            by_id = {case.id: case for case in cases}
            if all(by_id.get(case.id) == case for case in stored.cases):
                return cases
    return None
