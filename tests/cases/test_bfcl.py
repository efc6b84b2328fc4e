import json
from pathlib import Path

import pytest

import evalkit as ek
from tests.support.provider import Answer

FUNCTION = {"name": "maths.double", "parameters": {"type": "dict", "properties": {"n": {"type": "float"}}}}
QUESTION = {"id": "simple_0", "question": [[{"role": "user", "content": "Double 4."}]], "function": [FUNCTION]}


def write(name, *lines):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("".join(json.dumps(line) + "\n" for line in lines), encoding="utf-8")
    return name


def test_the_upstream_layout_runs_as_it_is(provider):
    answer = {"id": "simple_0", "ground_truth": [{"maths.double": {"n": [4]}}]}
    write("possible_answer/BFCL_simple.json", answer, answer | {"id": "simple_1"})
    cases = ek.load_cases(write("BFCL_simple.json", QUESTION, QUESTION | {"id": "simple_1"}))
    provider.script = lambda call: Answer(tool_calls=[{"name": "maths_double", "arguments": {"n": 4}}])
    run = ek.run(ek.Workload("bfcl", cases=cases, tools="function", graders=["tool_calls"]), provider.model())
    assert run.score.passed == 2
    assert provider.calls[0].messages == [{"role": "user", "content": "Double 4."}]


def test_missing_answers_and_several_turns_are_explained():
    assert "possible_answer/simple.jsonl" in repr(ek.load_cases(write("simple.jsonl", QUESTION)))
    with pytest.raises(ek.EvalkitError, match="several turns"):
        ek.load_cases(write("multi.jsonl", QUESTION | {"question": QUESTION["question"] * 2}))


def built(accepted, pick):
    """A value from BFCL's lists of accepted ones, leaving out a key where "" is picked."""
    if isinstance(accepted, list):
        return [built(item, pick) for item in accepted]
    if isinstance(accepted, dict):
        chosen = {key: values[pick % len(values)] for key, values in accepted.items()}
        return {key: built(value, pick) for key, value in chosen.items() if value != ""}
    return accepted


def spoilt(calls, truth):
    """Each way to get the first call wrong."""
    first, rest = calls[0], calls[1:]
    yield [first | {"name": "other"}, *rest]
    yield [*calls, first]
    yield rest
    for key, accepted in next(iter(truth[0].values())).items():
        yield [first | {"arguments": first["arguments"] | {key: "something else"}}, *rest]
        if "" not in accepted:
            yield [first | {"arguments": {k: v for k, v in first["arguments"].items() if k != key}}, *rest]


@pytest.mark.parametrize(("name", "size"), [("simple_python", 400), ("parallel", 200)])
def test_reference_calls_pass_and_spoilt_ones_fail(reference, name, size):
    cases, grader = ek.load_cases(reference / "bfcl" / f"{name}.jsonl"), ek.graders.ToolCalls()
    assert len(ek.Workload(name, cases=cases, tools="function", graders=[grader]).cases) == size
    for case in cases:
        for pick in range(4):
            calls = [{"name": n, "arguments": built(a, pick)} for call in case.expected for n, a in call.items()]
            assert grader(ek.Reply("", tool_calls=calls[::-1]), case).passed, case.id
        for wrong in spoilt(calls, case.expected):
            assert not grader(ek.Reply("", tool_calls=wrong), case).passed, (case.id, wrong)


def test_reference_irrelevance_passes_only_no_call(reference):
    cases = ek.load_cases(reference / "bfcl" / "irrelevance.jsonl")
    workload = ek.Workload("irrelevance", cases=cases, tools="function", graders=["tool_calls"])
    eager = ek.App(
        lambda case: ek.Reply("", tool_calls=[{"name": case.fields["function"][0]["name"], "arguments": {}}])
    )
    assert ek.run(workload, ek.App(lambda case: "None of these tools fits.")).score.passed == 240
    assert ek.run(workload, eager).score.passed == 0
