"""What is particular to Ollama: where it listens, which models it has, and the shape of its options."""

import json
import os
from contextlib import suppress
from http.client import HTTPException
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

from evalkit.types import Json

USUAL_ADDRESS = "http://localhost:11434"

_PORT = 11434
_LISTING_TIMEOUT_S = 1
_OPTIONS = {
    **{name: name for name in ("temperature", "top_p", "top_k", "seed", "stop")},
    **{name: name for name in ("frequency_penalty", "presence_penalty")},
    "max_tokens": "num_predict",
    "context": "num_ctx",
}
_BESIDE_THE_OPTIONS = ("format", "keep_alive", "logprobs", "shift", "think", "top_logprobs", "truncate")


def is_ollama(provider: str | None) -> bool:
    return provider in ("ollama", "ollama_chat")


def chosen_address() -> str | None:
    """OLLAMA_HOST, unless it is the usual address. It may lack its scheme or port, or stand for every interface."""
    host = os.environ.get("OLLAMA_HOST", "").strip() or USUAL_ADDRESS
    with suppress(ValueError):
        parts = urlsplit(host if "://" in host else f"http://{host}")
        name = "localhost" if parts.hostname in (None, "0.0.0.0", "::") else parts.hostname or ""
        port = parts.port or (None if "://" in host else _PORT)
        netloc = (f"[{name}]" if ":" in name else name) + (f":{port}" if port else "")
        address = f"{parts.scheme}://{netloc}{parts.path.rstrip('/')}"
        return None if address.replace("127.0.0.1", "localhost") == USUAL_ADDRESS else address
    return None


def models_at(address: str) -> list[str] | None:
    """The names that a running Ollama has, newest first. None where none answers. No key is sent."""
    opener = build_opener(ProxyHandler({})) if _is_this_computer(address) else build_opener()
    with suppress(OSError, HTTPException, ValueError, LookupError, TypeError):
        if urlsplit(address).scheme in ("http", "https"):
            with opener.open(f"{address.rstrip('/')}/api/tags", timeout=_LISTING_TIMEOUT_S) as response:
                return [str(model["name"]).removesuffix(":latest") for model in json.load(response)["models"] or ()]
    return None


def with_own_options(arguments: Json) -> Json:
    """litellm's arguments, with the options written here: it mistakes one, and lets `extra_body` erase the rest."""
    extra = dict(arguments.get("extra_body", {}))
    options = {option: arguments[name] for name, option in _OPTIONS.items() if name in arguments}
    if isinstance(extra.get("options"), dict):
        options |= extra.pop("options")
    options |= {name: extra.pop(name) for name in list(extra) if name not in _BESIDE_THE_OPTIONS}
    # Left to itself, Ollama drops the start of a prompt that is too long, or that a reply has made so.
    body = {"truncate": False, "shift": False, **extra, "options": options}
    return {name: value for name, value in arguments.items() if name not in _OPTIONS} | {"extra_body": body}


def _is_this_computer(address: str) -> bool:
    with suppress(ValueError):
        return urlsplit(address).hostname in ("localhost", "127.0.0.1", "::1")
    return False
