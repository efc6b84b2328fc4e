"""How a view's output names the runs that it shows, so that they can be found again and rechecked."""

from evalkit.files import shown_path
from evalkit.runs.snapshots import keep_run
from evalkit.runs.stored import StoredRun
from evalkit.types import Json

FIGURES = ("passed", "total", "value", "low", "high")


def run_reference(stored: StoredRun, score: Json) -> Json:
    """`path` is relative to the notebook where it can be, and None for a run that has no folder."""
    path = shown_path(stored.path) if stored.path else None
    return {"id": stored.id, "path": path, "score": {name: score[name] for name in FIGURES}} | keep_run(stored)
