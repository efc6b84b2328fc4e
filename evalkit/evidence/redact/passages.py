"""Reading a finished export as its recipient could: every text in it, with its place."""

import base64
import csv
import io
import json
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from html import unescape
from pathlib import PurePath

from python_calamine import CalamineWorkbook

from evalkit.evidence.html_text import visible_lines
from evalkit.evidence.redact.quotations import STRUCTURE
from evalkit.runs.stored import StoredRun
from evalkit.schema import is_reply

ATTRIBUTE_TEXT = re.compile(r'\b(?:title|value|href|data-[\w-]+|aria-label)="([^"]*)"')

_CASE_KEYS = ("case_id", "sample_id", "id")
_SHORTEST_TELLING_NUMBER = 10**6
_PICTURE = re.compile(r"data:image/(?!svg)")
_OWN_CHART = re.compile(r'<img class="ek-chart"[^<>]*>')
"""Its description, which is searched, names what it shows."""
_DRAWING = re.compile(r"data:image/svg\+xml;base64,([\w+/=]+)")


@dataclass(frozen=True)
class PlacedText:
    place: str
    text: str | None
    """None for what can't be read, such as a picture."""
    case_id: str | None = None


def passages_in(name: str, content: bytes) -> Iterator[PlacedText]:
    suffix = PurePath(name).suffix.lower()
    if suffix == ".zip":
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for member in archive.namelist():
                yield from passages_in(f"{name}: {member}", archive.read(member))
    elif suffix == ".xlsx":
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for sheet in workbook.sheet_names:
            yield from _in_rows(f"{name}, sheet {sheet}", workbook.get_sheet_by_name(sheet).to_python())
    else:
        try:
            text = content.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = None
        yield from [PlacedText(name, None)] if text is None or text.startswith("%PDF") else _in_text(name, suffix, text)


def with_cases(passages: Iterable[PlacedText], runs: Sequence[StoredRun]) -> Iterator[PlacedText]:
    """A page does not say which case a line belongs to, but a message or a reply can be recognised."""
    owners: dict[str, set[tuple[str, str]]] = {}
    for stored in runs:
        replies = ((line["case_id"], line["text"]) for line in stored.replies.values() if is_reply(line))
        for case_id, text in (*((case.id, case.input_text) for case in stored.cases), *replies):
            owners.setdefault(" ".join(text.split()), set()).add((case_id, text))
    for passage in passages:
        if passage.case_id is None and len(owner := owners.get(passage.text or "", set())) == 1:
            [(case_id, text)] = owner
            yield PlacedText(f"{passage.place}, case {case_id}", text, case_id)
        else:
            yield passage


def _in_text(name: str, suffix: str, text: str) -> Iterator[PlacedText]:
    if suffix == ".html":
        yield from _in_html(name, text)
    elif suffix == ".ipynb":
        yield from _in_notebook(name, text)
    elif suffix == ".json":
        yield from _in_json(name, json.loads(text))
    elif suffix == ".jsonl":
        for line in map(json.loads, filter(None, text.split("\n"))):
            case_id = next((line[key] for key in _CASE_KEYS if key in line), None)
            yield from _in_json(f"{name}, case {case_id}", line, case_id)
    elif suffix == ".csv":
        csv.field_size_limit(max(len(text), csv.field_size_limit()))
        yield from _in_rows(name, list(csv.reader(io.StringIO(text, newline=""))))
    else:
        yield from (PlacedText(f"{name}, line {number}", line) for number, line in enumerate(text.split("\n"), 1))


def _in_html(place: str, html: str) -> Iterator[PlacedText]:
    drawings = (base64.b64decode(packed + "==").decode("utf-8", "replace") for packed in _DRAWING.findall(html))
    for markup in (html, *drawings):
        lines = [*visible_lines(markup), *map(unescape, ATTRIBUTE_TEXT.findall(markup))]
        yield from (PlacedText(place, line) for line in lines)
    if _PICTURE.search(_OWN_CHART.sub("", html)):
        yield PlacedText(f"the pictures in {place}", None)


def _in_json(place: str, value: object, case_id: str | None = None, key: str = "") -> Iterator[PlacedText]:
    if isinstance(value, dict):
        for name in (name for name in value if name not in STRUCTURE):
            yield from _in_json(place, value[name], case_id, name)
    elif isinstance(value, list):
        for item in value:
            yield from _in_json(place, item, case_id, key)
    elif isinstance(value, str) or (isinstance(value, int) and value >= _SHORTEST_TELLING_NUMBER):
        yield PlacedText(f"{place}, {key}" if key else place, str(value), case_id)


def _in_rows(place: str, rows: Sequence[Sequence[object]]) -> Iterator[PlacedText]:
    for number, row in enumerate(rows[1:], 2):
        cells = {str(header): str(cell) for header, cell in zip(rows[0], row, strict=False)}
        for header, cell in cells.items():
            yield PlacedText(f"{place}, row {number}, {header}", cell, cells.get(_CASE_KEYS[0]))


def _in_notebook(name: str, text: str) -> Iterator[PlacedText]:
    notebook = json.loads(text)
    for number, cell in enumerate(notebook["cells"], 1):
        yield PlacedText(f"{name}, cell {number}", "".join(cell["source"]))
        place = f"{name}, the output of cell {number}"
        for output in cell.get("outputs", ()):
            forms = {"text/plain": output.get("text") or output.get("traceback") or "", "": output.get("metadata")}
            for kind, form in (forms | output.get("data", {})).items():
                yield from _in_form(place, kind, form)
    for entry in notebook["metadata"]["evalkit"]["runs"]:
        if entry["bundle"]:
            yield from passages_in(f"{name}: {entry['id']}.zip", base64.b64decode(entry["bundle"]))


def _in_form(place: str, kind: str, form: object) -> Iterable[PlacedText]:
    if not kind.startswith(("text/", "image/", "application/pdf")):
        return _in_json(place, form)
    text = "".join(form) if isinstance(form, list) else str(form)
    if kind in ("text/html", "image/svg+xml"):
        return _in_html(place, text)
    return [PlacedText(place, text if kind.startswith("text/") else None)]
