"""Choosing the cases: a file nearby, an upload, or cells pasted from a spreadsheet."""

import os
from collections.abc import Callable
from itertools import count, islice
from pathlib import Path, PurePath
from typing import Any

import ipywidgets as widgets

from evalkit.files import explained, json_bytes, write_atomically
from evalkit.form.loaded_file import LoadedFile, form_part
from evalkit.types import Json, as_text
from evalkit.ui.fields import Field, FieldGroup, OnChange, labelled, make_input
from evalkit.ui.layout import box, button, folded, refill

_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".json", ".jsonl", ".parquet")
_PASTE = Field(
    "paste",
    "Or paste cells from a spreadsheet",
    "long",
    placeholder="Copy the cells with their header row, and paste them here.",
    as_typed=False,
)
_UPLOAD_LIMIT = "Up to 10 MB. Put a larger file beside the notebook, and type its name."
_SAMPLE = Field("sample", "Use a random sample of", "number", placeholder="all", as_typed=False)
_HUB = (Field("subset", "Subset", as_typed=False), Field("split", "Split", as_typed=False))
_SHEET = Field("sheet", "Sheet", placeholder="automatic", as_typed=False)


class CasesEditor:
    """`guard` runs an action and shows any error in the form."""

    def __init__(self, draft: LoadedFile, on_change: OnChange, guard: Callable[[Callable[[], None]], None]) -> None:
        self._on_change = on_change
        self._path = draft.path
        value = draft.settings.cases if draft.settings else None
        options = value if isinstance(value, dict) else {"source": value}
        self._fields = FieldGroup(options, self._changed)
        self._drawn_for: object = None
        self._details, self._summary = box("ek-stack"), widgets.HTML()

        shown = options.get("source")
        hint = "written in the workload file" if isinstance(shown, list) else "a file's name, or hf://owner/name"
        source = Field("source", "Cases", placeholder=hint, suggestions=_nearby(draft.path), as_typed=False)
        self._source = make_input(
            source, shown if isinstance(shown, str) else None, lambda name: guard(lambda: self._choose(name))
        )
        self._upload = widgets.FileUpload(
            description="Upload a file", accept=",".join(_SUFFIXES), tooltip=_UPLOAD_LIMIT
        )
        self._upload.observe(lambda change: guard(lambda: self._take_upload(change.new)), "value")
        self._paste = make_input(_PASTE, None, lambda _: guard(self._take_pasted))
        pasting = box("ek-row", labelled(_PASTE, self._paste), button("Use cells", lambda: guard(self._take_pasted)))
        choosing = box("ek-row", labelled(source, self._source), self._upload)
        self.widget = box("ek-stack", choosing, pasting, self._summary, self._details)

    def update(self, draft: LoadedFile) -> None:
        self._summary.value = form_part("cases", cases=draft.cases, columns=draft.columns, shown=draft.shown_cases[:3])
        source = as_text(self._fields.get("source"))
        if self._drawn_for == (source, draft.headers):
            return
        self._drawn_for = source, draft.headers
        choices = [("Automatic", None), *((header, header) for header in draft.headers)]
        roles = {"input": "Column with the input", "expected": "Column with the right answer"}
        shown = [Field(f"columns.{role}", label, "choice", choices=choices) for role, label in roles.items()]
        shown = shown if draft.headers else []
        shown += _HUB if source.startswith("hf://") else [_SHEET] if source.endswith((".xlsx", ".xls", ".ods")) else []
        shown += [] if isinstance(self._fields.get("sample"), dict) else [_SAMPLE]
        unclear = not draft.cases or all(case.expected is None for case in draft.cases)
        details = folded(
            "Columns and sample", self._fields.grid(shown), is_open=unclear or len(self._fields.values) > 1
        )
        refill(self._details, *([details] if source else []))

    def _changed(self, options: Json) -> None:
        self._summary.value = '<p class="ek-muted ek-waiting" role="status">Reading the cases…</p>'
        self._on_change(options.get("source") if set(options) <= {"source"} else options)

    def _choose(self, source: str | None) -> None:
        """The options go with the old source, since they name its sheet and columns."""
        if isinstance(rows := self._fields.get("source"), list):
            self._keep(f"{self._path.stem}-earlier-cases.json", json_bytes(rows, indent=2))
        self._fields = FieldGroup({"source": source}, self._changed)
        self._drawn_for = None
        self._changed(self._fields.values)

    def _take_upload(self, files: Any) -> None:
        if files:
            name = PurePath(files[0]["name"].replace("\\", "/")).name
            content = bytes(files[0]["content"])
            self._upload.value = ()
            self._source.value = self._keep(name, content)

    def _take_pasted(self) -> None:
        if (text := self._paste.value).strip():
            suffix = ".tsv" if "\t" in text else ".txt"
            self._source.value = self._keep(f"{self._path.stem}-cases{suffix}", text.encode("utf-8", "replace"))
            self._paste.value = ""

    def _keep(self, name: str, content: bytes) -> str:
        """Save beside the workload file, under a name that replaces nothing."""
        wanted, numbers = self._path.with_name(name), count(2)
        path = wanted
        with explained("save", wanted):
            while path.exists() and not (path.is_file() and path.read_bytes() == content):
                path = wanted.with_stem(f"{wanted.stem}-{next(numbers)}")
            if not path.exists():
                write_atomically(path, content)
        return path.name


def _nearby(workload_file: Path) -> list[str]:
    folder = workload_file.parent
    places = (folder, folder / "data", folder.parent / "data")
    files = (path for place in places for path in sorted(islice(place.glob("*.*"), 500)))
    names = (Path(os.path.relpath(path, folder)).as_posix() for path in files if path.suffix.lower() in _SUFFIXES)
    return list(dict.fromkeys(names))
