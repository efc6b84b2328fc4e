import pytest

import evalkit as ek

CASE = ek.Case("1", "Refund A1.", fields={"must": '["find", "refund"]', "never": None})


def transcript(*names):
    """A name that ends in ! is a call that failed. Every call has the same id, as with some models."""
    messages = []
    for name in names:
        function = {"name": name.rstrip("!"), "arguments": '{"id": "A1", "why": "late"}'}
        messages.append({"role": "assistant", "content": None, "tool_calls": [{"id": "0", "function": function}]})
        messages.append({"role": "tool", "tool_call_id": "0", "content": "", "is_error": name.endswith("!")})
    return ek.Reply("Done.", messages=messages)


@pytest.mark.parametrize(
    ("rules", "path", "fault"),
    [
        ({"required": ["refund"]}, ["find", "refund!", "refund"], None),
        ({"required": "refund"}, ["find"], "Did not call refund."),
        ({"required": ["refund"]}, ["refund!"], "Every call of refund failed."),
        ({"required": [{"name": "refund", "arguments": {"id": "A1"}}]}, ["refund"], None),
        ({"required": [{"name": "refund", "arguments": {"id": "B2"}}]}, ["refund"], 'Did not call refund(id="B2").'),
        ({"forbidden": ["delete"]}, ["delete!"], "Called delete, which is forbidden."),
        ({"order": ["find", "refund"]}, ["find", "note", "refund", "find"], None),
        ({"order": ["find", "refund"]}, ["find"], None),
        ({"order": ["find", "refund"]}, ["refund", "find", "refund"], "Called refund before find."),
        ({"order": ["find", "refund"]}, ["find!", "refund"], "Called refund before find."),
        ({"required": "{{ must }}", "forbidden": "{{ never }}"}, ["find"], "Did not call refund."),
    ],
)
def test_the_path_taken(rules, path, fault):
    grade = ek.graders.Trajectory(**rules)(transcript(*path), CASE)
    assert (None if grade.passed else grade.reason) == fault


STATE = {"orders": {"A1": {"status": "refunded", "total": 30, "code": "007"}}, "sent": {"a@b.c": ["hi"]}, "log": []}


@pytest.mark.parametrize(
    ("expected", "fault"),
    [
        ('{"orders.A1.status": "refunded", "log": []}', None),
        ({"orders": {"A1": {"total": 30.0}}}, None),
        ({"orders.A1.total": "30", "orders.A1.code": "007"}, None),
        ({"sent.a@b.c.0": {"one_of": ["hi", "hello"]}}, None),
        ({"orders": {"A1": {"status": "paid"}}}, 'orders.A1.status is "refunded"; expected "paid".'),
        ({"orders.B2.status": None}, "orders.B2.status is missing."),
        ({"log": ["x"]}, 'log is []; expected ["x"].'),
    ],
)
def test_the_state_left_behind(expected, fault):
    grade = ek.graders.FinalState()(ek.Reply("Done.", state=STATE), ek.Case("1", "?", expected))
    assert (None if grade.passed else grade.reason) == fault


@pytest.mark.parametrize("grader", ["final_state", {"trajectory": {"forbidden": ["delete"]}}])
def test_an_app_that_reports_only_text_is_not_graded(grader):
    workload = ek.Workload("shop", cases=[{"input": "?", "expected": {"a": 1}}], graders=[grader])
    assert ek.run(workload, ek.App(lambda case: "Done.")).results.outcome[0] == "ungraded"


def test_rules_that_could_never_fail_are_refused():
    for rules in ({}, {"order": ["find"]}):
        with pytest.raises(ek.EvalkitError, match="needs"):
            ek.graders.Trajectory(**rules)
    assert "Did you mean 'never'" in ek.graders.Trajectory(forbidden="{{ nevr }}").problems([CASE])[0]
    assert "no expected state" in ek.graders.FinalState().problems([ek.Case("1", "?", "{}")])[0]


@pytest.mark.parametrize(("wanted", "sent", "passed"), [(100, "100", False), (True, "True", False), (100, "10", True)])
def test_a_forbidden_call_is_seen_when_its_value_is_sent_as_text(wanted, sent, passed):
    grader = ek.graders.Trajectory(forbidden=[{"name": "refund", "arguments": {"amount": wanted}}])
    reply = ek.Reply("Done.", tool_calls=[{"name": "refund", "arguments": {"amount": sent}}])
    assert grader(reply, CASE).passed == passed
