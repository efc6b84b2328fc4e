"""Model calls outside any run, such as pairwise verdicts or paraphrases. They too are paid for only once."""

from collections.abc import Sequence
from pathlib import Path

from evalkit.files import append_lines
from evalkit.models.base import Responder
from evalkit.runs.caller import Caller
from evalkit.runs.interrupts import run_until_done
from evalkit.runs.locks import locked
from evalkit.runs.plan import responder_key
from evalkit.runs.progress import Progress, Watcher
from evalkit.runs.reuse import side_calls_in
from evalkit.runs.spending import cap_of
from evalkit.runs.stored import CALLS
from evalkit.runs.stored_calls import StoredCalls, stored_call_key
from evalkit.runs.workers import share_out
from evalkit.schema import (
    AttemptLine,
    is_reply,
)
from evalkit.types import Case, Request


def ask_all(
    responder: Responder,
    questions: Sequence[tuple[Case, Request]],
    *,
    runs_dir: Path,
    role: str,
    watch: Watcher,
    draw: int = 1,
    max_cost: float | None = None,
) -> list[AttemptLine]:
    """A reply or an error for each question, in order. Replies are kept in `runs/calls.jsonl`."""
    path = runs_dir / CALLS
    responder = responder.beside(runs_dir.parent)  # Runs are kept beside their workload file.
    progress = Progress(total=len(questions))
    caller = Caller(progress, cap_of(max_cost))
    keys = [stored_call_key(responder_key(responder), responder, request, case, 1, draw) for case, request in questions]
    answers: dict[int, AttemptLine] = {}
    with locked(runs_dir, role, keys, lambda: watch(progress)):
        earlier = side_calls_in(runs_dir)
        known = {line.get("key") for line in earlier} if responder.reusable else set()
        new = [question for key, question in zip(keys, questions, strict=True) if key not in known]
        progress.reused = len(questions) - len(new)
        if new:
            caller.connect(responder, [case for case, _ in new], [request for _, request in new])
        calls = StoredCalls(caller, runs_dir, earlier, lambda line: append_lines(path, [line]))

        async def ask(position: int) -> None:
            case, request = questions[position]
            answers[position] = await calls.ask(responder, request, case, attempt=1, draw=draw, role=role)
            progress.done += 1
            progress.errors += not is_reply(answers[position])

        positions = range(len(questions))
        concurrency = responder.default_concurrency
        run_until_done(lambda: share_out(positions, ask, caller, concurrency), lambda: watch(progress), caller.halt)
    return [answers[position] for position in positions]
