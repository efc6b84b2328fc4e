"""The script that runs inside the sandbox. It uses the standard library alone, and evalkit never imports it.

It reads a job on standard input and reports on standard output, which the tested code does not inherit. A pass is
the job's one-time token, written only after the last test has finished.
"""

import ast
import json
import os
import sys
from contextlib import suppress
from types import ModuleType
from typing import Any

TESTS = "<tests>"


def main() -> None:
    job = json.loads(sys.stdin.buffer.read())
    report = os.dup(1)
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    set_limits(job["limits"])
    sys.path += job["packages"]
    write, leave, this_process = os.write, os._exit, os.getpid()
    write(report, b"started\n")
    token = job.pop("token")
    try:
        run(job)
        result = token
    except BaseException as error:
        result = describe(error, job["tests"])
    if os.getpid() == this_process:
        write(report, result.encode("utf-8", "replace"))
    leave(0)


def set_limits(limits: dict[str, int]) -> None:
    if sys.platform == "win32":
        return
    import resource

    for name, most in limits.items():
        with suppress(ValueError, OSError):  # The limit is lower already, or this system has none such.
            resource.setrlimit(getattr(resource, name), (most, most))


def run(job: dict[str, Any]) -> None:
    solution = sys.modules["solution"] = ModuleType("solution")
    for source in job["solution"]:
        exec(compile(source, "<reply>", "exec", dont_inherit=True), vars(solution))
    # The tests get a copy, so that a helper of theirs can't replace one of the solution's.
    names: dict[str, Any] = vars(solution) | {"__name__": "__main__"}
    if "unittest" in job["tests"]:
        import unittest

        unittest.main = lambda *_, **__: None  # type: ignore[assignment]
    tree = ast.parse(job["tests"])
    exec(compile(tree, TESTS, "exec", dont_inherit=True), names)
    for node in tree.body:
        if isinstance(node, ast.FunctionDef) and node.name.startswith("test") and not node.args.args:
            names[node.name]()
        elif isinstance(node, ast.ClassDef):
            run_class(names[node.name])


def run_class(tests: Any) -> None:
    if "unittest" in sys.modules and issubclass(tests, sys.modules["unittest"].TestCase):
        sys.modules["unittest"].defaultTestLoader.loadTestsFromTestCase(tests).debug()
    elif tests.__name__.startswith("Test"):
        for name in vars(tests):
            if name.startswith("test"):
                getattr(tests(), name)()


def describe(error: BaseException, tests: str) -> str:
    line, trace = "", error.__traceback__
    while trace:
        if trace.tb_frame.f_code.co_filename == TESTS:
            line = tests.split("\n")[trace.tb_lineno - 1].strip()[:200]
        trace = trace.tb_next
    if isinstance(error, SystemExit):
        return "The code exited before the tests finished."
    if isinstance(error, MemoryError):
        return "The code ran out of memory."
    message = str(error)[:200]
    if isinstance(error, AssertionError) and line:
        return f"This test failed: {line}" + (f" ({message})" if message else "")
    return f"The code raised {type(error).__name__}: {message}" + (f", in the test: {line}" if line else "")


if __name__ == "__main__":
    main()
