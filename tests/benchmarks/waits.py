"""The waits that an analyst notices: python -m tests.benchmarks.waits"""

import subprocess
import sys
import tempfile
import time
from statistics import median

import evalkit as ek
from tests.support.jobs import echo_workload, numbered_cases
from tests.support.provider import Provider

ROUNDS = 5


def start_up(code):
    def once():
        started = time.perf_counter()
        subprocess.run([sys.executable, "-c", code], check=True)
        return time.perf_counter() - started

    return median(once() for _ in range(ROUNDS))


def beyond_the_slowest_reply(delay):
    with Provider(delay=delay) as provider, tempfile.TemporaryDirectory() as folder:

        def once(draw):
            started = time.perf_counter()
            ek.run(echo_workload(), provider.model(), draw=draw, runs_dir=folder)
            return time.perf_counter() - started - delay

        once(1)
        return median(once(draw) for draw in range(2, 2 + ROUNDS))


def under_a_rate_limit(cases, limit=20, delay=0.5):
    with Provider(delay=delay, requests_per_second=limit) as provider, tempfile.TemporaryDirectory() as folder:
        run = ek.run(echo_workload(numbered_cases(cases)), provider.model(), concurrency=64, runs_dir=folder)
    assert run.score.passed == cases
    seconds, shortest = provider.calls[-1].time - provider.calls[0].time + delay, (cases - limit) / limit + delay
    return seconds / shortest, provider.rate_limited / (provider.rate_limited + cases), run.record["usage"]


def main():
    pandas = start_up("import pandas")
    print(f"import evalkit over import pandas: {start_up('import evalkit') / pandas:.2f}")
    print(f"the same, with all that a run needs: {start_up('from evalkit import Model, Workload, run') / pandas:.2f}")
    print(f"twenty cases, beyond the slowest reply: {beyond_the_slowest_reply(1.0):.2f} s")
    ratio, refused, usage = under_a_rate_limit(400)
    print(f"400 cases at 20 a second: {ratio:.2f} times the shortest time, {refused:.0%} refused, ", end="")
    print(f"median latency {usage['median_latency_s']:.3f} s for a delay of 0.5 s")


if __name__ == "__main__":
    main()
