import random

import pytest

import evalkit as ek
from evalkit.api.result import state_of
from evalkit.pane.ledger import Ledger
from evalkit.review.slices import Finder
from evalkit.runs.stored import StoredRun
from tests.support.reviewing import numbered, run_of, scripted


def found_in(run, *cut):
    return run.review()._session.desk.finder.slices(cut)


def exact(outcomes, **columns):
    return run_of(numbered(outcomes, **columns), ["exact"])


def test_a_weak_slice_comes_first_and_a_thin_one_is_marked():
    languages = ["de"] * 15 + ["en"] * 43 + ["fr"] * 2
    found = found_in(exact([at < 3 or 15 <= at < 55 for at in range(60)], language=languages))
    assert [(line["label"], line["passed"], line["total"], line["weak"], line["thin"]) for line in found["lines"]] == [
        ("de", 3, 15, True, False),
        ("fr", 0, 2, False, True),
        ("en", 40, 43, False, False),
    ]
    assert found["finding"].startswith("language = de is weaker than chance explains: 20% passed, against 89%")


def test_a_gap_that_stands_out_alone_does_not_among_many_slices():
    outcomes, side = [at < 3 or 10 <= at < 26 for at in range(30)], ["a"] * 10 + ["b"] * 20
    noise = {f"noise {number}": [f"v{at % 3}" for at in range(30)] for number in range(5)}
    alone, among = found_in(exact(outcomes, side=side)), found_in(exact(outcomes, side=side, **noise))
    assert (alone["tried"], alone["lines"][0]["weak"]) == (1, True)
    assert (among["tried"], among["lines"][0]["label"], among["lines"][0]["weak"]) == (16, "a", False)


def test_pure_chance_is_seldom_called_weak():
    chance = random.Random(0)
    columns = {f"column {number}": [chance.choice("abc") for _ in range(60)] for number in range(5)}
    stored = state_of(exact([True] * 60, **columns)).stored

    def cries_wolf():
        grades = {slot: grade | {"outcome": chance.choice(["pass", "fail"])} for slot, grade in stored.grades.items()}
        finder = Finder(Ledger(StoredRun(stored.record, stored.cases, stored.replies, grades)))
        return any(line["weak"] for line in finder.slices()["lines"])

    assert sum(cries_wolf() for _ in range(100)) <= 5


def test_the_figures_are_those_of_the_run_with_repeats_and_groups():
    chance = random.Random(1)
    cases = numbered([True] * 30, topic=["a", "b", "c"] * 10, thread=[f"g{at // 4}" for at in range(30)])
    workload = ek.Workload("w", cases=ek.load_cases(cases, columns={"group": "thread"}), graders=["exact"])
    run = ek.run(workload, ek.App(lambda case: chance.choice(["yes", "no"])), attempts=3, concurrency=1)
    finder, figures = run.review()._session.desk.finder, ("passed", "total", "low", "high")
    ours = {line["label"]: [line[name] for name in figures] for line in finder.slices(("topic",))["lines"]}
    for line in run.slices("topic").to_dict("records"):
        assert ours[line["slice"]] == pytest.approx([line[name] for name in figures])
    assert [finder.score()[name] for name in figures] == [getattr(run.score, name) for name in figures]


def test_two_columns_cross_and_numbers_fall_into_ranges():
    run = exact(
        [at >= 4 or at % 2 for at in range(16)], amount=[10 * at for at in range(16)], channel=["chat", "mail"] * 8
    )
    lines = found_in(run, "amount", "channel")["lines"]
    assert (len(lines), lines[0]["label"], lines[0]["passed"]) == (8, "0 to 30 × chat", 0)
    assert run.review().select(where=lines[0]["where"]).selection["case_id"].tolist() == ["c0", "c2"]


def test_a_case_falls_in_each_of_its_tags():
    lines = found_in(exact([False, True, True], tags=["a, b", "b", ""]), "tags")["lines"]
    assert {line["label"]: line["total"] for line in lines} == {"a": 1, "b": 2, "(blank)": 1}


def test_causes_are_shares_of_all_attempts():
    run = scripted({"a": ["no", ""], "b": ["no", "yes"], "c": [ValueError("down"), "yes"]})
    causes = run.review()._session.desk.finder.causes()
    assert [(line["cause"], line["count"], line["total"]) for line in causes] == [
        ("wrong", 2, 6),
        ("empty", 1, 6),
        ("app_error", 1, 6),
    ]


def test_a_slice_has_no_rate_until_it_is_wholly_graded():
    run = run_of(numbered([True] * 4, side=["a", "a", "b", "b"]), graders=())
    for case_id in ("c0", "c1", "c2"):
        run.mark(case_id, case_id != "c0")
    assert [(line["value"], line["pending"]) for line in found_in(run)["lines"]] == [(0.5, 0), (None, 1)]


def test_the_finding_counts_slices_as_they_are_listed():
    found = found_in(exact([at % 4 == 0 for at in range(12)], side=["a", "b"] * 6, third=["x", "y", "z"] * 4))
    assert (len(found["lines"]), found["tried"]) == (5, 4)
    assert found["finding"].endswith("the 5 slices tried.")


def test_slicing_by_a_list_says_how_to_cross_columns():
    with pytest.raises(ek.EvalkitError, match="To cross two columns"):
        run_of().slices(["language", "expected"])
