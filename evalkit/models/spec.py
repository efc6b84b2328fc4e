"""A model's checked settings, and all that follows from them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from evalkit.models import local
from evalkit.models.base import DEFAULT_TIMEOUT
from evalkit.models.endpoints import Endpoint, endpoint_of
from evalkit.models.parameters import BUDGET, SAMPLING, SERVER, Settings, only
from evalkit.models.prices import Price, find_price
from evalkit.schema import WeightsRecord
from evalkit.types import Json


@dataclass(frozen=True, repr=False)
class ModelSpec:
    settings: Settings
    weights: str | Path | None
    """For the embedded model, a hub id or a folder."""
    folder: Path | None = None
    """Of its workload file, where its `.env` may be."""

    @property
    def name(self) -> str:
        return self.settings["name"]

    @property
    def timeout(self) -> float:
        return self.settings.get("timeout", DEFAULT_TIMEOUT)

    @property
    def max_tokens(self) -> int | None:
        return self.decoding.get("max_tokens")

    @cached_property
    def decoding(self) -> Json:
        """The parameters that go to the model."""
        given = only(self.settings, *SAMPLING, *BUDGET, *SERVER)
        return {**local.DEFAULTS, **given} if self.weights else given

    def endpoint(self) -> Endpoint:
        """Worked out afresh, since a variable may hold the address."""
        if self.weights:
            return Endpoint("local", None, None, weights=self.weights)
        return endpoint_of(self.settings, self.folder)

    def price(self) -> Price | None:
        return find_price(self.settings, self.endpoint())


def model_identity(
    settings: Mapping[str, object], decoding: Json, custom_address: str | None, weights: WeightsRecord | None
) -> Json:
    """All that decides a model's replies. Verification works it out again from a record."""
    if weights:
        return {"weights": weights, **decoding}
    routing = only(settings, "api_version", "base_model", "headers_env")
    return {"name": settings["name"], "address": custom_address, **routing, **decoding}
