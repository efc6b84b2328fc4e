"""The review panel in real JupyterLab."""

import json

import psutil
from playwright.sync_api import expect

import evalkit as ek
from tests.support.lab import wait_until
from tests.support.reviewing import TICKETS, write_csv

ODD = "<img src=x onerror='window.ran = true'> from $40 to $65\nשלום עולם"
RUN = (
    "import evalkit as ek\n"
    "run = ek.run(ek.Workload('tickets', cases='tickets.csv', graders=['label']), ek.Recorded('bot'))"
)


def test_a_review_by_keyboard_survives_a_restart_and_stays_in_the_saved_notebook(lab, tmp_path):
    write_csv("tickets.csv", [*TICKETS, TICKETS[0] | {"id": "t6", "input": "Price?", "bot": ODD}])
    notebook = lab.notebook(RUN, "run.review(by='Ana')").run_all()
    page = notebook.page
    panel = page.locator(".ekr")

    def press(*keys, then):
        for key in keys:
            page.keyboard.press(key) if key in ("Enter", "Escape", "Control+z") else page.keyboard.type(key)
        expect(panel).to_contain_text(then, use_inner_text=True)

    expect(panel).to_contain_text("2 of 6 passed")
    expect(panel.locator("mark")).to_have_text("billing")
    expect(notebook.output(1).locator(".ek-twin")).to_be_hidden()
    notebook.cell(1).focus()
    wait_until(lambda: page.keyboard.press("Tab") or page.locator(".ekr:focus").count(), "Tab to reach the panel")

    press("t", "wrong language", "Enter", then="t2 tagged “wrong language”")
    press("f", then="t2 marked as a fail")
    press("n", "Same team, for people", "Enter", then="t3 note added")
    press("p", then="3 of 6 passed")
    press("p", then="4 of 6 passed")
    press("Control+z", then="Undone: t5 marked as a pass")
    press("e", then="The right answer")
    expect(panel.locator("textarea")).to_have_value("billing")
    press("Enter", then="t5 now expects “billing” in tickets.csv, and it passes.")
    press("j", then="from $40 to $65\nשלום עולם")
    press("1", then="t6 tagged")
    press("?", then="Back to the notebook")
    # In JupyterLab's command mode these would add, delete, cut and convert cells, and restart the kernel.
    press("?", "abmydd00", "x", then="t6 grade withdrawn")
    page.keyboard.press("Control+s")
    wait_until(lambda: b"Review of" in notebook.path.read_bytes(), "Ctrl+S to save the notebook")
    expect(page.locator(".jp-Cell")).to_have_count(2)
    expect(page.locator(".jp-CodeCell")).to_have_count(2)
    assert page.evaluate("window.ran") is None

    (tmp_path / "runs/.locks/reviews").unlink(missing_ok=True)
    (tmp_path / "runs/.locks/reviews").mkdir()
    press("n", "Not lost", "Enter", then="Not saved. Could not save to runs/reviews.jsonl")
    expect(panel.locator("textarea")).to_have_value("Not lost")
    (tmp_path / "runs/.locks/reviews").rmdir()
    press("Enter", then="t6 note added")
    press("f", then="t6 marked as a fail")

    press("/", "paket", "Enter", then="1–1 of 1 case")
    expect(notebook.output(1).locator(".ek-twin")).to_contain_text("People graded 3 replies")

    page.keyboard.press("Escape")
    expect(notebook.cell(1)).to_be_focused()

    notebook.restart().run_all()
    expect(panel).to_contain_text("4 of 6 passed")
    expect(panel.locator(".ekr-tally")).to_contain_text("3 reviewed")
    run = ek.run(ek.Workload("tickets", cases="tickets.csv", graders=["label"]), ek.Recorded("bot"))
    kept = run.review().select().selection.query("graded_by == 'Ana'").fillna({"review_note": ""})
    assert kept[["case_id", "outcome", "review_tags", "review_note"]].to_numpy().tolist() == [
        ["t2", "fail", ["wrong language"], ""],
        ["t3", "pass", [], "Same team, for people"],
        ["t6", "fail", ["wrong language"], "Not lost"],
    ]

    assert len(json.dumps(notebook.save())) < 100_000
    saved = notebook.reopen(trusted=True).output(1)
    for text in ("Slices, weakest first", "Wo ist mein Paket?", "Same team, for people", "from $40 to $65"):
        expect(saved.get_by_text(text).first).to_be_visible()


def test_keys_pause_while_the_kernel_does_not_answer(lab, tmp_path):
    write_csv("tickets.csv")
    notebook = lab.notebook(RUN, "run.review()", "import os; os.getpid()").run_all()
    kernel = psutil.Process(int(notebook.output(2).locator("pre").inner_text()))
    panel = notebook.page.locator(".ekr")
    panel.focus()
    notebook.page.keyboard.type("j")
    expect(panel.locator(".ekr-title")).to_contain_text("t3")

    kernel.suspend()
    panel.get_by_role("button", name="✓ Pass").click()
    expect(panel.get_by_role("alert")).to_contain_text("not saved yet")
    notebook.page.keyboard.type("ff")
    kernel.resume()

    expect(panel.get_by_role("alert")).to_be_hidden()
    notebook.wait_idle()
    reviews = tmp_path / "runs/reviews.jsonl"
    assert [json.loads(line)["passed"] for line in reviews.read_bytes().splitlines()] == [True]
