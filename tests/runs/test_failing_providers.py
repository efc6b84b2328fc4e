import asyncio
import random
from collections import Counter

import pytest

import evalkit as ek
from tests.support.jobs import echo_workload, numbered_cases
from tests.support.provider import Answer, Fault

pytestmark = pytest.mark.slow


def test_each_kind_of_bad_reply_has_its_own_cause_and_none_is_retried(provider):
    replies = [
        Answer(None, reasoning="hmm", finish_reason="length"),
        Answer("so the", output_tokens=64),
        Answer(""),
        Answer(None, refusal="I can't help with that."),
        Answer("It is hard to say."),
        Answer("word0"),
    ]
    provider.script = lambda call: replies[int(call.prompt[4:])]
    run = ek.run(echo_workload(numbered_cases(6), graders="label"), provider.model(max_tokens=64))
    assert run.results["cause"].tolist() == ["cut_off", "cut_off", "empty", "refused", "no_answer", "wrong"]
    assert (run.score.passed, len(provider.calls)) == (0, 6)
    assert "Raise max_tokens" in repr(run)


def test_two_rate_limits_then_success_give_one_result_with_visible_retries(provider):
    provider.script = lambda call: Fault(429, retry_after=0.2) if call.number < 3 else call.prompt
    run = ek.run(echo_workload(numbered_cases(1)), provider.model())
    assert (run.score.passed, run.record["retries"]["made"]) == (1, 2)
    first, second, third = (call.time for call in provider.calls)
    assert min(second - first, third - second) >= 0.2


@pytest.mark.slow
def test_a_call_that_never_returns_is_an_error_that_stays_in_the_denominator(provider):
    faults = {"word0": Fault("hang"), "word1": Fault("trickle")}
    provider.script = lambda call: faults.get(call.prompt, call.prompt)
    run = ek.run(echo_workload(numbered_cases(4)), provider.model(timeout=2, retries=1))
    assert run.results["cause"].tolist()[:2] == ["timeout", "timeout"]
    assert (run.score.value, run.complete, len(provider.calls)) == (0.5, True, 6)
    assert "2 of 4 passed (50%), with 2 errors" in repr(run)


def test_when_every_call_fails_there_is_no_result_and_a_reason(provider):
    provider.script = lambda call: Fault(503, "Back soon.")
    run = ek.run(echo_workload(), provider.model(retries=0))
    assert (run.score.value, run.score.low, run.score.total) == (None, None, 20)
    assert repr(run.score).startswith("No result. Every call failed.")
    assert "Back soon." in repr(run.score)


@pytest.mark.parametrize(
    "fault",
    [
        Fault(429, "You exceeded your current quota.", code="insufficient_quota"),
        Fault(429, "Slow down.", retry_after=0),
        Fault(429, "Come back tomorrow.", retry_after=86_400),
        Fault(401, "Key revoked."),
    ],
)
def test_a_spent_quota_or_lost_key_stops_the_run_and_keeps_what_finished(provider, fault):
    provider.script = lambda call: call.prompt if call.number <= 6 else fault
    with pytest.raises(ek.EvalkitError, match="6 of 20 replies saved") as stopped:
        ek.run(echo_workload(), provider.model(retries=1), concurrency=1)
    assert stopped.value.__cause__ is None
    assert len(provider.calls) <= 11
    assert ek.load_run("runs").score.passed == 6


def test_a_setting_that_every_call_rejects_stops_the_run_early(provider):
    provider.script = lambda call: Fault(400, "Frobnication is not available.")
    with pytest.raises(ek.EvalkitError, match=r"rejected alike.*Frobnication"):
        ek.run(echo_workload(), provider.model(), concurrency=1)
    assert len(provider.calls) == 5


def test_cases_that_stay_rejected_do_not_stop_a_rerun(provider):
    provider.script = lambda call: Fault(400, "Bad case.") if int(call.prompt[4:]) >= 12 else call.prompt
    for _ in range(2):
        assert ek.run(echo_workload(), provider.model(), concurrency=1).score.passed == 12


def test_a_missing_key_stops_before_anything_is_sent_or_written(provider, tmp_path):
    with pytest.raises(ek.EvalkitError, match="NO_SUCH_KEY"):
        ek.run(echo_workload(), provider.model(api_key_env="NO_SUCH_KEY"))
    assert (provider.calls, list(tmp_path.glob("runs/echo*"))) == ([], [])


def test_a_run_that_stops_before_its_first_reply_leaves_nothing_in_the_history(provider):
    provider.script = lambda call: Fault(404)
    with pytest.raises(ek.EvalkitError, match="has no model"):
        ek.run(echo_workload(), provider.model())
    assert ek.history().empty


@pytest.mark.slow
def test_with_three_calls_in_ten_failing_the_results_equal_a_clean_run(provider):
    faults = [
        Fault(429, retry_after=0.1),
        Fault(500),
        Fault(529),
        *map(Fault, ("reset", "hang", "trickle", "malformed")),
    ]
    tries, failed = Counter(), Counter()

    def answer(call):
        return call.prompt if int(call.prompt[4:]) % 3 else "wrong"

    def unreliable(call):
        tries[call.prompt] += 1
        chance = random.Random(f"{call.prompt}/{tries[call.prompt]}")
        if chance.random() >= 0.3:
            return answer(call)
        fault = chance.choice(faults)
        failed[fault.what] += 1
        return fault

    workload, model = echo_workload(numbered_cases(80)), provider.model(timeout=2, retries=8, price=(1, 2))
    provider.script = answer
    clean = ek.run(workload, model, runs_dir="clean").results.drop(columns="latency_s")
    provider.script = unreliable
    assert ek.run(workload, model, concurrency=16).results.drop(columns="latency_s").equals(clean)
    assert len(failed) == len(faults)


@pytest.mark.slow
def test_a_rate_limit_is_found_and_kept_without_using_up_retries(provider):
    provider.requests_per_second = 20
    run = ek.run(echo_workload(numbered_cases(120)), provider.model(retries=1), concurrency=64)
    assert (run.score.passed, len(provider.calls)) == (120, 120)
    assert provider.rate_limited / (provider.rate_limited + 120) <= 0.2


def test_concurrency_is_reached_and_never_passed(provider):
    together = asyncio.Barrier(5)

    async def answer_in_fives(call):
        await together.wait()
        return call.prompt

    provider.script = answer_in_fives
    assert ek.run(echo_workload(), provider.model(), concurrency=5).score.passed == 20
    assert provider.most_at_once == 5


def test_a_run_works_inside_a_running_event_loop(provider):
    async def cell():
        return ek.run(echo_workload(), provider.model()).regrade("label").regrade("exact")

    assert asyncio.run(cell()).score.passed == 20
