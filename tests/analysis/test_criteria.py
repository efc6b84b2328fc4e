import pytest

import evalkit as ek
from evalkit.analysis.criteria import assess_criteria
from evalkit.api.result import state_of
from tests.support.scripted import numbered_cases, scripted_run

MET, HERE, MISSED = "met", "met on these cases", "missed"


def assessed(run, **settings):
    (found,) = assess_criteria(state_of(run).stored, state_of(run).rows(), [settings])
    return found["status"], found["sentence"]


def test_each_kind_has_its_three_answers():
    columns = {"severity": ["low"] * 16 + ["high"] * 4, "loss": [10] * 19 + ["$1,000"]}
    run = scripted_run("00e" + "1" * 17, cases=numbered_cases(20, **columns), cost=0.01)
    for settings, status in [
        ({"min_pass_rate": 0.6}, MET),
        ({"min_pass_rate": 0.85}, HERE),
        ({"min_pass_rate": 0.86}, MISSED),
        ({"min_pass_rate": 1, "where": {"severity": "high"}}, HERE),
        ({"must_pass": ["c4", "c20"]}, MET),
        ({"must_pass": ["c3", "c4"]}, MISSED),
        ({"max_failures": 8}, MET),
        ({"max_failures": 3}, HERE),
        ({"max_failures": 2}, MISSED),
        ({"max_failures": 0, "where": {"severity": "high"}}, HERE),
        ({"max_failure_cost": 1_000, "column": "loss"}, MET),
        ({"max_failure_cost": 500, "column": "loss"}, HERE),
        ({"max_failure_cost": 29, "column": "loss"}, MISSED),
        ({"max_cost_per_pass": 0.02}, MET),
        ({"max_cost_per_pass": 0.012}, HERE),
        ({"max_cost_per_pass": 0.01}, MISSED),
        ({"max_error_rate": 0.3}, MET),
        ({"max_error_rate": 0.05}, HERE),
        ({"max_error_rate": 0}, MISSED),
    ]:
        assert assessed(run, **settings)[0] == status, settings


def test_the_cases_said_to_confirm_a_rate_do():
    assert "about 62 unrelated cases" in assessed(scripted_run("1" * 9 + "0"), min_pass_rate=0.8)[1]
    assert ek.stats.pass_rate([1] * 63 + [0] * 7).low > 0.8 > ek.stats.pass_rate([1] * 54 + [0] * 6).low


def test_latency_is_judged_at_its_percentile():
    cases = numbered_cases(20, reply=["yes"] * 20, seconds=[1] * 18 + [3, 9])
    run = ek.run(ek.Workload("quiz", cases=cases), ek.Recorded("reply", latency_s="seconds"))
    limits = [{"max_latency_s": 1, "percentile": 50}, {"max_latency_s": 3}, {"max_latency_s": 2}]
    assert [assessed(run, **limit)[0] for limit in limits] == [MET, HERE, MISSED]
    assert assessed(scripted_run("1e"), max_latency_s=600)[0] == MISSED, "an error is not an answer in time"


def test_with_attempts_failures_are_averaged_but_a_must_is_a_must():
    run = scripted_run(["10", "01", "11"])
    assert assessed(run, max_failures=1)[1].startswith("1 of 3 cases failed on the average attempt (c1 and c2).")
    assert assessed(run, must_pass="c1") == (MISSED, "Not passed: c1.")


@pytest.mark.parametrize(
    ("script", "options", "settings", "why"),
    [
        ("11", {}, {"max_cost_per_pass": 1}, "cost is unknown"),
        ("00", {"cost": 0.1}, {"max_cost_per_pass": 1}, "Nothing passed"),
        ("11", {"graders": []}, {"max_failures": 2}, "Not known yet"),
        ("11", {}, {"max_failures": 0, "where": {"expected": "no"}}, "none of the cases"),
        ("11", {}, {"must_pass": ["c1", "c9"]}, "Not run: c9"),
        ("11", {}, {"max_failure_cost": 9, "column": "input"}, "no amount"),
        ("11", {}, {"max_carbon": 9}, "This version can't check it"),
    ],
)
def test_what_cannot_be_shown_is_never_met(script, options, settings, why):
    status, sentence = assessed(scripted_run(script, **options), **settings)
    assert status == MISSED
    assert why in sentence


def test_the_record_and_card_show_criteria_and_a_moved_bar():
    strict = scripted_run("1110", criteria=[ek.Criterion(min_pass_rate=0.9)])
    assert [line["status"] for line in strict.record["criteria"]] == [MISSED]
    assert "Criterion missed: At least 90% pass." in repr(strict)
    assert "criteria were changed" not in repr(strict)
    lowered = scripted_run("1110", criteria=[ek.Criterion(min_pass_rate=0.7)])
    assert [line["status"] for line in lowered.record["criteria"]] == [HERE]
    assert "criteria were changed" in " ".join(lowered.record["deviations"])
    assert "met but not proven" in lowered._repr_mimebundle_()["text/html"]
