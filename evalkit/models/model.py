"""A language model and its settings."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from copy import copy, deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from evalkit.errors import EvalkitError
from evalkit.models import local
from evalkit.models.base import PROVIDER_DEFAULT, Completion, Connection, Responder
from evalkit.models.endpoints import Endpoint, public_address, shown_address
from evalkit.models.key_shapes import secrets_among
from evalkit.models.keys import protect, protect_keys_beside, without
from evalkit.models.ollama import is_ollama
from evalkit.models.parameters import BUDGET, SAMPLING, SettingRefused, checked
from evalkit.models.prices import Price
from evalkit.models.spec import ModelSpec, model_identity
from evalkit.schema import EndpointRecord, ModelRecord, ResponderRecord
from evalkit.types import Case, Json, Request

DEFAULT_RETRIES = 3


class Model(Responder):
    """Any model that litellm reaches, as `provider/name`, or `local` for the small one that needs no key.

    A setting that you leave out is left to the provider, and recorded as such.

    Args:
        reasoning: An effort such as "low" or "high", or a budget in tokens.
        context: The context window to ask Ollama for, in tokens. A longer prompt is that case's error.
        api_base: The address of your own server, a gateway or an Azure resource.
        api_key_env: The name of the variable that holds the key. Without it, no key is sent to `api_base`.
        timeout: The most seconds that one try may take, from start to end. 300 unless given.
        retries: How often to try again after a passing fault. 3 unless given.
        price: Dollars per million input and output tokens.
        **others: `stop`, `response_format`, `top_k` and other common parameters; `api_version`, `base_model`,
            `headers_env` and `token` for gateways; `extra_body` for anything else. A misspelt name is refused.

    Example:
        >>> ek.Model("anthropic/claude-haiku-5-5", max_tokens=2000)
        Model('anthropic/claude-haiku-5-5', max_tokens=2000)
    """

    def __init__(
        self,
        name: str,
        *,
        temperature: float | None = None,
        top_p: float | None = None,
        max_tokens: int | None = None,
        reasoning: str | int | None = None,
        seed: int | None = None,
        context: int | None = None,
        api_base: str | None = None,
        api_key_env: str | None = None,
        timeout: float | None = None,
        retries: int | None = None,
        price: Sequence[float] | Mapping[str, float] | None = None,
        **others: str | float | Sequence[str] | Mapping[str, Any] | type | Callable[[], str] | None,
    ) -> None:
        if not isinstance(name, str) or not name.strip() or name.strip().endswith("/"):
            raise EvalkitError("A model needs a name, such as 'local' or 'openai/gpt-6-luna'.")
        self.name = local.shown_name(name.strip())
        decoding = {"temperature": temperature, "top_p": top_p, "max_tokens": max_tokens, "reasoning": reasoning}
        calling = {"api_base": api_base, "api_key_env": api_key_env, "timeout": timeout, "retries": retries}
        given = checked({**decoding, "seed": seed, "context": context, **calling, "price": price, **others})
        self._spec = ModelSpec({"name": self.name, **given}, local.source_of(name.strip()))
        on_ollama = is_ollama(self.name.partition("/")[0])
        if self._spec.weights:
            local.check_settings(self._spec.settings)
        elif context is not None and not on_ollama:
            advice = "Other servers fix their context window when they start, as with llama-server's --ctx-size."
            raise SettingRefused(f"Only an Ollama model takes context. {advice}", ["context"], self.name)
        for secret in secrets_among([api_base, given.get("extra_body")]):
            protect(secret)
        self.retries = given.get("retries", DEFAULT_RETRIES)
        self.default_concurrency = 1 if self._spec.weights else 2 if on_ollama else 20

    def __repr__(self) -> str:
        shown = [repr(value) if key == "name" else f"{key}={value!r}" for key, value in self.file_entry().items()]
        return f"Model({', '.join(shown)})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self._spec.settings == other._spec.settings

    def __hash__(self) -> int:
        return hash(self.name)

    def beside(self, folder: Path | None) -> Self:
        if folder is None or self._spec.folder is not None:
            return self
        protect_keys_beside(folder)
        placed: Self = copy(self)
        placed._spec = replace(self._spec, folder=folder.absolute())
        return placed

    def identity(self) -> Json:
        spec = self._spec
        weights = local.weights_of(spec.weights).to_json() if spec.weights else None
        endpoint = spec.endpoint()
        address = public_address(endpoint.url) if endpoint.url and endpoint.is_custom else None
        return model_identity(spec.settings, spec.decoding, address, weights)

    def describe(self) -> ResponderRecord:
        spec, endpoint, price = self._spec, self.endpoint(), self.token_price()
        unset = dict.fromkeys(("temperature", "top_p", "seed", *BUDGET), PROVIDER_DEFAULT)
        decoding = unset | _without_keys(spec.decoding)
        model: ModelRecord = {
            "name": self.name,
            "kind": "model",
            "settings": self.file_entry(),
            "key_variable": None if "token" in spec.settings else endpoint.key_variable,
            "price": price.to_json() if price else None,
        }
        where: EndpointRecord = {"provider": endpoint.provider, "address": endpoint.address or PROVIDER_DEFAULT}
        for routing in ("api_version", "base_model"):
            if routing in spec.settings:
                where[routing] = spec.settings[routing]
        if spec.weights:
            weights = local.weights_of(spec.weights)
            model["weights"] = weights.to_json()
            model["settings"]["name"] = weights.pinned_name
            where["address"] = "this computer"
        return {
            "model": model,
            "endpoint": where,
            "sampling": {key: value for key, value in decoding.items() if key in SAMPLING},
            "budget": {key: value for key, value in decoding.items() if key not in SAMPLING},
            "retries": {"retries": self.retries, "timeout_s": spec.timeout},
        }

    def connect(self, cases: Sequence[Case], requests: Sequence[Request]) -> Connection:
        from evalkit.models.connection import connect

        return connect(self._spec, cases, requests)

    def file_entry(self) -> Json:
        entry = _without_keys({key: value for key, value in self._spec.settings.items() if key != "token"})
        return entry | {"api_base": shown_address(entry["api_base"])} if "api_base" in entry else entry

    def endpoint(self) -> Endpoint:
        return self._spec.endpoint()

    def output_limit(self) -> int | None:
        return self._spec.max_tokens

    def token_price(self) -> Price | None:
        return self._spec.price()

    def cost_of(self, completion: Completion) -> float | None:
        price = self.token_price()
        return price.cost_of(completion.reply, completion.extra) if price else None


def _without_keys(settings: Json) -> Json:
    shown = deepcopy(settings)
    if "extra_body" in shown:
        shown["extra_body"] = without(secrets_among(shown["extra_body"]), shown["extra_body"])
    return shown
