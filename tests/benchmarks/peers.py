"""One job on evalkit, its peers and a bare client, in one sitting, on Linux or macOS.

    python -m tests.benchmarks.peers PEERS_PYTHON [ROUNDS]

PEERS_PYTHON is the Python of an environment that holds the peers; docs/performance.md shows how to make one.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from tests.support.provider import Provider

CASES, AT_ONCE, DELAY_S = 2000, 64, 0.5
CONTENDERS = {
    "bare client": "bare_client",
    "evalkit": "with_evalkit",
    "pydantic-evals": "with_pydantic_evals",
    "Inspect": "with_inspect",
}
BYTES_PER_UNIT = 1 if sys.platform == "darwin" else 1024


def measure(python, script):
    """Seconds from first request to last reply, whole seconds, CPU seconds, megabytes, and any recorded latency."""
    with Provider(delay=DELAY_S) as provider, tempfile.TemporaryDirectory() as folder:
        rows = "".join(f"word{number},word{number}\n" for number in range(CASES))
        Path(folder, "cases.csv").write_text(f"input,expected\n{rows}", encoding="utf-8")
        command = [python, Path(__file__).with_name("contenders") / f"{script}.py", f"{provider.url}/v1", "cases.csv"]
        started = time.monotonic()
        child = subprocess.Popen([*command, str(AT_ONCE)], cwd=folder, stdout=subprocess.PIPE, text=True)
        passed, *latency = child.stdout.read().splitlines()[-1].split()
        usage = os.wait4(child.pid, 0)[2]
        whole = time.monotonic() - started
    assert int(passed) == len(provider.calls) == CASES, f"{script} did not do the whole job"
    span = provider.calls[-1].time + DELAY_S - provider.calls[0].time
    return span, whole, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * BYTES_PER_UNIT / 1e6, *map(float, latency)


def main(peers_python, rounds="3"):
    found = {name: [] for name in CONTENDERS}
    for _ in range(int(rounds)):
        for name, script in CONTENDERS.items():
            found[name].append(measure(sys.executable if name == "evalkit" else Path(peers_python).absolute(), script))
    medians = {name: [median(values) for values in zip(*results, strict=True)] for name, results in found.items()}
    print(
        "| | First request to last reply | Against the bare client | Whole process | CPU | Memory |\n"
        + "|---" * 6
        + "|"
    )
    for name, (span, whole, cpu, memory, *_) in medians.items():
        ratio = span / medians["bare client"][0]
        print(f"| {name} | {span:.1f} s | {ratio:.2f} | {whole:.1f} s | {cpu:.1f} s | {memory:.0f} MB |")
    print(f"\nevalkit's recorded median latency over the server's delay: {medians['evalkit'][4] / DELAY_S:.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
