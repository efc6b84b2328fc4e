"""Labelled inputs over the keys of a mapping."""

from collections.abc import Iterable
from typing import Any

import ipywidgets as widgets

from evalkit.types import Json, as_text
from evalkit.ui.fields import Field, OnChange, holds_new_key, read_input, show_value
from evalkit.ui.layout import box, note, refill

_NO_KEYS_HERE = "That looked like a key, so it was not kept. A key goes only in a box that asks for one, or in .env."


class Input:
    """A labelled control. A key that is pasted into it is taken out again, and `on_change` never hears of it."""

    def __init__(self, field: Field, value: Any, on_change: OnChange) -> None:
        self._field, self._on_change = field, on_change
        self._is_quiet = False
        self.control = _control(field, value)
        self.control.observe(lambda change: self._changed(change.old, change.new), "value")
        self._parts = (self.control, *([note(field.help)] if field.help else []))
        wide = field.wide or field.kind in ("long", "list", "data", "switch")
        self.widget = box("ek-field ek-span" if wide else "ek-field", *self._parts)

    def show(self, text: str) -> None:
        """Change what a text box holds, without that counting as an edit."""
        self._is_quiet = True
        try:
            self.control.value = text
        finally:
            self._is_quiet = False

    def _changed(self, before: Any, typed: Any) -> None:
        if self._is_quiet:
            return
        if self._field.kind not in ("switch", "choice") and holds_new_key(self._field, before, typed):
            self.show(before)
            refill(self.widget, *self._parts, note(_NO_KEYS_HERE, "ek-help ek-alert"))
            return
        refill(self.widget, *self._parts)
        self._on_change(read_input(self._field, typed))


def _control(field: Field, value: Any) -> widgets.ValueWidget:
    value = field.default if value is None else value
    common = {"description": field.label, "style": {"description_width": "initial"}}
    typing = common | {"placeholder": field.placeholder or "\u200b", "continuous_update": field.as_typed}
    if field.kind == "switch":
        control = widgets.Checkbox(value is True, indent=False, **common)
    elif field.kind == "choice":
        known = any(value == choice for _, choice in field.choices)
        control = widgets.Dropdown(options=[*field.choices, *([] if known else [(as_text(value), value)])], **common)
        control.index = [choice for _, choice in control.options].index(value)
    elif field.kind in ("long", "list", "data"):
        control = widgets.Textarea(show_value(field, value), rows=field.rows, **typing)
    elif field.suggestions:
        control = widgets.Combobox(value=show_value(field, value), options=list(field.suggestions), **typing)
    else:
        control = widgets.Text(show_value(field, value), **typing)
    return control


class FieldGroup:
    """Edits a mapping, and keeps the keys that it does not show."""

    def __init__(self, values: Json, on_change: OnChange) -> None:
        self.values = dict(values)
        self.inputs: dict[str, Input] = {}
        self._on_change = on_change

    def get(self, key: str) -> Any:
        outer, _, inner = key.partition(".")
        value = self.values.get(outer)
        return (value.get(inner) if isinstance(value, dict) else None) if inner else value

    def set(self, key: str, value: Any) -> None:
        outer, _, inner = key.partition(".")
        if inner:
            held = self.values.get(outer)
            value = _with(held if isinstance(held, dict) else {}, inner, value) or None
        self.values = _with(self.values, outer, value)
        self._on_change(self.values)

    def field(self, field: Field) -> Any:
        def change(value: Any) -> None:
            self.set(field.key, None if value == field.default else value)

        value = self.get(field.key)
        # A widget's value can end up in a saved notebook.
        self.inputs[field.key] = Input(field, None if field.refuses(as_text(value)) else value, change)
        return self.inputs[field.key].widget

    def grid(self, fields: Iterable[Field]) -> Any:
        return box("ek-fieldset", *map(self.field, fields))


def _with(values: Json, key: str, value: Any) -> Json:
    return {name: item for name, item in (values | {key: value}).items() if name != key or value is not None}
