"""Each undocumented part of litellm that the client relies on. When an upgrade breaks one, this names it."""

import inspect
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name

import pytest

from evalkit.models import library, loop
from evalkit.models.fault_evidence import Evidence
from evalkit.models.library import Exchange, load_litellm, watcher
from evalkit.models.raw_reply import RawReply
from tests.support.provider import Answer, Fault

LOGGING = "litellm.litellm_core_utils.litellm_logging:Logging"
MESSAGES = [{"role": "user", "content": "Hello"}]


@pytest.fixture(scope="module")
def litellm():
    return load_litellm()


def call(litellm, provider, wire, exchange):
    settings = provider.settings(wire)
    key = {"api_key": "dummy", "api_version": settings.get("api_version")}
    log = watcher(exchange, settings["name"], MESSAGES)
    name = settings["name"].replace("ollama/", "ollama_chat/")
    options = {"litellm_logging_obj": log, "max_retries": 0, "num_retries": 0, "max_tokens": 77}
    return loop.wait_for(litellm.acompletion(name, MESSAGES, api_base=settings["api_base"], **key, **options))


@pytest.mark.parametrize(
    "name",
    [
        *(f"{LOGGING}.{hook}" for hook in ("pre_call", "post_call", "success_handler", "failure_handler")),
        *(f"{LOGGING}.{hook}" for hook in ("async_success_handler", "async_failure_handler")),
        f"{LOGGING}.response_cost_calculator",
        "litellm.llms.custom_httpx.http_handler:get_ssl_configuration",
        "litellm.llms.openai_like.json_loader:JSONProviderRegistry.exists",
        "litellm.utils:custom_llm_setup",
        "litellm:custom_provider_map",
        "litellm:provider_list",
        "litellm:suppress_debug_info",
        *library.LATE_IMPORTS,
    ],
)
def test_it_is_still_there(litellm, name):
    assert resolve_name(name) is not None


def test_the_logging_object_is_built_from_these_arguments(litellm):
    first = list(inspect.signature(resolve_name(LOGGING)).parameters)[:7]
    assert first == ["model", "messages", "stream", "call_type", "start_time", "litellm_call_id", "function_id"]


def test_the_table_of_models_is_a_file_in_the_package():
    assert Path(find_spec("litellm").origin).with_name("model_prices_and_context_window_backup.json").is_file()


def test_one_tls_context_is_shared(litellm):
    configuration = resolve_name("litellm.llms.custom_httpx.http_handler:get_ssl_configuration")
    assert configuration() is configuration()


def test_the_logging_object_is_handed_the_request_and_the_providers_own_reply(litellm, provider, any_wire):
    provider.script = lambda call: Answer("Hi", finish_reason="odd")
    call(litellm, provider, any_wire, exchange := Exchange())
    assert "77" in str(exchange.body)
    assert RawReply.of(exchange.response).finish_reason == "odd"


def test_an_error_keeps_the_headers_and_the_http_error_behind_it(litellm, provider, wire):
    provider.script = lambda call: Fault(429, retry_after=7)
    with pytest.raises(litellm.RateLimitError) as caught:
        call(litellm, provider, wire, Exchange())
    assert caught.value.litellm_response_headers["retry-after"] == "7"
    assert Evidence.of(caught.value).was_refused


def test_a_request_is_built_in_the_loops_default_executor(litellm):
    assert "run_in_executor(None," in inspect.getsource(inspect.unwrap(litellm.acompletion))
