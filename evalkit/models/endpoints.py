"""Which server a model's calls go to, and which variable holds the key that may go with them."""

import os
import re
import socket
from dataclasses import dataclass
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from evalkit.models import keys
from evalkit.models.catalogue import provider_of
from evalkit.types import Json

KEY_VARIABLES = {
    "anthropic": "ANTHROPIC_API_KEY",
    "azure": "AZURE_API_KEY",
    "deepseek": "DEEPSEEK_API_KEY",
    "fireworks_ai": "FIREWORKS_AI_API_KEY",
    "gemini": "GEMINI_API_KEY",
    "groq": "GROQ_API_KEY",
    "mistral": "MISTRAL_API_KEY",
    "openai": "OPENAI_API_KEY",
    "openrouter": "OPENROUTER_API_KEY",
    "together_ai": "TOGETHERAI_API_KEY",
    "xai": "XAI_API_KEY",
}
SELF_HOSTED = ("ollama", "ollama_chat", "hosted_vllm", "lm_studio", "llamafile")

_OTHER_KEY_VARIABLES = {"azure": "AZURE_OPENAI_API_KEY", "gemini": "GOOGLE_API_KEY", "together_ai": "TOGETHER_API_KEY"}
_USUAL_ADDRESSES = {
    "anthropic": "https://api.anthropic.com",
    "gemini": "https://generativelanguage.googleapis.com",
    "ollama": "http://localhost:11434",
    "ollama_chat": "http://localhost:11434",
    "openai": "https://api.openai.com/v1",
}
_SECRET_PARAMETER = re.compile("key|token|secret|sig|code|pass|auth", re.IGNORECASE)


@dataclass(frozen=True, repr=False)
class Endpoint:
    """`url` is None for the provider's own server. It may hold credentials: store and show only `address`."""

    provider: str | None
    url: str | None
    key_variable: str | None

    @property
    def address(self) -> str | None:
        return public_address(self.url) if self.url else _USUAL_ADDRESSES.get(self.provider or "")

    @property
    def lacks_address(self) -> bool:
        return not self.address and self.provider in ("azure", *SELF_HOSTED)

    @property
    def is_custom(self) -> bool:
        return self.url is not None and self.address != _USUAL_ADDRESSES.get(self.provider or "")


def endpoint_of(settings: Json) -> Endpoint:
    """A provider's key goes to its own server, or to one set beside the key, and otherwise only when named."""
    provider = provider_of(settings["name"])
    named_key = settings.get("api_key_env")
    if "api_base" in settings:
        return Endpoint(provider, settings["api_base"], named_key)
    key_variable = _key_variable(provider or "")
    stem = (provider or "").upper().removesuffix("_CHAT")
    for variable in (f"{stem}_BASE_URL", f"{stem}_API_BASE") if provider else ():
        if url := keys.lookup(variable):
            key_variable = key_variable or _if_set(f"{stem}_API_KEY")
            # A `.env` that came with someone's workload must not redirect the key in this environment.
            redirected = not os.environ.get(variable) and os.environ.get(key_variable or "")
            return Endpoint(provider, url, named_key or (None if redirected else key_variable))
    return Endpoint(provider, None, named_key or key_variable or _if_set(f"{stem}_API_KEY"))


def providers_with_keys() -> dict[str, bool]:
    """For each common hosted provider, whether its key is at hand."""
    return {provider: bool(keys.lookup(_key_variable(provider) or "")) for provider in KEY_VARIABLES}


def public_address(url: str) -> str:
    """An address without its credentials or this machine's name."""
    parts = urlsplit(url)
    host = parts.netloc.rpartition("@")[2]
    if parts.hostname and parts.hostname.removesuffix(".local") == socket.gethostname().lower().removesuffix(".local"):
        host = "localhost" + host[len(parts.hostname) :]
    query = urlencode([pair for pair in parse_qsl(parts.query) if not _SECRET_PARAMETER.search(pair[0])])
    return parts._replace(netloc=host, path=parts.path.rstrip("/"), query=query, fragment="").geturl()


def secrets_in(url: str) -> list[str]:
    parts = urlsplit(url)
    login = parts.password or parts.username
    in_query = [value for name, value in parse_qsl(parts.query) if _SECRET_PARAMETER.search(name)]
    return [unquote(login), *in_query] if login else in_query


def _if_set(variable: str | None) -> str | None:
    return variable if variable and keys.lookup(variable) else None


def _key_variable(provider: str) -> str | None:
    usual = KEY_VARIABLES.get(provider)
    return _if_set(usual) or _if_set(_OTHER_KEY_VARIABLES.get(provider)) or usual
