"""A project's folder is renamed, synced between computers and checked out by git."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest

import evalkit as ek
from evalkit.runs.votes import save_vote, standing_votes
from tests.support.jobs import echo_workload, numbered_cases

SYNC_SUFFIXES = [
    " (Ana's conflicted copy 2026-03-01)",
    ".sync-conflict-20260301-101500-ABCDEF1",
    " (In Konflikt stehende Kopie von Ben)",
    " (1)",
    " 2",
]


def six_of_ten(**options):
    cases = [case | {"bot": case["input"] if n < 6 else "no"} for n, case in enumerate(numbered_cases(10))]
    return ek.run(echo_workload(cases), ek.Recorded("bot"), **options)


@pytest.fixture
def project(tmp_path, monkeypatch):
    folder = tmp_path / "home" / "project"
    folder.mkdir(parents=True)
    monkeypatch.chdir(folder)
    return folder


@pytest.mark.parametrize(
    ("old", "new", "inside"),
    [
        ("home/project", "home/renamed", True),
        ("home/project", "home/renamed", False),
        ("home/project", "moved", True),
        ("home", "house", True),
        ("home/project/runs", "home/project/march", True),
    ],
)
def test_a_run_follows_its_renamed_folder_and_not_a_copy(project, tmp_path, monkeypatch, old, new, inside):
    run = six_of_ten()
    run.mark("c6", True)
    if not inside:
        monkeypatch.chdir(tmp_path)
    shutil.copytree(tmp_path / old, (tmp_path / old).with_name("a backup"))
    (tmp_path / old).rename(tmp_path / new)
    assert run.score.passed == 7
    run.mark("c7", True)
    run.export(tmp_path / "evidence.zip")
    regraded = run.regrade(["contains"])
    assert run.path.is_relative_to(tmp_path / new)
    assert (run.score.passed, ek.load_run(run.path).score.passed, regraded.score.passed) == (8, 8, 8)
    assert not (tmp_path / old).exists()


def test_a_workload_file_finds_its_replies_after_its_folder_is_renamed(project, provider):
    Path("cases.csv").write_text("input,expected\na,a\nb,b\n", encoding="utf-8")
    Path("echo.yaml").write_text("name: echo\ncases: cases.csv\ngraders: [exact]\n", encoding="utf-8")
    workload = ek.setup("echo.yaml").workload
    ek.run(workload, provider.model())
    renamed = project.rename(project.with_name("renamed"))
    assert ek.run(workload, provider.model()).path.parent == renamed / "runs"
    assert (len(provider.calls), project.exists()) == (2, False)


def test_a_run_whose_folder_cannot_be_found_says_so_and_makes_no_new_one(project, tmp_path):
    run = six_of_ten()
    run.mark("c6", True)
    shutil.copytree("runs", tmp_path / "another disk")
    shutil.rmtree("runs")
    with pytest.raises(ek.EvalkitError, match=r"Nothing was saved\. The folder runs has been moved"):
        run.mark("c7", True)
    assert "grades that people gave are not counted" in repr(run)
    assert not Path("runs").exists()


@pytest.mark.parametrize("suffix", SYNC_SUFFIXES)
def test_grades_in_a_conflicted_copy_count_in_the_order_they_were_given(suffix):
    run, reviews = six_of_ten(), Path("runs/reviews.jsonl")
    run.mark("c6", True)
    shared = reviews.read_bytes()
    for case in ("c7", "c8", "c9"):
        run.mark(case, True)
    reviews.rename(f"runs/reviews{suffix}.jsonl")
    reviews.write_bytes(shared)
    assert run.score.passed == 10
    run.mark("c9", None)
    assert (run.score.passed, ek.history()["passed"].tolist()) == (9, [9])
    assert "a sync tool's copy, are counted too" in " ".join(repr(run).split())
    exported = ek.load_run(run.export("evidence.zip"))
    assert (exported.score.passed, ek.verify("evidence.zip").differences) == (9, [])


def test_grades_in_another_file_of_that_name_are_pointed_out_until_they_are_merged():
    run = six_of_ten()
    run.mark("c6", True)
    other = Path("runs/reviews.jsonl").rename("runs/reviews-LAPTOP.jsonl")
    assert run.score.passed == 6
    assert "reviews-LAPTOP.jsonl are not counted" in " ".join(repr(run).split())
    run.review().merge(other, by="Ben")
    assert (run.score.passed, "LAPTOP" in repr(run)) == (7, False)


def test_votes_in_a_conflicted_copy_count_until_they_are_withdrawn():
    pairs = [{"workload": "w", "case": case, "first": "a", "second": "b"} for case in "xy"]
    for pair in pairs:
        save_vote(Path("runs"), pair, "Ana", "first")
    copy = Path("runs/votes.jsonl").rename("runs/votes (conflicted copy).jsonl")
    earlier = (json.loads(line) | {"time": "2020-01-01T00:00:00.000Z"} for line in copy.read_text().splitlines())
    copy.write_text("\n".join(map(json.dumps, earlier)))
    save_vote(Path("runs"), pairs[0], "Ana", None)
    assert [vote["case"] for vote in standing_votes(Path("runs"))] == ["y"]


@pytest.mark.parametrize("suffix", [SYNC_SUFFIXES[0], " 2", "-LAPTOP", " - Copy"])
def test_a_copy_of_a_runs_folder_is_not_a_second_run(suffix):
    run = six_of_ten()
    copy = shutil.copytree(run.path, f"{run.path}{suffix}")
    assert ek.history()["path"].tolist() == [f"runs/{run.path.name}"]
    for opened in (ek.load_run("runs"), ek.load_run(copy)):
        assert json.loads(opened.export("record.json").read_bytes())["export"]["tried"]["runs"] == 1
    shutil.rmtree(run.path)
    shutil.copytree(copy, f"{copy} again")
    assert ek.history()["path"].tolist() == [f"runs/{run.path.name}{suffix}"]


@pytest.mark.parametrize("copied", ["folder", "file"])
def test_replies_that_only_a_conflicted_copy_holds_are_not_paid_for_again(provider, copied):
    folder = ek.run(echo_workload(numbered_cases(4)), provider.model()).path
    if copied == "folder":
        shutil.copytree(folder, f"{folder} (conflicted copy)")
    else:
        shutil.copy(folder / "replies.jsonl", folder / "replies (conflicted copy).jsonl")
    (folder / "replies.jsonl").write_bytes(b"")
    assert (ek.run(echo_workload(numbered_cases(4)), provider.model()).score.passed, len(provider.calls)) == (4, 4)


def with_attachment():
    Path("note.txt").write_bytes(b"first line\nsecond line\n")
    Path("cases.csv").write_text("id,input,expected,bot,file\n1,q,a,a,note.txt\n", encoding="utf-8")
    return ek.run(ek.Workload("notes", cases="cases.csv", graders=["exact"]), ek.Recorded("bot"))


def attachments_in(bundle):
    with zipfile.ZipFile(bundle) as archive:
        return [archive.read(name) for name in archive.namelist() if name.startswith("files/")]


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf"])
def test_a_run_checked_out_with_crlf_exports_as_it_did_before(start):
    run = with_attachment()
    run.mark("1", False)
    before = ek.load_run(run.export("before.zip")).record["export"]["id"]
    for file in Path("runs").rglob("*.*"):
        if file.is_file():
            file.write_bytes(start + file.read_bytes().replace(b"\n", b"\r\n"))
    bundle = ek.load_run(run.path).export("after.zip")
    assert attachments_in(bundle) == [b"first line\nsecond line\n"]
    assert ek.load_run(bundle).record["export"]["id"] == before


@pytest.mark.parametrize("harm", [Path.unlink, lambda file: file.write_bytes(b"other words")])
def test_a_lost_attachment_is_named_on_the_card_and_in_an_export_until_a_run_restores_it(harm):
    folder = with_attachment().path
    harm(next((folder / "files").iterdir()))
    run = ek.load_run(folder)
    for shown in (run, ek.load_run(run.export("without.zip"))):
        assert "left out: note.txt" in " ".join(repr(shown).split())
    with_attachment()
    assert len(attachments_in(ek.load_run(folder).export("with.zip"))) == 1
