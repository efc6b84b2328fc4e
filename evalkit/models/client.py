"""One try at one call, through litellm."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from copy import deepcopy
from dataclasses import replace
from itertools import chain
from typing import Any

from evalkit.models import wire
from evalkit.models.abilities import ROOM_TO_THINK
from evalkit.models.base import CallFailure, Completion, Connection, with_keys_hidden
from evalkit.models.credentials import Credentials
from evalkit.models.endpoints import Endpoint
from evalkit.models.failures import Target, classify
from evalkit.models.fault_evidence import Evidence
from evalkit.models.keys import Secrets, redact
from evalkit.models.library import Exchange, load_litellm, watcher
from evalkit.models.loop import prepared_inline
from evalkit.models.prices import most_tokens
from evalkit.models.raw_reply import NO_CHOICES, RawReply
from evalkit.models.spec import ModelSpec
from evalkit.types import Case, Json, Reply, Request

# Other providers may fetch a token or an image while their request is built.
_NEVER_WAIT_TO_PREPARE = ("openai", "hosted_vllm")


class Client(Connection):
    """`arguments` are litellm's, without the messages and the credentials."""

    def __init__(
        self,
        spec: ModelSpec,
        endpoint: Endpoint,
        arguments: Json,
        credentials: Credentials | None,
        cases: Sequence[Case],
    ) -> None:
        self._litellm = load_litellm()
        self._target = Target(spec.name, endpoint, tuple(spec.decoding), tuple(spec.settings.get("extra_body", ())))
        self._max_tokens = spec.max_tokens
        self._cases = cases
        self._arguments = arguments
        self._credentials = credentials
        self._price = spec.price()
        self._timeout = spec.timeout
        self._secrets = Secrets()

    async def call(self, request: Request, case: Case) -> Completion:
        try:
            async with self._turn(), asyncio.timeout(self._timeout):
                completion = await self._complete(request)
            return with_keys_hidden(completion, self._secrets, chain([case], self._cases), request)
        except CallFailure:
            raise
        except TimeoutError:
            advice = "Raise the model's timeout if it needs longer."
            failure = CallFailure("timeout", f"{self._target.name} gave no reply within {self._timeout:g} s. {advice}")
        except Exception as error:
            evidence = Evidence.of(error)
            if evidence.is_blocked_prompt:  # Some providers say the same in an ordinary reply.
                return Completion(Reply("", finish_reason="content_filter"), extra={"blocked": evidence.said})
            failure = classify(evidence, self._target)
        # Raised out here so that litellm's exception, which may quote the key, is not chained to it.
        raise failure

    def highest_cost(self, request: Request) -> float | None:
        if self._price is None:
            return None
        listing = self._price.listing
        limit = self._max_tokens or (listing.max_output_tokens if listing else None)
        if limit is None and self._price.output:
            return None
        unlimited_thinking = ROOM_TO_THINK if self._target.endpoint.provider in wire.THINKING_BEYOND_LIMIT else 0
        return self._price.highest_cost(most_tokens(request), (limit or 0) + unlimited_thinking)

    def _turn(self) -> AbstractAsyncContextManager[Any]:
        """Any wait that comes before the clock starts."""
        return nullcontext()

    async def _complete(self, request: Request) -> Completion:
        signed = await self._credentials.arguments() if self._credentials else {}
        provider = self._target.endpoint.provider
        arguments = deepcopy(self._arguments) | wire.outgoing(request, provider) | signed
        if not request.tools:  # Providers refuse these on a case that has no tools.
            arguments.pop("tool_choice", None)
            arguments.pop("parallel_tool_calls", None)
        exchange = Exchange()
        arguments["litellm_logging_obj"] = watcher(exchange, arguments["model"], arguments["messages"])
        started = time.perf_counter()
        with prepared_inline(provider in _NEVER_WAIT_TO_PREPARE):
            response = await self._litellm.acompletion(
                **arguments, timeout=self._timeout + 1, max_retries=0, num_retries=0, drop_params=False
            )
        latency = (exchange.answered_at or time.perf_counter()) - (exchange.sent_at or started)
        raw = RawReply.of(exchange.response)
        if fault := raw.fault or (None if response.choices else NO_CHOICES):
            message = f"The call to {self._target.name} failed: {redact(fault)}"
            raise CallFailure("passing", message, may_be_billed=True)
        completion = wire.incoming(response, raw, exchange.body, latency=latency, provider=provider)
        cost = self._price.cost_of(completion.reply, completion.extra) if self._price else None
        return replace(completion, reply=replace(completion.reply, cost_usd=cost))
