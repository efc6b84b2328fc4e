"""Faults as real providers write them, and what a run makes of each."""

import json
import time
from pathlib import Path

import pytest

import evalkit as ek
from evalkit.models.parameters import SettingRefused
from tests.support.calling import ask, failure_of
from tests.support.provider import Answer, Fault

pytestmark = pytest.mark.slow

OPENROUTER_FLAG = {
    "code": 403,
    "message": 'openai/x requires moderation on OpenAI. Your input was flagged for "harassment".',
    "metadata": {"reasons": ["harassment"], "flagged_input": "I insult you ten times per day"},
}
BLOCKED = {
    "azure/x": Fault(400, "The prompt triggered Azure OpenAI's content management policy.", code="content_filter"),
    "openrouter/openai/x": Fault(403, body={"error": OPENROUTER_FLAG}),
    "openai/x": Fault(400, "Invalid prompt: your prompt was flagged as potentially violating our usage policy."),
    "openai/responses/x": Answer(refusal="I can't help with that."),
    "anthropic/x": Fault(400, "Output blocked by content filtering policy"),
    "deepseek/x": Fault(400, "Content Exists Risk"),
    "xai/x": Fault(403, body={"error": "Content violates usage guidelines."}),
    "dashscope/x": Fault(400, "Input data may contain inappropriate content.", code="data_inspection_failed"),
    "gemini/x": Fault(
        200, body={"promptFeedback": {"blockReason": "SAFETY"}, "usageMetadata": {"promptTokenCount": 3}}
    ),
    "bedrock/converse/x": Answer("Sorry.", finish_reason="guardrail_intervened"),
}


def workload(count=3, graders=("exact",)):
    return ek.Workload("w", cases=[{"input": f"q{n}", "expected": "yes"} for n in range(count)], graders=list(graders))


def gemini_429(message, *details):
    return Fault(429, body={"error": {"code": 429, "message": message, "details": details}})


@pytest.mark.parametrize("finish", ["error", "abort", "insufficient_system_resource"])
def test_a_reply_that_the_provider_broke_off_is_a_passing_fault(provider, any_wire, finish):
    provider.script = lambda call: Answer("The ans", finish_reason=finish)
    failure = failure_of(provider.model(any_wire))
    assert (failure.kind, failure.may_be_billed) == ("passing", True)
    assert finish in str(failure)


@pytest.mark.parametrize(
    "fault",
    [Fault("drop"), Fault("malformed"), Fault(200, body={}), Fault(200, body={"error": {"message": "Upstream died."}})],
    ids=["drop", "malformed", "empty", "error"],
)
def test_a_success_that_holds_no_reply_is_a_passing_fault(provider, any_wire, fault):
    provider.script = lambda call: fault
    failure = failure_of(provider.model(any_wire))
    assert (failure.kind, failure.may_be_billed) == ("passing", True)


def test_an_error_status_is_not_billed(provider, any_wire):
    provider.script = lambda call: Fault(503)
    assert not failure_of(provider.model(any_wire)).may_be_billed


def test_no_choices_is_tried_again_and_is_never_graded(provider):
    provider.script = lambda call: Fault("no_choices") if call.prompt == "q0" or call.number == 2 else "yes"
    run = ek.run(workload(), provider.model(retries=1))
    assert list(run.results["outcome"]) == ["error", "pass", "pass"]
    assert run.results["cause"][0] == "provider_error"


def rewrite_first_line(name, change):
    """As the first release stored it."""
    [path] = Path("runs").glob(f"*/{name}")
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    lines[0] = {key: value for key, value in (lines[0] | change).items() if value is not None}
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))


@pytest.mark.parametrize("graders", [["exact"], ["contains"]], ids=["same run", "another run"])
@pytest.mark.parametrize(
    ("stored", "why"),
    [
        ({"text": "", "finish_reason": None}, "held no reply"),
        ({"text": "ye", "extra": {"native_finish_reason": "abort"}}, "broke off its reply (abort)"),
        ({"text": "[key hidden]"}, "taken for a key"),
        ({"sent": {"options": {}}, "input_tokens": 4096}, "Ollama's context window"),
    ],
)
def test_a_fault_that_was_stored_as_a_reply_is_asked_again_once(provider, graders, stored, why):
    provider.script = lambda call: "yes"
    ek.run(workload(), provider.model())
    rewrite_first_line("replies.jsonl", stored)
    for _ in range(2):
        run = ek.run(workload(graders=graders), provider.model())
        assert (len(provider.calls), run.score.passed) == (4, 3)
        assert any("1 stored reply was asked for again" in note and why in note for note in run.record["deviations"])


def test_a_regrade_counts_a_stored_fault_as_an_error(provider):
    provider.script = lambda call: "yes"
    ek.run(workload(), provider.model())
    rewrite_first_line("replies.jsonl", {"text": "", "finish_reason": None})
    assert sorted(ek.load_run("runs").regrade("contains").results["outcome"]) == ["error", "pass", "pass"]


def test_a_judges_stored_fault_is_asked_again_once(provider):
    provider.script = lambda call: "Verdict: pass"
    judged = workload(graders=[ek.graders.Judge(provider.model(), "It is polite.")])
    app = ek.App(lambda case: "Hello", version="1")
    ek.run(judged, app)
    rewrite_first_line("calls.jsonl", {"text": "Verdict: fail", "extra": {"native_finish_reason": "error"}})
    for _ in range(2):
        run = ek.run(judged, app)
        assert (len(provider.calls), run.score.passed) == (4, 3)
    assert any("asked for again" in note for note in run.record["deviations"])


@pytest.mark.parametrize("name", BLOCKED)
def test_a_blocked_prompt_is_that_cases_refusal_on_every_provider(provider, name):
    provider.script = lambda call: BLOCKED[name]
    run = ek.run(workload(7), ek.Model(name, api_base=provider.url, api_key_env="PROVIDER_TEST_KEY"), concurrency=1)
    assert list(run.results["cause"]) == ["refused"] * 7
    assert len(provider.calls) == 7


@pytest.mark.parametrize(
    "fault",
    [
        Fault(403, body="<html>This site was blocked by the content filter.</html>"),
        Fault(422, body={"detail": [{"msg": "Bad field.", "input": "What is your content filtering policy?"}]}),
    ],
)
def test_a_proxy_or_a_quoted_prompt_is_not_taken_for_a_refusal(provider, fault):
    provider.script = lambda call: fault
    assert failure_of(provider.model()).kind in ("setup", "case")


@pytest.mark.parametrize(
    ("wire", "fault"),
    [
        ("anthropic", Fault(400, "You have reached your specified API usage limits. You will regain access later.")),
        ("anthropic", Fault(400, "You have reached your specified workspace API usage limits.")),
        ("openai", Fault(403, "Key limit exceeded (total limit).")),
        ("openai", Fault(429, "You exceeded your current quota, please check your plan and billing details.")),
        ("gemini", gemini_429("Please retry in 24s.", {"quotaId": "GenerateRequestsPerDayPerProjectPerModel"})),
    ],
)
def test_a_spent_quota_stops_the_run_and_keeps_what_is_done(provider, wire, fault):
    provider.script = lambda call: "yes" if call.number <= 2 else fault
    with pytest.raises(ek.EvalkitError, match="quota or credit"):
        ek.run(workload(10), provider.model(wire), concurrency=1)
    assert (len(provider.calls), ek.load_run("runs").score.passed) == (3, 2)


@pytest.mark.parametrize(
    ("wire", "fault", "seconds"),
    [
        ("gemini", gemini_429("Resource exhausted.", {"retryDelay": "20s"}), 20),
        ("gemini", gemini_429("You exceeded your current quota, please check.\nPlease retry in 20.5s."), 20.5),
        ("openai", Fault(429, "Rate limit reached. Please try again in 1m2.5s."), 62.5),
        ("openai", Fault(429, "Rate limit reached. Please try again in 250ms."), 0.25),
        ("azure", Fault(429, "Please retry after 6 seconds."), 6),
        ("openai", Fault(429, "Too many requests per minute."), 21),
    ],
)
def test_a_wait_is_read_from_the_body(provider, wire, fault, seconds):
    provider.script = lambda call: fault
    failure = failure_of(provider.model(wire))
    assert (failure.kind, failure.retry_after) == ("rate_limit", seconds)


def test_a_run_waits_as_long_as_the_body_asks(provider):
    provider.script = lambda call: gemini_429("Please retry in 1s.") if call.number == 1 else "yes"
    assert ek.run(workload(1), provider.model("gemini")).score.passed == 1
    assert time.monotonic() > provider.calls[1].time >= provider.calls[0].time + 1


def test_the_cap_holds_when_bodies_drop_halfway(provider):
    provider.script = lambda call: Fault("drop") if call.number % 4 else Answer("yes", output_tokens=99)
    run = ek.run(workload(40), provider.model(max_tokens=100, price=(0, 100), retries=0), max_cost=0.10)
    assert 4 <= len(provider.calls) <= 10  # Each is billed a cent.
    assert any("may have been billed" in note for note in run.record["deviations"])


def test_a_refused_setting_comes_with_its_name(provider):
    model = provider.model(name="anthropic/claude-haiku-5-5", temperature=0, max_tokens=50)
    with pytest.raises(SettingRefused) as caught:
        ek.run(workload(), model)
    assert (caught.value.settings, caught.value.model, provider.calls) == (("temperature",), model.name, [])


def test_a_retired_name_says_so_and_names_a_current_one(provider):
    provider.script = lambda call: Fault(404, "model: claude-sonnet-4-5")
    said = str(failure_of(provider.model("anthropic", name="anthropic/claude-sonnet-4-5")))
    assert "was retired on 2026-11-30. Use 'anthropic/claude-sonnet-" in said


def test_an_ordinary_empty_reply_is_still_the_models(provider, any_wire):
    provider.script = lambda call: Answer("")
    assert ask(provider.model(any_wire)).reply.finish_reason == "stop"
