"""While `evalkit share` executes a notebook, each run is kept as it stood when it was shown.

A later cell may grade it, finish it or delete it, and a run opened from a file has no folder to be found in.
"""

from evalkit.cases.snapshots import snapshot_folder
from evalkit.files import append_lines, jsonl_bytes, write_atomically
from evalkit.hashing import digest, digest_bytes, short
from evalkit.runs.reviews import REVIEWS, reviews_of
from evalkit.runs.stored import StoredRun, to_files
from evalkit.types import Json

SHOWN = "shown.jsonl"


def keep_run(stored: StoredRun) -> Json:
    """What to add to a view's reference to this run: nothing, unless a notebook is being shared."""
    folder = snapshot_folder()
    if folder is None:
        return {}
    files = to_files(stored) | {REVIEWS: jsonl_bytes(reviews_of(stored))}
    key = short(digest({name: digest_bytes(content) for name, content in files.items()}))
    if not (folder / key).exists():
        for name, content in files.items():
            write_atomically(folder / key / name, content)
    append_lines(folder / SHOWN, [{"snapshot": key, "path": str(stored.path) if stored.path else None}])
    return {"snapshot": key}
