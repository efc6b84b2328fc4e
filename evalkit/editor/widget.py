"""The grid for editing cases in a notebook."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Generic, TypedDict, TypeVar

import anywidget
import traitlets

from evalkit.cases.caseset import CaseSet
from evalkit.cases.edited_file import EditedFile
from evalkit.cases.formats.limits import MEGABYTE
from evalkit.cases.snapshots import keep_cases
from evalkit.cases.writing import cell_text
from evalkit.preview.cases import cases_text, overview, overview_output
from evalkit.types import Json
from evalkit.ui.live import LiveView
from evalkit.ui.render import ROOT_CLASSES, MimeBundle, asset, stylesheet
from evalkit.wording import count, for_terminal, well_formed

AnySet = TypeVar("AnySet")

PAGE = 50
_ROWS_KEPT = 20
# Jupyter drops the connection on a message over 10 MiB.
_LARGEST_UPLOAD = 8 * MEGABYTE


class CaseEditor(Generic[AnySet]):
    """A grid over a case file. Nothing is written until you press Save; `cases` gives the set as last saved.

    Example:
        >>> editor = ek.Cases().edit("cases.xlsx")
        >>> len(editor.cases)
        0
    """

    def __init__(self, draft: EditedFile, wrap: Callable[[CaseSet], AnySet]) -> None:
        self._draft, self._wrap = draft, wrap
        self._grid = _Grid(draft)

    @property
    def cases(self) -> AnySet:
        """The cases as last saved."""
        keep_cases(self._draft.saved)
        return self._wrap(self._draft.saved)

    def _ipython_display_(self) -> None:
        self._grid.live.show()

    def _repr_mimebundle_(self, **_: Any) -> MimeBundle:
        return _last_saved(self._draft)

    def __repr__(self) -> str:
        return for_terminal(cases_text(self._draft.saved))


def _last_saved(draft: EditedFile) -> MimeBundle:
    return overview_output(overview(draft.saved, _ROWS_KEPT))


def editor_within(cases: CaseSet, on_save: Callable[[], None]) -> anywidget.AnyWidget:
    """The grid alone, for another view to hold."""
    return _Grid(EditedFile(cases), on_save)


class _Command(TypedDict, total=False):
    """From the browser. Which keys it has depends on the action."""

    action: str
    number: int
    key: int
    keys: list[int]
    header: str
    name: str
    text: str


class _ShownRow(TypedDict):
    key: int
    number: int
    cells: list[str]


class _Grid(anywidget.AnyWidget):
    _esm = asset("editor/editor.js")
    _css = stylesheet("editor/editor.css")
    root_classes = traitlets.Unicode(ROOT_CLASSES).tag(sync=True)
    view = traitlets.Dict().tag(sync=True)

    def __init__(self, draft: EditedFile, on_save: Callable[[], None] = lambda: None) -> None:
        super().__init__()
        self._on_save = on_save
        self._draft, self._start, self._sought = draft, 0, ""
        self.live = LiveView(self, lambda: _last_saved(draft))
        self._show(message=draft.restore_unsaved())
        self.on_msg(lambda _, message, buffers: self.receive(message, buffers))

    def receive(self, message: _Command, buffers: Sequence[bytes] = ()) -> None:
        seen = message.get("number", 0)

        def perform() -> None:
            self._show(seen, done=message["action"], message=self._perform(message, buffers))
            if message["action"] in ("save", "reload"):
                self.live.update_twin()
                self._on_save()

        if problem := self.live.guard(perform):
            self._show(seen, problem=problem)

    def _perform(self, message: _Command, buffers: Sequence[bytes]) -> str:
        draft, action = self._draft, message["action"]
        if action in ("add_row", "upload") or (action == "paste" and "key" not in message):
            self._sought, self._start = "", len(draft.visible_rows())
        elif action in ("find", "previous", "next"):
            self._sought = message.get("text", self._sought)
            self._start = {"find": 0, "previous": self._start - PAGE, "next": self._start + PAGE}[action]
            return ""
        edits: dict[str, Callable[[], str | None]] = {
            "add_row": lambda: draft.add_row(message["key"]),
            "set_cell": lambda: draft.set_cell(message["key"], message["header"], message["text"]),
            "add_column": lambda: draft.add_column(message["name"]),
            "duplicate": lambda: draft.duplicate(message["keys"]),
            "delete": lambda: draft.delete(message["keys"]),
            "tag": lambda: draft.tag(message["keys"], message["text"]),
            "paste": lambda: draft.paste(message["text"], self._keys_from(message.get("key")), message.get("header")),
            "upload": lambda: draft.upload(message["name"], bytes(buffers[0])),
            "save": lambda: draft.save(message.get("name")),
            **{"undo": draft.undo, "redo": draft.redo, "reload": draft.reload},
        }
        said = edits[action]() or ""
        draft.keep_unsaved()
        return said

    def _rows(self) -> list[tuple[int, int, Json]]:
        rows, sought = self._draft.visible_rows(), self._sought.strip().casefold()
        if not sought:
            return rows
        return [line for line in rows if any(sought in cell_text(*cell).casefold() for cell in line[2].items())]

    def _keys_from(self, key: int | None) -> list[int]:
        keys = [line[0] for line in self._rows()]
        return keys[keys.index(key) :] if key in keys else []

    def _show(self, seen: int = 0, *, done: str | None = None, message: str = "", problem: str = "") -> None:
        rows, headers, status = self._rows(), self._draft.headers, self._draft.status()
        self._start = start = max(0, min(self._start, len(rows) - 1)) // PAGE * PAGE
        page: list[_ShownRow] = [
            {
                "key": key,
                "number": number,
                "cells": [well_formed(cell_text(header, row.get(header))) for header in headers],
            }
            for key, number, row in rows[start : start + PAGE]
        ]
        extent = (f"{start + 1:,} to {start + len(page):,} of " if len(rows) > PAGE else "") + count(len(rows), "row")
        self.view = {
            **{"file": self._draft.path.name, "headers": headers, "rows": page, "widths": _widths(headers, page)},
            **{"has_previous": start > 0, "has_next": start + PAGE < len(rows)},
            **{"seen": seen, "message": message, "problem": problem},
            "extent": extent + (f", and {status['hidden']:,} held out" if status["hidden"] else ""),
            "nothing": "No row matches."
            if self._sought
            else "Add a row, paste some from a spreadsheet, or upload a file.",
            "largest_upload": _LARGEST_UPLOAD,
            "too_large": f"That file is over {_LARGEST_UPLOAD // MEGABYTE} MB. Read it with ek.load_cases.",
            **status,
            **({"done": done} if done else {}),
        }


def _widths(headers: Sequence[str], page: Sequence[_ShownRow]) -> list[int]:
    """In pixels, by the longest text. The table stretches them to fill its space."""
    longest = [max([len(header), *(len(row["cells"][at]) for row in page)]) for at, header in enumerate(headers)]
    return [
        240 if header == "input" else min(240, 24 + 7 * size) for header, size in zip(headers, longest, strict=True)
    ]
