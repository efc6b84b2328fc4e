"""Two replies side by side, with no sign of which model gave which, and buttons to choose."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Protocol

import ipywidgets as widgets

from evalkit.errors import EvalkitError
from evalkit.schema import VoteChoice
from evalkit.types import Json
from evalkit.ui.render import render, static_bundle, styled


class Box(Protocol):
    """Where the pairs come from and the votes go. A question has `asked`, `first` and `second`."""

    total: int

    @property
    def waiting(self) -> Sequence[Any]: ...
    @property
    def cast(self) -> Sequence[Any]: ...
    def choose(self, choice: VoteChoice) -> None: ...
    def skip(self) -> None: ...
    def undo(self) -> None: ...


class VotingPanel:
    """Each click is saved at once. The models' names are never sent to the browser."""

    def __init__(self, box: Box) -> None:
        self._box = box
        self._pair = widgets.HTML()
        actions: dict[str, Callable[[], None]] = {
            "A is better": partial(box.choose, "first"),
            "About the same": partial(box.choose, "tie"),
            "B is better": partial(box.choose, "second"),
            "Skip": box.skip,
            "Undo": box.undo,
        }
        self._buttons = {label: widgets.Button(description=label) for label in actions}
        for label, button in self._buttons.items():
            button.on_click(partial(self._act, actions[label]))
            button.button_style = "primary" if label.endswith("better") else ""
        # The buttons come first, so that they stay in place however long the replies are.
        row = widgets.HBox(list(self._buttons.values()), layout={"flex_flow": "row wrap"})
        self._widget = widgets.VBox([row, self._pair])
        self._show(None)

    def _act(self, action: Callable[[], None], button: widgets.Button) -> None:
        try:
            if not button.disabled:
                action()
            self._show(None)
        except EvalkitError as error:
            self._show(f"That was not saved. {error}")

    def _show(self, problem: str | None) -> None:
        box = self._box
        for label, button in self._buttons.items():
            button.disabled = not (box.cast if label == "Undo" else box.waiting)
        question = box.waiting[0] if box.waiting else None
        self._pair.value = styled(
            render("comparison/voting.html", question=question, status=self._status(), problem=problem),
            "comparison/comparison.css",
        )

    def _status(self) -> str:
        return f"Blind vote: {self._box.total - len(self._box.waiting):,} of {self._box.total:,} pairs chosen."

    def _repr_mimebundle_(self, **options: Any) -> Json:
        static = render("comparison/voting.html", question=None, status=self._status(), problem=None)
        return dict(self._widget._repr_mimebundle_(**options)) | static_bundle(static, self._status())

    def __repr__(self) -> str:
        return self._status()
