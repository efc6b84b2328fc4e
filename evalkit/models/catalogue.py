"""What litellm's bundled table says about a model, read without importing litellm."""

import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from evalkit.types import Json

# The table splits some providers by API, as in `bedrock_converse` and `vertex_ai-language-models`.
_FAMILIES = ("bedrock", "vertex_ai", "cohere")


@cache
def _table() -> dict[str, Json]:
    package = find_spec("litellm")
    if package is None or package.origin is None:
        return {}
    path = Path(package.origin).with_name("model_prices_and_context_window_backup.json")
    entries: dict[str, Json] = json.loads(path.read_bytes())
    return {name: entry for name, entry in entries.items() if entry.get("mode") in ("chat", "responses")}


def _family(entry: Json) -> str:
    provider: str = entry.get("litellm_provider", "")
    return next((family for family in _FAMILIES if provider.startswith(family)), provider)


def provider_of(name: str) -> str | None:
    """The prefix of a name, or the provider that lists a bare one such as `gpt-4o-mini`."""
    if "/" in name:
        return name.partition("/")[0]
    return _family(_table()[name]) if name in _table() else None


def entry_for(name: str) -> Json | None:
    """Only an exact entry counts: litellm's own look-up prices invented names at zero."""
    if name in _table():
        return _table()[name]
    provider, _, bare = name.partition("/")
    entry = _table().get(bare)
    return entry if entry and _family(entry) == provider else None


def model_names(provider: str) -> list[str]:
    """The chat models listed for a provider, each with its prefix."""
    prefix = f"{provider}/"
    names = {prefix + name.removeprefix(prefix) for name, entry in _table().items() if _family(entry) == provider}
    return sorted(name for name in names if not name.startswith(f"{prefix}ft:"))
