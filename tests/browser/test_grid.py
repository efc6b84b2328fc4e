"""The grid in real JupyterLab."""

import subprocess
import sys

from playwright.sync_api import expect

import evalkit as ek
from tests.support.reviewing import write_csv

ODD = "<img src=x onerror='window.ran = true'> from $40 to $65. " + "It is hard to say. " * 20
COLUMNS = ("id", "input", "expected", "old", "new", "wordy")
ROWS = [
    ("t1", "Charged twice", "billing", "billing", "billing", "billing"),
    ("t2", "Parcel is late", "shipping", "billing", "shipping", ODD),
    ("t3", "Send the invoice", "shipping", "billing", "billing", "billing"),
    ("t4", "Box was wet", "shipping", "billing", "shipping", "shipping"),
]
RANK = """import evalkit as ek
workload = ek.Workload("tickets", cases="tickets.csv", graders=["label"], criteria=[ek.Criterion(min_pass_rate=0.9)])
ranking = ek.rank([ek.run(workload, ek.Recorded(name)) for name in ("old", "new", "wordy")])"""


def test_from_the_verdict_to_a_correction_and_an_export_and_on_to_the_shared_page(lab, tmp_path, open_static):
    write_csv("tickets.csv", [dict(zip(COLUMNS, row, strict=True)) for row in ROWS])
    notebook = lab.notebook(RANK, "ranking.review(by='Ana')").run_all()
    page = notebook.page
    grid, twins = page.locator(".ekg"), notebook.output(1).locator(".ek-twin")

    def press(*keys, then):
        for key in keys:
            page.keyboard.press(key)
        expect(grid).to_contain_text(then, use_inner_text=True)

    def click(name, then):
        grid.get_by_role("button", name=name).first.click()
        expect(grid).to_contain_text(then, use_inner_text=True)

    expect(grid).to_contain_text("No run meets the criteria")
    expect(twins.first).to_be_hidden()
    grid.get_by_role("searchbox").fill("invoice")
    expect(grid.locator(".ekg-cell")).to_have_count(3)
    press("Escape", then="Parcel is late")
    click("Pin", then="▲ 2 gained")
    click("Columns differ", then="Passed, of all cases")
    expect(grid.locator(".ekg-cell")).to_have_count(6)
    press("ArrowRight", "ArrowRight", "Enter", then="grading this")
    expect(grid.locator(".ekg-reply.ekg-here")).to_contain_text("from $40 to $65")
    press("t", *"vague", "Enter", then="t2 tagged “vague”")
    press("f", then="t2 graded as a fail")
    press("Escape", then="Likely range")
    # In JupyterLab's command mode these would add, delete, cut and convert cells, and restart the kernel.
    press(*"amydd00xpf", "?", then="Pin this column as the baseline")
    press("?", then="Likely range")
    expect(page.locator(".jp-Cell")).to_have_count(2)
    expect(page.locator(".jp-CodeCell")).to_have_count(2)

    click("All fail", then="Send the invoice")
    grid.locator(".ekg-cell").first.click()
    click("correct the expected answer", then="The right answer")
    expect(grid.locator(".ekr-editor textarea")).to_have_value("billing")
    press("Enter", then="All 3 runs were regraded")
    expect(grid).to_contain_text("Recommended: new")
    press("Escape", then="No case meets these filters")

    click("Review", then="the review of old alone")
    expect(notebook.output(1).locator(".ekr:not(.ekg)")).to_contain_text("2 of 4 passed")
    click("Back to the grid", then="Likely range")
    click("Export evidence", then="Saved the folder exports")
    assert [ek.verify(bundle).ok for bundle in tmp_path.glob("exports/*/*.zip")] == [True] * 3
    grid.get_by_label("Withhold a column from exports").select_option("input")
    expect(grid).to_contain_text("Without input")
    click("Export page", then="Searched what was written")
    assert "Parcel is late" not in next(tmp_path.glob("exports/*.html")).read_text("utf-8")
    expect(twins.last).to_contain_text("and all fail 0")
    assert page.evaluate("window.ran") is None

    received = notebook.reopen().output(1)
    for words in ("Recommended: new", "2 gained, 0 lost: could be noise", "Parcel is late"):
        expect(received).to_contain_text(words, use_inner_text=True)

    subprocess.run([sys.executable, "-m", "evalkit", "share", notebook.name], check=True)
    assert ek.verify("test.shared.ipynb").ok
    phone = open_static("test.shared.html", width=390).page
    cells = phone.locator(".ekg-cases td")
    expect(cells).to_have_count(12)
    assert max(box["x"] + box["width"] for box in (cell.bounding_box() for cell in cells.all())) <= 390
