"""Answers with several parts."""

import json

import pytest

import evalkit as ek
from evalkit.graders import Choice, Fields, Label

TEAMS = ["billing", "shipping", "technical", "account"]
TREES = ["oak", "elm", "ash", "fir"]
ITEMS = [{"name": "pen", "price": 2}, {"name": "ink", "price": 5}]


def labels(text, expected):
    return Label(TEAMS, all_of=True)(ek.Reply(text), ek.Case("1", "Which?", expected))


def options(text, expected):
    return Choice(all_of=True)(ek.Reply(text), ek.Case("1", "Which?", expected, TREES))


def objects(reply, expected=ITEMS, **given):
    text = reply if isinstance(reply, str) else json.dumps(reply)
    return Fields(all_of=True, **given)(ek.Reply(text), ek.Case("1", "Which?", expected))


@pytest.mark.parametrize(
    "text",
    [
        "shipping, billing",
        "Billing and shipping.",
        "billing; shipping",
        "billing\nshipping",
        "- billing\n- shipping",
        "1. Billing\n2. Shipping",
        '["billing", "shipping"]',
        '```json\n{"teams": ["shipping", "billing"], "why": "the account"}\n```',
        '[{"team": "billing"}, {"team": "shipping"}]',
        '{"billing": true, "shipping": true, "account": false}',
        "**Billing, Shipping**\n\nThe account is fine.",
        "Labels: billing, shipping\nAccount matters are not involved.",
        "The account is fine.\n\nAnswer:\n- billing\n- shipping",
        "It is both billing and shipping.",
    ],
)
def test_each_of_these_plainly_gives_two_labels(text):
    grade = labels(text, ["billing", "shipping"])
    assert (grade.passed, grade.unsure, grade.answer) == (True, False, ["billing", "shipping"])
    assert (labels(text, "billing").passed, labels(text, "billing").unsure) == (False, False)


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("- **Billing**: charged twice\n- **Shipping**: the account shows no parcel", ["billing", "shipping"]),
        ("**Billing**\nCharged twice.\n\n**Shipping**\nLate.", ["billing", "shipping"]),
        ("Billing: yes\nShipping: yes\nAccount: no", ["billing", "shipping"]),
        ("Label: billing\nLabel: shipping", ["billing", "shipping"]),
        ("Billing. It also concerns shipping.", ["billing", "shipping"]),
        ("Billing (charged twice), shipping (late)", ["billing", "shipping"]),
        ("billing, not shipping", ["billing"]),
        ("billing, refunds", None),
        ("billing or shipping", None),
    ],
)
def test_any_other_grade_of_several_labels_is_right_or_unsure(text, meant):
    for expected in (["billing"], ["shipping"], ["billing", "shipping"], ["billing", "shipping", "account"]):
        grade = labels(text, expected)
        assert grade.unsure or grade.passed == (expected == meant), expected


@pytest.mark.parametrize(
    "cell", [["billing", "shipping"], '["billing", "shipping"]', "billing, shipping", "Shipping;billing"]
)
def test_the_cell_is_a_list_or_has_commas_or_semicolons(cell):
    assert labels("billing, shipping", cell).passed
    assert not labels("billing", cell).passed


def test_the_partial_score_is_f1_and_each_label_is_a_part():
    grade = labels("billing, technical", "billing, shipping, account")
    assert (grade.passed, grade.score) == (False, pytest.approx(0.4))
    assert grade.parts == {"billing": True, "shipping": False, "account": False, "technical": False}
    assert (
        grade.reason == "Read 'billing' and 'technical'; missing: 'shipping' and 'account'; not expected: 'technical'."
    )


def test_an_empty_list_is_an_answer_and_a_shrug_is_not():
    assert [labels(text, []).passed for text in ("[]", "None.", '{"labels": []}', "billing", "Who knows?")] == [
        *(True, True, True),
        *(False, False),
    ]


def test_labels_come_from_the_parts_of_the_cells():
    rows = [{"input": "a", "expected": "billing; tax, other", "reply": "tax, other and billing"}]
    rows += [{"input": "b", "expected": "billing, shipping", "reply": "billing"}]
    run = ek.run(ek.Workload("tags", cases=ek.load_cases(rows), graders=[Label(all_of=True)]), ek.Recorded("reply"))
    assert run.record["graders"][0]["options"] == {"labels": ["billing", "shipping", "tax, other"], "all_of": True}
    assert list(run.results["outcome"]) == ["pass", "fail"]


@pytest.mark.parametrize(
    "text",
    ["A, C", "AC", "A C", "a, c", "Answer: (A) and (C)", "oak, ash", "A) oak\nC) ash", r"\boxed{A, C}", '["A", "C"]'],
)
@pytest.mark.parametrize("cell", ["A,C", "AC", ["oak", "C"]])
def test_several_options(text, cell):
    assert (options(text, cell).passed, options(text, cell).unsure) == (True, False)
    assert not options(text, "A").passed


@pytest.mark.parametrize("grader", [Label(TEAMS), Choice()])
def test_without_the_option_a_cell_of_several_names_it(grader):
    case = ek.Case("1", "Which?", "billing, shipping", TEAMS)
    assert "all_of=True" in grader.problems([case])[0]


@pytest.mark.parametrize(
    "reply",
    [
        ITEMS[::-1],
        {"items": ITEMS, "count": 2},
        "\n".join(map(json.dumps, ITEMS)),
        f'Each is like {{"name": "x"}}:\n```json\n{json.dumps(ITEMS, indent=2)}\n```',
    ],
)
def test_a_list_of_objects_passes_in_any_order(reply):
    assert (objects(reply).passed, objects(reply).unsure) == (True, False)


def test_objects_pair_off_one_to_one():
    assert objects([*ITEMS, ITEMS[0]]).score == pytest.approx(0.8)
    near = objects([{"name": "ink", "price": 6}, ITEMS[0]])
    assert (near.score, near.parts) == (0.5, {"name": True, "price": False})
    assert objects(json.dumps(ITEMS)[:-1]).cause == "no_answer"
    assert objects([], []).passed
    assert not objects([]).passed


def test_each_object_must_fit_the_schema():
    assert objects(ITEMS, schema={"properties": {"price": {"maximum": 9}}}).passed
    assert objects(ITEMS, schema={"properties": {"price": {"maximum": 3}}}).score == 0.5
