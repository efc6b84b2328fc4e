import json

import pytest

import evalkit as ek
from tests.support.reviewing import judged
from tests.support.scripted import hedging, numbered_cases, scripted_run

pytestmark = pytest.mark.slow

PROVISO = "if the unsure grades hold"


def runs(*scripts, **options):
    return [
        scripted_run(script, name, graders=[hedging], **options) for name, script in zip("abc", scripts, strict=False)
    ]


def every_form(result):
    shown = result._repr_mimebundle_()
    files = [result.export(f"result.{kind}").read_text(encoding="utf-8") for kind in ("html", "md", "json")]
    return [shown["text/html"], shown["text/plain"], *(text.replace("\\", "") for text in files)]


@pytest.mark.parametrize(
    ("weak", "strong", "replies"),
    [
        ("?" * 12, "1" * 12, 12),
        ("0" * 12, "1" * 4 + "Y" * 8, 8),
        ("?" * 4 + "0" * 8 + "Z", "Y" * 4 + "1" * 8 + "Z", 8),
        # Six sure wins are enough by themselves, if the others can only become ties.
        ("?" * 6 + "0" * 6, "1" * 12, 0),
        # Both gave the same unsure replies, which can't be right in one run and wrong in the other.
        ("0" * 6 + "YYY???", "1" * 6 + "YYY???", 0),
        ("0" * 6 + "ZZZ111", "1" * 6 + "YYY111", 3),
    ],
)
def test_a_winner_stands_but_says_when_other_readings_would_undo_it(weak, strong, replies):
    pair = runs(weak, strong)
    for result, winner in ((ek.compare(*pair), "b"), (ek.compare(*pair[::-1]), "a")):
        assert result.winner == winner
        assert result.verdict.startswith("b 1 did better than a 1")
        assert (
            (PROVISO in result.verdict) == (f"Read {replies} replies to settle it" in result.verdict) == bool(replies)
        )


def test_reading_the_replies_settles_it():
    weak, strong = runs("?" * 7, "1" * 7)
    for case in numbered_cases(7):
        weak.mark(case["id"], False)
    result = ek.compare(weak, strong)
    assert result.winner == "b"
    assert "unsure" not in repr(result)


@pytest.mark.parametrize("make", [lambda given: ek.compare(*given), ek.rank])
def test_each_runs_doubts_are_in_every_form(make):
    for text in every_form(make(runs("11?e", "1110"))):
        assert "1 unsure grade (the score could be 50% to 75%)" in text
        assert "1 error" in text


def test_a_ranking_says_when_other_readings_would_undo_its_winner():
    hanging = ek.rank(runs("1" * 12, "?" * 9 + "000", "0" * 12))
    assert hanging.table["rank"].tolist() == [1, 2, 2]
    assert hanging.table["doubts"].tolist() == ["", "9 unsure grades (the score could be 0% to 75%)", ""]
    assert f"did better than every other run, {PROVISO}" in hanging.verdict
    assert "Read 9 replies" in hanging.verdict
    assert json.loads(every_form(hanging)[-1])["headline"] == f"a 1 comes first, {PROVISO}"
    assert PROVISO not in ek.rank(runs("1" * 12, "?" + "0" * 11, "0" * 12, draw=2)).verdict


def test_a_recommendation_says_when_it_hangs_on_unsure_grades():
    criteria = [ek.Criterion(min_pass_rate=0.75)]
    dear = scripted_run("1111", "dear", graders=[hedging], criteria=criteria, cost=1)
    cheap = scripted_run("11??", "cheap", graders=[hedging], criteria=criteria, cost=0.1)
    ranking = ek.rank([dear, cheap])
    assert ranking.recommended is dear
    assert "Whether cheap 1 meets the criteria hangs on unsure grades. Read 2 replies" in ranking.verdict
    dearer = scripted_run("11??", "dearer", graders=[hedging], criteria=criteria, cost=9)
    assert "hangs" not in ek.rank([dear, dearer]).verdict


@pytest.mark.parametrize("make", [lambda given: ek.compare(*given), ek.rank])
def test_of_two_graders_on_the_same_replies_neither_did_better(make):
    cases = [case | {"bot": "Yes, it is.", "team": "xy"[n % 2]} for n, case in enumerate(numbered_cases(20))]
    given = [
        ek.run(ek.Workload("quiz", cases=cases, graders=[grader]), ek.Recorded("bot"))
        for grader in ("exact", "contains")
    ]
    result = make(given)
    assert "lenient" in result.verdict
    for text in every_form(result)[:-1]:
        assert "The same replies" in text or "very same replies" in text
        assert not any(claim in text for claim in ("did better", "comes first", "✓ better"))


def test_the_history_shows_each_runs_doubts_whether_or_not_people_have_graded():
    clean, _ = runs("1110", "1Y?e")
    expected = ["", "2 unsure grades (the score could be 25% to 75%); 1 error"]
    assert ek.history()["doubts"].tolist() == expected
    assert expected[1] in ek.history()._repr_mimebundle_()["text/html"]
    clean.mark("c4", True)
    assert ek.history()["doubts"].tolist() == ["1 grade changed by people", expected[1]]


def test_a_judge_and_its_check_travel_with_the_score(provider):
    first = judged(provider, lambda at: at < 10)
    assert "never been checked" in repr(first.score)
    assert ek.history()["doubts"].tolist() == ["the judge is not checked against a person"]
    blind = first.review(by="Ana").blind(20)
    for at in range(20):
        blind.mark(f"c{at}", at < 9)
    second = judged(provider, lambda at: at < 10, name="next week")
    assert "agreed with Ana on 19 of 20 (95%), with 1 false pass and 0 false fails" in repr(second.score)
    agreed = "the judge agreed with a person on 19 of 20"
    assert ek.history()["doubts"].tolist() == [agreed, f"{agreed} other replies"]
    assert agreed in repr(ek.compare(first, second))
    for at in range(20):
        second.mark(f"c{at}", at < 10)
    assert "judge" not in repr(second.score)


def test_a_win_over_a_model_whose_prose_was_only_guessed_at_is_qualified():
    cases = [
        {"input": f"Ticket {n}", "expected": "billing", "terse": "billing", "wordy": "Billing, or possibly shipping?"}
        for n in range(10)
    ]
    workload = ek.Workload("teams", cases=cases, graders=[ek.graders.Label(labels=["billing", "shipping"])])
    result = ek.compare(*(ek.run(workload, ek.Recorded(column)) for column in ("wordy", "terse")))
    assert result.verdict.startswith(f"terse did better than wordy, {PROVISO}")
