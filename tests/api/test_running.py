import re

import pytest

import evalkit as ek
from tests.support.jobs import echo_workload, numbered_cases
from tests.support.provider import Fault


def recorded(passes, total, **columns):
    cases = [
        case
        | {"said": case["input"] if number < passes else "no"}
        | {name: values[number] for name, values in columns.items()}
        for number, case in enumerate(numbered_cases(total))
    ]
    return ek.run(echo_workload(cases), ek.Recorded("said"))


@pytest.mark.parametrize(("passes", "total", "low", "high"), [(20, 20, 0.839, 1), (0, 20, 0, 0.161), (1, 1, 0.207, 1)])
def test_a_score_always_has_an_interval(passes, total, low, high):
    score = recorded(passes, total).score
    assert (score.value, score.low, score.high) == pytest.approx((passes / total, low, high), abs=0.001)


def test_the_score_reads_as_a_sentence():
    assert repr(recorded(17, 20).score) == "17 of 20 passed (85%). On cases like these, expect 64% to 95%."


def test_results_have_the_fixed_columns_then_the_cases_own_and_lose_no_clashing_name(provider):
    cases = [case | {"score": "mine", "case_score": "also mine"} for case in numbered_cases(2)]
    provider.script = lambda call: Fault(500) if call.prompt == "word1" else call.prompt
    results = ek.run(echo_workload(cases), provider.model(retries=0), attempts=2).results
    assert " ".join(results.columns) == (
        "case_id attempt outcome cause reply answer expected score reason graded_by grader_outcome "
        "input_tokens output_tokens latency_s cost_usd input half case_case_score case_score unsure"
    )
    assert results[["case_id", "attempt", "outcome"]].values.tolist() == [
        *(["c0", 1, "pass"], ["c0", 2, "pass"]),
        *(["c1", 1, "error"], ["c1", 2, "error"]),
    ]
    assert results.loc[0, ["score", "case_case_score", "case_score"]].tolist() == [1, "mine", "also mine"]
    assert results["cost_usd"].isna().all()


def test_slices_come_weakest_first_with_counts():
    table = recorded(3, 8, team=["x"] * 4 + ["y"] * 3 + [None]).slices("team")
    assert table[["slice", "passed", "total"]].values.tolist() == [["y", 0, 3], ["(blank)", 0, 1], ["x", 3, 4]]
    with pytest.raises(ek.EvalkitError, match="Did you mean 'half'"):
        recorded(1, 2).slices("haf")


def test_a_workload_with_no_grader_waits_for_a_person():
    run = ek.run(echo_workload(graders=()), ek.Recorded("input"))
    assert (run.complete, run.score.value, set(run.results["cause"])) == (True, None, {"needs_review"})


def test_the_card_is_static_and_shows_text_as_text():
    hostile = "<script>alert(1)</script> from $40 to $65"
    cases = [case | {"half": hostile[: 25 + number % 2 * 9]} for number, case in enumerate(numbered_cases(6))]
    bundle = ek.run(echo_workload(cases, system=hostile, objective=hostile), ek.Recorded("input"))._repr_mimebundle_()
    html = bundle["text/html"]
    assert "<script" not in html and "&lt;script&gt;" in html and "mathjax_ignore" in html
    assert re.findall(r'src="(\w+):', html) == ["data"]
    assert 'alt="Pass rate by slice: half' in html
    assert bundle["application/vnd.evalkit+json"]["runs"][0]["score"]["passed"] == 6


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ({"attempts": 0}, "attempts must be a whole number"),
        ({"concurrency": 2.5}, "concurrency must be a whole number"),
        ({"max_cost": "$1"}, "max_cost must be an amount"),
        ({"holdout": True}, "No case is held out"),
        ({"model": ["local"]}, "takes one model"),
        ({"model": len}, r"ek\.App\(function\)"),
        ({"workload": "tickets.yaml"}, "needs a workload first"),
    ],
)
def test_a_wrong_argument_gets_advice(arguments, advice):
    with pytest.raises(ek.EvalkitError, match=advice):
        ek.run(**{"workload": echo_workload(), "model": ek.Recorded("input")} | arguments)


def test_any_name_makes_a_folder_inside_runs(tmp_path):
    run = ek.run(ek.Workload("../Größe: a/b?", cases=numbered_cases(1), graders="exact"), ek.Recorded("input"))
    assert (run.path.parent, run.record["workload"]) == (tmp_path / "runs", "../Größe: a/b?")
