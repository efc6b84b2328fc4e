"""Choosing a grader and its options, from the catalogue of built-in ones."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import ipywidgets as widgets

from evalkit.form.grader_words import OPTIONS_IN_SIGHT, kind_and_options, words
from evalkit.form.model_fields import helper_model
from evalkit.form.models import ModelEditor, Surroundings
from evalkit.form.rubric import rubric_editor
from evalkit.graders.named_function import PYTHON
from evalkit.graders.registry import Entry, Option, catalogue
from evalkit.types import Json, as_text
from evalkit.ui.fields import Field, Kind, OnChange
from evalkit.ui.inputs import FieldGroup, Input
from evalkit.ui.layout import box, folded, note, refill
from evalkit.workload.own_code import is_function

NEW_GRADER = "exact"

_READER = "reader"
_FUNCTION = Field(PYTHON, "Function", placeholder="module:function", as_typed=False, wide=True)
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
    def __init__(self, value: str | Json, on_change: OnChange, around: Surroundings) -> None:
        self._on_change, self._around = on_change, replace(around, columns=())
        self._entries = {entry.name: entry for entry in catalogue()}
        self._earlier: dict[str, Json] = {}
        """Each grader's options, should the user come back to it."""
        self._earlier_reader: object = None
        kind, options = kind_and_options(value)
        self._function = value[PYTHON] if is_function(value) else ""
        kinds = [*self._entries, *([PYTHON] if kind == PYTHON else [])]
        field = Field("kind", "Grader", "choice", choices=[(words(name), name) for name in kinds], wide=True)
        self._body = box("ek-stack")
        self.widget = box("ek-stack", Input(field, kind, self._switch).widget, self._body)
        self._draw(kind, options)

    def _switch(self, kind: str) -> None:
        self._earlier[self._kind] = self._fields.values
        options = self._entries[kind].options if kind in self._entries else ()
        start = {option.name: helper_model(self._around.folder) for option in options if option.name == "model"}
        self._draw(kind, self._earlier.get(kind, start))
        self._changed(self._fields.values)

    def _changed(self, options: Json) -> None:
        if self._kind == PYTHON:
            self._on_change({PYTHON: self._function or ""})
        else:
            self._on_change({self._kind: options} if options else self._kind)

    def _name_function(self, typed: str | None) -> None:
        self._function = typed
        self._changed({})

    def _draw(self, kind: str, values: Json) -> None:
        self._kind = kind
        self._fields = FieldGroup(values, self._changed)
        if kind == PYTHON:
            refill(self._body, Input(_FUNCTION, self._function, self._name_function).widget)
            return
        entry = self._entries.get(kind, Entry(kind, "", ()))
        needed = [option for option in entry.options if option.required]
        others = [option for option in entry.options if option not in needed]
        parts = [note(_plain(entry.help)), *map(self._option, needed)]
        if others:
            grid = box("ek-fieldset", *map(self._option, others))
            is_open = bool(set(values) - {"model", "rubric"}) or kind in OPTIONS_IN_SIGHT
            parts.append(folded("Options", grid, is_open=is_open))
        refill(self._body, *parts)

    def _option(self, option: Option) -> widgets.Widget:
        if option.name == _READER:
            return self._reader(option)
        if option.type == "model":
            return box("ek-stack", note("The judge", "ek-heading"), self._model(option.name))
        if option.name == "rubric":
            return rubric_editor(self._fields.get(option.name), partial(self._fields.set, option.name))
        return self._fields.field(_field(option))

    def _model(self, option: str) -> widgets.Widget:
        return ModelEditor(self._fields.get(option), partial(self._fields.set, option), self._around).widget

    def _reader(self, option: Option) -> widgets.Widget:
        has_reader = self._fields.get(_READER) is not None
        editor = box("ek-stack", *([self._model(_READER)] if has_reader else []))

        def switch(is_on: bool) -> None:
            self._earlier_reader = self._fields.get(_READER) or self._earlier_reader
            self._fields.set(_READER, (self._earlier_reader or helper_model(self._around.folder)) if is_on else None)
            refill(editor, *([self._model(_READER)] if is_on else []))

        field = Field(_READER, words(_READER), "switch", help=_plain(option.help))
        return box("ek-stack ek-span", Input(field, has_reader, switch).widget, editor)


def _field(option: Option) -> Field:
    field = Field(option.name, words(option.name), _KINDS[option.type], help=_plain(option.help))
    if option.type == "choice":
        unset = [("Not set", None)] if option.default is None else []
        return replace(field, default=option.default, choices=[*unset, *((str(c), c) for c in option.choices)])
    if option.type == "bool" and option.default is None:
        return replace(field, kind="choice", choices=[("Not set", None), ("Yes", True), ("No", False)])
    if option.type == "bool":
        return replace(field, default=option.default)
    return replace(field, placeholder="one to a line" if option.type == "list" else as_text(option.default))


def _plain(text: str) -> str:
    return text.replace("`", "")
