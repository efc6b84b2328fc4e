"""How long 100,000 cases take to load, against pandas reading the same file as text, in CPU seconds.

Run: python -m tests.benchmarks.case_files [rows]
"""

import random
import sys
import tempfile
from pathlib import Path

import pandas as pd

import evalkit as ek
from tests.support.timing import seconds

PANDAS = {
    ".csv": lambda path: pd.read_csv(path, dtype=str).to_dict("records"),
    ".jsonl": lambda path: pd.read_json(path, lines=True, dtype=False).to_dict("records"),
    ".parquet": lambda path: pd.read_parquet(path).to_dict("records"),
    ".xlsx": lambda path: pd.read_excel(path, dtype=str, engine="openpyxl").to_dict("records"),
}


def main(size):
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefghijklmnop", k=6)) for _ in range(5_000)]
    rows = [
        {"input": " ".join(rng.choices(words, k=20)), "expected": f"team{n % 5}", "topic": f"topic{n % 9}"}
        for n in range(size)
    ]
    cases = ek.load_cases(rows)
    with tempfile.TemporaryDirectory() as folder:
        for suffix, read in PANDAS.items():
            path = Path(folder, f"cases{suffix}")
            saving = seconds(cases.save, path)
            ours, theirs = seconds(ek.load_cases, path), seconds(read, path)
            print(f"{suffix:9} load {ours:5.1f} s, {ours / theirs:.1f} times pandas; save {saving:5.1f} s")
    print(f"sample {seconds(lambda: cases.sample(20, by='topic')):.1f} s; check {seconds(cases.check):.1f} s")
    documents = [{"input": " ".join(rng.choices(words, k=7_000)), "expected": f"team{n % 5}"} for n in range(120)]
    few, many = (min(seconds(ek.load_cases(documents[:n]).check) for _ in range(5)) for n in (12, 120))
    print(f"check on 50 kB inputs: ten times the cases take {many / few:.1f} times as long")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
