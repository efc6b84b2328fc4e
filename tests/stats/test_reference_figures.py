import gzip
import json

import pytest

from evalkit.stats import paired, pass_at_k, pass_hat_k


def test_gsm8k_paired_figures(reference):
    lines = (reference / "gsm8k/example_model_solutions.jsonl").read_text(encoding="utf-8").splitlines()
    problems = list(map(json.loads, lines))
    a, b = (
        [[problem[model]["is_correct"]] for problem in problems] for model in ("6b_verification", "175b_finetuning")
    )
    gap = paired(a, b)
    assert gap.difference == pytest.approx((152 - 209) / 1319)
    assert round(gap.p_value, 5) == 0.00315
    assert gap.high < 0


def test_tau_bench_figures(reference):
    tasks = {}
    for trial in json.loads(gzip.decompress((reference / "tau-bench/gpt-4o-airline.json.gz").read_bytes())):
        tasks.setdefault(trial["task_id"], []).append(trial["reward"])
    outcomes = list(tasks.values())
    assert [round(pass_hat_k(outcomes, k).value, 3) for k in (1, 2, 3, 4)] == [0.420, 0.273, 0.220, 0.200]
    assert [round(pass_at_k(outcomes, k).value, 3) for k in (1, 2, 3, 4)] == [0.420, 0.567, 0.660, 0.720]
