"""A language model and its settings."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from functools import cached_property
from typing import Any

from evalkit.errors import EvalkitError
from evalkit.models import local
from evalkit.models.base import DEFAULT_TIMEOUT, PROVIDER_DEFAULT, Completion, Connection, Responder
from evalkit.models.endpoints import Endpoint, endpoint_of, public_address
from evalkit.models.parameters import BUDGET, SAMPLING, checked
from evalkit.models.prices import Price, find_price
from evalkit.types import Case, Json, Request

DEFAULT_RETRIES = 3


class Model(Responder):
    """Any model that litellm reaches, as `provider/name`, or `local` for the small one that needs no key.

    A setting that you leave out is left to the provider, and recorded as such.

    Args:
        reasoning: An effort such as "low" or "high", or a budget in tokens.
        api_base: The address of your own server, a gateway or an Azure resource.
        api_key_env: The name of the variable that holds the key. Without it, no key is sent to `api_base`.
        timeout: The most seconds that one try may take, from start to end. 300 unless given.
        retries: How often to try again after a passing fault. 3 unless given.
        price: Dollars per million input and output tokens.
        **others: `stop`, `response_format`, `top_k` and other common parameters; `api_version`, `base_model`,
            `headers_env` and `token` for gateways; `extra_body` for anything else. A misspelt name is refused.

    Example:
        >>> ek.Model("anthropic/claude-sonnet-4-5", temperature=0, max_tokens=200)
        Model('anthropic/claude-sonnet-4-5', temperature=0, max_tokens=200)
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
        api_base: str | None = None,
        api_key_env: str | None = None,
        timeout: float | None = None,
        retries: int | None = None,
        price: Sequence[float] | Mapping[str, float] | None = None,
        **others: str | float | Sequence[str] | Mapping[str, Any] | type | Callable[[], str] | None,
    ) -> None:
        if not isinstance(name, str) or not name.strip() or name.strip().endswith("/"):
            raise EvalkitError("A model needs a name, such as 'local' or 'openai/gpt-4o-mini'.")
        self.name = local.shown_name(name.strip())
        decoding = {"temperature": temperature, "top_p": top_p, "max_tokens": max_tokens, "reasoning": reasoning}
        calling = {"api_base": api_base, "api_key_env": api_key_env, "timeout": timeout, "retries": retries}
        self._given = {"name": self.name, **checked({**decoding, "seed": seed, **calling, "price": price, **others})}
        self._source = local.source_of(name.strip())
        if self._source:
            local.check_settings(self._given)
        self._timeout: float = self._given.get("timeout", DEFAULT_TIMEOUT)
        self.retries = self._given.get("retries", DEFAULT_RETRIES)
        self.default_concurrency = 1 if self._source else 2 if self.name.startswith("ollama") else 20

    def __repr__(self) -> str:
        shown = [repr(value) if key == "name" else f"{key}={value!r}" for key, value in self._settings().items()]
        return f"Model({', '.join(shown)})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self._given == other._given

    def __hash__(self) -> int:
        return hash(self.name)

    def identity(self) -> Json:
        if self._source:
            return {"weights": local.weights_of(self._source).to_json(), **self._decoding}
        routing = self._given_of("api_version", "base_model", "headers_env")
        endpoint = self._endpoint()
        address = endpoint.address if endpoint.is_custom else None
        return {"name": self.name, "address": address, **routing, **self._decoding}

    def describe(self) -> Json:
        endpoint, price = self._endpoint(), self._price()
        unset = dict.fromkeys(("temperature", "top_p", "seed", *BUDGET), PROVIDER_DEFAULT)
        decoding = unset | deepcopy(self._decoding)
        model = {
            "name": self.name,
            "kind": "model",
            "settings": self._settings(),
            "key_variable": None if self._source or "token" in self._given else endpoint.key_variable,
            "price": price.to_json() if price else None,
        }
        where = {"provider": endpoint.provider, "address": endpoint.address or PROVIDER_DEFAULT}
        where |= self._given_of("api_version", "base_model")
        if self._source:
            weights = local.weights_of(self._source)
            model |= {"weights": weights.to_json(), "settings": self._settings() | {"name": weights.pinned_name}}
            where["address"] = "this computer"
        return {
            "model": model,
            "endpoint": where,
            "sampling": {key: value for key, value in decoding.items() if key in SAMPLING},
            "budget": {key: value for key, value in decoding.items() if key in BUDGET},
            "retries": {"retries": self.retries, "timeout_s": self._timeout},
        }

    def connect(self, cases: Sequence[Case], requests: Sequence[Request]) -> Connection:
        from evalkit.models.connecting import connect

        return connect(self, requests)

    def cost_of(self, completion: Completion) -> float | None:
        price = self._price()
        return price.cost_of(completion) if price else None

    @cached_property
    def _decoding(self) -> Json:
        given = self._given_of(*SAMPLING, *BUDGET)
        return {**local.DEFAULTS, **given} if self._source else given

    def _given_of(self, *names: str) -> Json:
        return {name: self._given[name] for name in names if name in self._given}

    def _settings(self) -> Json:
        settings = deepcopy({key: value for key, value in self._given.items() if key != "token"})
        if "api_base" in settings:
            settings["api_base"] = public_address(settings["api_base"])
        return settings

    def _endpoint(self) -> Endpoint:
        return Endpoint("local", None, None) if self._source else endpoint_of(self._given)

    def _price(self) -> Price | None:
        return find_price(self._given, self._endpoint())


def price_of(responder: Responder) -> Price | None:
    """The price per million tokens, or None where it is not known."""
    return responder._price() if isinstance(responder, Model) else None
