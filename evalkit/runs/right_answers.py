"""The right answers that people gave in tiebreaks, kept in `runs/answers.jsonl`. One lapses when its case changes."""

from pathlib import Path

from evalkit.runs.logs import add_to_log, read_log
from evalkit.schema import AnswerLine

ANSWERS = "answers.jsonl"


def answer_lines(runs_dir: Path) -> list[AnswerLine]:
    return read_log(runs_dir / ANSWERS, AnswerLine)


def save_answer(runs_dir: Path, line: AnswerLine) -> None:
    add_to_log(runs_dir / ANSWERS, line)
