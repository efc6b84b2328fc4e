"""Reaching a judge's model: afresh, or outside a run."""

from collections.abc import Sequence

from evalkit.graders.base import NoVerdict
from evalkit.models.base import CallFailure, Completion, Connection, Responder
from evalkit.types import Case, Json, Reply, Request


class Redrawn(Responder):
    """The same model and requests under other keys, so that no earlier verdict is reused."""

    def __init__(self, model: Responder, draw: int) -> None:
        self._model, self._draw = model, draw
        self.name, self.retries, self.default_concurrency = model.name, model.retries, model.default_concurrency

    def identity(self) -> Json:
        return self._model.identity()

    def reads(self, case: Case) -> object:
        return [self._model.reads(case), self._draw]

    def describe(self) -> Json:
        return self._model.describe()

    def connect(self, cases: Sequence[Case], requests: Sequence[Request]) -> Connection:
        return self._model.connect(cases, requests)

    def cost_of(self, completion: Completion) -> float | None:
        return self._model.cost_of(completion)


async def ask_once(model: Responder, request: Request, *, case: Case) -> Reply:
    """For a judge that is called directly: one try, and nothing is stored."""
    try:
        return (await model.connect([case], [request]).call(request, case)).reply
    except CallFailure as failure:
        raise NoVerdict(f"The judge could not be asked: {failure}") from None
