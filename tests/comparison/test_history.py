import json

import pandas as pd
import pytest

import evalkit as ek
from evalkit.api.result import state_of
from tests.support.scripted import numbered_cases, scripted_run


def shown(table):
    return table._repr_mimebundle_().get("text/html", "")


def test_with_no_runs_it_is_an_empty_table():
    table = ek.history()
    assert table.empty
    assert "value" in table
    assert "No stored runs yet" in shown(table)


def test_each_run_is_a_row_that_says_what_changed():
    first = scripted_run("1100", "old")
    scripted_run("1", workload="other", graders=[])
    scripted_run("1110", "new", criteria=[ek.Criterion(min_pass_rate=0.9)])
    scripted_run("111e", "new", prompt="Q: {{ input }}")
    table = ek.history()
    assert isinstance(table, pd.DataFrame)
    assert table["changed"].tolist() == ["", "", "model", "harness"]
    assert table["passed"].tolist() == [2, 0, 3, 3]
    assert table["value"].isna().tolist() == [False, True, False, False]
    assert (table["criteria"][2], table["errors"][3], table["low"][0]) == ("missed", 1, first.score.low)
    assert table["started"].is_monotonic_increasing
    assert ek.load_run(table["path"][0]).score == first.score
    assert "50%, 75% after a change of model, 75% after a change of way of asking" in shown(table)


def test_it_is_an_ordinary_table_once_it_is_changed():
    scripted_run("10")
    table = ek.history()
    assert type(table[table["value"] > 0]) is pd.DataFrame
    table["mine"] = 1
    assert shown(table) == ""


def test_peoples_grades_count_and_damage_hides_no_other_run():
    marked, killed, broken = (scripted_run("1" + letter, letter) for letter in "xyz")
    marked.mark("c2", True)
    record = killed.record | {"score": None, "usage": None}
    (killed.path / "record.json").write_text(json.dumps(record), encoding="utf-8")
    (broken.path / "record.json").write_text("{", encoding="utf-8")
    table = ek.history()
    assert table["value"].tolist() == [1, 0.5]
    assert f"{broken.path.name} is damaged" in shown(table)


def sample(week, passed, errors=0):
    cases = [case | {"input": f"{week} {case['input']}"} for case in numbered_cases(40)]
    return scripted_run("1" * passed + "e" * errors + "0" * (40 - passed - errors), cases=cases)


def test_samples_are_followed_against_a_baseline_as_unpaired():
    baseline = sample(1, 36)
    for week, passed, errors in ((2, 34, 0), (3, 18, 0), (4, 18, 20)):
        sample(week, passed, errors)
    scripted_run("1" * 20 + "0" * 20, "new", cases=ek.Cases(state_of(baseline).workload.cases))
    scripted_run("1", workload="other")
    table = ek.history(baseline=baseline)
    assert table["comparison"].fillna("").tolist() == ["", "unpaired", "unpaired", "unpaired", "paired", ""]
    assert table["finding"][1:5].tolist() == ["no clear change", "worse", "no clear change", "worse"]
    assert table["difference_low"][2] < table["difference"][2] == pytest.approx(-0.45)
    assert table["changed"][1] == "task set"
    assert "unpaired" in shown(table)


def test_mistakes_are_explained():
    run = scripted_run("ee")
    for arguments, advice in [
        ({"baseline": run}, "no result"),
        ({"runs_dir": run}, "baseline=run"),
        ({"runs_dir": run.path / "record.json"}, "is a file"),
    ]:
        with pytest.raises(ek.EvalkitError, match=advice):
            ek.history(**arguments)


def test_a_run_without_criteria_has_a_blank_for_them():
    cases = [{"input": "2 + 2?", "expected": "4", "bot": "4"}]
    ek.run(ek.Workload("sums", cases=cases, graders=["exact"]), ek.Recorded("bot"))
    assert ek.history()["criteria"].isna().tolist() == [True]
