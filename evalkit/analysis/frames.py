"""Results as DataFrames."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from evalkit.analysis.results import USAGE_COLUMNS, RatingColumn, default_slices
from evalkit.analysis.rows import Row
from evalkit.analysis.slices import slice_scores
from evalkit.errors import EvalkitError
from evalkit.runs.stored import StoredRun
from evalkit.schema import CorrectedFigures, RatingFigures
from evalkit.wording import well_formed

if TYPE_CHECKING:
    import pandas as pd

_NUMBERS = ("score", *USAGE_COLUMNS)
_RATING_COLUMNS: Mapping[str, Literal["value", "low", "high"]] = {
    "rating": "value",
    "rating_low": "low",
    "rating_high": "high",
}


def frame(table: Mapping[str, Sequence[Any]]) -> pd.DataFrame:
    import pandas as pd

    from evalkit.analysis.text_frame import TextFrame

    columns: dict[str, pd.Series[Any]] = {}
    for name, values in table.items():
        dtype = "float64" if name in _NUMBERS or isinstance(values, RatingColumn) else _dtype(values)
        columns[name] = pd.Series(list(map(_encodable, values)), dtype=dtype)
    return TextFrame(columns)


def slice_frame(stored: StoredRun, rows: Sequence[Row], column: str | None) -> pd.DataFrame:
    from evalkit.analysis.text_frame import TextFrame

    if not isinstance(column, str | None):
        raise EvalkitError(f"Give one column's name, not {column!r}. To cross two columns, use run.review().")
    tables = default_slices(stored, rows) if column is None else {column: slice_scores(stored.cases, rows, column)}
    lines = [{"column": name, **line} for name, table in tables.items() for line in table]
    found = TextFrame(lines, columns=["column", "slice", "cases", "passed", "total", "value", "low", "high", "errors"])
    return with_rating_columns(found, [line.get("rating") for table in tables.values() for line in table])


def with_rating_columns(table: pd.DataFrame, ratings: Sequence[RatingFigures | None]) -> pd.DataFrame:
    """Each row's mean rating, its interval and its spread, if any row has them."""
    import pandas as pd

    if any(ratings):
        for name, key in _RATING_COLUMNS.items():
            table[name] = pd.Series([rating[key] if rating else None for rating in ratings], dtype="float64")
        table["ratings_missing"] = pd.Series(
            [rating["missing"] if rating else None for rating in ratings], dtype="Int64"
        )
        table["rating_spread"] = pd.Series([rating["spread"] if rating else None for rating in ratings], dtype="object")
    return table


def _encodable(value: object) -> object:
    return well_formed(value) if isinstance(value, str) and not value.isascii() else value


def _dtype(values: Sequence[object]) -> str | None:
    """Left to itself, pandas would turn 7 beside a blank into 7.0."""
    kinds = {type(value) for value in values}
    return "object" if len(kinds) > 1 and kinds != {str, type(None)} else None


def with_corrected_columns(table: pd.DataFrame, rates: Sequence[CorrectedFigures | None]) -> pd.DataFrame:
    """With what people would pass and its interval, if any row has that."""
    if not any(rates):
        return table
    import pandas as pd

    figures = [(rate["value"], rate["low"], rate["high"]) if rate else (None,) * 3 for rate in rates]
    names = ["corrected", "corrected_low", "corrected_high"]
    return table.join(pd.DataFrame(figures, table.index, names, dtype="float64"))
