"""Tables and paragraphs laid out once, and written either for a terminal or as Markdown."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from evalkit.analysis.rating_words import rating_cell, spread_bars
from evalkit.schema import ScoreFigures, ScoreRecord
from evalkit.ui import markdown
from evalkit.wording import clip, count, percent

_WIDEST_CELL = 56


class TextTable(NamedTuple):
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]


class Heading(NamedTuple):
    text: str


class Verbatim(NamedTuple):
    """Text whose line breaks and spaces count."""

    text: str


Block: TypeAlias = Heading | TextTable | Verbatim | str


def score_cells(score: ScoreRecord | None) -> list[str]:
    """The count, the rate and its interval."""
    if score is None or score["value"] is None:
        return ["not run" if score is None else "no result", "", ""]
    failed = score.get("errors")
    errors = f", {count(failed, 'error')}" if isinstance(failed, int) and failed else ""
    if found := score.get("corrected"):
        judged = f"{score['passed']:,} of {score['total']:,} ({percent(score['value'])}) as judged{errors}"
        return [judged, f"{percent(found['value'])} by people", f"{percent(found['low'])} to {percent(found['high'])}"]
    interval = f"{percent(score['low'])} to {percent(score['high'])}"
    return [f"{score['passed']:,} of {score['total']:,}{errors}", percent(score["value"]), interval]


SCORE_HEADERS = ("Passed", "Rate", "Likely range")


def with_ratings(table: TextTable, scores: Sequence[ScoreFigures], at: int) -> TextTable:
    """With columns for each row's mean rating and spread from this place on, if any row has them."""
    ratings = [score.get("rating") for score in scores]
    if not any(ratings):
        return table
    cells = [[rating_cell(rating), spread_bars(rating) if rating else ""] for rating in ratings]
    rows = [[*row[:at], *added, *row[at:]] for row, added in zip(table.rows, cells, strict=True)]
    return TextTable([*table.headers[:at], "Mean rating", "Spread, low to high", *table.headers[at:]], rows)


def as_markdown(blocks: Iterable[Block]) -> str:
    def written(block: Block) -> str:
        if isinstance(block, TextTable):
            return markdown.table(*block)
        if isinstance(block, Verbatim):
            return markdown.fenced(block.text)
        return f"### {markdown.escape(block.text)}" if isinstance(block, Heading) else markdown.escape(block)

    return "\n\n".join(map(written, blocks)) + "\n"


def as_plain_text(blocks: Iterable[Block]) -> str:
    def written(block: Block) -> str:
        if not isinstance(block, TextTable):
            return block if isinstance(block, str) else block.text
        lines = [[clip(cell, _WIDEST_CELL) for cell in row] for row in (block.headers, *block.rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)

    return "\n\n".join(map(written, blocks))
