import pytest

import evalkit as ek
from tests.support.jobs import echo_workload, numbered_cases
from tests.support.provider import Answer, Provider

TEN_CENTS_A_CALL = {"price": (0, 1000), "max_tokens": 100}


@pytest.fixture
def dear(provider):
    provider.delay = 0.02
    provider.script = lambda call: Answer(call.prompt, output_tokens=99)
    return provider


def test_the_cap_counts_calls_in_flight_and_only_new_spend(dear, capsys):
    first = ek.run(echo_workload(), dear.model(**TEN_CENTS_A_CALL), max_cost=0.75, concurrency=16)
    assert (len(dear.calls), first.complete, first.score.value) == (7, False, None)
    assert "could pass max_cost ($0.75)" in capsys.readouterr().err
    ek.run(echo_workload(), dear.model(**TEN_CENTS_A_CALL), max_cost=0.75, concurrency=16)
    assert len(dear.calls) == 14
    assert ek.run(echo_workload(), dear.model(**TEN_CENTS_A_CALL), max_cost=0.75).complete


def test_cheap_replies_free_their_reserve_for_later_calls(provider):
    assert ek.run(echo_workload(), provider.model(**TEN_CENTS_A_CALL), max_cost=0.15).complete


def test_a_reply_of_unknown_cost_counts_at_its_highest(provider):
    provider.script = lambda call: Answer(call.prompt, usage=False)
    ek.run(echo_workload(), provider.model(**TEN_CENTS_A_CALL), max_cost=0.35)
    assert len(provider.calls) == 3


@pytest.mark.parametrize("settings", [{"max_tokens": 5}, {"price": (1, 1)}])
def test_the_cap_refuses_without_a_price_or_a_token_limit(provider, settings):
    with pytest.raises(ek.EvalkitError, match="max_cost can't be kept"):
        ek.run(echo_workload(), provider.model(**settings), max_cost=1)
    assert provider.calls == []


def test_judges_count_against_the_cap(dear):
    with Provider(lambda call: Answer("No verdict.", output_tokens=99)) as judging:
        judge = ek.graders.Judge(judging.model(**TEN_CENTS_A_CALL), "Is it polite?")
        workload = echo_workload(numbered_cases(10), graders=judge)
        run = ek.run(workload, dear.model(**TEN_CENTS_A_CALL), max_cost=0.75, concurrency=2)
    assert (len(dear.calls) + len(judging.calls), bool(judging.calls), run.complete) == (7, True, False)
    usage = run.record["usage"]
    assert usage["cost_usd"] == pytest.approx(0.099 * len(dear.calls))
    assert usage["judges"]["cost_usd"] == pytest.approx(0.099 * len(judging.calls))
