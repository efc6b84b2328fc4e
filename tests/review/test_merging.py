"""A colleague's grades, by sheet and by bundle."""

import csv
import re
import zipfile
from pathlib import Path

import openpyxl
import pytest

import evalkit as ek
from evalkit.review.sheet import saved_at
from tests.support.reviewing import TICKETS, Panel, run_of, scripted


def read(path):
    headers, *rows = openpyxl.load_workbook(path).active.values
    return [dict(zip(headers, row, strict=True)) for row in rows]


def fill(path, **by_case):
    """Each value is the grade, or the grade, note and tags."""
    book = openpyxl.load_workbook(path)
    headers, *rows = book.active.rows
    start = [cell.value for cell in headers].index("your grade")
    for row in rows:
        values = by_case.get(row[0].value, ())
        for cell, value in zip(row[start:], values if isinstance(values, tuple) else [values], strict=False):
            cell.value = value
    book.save(path)
    return path


def test_a_sheet_goes_out_and_comes_back(capsys):
    run = run_of()
    review = run.review(by="Ana", columns=["language"])
    review.mark("t5", False)
    sheet = review.save_sheet("ben.xlsx")
    assert [(line["case"], line["language"], line["outcome so far"]) for line in read(sheet)] == [
        ("t2", "de", "wrong answer"),
        ("t3", "de", "no readable answer"),
        ("t5", "en", "wrong answer"),
    ]

    review.merge(fill(sheet, t3=(" Pass ", "Same team.", "synonym, wordy"), t5=True), by="Ben")

    merged = review.selection.set_index("case_id")
    assert merged.loc["t3", ["outcome", "graded_by", "review_note"]].tolist() == ["pass", "Ben", "Same team."]
    assert merged.loc["t3", "review_tags"] == ["synonym", "wordy"]
    assert merged.loc["t5", ["outcome", "disputed"]].tolist() == ["fail", True]
    assert "People disagree on 1 reply" in capsys.readouterr().err

    review.settle("t5", False)
    review.merge(sheet, by="Ben")
    assert capsys.readouterr().err.strip() == "Nothing new in ben.xlsx."


def test_a_blind_sheet_holds_no_verdict_and_changes_no_score():
    run = run_of()
    run.mark("t3", True, note="secret", tags=["secret"], by="Ana")
    sheet = run.review().blind().save_sheet("blind.xlsx")
    assert list(read(sheet)[0])[:-1] == ["case", "input", "expected", "reply", "your grade", "your note", "your tags"]

    run.review().merge(fill(sheet, t1="fail", t2="pass", t3="fail"), by="Ben")

    assert run.score.passed == 3
    found = run.review().agreement("Ben")
    assert (found.total, found.agreed, found.false_passes, found.false_fails) == (3, 1, 1, 1)


def test_a_sheet_sorted_trimmed_and_saved_as_csv_still_merges():
    run = run_of()
    lines = read(fill(run.review().save_sheet("ben.xlsx"), t3="yes", t5="✓"))
    with Path("ben.csv").open("w", newline="", encoding="utf-8-sig") as stream:
        rows = [[line["key (leave as is)"], line["your grade"]] for line in reversed(lines)]
        csv.writer(stream, delimiter=";").writerows([["Key (leave as is)", "Your Grade"], *rows])
    run.review().merge("ben.csv", by="Ben")
    assert run.results["outcome"].tolist() == ["pass", "fail", "pass", "pass", "pass"]


def test_text_stays_text_and_a_repeated_reply_is_one_row():
    run = scripted({"a": ["=2+5", "=2+5", "京都 " * 20_000]})
    sheet = openpyxl.load_workbook(run.review().save_sheet("s.xlsx")).active
    [first, second] = next(column for column in sheet.columns if column[0].value == "reply")[1:]
    assert (first.value, first.data_type) == ("=2+5", "s")
    assert "characters left out" in second.value


def test_an_unclear_grade_merges_nothing():
    run = run_of()
    sheet = fill(run.review().save_sheet("ben.xlsx"), t2="pass", t3="maybe")
    with pytest.raises(ek.EvalkitError, match=r"row 3: 'your grade' must be pass, fail or blank, not 'maybe'"):
        run.review().merge(sheet, by="Ben")
    assert run.score.passed == 2


def test_grades_of_replies_that_changed_are_left_out_and_said(capsys):
    sheet = fill(run_of().review().save_sheet("ben.xlsx"), t2="pass", t3="pass")
    later = run_of([case | {"bot": "No idea."} if case["id"] == "t2" else case for case in TICKETS])
    later.review().merge(sheet, by="Ben")
    assert later.score.passed == 3
    assert "Left out row 2" in capsys.readouterr().err
    with pytest.raises(ek.EvalkitError, match="Nothing was merged"):
        run_of(name="another").review().merge(sheet, by="Ben")


def test_saving_again_never_wipes_out_work_or_another_file():
    review = run_of().review()
    content = fill(review.save_sheet("ben.xlsx"), t2="pass").read_bytes()
    assert review.save_sheet("ben.xlsx").read_bytes() == content
    ek.load_cases(TICKETS).save("cases.xlsx")
    with pytest.raises(ek.EvalkitError, match="not a sheet from"):
        review.save_sheet("cases.xlsx")


def test_what_is_missing_is_named():
    review = run_of().review()
    with pytest.raises(ek.EvalkitError, match="no such file"):
        review.merge("ben.xlsx", by="Ben")
    with pytest.raises(ek.EvalkitError, match="by='Ben'"):
        review.merge(fill(review.save_sheet("ben.xlsx"), t2="pass"))
    with pytest.raises(ek.EvalkitError, match=r"ends in \.xlsx"):
        review.save_sheet("ben.pdf")


def test_an_unnamed_colleagues_bundle_never_passes_for_your_own_grades(tmp_path, monkeypatch):
    monkeypatch.delenv("EVALKIT_USER", raising=False)
    run = run_of()
    run.mark("t3", True)
    run.mark("t2", False)
    sent = run.export(tmp_path / "sent.zip")
    (tmp_path / "ben").mkdir()
    with monkeypatch.context() as elsewhere:
        elsewhere.chdir(tmp_path / "ben")
        copy = ek.load_run(sent)
        copy.mark("t3", False)
        copy.mark("t5", True)
        back = copy.export(tmp_path / "back.zip")

    with pytest.raises(ek.EvalkitError, match="whose grades"):
        run.review().merge(back)
    for _ in range(2):
        run.review().merge(back, by="Ben")

    results = run.review().select().selection
    assert results["graded_by"].tolist() == ["label", "reviewer", "label", "label", "Ben"]
    assert results["disputed"].tolist() == [False, False, True, False, False]
    assert len(Path("runs/reviews.jsonl").read_bytes().splitlines()) == 4


def test_an_older_sheet_never_brings_an_old_grade_back(capsys):
    run = run_of()
    review = run.review(by="Ana")
    older = fill(review.save_sheet("monday.xlsx"), t2="pass", t3=("pass", "Same team."))
    newer = fill(review.save_sheet("friday.xlsx"), t2="fail")
    review.merge(newer, by="Ben")
    review.merge(older, by="ben")
    assert "On 1 reply, it is older" in capsys.readouterr().err
    assert run.results[["outcome", "graded_by"]].to_numpy().tolist()[1:3] == [["fail", "Ben"], ["pass", "Ben"]]
    review.merge(fill(older, t2="pass"), by="Ben")
    assert run.results["outcome"][1] == "pass"


def test_a_workbook_is_as_old_as_it_says_whenever_it_arrived():
    sheet = run_of().review().save_sheet("ben.xlsx")
    with zipfile.ZipFile(sheet) as original, zipfile.ZipFile("sent.xlsx", "w") as sent:
        for name in original.namelist():
            sent.writestr(name, re.sub(rb">\d{4}-[-\dT:]+Z<", b">2024-05-06T07:08:09Z<", original.read(name)))
    assert saved_at(Path("sent.xlsx")) == "2024-05-06T07:08:09.000Z"


def test_a_comma_parts_tags_wherever_they_are_typed():
    run = run_of()
    review = run.review(by="Ana")
    Panel(review).press("go", 1).press("add_tag", "rude, too long")
    run.mark("t3", False, tags="rude, too long", by="Ana")
    review.merge(fill(review.save_sheet("ben.xlsx"), t5=(None, None, "Rude, too long")), by="Ben")
    assert review.select(tag="rude").selection["review_tags"].tolist() == [["rude", "too long"]] * 3


def test_your_own_unnamed_grades_do_not_come_back_as_a_colleagues(capsys):
    run = run_of()
    run.mark("t3", True)
    sent = run.export("sent.zip")
    run.mark("t2", False, by="Ana")
    run.review().merge(sent, by="Ben")
    assert "Nothing new in sent.zip" in capsys.readouterr().err
