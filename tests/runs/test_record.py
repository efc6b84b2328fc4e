import json
from datetime import datetime

import pytest

import evalkit as ek
from tests.support.jobs import echo_workload, numbered_cases, prompts
from tests.support.provider import Answer


def test_all_eleven_values_are_recorded_with_no_set_up(provider):
    provider.script = lambda call: Answer(call.prompt, model="v2" if call.prompt == "word0" else "v1")
    workload = echo_workload(system="Repeat it.", examples=[("hi", "hi")], objective="Echo words.")
    run = ek.run(workload, provider.model(temperature=0, max_tokens=30, price=(1, 1)), attempts=2, concurrency=3)
    record = json.loads((run.path / "record.json").read_text(encoding="utf-8"))
    assert record == run.record
    assert (record["format"], record["complete"], record["objective"], record["run_by"]) == (
        1,
        True,
        "Echo words.",
        None,
    )
    assert (record["model"]["name"], sorted(record["model"]["served"])) == ("openai/test-model", ["v1", "v2"])
    assert record["endpoint"] == {"provider": "openai", "address": f"{provider.url}/v1"}
    start, end = (datetime.fromisoformat(record["time"][edge]) for edge in ("start", "end"))
    assert (start < end, start.utcoffset().seconds) == (True, 0)
    assert (record["sampling"]["top_p"], record["sampling"]["sent"]["temperature"]) == ("provider default", 0)
    assert (record["budget"]["max_tokens"], record["budget"]["sent"]) == (30, {"max_tokens": 30})
    assert (record["system_prompt"]["text"], record["system_prompt"]["hash"][:7]) == ("Repeat it.", "sha256:")
    harness = record["harness"]
    assert (harness["prompt"], harness["attempts"], harness["examples"][0]["input"]) == ("{{ input }}", 2, "hi")
    assert harness["evalkit"][0].isdigit() and harness["litellm"][0].isdigit()
    assert record["retries"] == {"retries": 3, "timeout_s": 300, "concurrency": 3, "made": 0}
    assert (record["task_set"]["version"], record["task_set"]["count"]) == (workload.cases.version, 20)
    assert record["graders"][0]["name"] == "exact"
    assert (record["usage"]["input_tokens"], record["usage"]["cost_usd"]) == (200, pytest.approx(0.00024))
    assert [line["passed"] for line in record["slices"]["half"]] == [20, 20]
    assert any("More than one model version" in sentence for sentence in record["deviations"])


def test_one_reply_without_usage_makes_the_totals_unknown(provider):
    provider.script = lambda call: Answer(call.prompt, usage=call.prompt != "word0")
    run = ek.run(echo_workload(), provider.model(price=(1, 1)))
    assert (run.record["usage"]["input_tokens"], run.record["usage"]["cost_usd"]) == (None, None)
    assert "Cost unknown" in repr(run)


def test_retry_settings_that_no_call_used_do_not_enter_the_record(provider):
    first = ek.run(echo_workload(), provider.model(timeout=50), concurrency=2).record["retries"]
    again = ek.run(echo_workload(objective="Reworded."), provider.model(timeout=9)).record
    assert (again["retries"], again["objective"]) == (first, "Reworded.")


def test_run_by_is_the_name_the_user_chose(monkeypatch):
    monkeypatch.setenv("EVALKIT_USER", "Support analytics")
    assert ek.run(echo_workload(), ek.Recorded("half")).record["run_by"] == "Support analytics"


def test_held_out_cases_stay_out_of_ordinary_runs_and_each_look_is_counted(provider):
    cases = [case | {"holdout": "yes" if number < 3 else ""} for number, case in enumerate(numbered_cases(9))]
    cases[0] |= {"input": "private question", "expected": "private answer"}
    ordinary = ek.run(echo_workload(cases, graders="label"), provider.model())
    assert (ordinary.score.cases, "3 held-out cases" in repr(ordinary)) == (6, True)
    assert not any(b"private" in file.read_bytes() for file in ordinary.path.iterdir())
    looks = [ek.run(echo_workload(cases), provider.model(), holdout=True, draw=draw) for draw in (1, 1, 2)]
    assert [run.record["task_set"]["holdout_runs"] for run in looks] == [1, 1, 2]
    assert prompts(provider.calls[6:9]) == ["private question", "word1", "word2"]


def test_the_record_says_when_criteria_changed_after_results_were_seen():
    def changed(rate, column):
        run = ek.run(echo_workload(criteria=[ek.Criterion(min_pass_rate=rate)]), ek.Recorded(column))
        return any("criteria were changed" in sentence for sentence in run.record["deviations"])

    assert [changed(0.9, "half"), changed(0.9, "input")] == [False, False]
    assert [changed(0.1, "half"), changed(0.1, "expected"), changed(0.9, "half")] == [True, True, False]
