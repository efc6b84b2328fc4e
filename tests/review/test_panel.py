"""The panel's behaviour, without a browser."""

import json
import re
from pathlib import Path

import nh3
import pytest

import evalkit as ek
from evalkit.evidence.loading import load_stored
from evalkit.review.screen import BY_CAUSE
from evalkit.ui.registry import redraw
from evalkit.ui.render import MIME_TYPE
from tests.support.reviewing import TICKETS, Panel, numbered, run_of, scripted, write_csv

TABS = ("slices", "mixups", "tags", "check")


def test_grading_moves_on_while_the_list_holds_still():
    run = run_of()
    panel = Panel(run.review(by="Ana"))
    assert (panel.listed, panel.slot) == (["t2", "t3", "t5"], ("t2", 1))
    panel.press("grade", False).press("grade", True)
    assert (panel.listed, panel.slot, run.score.passed) == (["t2", "t3", "t5"], ("t5", 1), 3)
    assert "3 of 5 passed" in panel.html("head")
    assert "That was the last" in panel.press("grade", False).html("actions")


def test_a_new_panel_starts_where_the_work_stopped():
    run = run_of()
    Panel(run.review()).press("grade", False)
    assert Panel(ek.load_run(run.path).review()).slot == ("t3", 1)


def test_next_visits_each_different_reply_once_and_previous_comes_back():
    panel = Panel(
        scripted({"a": ["no", "yes", "no", "nope"], "b": ["yes"] * 4, "c": ["yes", "no", "no", "no"]}).review()
    )
    forth = [panel.slot, *(panel.press("move", 1).slot for _ in range(3))]
    assert forth == [("a", 1), ("a", 4), ("c", 2), ("c", 2)]
    assert [panel.press("move", -1).slot for _ in range(3)] == [("a", 4), ("a", 1), ("a", 1)]
    assert [panel.press("attempt", step).slot[1] for step in (1, -1, -1)] == [2, 1, 4]


def test_undo_takes_back_each_action_and_returns_to_its_case():
    run = run_of()
    panel = Panel(run.review())
    panel.press("add_tag", "language").press("note", "German").press("grade", True).press("filter", {"outcome": "pass"})
    assert panel.press("undo").slot == ("t2", 1)
    assert run.review().selection.loc[0, ["outcome", "review_note"]].tolist() == ["fail", "German"]
    panel.press("undo").press("undo")
    assert run.review().selection.loc[0, ["review_tags", "review_note"]].tolist() == [[], None]
    assert "nothing to undo" in panel.press("undo").html("actions")


def test_tags_keep_their_number_and_spelling_and_build_a_chart():
    panel = Panel(run_of().review())
    panel.press("add_tag", "Too long").press("add_tag", "rude").press("move", 1).press("add_tag", " RUDE ")
    panel.press("move", 1).press("tag_number", 2).press("tag_number", 1).press("tag_number", 1).press("tag_number", 7)
    assert panel.desk.tags() == ["Too long", "rude"]
    chart = panel.press("tab", "tags").html("find")
    assert chart.index("rude") < chart.index("3 cases") < chart.index("Too long") < chart.index("1 case<")


def test_a_grade_on_a_disputed_reply_settles_it_and_undo_reopens_it():
    run = run_of()
    run.mark("t2", False, by="Ben")
    panel = Panel(run.review(by="Ana").select(outcome="fail")).press("move", -1).press("grade", True)
    assert "it is disputed" in panel.html("actions")
    assert "Settle as pass" in panel.press("move", -1).html("actions")
    panel.press("grade", True)
    assert run.score.passed == 3
    assert panel.press("undo").desk.row.disputed


def test_a_failed_save_is_shown_until_one_succeeds():
    run = run_of()
    panel = Panel(run.review())
    Path("runs/.locks/reviews").mkdir()
    assert not panel.do("grade", True)
    assert (panel.slot, panel.desk.row.outcome, run.score.passed) == (("t2", 1), "fail", 2)
    assert "Not saved. Could not save to runs/reviews.jsonl" in panel.press("move", 1).html("actions")
    Path("runs/.locks/reviews").rmdir()
    assert "Not saved" not in panel.press("grade", True).html("actions")


def test_it_takes_in_grades_made_elsewhere():
    run = run_of()
    panel = Panel(run.review(by="Ana")).press("grade", False)
    run.mark("t5", True, by="Ben")
    assert "4 of 5 passed" in panel.press("grade", True).html("head")


def test_an_error_row_says_why_it_cannot_be_graded():
    panel = Panel(scripted({"a": [ValueError("server down")]}).review()).press("grade", True)
    assert "no reply here to grade" in panel.html("actions")
    assert "server down" in panel.html("detail")
    assert not Path("runs/reviews.jsonl").exists()


def test_a_click_on_a_chart_lists_just_what_it_counts():
    review = run_of().review()
    panel = Panel(review).press("where", [["language", "de"]])
    assert panel.listed == ["t2", "t3"]
    assert panel.press("mixup", ["shipping", "billing"]).listed == ["t2", "t5"] == review.selection["case_id"].tolist()
    assert panel.press("mixup", ["billing", "(no label)"]).listed == ["t3"]
    assert panel.press("mixup", ["billing", "billing"]).listed == ["t1"]
    assert panel.press("clear").press("slice", 1).desk.filters.where == {"language": "de"}


@pytest.mark.parametrize(
    ("filters", "slots"),
    [
        ({"outcome": "error"}, ["c1"]),
        ({"outcome": "not passed"}, ["a2", "b1", "b2", "c1", "c2"]),
        ({"cause": "empty"}, ["b2"]),
        ({"tag": "rude"}, ["b1"]),
        ({"flaky": True}, ["a1", "a2"]),
        ({"unreviewed": True, "outcome": "not passed"}, ["a2", "b2", "c2"]),
        ({"search": "STRASSE question"}, ["a2"]),
        ({"search": "told off"}, ["b1"]),
    ],
)
def test_filters(filters, slots):
    run = scripted({"a": ["yes", "Straße"], "b": ["go away", ""], "c": [ValueError("down"), "no"]})
    run.mark("b", False, attempt=1, tags=["rude"], note="Told them off.")
    selection = run.review().select(**filters).selection
    assert [f"{row.case_id}{row.attempt}" for row in selection.itertuples()] == slots
    assert list(selection) == [*run.results, "review_tags", "review_note", "disputed"]


@pytest.mark.parametrize(
    "filters", [{"outcome": "failed"}, {"cause": "emtpy"}, {"where": {"languag": "de"}}, {"where": {"language": "DE"}}]
)
def test_a_misspelt_filter_is_not_an_empty_list(filters):
    with pytest.raises(ek.EvalkitError, match="Did you mean"):
        run_of().review().select(**filters)


def test_the_panel_runs_a_blind_check_from_start_to_result():
    run = run_of(numbered([at % 2 for at in range(12)]), ["exact"])
    panel = Panel(run.review()).press("blind", True)
    for _ in range(12):
        panel.press("grade", True)
    assert "12 of 12 graded blind" in panel.html("head")
    assert "agreed with the reviewer on 6 of 12" in panel.press("blind", False).html("find")
    assert (run.score.passed, panel.press("open", ["c1", 1]).slot) == (6, ("c1", 1))


def test_half_a_surrogate_pair_in_a_reply_breaks_no_table_and_no_view():
    run = scripted({"a": ["b\ud83d"]})
    review = run.review()
    assert run.results["reply"].tolist() == review.selection["reply"].tolist() == ["b?"]
    assert b"b?" in json.dumps([Panel(review).screen(), review._repr_mimebundle_()], ensure_ascii=False).encode()


def test_no_text_becomes_markup():
    odd = "'\"><img src=x onerror=alert(1)></textarea><script>$4 to $6\ud83d"
    cases = [
        {"id": f"{odd}{at}", "input": odd, "expected": odd + "ab"[at], odd: odd + "ab"[at], "bot": odd} for at in (0, 1)
    ]
    cases = json.loads(json.dumps(cases).replace("\\ud83d", ""))
    run = run_of([case | {"bot": odd} for case in cases], name=odd[:-1])
    review = run.review(by=odd[:-1])
    panel = Panel(review).press("add_tag", odd).press("note", odd).press("slice", 1)
    pages = [panel.press("tab", tab).html() for tab in TABS] + [review._repr_mimebundle_()["text/html"]]
    for page in pages:
        assert "&lt;script&gt;" in page
        assert "<script" not in page
        assert "<img" not in page
    json.dumps(panel.screen(), ensure_ascii=False).encode("utf-8")


@pytest.mark.parametrize(
    "make",
    [
        lambda: run_of(graders=()),
        lambda: run_of(TICKETS[:1]),
        lambda: scripted({"a": [ValueError("down")]}),
        lambda: run_of(graders=[lambda reply, case: 1 / 0]),
        lambda: run_of(
            graders=[lambda reply, case: ek.Grade(False, answer={"a": 1}, parts={"a": 0.5, "b": None}), "label"]
        ),
    ],
    ids=["no grader", "all pass", "all errors", "broken grader", "own parts"],
)
def test_every_view_of_an_unusual_run_can_be_drawn(make):
    review = make().review()
    panel = Panel(review)
    for command in [*(("tab", tab) for tab in TABS[::-1]), ("cut", BY_CAUSE[0]), ("cut", "input length"), ("slice", 1)]:
        assert "ekr-title" in panel.press(*command).html()
    assert "No case meets these filters" in panel.press("search", "zzz").press("grade", True).press("page", 1).html()
    assert "blind" in panel.press("blind", True).html()
    assert "Review of" in review._repr_mimebundle_()["text/html"]


def test_a_run_from_another_tool_can_be_reviewed(reference):
    run = ek.load_run(next(path for path in sorted((reference / "logs").rglob("*arc_qwen*")) if path.is_file()))
    panel = Panel(run.review())
    assert "ekr-title" in panel.html()
    panel.press("grade", True)
    assert (run.score.passed, run.score.total) == (2, 3)


def test_only_a_page_is_sent_however_large_the_run():
    def sizes(cases):
        review = run_of(numbered([False] * cases), ["exact"]).review()
        return len(json.dumps(Panel(review).screen())), len(json.dumps(review._repr_mimebundle_()))

    assert sizes(1_000) == pytest.approx(sizes(20), rel=0.05)


def test_the_saved_view_shows_slices_failures_and_peoples_grades_without_styles():
    run = run_of()
    review = run.review(by="Ana")
    Panel(review).press("add_tag", "language").press("move", 1).press("note", "Same team.").press("grade", True).press(
        "search", "zzz"
    )
    bundle = review._repr_mimebundle_()
    text = " ".join(nh3.clean(bundle["text/html"], tags=set()).split())
    for part in ("3 of 5 passed", "language 1 case", "2 cases that did not pass", "Wo ist mein Paket?", "Same team."):
        assert part in text.replace("language1", "language 1")
    data = json.loads(json.dumps(bundle[MIME_TYPE]))
    assert data["runs"][0]["score"]["low"] == run.score.low
    assert redraw(data | {"runs": [{"export": "sent"}]}, {"sent": load_stored(run.path)}) == bundle


def test_the_saved_view_keeps_no_held_out_text():
    review = run_of([case | {"holdout": "yes"} for case in TICKETS], holdout=True).review()
    saved = json.dumps(review._repr_mimebundle_())
    assert "Paket" in Panel(review).html()
    assert "Paket" not in saved
    assert "money team" not in saved


def test_the_counts_above_the_list_follow_grades_and_corrections_while_the_list_holds_still():
    panel = Panel(run_of(write_csv("tickets.csv"), ["exact"]).review())
    for command, value, failing in [("grade", True, 2), ("expected", "The money team.", 1), ("undo", None, 2)]:
        html = panel.press(command, value).html("filters")
        assert f"Not passed <span>{failing}<" in html
        assert f"Passed <span>{5 - failing}<" in html
        assert panel.listed == ["t2", "t3", "t5"]


def test_filters_take_the_words_on_screen_and_refuse_a_misspelt_tag():
    review = run_of().review()
    review.mark("t2", False, tags=["rude"])
    assert review.select(cause="wrong answer").selection["case_id"].tolist() == ["t2", "t5"]
    with pytest.raises(ek.EvalkitError, match="Did you mean 'rude'"):
        review.select(tag="rud")


@pytest.mark.parametrize(
    "command", [("grade", False), ("add_tag", "rude"), ("note", "Rude."), ("expected", "billing")], ids=lambda c: c[0]
)
def test_nothing_is_saved_about_a_reply_that_was_not_on_screen(command):
    panel = Panel(run_of(write_csv("tickets.csv")).review())
    seen, cases = panel.screen()["showing"], Path("tickets.csv").read_bytes()
    assert panel.do("grade", False, seen)
    assert not panel.do(*command, seen)
    assert "before this reply was on screen" in panel.html("actions")
    assert (len(Path("runs/reviews.jsonl").read_bytes().splitlines()), Path("tickets.csv").read_bytes()) == (1, cases)


def test_the_counts_above_the_list_add_up_to_the_headline():
    panel = Panel(scripted({"a": ["yes", "no", "no"], "b": ["yes", "yes", "no"]}).review())
    assert "3 of 6 attempts passed" in panel.html("head")
    assert re.findall(r"<span>(\d+)<", panel.html("filters")) == ["3", "3", "6"]


def test_a_slice_that_awaits_grades_has_not_failed():
    run = run_of(numbered([True] * 6, side=["a", "b"] * 3), graders=())
    run.mark("c0", True)
    review = run.review()
    for shown in (Panel(review).html("find"), review._repr_mimebundle_()["text/html"], repr(review)):
        assert ("1 of 1 so far" in shown, "none graded" in shown, "0 of 3" in shown) == (True, True, False)


def test_unsure_grades_come_first_passes_too_until_a_person_decides():
    def hedging(reply, case):
        return ek.Grade(reply.text.startswith("yes"), unsure=reply.text.endswith("?"))

    run = scripted({"a": ["no"], "b": ["yes"], "c": ["yes?"], "d": ["no?"]}, [hedging])
    review = run.review()
    panel = Panel(review)
    assert (panel.listed, "with 2 unsure grades" in panel.html("head")) == (["c", "d", "a"], True)
    assert "≈ unsure" in panel.html("detail")
    assert "≈ unsure" in review._repr_mimebundle_()["text/html"]
    assert "unsure" not in Panel(review.blind()).html()
    assert "with 1 unsure grade<" in panel.press("grade", True).html("head")
    assert review.select(unsure=True).selection["case_id"].tolist() == ["d"]


def test_the_card_charts_its_slices_weakest_first_across_columns():
    cases = numbered([1, 1, 1, 0, 1, 1, 0, 0], side=["a", "b"] * 4, half=["x"] * 6 + ["y"] * 2)
    chart = run_of(cases, ["exact"])._repr_mimebundle_()["text/html"]
    assert re.findall(r"(?:side|half): \w\b", chart)[:4] == ["half: y", "side: b", "side: a", "half: x"]


def test_dollar_signs_in_a_table_are_not_typeset():
    run = scripted({"a": ["$1 or $2"]})
    for table in (run.results, run.results.query("attempt == 1")[["reply"]].head(), run.review().selection):
        assert "mathjax_ignore" in table._repr_html_()


def test_a_saved_list_of_inconsistent_cases_says_so_in_plain_words():
    assert "1 case (inconsistent)" in repr(scripted({"a": ["yes", "no"]}).review().select(flaky=True))
