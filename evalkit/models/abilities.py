"""What a model takes, and what it should start from, as far as can be told without calling it."""

from evalkit.models import local
from evalkit.models.catalogue import listing_of, provider_of
from evalkit.models.ollama import is_ollama
from evalkit.models.parameters import Settings

ROOM_TO_THINK = 8192
_ROOM_TO_ANSWER = 1024
_ALWAYS = frozenset({"max_tokens", "timeout", "retries", "price", "api_base", "api_key_env"})
_WITHOUT_SEED = ("anthropic", "bedrock")
_THINKING_FIXES_SAMPLING = ("openai", "azure")


def settings_taken(name: str, *, base_model: str | None = None) -> frozenset[str]:
    """Which of the usual settings to offer. A model that is not listed gets the benefit of the doubt.

    They are temperature, top_p, seed, max_tokens, reasoning, context, timeout, retries, price, api_base and
    api_key_env. `base_model` is the model behind a deployment.
    """
    provider = provider_of(name)
    if local.source_of(name):
        return frozenset(local.SETTINGS)
    if is_ollama(provider):
        return _ALWAYS | {"temperature", "top_p", "seed", "reasoning", "context"}
    listing = listing_of(base_model or name)
    taken = set(_ALWAYS)
    if listing is None or listing.can_think:
        taken.add("reasoning")
    if provider not in _WITHOUT_SEED and not (listing and listing.responses_only):
        taken.add("seed")
    thinks = listing is not None and listing.can_think and listing.default_effort != "none"
    if listing is None or (listing.takes_sampling and not (thinks and provider in _THINKING_FIXES_SAMPLING)):
        taken |= {"temperature", "top_p"}
    return frozenset(taken)


def starting_settings(name: str, *, base_model: str | None = None) -> Settings:
    """A new model's entry: steady replies where it allows that, and a limit that leaves it room to think."""
    listing = listing_of(base_model or name)
    if local.source_of(name) or is_ollama(provider_of(name)):
        return {"name": name, "temperature": 0}
    if listing is None:
        return {"name": name}
    room = ROOM_TO_THINK if listing.can_think else _ROOM_TO_ANSWER
    limit = min(room, int(listing.max_output_tokens or room))
    # Their makers tune thinking models for the default temperature.
    if listing.can_think or not listing.takes_sampling:
        return {"name": name, "max_tokens": limit}
    return {"name": name, "temperature": 0, "max_tokens": limit}


def follows_json_schema(name: str, *, base_model: str | None = None) -> bool | None:
    """Whether it takes a `json_schema` as its response_format. None for a model that is not listed."""
    if local.source_of(name):
        return False
    if is_ollama(provider_of(name)):
        return True
    listing = listing_of(base_model or name)
    return None if listing is None else listing.follows_schemas
