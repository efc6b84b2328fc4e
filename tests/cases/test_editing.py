import json
import shutil
from pathlib import Path

import openpyxl
import pytest

import evalkit as ek
from tests.support.cases import pairs, workbook, write


def do(editor, action, *buffers, **details):
    """Send what the grid would send, and give what it would then show."""
    editor._grid.receive({"action": action, **details}, buffers)
    return editor._grid.view


def cells(view):
    return [row["cells"] for row in view["rows"]]


def test_from_a_blank_page_to_a_file_that_opens_again():
    editor = ek.Cases().edit("new.xlsx")
    key = 10**12
    do(editor, "add_row", key=key)
    do(editor, "set_cell", key=key, header="input", text="=2+5")
    do(editor, "paste", text='"two\nlines"\t007\nc\t3\n')
    do(editor, "add_row", key=key + 1)
    do(editor, "tag", keys=[key], text="hard, sums")
    assert not Path("new.xlsx").exists()
    assert do(editor, "save")["message"] == "Saved 3 cases in new.xlsx."
    assert (
        pairs(editor.cases) == pairs(ek.load_cases("new.xlsx")) == [("=2+5", None), ("two\nlines", "007"), ("c", "3")]
    )
    assert editor.cases[0].fields["tags"] == ["hard", "sums"]
    assert ek.Cases().edit("new.xlsx").cases.version == editor.cases.version


def test_each_action_can_be_undone_and_redone():
    editor = ek.load_cases(write("a.csv", "id,input\n1,a\n2,b\n")).edit()
    do(editor, "duplicate", keys=[0])
    do(editor, "add_column", name="topic")
    assert cells(do(editor, "delete", keys=[1])) == [["1", "a", ""], ["1-2", "a", ""]]
    for _ in range(3):
        view = do(editor, "undo")
    assert (cells(view), view["unsaved"]) == ([["1", "a"], ["2", "b"]], False)
    assert len(cells(do(editor, "redo"))) == 3


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_uploaded_and_pasted_rows_go_under_the_matching_columns(encoding):
    editor = ek.load_cases(write("a.csv", "Ask,Gold\na,1\n"), columns={"input": "Ask"}).edit()
    text = "Answer;Question;Topic\n2;Zoë;x\n"
    do(editor, "upload", text.encode(encoding), name="more.csv")
    assert cells(do(editor, "paste", text=text)) == [["a", "1", ""], ["Zoë", "2", "x"], ["Zoë", "2", "x"]]


def test_an_upload_without_headers_keeps_its_first_row():
    editor = ek.load_cases(write("a.csv", "input,expected\na,1\n")).edit()
    view = do(editor, "upload", b'"Well,  what is it?",2\nAnd this?,3\n', name="more.csv")
    assert cells(view) == [["a", "1"], ["Well,  what is it?", "2"], ["And this?", "3"]]


def test_a_block_pasted_into_a_cell_fills_down_and_adds_rows():
    editor = ek.load_cases(write("a.csv", "input,expected\na,1\nb,2\n")).edit()
    assert cells(do(editor, "paste", text="x\t8\ny\t9\n", key=1, header="input")) == [
        ["a", "1"],
        ["x", "8"],
        ["y", "9"],
    ]
    assert "room for 1" in do(editor, "paste", text="x\t8\n", key=0, header="expected")["problem"]


def test_a_pasted_case_that_mentions_a_header_word_is_still_a_case():
    editor = ek.Cases().edit()
    assert cells(do(editor, "paste", text="How do I pay?\tquestion\nThanks\tpraise\n"))[0] == [
        "How do I pay?",
        "question",
    ]


def test_the_users_workbook_keeps_its_sheets_and_formats(repository):
    path = Path(shutil.copy(repository / "data/expenses.xlsx", "."))
    editor = ek.load_cases(path).edit()
    do(editor, "set_cell", key=12, header="Expected Answer", text="travel")
    do(editor, "delete", keys=[0, 30])
    do(editor, "duplicate", keys=[51])
    assert do(editor, "save")["problem"] == ""
    diff = ek.load_cases(repository / "data/expenses.xlsx").diff(path)
    assert (diff.changed, diff.removed, diff.added) == (["00413"], ["00401", "00431"], ["00452-2"])
    book = openpyxl.load_workbook(path)
    sheet = book["Claims"]
    assert "A30:A47" in sheet.merged_cells
    assert (book.sheetnames, sheet["A1"].font.b, sheet.freeze_panes) == (["Read me", "Claims"], True, "A5")
    assert (sheet["E6"].value, sheet["E6"].number_format, sheet.column_dimensions["D"].width) == (
        186,
        '"£"#,##0.00',
        68,
    )


def test_a_workbook_with_formulas_is_saved_beside():
    path = workbook("a.xlsx", [["input"], ["a"]], Sums=[["=1+1"]])
    before, editor = path.read_bytes(), ek.load_cases(path).edit()
    do(editor, "paste", text="b\n")
    view = do(editor, "save")
    assert ("holds formulas" in view["message"], view["file"]) == (True, "a (edited).xlsx")
    assert (path.read_bytes(), len(editor.cases)) == (before, 2)


def test_an_edit_made_elsewhere_is_kept_and_so_is_ours():
    editor = ek.load_cases(write("a.csv", "input\na\n")).edit()
    do(editor, "set_cell", key=0, header="input", text="ours")
    write("a.csv", "input\ntheirs\n")
    assert "changed elsewhere" in do(editor, "save", name="a.csv")["problem"]
    assert "no folder" in do(editor, "save", name="../b.csv")["problem"]
    do(editor, "save", name="b.csv")
    assert [ek.load_cases(name)[0].input for name in ("a.csv", "b.csv")] == ["theirs", "ours"]
    assert "exists already" in do(editor, "save", name="a.csv")["problem"]


def test_a_set_that_could_not_be_read_back_is_not_saved():
    editor = ek.load_cases(write("a.csv", "Title\n\ninput,expected\na,1\n")).edit()
    view = do(editor, "set_cell", key=0, header="input", text=" ")
    assert f"row {view['rows'][0]['number']}: the input" in do(editor, "save")["problem"]
    assert pairs(ek.load_cases("a.csv")) == [("a", "1")]


def test_holdout_rows_are_hidden_and_kept():
    cases = ek.load_cases(write("a.csv", "input,holdout\nPRIVATE,yes\nb,\n"))
    editor = cases.edit()
    assert "PRIVATE" not in json.dumps(do(editor, "set_cell", key=1, header="input", text="c"))
    do(editor, "save")
    assert [case.input for case in ek.load_cases("a.csv")] == ["PRIVATE", "c"]
    assert len(cases.edit(holdout=True)._grid.view["rows"]) == 2


def test_editing_a_sample_leaves_its_source_alone():
    source = write("all.csv", "input\n" + "".join(f"q{n}\n" for n in range(9)))
    editor = ek.load_cases(source).sample(3, seed=4).edit()
    do(editor, "add_column", name="expected")
    do(editor, "set_cell", key=0, header="expected", text="x")
    assert do(editor, "save")["file"] == "all (edited).csv"
    assert (len(ek.load_cases(source)), editor.cases[0].expected) == (9, "x")
    assert "Drew 3 of 9 at random (seed 4)" in repr(ek.load_cases("all (edited).csv"))


def test_json_values_keep_their_types():
    editor = ek.load_cases(write("a.jsonl", '{"input": "a", "expected": 1, "meta": {"n": 1}}\n')).edit()
    do(editor, "set_cell", key=0, header="expected", text="2")
    do(editor, "duplicate", keys=[0])
    do(editor, "save")
    assert Path("a.jsonl").read_text("utf-8") == '{"input": "a", "expected": 2, "meta": {"n": 1}}\n' * 2


@pytest.mark.parametrize("typed", ["NaN", "Infinity", "[1, NaN]"])
def test_a_word_that_only_python_reads_as_a_number_is_kept_as_typed(typed):
    editor = ek.load_cases(write("a.jsonl", '{"input": "a", "size": 1}\n')).edit()
    do(editor, "set_cell", key=0, header="size", text=typed)
    do(editor, "save")
    assert ek.load_cases("a.jsonl")[0].fields["size"] == typed


def test_a_long_set_is_paged_and_searched():
    editor = ek.load_cases([{"input": f"q{n}"} for n in range(120)]).edit()
    assert do(editor, "next")["extent"] == "51 to 100 of 120 rows"
    assert [row[-1] for row in cells(do(editor, "find", text="Q119"))] == ["q119"]
    assert do(editor, "add_row", key=10**12)["extent"] == "101 to 121 of 121 rows"


FOUR = "input,expected\nq1,old\nq2,old\nq3,old\nq4,old\n"


@pytest.mark.parametrize(
    ("text", "answers"),
    [
        ("A1\n\nA3\nA4\n", ["A1", "", "A3", "A4"]),
        ("\r\nA2\r\n\r\n", ["", "A2", "old", "old"]),
        ("question\ncomplaint\npraise\nquestion\n", ["question", "complaint", "praise", "question"]),
        ("request\nanswer\nlabel\n", ["request", "answer", "label", "old"]),
        ("Expected\nA1\nA2\n", ["A1", "A2", "old", "old"]),
    ],
)
def test_a_pasted_column_lands_row_for_row(text, answers):
    editor = ek.load_cases(write("a.csv", FOUR)).edit()
    view = do(editor, "paste", text=text, key=0, header="expected")
    assert cells(view) == [[f"q{number}", answer] for number, answer in enumerate(answers, 1)]


def test_an_unfamiliar_header_row_is_no_case():
    view = do(ek.load_cases(write("a.csv", FOUR)).edit(), "paste", text="Wrote\tOwed\nTaxi\t12\nLunch\t9.50\n")
    assert cells(view)[4:] == [["Taxi", "12"], ["Lunch", "9.50"]]
    assert "Left out the headers 'Wrote' and 'Owed'" in view["message"]


@pytest.mark.parametrize("draw", ["sample: 3", "hold_out: 4", "hold_out: 2, sample: 3"])
def test_an_edit_to_a_workload_files_sample_reaches_its_run(draw):
    write("all.csv", "input,expected\n" + "".join(f"q{n},old\n" for n in range(9)))
    write("w.yaml", f"cases: {{source: all.csv, {draw}}}")
    editor = ek.setup("w.yaml").workload.cases.edit()
    rows = editor._grid.view["rows"]
    open_cases = [case for case in ek.setup("w.yaml").workload.cases if not case.get("holdout")]
    assert [row["cells"][0] for row in rows] == [case.input for case in open_cases]
    do(editor, "set_cell", key=rows[0]["key"], header="expected", text="new")
    assert do(editor, "save")["file"] == "all.csv"
    now = ek.setup("w.yaml").workload.cases
    assert (open_cases[0].input, "new") in pairs(now)
    assert (editor.cases.version, len(ek.load_cases("all.csv"))) == (now.version, 9)


@pytest.mark.parametrize("exists", [True, False])
def test_unsaved_rows_are_back_when_the_cell_is_run_again(exists):
    if exists:
        write("a.csv", FOUR)
    editor = ek.Cases().edit("a.csv")
    do(editor, "paste", text="q5\tnew\n")
    do(editor, "add_column", name="topic")
    before = do(editor, "delete", keys=[1])
    again = ek.Cases().edit("a.csv")
    view = again._grid.view
    assert (cells(view), view["headers"], view["unsaved"]) == (cells(before), before["headers"], True)
    do(again, "save")
    assert not ek.Cases().edit("a.csv")._grid.view["unsaved"]
    assert not list(Path(".ipynb_checkpoints").iterdir())


def test_an_outside_edit_to_other_cells_is_merged():
    editor = ek.load_cases(write("a.csv", FOUR)).edit()
    do(editor, "set_cell", key=1, header="expected", text="ours")
    do(editor, "delete", keys=[3])
    do(editor, "paste", text="q5\tours\n")
    write("a.csv", "input,expected,topic\nq0,theirs,\nq1,theirs,\nq2,old,x\nq4,old,\n")
    assert "with the changes made elsewhere" in do(editor, "save")["message"]
    assert Path("a.csv").read_text("utf-8") == "input,expected,topic\nq0,theirs,\nq1,theirs,\nq2,ours,x\nq5,ours,\n"


@pytest.mark.parametrize("exists", [True, False])
def test_saving_follows_a_renamed_project(exists):
    Path("old").mkdir()
    write("old/a.csv" if exists else "old/notes.csv", FOUR)
    editor = ek.Cases().edit("old/a.csv")
    Path("old").rename("new")
    do(editor, "paste", text="q5\tnew\n")
    do(editor, "save")
    assert (Path("old").exists(), pairs(ek.load_cases("new/a.csv"))[-1]) == (False, ("q5", "new"))
    shutil.rmtree("new")
    do(editor, "paste", text="q6\tnew\n")
    assert "has moved" in do(editor, "save", name="b.csv")["problem"]
    assert not Path("new").exists()
