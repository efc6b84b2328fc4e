"""The form's building blocks. How they look is in fields.css."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any, TypeAlias

import anywidget
import ipywidgets as widgets

from evalkit.ui.render import ROOT_CLASSES, asset, stylesheet

Editor: TypeAlias = Callable[[Any, Callable[[Any], None]], Any]
"""Makes the widget for one value, given that value and whom to tell its changes."""


def box(classes: str, *children: Any) -> Any:
    return widgets.Box(children, _dom_classes=classes.split())


class _KeyKeeper(anywidget.AnyWidget):
    _esm = asset("ui/form_root.js")


def form_root(styles: Sequence[str], *parts: widgets.Widget) -> widgets.Box:
    style = widgets.HTML(f"<style>{stylesheet(*styles)}</style>")
    return box(f"{ROOT_CLASSES} ek-form", box("ek-hidden", style, _KeyKeeper()), box("ek-panel ek-stack", *parts))


def titled(container: widgets.Box, titles: Sequence[str]) -> widgets.Box:
    """Name the pages of a Tab or an Accordion, in the way that ipywidgets 7 also has."""
    for position, title in enumerate(titles):
        container.set_title(position, title)
    return container


def show_if(shown: object, *parts: widgets.Widget) -> None:
    for part in parts:
        part.layout.display = None if shown else "none"


def note(text: str, classes: str = "ek-help") -> Any:
    # JupyterLab would typeset dollar signs in a Label, but leaves an HTML widget alone.
    return widgets.HTML(escape(text), _dom_classes=classes.split())


def button(label: str, action: Callable[[], None], classes: str = "", tooltip: str = "") -> Any:
    made = widgets.Button(description=label, tooltip=tooltip, _dom_classes=classes.split())
    made.on_click(lambda _: action())
    return made


def folded(title: str, content: Any, *, is_open: bool = False) -> Any:
    return titled(widgets.Accordion([content], selected_index=0 if is_open else None), [title])


def refill(container: Any, *children: Any) -> None:
    """Replace a box's children, and free those that go: the kernel would otherwise hold them for ever."""
    gone = [child for child in container.children if child not in children]
    container.children = children
    for child in gone:
        _close(child)


def _close(widget: Any) -> None:
    for part in [*getattr(widget, "children", ()), getattr(widget, "layout", None), getattr(widget, "style", None)]:
        if part is not None:
            _close(part)
    widget.close()


@dataclass(eq=False)
class _Item:
    value: Any
    card: Any = None


class Repeater:
    """A list of values, each on a card that can be removed, and a button that adds one."""

    def __init__(
        self, noun: str, values: Sequence[Any], editor: Editor, new: Any, on_change: Callable[[Any], None]
    ) -> None:
        """`new` is what the button adds."""
        self._noun = noun
        self._new = new
        self._editor = editor
        self._on_change = on_change
        self._items = [self._item(value) for value in values]
        self._cards = box("ek-stack", *(item.card for item in self._items))
        article = "an" if noun[0] in "aeiou" else "a"
        self.widget = box("ek-stack", self._cards, button(f"Add {article} {noun}", self._add_new, "ek-add"))

    def _item(self, value: Any) -> _Item:
        item = _Item(value)

        def change(new: Any) -> None:
            item.value = new
            self._tell()

        remove = button("Remove", lambda: self._remove(item), "ek-remove", f"Remove this {self._noun}")
        item.card = box("ek-item", self._editor(value, change), remove)
        return item

    def _add_new(self) -> None:
        self.add(self._new)

    def add(self, value: Any) -> None:
        self._show([*self._items, self._item(value)])

    def _remove(self, item: _Item) -> None:
        self._show([other for other in self._items if other is not item])

    def _show(self, items: list[_Item]) -> None:
        self._items = items
        refill(self._cards, *(item.card for item in items))
        self._tell()

    def _tell(self) -> None:
        self._on_change([item.value for item in self._items])
