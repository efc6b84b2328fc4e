"""Rechecking what a shared notebook's cells display."""

import json
from collections import defaultdict
from collections.abc import Mapping, Set

from evalkit.analysis.reference import score_figures
from evalkit.analysis.rows import current_rows
from evalkit.analysis.score import score_of
from evalkit.errors import EvalkitError
from evalkit.evidence.notebook.cells import Notebook, Output, outputs_of
from evalkit.evidence.received_run import distrusting
from evalkit.evidence.verify.display import compare_display
from evalkit.evidence.verify.figures import compare_figures
from evalkit.evidence.verify.findings import Findings
from evalkit.runs.stored import StoredRun
from evalkit.ui.registry import redraw
from evalkit.ui.render import MIME_TYPE, MimeBundle, ViewData
from evalkit.wording import clip, count, listing


class OutputCheck:
    """Draws each registered view again. Of any other output it can check only the runs that it names."""

    def __init__(self, carried: Mapping[str, StoredRun], failed: Set[str], *, same_build: bool) -> None:
        """`failed` are the exports that differ in themselves. Whatever shows them would only differ in turn."""
        self._carried, self._failed, self._same_build = carried, failed, same_build
        self.findings = Findings()
        self.views: dict[int, list[str]] = defaultdict(list)
        self.differing: set[int] = set()
        """The cells in which a difference was named."""

    def check(self, notebook: Notebook) -> None:
        others, previews = set(), set()
        for number, output in outputs_of(notebook):
            view: ViewData | None = output.get("data", {}).get(MIME_TYPE)
            references = (view.get("runs") or []) if view else []
            if any(reference.get("export") in self._failed for reference in references):
                continue
            found = Findings()
            fresh = self._check_view(f"Cell {number}", output, view, found) if view else None
            self.findings.add(found)
            self.differing |= {number} if found.differences else set()
            if fresh and references:
                self.views[number].append(fresh["text/html"])
            elif fresh:
                previews.add(number)
            elif not found.differences:
                others.add(number)
        self._conclude(others, previews)

    def _conclude(self, others: Set[int], previews: Set[int]) -> None:
        findings = self.findings
        if redrawn := sum(map(len, self.views.values())):
            compared = "what the notebook displays" if self._same_build else "the figures saved beside each"
            findings.checked.append(f"{count(redrawn, 'view')} drawn again and compared with {compared}.")
        if others:
            said = f"Any score or figure in the other output of {_cells(others)}, which only code can redo."
            findings.trust("outputs", said)
        if previews:
            findings.beyond_reach.append(
                f"The previews in {_cells(previews)}. They show no run, only what the author had at hand."
            )

    def _check_view(self, where: str, output: Output, view: ViewData, found: Findings) -> MimeBundle | None:
        """The view as drawn again, if it can be. Only the first thing that differs is named."""
        if not self._check_references(where, view, found) or not (fresh := self._redrawn(where, view, found)):
            return None
        for said in fresh[MIME_TYPE].get("on_trust", ()):
            found.trust("grades", f"{where}: {said}")
        if not found.differences:
            stated, recomputed = _figures_of(view), json.loads(json.dumps(_figures_of(fresh[MIME_TYPE])))
            found.add(compare_figures(where, stated, recomputed, same_build=self._same_build))
        data = output["data"]
        for kind in ("text/html", "text/plain"):
            if self._same_build and not found.differences:
                found.add(compare_display(where, data.get(kind, ""), fresh[kind], html=kind == "text/html"))
        if self._same_build and (extra := data.keys() - fresh.keys()):
            kinds = listing(map(clip, sorted(extra)))
            found.differences.append(f"{where} also shows {kinds}, which evalkit did not write.")
        return fresh

    def _check_references(self, where: str, view: ViewData, found: Findings) -> bool:
        """Whether every run that the view names is there."""
        for reference in view.get("runs") or ():
            stored = self._carried.get(reference.get("export", ""))
            if stored is None:
                run = clip(str(reference.get("id")), 60)
                found.differences.append(f"{where} shows the run {run}, whose evidence is missing or can't be opened.")
                return False
            stated = {"id": reference.get("id"), "score": reference.get("score")}
            fresh = {"id": stored.id, "score": score_figures(score_of(current_rows(stored)))}
            if not found.differences:
                found.add(compare_figures(where, stated, fresh, same_build=self._same_build))
        return True

    def _redrawn(self, where: str, view: ViewData, found: Findings) -> MimeBundle | None:
        try:
            with distrusting("Its data"):
                return redraw(view, self._carried)
        except EvalkitError as error:
            if self._same_build:  # A later build's view may have options that this one lacks.
                found.differences.append(f"{where} can't be drawn from the runs that it names. {error}")
            return None


def _figures_of(view: ViewData) -> dict[str, object]:
    return {key: value for key, value in view.items() if key not in ("runs", "options", "on_trust")}


def _cells(numbers: Set[int]) -> str:
    return f"{'cells' if len(numbers) > 1 else 'cell'} {listing(sorted(numbers), limit=len(numbers))}"
