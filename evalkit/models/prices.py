"""What a call costs. A price comes from the user or from an exact entry in litellm's table, never from a guess."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from evalkit.models.base import Completion
from evalkit.models.catalogue import entry_for
from evalkit.models.endpoints import SELF_HOSTED, Endpoint
from evalkit.types import Json, Request
from evalkit.version import installed_version

MILLION = 1_000_000
_BYTES_PER_TOKEN = 4
_TOKENS_PER_MESSAGE = 4
_TOKENS_PER_PAGE = 1_600
_PDF_PAGE = re.compile(rb"/Type\s*/Page\b")
_LONG_PROMPT_RATE = re.compile(r"input_cost_per_token(_above_(\d+)k_tokens)")


@dataclass(frozen=True)
class Price:
    """Dollars per million tokens."""

    input: float
    output: float
    source: str
    listed: Json = field(default_factory=dict, repr=False, compare=False)
    """The table's entry, which may have other rates for cached tokens and long prompts."""

    def cost(self, input_tokens: int, output_tokens: int, *, cached: int = 0, cache_writes: int = 0) -> float:
        """Cached tokens and cache writes are part of `input_tokens`."""
        tiers = filter(None, map(_LONG_PROMPT_RATE.fullmatch, self.listed))
        reached = [(int(tier[2]), tier[1]) for tier in tiers if input_tokens > int(tier[2]) * 1000]
        suffix = max(reached)[1] if reached else ""

        def rate(name: str, otherwise: float) -> float:
            listed = self.listed.get(name + suffix, self.listed.get(name))
            return otherwise if listed is None else float(listed)

        plain = rate("input_cost_per_token", self.input / MILLION)
        return (
            max(input_tokens - cached - cache_writes, 0) * plain
            + cached * rate("cache_read_input_token_cost", plain)
            + cache_writes * rate("cache_creation_input_token_cost", plain)
            + output_tokens * rate("output_cost_per_token", self.output / MILLION)
        )

    def cost_of(self, completion: Completion) -> float | None:
        reply, extra = completion.reply, completion.extra
        if reply.input_tokens is None or reply.output_tokens is None:
            return None
        cached, written = extra.get("cached_tokens", 0), extra.get("cache_write_tokens", 0)
        return self.cost(reply.input_tokens, reply.output_tokens, cached=cached, cache_writes=written)

    def to_json(self) -> Json:
        return {"input": self.input, "output": self.output, "source": self.source}


def find_price(settings: Json, endpoint: Endpoint) -> Price | None:
    if "price" in settings:
        return Price(settings["price"]["input"], settings["price"]["output"], "given")
    if endpoint.provider == "local":
        return Price(0, 0, "runs on this computer")
    name = _name_in_price_list(settings, endpoint)
    entry = (entry_for(name) if name else None) or {}
    rates = entry.get("input_cost_per_token"), entry.get("output_cost_per_token")
    # The table also writes zero for prices that it does not know.
    if not rates[0] or not rates[1]:
        return None
    source = f"litellm {installed_version('litellm')} price list"
    return Price(round(rates[0] * MILLION, 8), round(rates[1] * MILLION, 8), source, entry)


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


def _name_in_price_list(settings: Json, endpoint: Endpoint) -> str | None:
    """List prices hold only on the provider's own servers, at the standard tier."""
    if endpoint.provider in SELF_HOSTED or settings.get("service_tier", "default") not in ("default", "auto"):
        return None
    if endpoint.provider == "azure":
        # A deployment's name says nothing about the model behind it.
        on_azure = (urlsplit(endpoint.url or "").hostname or "").endswith(".azure.com")
        base = settings.get("base_model")
        return f"azure/{base.removeprefix('azure/')}" if on_azure and base else None
    return None if endpoint.is_custom else str(settings["name"])
