"""The page for a manager, and the small things that a comparison must show plainly."""

import re

import pytest

import evalkit as ek
from evalkit.comparison.ranking.placement import Dot, placed
from evalkit.comparison.view import _time_change
from evalkit.evidence.html_text import visible_lines
from tests.support.decisions import everyday
from tests.support.scripted import numbered_cases, scripted_run

pytestmark = pytest.mark.slow


def parts_of(decision, **options):
    page = decision.export("decision.html", **options).read_text(encoding="utf-8")
    memo, appendix = re.split('<h2 class="ek-appendix">', page.partition("<body>")[2])
    return [" ".join(" ".join(visible_lines(part)).split()) for part in (memo, appendix)]


def test_an_export_opens_with_all_that_a_manager_needs():
    ranking = everyday(volume=20_000, failure_cost="loss")
    memo, appendix = parts_of(ranking)
    failed = ranking.recommended.results.query("outcome == 'fail'")
    lost = sum(float(cell.strip("$").replace(",", "")) for cell in failed["loss"])
    for said in (
        "Recommended: large 1",
        "Route each support ticket",
        "Use large 1.",
        "How sure.",
        f"${8 + 20_000 * lost / 60:,.0f}" if lost < 3_000 else f"${(8 + 20_000 * lost / 60) / 1e6:.2f} million",
        "At least 75% pass",
        "Where language is Japanese",
        "Two real failures",
        "costing $1,200",
        "It reads a late parcel as an app fault.",
        "misread (4)",
    ):
        assert said in memo
    assert "Each run against the criteria" in appendix
    markdown = ranking.export("decision.md").read_text(encoding="utf-8")
    assert markdown.index("What to do: Use large 1.") < markdown.index("Appendix")
    assert "late parcel" not in markdown


def test_a_memo_quotes_nothing_that_is_withheld_and_never_changes_its_choice():
    cases = numbered_cases(4, customer=["Priya Raman"] * 4, loss=[1, 2, 3, 4])
    cases[0]["input"] = "This is Priya Raman. Why?"
    runs = [scripted_run(script, name, cases=cases, cost=0) for script, name in (("0011", "a"), ("1000", "b"))]
    runs[0].mark("c1", False, note="Rude to Priya.")
    ranking = ek.rank(runs, volume=10, failure_cost=2)
    assert parts_of(ranking)[0].count("Priya") == 2
    redacted, bare = parts_of(ranking, redact=["customer"])[0], parts_of(ranking, scores_only=True)[0]
    assert "Rude to" in redacted
    assert "Priya" not in redacted
    assert not re.search("Priya|Rude|Question", bare)
    assert "$10.00" in bare
    with pytest.raises(ek.EvalkitError, match="'loss', which this export would withhold"):
        ek.rank(runs, volume=10, failure_cost="loss").export("no.html", redact=["loss"])


def test_a_memo_advises_no_more_than_the_results_show():
    good, poor, near = (scripted_run("1" * n + "0" * (20 - n), f"n{n}") for n in (19, 5, 18))
    memo = parts_of(ek.compare(poor, good))[0]
    assert "n19 1 did better than n5 1" in memo
    assert "On quality alone, prefer n19 1. No criteria were set" in memo
    assert "don't show which is best" in parts_of(ek.compare(near, good))[0]
    strict = scripted_run("e" + "1" * 19, "strict", criteria=[ek.Criterion(min_pass_rate=1)])
    memo = parts_of(ek.rank([poor, strict]))[0]
    assert "None is ready to use as it stands." in memo
    assert "Doubts strict 1: 1 error." in memo
    other = [scripted_run("10", name, workload="other", cases=numbered_cases(4)[2:]) for name in ("n19", "n5")]
    assert "best on other" in parts_of(ek.rank([good, poor, *other]))[0]
    ungraded = [scripted_run(script, script, workload="open", graders=[]) for script in ("ab", "cd")]
    assert "Nothing to rank by yet" in parts_of(ek.rank(ungraded))[0]
    assert "0 of 2" not in ek.history()._repr_mimebundle_()["text/html"]


def test_a_memo_says_first_how_sure_it_is():
    good, poor, near = (scripted_run("1" * n + "0" * (20 - n), f"n{n}", cost=0.01) for n in (19, 5, 18))
    clear, close = (parts_of(ek.rank([good, other], volume=100, failure_cost=5))[0] for other in (poor, near))
    assert "Use n19 1. It is the lowest in total cost." in clear
    assert "as good a buy" not in clear
    assert "How sure. Fairly sure" in clear
    assert "Use n19 1. It is the lowest in total cost. But n18 1 may be as good a buy." in close
    assert "How sure. Not sure yet." in close


def test_a_memo_on_ratings_gives_them_and_says_whose_replies_the_judge_was_checked_on(provider):
    def script(call):
        if "<reply" in call.prompt:
            return f"Rating: {5 if 'Gladly' in call.prompt else 2}"
        return f"{'No way' if call.prompt.endswith('7') else 'Gladly'}, says {call.wire}. " + "Sincerely yours. " * 20

    provider.script = script
    models = [provider.model(wire, price={"input": n, "output": n}) for n, wire in ((1, "openai"), (9, "anthropic"))]
    cases, judge = [{"input": f"Question {n}"} for n in range(10)], ek.graders.Judge(models[0], "It is kind.")
    workload = ek.Workload("replies", cases=cases, graders=[judge], scale=(1, 5))
    runs = [ek.run(workload, model) for model in models]
    memo = parts_of(ek.rank(runs, volume=100, failure_cost=1))[0]
    for said in ("Mean rating", "4.70", "rated 4 or more, on a scale of 1 to 5", "also graded its own replies"):
        assert said in memo
    assert runs[0].record["time"]["start"][:10] in memo
    assert re.search(r"(Sincerely|yours\.) \[…\] (Sincerely|yours\.) ", memo)
    assert not any(case_id in memo for case_id in runs[0].results["case_id"])
    blind = runs[0].review(by="Ana").blind(10)
    for case_id in blind.selection["case_id"]:
        blind.mark(case_id, rating=5)
    memo = parts_of(ek.rank(runs, volume=100, failure_cost=1))[0]
    assert "Recommended: openai/test-model, if the judge is right about anthropic/claude-test too" in memo
    assert "compare it only with another such figure" in memo
    assert "its own replies" not in memo


def test_an_export_shows_every_case_that_changed():
    comparison = ek.compare(scripted_run("1" * 28, "a"), scripted_run("0" * 28, "b"))
    assert "The others: c26, c27 and c28." in comparison._html()
    assert comparison.export("all.html").read_text(encoding="utf-8").count('class="ek-case"') == 28


def test_names_are_quoted_and_examples_are_listed():
    names = [f"together_ai/meta-llama/Llama-4-{kind}-Instruct-FP8" for kind in ("Maverick-17B-128E", "Scout-17B-16E")]
    examples = [{"input": "Is it so?", "expected": "yes"}, {"input": "Is it not?", "expected": "no"}]
    text = repr(ek.compare(*(scripted_run("1", name, examples=examples[:n]) for n, name in enumerate(names, start=1))))
    assert f"Changed name: {names[0]} to {names[1]}" in text
    assert "Is it not? → no" in text
    assert '"input"' not in text
    assert list(map(_time_change, (-0.001, 0.004, -0.25))) == ["0 s", "0 s", "−0.25 s"]


def test_labels_of_dots_in_one_place_stand_apart():
    dots, size = [Dot(100, 50, 20, 90, on_frontier=False)] * 15, (290, 220)
    assert placed(dots, ["a-model-with-a-long-name"] * 15, size, reach=2) is None
    boxes = placed(dots, list(map(str, range(1, 16))), size, reach=8)
    assert [sum(map(box.meets, boxes)) for box in boxes] == [1] * 15
