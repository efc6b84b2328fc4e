"""Choosing a grader and its options, from the catalogue of built-in ones."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from evalkit.form.models import NEW_MODEL, ModelEditor
from evalkit.form.rubric import rubric_editor
from evalkit.graders.registry import Entry, Option, catalogue
from evalkit.types import Json, as_text
from evalkit.ui.fields import Field, FieldGroup, Kind, OnChange, labelled, make_input
from evalkit.ui.layout import box, folded, note, refill

NEW_GRADER = "exact"

_NEED_OPTIONS = ("contains", "pattern", "format")
_LABELS = {"json": "Valid JSON", "memory_mb": "Memory", "on": "What to judge", "schema": "JSON Schema"}
_KINDS: Mapping[str, Kind] = {
    "bool": "switch",
    "int": "number",
    "float": "number",
    "text": "text",
    "list": "list",
    "choice": "choice",
    "json": "data",
}


class GraderEditor:
    def __init__(self, value: Any, on_change: OnChange, folder: Path) -> None:
        self._on_change = on_change
        self._folder = folder
        self._entries = {entry.name: entry for entry in catalogue()}
        kind, options = next(iter(value.items()), ("", None)) if isinstance(value, dict) else (value, None)
        kind = next((name for name in self._entries if name == kind.lower()), kind)
        field = Field("kind", "Grader", "choice", choices=[(_words(name), name) for name in self._entries], wide=True)
        self._body = box("ek-stack")
        self.widget = box("ek-stack", labelled(field, make_input(field, kind, self._switch)), self._body)
        self._draw(kind, options if isinstance(options, dict) else {})

    def _switch(self, kind: str) -> None:
        options = self._entries[kind].options if kind in self._entries else ()
        self._draw(kind, {option.name: NEW_MODEL for option in options if option.type == "model"})
        self._changed(self._fields.values)

    def _changed(self, options: Json) -> None:
        self._on_change({self._kind: options} if options else self._kind)

    def _draw(self, kind: str, values: Json) -> None:
        self._kind = kind
        self._fields = FieldGroup(values, self._changed)
        entry = self._entries.get(kind, Entry(kind, "", ()))
        needed = [option for option in entry.options if option.required]
        others = [option for option in entry.options if option not in needed]
        parts = [note(_plain(entry.help)), *map(self._option, needed)]
        if others:
            grid = box("ek-fieldset", *map(self._option, others))
            parts.append(
                folded("Options", grid, is_open=bool(set(values) - {"model", "rubric"}) or kind in _NEED_OPTIONS)
            )
        refill(self._body, *parts)

    def _option(self, option: Option) -> Any:
        if option.type == "model":
            editor = ModelEditor(self._fields.get(option.name), partial(self._fields.set, option.name), self._folder)
            return box("ek-stack", note("The judge", "ek-heading"), editor.widget)
        if option.name == "rubric":
            return rubric_editor(self._fields.get(option.name), partial(self._fields.set, option.name))
        return self._fields.field(_field(option))


def _field(option: Option) -> Field:
    field = Field(option.name, _words(option.name), _KINDS[option.type], help=_plain(option.help))
    if option.type == "choice":
        unset = [("Not set", None)] if option.default is None else []
        return replace(field, default=option.default, choices=[*unset, *((str(c), c) for c in option.choices)])
    if option.type == "bool" and option.default is None:
        return replace(field, kind="choice", choices=[("Not set", None), ("Yes", True), ("No", False)])
    if option.type == "bool":
        return replace(field, default=option.default)
    return replace(field, placeholder="one to a line" if option.type == "list" else as_text(option.default))


def _words(name: str) -> str:
    return _LABELS.get(name) or name.replace("_", " ").capitalize()


def _plain(text: str) -> str:
    return text.replace("`", "")
