"""The runs that a shared notebook carries in `metadata.evalkit`."""

import base64
import json
from pathlib import Path

from evalkit.cases.formats.limits import MEGABYTE
from evalkit.errors import EvalkitError
from evalkit.evidence.bundle import read_bundle, unpack
from evalkit.evidence.notebook.cells import Notebook, join_lines
from evalkit.evidence.report.summary import bundle_holds
from evalkit.files import explained, shown_path
from evalkit.runs.stored import StoredRun
from evalkit.schema import CarriedRun
from evalkit.validation import fits
from evalkit.version import check_format

MOST_CARRIED = 20 * MEGABYTE
"""Of bundles, in one notebook. Beyond this, mail and GitHub refuse the file."""

_LARGEST_NOTEBOOK, _MOST_RUNS = 300 * MEGABYTE, 1_000


def read_shared(path: Path) -> Notebook:
    what = shown_path(path)
    with explained("read", path):
        if path.stat().st_size > _LARGEST_NOTEBOOK:
            raise EvalkitError(f"{what} was not opened: it is larger than {_LARGEST_NOTEBOOK // MEGABYTE} MB.")
        content = path.read_bytes()
    try:
        notebook: Notebook = json.loads(content)
        shared = notebook["metadata"].get("evalkit")
        for cell in notebook["cells"]:
            join_lines(cell)
    except (ValueError, RecursionError, TypeError, KeyError, AttributeError):
        raise EvalkitError(f"{what} is not a readable notebook. It may be cut short; ask for it again.") from None
    if not isinstance(shared, dict):
        raise EvalkitError(f"{what} carries no runs. Make a copy that does with: evalkit share {path.name}")
    check_format(shared.get("format"), what)
    runs = shared.get("runs")
    if not isinstance(runs, list) or len(runs) > _MOST_RUNS or not all(map(_is_entry, runs)):
        raise EvalkitError(f"The runs inside {what} are damaged. Ask its sender to share it again.")
    return notebook


def entry_for(frozen: StoredRun, bundle: bytes | None) -> CarriedRun:
    """Without a bundle, the entry only names the export, whose file lies beside the notebook."""
    packed = None if bundle is None else base64.b64encode(bundle).decode("ascii")
    return {"id": frozen.id, "export": frozen.record["export"]["id"], "holds": bundle_holds(frozen), "bundle": packed}


def beside_name(entry: CarriedRun) -> str:
    return f"evidence-{entry['export']}.zip"


def files_of(entry: CarriedRun, path: Path) -> dict[str, bytes] | None:
    """None for a run that was too large to carry, if its file is not beside the notebook."""
    if entry["bundle"] is None:
        beside = path.with_name(beside_name(entry))
        return read_bundle(beside) if beside.is_file() else None
    try:
        content = base64.b64decode(entry["bundle"], validate=True)
    except ValueError:
        content = b""
    return unpack(content, f"The run {entry['id']} in {shown_path(path)}")


def _is_entry(entry: object) -> bool:
    """Its export's id goes into a file's name."""
    return fits(entry, CarriedRun) and entry["export"].isalnum()
