"""What runs that go on side by side must share: each model's limits, and calls that several of them need."""

import asyncio
import threading
from collections import defaultdict
from dataclasses import dataclass, field

from evalkit.models.base import Responder
from evalkit.models.recorded import Recorded
from evalkit.runs.pacing import Pacer
from evalkit.schema import CallLine


@dataclass
class Lane:
    """The way to one model at one address, whatever its settings."""

    pacer: Pacer = field(default_factory=Pacer)
    connecting: threading.Lock = field(default_factory=threading.Lock)
    """A download or a sign-in happens once."""
    _limits: dict[str, asyncio.Semaphore] = field(default_factory=dict)

    def limit(self, on: str, size: int) -> asyncio.Semaphore:
        """The first to ask sets the size."""
        return self._limits.setdefault(on, asyncio.Semaphore(size))


class Traffic:
    def __init__(self, concurrency: int | None = None, *, stored_only: bool = False) -> None:
        """`concurrency` is every model's limit. Without it each has its own."""
        self.asking: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        """By a side call's key, held while it is made."""
        self.starting = asyncio.Lock()
        """Held while a worker starts, so that those of all the runs start one by one."""
        self.answered: dict[str, CallLine] = {}
        """Side calls just made, by key, so that the same reply gets one verdict in every run."""
        self._concurrency, self._stored_only = concurrency, stored_only
        self._lanes: dict[tuple[str, str | None], Lane] = {}
        self._known: dict[int, tuple[Responder, Lane]] = {}
        """By `id`, since an address is slow to work out. Holding the responder keeps its `id` its own."""

    def lane(self, responder: Responder) -> Lane:
        if (known := self._known.get(id(responder))) is None:
            endpoint = responder.endpoint()
            lane = self._lanes.setdefault((responder.name, endpoint.address if endpoint else None), Lane())
            known = self._known[id(responder)] = responder, lane
        return known[1]

    def allows(self, responder: Responder) -> bool:
        return not self._stored_only or isinstance(responder, Recorded)

    def size(self, responder: Responder) -> int:
        return self._concurrency or responder.default_concurrency
