"""What a call costs. A price comes from the user or from an exact entry in litellm's table, never from a guess."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from evalkit.models.catalogue import Listing, listing_of
from evalkit.models.endpoints import SELF_HOSTED, Endpoint
from evalkit.models.parameters import Settings
from evalkit.schema import CallExtras, PriceRecord
from evalkit.types import Reply, Request
from evalkit.version import installed_version

MILLION = 1_000_000
_BYTES_PER_TOKEN = 4
_TOKENS_PER_MESSAGE = 4
_TOKENS_PER_PAGE = 1_600
_PDF_PAGE = re.compile(rb"/Type\s*/Page\b")


@dataclass(frozen=True)
class Price:
    """Dollars per million tokens."""

    input: float
    output: float
    source: str
    listing: Listing | None = field(default=None, repr=False, compare=False)
    """It may have other rates for cached tokens, reasoning and long prompts."""

    def cost(
        self, input_tokens: int, output_tokens: int, *, cached: int = 0, cache_writes: int = 0, reasoning: int = 0
    ) -> float:
        """Cached tokens and cache writes are part of `input_tokens`, and reasoning is part of `output_tokens`."""
        rates = {"input_cost_per_token": self.input / MILLION, "output_cost_per_token": self.output / MILLION}
        for tier in self.listing.tiers if self.listing else ():
            if input_tokens > tier.above_tokens or not tier.above_tokens:
                rates.update(tier.rates)
        reading, writing = rates["input_cost_per_token"], rates["output_cost_per_token"]
        return (
            max(input_tokens - cached - cache_writes, 0) * reading
            + cached * rates.get("cache_read_input_token_cost", reading)
            + cache_writes * rates.get("cache_creation_input_token_cost", reading)
            + output_tokens * writing
            + min(reasoning, output_tokens) * ((rates.get("output_cost_per_reasoning_token") or writing) - writing)
        )

    def highest_cost(self, input_tokens: int, output_tokens: int) -> float:
        return max(self.cost(input_tokens, output_tokens, reasoning=thought) for thought in (0, output_tokens))

    def cost_of(self, reply: Reply, extra: CallExtras) -> float | None:
        if reply.input_tokens is None or reply.output_tokens is None:
            return None
        return self.cost(
            reply.input_tokens,
            reply.output_tokens,
            cached=extra.get("cached_tokens", 0),
            cache_writes=extra.get("cache_write_tokens", 0),
            reasoning=extra.get("reasoning_tokens", 0),
        )

    def to_json(self) -> PriceRecord:
        return {"input": self.input, "output": self.output, "source": self.source}


def find_price(settings: Settings, endpoint: Endpoint) -> Price | None:
    if "price" in settings:
        return Price(settings["price"]["input"], settings["price"]["output"], "given")
    if endpoint.provider == "local":
        return Price(0, 0, "runs on this computer")
    listing = listing_of(_name_in_price_list(settings, endpoint) or "")
    rates = listing.tiers[0].rates if listing else {}
    reading, writing = rates.get("input_cost_per_token"), rates.get("output_cost_per_token")
    # The table also writes zero for prices that it does not know.
    if not reading or not writing:
        return None
    source = f"litellm {installed_version('litellm')} price list"
    return Price(round(reading * MILLION, 8), round(writing * MILLION, 8), source, listing)


def estimate_tokens(request: Request) -> int:
    """Roughly how many input tokens a request takes, for a forecast. Reported usage never comes from here."""
    size = sum(len(text.encode("utf-8", "replace")) for text in _texts(request))
    pages = 0
    for file in request.files:
        if file.media_type.startswith("text/"):
            size += len(file.content or b"")
        else:
            pages += len(_PDF_PAGE.findall(file.content or b"")) or 1
    return math.ceil(size / _BYTES_PER_TOKEN) + _TOKENS_PER_MESSAGE * len(request.messages) + pages * _TOKENS_PER_PAGE


def most_tokens(request: Request) -> int:
    """A ceiling for a spending cap: no tokenizer makes more than a token of each byte of text."""
    return estimate_tokens(request) * _BYTES_PER_TOKEN


def _texts(request: Request) -> Iterator[str]:
    for message in request.messages:
        content = message.get("content") or ""
        yield from [content] if isinstance(content, str) else (part.get("text", "") for part in content)
        if message.get("tool_calls"):
            yield json.dumps(message["tool_calls"])
    yield from map(json.dumps, request.tools)


def _name_in_price_list(settings: Settings, endpoint: Endpoint) -> str | None:
    """List prices hold only on the provider's own servers, at the standard tier."""
    if endpoint.provider in SELF_HOSTED or settings.get("service_tier", "default") not in ("default", "auto"):
        return None
    if endpoint.provider == "azure":
        # A deployment's name says nothing about the model behind it.
        on_azure = (urlsplit(endpoint.url or "").hostname or "").endswith(".azure.com")
        base = settings.get("base_model")
        return f"azure/{base.removeprefix('azure/')}" if on_azure and base else None
    return None if endpoint.is_custom else settings["name"]
