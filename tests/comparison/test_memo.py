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
