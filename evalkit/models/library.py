"""Loading litellm: late, once, offline and quiet, with a hook that sees what it really sends."""

import os
import ssl
import sys
import threading
import time
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any

# Otherwise importing litellm fetches a price list and reads any `.env` in a parent folder.
_IMPORT_SETTINGS = {
    "LITELLM_OFFLINE_MODE": "true",
    "LITELLM_LOCAL_MODEL_COST_MAP": "true",
    "LITELLM_MODE": "PRODUCTION",
}
# Imported in the middle of the first call otherwise, where they would count as its latency.
_LATE_IMPORTS = ("openai.resources.chat", "anyio._backends._asyncio")

_loading = threading.Lock()


@dataclass
class Exchange:
    """What litellm's hooks saw of one call."""

    body: Any = None
    response: Any = None
    sent_at: float | None = None
    answered_at: float | None = None


current_exchange: ContextVar[Exchange | None] = ContextVar("current_exchange", default=None)


def load_litellm() -> Any:
    with _loading:
        return _configured()


def warm_up() -> None:
    """Start loading litellm in the background, so that the first call need not wait for it."""

    def load() -> None:
        with suppress(Exception):  # The same fault is reported when a model is used.
            load_litellm()

    threading.Thread(target=load, daemon=True, name="evalkit-warm-up").start()


@cache
def _configured() -> Any:
    for variable, value in _IMPORT_SETTINGS.items():
        os.environ.setdefault(variable, value)
    import litellm

    litellm.suppress_debug_info = True
    litellm.drop_params = False
    litellm.callbacks.append(_observer())
    if litellm.ssl_verify is True:
        litellm.ssl_verify = _system_certificates()
    for module in _LATE_IMPORTS:
        with suppress(ImportError):
            import_module(module)
    return litellm


def _system_certificates() -> ssl.SSLContext:
    """Trust what the system trusts, since companies add their own authority there."""
    context: ssl.SSLContext
    if sys.platform in ("darwin", "win32"):
        import truststore

        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    else:
        import certifi

        context = ssl.create_default_context()
        context.load_verify_locations(certifi.where())
    for variable in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"):
        if bundle := os.environ.get(variable):
            with suppress(OSError):  # A stale variable must not stop calls that need nothing from it.
                context.load_verify_locations(bundle)
    return context


def _observer() -> Any:
    from litellm.integrations.custom_logger import CustomLogger

    class Observer(CustomLogger):  # type: ignore[misc]
        """The hooks' arguments hold the key, so only single parts of them are kept."""

        def log_pre_api_call(self, model: str, messages: Any, kwargs: dict[str, Any]) -> None:
            if exchange := current_exchange.get():
                exchange.body = kwargs.get("additional_args", {}).get("complete_input_dict")
                exchange.sent_at = time.perf_counter()

        def log_post_api_call(self, kwargs: dict[str, Any], response_obj: Any, start_time: Any, end_time: Any) -> None:
            if exchange := current_exchange.get():
                exchange.response = kwargs.get("original_response")
                exchange.answered_at = time.perf_counter()

    return Observer()
