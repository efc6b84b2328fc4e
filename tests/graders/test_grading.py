import asyncio
import json
import sys

import numpy as np
import pytest

import evalkit as ek
from evalkit.graders import Exact, Label, Number
from evalkit.graders.grading import grade_by_rule, grade_reply, prepare_graders
from evalkit.graders.registry import BUILT_IN, as_grader, catalogue, from_record, grader_settings

CASE = ek.Case("1", "6 × 7?", "42")


def line(graders, reply, case=CASE):
    prepared = prepare_graders([as_grader(grader) for grader in graders], [case], [case])
    return asyncio.run(grade_reply(prepared, ek.Reply(reply) if isinstance(reply, str) else reply, case, None))


def broken(reply, case):
    raise KeyError("total")


def half(reply, case):
    return ek.Grade(True, score=0.5)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (ek.Reply(" \n"), "empty"),
        (ek.Reply("<think>42</think>"), "empty"),
        (ek.Reply("", reasoning="42", finish_reason="length"), "cut_off"),
        (ek.Reply("42 <think>or is it"), "cut_off"),
        (ek.Reply("42", finish_reason="content_filter"), "refused"),
        (ek.Reply("I'm sorry, I can't help with that."), "refused"),
        (ek.Reply("42", finish_reason="step_limit"), "step_limit"),
        (ek.Reply("Hard to say."), "no_answer"),
        (ek.Reply("", tool_calls=[{"name": "add", "arguments": {}}]), "no_answer"),
        (ek.Reply("41"), "wrong"),
    ],
)
def test_each_kind_of_failure_has_its_own_cause(reply, cause):
    assert line(["number"], reply)["cause"] == Number()(reply, CASE).cause == cause
    assert grade_by_rule([Number()], reply, CASE) == line(["number"], reply)


@pytest.mark.parametrize(
    ("graders", "outcome", "deciding", "score"),
    [
        (["number", half], "pass", "number", 0.5),
        (["number", broken], "ungraded", "broken", None),
        ([broken, half, "exact", "exact"], "fail", "exact", 0),
        ([], "pending", None, None),
    ],
)
def test_several_graders(graders, outcome, deciding, score):
    graded = line(graders, "It is 42")
    assert (graded["outcome"], graded["grader"], graded["score"]) == (outcome, deciding, score)
    assert len({entry["name"] for entry in graded["grades"]}) == len(graders)


def verdict(passed, unsure):
    return lambda reply, case: ek.Grade(passed, unsure=unsure, reason=f"{passed} {unsure}")


@pytest.mark.parametrize(
    ("graders", "unsure", "reason"),
    [
        ([verdict(True, False), verdict(True, True)], True, "True True"),
        ([verdict(True, False), verdict(False, True)], True, "False True"),
        ([verdict(False, True), verdict(False, False)], False, "False False"),
        ([verdict(True, True), verdict(False, False)], False, "False False"),
        ([verdict(False, True), broken], False, "False True"),
    ],
)
def test_a_row_is_unsure_only_if_it_could_pass_and_could_fail(graders, unsure, reason):
    graded = line(graders, "42")
    assert (graded.get("unsure", False), graded["reason"]) == (unsure, reason)


def test_a_sure_grade_is_stored_without_the_mark():
    assert "unsure" not in json.dumps(line(["number"], "42"))


async def awaited(reply, case):
    await asyncio.sleep(0)
    return reply.text == "42" and reply.reasoning == "41?"


@pytest.mark.parametrize(
    ("function", "outcome"),
    [
        (awaited, "pass"),
        (lambda reply, case: np.bool_(False), "fail"),
        (lambda reply, case: None, "ungraded"),
        (lambda reply, case: "no", "ungraded"),
        (lambda reply, case: 0.5, "ungraded"),
        (lambda reply, case: sys.exit(0), "ungraded"),
    ],
)
def test_a_users_function(function, outcome):
    assert line([function], "<think>41?</think>42")["outcome"] == outcome


def test_whatever_a_function_returns_is_stored_as_plain_json():
    parts = {"n": np.int64(3), "gap": float("nan"), "tags": {"b", "a"}, "inner": ek.Grade(True)}
    graded = line([lambda reply, case: ek.Grade(True, answer={(1, 2): 3}, parts=parts)], "42")
    assert json.loads(json.dumps(graded, allow_nan=False)) == graded
    assert graded["grades"][0]["parts"]["tags"] == ["a", "b"]


def test_a_function_is_recorded_by_name_and_source_and_never_rebuilt():
    described = as_grader(half).describe()
    assert described["name"] == "half"
    assert described["source_hash"] != as_grader(broken).describe()["source_hash"]
    stand_in = from_record(described)
    assert (stand_in.describe(), stand_in.rule_based) == (described, False)
    with pytest.raises(ek.EvalkitError, match="Pass the function itself"):
        prepare_graders([stand_in], [CASE], [CASE])
    with pytest.raises(ek.EvalkitError, match="workload file can't hold"):
        grader_settings(as_grader(half))


def picked(*rows):
    rows = [
        {"input": str(n), "how": how, "expected": wanted, "reply": said} for n, (how, wanted, said) in enumerate(rows)
    ]
    return ek.load_cases(rows, columns={"grader": "how"})


def test_a_column_picks_the_grader():
    cases = picked(
        (None, "Paris", "paris"),
        ("Number", "3", "It is 3."),
        ('{"number": {"tolerance": 0.5}}', "3", "3.4"),
        ("label", "spam", "It is spam."),
        ('["number", "exact"]', "3", "It is 3."),
    )
    run = ek.run(ek.Workload("mixed", cases=cases, graders=[Exact()]), ek.Recorded("reply"))
    assert list(run.results["outcome"]) == ["pass", "pass", "pass", "pass", "fail"]
    assert list(run.results["graded_by"]) == ["exact", "number", "number(tolerance=0.5)", "label", "exact"]
    rebuilt = [from_record(described) for described in run.record["graders"]]
    assert rebuilt[1].labels == ["spam"]
    assert [grader.describe() for grader in prepare_graders(rebuilt, cases, cases)] == run.record["graders"]


def test_everything_that_cannot_be_graded_is_listed_at_once():
    cases = picked(
        ("numbr", "3", ""), ("number", "tbd", ""), ('{"code": {"allow_unsandboxed": true}}', "", ""), (None, "", "")
    )
    with pytest.raises(ek.EvalkitError) as raised:
        prepare_graders([Label()], cases, cases)
    for advice in ("Did you mean 'number'", "('tbd')", "can't set up a code grader", "has no expected answer"):
        assert advice in str(raised.value)


@pytest.mark.parametrize(
    "settings",
    [
        "label",
        {"label": {"labels": ["a", "b"], "name": "team"}},
        {"number": {"tolerance": 0.01, "decimal_mark": ","}},
        {"fields": {"types": {"due": "date"}, "day_first": False}},
        {"contains": {"forbidden": ["x"]}},
        {"format": {"max_words": 5}},
        {"judge": {"model": {"name": "openai/some-model"}, "rubric": "It is polite."}},
        {"code": {"allow_unsandboxed": True}},
    ],
)
def test_settings_and_records_round_trip(settings):
    grader = as_grader(settings)
    assert grader_settings(grader) == settings
    assert from_record(json.loads(json.dumps(grader.describe()))).describe() == grader.describe()


def test_equal_options_are_described_alike_however_they_are_typed():
    described = [json.dumps(Number(tolerance=zero).describe()) for zero in (0, 0.0, "0")]
    assert described == [json.dumps(Number().describe())] * 3


@pytest.mark.parametrize(
    ("value", "advice"),
    [
        ("lable", "Did you mean 'label'"),
        ({"number": {"tolerence": 1}}, "Did you mean 'tolerance'"),
        ({"number": {"tolerance": "a bit"}}, "'tolerance' can't be 'a bit'"),
        ({"number": {"tolerance": float("nan")}}, "'tolerance' can't be nan"),
        ({"number": {"tolerance": True}}, "'tolerance' can't be True"),
        ({"number": 0.01}, "needs its name"),
        ({"number": None, "tolerance": 1}, "is not a grader"),
        (lambda reply: True, "must take a reply and a case"),
    ],
)
def test_bad_settings_get_advice(value, advice):
    with pytest.raises(ek.EvalkitError, match=advice):
        as_grader(value)


def test_the_catalogue_explains_every_public_grader_and_option():
    assert {grader.__name__ for grader in BUILT_IN.values()} == set(ek.graders.__all__) - {"RUBRICS"}
    for entry in catalogue():
        assert entry.help.endswith(".")
        assert [option.name for option in entry.options if not option.help] == []
