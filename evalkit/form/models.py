"""Choosing a model and its settings."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from evalkit.errors import EvalkitError
from evalkit.models.base import DEFAULT_TIMEOUT
from evalkit.models.catalogue import model_names, provider_of
from evalkit.models.endpoints import KEY_VARIABLES, providers_with_keys
from evalkit.models.key_shapes import secrets_in
from evalkit.models.keys import how_to_set
from evalkit.models.model import DEFAULT_RETRIES
from evalkit.models.parameters import EFFORTS, checked
from evalkit.models.settings import model_from_settings
from evalkit.types import Json, as_text
from evalkit.ui.fields import Field, FieldGroup, OnChange, labelled, make_input
from evalkit.ui.layout import box, folded, note, refill

LOCAL, RECORDED, OTHER = "local", "recorded", "other"
NEW_MODEL = {"name": LOCAL}

_GATEWAY = "hosted_vllm"
_OWN_SERVERS = {"ollama_chat": "Ollama", _GATEWAY: "Your own server or gateway (OpenAI format)"}
_BRANDS = {"openai": "OpenAI", "deepseek": "DeepSeek", "openrouter": "OpenRouter", "xai": "xAI"}
_UNSET = "default"
_KEY_NAME_HELP = "If it needs a key, make up a name for it. A run asks for the key itself."
_DECODING = (
    Field("temperature", "Temperature", "number", placeholder=_UNSET, help="0 gives the steadiest replies."),
    Field("max_tokens", "Longest reply, in tokens", "number", placeholder=_UNSET, help="A token is about ¾ of a word."),
)
_ADDRESS = (
    Field("api_base", "Server address", placeholder="https://…", as_typed=False),
    Field("api_key_env", "Key's variable name", placeholder="MY_KEY", help=_KEY_NAME_HELP, as_typed=False),
)
_AZURE = (
    Field("api_version", "API version"),
    Field("base_model", "Model behind the deployment", placeholder="gpt-6-luna"),
)
_SAMPLING = (Field("top_p", "Top-p", "number", placeholder=_UNSET), Field("seed", "Seed", "number", placeholder=_UNSET))
_CALLING = (
    Field("reasoning", "Reasoning effort or tokens", "number", placeholder=_UNSET, suggestions=EFFORTS),
    Field("timeout", "Seconds allowed for a call", "number", placeholder=str(DEFAULT_TIMEOUT)),
    Field("retries", "Retries", "number", placeholder=str(DEFAULT_RETRIES)),
)
_PRICE = (
    Field("price.input", "$ per million input tokens", "number"),
    Field("price.output", "$ per million output tokens", "number"),
)
# Other settings belong to one provider. Carried over, they would send its key or its price to another.
_PORTABLE = ("temperature", "max_tokens", "top_p")
_NO_KEYS_HERE = "That looked like a key, so it was not kept. Give only a name for it, such as MY_KEY."


class ModelEditor:
    def __init__(self, value: Any, on_change: OnChange, folder: Path, columns: Sequence[str] = ()) -> None:
        """`folder` holds the workload file. `columns` are those that may hold replies made elsewhere."""
        self._on_change = on_change
        self._folder = folder
        self._columns = columns
        settings = _as_mapping(value)
        self._provider = _provider_of(settings)
        field = Field("provider", "Provider", "choice", choices=_providers(folder, recorded=bool(columns)), wide=True)
        self._body = box("ek-stack")
        self.widget = box("ek-stack", labelled(field, make_input(field, self._provider, self._switch)), self._body)
        self._draw(settings)

    def _switch(self, provider: str) -> None:
        self._provider = provider
        kept = _portable(self._fields.values)
        self._draw({RECORDED: self._columns[-1]} if provider == RECORDED else {"name": self._full_name(None), **kept})
        self._on_change(self._fields.values)

    def _full_name(self, model: str | None) -> str:
        if self._provider == OTHER or (self._provider == LOCAL and not model):
            return model or ("" if self._provider == OTHER else LOCAL)
        return f"{self._provider}/{(model or '').removeprefix(self._provider + '/')}"

    def _draw(self, settings: Json) -> None:
        self._fields = fields = FieldGroup(settings, self._changed, hidden=_holding_keys(settings))
        self._saved = settings
        self._price, self._alert = box("ek-stack"), note("", "ek-help ek-alert")
        if self._provider == RECORDED:
            column = Field(RECORDED, "Column with the replies", "choice", choices=[(c, c) for c in self._columns])
            refill(self._body, fields.grid([column, Field("name", "What made them", placeholder="support bot")]))
            return
        needed = [*_ADDRESS] if self._provider in ("azure", _GATEWAY) or "api_base" in settings else []
        needed += _AZURE if self._provider == "azure" else ()
        more = [*_SAMPLING, *(() if self._provider == LOCAL else (*_CALLING, *_ADDRESS))]
        more = [field for field in more if field not in needed]
        extras = folded("More settings", fields.grid(more), is_open=any(field.key in settings for field in more))
        refill(self._body, self._name(), fields.grid([*needed, *_DECODING]), self._price, extras, self._alert)
        self._ask_for_price()

    def _name(self) -> Any:
        name, provider = as_text(self._fields.values.get("name")), self._provider
        field = Field(
            "name", "Model", placeholder="type or choose a name", help=_advice(provider, self._folder), wide=True
        )
        if provider == LOCAL:
            field = replace(field, placeholder="the default")
        elif provider == OTHER:
            field = replace(field, placeholder="provider/name", help="Any that the litellm library supports.")
        elif provider != "azure":
            field = replace(field, suggestions=[known.partition("/")[2] for known in model_names(provider)])
        shown = "" if name == LOCAL else name.removeprefix(f"{provider}/")
        return labelled(field, make_input(field, shown, lambda typed: self._fields.set("name", self._full_name(typed))))

    def _changed(self, settings: Json) -> None:
        edited = {key: value for key, value in settings.items() if value != self._saved.get(key)}
        for key in _holding_keys(edited):
            self._fields.inputs[key].value = ""  # Which removes it, and comes back here.
            self._alert.value = _NO_KEYS_HERE
            return
        self._saved = settings
        self._alert.value = ""
        self._ask_for_price()
        self._on_change(settings)

    def _ask_for_price(self) -> None:
        settings = self._fields.values
        if "price" not in settings and not _lacks_list_price(settings, self._folder):
            refill(self._price)
        elif not self._price.children:
            why = note("Without a price, this model's cost is shown as unknown.")
            refill(self._price, self._fields.grid(_PRICE), why)


def next_model(earlier: Sequence[Any]) -> Json:
    """It starts with the last one's settings, so that a comparison of the two is about the models alone."""
    return NEW_MODEL | (_portable(_as_mapping(earlier[-1])) if earlier else {})


def _portable(settings: Json) -> Json:
    return {key: value for key, value in settings.items() if key in _PORTABLE}


def _as_mapping(value: Any) -> Json:
    settings = dict(value) if isinstance(value, dict) else {"name": as_text(value)}
    if isinstance(price := settings.get("price"), list) and len(price) == 2:
        settings["price"] = {"input": price[0], "output": price[1]}
    return settings


def _provider_of(settings: Json) -> str:
    name = as_text(settings.get("name"))
    provider = RECORDED if RECORDED in settings else LOCAL if name == LOCAL else provider_of(name)
    return provider if provider in (LOCAL, RECORDED, *KEY_VARIABLES, *_OWN_SERVERS) else OTHER


def _providers(folder: Path, *, recorded: bool) -> list[tuple[str, str]]:
    with_key_first = sorted(providers_with_keys(folder).items(), key=lambda item: not item[1])
    return [
        ("Small built-in model · no key needed", LOCAL),
        *((f"{_brand(name)} · {'key set ✓' if has_key else 'no key yet'}", name) for name, has_key in with_key_first),
        *((label, name) for name, label in _OWN_SERVERS.items()),
        ("Another provider", OTHER),
        *([("Replies that are in the cases already", RECORDED)] if recorded else []),
    ]


def _brand(provider: str) -> str:
    return _BRANDS.get(provider) or provider.replace("_ai", "").title()


def _advice(provider: str, folder: Path) -> str:
    if provider == LOCAL:
        return "A weak baseline that runs on this computer. It is downloaded on first use."
    if provider in KEY_VARIABLES and not providers_with_keys(folder)[provider]:
        return how_to_set(KEY_VARIABLES[provider])
    return f"As your server names it. Results show it as {_GATEWAY}/NAME." if provider == _GATEWAY else ""


def _holding_keys(settings: Json) -> list[str]:
    """The settings into which a key seems to have been pasted. A widget's value can end up in a saved notebook."""
    found = []
    try:
        checked({"api_key_env": settings.get("api_key_env")})
    except EvalkitError:
        found.append("api_key_env")
    with suppress(ValueError):
        found += ["api_base"] if secrets_in(as_text(settings.get("api_base"))) else []
    return found


def _lacks_list_price(settings: Json, folder: Path) -> bool:
    naming: Json = {key: settings[key] for key in ("name", "api_base", "base_model", "service_tier") if key in settings}
    try:
        return model_from_settings(naming, folder).token_price() is None
    except EvalkitError:
        return False
