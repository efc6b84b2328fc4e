"""What else was tried on a run's cases. The best of many tries, or of a trimmed set, flatters its score."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from evalkit.analysis.people import check_elsewhere
from evalkit.analysis.record_values import start_of
from evalkit.analysis.rows import Row, grader_rows
from evalkit.errors import EvalkitError
from evalkit.hashing import digest
from evalkit.runs.store import read_files, read_record, read_run, run_folders
from evalkit.runs.stored import CASES, RECORD, StoredRun, from_files
from evalkit.schema import Record, TriedRecord
from evalkit.types import Case
from evalkit.wording import count, listing, percent


def tried_beside(stored: StoredRun) -> TriedRecord | None:
    """From the other runs in the same store. None for a run that has no folder."""
    if stored.path is None:
        return None
    others = list(runs_on_same_cases(stored, stored.path.parent))
    records = [stored.record, *(record for _, record in others)]
    values = [
        value for record in records if (score := record.get("score")) and (value := score.get("value")) is not None
    ]
    earlier = sorted((start_of(record), _version(record), folder) for folder, record in others)
    versions = {version: folder for start, version, folder in reversed(earlier) if start <= start_of(stored.record)}
    versions.pop(_version(stored.record), None)
    removed, relabelled, reworded = _changes(stored, list(versions.values()))
    tried: TriedRecord = {
        "runs": len(records),
        "configurations": len(set(map(_configuration, records))),
        "lowest": min(values, default=None),
        "highest": max(values, default=None),
        "removed": sorted(removed),
        "removed_failing": sum(removed.values()),
        "relabelled": sorted(relabelled),
        "reworded": sorted(reworded - relabelled),
    }
    if check := check_elsewhere(stored):
        tried["judge_check"] = check
    return tried


def tried_sentences(tried: TriedRecord | None) -> list[str]:
    if tried is None:
        return ["How many other runs were tried on these cases is not known: this one was opened from a file."]
    if tried["runs"] == 1:
        return ["This is the only stored run on these cases."]
    low, high = percent(tried["lowest"]), percent(tried["highest"])
    spread = f" By the graders, they scored {low}{f' to {high}' if high != low else ''}."
    sentences = [
        f"{count(tried['runs'], 'stored run')} of {count(tried['configurations'], 'configuration')} were tried on "
        f"these cases, this one included.{spread if tried['lowest'] is not None else ''}"
    ]
    if removed := tried["removed"]:
        sentences.append(
            f"{count(len(removed), 'case')} removed or left out after results were seen, "
            f"of which {tried['removed_failing']:,} had not passed: {listing(removed)}."
        )
    for change, ids in (("relabelled", tried["relabelled"]), ("reworded", tried["reworded"])):
        if ids:
            sentences.append(f"{count(len(ids), 'case')} {change} after results were seen: {listing(ids)}.")
    return sentences if sentences[1:] else [*sentences, "No case was removed or relabelled after results were seen."]


def runs_on_same_cases(stored: StoredRun, runs_dir: Path) -> Iterator[tuple[Path, Record]]:
    """The runs that share a question with this one, whatever their workload or file is called."""
    inputs = {case.input_text for case in stored.cases}
    shares = {_version(stored.record): True}
    for folder in run_folders(runs_dir):
        with suppress(EvalkitError):
            record = read_record(folder)
            if _version(record) not in shares:
                cases = from_files(read_files(folder, RECORD, CASES), folder.name).cases
                shares[_version(record)] = any(case.input_text in inputs for case in cases)
            if shares[_version(record)] and record["id"] != stored.id:
                yield folder, record


def _changes(stored: StoredRun, earlier: list[Path]) -> tuple[dict[str, bool], set[str], set[str]]:
    """The cases removed, with whether each had failed; those relabelled; and those reworded."""
    by_id = {case.id: case for case in stored.cases}
    by_input = {case.input_text: case for case in stored.cases}
    removed: dict[str, bool] = {}
    relabelled, reworded = set(), set()
    for row in _results_seen(earlier):
        now = _counterpart(row.case, by_id, by_input)
        if now is None:
            removed[row.case.id] = removed.get(row.case.id, False) or not row.passed
        elif now.expected != row.case.expected:
            relabelled.add(now.id)
        elif (now.input, now.choices) != (row.case.input, row.case.choices):
            reworded.add(now.id)
    return removed, relabelled, reworded


def _results_seen(folders: list[Path]) -> Iterator[Row]:
    for folder in folders:
        with suppress(EvalkitError):  # Another run's damage must not stop this one's export.
            yield from (row for row in grader_rows(read_run(folder)) if row.cause != "not_run")


def _counterpart(case: Case, by_id: dict[str, Case], by_input: dict[str, Case]) -> Case | None:
    """The same case now. Ids that are row numbers shift when a row is deleted, so the text decides first."""
    same_id = by_id.get(case.id)
    return same_id if same_id and same_id.input == case.input else by_input.get(case.input_text, same_id)


def _version(record: Record) -> str:
    task_set = record.get("task_set")
    return str((task_set and task_set.get("version")) or record["id"])


def _configuration(record: Record) -> str:
    """The model, its settings, the prompt and the graders. Another draw or more attempts is the same one."""
    keys = record.get("keys")
    model = keys["responders"][0] if keys and keys.get("responders") else record.get("model")
    harness = [record["harness"].get(key) for key in ("prompt", "examples", "tools", "step_limit")]
    return digest([model, record.get("system_prompt"), harness, record.get("graders"), record.get("scale")])
