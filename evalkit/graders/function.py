"""A user's own function as a grader."""

import inspect
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from evalkit.errors import EvalkitError
from evalkit.graders.base import Ask, Grader, NoVerdict
from evalkit.graders.reading.thinking import with_reasoning_apart
from evalkit.hashing import digest
from evalkit.models.loop import wait_for
from evalkit.models.threads import UserCodeError, call_user_function
from evalkit.scale import Scale, as_number
from evalkit.schema import GraderRecord
from evalkit.types import Case, Grade, Reply
from evalkit.wording import clip


class Function(Grader):
    """Any callable `(reply, case)` that returns a `Grade`, a bool or a rating, recorded by name and source hash."""

    rule_based = False

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        inner = function.func if isinstance(function, partial) else function
        self.name = getattr(inner, "__name__", type(inner).__name__).strip("<>")
        self._source_hash = source_hash(inner)
        try:
            inspect.signature(function).bind("reply", "case")
        except TypeError:
            raise EvalkitError(
                f"The grader '{self.name}' must take a reply and a case, as in: def my_grader(reply, case): ..."
            ) from None
        except ValueError:
            pass  # Functions written in C have no signature to check.

    def __repr__(self) -> str:
        return self.name

    def describe(self) -> GraderRecord:
        return {**super().describe(), "kind": "function", "source_hash": self._source_hash}

    def __call__(self, reply: Reply, case: Case) -> Grade:
        return wait_for(self._graded(reply, case))

    async def grade(self, reply: Reply, case: Case, ask: Ask) -> Grade:
        return await self._graded(reply, case)

    async def _graded(self, reply: Reply, case: Case) -> Grade:
        try:
            return _as_grade(await call_user_function(self._function, with_reasoning_apart(reply), case), self.scale)
        except UserCodeError as error:
            raise NoVerdict(f"The grader raised {error}") from None


class Absent(Grader):
    """Stands for a recorded grader that can't be rebuilt here. It keeps its entry and grades nothing."""

    rule_based = False

    def __init__(self, description: GraderRecord) -> None:
        self._description = description
        self.name = str(description.get("name", "grader"))
        self.only_when_picked = description.get("only_when_picked") is True

    def describe(self) -> GraderRecord:
        return self._description

    def problems(self, cases: Sequence[Case]) -> list[str]:
        if self._description.get("kind") == "function":
            return ["It is a Python function, and a record holds no code. Pass the function itself as a grader."]
        return ["This version of evalkit has no such grader. Upgrade evalkit, or choose another grader."]

    def __call__(self, reply: Reply, case: Case) -> Grade:
        raise NoVerdict(self.problems([case])[0])


def _as_grade(result: object, scale: Scale | None) -> Grade:
    if isinstance(result, Grade):
        return result
    if isinstance(result, bool) or getattr(result, "dtype", None) == "bool":
        return Grade(bool(result), reason=f"The grader returned {bool(result)}.")
    returned, rating = f"The grader returned {clip(repr(result), 60)}.", as_number(result)
    if scale is None:
        hint = "" if rating is None else " For ratings, give the workload a scale, as in scale=(1, 5)."
        raise NoVerdict(f"{returned} It must return True, False or an ek.Grade.{hint}")
    if rating is None:
        raise NoVerdict(f"{returned} It must return a number from {scale}, True, False or an ek.Grade.")
    return Grade(rating=rating)


def source_hash(function: Callable[..., Any]) -> str | None:
    """None where Python has kept no source, as for a function typed at the prompt."""
    try:
        return digest(inspect.getsource(function if inspect.isroutine(function) else type(function)))
    except (OSError, TypeError):
        return None
