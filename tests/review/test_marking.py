"""People's grades: what they count for, and when they lapse."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evalkit as ek
from tests.support.reviewing import TICKETS, Panel, numbered, run_of, scripted

REVIEWS = Path("runs/reviews.jsonl")


def row(run, case_id):
    return run.results.set_index("case_id").loc[case_id]


def saved():
    return [json.loads(line) for line in REVIEWS.read_text(encoding="utf-8").splitlines()]


def changed(case_id, **values):
    return [case | values if case["id"] == case_id else case for case in TICKETS]


def test_a_grade_counts_in_the_score_beside_the_graders_own():
    run = run_of()
    run.mark("t3", True, note="Same team.", tags=["synonym"], by="Ana")

    marked = row(ek.load_run(run.path), "t3")
    assert marked[["outcome", "grader_outcome", "graded_by", "reason", "score"]].tolist() == [
        "pass",
        "fail",
        "Ana",
        "Same team.",
        1,
    ]
    assert pd.isna(marked["cause"])
    assert (run.score.passed, run.record["score"]["passed"]) == (3, 2)
    assert "By the graders alone: 2 of 5" in repr(run)
    [line] = saved()
    assert (line["by"], line["passed"], line["tags"], line["time"][-1]) == ("Ana", True, ["synonym"], "Z")


def test_agreeing_with_a_failure_keeps_its_cause_and_overruling_a_pass_makes_it_wrong():
    run = run_of()
    run.mark("t3", False)
    run.mark("t1", False)
    assert (row(run, "t3")["cause"], row(run, "t1")["cause"]) == ("no_answer", "wrong")


def test_withdrawing_restores_the_graders_outcome_and_keeps_the_history():
    run = run_of()
    run.mark("t3", True)
    run.mark("t3", None)
    assert row(run, "t3")[["outcome", "graded_by"]].tolist() == ["fail", "label"]
    assert [line["passed"] for line in saved()] == [True, None]


def test_running_the_same_cell_again_writes_nothing():
    run = run_of()
    for _ in range(2):
        run.mark("t3", np.True_, note="Same team.", tags="synonym")
    assert len(saved()) == 1


def test_the_name_is_one_that_was_chosen(monkeypatch):
    run = run_of()
    monkeypatch.delenv("EVALKIT_USER", raising=False)
    run.mark("t2", True)
    monkeypatch.setenv("EVALKIT_USER", "Ben")
    run.mark("t3", True)
    assert [line["by"] for line in saved()] == [None, "Ben"]


@pytest.mark.parametrize(
    ("again", "kept"),
    [
        (lambda run: run.regrade("exact"), True),
        (lambda _: run_of(TICKETS[::-1]), True),
        (lambda _: run_of(changed("t3", language="at")), True),
        (lambda _: run_of(changed("t3", bot="The money team!")), False),
        (lambda _: run_of(changed("t3", input="Rechnung?")), False),
        (lambda _: run_of(changed("t3", expected="shipping")), False),
        (lambda _: run_of(name="another"), False),
    ],
    ids=["regraded", "reordered", "unread column", "reply", "input", "expected", "workload"],
)
def test_a_grade_lasts_as_long_as_what_was_graded(again, kept):
    run = run_of()
    run.mark("t3", True)
    assert (row(again(run), "t3")["outcome"] == "pass") is kept


def test_a_grade_lapses_with_a_column_that_the_prompt_reads():
    def run(cases):
        return ek.run(
            ek.Workload("t", cases=cases, prompt="{{ language }} {{ input }}", graders="label"), ek.Recorded("bot")
        )

    run(TICKETS).mark("t3", True)
    assert (run(TICKETS).score.passed, run(changed("t3", language="at")).score.passed) == (3, 2)


def test_a_grade_follows_the_text_and_not_the_attempt():
    run = scripted({"a": ["yep", "no", "yep"]})
    run.mark("a", True, attempt=1)
    assert run.results["outcome"].tolist() == ["pass", "fail", "pass"]
    assert scripted({"a": ["no", "yep", "nope"]}).results["outcome"].tolist() == ["fail", "pass", "fail"]


@pytest.mark.parametrize(
    "reply",
    [
        lambda calls: ek.Reply("", tool_calls=calls),
        lambda calls: ek.Reply("Done.", messages=[{"role": "assistant", "tool_calls": calls}]),
    ],
    ids=["calls", "transcript"],
)
def test_replies_that_differ_only_in_their_tool_calls_are_graded_apart(reply):
    run = scripted({"a": [reply([{"name": "refund", "arguments": {"usd": usd}}]) for usd in (5, 500)]}, graders=())
    run.mark("a", True, attempt=1)
    assert run.results["outcome"].tolist() == ["pass", "pending"]


def test_an_error_cannot_be_marked_and_marking_its_case_leaves_it_an_error():
    run = scripted({"a": ["no", ValueError("down")], "b": [ValueError("down")] * 2})
    run.mark("a", True)
    assert run.results["outcome"].tolist() == ["pass", "error", "error", "error"]
    for case_id, attempt in (("a", 2), ("b", None)):
        with pytest.raises(ek.EvalkitError, match="has no reply"):
            run.mark(case_id, True, attempt=attempt)


def test_a_workload_with_no_grader_has_a_score_once_a_person_has_graded_it_all():
    run = run_of(graders=())
    for case in TICKETS:
        assert run.score.value is None
        run.mark(case["id"], case["language"] == "en")
    assert (run.score.passed, run.score.value) == (3, 0.6)


def test_a_dispute_keeps_the_graders_outcome_until_it_is_settled():
    run = run_of()
    review = run.review(by="Cy")
    run.mark("t3", True, by="Ana")
    run.mark("t3", False, by="Ben")
    assert row(run, "t3")[["outcome", "graded_by"]].tolist() == ["fail", "label"]
    assert review.select(disputed=True).selection["case_id"].tolist() == ["t3"]

    review.settle("t3", True)
    assert row(run, "t3")[["outcome", "graded_by"]].tolist() == ["pass", "Cy"]

    run.mark("t3", False, by="Dee")
    assert row(run, "t3")["outcome"] == "fail"
    review.settle("t3", True)
    assert row(run, "t3")["outcome"] == "pass"


def test_settling_a_case_leaves_its_undisputed_attempts_alone():
    run = scripted({"a": ["yep", "no"]})
    run.mark("a", True, attempt=1, by="Ana")
    run.mark("a", False, by="Ben")
    for _ in range(2):
        run.review(by="Ana").settle("a", True)
        assert run.results["outcome"].tolist() == ["pass", "fail"]


@pytest.mark.parametrize(
    ("arguments", "options", "advice"),
    [
        (("t33", True), {}, "Did you mean 't3'"),
        (("t3", "no"), {}, "True, False, or None"),
        (("t3", pd.NA), {}, "True, False, or None"),
        (("t3", float("nan")), {}, "True, False, or None"),
        (("t3", True), {"attempt": 0}, "counted from 1"),
        (("t3", True), {"tags": [1]}, "list of words"),
        (("t3", True), {"note": 1}, "must be text"),
        (("t3", True), {"by": 1}, "person's name"),
    ],
)
def test_bad_arguments_save_nothing(arguments, options, advice):
    with pytest.raises(ek.EvalkitError, match=advice):
        run_of().mark(*arguments, **options)
    assert not REVIEWS.exists()


def test_a_torn_line_loses_no_other_grade_and_is_reported():
    run = run_of()
    run.mark("t2", True)
    with REVIEWS.open("a", encoding="utf-8") as stream:
        stream.write('{"workload": "tickets", "case_id": ["t1"]}\n{"workload": "tick')
    run.mark("t3", True)
    assert run.score.passed == 4
    assert "reviews.jsonl could not be read (line 3)" in repr(run)


def test_reviewers_at_work_together_lose_nothing():
    run = run_of(numbered([False] * 40), ["exact"])
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda at: run.mark(f"c{at}", True, note="long " * 3000), range(40)))
    assert run.score.passed == 40


def test_an_export_is_frozen_but_its_opened_copy_can_be_marked_and_regraded(tmp_path, monkeypatch):
    run = run_of()
    run.mark("t3", True, by="Ana")
    bundle = run.export(tmp_path / "tickets.zip")
    run.mark("t2", True, by="Ana")
    assert ek.load_run(bundle).score.passed == 3

    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    ek.load_run(bundle).mark("t5", True, by="Ben")
    assert ek.load_run(bundle).score.passed == 4
    assert ek.load_run(ek.load_run(bundle).regrade("exact").path).score.passed == 4


def test_the_card_sums_up_peoples_grades():
    run = run_of()
    assert "graded by" not in repr(run)
    run.mark("t3", True, tags=["synonym"], by="Ana")
    run.mark("t2", False, tags=["<b>language</b>"], by="Ana")
    run.mark("t5", False, tags=["<b>language</b>"], by="Ana")
    run.mark("t5", True, by="Ben")

    text = repr(run)
    assert "3 of 5 replies graded by Ana and Ben: 1 changed to a pass, 0 to a fail." in text
    assert "Tags: <b>language</b> (2), synonym (1)" in text
    assert "People disagree on 1 reply (t5)" in text
    assert "&lt;b&gt;language" in run._repr_mimebundle_()["text/html"]


def test_a_name_is_one_person_however_it_is_capitalised():
    run = run_of()
    run.mark("t3", True, by="Ben")
    run.mark("t3", False, by="ben")
    ek.load_run(run.path).review(by="BEN").mark("t2", True)
    selection = ek.load_run(run.path).review().select().selection
    assert (selection["graded_by"].tolist()[1:3], selection["disputed"].any()) == (["Ben", "Ben"], False)


def test_grades_without_a_name_become_those_of_the_name_given_later(capsys):
    run = run_of()
    run.mark("t3", True, note="Same team.")
    run.mark("t2", True)
    panel = Panel(run.review(by="Ana"))
    assert "of 2 replies, counts as Ana&#39;s" in panel.html("actions")
    assert (
        panel.press("clear").press("filter", {"outcome": "all"}).press("go", 2).screen()["editors"]["note"]
        == "Same team."
    )
    assert row(run, "t3")["graded_by"] == "reviewer"

    run.mark("t3", False, by="Ana")
    assert "counts as Ana's" in capsys.readouterr().err
    assert [row(run, case_id)[["outcome", "graded_by"]].tolist() for case_id in ("t2", "t3")] == [
        ["pass", "Ana"],
        ["fail", "Ana"],
    ]

    run.mark("t5", True)
    run.mark("t5", False, by="Ben")
    assert run.review().select(disputed=True).selection["case_id"].tolist() == ["t5"]


def test_a_colleagues_unnamed_grades_in_a_shared_folder_stay_theirs():
    run = run_of()
    run.mark("t3", True)
    REVIEWS.write_text(json.dumps(saved()[0] | {"account": "elsewhere"}) + "\n", encoding="utf-8")
    run.mark("t2", True, by="Ana")
    assert row(run, "t3")["graded_by"] == "reviewer"


def test_a_name_given_in_code_never_takes_over_what_was_graded_in_the_panel():
    run = run_of()
    Panel(run.review().select(outcome="fail")).press("grade", True)
    run.review(by="the answer key").mark("t2", True)
    run.mark("t3", False, by="the answer key")
    assert row(run, "t2")["graded_by"] == "reviewer and the answer key"
    Panel(run.review(by="Ana")).press("note", "Mine.")
    assert row(run, "t2")["graded_by"] == "Ana and the answer key"
