"""What a comparison and a ranking share: taking runs, a verdict, and being saved as a file."""

from collections.abc import Sequence
from os import PathLike as OsPathLike
from pathlib import Path
from typing import Generic

from evalkit.analysis.pairing import Side, side_of
from evalkit.api.loading import load_run
from evalkit.api.result import Run, state_of
from evalkit.comparison.decision import STYLES, DecisionState, Summary
from evalkit.errors import EvalkitError
from evalkit.evidence.outgoing import tell_what_is_left
from evalkit.evidence.redact.options import Withhold
from evalkit.files import PathLike
from evalkit.runs.store import resolve_runs_dir
from evalkit.ui.render import View, ViewData


def as_run(value: object, function: str) -> Run:
    """A run, or the one at a path, or the one with this id in `runs/`."""
    if isinstance(value, Run):
        return value
    if isinstance(value, str | OsPathLike):
        stored = resolve_runs_dir(None) / value
        return load_run(stored if stored.exists() and not Path(value).exists() else value)
    raise EvalkitError(f"ek.{function} takes runs, from ek.run or ek.load_run, not a {type(value).__name__}.")


def as_side(value: object, function: str) -> Side:
    return side_of(state_of(as_run(value, function)).to_show())


class Decision(View, Generic[Summary]):
    _styles = STYLES
    _state: DecisionState[Summary]

    @property
    def verdict(self) -> str:
        """The finding in plain words, ready to paste."""
        return self._state.summary["verdict"]

    def export(
        self, path: PathLike, *, redact: Sequence[str] = (), holdout: bool = False, scores_only: bool = False
    ) -> Path:
        """Save as a page that stands alone (`.html`), as Markdown (`.md`) or as data (`.json`).

        It counts people's grades as they stand now. `redact`, `holdout` and `scores_only` work as in `Run.export`.
        To let someone recheck the figures, export the runs too.
        """
        tell_what_is_left(self._state.export(path, Withhold(redact, holdout, scores_only)))
        return Path(path).expanduser()

    def _html(self) -> str:
        return self._state.html()

    def _text(self) -> str:
        return self._state.text()

    def _data(self) -> ViewData:
        return self._state.data()
