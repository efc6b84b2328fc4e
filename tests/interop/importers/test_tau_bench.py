import json
from pathlib import Path

import pytest

import evalkit as ek
from tests.support.scripted import card_of

TASK = {"instruction": "You want to cancel R1.", "actions": [{"name": "cancel", "kwargs": {"id": "R1"}}], "outputs": []}
CALL = {"id": "c", "type": "function", "function": {"name": "cancel", "arguments": '{"id": "R1"}'}}
TALK = [
    {"role": "system", "content": "Policy."},
    {"role": "user", "content": "Cancel R1."},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "c", "name": "cancel", "content": "Error: not found"},
    {"role": "assistant", "content": "It did not work."},
]


def test_a_crash_a_failure_and_an_unfinished_trial_stay_apart():
    results = [
        {"trial": 0, "info": {"error": "RateLimitError"}, "traj": []},
        {"trial": 1, "info": {"task": TASK, "reward_info": {"info": {"r_actions": 0.0}}}, "traj": TALK},
        {"trial": 2, "info": {"task": TASK, "reward_info": None}, "traj": TALK},
    ]
    Path("results.json").write_text(json.dumps([{"task_id": 7, "reward": 0.0} | r for r in results]), encoding="utf-8")
    run = ek.load_run("results.json")
    assert run.results.cause.tolist() == ["app_error", "wrong", "step_limit"]
    assert (run.results.input[0], run.results.reply[1]) == ("You want to cancel R1.", "It did not work.")
    assert run.record["system_prompt"]["text"] == "Policy."
    assert card_of(run)["sections"]["agent"]["tool_errors"] == 2


def test_the_published_figures(reference):
    run = ek.load_run(reference / "tau-bench" / "gpt-4o-airline.json.gz")
    outcomes = [(rows.outcome == "pass").tolist() for _, rows in run.results.groupby("case_id")]
    assert (run.score.cases, run.score.attempts) == (50, 4)
    assert [ek.stats.pass_hat_k(outcomes, k).value for k in (1, 2, 3, 4)] == pytest.approx(
        [0.42, 0.273, 0.22, 0.2], abs=5e-4
    )
    section = card_of(run)["sections"]["agent"]
    assert section["tool_calls"] == 1164
    assert section["per_success"]["cost_usd"] is None
