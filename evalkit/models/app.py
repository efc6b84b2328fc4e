"""The user's own pipeline, in place of a model."""

from __future__ import annotations

import asyncio
import json
import math
import re
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from inspect import signature
from itertools import chain
from typing import Any

from evalkit.errors import EvalkitError
from evalkit.models.base import (
    DEFAULT_TIMEOUT,
    CallFailure,
    Completion,
    Connection,
    Responder,
    describe_outsider,
    with_keys_hidden,
)
from evalkit.models.endpoints import public_address
from evalkit.models.keys import HIDDEN, Secrets, protect, redact
from evalkit.models.parameters import as_json, checked
from evalkit.models.threads import UserCodeError, call_user_function
from evalkit.schema import ResponderRecord
from evalkit.types import Case, Json, Reply, Request

_EDITABLE = ("input", "expected", "choices", "fields")
_SECRET_SETTING = re.compile(r"(?:^|[_\- ])(?:api_?key|api-key|token|secret|password|authorization)$", re.IGNORECASE)


class App(Responder):
    """Test your own pipeline: a plain or async function that takes a `Case` and returns text or a `Reply`.

    An exception, or no answer within `timeout` seconds (300 unless given), is that case's error. Give a `version`,
    and change it with your code, to have replies reused and runs resumed. `settings` go into the record.

    Example:
        >>> def shout(case):
        ...     return case.input.upper()
        >>> ek.App(shout, version="1", settings={"passages": 5}).name
        'shout'
    """

    default_concurrency = 4

    def __init__(
        self,
        function: Callable[[Case], str | Reply | Awaitable[str | Reply]],
        *,
        name: str | None = None,
        version: str | None = None,
        settings: Mapping[str, Any] | None = None,
        timeout: float | None = None,
    ) -> None:
        _check_takes_a_case(function)
        if not isinstance(settings, Mapping | None):
            raise EvalkitError('An App\'s settings must be a mapping, such as {"passages": 5}.')
        own_name = getattr(function, "__name__", type(function).__name__)
        self.name = str(name or own_name.replace("<lambda>", "app"))
        self._function = function
        self._version = None if version in (None, "") else str(version)
        self._reported: Json = redact(_without_secrets(as_json(settings or {}, "An App's settings")))
        self._timeout = checked({"timeout": timeout}).get("timeout", DEFAULT_TIMEOUT)

    def __repr__(self) -> str:
        return f"App({self.name!r}, version={self._version!r})"

    @property
    def reusable(self) -> bool:
        return self._version is not None

    def identity(self) -> Json:
        return self.file_entry()

    def reads(self, case: Case) -> object:
        fields = {column: value for column, value in case.fields.items() if column != "tags"}
        return replace(case, expected=None, fields=fields).to_json()

    def describe(self) -> ResponderRecord:
        described = describe_outsider(self, "app", self._version, self._reported)
        described["retries"] = {"retries": self.retries, "timeout_s": self._timeout}
        return described

    def connect(self, cases: Sequence[Case], requests: Sequence[Request]) -> Connection:
        served = self._reported.get("model")
        return _AppConnection(
            self.name, self._function, self._timeout, served if isinstance(served, str) else None, cases
        )

    def file_entry(self) -> Json:
        return {"app": self.name, "version": self._version, "settings": deepcopy(self._reported)}


@dataclass(frozen=True)
class _AppConnection(Connection):
    name: str
    function: Callable[[Case], object]
    timeout: float
    served_model: str | None
    cases: Sequence[Case]

    async def call(self, request: Request, case: Case) -> Completion:
        # Its own copy, so that an app which edits the case can't change what is graded.
        own_case = replace(case, **{part: deepcopy(getattr(case, part)) for part in _EDITABLE})
        started = time.perf_counter()
        try:
            async with asyncio.timeout(self.timeout):
                answer = await call_user_function(self.function, own_case)
        except TimeoutError:
            advice = "Give the App a longer timeout if it needs one."
            raise CallFailure("timeout", f"{self.name} gave no answer within {self.timeout:g} s. {advice}") from None
        except UserCodeError as error:
            raise CallFailure("app", f"{self.name} raised {error}") from None
        latency = time.perf_counter() - started
        completion = Completion(_storable(answer, self.name), latency, self.served_model)
        return with_keys_hidden(completion, Secrets(), chain([case], self.cases), request)


def _check_takes_a_case(function: Any) -> None:
    try:
        signature(function).bind("case")
    except TypeError:
        raise EvalkitError("An App needs a function of one value, the case, such as `def answer(case):`.") from None
    except ValueError:  # Some built-in functions have no signature to check.
        return


def _without_secrets(value: Any, name: str = "") -> Any:
    if isinstance(value, dict):
        return {key: _without_secrets(item, key) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_secrets(item, name) for item in value]
    if isinstance(value, str) and _SECRET_SETTING.search(name):
        protect(value)
        return HIDDEN
    return public_address(value) if isinstance(value, str) and re.fullmatch(r"\w+://[^\s\[\]]+", value) else value


def _storable(answer: object, name: str) -> Reply:
    """The answer as it will read back from disk, so that a fresh run and a resumed one grade alike."""
    if not isinstance(answer, str | Reply):
        found = "nothing" if answer is None else f"a value of type {type(answer).__name__}"
        raise CallFailure("app", f"{name} returned {found}. Return text or an ek.Reply.")
    try:
        line = as_json((Reply(answer) if isinstance(answer, str) else answer).to_json(), f"The Reply from {name}")
    except EvalkitError as error:
        raise CallFailure("app", str(error)) from None
    for part in ("input_tokens", "output_tokens", "cost_usd"):
        amount = line.get(part, 0)
        if not isinstance(amount, int | float) or not 0 <= amount < math.inf:
            raise CallFailure("app", f"{name} gave {part} as {json.dumps(amount)}. Give a number, or leave it out.")
    return Reply.from_json(line)
