"""Choosing a model and its settings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from evalkit.errors import EvalkitError
from evalkit.form.model_fields import GATEWAY, PRICE, defaults_of, fields_for
from evalkit.models.catalogue import model_names, provider_of
from evalkit.models.endpoints import KEY_VARIABLES, ollama_models, providers_with_keys
from evalkit.models.ollama import is_ollama
from evalkit.models.settings import model_from_settings
from evalkit.types import Json, as_text
from evalkit.ui.fields import Field, OnChange
from evalkit.ui.inputs import FieldGroup, Input
from evalkit.ui.layout import box, button, folded, note, refill
from evalkit.workload.own_code import APP

LOCAL, RECORDED, OTHER, OLLAMA = "local", "recorded", "other", "ollama_chat"
NEW_MODEL = {"name": LOCAL, "temperature": 0}

_OWN_SERVERS = {OLLAMA: "Ollama", GATEWAY: "Your own server or gateway (OpenAI format)"}
_BRANDS = {"openai": "OpenAI", "deepseek": "DeepSeek", "openrouter": "OpenRouter", "xai": "xAI"}
_STARTING = ("temperature", "max_tokens")
_NAMES_IN_SIGHT = 5
_ADVICE = {
    LOCAL: "A weak baseline that runs on this computer. It is downloaded on first use, and is too weak to grade.",
    OTHER: "Any that the litellm library supports.",
    GATEWAY: f"As your server names it. Results show it as {GATEWAY}/NAME.",
    "azure": "The name of your deployment.",
}
_APP_FIELDS = (
    Field(APP, "Function", placeholder="module:function", as_typed=False, wide=True),
    Field("version", "Version", help="With one, replies are reused until it or the code changes.", wide=True),
)
_NO_OLLAMA = "No Ollama answers. Start it and press Reload, or fill in its address under More settings."


@dataclass(frozen=True)
class Surroundings:
    """What a model's editor needs to know of the workload file."""

    folder: Path
    may_contact: Callable[[], bool]
    """False while the file's addresses await approval."""
    columns: Sequence[str] = ()
    """Those that may hold replies made elsewhere."""
    likeliest_column: str | None = None


class ModelEditor:
    def __init__(self, value: object, on_change: OnChange, around: Surroundings) -> None:
        self._on_change, self._around = on_change, around
        entry = _as_mapping(value)
        self._provider = _provider_of(entry)
        self._earlier: dict[str, Json] = {}
        """What was set for each provider, should the user come back to it."""
        choices = _providers(around.folder, recorded=bool(around.columns))
        choices += [("Your own app, in Python", APP)] if self._provider == APP else []
        provider = Input(
            Field("provider", "Provider", "choice", choices=choices, wide=True), self._provider, self._switch
        )
        self._naming, self._settings, self._price = box("ek-stack"), box("ek-stack"), box("ek-stack")
        self.widget = box("ek-stack", provider.widget, self._naming, self._settings, self._price)
        self._draw(entry)

    def _switch(self, provider: str) -> None:
        """Nothing is carried over: it would send one provider's key, price or settings to another."""
        self._earlier[self._provider] = self._entry
        self._provider = provider
        self._draw(self._earlier.get(provider) or self._new_entry())
        self._on_change(self._entry)

    def _new_entry(self) -> Json:
        if self._provider == RECORDED:
            return {RECORDED: self._around.likeliest_column}
        entry = {"name": self._full_name(next(iter(self._names({}) or ()), None))}
        return (
            entry | defaults_of(entry) | ({"api_key_env": KEY_VARIABLES["azure"]} if self._provider == "azure" else {})
        )

    def _full_name(self, model: str | None) -> str:
        if self._provider == OTHER or (self._provider == LOCAL and not model):
            return model or ("" if self._provider == OTHER else LOCAL)
        return f"{self._provider}/{(model or '').removeprefix(self._provider + '/')}"

    def _names(self, entry: Json) -> list[str] | None:
        """Likeliest first. None where an Ollama does not answer."""
        if self._provider == OLLAMA:
            address = as_text(entry.get("api_base")) or None
            return ollama_models(address, self._around.folder) if self._around.may_contact() else []
        is_listed = self._provider in KEY_VARIABLES and self._provider != "azure"
        return [name.partition("/")[2] for name in model_names(self._provider)] if is_listed else []

    def _draw(self, entry: Json) -> None:
        self._entry = entry
        refill(self._price)
        if self._provider == APP:
            self._fields = FieldGroup(entry, lambda edited: self._changed({APP: ""} | edited))
            refill(self._naming, self._fields.grid(_APP_FIELDS))
            refill(self._settings)
            return
        if self._provider == RECORDED:
            choices = [(column, column) for column in self._around.columns]
            column = Field(RECORDED, "Column with the replies", "choice", choices=choices)
            self._fields = FieldGroup(entry, self._changed)
            refill(
                self._naming, self._fields.grid([column, Field("name", "What made them", placeholder="support bot")])
            )
            refill(self._settings)
            return
        self._draw_name()
        self._draw_settings()

    def _draw_name(self) -> None:
        name, provider, names = as_text(self._entry.get("name")), self._provider, self._names(self._entry)
        hint = {LOCAL: "the default", OTHER: "provider/name"}.get(provider, "type or choose a name")
        advice = _NO_OLLAMA if names is None else _ADVICE.get(provider, "")
        field = Field("name", "Model", placeholder=hint, help=advice, wide=True, suggestions=names or ())
        shown = name if provider == OTHER else "" if name == LOCAL else name.partition("/")[2] or name.removesuffix("/")
        typed = Input(field, "" if name.endswith("/") else shown, self._rename)
        chips = [
            button(each, partial(setattr, typed.control, "value", each), "ek-chip")
            for each in (names or ())[:_NAMES_IN_SIGHT]
        ]
        refill(self._naming, typed.widget, box("ek-chips", *chips))

    def _draw_settings(self) -> None:
        self._fields = fields = FieldGroup(self._entry, self._changed)
        self._shown = in_sight, more = fields_for(self._provider, self._entry)
        is_open = any(field.key in self._entry for field in more)
        refill(self._settings, fields.grid(in_sight), folded("More settings", fields.grid(more), is_open=is_open))
        refill(self._price)
        self._ask_for_price()

    def _rename(self, typed: str | None) -> None:
        self._changed(self._entry | {"name": self._full_name(typed)})

    def _changed(self, entry: Json) -> None:
        before = self._entry
        if self._provider in (RECORDED, APP):
            self._entry = entry
            self._on_change(entry)
            return
        renamed = any(entry.get(key) != before.get(key) for key in ("name", "base_model"))
        self._entry = self._fields.values = _with_own_defaults(entry, before) if renamed else entry
        if renamed and (self._entry != entry or fields_for(self._provider, entry) != self._shown):
            self._draw_settings()
        self._ask_for_price()
        self._on_change(self._entry)
        if self._provider == OLLAMA and entry.get("api_base") != before.get("api_base"):
            self._draw_name()

    def _ask_for_price(self) -> None:
        if "price" not in self._entry and not _lacks_list_price(self._entry, self._around.folder):
            refill(self._price)
        elif not self._price.children:
            why = note("Without a price, this model's cost is shown as unknown.")
            refill(self._price, self._fields.grid(PRICE), why)


def _with_own_defaults(entry: Json, before: Json) -> Json:
    """A model takes the place of another's defaults with its own. What the user has set stays as it is."""
    if {key: before[key] for key in _STARTING if key in before} != defaults_of(before):
        return entry
    return {key: value for key, value in entry.items() if key not in _STARTING} | defaults_of(entry)


def _as_mapping(value: object) -> Json:
    entry: Json = dict(value) if isinstance(value, dict) else {"name": as_text(value)}
    if isinstance(price := entry.get("price"), list) and len(price) == 2:
        entry["price"] = {"input": price[0], "output": price[1]}
    return entry


def _provider_of(entry: Json) -> str:
    if APP in entry:
        return APP
    name = as_text(entry.get("name"))
    provider = RECORDED if RECORDED in entry else LOCAL if name == LOCAL else provider_of(name)
    if is_ollama(provider):
        return OLLAMA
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


def _lacks_list_price(entry: Json, folder: Path) -> bool:
    naming: Json = {key: entry[key] for key in ("name", "api_base", "base_model", "service_tier") if key in entry}
    try:
        return model_from_settings(naming, folder).token_price() is None
    except EvalkitError:
        return False
