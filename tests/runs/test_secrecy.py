"""A planted key reaches nothing that is kept or shown, and nothing is contacted but the endpoint."""

import json
import subprocess
import sys
import traceback
import zipfile
from pathlib import Path

import pytest

import evalkit as ek
from tests.support.jobs import echo_workload, numbered_cases
from tests.support.provider import Answer, Fault

KEY = "sk-planted-7f3a9c1e5b2d4f60"
EXTENSIONS = ("zip", "html", "json", "md", "xlsx", "csv")


def everything_written():
    for path in filter(Path.is_file, Path().rglob("*")):
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                yield from (archive.read(name) for name in archive.namelist())
        yield path.read_bytes()


@pytest.mark.parametrize("wire", ["openai", "anthropic", "azure"])
@pytest.mark.slow
def test_a_planted_key_appears_nowhere_after_any_failure(provider, monkeypatch, capfd, wire):
    monkeypatch.setenv("PROVIDER_TEST_KEY", KEY)
    quoted = f"See https://example.test/?key={KEY} (Authorization: Bearer {KEY})"
    mishaps = [
        *(Fault(status, quoted, retry_after=0) for status in (400, 413, 500, 503)),
        *(Fault(502, body=f"<html>{quoted}</html>"), Fault("malformed", body=f'{{"key": "{KEY}"')),
        *(Fault("reset"), Fault("hang"), Answer(quoted, reasoning=quoted), Answer(None, refusal=quoted)),
    ]
    provider.script = lambda call: mishaps[int(call.prompt[4:])]

    def careless(reply, case):
        raise RuntimeError(quoted)

    model = provider.model(wire, api_key_env="PROVIDER_TEST_KEY", timeout=3, retries=0)
    workload = echo_workload(numbered_cases(len(mishaps)), graders=["exact", careless])
    run = ek.run(workload, model)
    app = ek.run(workload, ek.App(lambda case: careless(None, case), name="app", version="1"))
    shown = [repr(model), *(view._repr_mimebundle_() for view in (run, app, run.review())), run.results.to_csv()]
    for extension in EXTENSIONS:
        run.export(f"evidence.{extension}")
    for draw, fault in enumerate(
        [Fault("echo_key"), *(Fault(status, quoted, retry_after=0) for status in (404, 429))], 2
    ):
        provider.script = lambda call, fault=fault: fault
        with pytest.raises(ek.EvalkitError) as stopped:
            ek.run(workload, model, draw=draw, concurrency=1)
        shown.append(traceback.format_exception(stopped.value))
    assert {call.key for call in provider.calls} == {KEY}
    assert "example.test" in str(shown)
    assert KEY not in str([shown, capfd.readouterr()])
    assert not any(KEY.encode() in content for content in everything_written())


@pytest.mark.slow
def test_nothing_is_contacted_but_the_endpoint(provider, repository):
    models = [provider.settings(), provider.settings("anthropic")]
    script = f"""
import json, sys
contacted = set()
def watch(event, arguments):
    if event == "socket.connect":
        contacted.add(str(arguments[1][:2]))
    elif event == "socket.getaddrinfo":
        contacted.add(str(arguments[:2]))
sys.addaudithook(watch)
sys.path.insert(0, {str(repository)!r})
import evalkit as ek
from tests.support.jobs import echo_workload
runs = [ek.run(echo_workload(), ek.Model(**settings)) for settings in {models!r}]
for view in (runs[0], runs[0].review(), ek.compare(*runs)):
    view._repr_mimebundle_()
ek.verify(runs[0].export("evidence.zip"))
print(json.dumps(sorted(contacted)))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == [str(("127.0.0.1", int(provider.url.rpartition(":")[2])))]
