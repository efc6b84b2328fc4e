"""Against servers that evalkit's tests did not write: Ollama and llama.cpp, where they are on the PATH.

For the first workbook on any other OpenAI-compatible server, start it on this computer, then set
EVALKIT_REAL_SERVER=http://127.0.0.1:8000/v1 (and EVALKIT_REAL_MODEL, for another model).
"""

import json
import os
import shutil
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from ruamel.yaml import YAML

import evalkit as ek
from evalkit.evidence.notebook.execution import execute_notebook
from evalkit.models.endpoints import ollama_models
from evalkit.models.parameters import SettingRefused
from tests.support import real_servers

ADDRESS = os.environ.get("EVALKIT_REAL_SERVER")
MODEL = os.environ.get("EVALKIT_REAL_MODEL", "HuggingFaceTB/SmolLM2-360M-Instruct")
QUESTION = "What is the capital of France?"
TOO_LONG = f"{'The weather is mild. ' * (real_servers.CONTEXT // 4)}{QUESTION}"

pytestmark = pytest.mark.local_model


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    yield (path := tmp_path_factory.mktemp("servers"))
    shutil.rmtree(path)


@pytest.fixture(scope="module")
def ollama_address(folder):
    with real_servers.ollama(folder) as address:
        yield address


@pytest.fixture(scope="module")
def ollama(ollama_address):
    return partial(ek.Model, f"ollama/{real_servers.MODEL}", api_base=ollama_address, temperature=0, max_tokens=20)


@pytest.fixture(scope="module")
def llama_cpp(ollama_address, folder):
    with real_servers.llama_server(folder) as address:
        yield partial(ek.Model, f"openai/{real_servers.MODEL}", api_base=f"{address}/v1", temperature=0, max_tokens=20)


@pytest.fixture(params=["ollama", "llama_cpp"])
def model(request):
    return request.getfixturevalue(request.param)


def run_on(model, *inputs):
    cases = [{"input": text, "expected": "Paris"} for text in inputs]
    return ek.run(ek.Workload("capitals", cases=cases, graders=["contains"]), model, concurrency=1)


def test_a_plain_run(model):
    run = run_on(model(stop="."), QUESTION)
    assert (run.score.passed, run.record["deviations"]) == (1, [])
    assert run.record["model"]["served"]
    assert run.record["usage"]["input_tokens"] > 0 < run.record["usage"]["output_tokens"]
    assert run.record["usage"]["cost_usd"] is None


def test_a_reply_follows_a_json_schema(model):
    schema = {"type": "object", "properties": {"city": {"enum": ["Paris", "Lyon"]}}, "required": ["city"]}
    shape = {
        "type": "json_schema",
        "json_schema": {"name": "answer", "schema": schema | {"additionalProperties": False}},
    }
    run = run_on(model(response_format=shape, max_tokens=60), QUESTION)
    assert json.loads(run.results["reply"][0])["city"] in ("Paris", "Lyon")
    assert run.record["deviations"] == []


def test_a_prompt_over_the_context_is_that_cases_error(model):
    run = run_on(model(), TOO_LONG, QUESTION)
    assert list(run.results["outcome"]) == ["error", "pass"]
    assert "too long" in run.results["reason"][0]


def test_a_token_limit_cuts_the_reply_off(model):
    run = run_on(model(max_tokens=2), QUESTION)
    assert (run.results["cause"][0], run.record["usage"]["output_tokens"]) == ("cut_off", 2)


def test_a_server_that_is_down_is_named(model):
    address = real_servers.unused_address()
    run = run_on(model(api_base=address, retries=0), QUESTION)
    assert f"Could not reach {address}" in run.results["reason"][0]


def test_a_larger_context_lets_ollama_read_the_whole_prompt(ollama):
    run = run_on(ollama(context=2 * real_servers.CONTEXT, max_tokens=2), TOO_LONG)
    assert run.record["usage"]["input_tokens"] > real_servers.CONTEXT
    assert run.record["usage"]["output_tokens"] <= 2


def test_ollama_lists_its_models_and_names_what_it_refuses(ollama, ollama_address):
    assert ollama_models(ollama_address) == [real_servers.MODEL]
    with pytest.raises(ek.EvalkitError, match="ollama pull absent"):
        run_on(ek.Model("ollama/absent", api_base=ollama_address), QUESTION)
    with pytest.raises(SettingRefused) as caught:
        run_on(ollama(reasoning="low"), QUESTION)
    assert caught.value.settings == ("reasoning",)


@pytest.mark.skipif(not ADDRESS, reason="Set EVALKIT_REAL_SERVER to a server on this computer.")
def test_the_first_workbook_runs_on_a_real_server(repository):
    assert urlsplit(ADDRESS).hostname in ("127.0.0.1", "localhost", "::1")
    for folder in ("workbooks", "data"):
        shutil.copytree(repository / folder, folder, ignore=shutil.ignore_patterns("runs"))
    file = Path("workbooks/tickets.yaml")
    model = {"name": f"openai/{MODEL}", "api_base": ADDRESS, "temperature": 0, "max_tokens": 24}
    YAML().dump({**YAML().load(file), "models": [model]}, file)
    execute_notebook(Path("workbooks/01_first_evaluation.ipynb"))
    run = ek.load_run("workbooks/runs")
    print(run, run.record["model"], run.record["usage"], run.results["reply"].tolist(), sep="\n")
    assert set(run.results["outcome"]) <= {"pass", "fail"}
    assert run.results["reply"].str.strip().all()
    assert run.record["model"]["served"]
    assert run.record["usage"]["input_tokens"] > run.record["usage"]["output_tokens"] > 0
    assert run.record["usage"]["cost_usd"] is None
