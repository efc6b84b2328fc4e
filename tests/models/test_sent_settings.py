"""Asked against sent, judged by what a server receives."""

import json

import pytest

import evalkit as ek
from evalkit.models.parameters import SettingRefused
from evalkit.models.sent_settings import alterations
from tests.support.calling import ask
from tests.support.provider import Answer

TOOL = {"type": "function", "function": {"name": "find", "parameters": {"type": "object", "properties": {}}}}
JSON = {"type": "json_object"}
SCHEMA = {
    "type": "json_schema",
    "json_schema": {"name": "a", "schema": {"type": "object", "properties": {"seed": {"type": "integer"}}}},
}
COMMON = {"temperature": 0.3, "top_p": 0.7, "max_tokens": 700, "stop": ["END"], "extra_body": {"min_p": 0.1}}
HAIKU = "anthropic/claude-haiku-4-5"


def altered(provider, name, **settings):
    sent = ask(ek.Model(name, api_base=provider.url, **settings), tools=[TOOL]).sent
    return {change.setting: change.sent_as for change in alterations(settings, sent, with_tools=True)}


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("openai/x", {"seed": 1, "response_format": SCHEMA, "logit_bias": {"5": 1}, "tool_choice": "none"}),
        (HAIKU, {"top_k": 3, "response_format": SCHEMA, "tool_choice": "required", "user": "ana"}),
        (HAIKU, {"parallel_tool_calls": False}),
        ("gemini/gemini-3.5-flash", {"seed": 1, "reasoning": "low", "tool_choice": "required"}),
        ("ollama/x", {"seed": 1, "response_format": SCHEMA, "context": 999, "frequency_penalty": 0.5}),
        ("ollama/x", {"response_format": JSON, "reasoning": "none", "presence_penalty": 0.5, "tool_choice": "auto"}),
        ("mistral/mistral-large-latest", {"tool_choice": "required", "response_format": JSON}),
        ("deepseek/deepseek-v4-flash", {"reasoning": "none"}),
        ("bedrock/amazon.nova-pro-v1:0", {"top_k": 3, "tool_choice": "required", "service_tier": "flex"}),
    ],
)
def test_a_setting_that_arrives_under_another_name_is_no_deviation(provider, name, settings):
    assert altered(provider, name, **COMMON, **settings) == {}


@pytest.mark.parametrize(
    ("name", "setting", "value", "sent_as"),
    [
        (HAIKU, "response_format", JSON, None),
        (HAIKU, "reasoning", "low", "budget_tokens=1024"),
        ("anthropic/claude-haiku-5-5", "reasoning", 2000, 'effort="low"'),
        ("ollama/x", "tool_choice", "required", None),
        ("ollama/x", "reasoning", "max", "think=false"),
        ("openai/gpt-5.5-pro", "seed", 1, None),
        ("openai/gpt-5.5-pro", "max_tokens", 7, "max_output_tokens=16"),
        ("gemini/gemini-3.5-flash", "frequency_penalty", 0.5, None),
        ("gemini/gemini-3.5-flash", "reasoning", 2000, None),
        ("gemini/gemini-3.8-flash", "reasoning", "none", 'thinkingLevel="low"'),
        ("mistral/mistral-large-latest", "reasoning", "max", 'reasoning_effort="high"'),
        ("bedrock/amazon.nova-pro-v1:0", "response_format", SCHEMA, "a tool that the model had to call"),
    ],
)
def test_a_setting_that_is_lost_or_changed_is_found(provider, name, setting, value, sent_as):
    assert altered(provider, name, **{setting: value}) == {setting: sent_as}


def test_a_setting_that_extra_body_pushes_out_is_found(provider):
    assert altered(provider, "mistral/x", seed=1) == {}
    assert altered(provider, "mistral/x", seed=1, extra_body={"min_p": 0.1}) == {"seed": None}


def test_what_is_recorded_as_sent_is_what_arrived(provider, any_wire):
    sent = ask(provider.model(any_wire, max_tokens=50, extra_body={"min_p": 0.1})).sent
    body = provider.calls[0].body
    assert sent == {name: body.get(name) for name in sent}
    assert ("min_p" in str(sent)) == ("min_p" in str(body))


def test_a_run_records_a_lost_setting_of_its_model_and_of_its_judge(provider):
    provider.script = lambda call: "Verdict: pass"
    judge = ek.graders.Judge(provider.model("responses", seed=4), "It is polite.")
    workload = ek.Workload("w", cases=[{"input": "Hello"}], graders=[judge])
    run = ek.run(workload, provider.model("anthropic", response_format=JSON, temperature=0))
    assert run.record["deviations"] == [
        f"The setting response_format={json.dumps(JSON)} was not sent to anthropic/claude-test, so it had no effect.",
        "The setting seed=4 was not sent to the grader's openai/responses/test-model, so it had no effect.",
    ]
    assert "response_format" in repr(run)


@pytest.mark.parametrize(
    "window", [{"context": 999}, {"extra_body": {"num_ctx": 999}}, {"extra_body": {"options": {"num_ctx": 999}}}]
)
def test_ollama_gets_its_own_options_and_is_told_not_to_cut(provider, window):
    ask(provider.model("ollama", temperature=0, max_tokens=9, frequency_penalty=0.5, **window))
    body = provider.calls[0].body
    assert body["options"] == {"temperature": 0, "num_predict": 9, "frequency_penalty": 0.5, "num_ctx": 999}
    assert (body["truncate"], body["shift"], "num_ctx" in body) == (False, False, False)


@pytest.mark.parametrize("name", ["openai/x", "local"])
def test_only_ollama_takes_a_context(name):
    with pytest.raises(SettingRefused) as caught:
        ek.Model(name, context=999)
    assert caught.value.settings == ("context",)


def test_a_context_is_recorded_and_makes_new_calls():
    plain, wide = ek.Model("ollama/x"), ek.Model("ollama/x", context=999)
    assert ("context" in plain.describe()["budget"], wide.describe()["budget"]["context"]) == (False, 999)
    assert plain.identity() == {"name": "ollama/x", "address": None} != wide.identity()


@pytest.mark.parametrize(
    ("name", "written", "thought", "finish"),
    [("xai/x", 2, 100, "stop"), ("xai/x", 2, 62, "stop"), ("xai/x", 64, 100, "length"), ("openai/x", 2, 100, "stop")],
)
def test_thinking_that_the_limit_leaves_out_does_not_cut_a_reply_off(provider, name, written, thought, finish):
    provider.script = lambda call: Answer("Done.", output_tokens=written + thought, reasoning_tokens=thought)
    assert ask(provider.model(name=name, max_tokens=64)).reply.finish_reason == finish


@pytest.mark.parametrize(
    ("name", "written", "sent_back"),
    [
        ("deepseek/deepseek-v4-flash", {"reasoning_content": "hm"}, {"reasoning_content": "hm"}),
        ("openai/behind-a-gateway", {"reasoning_content": "hm"}, {"reasoning_content": "hm"}),
        (
            "openrouter/a/b",
            {"reasoning": "hm", "reasoning_details": [{"data": "x"}]},
            {"reasoning_details": [{"data": "x"}]},
        ),
        ("groq/openai/gpt-oss-20b", {"reasoning": "hm"}, {}),
    ],
)
def test_a_tool_loop_sends_back_the_reasoning_that_the_provider_needs(provider, name, written, sent_back):
    def find() -> str:
        """Look it up."""
        return "sunny"

    calling = Answer(tool_calls=[{"name": "find", "arguments": {}}], message=written)
    provider.script = lambda call: call.tool_results[0] if call.tool_results else calling
    workload = ek.Workload("w", cases=[{"input": "Weather?", "expected": "sunny"}], tools=[find], graders=["exact"])
    assert ek.run(workload, provider.model(name=name)).score.passed == 1
    turn = provider.calls[1].messages[1]
    assert {field: value for field, value in turn.items() if field.startswith("reasoning")} == sent_back


def test_bedrock_at_another_address_is_signed_with_the_iam_keys(provider, monkeypatch):
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", "not-for-this-address")
    ask(provider.model("bedrock"))
    assert provider.calls[0].headers["authorization"].startswith("AWS4-HMAC-SHA256 Credential=DUMMYKEYID/")
    ask(provider.model("bedrock", api_key_env="AWS_BEARER_TOKEN_BEDROCK"))
    assert provider.calls[1].key == "not-for-this-address"
