import json

import pytest

import evalkit as ek


def call(name, **arguments):
    return {"name": name, "arguments": arguments}


def grade(expected, *calls, **options):
    return ek.graders.ToolCalls(**options)(ek.Reply("", tool_calls=calls), ek.Case("1", "?", expected))


UNIT = {"one_of": ["C", "celsius"], "optional": True}
BERN = call("weather", city="Bern", unit=UNIT)


@pytest.mark.parametrize(
    ("expected", "made"),
    [
        (BERN, [call("weather", city=" bern")]),
        (json.dumps(BERN), [call("weather", city="Bern", unit="celsius")]),
        (BERN, [call("weather", city="Bern", unit=None)]),
        (BERN, [{"type": "function", "function": {"name": "weather", "arguments": '{"city": "Bern"}'}}]),
        ("weather", [call("weather", city="anywhere")]),
        (call("note", text={"any": True}), [call("note", text="whatever")]),
        (call("add", numbers=[1, 2.0]), [call("add", numbers=[1.0, 2])]),
        ([call("a"), call("b")], [call("b"), call("a")]),
        ([call("f", n={"one_of": [1, 2]}), call("f", n=1)], [call("f", n=1), call("f", n=2)]),
        ([{"m.f": {"box": [{"w": [2, 3], "h": ["", 1]}]}}], [call("m_f", box={"w": 3})]),
        ([{"name": {"first": ["Ada"]}}], [call("name", first="Ada")]),
        ([], []),
        ("No call", []),
    ],
)
def test_passes(expected, made):
    assert grade(expected, *made).passed


@pytest.mark.parametrize(
    ("expected", "made", "reason"),
    [
        (BERN, [call("weather", city="Basel")], 'In weather, city is "Basel"; expected "Bern".'),
        (BERN, [call("weather", city="Bern", unit="F")], 'unit is "F"; expected "C" or "celsius"'),
        (BERN, [call("weather")], "city is missing"),
        (BERN, [call("weather", city="Bern", days=2)], "days was not expected"),
        (BERN, [call("climate", city="Bern")], 'Did not expect climate(city="Bern")'),
        (BERN, [call("weather", city="Bern")] * 2, "Did not expect weather"),
        (BERN, [{"name": "weather", "arguments": '{"city": '}], "not a valid JSON object"),
        (BERN, [], 'Made no call; expected weather(city="Bern"'),
        (call("f", n=5), [call("f", n="5")], 'n is "5"; expected 5'),
        (call("f", n=1), [call("f", n=True)], "n is true; expected 1"),
        (call("f", n="-1.5"), [call("f", n="15")], 'n is "15"'),
        (call("f", n=[1, 2]), [call("f", n=[2, 1])], "n[0] is 2; expected 1"),
        ("none", [call("weather")], "Expected no call."),
        (["weather", "weather"], [call("weather")], "Did not call weather again."),
    ],
)
def test_fails_and_says_why(expected, made, reason):
    result = grade(expected, *made)
    assert not result.passed
    assert reason in result.reason


def test_options_and_partial_credit():
    both = [call("a", x="Y"), call("b")]
    assert "out of order" in grade(both, *both[::-1], ordered=True).reason
    assert not grade(both, call("a", x="y"), call("b"), strict=True).passed
    assert grade(both, both[0]).score == 0.5


def test_a_reply_that_was_cut_off_is_not_a_decision_to_make_no_call():
    reply = ek.Reply("Let me", finish_reason="length")
    assert ek.graders.ToolCalls()(reply, ek.Case("1", "?", "none")).cause == "cut_off"


@pytest.mark.parametrize("expected", [None, "call the weather tool", '{"name": "a", ', call("a", x={"one_of": "b"})])
def test_an_unreadable_expectation_stops_the_run(expected):
    workload = ek.Workload("calls", cases=[{"input": "?", "expected": expected}], graders=["tool_calls"])
    with pytest.raises(ek.EvalkitError, match="nothing was run"):
        ek.run(workload, ek.App(lambda case: "hi"))
