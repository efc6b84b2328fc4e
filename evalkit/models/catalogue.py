"""What litellm's bundled table says about a model, read without importing litellm."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from evalkit.types import Json

# The table splits some providers by API, as in `bedrock_converse` and `vertex_ai-language-models`.
_FAMILIES = ("bedrock", "vertex_ai", "cohere")


@dataclass(frozen=True)
class Tier:
    """Dollars per token under the table's names, such as `input_cost_per_token`, for prompts over a size."""

    above_tokens: float
    rates: Mapping[str, float]


@dataclass(frozen=True)
class Listing:
    """One model in the table. Names have their provider's prefix."""

    name: str
    provider: str
    ends_on: date | None
    successor: str | None
    tiers: tuple[Tier, ...]
    """The first holds the usual rates, and each later one what differs for longer prompts."""
    max_output_tokens: int | None
    writes_text: bool
    reads_images: bool
    reads_pdfs: bool
    calls_tools: bool
    follows_schemas: bool
    can_think: bool
    default_effort: str | None
    takes_sampling: bool
    responses_only: bool

    @property
    def is_retired(self) -> bool:
        return self.ends_on is not None and self.ends_on <= date.today()


def provider_of(name: str) -> str | None:
    """The prefix of a name, or the provider that lists a bare one such as `gpt-6-luna`."""
    if "/" in name:
        return name.partition("/")[0]
    return _family(_chat_models()[name]) if name in _chat_models() else None


def listing_of(name: str) -> Listing | None:
    """Only an exact entry counts: litellm's own look-up prices invented names at zero."""
    if name in _chat_models():
        return _listing(name)
    provider, _, bare = name.partition("/")
    entry = _chat_models().get(bare)
    return _listing(bare) if entry and _family(entry) == provider else None


def retirement_notice(name: str) -> str | None:
    """A sentence for a model that is out of service, with the one to use instead."""
    listing = listing_of(name)
    if listing is None or not listing.is_retired:
        return None
    heir, seen = listing, {listing.name}
    while heir.is_retired and (later := listing_of(heir.successor or "")) and later.name not in seen:
        heir = later
        seen.add(later.name)
    advice = "Choose a current model." if heir.is_retired else f"Use '{heir.name}' or another current model."
    return f"{name} was retired on {listing.ends_on}. {advice}"


def model_names(provider: str) -> list[str]:
    """A provider's chat models that are in service, likeliest first, each with its prefix."""
    return [listing.name for listing in _by_likelihood(provider) if not listing.is_retired]


@cache
def _by_likelihood(provider: str) -> list[Listing]:
    """The table has no ranking, but it shows which models are the newest of their line, and which are widely sold."""
    newest = {entry["alias_of"] for entry in _table().values() if "alias_of" in entry}
    heirs = Counter(entry.get("successor_model") for entry in _chat_models().values())
    sellers = Counter(key.rpartition("/")[2] for key in _chat_models())

    def rank(key: str) -> tuple[object, ...]:
        listing = _listing(key)
        outdated = listing.ends_on is not None, not listing.calls_tools, listing.successor is not None
        return *outdated, key not in newest, -heirs[key] - sellers[key.rpartition("/")[2]], key

    own = [key for key, entry in _chat_models().items() if _family(entry) == provider and not key.startswith("ft:")]
    listings = map(_listing, sorted(own, key=rank))
    return list({listing.name: listing for listing in listings if listing.writes_text}.values())


@cache
def _table() -> dict[str, Json]:
    package = find_spec("litellm")
    if package is None or package.origin is None:
        return {}
    path = Path(package.origin).with_name("model_prices_and_context_window_backup.json")
    entries: dict[str, Json] = json.loads(path.read_bytes())
    return entries


@cache
def _chat_models() -> dict[str, Json]:
    return {name: entry for name, entry in _table().items() if entry.get("mode") in ("chat", "responses")}


def _family(entry: Json) -> str:
    provider: str = entry.get("litellm_provider", "")
    return next((family for family in _FAMILIES if provider.startswith(family)), provider)


@cache
def _listing(key: str) -> Listing:
    entry = _chat_models()[key]
    provider = _family(entry)

    def prefixed(name: str) -> str:
        return f"{provider}/{name.removeprefix(provider + '/')}"

    ends_on, successor = entry.get("deprecation_date"), entry.get("successor_model")
    return Listing(
        name=prefixed(key),
        provider=provider,
        ends_on=date.fromisoformat(ends_on) if ends_on else None,
        successor=prefixed(successor) if successor else None,
        tiers=_tiers(entry),
        max_output_tokens=entry.get("max_output_tokens"),
        writes_text="text" in entry.get("supported_output_modalities", ["text"]),
        reads_images=bool(entry.get("supports_vision")),
        reads_pdfs=bool(entry.get("supports_vision") or entry.get("supports_pdf_input")),
        calls_tools=bool(entry.get("supports_function_calling")),
        follows_schemas=bool(entry.get("supports_response_schema")),
        can_think=bool(entry.get("supports_reasoning")),
        default_effort=entry.get("default_reasoning_effort"),
        takes_sampling=entry.get("supports_sampling_params", True),
        responses_only=entry["mode"] == "responses",
    )


def _tiers(entry: Json) -> tuple[Tier, ...]:
    """The table writes them in two ways: as a list with ranges, or as names that end in `_above_200k_tokens`."""
    tiers: dict[float, dict[str, float]] = {0: {}}
    for part in (entry, *(tier for tier in entry.get("tiered_pricing", ()) if "range" in tier)):
        for key, rate in part.items():
            name, _, size = key.removesuffix("k_tokens").partition("_above_")
            if "cost" in name and isinstance(rate, int | float) and (size.isdigit() or not size):
                above = int(size) * 1000 if size else part.get("range", [0])[0]
                tiers.setdefault(above, {})[name] = rate
    return tuple(Tier(above, rates) for above, rates in sorted(tiers.items()))
