"""Writing a judge's rubric: a named sentence for each criterion."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from evalkit.errors import EvalkitError
from evalkit.graders.judging.rubrics import RUBRICS, UNNAMED, criteria_of
from evalkit.types import Json
from evalkit.ui.fields import Field, OnChange
from evalkit.ui.inputs import FieldGroup
from evalkit.ui.layout import Repeater, box, button, note

_CHECK = (
    Field("name", "Short name", placeholder="polite", wide=True),
    Field("text", "What passes", "long", placeholder="The reply is courteous. Use any {{ column }} here."),
)


def rubric_editor(rubric: Any, on_change: OnChange) -> Any:
    checks = Repeater(
        "check",
        _checks(rubric),
        lambda check, changed: FieldGroup(check, changed).grid(_CHECK),
        {},
        lambda edited: on_change(_rubric(edited)),
    )
    ready = [
        button(name.replace("_", " "), partial(checks.add, {"name": name, "text": text}), "ek-chip", tooltip=text)
        for name, text in RUBRICS.items()
    ]
    chips = box("ek-chips", note("Or start from:"), *ready)
    return box("ek-stack", note("The rubric: each check is one call", "ek-heading"), checks.widget, chips)


def _checks(rubric: Any) -> list[Json]:
    try:
        criteria = criteria_of(rubric)
    except EvalkitError:
        criteria = rubric if isinstance(rubric, dict) else {UNNAMED: rubric} if rubric else {}
    return [{"name": None if name == UNNAMED else name, "text": text} for name, text in criteria.items()]


def _rubric(checks: Iterable[Json]) -> str | Json | None:
    named: Json = {}
    for number, check in enumerate(checks, start=1):
        name = check.get("name") or f"criterion {number}"
        while name in named:
            name = f"{name} {number}"
        named[name] = check.get("text")
    return named["criterion 1"] if list(named) == ["criterion 1"] else named or None
