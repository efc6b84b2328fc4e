import subprocess
import sys
import threading
from collections import Counter

import pytest

import evalkit as ek
from tests.support.evidence import command
from tests.support.form import FormUser
from tests.support.gate import FILE, gate, let_days_pass, passing, runs, write_project
from tests.support.provider import Answer, Fault

CAPPED = ("--fresh", "--max-cost", "0.55", "--concurrency", "1")


@pytest.fixture
def priced(provider):
    """Each call costs ten cents."""
    provider.script = lambda call: Answer(call.prompt.split()[-1], input_tokens=1, output_tokens=1)
    return provider.settings(max_tokens=1, price=[0, 100_000], retries=0)


def test_a_model_that_falls_from_95_to_40_is_seen_and_stays_seen(provider):
    write_project(models=[provider.settings()])
    provider.script = passing(19)
    first = gate()
    assert (first.exit_code, "19 of 20 passed" in first.stdout, "Reused" in first.stdout) == (0, True, False)

    provider.script = passing(8)
    let_days_pass(30)
    stale = gate()
    assert stale.stdout.splitlines()[2].startswith("Reused 20 of 20 replies, up to 30 days old")
    assert ("The model was not asked. Add --fresh" in stale.stdout, len(provider.calls)) == (True, 20)
    [run] = runs()
    assert run["doubts"]["old_replies"]["age_s"] == run["reused"]["age_s"] == pytest.approx(30 * 86_400, abs=600)

    fresh = gate("--fresh")
    assert (fresh.exit_code, "8 of 20 passed" in fresh.stdout, "Reused" in fresh.stdout) == (1, True, False)
    [run] = runs()
    assert (gate().exit_code, run["score"]["passed"], run["reused"]["replies"], run["doubts"]) == (1, 8, 20, {})
    assert ek.setup(FILE).run().runs[0].score.passed == 8
    assert (runs("--draw", "1")[0]["score"]["passed"], len(provider.calls)) == (19, 40)

    provider.script = passing(20)
    assert (gate("--fresh").exit_code, gate().exit_code, len(provider.calls)) == (0, 0, 60)


@pytest.mark.parametrize(
    ("edit", "new_calls"),
    [({"name": "renamed"}, 0), ({"graders": ["number"]}, 0), ({"size": 19}, 0), ({"size": 21}, 1)],
)
def test_no_edit_brings_back_the_replies_from_before_a_fresh_run(provider, edit, new_calls):
    write_project(models=[provider.settings()])
    gate()
    provider.script = passing(8)
    gate("--fresh")
    write_project(models=[provider.settings()], **edit)
    assert (runs()[0]["score"]["passed"], len(provider.calls)) == (8, 40 + new_calls)
    assert runs("--fresh")[0]["reused"]["replies"] == 0


@pytest.mark.slow
def test_the_form_shows_tries_and_confirms_on_the_newest_replies(provider):
    write_project(
        cases={"source": "cases.csv", "hold_out": 5},
        models=[provider.settings()],
        prompts={"a": "A {{ input }}", "b": "B {{ input }}"},
    )
    gate()
    provider.script = lambda call: "drifted"
    gate("--fresh")
    user = FormUser(FILE)
    user.trust()
    user.try_one_case()
    user.run()
    batch = user.setup._session.runs.batch
    assert {line["text"] for _, stored in batch.finished for line in stored.replies.values()} == {"drifted"}
    assert ("drifted" in user.text, len(provider.calls)) == (True, 60)
    assert batch.on_held_out(batch.columns[0]).forecast().calls == 5


def test_other_requests_in_the_same_folder_keep_their_replies(provider):
    write_project(3, models=[provider.settings()], prompt="Other: {{ input }}")
    gate()
    write_project(3, models=[provider.settings()])
    gate("--fresh")
    write_project(3, models=[provider.settings()], prompt="Other: {{ input }}")
    assert (runs()[0]["reused"]["replies"], len(provider.calls)) == (3, 6)


def test_a_capped_run_of_several_prompts_and_models_carries_on_and_the_next_asks_anew(provider, priced):
    prompts = {"a": "A {{ input }}", "b": "B {{ input }}"}
    write_project(4, models=[priced, priced | {"name": "openai/other"}, {"recorded": "expected"}], prompts=prompts)
    assert (gate(*CAPPED).exit_code, len(provider.calls)) == (2, 10)
    resumed = gate("--fresh")
    assert (resumed.exit_code, len(provider.calls), "carried on a fresh run" in resumed.stdout) == (0, 16, True)
    assert "runs reused replies, up to" in resumed.stdout.splitlines()[-1]
    assert ([run["reused"]["replies"] for run in runs("--fresh")], len(provider.calls)) == ([0] * 6, 32)


def test_a_model_that_could_not_start_does_not_make_the_other_pay_again(provider, monkeypatch):
    write_project(3, models=[provider.settings(), provider.settings(name="openai/other", api_key_env="LATE_KEY")])
    assert gate("--fresh").exit_code == 2
    monkeypatch.setenv("LATE_KEY", "found")
    assert ([run["reused"]["replies"] for run in runs("--fresh")], len(provider.calls)) == ([3, 0], 6)


@pytest.mark.parametrize("size", [8, 9], ids=["as it was", "with a case added"])
def test_a_plain_run_finishes_a_fresh_one_which_is_then_over(provider, priced, size):
    write_project(8, models=[priced])
    gate()
    gate(*CAPPED)
    write_project(size, models=[priced])
    assert (runs()[0]["reused"]["replies"], len(provider.calls)) == (5, 8 + size)
    assert runs("--fresh")[0]["reused"]["replies"] == 0


def test_one_that_was_cut_short_long_ago_is_not_passed_off_as_fresh(provider, priced):
    write_project(8, models=[priced])
    gate(*CAPPED)
    let_days_pass(3)
    result = gate("--fresh")
    assert ("of 3 days ago is too old" in result.stderr, "Reused" in result.stdout) == (True, False)
    assert len(provider.calls) == 5 + 8


def test_a_nightly_job_that_starts_early_does_not_carry_on_last_nights(provider, priced):
    write_project(8, models=[priced])
    gate(*CAPPED)
    let_days_pass(23 / 24)
    assert runs("--fresh")[0]["reused"]["replies"] == 0


def test_a_rerun_leaves_an_unfinished_fresh_run_its_replies_and_asks_for_its_own(provider, priced):
    write_project(8, models=[priced])
    [first] = runs()
    gate(*CAPPED)
    assert command("rerun", first["path"], "--yes", "--runs-dir", FILE.with_name("runs")).exit_code == 0
    assert len(provider.calls) == 8 + 5 + 8
    assert (runs("--fresh")[0]["reused"]["replies"], len(provider.calls)) == (5, 24)


@pytest.mark.parametrize("run", [ek.run, lambda *given, **options: ek.run_all(*given, **options).runs[0]])
def test_a_program_keeps_its_replies_and_is_told_of_the_fresh_ones(provider, capsys, run):
    write_project(3, models=[provider.settings()])
    form = ek.setup(FILE)

    def passed_and_told(**options):
        return run(form.workload, form.models[0], **options).score.passed, "give draw=2." in capsys.readouterr().err

    assert passed_and_told() == (3, False)
    provider.script = passing(1)
    gate("--fresh")
    assert (passed_and_told(), passed_and_told(draw=2), len(provider.calls)) == ((3, True), (1, False), 6)


def test_errors_end_a_fresh_run_and_a_plain_one_repeats_only_them(provider):
    write_project(4, models=[provider.settings(retries=0)])
    gate()
    provider.script = lambda call: Fault(500) if call.prompt == "0" else call.prompt
    assert (gate("--fresh").exit_code, gate().exit_code, len(provider.calls)) == (1, 1, 9)
    assert (runs("--fresh")[0]["reused"]["replies"], len(provider.calls)) == (0, 13)


def test_a_fresh_run_that_never_began_leaves_the_stored_replies_in_use(provider, monkeypatch):
    write_project(3, models=[provider.settings()])
    gate()
    provider.script = lambda call: Fault(401)
    assert gate("--fresh").exit_code == 2
    assert runs()[0]["reused"]["replies"] == 3


def test_a_judge_is_asked_anew_about_the_very_same_replies(provider):
    judge = {"judge": {"model": provider.settings(), "rubric": "Is it right?"}}
    write_project(3, models=[{"recorded": "expected"}], graders=[judge])
    provider.script = lambda call: '{"verdict": "pass"}'
    assert gate().exit_code == 0
    provider.script = lambda call: '{"verdict": "fail"}'
    assert "Reused 3 judges' verdicts, up to" in gate().stdout
    [run] = runs("--fresh")
    assert (run["score"]["outcomes"]["fail"], run["reused"]["sentence"]) == (3, None)
    assert (gate().exit_code, len(provider.calls)) == (1, 6)


def test_it_never_takes_a_set_of_replies_that_was_asked_for_by_number(provider):
    write_project(3, models=[provider.settings()])
    gate("--draw", "2")
    assert runs("--fresh")[0]["reused"]["replies"] == 0
    assert (gate("--fresh", "--draw", "2").exit_code, len(provider.calls)) == (2, 6)


@pytest.mark.slow
def test_a_killed_one_carries_on_and_leaves_no_green_junit_file(provider):
    write_project(models=[provider.settings()])
    gate("--junit", "out.xml")
    stuck = threading.Event()
    provider.script = lambda call: (stuck.set() or Fault("hang")) if call.number == 28 else call.prompt
    command = [sys.executable, "-m", "evalkit", "run", str(FILE), "--fresh", "--concurrency", "1", "--junit", "out.xml"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        stuck.wait(300)
        process.kill()
    assert 'errors="1"' in FILE.parent.with_name("out.xml").read_text(encoding="utf-8")
    assert runs("--fresh")[0]["reused"]["replies"] == 7
    assert sorted(Counter(call.prompt for call in provider.calls[20:]).values()) == [1] * 19 + [2]
