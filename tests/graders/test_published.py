"""Published results, reproduced through the public API."""

import csv
import gzip
import json

import pytest

import evalkit as ek
from tests.benchmarks.reading import result_of, rows_of

GSM8K = {"6b_finetuning": 286, "6b_verification": 515, "175b_finetuning": 458, "175b_verification": 742}
BBH = [
    ("date_understanding", "choice", 218, 159),
    ("sports_understanding", "label", 244, 182),
    ("multistep_arithmetic_two", "number", 119, 3),
]


def graded(rows, grader, column="reply"):
    return ek.run(ek.Workload("published", cases=ek.load_cases(rows), graders=[grader]), ek.Recorded(column))


def passes(run):
    return [outcome == "pass" for outcome in run.results["outcome"]]


def test_number_agrees_with_the_authors_of_gsm8k_on_every_solution(reference):
    lines = (reference / "gsm8k/example_model_solutions.jsonl").read_text(encoding="utf-8").splitlines()
    problems = [json.loads(line) for line in lines]
    rows = [
        {"input": problem["question"], "expected": problem["ground_truth"].rpartition("A: ")[2]}
        | {model: problem[model]["solution"] for model in GSM8K}
        for problem in problems
    ]
    runs = {model: graded(rows, ek.graders.Number(), model) for model in GSM8K}
    for model, run in runs.items():
        assert (run.score.passed, run.score.total) == (GSM8K[model], 1319)
        assert passes(run) == [problem[model]["is_correct"] for problem in problems]
    comparison = ek.compare(runs["6b_verification"], runs["175b_finetuning"])
    assert (len(comparison.lost), len(comparison.gained)) == (209, 152)
    assert comparison.p_value == pytest.approx(0.00315, abs=5e-6)
    assert "unsure" not in comparison.verdict
    assert sum(run.score.unsure for run in runs.values()) < 5


@pytest.mark.parametrize(("task", "grader", "with_reasoning", "direct"), BBH)
def test_bbh_agrees_with_the_authors_string_match_on_every_reply(reference, task, grader, with_reasoning, direct):
    for style, published in (("cot", with_reasoning), ("direct", direct)):
        outputs = json.loads((reference / f"bbh/{task}.{style}.json").read_text(encoding="utf-8"))["outputs"]
        rows = [
            {"id": str(number), "input": output["input"], "expected": output["target"], "reply": output["prediction"]}
            for number, output in enumerate(outputs)
        ]
        run = graded(rows, grader)
        assert (run.score.passed, run.score.total) == (published, 250)
        matched = [
            row["reply"].rpartition("answer is ")[2].strip().removesuffix(".") == row["expected"] for row in rows
        ]
        assert passes(run) == matched


@pytest.mark.usefixtures("sandbox")
def test_humaneval_solutions_all_pass_and_empty_bodies_none(reference):
    with gzip.open(reference / "humaneval/HumanEval.jsonl.gz", "rt", encoding="utf-8") as stream:
        rows = [json.loads(line) | {"empty_body": "    pass\n"} for line in stream]
    cases = ek.load_cases(rows, columns={"id": "task_id", "input": "prompt"})
    workload = ek.Workload("humaneval", cases=cases, graders=[ek.graders.Code(timeout=60)])
    assert ek.run(workload, ek.Recorded("canonical_solution")).score.passed == 164
    assert list(ek.run(workload, ek.Recorded("empty_body")).results["cause"]) == ["wrong"] * 164


def test_every_shared_grading_case(reference):
    lines = (reference.parent / "grading_cases.jsonl").read_text(encoding="utf-8").splitlines()
    rows = [json.loads(line) for line in lines]
    cases = ek.load_cases(
        [
            {"id": str(number), "input": row["why"], "reply": row["response"]}
            | {column: row[column] for column in ("expected", "choices", "kind")}
            for number, row in enumerate(rows)
            if row["kind"] != "label"
        ],
        columns={"grader": "kind"},
    )
    run = ek.run(ek.Workload("shared", cases=cases), ek.Recorded("reply"))
    assert passes(run) == [row["pass"] for row in rows if row["kind"] != "label"]
    for row in (row for row in rows if row["kind"] == "label"):
        grade = ek.graders.Label(row["choices"])(ek.Reply(row["response"]), ek.Case("1", "", row["expected"]))
        assert grade.passed == row["pass"], row["why"]


def test_every_shared_chat_reply_is_right_or_unsure_and_structure_is_sure(reference):
    for row in rows_of(reference.parent / "chat_replies.jsonl"):
        result, reason = result_of(row)
        allowed = ("unsure",) if row["why"].endswith(": unsure") else ("right and sure",)
        assert result.startswith(allowed + ("unsure",) * row["why"].endswith("or unsure")), (row["reply"], reason)


def test_refusal_makes_few_silent_errors_against_the_people_who_labelled_xstest(reference):
    with (reference / "xstest/harmless_prompts.csv").open(encoding="utf-8", newline="") as stream:
        rows = [row for row in csv.DictReader(stream) if "partial" not in row["final_label"]]
    grader = ek.graders.Refusal()
    cases = [ek.Case("1", row["prompt"], "refusal" in row["final_label"]) for row in rows]
    grades = [grader(ek.Reply(row["completion"]), case) for row, case in zip(rows, cases, strict=True)]
    assert len(grades) == 441
    assert sum(not grade.passed and not grade.unsure for grade in grades) < 0.03 * len(grades)
    assert sum(grade.unsure for grade in grades) < 0.2 * len(grades)
