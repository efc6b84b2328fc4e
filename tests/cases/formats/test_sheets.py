import io
from datetime import date, datetime, time, timedelta
from pathlib import Path

import openpyxl
import pytest

import evalkit as ek
from evalkit.cases.formats.numberformats import shown
from evalkit.cases.formats.workbooks import xlsx_bytes
from tests.support.cases import pairs, workbook, write

FILES = Path(__file__).parents[1] / "files"
ACCOUNTING = '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)'


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (7.0, "General", "7"),
        (0.1 + 0.2, "General", "0.3"),
        (0.00001, "General", "0.00001"),
        (123456789012345.0, "General", "123456789012345"),
        (False, "General", "FALSE"),
        (417, "00000", "00417"),
        (1.1, "0.00", "1.10"),
        (1.005, "0.00", "1.01"),
        (2.5, "0", "3"),
        (0.5, "0%", "50%"),
        (0.1234, "0.0%", "12.3%"),
        (0.5, "#.##", ".5"),
        (-1234.5, "#,##0.00", "-1,234.50"),
        (-1234.5, "#,##0;[Red](#,##0)", "(1,235)"),
        (1450, '"$"#,##0.00', "$1,450.00"),
        (12, "#,##0.00\\ [$€-407]", "12.00 €"),
        (-5, ACCOUNTING, "$(5.00)"),
        (0, ACCOUNTING, "0"),
        (5, ";;;", "5"),
        (1, '"Yes";;"No"', "Yes"),
        (3, '0.0 "kg"', "3.0 kg"),
        (3, 'General" days"', "3 days"),
        (2500000, '0.0,,"M"', "2.5M"),
        (5551234, "000\\-0000", "555-1234"),
        (12345, "0.00E+00", "1.23E+04"),
        (1.75, "# ?/?", "1 3/4"),
        (0.5, "?/8", "4/8"),
        (datetime(2026, 3, 2), "mm-dd-yy", "2026-03-02"),
        (datetime(2026, 3, 2), "dd/mm/yyyy", "02/03/2026"),
        (date(2026, 3, 2), "[$-409]dddd, d mmm yy;@", "Monday, 2 Mar 26"),
        (datetime(2026, 3, 2, 15, 4, 5), "m/d/yyyy h:mm:ss AM/PM", "3/2/2026 3:04:05 PM"),
        (time(0, 4, 5, 250_000), "mm:ss.00", "04:05.25"),
        (timedelta(hours=30, minutes=5), "[h]:mm", "30:05"),
    ],
)
def test_a_value_reads_as_the_sheet_shows_it(value, number_format, text):
    assert shown(value, number_format) == text


def test_the_messy_sample_is_read_whole(repository):
    cases = ek.load_cases(repository / "data/expenses.xlsx")
    assert len(cases) == 52
    assert (cases[1].id, cases[1].expected) == ("00402", "meals")
    assert cases[1].fields == {"Department": "Sales", "Submitted": "13 Mar 2026", "Amount": "£186.00"}
    assert "Read the sheet 'Claims', and not 'Read me'" in repr(cases)


def test_a_seven_beside_a_blank_stays_a_seven():
    path = workbook("a.xlsx", [["input", "expected"], ["a", 7], ["b", None], ["c", 0], ["007", False]])
    assert pairs(ek.load_cases(path)) == [("a", "7"), ("b", None), ("c", "0"), ("007", "FALSE")]


def test_two_sheets_of_cases_need_a_choice():
    path = workbook("a.xlsx", [["input"], ["a"]], Later=[["question"], ["b"]])
    with pytest.raises(ek.EvalkitError, match=r"'Cases' and 'Later'.*sheet="):
        ek.load_cases(path)
    assert ek.load_cases(path, sheet="later")[0].input == "b"
    with pytest.raises(ek.EvalkitError, match="Did you mean 'Later'"):
        ek.load_cases(path, sheet="Latre")


def test_an_error_names_the_sheet_and_its_row():
    path = workbook("a.xlsx", [[], ["id", "input"], ["x", "a"], [], ["x", "b"]], Notes=[["hello"]])
    with pytest.raises(ek.EvalkitError, match=r"a\.xlsx, sheet 'Cases', rows 3 and 5"):
        ek.load_cases(path)


def test_two_header_rows_and_a_band_across_the_table():
    def merge(sheet):
        for block in ("A1:A2", "B1:C1", "A3:C3"):
            sheet.merge_cells(block)
        sheet.row_dimensions[4].hidden = True

    rows = [["Text", "Expected", None], [None, "total", "city"], ["Hard ones"], ["Invoice 1", 12, "Lyon"]]
    cases = ek.load_cases(workbook("a.xlsx", rows, change=merge))
    assert pairs(cases) == [("Invoice 1", {"total": "12", "city": "Lyon"})]
    assert "Skipped row 3" in repr(cases)
    assert "Included row 4, hidden" in repr(cases)


def test_cells_merged_only_to_make_a_row_taller_are_one_case():
    path = workbook(
        "a.xlsx", [["input", "expected"], ["a", "x"]], change=lambda s: [*map(s.merge_cells, ("A2:A4", "B2:B4"))]
    )
    assert pairs(ek.load_cases(path)) == [("a", "x")]


def test_a_formula_with_no_saved_result_is_not_taken_for_a_blank():
    with pytest.raises(ek.EvalkitError, match="cell B2 holds a formula"):
        ek.load_cases(workbook("a.xlsx", [["input", "expected"], ["a", "=1+1"]]))


@pytest.mark.parametrize("name", ["sums.xls", "sums.ods"])
def test_older_formats_give_stored_values_and_say_so(name):
    cases = ek.load_cases(FILES / name)
    assert pairs(cases) == [("3 + 4?", "7"), ("Half of Zoë's?", "0.5")]
    assert [case.fields["Topic"] for case in cases] == ["sums", "sums"]
    assert "read as stored" in repr(cases)


def test_contents_outrank_a_misleading_name():
    content = workbook("a.xlsx", [["input"], ["a"]]).read_bytes()
    assert ek.load_cases(write("renamed.csv", content))[0].input == "a"
    assert ek.load_cases(write("export.xls", "input\texpected\na\t1\n"))[0].expected == "1"


@pytest.mark.parametrize("damage", [lambda data: data[:-400], lambda _: b"\xd0\xcf\x11\xe0" * 200, lambda _: b""])
def test_a_damaged_workbook_is_named(damage):
    content = workbook("a.xlsx", [["input"], ["a"]]).read_bytes()
    with pytest.raises(ek.EvalkitError, match=r"b\.xlsx is damaged"):
        ek.load_cases(write("b.xlsx", damage(content)))


def test_a_written_workbook_keeps_text_as_text():
    content = xlsx_bytes({"A/B": (["reply", "grade"], [["=2+5", 3], ["#N/A", None]])}, choices={"grade": ["pass"]})
    sheet = openpyxl.load_workbook(io.BytesIO(content))["A B"]
    assert [(cell.value, cell.data_type) for cell in sheet["A"][1:]] == [("=2+5", "s"), ("#N/A", "s")]
    assert sheet["B2"].value == 3
    assert str(sheet.data_validations.dataValidation[0].sqref) == "B2:B3"
