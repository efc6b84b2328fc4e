"""Tuning and checking a judge in real JupyterLab."""

import re

from playwright.sync_api import expect

from tests.support.lab import wait_until

RUN = """import evalkit as ek
cases = [
    {{"id": f"c{{at}}", "input": f"What does a dog cost in room {{at}}?", "bot": f"Reply {{at}}. " * 12}}
    for at in range(40)
]
judge = ek.graders.Judge(ek.Model(**{settings}), "The reply answers the guest and claims nothing beyond the policy.")
workload = ek.Workload("hotel", cases=cases, graders=[judge], criteria=[ek.Criterion(min_pass_rate=0.7)])
run = ek.run(workload, ek.Recorded("bot"))
for at in range(6):
    run.mark(f"c{{at}}", at % 2 == 0, note="It gives a price that the policy does not." * (at % 2), by="Ana")"""


def verdict(call):
    at = int(re.search(r"Reply (\d+)", call.prompt)[1])
    failed = at % 3 == 1 if "every fact" in call.prompt else at > 35
    return f"The judge's own reasons, given at some length.\nVerdict: {'fail' if failed else 'pass'}"


def test_a_rubric_is_tried_and_a_blind_check_is_saved_without_verdicts(lab, provider):
    provider.script = verdict
    notebook = lab.notebook(RUN.format(settings=provider.settings()), "run.review(by='Ana')", "run").run_all()
    page = notebook.page
    panel = page.locator(".ekr")

    panel.get_by_role("button", name="Try rubrics").click()
    panel.get_by_role("button", name="Add a rubric").click()
    panel.locator("textarea").fill("Pass only if every fact in the reply is in the policy.")
    panel.get_by_role("button", name="Try rubrics").click()  # A click elsewhere keeps what was typed.
    expect(panel).to_contain_text("1 rubric on 6 graded replies. 6 new calls")
    assert len(provider.calls) == 40
    panel.get_by_role("button", name="Try it").click()
    expect(panel).to_contain_text("agreed with people")

    panel.get_by_role("button", name="Check the judge").click()
    panel.get_by_role("button", name="Draw a balanced sample").click()
    for done in range(12):
        expect(panel).to_contain_text(f"{done} of 30 graded blind")
        page.keyboard.type("pf"[done % 2])
    twin = notebook.output(1).locator(".ek-twin")
    wait_until(lambda: "12 of 30 graded blind" in twin.text_content(), "the saved view to follow")
    assert "own reasons" not in str(notebook.save().cells[1].outputs)
    expect(notebook.output(2)).to_contain_text("by an unchecked judge")

    panel.get_by_role("button", name="Stop and see the result").click()
    expect(notebook.output(2)).to_contain_text("People would pass about")
    expect(panel).to_contain_text("when weighted")
