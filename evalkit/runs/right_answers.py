"""The right answers that people gave in tiebreaks, kept in `runs/answers.jsonl`. One lapses when its case changes."""

from pathlib import Path

from evalkit.files import append_lines, explained
from evalkit.runs.logs import read_log
from evalkit.schema import AnswerLine

ANSWERS = "answers.jsonl"


def answer_lines(runs_dir: Path) -> list[AnswerLine]:
    return read_log(runs_dir / ANSWERS, AnswerLine)


def save_answer(runs_dir: Path, line: AnswerLine) -> None:
    with explained("save to", runs_dir):
        runs_dir.mkdir(exist_ok=True)  # Not its parents: a project that has moved must not be made again.
    append_lines(runs_dir / ANSWERS, [line])
