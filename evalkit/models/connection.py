"""All that can be checked about a model before anything is spent."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace

from evalkit.errors import EvalkitError
from evalkit.models import ollama
from evalkit.models.catalogue import listing_of
from evalkit.models.client import Client
from evalkit.models.credentials import Credentials
from evalkit.models.endpoints import Endpoint
from evalkit.models.failures import close_names
from evalkit.models.keys import HIDDEN
from evalkit.models.library import load_litellm
from evalkit.models.parameters import SettingRefused, only
from evalkit.models.spec import ModelSpec
from evalkit.models.wire import is_text
from evalkit.types import Case, Json, Request
from evalkit.wording import suggestion


def connect(spec: ModelSpec, cases: Sequence[Case], requests: Sequence[Request]) -> Client:
    endpoint = spec.endpoint()
    _check_files(spec.name, endpoint, requests)
    if spec.weights:
        from evalkit.models.local.provider import LocalClient

        return LocalClient(spec, spec.weights, cases)
    for name, value in only(spec.settings, "api_base", "extra_body").items():
        if HIDDEN in json.dumps(value):
            message = f"The {name} of {spec.name} held a key, which was left out of the record. Give it again."
            raise SettingRefused(message, [name], spec.name)
    endpoint = _checked_endpoint(spec.name, endpoint, signs_itself="token" in spec.settings)
    return Client(spec, endpoint, _arguments(spec, endpoint), Credentials(spec, endpoint), cases)


def _arguments(spec: ModelSpec, endpoint: Endpoint) -> Json:
    # litellm's plain `ollama/` route rewrites the messages into a prompt format of its own.
    arguments = {"model": re.sub("^ollama/", "ollama_chat/", spec.name), **spec.decoding}
    reasoning = arguments.pop("reasoning", None)
    if isinstance(reasoning, int):
        arguments["thinking"] = {"type": "enabled", "budget_tokens": reasoning}
    elif reasoning:
        arguments["reasoning_effort"] = reasoning
    arguments |= only(spec.settings, "api_version", "base_model")
    return ollama.with_own_options(arguments) if ollama.is_ollama(endpoint.provider) else arguments


def _checked_endpoint(name: str, endpoint: Endpoint, *, signs_itself: bool) -> Endpoint:
    provider = endpoint.provider
    if provider is None:
        raise EvalkitError(
            f"There is no model '{name}' that evalkit knows.{_hint(name)} Write a model as provider/name, such as "
            "'openai/gpt-6-luna' or 'ollama_chat/llama3.2', or as 'openai/name' with api_base for your own server."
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
        advice = suggestion(provider, ["local", *providers]) or "Start the name with one, as in 'openai/gpt-6-luna'."
        raise EvalkitError(f"There is no provider '{provider}' for the model '{name}'. {advice}")
    if endpoint.key_variable or endpoint.address or signs_itself:
        return endpoint
    missing = litellm.validate_environment(name)["missing_keys"]
    key_variable = next((variable for variable in missing if variable.endswith(("_API_KEY", "_TOKEN"))), None)
    return replace(endpoint, key_variable=key_variable)


def _hint(name: str) -> str:
    if hint := suggestion(name, ["local"]):
        return f" {hint}"
    return close_names(name, ("gemini", "mistral", "anthropic", "openai"))


def _check_files(name: str, endpoint: Endpoint, requests: Sequence[Request]) -> None:
    """A model that the table does not list may well take files, so there the provider decides."""
    for file in {file for request in requests for file in request.files}:
        if file.content is None:
            raise EvalkitError(f"The file {file.name} was not shared with these cases, so they can't be run.")
        if is_text(file):
            continue
        listing = None if endpoint.is_custom else listing_of(name)
        is_pdf = file.media_type == "application/pdf"
        if endpoint.weights or (listing and not (listing.reads_pdfs if is_pdf else listing.reads_images)):
            raise EvalkitError(
                f"{name} can't read {'PDF files' if is_pdf else 'images'} such as {file.name}. "
                "Choose a model that can, or take that column out of the prompt."
            )
