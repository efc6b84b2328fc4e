"""The tools that a workload offers."""

from collections.abc import Sequence
from typing import Any

from evalkit.types import Case, Json


class Toolbox:
    """Tool definitions, shared by every case."""

    def __init__(self, tools: Sequence[Any] = ()) -> None:
        self._definitions: list[Json] = list(tools)

    @property
    def executes(self) -> bool:
        """Whether the model's calls are carried out, which makes each attempt a loop."""
        return False

    def definitions(self, case: Case) -> list[Json]:
        return self._definitions

    def describe(self) -> Json:
        """The toolbox's part of the record's `harness`."""
        return {"tools": self._definitions, "step_limit": None}
