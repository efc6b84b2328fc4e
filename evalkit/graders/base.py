"""What the runner needs from a grader."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from copy import copy
from pathlib import Path
from typing import Self, TypeAlias

from evalkit.errors import EvalkitError
from evalkit.graders.versions import SCREENING
from evalkit.models.base import Responder
from evalkit.scale import Scale
from evalkit.schema import GradeDetail, GraderRecord
from evalkit.types import Case, Grade, Json, Reply, Request

Ask: TypeAlias = Callable[[Responder, Request], Awaitable[Reply]]
"""The runner's caller, handed to a judge: it stores, resumes and costs the call, or raises `CallFailure`."""


class StopRun(EvalkitError):
    """Raised by `Ask` for a set-up fault or a spending cap. It is no grader's fault, so it passes through grading."""


class NoVerdict(EvalkitError):
    """A grader could not decide, which leaves the reply ungraded. `detail` is kept with the grade."""

    def __init__(self, message: str, detail: GradeDetail | None = None) -> None:
        super().__init__(message)
        self.detail = detail or GradeDetail()


class Grader(ABC):
    """A rule for passing or failing a reply, with a version and options that go into the record."""

    name: str
    version: int = 1 + SCREENING
    """A grader that changes adds to its own number, and one that reads answers adds `READING`: see versions.py."""
    rule_based: bool = True
    """Quick, runs no one's code and calls no model: its stored grades can be reused and rechecked."""
    only_when_picked: bool = False
    """It came from the cases' `grader` column, and grades only the cases that name it."""
    scale: Scale | None = None
    """The workload's, once a run is planned."""

    @property
    def sees_refusals(self) -> bool:
        """Whether a provider's refusal is this grader's to judge. For the others it is a failure."""
        return False

    def options(self) -> Json:
        """The keyword arguments that rebuild this grader, as JSON."""
        return {}

    def describe(self) -> GraderRecord:
        """This grader's entry in the record. It goes into the run's id."""
        return {"name": self.name, "version": self.version, "options": self.options()}

    def for_cases(self, cases: Sequence[Case]) -> Self:
        """A copy with the options that depend on the whole set, such as its labels, filled in."""
        return self

    def problems(self, cases: Sequence[Case]) -> list[str]:
        """Why some of these cases can't be graded, each with its fix. Any problem stops a run before it starts."""
        return []

    def load_code(self) -> None:  # noqa: B027  Most graders have none.
        """Import the user's code, before any spend. Raises `EvalkitError`."""

    def beside(self, folder: Path | None) -> Self:
        """One whose models look for keys in this folder's `.env`, unless they came from another workload file."""
        return self

    def on_scale(self, scale: Scale | None) -> Self:
        """One that rates on this scale, if it rates at all."""
        if scale == self.scale:
            return self
        rating = copy(self)
        rating.scale = scale
        return rating

    def models(self) -> Sequence[Responder]:
        """The models that this grader calls."""
        return ()

    def requests(self, reply: Reply, case: Case) -> list[Request]:
        """The most that its model is asked about one reply."""
        return []

    @abstractmethod
    def __call__(self, reply: Reply, case: Case) -> Grade: ...

    async def grade(self, reply: Reply, case: Case, ask: Ask) -> Grade:
        """Grade on the runner's event loop. A grader that waits, on a model or a process, overrides this."""
        return self(reply, case)
