"""What a run would take, before any call: calls, tokens and cost."""

from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Literal

from typing_extensions import TypedDict

from evalkit.cases.caseset import is_holdout
from evalkit.graders.grader_column import graders_for, with_picked
from evalkit.graders.grading import uniquely_named
from evalkit.graders.judge import Judge
from evalkit.models.app import App
from evalkit.models.base import Responder
from evalkit.models.model import Model
from evalkit.models.prices import estimate_tokens
from evalkit.types import Reply, Request
from evalkit.workload.prompts import build_request
from evalkit.workload.spec import WorkloadSpec

_CASES_MEASURED = 200

Role = Literal["model", "app", "judge", "reader"]
"""An app makes its own calls, so its tokens and cost are unknown."""


class ForecastLine(TypedDict):
    role: Role
    name: str
    calls: int
    input_tokens: int
    most_output_tokens: int | None
    least_usd: float | None
    most_usd: float | None


def forecast(workload: WorkloadSpec, models: Sequence[Responder], attempts: int) -> list[ForecastLine]:
    """A line for each model and each judge. A reply's length can't be known, so the cost is a range.

    `least_usd` leaves the replies out. `most_usd` has each reach its token limit, and is None without one.
    """
    cases = [case for case in workload.cases if not is_holdout(case)]
    if not cases or not models:
        return []
    measured = cases[:: -(-len(cases) // _CASES_MEASURED)]
    tokens = _mean_tokens(build_request(workload, case) for case in measured)
    replies = len(cases) * attempts
    lines = [_line("app" if isinstance(model, App) else "model", model, replies, tokens, 0) for model in models]
    limits = [model.output_limit() for model in models]
    longest_reply = max(filter(None, limits)) if all(limits) else None
    graders, _ = with_picked(uniquely_named(workload.graders), measured)
    for grader in graders:
        for judge in grader.models():
            own = (case for case in measured if grader in graders_for(graders, case))
            if not (asked := [request for case in own for request in grader.requests(Reply(""), case)]):
                continue
            calls = replies * len(models) * len(asked) // len(measured)
            if isinstance(grader, Judge):
                lines.append(_line("judge", grader.model, calls, _mean_tokens(asked), longest_reply))
            else:  # A reader is asked only about unsure replies, and there may be none.
                line = _line("reader", judge, calls, _mean_tokens(asked), longest_reply)
                lines.append(line if line["least_usd"] is None else line | {"least_usd": 0.0})
    return lines


def one_call(model: Responder, request: Request) -> ForecastLine:
    return _line("model", model, 1, estimate_tokens(request), 0)


def _mean_tokens(requests: Iterable[Request]) -> int:
    return round(fmean(map(estimate_tokens, requests)))


def _line(role: Role, model: Responder, calls: int, tokens: int, reply_read: int | None) -> ForecastLine:
    """`reply_read` is the most that the reply under judgement adds to each call's input."""
    calls = calls if isinstance(model, Model | App) else 0
    price, limit = model.token_price(), model.output_limit()
    least = most = None
    if not calls or (price and not price.input and not price.output):
        least = most = 0.0
    elif price:
        least = calls * price.cost(tokens, 0)
        most = calls * price.cost(tokens + reply_read, limit) if limit and reply_read is not None else None
    return {
        "role": role,
        "name": model.name,
        "calls": calls,
        "input_tokens": calls * tokens,
        "most_output_tokens": calls * limit if limit else None,
        "least_usd": least,
        "most_usd": most,
    }
