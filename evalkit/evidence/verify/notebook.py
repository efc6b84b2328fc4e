"""Rechecking a shared notebook: the runs that it carries, its cells, and the page beside it."""

from collections.abc import Set
from dataclasses import replace
from difflib import SequenceMatcher
from pathlib import Path

from evalkit.errors import EvalkitError
from evalkit.evidence.bundle import build_fingerprint
from evalkit.evidence.notebook.carried_runs import beside_name, files_of, read_shared
from evalkit.evidence.notebook.cells import Notebook, cell_digest, is_empty
from evalkit.evidence.notebook.page import notebook_page
from evalkit.evidence.received_run import distrusting
from evalkit.evidence.report.summary import bundle_holds
from evalkit.evidence.verify.bundle import check_bundle
from evalkit.evidence.verify.checked import Checked
from evalkit.evidence.verify.display import compare_display
from evalkit.evidence.verify.figures import compare_figures
from evalkit.evidence.verify.findings import Findings
from evalkit.evidence.verify.outputs import OutputCheck
from evalkit.files import explained, shown_path
from evalkit.runs.stored import StoredRun
from evalkit.schema import CarriedRun
from evalkit.wording import count, listing

_PROSE = "The notebook's prose and code, beyond their hashes. A figure that is typed there is its author's word."


def check_notebook(path: Path, page: Path | None = None) -> Checked:
    """`page` is the shared page that was drawn from it. Unless given, it is the one of the same name."""
    notebook, findings, page = read_shared(path), Findings(), page or path.with_suffix(".html")
    shared = notebook["metadata"]["evalkit"]
    same_build = findings.display_checked = shared.get("build") == build_fingerprint()
    carried, failed = _check_runs(shared["runs"], path, findings)
    outputs = OutputCheck(carried, failed, same_build=same_build)
    with distrusting(shown_path(path)):
        outputs.check(notebook)
        findings.add(outputs.findings)
        _check_cells(notebook, outputs.differing, findings)
        findings.beyond_reach.append(_PROSE)
        if not page.is_file():
            findings.beyond_reach.append(f"Any page that was sent with it. To check one, put it here as {page.name}.")
        elif not same_build:
            findings.trust("files", f"{page.name}, which another version of evalkit drew.")
        elif not findings.differences:
            with explained("read", page):
                shown = page.read_text(encoding="utf-8", errors="replace")
            findings.add(compare_display(page.name, shown, notebook_page(notebook, [*carried.values()])))
            findings.checked.append(f"{page.name} was drawn again from {path.name} and compared.")
    return Checked([*carried.values()], findings, [path, page], outputs.views)


def _check_runs(entries: list[CarriedRun], path: Path, findings: Findings) -> tuple[dict[str, StoredRun], set[str]]:
    """Returns those that open, by export id, and the ids of those that differ."""
    if not entries:
        raise EvalkitError(f"{shown_path(path)} carries no runs, so there is nothing to verify.")
    carried, failed = {}, set()
    for entry in entries:
        prefix = f"Export {entry['export']}: " if len(entries) > 1 else ""
        if (files := files_of(entry, path)) is None:
            stored, found = None, Findings([f"Its evidence is in {beside_name(entry)}, which is not beside it."])
        else:
            stored, found = check_bundle(files, f"The run {entry['id']}")
        if stored is not None:
            carried[entry["export"]] = stored
        if stored is not None and not found.differences:
            stated = {"id": entry["id"], "export": entry["export"], "holds": entry["holds"]}
            named = {"id": stored.id, "export": stored.record["export"]["id"], "holds": bundle_holds(stored)}
            found.add(compare_figures("The notebook", stated, named, same_build=found.display_checked))
        failed |= {entry["export"]} if found.differences else set()
        findings.add(replace(found, checked=[]) if prefix else found, prefix)
    if len(entries) > 1:
        exports = count(len(carried), "export")
        findings.checked.append(f"The hashes, records, rule-based grades and figures of {exports}.")
    return carried, failed


def _check_cells(notebook: Notebook, named: Set[int], findings: Findings) -> None:
    """`named` are the cells that are known to differ already."""
    numbered = [(number, cell) for number, cell in enumerate(notebook["cells"], start=1) if not is_empty(cell)]
    then, now = list(map(str, notebook["metadata"]["evalkit"]["cells"])), [cell_digest(cell) for _, cell in numbered]
    changed: list[int] = []
    removed = 0
    for kind, start, end, first, last in SequenceMatcher(None, then, now).get_opcodes():
        if kind != "equal":
            changed += [number for number, _ in numbered[first:last] if number not in named]
            removed += max(0, (end - start) - (last - first))
    if changed:
        findings.differences.append(f"Changed or added since the notebook was shared: cell {listing(changed)}.")
    if removed:
        findings.differences.append(f"Removed since the notebook was shared: {count(removed, 'cell')}.")
