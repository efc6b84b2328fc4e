"""Turning a notebook into evidence: a copy that carries its runs, and a page of the same."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypedDict

import nbformat

from evalkit.cases.snapshots import SNAPSHOTS, kept_cases
from evalkit.errors import EvalkitError
from evalkit.evidence.bundle import build_fingerprint
from evalkit.evidence.export import bundle_of, remember
from evalkit.evidence.html_text import visible_lines
from evalkit.evidence.notebook import frames
from evalkit.evidence.notebook.carried_runs import (
    MOST_CARRIED,
    beside_name,
    entry_for,
)
from evalkit.evidence.notebook.cells import (
    Cell,
    Notebook,
    NotebookMetadata,
    Output,
    cell_digest,
    is_empty,
    is_receipt,
    outputs_of,
    references_in,
    view_in,
)
from evalkit.evidence.notebook.censor import Censor, values_in_tables
from evalkit.evidence.notebook.execution import CellFailed, execute_notebook, notebook_bytes
from evalkit.evidence.notebook.labelled import Headers
from evalkit.evidence.notebook.page import notebook_page
from evalkit.evidence.outgoing import Outgoing, Receipt
from evalkit.evidence.redact.local_details import clean_all, protect_keys_in, without_host
from evalkit.evidence.redact.options import Withhold
from evalkit.evidence.redact.values import Secret, secrets_in
from evalkit.files import now, shown_path
from evalkit.models.keys import protect_keys_beside
from evalkit.runs.caller import STORED_ONLY, NewSpend
from evalkit.runs.snapshots import kept_runs
from evalkit.runs.stored import StoredRun
from evalkit.schema import CarriedRun, RunReference
from evalkit.types import Case
from evalkit.ui.registry import redraw
from evalkit.ui.render import MIME_TYPE, ViewData
from evalkit.version import FORMAT
from evalkit.wording import count

_OVERWRITTEN = re.compile(r"^.*\r(?!$)|\r|.?\x08", re.MULTILINE)


class SharedRun(TypedDict):
    run: str
    export: str
    holds: list[str]


class ShareReceipt(Receipt):
    notebook: str
    page: str
    runs: list[SharedRun]
    beside: list[str]
    """The bundles that were too large to go inside."""


class ExecutedNotebook:
    """A notebook with fresh outputs, each run as it stood when a cell showed it, and every case that was loaded."""

    def __init__(
        self,
        path: Path,
        *,
        may_spend: bool,
        redact: Sequence[str] = (),
        on_step: Callable[[str], None] = lambda _: None,
    ) -> None:
        """Raises `NewSpend` unless `may_spend`, before any call that may cost money.

        The columns in `redact` are also noted from the notebook's DataFrames.
        """
        with TemporaryDirectory() as folder:
            environment = {SNAPSHOTS: folder} | ({} if may_spend else {STORED_ONLY: "1"})
            environment[frames.REDACTED], extensions = json.dumps(redact), [frames.__name__] if redact else []
            try:
                executed = execute_notebook(path, environment=environment, extensions=extensions, on_step=on_step)
            except CellFailed as failure:
                failure.raise_if(NewSpend)
                raise EvalkitError(f"{failure}\nNothing was shared.") from None
            self.notebook: Notebook = json.loads(json.dumps(executed))
            self.cases: list[Case] = kept_cases(Path(folder))
            self.columns = frames.noted_columns(Path(folder))
            self.shown, self.last = kept_runs(Path(folder))
        protect_keys_beside(path.parent)
        for cell in self.notebook["cells"]:
            protect_keys_in(cell["source"])


def share(executed: ExecutedNotebook, target: Path, withhold: Withhold, *, hide_code: bool) -> ShareReceipt:
    """Write `target` and its page."""
    originals = _runs_to_carry(executed)
    outgoing = Outgoing([*originals.values()], withhold, executed.cases, _values_in_no_case(executed, withhold))
    frozen = dict(zip(originals, outgoing.runs, strict=True))
    # A state that was shown and is also a run's last one must come last.
    carried = {_export(stored): stored for stored in reversed(frozen.values())}
    carried = dict(reversed(carried.items()))
    censor = Censor(withhold, [*executed.shown.values(), *executed.last], executed.cases, outgoing.redactor)
    notebook = _tidied(executed.notebook)
    for cell in notebook["cells"]:
        _rewrite(cell, frozen, carried, censor)
    withheld = list(outgoing.withheld)
    if censor.changed:
        withheld.append(f"Held-out or redacted text in {count(censor.changed, 'cell or output', 'cells or outputs')}.")
    entries, beside = _packed(carried)
    notebook["metadata"]["evalkit"] = {
        "format": FORMAT,
        "name": target.name,
        "hide_code": hide_code,
        "time": now(),
        "build": build_fingerprint(),
        "withheld": withheld,
        "cells": [cell_digest(cell) for cell in notebook["cells"] if not is_empty(cell)],
        "runs": entries,
    }
    page = notebook_page(notebook, [*carried.values()])
    files = {target: notebook_bytes(nbformat.from_dict(notebook)), target.with_suffix(".html"): page.encode("utf-8")}
    receipt = outgoing.write({target.with_name(name): content for name, content in beside.items()} | files)
    for stored in executed.last:
        remember(stored, frozen[stored.id])
    return {
        "notebook": shown_path(target),
        "page": shown_path(target.with_suffix(".html")),
        "runs": [{"run": entry["id"], "export": entry["export"], "holds": entry["holds"]} for entry in entries],
        "withheld": withheld,
        "search": receipt["search"],
        "beside": list(beside),
    }


def _values_in_no_case(executed: ExecutedNotebook, withhold: Withhold) -> list[Secret]:
    """Ids are left out: they are renumbered, and are no secret in other text."""
    headers = withhold.headers(executed.cases)
    noted = (secret for header, texts in executed.columns.items() for secret in secrets_in(header, texts))
    shown = values_in_tables(executed.notebook, Headers(headers)) if headers else ()
    return [
        secret for secret in (*noted, *shown) if not any(c.column(secret.header) == "id" for c in executed.cases[:1])
    ]


def _runs_to_carry(executed: ExecutedNotebook) -> dict[str, StoredRun]:
    """Each state that a view shows, by its snapshot; then each run as the notebook left it, by its id."""
    named = {run.get("snapshot") for _, output in outputs_of(executed.notebook) for run in references_in(output)}
    shown = {key: stored for key, stored in executed.shown.items() if key in named}
    return shown | {stored.id: stored for stored in executed.last}


def _tidied(notebook: Notebook) -> Notebook:
    """A copy without keys, paths and whatever metadata extensions left."""
    metadata: NotebookMetadata = {}
    for key in ("kernelspec", "language_info"):
        if key in notebook["metadata"]:
            metadata[key] = notebook["metadata"][key]
    cells = [
        cell | {"metadata": {k: v for k, v in cell["metadata"].items() if k == "tags"}} for cell in notebook["cells"]
    ]
    tidied: Notebook = {**notebook, "metadata": metadata, "cells": cells}
    return clean_all(tidied)


def _rewrite(cell: Cell, frozen: Mapping[str, StoredRun], carried: Mapping[str, StoredRun], censor: Censor) -> None:
    """Views are drawn again from the exports, so that they show what is carried and nothing that is not."""

    def rewritten(output: Output) -> Output:
        view = view_in(output)
        if view is None:
            return _without_runs(output, censor)
        data = {kind: form for kind, form in output["data"].items() if kind != MIME_TYPE}
        # A view that was replayed from some cache has no snapshot, so there is no telling what it shows.
        if all(reference.get("snapshot") in frozen for reference in view["runs"]):
            exports = [_export(frozen[reference["snapshot"]]) for reference in view["runs"]]
            view = _by_export(view, exports)
            if censor.mentions(view.get("options", {}).get("filters")):
                view = {**view, "options": {**view["options"], "filters": {}}}
            try:
                if fresh := redraw(view, carried):
                    return output | {"data": {**fresh, MIME_TYPE: _by_export(fresh[MIME_TYPE], exports)}}
            except EvalkitError:  # It may rest on a column that is now withheld.
                view = {**view, "view": "other"}
            data[MIME_TYPE] = view
        return censor.output(_as_displayed(output | {"data": data}))

    censor.cell(cell)
    if "outputs" in cell:
        cell["outputs"] = list(map(rewritten, filter(_shows_something, cell["outputs"])))


def _without_runs(output: Output, censor: Censor) -> Output:
    """A preview keeps what it is drawn from, for a recipient to draw it again, unless any of that must be withheld."""
    view = json.loads(json.dumps(output.get("data", {}).get(MIME_TYPE), sort_keys=True))  # As a notebook is saved.
    if not (fresh := redraw(view, {}) if view else None):
        return censor.output(_as_displayed(output))
    bare = output | {"data": {kind: form for kind, form in fresh.items() if kind != MIME_TYPE}}
    shown = censor.output(_as_displayed(bare))
    return output | {"data": {**fresh}} if shown == bare and not censor.mentions(fresh[MIME_TYPE]) else shown


def _by_export(view: ViewData, exports: list[str]) -> ViewData:
    runs: list[RunReference] = [
        {"id": run["id"], "export": export, "score": run["score"]}
        for run, export in zip(view["runs"], exports, strict=True)
    ]
    return {**view, "runs": runs}


def _shows_something(output: Output) -> bool:
    """To a recipient. A widget leaves an empty output behind, beside its static view."""
    if is_receipt(output):
        return False
    data = output.get("data")
    if data is None or data.keys() - {"text/plain", "text/html"}:
        return True
    html = data.get("text/html", "")
    return bool(data.get("text/plain", "").strip() or visible_lines(html) or "<img" in html or "<script" in html)


def _as_displayed(output: Output) -> Output:
    """Without this computer's name, and without the text that a progress bar wrote over."""
    if output["output_type"] == "stream":
        return output | {"text": without_host(_OVERWRITTEN.sub("", output["text"]))}
    data = output.get("data", {})
    return (
        output | {"data": data | {"text/plain": without_host(data["text/plain"])}} if "text/plain" in data else output
    )


def _packed(carried: Mapping[str, StoredRun]) -> tuple[list[CarriedRun], dict[str, bytes]]:
    """The notebook's entries, and the bundles that go beside it once it is full. The latest have first claim."""
    entries: list[CarriedRun] = []
    beside, room = {}, MOST_CARRIED
    for stored in reversed(list(carried.values())):
        bundle = bundle_of(stored)
        fits = len(bundle) <= room
        entries.insert(0, entry_for(stored, bundle if fits else None))
        if fits:
            room -= len(bundle)
        else:
            beside[beside_name(entries[0])] = bundle
    return entries, beside


def _export(frozen: StoredRun) -> str:
    return frozen.record["export"]["id"]
