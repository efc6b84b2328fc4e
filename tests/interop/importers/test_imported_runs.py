"""An imported run works wherever one of evalkit's own does, and carries nothing private."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import evalkit as ek
from evalkit.api.result import state_of
from evalkit.runs.stored import to_files
from tests.support import peers
from tests.support.foreign import helm_files, inspect_log, lm_eval_files, save, save_all, swe_bench_report

OPENERS = {
    "inspect": lambda: ek.load_run(peers.LOGS / "inspect.json"),
    "promptfoo": lambda: ek.load_run(peers.LOGS / "promptfoo.json", id="tickets-2"),
    "lm-eval": lambda: ek.load_run(save_all("out", lm_eval_files())),
    "helm": lambda: ek.load_run(save_all("out", helm_files())),
    "swe-bench": lambda: ek.load_run(save("report.json", swe_bench_report())),
}


@pytest.mark.parametrize("tool", OPENERS)
def test_it_is_shown_marked_regraded_compared_exported_and_verified(tool):
    run = OPENERS[tool]()
    before = run.score.passed
    assert ("not reported" in run._repr_mimebundle_()["text/html"]) == (tool != "inspect")
    assert run.record["workload"] in repr(run.review())
    assert run.slices("cause")["total"].sum() == run.score.total

    failed = run.results.query("outcome == 'fail'").case_id.iloc[0]
    run.mark(failed, True, by="Ana")
    marked = OPENERS[tool]().score.passed
    assert marked > before

    for ending in ("html", "json", "md", "csv", "xlsx"):
        assert run.export(f"export.{ending}").stat().st_size
    bundle = run.export("export.zip")
    assert ek.verify(bundle).ok
    assert ek.load_run(bundle).score.passed == marked

    regraded = run.regrade([lambda reply, case: True])
    assert "wrong" not in regraded.results.cause.tolist()
    assert regraded.record["model"]["name"] == run.record["model"]["name"]
    assert "Imported from" in repr(regraded)
    assert ek.compare(run, regraded).lost == []
    assert len(ek.history()) == 1


def test_two_logs_of_one_task_are_paired_and_silence_is_not_sameness():
    first = ek.load_run(save("a.json", swe_bench_report()))
    second = ek.load_run(save("b.json", swe_bench_report(resolved=(1, 3, 4), unresolved=(2,), empty=())))
    comparison = ek.compare(first, second)
    assert (comparison.gained, comparison.lost) == (["acme__shop-3", "acme__shop-4"], ["acme__shop-2"])
    assert comparison.inputs["same"]["task_set"]
    assert comparison.inputs["same"]["model"] is pd.NA
    assert comparison.inputs["same"]["decoding"] is pd.NA


def test_two_tools_and_evalkit_are_compared_on_the_same_cases():
    cases = [{"id": t["id"], "input": t["text"], "expected": t["team"], "bot": t["team"]} for t in peers.TICKETS]
    own = ek.run(ek.Workload("tickets", cases=cases, graders=["exact"]), ek.Recorded("bot"))
    assert ek.compare(OPENERS["inspect"](), OPENERS["promptfoo"]()).difference == 0
    assert ek.compare(OPENERS["inspect"](), own).gained == ["t2", "t4"]


def test_a_grade_outlasts_a_new_name_for_the_file_and_stays_with_its_own_log():
    ek.load_run(save("a.json", swe_bench_report())).mark("acme__shop-3", True)
    assert ek.load_run(shutil.move("a.json", "moved.json")).score.passed == 3
    assert ek.load_run(save("b.json", swe_bench_report(resolved=(1,), unresolved=(2, 3)))).score.passed == 1


def test_opening_a_log_writes_nothing():
    save("log.json", inspect_log())
    repr(ek.load_run("log.json"))
    assert [path.name for path in Path().iterdir()] == ["log.json"]


def everything_in(run):
    return b"".join(to_files(state_of(run).stored).values()).decode()


@pytest.mark.parametrize("home", ["/home/mira", "/Users/mira", "C:\\Users\\mira k", "/mnt/home/mira"])
def test_no_key_home_or_host_comes_out_of_an_inspect_log(home):
    log = inspect_log(
        model=f"hf/{home}/checkpoint",
        model_base_url="https://mira:pw-55512345@gpu7.example.test:8443/v1?api-key=q-99887766",
        model_args={"api_key": "plain-12345678", "default_headers": {"Authorization": "Bearer tok-87654321"}},
        task_args={"data": f"{home}/sums.csv", "hf_token": "shortone", "judge": "http://judge.example.test/v1"},
        dataset={"location": f"{home}/sums.csv"},
    )
    first, second, _ = log["samples"]
    first["output"]["choices"][0]["message"]["content"] = f"plain-12345678 is in {home}/.env; also {peers.KEY}"
    second |= {"scores": {}, "error": {"message": "gpu7.example.test refused tok-87654321 (host='other.example.test')"}}
    run = ek.load_run(save("log.json", log))
    text = everything_in(run)
    for private in ("mira", "55512345", "99887766", "12345678 ", "87654321", "shortone", "example.test", peers.KEY):
        assert private not in text
    assert run.record["task_set"]["source"] == "sums.csv"


def test_no_key_home_or_host_comes_out_of_lm_evals_arguments():
    arguments = "model=/home/mira/m,base_url=http://vllm:8000/v1,api_key=abc-123456789"
    run = ek.load_run(save_all("out", lm_eval_files(model="vllm", model_args=arguments)))
    assert run.record["model"]["name"] == "~/m"
    assert run.record["endpoint"]["provider"] == "vllm"
    assert not any(private in everything_in(run) for private in ("mira", "8000", "abc-123"))


def test_a_provider_named_by_its_address_loses_it():
    text = (peers.LOGS / "promptfoo.json").read_text(encoding="utf-8")
    address = "https://bot.example.test/chat?token=abc"
    run = ek.load_run(save("out.json", json.loads(text.replace("openai:chat:router", address))), id="tickets-1")
    assert "example" not in everything_in(run)
    assert run.record["model"]["name"] == "https://[host hidden]/chat"


def test_cases_about_paths_and_addresses_are_kept_as_they_are():
    log = inspect_log(task_args={"sort_key": "line_2026"}, model_args={"api_key": "not-needed"})
    text = "Copy line_2026 of /home/user/a.txt to https://example.test/?key=blue; task-sk-1 is not-needed."
    log["samples"][0]["input"] = text
    assert ek.load_run(save("log.json", log)).results.input[0] == text


def test_the_sample_log_is_of_the_sample_tickets_and_its_grader_is_lenient():
    run = ek.load_run(peers.DATA / "heron_tickets.eval")
    assert run.record["task_set"]["version"] == ek.load_cases(peers.DATA / "tickets.csv").version
    assert (run.score.passed, run.regrade(["label"]).score.passed) == (18, 13)
