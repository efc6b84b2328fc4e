"""One try at one call, through litellm."""

import asyncio
import time
from contextlib import AbstractAsyncContextManager, nullcontext
from copy import deepcopy
from dataclasses import replace
from typing import Any

from evalkit.models import wire
from evalkit.models.base import CallFailure, Completion, Connection
from evalkit.models.credentials import Credentials
from evalkit.models.failures import Target, classify
from evalkit.models.library import Exchange, load_litellm, watcher
from evalkit.models.loop import prepared_inline
from evalkit.models.prices import Price, most_tokens
from evalkit.types import Case, Json, Request

# Other providers may fetch a token or an image while their request is built.
_NEVER_WAIT_TO_PREPARE = ("openai", "hosted_vllm")


class Client(Connection):
    """`arguments` are litellm's, without the messages and the credentials."""

    def __init__(
        self, target: Target, arguments: Json, credentials: Credentials | None, price: Price | None, timeout: float
    ) -> None:
        self._litellm = load_litellm()
        self._target = target
        self._arguments = arguments
        self._credentials = credentials
        self._price = price
        self._timeout = timeout

    async def call(self, request: Request, case: Case) -> Completion:
        try:
            async with self._turn(), asyncio.timeout(self._timeout):
                return await self._complete(request)
        except CallFailure:
            raise
        except TimeoutError:
            advice = "Raise the model's timeout if it needs longer."
            failure = CallFailure("timeout", f"{self._target.name} gave no reply within {self._timeout:g} s. {advice}")
        except Exception as error:
            failure = classify(error, self._target)
        # Raised out here so that litellm's exception, which may quote the key, is not chained to it.
        raise failure

    def highest_cost(self, request: Request) -> float | None:
        if self._price is None:
            return None
        limit = self._arguments.get("max_tokens") or self._price.listed.get("max_output_tokens")
        if limit is None and self._price.output:
            return None
        return self._price.cost(most_tokens(request), limit or 0)

    def _turn(self) -> AbstractAsyncContextManager[Any]:
        """Any wait that comes before the clock starts."""
        return nullcontext()

    async def _complete(self, request: Request) -> Completion:
        signed = await self._credentials.arguments() if self._credentials else {}
        arguments = deepcopy(self._arguments) | wire.outgoing(request) | signed
        if not request.tools:  # Providers refuse these on a case that has no tools.
            arguments.pop("tool_choice", None)
            arguments.pop("parallel_tool_calls", None)
        exchange = Exchange()
        arguments["litellm_logging_obj"] = watcher(exchange, arguments["model"], arguments["messages"])
        started = time.perf_counter()
        with prepared_inline(self._target.endpoint.provider in _NEVER_WAIT_TO_PREPARE):
            response = await self._litellm.acompletion(
                **arguments, timeout=self._timeout + 1, max_retries=0, num_retries=0, drop_params=False
            )
        latency = (exchange.answered_at or time.perf_counter()) - (exchange.sent_at or started)
        completion = wire.incoming(response, exchange, latency=latency, max_tokens=arguments.get("max_tokens"))
        cost = self._price.cost_of(completion) if self._price else None
        return replace(completion, reply=replace(completion.reply, cost_usd=cost))
