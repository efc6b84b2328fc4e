"""The expected answer is wrong: fix it in the case file, and grade the stored replies again."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from evalkit.cases.caseset import CaseSet, ReadOptions, is_holdout
from evalkit.cases.cells import read_expected
from evalkit.cases.formats.records import plain
from evalkit.cases.labels import slips
from evalkit.cases.loading import load_file
from evalkit.cases.saving import correct_expected, with_expected
from evalkit.errors import EvalkitError
from evalkit.graders.base import Grader
from evalkit.graders.grading import graders_and_problems
from evalkit.run_state import RunState
from evalkit.runs.corrections import file_digest, log_correction
from evalkit.runs.marking import keep_remarks
from evalkit.runs.regrade import rule_based_graders, with_readers
from evalkit.runs.stored import StoredRun
from evalkit.types import Case, as_text
from evalkit.wording import clip, count

RUN_AGAIN = "Run the workload again with ek.run, which reuses the stored replies, and review that run."


def correct(runs: Sequence[RunState], case_id: object, expected: object, *, checked: bool = True) -> str:
    """Correct the first run's case file, and make each run the regraded one. Says what happened.

    An undo is not `checked` for a slip of the keyboard.
    """
    first = runs[0]
    case, value = first.marker.case(case_id), read_expected(plain(expected))
    if as_text(value) == as_text(case.expected):
        return f"{clip(case.id, 40)} expects that already."
    source = _source_of(first)
    graded = [(run, graders_of(run)) for run in runs if any(_is_same(case, other) for other in run.stored.cases)]
    # Checked first, so that the file never takes a value that the graders would refuse.
    for run, graders in graded:
        _check(run, graders, replace(case, expected=value), source)
    if checked:
        _refuse_a_slip(first, replace(case, expected=value), source.whole)
    had_grades = any(row.by_person for row in first.rows() if row.case.id == case.id)
    for run, _ in graded:
        keep_remarks(run.stored, case.id)
    before = file_digest(source.origin.path) if source.origin.path else None
    cases = correct_expected(source, case.id, expected)
    saved = next(other.expected for other in cases if other.id == case.id)
    for workload in (run.workload for run, _ in graded if run.workload and run.workload.cases is source):
        workload.cases = cases
    try:
        assert cases.origin.path is not None
        log_correction(first.runs_dir, cases.origin.path, before, case, saved)
        for run, graders in graded:
            run.correct({case.id: saved}, graders, cases.whole)
    except EvalkitError as error:
        raise EvalkitError(f"{cases.origin.source} was corrected, but the replies were not regraded. {error}") from None
    now = f"expects “{clip(as_text(saved), 40)}”" if as_text(saved) else "has no expected answer"
    sentences = [
        f"{clip(case.id, 40)} now {now} in {cases.origin.source}, and {_result(first, case.id)}.",
        *([f"All {len(graded):,} runs were regraded."] if graded[1:] else []),
        *(["People's grades against the old answer no longer count."] if had_grades else []),
        *(note for note in cases.origin.notes if note not in source.origin.notes),
    ]
    return " ".join(sentences)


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


def _is_same(case: Case, other: Case) -> bool:
    return (case.id, case.input) == (other.id, other.input)


def _check(run: RunState, graders: Sequence[Grader], corrected: Case, source: CaseSet) -> None:
    if "expected" in run.stored.prompt_columns:
        raise EvalkitError(
            "The prompt shows the expected value, so changing it needs a new reply. Edit the file and run again."
        )
    whole = with_expected(source.whole, {corrected.id: corrected.expected})
    if problems := graders_and_problems(graders, [corrected], whole)[1]:
        raise EvalkitError(f"{' '.join(problems)} The case file was left as it is.")


def _refuse_a_slip(run: RunState, corrected: Case, whole: CaseSet) -> None:
    """What the model itself answered is no slip."""
    labelled = any(grader.get("kind") == "label" for grader in run.stored.record.get("graders") or ())
    others = [case for case in whole if case.id != corrected.id and not is_holdout(case)]
    replies = [row.text or "" for row in run.rows() if row.case.id == corrected.id]
    for typed, meant in slips(corrected, others, labelled=labelled):
        if typed not in map(str.strip, replies):
            raise EvalkitError(
                f"No other case expects '{typed}'. Did you mean '{meant}'? The case file was left as it is. "
                "If it really is a new label, type it into the file."
            )


def _result(run: RunState, case_id: str) -> str:
    passes = [row.passed for row in run.rows() if row.case.id == case_id]
    if passes[1:]:
        return f"{sum(passes)} of {count(len(passes), 'attempt')} pass"
    return "it passes" if any(passes) else "it does not pass"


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
