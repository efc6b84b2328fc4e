"""The runs of a form's file: those that are stored, and those under way. Views listen to it."""

import math
import threading
from collections.abc import Callable

from evalkit.errors import EvalkitError
from evalkit.progress.batch import Batch
from evalkit.progress.forecast import BatchForecast

_TICK_S = 0.4
_MARGIN = 1.25


class FormRuns:
    def __init__(self, plan: Callable[[], Batch], has_stored: Callable[[], bool]) -> None:
        """`plan` gives every prompt on every model as the file now stands, or raises what is in the way."""
        self.plan, self._has_stored = plan, has_stored
        self.batch: Batch | None = None
        """The one whose results are on show."""
        self.latest: Batch | None = None
        """The one last started, which may be a confirmation on the held-out cases."""
        self.problem: str | None = None
        """Why there is no `batch`."""
        self.is_on_show = False
        """Whether a view of the results listens. Without one, the form gives the scores itself."""
        self.listeners: list[Callable[[], None]] = []
        self.watching: threading.Thread | None = None

    @property
    def running(self) -> bool:
        return self.latest is not None and self.latest.running

    def load(self) -> None:
        """Show what is stored for the file as it now stands. It makes no call."""
        # Planning fetches the built-in model, which should wait until it is asked for.
        if not self.running and self._has_stored():
            try:
                batch = self.plan()
                batch.load()
                self.batch, self.problem = batch, None
            except EvalkitError as error:
                self.batch, self.problem = None, str(error)
        self._tell()

    def refresh(self) -> None:
        """Load again, if results are on show."""
        if self.batch or self.is_on_show:
            self.load()

    def start(self, batch: Batch, max_cost: float | None) -> None:
        if self.running:
            raise EvalkitError("A run is under way. Wait for it, or press Stop.")
        batch.start(max_cost)
        self.latest = batch
        if not batch.options.holdout:
            self.batch, self.problem = batch, None
        self._tell()
        self.watching = threading.Thread(target=self._watch, args=(batch,), name="evalkit-form", daemon=True)
        self.watching.start()

    def stop(self) -> None:
        if self.latest:
            self.latest.stop()

    def _watch(self, batch: Batch) -> None:
        while not batch.wait(_TICK_S):
            self._tell()
        self._tell()

    def _tell(self) -> None:
        for listener in self.listeners:
            listener()


def usual_cap(forecast: BatchForecast) -> float | None:
    """A little over the most that the calls should cost, in whole cents. None where that is nothing, or unknown."""
    return math.ceil(forecast.most_usd * _MARGIN * 100) / 100 if forecast.most_usd else None
