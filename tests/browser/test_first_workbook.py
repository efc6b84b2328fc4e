"""The first workbook in JupyterLab, and as its reader sees it with no kernel."""

import csv
import re

from playwright.sync_api import expect

from evalkit.cli.bundled import FIRST_WORKBOOK, bundled_files, copy_missing
from tests.support.form import use_own_server, visible


def test_change_the_form_run_review_and_reopen_without_a_kernel(lab, provider):
    copy_missing(bundled_files(), lab.folder)
    with (lab.folder / "data/tickets.csv").open(encoding="utf-8") as stream:
        english = {row["input"]: row["expected"] for row in csv.DictReader(stream) if row["language"] == "English"}
    provider.script = lambda call: next((team for text, team in english.items() if text in call.prompt), "Pardon?")
    notebook = lab.open(FIRST_WORKBOOK.as_posix())
    setup, running, review = map(notebook.cell_with, ("ek.setup", "ek.run", ".review("))
    form = notebook.run(notebook.cell_with("import evalkit")).run(setup).output(setup)

    # Typed key by key: on the way the prompt is faulty, and no key or focus may be lost to the redrawing.
    form.get_by_role("tab", name="Prompt").click()
    visible(form, "Prompt").last.fill("")
    visible(form, "Prompt").last.press_sequentially("From $4 to $6: {{ input }}", delay=20)
    expect(form.get_by_role("region", name="Messages")).to_contain_text("From $4 to $6: I was charged twice")
    form.get_by_role("tab", name="Models").click()
    use_own_server(form, provider, "router")
    expect(form.locator(".ek-twin")).to_be_hidden()

    notebook.run(running)
    expect(notebook.output(running)).to_contain_text("14 of 20 passed")
    assert len(provider.calls) == 20
    assert all(call.prompt.startswith("From $4 to $6: ") for call in provider.calls)

    panel = notebook.run(review).output(review)
    expect(panel.locator(".ekr-item")).to_have_count(6)
    panel.get_by_role("button", name=re.compile("language German")).click()
    expect(panel.locator(".ekr-item")).to_have_count(3)
    expect(panel.locator(".ekr-item").first).to_contain_text("Rechnung")

    for trusted in (True, False):
        notebook = notebook.reopen(trusted=trusted)
        expect(notebook.output(running).get_by_text("14 of 20 passed").first).to_be_visible()
        expect(notebook.output(setup)).to_contain_text("hosted_vllm/router", use_inner_text=True)
        expect(notebook.output(setup)).not_to_contain_text("widget", use_inner_text=True)
