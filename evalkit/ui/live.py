"""A live widget with its static twin and its error guard. It takes an anywidget or any other ipywidget."""

import secrets
import threading
from collections.abc import Callable

from IPython.display import display, update_display
from ipywidgets import DOMWidget

from evalkit.errors import EvalkitError
from evalkit.models.keys import redact
from evalkit.ui.render import TWIN_STYLES, MimeBundle, asset

_WIDGET = "application/vnd.jupyter.widget-view+json"


class LiveView:
    """The widget, and as outputs of their own the twins that a saved notebook keeps. `evalkit.css` shows it or them.

    They are apart because a twin must follow each change, and updating the widget's own output would rebuild it.
    """

    def __init__(self, widget: DOMWidget, *twins: Callable[[], MimeBundle]) -> None:
        self.widget = widget.add_class("ek-live")
        self.lock = threading.RLock()
        """JupyterLab handles a widget's messages on another thread than the cells."""
        self._twins = {secrets.token_hex(8): twin for twin in twins}
        self._shown: dict[str, MimeBundle] = {}

    def show(self) -> None:
        with self.lock:
            self._shown = {display_id: twin() for display_id, twin in self._twins.items()}
            # Written out, since ipywidgets 7 has no method that gives it.
            live = {"version_major": 2, "version_minor": 0, "model_id": self.widget.model_id}
            display({_WIDGET: live, "text/plain": "", "text/html": "<span></span>"}, raw=True)
            for display_id, twin in self._shown.items():
                display(_marked(twin), raw=True, display_id=display_id)

    def update_twin(self) -> None:
        """Bring the twins up to date, if they are on show."""
        with self.lock:
            for display_id, shown in self._shown.items():
                if (twin := self._twins[display_id]()) != shown:
                    self._shown[display_id] = twin
                    update_display(_marked(twin), raw=True, display_id=display_id)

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
    return twin | {"text/html": f'<div class="ek-twin"><style>{asset(TWIN_STYLES)}</style>{twin["text/html"]}</div>'}
