"""A stored grade is reused and verified by its grader's version, so no verdict may change without a new one.

After raising a version, or adding a line to golden.jsonl, run `python -m tests.graders.test_golden`.
"""

import json
import sys
from pathlib import Path

import evalkit as ek
from evalkit.graders.grading import grade_by_rule
from evalkit.graders.registry import BUILT_IN, as_grader

GOLDEN = Path(__file__).with_name("golden.jsonl")
ROWS = [json.loads(line) for line in GOLDEN.read_bytes().splitlines()]


def graded_now(row):
    grader = as_grader(row["grader"])
    [entry] = grade_by_rule([grader], ek.Reply(**row["reply"]), ek.Case("1", **{"input": ""} | row["case"]))["grades"]
    verdict = [entry["cause"] or "pass", entry["score"], entry["answer"], *["unsure"] * entry.get("unsure", False)]
    return row | {"version": grader.version, "verdict": verdict}


def unversioned_changes(rows):
    return [
        f"{row['grader']} gave {row['verdict']} and now gives {now['verdict']} for {row['reply']}"
        for row, now in zip(rows, map(graded_now, rows), strict=True)
        if "verdict" in row and now["verdict"] != row["verdict"] and now["version"] <= row["version"]
    ]


def test_no_verdict_changes_without_a_new_version():
    assert not unversioned_changes(ROWS), "Raise the grader's version, or a shared one in graders/versions.py."


def test_the_set_holds_the_present_version_of_every_grader_whose_grades_are_reused():
    held = {(as_grader(row["grader"]).kind, row.get("version")) for row in ROWS}
    assert held == {(kind, grader.version) for kind, grader in BUILT_IN.items() if grader.rule_based}, __doc__


def test_a_changed_verdict_is_noticed_unless_the_version_rose():
    changed = ROWS[0] | {"verdict": ["another"]}
    assert unversioned_changes([changed])
    assert not unversioned_changes([changed | {"version": changed["version"] - 1}])


if __name__ == "__main__":
    if changes := unversioned_changes(ROWS):
        sys.exit("\n".join([*changes, "Raise the version first."]))
    lines = (json.dumps(graded_now(row), ensure_ascii=False) + "\n" for row in ROWS)
    GOLDEN.write_text("".join(lines), encoding="utf-8", newline="\n")
