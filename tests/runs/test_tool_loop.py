import json
import threading

import pytest

import evalkit as ek
from tests.support.provider import Answer, Fault
from tests.support.scripted import card_of

WIRES = pytest.mark.parametrize("wire", ["openai", "anthropic"])
SHOP = {"orders": {"A1": {"status": "paid"}}}
CASES = [{"id": "c1", "input": "Refund A1.", "expected": {"orders.A1.status": "refunded"}}]


def find_order(order_id: str, state):
    """Look up an order."""
    return state["orders"][order_id]


async def refund(order_id: str, state):
    """Refund an order, once."""
    if state["orders"][order_id]["status"] == "refunded":
        raise ValueError("already refunded")
    state["orders"][order_id]["status"] = "refunded"


def shop(**changes):
    graders = [ek.graders.FinalState(), ek.graders.Trajectory(order=["find_order", "refund"])]
    return ek.Workload(
        "shop", **{"cases": CASES, "tools": [find_order, refund], "state": SHOP, "graders": graders} | changes
    )


def calling(*calls, **facts):
    return Answer(tool_calls=[{"name": name, "arguments": arguments} for name, arguments in calls], **facts)


def in_turn(*turns):
    """A script that goes by how far the conversation has got."""
    return lambda call: turns[sum(message["role"] == "assistant" for message in call.messages)]


FIND, REFUND = ("find_order", {"order_id": "A1"}), ("refund", {"order_id": "A1"})
USAGE = {"input_tokens": 100, "output_tokens": 10}
GOOD = in_turn(calling(FIND, **USAGE), calling(REFUND, **USAGE), Answer("Refunded.", **USAGE))


def stored_reply(run):
    return json.loads((run.path / "replies.jsonl").read_text(encoding="utf-8").splitlines()[-1])


@WIRES
def test_each_attempt_loops_from_its_own_state_and_adds_up_its_steps(provider, wire):
    provider.script = GOOD
    run = ek.run(shop(), provider.model(wire, price=(1, 10)), attempts=3)
    assert (run.score.passed, len(provider.calls)) == (3, 9)
    assert SHOP["orders"]["A1"]["status"] == "paid"
    assert {tuple(call.tool_results) for call in provider.calls} == {
        (),
        ('{"status": "paid"}',),
        ('{"status": "paid"}', "null"),
    }
    row = run.results.iloc[0]
    assert (row.reply, row.input_tokens, row.output_tokens) == ("Refunded.", 300, 30)
    assert row.cost_usd == pytest.approx(0.0006)
    roles = [message["role"] for message in stored_reply(run)["messages"]]
    assert roles == ["assistant", "tool", "assistant", "tool", "assistant"]
    assert len((run.path / "calls.jsonl").read_text(encoding="utf-8").splitlines()) == 9
    assert "pass^3" in repr(run)


@WIRES
def test_errors_go_back_to_the_model_which_can_recover(provider, wire):
    mistakes = [("lookup", {}), ("find_order", {"id": "A1"}), ("find_order", {"order_id": "B2"})]
    provider.script = in_turn(calling(*mistakes, **USAGE), calling(FIND, REFUND, **USAGE), Answer("Done.", **USAGE))
    run = ek.run(shop(), provider.model(wire, price=(1, 10)))
    unknown, invalid, raised = provider.calls[1].tool_results
    assert unknown == "Error: There is no tool called 'lookup'. The tools are find_order and refund."
    assert "order_id: Field required; id: Extra inputs are not permitted" in invalid
    assert raised == "Error: KeyError: 'B2'"
    assert run.score.passed == 1
    section = card_of(run)["sections"]["agent"]
    assert [section[name] for name in ("steps", "tool_calls", "tool_errors", "recoveries")] == [3, 5, 3, 2]
    assert section["per_success"]["tokens"] == 330
    assert "How the agent worked" in run._repr_mimebundle_()["text/html"]


def test_broken_json_is_quoted_back_and_kept_in_the_transcript_but_not_resent(provider):
    provider.script = in_turn(calling(("find_order", '{"order_id": "A1'), FIND), "Sorry.")
    run = ek.run(shop(), provider.model())
    second = provider.calls[1]
    assert second.tool_results[0].endswith('but were: {"order_id": "A1')
    assert second.messages[1]["tool_calls"][0]["function"]["arguments"] == "{}"
    assert "is_error" not in json.dumps(second.body)
    asked, answered = stored_reply(run)["messages"][:2]
    assert asked["tool_calls"][0]["function"]["arguments"] == '{"order_id": "A1'
    assert answered["is_error"] is True


def test_signed_thinking_is_sent_back_with_the_next_step(provider):
    provider.script = in_turn(calling(FIND, reasoning="Look first."), "Done.")
    run = ek.run(shop(), provider.model("anthropic"))
    assert provider.calls[1].messages[1]["content"][0]["type"] == "thinking"
    assert stored_reply(run)["messages"][0]["reasoning"] == "Look first."


@WIRES
def test_the_step_limit_is_a_failure_and_part_of_the_harness(provider, wire):
    provider.script = GOOD
    short = ek.run(shop(step_limit=2), provider.model(wire))
    assert (short.results.cause[0], len(provider.calls)) == ("step_limit", 2)
    longer = ek.run(shop(step_limit=3), provider.model(wire))
    assert (longer.score.passed, len(provider.calls)) == (1, 3)
    same = ek.compare(short, longer).inputs["same"]
    assert same[~same].index.tolist() == ["harness"]


def test_a_tools_description_is_part_of_the_harness(provider):
    provider.script = GOOD
    reworded = shop(tools=[ek.Tool(find_order, description="Find it."), refund])
    assert not ek.compare(ek.run(shop(), provider.model()), ek.run(reworded, provider.model())).inputs["same"][
        "harness"
    ]


def test_a_rerun_runs_the_tools_again_and_pays_only_from_where_they_differ(provider):
    provider.script = GOOD
    receipt = {"text": "ok"}

    def refund(order_id: str, state):
        state["orders"][order_id]["status"] = "refunded" if receipt["text"] == "ok" else "stuck"
        return receipt["text"]

    first = ek.run(shop(tools=[find_order, refund]), provider.model())
    again = ek.run(shop(tools=[find_order, refund]), provider.model())
    assert (again.path, len(provider.calls)) == (first.path, 3)
    receipt["text"] = "bank is down"
    changed = ek.run(shop(tools=[find_order, refund]), provider.model())
    assert (changed.score.passed, len(provider.calls)) == (0, 4)
    assert ek.load_run(first.path).score.passed == 1


def test_a_provider_error_midway_keeps_what_was_paid_for(provider):
    provider.script = in_turn(calling(FIND, **USAGE), Fault(500))
    broken = ek.run(shop(), provider.model(retries=0))
    assert broken.results.cause[0] == "provider_error"
    assert broken.record["usage"]["input_tokens"] == 100
    provider.script = GOOD
    assert ek.run(shop(), provider.model(retries=0)).score.passed == 1
    assert len(provider.calls) == 4


def test_one_step_of_unknown_usage_makes_the_total_unknown(provider):
    provider.script = in_turn(calling(FIND, REFUND, usage=False), "Done.")
    run = ek.run(shop(), provider.model(price=(1, 1)))
    assert run.results[["input_tokens", "cost_usd"]].isna().all(axis=None)
    assert card_of(run)["sections"]["agent"]["per_success"]["cost_usd"] is None


def test_a_price_given_later_applies_to_stored_steps(provider):
    provider.script = GOOD
    ek.run(shop(), provider.model())
    assert ek.run(shop(), provider.model(price=(1, 10))).results.cost_usd[0] == pytest.approx(0.0006)
    assert len(provider.calls) == 3


def test_a_tool_that_hangs_exits_or_leaks_a_key_harms_nothing(provider, monkeypatch):
    key, release = "sk-0123456789abcdefghijklmn", threading.Event()
    monkeypatch.setenv("SHOP_API_KEY", key)

    def leave():
        raise SystemExit(3)

    tools = [
        ek.Tool(lambda: release.wait(), name="hang", timeout=0.05),
        leave,
        ek.Tool(lambda: {"k": key}, name="leak"),
    ]
    provider.script = in_turn(calling(("hang", {}), ("leave", {}), ("leak", {})), "Done.")
    ek.run(ek.Workload("rough", cases=CASES, tools=tools), provider.model())
    release.set()
    assert provider.calls[1].tool_results == [
        "Error: hang gave no result within 0.05 s.",
        "Error: SystemExit: 3",
        '{"k": "[key hidden]"}',
    ]


def test_state_can_depend_on_the_case_and_its_failure_is_that_cases_error(provider):
    provider.script = GOOD
    cases = [CASES[0], CASES[0] | {"id": "c2"}]
    run = ek.run(shop(cases=cases, state=lambda case: {"c1": SHOP}[case.id]), provider.model(), attempts=2)
    assert run.results.outcome.tolist() == ["pass", "pass", "error", "error"]
    assert run.results.reason[2] == "The function that makes the state raised KeyError: 'c2'"


def test_an_app_brings_its_own_loop_to_the_same_workload():
    calls = [{"name": name, "arguments": arguments} for name, arguments in (FIND, REFUND)]
    app = ek.App(lambda case: ek.Reply("Done.", tool_calls=calls, state={"orders": {"A1": {"status": "refunded"}}}))
    assert ek.run(shop(), app).score.passed == 1


def test_an_agents_run_can_be_regraded_exported_and_verified(provider):
    provider.script = GOOD
    run = ek.run(shop(), provider.model())
    assert run.regrade([ek.graders.Trajectory(forbidden=["refund"])]).score.passed == 0
    opened = ek.load_run(run.export("shop.zip"))
    assert card_of(opened)["sections"]["agent"]["tool_calls"] == 2
    assert ek.verify("shop.zip").ok


def test_state_can_be_a_class_of_your_own(provider):
    class Shop(dict):
        def __init__(self):
            super().__init__(orders={"A1": {"status": "paid"}})

    provider.script = GOOD
    assert ek.run(shop(state=Shop), provider.model(), attempts=2).score.passed == 2
