import itertools
import re
from pathlib import Path

import pytest
from statsmodels.stats.proportion import proportion_confint

import evalkit as ek
from evalkit.analysis.record_values import VALUE_LABELS
from evalkit.claims.statement import SETTINGS

ANSWERS = [
    {"benchmark": "DeskBench", "version": "v2"},
    {"run_by": "Fernhill Lab", "first_party": False},
    {"sampling": {"temperature": 0}, "budget": "256 tokens"},
]


def desk(model, score, **more):
    stated = {"version": "v2", "metric": "accuracy", "cases": 400, "first_party": False}
    return ek.Claim(model, more.pop("benchmark", "DeskBench"), score, **stated | more)


def tables(*claims):
    return repr(ek.Claim.side_by_side(claims)).split("\n\n")[1:]


@pytest.mark.parametrize("given", list(itertools.product((False, True), repeat=3)))
def test_the_verdict_counts_the_answers(given):
    stated = {name: value for answer in itertools.compress(ANSWERS, given) for name, value in answer.items()}
    assert (
        ek.Claim(**stated).verdict
        == ["skip it", "a lead at most", "useful for a shortlist", "reproducible"][sum(given)]
    )


@pytest.mark.parametrize("name", [name for answer in ANSWERS for name in answer])
@pytest.mark.parametrize("blank", [None, " ", "Not stated", "unknown"])
def test_half_an_answer_is_none(name, blank):
    assert ek.Claim(**ANSWERS[0] | ANSWERS[1] | ANSWERS[2] | {name: blank}).verdict == "useful for a shortlist"


def test_a_bare_number_hides_everything_and_a_full_account_nothing():
    bare = ek.Claim("Heron 2", "DeskBench", 0.9)
    assert bare.hidden_values == list(VALUE_LABELS)
    assert bare.hidden_inputs == ["model", "decoding", "harness", "task_set", "grader"]
    assert (bare.low, bare.high) == (None, None)
    assert bare.questions[0].startswith("Which version and split of DeskBench")

    stated = dict.fromkeys(SETTINGS, True) | ANSWERS[0] | ANSWERS[1]
    full = ek.Claim(**stated | {"model": "Heron 2", "score": 0.8, "cases": 50, "metric": "pass@1", "k": 1})
    assert (full.hidden_values, full.hidden_inputs, full.questions) == ([], [], [])


@pytest.mark.parametrize(("passed", "cases"), [(46, 50), (0, 20), (20, 20), (1, 1), (700, 1319)])
def test_the_interval_is_wilsons(passed, cases):
    claim = ek.Claim(score=passed / cases, cases=f"{cases:,}")
    assert (claim.low, claim.high) == pytest.approx(proportion_confint(passed, cases, method="wilson"))


@pytest.mark.parametrize(("metric", "score"), [("Elo", 1310), ("F1", 0.8)])
def test_a_score_that_is_no_share_of_cases_gets_no_interval(metric, score):
    assert ek.Claim(score=score, cases=500, metric=metric).low is None


@pytest.mark.parametrize(
    ("stated", "words"),
    [
        ({"metric": "Pass@5"}, "any of 5 attempts"),
        ({"metric": "pass@k"}, "What is k in pass@k"),
        ({"metric": "cons@64"}, "vote among 64 calls"),
        ({"score": "93%", "cases": 20}, "No whole number of 20 cases gives 93%"),
        ({"score": 0.97}, "near the top"),
        ({"like_my_task": False}, "unlike yours"),
        ({"first_party": True}, "Has anyone independent repeated it?"),
    ],
)
def test_it_points_out(stated, words):
    assert words in repr(ek.Claim(**stated))
    assert words not in repr(ek.Claim(score=0.33, cases=3, metric="pass@1", like_my_task=True, first_party=False))


@pytest.mark.parametrize(
    ("stated", "advice"),
    [
        ({"score": 92}, "0.92 or '92%'"),
        ({"score": float("nan")}, "must be a number"),
        ({"score": True}, "must be a number"),
        ({"cases": 0}, "whole number"),
        ({"cases": 2.5}, "whole number"),
        ({"metric": "pass@5", "k": 3}, "one or the other"),
        ({"first_party": "maybe"}, "True or False"),
        ({"verison": "2"}, "Did you mean 'version'"),
        ({"temperature": 0}, "`sampling`"),
    ],
)
def test_bad_input(stated, advice):
    with pytest.raises(ek.EvalkitError, match=advice):
        ek.Claim(**stated)


@pytest.mark.parametrize(
    "other",
    [{"benchmark": "SumBench"}, {"version": "v3"}, {"version": None}, {"metric": "pass@5"}, {"metric": None}],
)
def test_different_tests_are_never_compared(other):
    found = tables(desk("Heron", 0.9), desk("Otter", 0.5, **other))
    assert [("Heron" in table, "Otter" in table) for table in found] == [(True, False), (False, True)]


def test_two_claims_that_both_omit_the_version_stand_apart():
    assert len(tables(desk("Heron", 0.9, version=None), desk("Otter", 0.5, version=None))) == 2


def test_like_is_set_against_like():
    [table] = tables(desk("Otter", 0.7), desk("Wren", 0.68, benchmark="deskbench"), desk("Heron", 0.9, metric="pass@1"))
    assert "Heron (90%) leads Otter (70%)" in table
    assert "Otter (70%) and Wren (68%) are too close" in table


def test_first_and_third_party_scores_are_neither_averaged_nor_ranked_together():
    [table] = tables(desk("Heron", 0.9, first_party=True, cases=None), desk("Heron", 0.7, cases=None))
    assert set(re.findall(r"\d+%", table)) == {"90%", "70%"}
    assert "its maker reports 90% and others measured 70%" in table
    assert "leads" not in tables(desk("Heron", 0.9, first_party=True), desk("Otter", 0.5))[0]


def test_only_claims_go_side_by_side():
    with pytest.raises(ek.EvalkitError, match="list of claims"):
        ek.Claim.side_by_side(ek.Claim())


def test_text_stays_text():
    claim = desk("<script>", 0.5, run_by="<script>", source="<script>", harness="<script>", benchmark="<script>")
    for view in (claim, ek.Claim.side_by_side([claim, claim])):
        assert "<script>" not in view._repr_mimebundle_()["text/html"]


def opened(name="heron.yaml"):
    form = ek.Claim.form(name)
    form._form().catch_up()
    return form, form._form()


def test_the_form_sets_just_what_python_can():
    form, panel = opened()
    assert set(panel.inputs) == set(SETTINGS)
    typed = {"model": "Heron", "score": "92%", "cases": "50", "version": "1.10", "first_party": False, "run_by": "no"}
    for name, value in typed.items():
        panel.inputs[name].value = value
    assert ek.Claim.form("heron.yaml").claim == ek.Claim(**typed)
    assert "A lead at most" in panel.verdict.value
    panel.inputs["run_by"].value = ""
    assert form.claim.verdict == "skip it"


def test_the_form_keeps_comments_and_other_edits():
    path = Path("heron.yaml")
    path.write_text("# From the launch post.\nscore: 0.92  # Table 2\n", encoding="utf-8")
    _, panel = opened()
    assert panel.inputs["score"].value == "92%"
    path.write_text(path.read_text(encoding="utf-8") + "cases: 50\n", encoding="utf-8")
    panel.inputs["model"].value = "Heron"
    assert (
        path.read_text(encoding="utf-8") == "# From the launch post.\nscore: 0.92  # Table 2\ncases: 50\nmodel: Heron\n"
    )
    assert panel.inputs["cases"].value == "50"


def test_a_bad_value_shows_in_the_form_and_is_refused_outside_it():
    form, panel = opened()
    panel.inputs["score"].value = "92"
    assert "runs from 0 to 1" in panel.verdict.value
    with pytest.raises(ek.EvalkitError, match=r"In heron\.yaml"):
        _ = form.claim


def test_a_file_that_is_not_a_claim_is_left_alone():
    Path("tickets.yaml").write_text("name: tickets\n", encoding="utf-8")
    _, panel = opened("tickets.yaml")
    panel.inputs["model"].value = "Heron"
    assert "not saved" in panel.notice.value
    assert panel.inputs["model"].value == ""
    assert Path("tickets.yaml").read_text(encoding="utf-8") == "name: tickets\n"
