"""What would follow if unsure replies were read the other way."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction

from evalkit.analysis.pairing import Shared
from evalkit.analysis.rows import Row


def read_as(row: Row, *, passed: bool) -> Row:
    """An unsure row with this outcome. Any other stays as it is."""
    return replace(row, outcome="pass" if passed else "fail") if row.unsure else row


def replies_to_read(rows: Iterable[Row]) -> int:
    """One grade settles every attempt at a case that gave the same reply."""
    return len({(row.case.id, row.text) for row in rows})


def read_against(shared: Sequence[Shared], leader: int, rival: int) -> tuple[list[Shared], set[tuple[str, str | None]]]:
    """The cases under the readings that most narrow one run's lead, and the replies that those read otherwise.

    Identical replies flip together, so a doubt that both runs share leaves the gap alone.
    """
    cases, flipped = [], set()
    for case in shared:
        for text in dict.fromkeys(row.text for side in (leader, rival) for row in case.rows[side] if row.unsure):
            readings = (case, _with_reading(case, text, passed=True), _with_reading(case, text, passed=False))
            worst = min(readings, key=lambda reading: _share(reading, leader) - _share(reading, rival))
            if worst is not case:
                flipped.add((case.case.id, text))
            case = worst
        cases.append(case)
    return cases, flipped


def _with_reading(case: Shared, text: str | None, *, passed: bool) -> Shared:
    return replace(
        case, rows=[[read_as(row, passed=passed) if row.text == text else row for row in rows] for rows in case.rows]
    )


def _share(case: Shared, side: int) -> Fraction:
    return Fraction(sum(row.passed for row in case.rows[side]), len(case.rows[side]))
