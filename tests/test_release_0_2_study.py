"""What release 0.2 first stored: it opens with the same figures, verifies, and is not paid for again."""

import hashlib
import json
import runpy
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import evalkit as ek
from evalkit.api.grid import session_of
from evalkit.api.result import state_of
from evalkit.runs.corrections import missed_corrections
from tests.support.evidence import command
from tests.support.form import FormUser
from tests.support.released import FIXTURES, calls
from tests.support.reviewing import Panel

STUDY = FIXTURES / "release-0.2" / "study"
REPORTED = json.loads((STUDY / "reported.json").read_text(encoding="utf-8"))
RUNS = REPORTED["runs"]
"""A bundle or a notebook's copy has figures of its own only where they differ from these."""
EVIDENCE = [
    *(f"bundles/{name}.zip" for name in REPORTED["bundles"]),
    pytest.param("study.shared.html", marks=pytest.mark.slow),
]


@pytest.fixture(autouse=True)
def _stored(tmp_path):
    shutil.copytree(STUDY, tmp_path, dirs_exist_ok=True)


@pytest.fixture
def program(monkeypatch):
    """The release's own program. Its models have a price and its cap is zero, so a new call is stopped unsent."""
    monkeypatch.setenv("STUDY_KEY", "sk-made-up")
    return SimpleNamespace(**runpy.run_path("workloads.py"))


@pytest.fixture
def _approved(tmp_path, monkeypatch):
    """The release's approvals, for the files in their new place, under the names that it would have given them."""
    monkeypatch.setenv("EVALKIT_APPROVALS", str(tmp_path / "approvals"))
    for note in list(Path("approvals").iterdir()):
        place = json.dumps(str(Path(note.stem).resolve()))
        note.rename(note.with_stem(hashlib.sha256(place.encode()).hexdigest()[:32]))
    yield
    for module in ("gate_app", "gate_checks"):
        sys.modules.pop(module, None)


def stored(name):
    return ek.load_run(Path("runs", RUNS[name]["id"]))


def assert_as_reported(found, reported, where=""):
    """A later release may add keys and columns."""
    if isinstance(reported, dict):
        for key, value in reported.items():
            assert_as_reported(found[key], value, f"{where}/{key}")
    elif isinstance(reported, list):
        for at, pair in enumerate(zip(found, reported, strict=True)):
            assert_as_reported(*pair, f"{where}/{at}")
    else:
        assert found == pytest.approx(reported), where


@pytest.mark.parametrize("name", RUNS)
def test_a_run_opens_whole(program, name):
    assert_as_reported(program.figures(stored(name)), RUNS[name])


@pytest.mark.parametrize("name", REPORTED["bundles"])
def test_a_bundle_opens_whole(program, name):
    shutil.rmtree("runs")
    assert_as_reported(program.figures(ek.load_run(f"bundles/{name}.zip")), REPORTED["bundles"][name] or RUNS[name])


def test_a_grade_given_on_an_opened_bundle_stays_with_it(program):
    assert_as_reported(program.figures(ek.load_run("bundles/imported.zip")), REPORTED["graded copy"])


def test_the_shared_notebook_opens_whole(program):
    shutil.rmtree("runs")
    for name, own in REPORTED["notebook"].items():
        assert_as_reported(program.figures(ek.load_run("study.shared.ipynb", id=RUNS[name]["id"])), own or RUNS[name])


@pytest.mark.parametrize("file", EVIDENCE)
def test_the_evidence_verifies_under_a_later_build(file, monkeypatch):
    """A page is checked with the notebook beside it."""
    for module in ("bundle", "notebook"):
        monkeypatch.setattr(f"evalkit.evidence.verify.{module}.build_fingerprint", lambda: "later")
    shutil.rmtree("runs")
    found = ek.verify(file)
    assert (found.ok, found.differences) == (True, [])


@pytest.mark.slow
@pytest.mark.parametrize("file", ["bundles/judged.zip", "bundles/redacted.zip", "study.shared.ipynb"])
def test_the_evidence_verifies_under_this_build(file):
    found = ek.verify(file)
    assert (found.ok, found.differences) == (True, [])


@pytest.mark.slow
@pytest.mark.parametrize("name", ["judged", "rated", "read", "mishaps"])
def test_an_old_run_exported_today_verifies(name):
    assert ek.verify(stored(name).export("again.zip")).differences == []


def test_running_the_program_again_pays_for_nothing_and_gives_the_same_figures(program):
    before = calls()
    runs = {name: program.run(name) for name in program.PAIRS} | {"held-out": program.confirmation()}
    runs |= {run.record["prompt_name"]: run for run in program.tickets().runs}
    for name, run in runs.items():
        assert_as_reported(program.figures(run), RUNS[name], name)
    assert_as_reported(program.findings(), REPORTED["findings"])
    assert calls() == before


@pytest.mark.slow
@pytest.mark.parametrize("name", ["read", "rated"])
def test_a_missing_call_would_be_noticed(program, name):
    for file in ("calls", "grades"):
        Path("runs", RUNS[name]["id"], f"{file}.jsonl").write_bytes(b"")
    assert not program.run(name).complete


@pytest.mark.usefixtures("_approved")
def test_an_approved_gate_follows_its_fresh_replies_and_asks_nobody():
    before = calls()
    runs = json.loads(command("run", "gate.yaml", "--json").stdout)["runs"]
    assert [run["id"] for run in runs] == [RUNS["gate-app"]["id"], RUNS["gate-model"]["id"]]
    assert stored("gate-app").record["harness"]["draw"] == 2
    assert calls() == before


def test_without_its_approval_the_gate_is_refused():
    assert command("run", "gate.yaml").exit_code == 2


@pytest.mark.slow
@pytest.mark.usefixtures("_approved")
def test_a_suggested_revision_is_not_paid_for_again():
    before, form = calls(), FormUser("tickets.yaml")
    form.press("Suggest a revision")
    form.press("Send")
    form.panel.prompts.reviser.asking.join()
    assert form.shows("Keep as a new prompt")
    assert calls() == before


def test_a_prompt_keeps_its_name_and_a_grid_its_pin_and_remarks():
    record = Path("runs", RUNS["short"]["id"], "record.json")
    record.write_bytes(record.read_bytes().replace(b'"prompt_name": "short"', b'"prompt_name": "older"'))
    ranking = ek.rank([stored("short"), stored("explained")])
    assert sorted(ranking.table["prompt"]) == ["explained", "short"]
    grid = session_of(ranking.review())
    assert (grid.desk.board.labels[grid.desk.baseline], grid.remarks) == (REPORTED["pinned"], "Ask finance first.")


def test_a_review_keeps_its_rubrics_and_an_unfinished_blind_check(program):
    assert Panel(stored("judged").review(by="Ana")).desk.tuning.rubrics == program.STRICT
    assert [Panel(stored("judged").review(by=name)).desk.blind for name in ("Ana", "Cleo")] == [False, True]


def test_a_run_from_before_a_correction_still_knows_of_it():
    assert missed_corrections(state_of(ek.load_run(Path("runs", REPORTED["before the correction"]))).stored) == {
        "s1": "56"
    }


def test_unsaved_edits_are_back_in_the_editor():
    view = ek.load_cases("sums.csv").edit()._grid.view
    assert (view["unsaved"], view["rows"][-1]["cells"]) == (True, ["s6", "1 + 1?", "2", "2"])
