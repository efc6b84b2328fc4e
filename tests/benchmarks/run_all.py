"""Five prompts on three models, against the shortest possible time: python -m tests.benchmarks.run_all"""

import asyncio
import tempfile
import time
from collections import Counter
from statistics import median

import evalkit as ek
from tests.support.provider import Provider

PROMPTS, MODELS, CASES, AT_ONCE, DELAY_S = 5, 3, 20, 20, 1.0
SHORTEST_S = PROMPTS * CASES / AT_ONCE * DELAY_S
TARGET, ROUNDS = 1.3, 5


def once(provider, draw):
    """From the call to the verdict, in an empty runs folder."""
    cases = [{"input": f"Question {number}?", "expected": "yes"} for number in range(CASES)]
    workload = ek.Workload("quiz", cases=cases, graders=["exact"])
    prompts = {f"wording {number}": f"Wording {number}: {{{{ input }}}}" for number in range(PROMPTS)}
    models = [provider.model(name=f"openai/model-{number}") for number in range(MODELS)]
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        ranking = ek.run_all(workload, models, prompts=prompts, concurrency=AT_ONCE, draw=draw, runs_dir=folder)
        assert ranking.verdict
        seconds = time.perf_counter() - started
        assert [run.score.passed for run in ranking.runs] == [CASES] * (PROMPTS * MODELS)
    return seconds / SHORTEST_S, ranking.table["median_latency_s"].median() / DELAY_S


def main():
    busy, most = Counter(), Counter()

    async def reply(call):
        model = call.body["model"]
        busy[model] += 1
        most[model] = max(most[model], busy[model])
        await asyncio.sleep(DELAY_S)
        busy[model] -= 1
        return "yes"

    with Provider(reply) as provider:
        (first, *ratios), latencies = zip(*(once(provider, draw) for draw in range(1, ROUNDS + 2)), strict=True)
    assert max(most.values()) <= AT_ONCE
    print(f"time over the shortest possible: {median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})")
    print(f"the first time, which also loads litellm: {first:.2f}")
    print(f"recorded reply time over the true one: {median(latencies[1:]):.2f}")
    raise SystemExit(median(ratios) > TARGET)


if __name__ == "__main__":
    main()
