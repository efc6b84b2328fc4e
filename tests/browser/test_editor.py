from pathlib import Path

from playwright.sync_api import expect

import evalkit as ek
from tests.support.cases import workbook, write

PASTE = """(cell, text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", text);
    cell.dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true, cancelable: true}));
}"""
MARKUP = "<img src=x onerror=alert(1)> from $40 to $65"


def test_building_a_set_from_a_blank_page(lab):
    notebook = lab.notebook("import evalkit as ek", 'ek.Cases().edit("cases.xlsx")').run_all()
    editor, keyboard = notebook.output(1).locator(".ek-editor"), notebook.page.keyboard
    rows = editor.locator("tbody tr")

    def press(name):
        editor.get_by_role("button", name=name, exact=True).click()

    def cell(name):
        return editor.get_by_label(name, exact=True)

    # Typing, at full speed and with letters that are JupyterLab's shortcuts.
    press("Add row")
    expect(cell("input, row 2")).to_be_focused()
    for text, key in (("add a bad dd", "Tab"), ("first", "Enter"), (MARKUP, "Tab"), ("007", "Tab")):
        keyboard.type(text)
        keyboard.press(key)
    expect(notebook.page.locator(".jp-Cell")).to_have_count(2)

    press("Add row")
    cell("input, row 4").evaluate(PASTE, 'pasted\tx\n"two\nlines"\ty\n')
    expect(cell("input, row 5")).to_have_value("two\nlines")
    press("Paste rows")
    cell("Pasted cells").fill("Answer\tQuestion\nz\twith headers\n")
    press("Add these rows")
    expect(cell("input, row 6")).to_have_value("with headers")
    cell("File to upload").set_input_files(write("more.csv", "Question;Gold;Topic\nZoë?;q;names\n", "cp1252"))
    expect(cell("Topic, row 7")).to_have_value("names")

    cell("Select row 4").check()
    cell("Tag to add").fill("hard")
    press("Add tag")
    press("Duplicate")
    expect(rows).to_have_count(7)
    press("Delete")
    expect(rows).to_have_count(6)
    press("Undo")
    expect(rows).to_have_count(7)
    press("Undo")
    expect(rows).to_have_count(6)
    assert not Path("cases.xlsx").exists()

    cell("expected, row 2").fill("changed")
    keyboard.press("Control+s")
    expect(editor.get_by_role("alert")).to_have_text("Saved 6 cases in cases.xlsx.")
    assert [(case.input, case.expected, case.fields["tags"]) for case in ek.load_cases("cases.xlsx")] == [
        ("add a bad dd", "changed", []),
        (MARKUP, "007", []),
        ("pasted", "x", ["hard"]),
        ("two\nlines", "y", []),
        ("with headers", "z", []),
        ("Zoë?", "q", []),
    ]
    expect(notebook.output(1).locator(".ek-twin")).to_be_hidden()

    theirs = workbook("cases.xlsx", [["input"], ["edited elsewhere"]]).read_bytes()
    cell("expected, row 2").fill("too late")
    press("Save")
    expect(editor.get_by_role("alert")).to_contain_text("changed elsewhere")
    expect(cell("expected, row 2")).to_have_value("too late")
    assert Path("cases.xlsx").read_bytes() == theirs

    notebook.save()
    reopened = notebook.reopen(trusted=True)
    expect(reopened.output(1).get_by_text(MARKUP)).to_be_visible()
