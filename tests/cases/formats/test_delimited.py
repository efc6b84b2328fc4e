import csv
import gzip
import io
from pathlib import Path

import pytest

import evalkit as ek
from evalkit.cases.formats.delimited import csv_bytes
from tests.support.cases import pairs, write

ROWS = [
    ["id", "input", "expected", "note"],
    ["00417", 'Zoë said "hi", then; left', "NA", "1.10"],
    ["q2", "two\nlines", "0", ""],
    ["q3", " as  typed ", "FALSE", "None"],
]
WANTED = [
    ek.Case("00417", 'Zoë said "hi", then; left', "NA", None, {"note": "1.10"}),
    ek.Case("q2", "two\nlines", "0", None, {"note": None}),
    ek.Case("q3", " as  typed ", "FALSE", None, {"note": "None"}),
]


def saved(rows=ROWS, separator=",", end="\n", **options):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator, lineterminator=end, **options).writerows(rows)
    return stream.getvalue()


RESAVINGS = {
    "plain": saved(),
    "semicolons": saved(separator=";"),
    "tabs": saved(separator="\t"),
    "bars": saved(separator="|"),
    "sep line": "sep=;\r\n" + saved(separator=";"),
    "all quoted": saved(quoting=csv.QUOTE_ALL),
    "excel line ends": saved(end="\r\n"),
    "converted to windows": saved().replace("\n", "\r\n"),
    "converted to old mac": saved().replace("\n", "\r"),
    "no last line end": saved().rstrip("\n"),
    "title": "Questions, March\n\n" + saved(),
    "padded title": saved([["Question", "", "", ""], ["Owner:", "Ana", "", ""], *ROWS]),
    "blank rows": saved([[], ROWS[0], [], ROWS[1], ["", " ", "", ""], *ROWS[2:], ["", "", "", ""], []]),
    "blank first column": saved([["", *row] for row in ROWS]),
    "separator ends each row": saved([ROWS[0], *([*row, ""] for row in ROWS[1:])]),
    "loud headers": saved([[" ID", "Input ", "EXPECTED\u00a0", "note"], *ROWS[1:]]),
    "headers repeat": saved([*ROWS[:2], ROWS[0], *ROWS[2:]]),
    "code fence": f"```csv\n{saved()}```\n",
}


@pytest.mark.parametrize("text", RESAVINGS.values(), ids=RESAVINGS)
def test_a_resaved_file_gives_the_same_cases_by_path_and_by_paste(text):
    assert list(ek.load_cases(write("cases.csv", text))) == WANTED
    assert list(ek.load_cases(write("cases.txt", text))) == WANTED
    assert list(ek.load_cases(text)) == WANTED


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_common_encodings_need_no_option(encoding):
    assert list(ek.load_cases(write("cases.csv", saved(separator=";"), encoding))) == WANTED


def test_a_compressed_file_is_read():
    assert list(ek.load_cases(write("cases.csv.gz", gzip.compress(saved().encode())))) == WANTED


@pytest.mark.parametrize(
    ("text", "encoding"), [("Привет мир", "cp1251"), ("注文が届かない", "shift_jis"), ("café", "mac_roman")]
)
def test_another_encoding_is_asked_for_rather_than_garbled(text, encoding):
    path = write("cases.csv", f"input\n{text}\n", encoding)
    with pytest.raises(ek.EvalkitError, match="encoding="):
        ek.load_cases(path)
    assert ek.load_cases(path, encoding=encoding)[0].input == text


def test_mixed_encodings_name_the_line():
    with pytest.raises(ek.EvalkitError, match="line 3"):
        ek.load_cases(write("cases.csv", "input\nZoë\n".encode() + "café\n".encode("cp1252")))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('Title\n\ninput,expected\n"a\nb",1\nc,{"a": 1, "b": 2}\n', r"cases.csv, row 5 has 3 cells.*double quotes"),
        ("input,expected,note\na,1,\nb, c,2,\nd,3,\n", "row 3 has 4 cells"),
        ("input,expected,,\na,1,,\nb, c,2,\n", "row 3 has 4 cells"),
        ('input,expected\na,1\n"open,2\nb,3\n', "row 3: a cell starts with a double quote"),
        ("input,Input \na,b\n", "columns A and B are both headed"),
        ("id,input\nq4,a\n\nq4,b\n", "rows 2 and 4 have the same id, 'q4'"),
        ("input,expected\na,1\n,2\n", "row 3: the input"),
        ("Ask,Result\nWhat is it?,b\n", "Its headers are 'Ask' and 'Result'.*\"input\": \"Ask\""),
        ("Ask,Kind\nWhat is it?,question\nGo,order\n", "Its headers are 'Ask' and 'Kind'"),
        ("input,expected\n", "holds no cases"),
        (" \n,,\n", "is empty"),
        ("<html><table>", "not a table"),
        ("\0\1\2\0\0\3" * 20, "not a text file"),
    ],
)
def test_a_broken_file_gets_its_row_and_a_fix(text, said):
    with pytest.raises(ek.EvalkitError, match=said):
        ek.load_cases(write("cases.csv", text))


def test_spaces_after_every_separator_are_layout():
    assert pairs(ek.load_cases('input, expected\na, "b, c"\n')) == [("a", "b, c")]


def test_one_column_may_have_a_title():
    assert pairs(ek.load_cases("My cases\ninput\na\n")) == [("a", None)]


def test_one_column_may_hold_bare_commas():
    cases = ek.load_cases(write("a.csv", "input\nhello, world\n"))
    assert (cases[0].input, "commas included" in repr(cases)) == ("hello, world", True)


def test_a_markdown_table_can_be_pasted():
    assert pairs(ek.load_cases("| input | expected |\n|:--|---|\n| a, b | 1 |\n")) == [("a, b", "1")]


def test_tab_separated_text_may_have_bare_quotes():
    assert pairs(ek.load_cases(write("a.tsv", 'input\texpected\n"Hi" she said\t1\n'))) == [('"Hi" she said', "1")]


def test_a_very_long_cell_is_read():
    assert len(ek.load_cases(write("a.csv", "input,expected\n" + "x" * 300_000 + ",1\n"))[0].input) == 300_000


def test_what_was_skipped_or_guessed_is_shown():
    shown = repr(ek.load_cases(write("a.csv", "Title\n,input,expected\n0,Zoë,1\n1,b\n", "cp1252")))
    for note in ("Skipped row 1", "Column A has no header", "Windows-1252", "fewer cells than headers in row 4"):
        assert note in shown


def test_written_cells_can_not_run_as_formulas():
    cells = ["=2+5", "@home", "+cmd", "-x", "-5", "+1.5e3", "Zoë 京都"]
    text = csv_bytes(["a"], [[cell] for cell in cells]).decode("utf-8-sig")
    assert text.split("\r\n")[1:-1] == ["'=2+5", "'@home", "'+cmd", "'-x", "-5", "+1.5e3", "Zoë 京都"]


def test_an_apostrophe_in_somebody_elses_file_is_text():
    assert ek.load_cases(write("a.csv", "input\n'=' means equal\n"))[0].input == "'=' means equal"


def test_a_file_beyond_the_limits_is_refused():
    with Path("big.csv").open("wb") as stream:
        stream.truncate(251_000_000)
    with pytest.raises(ek.EvalkitError, match="limit is 250 MB"):
        ek.load_cases("big.csv")
    Path("big.csv").unlink()
    with pytest.raises(ek.EvalkitError, match="limit is 500,000 rows"):
        ek.load_cases(write("long.csv", "input\n" + "a\n" * 600_000))
    with pytest.raises(ek.EvalkitError, match="limit is 1,000 columns"):
        ek.load_cases(write("wide.csv", "input," + ",".join(map(str, range(1001))) + "\na\n"))
