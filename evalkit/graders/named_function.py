"""The team's own grader, as a workload file names it."""

from collections.abc import Sequence
from typing import Self

from evalkit.graders.function import Function
from evalkit.models.named_code import NamedCode
from evalkit.schema import GraderRecord
from evalkit.types import Case, Grade, Reply

PYTHON = "python"


class NamedFunction(Function):
    """It is recorded as any function is, so no record says where to find it."""

    def __init__(self, code: NamedCode) -> None:
        super().__init__(code)
        self.code, self.name = code, code.function_name

    def describe(self) -> GraderRecord:
        return {**super().describe(), "source_hash": self.code.source_hash}

    def for_cases(self, cases: Sequence[Case]) -> Self:
        current = type(self)(self.code.as_it_is_now())
        current.name, current.scale = self.name, self.scale
        return current

    def load_code(self) -> None:
        self.code.load("reply", "case")

    def __call__(self, reply: Reply, case: Case) -> Grade:
        self.load_code()
        return super().__call__(reply, case)
