"""`Claim`: weighing a score that a vendor or a paper published."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Self

from evalkit.claims.assessment import interval, weigh
from evalkit.claims.file import ClaimFile
from evalkit.claims.statement import Statement, refuse_unknown
from evalkit.claims.view import STYLES, SideBySide, claim_html, claim_text, file_html, file_text
from evalkit.errors import EvalkitError
from evalkit.files import PathLike
from evalkit.progress.line import in_notebook
from evalkit.ui.render import View

if TYPE_CHECKING:
    from evalkit.claims.form import ClaimPanel


class Claim(Statement, View):
    """A published score. Give what its source states and leave out the rest; displaying it shows what is hidden.

    - The score: `model`, `benchmark`, `score` (0.92 or "92%"), `cases`, `metric`, `k` and `source`.
    - The three questions: the benchmark's `version`; `run_by` and `first_party` (did they build the model?); and the
      model settings, as `sampling` and `budget`.
    - The other run details, as text or True: `model_version`, `endpoint`, `time`, `system_prompt`, `harness` (the
      prompt and tools), `retries`, `graders` and `usage`.
    - True or False: `contamination_addressed`, `saturation_addressed`, `fair_baseline`, `like_my_task`,
      `failures_shown` and `cost_shown`.

    Example:
        >>> claim = ek.Claim("Heron 2", "DeskBench", "92%", cases=50, version="v2")
        >>> claim.verdict, round(claim.low, 2), round(claim.high, 2)
        ('a lead at most', 0.81, 0.97)
    """

    _styles = ("claims/claim.css",)

    def __new__(cls, *_: object, **stated: object) -> Self:
        refuse_unknown(stated)
        return super().__new__(cls)

    @property
    def verdict(self) -> str:
        """`reproducible`, `useful for a shortlist`, `a lead at most` or `skip it`, for three answers down to none."""
        return weigh(self).verdict

    @property
    def low(self) -> float | None:
        """The low end of the likely range. None without `cases`, or if the score is not a share of them."""
        return found.low if (found := interval(self)) else None

    @property
    def high(self) -> float | None:
        """The high end of the likely range."""
        return found.high if (found := interval(self)) else None

    @property
    def hidden_inputs(self) -> list[str]:
        """The parts of the setup that are hidden, in whole or in part."""
        return weigh(self).hidden_inputs

    @property
    def hidden_values(self) -> list[str]:
        """The run details that are hidden, by their keys in a run's record."""
        return weigh(self).hidden_values

    @property
    def questions(self) -> list[str]:
        """What to ask whoever published it, the most telling first."""
        return weigh(self).questions

    @staticmethod
    def form(path: PathLike) -> ClaimForm:
        """A form that edits one claim in a YAML file, which the first edit creates. Its `.claim` is that claim.

        Example:
            >>> ek.Claim.form("heron.yaml").claim.verdict
            'skip it'
        """
        if not isinstance(path, str | Path) or Path(path).suffix.lower() not in (".yaml", ".yml"):
            raise EvalkitError("Give the form a file name that ends in .yaml, as in ek.Claim.form('heron.yaml').")
        return ClaimForm(ClaimFile(Path(path).expanduser().absolute()))

    @staticmethod
    def side_by_side(claims: Iterable[Claim]) -> View:
        """A table for each benchmark, version and metric, with first- and third-party scores apart.

        Example:
            >>> claims = [ek.Claim("Heron 2", "DeskBench", 0.92), ek.Claim("Otter", "SumBench", 0.71)]
            >>> table = ek.Claim.side_by_side(claims)
        """
        found = list(claims) if isinstance(claims, Iterable) else []
        if not found or not all(isinstance(claim, Claim) for claim in found):
            raise EvalkitError(
                "Give a list of claims, as in ek.Claim.side_by_side([first, second]). "
                "For a form, use its .claim; for your own runs, use ek.compare."
            )
        return SideBySide(found)

    def _html(self) -> str:
        return claim_html(weigh(self))

    def _text(self) -> str:
        return claim_text(weigh(self))


class ClaimForm(View):
    """The form over a claim's file. Every change is saved at once."""

    _styles = STYLES

    def __init__(self, file: ClaimFile) -> None:
        self._file = file
        self._panel: ClaimPanel | None = None

    @property
    def claim(self) -> Claim:
        """The claim as the file has it now."""
        if self._panel:
            self._panel.catch_up()
        return Claim(**asdict(self._file.statement()))

    def _html(self) -> str:
        return file_html(self._file)

    def _text(self) -> str:
        return file_text(self._file)

    def _form(self) -> ClaimPanel:
        from evalkit.claims.form import ClaimPanel

        self._panel = self._panel or ClaimPanel(self._file)
        return self._panel

    def _ipython_display_(self) -> None:
        if in_notebook():
            self._form().show()
        else:
            print(repr(self))
