"""Every view, with untidy material, as a recipient meets it: on a shared page, and in a notebook with no kernel."""

import json
import re

import nbformat
import pytest
from playwright.sync_api import expect

import evalkit as ek
from evalkit.evidence.notebook.cells import outputs_of
from evalkit.evidence.notebook.share import ExecutedNotebook, share
from evalkit.evidence.redact.options import Withhold
from evalkit.ui.page import page as whole_page
from evalkit.ui.registry import shared_views
from evalkit.ui.render import MIME_TYPE, PACKAGE
from tests.support.evidence import save_notebook
from tests.support.gallery import LIVE, PROSE, gallery_cells
from tests.support.layout import layout_faults
from tests.support.provider import Provider

PHONE, PAPER = 390, 673
"""Paper is A4 less the page's margins, and narrower than Letter."""


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gallery")
    with Provider() as provider:
        study = save_notebook(folder / "study.ipynb", PROSE, *gallery_cells(folder, provider))
        executed = ExecutedNotebook(study, may_spend=True)
    share(executed, folder / "shared.ipynb", Withhold(), hide_code=True)
    return folder / "shared.ipynb"


def test_every_view_fits_a_phone_and_paper(shared, open_static):
    notebook = json.loads(json.dumps(nbformat.read(shared, as_version=4)))
    shown = (output.get("data", {}).get(MIME_TYPE, {}) for _, output in outputs_of(notebook))
    assert {data.get("view") for data in shown} >= set(shared_views())
    faults = []
    for name in ("shared.html", "report.html", "ranking.html", "comparison.html"):
        opened = open_static(shared.with_name(name), width=PHONE)
        faults += [f"{name}, phone: {fault}" for fault in layout_faults(opened.page)]
        opened.page.set_viewport_size({"width": PAPER, "height": 900})
        opened.page.emulate_media(media="print")
        faults += [f"{name}, paper: {fault}" for fault in layout_faults(opened.page)]
        assert opened.requests == []
    assert faults == []


@pytest.mark.parametrize(
    ("fault", "html"),
    [
        ("overflow", '<p style="white-space: nowrap">{0}</p>'),
        ("overflow", '<div class="ek-scroll"><p style="width: 600px">{0}</p></div>'),
        ("overprint", '<p style="height: 1em">{0}</p><p>{0}</p>'),
        ("squeezed", '<p style="width: 60px">{0}</p>'),
        ("shrunk", '<img class="ek-chart" width="700" src="data:image/svg+xml,%3Csvg xmlns=\'{1}\'/%3E">'),
    ],
)
def test_the_check_sees_each_kind_of_fault(tmp_path, open_static, fault, html):
    fragment = html.format("Some words to read. " * 9, "http://www.w3.org/2000/svg")
    (tmp_path / "bad.html").write_text(whole_page("Bad", f"<details>{fragment}</details>"), encoding="utf-8")
    assert {found.split(":")[0] for found in layout_faults(open_static("bad.html", width=PHONE).page)} == {fault}


def test_the_page_holds_every_run_and_speaks_to_a_reader_who_has_no_cells(shared, open_static):
    page = open_static(shared.with_suffix(".html"), width=PHONE).page
    assert re.findall(r"(?i)\b(?:this|the) cell\b|saved in \S*runs|new calls", page.content()) == []

    runs = {entry.id for entry in nbformat.read(shared, as_version=4).metadata.evalkit.runs}
    section = page.locator("#every-reply")
    assert [run for run in runs if run not in section.inner_text()] == []
    failed, passed = (
        section.locator(f".eke-pile{kind} .eke-reply").first for kind in (".eke-failed", ":not(.eke-failed)")
    )
    assert (failed.is_visible(), passed.is_visible()) == (False, False)
    page.emulate_media(media="print")
    assert (drawn(failed), drawn(passed)) == (True, False)
    page.emulate_media(media="screen")
    section.get_by_label("Unfold them all").check()
    assert (drawn(failed), drawn(passed)) == (True, True)
    assert ek.verify(shared.with_suffix(".html")).differences == []


def drawn(locator):
    """Playwright takes whatever is in a closed fold to be hidden, even where a stylesheet shows it."""
    return locator.evaluate("node => node.checkVisibility()")


def test_every_live_view_reopens_as_its_twin(lab, provider, tmp_path):
    sources = {file.relative_to(PACKAGE).as_posix(): file.read_text(encoding="utf-8") for file in PACKAGE.rglob("*.py")}
    assert {name for name, source in sources.items() if "= LiveView(" in source} == set(LIVE)

    setup, *_ = gallery_cells(tmp_path, provider)
    notebook = lab.notebook(setup, *LIVE.values()).run_all()
    live = range(1, len(LIVE) + 1)
    for at in live:
        expect(notebook.output(at).locator(".ek-live").first, f"cell {at} is live").to_be_attached()
    reopened = notebook.reopen(trusted=True)
    for at in live:
        reopened.cell(at).scroll_into_view_if_needed()
        twin = reopened.output(at).locator(".ek-twin > .ek").last
        expect(twin).to_be_visible()
        assert "Run the cell" in twin.evaluate("node => getComputedStyle(node, '::after').content")
        assert "widget" not in reopened.output(at).inner_text()
