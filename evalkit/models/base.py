"""What the runner needs from anything that answers: a model, recorded replies or the user's app."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, Self, TypeAlias

from evalkit.models.endpoints import Endpoint
from evalkit.models.keys import HIDDEN, Secrets
from evalkit.models.prices import Price
from evalkit.schema import CallExtras, EndpointRecord, ResponderRecord
from evalkit.types import Case, Json, Reply, Request

DEFAULT_TIMEOUT = 300
PROVIDER_DEFAULT = "provider default"
"""How a record shows a setting that was left to the provider. None means that it was not reported."""

FailureKind: TypeAlias = Literal["setup", "rate_limit", "passing", "timeout", "case", "app"]
"""`setup` stops the run; `rate_limit`, `passing` and `timeout` are retried; `case` and `app` fail one case."""


class CallFailure(Exception):
    """One try that brought no reply. The message is safe to store: it holds no key.

    `settings` are those that the model refused. `may_be_billed`: the provider may have done the work all the same.
    """

    def __init__(
        self,
        kind: FailureKind,
        message: str,
        *,
        retry_after: float | None = None,
        settings: Sequence[str] = (),
        may_be_billed: bool = False,
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.retry_after = retry_after
        self.settings = tuple(settings)
        self.may_be_billed = may_be_billed or kind == "timeout"


@dataclass(frozen=True)
class Completion:
    """A reply, and what is known about the call that brought it."""

    reply: Reply
    latency_s: float | None = None
    served_model: str | None = None
    sent: Json | None = None
    """The parameters that really went out, without the messages and tool definitions."""
    time: str | None = None
    """When a reply that existed already was made."""
    extra: CallExtras = field(default_factory=lambda: CallExtras())


class Connection(ABC):
    """A responder that has passed its checks and can be called, on the runner's event loop."""

    @abstractmethod
    async def call(self, request: Request, case: Case) -> Completion:
        """Try once, within the deadline. Raises `CallFailure` and nothing else."""

    def highest_cost(self, request: Request) -> float | None:
        """The most that this call can cost in dollars, or None without a price and a token limit."""
        return None


class Responder(ABC):
    """The thing under test. Only `connect` may load litellm, so that a stored run comes back quickly."""

    name: str
    retries: int = 0
    default_concurrency: int = 1

    @property
    def reusable(self) -> bool:
        """Whether a stored reply may stand in for a new call."""
        return True

    @abstractmethod
    def identity(self) -> Json:
        """All that decides a reply besides the request. Only its hash is stored, since it may hold a key."""

    def reads(self, case: Case) -> object:
        """What this responder takes from the case itself rather than from the request, for the reply's key."""
        return None

    @abstractmethod
    def describe(self) -> ResponderRecord: ...

    @abstractmethod
    def connect(self, cases: Sequence[Case], requests: Sequence[Request]) -> Connection:
        """Check all that can be checked before any spend. Called in the user's thread; raises `EvalkitError`."""

    def file_entry(self) -> Json:
        """As a workload file writes it, but for a `token` function and any key."""
        return {"name": self.name}

    def beside(self, folder: Path | None) -> Self:
        """One that looks for keys in this folder's `.env`, unless it came from a workload file of its own."""
        return self

    def for_cases(self, cases: Sequence[Case]) -> Self:
        """One that knows the whole set from which its cases come."""
        return self

    def endpoint(self) -> Endpoint | None:
        """Where its calls go, if evalkit makes them."""
        return None

    def output_limit(self) -> int | None:
        """The most tokens that a reply may take, if that was set."""
        return None

    def token_price(self) -> Price | None:
        return None

    def cost_of(self, completion: Completion) -> float | None:
        """A stored reply's cost at the price given now, since the price is in no key."""
        return completion.reply.cost_usd


def with_keys_hidden(completion: Completion, secrets: Secrets, cases: Iterable[Case], request: Request) -> Completion:
    """Hide any key that a reply quotes, and note that, since the grader will not see it."""
    fields, extra = secrets.hide_in_answer((completion.reply.to_json(), completion.extra), cases, request)
    served, sent = secrets.hide((completion.served_model, completion.sent))
    if HIDDEN in fields["text"]:
        extra = extra | {"key_hidden": True}
    return replace(completion, reply=Reply.from_json(fields), served_model=served, sent=sent, extra=extra)


def describe_outsider(responder: Responder, kind: str, version: str | None, reported: Json) -> ResponderRecord:
    """The record for replies that evalkit did not ask a model for, where only what was `reported` is known."""
    endpoint: EndpointRecord = {"provider": reported.get("provider"), "address": reported.get("endpoint")}
    sampling = {name: reported.get(name) for name in ("temperature", "top_p", "seed")}
    budget = {name: reported.get(name) for name in ("max_tokens", "reasoning")}
    parts = {
        "endpoint": list(endpoint.values()),
        "sampling": list(sampling.values()),
        "budget": list(budget.values()),
        "system_prompt": [reported.get("system_prompt")],
    }
    return {
        "model": {
            "name": responder.name,
            "kind": kind,
            "version": version,
            "settings": responder.file_entry(),
            "not_reported": [name for name, values in parts.items() if all(value is None for value in values)],
        },
        "endpoint": endpoint,
        "sampling": sampling,
        "budget": budget,
        "retries": {"retries": None, "timeout_s": None},
    }
