import json
from pathlib import Path

import pytest

import evalkit as ek
from evalkit.analysis.pairing import side_of
from evalkit.api.result import state_of
from evalkit.comparison.tiebreak.state import from_exports
from evalkit.comparison.tiebreak.widget import TiebreakWidget
from evalkit.ui.render import MIME_TYPE

LABELS = ek.graders.Label(["billing", "shipping", "other"])
SAME, NEW_RIGHT, OLD_RIGHT = ("billing", "**Billing**"), ("shipping", "billing"), ("billing", "shipping")


def runs_of(pairs, **columns):
    cases = [{"id": f"c{n}", "input": f"Ticket {n}", "old": a, "new": b, **columns} for n, (a, b) in enumerate(pairs)]
    return [ek.run(ek.Workload("tickets", cases=cases), ek.Recorded(name)) for name in ("old", "new")]


def answered(tiebreak, expected="billing"):
    for case_id in tiebreak.case_ids:
        tiebreak.answer(case_id, expected)
    return tiebreak


def test_the_gap_over_all_cases_comes_only_with_a_whole_batch():
    runs = runs_of([SAME] * 80 + [NEW_RIGHT] * 17 + [OLD_RIGHT] * 3)
    tiebreak = ek.tiebreak(*runs, LABELS)
    assert sorted(tiebreak.case_ids) == sorted(f"c{n}" for n in range(80, 100))
    for case_id in tiebreak.case_ids[1:]:
        tiebreak.answer(case_id, "billing")
    assert (tiebreak.difference, tiebreak.winner) == (None, None)
    assert "1 more case" in tiebreak.verdict
    assert "shipping" not in tiebreak._repr_mimebundle_()["text/html"]
    answered(tiebreak)
    assert (tiebreak.difference, tiebreak.winner) == (pytest.approx(0.14), "b")
    assert 0 < tiebreak.low < 0.14 < tiebreak.high
    assert tiebreak.verdict.startswith("new did better than old. The two differ on 20 of 100 cases (20%).")
    swapped = ek.tiebreak(*runs[::-1], LABELS)
    assert (swapped.difference, swapped.winner) == (pytest.approx(-0.14), "a")
    assert "+14 points for new" in swapped.verdict


def test_batches_and_answers_survive_a_restart_and_are_written_once():
    runs = runs_of([NEW_RIGHT, OLD_RIGHT] * 13)
    first = answered(ek.tiebreak(*runs, LABELS, n=10))
    assert (first.winner, "Another batch of 10" in first.verdict) == (None, True)
    gap = first.difference
    first.more().answer(first.case_ids[10], "billing")
    again = ek.tiebreak(*(ek.load_run(run.path) for run in runs), LABELS, n=10)
    assert (again.case_ids, len(again.case_ids), again.difference) == (first.case_ids, 20, gap)
    answered(answered(again).more())
    assert (again.difference, "Only more cases" in again.verdict) == (0, True)
    assert len(Path("runs/answers.jsonl").read_text(encoding="utf-8").splitlines()) == 26
    with pytest.raises(ek.EvalkitError, match="has been drawn"):
        again.more()
    again.answer(again.case_ids[0], None)
    assert again.difference is None


@pytest.mark.parametrize(
    ("grader", "same", "different"),
    [
        (LABELS, [SAME], [("no idea", "no idea"), ("", ""), ("I doubt this is billing.", "billing")]),
        (
            "number",
            [("1,200", "The answer is 1200."), ("5 kg", "5 kg")],
            [("5 kg", "5 g"), ("4", "5"), ("4 or 5",) * 2],
        ),
        ("exact", [("Bern", "The answer is **bern**.")], [("Bern", "Basel")]),
        ("choice", [("B", "Answer: (B)")], [("A", "B"), ("Hmm.", "Hmm.")]),
        ("fields", [('{"a": 1, "b": 2}', '```json\n{"b": 2, "a": 1}\n```')], [('{"a": 1}', '{"a": 2}'), ("{", "{")]),
        (ek.graders.Label(["x", "y"], all_of=True), [("x, y", "y; x")], [("x", "x, y")]),
        (ek.graders.Fields(all_of=True), [('[{"a": 1}, {"a": 2}]', '[{"a": 2}, {"a": 1}]')], [('[{"a": 1}]', "[]")]),
    ],
)
def test_only_two_sure_readings_of_one_answer_agree(grader, same, different):
    runs = runs_of([*different, *same], **({"choices": ["Venus", "Mars"]} if grader == "choice" else {}))
    assert sorted(ek.tiebreak(*runs, grader).case_ids) == [f"c{n}" for n in range(len(different))]


def test_errors_count_as_differing_and_name_no_winner():
    def down(case):
        raise RuntimeError("down")

    workload = ek.Workload("tickets", cases=[{"input": f"Ticket {n}", "new": "billing"} for n in range(20)])
    runs = ek.run(workload, ek.App(down, version="1")), ek.run(workload, ek.Recorded("new"))
    tiebreak = answered(ek.tiebreak(*runs, LABELS))
    assert (tiebreak.difference, tiebreak.winner) == (1, None)
    assert "rests on errors" in tiebreak.verdict


def test_a_winner_that_hangs_on_unsure_readings_says_so():
    tiebreak = answered(ek.tiebreak(*runs_of([("shipping", "I doubt this is billing.")] * 20), LABELS))
    assert tiebreak.verdict.startswith("new did better than old, if the unsure readings hold.")


def test_runs_that_never_differ_need_no_answer():
    tiebreak = ek.tiebreak(*runs_of([SAME] * 50), LABELS)
    assert (tiebreak.case_ids, tiebreak.difference, tiebreak.winner) == ([], 0, None)
    assert "same answer to every case" in tiebreak.verdict


def test_answered_cases_are_kept_and_marked_as_hard():
    tiebreak = answered(ek.tiebreak(*runs_of([NEW_RIGHT] * 5 + [SAME] * 5), LABELS))
    tiebreak.answer("c0", "")
    tiebreak.cases.save("hard.csv")
    cases = ek.load_cases("hard.csv")
    assert {(case.expected, case.get("chosen for")) for case in cases} == {("billing", "being hard")}
    run = ek.run(ek.Workload("hard", cases=cases, graders=[LABELS]), ek.Recorded("old"))
    assert (run.score.total, "chosen for being hard" in repr(run)) == (4, True)


def test_mistakes_are_explained_and_save_nothing():
    runs = runs_of([NEW_RIGHT, SAME])
    tiebreak = ek.tiebreak(*runs, LABELS)
    for mistake, said in [
        (lambda: tiebreak.answer("c0", "biling"), "Did you mean 'billing'"),
        (lambda: tiebreak.answer("c1", "billing"), "was not drawn"),
        (lambda: ek.tiebreak(*runs, "label"), "List the labels"),
        (lambda: ek.tiebreak(*runs, lambda reply, case: True), "reads an answer by rule"),
        (lambda: ek.tiebreak(*runs, LABELS, n=0), "whole number"),
    ]:
        with pytest.raises(ek.EvalkitError, match=said):
            mistake()
    assert not Path("runs/answers.jsonl").exists()


def test_it_is_recomputed_from_whole_exports_and_tells_nothing_from_withheld_ones():
    runs = runs_of([NEW_RIGHT] * 20 + [SAME] * 20)
    tiebreak = answered(ek.tiebreak(*runs, LABELS))
    options = json.loads(json.dumps(tiebreak._repr_mimebundle_()[MIME_TYPE]["options"]))

    def redrawn(**withheld):
        exports = [ek.load_run(run.export(f"{n}.zip", **withheld)) for n, run in enumerate(runs)]
        return from_exports([side_of(state_of(run).stored) for run in exports], options).output()

    blanked = redrawn(scores_only=True)
    assert (blanked[MIME_TYPE]["winner"], "billing" in json.dumps(blanked)) == ("b", False)
    options["counts"]["differing"] = 40
    assert redrawn()[MIME_TYPE]["gap"]["difference"] == 0.5
    assert "new did better than old" in tiebreak.export("tiebreak.html").read_text(encoding="utf-8")


def test_an_undecided_comparison_points_to_it():
    cases = [{"input": str(n), "expected": "x", "old": "xy"[n % 2], "new": "xy"[n % 3 == 0]} for n in range(20)]
    workload = ek.Workload("w", cases=cases, graders=["exact"])
    assert "ek.tiebreak" in ek.compare(*(ek.run(workload, ek.Recorded(name)) for name in ("old", "new"))).verdict


def test_a_question_with_several_right_options_shows_them_all():
    case = {"input": "Which are fruit?", "choices": ["apple", "leek", "plum"], "old": "A", "new": "A, C"}
    runs = [ek.run(ek.Workload("quiz", cases=[case]), ek.Recorded(name)) for name in ("old", "new")]
    html = TiebreakWidget(ek.tiebreak(*runs, ek.graders.Choice(all_of=True))._session).html
    assert all(option in html for option in ("A. apple", "B. leek", "C. plum"))
