"""The reply's Python passes the case's tests."""

import ast
import asyncio
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, lru_cache

from evalkit.errors import EvalkitError
from evalkit.graders.base import Ask, NoVerdict
from evalkit.graders.builtin import TextGrader
from evalkit.graders.expected import BadCase, faults_in, listed
from evalkit.graders.reading.source import parsed, solution_in
from evalkit.graders.sandbox.running import Submission, Walls, available_walls, failure_of
from evalkit.graders.versions import READING, SCREENING
from evalkit.schema import GradeDetail
from evalkit.types import Case, Grade, Json, Reply, as_text

_TEST_COLUMNS = ("tests", "test", "test_list", "expected")
_SET_UP_COLUMNS = ("test_imports", "test_setup_code")
_SOLUTION_COLUMNS = ("canonical_solution", "reference_solution")
_LEAST_MEMORY_MB = 64
_NO_SANDBOX = (
    "There is no working sandbox here, and a model's code could read or change your files. On Linux, install "
    "bubblewrap (apt install bubblewrap). To accept the risk and use a plain subprocess, pass allow_unsandboxed=True."
)


@dataclass(repr=False, kw_only=True)
class Code(TextGrader):
    """The Python in the reply passes the case's tests, in a sandbox.

    Tests are assert statements, test functions, unittest classes, or a `check(candidate)` function with an
    `entry_point` column. The sandbox has no network, keys or home folder.

    Args:
        tests: The column that holds the tests. By default tests, test or test_list, or else the expected column.
        solution: A column with a known good solution, tried before the run to find broken cases. By default
            canonical_solution or reference_solution, where there is one.
        timeout: The most seconds for one reply's tests.
        memory_mb: The most memory, in megabytes.
        allow_unsandboxed: Where there is no sandbox, run the code as a plain subprocess, which can reach your files
            and the network.
        name: What to call this grader in results.

    Example:
        >>> ek.graders.Code(tests="checks", timeout=5)
        Code(tests='checks', timeout=5.0)
    """

    kind = "code"
    version = 1 + SCREENING + READING
    rule_based = False
    tests: str | None = None
    solution: str | None = None
    timeout: float = 10.0
    memory_mb: int = 1024
    allow_unsandboxed: bool = False
    name: str = kind

    def _check_options(self) -> None:
        if self.timeout <= 0 or self.memory_mb < _LEAST_MEMORY_MB:
            raise EvalkitError(f"The code grader needs a timeout above 0 and memory_mb of {_LEAST_MEMORY_MB} or more.")

    def options(self) -> Json:
        return self.options_from(super().options())

    @classmethod
    def options_from(cls, recorded: Json) -> Json:
        """Accepting a plain subprocess is each user's own decision, so no record carries it."""
        return {name: value for name, value in recorded.items() if name != "allow_unsandboxed"}

    def problems(self, cases: Sequence[Case]) -> list[str]:
        if available_walls() == "none" and not self.allow_unsandboxed:
            return [_NO_SANDBOX]
        if problems := super().problems(cases):
            return problems
        failures = dict(zip((case.id for case in cases), _workers().map(self._try_solution, cases), strict=True))

        def check(case: Case) -> None:
            if failure := failures[case.id]:
                fix = "Correct its tests or its solution, or remove the case."
                raise BadCase("is broken: its own solution fails its tests", fix, failure)

        return faults_in(cases, check)

    def wanted(self, case: Case) -> str:
        """The tests as one program."""
        column = self.tests or next((name for name in _TEST_COLUMNS if listed(case.get(name))), "tests")
        if not listed(case.get(column)):
            raise BadCase(
                "has no tests", f"Put them in the column '{column}', or name another in the grader's option 'tests'."
            )
        source = "\n".join(as_text(part) for name in (*_SET_UP_COLUMNS, column) for part in listed(case.get(name)))
        tree = parsed(source)
        if tree is None:
            raise BadCase("has tests that are not valid Python", "Correct them.")
        entry_point = as_text(case.get("entry_point")).strip()
        if entry_point.isidentifier() and "check" in _uncalled(tree):
            source += f"\ncheck({entry_point})"
        elif not _checks_something(tree):
            fix = "Add an assert that runs. A check(candidate) function needs an entry_point column."
            raise BadCase("has tests that check nothing", fix)
        return source

    async def grade(self, reply: Reply, case: Case, ask: Ask) -> Grade:
        return await asyncio.wrap_future(_workers().submit(self, reply, case))

    def _read(self, text: str, reply: Reply, case: Case) -> Grade:
        submission, walls = self._submission(text, case), self._walls()
        if not submission.solution:
            return Grade(False, cause="no_answer", reason="The reply has no Python code.")
        failure = failure_of(submission, walls)
        last = submission.solution[-1]
        start = text.find(last)
        detail: GradeDetail = {"span": [start, start + len(last)] if start >= 0 else None, "sandboxed": walls != "none"}
        return Grade(failure is None, reason=failure or "Every test passed.", detail=detail)

    def _submission(self, text: str, case: Case) -> Submission:
        return Submission(solution_in(text, case.input_text), self.wanted(case), self.timeout, self.memory_mb)

    def _walls(self) -> Walls:
        walls = available_walls()
        if walls == "none" and not self.allow_unsandboxed:
            raise NoVerdict(_NO_SANDBOX)
        return walls

    def _try_solution(self, case: Case) -> str | None:
        if self.solution and not case.column(self.solution):
            raise EvalkitError(
                f"The code grader's solution column, '{self.solution}', is not among the cases' columns."
            )
        known = next(filter(None, map(case.get, [self.solution] if self.solution else _SOLUTION_COLUMNS)), None)
        return _remembered_failure(self._submission(as_text(known), case), self._walls()) if known else None


_remembered_failure = lru_cache(maxsize=2_048)(failure_of)


@cache
def _workers() -> ThreadPoolExecutor:
    """One program for each core, so that none runs out of time waiting for the others."""
    return ThreadPoolExecutor(os.cpu_count() or 1, thread_name_prefix="evalkit-code")


def _uncalled(tree: ast.Module) -> set[str]:
    """The functions that the tests define and that nothing would ever run."""
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    functions = (node for node in tree.body if isinstance(node, ast.FunctionDef))
    return {node.name for node in functions if node.args.args or not node.name.startswith("test")} - used


def _checks_something(tree: ast.Module) -> bool:
    idle = _uncalled(tree)
    return any(
        isinstance(node, ast.Assert | ast.Raise)
        or (isinstance(node, ast.Call) and any(word in ast.unparse(node.func) for word in ("assert", "raises")))
        for statement in tree.body
        if getattr(statement, "name", None) not in idle
        for node in ast.walk(statement)
    )
