"""A live widget with its static twin and its error guard. It takes an anywidget or any other ipywidget."""

import secrets
import threading
from collections.abc import Callable

from IPython.display import display, update_display
from ipywidgets import DOMWidget

from evalkit.errors import EvalkitError
from evalkit.models.keys import redact
from evalkit.ui.render import MimeBundle

_WIDGET = "application/vnd.jupyter.widget-view+json"


class LiveView:
    """Two outputs: the widget, and the twin that a saved notebook keeps. `evalkit.css` shows one at a time.

    They are apart because the twin must follow each change, and updating the widget's own output would rebuild it.
    """

    def __init__(self, widget: DOMWidget, twin: Callable[[], MimeBundle]) -> None:
        self.widget = widget.add_class("ek-live")
        self.lock = threading.RLock()
        """JupyterLab handles a widget's messages on another thread than the cells."""
        self._twin = twin
        self._display_id = secrets.token_hex(8)
        self._shown: MimeBundle | None = None

    def show(self) -> None:
        with self.lock:
            self._shown = twin = self._twin()
        # Written out, since ipywidgets 7 has no method that gives it.
        live = {"version_major": 2, "version_minor": 0, "model_id": self.widget.model_id}
        display({_WIDGET: live, "text/plain": "", "text/html": "<span></span>"}, raw=True)
        display(_marked(twin), raw=True, display_id=self._display_id)

    def update_twin(self) -> None:
        """Bring the twin up to date, if it is on show."""
        with self.lock:
            if self._shown is not None and (twin := self._twin()) != self._shown:
                self._shown = twin
                update_display(_marked(twin), raw=True, display_id=self._display_id)

    def guard(self, action: Callable[[], object]) -> str | None:
        """Run a callback, whose exception nobody would see. Returns what went wrong, to be shown in the widget."""
        with self.lock:
            try:
                action()
            except Exception as error:
                return explain(error)
        return None


def explain(error: Exception) -> str:
    """An error as a widget shows it."""
    unexpected = f"Something went wrong in evalkit. {type(error).__name__}: {error}"
    return redact(str(error) if isinstance(error, EvalkitError) else unexpected)


def _marked(twin: MimeBundle) -> MimeBundle:
    return twin | {"text/html": f'<div class="ek-twin">{twin["text/html"]}</div>'}
