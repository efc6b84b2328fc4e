"""What the runner needs from anything that answers: a model, recorded replies or the user's app."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from evalkit.types import Case, Json, Reply, Request

DEFAULT_TIMEOUT = 300
PROVIDER_DEFAULT = "provider default"
"""How a record shows a setting that was left to the provider. None means that it was not reported."""

FailureKind: TypeAlias = Literal["setup", "rate_limit", "passing", "timeout", "case", "app"]
"""`setup` stops the run; `rate_limit`, `passing` and `timeout` are retried; `case` and `app` fail one case."""


class CallFailure(Exception):
    """One try that brought no reply. The message is safe to store: it holds no key."""

    def __init__(self, kind: FailureKind, message: str, *, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.kind = kind
        self.retry_after = retry_after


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
    extra: Json = field(default_factory=dict)
    """Whatever else was reported, such as `fingerprint`, `reasoning_tokens`, `cached_tokens`."""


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
        """All that decides a reply besides the request. It goes into reply keys and run ids."""

    def reads(self, case: Case) -> object:
        """What this responder takes from the case itself rather than from the request, for the reply's key."""
        return None

    @abstractmethod
    def describe(self) -> Json:
        """This side of the record: `model`, `endpoint`, `sampling`, `budget` and `retries`, each a dict."""

    @abstractmethod
    def connect(self, cases: Sequence[Case], requests: Sequence[Request]) -> Connection:
        """Check all that can be checked before any spend. Called in the user's thread; raises `EvalkitError`."""

    def _settings(self) -> Json:
        """Its entry in a workload file."""
        return {"name": self.name}

    def cost_of(self, completion: Completion) -> float | None:
        """A stored reply's cost at the price given now, since the price is in no key."""
        return completion.reply.cost_usd


def describe_outsider(responder: Responder, kind: str, version: str | None, reported: Json) -> Json:
    """The record for replies that evalkit did not ask a model for, where only what was `reported` is known."""
    parts = {
        "endpoint": {"provider": reported.get("provider"), "address": reported.get("endpoint")},
        "sampling": {name: reported.get(name) for name in ("temperature", "top_p", "seed")},
        "budget": {name: reported.get(name) for name in ("max_tokens", "reasoning")},
    }
    silent = [name for name, part in parts.items() if all(value is None for value in part.values())]
    if reported.get("system_prompt") is None:
        silent.append("system_prompt")
    model = {"name": responder.name, "kind": kind, "version": version, "settings": responder._settings()}
    return {"model": model | {"not_reported": silent}, **parts, "retries": {"retries": None, "timeout_s": None}}
