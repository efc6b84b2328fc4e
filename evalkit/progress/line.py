"""Live progress: one line that updates in a notebook or a terminal, and stays as a receipt."""

import math
import sys
import time
from typing import TYPE_CHECKING

from evalkit.runs.progress import GETTING_READY, Progress
from evalkit.ui.render import RECEIPT, render, static_bundle
from evalkit.wording import count, duration, for_terminal, money

if TYPE_CHECKING:
    from IPython.display import DisplayHandle

_LIVE_EVERY_S, _LOG_EVERY_S = 0.25, 10.0


def in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and getattr(ipython.get_ipython(), "kernel", None) is not None


def tell(receipt: str) -> None:
    """Say what was done. A script keeps its standard output for its own results."""
    if receipt and in_notebook():
        from IPython.display import display

        display({"text/plain": for_terminal(receipt)}, raw=True, metadata=RECEIPT)
    elif receipt:
        print(for_terminal(receipt), file=sys.stderr)


class ProgressLine:
    """Call it with a `Progress` as often as you like, then `finish` it. `graded=False` leaves out the passes."""

    def __init__(self, title: str, *, graded: bool = True) -> None:
        self._title = title
        self._graded = graded
        self._notebook = in_notebook()
        self._terminal = not self._notebook and sys.stderr is not None and sys.stderr.isatty()
        self._every = _LIVE_EVERY_S if self._notebook or self._terminal else _LOG_EVERY_S
        self._shown_at = time.monotonic()
        self._status = ""
        self._handle: DisplayHandle | None = None
        self._width = 0

    def __call__(self, progress: Progress) -> None:
        waiting_anew = progress.status not in ("", self._status)
        if waiting_anew or time.monotonic() - self._shown_at >= self._every:
            self._status, self._shown_at = progress.status, time.monotonic()
            self._show(f"{self._title}: {progress.status or self._counts(progress)}", progress)

    def finish(self, receipt: str) -> None:
        self._show(receipt, None)

    def _counts(self, progress: Progress) -> str:
        parts = [
            f"{progress.done:,} of {progress.total:,} done",
            f"{progress.passed:,} passed" if self._graded else "",
            count(progress.errors, "error"),
            count(progress.retries, "retry", "retries") if progress.retries else "",
            spend(progress) if progress.calls else "",
            f"about {_roughly(left)} left" if (left := progress.seconds_left) else "",
        ]
        return ", ".join(filter(None, parts))

    def _show(self, text: str, progress: Progress | None) -> None:
        if self._notebook:
            from IPython.display import display

            bundle = static_bundle(render("progress/progress.html", text=text, progress=progress), text)
            if self._handle is None:
                self._handle = display(bundle, raw=True, metadata=RECEIPT, display_id=True)
            else:
                self._handle.update(bundle, raw=True, metadata=RECEIPT)
        elif self._terminal:
            print(
                f"\r{for_terminal(text).ljust(self._width)}", end="" if progress else "\n", file=sys.stderr, flush=True
            )
            self._width = len(text)
        elif progress is None or progress.status != GETTING_READY:
            print(for_terminal(text), file=sys.stderr, flush=True)


def spend(progress: Progress) -> str:
    return "cost unknown" if progress.spent_usd is None else f"{money(progress.spent_usd)} spent"


def _roughly(seconds: float) -> str:
    return f"{math.ceil(seconds)} s" if seconds < 10 else duration(seconds)
