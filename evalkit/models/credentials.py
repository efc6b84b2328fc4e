"""The key, token and headers that go with a call. They are read afresh each time, so they can be renewed mid-run."""

from evalkit.errors import EvalkitError
from evalkit.models import keys
from evalkit.models.base import CallFailure
from evalkit.models.endpoints import Endpoint
from evalkit.models.key_shapes import SECRET_NAME, looks_like_key, secrets_in
from evalkit.models.spec import ModelSpec
from evalkit.models.threads import UserCodeError, call_user_function
from evalkit.types import Json

NO_KEY = "no-key"
"""Sent to a custom address in place of nothing, where litellm would fall back on the provider's key."""
_SIGNED_BY_AWS = ("bedrock", "sagemaker", "sagemaker_chat")


class Credentials:
    def __init__(self, spec: ModelSpec, endpoint: Endpoint) -> None:
        """Raises `EvalkitError` for anything that is missing and can't be asked for."""
        settings = spec.settings
        self._folder = spec.folder
        self._endpoint = endpoint
        self._token = settings.get("token")
        self._headers = settings.get("headers_env", {})
        self._key_variable = None if self._token else endpoint.key_variable
        for secret in secrets_in(endpoint.url or ""):
            keys.protect(secret)
        if endpoint.provider == "azure" and not (self._token or self._key_variable or self._headers):
            raise EvalkitError(
                f"{settings['name']} needs a key, and a provider's key is sent to another address only when named. "
                'Add api_key_env="AZURE_API_KEY", or give a token function.'
            )
        key_is_optional = endpoint.is_custom and endpoint.provider != "azure" and "api_key_env" not in settings
        if self._key_variable and key_is_optional and not keys.lookup(self._key_variable, spec.folder):
            self._key_variable = None
        variables = filter(None, (self._key_variable, *self._headers.values()))
        self._at_start = {variable: _require(variable, spec) for variable in variables}

    async def arguments(self) -> Json:
        """litellm's arguments for one call."""
        endpoint = self._endpoint
        headers = {header: self._header(header, variable) for header, variable in self._headers.items()}
        # An empty key has litellm sign with the IAM keys, and keeps it from any bearer token in the environment.
        no_key = "" if endpoint.provider in _SIGNED_BY_AWS else NO_KEY
        arguments: Json = {"api_base": endpoint.url, "api_key": no_key} if endpoint.url else {}
        if self._token:
            token = await self._fresh_token()
            if endpoint.provider == "azure":
                arguments |= {"azure_ad_token": token, "api_key": None}
            else:
                arguments["api_key"] = token
                headers["Authorization"] = f"Bearer {token}"
        elif self._key_variable:
            arguments["api_key"] = keys.protect(self._current(self._key_variable))
        return arguments | {"extra_headers": headers} if headers else arguments

    def _current(self, variable: str) -> str:
        return keys.lookup(variable, self._folder) or self._at_start[variable]

    def _header(self, header: str, variable: str) -> str:
        """A header may as well name a team or a region, which is no secret."""
        value = self._current(variable)
        is_secret = SECRET_NAME.search(f"{header} {variable}") or looks_like_key(value)
        return keys.protect(value) if is_secret else value

    async def _fresh_token(self) -> str:
        assert self._token is not None
        try:
            token = await call_user_function(self._token)
        except UserCodeError as error:
            raise CallFailure("setup", f"The model's token function raised {error}") from None
        if not isinstance(token, str) or not token.strip():
            raise CallFailure("setup", "The model's token function must return the token as text.")
        return keys.protect(token.strip())


def _missing_key(variable: str, name: str) -> EvalkitError:
    return EvalkitError(
        f"{name} needs {variable}, which is not set. {keys.how_to_set(variable)} "
        'To try evalkit with no key, use the model "local".'
    )


def _require(variable: str, spec: ModelSpec) -> str:
    value = keys.lookup(variable, spec.folder) or keys.ask_for(variable, spec.folder)
    if not value:
        raise _missing_key(variable, spec.name)
    if not (value.isascii() and value.isprintable()):
        keys.forget_typed()
        raise EvalkitError(
            f"{variable} holds a line break or a special character such as a curly quote. Copy it again."
        )
    return value
