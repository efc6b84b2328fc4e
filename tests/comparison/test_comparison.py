import json
from dataclasses import replace

import pandas as pd
import pytest
from click.testing import CliRunner

import evalkit as ek
from evalkit.analysis.prompts import prompt_label
from evalkit.api.result import Run, state_of
from evalkit.cli import main
from evalkit.ui.render import MIME_TYPE
from tests.support.provider import Answer
from tests.support.scripted import numbered_cases, redrawn, scripted_run

WEAK, STRONG = "1" * 8 + "0" * 12, "1" * 18 + "00"
REPORTED = {"temperature": 0, "max_tokens": 50, "system_prompt": "Be brief."}


def shown(result):
    return result._repr_mimebundle_()["text/html"]


def differing(result):
    return [name for name, same in result.inputs["same"].items() if same is not pd.NA and not same]


def quiz(size=8, **options):
    return ek.Workload("quiz", **{"cases": numbered_cases(size), "graders": ["exact"]} | options)


def test_three_gained_and_one_lost_settle_nothing():
    result = ek.compare(scripted_run("1" * 13 + "0" * 7, "old"), scripted_run("0" + "1" * 15 + "0000", "new"))
    assert (result.difference, result.p_value, result.winner) == (0.1, 0.625, None)
    assert (result.gained, result.lost) == (["c14", "c15", "c16"], ["c1"])
    assert result.low < 0 < result.high
    assert result.verdict.startswith("There is not enough evidence to say whether old 1 or new 1 is better")
    assert "It would take about 180 cases to settle a gap of this size." in result.verdict


def test_the_winner_comes_first_whichever_side_it_is_on():
    weak, strong = scripted_run(WEAK, "weak", settings=REPORTED), scripted_run(STRONG, "strong", settings=REPORTED)
    up, down = ek.compare(weak, strong), ek.compare(strong, weak)
    assert (up.winner, down.winner, down.difference) == ("b", "a", -0.5)
    assert up.verdict == down.verdict
    assert up.verdict == (
        "strong 1 did better than weak 1: it passed 18 of 20 (90%) against 8 of 20 (40%), a gap of +50 points "
        "(likely range +21 to +70, p = 0.002), and the only difference in setup is the model."
    )
    assert up.inputs.index.tolist() == ["model", "decoding", "harness", "task_set", "grader"]
    assert up.inputs["same"].dtype == "boolean"
    assert up.inputs["same"].tolist() == [False, True, True, True, True]


def test_equal_scores_say_what_could_still_be_hidden():
    few = ek.compare(scripted_run("110", "old"), scripted_run("101", "new"))
    assert "to settle a gap of 10 points, if there is one" in few.verdict
    many = ek.compare(scripted_run("1" * 120, "old"), scripted_run("1" * 120, "new"))
    assert many.verdict.endswith("Any real gap is likely to be small.")


def test_a_second_draw_is_variance_and_footnotes_are_no_differences(provider):
    provider.script = lambda call: "no" if call.number in (1, 2, 11) else "yes"
    first = ek.run(quiz(), provider.model(), concurrency=1)
    second = ek.run(quiz(), provider.model(price=(1, 2)), draw=2, concurrency=3)
    result = ek.compare(first, second)
    assert result.inputs["same"].all()
    assert "the setup is the same, so any gap is run-to-run variation" in result.verdict
    assert f"{first.score.low:.0%} to {second.score.high:.0%}" in result.verdict
    assert "The concurrency was 1, then 3." in shown(result)
    assert "draw=2" in ek.compare(first, first).verdict


@pytest.mark.parametrize(
    ("workload", "model", "name", "words"),
    [
        ({"prompt": "Briefly: {{ input }}"}, {}, "harness", "way of asking (prompt)"),
        ({"system": "Be kind."}, {}, "harness", "way of asking (system prompt)"),
        ({"examples": [{"input": "Well?", "expected": "yes"}]}, {}, "harness", "way of asking (examples)"),
        ({}, {"retries": 7}, "harness", "way of asking (retries)"),
        ({}, {"temperature": 0.5}, "decoding", "model settings (temperature)"),
        ({}, {"stop": ["."]}, "decoding", "model settings (stop)"),
        ({"graders": [{"exact": {"strict": True}}]}, {}, "grader", "grader (exact strict)"),
    ],
)
def test_the_one_input_that_differs_is_named(provider, workload, model, name, words):
    provider.script = lambda call: "Yes"
    draw = 2 if "retries" in model else 1
    result = ek.compare(
        ek.run(quiz(2), provider.model()), ek.run(quiz(2, **workload), provider.model(**model), draw=draw)
    )
    assert differing(result) == [name]
    assert f"the only difference in setup is the {words}." in result.verdict


def test_several_differences_and_unequal_budgets_and_attempts(provider):
    provider.script = lambda call: "yes"
    a = ek.run(quiz(2, prompt="Say <b>yes</b>: {{ input }}"), provider.model(max_tokens=20))
    b = ek.run(quiz(2, prompt="Say <b>so</b>: {{ input }}"), provider.model(max_tokens=500), attempts=2)
    result = ek.compare(a, b)
    assert (
        "the model settings and the way of asking both differ, the gap can't be put down to any one" in result.verdict
    )
    label = f"(max_tokens 500, attempts 2, {prompt_label(b.record)})"
    assert label in result.verdict, "a name with one of them would credit it with the gap"
    assert "had max_tokens 20, and" in repr(result)
    assert "The attempts are unequal: 1 per case" in repr(result)
    assert "Say &lt;b&gt;<del>yes</del><ins>so</ins>&lt;/b&gt;" in shown(result)


def test_a_new_served_version_under_the_same_name(provider):
    provider.script = lambda call: Answer("yes", model="march") if call.number <= 8 else Answer("no", model="june")
    result = ek.compare(ek.run(quiz(), provider.model()), ek.run(quiz(), provider.model(), draw=2))
    assert (differing(result), result.winner) == (["model"], "a")
    assert "model (served version)" in result.verdict
    assert "from march to june" in repr(result)


def test_regrading_shares_its_replies():
    run = scripted_run("1100")
    result = ek.compare(run, run.regrade([lambda reply, case: True]))
    assert differing(result) == ["grader"]
    assert "the very same replies" in result.verdict
    assert "share 4 stored replies" in repr(result)


def test_an_edited_helper_is_a_change_of_grader():
    lenient = []

    def grader(reply, case):
        return bool(lenient) or reply.text == "yes"

    before = scripted_run("10", graders=[grader])
    lenient.append(True)
    assert differing(ek.compare(before, scripted_run("10", graders=[grader]))) == ["grader"]


def test_people_grading_one_side_is_a_difference_in_grading():
    a, b = scripted_run("10xx", "old"), scripted_run("10yy", "new")
    b.mark("c2", True)
    assert differing(ek.compare(a, b)) == ["model"], "the same reply has the same grade in both"
    b.mark("c3", True)
    result = ek.compare(a, b)
    assert (differing(result), result.gained) == (["model", "grader"], ["c3"])
    assert "People graded one side only: 1 reply of new 1. By the graders alone, the gap is 0 points." in repr(result)
    a.mark("c3", False)
    assert differing(ek.compare(a, b)) == ["model"]


def test_a_gap_made_by_errors_names_no_winner():
    result = ek.compare(scripted_run("1" * 20, "old"), scripted_run("1" * 12 + "e" * 8, "new"))
    assert result.p_value < 0.05
    assert (result.difference, result.winner) == (-0.4, None)
    assert "with 8 errors" in result.verdict
    assert "does not hold without the 8 cases" in result.verdict
    assert ek.compare(scripted_run("1" * 20, "old"), scripted_run("1" * 11 + "e" + "0" * 8, "bad")).winner == "a"


def test_only_unchanged_cases_are_compared():
    cases = numbered_cases(20)
    edited = [case | {"input": "Reworded"} for case in cases[:2]] + [cases[2] | {"expected": "no"}] + cases[3:17]
    result = ek.compare(scripted_run("0" * 6 + "1" * 14, "old"), scripted_run("1" * 17, "new", cases=edited))
    assert (result.difference, result.gained) == (3 / 14, ["c4", "c5", "c6"])
    assert "on the 14 cases that they share" in result.verdict
    assert "3 cases that changed (c1, c2 and c3); 3 other cases of old 1 (c18, c19 and c20)" in repr(result)
    assert differing(result) == ["model", "task_set"]
    assert "difference in setup is the model" in result.verdict


def test_order_ids_and_unread_columns_do_not_change_a_case():
    cases = numbered_cases(3, context="abc")
    moved = [case | {"id": f"n{case['id']}", "context": "other"} for case in cases[::-1]]
    result = ek.compare(scripted_run("100", cases=cases), scripted_run("011", cases=moved))
    assert (result.gained, result.lost, result.inputs.loc["task_set", "same"]) == (["nc2"], [], True)
    reading = {"prompt": "{{ context }} {{ input }}"}
    with pytest.raises(ek.EvalkitError, match="no unchanged case in common"):
        ek.compare(scripted_run("100", cases=cases, **reading), scripted_run("011", cases=moved, **reading))


def test_related_cases_are_one_piece_of_evidence():
    cases = ek.load_cases(numbered_cases(12, document="aaaabbbbcccc"), columns={"group": "document"})
    result = ek.compare(scripted_run("0" * 12, "old", cases=cases), scripted_run("1" * 12, "new", cases=cases))
    assert (result.difference, result.p_value, result.winner, len(result.gained)) == (1, 0.25, None, 12)
    assert "this rests on 3 groups, not 12 cases. It would take about 24 cases in 6 groups" in result.verdict


def test_with_attempts_a_case_is_gained_by_its_share_of_passes():
    result = ek.compare(scripted_run(["100", "110", "111"], "old"), scripted_run(["10", "10", "11"], "new"))
    assert (result.gained, result.lost, result.difference) == (["c1"], ["c2"], 0)


def test_the_gap_is_broken_down_by_slice_field_and_cost():
    right, wrong = '{"name": "A", "total": 1}', '{"name": "A", "total": 2}'
    cases = [
        {"input": str(number), "expected": right, "kind": "scan" if number < 10 else "text"}
        | {"old": wrong if number < 10 else right, "new": right, "old cost": 0.01, "new cost": 0.03}
        for number in range(20)
    ]
    workload = quiz(cases=cases, graders=["fields"])
    result = ek.compare(*(ek.run(workload, ek.Recorded(name, cost_usd=f"{name} cost")) for name in ("old", "new")))
    summary = result._state.summary
    assert [(s["slice"], s["difference"], s["real"]) for s in summary["slices"]] == [("scan", 1, 1), ("text", 0, 0)]
    assert [(f["field"], f["difference"], f["real"]) for f in summary["fields"]] == [("name", 0, 0), ("total", 0.5, 1)]
    assert (summary["partial_score"]["a"], summary["partial_score"]["difference"]) == (0.75, 0.25)
    assert summary["cost_per_reply"]["difference"] == pytest.approx(0.02)
    assert summary["latency_per_reply"] is None
    assert "+$0.020 (" not in repr(result), "a change that never varies has no range to show"
    assert "By field: 1 of 2 clearly changed" in shown(result)


def test_what_a_side_did_not_report_is_unknown(provider):
    provider.script = lambda call: "yes"
    run = ek.run(quiz(2), provider.model())
    silent = dict.fromkeys(("endpoint", "time", "sampling", "budget", "system_prompt", "retries", "graders"))
    model = {"name": run.record["model"]["name"], "kind": "imported"}
    record = run.record | silent | {"model": model, "harness": {"prompt": None, "attempts": 1}}
    result = ek.compare(run, Run(replace(state_of(run).stored, record=record)))
    assert result.inputs["same"].tolist() == [True, pd.NA, pd.NA, True, pd.NA]
    assert "not fully reported: the model settings, way of asking and grader." in result.verdict
    assert "all five" not in result.verdict
    assert "not reported" in shown(result)


def test_a_setting_that_only_one_side_reports_is_not_the_same():
    result = ek.compare(scripted_run("1", settings=REPORTED), scripted_run("1", settings=REPORTED | {"top_p": 0.5}))
    assert result.inputs.loc["decoding", "same"] is pd.NA


def test_another_tools_log_is_compared_with_its_regrading(reference):
    imported = ek.load_run(reference / "logs/inspect/arc_qwen.json")
    result = ek.compare(imported, imported.regrade([lambda reply, case: True]))
    assert (differing(result), len(result.gained)) == (["grader"], 2)
    assert "the very same replies" in shown(result)
    assert ek.rank([imported, ek.load_run(ek.history()["path"][0])]).table["passed"].tolist() == [3, 1]


def test_a_run_can_be_named_by_its_id_in_the_history():
    scripted_run("10", "old"), scripted_run("11", "new")
    ids = ek.history()["run"]
    assert ek.compare(*ids).gained == ["c2"]
    assert ek.rank(ids).table["passed"].tolist() == [2, 1]


def test_what_cannot_be_compared_is_explained():
    run = scripted_run("11")
    with pytest.raises(ek.EvalkitError, match=r"no result to compare\. Every call failed"):
        ek.compare(run, scripted_run("ee", "down"))
    with pytest.raises(ek.EvalkitError, match=r"still to grade.*ek\.rank"):
        ek.compare(run, scripted_run("11", graders=[]))
    with pytest.raises(ek.EvalkitError, match="takes runs"):
        ek.compare(run, run.score)


def test_exports_keep_text_as_text_and_holdouts_private(tmp_path):
    cases = [
        {"id": "<i>1</i>", "input": "<script>x()</script>", "expected": "yes", "old": "no", "new": "yes"},
        {
            "id": "2",
            "input": "private question",
            "expected": "yes",
            "old": "private slip",
            "new": "yes",
            "holdout": True,
        },
    ]
    for holdout in (False, True):
        result = ek.compare(*(ek.run(quiz(cases=cases), ek.Recorded(name), holdout=holdout) for name in ("old", "new")))
        page, text, data = (result.export(f"out.{kind}").read_text(encoding="utf-8") for kind in ("html", "md", "json"))
        assert "<script" not in page
        assert "<i>" not in text
        assert "private" not in page + text + data
        assert json.loads(data)["gained"] == result.gained
    assert result._repr_mimebundle_()[MIME_TYPE]["difference"] == 1
    with pytest.raises(ek.EvalkitError, match=r"\.html, \.md or \.json"):
        result.export("out.pdf")


def test_the_command_fails_only_on_a_real_regression(tmp_path):
    strong, weak, close = (scripted_run(*pair) for pair in ((STRONG, "a"), (WEAK, "b"), ("0" + STRONG[1:], "c")))

    def command(*arguments):
        return CliRunner().invoke(main, ["compare", *map(str, arguments)])

    regression = command(strong.path, weak.path.name, "--json", "-o", "gate.md")
    assert (regression.exit_code, json.loads(regression.stdout)["difference"]) == (1, -0.5)
    assert "did better" in (tmp_path / "gate.md").read_text(encoding="utf-8")
    noise = command(strong.path, close.path)
    assert noise.exit_code == command(weak.path, strong.path).exit_code == 0
    assert noise.stdout.strip().endswith(ek.compare(strong, close).verdict)
    assert command(strong.path, "missing").exit_code == 2


def test_gsm8k_through_the_number_grader(reference):
    lines = (reference / "gsm8k/example_model_solutions.jsonl").read_text(encoding="utf-8").splitlines()
    models = ("6b_verification", "175b_finetuning")
    cases = [
        {"input": problem["question"], "expected": problem["ground_truth"].rpartition("A: ")[2]}
        | {model: problem[model]["solution"] for model in models}
        for problem in map(json.loads, lines)
    ]
    result = ek.compare(*(ek.run(quiz(cases=cases, graders=["number"]), ek.Recorded(model)) for model in models))
    assert (len(result.lost), len(result.gained), round(result.p_value, 5), result.winner) == (209, 152, 0.00315, "a")
    assert "unsure" not in result.verdict


def test_the_output_states_its_figures_as_data_and_is_drawn_again_alike():
    runs = [scripted_run("1100e", "old"), scripted_run("10111", "new")]
    result = ek.compare(*runs)
    data = result._data()
    assert (data["cases"], data["gained"], data["lost"], data["same_inputs"]["model"]) == (5, 3, 1, False)
    assert [(side["passed"], side["errors"]) for side in data["sides"]] == [(2, 1), (4, 0)]
    assert redrawn(result, runs) == result._repr_mimebundle_()
