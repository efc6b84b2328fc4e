import subprocess
import sys

from playwright.sync_api import expect

import evalkit as ek

SETUP = """\
import evalkit as ek
story = "I ordered on the 3rd and was charged $40, then $65 <b>again</b>. Nobody answers the phone. " * 9
cases = [{"id": f"t{n}", "input": f"{story}\\nTicket {n}",
          "alpha": "Shipping", "beta": "**Billing**" if n < 9 else "shipping"}
         for n in range(30)]
runs = [ek.run(ek.Workload("tickets", cases=cases), ek.Recorded(column)) for column in ("alpha", "beta")]
"""
SHOW = 'ek.tiebreak(*runs, ek.graders.Label(["billing", "shipping", "something else altogether"]), n=7)'


def test_right_answers_by_keyboard_give_a_verdict_that_is_saved_shared_and_verified(lab):
    notebook = lab.notebook(SETUP, SHOW).run_all()
    panel = notebook.output(1).locator(".ek-tiebreak")
    keys = notebook.page.keyboard
    panel.get_by_text("What is the right answer?").click()
    keys.press("x")  # JupyterLab would cut the cell.
    keys.press("t")
    keys.type("biling\n")
    expect(panel).to_contain_text("Did you mean 'billing'")
    expect(panel.get_by_label("Type the right answer")).to_have_value("biling")
    panel.get_by_role("button", name="1 billing").dblclick()
    for number in range(2, 8):
        expect(panel).to_contain_text(f"case {number} of 7")
        expect(panel).not_to_have_attribute("aria-busy", "true")
        assert "alpha" not in panel.inner_html()
        keys.press("1")
    expect(panel).to_contain_text("beta did better than alpha")
    expect(panel.get_by_role("button", name="Answer 2 more")).to_be_visible()
    notebook.save()
    expect(notebook.reopen().output(1).get_by_role("heading", name="beta did better than alpha").last).to_be_visible()
    subprocess.run([sys.executable, "-m", "evalkit", "share", notebook.path], check=True, cwd=lab.folder)
    shared = notebook.path.with_suffix(".shared.ipynb")
    found = ek.verify(shared)
    assert found.ok
    assert any("right answers in a tiebreak" in line for line in found.not_rechecked)
    shared.write_text(shared.read_text(encoding="utf-8").replace('"winner": "b"', '"winner": "a"'), encoding="utf-8")
    assert not ek.verify(shared).ok
