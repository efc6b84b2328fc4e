"""The main job as an analyst does it, in JupyterLab."""

import csv
import re

import nbformat
from playwright.sync_api import expect

from evalkit.cli.bundled import FIRST_WORKBOOK, bundled_files, copy_missing
from evalkit.cli.starter import start_workbook
from evalkit.workload.file import read_workload_file


def cell_with(notebook, code):
    cells = nbformat.read(notebook.path, as_version=4).cells
    return next(index for index, cell in enumerate(cells) if cell.cell_type == "code" and code in cell.source)


def visible(form, label):
    return form.get_by_label(label, exact=True).filter(visible=True)


def use_own_server(form, provider, name):
    """Point the last model at the loopback server."""
    visible(form, "Provider").last.select_option(label="Your own server or gateway (OpenAI format)")
    expect(form).to_contain_text("A model needs a name")
    visible(form, "Server address").last.fill(provider.settings()["api_base"])
    visible(form, "Model").last.fill(name)
    expect(form.get_by_role("cell", name=f"hosted_vllm/{name}")).to_be_visible()


def test_change_the_form_run_review_and_reopen_without_a_kernel(lab, provider):
    copy_missing(bundled_files(), lab.folder)
    with (lab.folder / "data/tickets.csv").open(encoding="utf-8") as stream:
        english = {row["input"]: row["expected"] for row in csv.DictReader(stream) if row["language"] == "English"}
    provider.script = lambda call: next((team for text, team in english.items() if text in call.prompt), "Pardon?")
    notebook = lab.open(FIRST_WORKBOOK.as_posix())
    setup, running, review = (cell_with(notebook, code) for code in ("ek.setup", "ek.run", ".review("))
    form = notebook.run(cell_with(notebook, "import evalkit")).run(setup).output(setup)

    # Typed key by key: on the way the prompt is faulty, and no key or focus may be lost to the redrawing.
    form.get_by_role("tab", name="Prompt").click()
    visible(form, "Prompt").last.fill("")
    visible(form, "Prompt").last.press_sequentially("From $4 to $6: {{ input }}", delay=20)
    expect(form.get_by_role("region", name="Messages")).to_contain_text("From $4 to $6: I was charged twice")
    form.get_by_role("tab", name="Models").click()
    use_own_server(form, provider, "router")
    form.get_by_role("button", name="Try one case").click()
    expect(form.locator(".ek-answer")).to_contain_text("✓ passed")
    expect(form.locator(".ek-form-record")).to_be_hidden()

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

    notebook = lab.open(notebook.name).run_all()
    expect(notebook.output(running)).to_contain_text("14 of 20 passed")
    assert len(provider.calls) == 20


def test_start_ones_own_task_and_compare_two_models(lab, provider):
    provider.script = lambda call: "yes" if call.body["model"] == "keen" else "no"
    notebook = lab.open(start_workbook("refunds", lab.folder).as_posix()).width(800)
    form = notebook.run(1).output(1)

    with notebook.page.expect_file_chooser() as chooser:
        form.get_by_role("button", name="Upload a file").click()
    chooser.value.set_files({"name": "old.csv", "mimeType": "text/csv", "buffer": b"input;expected\nUploaded;yes\n"})
    expect(form.get_by_role("cell", name="Uploaded")).to_be_visible()

    rows = [f"Order {number} came broken\t{'yes' if number else 'no'}" for number in range(20)]
    visible(form, "Or paste cells from a spreadsheet").fill("\n".join(["Wrote\tOwed", *rows]))
    form.get_by_role("button", name="Use cells").click()
    visible(form, "Column with the input").select_option(label="Wrote")
    visible(form, "Column with the right answer").select_option(label="Owed")
    expect(form).to_contain_text("20 cases, with the columns id, input and expected")

    form.get_by_role("tab", name="Models").click()
    use_own_server(form, provider, "keen")
    form.get_by_role("button", name="Add a model").click()
    expect(visible(form, "Provider")).to_have_count(2)
    use_own_server(form, provider, "stern")
    assert form.locator(".ek-form").evaluate("form => form.scrollWidth <= form.clientWidth")

    notebook.restart()
    expect(form.locator(".ek-form")).to_be_hidden()  # Nothing typed into it could be saved now.
    expect(form).to_contain_text("Run this cell to edit it", use_inner_text=True)
    notebook.run_all()
    expect(notebook.output(cell_with(notebook, "ek.run"))).to_contain_text("19 of 20 passed")
    expect(notebook.output(cell_with(notebook, "ek.compare"))).to_contain_text("hosted_vllm/keen")
    assert read_workload_file(lab.folder / "refunds/refunds.yaml").cases["source"] == "refunds-cases.tsv"
    assert (lab.folder / "refunds/refunds-evidence.zip").is_file()
