import pytest

import evalkit as ek
from evalkit.graders import Label

TEAMS = ["billing", "shipping", "account_access", "other"]
URGENCY = ["urgent", "not urgent"]
YES_NO = ["yes", "no"]


@pytest.mark.parametrize(
    ("text", "labels", "label"),
    [
        ("not urgent", URGENCY, "not urgent"),
        ("It is **not** urgent.", URGENCY, "not urgent"),
        ("insurgent", URGENCY, None),
        ("non-urgent", URGENCY, None),
        ("It isn't urgent.", URGENCY, None),
        ("urgent or not urgent", URGENCY, None),
        ("_billing_", TEAMS, "billing"),
        ("This is billing-related.", TEAMS, "billing"),
        ("billing_dispute", TEAMS, None),
        ("Account Access", TEAMS, "account_access"),
        ("This is not billing.", TEAMS, None),
        ("This is shipping, not billing.", TEAMS, "shipping"),
        ("I would not call it billing.", TEAMS, None),
        ("Answer: They were charged twice. That is billing.", TEAMS, "billing"),
        ("Answer: unclear. It may be billing.", TEAMS, None),
        ("The answer is billing. No wait, the answer is refunds.", TEAMS, None),
        ("Neither billing nor shipping: other.", TEAMS, "other"),
        ("On the other hand, it is about billing.", TEAMS, "billing"),
        ("It goes in the other category.", TEAMS, "other"),
        ("Answer: billing, although shipping comes up", TEAMS, "billing"),
        ("Answer: billing (the shipping was fine)", TEAMS, "billing"),
        ("Answer: billing. The shipping was fine.", TEAMS, "billing"),
        ("Answer: billing\nReason: shipping was fine", TEAMS, "billing"),
        ("Answer: billing or shipping", TEAMS, None),
        ("Answer: billing, shipping", TEAMS, None),
        ("Answer: billing (shipping)", TEAMS, None),
        ("Answer: billing/shipping", TEAMS, None),
        ("Answer: billing, but it could be shipping", TEAMS, None),
        ("It mentions billing. Answer: unclear", TEAMS, None),
        ("billing\n\nThe shipping was fine.", TEAMS, "billing"),
        ('{"label": "billing"}', TEAMS, "billing"),
        ("Yes, there is no doubt.", YES_NO, "yes"),
        ("No, it is not.", YES_NO, "no"),
        ("No he did not", YES_NO, "no"),
        ("There is no way to tell.", YES_NO, None),
        ("Yes and no.", YES_NO, None),
        ("So the answer is no.", YES_NO, "no"),
        ("True and False is False. So the answer is False.", [True, False], "false"),
        ("not True is False, so the answer is invalid.", ["valid", "invalid"], "invalid"),
        ("The answer is correct.", ["correct", "incorrect"], "correct"),
        ("It is written in C++.", ["C", "C++", "C#"], "C++"),
        ("It is written in C#.", ["C", "Go"], None),
        ("That is a clear B.", ["A", "B"], "B"),
        ("a", ["A", "B"], "A"),
        ("So the answer is (B).", ["(A)", "(B)"], "(B)"),
        ("I give it 4/5.", [1, 2, 3, 4, 5], "4"),
        ("I give it 3.5", [1, 2, 3, 4, 5], None),
        ("这条评论是负面的。", ["正面", "负面"], "负面"),
        ("C'est ne\u0301gatif.", ["positif", "négatif"], "négatif"),
        ("Это СПАМ.", ["спам", "не спам"], "спам"),
        ("यह असुरक्षित है", ["सुरक्षित", "असुरक्षित"], "असुरक्षित"),
        ("İptal", ["İptal", "İade"], "İptal"),
    ],
)
def test_the_label_that_is_read(text, labels, label):
    assert Label(labels)(ek.Reply(text), ek.Case("1", "Which?", labels[0])).answer == label


def test_labels_come_from_the_whole_set_before_sampling():
    rows = [
        {"input": "a", "expected": "urgent", "reply": "Not urgent"},
        {"input": "b", "expected": "not urgent", "reply": "?"},
    ]
    workload = ek.Workload("first", cases=ek.load_cases(rows)[:1], graders=[Label()])
    run = ek.run(workload, ek.Recorded("reply"))
    assert (run.results["answer"][0], run.score.passed) == ("not urgent", 0)
    assert run.record["graders"][0]["options"] == {"labels": ["not urgent", "urgent"]}


def test_any_accepted_label_passes():
    assert Label(TEAMS)(ek.Reply("shipping"), ek.Case("1", "Which?", ["billing", "Shipping"])).passed


def test_an_expected_value_outside_the_labels_is_found_before_the_run():
    [problem] = Label(TEAMS).problems([ek.Case("t3", "Which?", "biling")])
    assert "t3 ('biling')" in problem
    assert "'billing'" in problem
