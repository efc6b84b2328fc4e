"""What each reader takes from its tool's files."""

import json
from pathlib import Path

import pytest

import evalkit as ek
from evalkit.api.result import state_of
from tests.support import peers
from tests.support.evidence import zipped
from tests.support.foreign import (
    STAMP,
    eval_members,
    helm_files,
    inspect_log,
    lm_eval_files,
    save,
    save_all,
    swe_bench_report,
    zstandard_zip,
)
from tests.support.scripted import card_of

ROUTED = [("t1", "pass"), ("t2", "fail"), ("t3", "pass"), ("t4", "error")]
SAMPLES = f"samples_sums_{STAMP}.jsonl"


def outcomes(run):
    return run.results["outcome"].tolist()


def check_routing(run, tickets=4):
    """Whichever tool asked, this is what tests.support.peers.route answers."""
    results = run.results
    rows = [(name, attempt, outcome) for name, outcome in ROUTED[:tickets] for attempt in (1, 2)]
    assert list(zip(results.case_id, results.attempt, results.outcome, strict=True)) == rows
    second = results.iloc[2]
    assert (second.input, second.expected, second.reply) == ("Zoë kann sich nicht anmelden.", "account", "billing")
    assert (second.language, second.input_tokens, second.output_tokens) == ("de", 30, 2)
    assert results.input[0] == peers.TICKETS[0]["text"]
    assert results.cost_usd.isna().all()
    assert (run.record["sampling"], run.record["budget"]) == ({"temperature": 0.2}, {"max_tokens": 16})
    assert peers.KEY not in results.to_csv()
    assert "127.0.0.1" not in json.dumps(run.record)


def check_inspect(run, tickets=4):
    check_routing(run, tickets)
    assert run.record["system_prompt"]["text"] == "You route tickets."
    assert run.record["model"]["served"] == ["router-2026-01"]
    agent = state_of(run).stored.replies["t3", 1]
    assert agent["tool_calls"] == [{"name": "find_order", "arguments": {"number": "417"}}]
    assert [turn["role"] for turn in agent["messages"]] == ["assistant", "tool", "assistant"]
    assert agent["output_tokens"] == 3


def check_promptfoo(path):
    plain, chat = (ek.load_run(path, id=f"tickets-{number}") for number in (1, 2))
    check_routing(plain)
    check_routing(chat)
    assert plain.record["harness"]["prompt"] == "Which team?\n{{text}}"
    assert [run.record["system_prompt"]["text"] for run in (plain, chat)] == [None, "You route tickets."]
    assert plain.results.reason[2] == 'Expected output "billing" to equal "account"'
    assert ek.compare(plain, chat).inputs["same"][["task_set", "harness"]].tolist() == [True, False]


def test_logs_that_inspect_wrote():
    check_inspect(ek.load_run(peers.LOGS / "inspect.eval"), tickets=3)
    run = ek.load_run(peers.LOGS / "inspect.json")
    check_inspect(run)
    assert run.score.value == 0.5
    assert "own figure for match is 0.6667" in repr(run)
    assert "was rejected" in run.results.reason[7]


def test_output_that_promptfoo_wrote():
    check_promptfoo(peers.LOGS / "promptfoo.json")
    with pytest.raises(ek.EvalkitError, match="several runs"):
        ek.load_run(peers.LOGS / "promptfoo.json")


@pytest.mark.parametrize("log_format", ["eval", "json"])
def test_the_installed_inspect(provider, tmp_path, log_format):
    check_inspect(ek.load_run(peers.run_inspect(provider, tmp_path, log_format)))


def test_the_installed_promptfoo(provider, tmp_path):
    check_promptfoo(peers.run_promptfoo(provider, tmp_path))


@pytest.mark.parametrize(
    ("name", "passed", "total"),
    [("inspect/arc_qwen.json", 1, 3), ("inspect/pubmedqa_gpt4o_mini.json", 2, 2), ("helm", 1, 10), ("lm-eval", 0, 10)],
)
def test_the_reference_logs(reference, name, passed, total):
    run = ek.load_run(reference / "logs" / name)
    assert (run.score.passed, run.score.total) == (passed, total)
    assert run.record["imported"]["partial"] == (name == "lm-eval")
    assert ("partial: it holds 10 of the 5,000" in repr(run)) == (name == "lm-eval")
    assert ek.verify(run.export("run.zip")).ok


def test_the_reference_helm_run_by_split_and_regraded(reference):
    run = ek.load_run(reference / "logs" / "helm")
    splits = run.slices("split").set_index("slice")
    assert splits.loc[["test", "valid"], ["passed", "total"]].to_numpy().tolist() == [[1, 9], [0, 1]]
    assert outcomes(run.regrade([ek.graders.Choice()])) == outcomes(run)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (("C", "P", "N"), ["pass", "fail", "fail"]),
        ((True, "no", "1.0"), ["pass", "fail", "pass"]),
        ((1, 0.99, float("nan")), ["pass", "fail", "ungraded"]),
        (({"right": 1, "polite": 0}, {"right": 0, "polite": 1}, {}), ["pass", "fail", "ungraded"]),
        ((1, 4, 5), ["pending"] * 3),
        (("good", "bad", None), ["pending"] * 3),
    ],
)
def test_only_a_full_score_passes_and_other_scales_are_not_guessed(values, expected):
    assert outcomes(ek.load_run(save("log.json", inspect_log(values)))) == expected


def test_partial_credit_is_kept_and_mentioned():
    run = ek.load_run(save("log.json", inspect_log(("C", "P", "I"))))
    assert run.results.score.tolist() == [1, 0.5, 0]
    assert "1 reply had part of one" in repr(run)


@pytest.mark.parametrize("pack", [zipped, zstandard_zip])
def test_an_eval_file_whose_run_never_ended_is_partial(pack):
    log = inspect_log(dataset={"sample_ids": [1, 2, 3, 4]})
    del log["status"]
    members = eval_members(log)
    members["_journal/start.json"] = members.pop("header.json")
    Path("log.eval").write_bytes(pack(members))
    run = ek.load_run("log.eval")
    assert outcomes(run) == ["pass", "fail", "pass"]
    assert run.record["imported"]["partial"]
    assert "3 of the 4 cases" in repr(run)


def test_a_missing_epoch_leaves_no_score():
    log = inspect_log()
    log["samples"].append(log["samples"][0] | {"epoch": 2})
    run = ek.load_run(save("log.json", log))
    assert (run.score.value, run.complete, run.record["imported"]["partial"]) == (None, False, True)


def test_inspect_content_parts_attachments_and_limits():
    log = inspect_log()
    first, second, _ = log["samples"]
    parts = [{"type": "reasoning", "reasoning": "Hm."}, {"type": "text", "text": "attachment://a"}]
    first["output"]["choices"][0]["message"]["content"] = parts
    first |= {"attachments": {"a": "Four."}, "input": [{"role": "user", "content": [{"type": "image", "image": "x"}]}]}
    second["output"]["choices"][0]["stop_reason"] = "max_tokens"
    run = ek.load_run(save("log.json", log))
    assert (run.results.reply[0], state_of(run).stored.replies["1", 1]["reasoning"]) == ("Four.", "Hm.")
    assert run.results.input[0] == [{"role": "user", "content": "[image]"}]
    assert run.results.cause[1] == "cut_off"


def test_a_judge_on_the_same_model_adds_nothing_to_the_usage():
    log = inspect_log()
    call = {"event": "model", "model": "acme/m", "output": {"usage": {"input_tokens": 5, "output_tokens": 1}}}
    log["samples"][0]["events"] = [call, call, {"event": "span_begin", "type": "scorers"}, call]
    assert ek.load_run(save("log.json", log)).results.input_tokens[0] == 10


@pytest.mark.parametrize("name", ["", SAMPLES, f"results_{STAMP}.json"])
def test_lm_eval_by_folder_or_either_file_follows_its_first_filter(name):
    run = ek.load_run(save_all("out", lm_eval_files()) / name)
    assert outcomes(run) == ["pass", "fail", "pass"]
    assert "exact_match (flexible) 1.0" in run.results.reason[1]
    assert (run.record["model"]["name"], run.record["budget"]) == ("acme/m", {"max_tokens": 8})
    assert run.results.input[0] == "2 + 2?"


def test_lm_eval_samples_alone_name_no_model():
    run = ek.load_run(save(SAMPLES, lm_eval_files()[SAMPLES]))
    assert run.record["model"]["name"] is None
    assert "some cases may be missing" in repr(run)


def test_lm_eval_with_a_torn_line_is_partial():
    path = save_all("out", lm_eval_files()) / SAMPLES
    path.write_text("\n".join(path.read_text(encoding="utf-8").splitlines()[:3])[:-9], encoding="utf-8")
    run = ek.load_run("out")
    assert (run.score.total, run.record["imported"]["partial"]) == (2, True)


def test_lm_eval_with_no_number_in_its_first_line_grades_the_rest():
    first, *rest = lm_eval_files()[SAMPLES]
    run = ek.load_run(save(SAMPLES, [first | {"exact_match": float("nan")}, *rest]))
    assert outcomes(run) == ["ungraded", "fail", "pass"]


def test_lm_eval_multiple_choice_shows_the_likeliest_option():
    requests = {f"gen_args_{n}": {"arg_0": "2 + 2?", "arg_1": f" {option}"} for n, option in enumerate("104")}
    likelihoods = [["-3.5", "False"], ["-0.2", "True"], ["-1.0", "False"]]
    line = {"doc_id": 0, "doc": {"q": "2 + 2?"}, "target": "2", "arguments": requests, "filtered_resps": likelihoods}
    row = ek.load_run(save(SAMPLES, [line | {"acc": 0.0, "acc_norm": 1.0}])).results.iloc[0]
    assert (row.reply, row.expected, row.choices, row.outcome) == ("0", "4", ["1", "0", "4"], "fail")


def test_lm_eval_gives_a_run_per_task():
    files, more = lm_eval_files(), lm_eval_files("sums_hard", ("1", "1", "1"))
    results = more.pop(f"results_{STAMP}.json")
    files[f"results_{STAMP}.json"]["configs"] |= results["configs"]
    folder = save_all("out/acme__m", files | more).parent
    assert [ek.load_run(folder, id=task).score.passed for task in ("sums", "sums_hard")] == [2, 0]


def test_helm_keeps_errors_and_leaves_out_altered_copies():
    files = helm_files()
    states = files["scenario_state.json"]["request_states"]
    states[2]["result"] = {"success": False, "error": "Overloaded."}
    states.append(states[0] | {"instance": states[0]["instance"] | {"perturbation": {"name": "typos"}}})
    run = ek.load_run(save_all("run", files) / "run_spec.json")
    assert outcomes(run) == ["pass", "fail", "error"]
    assert run.results.expected.tolist() == ["A", "B", "C"]
    assert "1 request with altered input" in repr(run)


def test_helm_without_its_stats_awaits_grading():
    files = helm_files()
    del files["per_instance_stats.json"]
    run = ek.load_run(save_all("run", files))
    assert (run.score.value, run.record["graders"]) == (None, None)
    assert run.regrade(["choice"]).score.passed == 1


def test_promptfoo_tests_that_share_variables_or_assert_nothing():
    document = json.loads((peers.LOGS / "promptfoo.json").read_bytes())
    rows = [row for row in document["results"]["results"] if row["promptIdx"] == 0][:3]
    for row in rows:
        del row["testCase"]["description"]
    rows[2]["gradingResult"] = {"pass": True, "score": 1, "reason": "No assertions"}
    document["results"]["results"] = rows
    run = ek.load_run(save("out.json", document))
    assert outcomes(run) == ["pass", "pass", "ungraded"]
    assert run.results.case_id.is_unique
    assert "3 of the 8 results" in repr(run)


def test_swe_bench_keeps_errors_and_empty_patches_in_the_denominator():
    run = ek.load_run(save("report.json", swe_bench_report()))
    assert run.results.cause.fillna("").tolist() == ["", "", "wrong", "empty", "app_error"]
    assert (run.score.passed, run.score.total) == (2, 5)
    assert run.results.reply[0] == "[not reported]"
    assert run.slices("repository")["slice"].tolist() == ["acme/shop"]
    missing = [value["key"] for value in card_of(run)["values"] if not value["lines"]]
    assert missing == ["model", "endpoint", "time", "sampling", "budget", "system_prompt", "retries"]


def test_swe_bench_says_what_unsubmitted_issues_would_do():
    text = repr(ek.load_run(save("report.json", swe_bench_report(total=20))))
    assert "partial: it holds 5 of the 20" in text
    assert "gives 10%" in text


def test_a_folder_of_logs_says_which_it_could_not_read():
    save("logs/good.json", inspect_log())
    save("logs/settings.json", {"theme": "dark"})
    Path("logs/torn.eval").write_bytes(b"PK")
    assert "not readable as a run: torn.eval." in repr(ek.load_run("logs"))


@pytest.mark.parametrize("name", [f"mine_{STAMP}.json", "mine.json"])
def test_lm_eval_results_under_the_name_given_as_output_path(name):
    files = lm_eval_files()
    files[name] = files.pop(f"results_{STAMP}.json")
    run = ek.load_run(save_all("out", files) / name)
    assert (outcomes(run), run.record["model"]["name"]) == (["pass", "fail", "pass"], "acme/m")


def test_lm_eval_reads_a_list_of_targets_but_not_an_answer_that_looks_like_one():
    line = {"target": "['Paris', 'City of Light']", "resps": [["Paris"]], "filtered_resps": ["Paris"], "exact_match": 1}
    lines = [
        line | {"doc_id": 0, "doc": {"q": "France?"}},
        line | {"doc_id": 1, "doc": {"q": "f()?", "a": line["target"]}},
    ]
    run = ek.load_run(save(SAMPLES, lines))
    assert run.results.expected.tolist() == [["Paris", "City of Light"], line["target"]]
    assert outcomes(run.regrade(["exact"])) == ["pass", "fail"]


def test_swe_bench_counts_only_the_instances_that_it_was_asked_for():
    submitted = [f"acme__shop-{number}" for number in range(500)]
    report = {"total_instances": 1, "submitted_ids": submitted, "resolved_ids": submitted[:1], "unresolved_ids": []}
    run = ek.load_run(save("report.json", report))
    assert (run.score.passed, run.score.total) == (1, 1)
    assert "Left out 499 predictions" in repr(run)
