"""A small workload whose right answers are known, and ways to run it in other processes."""

import multiprocessing
import sys

import evalkit as ek


def numbered_cases(size=20):
    return [{"id": f"c{n}", "input": f"word{n}", "expected": f"word{n}", "half": "ab"[n % 2]} for n in range(size)]


def echo_workload(cases=None, **settings):
    """The loopback provider echoes its prompt, so it passes every case unless scripted otherwise."""
    return ek.Workload("echo", cases=numbered_cases() if cases is None else cases, **{"graders": "exact"} | settings)


def prompts(calls):
    return sorted(call.prompt for call in calls)


def run_echo(model_settings, runs_dir, options, graders="exact", before=None, results=None):
    """The body of a child process. `results` is a queue that gets the passes, or the error's message."""
    if before:
        before()
    try:
        outcome = ek.run(echo_workload(graders=graders), ek.Model(**model_settings), runs_dir=runs_dir, **options)
        result = outcome.score.passed
    except ek.EvalkitError as error:
        result = str(error)
    if results is not None:
        results.put(result)


def processes():
    """Children that start with litellm loaded already, where the system can fork."""
    if sys.platform == "win32":
        return multiprocessing.get_context("spawn")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["tests.support.preloaded"])
    return context
