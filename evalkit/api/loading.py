"""`load_run`: a run from wherever it is kept."""

from pathlib import Path

from evalkit.api.result import Run
from evalkit.errors import EvalkitError
from evalkit.files import PathLike, shown_path
from evalkit.runs.store import read_run, run_folders
from evalkit.runs.stored import RECORD
from evalkit.wording import did_you_mean, listing


def load_run(path: PathLike, id: str | None = None) -> Run:
    """Open a run from its folder, a bundle, a shared notebook or another tool's log. No code in it is run.

    Where the path holds several runs, `id` picks one.

    Example:
        >>> cases = [{"input": "2 + 2?", "expected": "4", "bot": "4"}]
        >>> run = ek.run(ek.Workload("sums", cases=cases, graders=["exact"]), ek.Recorded("bot"))
        >>> ek.load_run(run.path).score.passed
        1
    """
    source = Path(path).expanduser()
    if source.name == RECORD:
        source = source.parent
    if not source.exists():
        raise EvalkitError(f"There is no run at {shown_path(source)}. ek.history() lists the stored ones.")
    if (source / RECORD).exists():
        return Run(read_run(source))
    folders = {folder.name: folder for folder in run_folders(source) if (folder / RECORD).exists()}
    return Run(read_run(folders[choose(list(folders), id, source)]))


def choose(ids: list[str], wanted: str | None, source: Path) -> str:
    if not ids:
        raise EvalkitError(f"{shown_path(source)} holds no run. Give a run's folder, a bundle or a shared notebook.")
    if wanted is None and len(ids) > 1:
        raise EvalkitError(f"{shown_path(source)} holds several runs. Pick one with id=: {listing(ids, last='or')}.")
    if wanted is not None and wanted not in ids:
        raise EvalkitError(f"{shown_path(source)} holds no run '{wanted}'. {did_you_mean(wanted, ids)}")
    return wanted or ids[0]
