"""A run's results as a table, and as the part of the record that comes from grading."""

from collections.abc import Container, Sequence

from evalkit.analysis.criteria import assess_criteria
from evalkit.analysis.rows import Row, grader_rows
from evalkit.analysis.score import score_of
from evalkit.analysis.slices import slice_columns, slice_scores
from evalkit.bulk import in_bulk
from evalkit.runs.stored import StoredRun
from evalkit.schema import GradedResults, SliceScore
from evalkit.types import Case

USAGE_COLUMNS = ("input_tokens", "output_tokens", "latency_s", "cost_usd")
RESULT_COLUMNS = (
    *("case_id", "attempt", "outcome", "cause", "reply", "answer", "expected", "score", "reason"),
    *("graded_by", "grader_outcome", *USAGE_COLUMNS),
)


class RatingColumn(list[object]):
    """A column of numbers and blanks, whatever its name turns out to be."""


@in_bulk()
def record_results(stored: StoredRun) -> GradedResults:
    """The record's `score`, `slices` and `criteria`, as the graders left them."""
    rows = grader_rows(stored)
    return {"score": score_of(rows), "slices": default_slices(stored, rows), "criteria": assess_criteria(stored, rows)}


def default_slices(stored: StoredRun, rows: Sequence[Row]) -> dict[str, list[SliceScore]]:
    reply_column = ((stored.record.get("model") or {}).get("settings") or {}).get("recorded")
    columns = slice_columns(stored.cases)
    if isinstance(reply_column, str) and stored.cases:
        columns = [column for column in columns if column != stored.cases[0].column(reply_column)]
    return {column: slice_scores(stored.cases, rows, column) for column in columns}


def result_columns(cases: Sequence[Case], rows: Sequence[Row]) -> dict[str, list[object]]:
    """The table's columns: evalkit's, then the cases' own. One of the latter whose name is taken gets `case_` first.

    `rating` and `unsure` came after the release, so they go last and are the ones to give way, as `grade_unsure`.
    """
    lines = [
        (
            *(row.case.id, row.attempt, row.outcome, row.cause, row.text, row.answer, row.case.expected),
            *(
                row.score,
                row.reason,
                row.graded_by,
                row.grader_outcome,
            ),
            *(row.reply.get(name) if row.reply else None for name in USAGE_COLUMNS),
        )
        for row in rows
    ]
    table = {name: [line[position] for line in lines] for position, name in enumerate(RESULT_COLUMNS)}
    table["input"] = [row.case.input for row in rows]
    if any(case.choices for case in cases):
        table["choices"] = [row.case.choices for row in rows]
    fields = dict.fromkeys(name for case in cases for name in case.fields)
    for name in fields:
        header = name
        while header in table or (header != name and header in fields):
            header = f"case_{header}"
        table[header] = [row.case.fields.get(name) for row in rows]
    if rows and rows[0].scale:
        table[_giving_way("rating", table)] = RatingColumn(row.rating for row in rows)
    table[_giving_way("unsure", table)] = [row.unsure for row in rows]
    return table


def _giving_way(header: str, taken: Container[str]) -> str:
    return _giving_way(f"grade_{header}", taken) if header in taken else header
