"""Every prompt on every model."""

import asyncio
import json
import signal
import threading
from pathlib import Path

import pytest
from click.testing import CliRunner

import evalkit as ek
from evalkit.api.workload_settings import spec_of
from evalkit.cli import main
from evalkit.progress.batch import Batch
from evalkit.workload.configuration import load_configuration
from evalkit.workload.editing import update_workload_file
from tests.support.provider import Answer, Fault
from tests.support.scripted import numbered_cases, redrawn

pytestmark = pytest.mark.slow

PROMPTS = {"bare": "{{ input }}", "kind": "Please: {{ input }}", "stern": {"system": "Be brief."}}


@pytest.fixture
def quiz():
    return ek.Workload("quiz", cases=numbered_cases(4), graders=["exact"])


@pytest.fixture
def models(provider):
    provider.script = lambda call: "yes" if "Please" in call.prompt else "no"
    return [provider.model(name=f"openai/{name}", price=(1000, 1000), max_tokens=5) for name in ("one", "two")]


def write_file(provider, **keys):
    models = [provider.settings(name=f"openai/{name}", price=[1000, 1000], max_tokens=5) for name in ("one", "two")]
    base = {"cases": numbered_cases(4), "graders": ["exact"], "prompts": PROMPTS, "models": models}
    update_workload_file(Path("quiz.yaml"), base | keys)
    return Path("quiz.yaml")


def batch_of(path):
    setup = load_configuration(path)
    return Batch(setup.workload, setup.models)


def test_every_prompt_runs_on_every_model_once(quiz, models, provider):
    ranking = ek.run_all(quiz, models, prompts=PROMPTS)
    assert [run.score.passed for run in ranking.runs] == [0, 4, 0] * 2
    assert sorted(zip(ranking.table["model"], ranking.table["prompt"], ranking.table["passed"], strict=True)) == [
        (f"openai/{model}", prompt, 4 * (prompt == "kind")) for model in ("one", "two") for prompt in PROMPTS
    ]
    assert sum(call.messages[0]["content"] == "Be brief." for call in provider.calls) == 8
    assert [run.path.name for run in ek.run_all(quiz, models, prompts=PROMPTS).runs] == [
        run.path.name for run in ranking.runs
    ]
    assert ek.run(quiz, models[0]).path == ranking.runs[0].path
    assert len(provider.calls) == 24


def test_one_prompt_on_one_model_is_a_ranking_too(quiz, models):
    ranking = ek.run_all(quiz, models[0])
    assert len(ranking.table) == 1
    assert "0 of 4" in ranking.verdict
    assert ranking.export("one.html").exists()


def test_the_prompts_of_a_model_share_its_limit_and_models_run_side_by_side(quiz, models, provider):
    busy, most = {"one": 0, "two": 0}, []

    async def script(call):
        busy[call.body["model"]] += 1
        most.append(dict(busy))
        await asyncio.sleep(0.1)
        busy[call.body["model"]] -= 1
        return "yes"

    provider.script = script
    ek.run_all(quiz, models, prompts=PROMPTS, concurrency=2)
    assert max(max(seen.values()) for seen in most) == 2
    assert any(all(seen.values()) for seen in most)


def test_a_model_with_a_bad_key_does_not_stop_the_others(quiz, models, provider, capsys):
    provider.script = lambda call: Fault(401, "Incorrect API key") if call.body["model"] == "one" else "yes"
    ranking = ek.run_all(quiz, models, prompts=PROMPTS)
    assert [run.score.passed for run in ranking.runs] == [4, 4, 4]
    assert "Not ranked, since it could not finish: openai/one." in ranking.verdict
    assert capsys.readouterr().err.count("openai/one could not finish") == 1
    assert "could not finish: openai/one" in redrawn(ranking, ranking.runs)["text/html"]
    with pytest.raises(ek.EvalkitError, match="key"):
        ek.run_all(quiz, models[:1], prompts=PROMPTS)


def test_the_cap_is_over_the_whole_and_on_the_command_line_for_each_model(quiz, models, provider):
    provider.script = lambda call: Answer("yes", input_tokens=5, output_tokens=5)
    ek.run_all(quiz, models, prompts=PROMPTS, max_cost=0.11, runs_dir="whole")
    whole = len(provider.calls)
    assert 0 < whole * 0.01 <= 0.11
    result = CliRunner().invoke(main, ["run", str(write_file(provider)), "--max-cost", "0.11"])
    each = [sum(call.body["model"] == name for call in provider.calls[whole:]) for name in ("one", "two")]
    assert result.exit_code == 2
    assert max(each) * 0.01 <= 0.11 < sum(each) * 0.01


def test_a_request_that_two_prompts_share_is_paid_for_once(models, provider):
    cases = numbered_cases(3, hint=["", "", "Think."])
    workload = ek.Workload("quiz", cases=cases, graders=["exact"])
    prompts = {"bare": "{{ input }}", "copy": "{{ input }}", "hinted": "{{ input }}{{ hint }}"}
    assert sorted(ek.run_all(workload, models[:1], prompts=prompts).table["prompt"]) == ["bare", "hinted"]
    assert len(provider.calls) == 4


def test_a_reply_that_several_runs_share_gets_one_verdict(models, provider):
    async def script(call):
        await asyncio.sleep(0.05)
        return '{"reason": "Fine.", "verdict": "pass"}' if call.body["model"] == "judge" else "same"

    provider.script = script
    judge = ek.graders.Judge(provider.model(name="openai/judge"), rubric="It is fine.")
    workload = ek.Workload("quiz", cases=numbered_cases(2), graders=[judge])
    assert [line.calls for line in Batch(spec_of(workload), models).forecast().lines] == [2, 4, 2]
    ranking = ek.run_all(workload, models, prompts=PROMPTS)
    assert [run.score.passed for run in ranking.runs] == [2] * 6
    assert sum(call.body["model"] == "judge" for call in provider.calls) == 2
    assert Batch(spec_of(workload), models).forecast().calls == 0


def test_the_forecast_counts_a_judge_only_for_the_cases_that_name_it(provider):
    rows = [case | {"by": "judge" if at == 0 else "exact"} for at, case in enumerate(numbered_cases(4))]
    judge = ek.graders.Judge(provider.model(name="openai/judge"), rubric="It is fine.")
    workload = ek.Workload("quiz", cases=ek.load_cases(rows, columns={"grader": "by"}), graders=[judge])
    lines = Batch(spec_of(workload), [provider.model()]).forecast().lines
    assert [(line.role, line.calls) for line in lines] == [("model", 4), ("judge", 1)]


def test_the_forecast_counts_only_new_calls_and_learns_how_long_replies_are(models, provider):
    path = write_file(provider, prompts={"bare": "{{ input }}"})
    first = batch_of(path).forecast()
    assert (first.calls, first.stored, first.likely_usd) == (8, 0, None)
    assert first.most_usd - first.least_usd == pytest.approx(8 * 5 * 0.001)
    assert not Path("runs").exists()
    ek.setup(path).run()
    later = batch_of(write_file(provider)).forecast()
    assert (later.calls, later.stored) == (16, 8)
    assert later.likely_usd - later.least_usd == pytest.approx(16 * 1 * 0.001)
    assert later.sentence.startswith("16 new calls, likely to cost about $")


def test_stored_runs_come_back_with_no_call_even_after_a_correction(models, provider):
    ek.setup(write_file(provider)).run()
    corrected = [case | {"expected": "no"} for case in numbered_cases(4)]
    batch = batch_of(write_file(provider, cases=corrected, prompts=PROMPTS | {"new": "Now: {{ input }}"}))
    batch.load()
    assert [column.state for column in batch.columns] == ["done", "done", "done", "not run"] * 2
    assert [stored.record["score"]["passed"] for _, stored in batch.finished] == [4, 0, 4] * 2
    assert len(provider.calls) == 24


def test_a_run_with_an_error_outlives_a_correction_with_no_call(provider):
    provider.script = lambda call: Fault(400) if "Question 4" in call.prompt else "no"
    ek.setup(write_file(provider, prompts={"bare": "{{ input }}"})).run()
    batch = batch_of(write_file(provider, prompts={"bare": "{{ input }}"}))
    batch.load()
    assert [stored.record["score"]["outcomes"]["error"] for _, stored in batch.finished] == [1, 1]
    corrected = [case | {"expected": "no"} for case in numbered_cases(4)]
    batch = batch_of(write_file(provider, prompts={"bare": "{{ input }}"}, cases=corrected))
    batch.load()
    assert [(column.state, len(stored.grades)) for column, stored in batch.finished] == [("unfinished", 3)] * 2
    assert (len(provider.calls), batch.forecast().calls) == (8, 2)


def test_an_interrupt_stops_every_run_and_keeps_the_replies_in_flight(quiz, models, provider):
    async def script(call):
        if call.number == 2:
            signal.raise_signal(signal.SIGINT)
        await asyncio.sleep(0.5)
        return "yes"

    provider.script = script
    with pytest.raises(KeyboardInterrupt, match="of 24 replies saved so far"):
        ek.run_all(quiz, models, prompts=PROMPTS, concurrency=1)
    assert len(provider.calls) < 8
    assert all(ek.history()["total"] > 0)
    provider.script = lambda call: "yes"
    ek.run_all(quiz, models, prompts=PROMPTS)
    assert len(provider.calls) == 24


def test_replies_can_be_read_as_they_arrive_and_stop_keeps_them(models, provider):
    held = threading.Event()

    def script(call):
        if "Question 4" in call.prompt:
            held.set()
            return Fault("hang")
        return "yes"

    provider.script = script
    batch = batch_of(write_file(provider, prompts={"bare": "{{ input }}"}))
    batch.start()
    assert held.wait(60)
    while batch.progress.done < 6:
        assert not batch.wait(0.02)
    assert [len(column.stored.grades) for column in batch.columns] == [3, 3]
    batch.stop()
    batch.stop()
    assert batch.wait(30)
    assert [column.state for column in batch.columns] == ["stopped", "stopped"]
    assert batch_of(Path("quiz.yaml")).forecast().calls == 2


def test_the_form_the_function_and_the_command_make_the_same_runs(models, provider):
    own = {"prompt": "Please: {{ input }}", "examples": [{"input": "Ready?", "expected": "yes"}]}
    prompts = {"stern": {"system": "Be brief."}, "shown": own, "old": {"prompt": "{{ gone }}", "hidden": True}}
    form = ek.setup(write_file(provider, prompts=prompts))
    ids = [run.path.name for run in form.run().runs]
    assert list(form.prompts) == ["stern", "shown"]
    assert [run.path.name for run in ek.run_all(form.workload, form.models, prompts=form.prompts).runs] == ids
    result = CliRunner().invoke(main, ["run", "quiz.yaml", "--json"])
    assert [run["id"] for run in json.loads(result.stdout)["runs"]] == ids
    assert (result.exit_code, len(provider.calls)) == (0, 16)


def test_the_command_reports_the_models_that_finished_and_exits_2(provider):
    provider.script = lambda call: Fault(401, "Incorrect API key") if call.body["model"] == "one" else "yes"
    result = CliRunner().invoke(main, ["run", str(write_file(provider)), "--json"])
    data = json.loads(result.stdout)
    assert (result.exit_code, len(data["runs"]), data["failures"][0]["model"]) == (2, 3, "openai/one")
    assert "Error: openai/one could not finish." in result.stderr


@pytest.mark.parametrize(
    ("prompts", "advice"),
    [
        (["{{ input }}"], "give each prompt a name"),
        ({"a": {"promt": "x"}}, "Did you mean 'prompt'"),
        ({"a": "{{ input }}", "b": "{{ inptu }}"}, "In the prompt 'b'"),
        ({"a": {"hidden": True}}, "Every prompt is hidden"),
        ({"a": None}, "must be text"),
        ({"a": {"system": ["x"]}}, "'system' must be text"),
        ({" ": "x"}, "empty name"),
        ({"a": "x", "a ": "y"}, "Two prompts are called 'a'"),
        ({"a": {"examples": "lost.csv"}}, "examples of the prompt 'a'"),
    ],
)
def test_bad_prompts_are_refused_before_any_call(quiz, models, provider, prompts, advice):
    with pytest.raises(ek.EvalkitError, match=advice):
        ek.run_all(quiz, models, prompts=prompts)
    assert not provider.calls
