import json
import random
import re
import shutil
import zipfile
from pathlib import Path

import pytest

import evalkit as ek
from evalkit.api.result import state_of
from evalkit.evidence import bundle as bundles
from evalkit.evidence import frozen_run as freezing
from evalkit.evidence.export import bundle_of
from evalkit.evidence.html_text import visible_lines
from evalkit.evidence.verify import bundle as checking
from evalkit.runs.plan import run_id
from tests.support.evidence import command, edited_json, edited_line, files_in, forged, ticket_run, tickets, zipped

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def honest(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("author"))
        run = ticket_run(criteria=[{"min_pass_rate": 0.9}])
        run.mark("t3", True, by="Ana")
        return run.export("honest.zip").read_bytes()


def verified(content):
    Path("given.zip").write_bytes(content)
    return ek.verify("given.zip")


def test_honest_evidence_verifies_and_nothing_is_written(honest):
    found = verified(honest)
    assert found.ok
    assert "8 of 10 passed (80%)" in repr(found)
    assert "consistency, not authorship" in found._repr_mimebundle_()["text/html"]
    assert found.not_rechecked == ["People's grades of 1 reply, which count as they were given."]
    assert command("verify", "given.zip").exit_code == 0
    assert [path.name for path in Path().iterdir()] == ["given.zip"]


def test_a_recipients_own_grades_do_not_upset_it(honest):
    verified(honest)
    opened = ek.load_run("given.zip")
    opened.mark("t1", False, by="Sceptic")
    assert "80% as exported" in repr(opened)
    assert ek.verify("given.zip").ok


def test_it_verifies_unzipped_and_zipped_again(honest):
    verified(honest)
    shutil.unpack_archive("given.zip", "unzipped/tickets")
    Path("unzipped/tickets/.DS_Store").write_bytes(b"x")
    assert ek.verify("unzipped/tickets").ok
    assert ek.load_run("unzipped/tickets").score.passed == 8
    assert ek.verify(shutil.make_archive("again", "zip", "unzipped")).ok


def passing(grade):
    for entry in (grade, *grade["grades"]):
        entry.update(cause=None, score=1.0, **{"outcome": "pass"} if entry is grade else {"passed": True})


FORGERIES = {
    "reply": ("replies.jsonl", edited_line(1, lambda r: r.update(text="tech")), "Case t1: its reply is 'tech'"),
    "harmless reply": ("replies.jsonl", edited_line(1, lambda r: r.update(text="billing")), "Case t1: its reply"),
    "review moved": ("reviews.jsonl", edited_line(0, lambda r: r.update(case_id="t0")), "no longer match"),
    "objective": ("record.json", edited_json(lambda r: r.update(objective="Another.")), "Another."),
    "cost": ("replies.jsonl", lambda t: t.replace('"retries"', '"cost_usd": 1, "retries"'), "usage.cost_usd"),
    "outcome": ("grades.jsonl", edited_line(0, lambda g: g.update(outcome="pass")), "Case t0"),
    "grade": ("grades.jsonl", edited_line(0, passing), "the label grader gives its reply a fail"),
    "grade as withheld": ("grades.jsonl", edited_line(0, lambda g: passing(g) or g.update(withheld=True)), "Case t0"),
    "grade without entries": ("grades.jsonl", edited_line(0, lambda g: g.update(outcome="pass", grades=[])), "Case t0"),
    "grade removed": ("grades.jsonl", lambda t: t.partition("\n")[2], "t0: its reply has no grade"),
    "line repeated": ("grades.jsonl", lambda t: t + t.splitlines()[0], "1 line with no place"),
    "label": ("cases.jsonl", edited_line(0, lambda c: c.update(expected="billing")), "not the version"),
    "case removed": ("cases.jsonl", lambda t: t.partition("\n")[2], "cases.jsonl can't be read"),
    "person's grade": ("reviews.jsonl", edited_line(0, lambda r: r.update(passed=False)), "export.score.passed as 8"),
    "score": ("record.json", edited_json(lambda r: r["score"].update(passed=9)), "score.passed as 9"),
    "interval": ("record.json", edited_json(lambda r: r["score"].update(low=0.69)), "score.low as 0.69"),
    "slice": ("record.json", edited_json(lambda r: r["slices"]["language"][0].update(passed=4)), "language.de.passed"),
    "verdict": ("record.json", edited_json(lambda r: r["criteria"][0].update(status="met")), "criteria[0].status"),
    "model": ("record.json", edited_json(lambda r: r["model"].update(name="cheap")), "model.name as cheap"),
    "grader's version": ("record.json", edited_json(lambda r: r["graders"][0].update(version=0)), "not those of run"),
    "shown score": ("report.html", lambda t: t.replace("8 of 10 passed (80%)", "9 of 10 passed (90%)"), "9 of 10"),
    "shown verdict": ("report.html", lambda t: t.replace("Criteria missed.", "Criteria met."), "Criteria met."),
    "hidden by a style": ("report.html", lambda t: t.replace("</style>", "h3{display:none}</style>"), "styles"),
}


@pytest.mark.parametrize("forgery", FORGERIES)
def test_one_change_fails_even_with_the_hashes_recomputed(honest, forgery):
    name, change, named = FORGERIES[forgery]
    found = verified(forged(honest, name, change))
    assert not found
    assert named in " ".join(found.differences)
    assert "manifest was written" not in " ".join(found.differences)


def test_a_grade_forged_with_evalkits_own_exporter_fails_on_its_reply():
    run = ticket_run()
    passing(state_of(run).stored.grades["t0", 1])
    assert ek.verify(run.export("forged.zip")).differences == [
        "Case t0: the stored grade has a pass, but the label grader gives its reply a fail."
    ]


def test_hashes_name_the_files_that_changed(honest):
    files = files_in(honest)
    del files["reviews.jsonl"]
    verified(zipped(files | {"report.html": files["report.html"] + b" ", "extra.py": b""}))
    result = command("verify", "given.zip", "--json")
    assert result.exit_code == 1
    assert json.loads(result.stdout)["differences"][:3] == [
        "Missing: reviews.jsonl.",
        "Not in the manifest: extra.py.",
        "Changed since the manifest was written: report.html.",
    ]


def test_a_newer_grader_is_told_apart_from_tampering(honest, monkeypatch):
    monkeypatch.setattr(ek.graders.Label, "version", ek.graders.Label.version + 1)
    monkeypatch.setattr(ek.graders.Label, "__call__", lambda *_: ek.Grade(True))
    found = verified(honest)
    assert found.ok
    assert "3 grades would change: t0, t3 and t6" in found.newer_graders[0]
    assert "Verified in part: nothing differs, but some grades" in repr(found)


@pytest.mark.parametrize(
    ("version", "withheld", "named"),
    [(0, False, "Case t0"), ("1.0", False, "Case t0"), (99, False, "Upgrade evalkit"), (None, True, "Case t0")],
)
def test_a_changed_grade_is_not_excused_by_another_version_or_by_calling_it_withheld(version, withheld, named):
    stored = state_of(ek.load_run(ticket_run().export("honest.zip"))).stored
    passing(stored.grades["t0", 1])
    stored.grades["t0", 1]["withheld"] = withheld
    stored.record["export"]["withheld"] = ["Something."]
    if version is not None:
        stored.record["graders"][0]["version"] = version
        stored.record["id"] = run_id(stored.record, stored.record["keys"])
    [frozen] = freezing.freeze_all([stored], freezing.Withhold())
    assert named in verified(bundle_of(frozen)).differences[0]


def test_a_changed_outcome_is_not_excused_by_calling_the_run_imported():
    stored = state_of(ticket_run()).stored
    stored.grades["t0", 1].update(outcome="pass", cause=None)
    stored.record["imported"] = {
        "tool": "Inspect",
        "version": None,
        "file": "log.eval",
        "stated_score": None,
        "partial": False,
    }
    [frozen] = freezing.freeze_all([stored], freezing.Withhold())
    assert "Case t0" in verified(bundle_of(frozen)).differences[0]


def test_a_record_without_its_keys_does_not_escape_the_check_of_its_id(honest):
    found = verified(forged(honest, "record.json", edited_json(lambda record: record.pop("keys"))))
    assert "not those of run" in " ".join(found.differences)


@pytest.fixture
def later_build(monkeypatch):
    monkeypatch.setattr(checking, "build_fingerprint", lambda: "later")


@pytest.mark.parametrize("forgery", ["shown score", "shown verdict", "hidden by a style"])
def test_a_forged_report_of_another_build_verifies_only_in_part(honest, later_build, forgery):
    name, change, _ = FORGERIES[forgery]
    found = verified(forged(honest, name, change))
    assert found.ok
    assert "another version of evalkit" in found.not_rechecked[0]
    assert "Verified in part" in repr(found)
    assert "the display was not checked" in found._repr_mimebundle_()["text/html"]
    assert "8 of 10 passed (80%)" in repr(found)
    assert "report.html" not in repr(found)


@pytest.mark.parametrize("forgery", [name for name in FORGERIES if FORGERIES[name][0] != "report.html"])
def test_forged_data_fails_whichever_build_it_claims(honest, later_build, forgery):
    name, change, named = FORGERIES[forgery]
    named = {"objective": "not the files of export"}.get(forgery, named)
    assert named in " ".join(verified(forged(honest, name, change)).differences)


def stated_otherwise(edit):
    """A bundle that is whole, as if from a build that stated other results."""
    [frozen] = freezing.freeze_all([state_of(ticket_run()).stored], freezing.Withhold())
    edit(frozen.record)
    frozen.record["export"]["id"] = bundles.export_id(bundles.evidence_files(frozen))
    return verified(bundle_of(frozen))


def test_a_slice_that_this_build_does_not_make_by_default_is_still_recomputed(later_build, monkeypatch):
    def edit(record):
        record["slices"]["language"][0]["passed"] += 1
        monkeypatch.setattr("evalkit.analysis.results.slice_columns", lambda cases: [])

    assert stated_otherwise(edit).differences == [
        "record.json gives slices.language.de.passed as 3, but the evidence gives 2."
    ]


def test_a_figure_that_only_another_version_states_is_named_as_unconfirmed(later_build):
    found = stated_otherwise(lambda record: record["score"].update(f9=0.99, remark="Very good."))
    assert found.ok
    assert "some figures could not be rechecked" in repr(found)
    assert "record.json gives score.f9, which this version does not work out." in found.not_rechecked


def test_within_one_build_a_figure_too_many_is_a_difference():
    assert "score.f9 as 0.99" in stated_otherwise(lambda record: record["score"].update(f9=0.99)).differences[0]


@pytest.mark.parametrize("chart", ['<img class="ek-chart" alt=', '<img class="ek-chart" width="1" alt='])
def test_a_chart_that_another_computer_drew_otherwise_or_not_at_all_is_no_difference(honest, chart):
    def redrawn(text):
        return re.sub(r'<img class="ek-chart" width="\d+" alt=("[^"]*") src="[^"]*"', rf"{chart}\1", text)

    found = verified(forged(honest, "report.html", redrawn))
    assert found.ok
    assert "draws differently" in found.not_rechecked[-1]


def test_a_stylesheet_is_not_read_as_text():
    assert visible_lines("<style>a { top: attr(rows type(<number>), 2) }</style><p>7 of 10</p>") == ["7 of 10"]


def test_judges_and_code_are_named_as_not_rechecked_and_never_run(provider, tmp_path):
    provider.script = lambda call: "Verdict: pass"
    calls = []

    def short_enough(reply, case):
        return calls.append(case.id) is None

    graders = ["label", ek.graders.Judge(provider.model(), "It is polite."), short_enough]
    ticket_run(cases=tickets()[:3], graders=graders).export("judged.zip")
    before = len(provider.calls), len(calls)
    found = ek.verify("judged.zip")
    assert found.ok
    assert found.not_rechecked == [
        "3 grades by 'judge': a judge is a model, and verifying calls none.",
        "3 grades by 'short_enough': it is custom code, and verifying runs none.",
    ]
    assert (len(provider.calls), len(calls)) == before
    assert not verified(forged("judged.zip", "replies.jsonl", edited_line(1, lambda r: r.update(text="billing!"))))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda honest: b"not a zip", "not a readable zip"),
        (lambda honest: honest[: len(honest) // 2], "not a readable zip"),
        (lambda honest: zipped(files_in(honest) | {"../outside.txt": b"x"}), "points outside"),
        (lambda honest: zipped(files_in(honest) | {"REPORT.html": b"x"}), "two files of one name"),
        (lambda honest: zipped(files_in(honest) | {"replies.jsonl": b"\n" * 30_000_000}), "would unpack to 30 MB"),
        (lambda honest: zipped({"notes.txt": b"x"}), "not evidence|no record.json"),
        (lambda honest: forged(honest, "record.json", edited_json(lambda r: r.update(format=2))), "newer evalkit"),
    ],
)
def test_malformed_archives_are_refused(honest, make, message, tmp_path):
    Path("given.zip").write_bytes(make(honest))
    for opener in (ek.verify, ek.load_run):
        with pytest.raises(ek.EvalkitError, match=message):
            opener("given.zip")
    assert command("verify", "given.zip").exit_code == 2
    assert not (tmp_path.parent / "outside.txt").exists()


def test_an_oversized_archive_is_refused_unread(honest, monkeypatch):
    monkeypatch.setattr(bundles, "MAX_UNPACKED_BYTES", len(honest) + 1)
    monkeypatch.setattr(zipfile.ZipFile, "open", None)
    with pytest.raises(ek.EvalkitError, match="too large"):
        verified(honest)


def test_an_honest_run_that_shrinks_a_lot_is_not_taken_for_a_bomb():
    run = ticket_run(cases=[{"input": "q", "expected": "a", "bot": "a", "padding": "x" * 11_000_000}])
    [frozen] = freezing.freeze_all([state_of(run).stored], freezing.Withhold())
    assert verified(bundle_of(frozen)).ok


def test_other_forms_are_refused_with_advice():
    run = ticket_run()
    for path in (run.export("r.html"), run.export("r.json"), run.path):
        with pytest.raises(ek.EvalkitError, match=r"a \.zip from run.export"):
            ek.verify(path)
    with pytest.raises(ek.EvalkitError, match="no such file"):
        ek.verify("missing.zip")


def places_in(value, path=()):
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [path] * bool(path) + [place for key, child in children for place in places_in(child, (*path, key))]


@pytest.mark.parametrize("seed", range(40))
def test_a_value_of_any_shape_gives_advice_or_a_run_that_shows(honest, seed):
    pick = random.Random(seed).choice
    name = pick(["record.json", "cases.jsonl", "replies.jsonl", "grades.jsonl", "reviews.jsonl"])
    odd = pick([None, -7, 1e308, "<script>x</script>", [[]], [1], {"a": {}}, True])

    def edit(value):
        *parents, last = pick(places_in(value))
        for key in parents:
            value = value[key]
        value[last] = "other" if value[last] == odd else odd

    found = verified(forged(honest, name, edited_json(edit) if name == "record.json" else edited_line(0, edit)))
    assert "<script>" not in found._repr_mimebundle_()["text/html"]
    try:
        run = ek.load_run("given.zip")
    except ek.EvalkitError:
        assert not found
        return
    assert len(run.results) == 10
    for view in (run, run.review()):
        assert "<script>" not in view._repr_mimebundle_()["text/html"]
