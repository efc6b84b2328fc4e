"""Writing Every Eval Ever's schema, and reading it back."""

import json
import subprocess
from pathlib import Path

import pytest

import evalkit as ek
from evalkit.api.result import state_of
from tests.support import peers
from tests.support.foreign import save, swe_bench_report
from tests.support.provider import Answer, Fault

CASES = [
    {"id": "a", "input": "2 + 2?", "expected": 4, "level": 1},
    {"id": "b", "input": "Zoë's 3 + 3?", "expected": ["6", "7.5"], "level": 2},
    {"id": "c", "input": [{"role": "user", "content": "Hi"}, {"role": "user", "content": "1 + 1?"}], "expected": "2"},
]


@pytest.fixture
def own(provider):
    provider.script = lambda call: Fault(400, "No.") if "1 + 1" in call.prompt else Answer("4", reasoning="Hm.")
    workload = ek.Workload("sums: a/b", cases=CASES, system="Be brief.", graders=["number"])
    return ek.run(workload, provider.model(temperature=0, max_tokens=9, seed=3, price=(1, 2)), attempts=2)


def files_in(folder):
    return sorted(Path(folder).rglob("*.json*"))


def test_a_run_comes_back_the_same(own):
    back = ek.load_run(own.export("sums.eee"))
    same = [name for name in own.results if name not in ("graded_by", "latency_s", "answer")]
    assert back.results[same].equals(own.results[same])
    assert (back.score.value, back.score.low) == (own.score.value, own.score.low)
    assert back.record["task_set"]["version"] == own.record["task_set"]["version"]
    assert (back.record["sampling"], back.record["budget"]) == ({"temperature": 0, "seed": 3}, {"max_tokens": 9})
    assert back.record["system_prompt"] == own.record["system_prompt"]
    assert ek.compare(own, back).difference == 0


def test_an_agents_steps_come_back():
    run = ek.load_run(peers.LOGS / "inspect.json")
    before, after = (state_of(r).stored.replies["t3", 2] for r in (run, ek.load_run(run.export("a.eee"))))
    assert [after[key] for key in ("messages", "tool_calls", "request")] == [
        before[key] for key in ("messages", "tool_calls", "request")
    ]


def test_peoples_grades_and_withholding_apply_and_a_later_export_replaces_the_earlier(own):
    own.export("sums.eee")
    own.mark("b", True)
    totals, samples = files_in(own.export("sums.eee", scores_only=True))
    assert json.loads(totals.read_bytes())["evaluation_results"][0]["score_details"]["score"] == own.score.value
    assert "Zoë" not in samples.read_text(encoding="utf-8")
    assert ek.load_run(samples).score.passed == 4


def test_missing_rows_make_it_partial():
    _, samples = files_in(ek.load_run(save("report.json", swe_bench_report())).export("a.eee"))
    samples.write_bytes(b"".join(samples.read_bytes().splitlines(keepends=True)[:2]))
    assert "partial: it holds 2 of the 5 rows" in repr(ek.load_run("a.eee"))
    assert "partial: it holds 2 of the 5 cases" in repr(ek.load_run("a.eee"))


def test_a_partial_import_stays_partial():
    run = ek.load_run(save("report.json", swe_bench_report(total=20)))
    assert ek.load_run(run.export("a.eee")).record["imported"]["partial"]


def test_a_run_with_no_score_is_refused():
    run = ek.run(ek.Workload("open", cases=[{"input": "Hi", "bot": "Hello"}]), ek.Recorded("bot"))
    with pytest.raises(ek.EvalkitError, match="needs a score"):
        run.export("open.eee")
    assert not Path("open.eee").exists()


def test_its_own_package_finds_no_fault(own):
    program = peers.program("EVALKIT_EVERY_EVAL_EVER")
    odd = ek.run(
        ek.Workload("data", cases=[{"input": "Hi", "expected": "a", "con": ""}], graders=["exact"]), ek.Recorded("con")
    )
    for run in (own, odd, ek.load_run(peers.LOGS / "inspect.json"), ek.load_run(save("r.json", swe_bench_report()))):
        run.export("all.eee")
    names = [path.relative_to("all.eee").as_posix() for path in files_in("all.eee")]
    command = [program, "validate", "--format", "json", *names]
    reports = json.loads(subprocess.run(command, cwd="all.eee", capture_output=True, check=False).stdout)
    assert [(report["valid"], report["errors"], report["warnings"]) for report in reports] == [(True, [], [])] * 8
