"""A whole study as release 0.1 stored it: it opens with the same figures, verifies, and is not paid for again."""

import hashlib
import json
import runpy
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

import evalkit as ek
from tests.support.released import FIXTURES, calls

STUDY = FIXTURES / "format-1" / "study"
REPORTED = json.loads((STUDY / "reported.json").read_text(encoding="utf-8"))
"""By bundle: the score and rows that the release gave for it."""
WITHHELD = ("redacted", "scores-only", "hotel-scores-only")
RUNS = [name for name in REPORTED if name not in WITHHELD]
PAIRWISE = "The better reply gives its reason."


@pytest.fixture(autouse=True)
def _stored(tmp_path):
    shutil.copytree(STUDY, tmp_path, dirs_exist_ok=True)


@pytest.fixture
def program():
    """The release's own program. Its models have a price and its cap is zero, so a new call is stopped unsent."""
    return SimpleNamespace(**runpy.run_path("workloads.py"))


def stored(name):
    return ek.load_run(Path("runs", REPORTED[name]["id"]))


def assert_as_reported(run, name):
    reported = REPORTED[name]
    assert run.record["id"] == reported["id"]
    assert {key: getattr(run.score, key) for key in reported["score"]} == pytest.approx(reported["score"])
    table = run.review().select().selection[list(reported["rows"][0])]
    assert json.loads(table.to_json(orient="records", double_precision=15)) == reported["rows"]


@pytest.mark.parametrize("folder", sorted(path.name for path in FIXTURES.iterdir() if path.is_dir()))
def test_the_fixtures_are_as_the_release_left_them(folder):
    listed = (FIXTURES / f"{folder}.sha256").read_text(encoding="utf-8").splitlines()
    files = [file for file in (FIXTURES / folder).rglob("*") if file.is_file() and file.name != ".DS_Store"]
    found = [f"{hashlib.sha256(f.read_bytes()).hexdigest()}  {f.relative_to(FIXTURES).as_posix()}" for f in files]
    assert set(found) == set(listed)


@pytest.mark.parametrize("name", RUNS)
def test_a_run_opens_whole(name):
    assert_as_reported(stored(name), name)


@pytest.mark.parametrize("name", REPORTED)
def test_a_bundle_opens_whole(name):
    shutil.rmtree("runs")
    assert_as_reported(ek.load_run(f"bundles/{name}.zip"), name)


@pytest.mark.parametrize("name", ["terse", "chatty", "hotel"])
def test_the_shared_notebook_opens_whole(name):
    shutil.rmtree("runs")
    assert_as_reported(ek.load_run("study.shared.ipynb", id=REPORTED[name]["id"]), name)


@pytest.mark.parametrize(
    "file", [*(f"bundles/{name}.zip" for name in REPORTED), "study.shared.ipynb", "study.shared.html"]
)
def test_the_evidence_verifies(file):
    shutil.rmtree("runs")
    found = ek.verify(file)
    assert (found.ok, found.differences) == (True, [])


@pytest.mark.parametrize("name", RUNS)
def test_an_old_run_exported_today_verifies(name):
    assert ek.verify(stored(name).export("again.zip")).differences == []


def test_the_evidence_fails_once_it_is_altered():
    notebook = Path("study.shared.ipynb")
    notebook.write_bytes(notebook.read_bytes().replace(b"9 of 12", b"11 of 12"))
    assert not ek.verify(notebook).ok


def test_a_settled_dispute_stays_settled_and_an_open_one_open():
    run = stored("chatty")
    assert (run.record["score"]["passed"], run.score.passed) == (8, 9)
    rows = run.review().select().selection.set_index("case_id")
    assert rows.loc["t09", ["outcome", "graded_by", "disputed"]].tolist() == ["fail", "Cleo", False]
    assert run.review().select(disputed=True).selection["case_id"].tolist() == ["t12"]


@pytest.mark.parametrize("source", [f"runs/{REPORTED['hotel']['id']}", "bundles/hotel.zip"])
def test_blind_grades_still_check_the_judge(source):
    found = ek.load_run(source).review().agreement("Ana")
    assert (found.agreed, found.total, found.false_passes, found.false_fails) == (9, 11, 1, 1)
    assert found.kappa.value == pytest.approx(13 / 24)


def test_the_comparison_has_the_same_figures():
    found = ek.compare(stored("terse"), stored("chatty"))
    assert (found.gained, found.lost, found.winner) == (["t02", "t08"], ["t09"], None)
    assert (found.difference, found.low, found.high) == pytest.approx((1 / 12, -0.2393711, 0.3822283))


def test_votes_and_a_judges_choices_still_count_and_cost_nothing(program):
    before = calls()
    ranking = ek.rank([stored("terse"), stored("chatty")], judge=program.judge, rubric=PAIRWISE, max_cost=0)
    assert sorted(ranking.preferences[["chosen_by", "model", "wins", "ties", "losses"]].to_numpy().tolist()) == [
        ["Ana", "openai/chatty", 2, 1, 3],
        ["Ana", "openai/terse", 3, 1, 2],
        ["openai/judge", "openai/chatty", 10, 2, 0],
        ["openai/judge", "openai/terse", 0, 2, 10],
    ]
    assert calls() == before


def test_the_claim_file_opens():
    claim = ek.Claim.form("heron.yaml").claim
    assert (claim.model, claim.score, claim.cases, claim.cost_shown) == ("Heron 2", 0.92, 50, False)
    assert (claim.verdict, claim.hidden_inputs) == (
        "useful for a shortlist",
        ["model", "decoding", "harness", "grader"],
    )
    assert (claim.low, claim.high) == pytest.approx((0.8116175, 0.9684505))


@pytest.mark.parametrize("name", [name for name in RUNS if name != "outage"])
def test_running_the_program_again_pays_for_nothing(program, name):
    before = calls()
    run = program.run(name)
    assert run.complete
    assert run.results["reply"].tolist() == [row["reply"] for row in REPORTED[name]["rows"]]
    assert calls() == before


def test_another_run_reuses_the_judges_calls(program):
    before = calls()
    graders = [ek.graders.Judge(program.judge, "The reply agrees with: {{ policy }}"), ek.graders.Format(max_words=50)]
    run = ek.run(ek.Workload("hotel", cases="hotel.csv", graders=graders), program.chatty, max_cost=0)
    assert run.record["id"] != REPORTED["hotel"]["id"]
    assert run.results["outcome"].tolist() == [row["outcome"] for row in REPORTED["hotel"]["rows"]]
    assert calls() == before


def test_peoples_grades_and_votes_follow_the_replies_into_todays_run(program):
    terse, chatty = program.run("terse"), program.run("chatty")
    graded_by = chatty.results.set_index("case_id")["graded_by"]
    assert graded_by[["t02", "t09"]].tolist() == ["Ana", "Cleo"]
    assert sorted(ek.rank([terse, chatty]).preferences["wins"]) == [2, 3]


@pytest.mark.parametrize(("name", "lost"), [("sums", "replies"), ("hotel", "calls"), ("refunds", "calls")])
def test_a_missing_call_would_be_noticed(program, name, lost):
    folder = Path("runs", REPORTED[name]["id"])
    for file in (lost, "grades"):
        (folder / f"{file}.jsonl").write_bytes(b"")
    assert not program.run(name).complete
