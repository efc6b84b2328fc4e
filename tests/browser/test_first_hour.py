"""A new analyst's first hour, from `evalkit lab --new` to verified evidence, with the ordinary mistakes on the way."""

import re
import shutil
import subprocess
import sys

from playwright.sync_api import expect

from tests.support.form import use_own_server, visible
from tests.support.lab import Lab, wait_until

KEY = "sk-first-hour-0123456789"
PEOPLE = ("Priya Raman", "Zoë Okafor")
CENTRES = {"Taxi": "travel", "Lunch": "meals", "Licence": "software", "Hotel": "lodging"}
CLAIMS = [(f"{kind}, receipt {number}", centre) for number in range(6) for kind, centre in CENTRES.items()]
MISLABELLED = "Taxi, receipt 4"
PROMPT = "Is this travel, meals, software or lodging?\n{{ Claim }}, from {{ Employee }}"
FORM, RESULTS = 1, 3


def reply(call):
    """Both models get hotels wrong until the prompt explains them, and the small one lunches too."""
    kind = next(kind for kind in CENTRES if f"{kind}, receipt" in call.prompt)
    confused = ["Hotel"] * ("A room" not in call.prompt) + ["Lunch"] * (call.body["model"] == "small")
    return "travel" if kind in confused else CENTRES[kind]


def test_the_first_hour(browser, provider, tmp_path):
    provider.script = reply
    program = ("evalkit", "lab", "--folder", ".", "--new", "Expenses")
    with Lab(browser, tmp_path / "mine", program=program) as lab:
        notebook = lab.open("expenses/expenses.ipynb").width(800).run_all()
        form, results = notebook.output(FORM), notebook.output(RESULTS).locator(".ekg")
        expect(results).to_contain_text("Press Run at the top of the form")
        paste_cases(notebook, form)
        write_three_prompts(form)
        choose_two_models(notebook, form, provider)
        run(form, results, provider)
        fix_a_wrong_label(notebook, results, provider)
        verdict = confirm_and_export(notebook, results)
        # Each prompt on each model for 18 cases, and the winner for 6 more: nothing was paid for twice.
        assert len(provider.calls) == 3 * 2 * 18 + 6
        assert not re.search(r"ek\.|\w=|Traceback", form.inner_text() + results.inner_text())
        restart(notebook, form, results, verdict)
        share(notebook)
    assert len(provider.calls) == 3 * 2 * 18 + 6
    verify_as_the_recipient(notebook.path.with_suffix(".shared.ipynb"), tmp_path / "theirs")


def press(place, name):
    place.get_by_role("button", name=name, exact=isinstance(name, str)).first.click()


def paste_cases(notebook, form):
    with notebook.page.expect_file_chooser() as chooser:
        form.get_by_role("button", name="Upload a file").click()
    chooser.value.set_files({"name": "old.csv", "mimeType": "text/csv", "buffer": b"input;expected\nUploaded;yes\n"})
    expect(form.get_by_role("cell", name="Uploaded")).to_be_visible()

    rows = [
        f"{claim}\t{'meals' if claim == MISLABELLED else centre}\t{PEOPLE[row % 2]}"
        for row, (claim, centre) in enumerate(CLAIMS)
    ]
    rows += [rows[0], f"Parking, receipt 9\t\t{PEOPLE[0]}"]
    visible(form, "Or paste cells from a spreadsheet").fill("\n".join(["Claim\tCentre\tEmployee", *rows]))
    press(form, "Use cells")
    expect(form.get_by_role("alert")).to_contain_text("Choose which column")
    visible(form, "Column with the input").select_option(label="Claim")
    expect(form.get_by_role("alert")).to_contain_text("Choose which column holds the expected answer")
    visible(form, "Column with the expected answer").select_option(label="Centre")
    expect(form.get_by_role("alert")).to_contain_text("1 case has no expected answer (row 27)")
    press(form, "Tidy a copy")
    expect(form).to_contain_text("The prompt does not mention the answers")


def write_three_prompts(form):
    form.get_by_role("tab", name="Prompt").click()
    text, messages = visible(form, "Prompt").last, form.get_by_role("region", name="Messages")
    text.fill("{{ Cliam }}")
    expect(form.get_by_role("alert")).to_contain_text("Did you mean 'Claim'?")
    text.fill(PROMPT)
    expect(messages).to_contain_text(f"receipt 0, from {PEOPLE[0]}")
    for number, name, opening in ((2, "polite", "Please help."), (3, "explained", "A room is lodging.")):
        press(form, "Duplicate")
        expect(visible(form, "Prompt's name")).to_have_value(f"Prompt {number}")
        visible(form, "Prompt's name").fill(name)
        text.fill(f"{opening} {PROMPT}")
        expect(messages).to_contain_text(opening)


def choose_two_models(notebook, form, provider):
    form.get_by_role("tab", name="Models").click()
    cells = notebook.page.locator(".jp-Notebook .jp-CodeCell")
    for key in "xm":
        visible(form, "Attempts per case").press(key)
    use_own_server(form, provider, "big")
    expect(cells).to_have_count(2)
    visible(form, "Key's variable name").fill("FIRST_HOUR_KEY")
    press(form, "Try one case")  # The click that also ends the typing.
    expect(form.get_by_role("alert")).to_contain_text("hosted_vllm/big needs FIRST_HOUR_KEY")
    visible(form, "Key for FIRST_HOUR_KEY").fill(KEY)
    press(form, "Use key")
    expect(form.locator("input[type=password]")).to_have_count(0)
    press(form, "Add a model")
    expect(visible(form, "Provider")).to_have_count(2)
    use_own_server(form, provider, "small")
    assert form.locator(".ek-form").evaluate("form => form.scrollWidth <= form.clientWidth")


def run(form, results, provider):
    press(form, "Run")
    expect(form).to_contain_text("3 prompts on 2 models. 144 new calls")
    form.locator(".ek-question").get_by_role("button", name="Hold out 6 cases").click()
    expect(form).to_contain_text("3 prompts on 2 models. 108 new calls")
    assert provider.calls == []
    press(form, "Start")
    expect(form).to_contain_text("Finished: 108 of 108 replies")
    expect(results.locator(".ekg-verdict")).to_contain_text("flattered")
    assert {call.key for call in provider.calls if call.body["model"] == "big"} == {KEY}
    press(results, re.compile("Columns differ"))
    expect(results).to_contain_text("Hotel, receipt")
    expect(results).not_to_contain_text("Licence, receipt")


def fix_a_wrong_label(notebook, results, provider):
    # Meanwhile the file is open in a spreadsheet, which saves it in its own way.
    cases = notebook.path.with_name("expenses-cases (tidied).tsv")
    cases.write_text(cases.read_text(encoding="utf-8") + "\n", encoding="utf-8-sig", newline="\r\n")
    press(results, re.compile("All fail", re.IGNORECASE))
    results.locator("tr", has_text=MISLABELLED).locator(".ekg-cell").first.click()
    results.get_by_title("The expected answer is wrong", exact=True).click()
    results.locator(".ekr-editor textarea").fill("travel")
    press(results, re.compile("^Save"))
    expect(results).to_contain_text("18 of 18")
    assert f"{MISLABELLED}\ttravel" in cases.read_text(encoding="utf-8")
    assert len(provider.calls) == 108


def confirm_and_export(notebook, results):
    press(results, re.compile(r"Confirm on the held-out cases \(6 new calls"))
    verdict = results.locator(".ekg-verdict")
    expect(verdict).to_contain_text(re.compile("On 6 held-out cases, .*explained.* passed 6 of 6"))
    press(results, "Export evidence")
    wait_until(lambda: list(notebook.path.parent.rglob("*.zip")), "the evidence")
    return verdict.inner_text()


def restart(notebook, form, results, verdict):
    notebook.restart()
    expect(form.locator(".ek-form")).to_be_hidden()  # Nothing typed into it could be saved now.
    expect(form).to_contain_text("Set up in", use_inner_text=True)
    notebook.run(RESULTS, allow_errors=True)
    expect(notebook.output(RESULTS)).to_contain_text("This cell needs 'form'")
    assert not any("Traceback" in error for error in notebook.errors())
    notebook.run_all()  # The key is forgotten, and stored replies need none.
    expect(results.locator(".ekg-verdict")).to_have_text(verdict, use_inner_text=True)


def share(notebook):
    saved = notebook.add("!evalkit share expenses.ipynb --redact Employee").save()
    assert PEOPLE[0] in str(saved.cells[FORM].outputs)
    assert KEY not in str(saved)
    expect(notebook.run(-1).output(-1)).to_contain_text("Wrote expenses.shared.ipynb and expenses.shared.html")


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
