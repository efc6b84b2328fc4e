"""Trying rubrics on the replies that people graded."""

import re

import pytest

import evalkit as ek
from tests.support.reviewing import Panel, judged, run_of

pytestmark = pytest.mark.slow

RUBRICS = {"strict": "It is flawless.", "mute": "It is ineffable."}


def tunable(provider, size=30, **model):
    """The run's own judge passes all. People, and the strict rubric, fail the odd ones. Six are graded."""
    run = judged(provider, lambda at: True, size=size)

    def script(call):
        odd = int(re.search(r"reply (\d+)", call.prompt)[1]) % 2
        failed = odd and "flawless" in call.prompt
        return "Hard to say." if "ineffable" in call.prompt else f"Its reason.\nVerdict: {'fail' if failed else 'pass'}"

    provider.script = script
    for at in range(6):
        run.mark(f"c{at}", not at % 2, note="My reason.", by="Ana")
    return run


def grade_blind(run, n):
    blind = run.review(by="Ana").blind(n)
    for case_id in blind.selection["case_id"]:
        blind.mark(case_id, not int(case_id[1:]) % 2)
    return set(blind.selection["case_id"])


def test_rubrics_run_on_the_graded_replies_only_and_are_paid_for_once(provider, capsys):
    run = tunable(provider)
    tried = run.review().try_rubrics(RUBRICS)

    assert "2 rubrics on 6 graded replies. 12 new calls" in capsys.readouterr().err
    assert len(provider.calls) == 30 + 12
    checks = tried._summary.rubrics.items()
    assert [(name, one["agreed"]["count"], one["false_passes"]["count"], one["total"]) for name, one in checks] == [
        ("(current)", 3, 3, 6),
        ("strict", 6, 0, 6),
        ("mute", 0, 0, 0),
    ]
    assert tried.disagreements[["rubric", "case_id", "note", "reason"]].iloc[0].tolist() == [
        *("(current)", "c1", "My reason.", "My reasons.")
    ]
    assert "“strict” agreed with people most often, on 6 of 6" in tried._html()

    run.review().try_rubrics(RUBRICS | {"same": "It is right."})
    assert "No new calls" in capsys.readouterr().err
    run.regrade(ek.graders.Judge(provider.model(), RUBRICS["strict"]))
    assert len(provider.calls) == 30 + 12 + 24


def test_the_final_check_takes_fresh_grades_and_survives_running_the_notebook_again(provider):
    run = tunable(provider)
    used = grade_blind(run, 10) | {f"c{at}" for at in range(6)}
    assert run.score.corrected is not None
    run.review().try_rubrics(RUBRICS)
    final = run.regrade(ek.graders.Judge(provider.model(), RUBRICS["strict"]))
    assert final.score.corrected is None
    assert "10 blind grades that rubrics were tuned on; the final check takes fresh ones" in repr(final)

    assert grade_blind(final, 12).isdisjoint(used)
    corrected = final.score.corrected
    assert corrected.low < 0.5 < corrected.high
    assert "Kept for the final check: 12 blind grades" in repr(run.review().try_rubrics(RUBRICS))
    assert final.score.corrected == corrected == ek.load_run(final.export("sent.zip", scores_only=True)).score.corrected

    run.review().try_rubrics({"third": "It is kind."})
    assert final.score.corrected is None


def test_failures_that_were_tuned_on_still_count_against_the_score(provider):
    run = judged(provider, lambda at: True, size=40)
    for at in range(20):
        run.mark(f"c{at}", False)
    run.review().try_rubrics({"other": "It is kind."})
    blind = run.review().blind()
    for at in range(20, 40):
        blind.mark(f"c{at}", True)
    assert run.score.corrected.value == pytest.approx(0.5)


def test_a_cap_stops_each_kind_of_judging(provider):
    run = tunable(provider, size=8)
    dear = ek.graders.Judge(provider.model(price=(1000, 1000), max_tokens=50), "It is dear.")
    with pytest.raises(ek.EvalkitError, match="max_cost"):
        run.review().try_rubrics({"dear": dear}, max_cost=0.001)
    stopped = run.regrade(dear, max_cost=0.001)
    assert not stopped.complete
    assert "So far: no grade differs" in repr(stopped)
    assert len(provider.calls) == 8

    priced = run.regrade(dear)
    assert priced.review().flicker(max_cost=0.001).total == 0
    assert len(provider.calls) == 16
    with pytest.raises(ek.EvalkitError, match="amount in dollars"):
        run.regrade(dear, max_cost="$1")


def test_bad_input_says_what_to_do(provider):
    run = tunable(provider, size=6)
    for review, rubrics, advice in (
        (run.review(), "It is kind.", "a name of your own"),
        (run.review(), {"a": ""}, "'a' can't be tried. A judge needs a rubric"),
        (run.review(), {"a": "As {{ polcy }} says."}, "polcy"),
        (run.review().blind(), RUBRICS, "blind review"),
        (ek.load_run(run.path).review(), RUBRICS, "opened from disk"),
        (run_of().review(), {"a": ek.graders.Judge(provider.model(), "It is kind.")}, "none yet"),
    ):
        with pytest.raises(ek.EvalkitError, match=advice):
            review.try_rubrics(rubrics)
    assert len(provider.calls) == 6


def test_the_tab_shows_the_cost_first_and_keeps_what_was_typed(provider):
    run = tunable(provider, size=6)
    Panel(run.review()).press("tab", "tune").press("save_rubric", ["It is <b>flawless</b>.", "strict"])
    panel = Panel(run.review()).press("tab", "tune")
    assert "1 rubric on 6 graded replies. 6 new calls" in panel.html("find")
    assert len(provider.calls) == 6

    shown = panel.press("try_rubrics").html("find")

    assert "agreed with people most often, on 6 of 6" in shown
    assert "No new calls" in shown
    assert "<b>flawless" not in shown
    assert "flawless" not in panel.press("save_rubric", ["", "strict"]).html("find")
