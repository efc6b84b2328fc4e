import pytest

from evalkit.analysis.attempts import attempts_section
from evalkit.api.result import state_of
from tests.support.scripted import scripted_run


def section(script, **options):
    run = scripted_run(script, **options)
    return attempts_section(state_of(run).stored, state_of(run).rows())


def measures(script, **options):
    return {measure["name"]: measure for measure in section(script, **options)["measures"]}


def test_spread_flaky_cases_and_what_more_calls_buy():
    script = ["111", "11a", "1aa", "abc"]
    found = section(script, cost=0.01)
    assert found["passes"] == [3, 2, 1]
    assert [case["case_id"] for case in found["flaky"]] == ["c2", "c3"]
    values = {measure["name"]: measure["value"] for measure in found["measures"]}
    assert values == pytest.approx(
        {"pass@1": 0.5, "pass@2": 2 / 3, "pass@3": 0.75, "pass^2": 1 / 3, "pass^3": 0.25, "majority vote": 0.5}
    )
    assert [(m["k"], m["cost_per_case_usd"]) for m in found["measures"][:3]] == [
        (k, pytest.approx(k / 100)) for k in (1, 2, 3)
    ]
    assert "Between attempts" in scripted_run(script, cost=0.01)._repr_mimebundle_()["text/html"]


@pytest.mark.parametrize(
    ("attempts", "chance"),
    [("11abc", 1), ("1ab", 1 / 3), ("11aa", 0.5), ("11aee", 0), ("1ee", 0), ("111ae", 1), ("1  ", 1)],
)
def test_the_vote_is_on_answers_and_errors_never_help(attempts, chance):
    assert measures([attempts])["majority vote"]["value"] == pytest.approx(chance)


@pytest.mark.parametrize("grader", ["contains", lambda reply, case: reply.text == "yes"])
def test_there_is_no_vote_where_wrong_replies_give_no_answer(grader):
    assert "majority vote" not in measures(["1aa"], graders=[grader])


def test_an_unknown_cost_stays_unknown_and_one_attempt_has_no_section():
    assert measures(["11"])["pass@2"]["cost_per_case_usd"] is None
    assert section("10") is section(["ee"], name="down") is section(["11"], graders=[]) is None
