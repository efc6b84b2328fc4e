"""All that can be checked about a model before anything is spent."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from evalkit.errors import EvalkitError
from evalkit.models.catalogue import entry_for
from evalkit.models.client import Client
from evalkit.models.credentials import Credentials
from evalkit.models.endpoints import Endpoint
from evalkit.models.failures import Target, close_names
from evalkit.models.library import load_litellm
from evalkit.models.wire import is_text
from evalkit.types import Json, Request
from evalkit.wording import did_you_mean

if TYPE_CHECKING:
    from evalkit.models.model import Model


def connect(model: Model, requests: Sequence[Request]) -> Client:
    endpoint = model._endpoint()
    _check_files(model, endpoint, requests)
    if model._source:
        from evalkit.models.local.provider import LocalClient

        target = Target(model.name, endpoint, tuple(model._decoding))
        return LocalClient(target, model._source, model._decoding, model._price(), model._timeout)
    endpoint = _checked_endpoint(model.name, endpoint, signs_itself="token" in model._given)
    credentials = Credentials(model._given, endpoint)
    target = Target(model.name, endpoint, (*model._decoding, *model._decoding.get("extra_body", ())))
    return Client(target, _arguments(model), credentials, model._price(), model._timeout)


def _arguments(model: Model) -> Json:
    # litellm's plain `ollama/` route rewrites the messages into a prompt format of its own.
    arguments = {"model": re.sub("^ollama/", "ollama_chat/", model.name), **model._decoding}
    reasoning = arguments.pop("reasoning", None)
    if isinstance(reasoning, int):
        arguments["thinking"] = {"type": "enabled", "budget_tokens": reasoning}
    elif reasoning:
        arguments["reasoning_effort"] = reasoning
    return arguments | model._given_of("api_version", "base_model")


def _checked_endpoint(name: str, endpoint: Endpoint, *, signs_itself: bool) -> Endpoint:
    provider = endpoint.provider
    if provider is None:
        raise EvalkitError(
            f"There is no model '{name}' that evalkit knows.{_hint(name)} Write a model as provider/name, such as "
            "'openai/gpt-4o-mini' or 'ollama_chat/llama3.2', or as 'openai/name' with api_base for your own server."
        )
    if endpoint.lacks_address:
        raise EvalkitError(
            f"{name} needs the address of its server. Give it as api_base, or Server address in the form."
        )
    if endpoint.key_variable and endpoint.address:  # A common provider: a missing key need not wait for litellm.
        return endpoint
    litellm = load_litellm()
    providers = [getattr(known, "value", known) for known in litellm.provider_list]
    if provider not in providers and not litellm.llms.openai_like.json_loader.JSONProviderRegistry.exists(provider):
        hint = did_you_mean(provider, ["local", *providers])
        advice = hint if hint.startswith("Did") else "Start the name with one, as in 'openai/gpt-4o-mini'."
        raise EvalkitError(f"There is no provider '{provider}' for the model '{name}'. {advice}")
    if endpoint.key_variable or endpoint.address or signs_itself:
        return endpoint
    missing = litellm.validate_environment(name)["missing_keys"]
    key_variable = next((variable for variable in missing if variable.endswith(("_API_KEY", "_TOKEN"))), None)
    return replace(endpoint, key_variable=key_variable)


def _hint(name: str) -> str:
    if did_you_mean(name, ["local"]).startswith("Did"):
        return " Did you mean 'local'?"
    return close_names(name, ("gemini", "mistral", "anthropic", "openai"))


def _check_files(model: Model, endpoint: Endpoint, requests: Sequence[Request]) -> None:
    """A model that the table does not list may well take files, so there the provider decides."""
    for file in {file for request in requests for file in request.files}:
        if file.content is None:
            raise EvalkitError(f"The file {file.name} was not shared with these cases, so they can't be run.")
        if is_text(file):
            continue
        entry = {} if model._source else None if endpoint.is_custom else entry_for(model.name)
        is_pdf = file.media_type == "application/pdf"
        if entry is not None and not (entry.get("supports_vision") or (is_pdf and entry.get("supports_pdf_input"))):
            raise EvalkitError(
                f"{model.name} can't read {'PDF files' if is_pdf else 'images'} such as {file.name}. "
                "Choose a model that can, or take that column out of the prompt."
            )
