"""How often probes flag scripted models that know half of the answers, with and without a flaw.

python tests/benchmarks/simulate_probes.py
"""

import contextlib
import io
import tempfile
from random import Random

import evalkit as ek

CASES, TRIALS = 20, 100


def quiz(trial):
    letters = Random(trial).choices("ABCD", k=CASES)
    rows = [
        {
            "id": n,
            "input": f"Please answer question {n}",
            "choices": [f"{a} {a == right}" for a in "ABCD"],
            "expected": right,
        }
        for n, right in enumerate(letters)
    ]
    return ek.Workload("quiz", cases=rows, prompt="{{ input }}\n{{ choices }}", graders=["choice"])


def half_knowing(trial, otherwise):
    def answer(case):
        chance = Random(repr((trial, case.input, case.choices)))
        return case.expected if chance.random() < 0.5 else chance.choice(otherwise)

    return ek.App(answer)


def flagged(probe, otherwise):
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stderr(io.StringIO()):
        return sum(
            probe(quiz(trial), half_knowing(trial, otherwise), seed=trial, runs_dir=f"{folder}/{trial}").flagged
            for trial in range(TRIALS)
        )


if __name__ == "__main__":
    for probe, otherwise in (
        (ek.probes.shuffled_options, "ABCD"),
        (ek.probes.shuffled_options, "A"),
        (ek.probes.typos, "ABCD"),
    ):
        print(f"{probe.__name__}, guessing among {otherwise}: {flagged(probe, otherwise)} of {TRIALS} flagged")
