"""Loading litellm: late, once, offline and quiet, and watching what it really sends."""

import gc
import logging
import os
import ssl
import sys
import threading
import time
import uuid
import warnings
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from importlib import import_module
from typing import Any

# Otherwise importing litellm fetches a price list and reads any `.env` in a parent folder.
_IMPORT_SETTINGS = {
    "LITELLM_OFFLINE_MODE": "true",
    "LITELLM_LOCAL_MODEL_COST_MAP": "true",
    "LITELLM_MODE": "PRODUCTION",
}
# Otherwise imported in the middle of a first call, where they would add to the latency of all calls in flight.
LATE_IMPORTS = (
    "anyio._backends._asyncio",
    "litellm._service_logger",
    "litellm.litellm_core_utils.default_encoding",
    "litellm.proxy._types",
    "litellm.router_config",
    "openai.lib._chat_completion_resources",
    "openai.lib.streaming.chat",
    "openai.resources.chat",
)

_loading = threading.Lock()


@dataclass
class Exchange:
    """What litellm sent and received in one call."""

    body: Any = None
    response: Any = None
    sent_at: float | None = None
    answered_at: float | None = None


def load_litellm() -> Any:
    with _loading:
        return _configured()


def warm_up() -> None:
    """Start loading litellm in the background, so that the first call need not wait for it."""

    def load() -> None:
        with suppress(Exception):  # The same fault is reported when a model is used.
            load_litellm()

    threading.Thread(target=load, daemon=True, name="evalkit-warm-up").start()


def watcher(exchange: Exchange, model: str, messages: list[Any]) -> Any:
    """The `litellm_logging_obj` for one call, which fills in `exchange`."""
    identifiers = {"litellm_call_id": str(uuid.uuid4()), "function_id": ""}
    log = _watcher_class()(model, messages, False, "acompletion", datetime.now(), **identifiers)
    log.exchange = exchange
    return log


@cache
def _configured() -> Any:
    for variable, value in _IMPORT_SETTINGS.items():
        os.environ.setdefault(variable, value)
    # These are about litellm's own types, and would print a path in the home folder into a notebook.
    warnings.filterwarnings("ignore", "Pydantic serializer warnings|.*`ReadOnly` qualifier", UserWarning, "pydantic")
    import litellm

    litellm.suppress_debug_info = True
    litellm.drop_params = False
    if "LITELLM_LOG" not in os.environ:  # It warns on every call of what a run's deviations say once.
        logging.getLogger("LiteLLM").setLevel(logging.ERROR)
    _trust_system_certificates()
    for module in LATE_IMPORTS:
        with suppress(ImportError):
            import_module(module)
    # Each full collection would walk all that was just imported, and pause every call in flight for it.
    gc.freeze()
    return litellm


def _trust_system_certificates() -> None:
    """Companies add their own authority to the system's store, which litellm's one shared TLS context leaves out."""
    import truststore
    from litellm.llms.custom_httpx.http_handler import get_ssl_configuration

    # Only truststore reads the macOS keychain. litellm takes no ready context, so it is lent the class for a moment.
    borrowed = sys.platform == "darwin" and ssl.SSLContext is not truststore.SSLContext
    try:
        if borrowed:
            truststore.inject_into_ssl()
        context = get_ssl_configuration()
    finally:
        if borrowed:
            truststore.extract_from_ssl()
    if isinstance(context, ssl.SSLContext):
        context.load_default_certs()
        if bundle := os.environ.get("REQUESTS_CA_BUNDLE"):
            with suppress(OSError):  # A stale variable must not stop calls that need nothing from it.
                context.load_verify_locations(bundle)


@cache
def _watcher_class() -> Any:
    from litellm.litellm_core_utils.litellm_logging import Logging

    class Watcher(Logging):  # type: ignore[misc]
        """Skips litellm's own pricing and log payloads, which evalkit never reads and which double a call's CPU time.

        The arguments hold the key, so only single parts of them are kept.
        """

        exchange: Exchange

        def pre_call(self, *_: Any, additional_args: Any = None, **__: Any) -> None:
            self.exchange.body = (additional_args or {}).get("complete_input_dict")
            self.exchange.sent_at = time.perf_counter()

        def post_call(self, original_response: Any = None, *_: Any, **__: Any) -> None:
            self.exchange.response = original_response
            self.exchange.answered_at = time.perf_counter()

        def _skip(self, *_: Any, **__: Any) -> None:
            return None

        async def _skip_async(self, *_: Any, **__: Any) -> None:
            return None

        response_cost_calculator = success_handler = failure_handler = _skip
        async_success_handler = async_failure_handler = _skip_async

    return Watcher
