"""What the runner tells whoever is watching."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeAlias

GETTING_READY = "getting ready"


@dataclass
class Progress:
    """Counts for one run. The event loop writes them and the user's thread reads them."""

    total: int
    done: int = 0
    passed: int = 0
    errors: int = 0
    reused: int = 0
    """Replies that were stored already, here or in another run."""
    calls: int = 0
    retries: int = 0
    spent_usd: float | None = 0.0
    """New spend, or None once a call of unknown cost has been made."""
    status: str = ""
    """What the run is waiting for, when that is not simply replies."""
    started: float = field(default_factory=time.monotonic)

    @property
    def seconds_left(self) -> float | None:
        new = self.done - self.reused
        return (time.monotonic() - self.started) / new * (self.total - self.done) if new > 0 else None


Watcher: TypeAlias = Callable[[Progress], None]
