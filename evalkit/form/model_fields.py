"""The boxes for a model's settings, and which of them a model is shown."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from evalkit.errors import EvalkitError
from evalkit.models.abilities import settings_taken, starting_settings
from evalkit.models.base import DEFAULT_TIMEOUT
from evalkit.models.catalogue import model_names
from evalkit.models.endpoints import providers_with_keys
from evalkit.models.model import DEFAULT_RETRIES
from evalkit.models.parameters import EFFORTS, checked
from evalkit.types import Json, as_text
from evalkit.ui.fields import Field, has_key_in_address
from evalkit.wording import listing

GATEWAY = "hosted_vllm"

_COUNT = "a whole number, 1 or more"


def _is_no_variable(name: str) -> bool:
    """A name with a space or a dash in it is only a mistake, but a key that is not a valid name is long."""
    try:
        checked({"api_key_env": name.strip() or None})
    except EvalkitError:
        return any(len(word) > 15 for word in name.split())
    return False


def _number(key: str, label: str, wants: str, help: str = "") -> Field:
    return Field(key, label, "number", placeholder="default", wants=wants, help=help)


_FIELDS = (
    Field(
        "api_base",
        "Server address",
        placeholder="https://…",
        as_typed=False,
        wants="an address such as http://localhost:8000/v1",
        refuses=has_key_in_address,
    ),
    Field(
        "api_key_env",
        "Key's variable name",
        placeholder="MY_KEY",
        help="If it needs a key, make up a name for it. The form then asks for the key itself.",
        as_typed=False,
        wants="a name of letters, digits and underscores, such as MY_KEY",
        refuses=_is_no_variable,
    ),
    Field("api_version", "API version", wants="text"),
    Field("base_model", "Model behind the deployment", placeholder="gpt-6-luna", as_typed=False, wants="text"),
    _number("temperature", "Temperature", "a number from 0 to 2", "0 gives the steadiest replies."),
    _number("max_tokens", "Longest reply, in tokens", _COUNT, "A token is about ¾ of a word. Thinking counts too."),
    _number("context", "Context, in tokens", _COUNT, "Room for the prompt and the reply together."),
    _number("top_p", "Top-p", "a number from 0 to 1"),
    _number("seed", "Seed", "a whole number"),
    replace(
        _number("reasoning", "Reasoning effort or tokens", f"a number or one of {listing(EFFORTS, last='or')}"),
        suggestions=EFFORTS,
    ),
    replace(_number("timeout", "Seconds allowed for a call", "a number above 0"), placeholder=str(DEFAULT_TIMEOUT)),
    replace(_number("retries", "Retries", "a whole number, 0 or more"), placeholder=str(DEFAULT_RETRIES)),
)
FIELDS: Mapping[str, Field] = {field.key: field for field in _FIELDS}
PRICE = (
    Field("price.input", "$ per million input tokens", "money"),
    Field("price.output", "$ per million output tokens", "money"),
)
_PROMINENT = ("temperature", "max_tokens", "context")
_NEEDED = {"azure": ("api_base", "api_key_env", "api_version", "base_model"), GATEWAY: ("api_base", "api_key_env")}


def label_of(setting: str) -> str:
    """A setting that has no box is called what the file calls it."""
    return FIELDS[setting].label if setting in FIELDS else setting


def taken_by(entry: Json) -> frozenset[str]:
    return settings_taken(as_text(entry.get("name")), base_model=as_text(entry.get("base_model")) or None)


def defaults_of(entry: Json) -> Json:
    start = starting_settings(as_text(entry.get("name")), base_model=as_text(entry.get("base_model")) or None)
    return {key: value for key, value in start.items() if key != "name"}


def fields_for(provider: str, entry: Json) -> tuple[list[Field], list[Field]]:
    """Those in sight and those folded away. One that has a value is shown even if the model does not take it."""
    needed = _NEEDED.get(provider, ())
    shown = [field for field in _FIELDS if field.key in {*taken_by(entry), *needed, *entry}]
    in_sight = [field for field in shown if field.key in (*_PROMINENT, *needed)]
    return in_sight, [field for field in shown if field not in in_sight]


def helper_model(folder: Path) -> Json:
    """A first choice of judge or reader: the likeliest model for which there is a key, and never the built-in one."""
    ready = (name for name, has_key in providers_with_keys(folder).items() if has_key and name != "azure")
    entry = {"name": next((name for provider in ready for name in model_names(provider)), "")}
    return entry | defaults_of(entry)
