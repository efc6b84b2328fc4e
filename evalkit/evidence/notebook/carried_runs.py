"""The runs that a shared notebook carries in `metadata.evalkit`, and the outputs that show them."""

import base64
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from evalkit.cases.formats.limits import MEGABYTE
from evalkit.errors import EvalkitError
from evalkit.evidence.bundle import read_bundle, unpack
from evalkit.evidence.report.summary import bundle_holds
from evalkit.files import explained, shown_path
from evalkit.hashing import digest
from evalkit.runs.stored import StoredRun
from evalkit.types import Json
from evalkit.ui.render import MIME_TYPE
from evalkit.version import check_format

MOST_CARRIED = 20 * MEGABYTE
"""Of bundles, in one notebook. Beyond this, mail and GitHub refuse the file."""

_LARGEST_NOTEBOOK, _MOST_RUNS = 300 * MEGABYTE, 1_000


def read_shared(path: Path) -> Json:
    """A shared notebook as plain JSON."""
    what = shown_path(path)
    with explained("read", path):
        if path.stat().st_size > _LARGEST_NOTEBOOK:
            raise EvalkitError(f"{what} was not opened: it is larger than {_LARGEST_NOTEBOOK // MEGABYTE} MB.")
        content = path.read_bytes()
    try:
        notebook: Json = json.loads(content)
        shared = notebook["metadata"].get("evalkit")
    except (ValueError, RecursionError, TypeError, KeyError, AttributeError):
        raise EvalkitError(f"{what} is not a readable notebook. It may be cut short; ask for it again.") from None
    if not isinstance(shared, dict):
        raise EvalkitError(f"{what} carries no runs. Make a copy that does with: evalkit share {path.name}")
    check_format(shared.get("format"), what)
    runs = shared.get("runs")
    if not isinstance(runs, list) or len(runs) > _MOST_RUNS or not all(map(_is_entry, runs)):
        raise EvalkitError(f"The runs inside {what} are damaged. Ask its sender to share it again.")
    return notebook


def carried_entries(notebook: Json) -> list[Json]:
    """Oldest first. A run has an entry for each state in which it was shown."""
    return list(notebook["metadata"]["evalkit"]["runs"])


def entry_for(frozen: StoredRun, bundle: bytes | None) -> Json:
    """Without a bundle, the entry only names the export, whose file lies beside the notebook."""
    packed = None if bundle is None else base64.b64encode(bundle).decode("ascii")
    return {"id": frozen.id, "export": frozen.record["export"]["id"], "holds": bundle_holds(frozen), "bundle": packed}


def beside_name(entry: Json) -> str:
    return f"evidence-{entry['export']}.zip"


def files_of(entry: Json, path: Path) -> dict[str, bytes] | None:
    """None for a run that was too large to carry, if its file is not beside the notebook."""
    if entry["bundle"] is None:
        beside = path.with_name(beside_name(entry))
        return read_bundle(beside) if beside.is_file() else None
    try:
        content = base64.b64decode(entry["bundle"], validate=True)
    except ValueError:
        content = b""
    return unpack(content, f"The run {entry['id']} in {shown_path(path)}")


def outputs_of(notebook: Json) -> Iterator[tuple[int, Json]]:
    """Each output, with its cell's number counted from 1."""
    for number, cell in enumerate(notebook["cells"], start=1):
        for output in cell.get("outputs", ()):
            yield number, output


def references_in(output: Json) -> list[Json]:
    """How an evalkit view names the runs that it shows."""
    return list(output.get("data", {}).get(MIME_TYPE, {}).get("runs", ()))


def joined(text: Any) -> Any:
    """Jupyter saves text either whole or as a list of lines."""
    return "".join(text) if isinstance(text, list) and all(isinstance(line, str) for line in text) else text


def is_empty(cell: Json) -> bool:
    """Stepping through a notebook adds such a cell at its end."""
    return not joined(cell["source"]).strip() and not cell.get("outputs")


def cell_digest(cell: Json) -> str:
    """Of what a reader sees. Saving again in Jupyter changes ids, metadata and line splitting, but not this."""
    shown: list[Any] = []
    for output in cell.get("outputs", ()):
        if output["output_type"] != "stream":
            data = {kind: joined(value) for kind, value in output.get("data", {}).items() if "json" not in kind}
            shown.append([{kind: str(value).strip() for kind, value in data.items()}, output.get("traceback")])
        elif shown and isinstance(shown[-1], str):
            shown[-1] += joined(output["text"])
        else:
            shown.append(joined(output["text"]))
    return digest([cell["cell_type"], joined(cell["source"]), shown, cell.get("attachments") or None])


def _is_entry(entry: object) -> bool:
    return (
        isinstance(entry, dict)
        and isinstance(entry.get("id"), str)
        and isinstance(entry.get("export"), str)
        and entry["export"].isalnum()
        and isinstance(entry.get("bundle", 0), str | None)
    )
