"""Which server a model's calls go to, and which variable holds the key that may go with them."""

import os
import socket
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

from evalkit.models import keys, ollama
from evalkit.models.catalogue import provider_of
from evalkit.models.key_shapes import SECRET_NAME, secrets_in
from evalkit.models.parameters import Settings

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
    "ollama": ollama.USUAL_ADDRESS,
    "ollama_chat": ollama.USUAL_ADDRESS,
    "openai": "https://api.openai.com/v1",
}


@dataclass(frozen=True, repr=False)
class Endpoint:
    """`url` is None for the provider's own server. It may hold credentials: store and show only `address`."""

    provider: str | None
    url: str | None
    key_variable: str | None
    header_variables: tuple[str, ...] = ()
    weights: str | Path | None = None
    """For the embedded model, a hub id or a folder."""

    @property
    def address(self) -> str | None:
        return shown_address(self.url) if self.url else _USUAL_ADDRESSES.get(self.provider or "")

    @property
    def variables(self) -> list[str]:
        """Every variable whose value goes out with a call."""
        return [*filter(None, [self.key_variable]), *self.header_variables]

    @property
    def lacks_address(self) -> bool:
        return not self.address and self.provider in ("azure", *SELF_HOSTED)

    @property
    def is_custom(self) -> bool:
        return self.url is not None and public_address(self.url) != _USUAL_ADDRESSES.get(self.provider or "")


def endpoint_of(settings: Settings, folder: Path | None = None) -> Endpoint:
    """A provider's key goes to its own server, or to one set beside the key, and otherwise only when named."""
    provider = provider_of(settings["name"])
    named_key = settings.get("api_key_env")
    headers = tuple(settings.get("headers_env", {}).values())
    if "api_base" in settings:
        return Endpoint(provider, settings["api_base"], named_key, headers)
    stem = (provider or "").upper().removesuffix("_CHAT")
    key_variable = _key_variable(provider or "", folder) or _if_set(f"{stem}_API_KEY", folder)
    for variable in (f"{stem}_BASE_URL", f"{stem}_API_BASE") if provider else ():
        if url := keys.lookup(variable, folder):
            # A `.env` that came with someone's workload must not redirect the key in this environment.
            redirected = not os.environ.get(variable) and os.environ.get(key_variable or "")
            return Endpoint(provider, url, named_key or (None if redirected else key_variable), headers)
    url = ollama.chosen_address() if ollama.is_ollama(provider) else None
    return Endpoint(provider, url, named_key or key_variable, headers)


def ollama_models(address: str | None = None, folder: Path | None = None) -> list[str] | None:
    """The models of the Ollama that a model with this `api_base` would call. None where none answers."""
    return ollama.models_at(address or endpoint_of({"name": "ollama/any"}, folder).url or ollama.USUAL_ADDRESS)


def providers_with_keys(folder: Path | None = None) -> dict[str, bool]:
    """For each common hosted provider, whether its key is at hand."""
    return {provider: bool(keys.lookup(_key_variable(provider, folder) or "", folder)) for provider in KEY_VARIABLES}


def public_address(url: str) -> str:
    """An address without its login, its secret parameters or this machine's name. It goes into replies' keys."""
    parts = urlsplit(url)
    host = parts.netloc.rpartition("@")[2]
    if parts.hostname and parts.hostname.removesuffix(".local") == socket.gethostname().lower().removesuffix(".local"):
        host = "localhost" + host[len(parts.hostname) :]
    query = urlencode([pair for pair in parse_qsl(parts.query) if not SECRET_NAME.search(pair[0])])
    return parts._replace(netloc=host, path=parts.path.rstrip("/"), query=query, fragment="").geturl()


def shown_address(url: str) -> str:
    """As `public_address`, and with any other key in it hidden."""
    public = public_address(url)
    return keys.without(secrets_in(public), public)


def _if_set(variable: str | None, folder: Path | None) -> str | None:
    return variable if variable and keys.lookup(variable, folder) else None


def _key_variable(provider: str, folder: Path | None) -> str | None:
    usual = KEY_VARIABLES.get(provider)
    return _if_set(usual, folder) or _if_set(_OTHER_KEY_VARIABLES.get(provider), folder) or usual
