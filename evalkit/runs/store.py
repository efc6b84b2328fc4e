"""The `runs/` folder: finding and reading what is stored in it. There is no index to go stale."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from evalkit.errors import EvalkitError
from evalkit.files import PathLike, explained, shown_path
from evalkit.folders import TrackedFolder
from evalkit.runs.prompt_names import PromptNames
from evalkit.runs.stored import CALLS, CASES, FILES, GRADES, RECORD, REPLIES, StoredRun, from_files, parse_record
from evalkit.schema import (
    Record,
)

TRIES = ".tries"
"""Inside `runs/`: the form's one-case trials, whose replies are reused though they are not listed as runs."""

_GIVEN_NAME = re.compile(r"[\w-]+-[0-9a-f]{12}(-\d+)?")
_ID = re.compile(rb'"id":\s*("[^"]+")')


def resolve_runs_dir(runs_dir: PathLike | None, workload_folder: Path | None = None) -> Path:
    chosen = (workload_folder or Path()) / "runs" if runs_dir is None else Path(runs_dir).expanduser()
    return chosen.absolute()


def folder_name(name: str) -> str:
    """A workload's name, made safe for every file system."""
    return re.sub(r"\W+", "-", name.casefold()).strip("-")[:40] or "run"


def read_files(folder: Path, *names: str) -> dict[str, bytes]:
    with explained("read", folder):
        return {name: (folder / name).read_bytes() for name in names if (folder / name).is_file()}


def read_run(folder: Path) -> StoredRun:
    attachments = [f"{FILES}/{file.name}" for file in (folder / FILES).glob("*") if not file.is_symlink()]
    # Grades come first, so that a run in progress never shows a grade without its reply.
    files = read_files(folder, RECORD, CASES, GRADES, REPLIES, CALLS, *attachments)
    stored = from_files(files, f"The run in {shown_path(folder)}")
    stored.folder = tracked(folder)
    if "export" not in stored.record:  # Evidence stays as it was sealed.
        PromptNames(folder.parent).apply(stored.record)
    return stored


def tracked(folder: Path) -> TrackedFolder:
    return TrackedFolder(folder, known_by=CASES)


def run_folders(runs_dir: Path) -> list[Path]:
    """One for each run. A copy of a run's folder, such as a sync tool leaves, is not a second run."""
    folders = all_folders(runs_dir)
    renamed = {folder: _id_in(folder) for folder in folders if not _GIVEN_NAME.fullmatch(folder.name)}
    if not renamed:
        return folders
    seen = {folder.name for folder in folders if folder not in renamed and (folder / RECORD).exists()}
    copies = set()
    for folder, run_id in sorted(renamed.items(), key=lambda item: item[0].name != item[1]):
        if run_id in seen:
            copies.add(folder)
        seen.add(run_id)
    return [folder for folder in folders if folder not in copies]


def _id_in(folder: Path) -> str:
    """Without parsing the record, whose first `id` is the run's."""
    with suppress(OSError, ValueError):
        if found := _ID.search((folder / RECORD).read_bytes()):
            return str(json.loads(found[1]))
    return folder.name


def all_folders(runs_dir: Path) -> list[Path]:
    if not runs_dir.is_dir():
        return []
    with explained("read", runs_dir), os.scandir(runs_dir) as entries:
        return [runs_dir / name for name in sorted(e.name for e in entries if e.is_dir() and e.name[0] != ".")]


def read_record(folder: Path) -> Record:
    with explained("read", folder / RECORD):
        return parse_record((folder / RECORD).read_bytes(), f"The run {folder.name}")


def records_mentioning(runs_dir: Path, text: str) -> Iterator[tuple[Path, Record]]:
    """The readable records that hold some ASCII text, such as a hash. The others are not even parsed."""
    wanted = text.encode("ascii")
    for folder in run_folders(runs_dir):
        with suppress(OSError, EvalkitError):
            content = (folder / RECORD).read_bytes()
            if wanted in content:
                yield folder, parse_record(content, folder.name)
