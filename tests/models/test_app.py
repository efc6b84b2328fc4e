import asyncio
import json
import subprocess
import sys
import threading
from dataclasses import replace

import pytest

import evalkit as ek
from tests.support.calling import ask, ask_together, failure_of


def test_plain_and_async_functions_answer_with_text_or_a_reply():
    async def slow(case):
        await asyncio.sleep(0.02)
        return ek.Reply(case.input, cost_usd=0.5, state={"seen": (1, 2)})

    assert ask(ek.App(lambda case: case.input.upper())).reply == ek.Reply("HELLO")
    completion = ask(ek.App(slow))
    assert completion.reply == ek.Reply("Hello", cost_usd=0.5, state={"seen": [1, 2]})
    assert completion.latency_s >= 0.02


def test_plain_functions_run_at_the_same_time():
    both = threading.Barrier(2, timeout=60)
    completions = ask_together(ek.App(lambda case: str(both.wait())), [ek.Case("1", "a"), ek.Case("2", "b")])
    assert {completion.reply.text for completion in completions} == {"0", "1"}


@pytest.mark.parametrize("error", [KeyError("index"), SystemExit(3), TimeoutError("own"), StopIteration()])
def test_whatever_an_app_raises_is_that_cases_error(error):
    def broken(case):
        raise error

    async def broken_later(case):
        broken(case)

    assert type(error).__name__ in str(failure_of(ek.App(broken)))
    assert [failure_of(ek.App(function)).kind for function in (broken, broken_later)] == ["app", "app"]


@pytest.mark.parametrize(
    ("answer", "advice"),
    [
        (None, "returned nothing"),
        ({"text": "x"}, "Return text or an ek.Reply"),
        (ek.Reply("x", state=object()), "only text, numbers"),
        (ek.Reply("x", cost_usd="free"), "cost_usd"),
    ],
)
def test_an_answer_that_cannot_be_stored_is_that_cases_error(answer, advice):
    failure = failure_of(ek.App(lambda case: answer))
    assert failure.kind == "app"
    assert advice in str(failure)


def test_a_hang_times_out_and_does_not_block_exit(repository):
    program = """
import threading, evalkit as ek
from tests.support.calling import failure_of
print(failure_of(ek.App(lambda case: threading.Event().wait(), timeout=0.1)).kind)
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=repository, capture_output=True, text=True, timeout=120)
    assert done.stdout.strip() == "timeout"


def test_an_async_app_that_blocks_does_not_take_later_cases_with_it():
    release = threading.Event()

    async def blocking(case):
        release.wait()

    async def working(case):
        return "ok"

    try:
        assert failure_of(ek.App(blocking, timeout=0.2)).kind == "timeout"
        assert ask(ek.App(working, timeout=60)).reply.text == "ok"
    finally:
        release.set()


def test_an_app_cannot_change_the_case_that_is_graded():
    case = ek.Case("1", "Hello", expected=["a"], fields={"team": "x"})
    ask(ek.App(lambda own: str((own.expected.append("b"), own.fields.clear()))), case=case)
    assert (case.expected, case.fields) == (["a"], {"team": "x"})


def test_keys_stay_out_of_errors_and_settings(monkeypatch):
    monkeypatch.setenv("SEARCH_API_KEY", "search-0123456789abcdef")
    settings = {"api_key": "abc-123-def", "index": "https://ana:hunter22@search.example/v1", "max_tokens": 5}
    app = ek.App(lambda case: {}["search-0123456789abcdef"], settings=settings)
    shown = json.dumps([app.describe(), str(failure_of(app))])
    assert not [secret for secret in ("0123456789", "abc-123-def", "hunter22") if secret in shown]


def test_the_record_says_what_the_app_did_not_report():
    described = ek.App(str, name="search", version=2, settings={"passages": 5, "temperature": 0}).describe()
    assert described["model"]["settings"]["settings"] == {"passages": 5, "temperature": 0}
    assert described["sampling"] == {"temperature": 0, "top_p": None, "seed": None}
    assert described["model"]["not_reported"] == ["endpoint", "budget", "system_prompt"]


def test_replies_are_reused_only_under_a_version_and_whatever_the_label():
    app, case = ek.App(str, version="1"), ek.Case("1", "Hello", expected="a", fields={"team": "x"})
    assert (app.reusable, ek.App(str).reusable) == (True, False)
    assert app.identity() != ek.App(str, version="1", settings={"passages": 5}).identity()
    assert app.reads(case) == app.reads(replace(case, expected="b", fields={"team": "x", "tags": "hard"}))
    assert app.reads(case) != app.reads(replace(case, fields={"team": "y"}))


@pytest.mark.parametrize("function", ["pipeline", lambda: "x", lambda case, index: "x"])
def test_something_that_cannot_take_a_case_is_refused(function):
    with pytest.raises(ek.EvalkitError, match="function of one value"):
        ek.App(function)
