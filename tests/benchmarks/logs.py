"""Whether the time to load a log grows in proportion to its traces, in CPU seconds.

Run: python -m tests.benchmarks.logs
"""

import json
import re
import tempfile
from pathlib import Path

import evalkit as ek
from tests.support.timing import seconds

SAMPLES = Path(__file__).parents[1] / "cases" / "files" / "logs"
IDS = re.compile(r'"([0-9a-f]{16}|[0-9a-f]{32}|[0-9a-f-]{36})"')
TRACES_IN_A_SAMPLE = 3


def main():
    with tempfile.TemporaryDirectory() as folder:
        for name in ("genai.json", "openinference.json", "langsmith.jsonl", "braintrust.jsonl"):
            sample, path, times = (SAMPLES / name).read_text(encoding="utf-8"), Path(folder, "log.jsonl"), []
            ek.load_cases(SAMPLES / name)
            for traces in (1_002, 10_002):
                copies = (IDS.sub(rf'"\1-{copy}"', sample) for copy in range(traces // TRACES_IN_A_SAMPLE))
                path.write_text("".join(copies), encoding="utf-8")
                times.append(seconds(load, path, traces))
            parsing = seconds(lambda lines: [*map(json.loads, lines)], path.read_bytes().splitlines())
            print(
                f"{name:20} {path.stat().st_size / 1e6:3.0f} MB in {times[1]:4.1f} s: {times[1] / times[0]:.1f} times "
                f"a tenth of it, {times[1] / parsing:.0f} times parsing its JSON"
            )


def load(path, traces):
    assert len(ek.load_cases(path)) == traces


if __name__ == "__main__":
    main()
