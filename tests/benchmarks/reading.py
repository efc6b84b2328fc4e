"""How well replies are read: right and sure, wrong and sure, or unsure, by grader and by kind.

python -m tests.benchmarks.reading FILE.jsonl [--show]

A line has `grader`, `options`, `reply`, `expected`, `pass` (a careful reader's verdict) and `why` (its kind), and
may have `choices`, `input` and `finish_reason`. `--show` lists the lines that are not right and sure.
"""

import json
import sys
from collections import Counter, defaultdict
from pathlib import Path

import evalkit as ek

RESULTS = ("right and sure", "wrong and sure", "unsure, right", "unsure, wrong", "not graded")


def rows_of(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines() if line.strip()]


def grade_of(row):
    grader = getattr(ek.graders, row["grader"])(**row.get("options") or {})
    case = ek.Case("1", row.get("input", ""), row["expected"], row.get("choices"))
    return grader(ek.Reply(row["reply"], finish_reason=row.get("finish_reason")), case)


def result_of(row):
    try:
        grade = grade_of(row)
    except ek.EvalkitError as error:
        return "not graded", str(error)
    right = "right" if grade.passed == row["pass"] else "wrong"
    return f"unsure, {right}" if grade.unsure else f"{right} and sure", grade.reason


def main(path, show=False):
    counts = defaultdict(Counter)
    for row in rows_of(path):
        result, reason = result_of(row)
        for group in (f"grader: {row['grader']}", f"kind: {row.get('why', '')}", "all"):
            counts[group][result] += 1
        if show and result != RESULTS[0]:
            print(f"{result}: {row['reply']!r}, expected {row['expected']!r}. {reason}")
    print(f"{'':50}", *(f"{result:>15}" for result in RESULTS))
    for group in sorted(counts):
        print(f"{group[:50]:50}", *(f"{counts[group][result]:15}" for result in RESULTS))
    right, wrong = (counts["all"][result] for result in RESULTS[:2])
    print(f"{wrong} of {right + wrong} sure grades are wrong.")


if __name__ == "__main__":
    main(sys.argv[1], show="--show" in sys.argv)
