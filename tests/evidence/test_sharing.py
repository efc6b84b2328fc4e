import base64
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

import evalkit as ek
from evalkit.cases.snapshots import SNAPSHOTS
from evalkit.evidence.notebook import share as sharing
from evalkit.evidence.notebook.censor import NOTICE
from evalkit.evidence.redact.options import Withhold
from evalkit.ui.render import MIME_TYPE
from tests.support.evidence import (
    NAMES,
    command,
    edited_line,
    forge_notebook,
    forged,
    save_notebook,
    text_in,
    ticket_run,
    tickets,
)

PRIVATE = [
    {
        "id": "h1",
        "input": "The zebra invoice arrived upside down.",
        "expected": "billing",
        "bot": "Quokka says billing",
    },
    {"id": "h2", "input": "My walrus router hums all night.", "expected": "wombat", "bot": "tech"},
]
CELLS = (
    "# Which bot routes tickets?",
    """import os, pathlib, socket
os.environ["GATEWAY_KEY"] = "gw-typed-in-a-cell-0123"
import evalkit as ek
cases = ek.load_cases("tickets.json")
workload = ek.Workload("tickets", cases=cases, graders=["label"])
print(pathlib.Path.home() / "notes", socket.gethostname(), "5 of 5 passed (100%) last year")
print(os.environ["GATEWAY_KEY"], open(".env").read())""",
    'old = ek.run(workload, ek.Recorded("bot"))\nold',
    'old.mark("t0", True, by="Ana")\nprint(old.score)\nold.mark("t3", True, by="Ana")\nold.score',
    'old.review().select(where={"customer": "Zoë Quist"})',
    'new = ek.run(workload, ek.Recorded("better"))\nek.compare(old, new)',
    'strict = old.regrade(["exact"])\ndisplay(strict, ek.rank([old, new, strict]))',
    'old.results[["input", "customer", "reply"]]',
    "cases.to_frame().tail(2)",
    'private = ek.run(workload, ek.Recorded("bot"), holdout=True)\nprint(private.results["reply"][0])',
    'blind = old.review(by="Ben").blind(10)\nblind.mark("t1", False)\nblind.agreement()',
    'old.mark("t6", True, by="Ana")',
)
CARD, SCORE, REVIEW, COMPARISON, RANKING, TABLE, CASES = 2, 3, 4, 5, 6, 7, 8

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def author(tmp_path_factory):
    """One execution serves every way of sharing it."""
    folder = tmp_path_factory.mktemp("author")
    cases = [*tickets(), *(case | {"holdout": "yes"} for case in PRIVATE)]
    (folder / "tickets.json").write_text(json.dumps(cases), encoding="utf-8")
    (folder / ".env").write_text("OTHER_API_KEY=sk-from-the-file-0123456789", encoding="utf-8")
    executed = sharing.ExecutedNotebook(save_notebook(folder / "study.ipynb", *CELLS), may_spend=False)

    def share(target, hide_code=False, **choices):
        sharing.share(executed, Path(target), Withhold(**choices), hide_code=hide_code)
        return Path(target)

    return share, folder


@pytest.fixture(scope="module")
def shared(author):
    share, folder = author
    return share(folder / "study.shared.ipynb")


def output_of(notebook, cell):
    return notebook.cells[cell].outputs[-1]


def readable(path):
    return re.sub(r"base64,[\w+/=]+", "", text_in(path) + text_in(path.with_suffix(".html")))


def test_moved_alone_to_an_empty_folder_it_verifies_and_reopens(shared):
    moved = Path(shutil.copy(shared, "moved.ipynb"))
    found = ek.verify(moved)
    assert found.differences == []
    assert "7 views drawn again" in repr(found)
    assert any("the other output of cells 2, " in said for said in found.not_rechecked)
    assert list(Path().iterdir()) == [moved]

    card = output_of(nbformat.read(moved, as_version=4), CARD).data[MIME_TYPE]["runs"][0]
    with pytest.raises(ek.EvalkitError, match="several runs"):
        ek.load_run(moved)
    assert ek.load_run(moved, card["export"]).score.passed == 7
    last = ek.load_run(moved, card["id"])
    assert last.score.passed == 10
    assert "Dear Zoë" in last.review().select().selection.set_index("case_id")["reply"]["t0"]


def test_the_copy_is_a_valid_notebook_with_no_widget_key_path_or_host(shared):
    notebook = nbformat.read(shared, as_version=4)
    nbformat.validate(notebook)
    assert "widgets" not in notebook.metadata
    assert [output.data.keys() for output in notebook.cells[REVIEW].outputs] == [{"text/html", "text/plain", MIME_TYPE}]
    assert re.match(r"~.notes localhost", output_of(notebook, 1).text)
    assert [text for text in (str(shared.parent), "gw-typed", "sk-from") if text in readable(shared)] == []
    assert "grades changed from run" in notebook.cells[RANKING].outputs[-2].data["text/html"]


def replacing(cell, kind, old, new):
    def edit(notebook):
        data = output_of(notebook, cell).data
        assert old in data[kind]
        data[kind] = data[kind].replace(old, new)

    return edit


def unmarked(notebook):
    replacing(CARD, "text/html", "7 of 10 passed (70%)", "6 of 10 passed (60%)")(notebook)
    del output_of(notebook, CARD).data[MIME_TYPE]


def by_another_build(edit):
    def both(notebook):
        edit(notebook)
        notebook.metadata.evalkit.build = "other"

    return both


def inside(name, change):
    def edit(notebook):
        entry = notebook.metadata.evalkit.runs[0]
        entry["bundle"] = base64.b64encode(forged(base64.b64decode(entry["bundle"]), name, change)).decode()

    return edit


def printed(notebook):
    stream = notebook.cells[SCORE].outputs[0]
    stream.text = stream.text.replace("expect 49%", "expect 79%")


FORGERIES = {
    "card": (replacing(CARD, "text/html", "7 of 10 passed (70%)", "9 of 10 passed (90%)"), "Cell 3 shows '9 of 10"),
    "card's text": (replacing(CARD, "text/plain", "(70%)", "(90%)"), "Cell 3 shows"),
    "interval": (replacing(SCORE, "text/html", "expect 60%", "expect 88%"), "Cell 4 shows"),
    "review": (replacing(REVIEW, "text/html", "9 of 10", "10 of 10"), "Cell 5 shows"),
    "comparison": (replacing(COMPARISON, "text/html", "9 of 10", "3 of 10"), "Cell 6 shows"),
    "ranking": (replacing(RANKING, "text/html", "9 of 10", "3 of 10"), "Cell 7 shows"),
    "data": (lambda n: output_of(n, CARD).data[MIME_TYPE]["runs"][0]["score"].update(passed=9), "score.passed as 9"),
    "p-value": (lambda n: output_of(n, COMPARISON).data[MIME_TYPE].update(p_value=0.01), "p_value as 0.01"),
    "winner": (lambda n: output_of(n, COMPARISON).data[MIME_TYPE].update(winner="a"), "winner as a"),
    "options": (lambda n: output_of(n, REVIEW).data[MIME_TYPE].update(options={"sample": 3}), "can't be drawn"),
    "picture over it": (lambda n: output_of(n, CARD).data.update({"image/png": "AAAA"}), "also shows image/png"),
    "reply": (inside("replies.jsonl", edited_line(1, lambda reply: reply.update(text="tech"))), "Case t1"),
    "grade": (inside("grades.jsonl", edited_line(0, lambda grade: grade.update(outcome="pass"))), "Case t0"),
    "run removed": (lambda n: n.metadata.evalkit.runs.pop(0), "evidence is missing"),
}


@pytest.mark.parametrize("forgery", FORGERIES)
def test_one_change_fails_even_with_the_hashes_recomputed(shared, forgery):
    edit, named = FORGERIES[forgery]
    found = ek.verify(forge_notebook(shared, Path("forged.ipynb"), edit))
    assert named in " ".join(found.differences)


@pytest.mark.parametrize("forgery", ["data", "p-value", "winner", "reply", "grade", "run removed"])
def test_forged_data_fails_whichever_build_it_claims(shared, forgery):
    edit, named = FORGERIES[forgery]
    found = ek.verify(forge_notebook(shared, Path("forged.ipynb"), by_another_build(edit)))
    assert named in " ".join(found.differences)


def test_a_forged_display_that_claims_another_build_verifies_only_in_part(shared):
    edit = by_another_build(replacing(COMPARISON, "text/html", "90%", "about 99%"))
    found = ek.verify(forge_notebook(shared, Path("forged.ipynb"), edit))
    assert found.ok
    assert "Verified in part: the data adds up, but the display was not checked" in repr(found)


@pytest.mark.parametrize(("edit", "views", "cell"), [(unmarked, 6, CARD), (printed, 7, SCORE)])
def test_a_forged_output_that_is_no_view_verifies_only_in_part(shared, edit, views, cell):
    said = repr(ek.verify(forge_notebook(shared, Path("forged.ipynb"), edit)))
    assert re.search("Verified in part: nothing differs, but some .*grades.* and outputs could not be rechecked", said)
    assert f"{views} views drawn again" in said
    assert re.search(rf"other output of cells [\d, ]*\b{cell + 1},", said)


def test_evidence_outlives_a_rewording_and_a_decimal(shared, repository):
    run = ticket_run(criteria=[{"min_pass_rate": 0.9}])
    files = [shared, shared.with_suffix(".html"), run.export("run.zip")]
    later = Path(shutil.copytree(repository / "evalkit", "later/evalkit", ignore=shutil.ignore_patterns("*.pyc")))
    for name, old, new in (
        ("analysis/score.py", "On cases like these", "On similar cases"),
        ("analysis/criteria.py", "; expect ", ", likely "),
        ("analysis/slices.py", 'skipped = {"id", ', 'skipped = {"id", "language", '),
        ("analysis/score.py", '"total": len(rows),', '"total": len(rows), "added": 1,'),
        ("wording.py", None, "\ndef percent(share):\n    return 'unknown' if share is None else f'{share:.1%}'\n"),
        ("graders/versions.py", None, "\nREADING += 1\n"),
    ):
        source = (later / name).read_text(encoding="utf-8")
        assert old is None or old in source
        (later / name).write_text(source.replace(old, new) if old else source + new, encoding="utf-8")
    code = "import sys, evalkit as ek\nfor file in sys.argv[1:]: print(ek.verify(file), end='\\0')"
    arguments = [sys.executable, "-c", code, *(file.absolute() for file in files)]
    done = subprocess.run(arguments, cwd=later.parent, capture_output=True, encoding="utf-8", check=True)
    for _, said in zip(files, done.stdout.split("\0")[:-1], strict=True):
        assert "Verified in part: the data adds up, but the display was not checked" in said
        assert re.search(r"7 of 10 passed \(70\.0%\)(, with \d+ unsure grades)?\. On similar cases, expect", said)
        assert "The label grader was version" in said
        assert "record.json gives" not in said


def test_a_notebook_that_shares_itself_in_a_cell_does_not_start_again(monkeypatch):
    monkeypatch.setenv(SNAPSHOTS, ".")
    assert command("share", save_notebook(Path("self.ipynb"), "1")).exit_code == 0
    assert not Path("self.shared.ipynb").exists()


def test_the_page_is_checked_against_the_notebook_beside_it(shared):
    shutil.copy(shared, "copy.ipynb")
    page = Path(shutil.copy(shared.with_suffix(".html"), "copy.html"))
    assert ek.verify(page).differences == []
    page.write_text(text_in(page).replace("2 of 10 passed (20%)", "8 of 10 passed (80%)"), encoding="utf-8")
    assert ek.verify(page).differences[0].startswith("copy.html shows '8 of 10 passed")


def test_a_view_that_cannot_be_drawn_again_must_still_state_its_runs_score(shared):
    def probe(passed):
        def edit(notebook):
            view = output_of(notebook, CARD).data[MIME_TYPE]
            view["view"], view["runs"][0]["score"]["passed"] = "probe", passed

        return ek.verify(forge_notebook(shared, Path("probe.ipynb"), edit))

    assert probe(7).ok
    assert "score.passed as 6" in probe(6).differences[0]


def test_edited_prose_is_named_but_an_empty_cell_is_not(shared):
    notebook = nbformat.read(shared, as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(""))
    notebook.cells[0].source += " All of them!"
    del notebook.cells[TABLE]
    nbformat.write(notebook, "edited.ipynb")
    assert ek.verify("edited.ipynb").differences == [
        "Changed or added since the notebook was shared: cell 1.",
        "Removed since the notebook was shared: 1 cell.",
    ]


def test_held_out_text_stays_out_of_every_output_unless_asked_for(shared, author):
    assert re.findall("zebra|walrus|Quokka|wombat", readable(shared)) == []
    notebook = nbformat.read(shared, as_version=4)
    assert output_of(notebook, CASES).data == {"text/plain": NOTICE}
    assert "Order 4100" in output_of(notebook, TABLE).data["text/html"]
    assert "walrus" in readable(author[0]("open.ipynb", holdout=True))


def test_a_redacted_column_leaves_code_outputs_and_runs(author):
    path = author[0]("redacted.ipynb", redact=["customer"])
    assert re.findall("|".join(rf"\b{word}\b" for name in NAMES for word in name.split()), readable(path)) == []
    assert "Dear [withheld], that is" in output_of(nbformat.read(path, as_version=4), TABLE).data["text/html"]
    assert ek.verify(path).differences == []


def test_scores_only_and_no_code(author):
    path = author[0]("scores.ipynb", hide_code=True, scores_only=True)
    assert re.findall("Order 41|trouble|Dear |walrus", readable(path)) == []
    page = text_in(path.with_suffix(".html"))
    assert "7 of 10 passed (70%)" in page
    assert "ek.Workload" not in page
    assert ek.verify(path).differences == []


def test_runs_beyond_the_size_limit_go_beside_the_notebook(author, monkeypatch):
    monkeypatch.setattr(sharing, "MOST_CARRIED", 0)
    path = author[0]("large.ipynb")
    assert ek.verify(path).ok
    entry = nbformat.read(path, as_version=4).metadata.evalkit.runs[-1]
    Path(f"evidence-{entry.export}.zip").unlink()
    assert "which is not beside it" in ek.verify(path).differences[0]
    with pytest.raises(ek.EvalkitError, match="too large to carry"):
        ek.load_run(path, entry.id)


def test_the_command_spends_nothing_unasked_and_leaves_the_original(provider):
    source = f"""import evalkit as ek
workload = ek.Workload("echo", cases=[{{"input": "hi", "expected": "hi"}}], graders=["exact"])
ek.run(workload, ek.Model(**{provider.settings()!r})).results"""
    original = save_notebook(Path("paid.ipynb"), source).read_bytes()
    refused = command("share", "paid.ipynb")
    assert (refused.exit_code, provider.calls, Path("paid.shared.ipynb").exists()) == (2, [], False)
    assert "--yes" in refused.stderr

    assert command("share", "paid.ipynb", "--yes").exit_code == 0
    made = json.loads(command("share", "paid.ipynb", "-o", "out/again", "--json").stdout)
    assert (made["notebook"], made["page"], len(provider.calls)) == ("out/again.ipynb", "out/again.html", 1)
    assert ek.load_run("out/again.ipynb").score.passed == 1
    assert Path("paid.ipynb").read_bytes() == original
    assert command("share", "paid.ipynb", "-o", "paid.ipynb").exit_code == 2


def test_a_notebook_that_fails_or_was_never_shared_says_what_to_do():
    save_notebook(Path("broken.ipynb"), "1 / 0")
    result = command("share", "broken.ipynb")
    assert (result.exit_code, list(Path().glob("*.shared.*"))) == (2, [])
    assert "ZeroDivisionError" in result.stderr
    with pytest.raises(ek.EvalkitError, match=r"evalkit share broken\.ipynb"):
        ek.verify("broken.ipynb")
    Path("cut.ipynb").write_text('{"cells": [', encoding="utf-8")
    with pytest.raises(ek.EvalkitError, match="not a readable notebook"):
        ek.load_run("cut.ipynb")
