"""Results with what people said of them, as columns."""

from collections.abc import Sequence

from evalkit.analysis.people import tags_of
from evalkit.analysis.results import RESULT_COLUMNS, RatingColumn, result_columns
from evalkit.analysis.rows import Row
from evalkit.runs.opinions import Reviewer
from evalkit.types import Case


def review_columns(cases: Sequence[Case], rows: Sequence[Row]) -> dict[str, list[object]]:
    """The results, then people's tags, notes and disputes. A case's own column of the same name gets `case_` first."""
    people: dict[str, list[object]] = {
        "review_tags": [tags_of(row) for row in rows],
        "review_note": [(row.people and row.people.note) or None for row in rows],
        "disputed": [row.disputed for row in rows],
    }
    table = result_columns(cases, rows)
    return {
        _free(name, [*table, *people]) if name in people else name: values for name, values in table.items()
    } | people


def blind_columns(rows: Sequence[Row], columns: Sequence[str], by: Reviewer) -> dict[str, list[object]]:
    """Nothing that a grader or another person said."""
    table: dict[str, list[object]] = {
        "case_id": [row.case.id for row in rows],
        "attempt": [row.attempt for row in rows],
        "input": [row.case.input for row in rows],
        "expected": [row.case.expected for row in rows],
        "reply": [row.text for row in rows],
        "blind_grade": [row.people and row.people.blind.get(by) for row in rows],
    }
    if rows and rows[0].scale:
        table["blind_rating"] = RatingColumn(row.people and row.people.blind_ratings.get(by) for row in rows)
    return table | {_free(name, [*table, *RESULT_COLUMNS]): [row.case.get(name) for row in rows] for name in columns}


def _free(name: str, taken: Sequence[str]) -> str:
    return _free(f"case_{name}", taken) if name in taken else name
