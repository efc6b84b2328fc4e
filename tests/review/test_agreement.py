"""Is the judge any good?"""

import json
from collections import Counter

import pytest

import evalkit as ek
from evalkit.api.result import state_of
from evalkit.evidence.loading import load_stored
from evalkit.ui.registry import redraw
from evalkit.ui.render import MIME_TYPE
from tests.support.reviewing import Panel, judged, numbered, run_of, scripted


def grade_blind(run, verdict, by="Ana", n=100):
    blind = run.review(by=by).blind(n)
    for case_id in blind.selection["case_id"]:
        blind.mark(case_id, verdict(int(case_id[1:])))
    return blind


def test_the_sample_is_seeded_grows_by_adding_and_ignores_the_verdicts():
    def drawn(outcomes, n, seed=0):
        return run_of(numbered(outcomes), ["exact"]).review().blind(n, seed=seed).selection["case_id"].tolist()

    half = [True] * 50 + [False] * 50
    assert drawn(half, 30)[:10] == drawn(half, 10) == drawn(half[::-1], 10) != drawn(half, 10, seed=1)
    assert 8 <= sum(int(case_id[1:]) < 50 for case_id in drawn(half, 30)) <= 22


def test_the_sample_has_one_reply_from_each_case_and_no_errors():
    run = scripted({f"c{at}": [ValueError("down"), "a", "b"] for at in range(30)} | {"x": [ValueError("down")] * 3})
    sample = run.review().blind(99).selection
    assert (len(sample), set(sample["attempt"])) == (30, {2, 3})


def test_a_blind_review_shows_no_verdict_anywhere(provider):
    run = judged(provider, lambda at: False, size=3)
    run.mark("c0", False, note="Ben's note", tags=["Ben's tag"], by="Ben")
    blind = run.review(by="Ana").blind()
    panel = Panel(blind).press("search", "reasons").press("slice", 1)
    shown = [repr(blind), blind._repr_mimebundle_()["text/html"].partition("</style>")[2], blind.selection.to_csv()]
    for _ in range(3):
        shown.append(json.dumps(panel.screen()))
        panel.press("move", 1)
    for text in ("My reasons", "Ben", "wrong answer", "0 of 3 passed"):
        assert text not in "".join(shown)
    assert "It is right." in panel.html("detail")


def test_agreement_comes_from_blind_grades_only_and_they_change_no_score(provider):
    run = judged(provider, lambda at: at < 12)
    for at in range(20):
        run.mark(f"c{at}", at < 12, by="Ana")
    assert (run.review(by="Ana").agreement().total, run.review(by="Ana").agreement().rate) == (0, None)

    found = grade_blind(run, lambda at: at < 9 or at == 19).agreement()

    assert run.score.passed == 12
    assert (found.agreed, found.total, found.false_passes, found.false_fails) == (16, 20, 3, 1)
    assert found.rate == ek.stats.pass_rate([1] * 16 + [0] * 4)
    assert found.false_pass_rate == ek.stats.pass_rate([1] * 3 + [0] * 7)
    assert found.false_fail_rate.value == 0.1
    assert 0 < found.kappa.low < found.kappa.value == pytest.approx(0.6)
    assert found.disagreements[["case_id", "kind", "reason"]].to_numpy().tolist()[-2:] == [
        ["c11", "false pass", "My reasons."],
        ["c19", "false fail", "My reasons."],
    ]
    assert "3 of 10 (30%)" in found._html()


def test_too_few_give_no_figure_and_missing_verdicts_are_counted(provider):
    found = grade_blind(judged(provider, lambda at: True if at < 9 else None), lambda at: True).agreement()
    assert (found.total, found.rate, found.kappa) == (9, None, None)
    assert "Too few" in repr(found)
    assert "11 replies on which the judge gave no verdict" in found._html()


@pytest.mark.parametrize(
    ("grader", "person", "reading"),
    [
        (lambda at: True, lambda at: at > 1, "not clearly better than chance"),
        (lambda at: True, lambda at: True, "does not show that they can tell good from bad"),
        (lambda at: at % 2, lambda at: at % 2, "well above chance"),
    ],
)
def test_high_agreement_is_not_taken_for_skill(grader, person, reading):
    found = grade_blind(run_of(numbered(map(grader, range(20))), ["exact"]), person).agreement()
    assert found.rate.value >= 0.9
    assert reading in repr(found)
    assert found.kappa is None or found.kappa.low < 0.95


def test_the_judge_is_checked_on_its_own_verdict_whatever_other_graders_say(provider):
    run = judged(provider, lambda at: True)
    strict = run.regrade([lambda reply, case: False, *state_of(run).graders])
    assert (strict.score.passed, grade_blind(strict, lambda at: True).agreement().agreed) == (0, 20)


def test_two_people_are_compared_in_the_same_way():
    run = run_of(numbered([True] * 12), graders=())
    review = grade_blind(run, lambda at: at < 6)
    for at in range(12):
        run.mark(f"c{at}", at < 8, by="Ben")
    found = review.agreement("Ana", "Ben")
    assert (found.agreed, found.false_passes, found.kappa.value) == (10, 2, pytest.approx(2 / 3))
    assert "not both graded blind" in repr(found)
    for names, advice in ((("Anna",), "Did you mean 'Ana'"), (("Ana", "Ana"), "two different"), ((), "no grader")):
        with pytest.raises(ek.EvalkitError, match=advice):
            review.agreement(*names)


def test_a_blind_grade_outside_the_sample_is_refused():
    blind = run_of(numbered([True] * 2), ["exact"]).review().blind(1)
    [outside] = {"c0", "c1"} - set(blind.selection["case_id"])
    with pytest.raises(ek.EvalkitError, match="not in the blind sample"):
        blind.mark(outside, True)
    with pytest.raises(ek.EvalkitError, match="random sample"):
        blind.select(outcome="fail")


def test_the_card_says_whether_that_judge_was_ever_checked(provider):
    run = judged(provider, lambda at: at < 10)
    assert "never been checked" in repr(run)
    grade_blind(run, lambda at: at < 10, n=4)
    assert "not checked yet" in repr(run)
    grade_blind(run, lambda at: at < 9)
    assert "The judge agreed with Ana on 19 of 20" in run._repr_mimebundle_()["text/html"]

    assert f"That was on run {run.path.name}" in repr(judged(provider, lambda at: True, size=2, name="next week"))
    assert "never been checked" in repr(judged(provider, lambda at: True, size=2, name="other", rubric="It is kind."))
    assert "judge" not in repr(run_of())


def test_an_export_reports_a_check_on_another_run_as_the_senders_word(provider):
    checked = judged(provider, lambda at: at < 10)
    grade_blind(checked, lambda at: at < 9)
    bundle = judged(provider, lambda at: True, size=2, name="next week").export("later.zip")
    for received in (bundle, ek.load_run(bundle).export("passed on.zip")):
        said = " ".join(repr(ek.load_run(received)).split())
        assert f"On the sender's run {checked.path.name} it agreed with a person on 19 of 20" in said
        assert "can't be rechecked" in said
        assert "never been checked" not in said
        assert ek.load_run(received).score.corrected is None
        assert ek.verify(received).ok


def test_judging_again_finds_the_judges_flicker_and_is_paid_for_once(provider):
    asked = Counter()

    def verdict(at):
        asked[at] += 1
        return at > 2 or asked[at] == 1

    run = judged(provider, verdict, size=10)
    for _ in range(2):
        found = run.review().flicker()
        assert (found.changed, found.total, found.between_attempts, len(provider.calls)) == (3, 10, None, 20)
    assert run.score.passed == 10
    assert "changed 3 of 10 verdicts" in found._html()
    with pytest.raises(ek.EvalkitError, match="no judge"):
        run_of().review().flicker()


def test_flicker_tells_the_model_from_the_judge(provider):
    asked = Counter()

    def judge(call):
        asked["borderline"] += "borderline" in call.prompt
        failing = "awful" in call.prompt or ("borderline" in call.prompt and asked["borderline"] == 1)
        return f"Verdict: {'fail' if failing else 'pass'}"

    provider.script = judge
    replies = {"model": ["fine", "awful"], "judge": ["fine", "borderline"], "steady": ["fine", "fine"]}
    found = scripted(replies, [ek.graders.Judge(provider.model(), "It is right.")]).review().flicker()
    assert (found.changed, found.total, found.between_attempts.value) == (1, 6, pytest.approx(2 / 3))
    assert "Of 2 inconsistent cases, 1 differed on verdicts that the judge repeated" in repr(found)


def test_the_checks_can_be_drawn_again_from_an_export(provider):
    run = judged(provider, lambda at: at < 6, size=12)
    shown = grade_blind(run, lambda at: at < 5).agreement()._repr_mimebundle_()
    data = shown[MIME_TYPE] | {"runs": [{"export": "sent"}]}
    again = redraw(data, {"sent": load_stored(run.export("sent.zip"))})
    assert again["text/html"] == shown["text/html"]


def test_llmbar(reference):
    """GPT-4's choices in both orders against the authors' labels. A pass stands for "the first output is better"."""
    items = json.loads((reference / "llmbar/natural.gpt-4.json").read_bytes())
    cases = [{"id": f"c{at}", "input": item["input"], "bot": item["output_1"]} for at, item in enumerate(items)]

    def chose_first(order):
        return lambda at: items[at]["results"][0][f"swap = {order}"]["winner"] == "1"

    def judged_in(order):
        return run_of(cases, [lambda reply, case: chose_first(order)(int(case.id[1:]))], f"llmbar {order}")

    runs = [judged_in(order) for order in (False, True)]
    given, swapped = (
        grade_blind(run, lambda at: str(items[at]["label"]) == "1", "authors").agreement() for run in runs
    )
    assert (given.total, given.agreed, swapped.agreed) == (100, 95, 96)
    assert 100 - len({*given.disagreements["case_id"], *swapped.disagreements["case_id"]}) == 93

    grade_blind(runs[0], chose_first(False), "given")
    orders = grade_blind(runs[0], chose_first(True), "swapped").agreement("given", "swapped")
    assert (orders.agreed, round(orders.kappa.value, 4)) == (95, 0.8977)
