"""The pane in a live notebook."""

from collections.abc import Callable
from typing import Generic, NotRequired, TypedDict

import anywidget
import traitlets

from evalkit.pane.controls import AnyPane, Controls
from evalkit.ui.live import LiveView
from evalkit.ui.render import MimeBundle, asset, stylesheet


class Command(TypedDict):
    """From the browser."""

    do: str
    value: NotRequired[object]
    token: NotRequired[str]
    seen: NotRequired[str | None]


class Acknowledgement(TypedDict, total=False):
    """To the browser, for every command, so that it can tell a saved grade from one still on its way."""

    token: str | None
    failed: bool
    file: str


def pane_script(own: str) -> str:
    return f"{asset('pane/pane.js')}\n{asset(own)}"


def pane_styles(own: str) -> str:
    return stylesheet("pane/reply.css", "pane/pane.css", own)


class PaneWidget(anywidget.AnyWidget, Generic[AnyPane]):
    """A subclass sets `_esm` with `pane_script` and `_css` with `pane_styles`. `shell` holds the regions."""

    shell = traitlets.Unicode().tag(sync=True)
    screen = traitlets.Dict().tag(sync=True)

    def __init__(self, controls: Controls[AnyPane], shell: str, twin: Callable[[], MimeBundle]) -> None:
        super().__init__(shell=shell, screen=controls.screen())
        self._controls = controls
        self._live = LiveView(self, twin)
        self.on_msg(self._receive)

    def show(self) -> None:
        self.redraw()
        self._live.show()

    def redraw(self) -> None:
        """Show a change that was made from code."""
        self._receive(self, Command(do="look"), [])
        self._live.update_twin()

    def _receive(self, _: object, command: Command, __: object) -> None:
        controls, value = self._controls, command.get("value")
        if command["do"] == "rest":
            self._live.update_twin()
            for run in () if controls.pane.blind else controls.pane.runs:  # A card would show her the result.
                self._live.guard(run.update_cards)
            return
        receipt, buffers = Acknowledgement(token=command.get("token")), []
        with self._live.lock:
            row = controls.pane.row
            if command["do"] == "file" and row and (file := row.case.files.get(str(value))):
                receipt["file"], buffers = file.name, [file.content]
            else:
                receipt["failed"] = not controls.do(command["do"], value, command.get("seen") or "")
                self.screen = dict(controls.screen())
        self.send(receipt, buffers)
