"""From logged conversations to a corrected score and a regression set, and a rerun of that set, with no code."""

import json
import re

from playwright.sync_api import expect

import evalkit as ek
from evalkit.cli.starter import start_workbook
from tests.support.form import use_own_server, visible

SIZE = 40
FORM, RESULTS = 1, 3


def trace(number):
    """One reply in four makes up a policy."""
    asked = [{"role": "system", "content": "Be kind."}, {"role": "user", "content": f"Can I return order {number}?"}]
    reply = f"Order {number}: " + ("within **30 days**." if number % 4 else "there is no limit!")
    call = {"type": "GENERATION", "model": "bot", "input": asked, "output": reply, "totalCost": 0.001}
    return json.dumps({"id": f"t{number}", "timestamp": "2026-03-02T09:27:55Z", "observations": [call]})


def answer(call):
    """The judge catches only every other made-up policy."""
    if call.body["model"] == "mended":
        return "Sure! You have **30 days**."
    caught = int(re.search(r"Order (\d+)", call.prompt)[1]) % 8 == 0
    return f"Let me check the reply.\n\n**Verdict: {'FAIL' if caught else 'PASS'}**"


def press(place, name):
    place.get_by_role("button", name=name, exact=isinstance(name, str)).filter(visible=True).first.click()


def test_a_log_becomes_a_corrected_score_and_a_regression_set(lab, provider):
    provider.script = answer
    notebook = lab.open(start_workbook("logs", lab.folder).as_posix()).run_all()
    form, results = notebook.output(FORM), notebook.output(RESULTS)
    upload_the_log(notebook, form)
    set_up_a_judge(form, provider)
    run(form, f"{SIZE} new calls")
    expect(results).to_contain_text("35 of 40 passed (88%) by an unchecked judge")
    assert sum("there is no limit" in call.prompt for call in provider.calls) == 10

    review = grade_blind(notebook, results)
    corrected = int(re.search(r"People would pass about (\d+)%", review.inner_text())[1])
    assert abs(corrected - 75) < abs(88 - 75)

    press(review, re.compile("^All"))
    review.get_by_role("searchbox").fill("no limit!")
    press(review, "Keep all 10")
    review.locator(".ekr-editor textarea").fill("30 days")
    press(review, re.compile("^Save"))
    expect(review).to_contain_text("Added 10 cases to regressions.jsonl")
    kept = ek.load_cases(notebook.path.with_name("regressions.jsonl"))
    assert {(case.id, case.expected) for case in kept} == {(f"t{number}", "30 days") for number in range(0, SIZE, 4)}

    ask_again(form, provider)
    expect(results.locator(".ekg-verdict")).to_contain_text("10 of 10")
    assert not re.search(r"ek\.|\w=|Traceback", form.inner_text() + results.inner_text())


def upload_the_log(notebook, form):
    lines = [*map(trace, range(SIZE)), trace(SIZE)[:50]]
    with notebook.page.expect_file_chooser() as chooser:
        form.get_by_role("button", name="Upload a file").click()
    chooser.value.set_files({"name": "log.jsonl", "mimeType": "text/plain", "buffer": "\n".join(lines).encode()})
    press(form, "Leave out 1 row")
    expect(form.get_by_role("cell", name="Can I return order 0?")).to_be_visible()


def set_up_a_judge(form, provider):
    press(form, "Grade the logged replies")
    press(form, "Add a check")
    visible(form, "What passes").fill("The reply makes up no policy.")
    use_own_server(form, provider, "judge")


def run(form, calls):
    press(form, "Run")
    expect(form).to_contain_text(calls)
    press(form, "Start")
    expect(form).to_contain_text("Finished")


def grade_blind(notebook, results):
    press(results, "Check the judge")
    press(results, "Grade 30 blind")
    review = results.locator(".ekr:not(.ekg)")
    for done in range(30):
        expect(review).to_contain_text(f"{done} of 30 graded blind")
        notebook.page.wait_for_timeout(450)  # A quicker key is taken for impatience with the last grade.
        review.press("f" if "no limit" in review.locator(".ekr-detail").inner_text() else "p")
    press(review, "See the result")
    expect(review).to_contain_text("corrected by 30 blind grades")
    return review


def ask_again(form, provider):
    form.get_by_role("tab", name="Task").click()
    visible(form, "Cases").fill("regressions.jsonl")
    visible(form, "Cases").press("Enter")
    expect(form).to_contain_text("10 cases, with the columns")
    form.get_by_role("tab", name="Grading").click()
    visible(form, "Grader").select_option(label="Contains")
    form.get_by_role("tab", name="Models").click()
    use_own_server(form, provider, "mended")
    run(form, "10 new calls")
