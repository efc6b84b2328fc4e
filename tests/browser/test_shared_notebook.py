import json
import subprocess
import sys

from playwright.sync_api import expect

import evalkit as ek
from tests.support.evidence import save_notebook, ticket_run, tickets

FOREIGN = """<img src="a.png" alt="a logo" onerror="document.title='ran'">
<script>document.title='ran'</script><iframe src="b"></iframe>
<link rel="stylesheet" href="c.css"><style>@import "d.css";</style>
<p style="background: url(e.png)">My own <b>words</b></p><video src="f.mp4"></video>"""
CELLS = (
    f"# Which bot routes tickets?\n\nWe compare **two** bots. ![chart](g.png)\n\n{FOREIGN}",
    """import evalkit as ek
workload = ek.Workload("tickets", cases=ek.load_cases("tickets.json"), graders=["label"])
old = ek.run(workload, ek.Recorded("bot"))
old""",
    "old.review()",
    'new = ek.run(workload, ek.Recorded("better"))\nek.compare(old, new)',
    "ek.rank([old, new])",
    "print('10%', end='\\r'); print('done')\nold.results.head(3)",
)


def test_a_shared_notebook_reads_with_no_script_request_or_kernel_and_survives_a_save(tmp_path, open_static, lab):
    (tmp_path / "tickets.json").write_text(json.dumps(tickets()), encoding="utf-8")
    save_notebook(tmp_path / "study.ipynb", *CELLS, f"from IPython.display import HTML\nHTML({FOREIGN!r})")
    subprocess.run([sys.executable, "-m", "evalkit", "share", "study.ipynb"], check=True)

    opened = open_static("study.shared.html")
    page = opened.page
    expect(page.get_by_role("heading", name="Which bot routes tickets?")).to_be_visible()
    expect(page.get_by_role("heading", name="7 of 10 passed (70%)").first).to_be_visible()
    expect(page.get_by_text("Order 4100").first).to_be_visible()
    expect(page.locator("b", has_text="words")).to_have_count(2)
    expect(page.locator("img.ek-chart").first).to_be_hidden()
    page.locator("summary", has_text="By slice").first.click()
    assert page.locator("img.ek-chart").first.bounding_box()["height"] > 50
    expect(page.locator("script, iframe, video, [onerror], [src]:not([src^=data]), [style*=url]")).to_have_count(0)
    page.get_by_label("Hide the code").check()
    expect(page.get_by_text("import evalkit as ek")).to_be_hidden()
    assert opened.requests == []

    report = open_static(ticket_run().export("report.html").name)
    expect(report.page.get_by_role("heading", name="What this run does not show")).to_be_visible()
    expect(report.page.get_by_role("rowheader", name="System prompt")).to_be_visible()
    assert report.requests == []

    copy = tmp_path / "study.shared.ipynb"
    before = copy.stat().st_mtime_ns
    notebook = lab.open(copy.name)
    expect(notebook.output(1)).to_contain_text("7 of 10 passed (70%)")
    notebook.save()
    assert copy.stat().st_mtime_ns > before
    assert ek.verify(copy).differences == []
