"""A run's rows, sorted by the graders that graded them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TypeAlias

from evalkit.analysis.rows import Row
from evalkit.graders.expected import listed
from evalkit.graders.reading.plain import fold
from evalkit.schema import GradeEntry, GraderRecord
from evalkit.types import as_text

Graded: TypeAlias = list[tuple[Row, GradeEntry | None]]
"""One grader's rows, each with its entry, or None where the call failed."""


def by_grader(described: Sequence[GraderRecord], rows: Sequence[Row]) -> dict[str, Graded]:
    """Each recorded grader's rows, by its name."""
    for_all = [grader.get("name", "") for grader in described if not grader.get("only_when_picked")]
    graded: dict[str, Graded] = defaultdict(list)
    for row in rows:
        for entry in row.entries:
            graded[entry.get("name", "")].append((row, entry))
        if row.grader_outcome == "error":
            picked = [fold(as_text(name)) for name in listed(row.case.in_role("grader"))]
            for name in picked or for_all:
                graded[name].append((row, None))
    return {name: pairs for name, pairs in graded.items() if any(entry for _, entry in pairs)}
