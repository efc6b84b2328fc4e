"""Stored calls outside a run, with a line that shows their progress and stays as a receipt."""

from collections.abc import Sequence
from pathlib import Path

from evalkit.errors import EvalkitError
from evalkit.models.base import Responder
from evalkit.progress.line import ProgressLine
from evalkit.runs.side_calls import ask_all
from evalkit.schema import AttemptLine, is_error
from evalkit.types import Case, Request
from evalkit.wording import count


def ask_with_progress(
    responder: Responder,
    questions: Sequence[tuple[Case, Request]],
    *,
    noun: str,
    role: str,
    runs_dir: Path,
    max_cost: float | None,
) -> list[AttemptLine]:
    """A reply line or an `error` line for each question. `noun` is what to call one reply, such as `draft`."""
    line = ProgressLine(f"{noun.capitalize()}s from {responder.name}", graded=False)
    try:
        answers = ask_all(responder, questions, runs_dir=runs_dir, role=role, watch=line, max_cost=max_cost)
    except (EvalkitError, KeyboardInterrupt):
        stored = f" The {noun}s so far are stored, and will not be paid for again." if responder.reusable else ""
        line.finish(f"Stopped.{stored}")
        raise
    errors = [answer["error"]["message"] for answer in answers if is_error(answer)]
    failed = f" {count(len(errors), 'call')} failed, and will be tried again next time: {errors[0]}" if errors else ""
    line.finish(f"{count(len(answers) - len(errors), noun)} from {responder.name}.{failed}")
    return answers
