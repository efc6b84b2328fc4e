"""`run.review()`: find the weak slice, read its failures and correct the grades."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from types import EllipsisType
from typing import TYPE_CHECKING

from evalkit.analysis.frames import frame
from evalkit.api.agreement import Agreement, Flicker, TriedRubrics
from evalkit.files import PathLike
from evalkit.review.blind import USUAL_SIZE
from evalkit.review.filters import Filters
from evalkit.review.flicker import judged_again
from evalkit.review.saved_view import desk_bundle, desk_text
from evalkit.review.session import ReviewSession
from evalkit.review.slices import ALL
from evalkit.runs.marking import checked_mark
from evalkit.runs.spending import check_max_cost
from evalkit.ui.render import MimeBundle
from evalkit.wording import for_terminal

if TYPE_CHECKING:
    import pandas as pd


class Review:
    """A run's failures by slice, to read and to grade. Displaying it shows the panel.

    What the panel does with a key or a click, these methods do from code.

    Example:
        >>> cases = [{"id": "q1", "input": "2 + 2?", "expected": "4", "bot": "four"}]
        >>> review = ek.run(ek.Workload("sums", cases=cases, graders=["exact"]), ek.Recorded("bot")).review(by="Ana")
        >>> review.mark("q1", True, tags=["in words"])
        >>> review.selection[["outcome", "review_tags"]].to_numpy().tolist()
        [['pass', ['in words']]]
    """

    def __init__(self, session: ReviewSession) -> None:
        self._session = session

    @property
    def selection(self) -> pd.DataFrame:
        """The rows in the panel's list, as in `run.results`, then `review_tags`, `review_note` and `disputed`.

        In a blind review it holds only the cases, the replies and your own blind grades.
        """
        return frame(self._session.selected_columns())

    def select(
        self,
        *,
        outcome: str = ALL,
        where: Mapping[str, object] | None = None,
        cause: str | None = None,
        tag: str | None = None,
        flaky: bool = False,
        unreviewed: bool = False,
        disputed: bool = False,
        search: str = "",
        unsure: bool = False,
    ) -> Review:
        """Set the list's filters, in place of those it had, and give this review back. With none, it lists every row.

        `where` names a slice, as in `{"language": "es"}`. `outcome` may also be `"not passed"`. `cause` is why a
        reply did not pass, `tag` one that people gave, and `search` text in an input, reply or note. The rest keep only
        inconsistent cases (`flaky`), or replies that are `unreviewed`, `disputed` or `unsure`.
        """
        filters = Filters(
            outcome,
            cause=cause,
            tag=tag,
            flaky=bool(flaky),
            unreviewed=bool(unreviewed),
            disputed=bool(disputed),
            search=search,
            unsure=bool(unsure),
        )
        self._session.select(filters, where)
        return self

    def mark(
        self,
        case_id: str,
        passed: bool | EllipsisType | None = ...,
        *,
        rating: float | None = None,
        attempt: int | None = None,
        note: str | None = None,
        tags: Sequence[str] | None = None,
    ) -> None:
        """As `run.mark`, under this review's name. A blind review gives a blind grade to the reply it drew."""
        self._session.mark(case_id, attempt, checked_mark(passed, rating, self._session.run.stored.scale, note, tags))

    def settle(
        self,
        case_id: str,
        passed: bool | EllipsisType = ...,
        *,
        rating: float | None = None,
        attempt: int | None = None,
        note: str | None = None,
    ) -> None:
        """Give the last word on a reply that people disagree about. Their grades stay on record."""
        self._session.settle(case_id, attempt, checked_mark(passed, rating, self._session.run.stored.scale, note, None))

    def correct_expected(self, case_id: str, expected: object) -> None:
        """Change a case's expected value in its file, and regrade without calling the tested model.

        The run that you hold becomes the regraded one, and its workload gets the corrected cases.
        """
        self._session.correct_expected(case_id, expected)

    def blind(self, n: int = USUAL_SIZE, *, seed: int = 0, balanced: bool = False) -> Review:
        """A review of `n` replies drawn at random, with every verdict hidden. Its grades overrule nothing.

        They feed `agreement()` and a judged run's `score.corrected`, and are fixed once either has been seen.
        `balanced=True` draws as many judged fails as passes, to find rare failures.
        """
        return Review(self._session.blind(n, seed, bool(balanced)))

    def try_rubrics(self, rubrics: Mapping[str, object], *, max_cost: float | None = None) -> TriedRubrics:
        """Judge only the replies that people have graded under each named rubric, to see which agrees most.

        A rubric is whatever `Judge` takes, or a whole `Judge` to try another model. The cost is printed first, and
        `max_cost` caps it, in dollars. The grades that it uses no longer count as a check of the judge.
        """
        check_max_cost(max_cost)
        return TriedRubrics(self._session.run.stored, self._session.try_rubrics(rubrics, max_cost))

    def agreement(self, person: str | None = None, other: str | None = None) -> Agreement:
        """The judge or grader against a person's blind grades: by default yours, or else the busiest blind reviewer's.

        With two names, those two people against each other.
        """
        return Agreement(self._session.desk.ledger.stored, self._session.people(person, other))

    def flicker(self, *, max_cost: float | None = None) -> Flicker:
        """Ask the judge afresh about the same replies, to tell its inconsistency from the model's.

        It costs as much as judging them did, once: the second verdicts are stored as a run of their own.
        `max_cost` caps that, in dollars.
        """
        check_max_cost(max_cost)
        return Flicker(self._session.run.stored, judged_again(self._session.run, max_cost))

    def save_sheet(self, path: PathLike) -> Path:
        """Write the selected replies to an xlsx for a colleague to grade. From a blind review, the sheet is blind.

        A sheet that someone has begun to fill in is left as it is.
        """
        return self._session.save_sheet(Path(path))

    def add_to(self, path: PathLike) -> Path:
        """Add the selected cases to a case file, new or not, with people's tags and where each came from.

        A case that is there already is not added again, and columns of old replies and results are left out.
        """
        return self._session.add_to(Path(path))

    def merge(self, path: PathLike, *, by: str | None = None) -> None:
        """Take in a colleague's sheet, or the grades in their bundle. `by` is their name, where the file has none.

        Where their grade differs from someone else's, the reply is disputed until you `settle` it.
        """
        self._session.merge(Path(path), by)

    def _ipython_display_(self) -> None:
        self._session.show()

    def _repr_mimebundle_(self, **_: object) -> MimeBundle:
        return desk_bundle(self._session.desk)

    def __repr__(self) -> str:
        return for_terminal(desk_text(self._session.desk))
