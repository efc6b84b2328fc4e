"""The settings that a model takes. Providers pass on or lose a misspelt one, so all are checked here."""

import json
import math
import os
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypedDict, cast
from urllib.parse import urlsplit

from evalkit.errors import EvalkitError
from evalkit.models.key_shapes import has_random_run
from evalkit.types import Json
from evalkit.wording import listing, suggestion

EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")

_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")
_KEY_ADVICE = "Put the key in an environment variable or a .env file, and give that variable's name as api_key_env."
_INSTEAD = {
    "api_key": f"A model never holds a key. {_KEY_ADVICE}",
    "key": f"A model never holds a key. {_KEY_ADVICE}",
    "base_url": "Use api_base.",
    "extra_headers": "Use headers_env, which maps each header to the variable that holds its value.",
    "headers": "Use headers_env, which maps each header to the variable that holds its value.",
    "max_completion_tokens": "Use max_tokens.",
    "max_retries": "Use retries.",
    "model": "Use name.",
    "n": "For several replies to each case, use the run's attempts.",
    "num_ctx": "Use context.",
    "num_retries": "Use retries.",
    "reasoning_effort": "Use reasoning.",
    "thinking": "Use reasoning, with a number of tokens.",
    "tools": "Tools belong to the workload.",
}


class GivenPrice(TypedDict):
    input: float
    output: float


class Settings(TypedDict, total=False):
    """A model's settings once they are checked. One that was not given is absent."""

    name: str
    temperature: float
    top_p: float
    seed: int
    stop: list[str]
    response_format: Json
    top_k: int
    frequency_penalty: float
    presence_penalty: float
    logit_bias: Json
    tool_choice: str | Json
    parallel_tool_calls: bool
    service_tier: str
    verbosity: str
    user: str
    extra_body: Json
    max_tokens: int
    reasoning: str | int
    context: int
    api_base: str
    api_key_env: str
    api_version: str
    base_model: str
    headers_env: dict[str, str]
    token: Callable[[], object]
    timeout: float
    retries: int
    price: GivenPrice


class SettingRefused(EvalkitError):
    """The model can't be used until these settings, named as in a workload file, are changed or removed.

    `model` is its name, or None while it is being built.
    """

    def __init__(self, message: str, settings: Sequence[str] = (), model: str | None = None) -> None:
        super().__init__(message)
        self.settings = tuple(settings)
        self.model = model


class _Rule(NamedTuple):
    wanted: str
    accepts: Callable[[Any], object]
    may_hold_key: bool = False


def _is_number(value: Any, low: float = -math.inf, high: float = math.inf) -> bool:
    is_real = isinstance(value, int | float) and not isinstance(value, bool)
    return is_real and math.isfinite(value) and low <= value <= high


def _is_whole(value: Any, low: float = -math.inf) -> bool:
    return isinstance(value, int) and _is_number(value, low)


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value)


def _is_variable(value: Any) -> bool:
    """Some keys are valid names for a variable too."""
    if not isinstance(value, str) or not _VARIABLE.fullmatch(value):
        return False
    return value in os.environ or not has_random_run(value)


def _is_address(value: Any) -> bool:
    try:
        parts = urlsplit(value) if isinstance(value, str) else None
        return bool(parts and parts.scheme in ("http", "https") and parts.hostname and parts.port != 0)
    except ValueError:
        return False


def _is_price(value: Any) -> bool:
    return isinstance(value, dict) and set(value) == {"input", "output"} and all(_is_number(value[k], 0) for k in value)


def _between(low: float, high: float) -> _Rule:
    return _Rule(f"a number from {low} to {high}", lambda value: _is_number(value, low, high))


def _whole(low: int) -> _Rule:
    return _Rule(f"a whole number, {low} or more", lambda value: _is_whole(value, low))


_TEXT = _Rule("text", _is_text)
_SWITCH = _Rule("true or false", lambda value: isinstance(value, bool))
_MAPPING = _Rule("a mapping of names to values", lambda value: isinstance(value, dict))

SAMPLING: Mapping[str, _Rule] = {
    "temperature": _between(0, 2),
    "top_p": _between(0, 1),
    "seed": _Rule("a whole number", _is_whole),
    "stop": _Rule("text, or a list of texts", lambda value: isinstance(value, list) and all(map(_is_text, value))),
    "response_format": _Rule(
        'a mapping with a type, such as {"type": "json_object"}, or a pydantic class',
        lambda value: isinstance(value, dict) and "type" in value,
    ),
    "top_k": _whole(1),
    "frequency_penalty": _between(-2, 2),
    "presence_penalty": _between(-2, 2),
    "logit_bias": _MAPPING,
    "tool_choice": _Rule("text or a mapping", lambda value: isinstance(value, str | dict)),
    "parallel_tool_calls": _SWITCH,
    "service_tier": _TEXT,
    "verbosity": _TEXT,
    "user": _TEXT,
    "extra_body": _MAPPING,
}
BUDGET: Mapping[str, _Rule] = {
    "max_tokens": _whole(1),
    "reasoning": _Rule(
        f"a number of tokens or one of {listing(EFFORTS, last='or')}",
        lambda value: value in EFFORTS or _is_whole(value, 1),
    ),
}
SERVER: Mapping[str, _Rule] = {"context": _whole(1)}
CONNECTION: Mapping[str, _Rule] = {
    "api_base": _Rule("an address such as http://localhost:8000/v1", _is_address, may_hold_key=True),
    "api_key_env": _Rule(
        f"a variable's name, such as GATEWAY_KEY, not the key. {_KEY_ADVICE[:-1]}", _is_variable, True
    ),
    "api_version": _TEXT,
    "base_model": _TEXT,
    "headers_env": _Rule(
        'a mapping from each header to the name of the variable that holds its value, such as {"X-Team": "TEAM_ID"}',
        lambda value: isinstance(value, dict) and all(map(_is_variable, value.values())),
        may_hold_key=True,
    ),
    "token": _Rule("a Python function that returns a current token", callable, may_hold_key=True),
}
_RULES: Mapping[str, _Rule] = {
    **SAMPLING,
    **BUDGET,
    **SERVER,
    **CONNECTION,
    "timeout": _Rule("a number of seconds above 0", lambda value: _is_number(value) and value > 0),
    "retries": _whole(0),
    "price": _Rule("dollars per million input and output tokens, such as (0.15, 0.60)", _is_price),
}


def checked(settings: Mapping[str, object]) -> Settings:
    """The settings that were given, as plain JSON values in one spelling, so that 0 and 0.0 are the same run."""
    result = {}
    for name, given in settings.items():
        if name not in _RULES:
            raise SettingRefused(f"A model has no setting '{name}'. {_advice_for(name)}", [name])
        if given is None:
            continue
        rule, value = _RULES[name], _plain(name, given)
        if not rule.accepts(value):
            found = "" if rule.may_hold_key else f", not {given!r}"
            raise SettingRefused(f"The model's {name} must be {rule.wanted}{found}.", [name])
        result[name] = value
    return cast(Settings, result)


def only(settings: Mapping[str, object], *names: str) -> Json:
    """Those of the named settings that were given."""
    return {name: settings[name] for name in names if name in settings}


def as_json(value: Any, what: str) -> Any:
    """A detached copy in plain types. YAML readers and numpy have their own."""
    try:
        return json.loads(json.dumps(value, allow_nan=False, default=_unwrapped))
    except (TypeError, ValueError) as error:
        raise EvalkitError(f"{what} may hold only text, numbers, true or false, lists and mappings: {error}.") from None


def _unwrapped(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"write the {type(value).__name__} as one of those")


def _advice_for(name: str) -> str:
    if name in _INSTEAD:
        return _INSTEAD[name]
    if hint := suggestion(name, _RULES):
        return hint
    known = listing(_RULES, limit=len(_RULES))
    return f"To send a provider's own parameter unchecked, put it in extra_body. The settings are {known}."


def _plain(name: str, value: Any) -> Any:
    if name == "token":
        return value
    if name == "api_version":  # YAML reads 2024-10-21 as a date.
        return str(value)
    if name == "stop" and isinstance(value, str):
        return [value]
    if name == "price" and isinstance(value, Sequence) and len(value) == 2:
        value = {"input": value[0], "output": value[1]}
    if name == "response_format" and hasattr(value, "model_json_schema"):
        value = {"type": "json_schema", "json_schema": {"name": value.__name__, "schema": value.model_json_schema()}}
    if isinstance(value, float):
        return int(value) if value.is_integer() else float(value)
    return as_json(value, f"The model's {name}")
