"""`tiebreak`: which of two runs is better, on cases that have no expected answers."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

from evalkit.api.cases import Cases
from evalkit.api.decision import Decision, as_run
from evalkit.api.result import Run, state_of
from evalkit.comparison.figures import GapFigures
from evalkit.comparison.tiebreak.session import TiebreakSession
from evalkit.comparison.tiebreak.state import ShownTiebreak, TiebreakState
from evalkit.files import PathLike
from evalkit.progress.line import in_notebook

if TYPE_CHECKING:
    from evalkit.comparison.tiebreak.widget import TiebreakWidget


def tiebreak(a: Run | PathLike, b: Run | PathLike, grader: Any, *, n: int = 20, seed: int = 0) -> Tiebreak:
    """Draw `n` cases on which two runs' answers differ, to be given their right answers. It makes no call.

    `grader` only reads the answers: label, choice, number, exact or fields.

    Example:
        >>> cases = [{"id": f"q{n}", "input": f"{n} + 1?", "old": str(n + n % 2), "new": str(n + 1)} for n in range(40)]
        >>> old, new = (ek.run(ek.Workload("sums", cases=cases), ek.Recorded(name)) for name in ("old", "new"))
        >>> result = ek.tiebreak(old, new, "number", n=10)
        >>> for case_id in result.case_ids:
        ...     result.answer(case_id, int(case_id[1:]) + 1)
        >>> result.difference, result.winner
        (0.5, 'b')
    """
    return Tiebreak(TiebreakSession([state_of(as_run(run, "tiebreak")) for run in (a, b)], grader, n, seed))


class Tiebreak(Decision[ShownTiebreak]):
    """Displaying it asks for each right answer, and then shows the verdict. Only whole batches count."""

    def __init__(self, session: TiebreakSession) -> None:
        self._session = session
        self._widget: TiebreakWidget | None = None

    @property
    def case_ids(self) -> list[str]:
        """The cases drawn so far, answered or not."""
        return [one.case.id for one in self._session.drawn()]

    def answer(self, case_id: str, expected: Any) -> None:
        """Save a case's right answer. `""` says that it has none, and None withdraws an answer."""
        self._session.answer(case_id, expected)
        self._redraw()

    def more(self) -> Tiebreak:
        """Draw another batch, and give this tiebreak back."""
        self._session.more()
        self._redraw()
        return self

    @property
    def difference(self) -> float | None:
        """B's pass rate minus A's over all the cases. None until the first batch is answered."""
        return self._gap["difference"] if self._gap else None

    @property
    def low(self) -> float | None:
        """The lower end of the difference's likely range."""
        return self._gap["low"] if self._gap else None

    @property
    def high(self) -> float | None:
        """The upper end of the difference's likely range."""
        return self._gap["high"] if self._gap else None

    @property
    def winner(self) -> Literal["a", "b"] | None:
        """The better run: "a" or "b", or None where the evidence names neither."""
        return self._state.summary["figures"]["winner"]

    @property
    def cases(self) -> Cases:
        """Those that were given a right answer, marked as chosen for being hard. Keep them with `.save(path)`."""
        return Cases(self._session.cases())

    @property
    def _state(self) -> TiebreakState:  # type: ignore[override]
        return self._session.state()

    @property
    def _gap(self) -> GapFigures | None:
        return self._state.summary["figures"]["gap"]

    def _redraw(self) -> None:
        if self._widget:
            self._widget.redraw()

    def _ipython_display_(self) -> None:
        if not in_notebook():
            print(self)
            return
        from evalkit.comparison.tiebreak.widget import TiebreakWidget

        self._widget = self._widget or TiebreakWidget(self._session)
        self._widget.live.show()
