"""`run.score`."""

from collections.abc import Sequence

from evalkit.analysis.corrected import corrected_estimate
from evalkit.analysis.estimates import estimate_of
from evalkit.analysis.rows import Row
from evalkit.card.score import ScoreView
from evalkit.runs.stored import StoredRun


class Score(ScoreView):
    """`passed` of `total` attempts, where `total` is `cases` × `attempts`.

    `value` is the pass rate from 0 to 1, and `low` and `high` bound its likely range, a 95% interval.
    All three are None while a row is pending, or when no call succeeded.
    `unsure` counts the grades that a careful person might give otherwise, and that nobody has yet checked.
    `rating` is the mean rating, with its `value`, `low` and `high`. It is None without a scale, or with no result.
    `corrected` is the share that people would pass, in a judged run with ten or more blind grades. Otherwise None.
    """

    def __init__(self, stored: StoredRun, rows: Sequence[Row]) -> None:
        super().__init__(stored, rows)
        score = self._score
        self.passed, self.total = score["passed"], score["total"]
        self.cases, self.attempts = score["cases"], score["attempts"]
        self.value, self.low, self.high = score["value"], score["low"], score["high"]
        self.unsure = score.get("unsure", 0)
        self.rating = estimate_of(score.get("rating"))
        self.corrected = corrected_estimate(score)
