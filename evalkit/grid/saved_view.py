"""What a saved notebook and an exported page keep of the grid. The ranking, with the prompts, stands before it."""

from collections.abc import Sequence
from dataclasses import dataclass

from typing_extensions import TypedDict

from evalkit.analysis.reference import run_reference, score_figures
from evalkit.analysis.score import score_of
from evalkit.grid.board import Board, Kind
from evalkit.grid.cells import ColumnHead, Line, heads_of, line_of
from evalkit.pane.ledger import Ledger
from evalkit.runs.stored import StoredRun
from evalkit.schema import CorrectedFigures, CriterionStatus, ScoreFigures
from evalkit.ui.render import MimeBundle, ViewData, figures_in, render, static_bundle
from evalkit.wording import count

STYLES = ("grid/saved.css",)
_MOST_LINES, _MOST_CELLS = 30, 240
_FIRST: Sequence[Kind] = ("all fail", "differ", "unsure", "errors", "all")


class GridOptions(TypedDict):
    groups: list[list[int]]
    """The positions of each workload's runs."""
    baseline: int | None
    """The pinned run's position."""


class ChangeFigures(TypedDict):
    gained: int
    lost: int
    status: str
    unsure: bool


class ColumnFigures(ScoreFigures):
    cost_usd: float | None
    median_latency_s: float | None
    status: CriterionStatus | None
    doubts: object
    corrected: CorrectedFigures | None
    change: ChangeFigures | None


class BoardFigures(TypedDict):
    counts: dict[Kind, int]
    columns: list[ColumnFigures]
    passes: list[list[int]]
    """For each case shown, how many of each column's attempts passed."""


class GridData(ViewData):
    boards: list[BoardFigures]


@dataclass(frozen=True)
class SavedBoard:
    board: Board
    baseline: int | None
    heads: Sequence[ColumnHead]
    lines: Sequence[Line]


def boards_of(runs: Sequence[StoredRun], groups: Sequence[Sequence[int]]) -> list[Board]:
    return [Board([Ledger(runs[at]) for at in group]) for group in groups]


def grid_bundle(boards: Sequence[Board], options: GridOptions) -> MimeBundle:
    saved = _saved(boards, options)
    placed = {
        at: column.ledger
        for board, group in zip(boards, options["groups"], strict=True)
        for at, column in zip(group, board.columns, strict=True)
    }
    runs = [run_reference(placed[at].stored, score_of(placed[at].rows)) for at in sorted(placed)]
    data = GridData(view="grid", runs=runs, options=options, boards=list(map(_figures, saved)))
    return static_bundle(render("grid/saved.html", boards=saved), grid_text(boards), data, STYLES)


def grid_appendix(options: GridOptions, runs: Sequence[StoredRun]) -> str:
    return render("grid/saved.html", boards=_saved(boards_of(runs, options["groups"]), options))


def grid_text(boards: Sequence[Board]) -> str:
    return "\n".join(
        f"{board.workload}, {count(len(board.columns), 'run')} on {board.size}. The runs differ on "
        f"{len(board.kinds['differ']):,}, and all fail {len(board.kinds['all fail']):,}."
        for board in boards
    )


def _saved(boards: Sequence[Board], options: GridOptions) -> list[SavedBoard]:
    pinned = options["baseline"]
    return [
        _saved_board(board, group.index(pinned) if pinned is not None and pinned in group else None)
        for board, group in zip(boards, options["groups"], strict=True)
    ]


def _saved_board(board: Board, baseline: int | None) -> SavedBoard:
    """A notebook gets passed on, so the text of a held-out case stays out of it."""
    most = min(_MOST_LINES, max(_MOST_CELLS // len(board.columns), 1))
    # Each kind gets its share first, so that a long list of one does not crowd out the others.
    fair = [line for kind in _FIRST[:-1] for line in board.kinds[kind][: most // 3]]
    chosen = set(list(dict.fromkeys([*fair, *(line for kind in _FIRST for line in board.kinds[kind][:most])]))[:most])
    ordered = dict.fromkeys(line for kind in _FIRST for line in board.kinds[kind] if line in chosen)
    lines = [line_of(board, line, baseline, private=True) for line in ordered]
    return SavedBoard(board, baseline, heads_of(board, baseline), lines)


def _figures(saved: SavedBoard) -> BoardFigures:
    return {
        "counts": {kind: len(lines) for kind, lines in saved.board.kinds.items()},
        "columns": list(map(_column_figures, saved.heads)),
        "passes": [[cell.passed for cell in line.cells] for line in saved.lines],
    }


def _column_figures(head: ColumnHead) -> ColumnFigures:
    column, change = head.column, head.change
    return {
        **score_figures(column.score),
        "cost_usd": column.usage["cost_usd"],
        "median_latency_s": column.usage["median_latency_s"],
        "status": column.status,
        "corrected": column.score.get("corrected"),
        "doubts": figures_in(column.doubts),
        "change": None
        if change is None
        else ChangeFigures(
            gained=len(change.gained), lost=len(change.lost), status=change.finding, unsure=change.unsure
        ),
    }
