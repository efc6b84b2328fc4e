"""The heads and the cells, in the words that the live grid and the saved one share."""

from collections.abc import Sequence
from dataclasses import dataclass

from evalkit.analysis.doubts import doubts_in_brief
from evalkit.analysis.judge_doubts import proviso
from evalkit.analysis.rows import Row
from evalkit.analysis.transcript import last_question
from evalkit.cases.builder import is_made_id
from evalkit.cases.caseset import is_holdout
from evalkit.graders.reading.thinking import split_thinking
from evalkit.grid.baseline import BaselineChange, Finding
from evalkit.grid.board import Board
from evalkit.grid.column import GridColumn
from evalkit.pane.detail import outcome_words
from evalkit.pane.screen import Mark
from evalkit.types import Case, as_text
from evalkit.wording import clip

_START, _ANSWER, _INPUT = 140, 60, 180
_FINDINGS: dict[Finding, str] = {
    "better": "clearly better",
    "worse": "clearly worse",
    "noise": "could be noise",
    "errors": "may be due to errors",
    "same": "same outcomes",
    "open": "so far",
}


@dataclass(frozen=True)
class ColumnHead:
    column: GridColumn
    label: str
    name: str
    """The prompt's, where prompts differ or have names. Otherwise the model's."""
    model: str
    """Empty if that is its name."""
    change: BaselineChange | None

    @property
    def doubts(self) -> str:
        return doubts_in_brief(self.column.doubts)

    @property
    def finding(self) -> str:
        if self.change is None:
            return ""
        passing = _FINDINGS[self.change.finding] + ", if the unsure grades hold" * self.change.unsure
        rated = {1: "; rated clearly higher", -1: "; rated clearly lower", 0: ""}[self.change.rated]
        return passing + rated + proviso(self.change.judge_doubt)

    @property
    def progress(self) -> str:
        """Why there is no score."""
        score = self.column.score
        if waiting := score["causes"].get("not_run"):
            return f"{score['total'] - waiting:,} of {score['total']:,} in"
        waiting = score["outcomes"]["pending"]
        return f"{waiting:,} to grade" if waiting else "every call failed"


@dataclass(frozen=True)
class GridCell:
    marks: Sequence[Mark]
    answer: str
    """What the grader read, if that is short."""
    text: str
    """Otherwise the reply's start."""
    remark: str
    move: int
    """1 where it gained on the baseline, and -1 where it lost."""

    @property
    def passed(self) -> int:
        return sum(mark.outcome == "pass" for mark in self.marks)

    @property
    def tone(self) -> str:
        outcomes = {mark.outcome for mark in self.marks}
        return "pending" if "pending" in outcomes else outcomes.pop() if len(outcomes) == 1 else "mixed"


@dataclass(frozen=True)
class Line:
    number: int
    case_id: str
    has_own_id: bool
    """One that was made from the input means nothing to a reader."""
    input: str
    expected: str
    held_out: bool
    cells: Sequence[GridCell]
    consensus: str
    """The answer that every column gave, where all of them fail."""


def heads_of(board: Board, baseline: int | None) -> list[ColumnHead]:
    named = any(column.ledger.stored.record.get("prompt_name") for column in board.columns)
    by_prompt = named or len(set(board.prompts)) > 1
    parts = zip(board.columns, board.labels, board.prompts, board.models, board.changes(baseline), strict=True)
    return [
        ColumnHead(column, label, prompt, model, change)
        if by_prompt and prompt
        else ColumnHead(column, label, model, "", change)
        for column, label, prompt, model, change in parts
    ]


def line_of(board: Board, number: int, baseline: int | None, *, private: bool = False) -> Line:
    """With `private`, a held-out case shows its outcomes and none of its text."""
    case = board.cases[number]
    hidden = private and is_holdout(case)
    before = None if baseline is None else board.columns[baseline].shares[number]
    cells = [_cell(column.current(number), _move(before, column.shares[number]), hidden) for column in board.columns]
    has_own_id = not is_made_id(case)
    if hidden:
        return Line(number, case.id, has_own_id, "", "", True, cells, "")
    expected, consensus = clip(as_text(case.expected), _ANSWER), _consensus(board, number)
    return Line(number, case.id, has_own_id, _asked(case), expected, is_holdout(case), cells, consensus)


def telling(rows: Sequence[Row]) -> Row:
    """The attempt to show first: one that is in doubt, else one that went wrong."""
    return min(rows, key=lambda row: (not row.unsure, row.outcome == "pending", row.passed, row.reply is None))


def _asked(case: Case) -> str:
    return clip(last_question(case) or ", ".join(file.name for file in case.files.values()), _INPUT)


def _move(before: float | None, after: float | None) -> int:
    return 0 if before is None or after is None else (after > before) - (after < before)


def _cell(rows: Sequence[Row], move: int, hidden: bool) -> GridCell:
    shown = telling(rows)
    marks = [Mark.of(row) for row in rows]
    answer = "" if hidden else _answer(shown)
    remarks = [
        f"attempt {shown.attempt}" if len({(row.outcome, _answer(row) or row.text) for row in rows}) > 1 else "",
        outcome_words(shown) if shown.cause not in (None, "wrong") else "",
        "unsure" if shown.unsure else "disputed" if shown.disputed else "by a person" if shown.by_person else "",
    ]
    return GridCell(marks, answer, "" if hidden or answer else _start(shown), ", ".join(filter(None, remarks)), move)


def _answer(row: Row) -> str:
    several = isinstance(row.answer, list) and all(isinstance(part, str) for part in row.answer)
    answer = (", ".join(row.answer) if several else as_text(row.answer)).strip()
    return answer if len(answer) <= _ANSWER else ""


def _start(row: Row) -> str:
    if row.reply is None:
        return clip(row.reason or "", _START)
    calls = ", ".join(f"{call.get('name')}(…)" for call in row.reply.get("tool_calls") or ())
    return clip(split_thinking(row.reply["text"]).text.strip() or calls, _START)


def _consensus(board: Board, number: int) -> str:
    rows = [row for column in board.columns for row in column.attempts[number]]
    agreed = len(board.columns) > 1 and all(row.outcome == "fail" for row in rows)
    return answers.pop() if agreed and len(answers := set(map(_answer, rows))) == 1 else ""
