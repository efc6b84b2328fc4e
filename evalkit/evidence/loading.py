"""Opening a run from wherever it is kept: a folder, a bundle, a shared notebook or another tool's log."""

from collections.abc import Collection
from pathlib import Path

from evalkit.errors import EvalkitError
from evalkit.evidence.bundle import MANIFEST, read_bundle
from evalkit.evidence.notebook.carried_runs import beside_name, files_of, read_shared
from evalkit.files import PathLike, shown_path
from evalkit.runs.store import read_run, run_folders
from evalkit.runs.stored import CASES, RECORD, StoredRun
from evalkit.wording import did_you_mean, listing


def load_stored(path: PathLike, id: str | None = None) -> StoredRun:
    """Where the path holds several runs, `id` picks one, by the start of its own id or by that of an export."""
    source = Path(path).expanduser()
    if not source.exists():
        raise EvalkitError(f"There is no run at {shown_path(source)}. ek.history() lists the stored ones.")
    if source.name == RECORD and source.with_name(CASES).exists():
        source = source.parent
    stored = _from_folder(source, id) if source.is_dir() else _from_file(source, id)
    export = stored.record.get("export")
    if id not in (None, stored.id, export and export.get("id")):
        _choose([stored.id], id, source)
    return stored


def _choose(ids: Collection[str], wanted: str | None, source: Path) -> str:
    if not ids:
        raise EvalkitError(
            f"{shown_path(source)} holds no run that evalkit can open. "
            "Give a run's folder, a .zip export, a shared notebook or another tool's log."
        )
    start = wanted or ""
    begun = [name for name in ids if name.startswith(start)]
    found = [start] if start in ids else [name for name in begun if name.rpartition("-")[0] == wanted] or begun
    if not found:
        raise EvalkitError(f"{shown_path(source)} holds no run '{wanted}'. {did_you_mean(start, ids)}")
    if len(found) > 1:
        raise EvalkitError(
            f"{shown_path(source)} holds several runs. Pick one with id=, or --id in a command: "
            f"{listing(found, last='or')}."
        )
    return found[0]


def _from_folder(source: Path, wanted: str | None) -> StoredRun:
    if (source / MANIFEST).exists() and (source / RECORD).exists():
        return _opened(read_bundle(source), source)
    if (source / RECORD).exists():
        return read_run(source)
    folders = {folder.name: folder for folder in run_folders(source) if (folder / RECORD).exists()}
    return read_run(folders[_choose(folders, wanted, source)]) if folders else _from_other_tool(source, wanted)


def _from_file(source: Path, wanted: str | None) -> StoredRun:
    if source.suffix.lower() == ".ipynb":
        return _from_notebook(source, wanted)
    if source.suffix.lower() == ".zip":
        return _opened(read_bundle(source), source)
    return _from_other_tool(source, wanted)


def _from_notebook(source: Path, wanted: str | None) -> StoredRun:
    """A run's id gives its last state in the notebook, and an export's id that very state."""
    entries = read_shared(source)["metadata"]["evalkit"]["runs"]
    latest = {entry["id"]: entry for entry in entries}
    entry = next((e for e in entries if e["export"] == wanted), None) or latest[_choose(latest, wanted, source)]
    files = files_of(entry, source)
    if files is None:
        raise EvalkitError(
            f"The run {entry['id']} was too large to carry in {shown_path(source)}. "
            f"Ask its sender for {beside_name(entry)}, and put it in the same folder."
        )
    return _opened(files, source)


def _from_other_tool(source: Path, wanted: str | None) -> StoredRun:
    from evalkit.interop.importers import read_foreign

    runs = {stored.id: stored for stored in read_foreign(source) or ()}
    if not runs and source.suffix.lower() in (".json", ".html", ".md"):
        raise EvalkitError(
            f"{shown_path(source)} holds no cases and replies that evalkit can open. "
            "Of a run's exports, only the .zip does. Another tool's log must be as that tool wrote it."
        )
    return runs[_choose(runs, wanted, source)]


def _opened(files: dict[str, bytes], source: Path) -> StoredRun:
    from evalkit.evidence.received_run import open_run  # Its schema check is slow to import, and a folder needs none.

    stored = open_run(files, shown_path(source))
    stored.sealed = False  # Its recipient may grade it too.
    return stored
