"""The review panel in real JupyterLab."""

import json

import psutil
from playwright.sync_api import expect

import evalkit as ek
from tests.support.lab import wait_until
from tests.support.reviewing import TICKETS, numbered, write_csv

ODD = "<img src=x onerror='window.ran = true'> from $40 to $65\nשלום עולם\nAnswer: shipping"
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

    press("/", "nowhere", then="No case meets these filters")
    press("Escape", then="of 4 cases")
    press("t", "wrong language", "Enter", then="t2 tagged “wrong language”")
    press("f", then="t2 graded as a fail")
    press("n", "Same team, for people", "Enter", then="t3 note added")
    press("p", then="3 of 6 passed")
    press("p", then="4 of 6 passed")
    press("Control+z", then="Undone: t5 graded as a pass")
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
    press("f", then="t6 graded as a fail")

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


def grades(tmp_path):
    lines = map(json.loads, (tmp_path / "runs/reviews.jsonl").read_bytes().splitlines())
    return [(line["case_id"], line["passed"]) for line in lines]


def test_only_a_reply_that_was_shown_is_graded_and_the_card_follows(lab, tmp_path):
    write_csv("tickets.csv", numbered([False] * 5))
    notebook = lab.notebook(RUN + "\nrun", "run.review()", "import os; os.getpid()").run_all()
    kernel = psutil.Process(int(notebook.output(2).locator("pre").inner_text()))
    page, panel = notebook.page, notebook.page.locator(".ekr")

    panel.get_by_role("button", name="✓ Pass").dblclick(delay=150)
    expect(panel.locator(".ekr-title")).to_contain_text("c1")
    expect(notebook.output(0)).to_contain_text("1 of 5 passed")

    kernel.suspend()
    page.keyboard.type("fff")
    kernel.resume()
    expect(panel).to_contain_text("before this reply was on screen")
    notebook.wait_idle()
    assert grades(tmp_path) == [("c0", True), ("c1", False)]

    page.wait_for_timeout(600)
    panel.dispatch_event("keydown", {"key": "з", "code": "KeyP"})
    expect(notebook.output(0)).to_contain_text("2 of 5 passed")
    assert grades(tmp_path)[2:] == [("c2", True)]
    assert "2 of 5 passed" in notebook.save().cells[0].outputs[-1]["data"]["text/plain"]


def test_a_long_conversation_is_read_in_one_scrolling_area_and_kept(lab, tmp_path):
    earlier = [{"role": role, "content": "Earlier. " * 40} for role in ("user", "assistant") * 4]
    chat = [{"role": "system", "content": "A rule.\n" * 50}, *earlier, {"role": "user", "content": "And in total?"}]
    reply = "![chart](chart.png) [pay](pay.html) $4 or $5\n\n" + "- A step.\n" * 40 + "\nAnswer: **41**"
    ek.load_cases([{"input": chat, "expected": "42", "bot": reply}]).save("chats.jsonl")
    source = RUN.replace("tickets.csv", "chats.jsonl").replace("label", "number")
    notebook = lab.notebook(source, "run.review()").width(800).run_all()
    page, panel = notebook.page, notebook.page.locator(".ekr")
    panel.locator(".ekr-work").scroll_into_view_if_needed()

    for part in (".ekr-question", ".ekr-reply li >> nth=0", ".ekr-grade"):
        expect(panel.locator(part)).to_be_in_viewport(ratio=1)
    scrolling = "e => /auto|scroll/.test(getComputedStyle(e).overflowY) && e.scrollHeight > e.clientHeight"
    assert panel.locator(".ekr-panes *").evaluate_all(f"all => all.filter({scrolling}).length") == 1
    expect(panel.locator(".ekr-scroll :is(a, img, mjx-container)")).to_have_count(0)
    expect(panel.locator("strong mark")).to_have_text("41")

    panel.focus()
    page.keyboard.type("sz")
    expect(panel.locator(".ekr-reply")).to_contain_text("Answer: **41**")
    expect(page.locator(".ekr:fullscreen")).to_have_count(1)
    page.keyboard.type("c")
    expect(panel.locator(".ekr-editor textarea")).to_have_value("42")
    page.keyboard.press("Enter")
    expect(panel).to_contain_text("Added 1 case to regressions.jsonl")
    assert ek.load_cases("regressions.jsonl")[0].input == chat
