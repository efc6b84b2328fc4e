"""Model-written cases, kept in a file of their own where a person can edit them and say which to use."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from evalkit.api.cases import Cases, load_cases
from evalkit.files import PathLike, shown_path
from evalkit.probes.draft_file import HARDER, WRITTEN_BY, DraftFile
from evalkit.types import Case, as_text
from evalkit.ui.render import View, render
from evalkit.wording import count, listing

if TYPE_CHECKING:
    import pandas as pd

    from evalkit.editor.widget import CaseEditor

_ROWS_SHOWN = 8


class Draft(View):
    """Model-written cases in a file at `path`. Only the rows with yes under `use` are ever run or added to a set.

    Edit the file in a spreadsheet or with `edit()`: it is read afresh at each use, and no row in it is overwritten.
    """

    def __init__(self, path: PathLike) -> None:
        self.path = DraftFile(path).path

    def to_frame(self) -> pd.DataFrame:
        """The file's rows, as they now stand."""
        return DraftFile(self.path).read().to_frame()

    def edit(self) -> CaseEditor[Cases]:
        """A grid over the file, for the notebook."""
        return DraftFile(self.path).read().edit()

    def accept(self, ids: str | Iterable[str]) -> Draft:
        """Put yes under `use` for the rows with these ids, once you have checked their text and expected answer."""
        DraftFile(self.path).accept(ids)
        return self

    def added_to(self, cases: object) -> Cases:
        """The cases and the rows in use, marked under `written_by`. A row takes its other columns from its source."""
        return DraftFile(self.path).added_to(load_cases(cases))

    def _html(self) -> str:
        return render("probes/draft.html", draft=_summary(DraftFile(self.path)))

    def _text(self) -> str:
        draft = _summary(DraftFile(self.path))
        return " ".join([f"{draft.headline}.", draft.advice, *draft.notes])


@dataclass(frozen=True)
class _ShownRow:
    id: str
    original: str
    input: str
    note: str
    expected: str
    use: bool


@dataclass(frozen=True)
class _DraftSummary:
    headline: str
    written_by: str
    advice: str
    notes: Sequence[str]
    rows: Sequence[_ShownRow]
    more: int


def _summary(file: DraftFile) -> _DraftSummary:
    rows = file.read()
    used = [file.is_used(row) for row in rows]
    held_back = sum(bool(row.get("note")) and not use for row, use in zip(rows, used, strict=True))
    advice = f"Read them before you rely on them. Edit them, and the 'use' column, in {shown_path(file.path)}"
    labelled = any(row.get("kind") == HARDER for row in rows)
    return _DraftSummary(
        headline=f"{count(len(rows), 'model-written case')}, {sum(used):,} in use",
        written_by=listing(dict.fromkeys(as_text(row.get(WRITTEN_BY)) for row in rows)),
        advice=f"{advice} or with .edit()." + " The expected answers are model-written too." * labelled,
        notes=[f"{count(held_back, 'row')} held back, with a note that says why."] if held_back else [],
        rows=[_shown(row, use=use) for row, use in zip(rows[:_ROWS_SHOWN], used, strict=False)],
        more=max(0, len(rows) - _ROWS_SHOWN),
    )


def _shown(row: Case, *, use: bool) -> _ShownRow:
    original, text, note = (as_text(row.get(column)) for column in ("original", "input", "note"))
    expected = as_text(row.expected) or ("" if row.get("kind") == HARDER else "unchanged")
    return _ShownRow(row.id, original, text, note, expected, use)
