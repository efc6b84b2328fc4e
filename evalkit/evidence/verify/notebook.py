"""Rechecking a shared notebook: the runs that it carries, and what its cells display of them."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from html import unescape
from pathlib import Path
from typing import TypeAlias

from evalkit.analysis.reference import FIGURES
from evalkit.analysis.rows import current_rows, grader_rows
from evalkit.analysis.score import score_of, score_sentence
from evalkit.errors import EvalkitError
from evalkit.evidence.bundle import build_fingerprint
from evalkit.evidence.notebook.carried_runs import (
    beside_name,
    carried_entries,
    cell_digest,
    files_of,
    is_empty,
    joined,
    outputs_of,
    read_shared,
    references_in,
)
from evalkit.evidence.notebook.execution import read_notebook
from evalkit.evidence.notebook.page import notebook_page
from evalkit.evidence.untrusted import distrusting
from evalkit.evidence.verify.bundle import check_bundle
from evalkit.evidence.verify.findings import HEADLINE, Findings, visible_lines
from evalkit.files import explained, shown_path
from evalkit.runs.stored import StoredRun
from evalkit.types import Json
from evalkit.ui.render import MIME_TYPE
from evalkit.wording import clip, count, listing

Redraw: TypeAlias = Callable[[Json, Mapping[str, StoredRun]], Json | None]
"""Draws a view afresh from its data and the carried runs, by export id. None for a view that it does not know."""

_BRIEF = re.compile(r"(?<=\d of )([\d,]{1,12})(?= \([<>]?\d{1,3}%\))")
"""The total in `9 of 30 (30%)`, as a view that names a run of that size may put its score."""
_CARD_HEADLINE = re.compile(r'class="ek-headline"[^<>]*>([^<>]*)')
_SHOWN_AS = ("text/html", "text/plain")


def check_notebook(path: Path, redraw: Redraw) -> tuple[list[StoredRun], Findings]:
    notebook, findings = read_shared(path), Findings()
    entries, carried = carried_entries(notebook), {}
    if not entries:
        raise EvalkitError(f"{shown_path(path)} carries no runs, so there is nothing to verify.")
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
            findings.compare_values("The notebook", {key: entry[key] for key in named}, named, strict=True)
    if len(entries) > 1:
        findings.checked.append(
            f"The hashes, rule-based grades, figures and report of {count(len(carried), 'export')}."
        )
    with distrusting(shown_path(path)):
        _check_outputs(notebook, carried, redraw, findings)
        _check_cells(notebook, findings)
    return list(carried.values()), findings


def check_page(path: Path, redraw: Redraw) -> tuple[list[StoredRun], Findings]:
    """A shared page, against the notebook of the same name beside it."""
    source = path.with_suffix(".ipynb")
    runs, findings = check_notebook(source, redraw)
    with explained("read", path), distrusting(shown_path(source)):
        notebook = read_notebook(source)
        strict = notebook.metadata.evalkit.get("build") == build_fingerprint()
        shown = path.read_text(encoding="utf-8", errors="replace")
        findings.compare_display(path.name, shown, notebook_page(notebook), html=True, strict=strict)
    findings.checked.append(f"The page was drawn again from {source.name}.")
    return runs, findings


def scores_in(output: Json) -> Iterator[str]:
    """Each score, and each interval after one, that an output words as evalkit does."""
    data = output.get("data", {})
    totals = {f"{reference['score']['total']:,}" for reference in references_in(output)}
    texts = [joined(output.get("text", "")), *(joined(data.get(kind, "")) for kind in ("text/plain", "text/markdown"))]
    for text in (*texts, "\n".join(visible_lines(joined(data.get("text/html", ""))))):
        spelt_out = _BRIEF.sub(lambda match: f"{match[0]} passed" if match[1] in totals else match[0], text)
        yield from map(_said, HEADLINE.finditer(spelt_out))


def scores_of(runs: Iterable[StoredRun]) -> set[str]:
    """All that `scores_in` can rightly find about these runs."""
    sentences = (score_sentence(score_of(rows(stored))) for stored in runs for rows in (current_rows, grader_rows))
    scores = {_said(match) for match in map(HEADLINE.match, sentences) if match}
    return scores | {said.partition(". ")[0] for said in scores}


def _said(match: re.Match[str]) -> str:
    return ". ".join(filter(None, match.groups())).replace(" attempts", "")


def _check_outputs(notebook: Json, carried: Mapping[str, StoredRun], redraw: Redraw, findings: Findings) -> None:
    shared = notebook["metadata"]["evalkit"]
    strict, backed = shared.get("build") == build_fingerprint(), scores_of(carried.values())
    redrawn, others = 0, set()
    for number, output in outputs_of(notebook):
        where = f"Cell {number}"
        if not _check_references(where, output, carried, findings):
            continue
        try:
            with distrusting("Its data"):
                fresh = redraw(output["data"][MIME_TYPE], carried) if references_in(output) else None
        except EvalkitError as error:
            findings.differences.append(f"{where} can't be drawn from the runs that it names. {error}")
            continue
        if fresh is not None:
            redrawn += 1
            _check_view(where, output["data"], fresh, findings, strict=strict)
            continue
        others.add(number)
        _check_scores(number, output, backed, shared.get("unbacked", ()), findings)
    if redrawn:
        findings.checked.append(f"{count(redrawn, 'view')} drawn again and compared with what the notebook displays.")
    rest = (
        f", and the other output of {'cells' if len(others) > 1 else 'cell'} {listing(sorted(others))}"
        if others
        else ""
    )
    findings.not_rechecked.append(
        f"The notebook's prose and code{rest}, beyond their hashes and any run's score that an output quotes."
    )


def _check_scores(number: int, output: Json, backed: set[str], declared: Sequence[str], findings: Findings) -> None:
    """For an output that can't be drawn again. The sender may declare other scores, but none that heads a card."""
    headings = _CARD_HEADLINE.findall(joined(output.get("data", {}).get("text/html", "")))
    headed = {said for heading in headings for said in scores_in({"text": unescape(heading)})}
    if headed:
        findings.trust("wording", f"Cell {number} looks like a run's card, but only its score could be checked.")
    for said in dict.fromkeys(said for said in scores_in(output) if said not in backed):
        if said in declared and said not in headed:
            findings.trust("figures", f"'{said}' in cell {number}, which is not the score of a whole run.")
        else:
            findings.differences.append(f"Cell {number} shows '{said}', which is the score of no run in the notebook.")


def _check_references(where: str, output: Json, carried: Mapping[str, StoredRun], findings: Findings) -> bool:
    """Whether every run that the output names is there."""
    for reference in references_in(output):
        stored = carried.get(reference.get("export", ""))
        if stored is None:
            run = clip(str(reference.get("id")), 60)
            findings.differences.append(f"{where} shows the run {run}, whose evidence is missing or can't be opened.")
            return False
        score = score_of(current_rows(stored))
        fresh = {"id": stored.id, "score": {name: score[name] for name in FIGURES}}
        findings.compare_values(where, {key: reference.get(key) for key in fresh}, fresh, strict=True)
    return True


def _check_view(where: str, data: Json, fresh: Json, findings: Findings, *, strict: bool) -> None:
    found = Findings()
    for kind in _SHOWN_AS:
        shown = joined(data.get(kind, ""))
        found.compare_display(where, shown, fresh[kind], html=kind == "text/html", strict=strict)
    if extra := data.keys() - fresh.keys():
        found.differences.append(
            f"{where} also shows {listing(map(clip, sorted(extra)))}, which evalkit did not write."
        )
    figures = {key: value for key, value in fresh[MIME_TYPE].items() if key not in ("runs", "options")}
    figures = {key: value for key, value in figures.items() if strict or not isinstance(value, str)}
    found.compare_values(where, data[MIME_TYPE], figures, strict=False)
    if fresh[MIME_TYPE].get("options", {}).get("panels"):
        found.trust("grades", f"{where} counts a judge's or people's choices between replies as they were given.")
    findings.add(found)


def _check_cells(notebook: Json, findings: Findings) -> None:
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
