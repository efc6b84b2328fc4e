"""Labelled inputs over the keys of a mapping."""

import json
import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from decimal import Decimal
from typing import Any, Literal, TypeAlias

import ipywidgets as widgets
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.tokens import AliasToken

from evalkit.types import Json, as_text
from evalkit.ui.layout import box, note

Kind: TypeAlias = Literal["text", "long", "number", "percent", "list", "data", "switch", "choice"]
OnChange: TypeAlias = Callable[[Any], None]


@dataclass(frozen=True)
class Field:
    """`key` may reach one level down, as in `price.input`. A blank input, or one at `default`, removes the key."""

    key: str
    label: str
    kind: Kind = "text"
    _: KW_ONLY
    help: str = ""
    placeholder: str = ""
    default: Any = None
    choices: Sequence[tuple[str, Any]] = ()
    suggestions: Sequence[str] = ()
    rows: int = 2
    wide: bool = False
    as_typed: bool = True
    """Whether each keystroke counts, or only the finished text."""


def read_input(field: Field, typed: Any) -> Any:
    """The value for the file. What can't be read is kept as typed, so that a run refuses it just as the form does."""
    if field.kind in ("switch", "choice"):
        return typed
    text = typed.strip()
    if not text:
        return None
    if field.kind == "list":
        return [line.strip() for line in text.split("\n") if line.strip()]
    if field.kind == "data":
        return _data(text)
    if field.kind in ("number", "percent"):
        return _number(text, field.kind)
    return typed if field.kind == "long" else text


def show_value(field: Field, value: Any) -> str:
    if field.kind == "list" and isinstance(value, list):
        return "\n".join(map(as_text, value))
    if field.kind == "percent" and type(value) in (int, float):
        return f"{value * 100:.10g}"
    return as_text(value)


def _number(text: str, kind: Kind) -> Any:
    with suppress(ArithmeticError, ValueError):
        number = float(Decimal(text.removesuffix("%")) / 100 if kind == "percent" else Decimal(text))
        if math.isfinite(number):
            return int(text) if kind == "number" and text.lstrip("-").isdecimal() else number
    return text


def _data(text: str) -> Any:
    with suppress(YAMLError, TypeError, ValueError, RecursionError):
        # Aliases can multiply without end, and no one means one here.
        if not any(isinstance(token, AliasToken) for token in YAML(typ="safe", pure=True).scan(text)):
            value = YAML(typ="safe", pure=True).load(text)
            if isinstance(value, dict | list):
                return json.loads(json.dumps(value, default=str, allow_nan=False))
    return text


def make_input(field: Field, value: Any, on_change: OnChange) -> Any:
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
    control.observe(lambda change: on_change(read_input(field, change.new)), "value")
    return control


def labelled(field: Field, control: Any) -> Any:
    wide = field.wide or field.kind in ("long", "list", "data", "switch")
    return box("ek-field ek-span" if wide else "ek-field", control, *([note(field.help)] if field.help else []))


class FieldGroup:
    """Edits a mapping, and keeps the keys that it does not show."""

    def __init__(self, values: Json, on_change: OnChange, *, hidden: Sequence[str] = ()) -> None:
        """The inputs for `hidden` keys start blank."""
        self._hidden = hidden
        self.values = dict(values)
        self.inputs: dict[str, Any] = {}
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

        self.inputs[field.key] = make_input(field, None if field.key in self._hidden else self.get(field.key), change)
        return labelled(field, self.inputs[field.key])

    def grid(self, fields: Iterable[Field]) -> Any:
        return box("ek-fieldset", *map(self.field, fields))


def _with(values: Json, key: str, value: Any) -> Json:
    return {name: item for name, item in (values | {key: value}).items() if name != key or value is not None}
