"""The score card's section on ratings: the pass mark, and a judge's mean on each criterion."""

from collections.abc import Sequence

from typing_extensions import TypedDict

from evalkit.analysis.rating_words import rating_cell
from evalkit.analysis.ratings import has_mean, rating_of
from evalkit.analysis.rows import Row, by_case
from evalkit.analysis.section import Section
from evalkit.schema import RatingFigures
from evalkit.wording import count, listing


class CriterionRating(TypedDict):
    name: str
    rating: RatingFigures


class RatingSection(Section):
    criteria: list[CriterionRating]
    """Weakest first. Empty unless there are several."""


def rating_section(rows: Sequence[Row]) -> RatingSection | None:
    if not rows or rows[0].scale is None:
        return None
    criteria = _by_criterion(rows) if has_mean(rows) else []
    cells = (f"{line['name']} {rating_cell(line['rating'])}" for line in criteria)
    lines = [f"Mean rating by criterion: {'; '.join(cells)}."] if criteria else []
    notes = _overruled(rows)
    return {"criteria": criteria, "lines": lines, "notes": notes} if criteria or notes else None


def _by_criterion(rows: Sequence[Row]) -> list[CriterionRating]:
    given: dict[tuple[str, str], dict[int, float | None]] = {}
    for row in rows:
        for entry in row.entries:
            for name, rating in (entry.get("detail") or {}).get("ratings", {}).items():
                given.setdefault((entry["name"], name), {})[id(row)] = rating
    if len(given) < 2:
        return []
    several, cases = len({judge for judge, _ in given}) > 1, by_case(rows).values()
    lines: list[CriterionRating] = []
    for (judge, name), ratings in given.items():
        asked = [row for attempts in cases if _is_for(judge, attempts) for row in attempts]
        if figures := rating_of(asked, [ratings.get(id(row)) for row in asked]):
            lines.append({"name": f"{judge}: {name}" if several else name, "rating": figures})
    return sorted(lines, key=lambda line: line["rating"]["value"] or 0)


def _is_for(judge: str, attempts: Sequence[Row]) -> bool:
    """A column may give a case to other graders. One whose every call failed has no entries, and counts."""
    names = {entry["name"] for row in attempts for entry in row.entries}
    return not names or judge in names


def _overruled(rows: Sequence[Row]) -> list[str]:
    at_odds = [
        row.case.id
        for row in rows
        if row.scale and row.rating is not None and row.outcome != row.grader_outcome
        if row.scale.passes(row.rating) != row.passed
    ]
    if not at_odds:
        return []
    return [
        f"People passed or failed {count(len(at_odds), 'reply', 'replies')} against the grader's rating, and gave "
        f"none of their own ({listing(dict.fromkeys(at_odds), limit=5)}). The mean still has the grader's."
    ]
