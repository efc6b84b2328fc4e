"""Hiding a key never changes a grade, and a key typed into a setting is stored nowhere."""

import zipfile
from pathlib import Path

import pytest

import evalkit as ek
from evalkit.models.key_shapes import secrets_among, secrets_in
from evalkit.models.parameters import SettingRefused
from evalkit.models.settings import model_from_settings

KEY = "sk-typed-5d41402abc4b2a76b971"


@pytest.mark.parametrize(
    ("team", "settings"),
    [
        ("team-billing", {"headers_env": {"X-Team": "TEAM_ID"}}),
        ("team-refunds-7", {"headers_env": {"X-Team-Key": "TEAM_ID"}}),
        ("team-shipping-2", {"api_key_env": "TEAM_ID"}),
    ],
)
def test_a_label_that_is_also_a_header_or_a_key_is_graded_as_written(provider, monkeypatch, team, settings):
    monkeypatch.setenv("TEAM_ID", team)
    cases = [{"input": f"{n}", "expected": team if n % 2 else "other"} for n in range(4)]
    workload = ek.Workload("w", cases=cases, graders=["label"])
    provider.script = lambda call: team if int(call.prompt) % 2 else "other"
    for model in (provider.model(**settings), provider.model(temperature=0), ek.App(lambda case: case.expected)):
        run = ek.run(workload, model)
        assert (run.score.passed, run.record["deviations"]) == (4, [])
    assert ek.verify(run.export("run.zip"))


def test_a_real_key_in_a_reply_is_hidden_and_the_run_says_so(provider):
    provider.script = lambda call: f"Your key is {call.key}."
    workload = ek.Workload("w", cases=[{"input": "Key?", "expected": "no"}], graders=["exact"])
    for _ in range(2):
        run = ek.run(workload, provider.model(api_key_env="PROVIDER_TEST_KEY"))
    assert (list(run.results["reply"]), len(provider.calls)) == (["Your key is [key hidden]."], 1)
    assert "quoted a key" in run.record["deviations"][0]


@pytest.mark.parametrize("place", ["path", "body", "nested"])
def test_a_key_typed_into_a_setting_is_sent_but_never_stored(provider, place):
    settings = {
        "path": {"api_base": f"{provider.url}/{KEY}/v1"},
        "body": {"extra_body": {"gateway": KEY}},
        "nested": {"extra_body": {"data_sources": [{"authentication": {"key": KEY[9:]}}]}},
    }[place]
    provider.script = lambda call: "Verdict: pass"
    model = provider.model(**settings)
    run = ek.run(ek.Workload("w", cases=[{"input": "Hi"}], graders=[ek.graders.Judge(model, "Polite.")]), model)
    assert [KEY[9:] in f"{call.path} {call.body}" for call in provider.calls] == [True, True]
    with zipfile.ZipFile(run.export("run.zip")) as bundle:
        kept = [*map(bundle.read, bundle.namelist()), *(f.read_bytes() for f in Path("runs").rglob("*.json*"))]
    assert KEY[9:] not in repr([kept, model, run])
    assert run.record["deviations"] == []
    with pytest.raises(SettingRefused, match="held a key"):
        model_from_settings(run.record["model"]["settings"]).connect([], [])


def test_a_hidden_key_still_decides_which_replies_are_reused():
    address = f"http://127.0.0.1:9/{KEY}/v1"
    model = ek.Model("openai/x", api_base=address, extra_body={"api_key": KEY})
    assert model.identity() == {"name": "openai/x", "address": address, "extra_body": {"api_key": KEY}}


@pytest.mark.parametrize("key", ["AKIAIOSFODNNEXAMPLEQ", "A1B2C3D4E5F60718293A4B5C6D7E8F90"])
def test_a_key_in_capitals_is_no_variable(key):
    with pytest.raises(SettingRefused) as caught:
        ek.Model("openai/x", api_key_env=key)
    assert key not in str(caught.value)


def test_ordinary_names_and_parameters_are_not_taken_for_keys():
    ek.Model("openai/x", api_key_env="COMPANYGATEWAYAPIKEY2")
    assert secrets_in("https://ours.example/openai/deployments/customersupportgpt4omini/v1beta1") == []
    usual = {"eos_token": "<|im_end|>", "prompt_cache_key": "tickets-2026", "token": "separator", "max_tokens": 5}
    assert list(secrets_among(usual)) == []
