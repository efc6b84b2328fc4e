"""Turning a notebook into evidence: a copy that carries its runs, and a page of the same."""

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat

from evalkit.cases.snapshots import SNAPSHOTS, kept_cases
from evalkit.errors import EvalkitError
from evalkit.evidence.bundle import build_fingerprint
from evalkit.evidence.export import bundle_of, remember
from evalkit.evidence.frozen_run import freeze_all
from evalkit.evidence.notebook.carried_runs import (
    MOST_CARRIED,
    beside_name,
    cell_digest,
    entry_for,
    is_empty,
    outputs_of,
    references_in,
)
from evalkit.evidence.notebook.execution import CellFailed, execute_notebook, write_notebook
from evalkit.evidence.notebook.page import notebook_page
from evalkit.evidence.redact.columns import Withhold
from evalkit.evidence.redact.local_details import clean_all, protect_keys_in, without_host
from evalkit.evidence.redact.notebook import Censor
from evalkit.evidence.verify.findings import visible_lines
from evalkit.evidence.verify.notebook import Redraw, scores_in, scores_of
from evalkit.files import now, shown_path, write_atomically
from evalkit.models.keys import protect_keys_beside
from evalkit.runs.caller import STORED_ONLY, NewSpend
from evalkit.runs.snapshots import kept_runs
from evalkit.runs.stored import StoredRun
from evalkit.types import Case, Json
from evalkit.ui.render import MIME_TYPE
from evalkit.version import FORMAT
from evalkit.wording import count

_OVERWRITTEN = re.compile(r"^.*\r(?!$)|\r|.?\x08", re.MULTILINE)


class Executed:
    """A notebook with fresh outputs, each run as it stood when a cell showed it, and every case that was loaded."""

    def __init__(self, path: Path, *, may_spend: bool, on_step: Callable[[str], None] = lambda _: None) -> None:
        """Raises `NewSpend` unless `may_spend`, before any call that may cost money."""
        with (
            TemporaryDirectory() as folder,
            _environment({SNAPSHOTS: folder} | ({} if may_spend else {STORED_ONLY: "1"})),
        ):
            try:
                self.notebook: Json = json.loads(json.dumps(execute_notebook(path, on_step=on_step)))
            except CellFailed as failure:
                errors = [output for _, output in outputs_of(failure.notebook) if output["output_type"] == "error"]
                if errors and errors[-1]["ename"] == NewSpend.__name__:
                    raise NewSpend(errors[-1]["evalue"]) from None
                raise EvalkitError(f"{failure}\nNothing was shared.") from None
            self.cases: list[Case] = kept_cases(Path(folder))
            self.shown, self.last = kept_runs(Path(folder))
        protect_keys_beside(path.parent)
        for cell in self.notebook["cells"]:
            protect_keys_in(cell["source"])


def share(executed: Executed, target: Path, withhold: Withhold, redraw: Redraw, *, hide_code: bool) -> Json:
    """Write `target` and its page. Returns what they hold and what was withheld."""
    originals = _runs_to_carry(executed)
    frozen = dict(zip(originals, freeze_all([*originals.values()], withhold, executed.cases), strict=True))
    # A state that was shown and is also a run's last one must come last.
    carried = {_export(stored): stored for stored in reversed(frozen.values())}
    carried = dict(reversed(carried.items()))
    censor = Censor(withhold, [*executed.shown.values(), *executed.last], executed.cases)
    notebook = _tidied(executed.notebook)
    unbacked = _rewrite(notebook, _Rewriter(frozen, carried, censor, redraw))
    withheld = list(dict.fromkeys(said for stored in carried.values() for said in stored.record["export"]["withheld"]))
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
        "unbacked": unbacked,
        "cells": [cell_digest(cell) for cell in notebook["cells"] if not is_empty(cell)],
        "runs": entries,
    }
    page = notebook_page(notebook)
    for name, content in beside.items():
        write_atomically(target.with_name(name), content)
    write_notebook(nbformat.from_dict(notebook), target)
    write_atomically(target.with_suffix(".html"), page.encode("utf-8"))
    for stored in executed.last:
        remember(stored, frozen[stored.id])
    paths = {"notebook": shown_path(target), "page": shown_path(target.with_suffix(".html"))}
    runs = [{"run": entry["id"], "export": entry["export"], "holds": entry["holds"]} for entry in entries]
    return paths | {"runs": runs, "withheld": withheld, "beside": list(beside)}


def _runs_to_carry(executed: Executed) -> dict[str, StoredRun]:
    """Each state that an output shows or quotes, by its snapshot; then each run as the notebook left it, by its id."""
    outputs = [output for _, output in outputs_of(executed.notebook)]
    named = {reference.get("snapshot") for output in outputs for reference in references_in(output)}
    quoted = {said for output in outputs if not references_in(output) for said in scores_in(output)}
    quoted -= scores_of([*executed.last, *(stored for key, stored in executed.shown.items() if key in named)])
    shown = {key: run for key, run in executed.shown.items() if key in named or (quoted and quoted & scores_of([run]))}
    return shown | {stored.id: stored for stored in executed.last}


def _tidied(notebook: Json) -> Json:
    """Without keys, paths and whatever metadata extensions left."""
    metadata = {key: value for key, value in notebook["metadata"].items() if key in ("kernelspec", "language_info")}
    cells = [
        cell | {"metadata": {k: v for k, v in cell["metadata"].items() if k == "tags"}} for cell in notebook["cells"]
    ]
    return clean_all(notebook | {"metadata": metadata, "cells": cells})


class _Rewriter:
    """Draws evalkit's views again from the exports, so that they show what is carried and nothing that is not."""

    def __init__(
        self, frozen: Mapping[str, StoredRun], carried: Mapping[str, StoredRun], censor: Censor, redraw: Redraw
    ) -> None:
        self.carried, self.censor = carried, censor
        self._frozen, self._redraw = frozen, redraw

    def redrawn(self, output: Json) -> Json | None:
        """None for an output that is no known view. Either way, it now names its runs by their exports."""
        references = references_in(output)
        if not references:
            return None
        if not all(reference.get("snapshot") in self._frozen for reference in references):
            del output["data"][MIME_TYPE]  # Replayed from some cache, so there is no telling what it shows.
            return None
        exports = [_export(self._frozen[reference["snapshot"]]) for reference in references]
        data = output["data"][MIME_TYPE]
        data["runs"] = _by_export(references, exports)
        if self.censor.mentions(data.get("options", {}).get("filters")):
            data["options"] |= {"filters": {}}
        try:
            fresh = self._redraw(data, self.carried)
        except EvalkitError:  # It may rest on a column that is now withheld.
            data["view"], fresh = "other", None
        if fresh is None:
            return None
        return output | {
            "data": fresh | {MIME_TYPE: fresh[MIME_TYPE] | {"runs": _by_export(fresh[MIME_TYPE]["runs"], exports)}}
        }


def _rewrite(notebook: Json, rewriter: _Rewriter) -> list[str]:
    """Returns the scores that outputs quote and that belong to no carried run, such as a slice's."""
    quoted: set[str] = set()
    for cell in notebook["cells"]:
        rewriter.censor.cell(cell)
        outputs = []
        for output in filter(_shows_something, cell.get("outputs", ())):
            rewritten = rewriter.redrawn(output)
            if rewritten is None:
                rewritten = rewriter.censor.output(_as_displayed(output))
                quoted.update(scores_in(rewritten))
            outputs.append(rewritten)
        if "outputs" in cell:
            cell["outputs"] = outputs
    return sorted(quoted - scores_of(rewriter.carried.values()))


def _by_export(references: list[Json], exports: list[str]) -> list[Json]:
    return [{"id": r["id"], "export": name, "score": r["score"]} for r, name in zip(references, exports, strict=True)]


def _shows_something(output: Json) -> bool:
    """A widget leaves an empty output behind, beside its static view."""
    data = output.get("data")
    if data is None or data.keys() - {"text/plain", "text/html"}:
        return True
    html = data.get("text/html", "")
    return bool(data.get("text/plain", "").strip() or visible_lines(html) or "<img" in html or "<script" in html)


def _as_displayed(output: Json) -> Json:
    """Without this computer's name, and without the text that a progress bar wrote over."""
    if output["output_type"] == "stream":
        return output | {"text": without_host(_OVERWRITTEN.sub("", output["text"]))}
    data = output.get("data", {})
    return (
        output | {"data": data | {"text/plain": without_host(data["text/plain"])}} if "text/plain" in data else output
    )


def _packed(carried: Mapping[str, StoredRun]) -> tuple[list[Json], dict[str, bytes]]:
    """The notebook's entries, and the bundles that go beside it once it is full. The latest have first claim."""
    entries: list[Json] = []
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
    return str(frozen.record["export"]["id"])


@contextmanager
def _environment(values: Mapping[str, str]) -> Iterator[None]:
    """The kernel inherits these."""
    before = dict(os.environ)
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            os.environ.pop(name)
        os.environ.update({name: before[name] for name in values if name in before})
