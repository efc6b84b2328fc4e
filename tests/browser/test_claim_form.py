from playwright.sync_api import expect

import evalkit as ek
from tests.support.lab import wait_until


def test_a_claim_is_entered_weighed_and_still_readable_without_a_kernel(lab, tmp_path):
    notebook = lab.notebook("import evalkit as ek", "ek.Claim.form('heron.yaml')").run_all()
    form = notebook.page.locator(".ek-form")
    expect(form).to_contain_text("Skip it")

    form.get_by_label("Benchmark", exact=True).press_sequentially("DeskBench")
    form.get_by_label("Score", exact=True).and_(form.locator("input")).fill("92%")
    form.get_by_label("Number of cases").click()
    form.get_by_label("Number of cases").press_sequentially("50")
    expect(form).to_contain_text("On 50 cases, that means 81% to 97%")

    form.get_by_role("tab", name="Three questions").click()
    form.get_by_label("Version or split").fill("v2")
    form.get_by_label("Who ran it?").fill("Heron AI")
    form.get_by_label("Did they build the model?").select_option("Yes")
    expect(form).to_contain_text("Useful for a shortlist")
    entered = ek.Claim(None, "DeskBench", 0.92, cases=50, version="v2", run_by="Heron AI", first_party=True)
    wait_until(lambda: ek.Claim.form(tmp_path / "heron.yaml").claim == entered, "the file")

    record = notebook.page.locator(".ek-twin")
    expect(record).to_contain_text("Useful for a shortlist")
    expect(record).to_be_hidden()
    notebook.save()
    reopened = notebook.reopen(trusted=True)
    expect(reopened.page.get_by_text("What were the temperature, top-p and seed?")).to_be_visible()
