"""The grid for editing cases in a notebook."""

from __future__ import annotations

import secrets
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

import anywidget
import traitlets
from IPython.display import display, update_display

from evalkit.cases.caseset import CaseSet
from evalkit.cases.edited_file import EditedFile
from evalkit.cases.formats.limits import MEGABYTE
from evalkit.cases.snapshots import keep_cases
from evalkit.cases.writing import cell_text
from evalkit.errors import EvalkitError
from evalkit.preview.cases import STYLES, cases_html, cases_text
from evalkit.types import Json
from evalkit.ui.render import ROOT_CLASSES, asset, static_bundle, stylesheet
from evalkit.wording import count, for_terminal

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
        self._grid.observe(self._follow_saves, "view")
        self._display_id: str | None = None

    @property
    def cases(self) -> AnySet:
        """The cases as last saved."""
        keep_cases(self._draft.saved)
        return self._wrap(self._draft.saved)

    def _ipython_display_(self) -> None:
        """Two outputs: the grid, and a plain table of what was last saved, which shows once the grid is gone."""
        self._display_id = self._display_id or secrets.token_hex(8)
        live, _ = self._grid._repr_mimebundle_() or ({}, {})
        display(live | {"text/plain": "", "text/html": "<span></span>"}, raw=True)
        display(self._repr_mimebundle_(), raw=True, display_id=self._display_id)

    def _repr_mimebundle_(self, **_: Any) -> Json:
        table = f'<div class="ek-editor-record">{cases_html(self._draft.saved, _ROWS_KEPT)}</div>'
        return static_bundle(table, repr(self), styles=STYLES)

    def _follow_saves(self, change: Json) -> None:
        if self._display_id and change["new"].get("done") in ("save", "reload"):
            update_display(self._repr_mimebundle_(), raw=True, display_id=self._display_id)

    def __repr__(self) -> str:
        return for_terminal(cases_text(self._draft.saved))


class _Grid(anywidget.AnyWidget):
    _esm = asset("editor/editor.js")
    _css = stylesheet("editor/editor.css")
    root_classes = traitlets.Unicode(ROOT_CLASSES).tag(sync=True)
    view = traitlets.Dict().tag(sync=True)

    def __init__(self, draft: EditedFile) -> None:
        super().__init__()
        self._draft, self._start, self._sought = draft, 0, ""
        self._show({})
        self.on_msg(lambda _, message, buffers: self.receive(message, buffers))

    def receive(self, message: Json, buffers: Sequence[bytes] = ()) -> None:
        """Do what the user asked. A widget's exceptions are never shown, so each becomes a message in the grid."""
        try:
            outcome = {"done": message["action"], **self._perform(message, buffers)}
        except EvalkitError as error:
            outcome = {"problem": str(error)}
        except Exception as error:
            outcome = {"problem": f"That did not work ({type(error).__name__}: {error}). Your rows are still here."}
        self._show(outcome | {"seen": message.get("number", 0)})

    def _perform(self, message: Json, buffers: Sequence[bytes]) -> Json:
        draft, action = self._draft, message["action"]
        if action in ("add_row", "upload") or (action == "paste" and "key" not in message):
            self._sought, self._start = "", len(draft.visible_rows())
        elif action in ("find", "previous", "next"):
            self._sought = message.get("text", self._sought)
            self._start = {"find": 0, "previous": self._start - PAGE, "next": self._start + PAGE}[action]
            return {}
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
        return {"message": edits[action]() or ""}

    def _rows(self) -> list[tuple[int, int, Json]]:
        rows, sought = self._draft.visible_rows(), self._sought.strip().casefold()
        if not sought:
            return rows
        return [line for line in rows if any(sought in cell_text(*cell).casefold() for cell in line[2].items())]

    def _keys_from(self, key: int | None) -> list[int]:
        keys = [line[0] for line in self._rows()]
        return keys[keys.index(key) :] if key in keys else []

    def _show(self, outcome: Json) -> None:
        rows, headers, status = self._rows(), self._draft.headers, self._draft.status()
        self._start = start = max(0, min(self._start, len(rows) - 1)) // PAGE * PAGE
        page = [
            {
                "key": key,
                "number": number,
                "cells": [_sendable(cell_text(header, row.get(header))) for header in headers],
            }
            for key, number, row in rows[start : start + PAGE]
        ]
        extent = (f"{start + 1:,} to {start + len(page):,} of " if len(rows) > PAGE else "") + count(len(rows), "row")
        self.view = {
            **{"file": self._draft.path.name, "headers": headers, "rows": page, "widths": _widths(headers, page)},
            **{
                "has_previous": start > 0,
                "has_next": start + PAGE < len(rows),
                "seen": 0,
                "message": "",
                "problem": "",
            },
            "extent": extent + (f", and {status['hidden']:,} held out" if status["hidden"] else ""),
            "nothing": "No row matches."
            if self._sought
            else "Add a row, paste some from a spreadsheet, or upload a file.",
            "largest_upload": _LARGEST_UPLOAD,
            "too_large": f"That file is over {_LARGEST_UPLOAD // MEGABYTE} MB. Read it with ek.load_cases.",
            **status,
            **outcome,
        }


def _sendable(text: str) -> str:
    return text.encode("utf-8", "replace").decode("utf-8")


def _widths(headers: Sequence[str], page: Sequence[Json]) -> list[int]:
    """In pixels, by the longest text. The table stretches them to fill its space."""
    longest = [max([len(header), *(len(row["cells"][at]) for row in page)]) for at, header in enumerate(headers)]
    return [
        240 if header == "input" else min(240, 24 + 7 * size) for header, size in zip(headers, longest, strict=True)
    ]
