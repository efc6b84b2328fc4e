"""Rating by keyboard in real JupyterLab."""

from playwright.sync_api import expect

import evalkit as ek
from tests.support.reviewing import write_csv

ROWS = [{"id": f"q{n}", "input": f"Where is parcel {n}?", "old": "Soon.", "new": "On Friday."} for n in (1, 2, 3)]
RUNS = """import evalkit as ek
def rated(name, scale, column):
    workload = ek.Workload(name, cases="answers.csv", graders=[lambda reply, case: 2], scale=scale)
    return ek.run(workload, ek.Recorded(column))
five = rated("five", {1: "Useless", 5: "Ready to send"}, "old")
ten = [rated("ten", (1, 10), column) for column in ("old", "new")]"""


def test_digits_rate_in_the_review_and_are_typed_on_a_longer_scale_in_the_grid(lab, tmp_path):
    write_csv("answers.csv", ROWS)
    notebook = lab.notebook(RUNS, "five.review(by='Ana')", "ek.rank(ten).review(by='Ana')").run_all()
    page = notebook.page
    panel = notebook.output(1).locator(".ekr")

    def press(*keys, then):
        for key in keys:
            page.keyboard.press(key)
        expect(panel).to_contain_text(then, use_inner_text=True)

    panel.get_by_text("Ready to send").first.click()
    press("t", *"curt", "Enter", then="q1 tagged “curt”")
    press("5", then="q1 graded as a pass, rated 5")
    press("7", then="A rating must be a number from 1 to 5")
    press("Shift+Digit1", then="q2 tagged “curt”")
    press("r", *"3.5", "Enter", then="Mean rating 3.50")

    panel = page.locator(".ekg")
    expect(panel).to_contain_text("Mean rating")
    panel.locator(".ekg-cell").first.click()
    expect(panel).to_contain_text("Type 1 to 10")
    press(*"10", "Enter", then="q1 graded as a pass, rated 10")

    ratings = {
        run.workload + run.model: ek.load_run(run.path).results["rating"].tolist() for run in ek.history().itertuples()
    }
    assert ratings["fiveold"] == [5, 3.5, 2]
    assert sorted([*ratings["tenold"], *ratings["tennew"]]) == [2, 2, 2, 2, 2, 10]
