"""What a comparison and a ranking share: taking runs, and being saved as a file."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from os import PathLike as OsPathLike
from pathlib import Path

from evalkit.analysis.pairing import Side
from evalkit.analysis.rows import reviewed_rows
from evalkit.api.loading import load_run
from evalkit.api.result import Run
from evalkit.errors import EvalkitError
from evalkit.evidence.frozen_run import freeze_all
from evalkit.evidence.redact.columns import Withhold
from evalkit.evidence.redact.local_details import clean_all
from evalkit.files import PathLike, json_bytes, write_atomically
from evalkit.runs.store import resolve_runs_dir
from evalkit.types import Json
from evalkit.ui.page import page
from evalkit.ui.render import View
from evalkit.ui.tables import Block, as_markdown, as_plain_text


def as_run(value: object, function: str) -> Run:
    """A run, or the one at a path, or the one with this id in `runs/`."""
    if isinstance(value, Run):
        return value
    if isinstance(value, str | OsPathLike):
        stored = resolve_runs_dir(None) / value
        return load_run(stored if stored.exists() and not Path(value).exists() else value)
    raise EvalkitError(f"ek.{function} takes runs, from ek.run or ek.load_run, not a {type(value).__name__}.")


def side_of(run: Run) -> Side:
    return Side(run._stored, run._rows())


class Decision(View):
    """A view of several runs, made from one plain summary."""

    _styles = ("comparison/comparison.css",)
    _sides: Sequence[Side]

    @property
    @abstractmethod
    def _summary(self) -> Json: ...

    @property
    def verdict(self) -> str:
        """The finding in plain words, ready to paste."""
        return str(self._summary["verdict"])

    def export(self, path: PathLike) -> Path:
        """Save as a page that stands alone (`.html`), as Markdown (`.md`) or as data (`.json`).

        It counts people's grades as they stand now, and leaves out the text of held-out cases.
        To let someone recheck the figures, export the runs too.
        """
        target = Path(path).expanduser()
        kind = target.suffix.lower()
        if kind not in (".html", ".md", ".json"):
            raise EvalkitError(f"Name a file that ends in .html, .md or .json, not '{target.name}'.")
        frozen = freeze_all([side.stored for side in self._sides], Withhold())
        sides = [Side(stored, reviewed_rows(stored, stored.reviews)) for stored in frozen]
        summary = clean_all(self._summarise(sides))
        if kind == ".json":
            content = json_bytes(summary, indent=2)
        elif kind == ".md":
            content = as_markdown(self._blocks(summary)).encode("utf-8", "replace")
        else:
            title = f"{summary['workload']}: {summary['headline']}"
            content = page(title, self._fragment(summary, folded=False), self._styles).encode("utf-8")
        write_atomically(target, content)
        return target

    @abstractmethod
    def _summarise(self, sides: Sequence[Side]) -> Json: ...

    @staticmethod
    @abstractmethod
    def _fragment(summary: Json, *, folded: bool = True) -> str: ...

    @staticmethod
    @abstractmethod
    def _blocks(summary: Json) -> Iterable[Block]: ...

    def _html(self) -> str:
        return self._fragment(self._summary)

    def _text(self) -> str:
        return as_plain_text(self._blocks(self._summary))
