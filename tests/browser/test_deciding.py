from playwright.sync_api import expect

SETUP = """\
import evalkit as ek
cases = [{"input": f"Quote job {n}.", "alpha": f"From $40 to $65, <b>job {n}</b>.", "beta": "No idea."} for n in "12"]
workload = ek.Workload("quotes", cases=cases)
ranking = ek.rank([ek.run(workload, ek.Recorded(column)) for column in ("alpha", "beta")])
"""


def test_a_blind_vote_reaches_the_ranking_and_the_saved_notebook(lab):
    notebook = lab.notebook(SETUP, 'ranking.vote(by="Ana")', "ranking", "ek.history()").run_all()
    panel = notebook.output(1)
    for done in range(2):
        expect(panel).to_contain_text(f"{done} of 2 pairs chosen")
        expect(panel).to_contain_text("From $40 to $65, <b>job")
        expect(panel).not_to_contain_text("alpha")
        side = "B" if "No idea" in panel.locator(".ek-sides td").first.inner_text() else "A"
        notebook.page.wait_for_timeout(800)  # Any sooner, it is refused as half of a double click.
        panel.get_by_role("button", name=f"{side} is better").click()
    expect(panel).to_contain_text("2 of 2 pairs chosen")
    notebook.run(2, "ranking")
    expect(notebook.output(2)).to_contain_text("alpha leads with a win rate of 100%")
    notebook.save()
    reopened = notebook.reopen()
    expect(reopened.output(1).get_by_text("Blind vote: 2 of 2 pairs chosen.")).to_be_visible()
    expect(reopened.output(1)).not_to_contain_text("Error displaying widget", use_inner_text=True)
    expect(reopened.output(2)).to_contain_text("Chosen blind by Ana")
    expect(reopened.output(3)).to_contain_text("2 stored runs")
