"""A tiebreak as it stands: shown, exported, and drawn again from a shared notebook."""

from collections.abc import Iterable, Sequence

from typing_extensions import TypedDict

from evalkit.analysis.pairing import Side
from evalkit.analysis.reference import run_reference
from evalkit.analysis.score import score_of
from evalkit.comparison.decision import DecisionState
from evalkit.comparison.tiebreak.draw import Draw
from evalkit.comparison.tiebreak.summary import TiebreakFigures, TiebreakSummary, tiebreak_summary
from evalkit.graders.registry import from_record
from evalkit.schema import TiebreakOptions
from evalkit.types import as_text
from evalkit.ui.render import ViewData, render
from evalkit.ui.tables import Block, Heading

_AS_GIVEN = "The right answers in a tiebreak, which count as a person gave them."
_NOT_READ_AGAIN = "Which run was right in a tiebreak: its text is withheld, or another version of the grader read it."


class TiebreakData(ViewData, TiebreakFigures):
    verdict: str


class SettledLine(TypedDict):
    case_id: str
    input: str
    expected: str
    given: list[str | None]
    right: list[bool]


class ShownTiebreak(TiebreakSummary):
    settled: list[SettledLine]


class TiebreakState(DecisionState[ShownTiebreak]):
    def __init__(self, sides: Sequence[Side], options: TiebreakOptions, draw: Draw | None) -> None:
        """Without a `draw`, the counts in `options` are taken as they are."""
        self.sides, self._options, self._draw = sides, options, draw
        counts = options["counts"]
        summary = tiebreak_summary(sides, counts, options["n"])
        # Which run gave what stays hidden until a batch is done.
        pairs = zip(draw.differing if draw else (), counts["drawn"][: summary["figures"]["counted"]], strict=False)
        settled: list[SettledLine] = [
            {
                "case_id": one.case.id,
                "input": one.case.input_text,
                "expected": as_text(options["answers"][one.case.id]),
                "given": [as_text(answer.cell) if answer else None for answer in one.answers],
                "right": [outcome["a"], outcome["b"]],
            }
            for one, outcome in pairs
            if outcome
        ]
        self._summary: ShownTiebreak = {**summary, "settled": settled}

    @property
    def summary(self) -> ShownTiebreak:
        return self._summary

    def data(self) -> TiebreakData:
        return {
            "view": "tiebreak",
            "runs": [run_reference(side.stored, score_of(side.rows)) for side in self.sides],
            "options": self._options,
            "on_trust": [_AS_GIVEN] if self._draw else [_AS_GIVEN, _NOT_READ_AGAIN],
            "verdict": self.summary["verdict"],
            **self.summary["figures"],
        }

    def _for_export(self, sides: Sequence[Side]) -> tuple[ShownTiebreak, None]:
        return from_exports(sides, self._options).summary, None

    @staticmethod
    def _fragment(summary: ShownTiebreak, *, folded: bool) -> str:
        return render("comparison/tiebreak.html", tiebreak=summary, folded=folded)

    @staticmethod
    def _blocks(summary: ShownTiebreak) -> Iterable[Block]:
        title = Heading(f"Tiebreak on {summary['workload']}")
        return [title, summary["verdict"], *(f"Note: {note}" for note in summary["notes"])]


def from_exports(sides: Sequence[Side], options: TiebreakOptions) -> TiebreakState:
    """Reads the replies again where they are whole and the grader is the same, since both decide what was drawn."""
    grader = from_record(options["grader"])
    if any(side.stored.record["export"]["withheld"] for side in sides):
        # The answers and the labels may be just the text that is withheld.
        return TiebreakState(sides, {**options, "answers": {}, "grader": {**options["grader"], "options": {}}}, None)
    if grader.version != options["grader"]["version"]:
        return TiebreakState(sides, options, None)
    draw = Draw(sides, grader, options["seed"])
    counts = draw.counts(options["answers"], len(options["counts"]["drawn"]))
    return TiebreakState(sides, {**options, "counts": counts}, draw)
