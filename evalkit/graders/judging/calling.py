"""Reaching a judge's model: afresh, or outside a run."""

from collections.abc import Sequence

from evalkit.graders.base import Ask
from evalkit.models.base import Completion, Connection, Responder
from evalkit.models.prices import Price
from evalkit.schema import ResponderRecord
from evalkit.types import Case, Json, Reply, Request

_IN_NO_KEY = ("price", "timeout", "retries")


class Redrawn(Responder):
    """The same model and requests under other keys, so that no earlier verdict is reused."""

    def __init__(self, model: Responder, draw: int) -> None:
        self._model, self._draw = model, draw
        self.name, self.retries, self.default_concurrency = model.name, model.retries, model.default_concurrency

    def identity(self) -> Json:
        return self._model.identity()

    def reads(self, case: Case) -> object:
        return [self._model.reads(case), self._draw]

    def describe(self) -> ResponderRecord:
        return self._model.describe()

    def connect(self, cases: Sequence[Case], requests: Sequence[Request]) -> Connection:
        return self._model.connect(cases, requests)

    def token_price(self) -> Price | None:
        return self._model.token_price()

    def cost_of(self, completion: Completion) -> float | None:
        return self._model.cost_of(completion)


def recorded_settings(model: Responder) -> Json:
    """A grader's options go into the run's id, so they leave out whatever does not change a response."""
    return {key: value for key, value in model.file_entry().items() if key not in _IN_NO_KEY}


def direct_ask(judge: Responder, case: Case) -> Ask:
    """For a judge that is called outside a run: one try, and nothing is stored."""
    connection = judge.connect([case], [])

    async def ask(_: Responder, request: Request) -> Reply:
        return (await connection.call(request, case)).reply

    return ask
