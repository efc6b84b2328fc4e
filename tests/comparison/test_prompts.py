"""A prompt's name in every view, and what a ranking says once several have been tried."""

import json
import re
from pathlib import Path

import pytest

import evalkit as ek
from evalkit.api.workload_settings import spec_of
from evalkit.comparison.ranking.of_batch import batch_ranking
from evalkit.progress.batch import Batch
from tests.support.scripted import numbered_cases, redrawn

pytestmark = pytest.mark.slow

PROMPTS = {"bare": "{{ input }}", "kind <b>": "Please say: {{ input }}"}
BAR = [ek.Criterion(min_pass_rate=0.8)]


@pytest.fixture
def model(provider):
    provider.script = lambda call: "yes" if "Please" in call.prompt and "Secret hard" not in call.prompt else "no"
    return provider.model()


def quiz(held_out=(), size=8, **options):
    cases = [case | {"holdout": False} for case in numbered_cases(size)]
    cases += [{"id": f"h{n}", "input": text, "expected": "yes", "holdout": True} for n, text in enumerate(held_out)]
    return ek.Workload("quiz", cases=cases, **{"graders": ["exact"]} | options)


def secrets(kind, size=6):
    return [f"Secret {kind} matter number {number}?" for number in range(size)]


def html(view):
    return view._repr_mimebundle_()["text/html"]


def confirm(workload, model):
    return ek.run_all(workload, model, prompts={"kind <b>": PROMPTS["kind <b>"]}, holdout=True).runs[0]


def test_a_name_follows_its_prompt_with_its_text_and_diff(model):
    ranking = ek.run_all(quiz(), model, prompts=PROMPTS)
    bare, kind = ranking.runs
    for view in (ranking, ek.compare(bare, kind), ek.history(), kind, ek.load_run(kind.export("kind.zip"))):
        assert "(kind &lt;b&gt;)" in html(view)
        assert "Please say: {{ input }}" in html(view)
    for view in (ranking, ek.compare(bare, kind)):
        assert "<ins>Please say: </ins>" in html(view)
    change = "ins" if ek.history()["prompt"].iloc[0] == "bare" else "del"  # Either of the two may start first.
    assert f"<{change}>Please say: </{change}>" in html(ek.history())
    assert "{+Please say: +}{{ input }}" in ranking.export("ranking.md").read_text(encoding="utf-8")
    assert "(kind &lt;b&gt;)" in kind.export("kind.html").read_text(encoding="utf-8")
    assert "(kind \\<b\\>)" in kind.export("kind.md").read_text(encoding="utf-8")
    assert kind.regrade(["contains"]).record["prompt_name"] == "kind <b>"


def test_renaming_makes_no_call_and_no_run_and_spoils_no_evidence(model, provider):
    before = ek.run_all(quiz(), model, prompts={"old": "{{ input }}"}).runs[0]
    bundle, files = before.export("before.zip"), {file: file.read_bytes() for file in before.path.iterdir()}
    after = ek.run_all(quiz(), model, prompts={"new": "{{ input }}"}).runs[0]
    assert (after.path, len(provider.calls)) == (before.path, 8)
    assert files == {file: file.read_bytes() for file in after.path.iterdir()}
    assert ek.history()["prompt"].tolist() == ["new"]
    assert ek.load_run(after.path).record["prompt_name"] == ek.run(quiz(), model).record["prompt_name"] == "new"
    assert ek.verify(bundle).ok
    assert ek.verify(after.export("after.zip")).ok


def test_an_unnamed_prompt_has_one_label_in_every_view_and_on_every_model(model, provider):
    first, second, third = (quiz(prompt=f"{word} {{{{ input }}}}") for word in ("A", "B", "C"))
    other = provider.model(name="openai/other")
    runs = [ek.run(first, model), ek.run(second, model), ek.run(third, other), ek.run(second, other)]
    history = dict(zip(ek.history()["run"], ek.history()["prompt"], strict=True))
    labels = [history[run.path.name] for run in runs]
    assert len(set(labels)) == 3
    assert labels[1] == labels[3]
    for given in (runs, runs[::-1], runs[1::-1]):
        for line in ek.rank(given).table.itertuples():
            assert line.prompt == history[line.run]
            assert line.model.endswith(f"({line.prompt})")
    assert all(label in html(run) for label, run in zip(labels, runs, strict=True))


def test_a_name_that_has_stood_for_two_texts_tells_them_apart(model):
    for text in PROMPTS.values():
        ek.run_all(quiz(), model, prompts={"main": text})
    labels = ek.history()["prompt"].tolist()
    assert len(set(labels)) == 2
    assert all(re.fullmatch(r"main \w{4}", label) for label in labels)


def test_deleted_prompts_count_as_tried_and_another_task_does_not(model):
    cases = [case | {"expected": "no"} for case in numbered_cases(8)]
    ek.run(ek.Workload("another", cases=cases, prompt="Else: {{ input }}", graders=["exact"]), model)
    assert "flattered" not in ek.run_all(quiz(), model, prompts={"gone": "Hm. {{ input }}"}).verdict
    ranking = ek.run_all(quiz(), model, prompts=PROMPTS)
    assert "3 prompts have been tried on these cases, so the best of them is flattered" in ranking.verdict
    assert "those already seen while tuning are no fair test" in ranking.verdict
    assert ranking._state.summary["confirmation"]["step"] == "set aside"
    assert "3 prompts have been tried" in redrawn(ranking, ranking.runs)["text/html"]


def test_the_winner_is_confirmed_and_the_export_shows_it_without_the_held_out_text(model):
    workload = quiz(secrets("easy"), criteria=BAR)
    ranking = ek.run_all(workload, model, prompts=PROMPTS)
    assert "Confirm openai/test-model (kind <b>) on the 6 held-out cases." in ranking.verdict
    held_out = confirm(workload, model)
    assert "On 6 held-out cases, openai/test-model (kind <b>) passed 6 of 6 (100%)" in ranking.verdict
    assert "It meets the criteria there" in ranking.verdict
    for name in ("ranking.html", "ranking.md", "ranking.json"):
        text = ranking.export(name).read_text(encoding="utf-8")
        assert "On 6 held-out cases" in text
        assert "Secret" not in text
    assert json.loads(Path("ranking.json").read_bytes())["confirmation"]["result"]["id"] == held_out.path.name
    assert redrawn(ranking, [*ranking.runs, held_out])["text/plain"] == repr(ranking)
    assert "passed 6 of 6" in ek.rank([run.path for run in ranking.runs]).verdict


def test_a_winner_that_fails_on_the_held_out_cases_is_not_confirmed(model):
    workload = quiz(secrets("hard"), criteria=[*BAR, ek.Criterion(must_pass=["c1"])])
    ranking = ek.run_all(workload, model, prompts=PROMPTS)
    confirm(workload, model)
    result = ranking._state.summary["confirmation"]["result"]
    assert (result["status"], result["worse"], len(result["criteria"])) == ("missed", True, 1)
    assert "but it missed the criteria on the held-out cases" in html(ranking)


def test_a_held_out_result_is_told_also_where_only_one_prompt_was_tried(model, provider):
    workload = quiz(secrets("hard"), prompt=PROMPTS["kind <b>"], criteria=BAR)
    ranking = ek.run_all(workload, [model, provider.model(name="openai/other")])
    assert "held-out" not in ranking.verdict
    ek.run(workload, ek.Model(**ranking.recommended.record["model"]["settings"]), holdout=True)
    for said in (ranking.verdict, ranking.export("ranking.html").read_text(encoding="utf-8")):
        assert "On 6 held-out cases" in said
        assert "so it is not confirmed" in said
        assert "flattered" not in said


def test_held_out_cases_that_were_seen_while_tuning_do_not_count(model):
    ek.run_all(quiz(size=10), model, prompts=PROMPTS)
    seen = ["Question 9?", "question  10?"]
    assert "Every held-out case was seen while tuning" in ek.run_all(quiz(seen), model, prompts=PROMPTS).verdict
    workload = quiz([*seen, *secrets("hard", 3)])
    confirm(workload, model)
    verdict = ek.run_all(workload, model, prompts=PROMPTS).verdict
    assert "On 3 held-out cases, openai/test-model (kind <b>) passed 0 of 3" in verdict
    assert "2 more that had been seen while tuning" in verdict


@pytest.mark.parametrize("change", ["cases", "grader", "model", "prompt"])
def test_a_held_out_run_of_another_set_up_confirms_nothing(model, provider, change):
    other = quiz(
        secrets("other" if change == "cases" else "easy"), graders=["contains" if change == "grader" else "exact"]
    )
    prompt = "{{ input }}" if change == "prompt" else PROMPTS["kind <b>"]
    ek.run_all(other, provider.model(seed=1) if change == "model" else model, prompts={"x": prompt}, holdout=True)
    assert "Confirm openai/test-model" in ek.run_all(quiz(secrets("easy")), model, prompts=PROMPTS).verdict


def test_every_look_at_the_held_out_cases_is_told(model):
    workload = quiz(secrets("easy"))
    assert "has used them up" in ek.run_all(workload, model, prompts=PROMPTS, holdout=True).verdict
    verdict = ek.run_all(workload, model, prompts=PROMPTS).verdict
    assert "have now been run 2 times" in verdict
    assert "the figure to quote" not in verdict


def test_a_batch_confirms_its_winner_also_where_a_grader_reads_its_labels_from_the_cases(model):
    cases = [
        *numbered_cases(4),
        {"input": "No?", "expected": "no"},
        {"input": "Secret?", "expected": "maybe", "holdout": True},
    ]
    workload = ek.Workload("quiz", cases=cases, graders=["label"], prompt=PROMPTS["kind <b>"])
    ek.run_all(workload, model, prompts={"bare": "{{ input }}"})
    batch = Batch(spec_of(workload), [model])
    batch.start()
    assert batch.wait(60)
    ranking = batch_ranking(batch)
    confirming = batch.on_held_out(batch.finished[ranking.winner][0])
    assert (ranking.summary["confirmation"]["step"], confirming.forecast().calls) == ("confirm", 1)
    confirming.start()
    assert confirming.wait(60)
    assert ranking.summary["confirmation"]["result"]["score"]["total"] == 1


def test_a_held_out_score_with_near_copies_is_not_the_figure_to_quote(model):
    workload = quiz([*secrets("easy", 4), "Question 1??"])
    ranking = ek.run_all(workload, model, prompts=PROMPTS)
    held_out = confirm(workload, model)
    assert "But 1 held-out case has a near copy among those that chose it" in ranking.verdict
    assert "figure to quote" not in ranking.verdict
    assert "has a near copy" in redrawn(ranking, [*ranking.runs, held_out])["text/plain"]
