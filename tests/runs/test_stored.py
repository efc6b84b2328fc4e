"""What is read from a run's files: whatever fits the schema, in this format or an earlier one."""

import json
import shutil
from pathlib import Path

import pytest

import evalkit as ek
from evalkit import version
from evalkit.runs import marking, migrations
from tests.support.jobs import echo_workload, numbered_cases


def recorded(size=3, **settings):
    cases = [case | {"bot": case["input"]} for case in numbered_cases(size)]
    return ek.run(echo_workload(cases, **settings), ek.Recorded("bot"))


def edit_lines(path, change):
    lines = [change(json.loads(line)) for line in path.read_bytes().splitlines()]
    path.write_text("".join(f"{json.dumps(line)}\n" for line in lines), encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("replies.jsonl", {"text": None}),
        ("replies.jsonl", {"attempt": True}),
        ("replies.jsonl", {"error": {"cause": "timeout"}}),
        ("replies.jsonl", {"request": "hello"}),
        ("grades.jsonl", {"outcome": ["pass"]}),
        ("grades.jsonl", {"grades": [{"name": "exact", "passed": "yes"}]}),
    ],
)
def test_a_line_of_another_shape_is_left_out_and_reported(name, change):
    folder = recorded().path
    edit_lines(folder / name, lambda line: line | change if line["case_id"] == "c1" else line)
    run = ek.load_run(folder)
    assert run.results["outcome"].tolist() == ["pass", "pending", "pass"]
    assert f"Part of {name} could not be read" in repr(run)


@pytest.mark.parametrize("change", [{"score": {"passed": 3}}, {"graders": ["exact"]}, {"keys": []}, {"time": 5}])
def test_a_record_of_another_shape_is_named_as_damaged(change):
    run = recorded()
    (run.path / "record.json").write_text(json.dumps(run.record | change), encoding="utf-8")
    with pytest.raises(ek.EvalkitError, match=r"damaged: its record\.json"):
        ek.load_run(run.path)


def test_odd_values_from_users_own_code_open_whole():
    app = ek.App(lambda case: ek.Reply(case.input, input_tokens=2.0, finish_reason=0), name="app", version="1")
    graders = [lambda reply, case: ek.Grade(True, parts={("a", "b"): True})]
    run = ek.load_run(ek.run(echo_workload(numbered_cases(3), graders=graders), app).path)
    assert (run.complete, run.score.passed, "could not be read" in repr(run)) == (True, 3, False)


def test_keys_from_a_later_release_survive_opening_and_exporting():
    run = recorded()
    (run.path / "record.json").write_text(json.dumps(run.record | {"later": [1]}), encoding="utf-8")
    edit_lines(run.path / "replies.jsonl", lambda line: line | {"later": 2})
    shutil.unpack_archive(ek.load_run(run.path).export("evidence.zip"), "unzipped")
    assert json.loads(Path("unzipped/record.json").read_bytes())["later"] == [1]
    assert Path("unzipped/replies.jsonl").read_bytes().count(b'"later": 2') == 3


@pytest.mark.parametrize(
    "harm",
    [
        Path.unlink,
        lambda record: record.write_bytes(b""),
        lambda record: record.write_bytes(b"\0" * 900),
        lambda record: record.write_bytes(record.read_bytes()[:300]),
        lambda record: record.write_bytes(record.read_bytes()[:-30]),
    ],
)
def test_a_damaged_record_and_a_change_of_grader_cost_no_reply_and_no_verdict(provider, harm):
    provider.script = lambda call: "Verdict: pass"
    cases, judge = numbered_cases(3), ek.graders.Judge(provider.model(name="openai/judge"), "It is polite.")
    harm(ek.run(echo_workload(cases, graders=[judge]), provider.model()).path / "record.json")
    assert len(provider.calls) == 6
    assert ek.run(echo_workload(cases, graders=[judge, "contains"]), provider.model()).complete
    assert len(provider.calls) == 6


def test_a_run_in_an_earlier_format_is_migrated_as_it_is_read_and_its_replies_are_reused(provider, monkeypatch):
    folder = ek.run(echo_workload(numbered_cases(3)), provider.model()).path
    old_names = {"record.json": ("workload", "job"), "replies.jsonl": ("text", "said")}
    for name, (new, old) in old_names.items():
        (folder / name).write_text(
            (folder / name).read_text().replace(f'"{new}":', f'"{old}":', 1 if new == "workload" else -1)
        )
    before = (folder / "record.json").read_bytes()

    def rename(name, value):
        new, old = old_names.get(name, (None, None))
        return {new if key == old else key: item for key, item in value.items()}

    monkeypatch.setattr(version, "FORMAT", 2)
    monkeypatch.setattr(migrations, "MIGRATIONS", {1: rename})
    run = ek.load_run(folder)
    assert (run.record["format"], run.record["workload"], run.results["reply"][0]) == (2, "echo", "word0")
    later = ek.run(echo_workload(numbered_cases(3), graders="contains"), provider.model())
    assert (ek.load_run(later.path).score.passed, len(provider.calls)) == (3, 3)
    assert (folder / "record.json").read_bytes() == before


def test_every_earlier_format_has_a_migration():
    assert sorted(migrations.MIGRATIONS) == list(range(1, version.FORMAT))


def test_marking_reads_the_saved_grades_again_only_when_someone_else_has_written(monkeypatch):
    run, reads, read = recorded(20), [], marking.reviews_of
    monkeypatch.setattr(marking, "reviews_of", lambda stored, *more: reads.append(stored) or read(stored, *more))
    for number in (*range(20), 0):
        run.mark(f"c{number}", False)
    assert (len(reads), len(Path("runs/reviews.jsonl").read_bytes().splitlines())) == (1, 20)
    ek.load_run(run.path).mark("c0", None)
    run.mark("c0", False)
    assert run.score.passed == 0
