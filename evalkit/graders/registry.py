"""Graders by name: from a workload file, a form or a record, and back."""

import inspect
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from evalkit.errors import EvalkitError
from evalkit.graders.base import Grader
from evalkit.graders.builtin import BuiltIn, option_types
from evalkit.graders.choice import Choice
from evalkit.graders.code import Code
from evalkit.graders.contains import Contains
from evalkit.graders.exact import Exact
from evalkit.graders.fields import Fields
from evalkit.graders.format import Format
from evalkit.graders.function import Absent, Function
from evalkit.graders.judge import Judge
from evalkit.graders.label import Label
from evalkit.graders.named_function import PYTHON, NamedFunction
from evalkit.graders.number import Number
from evalkit.graders.pattern import Pattern
from evalkit.graders.refusal import Refusal
from evalkit.graders.tool_calls import ToolCalls
from evalkit.graders.trajectory import FinalState, Trajectory
from evalkit.schema import GraderRecord
from evalkit.types import Json
from evalkit.wording import clip, did_you_mean

BUILT_IN: dict[str, type[BuiltIn]] = {
    grader.kind: grader
    for grader in (
        Label,
        Exact,
        Choice,
        Number,
        Fields,
        Contains,
        Pattern,
        Format,
        Refusal,
        Judge,
        Code,
        ToolCalls,
        Trajectory,
        FinalState,
    )
}

OptionType = Literal["bool", "int", "float", "text", "list", "choice", "json", "model"]
_SIMPLE_TYPES: dict[object, OptionType] = {bool: "bool", int: "int", float: "float", str: "text", Sequence[str]: "list"}


@dataclass(frozen=True)
class Option:
    """One option of a grader, as a form needs it. A default of None means that it may be left blank."""

    name: str
    type: OptionType
    default: Any
    help: str
    required: bool = False
    choices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Entry:
    """A built-in grader, as a form needs it."""

    name: str
    help: str
    options: tuple[Option, ...]


def as_grader(value: object) -> Grader:
    """A grader from itself, its class, a function, a name, or `{name: options}`."""
    if isinstance(value, Grader):
        return value
    if isinstance(value, type) and issubclass(value, Grader):
        return _build(value.kind, {}) if issubclass(value, BuiltIn) else value()
    if isinstance(value, str):
        return _build(value, {})
    if isinstance(value, Mapping) and len(value) == 1:
        [(kind, options)] = value.items()
        return _build(str(kind), {} if options is None else options)
    if callable(value):
        return Function(value)
    raise EvalkitError(
        f"{clip(repr(value), 60)} is not a grader. Give a name such as 'label', one name with its options such as "
        "{'number': {'tolerance': 0.01}}, or a function (reply, case)."
    )


def grader_settings(grader: Grader) -> str | Json:
    """What a workload file holds for a grader: its name, with any options that differ from the defaults."""
    if isinstance(grader, NamedFunction):
        return {PYTHON: grader.code.reference}
    if not isinstance(grader, BuiltIn):
        raise EvalkitError(
            f"The grader '{grader.name}' is Python code, which a workload file can't hold. "
            f'Save it in a module, and name it as {{{PYTHON}: "module:function"}}.'
        )
    settings = grader.settings()
    return {grader.kind: settings} if settings else grader.kind


def from_record(description: GraderRecord) -> Grader:
    """Rebuild a recorded grader, in its present version. A function comes back as a stand-in that grades nothing."""
    kind, options = description.get("kind", description.get("name")), description.get("options", {})
    if not isinstance(kind, str) or kind not in BUILT_IN or not isinstance(options, dict):
        return Absent(description)
    grader = _build(kind, BUILT_IN[kind].options_from(options) | {"name": description.get("name", kind)})
    grader.only_when_picked = description.get("only_when_picked") is True
    return grader


def catalogue() -> list[Entry]:
    """Every built-in grader, in the order a form should offer them."""
    return [
        Entry(kind, (inspect.getdoc(grader) or "").partition("\n")[0], _options(grader))
        for kind, grader in BUILT_IN.items()
    ]


def built_in_named(kind: str) -> type[BuiltIn] | None:
    """However it is spelt, as in `ToolCalls` or `tool calls`."""
    return BUILT_IN.get(re.sub(r"(?<=[a-z])(?=[A-Z])|[ -]", "_", kind.strip()).lower())


def _build(kind: str, options: object) -> BuiltIn:
    grader = built_in_named(kind)
    if grader is None:
        raise EvalkitError(f"There is no grader called '{clip(kind, 40)}'. {did_you_mean(kind, BUILT_IN)}")
    if not isinstance(options, Mapping):
        example = f"{{{grader.kind}: {{{fields(grader)[0].name}: …}}}}"
        raise EvalkitError(f"Each option of the {grader.kind} grader needs its name, as in {example}.")
    grader.refuse_unknown(map(str, options))
    return grader(**options)


def _options(grader: type[BuiltIn]) -> tuple[Option, ...]:
    helps = dict(re.findall(r"^    (\w+): (.+(?:\n {8}.+)*)", inspect.getdoc(grader) or "", re.MULTILINE))
    options = []
    for field in fields(grader):
        hint = option_types(grader)[field.name]
        kinds = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
        first = next(kind for kind in kinds if kind is not NoneType)
        choices = get_args(first) if get_origin(first) is Literal else ()
        type_: OptionType = (
            "model" if field.name in ("model", "reader") else "choice" if choices else _SIMPLE_TYPES.get(first, "json")
        )
        required, default = field.name in grader.required_options, field.default
        options.append(
            Option(field.name, type_, default, " ".join(helps.get(field.name, "").split()), required, choices)
        )
    return tuple(options)
