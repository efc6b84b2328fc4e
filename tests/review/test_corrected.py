"""A judged score, corrected by people's blind grades, wherever it is shown."""

import json
import zipfile

import openpyxl
import pytest

import evalkit as ek
from evalkit.api.result import state_of
from evalkit.stats.agreement import cohen_kappa
from tests.support.reviewing import Panel, judged, run_of

pytestmark = pytest.mark.slow

UNCHECKED = "if the unchecked judge is right"


def grade_blind(run, verdict, n=20, by="Ana", **draw):
    blind = run.review(by=by).blind(n, **draw)
    drawn = [int(case_id[1:]) for case_id in blind.selection["case_id"]]
    for at in drawn:
        blind.mark(f"c{at}", verdict(at))
    return drawn


def harsh(provider, **options):
    """The judge passes half of 60, where people pass nine in ten."""
    return judged(provider, lambda at: at < 30, size=60, **options)


def two_bots(provider, size=24, **options):
    """The judge passes what says `good`: 4 replies of `old`, and all but 4 of `new`."""
    provider.script = lambda call: f"Verdict: {'pass' if 'good' in call.prompt.rpartition('<reply')[2] else 'fail'}"
    cases = [
        {"id": f"c{at}", "input": f"Q{at}", "old": f"old {'good' * (at < 4)}", "new": f"new {'good' * (at >= 4)}"}
        for at in range(size)
    ]
    workload = ek.Workload("bots", cases=cases, graders=[ek.graders.Judge(provider.model(), "It is right.")], **options)
    return [ek.run(workload, ek.Recorded(column)) for column in ("old", "new")]


@pytest.mark.slow
def test_ten_blind_grades_put_what_people_would_say_in_every_headline(provider):
    run = harsh(provider)
    grade_blind(run, lambda at: at < 54, n=9)
    assert run.score.corrected is None
    assert "(50%) by an unchecked judge" in repr(run.score)
    assert "leaves out the judge's own errors" in repr(run.score)

    drawn = grade_blind(run, lambda at: at < 54)
    rate = ek.stats.corrected_rate(
        [at < 30 for at in range(60)], [at < 54 if at in drawn else None for at in range(60)]
    )

    assert (run.score.value, run.score.corrected) == (0.5, rate)
    said = f"People would pass about {rate.value:.0%}; by the judge, 30 of 60 passed (50%)"
    exported = [run.export(name).read_text("utf-8").replace("\\", "") for name in ("r.md", "r.html", "r.csv")]
    for text in (repr(run), repr(run.score), run._repr_mimebundle_()["text/html"], repr(run.review()), *exported):
        assert said in text
    assert "more blind grades would narrow it to" in repr(run)
    assert json.loads(run.export("r.json").read_text())["export"]["score"]["corrected"]["value"] == rate.value
    ranking = ek.rank([run, run.regrade([lambda reply, case: False])])
    for table in (ek.history(), ranking.table):
        assert table[["value", "corrected", "corrected_low"]].iloc[0].tolist() == [0.5, rate.value, rate.low]
    for view in (ek.history(), ranking, ranking.review()):
        assert f">{rate.value:.0%}</b>" in view._repr_mimebundle_()["text/html"]


def test_what_another_grader_failed_counts_as_nothing(provider):
    run = judged(provider, lambda at: True, size=40)
    strict = run.regrade([lambda reply, case: int(case.id[1:]) < 20, *state_of(run).graders])
    grade_blind(strict, lambda at: True, n=40)
    assert strict.score.corrected.value == pytest.approx(0.5, abs=0.02)


def test_the_card_asks_for_grades_in_a_part_that_has_none(provider):
    run = judged(provider, lambda at: True, size=30)
    first = grade_blind(run, lambda at: True, n=10)
    provider.script = lambda call: (
        f"Verdict: {'pass' if any(f'reply {at}<' in call.prompt.replace(chr(10), '') for at in first) else 'fail'}"
    )
    stricter = run.regrade(ek.graders.Judge(provider.model(), "It is perfect."))
    assert "No blind grade covers the 20 replies that the judge failed" in repr(stricter)
    assert stricter.score.corrected.high == 1


@pytest.mark.parametrize("withheld", [{}, {"redact": ["input"]}, {"scores_only": True}])
def test_verification_recomputes_the_correction(provider, withheld):
    run = judged(provider, lambda at: at < 12, size=24)
    grade_blind(run, lambda at: at < 20, n=8)
    grade_blind(run, lambda at: at < 20, n=12, seed=1, balanced=True)
    path = run.export("sent.zip", **withheld)
    assert ek.load_run(path).score.corrected == run.score.corrected is not None
    assert ek.verify(path).ok
    assert "behind the corrected score were drawn and given blind" in repr(ek.verify(path))
    with zipfile.ZipFile(path) as sent, zipfile.ZipFile("altered.zip", "w") as altered:
        for name in sent.namelist():
            altered.writestr(
                name,
                sent.read(name).replace(b'"blind": false', b'"blind": true').replace(b'"blind":false', b'"blind":true'),
            )
    assert "export.score.corrected" in repr(ek.verify("altered.zip"))


def test_a_criterion_is_never_plainly_met_on_the_judges_word_alone(provider):
    bar = [ek.Criterion(min_pass_rate=0.7), ek.Criterion(max_error_rate=0.5)]
    provider.script = lambda call: "Verdict: pass"
    cases = [{"id": f"c{at}", "input": f"Q{at}", "a": "Yes.", "b": "Sure."} for at in range(30)]
    judge = ek.graders.Judge(provider.model(), "It is right.")
    run, sound = (ek.run(ek.Workload("w", cases=cases, graders=[judge], criteria=bar), ek.Recorded(c)) for c in "ab")
    assert f"Criterion met, {UNCHECKED}:" in repr(run)
    assert repr(run).count("Criterion met: ") == 1
    for text in (
        run.export("r.md").read_text(),
        ek.rank([run, sound]).verdict,
        ek.history()._repr_mimebundle_()["text/html"],
    ):
        assert UNCHECKED in text

    grade_blind(run, lambda at: at % 2)
    assert "Criterion met, but only by the judge: people's grades say otherwise" in repr(run)
    assert ek.history()["criteria"].tolist() == ["met", "met"]

    grade_blind(sound, lambda at: True)
    assert repr(sound).count("Criterion met: ") == 2


@pytest.mark.parametrize(
    ("old_passes", "new_passes", "ending"),
    [
        (lambda at: at < 4, lambda at: at >= 4, "old: "),
        (lambda at: at < 12, lambda at: at < 14, "old, by the judge, though people's grades don't confirm it"),
        (lambda at: at < 22, lambda at: at < 6, "old, but only by the judge: people's grades say otherwise"),
    ],
)
def test_a_win_is_plain_only_if_people_bear_it_out(provider, old_passes, new_passes, ending):
    old, new = two_bots(provider)
    grade_blind(old, old_passes)
    assert ek.compare(old, new).corrected is None
    for view in (ek.compare(old, new), ek.rank([old, new])):
        assert UNCHECKED in view.verdict.partition(": ")[0]

    grade_blind(new, new_passes)
    result = ek.compare(old, new)

    assert result.winner == "b"
    assert result.verdict.startswith(f"new did better than {ending}")
    assert result.corrected.difference == pytest.approx(new.score.corrected.value - old.score.corrected.value)
    assert f"every other run{ending.removeprefix('old')}" in ek.rank([old, new]).verdict


def test_grades_that_carry_over_to_the_same_replies_are_no_sample_of_another_run(provider):
    provider.script = lambda call: "Verdict: pass"
    cases = [{"id": f"c{at}", "input": f"Q{at}", "a": "fine", "b": "bad" if at % 2 else "fine"} for at in range(30)]
    workload = ek.Workload("bots", cases=cases, graders=[ek.graders.Judge(provider.model(), "It is right.")])
    first, second = (ek.run(workload, ek.Recorded(column)) for column in "ab")
    grade_blind(first, lambda at: True, n=30)
    assert second.score.corrected is None
    assert "15 blind grades drawn for another run" in repr(second.review(by="Ana").agreement())

    blind = second.review(by="Ana").blind(30)
    for at in range(1, 30, 2):
        blind.mark(f"c{at}", False)
    assert (blind.agreement().total, second.score.corrected.value) == (30, 0.5)


def test_grading_a_second_run_goes_past_the_shared_replies_whose_grade_is_fixed(provider):
    provider.script = lambda call: "Verdict: pass"
    cases = [{"id": f"c{at}", "input": f"Q{at}", "a": "fine", "b": "bad" if at % 2 else "fine"} for at in range(12)]
    workload = ek.Workload("bots", cases=cases, graders=[ek.graders.Judge(provider.model(), "It is right.")])
    first, second = (ek.run(workload, ek.Recorded(column)) for column in "ab")
    grade_blind(first, lambda at: True, n=12)
    assert first.review(by="Ana").agreement().total == 12

    panel = Panel(second.review(by="Ana").blind(12))
    for _ in range(6):
        panel.press("grade", False).screen()
    assert second.review(by="Ana").agreement().total == 12


def test_a_balanced_draw_finds_rare_failures_and_is_weighted(provider):
    run = judged(provider, lambda at: at >= 10, size=100)
    drawn = grade_blind(run, lambda at: at >= 5, balanced=True)
    found = run.review(by="Ana").agreement()

    assert sum(at < 10 for at in drawn) == 10
    assert [at < 10 for at in drawn] not in ([True, False] * 10, [False, True] * 10)
    assert (found.agreed, found.total, found.rate.value) == (15, 20, pytest.approx(0.95))
    assert found.false_fail_rate.value == pytest.approx(5 / 95)
    assert found.kappa.value == pytest.approx(
        cohen_kappa([at >= 5 for at in range(100)], [at >= 10 for at in range(100)])
    )
    assert run.score.corrected.low < 0.95 < run.score.corrected.high
    assert "when weighted" in repr(found)
    # Another judge's verdicts cut across the parts that these were drawn from.
    assert run.regrade(ek.graders.Judge(provider.model(), "It is kind.")).score.corrected is None
    with pytest.raises(ek.EvalkitError, match="has none"):
        run_of(graders=()).review().blind(balanced=True)


def test_a_colleagues_balanced_sheet_is_weighted_and_then_fixed(provider, capsys):
    def send_back(grade):
        book = openpyxl.load_workbook(path)
        column = [cell.value for cell in book.active[1]].index("your grade")
        for row in book.active.iter_rows(min_row=2):
            row[column].value = grade
        book.save(path)
        run.review().merge(path, by="Ben")
        return run.review().agreement("Ben")

    run = judged(provider, lambda at: at >= 5, size=25)
    path = run.review().blind(10, balanced=True).save_sheet("ben.xlsx")
    assert send_back("pass").rate.value == send_back("fail").rate.value == pytest.approx(0.8)
    assert "It changes 10 blind grades, left as before" in capsys.readouterr().err


def test_a_blind_grade_is_fixed_once_its_result_has_been_seen(provider, capsys):
    run = judged(provider, lambda at: True, size=12)
    grade_blind(run, lambda at: False)
    grade_blind(run, lambda at: at < 6)
    assert run.review(by="Ana").agreement().agreed == 6

    grade_blind(ek.load_run(run.path), lambda at: True)
    panel = Panel(run.review(by="Ana").blind()).press("grade", None)

    assert "is fixed" in capsys.readouterr().err
    assert "is fixed" in panel.html("actions")
    assert (run.review(by="Ana").agreement().agreed, run.review(by="Ana").agreement().total) == (6, 12)


def test_a_grade_given_with_the_verdict_in_mind_does_not_count_and_her_notes_stay_hidden(provider):
    run = judged(provider, lambda at: False, size=1)
    Panel(run.review(by="Ana")).press("note", "The judge is wrong").press("add_tag", "harsh").press("grade", True)
    panel = Panel(run.review(by="Ana").blind())
    assert "judge is wrong" not in json.dumps(panel.screen())
    assert "harsh" not in panel.html("detail")

    panel.press("note", "Looks fine").press("add_tag", "short").press("grade", True)

    assert panel.screen()["editors"]["note"] == "Looks fine"
    kept = run.review().select().selection.iloc[0]
    assert (kept["review_note"], kept["review_tags"]) == ("The judge is wrong\nLooks fine", ["harsh", "short"])
    assert "1 blind grade given after seeing the verdict" in repr(run.review(by="Ana").agreement())


def test_a_restart_in_the_middle_of_blind_grading_shows_no_verdict(provider):
    run = judged(provider, lambda at: False, size=5)
    Panel(run.review(by="me")).press("blind", True).press("grade", True)
    again = Panel(ek.load_run(run.path).review(by="me"))
    assert "1 of 5 graded blind" in again.html("head")
    assert "My reasons" not in json.dumps(again.screen())
    again.press("blind", False)
    assert "0 of 5 passed" in Panel(run.review(by="me")).html("head")


def test_settling_disputes_leaves_two_peoples_agreement_alone():
    run = run_of([{"id": f"c{at}", "input": f"Q{at}", "bot": "A"} for at in range(12)], graders=())
    for at in range(12):
        run.mark(f"c{at}", at < 4, by="me")
        run.mark(f"c{at}", at < 8, by="Ben")
    review = run.review(by="me")
    for at in range(4, 8):
        review.settle(f"c{at}", True)
    found = review.agreement("me", "Ben")
    assert (run.score.passed, found.agreed, found.total) == (8, 8, 12)
    assert "that me" not in found._html()


def test_a_run_that_only_the_judge_rules_out_is_not_plainly_passed_over(provider):
    old, new = two_bots(provider, criteria=[ek.Criterion(min_pass_rate=0.6)])
    grade_blind(new, lambda at: True)
    assert "the only one that meets the criteria." in ek.rank([old, new]).verdict

    grade_blind(old, lambda at: True)
    assert "Criterion missed, but only by the judge" in repr(old)
    assert "Criteria missed, but only by the judge" in old.export("r.md").read_text()
    verdict = ek.rank([old, new]).verdict
    assert "meets the criteria, by the judge, though people's grades don't confirm it." in verdict
    assert "By people's grades, old would meet them." in verdict
    assert old.record["criteria"][0]["status"] == "missed"
    failed = new.regrade([lambda reply, case: False])
    assert "No run meets the criteria, but only by the judge" in ek.rank([old, failed]).verdict


def test_another_runs_kinder_check_does_not_replace_one_that_tuning_used_up(provider):
    old, new = two_bots(provider, size=10)
    grade_blind(new, lambda at: at >= 4)
    assert "That was on other replies" in repr(old)
    assert "on 10 of 10 other replies" in repr(ek.rank([old, new]))
    grade_blind(old, lambda at: at >= 4)
    old.review().try_rubrics({"kind": "It is kind."})
    assert "on 10 of 10" not in repr(old)
    assert "10 blind grades that rubrics were tuned on" in repr(old)
