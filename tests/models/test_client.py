import base64
import email.utils
import json
import time

import pytest

import evalkit as ek
from evalkit.types import Attachment, Case, Request
from tests.support.calling import ask, ask_together, failure_of, request_of
from tests.support.provider import Answer, Fault, Provider

TOOL = {"type": "function", "function": {"name": "find", "parameters": {"type": "object", "properties": {}}}}


def with_file(file):
    parts = [{"type": "text", "text": "Read: "}, {"type": "attachment", **file.to_json()}]
    return Request([{"role": "user", "content": parts}], files=(file,))


def test_a_reply_comes_with_its_usage_cost_and_served_name(provider, wire):
    provider.script = lambda call: Answer("Zoë", reasoning="hm", input_tokens=1000, output_tokens=20, model="v7")
    provider.delay = 0.05
    completion = ask(provider.model(wire, temperature=0, max_tokens=50, price=(1, 10)))
    reply = completion.reply
    assert (reply.text, reply.reasoning, reply.finish_reason) == ("Zoë", "hm", "stop")
    assert (reply.input_tokens, reply.output_tokens, reply.cost_usd) == (1000, 20, pytest.approx(0.0012))
    assert completion.served_model == "v7"
    assert completion.latency_s >= 0.05
    assert completion.sent == {name: value for name, value in provider.calls[0].body.items() if name != "messages"}


def test_what_litellm_rewrote_is_recorded_as_sent(provider):
    sent = ask(provider.model(name="openai/o3", max_tokens=64, reasoning="low")).sent
    assert sent == {"model": "o3", "max_completion_tokens": 64, "reasoning_effort": "low"}
    sent = ask(provider.model("anthropic", name="anthropic/claude-sonnet-4-5", reasoning=2048)).sent
    assert sent["thinking"]["budget_tokens"] == 2048
    assert sent["max_tokens"] > 2048


def test_response_format_and_a_providers_own_parameters_are_sent(provider):
    model = provider.model(response_format={"type": "json_object"}, extra_body={"min_p": 0.1}, stop="END")
    sent = ask(model).sent
    for body in (sent, provider.calls[0].body):
        assert (body["response_format"], body["min_p"], body["stop"]) == ({"type": "json_object"}, 0.1, ["END"])


def test_concurrent_calls_keep_their_own_details(provider):
    provider.script = lambda call: Answer(call.prompt, delay=0.3 if call.prompt == "0" else 0)
    completions = ask_together(provider.model(), [Case(str(n), str(n)) for n in range(10)])
    assert [completion.reply.text for completion in completions] == [str(n) for n in range(10)]
    assert completions[0].latency_s >= 0.3


def test_missing_usage_is_unknown_and_not_free(provider):
    provider.script = lambda call: Answer("ok", usage=False)
    reply = ask(provider.model(price=(1, 1))).reply
    assert (reply.input_tokens, reply.output_tokens, reply.cost_usd) == (None, None, None)


@pytest.mark.parametrize(
    ("answer", "finish_reason"),
    [
        (Answer(None), "stop"),
        (Answer(None, reasoning="so", finish_reason="length"), "length"),
        (Answer("almost", output_tokens=64), "length"),
        (Answer("done", output_tokens=63), "stop"),
        (Answer(refusal="I can't help."), "content_filter"),
    ],
)
def test_empty_cut_off_and_refused_replies_are_told_apart(provider, wire, answer, finish_reason):
    provider.script = lambda call: answer
    completion = ask(provider.model(wire, max_tokens=64))
    assert completion.reply.finish_reason == finish_reason
    if answer.output_tokens == 64:
        assert completion.extra["probably_cut_off"]
        assert completion.extra["native_finish_reason"] in ("stop", "end_turn")


@pytest.mark.parametrize("wire", ["openai", "azure", "anthropic", "ollama"])
def test_a_tool_call_and_its_result_make_the_round_trip(provider, wire, monkeypatch):
    monkeypatch.setenv("OLLAMA_API_BASE", provider.url)
    calls = [{"name": "find", "arguments": {"city": "京都"}}]
    provider.script = lambda call: call.tool_results[0] if call.tool_results else Answer(tool_calls=calls)
    model = provider.model(wire)
    first = ask(model, tools=[TOOL])
    assert (first.reply.tool_calls, first.reply.finish_reason) == (calls, "tool_calls")
    turn = first.extra["message"]
    result = {"role": "tool", "tool_call_id": turn["tool_calls"][0]["id"], "content": "sunny"}
    request = Request([*request_of("Hello").messages, turn, result], [TOOL])
    before = json.dumps([request.messages, request.tools])
    assert ask(model, request).reply.text == "sunny"
    assert json.dumps([request.messages, request.tools]) == before


@pytest.mark.parametrize("arguments", ['{"city": ', "[1]", '{"n": NaN}'])
def test_malformed_arguments_are_kept_as_text(provider, arguments):
    provider.script = lambda call: Answer(tool_calls=[{"name": "find", "arguments": arguments}])
    assert ask(provider.model(), tools=[TOOL]).reply.tool_calls == [{"name": "find", "arguments": arguments}]


def test_signed_thinking_goes_back_with_a_tool_call(provider):
    provider.script = lambda call: Answer(reasoning="hm", tool_calls=[{"name": "find", "arguments": {}}])
    turn = ask(provider.model("anthropic"), tools=[TOOL]).extra["message"]
    assert turn["thinking_blocks"][0]["signature"] == "signed"


@pytest.mark.parametrize("media_type", ["image/png", "application/pdf"])
def test_images_and_pdfs_are_sent_whole(provider, wire, media_type):
    ask(provider.model(wire), with_file(Attachment("scan", media_type, "sha256:1", b"\x89 some bytes")))
    assert base64.b64encode(b"\x89 some bytes").decode() in json.dumps(provider.calls[0].body)


def test_a_text_file_is_sent_as_text(provider):
    ask(provider.model(), with_file(Attachment("note.txt", "text/plain", "sha256:1", "Zoë".encode())))
    assert provider.calls[0].messages == [{"role": "user", "content": "Read: Zoë"}]


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("openai/gpt-3.5-turbo", b"x", "can't read images"),
        ("local", b"x", "can't read"),
        ("gpt-4o", None, "not shared"),
    ],
)
def test_a_file_that_cannot_be_sent_stops_before_any_call(name, content, advice):
    with pytest.raises(ek.EvalkitError, match=advice):
        ek.Model(name).connect([], [with_file(Attachment("scan.png", "image/png", "sha256:1", content))])


@pytest.mark.parametrize(
    ("fault", "kind", "words"),
    [
        (Fault(401), "setup", "refused"),
        (Fault(402), "setup", "credit"),
        (Fault(403), "setup", "does not allow"),
        (Fault(404), "setup", "has no model"),
        (Fault(429, "No more.", code="insufficient_quota"), "setup", "quota"),
        (Fault(429, "Rate limit reached on requests per day (RPD)."), "setup", "quota"),
        (Fault(400, "Your credit balance is too low."), "setup", "credit"),
        (Fault(400, "Unsupported value: 'temperature' does not support 0."), "setup", "does not accept temperature"),
        (Fault(429, "Slow down."), "rate_limit", "Slow down."),
        (Fault(500), "passing", "The scripted fault happened."),
        (Fault(502, body="<html><h1>Bad gateway</h1></html>"), "passing", "failed"),
        (Fault(529), "passing", "failed"),
        (Fault("reset"), "passing", "failed"),
        (Fault("malformed"), "passing", "failed"),
        (Fault(504), "timeout", "timed out"),
        (Fault(400, "This model's maximum context length is 8192 tokens."), "case", "too long"),
        (Fault(413, "Request too large"), "case", "too long"),
        (Fault(422, body='{"detail": "Unexpected fields."}'), "case", "Unexpected fields."),
        (Fault(400, body='{"detail": "Server is pinned to another."}'), "setup", "has no model"),
        (Fault(400, "The image is corrupt."), "case", "The image is corrupt."),
    ],
    ids=lambda value: value.what if isinstance(value, Fault) else "",
)
def test_each_fault_is_one_try_and_is_classified(provider, wire, fault, kind, words, capfd):
    provider.script = lambda call: fault
    failure = failure_of(provider.model(wire, temperature=0))
    assert (failure.kind, len(provider.calls)) == (kind, 1)
    assert words in str(failure)
    assert "litellm" not in str(failure).lower()
    assert capfd.readouterr().out == ""


def test_retry_after_is_read_as_seconds_or_a_date(provider, wire):
    waits = ["7", email.utils.formatdate(time.time() + 3600, usegmt=True), "soon", None]
    provider.script = lambda call: Fault(429, retry_after=waits[call.number - 1])
    found = [failure_of(provider.model(wire)).retry_after for _ in waits]
    assert found == [7, pytest.approx(3600, abs=300), None, None]


@pytest.mark.parametrize("fault", ["hang", "trickle"])
def test_the_deadline_covers_the_whole_call(provider, wire, fault):
    provider.script = lambda call: Fault(fault)
    failure = failure_of(provider.model(wire, timeout=0.3))
    assert failure.kind == "timeout"
    assert "0.3 s" in str(failure)


def test_a_server_that_is_down_is_named(wire):
    with Provider() as stopped:
        model = stopped.model(wire)
    failure = failure_of(model)
    assert failure.kind == "passing"
    assert f"Could not reach {stopped.url}" in str(failure)


def test_a_setting_that_the_model_lacks_is_never_dropped(provider, monkeypatch):
    monkeypatch.setenv("LITELLM_DROP_PARAMS", "true")
    failure = failure_of(provider.model("anthropic", seed=1, temperature=0))
    assert (failure.kind, provider.calls) == ("setup", [])
    assert "does not accept seed" in str(failure)
    assert "drop" not in str(failure)


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("gpt-6-lnua", "Did you mean 'openai/gpt-6-luna'?"),
        ("locl", "Did you mean 'local'?"),
        ("antropic/claude-sonnet-4-5", "Did you mean 'anthropic'?"),
        ("hosted_vllm/ours", "api_base"),
        ("azure/ours", "api_base"),
    ],
)
def test_an_unknown_model_stops_before_any_call(name, advice):
    with pytest.raises(ek.EvalkitError) as caught:
        ek.Model(name).connect([], [])
    assert advice in str(caught.value)


def test_ollama_and_vllm_get_the_messages_unchanged_with_no_key(provider, monkeypatch):
    monkeypatch.setenv("OLLAMA_API_BASE", provider.url)
    for model in (ek.Model("ollama/ours", max_tokens=9), provider.model(name="hosted_vllm/ours", max_tokens=9)):
        completion = ask(model, "Hello")
        assert (completion.reply.text, completion.reply.input_tokens, completion.reply.cost_usd) == ("Hello", 1, None)
        assert [(turn["role"], turn["content"]) for turn in provider.calls[-1].messages] == [("user", "Hello")]
    assert provider.calls[0].body["options"] == {"num_predict": 9}


def test_the_highest_cost_needs_a_price_and_a_limit(provider):
    request = request_of("word " * 200)

    def highest(**settings):
        return provider.model(**settings).connect([], []).highest_cost(request)

    assert highest(max_tokens=100) is None
    assert highest(price=(1, 10)) is None
    assert highest(price=(1, 10), max_tokens=100) >= (1000 * 1 + 100 * 10) / 1e6
