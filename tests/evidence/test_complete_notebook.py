"""A shared notebook that shows only evalkit's own views verifies completely, and nothing else can pass for one."""

import json
import shutil
from pathlib import Path

import nbformat
import pytest

import evalkit as ek
from evalkit.evidence.notebook import share as sharing
from evalkit.evidence.redact.options import Withhold
from evalkit.ui.render import MIME_TYPE
from tests.support.evidence import NAMES, command, forge_notebook, save_notebook, text_in, tickets

pytestmark = pytest.mark.slow

CELLS = (
    "# Which bot routes tickets?",
    'import evalkit as ek\ncases = ek.load_cases("tickets.json")\ncases',
    "cases.check()",
    'workload = ek.Workload("tickets", cases=cases, graders=["label"])\nworkload',
    'old = ek.run(workload, ek.Recorded("bot"))\nold',
    'old.slices("language")',
    "old.review()",
    'new = ek.run(workload, ek.Recorded("better"))\ndisplay(ek.compare(old, new), ek.rank([old, new]))',
    'ek.verify(old.export("old.zip"))',
    'display(cases.edit("edited.csv"), ek.setup("tickets.yaml"))',
    'table = old.slices("language")\ntable["passed"] = table["total"]\ntable',
    "print(old.score)",
)
PREVIEW, CARD, SLICES, VERIFIED, FIRST_OF_CODE = 1, 4, 5, 8, 10


@pytest.fixture(scope="module")
def share(tmp_path_factory):
    folder = tmp_path_factory.mktemp("author")
    (folder / "tickets.json").write_text(json.dumps(tickets()), encoding="utf-8")
    (folder / "tickets.yaml").write_text("name: tickets\ncases: tickets.json\ngraders: [label]\n", encoding="utf-8")
    executed = sharing.ExecutedNotebook(save_notebook(folder / "study.ipynb", *CELLS), may_spend=False)
    cells = executed.notebook["cells"]

    def shared(name, until=FIRST_OF_CODE, **choices):
        executed.notebook["cells"] = cells[:until]
        sharing.share(executed, folder / name, Withhold(**choices), hide_code=False)
        return folder / name

    return shared


@pytest.fixture(scope="module")
def honest(share):
    return share("study.shared.ipynb")


def test_it_is_complete_with_its_page(honest):
    result = command("verify", honest, "--strict", "--report", "fresh.html")
    assert result.exit_code == 0, result.stdout
    assert "study.shared.html was drawn again" in result.stdout
    assert "The previews in cells 2, 3, 4, 9 and 10" in result.stdout
    fresh = text_in(Path("fresh.html"))
    assert all(f"Cell {number}<" in fresh for number in (5, 6, 7, 8))
    assert "Which bot routes tickets?" not in fresh


def test_the_authors_own_verification_is_not_passed_on(honest):
    [output] = nbformat.read(honest, as_version=4).cells[VERIFIED].outputs
    assert "Verified" not in json.dumps(output)
    assert "old.zip" in output.data["text/html"]


def test_a_printed_score_and_an_edited_table_are_named(share):
    found = ek.verify(share("printed.ipynb", until=None))
    assert (found.ok, found.complete) == (True, False)
    assert "the other output of cells 11 and 12," in found.not_rechecked[0]


def test_a_falsified_page_fails_the_notebook_beside_it(honest):
    page = text_in(honest.with_suffix(".html"))
    Path("sent.html").write_text(page.replace("7 of 10 passed (70%)", "9 of 10 passed (90%)"), encoding="utf-8")
    [difference] = ek.verify(shutil.copy(honest, "sent.ipynb")).differences
    assert difference.startswith("sent.html shows '9 of 10 passed")
    assert command("verify", "sent.ipynb", "--report", "sent.html").exit_code == 2


def test_a_forged_card_cannot_pass_for_a_preview(honest):
    def disguised(notebook):
        card = notebook.cells[CARD].outputs[-1].data
        card["text/html"] = card["text/html"].replace("7 of 10", "9 of 10")
        card[MIME_TYPE] = notebook.cells[PREVIEW].outputs[-1].data[MIME_TYPE]

    [difference] = ek.verify(forge_notebook(honest, Path("sent.ipynb"), disguised)).differences
    assert difference.startswith("Cell 5 shows")


def test_a_forged_slice_fails(honest):
    def raised(notebook):
        table = notebook.cells[SLICES].outputs[-1].data
        table["text/html"] = table["text/html"].replace("2 of 4", "4 of 4")

    assert "4 of 4" in ek.verify(forge_notebook(honest, Path("sent.ipynb"), raised)).differences[0]


def test_a_preview_keeps_no_redacted_text_to_be_drawn_from(share):
    path = share("redacted.ipynb", redact=["customer"])
    assert [name for name in NAMES if name in text_in(path)] == []
    assert ek.verify(path).differences == []
