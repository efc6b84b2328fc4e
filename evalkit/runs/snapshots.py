"""While `evalkit share` executes a notebook, each run is kept as it stood when it was shown.

A later cell may grade it, finish it or delete it, and a run opened from a file has no folder to be found in.
"""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from evalkit.cases.snapshots import snapshot_folder
from evalkit.errors import EvalkitError
from evalkit.files import append_lines, jsonl_bytes, write_atomically
from evalkit.hashing import digest, digest_bytes, short
from evalkit.runs.logs import read_log
from evalkit.runs.reviews import REVIEWS, reviews_of
from evalkit.runs.store import read_run, tracked
from evalkit.runs.stored import StoredRun, to_files
from evalkit.schema import (
    ReviewLine,
    ShownLine,
    SnapshotReference,
)

SHOWN = "shown.jsonl"


def keep_run(stored: StoredRun) -> SnapshotReference:
    """What to add to a view's reference to this run: nothing, unless a notebook is being shared."""
    folder = snapshot_folder()
    if folder is None:
        return {}
    files = to_files(stored) | {REVIEWS: jsonl_bytes(reviews_of(stored))}
    key = short(digest({name: digest_bytes(content) for name, content in files.items()}))
    if not (folder / key).exists():
        for name, content in files.items():
            write_atomically(folder / key / name, content)
    append_lines(folder / SHOWN, [ShownLine(snapshot=key, path=str(stored.path) if stored.path else None)])
    return {"snapshot": key}


def kept_runs(folder: Path) -> tuple[dict[str, StoredRun], list[StoredRun]]:
    """Each state by its snapshot's name, and each run as it stands now, with any grades given after it was shown."""
    shown: dict[str, StoredRun] = {}
    last: dict[str, StoredRun] = {}
    for line in read_log(folder / SHOWN, ShownLine):
        key = line["snapshot"]
        if key not in shown:
            home = tracked(Path(line["path"])) if line["path"] else None
            reviews = read_log(folder / key / REVIEWS, ReviewLine)
            shown[key] = replace(read_run(folder / key), folder=home, reviews=reviews, sealed=True)
        last[shown[key].id] = shown[key]
    for run_id, stored in last.items():
        with suppress(EvalkitError):  # Its folder may have been a temporary one.
            last[run_id] = read_run(stored.path) if stored.path else stored
    return shown, list(last.values())
