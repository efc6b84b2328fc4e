import json

import pandas as pd
import pytest

import evalkit as ek
from evalkit.analysis.prompts import prompt_label
from evalkit.comparison.ranking.charts import chart_labels
from tests.support.scripted import numbered_cases, redrawn, scripted_run

pytestmark = pytest.mark.slow

CASES = numbered_cases(30, language=["en"] * 25 + ["de"] * 5)
BAR = [ek.Criterion(min_pass_rate=0.8)]


def passing(number, name, **options):
    return scripted_run("1" * number + "0" * (30 - number), name, **{"cases": CASES} | options)


def test_ties_the_frontier_and_the_cheapest_that_is_good_enough():
    field = [(6, "tiny", 0.0001), (26, "small", 0.001), (25, "dear", 0.02), (30, "large", 0.01)]
    runs = [passing(number, name, cost=cost, criteria=BAR) for number, name, cost in field]
    ranking = ek.rank(runs)
    table = ranking.table.set_index("model")
    assert table["rank"].to_dict() == {"large 1": 1, "small 1": 1, "dear 1": 1, "tiny 1": 4}
    assert table.loc["large 1", "tied_with"] == ["small 1", "dear 1"]
    assert table["cost_frontier"].tolist() == [True, True, False, True]
    assert table["criteria"].tolist() == ["met", "met on these cases", "met on these cases", "missed"]
    assert table.loc["small 1", ["value", "low"]].tolist() == [runs[1].score.value, runs[1].score.low]
    assert ranking.recommended is runs[1]
    assert ranking.verdict.startswith("Recommended: small 1, the cheapest that meets the criteria, at $0.0012 a pass.")
    assert "a pass. It passed 26 of 30 (87%), with a likely range of 70% to 95%." in ranking.verdict
    assert "a person is still needed where language is de (1 of 5)" in ranking.verdict
    assert ranking.grid.loc["c26"].to_dict() == {"tiny 1": 0, "small 1": 1, "dear 1": 0, "large 1": 1}
    assert "On the frontier: large 1, small 1 and tiny 1." in ranking._html()


def test_many_pairs_need_stronger_evidence_than_one():
    best, second, third = passing(30, "best"), passing(24, "second"), passing(24, "third")
    assert ek.compare(second, best).winner == "b"
    assert ek.rank([second, best]).verdict.startswith("best 1 did better than every other run")
    ranking = ek.rank([second, third, best])
    assert ranking.table["rank"].tolist() == [1, 1, 1]
    assert ranking.recommended is None
    assert "Give the workload criteria" in ranking.verdict


def test_an_unknown_cost_is_never_the_cheapest():
    runs = [passing(30, "unpriced", criteria=BAR), passing(27, "priced", cost=0.5, criteria=BAR), passing(2, "bad")]
    ranking = ek.rank(runs)
    assert ranking.recommended is runs[1]
    assert "the cost of unpriced 1 is unknown" in ranking.verdict
    assert ranking.table["cost_frontier"][0] is pd.NA
    assert "different criteria" in repr(ranking)


def test_no_run_is_recommended_when_none_is_good_enough():
    down = scripted_run("e" * 30, "down", cases=CASES, criteria=BAR)
    ranking = ek.rank([down, passing(9, "a", criteria=BAR), passing(12, "b", criteria=BAR)])
    assert ranking.recommended is None
    assert ranking.verdict.startswith("No run meets the criteria; b 1 misses 'At least 80% pass'.")
    assert ranking.table["rank"].tolist() == [1, 1, pd.NA]
    assert "down 1 has no pass rate. Every call failed." in ranking._html()


def test_variants_are_told_apart_and_ranked_on_shared_cases():
    runs = [passing(20, "app"), passing(25, "app", prompt="Q: {{ input }}", workload="shorter")]
    ranking = ek.rank([*runs, scripted_run("1" * 28, "other", cases=CASES[:28])])
    assert ranking.table["model"].tolist() == [
        "other 1",
        *(f"app 1 ({prompt_label(run.record)})" for run in runs[::-1]),
    ]
    assert ranking.table["total"].tolist() == [28] * 3
    assert "differ in way of asking (prompt)" in repr(ranking)


def test_runs_of_one_model_are_named_by_what_sets_them_apart():
    examples = [{"input": "Well?", "expected": "yes"}]
    runs = [passing(3, "a"), passing(2, "a", examples=examples), passing(1, "a", draw=2)]
    labels = ["a 1 (no examples, draw 1)", "a 1 (with examples)", "a 1 (draw 2)"]
    assert ek.rank(runs).table["model"].tolist() == labels


def test_long_names_stay_apart_on_a_chart():
    name = "some-provider/a-model-with-a-long-name-2026"
    short = ["a-model-with-a-long-name-2026", "a-model-w… (temperature 0, prompt 2)"]
    assert chart_labels([name, f"{name} (temperature 0, prompt 2)"], [name, name]) == short
    assert chart_labels([name, f"an{name}"], [name, f"an{name}"]) == [name, f"an{name}"]


def test_a_lower_score_never_ranks_above_a_higher_one():
    # The second run clearly beats the third, but not the fourth, which passes other cases.
    scripts = ["1" * 40, "1" * 36 + "0" * 4, "1" * 26 + "0" * 14, "0" * 15 + "1" * 25]
    table = ek.rank([scripted_run(script, name) for script, name in zip(scripts, "abcd", strict=True)]).table
    assert table["tied_with"][1] == ["a 1", "d 1"]
    assert table[["passed", "rank"]].values.tolist() == [[40, 1], [36, 1], [26, 3], [25, 3]]


def test_criteria_on_unequal_sets_are_pointed_out():
    ranking = ek.rank([passing(20, "whole", criteria=BAR), scripted_run("1" * 20, "part", cases=CASES[:20])])
    assert "some runs faced a different test" in repr(ranking)


@pytest.fixture
def two_workloads():
    others = [case | {"input": "Other " + case["input"]} for case in CASES]
    tickets = [passing(27, "a", workload="tickets"), passing(21, "b", workload="tickets")]
    return tickets + [
        passing(n, name, workload="refunds", cases=others) for n, name in ((15, "a"), (27, "b"), (9, "c"))
    ]


def test_workloads_stay_side_by_side(two_workloads):
    ranking = ek.rank(two_workloads)
    assert "not averaged" in ranking.verdict
    assert "Weighted total" not in ranking._html()
    assert ranking.table["workload"].tolist() == ["tickets"] * 2 + ["refunds"] * 3
    assert ranking.grid.loc[("refunds", "c20"), "b 1"] == 1


def test_a_weighted_total_says_where_it_turns(two_workloads, tmp_path):
    ranking = ek.rank(two_workloads, weights={"tickets": 3, "refunds": 1})
    assert "the highest total is 80%" in ranking.verdict
    assert "b 1 would lead if the weight of tickets, now 75%, fell below 67%." in ranking.verdict
    assert "there is none for c 1" in ranking.verdict
    saved = json.loads(ranking.export("ranking.json").read_text(encoding="utf-8"))
    assert saved["overall"]["lines"][1]["total"]["value"] == pytest.approx(0.75)
    assert "Weighted total" in ranking.export("ranking.md").read_text(encoding="utf-8")
    assert redrawn(ranking, two_workloads) == ranking._repr_mimebundle_()


def test_mistakes_are_explained(two_workloads):
    for runs, options, advice in [
        (two_workloads, {"weights": {"tickets": 1}}, "none is given for refunds"),
        (two_workloads, {"weights": {"ticket": 1, "refunds": 1}}, "Did you mean 'tickets'"),
        (two_workloads, {"weights": {"tickets": -1, "refunds": 1}}, "above 0"),
        (two_workloads, {"weights": [1, 2]}, "by name"),
        (two_workloads[:2], {"weights": {"tickets": 1}}, "several workloads"),
        (two_workloads[:2], {"rubric": "Shorter is better."}, "needs a model"),
        (two_workloads[::3], {}, "another model on different cases"),
        (two_workloads[:1], {}, "two or more"),
        (two_workloads[0], {}, "two or more"),
        (dict(zip("ab", two_workloads, strict=False)), {}, "two or more"),
        (ek.history(), {}, "two or more"),
        (two_workloads, {"judge": "local", "max_cost": True}, "amount in dollars"),
    ]:
        with pytest.raises(ek.EvalkitError, match=advice):
            ek.rank(runs, **options)


def test_the_output_states_its_figures_as_data():
    ranking = ek.rank([scripted_run("1" * 4 + "0" * 16, "weak", cost=0.5), scripted_run("1" * 20, "strong", cost=0.25)])
    (table,) = ranking._data()["tables"]
    assert [(line["rank"], line["passed"], line["cost_per_pass_usd"]) for line in table["lines"]] == [
        (1, 20, 0.25),
        (2, 4, 2.5),
    ]
