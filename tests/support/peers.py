"""Running the real Inspect and promptfoo on a few cases of our own, against the loopback provider.

`python -m tests.support.peers` writes the logs in tests/interop/importers/logs again, and the one in data/.
"""

import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support.provider import Answer, Fault, Provider

LOGS = Path(__file__).parents[1] / "interop" / "importers" / "logs"
DATA = Path(__file__).parents[2] / "data"
KEY = "sk-made-up-0123456789abcdefghij"
TICKETS = [
    {"id": "t1", "text": "I was charged twice. " * 8 + "Please refund me.", "team": "billing", "language": "en"},
    {"id": "t2", "text": "Zoë kann sich nicht anmelden.", "team": "account", "language": "de"},
    {"id": "t3", "text": "Where is order 417?", "team": "shipping", "language": "en"},
    {"id": "t4", "text": "Die App stürzt ab.", "team": "technical", "language": "de"},
]
INSPECT_TASK = """
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import includes, match
from inspect_ai.solver import generate, prompt_template, system_message, use_tools
from inspect_ai.tool import tool

@tool
def find_order():
    async def execute(number: str):
        '''Find an order.

        Args:
            number: The order's number.
        '''
        return "On its way."
    return execute

@task
def tickets():
    samples = [Sample(t["text"], id=t["id"], target=t["team"], metadata={"language": t["language"]}) for t in TICKETS]
    steps = [system_message("You route tickets."), prompt_template("Which team?\\n{prompt}"), use_tools(find_order())]
    return Task(samples, solver=[*steps, generate()], scorer=[match(), includes()])
"""
SAMPLE_TASK = """
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import includes
from inspect_ai.solver import generate, prompt_template

@task
def tickets():
    samples = [Sample(t.pop("input"), id=t.pop("id"), target=t.pop("expected"), metadata=t) for t in TICKETS]
    return Task(samples, solver=[prompt_template("Which team takes this?\\n{prompt}"), generate()], scorer=includes())
"""


def route(call):
    """Right on t1 and t3 (after a tool call, if it has tools), wrong on t2, and an error on t4."""
    asked = json.dumps(call.messages, ensure_ascii=False)
    if "stürzt" in asked:
        return Fault(400, f"The request with key {KEY} was rejected.")
    if "order 417" in asked and call.body.get("tools") and not call.tool_results:
        return Answer("", tool_calls=[{"name": "find_order", "arguments": {"number": "417"}}])
    text = "shipping" if "order 417" in asked else "billing"
    return Answer(text, input_tokens=30, output_tokens=2, model="router-2026-01")


def run_sample_log(provider, folder):
    """Workbook 07's log, from a made-up model that names two teams for each fourth ticket and errs on two more."""
    with (DATA / "tickets.csv").open(encoding="utf-8", newline="") as file:
        tickets = list(csv.DictReader(file))

    def answer(call):
        number, ticket = next((n, t) for n, t in enumerate(tickets, start=1) if call.prompt.endswith(t["input"]))
        other = "account" if ticket["expected"] == "billing" else "billing"
        text = f"Either {other} or {ticket['expected']}." if number % 4 == 0 else ticket["expected"]
        return Answer(other if number in (7, 18) else text, model="heron-2-preview")

    (folder / "task.py").write_text(f"TICKETS = {tickets!r}\n{SAMPLE_TASK}", encoding="utf-8")
    return _inspect(provider, folder, answer, "eval", "--model", "openai-api/loopback/heron-2", "--temperature", "0")


def program(variable):
    path = os.environ.get(variable)
    if not path:
        pytest.skip(f"Set {variable} to that program to check against the real thing.")
    return path


def run_inspect(provider, folder, log_format, *more):
    (folder / "task.py").write_text(f"TICKETS = {TICKETS!r}\n{INSPECT_TASK}", encoding="utf-8")
    options = ["--model", "openai-api/loopback/router", "--epochs", "2", "--temperature", "0.2", "--max-tokens", "16"]
    return _inspect(provider, folder, route, log_format, *options, "--max-retries", "0", "--no-fail-on-error", *more)


def _inspect(provider, folder, script, log_format, *options):
    provider.script = script
    command = [program("EVALKIT_INSPECT"), "eval", "task.py", "--model-base-url", f"{provider.url}/v1", *options]
    command += ["--log-dir", "logs", "--log-format", log_format, "--display", "none"]
    _call(command, provider, folder, {"LOOPBACK_API_KEY": KEY})
    return next((folder / "logs").glob(f"*.{log_format}"))


def run_promptfoo(provider, folder):
    settings = {"apiBaseUrl": f"{provider.url}/v1", "apiKey": KEY, "temperature": 0.2, "max_tokens": 16}
    chat = [{"role": "system", "content": "You route tickets."}, {"role": "user", "content": "{{text}}"}]
    config = {
        "description": "tickets",
        "prompts": ["Which team?\n{{text}}", json.dumps(chat)],
        "providers": [{"id": "openai:chat:router", "config": settings}],
        "tests": [
            {
                "description": ticket["id"],
                "vars": {"text": ticket["text"], "language": ticket["language"]},
                "assert": [{"type": "equals", "value": ticket["team"]}, {"type": "not-contains", "value": "sorry"}],
            }
            for ticket in TICKETS
        ],
    }
    (folder / "config.json").write_text(json.dumps(config), encoding="utf-8")
    switches = ("TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION")
    quiet = {f"PROMPTFOO_DISABLE_{name}": "1" for name in switches} | {"PROMPTFOO_FAILED_TEST_EXIT_CODE": "0"}
    options = ["-c", "config.json", "-o", "results.json", "--repeat", "2", "--no-cache", "--no-share", "--no-table"]
    provider.script = route
    _call([program("EVALKIT_PROMPTFOO"), "eval", *options], provider, folder, quiet)
    return folder / "results.json"


def _call(command, provider, folder, variables):
    """With the provider as its proxy, whatever else the tool may try to reach ends at loopback too."""
    proxies = {"HTTP_PROXY": provider.url, "HTTPS_PROXY": provider.url, "NO_PROXY": "127.0.0.1"}
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), **proxies, **variables}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, encoding="utf-8", timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr


def _without_tracebacks(path):
    """They name this machine's folders."""

    def keep(pairs):
        return {name: "" if name.startswith("traceback") else value for name, value in pairs}

    log = json.loads(path.read_bytes(), object_pairs_hook=keep)
    path.write_text(json.dumps(log, ensure_ascii=False), encoding="utf-8")
    return path


if __name__ == "__main__":
    makers = {
        # Without the ticket that fails there is no traceback, so this one is kept byte for byte.
        "inspect.eval": lambda *place: run_inspect(*place, "eval", "--limit", "3"),
        "inspect.json": lambda *place: _without_tracebacks(run_inspect(*place, "json")),
        "promptfoo.json": run_promptfoo,
        "heron_tickets.eval": run_sample_log,
    }
    for name in sys.argv[1:] or makers:
        with Provider() as server, tempfile.TemporaryDirectory() as scratch:
            shutil.copy(makers[name](server, Path(scratch)), (DATA if name.startswith("heron") else LOGS) / name)
