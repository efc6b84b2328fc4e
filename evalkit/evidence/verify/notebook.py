"""Rechecking a shared notebook: the runs that it carries, and what its cells display of them."""

import json
from collections.abc import Mapping
from dataclasses import replace
from difflib import SequenceMatcher
from pathlib import Path

from evalkit.analysis.reference import score_figures
from evalkit.analysis.rows import current_rows
from evalkit.analysis.score import score_of
from evalkit.errors import EvalkitError
from evalkit.evidence.bundle import build_fingerprint
from evalkit.evidence.notebook.carried_runs import beside_name, files_of, read_shared
from evalkit.evidence.notebook.cells import Notebook, Output, cell_digest, is_empty, outputs_of, view_in
from evalkit.evidence.notebook.page import notebook_page
from evalkit.evidence.received_run import distrusting
from evalkit.evidence.verify.bundle import check_bundle
from evalkit.evidence.verify.display import compare_display
from evalkit.evidence.verify.figures import compare_figures
from evalkit.evidence.verify.findings import Findings
from evalkit.files import explained, shown_path
from evalkit.runs.stored import StoredRun
from evalkit.schema import CarriedRun
from evalkit.ui.registry import redraw
from evalkit.ui.render import MIME_TYPE, MimeBundle, ViewData
from evalkit.wording import clip, count, listing


def check_notebook(path: Path, page: Path | None = None) -> tuple[list[StoredRun], Findings]:
    """`page` is the shared page that was drawn from it."""
    notebook, findings = read_shared(path), Findings()
    shared = notebook["metadata"]["evalkit"]
    same_build = findings.display_checked = shared.get("build") == build_fingerprint()
    carried = _check_runs(shared["runs"], path, findings)
    with distrusting(shown_path(path)):
        _Outputs(carried, findings, same_build=same_build).check(notebook)
        _check_cells(notebook, findings)
        if page and same_build:
            with explained("read", page):
                shown = page.read_text(encoding="utf-8", errors="replace")
            findings.add(compare_display(page.name, shown, notebook_page(notebook, [*carried.values()])))
            findings.checked.append(f"The page was drawn again from {path.name}.")
    return list(carried.values()), findings


def _check_runs(entries: list[CarriedRun], path: Path, findings: Findings) -> dict[str, StoredRun]:
    """Returns those that open, by export id."""
    if not entries:
        raise EvalkitError(f"{shown_path(path)} carries no runs, so there is nothing to verify.")
    carried = {}
    for entry in entries:
        prefix = f"Export {entry['export']}: " if len(entries) > 1 else ""
        files = files_of(entry, path)
        if files is None:
            findings.differences.append(f"{prefix}Its evidence is in {beside_name(entry)}, which is not beside it.")
            continue
        stored, found = check_bundle(files, f"The run {entry['id']}")
        findings.add(replace(found, checked=[]) if prefix else found, prefix)
        if stored is not None:
            carried[entry["export"]] = stored
            named = {"id": stored.id, "export": stored.record["export"]["id"]}
            findings.add(compare_figures("The notebook", {"id": entry["id"], "export": entry["export"]}, named))
    if len(entries) > 1:
        findings.checked.append(f"The hashes, rule-based grades and figures of {count(len(carried), 'export')}.")
    return carried


class _Outputs:
    """Draws each registered view again. Of any other output it can check only the runs that it names."""

    def __init__(self, carried: Mapping[str, StoredRun], findings: Findings, *, same_build: bool) -> None:
        self._carried, self._findings, self._same_build = carried, findings, same_build

    def check(self, notebook: Notebook) -> None:
        findings, redrawn, others = self._findings, 0, set()
        for number, output in outputs_of(notebook):
            where, view = f"Cell {number}", view_in(output)
            if view and self._check_references(where, view) and (fresh := self._redrawn(where, view)):
                redrawn += 1
                self._check_figures(where, view, fresh[MIME_TYPE])
                if self._same_build:
                    self._check_display(where, output, fresh)
            else:
                others.add(number)
        if redrawn:
            compared = "what the notebook displays" if self._same_build else "the figures saved beside each"
            findings.checked.append(f"{count(redrawn, 'view')} drawn again and compared with {compared}.")
        if others:
            cells = f"{'cells' if len(others) > 1 else 'cell'} {listing(sorted(others), limit=len(others))}"
            findings.trust("outputs", f"Any score or figure in the other output of {cells}, which only code can redo.")
        findings.not_rechecked.append("The notebook's prose and code, beyond their hashes.")

    def _check_references(self, where: str, view: ViewData) -> bool:
        """Whether every run that the view names is there."""
        for reference in view["runs"]:
            stored = self._carried.get(reference.get("export", ""))
            if stored is None:
                run = clip(str(reference.get("id")), 60)
                missing = f"{where} shows the run {run}, whose evidence is missing or can't be opened."
                self._findings.differences.append(missing)
                return False
            stated = {"id": reference.get("id"), "score": reference.get("score")}
            fresh = {"id": stored.id, "score": score_figures(score_of(current_rows(stored)))}
            self._findings.add(compare_figures(where, stated, fresh, same_build=self._same_build))
        return True

    def _redrawn(self, where: str, view: ViewData) -> MimeBundle | None:
        try:
            with distrusting("Its data"):
                return redraw(view, self._carried)
        except EvalkitError as error:
            if self._same_build:  # A later build's view may have options that this one lacks.
                self._findings.differences.append(f"{where} can't be drawn from the runs that it names. {error}")
            return None

    def _check_figures(self, where: str, view: ViewData, fresh: ViewData) -> None:
        stated, recomputed = (
            {key: value for key, value in data.items() if key not in ("runs", "options", "on_trust")}
            for data in (view, fresh)
        )
        as_saved = json.loads(json.dumps(recomputed))
        self._findings.add(compare_figures(where, stated, as_saved, same_build=self._same_build))
        for said in fresh.get("on_trust", ()):
            self._findings.trust("grades", f"{where}: {said}")
        if fresh.get("options", {}).get("panels"):
            said = f"{where} counts a judge's or people's choices between replies as they were given."
            self._findings.trust("grades", said)

    def _check_display(self, where: str, output: Output, fresh: MimeBundle) -> None:
        data = output["data"]
        self._findings.add(compare_display(where, data.get("text/html", ""), fresh["text/html"]))
        self._findings.add(compare_display(where, data.get("text/plain", ""), fresh["text/plain"], html=False))
        if extra := data.keys() - fresh.keys():
            kinds = listing(map(clip, sorted(extra)))
            self._findings.differences.append(f"{where} also shows {kinds}, which evalkit did not write.")


def _check_cells(notebook: Notebook, findings: Findings) -> None:
    numbered = [(number, cell) for number, cell in enumerate(notebook["cells"], start=1) if not is_empty(cell)]
    then, now = list(map(str, notebook["metadata"]["evalkit"]["cells"])), [cell_digest(cell) for _, cell in numbered]
    changed: list[int] = []
    removed = 0
    for kind, start, end, first, last in SequenceMatcher(None, then, now).get_opcodes():
        if kind != "equal":
            changed += [number for number, _ in numbered[first:last]]
            removed += max(0, (end - start) - (last - first))
    if changed:
        findings.differences.append(f"Changed or added since the notebook was shared: cell {listing(changed)}.")
    if removed:
        findings.differences.append(f"Removed since the notebook was shared: {count(removed, 'cell')}.")
