"""How time and memory grow with ten times the results or stored runs: python -m tests.benchmarks.growth"""

import contextlib
import gc
import io
import itertools
import shutil
import tempfile
import time
import tracemalloc

import evalkit as ek
from tests.support.jobs import echo_workload, numbered_cases

DRAWS = itertools.count(1)


def cases(size):
    return ek.load_cases(
        [
            case
            | {
                "topic": f"topic {n % 7}",
                "old": case["input"] if n % 3 else "no",
                "new": case["input"] if n % 4 else "no",
            }
            for n, case in enumerate(numbered_cases(size))
        ]
    )


def shown(view):
    return view._repr_mimebundle_()


def actions(size, stored_runs):
    """The work to measure, in a folder that holds this many runs already."""
    workload = echo_workload(cases(size))
    other = ek.run(echo_workload(cases(20)), ek.Recorded("old"), draw=next(DRAWS)).path
    for number in range(stored_runs):
        record = shutil.copytree(other, other.with_name(f"echo-{number:012}")) / "record.json"
        record.write_bytes(record.read_bytes().replace(other.name.encode(), record.parent.name.encode()))
    a, b = (ek.run(workload, ek.Recorded(column)) for column in ("old", "new"))
    return {
        "running": lambda: ek.run(workload, ek.Recorded("old"), draw=next(DRAWS)),
        "reopening": lambda: shown(ek.load_run(a.path)),
        "reviewing": lambda: shown(ek.load_run(a.path).review()),
        "comparing": lambda: shown(ek.compare(a, b)),
        "exporting": lambda: a.export("evidence.zip"),
        "listing": ek.history,
    }


def cost(action):
    """Mean CPU time and peak allocated memory. A quick action is repeated more, so that both meet the same noise."""
    action()
    seconds = []
    while sum(seconds) < 2 and len(seconds) < 10:
        gc.collect()
        started = time.process_time()
        action()
        seconds.append(time.process_time() - started)
    tracemalloc.start()
    action()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return sum(seconds) / len(seconds), peak


def costs(size, stored_runs):
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), contextlib.redirect_stderr(io.StringIO()):
        return {name: cost(action) for name, action in actions(size, stored_runs).items()}


def marking(size):
    """CPU time to mark every case of a run of this size."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), contextlib.redirect_stderr(io.StringIO()):
        run = ek.run(echo_workload(cases(size)), ek.Recorded("old"))
        started = time.process_time()
        for number in range(size):
            run.mark(f"c{number}", True)
        return time.process_time() - started


def main():
    columns = [(costs(2000, 0), costs(20_000, 0)), (costs(20, 100), costs(20, 1000))]
    print("| | 2,000 to 20,000 results: time | memory | 100 to 1,000 runs: time | memory |\n" + "|---" * 5 + "|")
    for name in columns[0][0]:
        cells = [
            f"×{large[name][0] / small[name][0]:.1f} ({large[name][0]:.2f} s) | ×{large[name][1] / small[name][1]:.1f}"
            for small, large in columns
        ]
        print(f"| {name} | {' | '.join(cells)} |")
    few, many = (min(marking(size) for _ in range(3)) for size in (100, 1000))
    print(f"\n100 to 1,000 calls of run.mark: ×{many / few:.1f} ({many:.2f} s)")


if __name__ == "__main__":
    main()
