"""The expected answer is wrong."""

from pathlib import Path

import pytest

import evalkit as ek
from tests.support.reviewing import TICKETS, Panel, run_of, write_csv


def expected_in(name):
    return {case.id: case.expected for case in ek.load_cases(name)}


def test_it_fixes_the_file_and_the_run_in_hand_with_no_new_call(provider):
    provider.script = lambda _: "billing"
    workload, model = ek.Workload("t", cases=write_csv("t.csv"), graders=["label"]), provider.model()
    run = ek.run(workload, model)
    before = run.path

    run.review().correct_expected("t5", "billing")

    assert expected_in("t.csv") == {case["id"]: case["expected"] for case in TICKETS} | {"t5": "billing"}
    assert (run.score.passed, ek.load_run(before).score.passed) == (3, 2)
    assert ek.run(workload, model).path == run.path
    assert ek.run(ek.Workload("t", cases="t.csv", graders=["label"]), model).path == run.path
    assert len(provider.calls) == 5


def test_it_uses_the_graders_of_the_run_and_can_be_repeated():
    run = run_of(write_csv("t.csv")).regrade("exact")
    for case_id in ("t2", "t5", "t5"):
        run.review().correct_expected(case_id, "billing")
    assert run.results["outcome"].tolist() == ["pass", "fail", "fail", "pass", "pass"]


def test_the_panel_stays_on_the_case_and_undo_restores_the_file_and_the_grades():
    run = run_of(write_csv("t.csv"))
    run.mark("t2", False, tags=["language"])
    content, path = Path("t.csv").read_bytes(), run.path
    panel = Panel(run.review()).press("move", -1)
    assert panel.screen()["editors"]["expected"] == "billing"

    panel.press("expected", "billing")
    assert (panel.slot, panel.listed) == (("t2", 1), ["t2", "t3", "t5"])
    assert "t2 now expects “billing” in t.csv, and it passes." in panel.html("actions")
    assert "3 of 5 passed" in panel.html("head")

    panel.press("undo")
    assert (Path("t.csv").read_bytes(), run.path, panel.desk.row.people.tags) == (content, path, ["language"])


@pytest.mark.parametrize(("graders", "value"), [(["number"], "tbd"), (["exact"], " ")])
def test_a_value_that_cannot_be_graded_never_reaches_the_file(graders, value):
    run = run_of(write_csv("t.csv", [{"id": "q", "input": "2 + 2", "expected": "5", "bot": "4"}]), graders)
    with pytest.raises(ek.EvalkitError, match="left as it is"):
        run.review().correct_expected("q", value)
    assert expected_in("t.csv") == {"q": "5"}


def test_a_run_from_its_folder_finds_the_file_beside_it():
    run = ek.load_run(run_of(write_csv("t.csv")).path)
    run.review().correct_expected("t5", "billing")
    run.review().correct_expected("t2", "billing")
    assert (run.score.passed, expected_in("t.csv")["t5"]) == (4, "billing")


def test_a_run_from_disk_touches_no_file_that_is_not_surely_its_own():
    run = run_of(write_csv("t.csv"))
    opened = ek.load_run(run.export("t.zip"))
    with pytest.raises(ek.EvalkitError, match="Run the workload again"):
        opened.review().correct_expected("t5", "billing")

    write_csv("t.csv", [TICKETS[0] | {"input": "Another file."}, *TICKETS[1:]])
    with pytest.raises(ek.EvalkitError, match="Run the workload again"):
        ek.load_run(run.path).review().correct_expected("t5", "billing")
    assert expected_in("t.csv")["t5"] == "shipping"


def test_a_judge_is_asked_about_that_case_only_and_never_rebuilt_from_a_record(provider):
    provider.script = lambda _: "Verdict: pass"
    run = run_of(write_csv("t.csv"), [ek.graders.Judge(provider.model(), "It is right.")])
    with pytest.raises(ek.EvalkitError, match="judge or own code"):
        ek.load_run(run.path).review().correct_expected("t5", "billing")
    run.review().correct_expected("t5", "billing")
    assert len(provider.calls) == 6


def test_cases_with_no_file_and_a_prompt_that_shows_the_answer_are_explained():
    with pytest.raises(ek.EvalkitError, match="Save them first"):
        run_of().review().correct_expected("t5", "billing")
    workload = ek.Workload("t", cases=write_csv("t.csv"), prompt="{{ input }} {{ expected }}", graders=["label"])
    with pytest.raises(ek.EvalkitError, match="needs a new reply"):
        ek.run(workload, ek.Recorded("bot")).review().correct_expected("t5", "billing")
