"""How fast replies are graded, as ratios from one sitting.

python -m tests.benchmarks.grading growth     time for a 1 MB reply over time for 125 kB; linear is 8
python -m tests.benchmarks.grading gsm8k      needs EVALKIT_REFERENCE_DATA; the target is under 3 imports of litellm
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import evalkit as ek
from tests.support.awkward_replies import PIECES, READERS
from tests.support.timing import seconds

MEGABYTE = 1_000_000
MODELS = ("6b_finetuning", "6b_verification", "175b_finetuning", "175b_verification")


def repeated(piece, size):
    return piece * (size // len(piece))


def growth():
    """Each reader is tried on every piece, then timed on the three that were slowest."""
    worst = 0
    for name, read in READERS.items():
        slowest = sorted(PIECES, key=lambda piece: seconds(read, repeated(piece, 20_000)))[-3:]
        timed = [
            (seconds(read, repeated(piece, MEGABYTE)), seconds(read, repeated(piece, MEGABYTE // 8)), piece)
            for piece in slowest
        ]
        large, small, piece = max(timed)
        worst = max(worst, large / small)
        print(f"{name:20} {large:5.2f} s for 1 MB of {piece!a:22} {large / small:4.1f} times that for 125 kB")
    return worst < 16


def gsm8k():
    path = Path(os.environ["EVALKIT_REFERENCE_DATA"], "gsm8k/example_model_solutions.jsonl")
    problems = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    rows = [
        {"input": problem["question"], "expected": problem["ground_truth"].rpartition("A: ")[2]}
        | {model: problem[model]["solution"] for model in MODELS}
        for problem in problems
    ]
    script = "import time; start = time.process_time(); import litellm; print(time.process_time() - start)"
    offline = os.environ | {"LITELLM_OFFLINE_MODE": "true", "LITELLM_MODE": "PRODUCTION"}
    importing = min(float(subprocess.check_output([sys.executable, "-c", script], env=offline)) for _ in range(2))

    def run_all(folder):
        workload = ek.Workload("gsm8k", cases=ek.load_cases(rows), graders=[ek.graders.Number()])
        print("Passed:", [ek.run(workload, ek.Recorded(model), runs_dir=folder).score.passed for model in MODELS])

    with tempfile.TemporaryDirectory() as folder:
        grading = seconds(run_all, folder)
    print(f"Loading, grading and storing: {grading:.2f} s. Importing litellm: {importing:.2f} s.")
    print(f"Ratio: {grading / importing:.2f}")
    return grading < 3 * importing


if __name__ == "__main__":
    results = [{"growth": growth, "gsm8k": gsm8k}[name]() for name in sys.argv[1:] or ("growth", "gsm8k")]
    sys.exit(not all(results))
