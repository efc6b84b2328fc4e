"""`load_cases` and the `Cases` that it gives."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from evalkit.cases.caseset import CaseSet, ReadOptions
from evalkit.cases.columns import Columns, check_columns
from evalkit.cases.loading import load
from evalkit.cases.tabulating import case_rows
from evalkit.files import PathLike

if TYPE_CHECKING:
    import pandas as pd


class Cases(CaseSet):
    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        headers, rows = case_rows(self)
        return pd.DataFrame(rows, columns=headers, dtype=object)


def load_cases(
    source: Any,
    *,
    columns: Columns | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    files_under: PathLike | None = None,
) -> Cases:
    check_columns(columns or {})
    found = load(source, ReadOptions(columns or {}, sheet, encoding, Path(files_under) if files_under else None))
    return found if isinstance(found, Cases) else Cases(found, found._origin, found._whole)
