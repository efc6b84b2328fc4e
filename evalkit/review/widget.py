"""The panel in a live notebook."""

import secrets
from threading import Lock
from typing import Any

import anywidget
import traitlets
from IPython.display import display, update_display

from evalkit.review.controls import Controls
from evalkit.review.desk import Desk
from evalkit.review.saved_view import desk_bundle
from evalkit.types import Json
from evalkit.ui.render import ROOT_CLASSES, asset, render, stylesheet


class Panel(anywidget.AnyWidget):
    _esm = asset("review/review.js")
    _css = stylesheet("review/review.css")
    shell = traitlets.Unicode().tag(sync=True)
    screen = traitlets.Dict().tag(sync=True)

    def __init__(self, desk: Desk) -> None:
        self._desk, self._controls = desk, Controls(desk)
        self._display_id = secrets.token_hex(8)
        self._saved: Json = {}
        # JupyterLab may deliver a click on another thread while a cell is running.
        self._busy = Lock()
        super().__init__(shell=render("review/shell.html", classes=ROOT_CLASSES), screen=self._controls.screen())
        self.on_msg(self._receive)

    def show(self) -> None:
        """Two outputs: the panel, and a view for the saved notebook that is hidden while the panel lives."""
        self.redraw()
        self._saved = desk_bundle(self._desk)
        live, _ = self._repr_mimebundle_() or ({}, {})
        display(live | {"text/plain": "", "text/html": "<span></span>"}, raw=True)
        display(self._saved, raw=True, display_id=self._display_id)

    def redraw(self) -> None:
        """Show a change that was made from code."""
        self._receive(self, {"do": "look"}, [])
        self._update_saved()

    def _update_saved(self) -> None:
        with self._busy:
            self._desk.refresh()
            if self._saved and (bundle := desk_bundle(self._desk)) != self._saved:
                self._saved = bundle
                update_display(bundle, raw=True, display_id=self._display_id)

    def _receive(self, _: object, message: Json, __: object) -> None:
        """Every command is answered, so that the browser can tell a saved grade from one still on its way."""
        if message["do"] == "rest":
            self._update_saved()
            return
        answer: Json = {"token": message.get("token")}
        buffers: list[Any] = []
        with self._busy:
            row = self._controls.desk.row
            if message["do"] == "file" and row and (file := row.case.files.get(message["value"])):
                answer["file"], buffers = file.name, [file.content]
            else:
                answer["failed"] = not self._controls.do(message["do"], message.get("value"))
                self.screen = self._controls.screen()
        self.send(answer, buffers)
