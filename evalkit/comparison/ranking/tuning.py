"""How a ranking's runs were arrived at, from the runs folder: the prompts tried, and any test on held-out cases."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from evalkit.analysis.other_runs import runs_on_same_cases
from evalkit.analysis.pairing import Side, side_of
from evalkit.analysis.record_values import start_of
from evalkit.cases.caseset import CaseSet, is_holdout
from evalkit.cases.duplicates import near_repeats
from evalkit.errors import EvalkitError
from evalkit.runs.plan import chosen_cases
from evalkit.runs.prompt_names import prompt_key
from evalkit.runs.record import holdout_looks
from evalkit.runs.store import TRIES, read_files, read_record, read_run, records_mentioning, run_folders
from evalkit.runs.stored import CASES, RECORD, StoredRun, from_files
from evalkit.schema import Record, TuningRecord
from evalkit.types import Case, as_text


@dataclass(frozen=True)
class Tuning:
    record: TuningRecord
    held_out_run: Side | None = None


def tuning_of(sides: Sequence[Side], winner: int, cases: CaseSet | None) -> Tuning | None:
    """None unless several prompts were tried, or the winner has been run on held-out cases.

    `cases` are the workload's as they stand, held-out ones included.
    """
    tuning = _tuning(sides, winner, cases)
    return tuning if tuning.record["prompts"] > 1 or tuning.held_out_run else None


def _tuning(sides: Sequence[Side], winner: int, cases: CaseSet | None) -> Tuning:
    stored = sides[winner].stored
    runs_dir, task_set = stored.path.parent if stored.path else None, stored.record["task_set"]
    records = [side.stored.record for side in sides]
    if runs_dir and not task_set.get("holdout"):
        records += _same_task(stored, runs_dir)
    prompts = len(set(map(prompt_key, records)) - {None})
    record = TuningRecord(prompts=prompts, winner=winner, held_out=task_set.get("held_out", 0), looks=0, seen=[])
    if runs_dir is None or task_set.get("holdout") or (prompts < 2 and not record["held_out"]):
        return Tuning(record)
    held_out = None if cases is None else _held_out(cases)
    run = _held_out_run(stored, runs_dir, held_out)
    private: Sequence[Case] | None = run.cases if run else held_out
    if private is not None:
        known = set(_seen_while_tuning(stored, runs_dir)) if private else set()
        record["held_out"] = len(private)
        record["seen"] = [position for position, case in enumerate(private) if _folded(case.input_text) in known]
    if run is None:
        return Tuning(record)
    if alike := _near_copies(run.cases, record["seen"], stored):
        record["alike"] = alike
    return Tuning(record | {"looks": holdout_looks(runs_dir, run.record)}, side_of(run))


def split_evidence(sides: Sequence[Side], record: TuningRecord | None) -> tuple[Sequence[Side], Tuning | None]:
    """The ranked runs and the tuning, from all the runs that a ranking names."""
    if record is None:
        return sides, None
    return (sides[:-1], Tuning(record, sides[-1])) if record["looks"] else (sides, Tuning(record))


def folder_state(sides: Sequence[Side]) -> list[tuple[Path, int]]:
    """Changes whenever a run is added beside these, or ends."""
    state = []
    for runs_dir in {side.stored.path.parent for side in sides if side.stored.path}:
        for folder in run_folders(runs_dir):
            with suppress(OSError):
                state.append((folder, (folder / RECORD).stat().st_mtime_ns))
    return state


def _same_task(stored: StoredRun, runs_dir: Path) -> Iterator[Record]:
    """Whether or not their prompts are still in the workload file. Another workload may ask another thing."""
    for _, record in runs_on_same_cases(stored, runs_dir):
        same = record["workload"] == stored.workload or _version(record) == _version(stored.record)
        if same and _was_tuning(record):
            yield record


def _was_tuning(record: Record) -> bool:
    return not record["task_set"].get("holdout") and (record["usage"] is None or record["usage"]["replies"] > 0)


def _held_out(cases: CaseSet) -> CaseSet:
    with suppress(EvalkitError):
        return chosen_cases(cases, holdout=True)
    return CaseSet()


def _held_out_run(winner: StoredRun, runs_dir: Path, held_out: CaseSet | None) -> StoredRun | None:
    """The latest of the winner's own set-up, on the held-out cases as they now stand if those are known."""
    found = [
        (start_of(record), folder)
        for folder, record in records_mentioning(runs_dir, '"holdout": true')
        if record["task_set"].get("holdout")
        and _set_up(record) == _set_up(winner.record)
        and (_version(record) == held_out.version if held_out is not None else _fits_split(record, winner.record))
    ]
    for _, folder in sorted(found, reverse=True):
        with suppress(EvalkitError):
            return read_run(folder)
    return None


def _fits_split(held_out: Record, winner: Record) -> bool:
    """Where the cases are not at hand: a run of another number of them is of an earlier split."""
    return winner["task_set"].get("held_out", 0) in (0, held_out["task_set"]["count"])


def _set_up(record: Record) -> object:
    # A label grader also records the labels that it found in the cases, and those differ between the two sets.
    graders = [
        grader | {"options": {name: value for name, value in grader["options"].items() if name != "labels"}}
        for grader in record["graders"] or ()
    ]
    tools = [record["harness"].get(key) for key in ("tools", "step_limit")]
    model = record["keys"]["responders"][:1] if "keys" in record else record["model"]
    return record["workload"], model, prompt_key(record), tools, graders


def _seen_while_tuning(winner: StoredRun, runs_dir: Path) -> Iterator[str]:
    """The inputs of every open case that was ever run or tried here, and of the winner's examples."""
    yield from (_folded(as_text(line["input"])) for line in winner.record["harness"].get("examples") or ())
    read: set[str] = set()
    for folder in (*run_folders(runs_dir), *run_folders(runs_dir / TRIES)):
        with suppress(EvalkitError):
            record = read_record(folder)
            if _was_tuning(record) and _version(record) not in read:
                cases = from_files(read_files(folder, RECORD, CASES), folder.name).cases
                read.add(_version(record))
                yield from (_folded(case.input_text) for case in cases)


def _near_copies(held_out: Sequence[Case], seen: Sequence[int], winner: StoredRun) -> int:
    """How many held-out cases, beside those seen, are nearly the same as one that the winner was chosen on."""
    spoilt = set(seen)
    fresh = [case for position, case in enumerate(held_out) if position not in spoilt]
    findings = near_repeats([*winner.cases, *fresh], winner.prompt_columns)
    return sum(is_holdout(case) for found in findings if found.kind == "holdout_leak" for case in found.cases)


def _version(record: Record) -> str:
    return record["task_set"]["version"]


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())
