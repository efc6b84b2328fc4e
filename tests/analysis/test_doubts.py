import pytest

import evalkit as ek
from evalkit.analysis.doubts import doubts_of
from evalkit.api.result import state_of
from evalkit.ui.render import MIME_TYPE
from tests.support.scripted import card_of, hedging, numbered_cases, scripted_run

DAY = 86_400


def unsure_run(script, **options):
    return scripted_run(script, graders=[hedging], **options)


def doubts(run):
    state = state_of(run)
    return doubts_of(state.stored, state.rows())


def test_a_clean_run_has_no_doubt():
    run = scripted_run("1110")
    assert doubts(run) == card_of(run)["doubts"] == {}
    assert run.score.unsure == 0
    assert run.results["unsure"].tolist() == [False] * 4
    assert 'class="ek-notes' not in run._repr_mimebundle_()["text/html"]


@pytest.mark.parametrize("view", [lambda run: run, lambda run: run.score])
def test_unsure_grades_stand_beside_the_headline_with_how_far_the_score_could_move(view):
    run = unsure_run("11111YY?00")
    assert (run.score.passed, run.score.unsure) == (7, 3)
    assert run.results["unsure"].tolist() == [False] * 5 + [True] * 3 + [False] * 2
    shown = view(run)._repr_mimebundle_()
    for text in (shown["text/html"], shown["text/plain"]):
        assert "7 of 10 passed (70%), with 3 unsure grades" in text
        assert "(2 passes and 1 fail)" in text
        assert "from 5 to 8 of 10 (50% to 80%)" in text
    assert shown[MIME_TYPE]["doubts"] == {"unsure": {"count": 3, "passes": 2, "lowest": 0.5, "highest": 0.8}}


def test_a_persons_grade_removes_the_doubt_until_it_is_disputed_or_withdrawn():
    run = unsure_run("1Y")
    run.mark("c2", True, by="Ana")
    assert (run.score.unsure, doubts(run), run.results["unsure"].any()) == (0, {}, False)
    run.mark("c2", False, by="Bo")
    assert run.score.unsure == 1
    run.mark("c2", None, by="Ana")
    assert (run.score.unsure, list(doubts(run))) == (0, ["overrides"])
    run.mark("c2", None, by="Bo")
    assert run.score.unsure == 1


def test_a_cases_own_unsure_column_keeps_its_name():
    results = unsure_run("1Y", cases=numbered_cases(2, unsure=["a", "b"], grade_unsure=["c", "d"])).results
    assert results[["unsure", "grade_unsure", "grade_grade_unsure"]].values.tolist() == [
        ["a", "c", False],
        ["b", "d", True],
    ]


def test_errors_and_overrides_say_what_the_score_would_be_without_them():
    run = scripted_run("110ee")
    run.mark("c3", True)
    found = doubts(run)
    assert found["errors"]["sentence"] == "Had the 2 errors passed, the score would be 100%."
    assert found["overrides"]["sentence"].endswith("changed 1 outcome. By the graders alone: 2 of 5 passed (40%).")


def test_people_overrule_nothing_where_there_is_no_grader():
    run = scripted_run("1", graders=[])
    run.mark("c1", True)
    assert doubts(run) == {}


@pytest.mark.parametrize(("age", "said"), [(DAY - 1, None), (12 * DAY, "replies up to 12 days old")])
def test_reused_replies_are_a_doubt_once_they_are_old(age, said):
    run = scripted_run("11")
    state_of(run).stored.record["time"].update(reused_replies=2, oldest_reused_age_s=age)
    assert doubts(run).get("old_replies", {}).get("brief") == said


@pytest.mark.parametrize(
    ("script", "status", "then"),
    [
        ("111111YYY0", "met on these cases", "it would be missed. Read 3 replies"),
        ("1111111??0", "missed", "it would be met but not proven. Read 2 replies"),
        ("11111111Y?", "met on these cases", None),
        ("11111Y?000", "missed", None),
    ],
)
def test_a_criterion_says_when_it_hangs_on_unsure_grades(script, status, then):
    [found] = unsure_run(script, criteria=[ek.Criterion(min_pass_rate=0.8)]).record["criteria"]
    assert found["status"] == status
    assert ("replies_to_read" in found) == ("unsure" in found["sentence"]) == bool(then)
    assert (then or "") in found["sentence"]


def test_attempts_that_gave_the_same_reply_are_one_to_read():
    [found] = unsure_run(["YYZ"], criteria=[ek.Criterion(must_pass=["c1"])]).record["criteria"]
    assert (found["status"], found["replies_to_read"]) == ("met", 2)
