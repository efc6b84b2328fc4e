"""A run's score by itself: the headline and its interval."""

from collections.abc import Sequence
from functools import cached_property

from evalkit.analysis.doubts import Doubts, doubt_sentences, doubts_of
from evalkit.analysis.rating_words import rating_sentences
from evalkit.analysis.reference import run_reference
from evalkit.analysis.rows import Row
from evalkit.analysis.score import expectation, headline, score_of
from evalkit.runs.stored import StoredRun
from evalkit.schema import ScoreRecord
from evalkit.ui.render import View, ViewData, figures_in, render


class ScoreData(ViewData):
    score: ScoreRecord
    doubts: object


class ScoreView(View):
    def __init__(self, stored: StoredRun, rows: Sequence[Row]) -> None:
        self._stored, self._rows = stored, rows
        self._score = score_of(rows)
        self._reference = run_reference(stored, self._score)
        self._expectation = expectation(self._score, rows)

    @cached_property
    def _doubts(self) -> Doubts:
        """Not until it is shown, since a judge's check may have to be looked for in other runs."""
        return doubts_of(self._stored, self._rows)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ScoreView) and self._score == other._score

    def __hash__(self) -> int:
        return hash((self._score["passed"], self._score["total"]))

    def _html(self) -> str:
        words = {"headline": headline(self._score), "expectation": self._expectation}
        return render(
            "card/score.html",
            score=self._score,
            scale=self._stored.scale and self._stored.scale.to_json(),
            id=self._reference["id"],
            doubts=doubt_sentences(self._doubts),
            **words,
        )

    def _text(self) -> str:
        beside = [*doubt_sentences(self._doubts), *rating_sentences(self._score.get("rating"))]
        return " ".join([f"{headline(self._score)}.", self._expectation, *beside])

    def _data(self) -> ScoreData:
        return {"view": "score", "runs": [self._reference], "score": self._score, "doubts": figures_in(self._doubts)}
