"""Other tools' results as runs. A reader per tool fills in a `Log`, and `builder` makes a run of it."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from evalkit.errors import EvalkitError
from evalkit.files import explained, shown_path
from evalkit.interop.importers import every_eval_ever, helm, inspect_ai, lm_eval, promptfoo, swe_bench, tau_bench
from evalkit.interop.importers.builder import build_run
from evalkit.interop.importers.files import read_json, read_json_lines
from evalkit.interop.importers.log import Log
from evalkit.runs.stored import StoredRun
from evalkit.wording import listing

_JSON_READERS = (inspect_ai, promptfoo, lm_eval, swe_bench, tau_bench, every_eval_ever)
_LINE_READERS = (lm_eval, every_eval_ever)
_IN_A_FOLDER = ("*.eval", "*.json", "*/results_*.json", "*/*_????-??-??T*.json", f"*/{helm.STATE}", "data/*/*/*/*.json")
_MOST_FILES = 500


def read_foreign(path: Path) -> list[StoredRun] | None:
    """The runs in another tool's file or folder, or None if it is not one."""
    with explained("read", path):
        runs = _runs_in_folder(path) if path.is_dir() and not helm.is_run_folder(path) else _runs_in(path)
    return list({run.id: run for run in runs}.values()) or None


def _runs_in(path: Path) -> list[StoredRun]:
    if path.name in helm.FILES and helm.is_run_folder(path.parent):
        path = path.parent
    return [build_run(log, path.resolve().name) for log in _logs(path)]


def _logs(path: Path) -> list[Log]:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if path.is_dir():
        return helm.read_folder(path)
    if suffix == ".eval":
        return inspect_ai.read_eval(path)
    if suffix == ".json":
        document = read_json(path)
        return next((reader.read(document, path) for reader in _JSON_READERS if reader.recognises(document)), [])
    if suffix == ".jsonl":
        lines, gaps = read_json_lines(path)
        readers = (reader for reader in _LINE_READERS if lines and reader.recognises_line(lines[0]))
        return next((reader.read_lines(lines, gaps, path) for reader in readers), [])
    return []


def _runs_in_folder(folder: Path) -> list[StoredRun]:
    """One broken log does not hide the others, but each of them says that it is there."""
    files = sorted(set(islice(_candidates(folder), 2 * _MOST_FILES + 1)))
    if len(files) > _MOST_FILES:
        raise EvalkitError(f"{shown_path(folder)} holds more than {_MOST_FILES} logs. Give the path of one.")
    runs, refused = [], {}
    for file in files:
        try:
            runs += _runs_in(file)
        except EvalkitError as error:
            refused[file.name] = error
    if refused and not runs:
        raise next(iter(refused.values()))
    for run in runs if refused else ():
        run.damage.append(f"Also in the folder, but not readable as a run: {listing(refused, limit=3)}.")
    return runs


def _candidates(folder: Path) -> Iterator[Path]:
    for pattern in _IN_A_FOLDER:
        yield from (file for file in folder.glob(pattern) if file.is_file() and not file.name.startswith("."))
