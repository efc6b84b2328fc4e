"""What format 1 stored opens, whole, in every later release. The fixtures are never regenerated."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest
from click.testing import CliRunner

import evalkit as ek
from evalkit.api.result import state_of
from evalkit.cli import main


@pytest.fixture(autouse=True)
def _stored(repository, tmp_path):
    shutil.copytree(repository / "tests" / "fixtures" / "format-1", tmp_path, dirs_exist_ok=True)


@pytest.mark.parametrize("source", ["runs", "routing.zip"])
def test_a_run_opens_with_its_replies_grades_and_reviews(source):
    run = ek.load_run(source)
    assert (run.complete, run.score.passed, run.score.total, run.record["score"]["passed"]) == (True, 4, 8, 6)
    results = run.results.query("attempt == 1")
    assert results["input"].tolist()[1:3] == ["Wo ist mein Paket?", "京都への配送が遅い"]
    assert results["reply"].tolist() == ["billing", "shipping", "billing", "billing"]
    assert results["grader_outcome"].tolist() == ["pass", "pass", "fail", "pass"]
    assert run.review().select().selection["review_note"][0] == "Should have asked for the order."
    assert run.record["criteria"][0]["status"] == "met on these cases"
    assert [file.content for file in state_of(run).stored.cases[1].files.values()] == [Path("note.txt").read_bytes()]


def test_the_bundle_verifies():
    assert ek.verify("routing.zip").differences == []


def test_the_workload_file_finds_its_stored_replies_and_pays_for_none():
    result = CliRunner().invoke(main, ["run", "routing.yaml", "--json", "--max-cost", "0"])
    assert "No new calls; 8 stored replies reused" in result.stderr
    assert json.loads(result.stdout)["runs"][0]["score"]["passed"] == 4


def test_a_bundle_in_a_newer_format_is_refused_plainly():
    with zipfile.ZipFile("routing.zip") as old, zipfile.ZipFile("newer.zip", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b'"format": 1', b'"format": 99'))
    for open_it in (ek.load_run, ek.verify):
        with pytest.raises(ek.EvalkitError, match="format 99, from a newer evalkit"):
            open_it("newer.zip")
