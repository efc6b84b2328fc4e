import re
from datetime import date

import pytest

import evalkit as ek
from evalkit.models import ollama
from evalkit.models.abilities import follows_json_schema, settings_taken, starting_settings
from evalkit.models.base import Completion
from evalkit.models.catalogue import listing_of, model_names, retirement_notice
from evalkit.models.endpoints import KEY_VARIABLES, ollama_models
from evalkit.models.library import load_litellm
from tests.support.provider import Provider

HOSTED = [provider for provider in KEY_VARIABLES if provider != "azure"]
# In quotes, as a value or after an option: prose may well tell of an old model's published results.
NAME_IN_CODE = re.compile(r"""(?:["'`\[=]|[:,] |--model |(?=\b\w+/))([a-z][\w./-]*\w)""")
TRIED = {"temperature": 0, "top_p": 0.5, "seed": 1, "max_tokens": 100}


def test_nothing_that_users_read_names_a_model_with_an_end_date(repository):
    """That takes in whatever was retired when this litellm was released, and does not depend on the day."""
    patterns = ("README.md", "docs/**/*.md", "workbooks/*.ipynb", "workbooks/*.yaml", "evalkit/**/*.py")
    ending = [
        f"{path.name}: {name}"
        for pattern in patterns
        for path in repository.glob(pattern)
        for name in set(NAME_IN_CODE.findall(path.read_text(encoding="utf-8")))
        for listing in [listing_of(name) or listing_of(f"gemini/{name}")]
        if listing and listing.ends_on
    ]
    assert ending == []


@pytest.mark.parametrize("provider", HOSTED)
def test_only_models_in_service_are_offered_and_one_with_no_end_comes_first(provider):
    ends = [listing_of(name).ends_on for name in model_names(provider)]
    assert ends[0] is None
    assert all(end > date.today() for end in ends if end)


def test_a_retired_name_is_told_from_a_current_or_unknown_one():
    assert "retired on 2026-11-30" in retirement_notice("claude-sonnet-4-5")
    assert [retirement_notice(name) for name in (model_names("openai")[0], "openai/ours", "local")] == [None] * 3


@pytest.mark.parametrize("provider", HOSTED)
def test_litellm_takes_every_setting_that_is_offered(provider):
    litellm, refused = load_litellm(), []
    for name in model_names(provider)[:25]:
        offered = {setting: value for setting, value in TRIED.items() if setting in settings_taken(name)}
        assert starting_settings(name).keys() - {"name"} <= offered.keys()
        try:
            litellm.get_optional_params(model=name.partition("/")[2], custom_llm_provider=provider, **offered)
        except litellm.UnsupportedParamsError as error:
            refused.append(f"{name}: {error}"[:200])
    assert refused == []


def test_a_thinking_model_starts_with_room_to_think_and_no_temperature():
    for name in ("openai/gpt-6-luna", "anthropic/claude-haiku-5-5", "gemini/gemini-3.8-flash"):
        assert starting_settings(name) == {"name": name, "max_tokens": 8192}
        assert "temperature" not in settings_taken(name)
    assert starting_settings("local") == {"name": "local", "temperature": 0}
    assert "temperature" not in settings_taken("azure/ours", base_model="gpt-6-luna")


def test_following_a_schema_is_known_or_said_to_be_unknown():
    names = ("openai/gpt-6-luna", "ollama/ours", "local", "hosted_vllm/ours")
    assert list(map(follows_json_schema, names)) == [True, True, False, None]


@pytest.mark.parametrize(
    ("name", "input_tokens", "dollars_per_million"),
    [
        ("dashscope/qwen-plus-2025-07-14", 1000, 1000 * 0.4 + 100 * 1.2 + 900 * 4),
        ("dashscope/qwen-plus-2025-07-28", 1000, 1000 * 0.4 + 100 * 1.2 + 900 * 4),
        ("dashscope/qwen-plus-2025-07-28", 300_000, 300_000 * 1.2 + 100 * 3.6 + 900 * 12),
    ],
)
def test_reasoning_has_its_own_rate(name, input_tokens, dollars_per_million):
    model = ek.Model(name)
    reply = ek.Reply("", input_tokens=input_tokens, output_tokens=1000)
    cost = model.cost_of(Completion(reply, extra={"reasoning_tokens": 900}))
    assert cost == pytest.approx(dollars_per_million / 1e6)
    assert model.token_price().highest_cost(input_tokens, 1000) > cost


def test_a_running_ollamas_models_are_listed(monkeypatch):
    with Provider() as server:
        server.ollama_models = ["smol:latest", "big:70b"]
        monkeypatch.setenv("OLLAMA_HOST", server.url.removeprefix("http://"))
        assert ollama_models() == ollama_models(server.url) == ["smol", "big:70b"]
        assert ek.Model("ollama/smol").endpoint().address == server.url
    assert ollama_models() is None


@pytest.mark.parametrize(
    ("host", "address"),
    [
        ("0.0.0.0", None),
        ("127.0.0.1:11434", None),
        (":9000", "http://localhost:9000"),
        ("box.example", "http://box.example:11434"),
        ("https://box.example/", "https://box.example"),
    ],
)
def test_ollama_host_is_read_as_ollama_reads_it(monkeypatch, host, address):
    monkeypatch.setenv("OLLAMA_HOST", host)
    assert ollama.chosen_address() == address
