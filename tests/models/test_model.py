import datetime
import json
import socket
import subprocess
import sys

import numpy as np
import pydantic
import pytest

import evalkit as ek
from evalkit.models.base import PROVIDER_DEFAULT, Completion
from evalkit.models.prices import estimate_tokens
from evalkit.models.settings import model_from_settings
from tests.support.calling import request_of

LOOPBACK = "http://127.0.0.1:9/v1"


def test_describing_a_model_does_not_load_litellm():
    program = (
        "import sys, evalkit as ek; model = ek.Model('gpt-4o-mini'); model.identity(); ek.Model('local');"
        "ek.Recorded('reply'); ek.App(str);"
        "print(model.describe()['endpoint']['provider'], {'litellm', 'ctranslate2'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert (done.stdout.strip(), done.stderr) == ("openai set()", "")


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"temprature": 0}, "Did you mean 'temperature'?"),
        ({"mirostat": 2}, "extra_body"),
        ({"n": 3}, "attempts"),
        ({"temperature": "hot"}, "a number from 0 to 2, not 'hot'"),
        ({"temperature": True}, "a number from 0 to 2"),
        ({"top_p": float("nan")}, "a number from 0 to 1"),
        ({"max_tokens": 0}, "1 or more"),
        ({"reasoning": "lots"}, "medium"),
        ({"timeout": 0}, "above 0"),
        ({"price": 3}, "per million"),
        ({"price": {"input": 1}}, "per million"),
        ({"api_base": "localhost:8000"}, "http://localhost:8000/v1"),
        ({"response_format": "json"}, "json_object"),
        ({"extra_body": {"when": object()}}, "only text, numbers"),
    ],
)
def test_a_bad_setting_is_refused_with_advice(settings, advice):
    with pytest.raises(ek.EvalkitError) as caught:
        ek.Model("openai/gpt-4o-mini", **settings)
    assert advice in str(caught.value)


@pytest.mark.parametrize("key", ["sk-abc123-secret", "gsk_a1b2c3d4e5f6g7h8i9j0k1l2"])
@pytest.mark.parametrize("setting", ["api_key", "api_key_env", "token", "headers_env"])
def test_a_key_given_as_a_setting_is_refused_without_repeating_it(setting, key):
    with pytest.raises(ek.EvalkitError) as caught:
        ek.Model("openai/gpt-4o-mini", **{setting: {"X-Key": key} if setting == "headers_env" else key})
    assert key not in str(caught.value)


def test_identity_holds_what_decides_a_reply_and_nothing_else():
    def identity(**settings):
        return json.dumps(ek.Model("openai/x", **{"temperature": 0, **settings}).identity(), sort_keys=True)

    same = [{"temperature": 0.0}, {"temperature": np.int64(0)}, {"timeout": 5}, {"retries": 0}, {"price": (1, 2)}]
    different = [{}, {"temperature": None}, {"max_tokens": 5}, {"api_base": LOOPBACK}, {"seed": 0}, {"stop": "\n"}]
    assert {identity(**settings) for settings in same} == {identity()}
    assert len({identity(**settings) for settings in different}) == len(different)


def test_an_address_from_the_environment_is_part_of_the_identity(monkeypatch):
    model = ek.Model("openai/gpt-4o-mini")
    usual = model.identity()
    monkeypatch.setenv("OPENAI_BASE_URL", LOOPBACK)
    assert model.identity() != usual
    assert model.describe()["endpoint"]["address"] == LOOPBACK


def test_a_setting_left_out_is_recorded_as_the_providers():
    described = ek.Model("anthropic/claude-sonnet-4-5", temperature=0, reasoning=2048).describe()
    assert described["sampling"] == {"temperature": 0, "top_p": PROVIDER_DEFAULT, "seed": PROVIDER_DEFAULT}
    assert described["budget"] == {"max_tokens": PROVIDER_DEFAULT, "reasoning": 2048}
    assert described["model"]["key_variable"] == "ANTHROPIC_API_KEY"


def test_credentials_and_the_host_name_stay_out_of_the_record():
    model = ek.Model("openai/x", api_base=f"http://ana:hunter22@{socket.gethostname()}:8000/v1/?key=abc123&zone=eu")
    assert model.describe()["endpoint"]["address"] == "http://localhost:8000/v1?zone=eu"
    everything = json.dumps([model.describe(), model.identity(), repr(model)])
    assert "hunter22" not in everything
    assert "abc123" not in everything


def test_a_model_is_rebuilt_from_its_record():
    class Answer(pydantic.BaseModel):
        team: str

    model = ek.Model(
        "azure/ours",
        api_base=LOOPBACK,
        api_version=datetime.date(2024, 10, 21),
        response_format=Answer,
        headers_env={"X-Team": "TEAM"},
        price=(1, 2),
    )
    settings = json.loads(json.dumps(model.describe()))["model"]["settings"]
    assert model_from_settings(settings) == model
    assert settings["api_version"] == "2024-10-21"
    assert settings["response_format"]["json_schema"]["schema"]["required"] == ["team"]


@pytest.mark.parametrize("entry", [{"name": "local", "temperature": 0}, {"recorded": "reply", "cost_usd": "spent"}])
def test_a_file_entry_reads_back_as_written(entry):
    assert model_from_settings(entry).file_entry() == entry


@pytest.mark.parametrize(
    ("entry", "advice"),
    [
        ({"nmae": "local"}, "Did you mean 'name'?"),
        ({"name": "local", "max_token": 5}, "Did you mean 'max_tokens'?"),
        ({"name": "local", "reasoning": "low"}, "does not take reasoning"),
        ({"recorded": "reply", "latency": "seconds"}, "Did you mean 'latency_s'?"),
        ({"app": "pipeline"}, "ek.App"),
        ({"name": ""}, "needs a name"),
        (7, "A model is a name"),
    ],
)
def test_a_bad_file_entry_is_refused_with_advice(entry, advice):
    with pytest.raises(ek.EvalkitError) as caught:
        model_from_settings(entry)
    assert advice in str(caught.value)


@pytest.mark.parametrize(
    ("name", "settings", "price"),
    [
        ("gpt-4o-mini", {}, (0.15, 0.6)),
        ("openai/gpt-4o-mini", {}, (0.15, 0.6)),
        ("openai/gpt-4o-mini", {"api_base": LOOPBACK}, None),
        ("openai/gpt-4o-mini", {"api_base": LOOPBACK, "price": {"input": 1, "output": 0}}, (1, 0)),
        ("openai/gpt-4o-mini", {"service_tier": "priority"}, None),
        ("anthropic/gpt-4o-mini", {}, None),
        ("anthropic/claude-opus-9-9", {}, None),
        ("ollama/llama3", {}, None),
        ("azure/gpt-4o", {"api_base": "https://ours.openai.azure.com"}, None),
        ("azure/ours", {"api_base": "https://ours.openai.azure.com", "base_model": "gpt-4o"}, (2.5, 10)),
        ("local", {}, (0, 0)),
    ],
)
def test_a_price_is_given_or_listed_and_never_guessed(name, settings, price):
    found = ek.Model(name, **settings).token_price()
    assert (found and (found.input, found.output)) == price


def test_cached_tokens_and_long_prompts_have_their_own_rates():
    model = ek.Model("anthropic/claude-sonnet-4-5")
    reply = ek.Reply("", input_tokens=1000, output_tokens=100)
    cached = Completion(reply, extra={"cached_tokens": 600, "cache_write_tokens": 100})
    assert model.cost_of(cached) == pytest.approx((300 * 3 + 600 * 0.3 + 100 * 3.75 + 100 * 15) / 1e6)
    assert ek.Model("gemini/gemini-2.5-pro").token_price().cost(300_000, 0) == pytest.approx(0.75)
    assert model.cost_of(Completion(ek.Reply("no usage"))) is None


def test_the_token_estimate_grows_with_text_and_tools():
    plain = estimate_tokens(request_of("word " * 100))
    assert 100 <= plain <= 150
    assert estimate_tokens(request_of("word " * 100, [{"function": {"name": "look_up"}}])) > plain
