"""The mean rating on the card, between runs, and in exports."""

import json

import pandas as pd
import pytest

import evalkit as ek
from evalkit.api.result import state_of
from evalkit.evidence.frozen_run import freeze_all
from evalkit.evidence.redact.options import Withhold
from evalkit.evidence.verify.findings import Findings
from evalkit.evidence.verify.grades import GradeCheck
from tests.support.rated import judged_run, rated_run
from tests.support.scripted import numbered_cases, scripted_run

pytestmark = pytest.mark.slow

CASES = numbered_cases(20, team=["billing", "returns"] * 10)


def html_of(view):
    return view._repr_mimebundle_()["text/html"]


def test_the_card_gives_the_mean_the_spread_and_what_is_missing():
    run = rated_run("53" * 9 + "5e", cases=CASES)
    for shown in (repr(run), html_of(run), repr(run.score), html_of(run.score)):
        assert "Mean rating 3.90 on a scale of 1 to 5, with 1 missing rating counted as 1" in shown
    assert "9 rated 3, 10 rated 5, 1 missing" in repr(run)
    assert "9 rated below 4" in repr(run)
    slices = run.slices("team")
    assert slices[["slice", "rating", "ratings_missing"]].values.tolist() == [["returns", 2.8, 1], ["billing", 5, 0]]
    assert slices["rating_low"][1] < 5 == slices["rating_high"][1]


def test_without_a_scale_nothing_speaks_of_ratings():
    a, b = scripted_run("10" * 10, "a", cases=CASES), scripted_run("1" * 20, "b", cases=CASES)
    comparison, ranking = ek.compare(a, b), ek.rank([a, b])
    assert comparison.rating is None
    for view in (a, comparison):
        assert "rating" not in repr(view) + html_of(view).partition("</style>")[2]
    assert "rating" not in json.dumps(a.record) + str([*a.slices(), *ranking.table, *ek.history()])


def test_the_card_gives_a_judges_mean_on_each_criterion(provider):
    provider.script = lambda call: "Rating: 3" if "courteous" in call.prompt else "Rating: 5"
    cases = numbered_cases(3, bot=["Hello.", "Hi.", ""])
    run = judged_run(provider, {"brief": "It has no padding.", "polite": "It is courteous."}, cases=cases)
    assert "by criterion: polite 2.33 (" in repr(run)
    assert "1 missing; brief 3.67 (" in repr(run)


def test_a_plain_fail_leaves_the_graders_rating_and_the_card_says_so():
    run = rated_run("55")
    run.mark("c1", False)
    assert run.score.rating.value == 5
    assert "against the grader's rating" in repr(run)


def test_all_fives_do_not_tie_with_all_fours():
    fours, fives = rated_run("4" * 20, "fours", cases=CASES), rated_run("5" * 20, "fives", cases=CASES)
    comparison = ek.compare(fours, fives)
    assert (comparison.winner, comparison.rating.difference) == (None, 1)
    assert 0 < comparison.rating.low < 1 < comparison.rating.high
    assert comparison.rating.p_value == pytest.approx(2**-19)
    assert "but fives 1 is rated higher" in comparison.verdict
    assert "No clear gap in pass rates, but fives 1 is rated higher" in html_of(comparison)
    assert "but fives 1 is rated higher" in ek.compare(fives, fours).verdict

    ranking = ek.rank([fours, fives, rated_run("45" * 2 + "4" * 16, "mixed", cases=CASES)])
    assert ranking.table[["rank", "rating"]].values.tolist() == [[1, 5], [1, 4.1], [1, 4]]
    assert "but fives 1 (mean 5.00, likely 4.46 to 5.00) is rated clearly higher" in ranking.verdict
    assert "fives 1 is rated highest" in html_of(ranking)

    history = ek.history(baseline=fives)
    assert history["rating"].tolist() == [4, 5, 4.1]
    assert history["finding"][0] == "rated lower"
    assert "Rating −1.00" in html_of(history)


def test_a_verdict_says_when_ratings_point_the_other_way():
    steady, uneven = rated_run("4" * 60, "steady"), rated_run("3" * 10 + "5" * 50, "uneven")
    comparison = ek.compare(steady, uneven)
    assert comparison.winner == "a"
    assert "steady 1 passed more often than uneven 1, but uneven 1 is rated higher" in comparison.verdict
    assert "It passes less often, but uneven 1" in ek.rank([steady, uneven]).verdict


def test_a_gap_that_rests_on_missing_ratings_is_not_called():
    comparison = ek.compare(rated_run("x" * 10 + "3" * 10, "broken"), rated_run("3" * 20, "whole"))
    assert comparison.rating.p_value < 0.01
    assert "only if those that are missing count as the lowest" in comparison.verdict
    assert "rated higher" not in comparison.verdict


def test_ratings_on_different_scales_are_not_compared():
    comparison = ek.compare(rated_run("45", "a"), rated_run("45", "b", scale=(1, 10)))
    assert comparison.rating is None
    assert "different scales (1 to 5; 1 to 10)" in repr(comparison)


def test_history_notices_lower_ratings_on_a_new_sample():
    baseline = rated_run("5" * 40, "old")
    fresh = [case | {"input": f"New: {case['input']}"} for case in numbered_cases(40)]
    rated_run("4" * 40, "new", cases=fresh)
    assert ek.history(baseline=baseline)[["comparison", "finding"]].values.tolist()[1] == ["unpaired", "rated lower"]


@pytest.mark.parametrize("options", [{}, {"scores_only": True}, {"redact": ["input"]}])
def test_every_export_has_the_mean_and_a_bundle_verifies(options):
    run = rated_run("5" * 18 + "x3", cases=CASES, criteria=[ek.Criterion(min_rating=4)])
    run.mark("c1", rating=4, by="Ana")
    for ending in ("html", "md", "csv"):
        assert "Mean rating 4.65 on a scale of 1 to 5" in run.export(f"out.{ending}", **options).read_text("utf-8")
    assert json.loads(run.export("out.json", **options).read_text())["export"]["score"]["rating"]["value"] == 4.65
    sheets = pd.read_excel(run.export("out.xlsx", **options), sheet_name=None, engine="openpyxl")
    assert sheets["Results"]["rating"].fillna(0).tolist() == [4, *[5] * 17, 0, 3]
    assert "4.65" in sheets["About"].set_index("Item")["Value"]["Rating"]
    assert "4.65" in next(run.export("out.eee", **options).rglob("*.json")).read_text()
    bundle = run.export("out.zip", **options)
    verification = ek.verify(bundle)
    assert verification.ok, verification
    assert "Mean rating 4.65" in repr(verification)
    assert ek.load_run(bundle).score.rating == run.score.rating


def test_the_card_says_when_the_mean_has_moved_since_an_export():
    run = rated_run("55")
    run.export("out.md")
    run.mark("c1", rating=4)
    assert "A mean rating of 5.00 as exported" in repr(run)
    assert "a mean rating of 4.50 now, because people's grades changed" in repr(run)


@pytest.mark.parametrize(
    ("on_line", "on_entry", "said"),
    [(5, 4, "own entries give the rating"), (2, 2, "pass mark is 4"), (9, 9, "no scale")],
)
def test_verification_finds_a_rating_that_does_not_follow(on_line, on_entry, said):
    [frozen] = freeze_all([state_of(rated_run("4")).stored], Withhold())
    grade, findings = frozen.grades["c1", 1], Findings()
    grade["rating"], grade["grades"][0]["rating"] = on_line, on_entry
    GradeCheck(frozen, findings).check()
    assert said in findings.differences[0]
