"""Two replies side by side, with no sign of which model gave which, and buttons to choose."""

import math
import time
from collections.abc import Callable
from functools import partial

import ipywidgets as widgets

from evalkit.comparison.decision import STYLES
from evalkit.comparison.preferences.ballot_box import BallotBox
from evalkit.errors import EvalkitError
from evalkit.schema import VoteChoice
from evalkit.ui.live import LiveView
from evalkit.ui.render import MimeBundle, render, static_bundle, styled

_TOO_SOON_S = 0.4
"""The second half of a double click, or a click that waited for a busy kernel, would fall on the next pair."""


class VoteWidget:
    """Each click is saved at once. The models' names are never sent to the browser."""

    def __init__(self, box: BallotBox) -> None:
        self.box = box
        self._shown_at = -math.inf
        self.pair = widgets.HTML()
        self._undo = self._button("Undo", box.undo)
        self.buttons = [
            self._button("A is better", partial(self._choose, "first"), "primary"),
            self._button("About the same", partial(self._choose, "tie")),
            self._button("B is better", partial(self._choose, "second"), "primary"),
            self._button("Skip", box.skip),
            self._undo,
        ]
        # The buttons come first, so that they stay in place however long the replies are.
        row = widgets.HBox(self.buttons, layout={"flex_flow": "row wrap"})
        self.live = LiveView(widgets.VBox([row, self.pair]), self._twin)
        self._draw(None)

    def twin_html(self) -> str:
        return render("comparison/voting.html", question=None, status=self.status(), problem=None)

    def status(self) -> str:
        return f"Blind vote: {self.box.total - len(self.box.waiting):,} of {self.box.total:,} pairs chosen."

    def _twin(self) -> MimeBundle:
        return static_bundle(self.twin_html(), self.status())

    def _button(self, label: str, action: Callable[[], None], style: str = "") -> widgets.Button:
        button = widgets.Button(description=label, button_style=style)
        button.on_click(partial(self._act, action))
        return button

    def _choose(self, choice: VoteChoice) -> None:
        if time.monotonic() - self._shown_at < _TOO_SOON_S:
            raise EvalkitError("The click came before this pair was on screen.")
        self.box.choose(choice)

    def _act(self, action: Callable[[], None], button: widgets.Button) -> None:
        if not button.disabled:
            problem = self.live.guard(action)
            self._draw(problem and f"That was not saved. {problem}")
            self._shown_at = time.monotonic()

    def _draw(self, problem: str | None) -> None:
        for button in self.buttons:
            button.disabled = not (self.box.cast if button is self._undo else self.box.waiting)
        question = self.box.waiting[0] if self.box.waiting else None
        fragment = render("comparison/voting.html", question=question, status=self.status(), problem=problem)
        self.pair.value = styled(fragment, *STYLES)
        self.live.update_twin()
