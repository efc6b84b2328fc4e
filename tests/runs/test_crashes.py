"""Real processes, really killed, starved of disk or racing each other."""

import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from jupyter_client.manager import start_new_kernel

import evalkit as ek
from tests.support.jobs import echo_workload, processes, run_echo
from tests.support.limits import limit_file_size

AT_ONCE = 4


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


def start(*arguments, **options):
    child = processes().Process(target=run_echo, args=arguments, kwargs=options)
    child.start()
    return child


@pytest.mark.slow
def test_killed_at_fifty_moments_a_run_reopens_and_repeats_only_calls_in_flight(provider, tmp_path):
    chance = random.Random(9)
    provider.delay = 0.005
    seen_incomplete = 0
    for moment in range(50):
        runs_dir, calls_before_kill = tmp_path / str(moment), chance.randint(0, 20)
        settings = provider.settings(seed=moment)

        def calls(moment=moment):
            return sum(call.body["seed"] == moment for call in provider.calls[-60:])

        child = start(settings, runs_dir, {"concurrency": AT_ONCE})
        wait_for(lambda: runs_dir.exists() and calls() >= calls_before_kill)  # noqa: B023
        time.sleep(chance.uniform(0, 0.02))
        child.kill()
        child.join()
        kept = 0
        for folder in runs_dir.glob("echo-*"):
            run = ek.load_run(folder)
            kept = run.results["reply"].notna().sum()
            assert run.complete == run.record["complete"] == (run.score.passed == 20)
            seen_incomplete += not run.complete
        assert calls() - kept <= AT_ONCE
        rerun = ek.run(echo_workload(), ek.Model(**settings), runs_dir=runs_dir)
        assert rerun.score.passed == 20
        assert 20 <= calls() <= 20 + AT_ONCE
    assert seen_incomplete >= 25


@pytest.mark.parametrize("other_graders", ["exact", "label"])
@pytest.mark.slow
def test_two_processes_in_one_folder_pay_once(provider, tmp_path, other_graders):
    provider.delay = 0.05
    results = processes().Queue()
    job = (provider.settings(), tmp_path / "runs", {"concurrency": 2})
    children = [start(*job, graders=graders, results=results) for graders in ("exact", other_graders)]
    assert [results.get(timeout=120) for _ in children] == [20, 20]
    assert len(provider.calls) == 20
    for folder in (tmp_path / "runs").glob("echo-*"):
        assert len((folder / "replies.jsonl").read_bytes().splitlines()) == 20


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on file size to set.")
@pytest.mark.slow
def test_a_full_disk_stops_the_run_plainly_and_loses_nothing_saved(provider, tmp_path):
    results = processes().Queue()
    start(provider.settings(), tmp_path / "runs", {"concurrency": 1}, before=limit_file_size, results=results)
    assert "the disk is full" in results.get(timeout=120)
    paid = len(provider.calls)
    assert 5 < paid < 20
    assert ek.load_run("runs").results["reply"].notna().sum() >= paid - 1
    assert ek.run(echo_workload(), provider.model()).score.passed == 20
    assert len(provider.calls) <= 21


@pytest.mark.skipif(not shutil.which("bwrap"), reason="A folder that even root can't write to needs bubblewrap.")
def test_a_read_only_folder_gives_stored_runs_and_refuses_new_ones_before_any_spend(provider, tmp_path, repository):
    ek.run(echo_workload(), provider.model())
    script = f"""
import sys; sys.path.insert(0, {str(repository)!r})
import evalkit as ek
from tests.support.jobs import echo_workload
model = ek.Model(**{provider.settings()!r})
print(ek.run(echo_workload(), model).score.passed)
try:
    ek.run(echo_workload(), model, draw=2)
except ek.EvalkitError as error:
    print(error)
"""
    read_only = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", tmp_path, tmp_path, "--chdir", tmp_path]
    done = subprocess.run([*read_only, sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.startswith("20\nCould not save runs in runs: it is read-only")
    assert len(provider.calls) == 20


@pytest.mark.slow
def test_interrupting_a_kernel_stops_new_calls_and_leaves_a_usable_run(provider, tmp_path, repository):
    manager, client = start_new_kernel(cwd=str(tmp_path), startup_timeout=120)
    cell = f"""
import sys; sys.path.insert(0, {str(repository)!r})
import evalkit as ek
from tests.support.jobs import echo_workload
for seed in (1, 2):
    run = ek.run(echo_workload(), ek.Model(**{provider.settings()!r}, seed=seed), concurrency=2)
"""
    try:
        provider.delay = 0.7
        request = client.execute(cell)
        wait_for(lambda: len(provider.calls) >= 4)
        manager.interrupt_kernel()
        messages = iter(lambda: client.get_shell_msg(timeout=120), None)
        reply = next(message for message in messages if message["parent_header"]["msg_id"] == request)["content"]
        made = len(provider.calls)
        assert made <= 6
        assert len(reply["traceback"]) == 1
        assert "Run it again to carry on" in reply["traceback"][0]
        partial = ek.load_run(Path("runs"))
        assert (partial.complete, partial.score.passed) == (False, made)
        provider.delay = 0
        assert client.execute(cell, reply=True, timeout=120)["content"]["status"] == "ok"
        assert len(provider.calls) == 40
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
