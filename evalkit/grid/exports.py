"""What the export buttons write. Each export gets a name of its own, so none replaces an earlier one."""

from datetime import datetime
from functools import partial
from itertools import count as counting
from pathlib import Path

from evalkit.analysis.run_labels import run_labels
from evalkit.evidence.export import export_run
from evalkit.evidence.redact.options import Withhold
from evalkit.files import shown_path
from evalkit.grid.lineup import Advice
from evalkit.grid.saved_view import STYLES, GridOptions, grid_appendix
from evalkit.runs.store import folder_name
from evalkit.ui.page import Appendix
from evalkit.wording import count

_HOLDS = "It holds cases, replies and prompts, but no text of a held-out case."


def export_page(advice: Advice, options: GridOptions, runs_dir: Path) -> str:
    path = _new_place(advice, runs_dir, ".html")
    _save_page(advice, options, path)
    return f"Saved {shown_path(path)}, a page that opens in any browser. {_HOLDS}"


def export_evidence(advice: Advice, options: GridOptions, runs_dir: Path) -> str:
    folder, runs = _new_place(advice, runs_dir, ""), advice.rests_on
    for stored, label in zip(runs, run_labels([stored.record for stored in runs]), strict=True):
        export_run(stored, folder / f"{folder_name(label)}-{stored.id}.zip")
    _save_page(advice, options, folder / "results.html")
    return (
        f"Saved the folder {shown_path(folder)}: the page, and {count(len(runs), 'run')} in files that anyone can "
        f"recheck with evalkit verify. {_HOLDS}"
    )


def _save_page(advice: Advice, options: GridOptions, path: Path) -> None:
    advice.save_page(path, Withhold(), Appendix(partial(grid_appendix, options), STYLES))


def _new_place(advice: Advice, runs_dir: Path, ending: str) -> Path:
    stem = f"{folder_name(advice.rests_on[0].workload)}-{datetime.now().astimezone():%Y-%m-%d}"
    names = (f"{stem}{f'-{number}' if number > 1 else ''}{ending}" for number in counting(1))
    return next(path for name in names if not (path := runs_dir.parent / "exports" / name).exists())
