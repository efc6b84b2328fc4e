"""What a Python function tells a model about itself, and checking a model's arguments against that."""

import inspect
import re
from collections.abc import Callable
from enum import Enum
from functools import partial
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import ConfigDict, Field, PydanticUserError, ValidationError, create_model
from pydantic.fields import FieldInfo

from evalkit.errors import EvalkitError
from evalkit.types import Json
from evalkit.wording import listing

STATE = "state"
"""The parameter through which a tool gets its attempt's state. The model never sees it."""

_SECTION = re.compile(r"^(?:(?:Args|Arguments|Parameters|Returns|Raises|Examples?):[ \t]*$|:param )", re.MULTILINE)


class Signature:
    def __init__(self, function: Callable[..., Any], name: str) -> None:
        parameters = _parameters(function, name)
        self.takes_state = STATE in parameters and not _is_text(parameters[STATE].annotation)
        if self.takes_state:
            del parameters[STATE]
        manual = inspect.getdoc(function.func if isinstance(function, partial) else function) or ""
        self.description, *_ = (part.strip() for part in _SECTION.split(manual))
        self._names = list(parameters)
        # Aliases let a parameter be called `schema` or `_id`, as a pydantic field can't.
        fields: Json = {f"p{place}": _field(parameter, manual) for place, parameter in enumerate(parameters.values())}
        try:
            self._model = create_model(name, __config__=ConfigDict(extra="forbid"), **fields)
            self.schema: Json = _untitled(self._model.model_json_schema())
        except PydanticUserError:
            raise EvalkitError(
                f"The tool '{name}' has a parameter of a type that a model can't write. Use str, int, float, bool, "
                f"Literal, lists, dicts or dataclasses, and pass anything else in a parameter called '{STATE}'."
            ) from None

    def checked(self, arguments: Json) -> Json:
        """The arguments as the function's own types. Raises `ValueError` in words meant for the model."""
        try:
            values = self._model.model_validate(arguments)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
            takes = listing(self._names, limit=50) or "no arguments"
            raise ValueError(f"Invalid arguments. {'; '.join(faults)}. This tool takes {takes}.") from None
        return {name: getattr(values, f"p{place}") for place, name in enumerate(self._names)}


def _parameters(function: Callable[..., Any], name: str) -> dict[str, inspect.Parameter]:
    try:
        parameters = inspect.signature(function, eval_str=True).parameters
    except (NameError, ValueError) as error:
        raise EvalkitError(
            f"The signature of the tool '{name}' can't be read ({error}). Wrap it in a plain function of your own."
        ) from None
    if any(p.kind in (p.POSITIONAL_ONLY, p.VAR_POSITIONAL) for p in parameters.values()):
        raise EvalkitError(f"A model passes arguments by name, so the tool '{name}' can't use *args or '/'.")
    # What a partial has bound may be a client or a key, and is not the model's to see or change.
    bound = function.keywords if isinstance(function, partial) else {}
    return {key: p for key, p in parameters.items() if p.kind != p.VAR_KEYWORD and key not in bound}


def _is_text(hint: Any) -> bool:
    """A `state` that is text, such as Ohio or "closed", is the model's to give: a tool could not change it."""
    if get_origin(hint) in (Union, UnionType, Annotated):
        return any(map(_is_text, get_args(hint)))
    return get_origin(hint) is Literal or (isinstance(hint, type) and issubclass(hint, str | Enum))


def _field(parameter: inspect.Parameter, manual: str) -> tuple[Any, FieldInfo]:
    name = parameter.name
    line = re.search(rf"^(?:( +){name}(?: \(.*?\))?|:param {name}): *(.+(?:\n(?(1)\1) +\S.*)*)", manual, re.MULTILINE)
    options: Json = {"description": " ".join(line[2].split())} if line else {}
    default = ... if parameter.default is parameter.empty else parameter.default
    return Any if parameter.annotation is parameter.empty else parameter.annotation, Field(
        default, alias=name, **options
    )


def _untitled(schema: Any) -> Any:
    """pydantic's titles only repeat the names, and every token is paid for at each step."""
    if isinstance(schema, list):
        return [_untitled(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    return {key: _untitled(value) for key, value in schema.items() if key != "title" or not isinstance(value, str)}
