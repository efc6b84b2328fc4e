import json
import shutil
from dataclasses import replace
from pathlib import Path

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from openpyxl.chart import BarChart
from openpyxl.styles import Font

import evalkit as ek
from evalkit.api.cases import case_set
from evalkit.cases import saving
from evalkit.cases.caseset import describe_cases
from tests.support.cases import pairs, png, workbook, write

pytestmark = pytest.mark.slow

AWKWARD = [
    *(
        "007",
        "1.10",
        "NA",
        "null",
        "true",
        "no",
        "~",
        "=2+5",
        "'=1",
        "''@a",
        "-x",
        "-5",
        "#N/A",
        "a,b;c\t|",
        '"',
        " a ",
    ),
    *(
        "a\r\nb",
        "a\rb",
        "a\n",
        "_x000D_",
        "_x005F_",
        "x005F_",
        "\x1b[0m",
        "Zoë 京都",
        "[1]",
        "{a}",
        "sep=;",
        "a: b",
        "input",
    ),
]
TEXT = st.one_of(st.sampled_from(AWKWARD), st.text(min_size=1, max_size=12)).filter(str.strip)
VALUES = st.recursive(
    st.one_of(TEXT, st.none(), st.booleans(), st.integers(), st.floats(allow_nan=False, allow_infinity=False)),
    lambda inner: st.one_of(st.lists(inner, max_size=2), st.dictionaries(TEXT, inner, max_size=2)),
    max_leaves=3,
)
MESSAGES = st.lists(st.fixed_dictionaries({"role": st.just("user"), "content": TEXT}), min_size=1, max_size=2)
SEEDED = settings(
    derandomize=True, max_examples=25, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)


def correct_expected(cases, case_id, expected):
    return ek.Cases(saving.correct_expected(case_set(cases), case_id, expected))


def rows_of(expected, other):
    cells = {
        "input": st.one_of(TEXT, MESSAGES),
        "expected": expected,
        "choices": st.one_of(st.none(), st.lists(TEXT, min_size=1, max_size=3)),
        "tags": st.lists(TEXT, max_size=2),
        "holdout": st.booleans(),
        "Other column": other,
    }
    return st.lists(st.fixed_dictionaries(cells), min_size=1, max_size=4)


def assert_round_trip(rows, suffix):
    cases = ek.load_cases(rows)
    path = Path(f"cases{suffix}")
    path.unlink(missing_ok=True)
    cases.save(path)
    loaded = ek.load_cases(path)
    assert list(loaded) == list(cases)
    assert loaded.version == cases.version


@pytest.mark.parametrize("suffix", [".json", ".jsonl", ".yaml", ".parquet"])
@SEEDED
@given(rows=rows_of(VALUES, VALUES))
def test_typed_formats_lose_nothing(suffix, rows):
    assert_round_trip(rows, suffix)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
@SEEDED
@given(
    rows=st.one_of(
        rows_of(st.one_of(st.none(), TEXT, st.lists(TEXT, max_size=2)), st.one_of(st.none(), TEXT)),
        rows_of(st.fixed_dictionaries({"total": TEXT.filter(lambda text: "[" not in text), "city": st.none()}), TEXT),
    )
)
def test_spreadsheet_formats_lose_no_text(suffix, rows):
    assert_round_trip(rows, suffix)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".yaml", ".parquet"])
def test_every_awkward_text_comes_back(suffix):
    assert_round_trip([{"input": text, "expected": text, "note": text} for text in AWKWARD], suffix)


@pytest.mark.parametrize("name", ["tickets.csv", "expenses.xlsx"])
def test_a_sample_file_is_the_same_set_however_it_is_saved_again(repository, name):
    cases = ek.load_cases(repository / "data" / name)
    frame = cases.to_frame().iloc[::-1].rename(columns=str.upper)
    frame.to_csv("excel.csv", sep=";", index=False, encoding="cp1252", lineterminator="\r\n", errors="strict")
    frame.to_csv("unicode.txt", sep="\t", index=False, encoding="utf-16")
    frame.to_excel("lower.xlsx", startrow=2, startcol=1, index=False)
    frame.to_json("pandas.json", orient="records")
    assert {ek.load_cases(path).version for path in Path().iterdir()} == {cases.version}


def test_a_saved_file_needs_no_mapping_and_keeps_a_usual_header():
    ek.load_cases([{"Question": "a", "Mine": "b", "label": "c"}], columns={"expected": "Mine"}).save("a.csv")
    assert Path("a.csv").read_text("utf-8-sig").splitlines()[0] == "id,Question,expected,label"


def test_an_existing_file_is_never_replaced_unasked():
    cases = ek.load_cases([{"input": "a", "expected": "1"}])
    cases.save("a.csv")
    cases.save("a.csv")
    write("a.csv", "input,expected\na,labelled since\n")
    with pytest.raises(ek.EvalkitError, match="overwrite=True"):
        cases.save("a.csv")
    assert pairs(cases.save("a.csv", overwrite=True)) == pairs(ek.load_cases("a.csv")) == [("a", "1")]


def test_saving_refuses_to_undo_an_edit_or_to_drop_rows():
    cases = ek.load_cases(write("a.csv", "input\na\nb\nc\n"))
    with pytest.raises(ek.EvalkitError, match="delete its 2 other cases"):
        cases.sample(1).save()
    write("a.csv", "input\na\nb\nc\nd\n")
    with pytest.raises(ek.EvalkitError, match="changed elsewhere"):
        cases.hold_out(1).save()
    assert len(ek.load_cases("a.csv")) == 4


def test_a_split_is_saved_into_the_users_own_workbook(repository):
    path = Path(shutil.copy(repository / "data/expenses.xlsx", "."))
    split = ek.load_cases(path).hold_out(10)
    split.save()
    assert ek.load_cases(path).version == split.version
    book = openpyxl.load_workbook(path)
    assert book.sheetnames == ["Read me", "Claims"]
    assert (book["Claims"]["G4"].value, book["Claims"]["G4"].font.b) == ("holdout", True)
    assert (book["Claims"]["B5"].value, len(book["Claims"].merged_cells.ranges)) == (401, 5)


def test_overwriting_a_workbook_keeps_its_other_sheets():
    path = workbook("a.xlsx", [["id", "Question"], ["1", "old"], ["2", "gone"]], Notes=[["keep me"]])
    cases = ek.load_cases(
        [{"id": "1", "input": "new", "expected": "x"}, {"id": "3", "input": "added", "expected": "y"}]
    )
    cases.save(path, overwrite=True)
    assert list(ek.load_cases(path)) == list(cases)
    assert openpyxl.load_workbook(path)["Notes"]["A1"].value == "keep me"


def test_how_a_sample_was_chosen_survives_saving():
    cases = ek.load_cases([{"input": str(n), "topic": "ab"[n % 2]} for n in range(20)], about={"period": "March"})
    sample = cases.sample(4, by="topic", seed=3)
    sample.save("four.xlsx")
    assert (
        describe_cases(case_set(ek.load_cases("four.xlsx")))["selection"]
        == describe_cases(case_set(sample))["selection"]
    )


def test_named_files_go_with_the_cases():
    write("old/scans/1.png", png())
    cases = ek.load_cases(write("old/a.csv", "input,scan\nTotal?,scans/1.png\n"))
    cases.save("new/a.jsonl")
    assert ek.load_cases("new/a.jsonl").version == cases.version
    write("other/scans/1.png", png("blue"))
    with pytest.raises(ek.EvalkitError, match="not the file that these cases name"):
        cases.save("other/a.csv")


@pytest.mark.parametrize(
    ("name", "encoding", "text"),
    [
        ("a.csv", "cp1252", 'sep=;\r\nTitle\r\nQuestion;Gold;\r\n"Zoë";"x";\r\nb;OLD;\r\n'),
        ("a.csv", "utf-8", "input,expected\n\na,x\n\nb,OLD\n,\n"),
        ("a.txt", "utf-16", "input\texpected\nZoë\tx\nb\tOLD\n"),
        ("a.jsonl", "utf-8", '{"input": "Zoë", "expected": "x", "n": 1.5}\n{"Input": "b", "Expected": "OLD"}\n'),
        (
            "a.json",
            "utf-8",
            json.dumps({"v": 1, "cases": [{"input": "Zoë"}, {"input": "b", "gold": "OLD"}]}, indent=4) + "\n",
        ),
        (
            "a.json",
            "utf-8",
            json.dumps([{"v": {"text": t, "label": label}} for t, label in (("a", "x"), ("b", "OLD"))]) + "\n",
        ),
        ("a.yaml", "utf-8", "# Mine\n- input: 'Zoë'  # hard\n  expected: 007\n- input: b\n  expected: OLD\n"),
        ("a.csv", "utf-8", "thread,role,text,label\n1,user,a,x\n1,bot,b,\n1,user,c,\n2,user,d,OLD\n"),
    ],
)
def test_a_correction_changes_one_value_and_nothing_else(name, encoding, text):
    cases = ek.load_cases(write(name, text, encoding))
    corrected = correct_expected(cases, cases[1].id, "new")
    assert Path(name).read_bytes() == text.replace("OLD", "new").encode(encoding)
    assert [case.id for case in corrected] == [case.id for case in cases]
    assert corrected[1].expected == "new"


def test_a_correction_keeps_an_id_that_was_made_from_the_answer():
    cases = ek.load_cases(write("a.csv", "input,expected\na,1\na,2\n"))
    corrected = correct_expected(cases, cases[1].id, "1")
    assert list(ek.load_cases("a.csv")) == list(corrected)
    assert [case.id for case in corrected] == [case.id for case in cases]


def test_a_correction_keeps_other_edits_and_never_overwrites_one():
    cases = ek.load_cases(write("a.csv", "id,input,expected\n1,a,x\n2,b,y\n"))
    write("a.csv", "id,input,expected\n3,c,z\n2,b,theirs\n1,a,x\n")
    assert pairs(correct_expected(cases[:1], "1", "mine")) == [("a", "mine")]
    with pytest.raises(ek.EvalkitError, match="changed elsewhere"):
        correct_expected(cases, "2", "mine")
    assert pairs(ek.load_cases("a.csv")) == [("c", "z"), ("b", "theirs"), ("a", "mine")]


def test_a_correction_to_a_spread_answer_sets_its_columns():
    cases = ek.load_cases(write("a.csv", "input,expected.total,expected.city\na,1,Lyon\n"))
    assert correct_expected(cases, cases[0].id, '{"total": "2", "city": "Lyon"}')[0].expected["total"] == "2"
    with pytest.raises(ek.EvalkitError, match="has the fields 'total' and 'city'"):
        correct_expected(ek.load_cases("a.csv"), cases[0].id, "2")


def test_a_correction_inside_a_merged_cell_leaves_its_neighbour():
    def style(sheet):
        sheet["B2"].font = Font(italic=True)
        sheet.merge_cells("B2:B3")

    cases = ek.load_cases(workbook("a.xlsx", [["input", "expected"], ["a", "x"], ["b"]], change=style))
    correct_expected(cases, cases[0].id, "=1+1")
    assert pairs(ek.load_cases("a.xlsx")) == [("a", "=1+1"), ("b", "x")]
    assert openpyxl.load_workbook("a.xlsx").active["B2"].font.i


@pytest.mark.parametrize(
    "extras",
    [{"Sums": [["=1+1"]]}, {"change": lambda sheet: sheet.add_chart(BarChart(), "E1")}],
    ids=["formula", "chart"],
)
def test_a_workbook_that_would_lose_something_is_left_alone(extras):
    path = workbook("a.xlsx", [["input", "expected"], ["a", "x"]], **extras)
    before, cases = path.read_bytes(), ek.load_cases(path)
    saved = ek.Cases(case_set(cases).with_cases([replace(cases[0], expected="y")])).save()
    assert path.read_bytes() == before
    assert pairs(saved) == pairs(ek.load_cases("a (edited).xlsx")) == [("a", "y")]
    assert "Saved as a (edited).xlsx" in repr(saved)


def test_what_can_not_be_written_leaves_the_file_as_it_was():
    cases = ek.load_cases(write("a.csv", "input,expected\nZoë,x\n", "cp1252"))
    with pytest.raises(ek.EvalkitError, match="can't hold '京'"):
        correct_expected(cases, cases[0].id, "京都")
    with pytest.raises(ek.EvalkitError, match="32,767"):
        ek.load_cases([{"input": "x" * 40_000}]).save("long.xlsx")
    with pytest.raises(ek.EvalkitError, match="End the name in"):
        cases.save("a.doc")
    assert [path.name for path in Path().iterdir()] == ["a.csv"]
    assert ek.load_cases("a.csv").version == cases.version


def test_saving_says_which_roles_the_headers_will_not_give_back():
    columns = {"group": "Doc", "expected": None}
    cases = ek.load_cases([{"input": "a", "label": "x", "Doc": "d"}], columns=columns)
    assert f"pass columns={columns!r}" in repr(cases.save("a.csv"))
    assert ek.load_cases("a.csv", columns=columns).version == cases.version
    for expected in ("b", {"total": "1"}, {"total": "1", "city": "Oslo"}):
        plain = ek.load_cases([{"question": "a", "answer": expected}])
        assert "pass columns" not in repr(plain.save("b.csv", overwrite=True))


def test_a_workbook_with_no_cases_is_never_overwritten():
    before = workbook("budget.xlsx", [["Budget", "2026"], ["Rent", 1]]).read_bytes()
    with pytest.raises(ek.EvalkitError, match=r"budget\.xlsx was left alone"):
        ek.load_cases([{"input": "a"}]).save("budget.xlsx", overwrite=True)
    assert Path("budget.xlsx").read_bytes() == before
