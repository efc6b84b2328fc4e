"""What the export buttons write. Each export gets a name of its own, so none replaces an earlier one."""

from datetime import datetime
from functools import partial
from itertools import count as counting
from pathlib import Path

from evalkit.analysis.run_labels import run_labels
from evalkit.evidence.export import bundle_of, remember
from evalkit.evidence.outgoing import Outgoing, Receipt
from evalkit.evidence.redact.leftovers import joined, search_lines
from evalkit.evidence.redact.options import Withhold
from evalkit.evidence.report.view import contents
from evalkit.files import shown_path
from evalkit.grid.lineup import Advice
from evalkit.grid.saved_view import STYLES, GridOptions, grid_appendix
from evalkit.runs.store import folder_name
from evalkit.ui.page import Appendix
from evalkit.wording import count


def export_page(advice: Advice, options: GridOptions, runs_dir: Path, withhold: Withhold, remarks: str) -> str:
    path = _new_place(advice, runs_dir, ".html")
    receipt = _save_page(advice, options, path, withhold, remarks)
    return _told(f"Saved {shown_path(path)}, a page that opens with a memo.", withhold, receipt)


def export_evidence(advice: Advice, options: GridOptions, runs_dir: Path, withhold: Withhold, remarks: str) -> str:
    folder, runs = _new_place(advice, runs_dir, ""), advice.rests_on
    outgoing, labels = Outgoing(runs, withhold), run_labels([stored.record for stored in runs])
    names = (f"{folder_name(label)}-{stored.id}.zip" for stored, label in zip(runs, labels, strict=True))
    bundles = outgoing.write({folder / name: bundle_of(run) for name, run in zip(names, outgoing.runs, strict=True)})
    for stored, frozen in zip(runs, outgoing.runs, strict=True):
        remember(stored, frozen)
    page = _save_page(advice, options, folder / "results.html", withhold, remarks)
    saved = (
        f"Saved the folder {shown_path(folder)}: the page, and {count(len(runs), 'run')} in files that anyone can "
        "recheck with evalkit verify."
    )
    return _told(saved, withhold, bundles | {"search": joined(page["search"], bundles["search"])})


def _told(saved: str, withhold: Withhold, receipt: Receipt) -> str:
    holds = ["prompts and scores"] if withhold.scores_only else ["cases", "replies", "prompts"]
    return "\n".join([f"{saved} {contents(holds, receipt['withheld'])}", *search_lines(receipt["search"])])


def _save_page(advice: Advice, options: GridOptions, path: Path, withhold: Withhold, remarks: str) -> Receipt:
    return advice.save_page(path, withhold, Appendix(partial(grid_appendix, options), STYLES), remarks)


def _new_place(advice: Advice, runs_dir: Path, ending: str) -> Path:
    stem = f"{folder_name(advice.rests_on[0].workload)}-{datetime.now().astimezone():%Y-%m-%d}"
    names = (f"{stem}{f'-{number}' if number > 1 else ''}{ending}" for number in counting(1))
    return next(path for name in names if not (path := runs_dir.parent / "exports" / name).exists())
