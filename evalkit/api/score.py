"""`run.score`."""

from collections.abc import Sequence

from evalkit.analysis.reference import run_reference
from evalkit.analysis.rows import Row
from evalkit.analysis.score import expectation, headline, score_of
from evalkit.runs.stored import StoredRun
from evalkit.types import Json
from evalkit.ui.render import View, render


class Score(View):
    """`passed` of `total` attempts, where `total` is `cases` × `attempts`.

    `value` is the pass rate from 0 to 1, and `low` and `high` bound its 95% interval.
    All three are None while a row is pending, or when no call succeeded.
    """

    def __init__(self, stored: StoredRun, rows: Sequence[Row]) -> None:
        self._score = score = score_of(rows)
        self._reference = run_reference(stored, score)
        self._expectation = expectation(score, rows)
        self.passed: int = score["passed"]
        self.total: int = score["total"]
        self.cases: int = score["cases"]
        self.attempts: int = score["attempts"]
        self.value: float | None = score["value"]
        self.low: float | None = score["low"]
        self.high: float | None = score["high"]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Score) and self._score == other._score

    def __hash__(self) -> int:
        return hash((self.passed, self.total))

    def _html(self) -> str:
        words = {"headline": headline(self._score), "expectation": self._expectation}
        return render("card/score.html", score=self._score, id=self._reference["id"], **words)

    def _text(self) -> str:
        return f"{headline(self._score)}. {self._expectation}"

    def _data(self) -> Json:
        return {"view": "score", "runs": [self._reference]}
