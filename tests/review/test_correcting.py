"""The expected answer is wrong."""

import gzip
import io
import re
import zipfile
from datetime import datetime
from pathlib import Path

import openpyxl
import pytest
from openpyxl.chart import BarChart
from python_calamine import CalamineWorkbook

import evalkit as ek
from evalkit.api.cases import case_set
from evalkit.api.result import state_of
from evalkit.cases.saving import correct_expected
from evalkit.pane.corrections import correct
from tests.support.reviewing import TICKETS, Panel, run_of, write_csv

pytestmark = pytest.mark.slow


def expected_in(name):
    return {case.id: case.expected for case in ek.load_cases(name)}


def test_it_fixes_the_file_and_the_run_in_hand_with_no_new_call(provider):
    provider.script = lambda _: "billing"
    workload, model = ek.Workload("t", cases=write_csv("t.csv"), graders=["label"]), provider.model()
    run = ek.run(workload, model)
    before = run.path

    run.review().correct_expected("t5", "billing")

    assert expected_in("t.csv") == {case["id"]: case["expected"] for case in TICKETS} | {"t5": "billing"}
    assert (run.score.passed, ek.load_run(before).score.passed) == (3, 2)
    assert ek.run(workload, model).path == run.path
    assert ek.run(ek.Workload("t", cases="t.csv", graders=["label"]), model).path == run.path
    assert len(provider.calls) == 5


def test_it_uses_the_graders_of_the_run_and_can_be_repeated():
    run = run_of(write_csv("t.csv")).regrade("exact")
    for case_id in ("t2", "t5", "t5"):
        run.review().correct_expected(case_id, "billing")
    assert run.results["outcome"].tolist() == ["pass", "fail", "fail", "pass", "pass"]


def test_the_panel_stays_on_the_case_and_undo_restores_the_file_and_the_grades():
    run = run_of(write_csv("t.csv"))
    run.mark("t2", False, tags=["language"])
    content, path = Path("t.csv").read_bytes(), run.path
    panel = Panel(run.review().select(outcome="fail")).press("move", -1)
    assert panel.screen()["editors"]["expected"] == "billing"

    panel.press("expected", "billing")
    assert (panel.slot, panel.listed) == (("t2", 1), ["t2", "t3", "t5"])
    assert "t2 now expects “billing” in t.csv, and it passes." in panel.html("actions")
    assert "3 of 5 passed" in panel.html("head")

    panel.press("undo")
    assert (Path("t.csv").read_bytes(), run.path, panel.desk.row.people.tags) == (content, path, ["language"])


@pytest.mark.parametrize(("graders", "value"), [(["number"], "tbd"), (["exact"], " ")])
def test_a_value_that_cannot_be_graded_never_reaches_the_file(graders, value):
    run = run_of(write_csv("t.csv", [{"id": "q", "input": "2 + 2", "expected": "5", "bot": "4"}]), graders)
    with pytest.raises(ek.EvalkitError, match="left as it is"):
        run.review().correct_expected("q", value)
    assert expected_in("t.csv") == {"q": "5"}


def test_a_run_from_its_folder_finds_the_file_beside_it():
    run = ek.load_run(run_of(write_csv("t.csv")).path)
    run.review().correct_expected("t5", "billing")
    run.review().correct_expected("t2", "billing")
    assert (run.score.passed, expected_in("t.csv")["t5"]) == (4, "billing")


def test_a_run_from_disk_touches_no_file_that_is_not_surely_its_own():
    run = run_of(write_csv("t.csv"))
    opened = ek.load_run(run.export("t.zip"))
    with pytest.raises(ek.EvalkitError, match="Run the workload again"):
        opened.review().correct_expected("t5", "billing")

    write_csv("t.csv", [TICKETS[0] | {"input": "Another file."}, *TICKETS[1:]])
    with pytest.raises(ek.EvalkitError, match="Run the workload again"):
        ek.load_run(run.path).review().correct_expected("t5", "billing")
    assert expected_in("t.csv")["t5"] == "shipping"


def test_a_judge_is_asked_about_that_case_only_and_never_rebuilt_from_a_record(provider):
    provider.script = lambda _: "Verdict: pass"
    run = run_of(write_csv("t.csv"), [ek.graders.Judge(provider.model(), "It is right.")])
    with pytest.raises(ek.EvalkitError, match="judge or own code"):
        ek.load_run(run.path).review().correct_expected("t5", "billing")
    run.review().correct_expected("t5", "billing")
    assert len(provider.calls) == 6


def test_cases_with_no_file_and_a_prompt_that_shows_the_answer_are_explained():
    with pytest.raises(ek.EvalkitError, match="Save them first"):
        run_of().review().correct_expected("t5", "billing")
    workload = ek.Workload("t", cases=write_csv("t.csv"), prompt="{{ input }} {{ expected }}", graders=["label"])
    with pytest.raises(ek.EvalkitError, match="needs a new reply"):
        ek.run(workload, ek.Recorded("bot")).review().correct_expected("t5", "billing")


def remarks(run, case_id="t5"):
    selection = run.review().select().selection.set_index("case_id")
    return selection.loc[case_id, ["review_note", "review_tags", "graded_by"]].tolist()


@pytest.mark.parametrize("route", ["review", "by hand", "lines of the first release"])
def test_notes_and_tags_outlast_a_correction_and_grades_do_not(route):
    run = run_of(write_csv("t.csv"))
    run.mark("t5", False, note="Postage is money.", tags=["unclear"], by="Ana")
    run.mark("t5", False, tags=["postage"], by="Ben")
    if route == "lines of the first release":
        reviews = Path("runs/reviews.jsonl")
        reviews.write_bytes(re.sub(rb',\s*"(asked|account)":\s*"[^"]*"', b"", reviews.read_bytes()))
        assert b"asked" not in reviews.read_bytes()
    if route == "by hand":
        run = run_of(write_csv("t.csv", [*TICKETS[:4], TICKETS[4] | {"expected": "billing"}]))
    else:
        run.review().correct_expected("t5", "billing")
    kept = ["Postage is money.", ["unclear", "postage"], "label"]
    assert remarks(run) == remarks(ek.load_run(run.export("t.zip"))) == kept
    assert ek.verify("t.zip").ok
    assert remarks(run_of([*TICKETS[:4], TICKETS[4] | {"input": "Another case."}]))[1] == []


def test_a_grade_given_after_a_correction_counts():
    run = run_of(write_csv("t.csv"))
    run.mark("t2", True)
    run.review().correct_expected("t5", "billing")
    run.mark("t5", False)
    assert run.results["outcome"].tolist()[-1] == "fail"


@pytest.mark.parametrize("typed", ["biling", "Billing", "bliling", '["shipping", "biling"]'])
def test_a_slip_of_the_keyboard_is_not_taken_for_a_new_label(typed):
    run = run_of(write_csv("t.csv"))
    with pytest.raises(ek.EvalkitError, match="Did you mean 'billing'"):
        run.review().correct_expected("t5", typed)
    assert expected_in("t.csv")["t5"] == "shipping"
    run.review().correct_expected("t5", "refunds")
    assert expected_in("t.csv")["t5"] == "refunds"


def test_a_slip_that_was_in_the_file_can_be_corrected_and_put_back():
    panel = Panel(run_of(write_csv("t.csv", [TICKETS[0] | {"expected": "biling"}, *TICKETS[1:]]), ["exact"]).review())
    panel.press("go", 0).press("expected", "billing").press("undo")
    assert expected_in("t.csv")["t1"] == "biling"


def workbook(value, number_format, formula=False):
    book = openpyxl.Workbook()
    for row in (["id", "input", "expected", "bot"], ["q", "How much?", value, "no"], ["r", "And this?", value, "no"]):
        book.active.append(row)
        book.active.cell(book.active.max_row, 3).number_format = number_format
    if formula:
        book.create_sheet("Sums")["A1"] = "=COUNTA(Sheet!C:C)"
        book.active.add_chart(BarChart(), "G1")
    book.save("t.xlsx")
    return "t.xlsx"


@pytest.mark.parametrize("formula", [False, True])
@pytest.mark.parametrize(
    ("old", "number_format", "typed", "stored", "read"),
    [
        (12.5, "General", "13.75", 13.75, "13.75"),
        (12.5, "General", "00417", "00417", "00417"),
        (12.5, "0.00", "13.5", 13.5, "13.50"),
        (12.5, "0.00", "13.555", "13.555", "13.555"),
        (12.5, '"$"#,##0.00', "$1,450.00", 1450, "$1,450.00"),
        (0.5, "0%", "7%", 0.07, "7%"),
        (datetime(2026, 1, 2), "dd/mm/yyyy", "05/03/2026", datetime(2026, 3, 5), "05/03/2026"),
        (datetime(2026, 1, 2), "d mmm yy", "2026-03-05", datetime(2026, 3, 5), "5 Mar 26"),
        (datetime(2026, 1, 2), "mm-dd-yy", "2026-03-05", datetime(2026, 3, 5), "2026-03-05"),
        (True, "General", "FALSE", False, "FALSE"),
        ("one", "General", " =1+1 & <b>", " =1+1 & <b>", " =1+1 & <b>"),
    ],
)
def test_a_workbook_keeps_its_types_formulas_and_charts(old, number_format, typed, stored, read, formula):
    cases = case_set(ek.load_cases(workbook(old, number_format, formula)))
    before = zipfile.ZipFile(io.BytesIO(Path("t.xlsx").read_bytes()))
    correct_expected(cases, "q", typed)
    cell = openpyxl.load_workbook("t.xlsx").active["C2"]
    assert (cell.value, cell.number_format, expected_in("t.xlsx")["q"]) == (stored, number_format, read)
    assert [path.name for path in Path().glob("*.xlsx")] == ["t.xlsx"]
    with zipfile.ZipFile("t.xlsx") as after:
        changed = {name for name in before.namelist() if before.read(name) != after.read(name)}
    assert not formula or changed == {"xl/workbook.xml", "xl/worksheets/sheet1.xml"}


def test_a_file_that_cannot_be_written_is_not_copied():
    Path("t.csv.gz").write_bytes(gzip.compress(Path(write_csv("t.csv")).read_bytes()))
    with pytest.raises(ek.EvalkitError, match="Change it by hand"):
        run_of("t.csv.gz").review().correct_expected("t5", "billing")
    assert not list(Path().glob("*edited*"))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.csv", '"id","input","expected","bot"\n"q","Say ""a"", b","41","x"\n'),
        ("t.csv", 'id;input;expected;bot;note\r\nq;"one\r\ntwo";41;"x";\r\n'),
        ("t.jsonl", '{"id": "q", "input": "a", "expected": 41, "bot": "x"}\n'),
    ],
)
def test_a_text_file_changes_in_that_value_alone(name, text):
    Path(name).write_bytes(text.encode())
    run_of(name, ["exact"]).review().correct_expected("q", "42")
    assert Path(name).read_bytes().decode() == text.replace("41", "42")


def test_a_new_id_column_is_announced(capsys):
    run = run_of(write_csv("t.csv", [{"input": "a", "expected": n, "bot": "1"} for n in "12"]), ["exact"])
    run.review().correct_expected(run.results["case_id"][1], "3")
    assert "the column 'id' of t.csv now states them" in capsys.readouterr().err


def test_a_correction_reaches_the_other_runs_on_those_cases(provider):
    provider.script = lambda call: "Verdict: pass" if "Verdict" in call.prompt else "billing"
    run = run_of(write_csv("t.csv"))
    reworded = ek.Workload("tickets", cases="t.csv", prompt="Team? {{ input }}", graders=["label"])
    other, judged = ek.run(reworded, provider.model()), run_of("t.csv", [ek.graders.Judge(provider.model(), "Right.")])
    earlier, calls = other.path, len(provider.calls)

    run.review().correct_expected("t5", "billing")

    assert (other.score.passed, reworded.cases[4].expected, len(provider.calls)) == (3, "billing", calls)
    assert "old expected answer" not in repr(run) + repr(other)
    for stale in (judged, ek.load_run(earlier)):
        assert "still has the old expected answer for t5" in repr(stale)
    write_csv("t.csv")
    assert "old expected answer" not in repr(judged)
    assert run_of("t.csv").score.passed == 2


def test_a_pane_on_several_runs_corrects_them_all(provider):
    provider.script = lambda _: "Verdict: pass"
    runs = [run_of(write_csv("t.csv")), run_of("t.csv", [ek.graders.Judge(provider.model(), "Right.")])]
    assert "All 2 runs were regraded" in correct(list(map(state_of, runs)), "t5", "billing")
    assert [run.results["expected"][4] for run in runs] == ["billing", "billing"]


def test_in_a_workbook_with_formulas_a_merged_cell_is_parted_and_a_formula_is_left_alone():
    book = openpyxl.load_workbook(workbook("one", "General", formula=True))
    book.active.merge_cells("C2:C3")
    book.active.append(["s", "A sum?", "=1+1", "no"])
    book.calculation = None
    book.save("unsaved.xlsx")
    with zipfile.ZipFile("unsaved.xlsx") as unsaved, zipfile.ZipFile("t.xlsx", "w") as calculated:
        for name in unsaved.namelist():
            calculated.writestr(name, re.sub(rb"1\+1</f><v ?(/>|></v>)", b"1+1</f><v>2</v>", unsaved.read(name)))

    cases = correct_expected(case_set(ek.load_cases("t.xlsx")), "q", "two")
    with pytest.raises(ek.EvalkitError, match="Cell C4 holds a formula"):
        correct_expected(cases, "s", "3")

    rows = CalamineWorkbook.from_path("t.xlsx").get_sheet_by_index(0).to_python()
    assert [row[2] for row in rows] == ["expected", "two", "one", 2]
    assert openpyxl.load_workbook("t.xlsx").calculation.fullCalcOnLoad
