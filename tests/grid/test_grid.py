"""The grid, driven by the commands that the browser sends."""

import json
import random
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import evalkit as ek
from evalkit.api.grid import Grid, session_of
from evalkit.api.result import state_of
from evalkit.evidence.html_text import visible_lines
from evalkit.grid.controls import GridControls
from evalkit.grid.desk import PAGE
from evalkit.grid.lineup import Lineup, Offer
from evalkit.review.desk import Desk
from evalkit.run_state import RunState
from evalkit.ui.registry import ViewSource, shared_views
from evalkit.ui.render import MIME_TYPE
from tests.support.evidence import text_in, ticket_run, tickets
from tests.support.reviewing import judged, write_csv
from tests.support.scripted import hedging, numbered_cases, scripted_run

pytestmark = pytest.mark.slow


class Driver:
    def __init__(self, grid):
        self.grid, self.session = grid, session_of(grid)
        self.controls, self.desk = GridControls(self.session), self.session.desk

    def do(self, name, value=None):
        assert self.controls.do(name, value), self.controls.problem
        self.controls.run_errands()
        return self

    def html(self, region):
        self.session.advise()
        return self.controls.screen()["regions"][region]

    def text(self, region):
        return words(self.html(region))

    @property
    def listed(self):
        return [self.desk.board.cases[line].id for line in self.desk.listed]

    @property
    def changes(self):
        found = self.desk.board.changes(self.desk.baseline)
        return [change and (len(change.gained), len(change.lost), change.finding) for change in found]


def words(html):
    return " ".join(visible_lines(html))


def runs_of(*scripts, **options):
    return [scripted_run(script, f"app{at}", **options) for at, script in enumerate(scripts)]


def grid_of(*scripts, **options):
    return Driver(ek.rank(runs_of(*scripts, **options)).review(by="Ana"))


def unfinished(run, replies):
    stored = state_of(run).stored
    slots = stored.slots[:replies]
    some = {name: {slot: getattr(stored, name)[slot] for slot in slots} for name in ("replies", "grades")}
    return RunState(replace(stored, **some))


def test_heads_give_each_score_with_its_range_cost_and_criteria_under_the_verdict():
    grid = grid_of("1111", "1xx1", cost=0.01, criteria=[ek.Criterion(min_pass_rate=0.7)])
    table = grid.text("table")
    assert "Passed 100% 4 of 4 50% 2 of 4 Likely range 51% to 100% 15% to 85% Cost · median time $0.040" in table
    assert table.startswith("app0 1 ★ Recommended app1 1")
    assert "Criteria ✓ met but not proven ✗ missed" in table
    assert "c2 Question 2? expects yes ✓ yes ✗ x" in table
    assert "Recommended: app0 1 It is the only one that meets the criteria." in grid.text("verdict")


def test_an_id_that_was_made_from_the_input_is_left_out_of_the_table():
    cases = [
        {"input": "Late parcel", "expected": "a", "old": "a"},
        {"id": "t2", "input": "Wet", "expected": "a", "old": "b"},
    ]
    workload = ek.Workload("tickets", cases=cases, graders=["label"])
    table = Driver(ek.rank([ek.run(workload, ek.Recorded(name)) for name in ("old", "expected")]).review()).text(
        "table"
    )
    assert "Late parcel" in table and workload.cases[0].id not in table and "t2 Wet" in table


def test_filters_tell_differences_from_shared_failures_errors_and_doubts():
    cases = numbered_cases(6, team="aabbbb")
    grid = grid_of("11xeeY", "1xxex1", cases=cases, graders=[hedging])
    listed = {kind: grid.do("kind", kind).listed for kind in ("differ", "all fail", "errors", "unsure")}
    assert listed == {"differ": ["c2"], "all fail": ["c3", "c5"], "errors": ["c4", "c5"], "unsure": ["c6"]}
    assert grid.do("kind", "all").do("slice", "0").listed == ["c1", "c2"]
    assert "All 2 Columns differ 1 All fail 0 Unsure 0" in grid.text("filters")
    assert grid.do("clear").do("search", "QUESTION 4").listed == ["c4"]
    assert "No case meets these filters" in grid.do("search", "nowhere").text("table")


def test_a_baseline_shows_gains_and_losses_and_lists_them():
    grid = grid_of("1" + "x" * 11, "x11" + "x" * 9, "1" * 12, "1" + "x" * 11).do("baseline", 0)
    assert grid.changes == [None, (2, 1, "noise"), (11, 0, "better"), (0, 0, "same")]
    assert "▲ 2 gained ▼ 1 lost could be noise" in grid.text("table")
    assert grid.do("moved", [1, False]).listed == ["c1"]
    assert grid.do("baseline", 2).changes[0] == (0, 11, "worse")
    assert len(grid.listed) == 12


def test_a_pin_outlasts_the_cell_until_it_is_let_go():
    grid_of("1x", "11", "xx").do("baseline", 1)
    shutil.rmtree("runs/.locks")
    again = Driver(ek.rank(runs_of("1x", "11", "xx")[::-1][:2]).review())
    assert again.desk.board.labels[again.desk.baseline] == "app1 1"
    assert grid_of("1x", "11", workload="other").desk.baseline is None
    again.do("baseline", again.desk.baseline)
    assert grid_of("1x", "11", "xx").desk.baseline is None


def test_an_unchecked_judge_is_one_click_from_its_check(provider):
    assert "Check the judge" not in grid_of("1x", "11").text("verdict")
    run = judged(provider, lambda number: number % 2 == 0)
    grid = Driver(Grid(Lineup([state_of(run)])))
    assert "Check the judge" in grid.text("verdict")
    assert grid.do("check", 0).controls.sheet.checking
    blind = run.review().blind(10)
    for case_id in blind.selection["case_id"]:
        blind.mark(case_id, True)
    assert "Check the judge" not in grid.text("verdict")


def test_a_judge_checked_on_one_column_is_offered_for_the_next(provider):
    run = judged(provider, lambda number: number % 2 == 0)
    cases = [{"id": f"c{at}", "input": f"Question {at}", "rival": f"reply {at + 100}"} for at in range(20)]
    judge = ek.graders.Judge(provider.model(), "It is right.")
    rival = ek.run(ek.Workload("judged", cases=cases, graders=[judge]), ek.Recorded("rival"))
    blind = run.review().blind(10)
    for case_id in blind.selection["case_id"]:
        blind.mark(case_id, True)
    assert "Check the judge on rival" in Driver(Grid(Lineup([state_of(run), state_of(rival)]))).text("verdict")


def test_a_review_that_was_opened_during_a_run_takes_in_the_later_replies():
    [run] = runs_of("1x1x")
    part = unfinished(run, 1)
    desk = Desk(part)
    part.stored.replies.update(state_of(run).stored.replies)
    part.stored.grades.update(state_of(run).stored.grades)
    desk.refresh()
    assert [row.outcome for row in desk.ledger.rows] == ["pass", "fail", "pass", "fail"]


def test_a_gap_that_rests_on_errors_or_unsure_grades_says_so():
    assert grid_of("e" * 9 + "111", "1" * 12).do("baseline", 0).changes[1] == (9, 0, "errors")
    hedged = grid_of("x" * 9, "Y" * 9, graders=[hedging], workload="hedged", draw=2).do("baseline", 0)
    assert "clearly better, if the unsure grades hold" in hedged.text("table")


@pytest.mark.parametrize("seed", range(3))
def test_no_baseline_contradicts_the_ranking(seed):
    chance = random.Random(seed)
    scripts = ["".join(chance.choices("1xe", [rate, 1 - rate, 0.05], k=24)) for rate in (0.2, 0.45, 0.7, 0.95)]
    ranking = ek.rank(runs_of(*scripts))
    grid = Driver(ranking.review())
    for line in ranking._state.summary["tables"][0]["lines"]:
        changes = grid.do("baseline", line["position"]).changes
        level = {f"app{at} 1" for at, change in enumerate(changes) if change and change[2] not in ("better", "worse")}
        assert level == set(line["tied_with"])


def test_attempts_count_by_their_share_and_a_row_opens_on_the_failing_one():
    grid = grid_of(["111", "1x1"], ["11x", "x11"]).do("baseline", 0)
    assert grid.do("kind", "differ").listed == ["c1"]
    assert "✓✓✗ x ▼ lost · attempt 3" in grid.text("table")
    assert grid.do("open", [0, 1]).desk.row.attempt == 3
    assert grid.do("attempt", 1).desk.row.attempt == 1


def test_replies_still_to_come_give_no_score_verdict_difference_or_failure():
    first, second = runs_of("1xx1", "xx11")
    lineup = Lineup([state_of(first), unfinished(second, 2)], running=True, message="6 of 8")
    grid = Driver(Grid(lineup)).do("baseline", 0)
    assert "Passed 50% 2 of 4 2 of 4 in" in grid.text("table")
    assert grid.desk.counts == {"all": 4, "differ": 1, "all fail": 1, "unsure": 0, "errors": 0}
    assert grid.changes[1] == (0, 1, "open")
    assert grid.text("verdict").endswith("Replies are arriving 6 of 8")
    assert not grid.do("open", [0, 0]).controls.do("expected", "no")
    assert "still arriving" in grid.controls.problem

    grid.session.update(Lineup([state_of(first), state_of(second)]))
    assert grid.changes[1] == (1, 1, "noise")
    assert grid.desk.row.case.id == "c1"
    assert "No single winner" in grid.text("verdict")


def test_a_run_that_grows_in_place_fills_its_column():
    [run] = runs_of("1x1")
    state = unfinished(run, 1)
    grid = Driver(Grid(Lineup([state], running=True)))
    state.stored.replies |= state_of(run).stored.replies
    state.stored.grades |= state_of(run).stored.grades
    grid.session.update(Lineup([state]))
    assert "67% 2 of 3" in grid.text("table")


def test_it_starts_empty_and_says_why():
    grid = Driver(Grid(Lineup(message="Press Run in the form.")))
    for command in ("look", "open", "close", "baseline", "clear"):
        grid.do(command)
    assert grid.text("verdict") == "Results Press Run in the form."
    assert MIME_TYPE not in grid.grid._repr_mimebundle_()
    grid.session.update(Lineup([state_of(run) for run in runs_of("1x")]))
    assert grid.listed == ["c1", "c2"]


def test_a_grade_moves_along_the_row_and_changes_the_head_and_the_verdict():
    grid = grid_of("ax1", "by1", criteria=[ek.Criterion(min_pass_rate=0.6)]).do("kind", "all fail")
    assert "No run meets" in grid.text("verdict")
    assert "no reply here" in grid.do("grade", True).desk.notice
    grid.do("open", [0, 1]).do("grade", True)
    assert (grid.desk.row.case.id, grid.desk.column, grid.listed) == ("c2", 0, ["c1", "c2"])
    assert "Recommended: app1" in grid.text("verdict")
    assert grid.do("close").listed == ["c2"]
    assert "33% 1 of 3 67% 2 of 3" in grid.text("table")
    assert grid.do("undo").desk.row.text == "b"
    assert "No run meets" in grid.text("verdict")


def test_a_grade_works_out_only_its_own_column_again():
    grid = grid_of("ax", "by", "cz")
    before = grid.desk.board.columns
    after = grid.do("open", [0, 1]).do("grade", True).do("note", "Close.").desk.board.columns
    assert [old is new for old, new in zip(before, after, strict=True)] == [True, False, True]


def test_a_correction_reaches_every_column_and_the_file():
    rows = [{"id": "t1", "input": "Charged twice", "expected": "shipping", "old": "billing", "new": "billing"}]
    write_csv("t.csv", [*rows, rows[0] | {"id": "t2", "input": "Refund?", "expected": "billing", "old": "shipping"}])
    workload = ek.Workload("t", cases="t.csv", graders=["exact"])
    told = []
    runs = [state_of(ek.run(workload, ek.Recorded(name))) for name in ("old", "new")]
    grid = Driver(Grid(Lineup(runs, on_correction=lambda: told.append(True)))).do("kind", "all fail").do("open")
    assert "Every column answered “billing”" in grid.text("detail")
    grid.do("expected", "billing").do("close")
    assert "50% 1 of 2 100% 2 of 2" in grid.text("table")
    assert ([case.expected for case in ek.load_cases("t.csv")], told) == (["billing"] * 2, [True])
    assert "0% 0 of 2 50% 1 of 2" in grid.do("undo").do("close").text("table")


def test_runs_on_partly_other_cases_are_scored_on_those_they_share():
    cases = numbered_cases(3)
    runs = [scripted_run("1x1", "long", cases=cases), scripted_run("x1", "short", cases=cases[:0:-1])]
    grid = Driver(ek.rank(runs).review())
    assert "c3 Question 3? expects yes ✓ yes ✗ x c2 Question 2? expects yes ✗ x ✓ yes" in grid.text("table")
    assert "Left out: 1 other case of long" in grid.text("verdict")


def test_several_workloads_each_have_a_grid():
    other = [case | {"input": f"Other {case['id']}"} for case in numbered_cases(3)]
    grid = Driver(ek.rank([*runs_of("1x", "11"), *runs_of("xx1", "x11", workload="other", cases=other)]).review())
    assert len(grid.listed) == 2
    assert "Other c3" in grid.do("group", "1").do("baseline", 1).text("table")
    data = grid.grid._repr_mimebundle_()[MIME_TYPE]
    assert (data["options"]["baseline"], [board["counts"]["all"] for board in data["boards"]]) == (3, [2, 3])


def test_only_the_page_in_view_is_sent():
    grid = grid_of("1" * (PAGE + 2), "x" * (PAGE + 2))
    assert f"Question {PAGE + 1}?" not in json.dumps(grid.controls.screen())
    assert grid.do("page", 1).html("table").count("ekg-cell") == 4


def test_a_prompt_opens_with_its_changes_from_the_baseline(provider):
    prompts = {"bare": "{{ input }}", "kind": "Please <b>: {{ input }}", "stern": "Now <b>: {{ input }}"}
    workload = ek.Workload("quiz", cases=numbered_cases(2), graders=["exact"])
    grid = Driver(ek.run_all(workload, [provider.model()], prompts=prompts).review())
    sheet = grid.do("baseline", 1).do("run", 2).html("sheet")
    assert "Now &lt;b&gt;: {{ input }}" in sheet
    assert "<del>Please</del><ins>Now</ins>" in sheet
    assert "<del>" not in grid.do("against", "bare").html("sheet").partition("added</ins>")[2]


def test_offers_follow_the_verdict_and_say_what_they_did():
    def refuse():
        raise ek.EvalkitError("No key.")

    def offers_on(advice):
        return [Offer(f"Confirm {advice.winner}", lambda: "Started."), Offer("Other", refuse)]

    runs = [state_of(run) for run in runs_of("1xx", "a1b")]
    grid = Driver(Grid(Lineup(runs, offers_on=offers_on)))
    assert "Confirm 0" in grid.text("verdict")
    grid.do("open", [0, 1]).do("grade", True).do("close")
    assert "Started." not in grid.do("offer", "Confirm 0").text("verdict")
    assert "Started." in grid.do("offer", "Confirm 1").text("verdict")
    assert "No key." in grid.do("offer", "Other").text("verdict")


def test_the_buttons_export_a_page_and_evidence_that_verifies_and_replace_nothing():
    grid = grid_of("1x", "11").do("export", False).do("export", False).do("export", True)
    pages = sorted(Path("exports").glob("*.html"))
    assert len(pages) == 2
    assert all(text in words(pages[0].read_text("utf-8")) for text in ("No single winner", "The runs differ on 1 case"))
    bundles = list(Path("exports").glob("*/*.zip"))
    assert [ek.verify(bundle).ok for bundle in bundles] == [True, True]
    assert bundles[0].parent.name in grid.text("verdict")


def test_the_buttons_withhold_what_she_chose_and_list_what_is_left():
    cases = [case | {"better": "Call 020 7946 0018"} for case in tickets()]
    grid = Driver(ek.rank([ticket_run(name, cases=cases) for name in ("bot", "better")]).review())
    grid.do("redact", "customer").do("redact", "language").do("redact", "language").do("export", True)
    assert "Without customer" in grid.text("verdict") and "Without language" not in grid.text("verdict")
    assert "020 7946 0018 (phone number), in results.html" in grid.text("verdict")
    files = list(Path("exports").glob("*/*"))
    assert [("Quist" in text_in(file), "Order 4100" in text_in(file)) for file in files] == [(False, True)] * 3
    assert [ek.verify(file).ok for file in files if file.suffix == ".zip"] == [True, True]
    grid.do("scores_only", True).do("export", False)
    assert "Order 4100" not in text_in(next(Path("exports").glob("*.html")))


def test_remarks_for_the_memo_are_kept_and_go_out_as_text_without_what_is_withheld():
    cases = numbered_cases(2, customer=["Priya Raman", "Olu Quist"])
    grid_of("1x", "11", cases=cases).do("remarks", "First thoughts.").do("remarks", "Ask <b>Priya Raman</b> first.")
    assert grid_of("1x", "11", workload="other").controls.screen()["remarks"] == ""
    grid = grid_of("1x", "11", cases=cases)
    assert grid.controls.screen()["remarks"] == "Ask <b>Priya Raman</b> first."
    grid.do("redact", "customer").do("export", False)
    page = next(Path("exports").glob("*.html")).read_text("utf-8")
    assert "From the sender. Ask <b>" in words(page)
    assert "Priya" not in page


def test_a_held_out_case_can_be_read_live_and_stays_out_of_what_is_saved():
    cases = [{"input": "Secret question", "expected": "Secret key", "old": "Secret A", "new": "Secret B"}]
    cases[0]["holdout"] = True
    workload = ek.Workload("quiz", cases=cases, graders=["exact"])
    ranking = ek.rank([ek.run(workload, ek.Recorded(name), holdout=True) for name in ("old", "new")])
    grid = Driver(ranking.review()).do("export", False)
    assert "Secret A" in grid.text("table")
    assert "no longer a fair test" in grid.text("verdict")
    saved = json.dumps([grid.session.output(), grid.session.ranking_output()])
    assert "held out" in saved
    assert "Secret" not in saved + next(Path("exports").glob("*.html")).read_text("utf-8")
    grid.do("holdout", True).do("export", False)
    assert "Secret A" in next(Path("exports").glob("*-2.html")).read_text("utf-8")
    assert "Secret" not in json.dumps([grid.session.output(), grid.session.ranking_output()])


def test_the_saved_grid_is_drawn_again_the_same_and_keeps_text_as_text():
    cases = [case | {"input": "<script>alert(1)</script>"} for case in numbered_cases(50)]
    runs = runs_of("1" * 48 + "xx", "x" * 40 + "1" * 9 + "x", cases=cases)
    saved = json.loads(json.dumps(Driver(ek.rank(runs).review()).do("baseline", 1).grid._repr_mimebundle_()))
    source = ViewSource([state_of(run).stored for run in runs], saved[MIME_TYPE]["options"], {})
    assert json.loads(json.dumps(shared_views()["grid"].draw(source))) == saved
    assert "<script" not in saved["text/html"]
    assert all(
        text in words(saved["text/html"]) for text in ("40 gained, 1 lost: clearly better", "30 of the 50", "c50")
    )


def test_a_reply_that_replaced_the_one_on_screen_is_not_graded():
    [run] = runs_of("1x")
    grid = Driver(Grid(Lineup([unfinished(run, 1)], running=True))).do("open", [1, 0])
    seen = grid.controls.screen()["showing"]
    grid.session.update(Lineup([state_of(run)]))
    assert not grid.controls.do("grade", True, seen)
    assert run.score.passed == 1
    assert grid.controls.do("grade", True, grid.controls.screen()["showing"])
    assert run.score.passed == 2


def test_an_open_row_outlasts_a_run_with_fewer_attempts():
    grid = Driver(Grid(Lineup([state_of(scripted_run(["11x"]))]))).do("open", [0, 0])
    assert grid.desk.row.attempt == 3
    grid.session.update(Lineup([state_of(scripted_run("1"))]))
    assert grid.desk.row.attempt == 1


def test_a_message_in_parts_is_listed_by_its_words():
    turns = [{"role": "user", "content": [{"type": "text", "text": "Where is it?"}, {"type": "image_url"}]}]
    workload = ek.Workload("chats", cases=[{"input": turns, "expected": "a", "old": "a"}], graders=["exact"])
    grid = Driver(Grid(Lineup([state_of(ek.run(workload, ek.Recorded("old")))])))
    assert "Where is it? [image_url] expects a" in grid.text("table")


def test_sets_of_replies_are_named_in_plain_words_and_keep_their_released_names_in_frames():
    ranking = ek.rank([scripted_run("1x", "a"), scripted_run("11", "a", draw=2)])
    for shown in (
        repr(ranking),
        words(ranking._repr_mimebundle_()["text/html"]),
        Driver(ranking.review()).text("table"),
    ):
        assert "a 1 (reply set 2)" in shown and "(draw" not in shown
    assert ranking.grid.columns.tolist() == ["a 1 (draw 1)", "a 1 (draw 2)"]
    assert ranking.table[["model", "tied_with"]].to_numpy()[0].tolist() == ["a 1 (draw 2)", ["a 1 (draw 1)"]]
