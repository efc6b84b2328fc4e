"""A new analyst's first hour, from `evalkit lab --new` to verified evidence, with the ordinary mistakes on the way."""

import re
import shutil
import subprocess
import sys

from playwright.sync_api import expect

from tests.support.form import use_own_server, visible
from tests.support.lab import Lab

KEY = "sk-first-hour-0123456789"
PEOPLE = ("Priya Raman", "Zoë Okafor")
CENTRES = {"Taxi": "travel", "Lunch": "meals", "Licence": "software", "Hotel": "lodging"}
CLAIMS = [(f"{kind}, receipt {number}", centre) for number in range(5) for kind, centre in CENTRES.items()]
MISLABELLED = "Taxi, receipt 4"
PROMPT = "Is this travel, meals, software or lodging?\n{{ Claim }}, from {{ Employee }}"


def reply(call):
    """Both models get hotels wrong until the prompt explains them, and the small one lunches too."""
    kind = next(kind for kind in CENTRES if f"{kind}, receipt" in call.prompt)
    confused = ["Hotel"] * ("A room" not in call.prompt) + ["Lunch"] * (call.body["model"] == "small")
    return "travel" if kind in confused else CENTRES[kind]


def test_the_first_hour(browser, provider, tmp_path):
    provider.script = reply
    program = ("evalkit", "lab", "--folder", ".", "--new", "Expenses")
    with Lab(browser, tmp_path / "mine", program=program) as lab:
        notebook = lab.open("expenses/expenses.ipynb").width(800)
        form = notebook.run(1).output(1)
        paste_cases(notebook, form)
        write_the_prompt(form)
        choose_two_models(form, provider)
        run_and_paste_the_key(notebook, provider)
        first = fix_a_wrong_label(notebook, provider)
        change_the_prompt_and_compare(notebook, form, first)
        restart_and_run_out_of_order(notebook, form)
        share(notebook)
    assert len(provider.calls) == 80  # Twenty cases, two models and two prompts: nothing was paid for twice.
    verify_as_the_recipient(notebook.path.with_suffix(".shared.ipynb"), tmp_path / "theirs")


def run(notebook, code):
    index = notebook.cell_with(code)
    return notebook.run(index, allow_errors=True).output(index)


def paste_cases(notebook, form):
    with notebook.page.expect_file_chooser() as chooser:
        form.get_by_role("button", name="Upload a file").click()
    chooser.value.set_files({"name": "old.csv", "mimeType": "text/csv", "buffer": b"input;expected\nUploaded;yes\n"})
    expect(form.get_by_role("cell", name="Uploaded")).to_be_visible()

    rows = [
        f"{claim}\t{'meals' if claim == MISLABELLED else centre}\t{PEOPLE[row % 2]}"
        for row, (claim, centre) in enumerate(CLAIMS)
    ]
    visible(form, "Or paste cells from a spreadsheet").fill("\n".join(["Claim\tCentre\tEmployee", *rows]))
    form.get_by_role("button", name="Use cells").click()
    expect(form.get_by_role("alert")).to_contain_text("Choose which column")
    expect(run(notebook, ".check(")).to_contain_text("Under Task, choose the column with the input")
    visible(form, "Column with the input").select_option(label="Claim")
    expect(form.get_by_role("alert")).to_contain_text("Choose which column holds the right answer")
    visible(form, "Column with the right answer").select_option(label="Centre")
    expect(form).to_contain_text("The prompt does not mention the answers")
    expect(run(notebook, ".check(")).to_contain_text("20 cases")


def write_the_prompt(form):
    form.get_by_role("tab", name="Prompt").click()
    visible(form, "Prompt").last.fill("{{ Cliam }}")
    expect(form.get_by_role("alert")).to_contain_text("Did you mean 'Claim'?")
    visible(form, "Prompt").last.fill(PROMPT)
    expect(form.get_by_role("region", name="Messages")).to_contain_text(f"receipt 0, from {PEOPLE[0]}")


def choose_two_models(form, provider):
    form.get_by_role("tab", name="Models").click()
    use_own_server(form, provider, "big")
    visible(form, "Key's variable name").fill("FIRST_HOUR_KEY")
    form.get_by_role("button", name="Add a model").click()
    expect(visible(form, "Provider")).to_have_count(2)
    use_own_server(form, provider, "small")
    assert form.locator(".ek-form").evaluate("form => form.scrollWidth <= form.clientWidth")
    form.get_by_role("button", name="Try one case").click()
    expect(form.get_by_role("alert")).to_contain_text("hosted_vllm/big needs FIRST_HOUR_KEY")
    expect(form.locator(".ek-answer")).to_contain_text("✓ passed")


def run_and_paste_the_key(notebook, provider):
    index = notebook.cell_with("ek.run(")
    output = notebook.start(index).output(index)
    output.locator("input[type=password]").fill(KEY)
    output.locator("input[type=password]").press("Enter")
    expect(output).to_contain_text(re.compile(r"14 of 20 passed.*9 of 20 passed", re.DOTALL))
    assert {call.key for call in provider.calls if call.body["model"] == "big"} == {KEY}


def fix_a_wrong_label(notebook, provider):
    """Returns the id of the first model's run on the mended cases."""
    panel = run(notebook, ".review(")
    # Meanwhile the file is open in a spreadsheet, which saves it in its own way.
    cases = notebook.path.with_name("expenses-cases.tsv")
    cases.write_text(cases.read_text(encoding="utf-8") + "\n", encoding="utf-8-sig", newline="\r\n")
    panel.locator(".ekr-item", has_text=MISLABELLED).click()
    panel.get_by_title("The expected answer is wrong").click()
    panel.get_by_role("button", name="Save").click()
    expect(panel).to_contain_text("15 of 20 passed")
    assert f"{MISLABELLED}\ttravel" in cases.read_text(encoding="utf-8")

    cards = run(notebook, "ek.run(")
    expect(cards).to_contain_text(re.compile(r"15 of 20 passed.*10 of 20 passed", re.DOTALL))
    assert len(provider.calls) == 40
    expect(run(notebook, "ek.compare(")).to_contain_text("the only input that differs is the model")
    return re.search(r"expenses-[0-9a-f]{12}", cards.inner_text())[0]


def change_the_prompt_and_compare(notebook, form, first):
    form.get_by_role("tab", name="Prompt").click()
    visible(form, "Prompt").last.fill(f"A room is lodging. {PROMPT}")
    expect(form.get_by_role("region", name="Messages")).to_contain_text("A room")
    expect(run(notebook, "ek.run(")).to_contain_text("20 of 20 passed")
    expect(run(notebook, "ek.history(")).to_contain_text(first)
    notebook.add(f'ek.compare("{first}", run)')
    expect(run(notebook, first)).to_contain_text("20 of 20 (100%) against 15 of 20 (75%)")


def restart_and_run_out_of_order(notebook, form):
    notebook.restart()
    expect(form.locator(".ek-form")).to_be_hidden()  # Nothing typed into it could be saved now.
    expect(form).to_contain_text("Run this cell to edit it", use_inner_text=True)
    expect(run(notebook, ".review(")).to_contain_text("This cell needs 'run' from the cell under “Run”")
    assert not any("Traceback" in error for error in notebook.errors())
    notebook.run_all()  # The key is forgotten, and stored replies need none.
    expect(notebook.output(notebook.cell_with(".export("))).to_contain_text("Saved expenses-evidence.zip")


def share(notebook):
    saved = notebook.add("!evalkit share expenses.ipynb --redact Employee").save()
    assert PEOPLE[0] in str(saved.cells[1].outputs)
    assert KEY not in str(saved)
    expect(run(notebook, "!evalkit share")).to_contain_text("Wrote expenses.shared.ipynb and expenses.shared.html")


def verify_as_the_recipient(shared, folder):
    folder.mkdir()
    for path in (shared, shared.with_suffix(".html")):
        text = path.read_text(encoding="utf-8")
        assert "What the model is sent" in text
        assert not re.search("|".join(["Priya", "Raman", "Okafor", KEY]), text)
        shutil.copy(path, folder)
    command = [sys.executable, "-m", "evalkit", "verify", shared.with_suffix(".html").name]
    verified = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=False)
    assert verified.returncode == 0, verified.stdout + verified.stderr
