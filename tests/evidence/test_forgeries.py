"""A run's folder is edited and then exported by evalkit itself, so every hash in the export is right."""

import json
import re
import shutil
from pathlib import Path

import pytest

import evalkit as ek
from evalkit.evidence.bundle import evidence_files
from evalkit.evidence.loading import load_stored
from evalkit.evidence.verify.costs import check_costs
from evalkit.evidence.verify.figures import compare_figures
from evalkit.evidence.verify.findings import Findings
from evalkit.evidence.verify.responder import endpoint_of
from evalkit.models.prices import find_price
from tests.support.evidence import (
    command,
    edit_folder,
    edited_json,
    edited_line,
    edited_lines,
    files_in,
    forged,
    text_in,
    ticket_run,
    tickets,
    zipped,
)
from tests.support.provider import Answer, Fault

pytestmark = pytest.mark.slow

SUMS = [{"id": f"s{n}", "input": f"{n} + 1?", "expected": str(n + 1), "team": f"Squad {n}"} for n in range(10)]


def asked(provider, script, cases=SUMS, attempts=1, **settings):
    provider.script = lambda call: script(int(re.search(r"(\d) \+ 1", call.prompt)[1]), call)
    workload = ek.Workload("sums", cases=cases, graders=["exact"], **settings)
    return ek.run(workload, provider.model(temperature=0, retries=0), attempts=attempts)


def half_right(number, _):
    return str(number + 1) if number < 5 else "0"


def exported(run, **options):
    edit_folder(run, "record.json", edited_json(lambda record: record.update(usage=None)))
    return ek.verify(ek.load_run(run.path).export("sent.zip", **options))


def test_an_honest_run_is_complete_and_says_what_stays_on_trust(provider):
    found = exported(asked(provider, lambda n, call: Fault(500) if n == 9 else half_right(n, call), attempts=2))
    assert (found.ok, found.complete) == (True, True)
    assert "The timeout and retry settings (5 minutes, 0 retries), which are in no id." in found.not_rechecked
    assert "By the graders: 10 of 20 attempts passed (50%), with 2 errors" in repr(found)
    assert "could not be rechecked" not in repr(found)
    assert command("verify", "sent.zip", "--strict").exit_code == 0


def without_failures(run):
    kept = {f"s{number}" for number in range(5)}
    for name in ("cases.jsonl", "replies.jsonl", "grades.jsonl"):
        edit_folder(run, name, edited_lines(lambda lines: [x for x in lines if x.get("case_id", x.get("id")) in kept]))
    edit_folder(run, "record.json", edited_json(lambda record: record["task_set"].update(count=5)))
    return run


def test_dropped_failures_are_caught(provider):
    found = exported(without_failures(asked(provider, half_right)))
    [difference] = found.differences
    assert difference.startswith("The cases are not the version that the record names: some were dropped or edited.")
    assert "gives 5 cases with 1 attempt each" in difference


@pytest.mark.parametrize("change", [{"expected": "0"}, {"input": "Say 0."}])
def test_an_edited_case_is_named(provider, change):
    run = asked(provider, half_right)
    edit_folder(run, "cases.jsonl", edited_line(7, lambda case: case.update(change)))
    [difference] = exported(run).differences
    assert "some were dropped or edited. Case s7: " in difference


def test_dropped_failures_behind_a_redaction_verify_only_in_part(provider):
    found = exported(without_failures(asked(provider, half_right)), redact=["team"])
    assert "5 of 5 passed" in repr(found)
    assert (found.ok, found.complete) == (True, False)
    assert "Verified in part: nothing differs, but some cases could not be rechecked" in repr(found)
    assert "Cases or attempts could have been dropped" in found.not_rechecked[0]
    assert [command("verify", "sent.zip", *flag).exit_code for flag in ([], ["--strict"])] == [0, 1]


@pytest.mark.parametrize(("rekeyed", "named"), [(False, "its reply was really attempt"), (True, "asked more")])
def test_the_best_of_three_attempts_is_caught(provider, rekeyed, named):
    seen = []
    run = asked(provider, lambda n, _: seen.append(n) or (str(n + 1) if seen.count(n) == 2 else "0"), attempts=3)
    assert (run.score.passed, run.score.total) == (10, 30)
    best = set(map(tuple, run.results.query("outcome == 'pass'")[["case_id", "attempt"]].values))

    def first(line):
        return line | {"attempt": 1} | ({"key": line["key"][:-1] + "1"} if rekeyed and "key" in line else {})

    for name in ("replies.jsonl", "grades.jsonl"):
        edit_folder(
            run, name, edited_lines(lambda all_: [first(x) for x in all_ if (x["case_id"], x["attempt"]) in best])
        )
    edit_folder(run, "record.json", edited_json(lambda record: record["harness"].update(attempts=1)))
    [difference] = exported(run).differences
    assert named in difference


def test_a_good_attempt_copied_over_a_bad_one_is_caught(provider):
    run = asked(provider, half_right, attempts=2)

    def copied(lines):
        one, two = sorted((line for line in lines if line["case_id"] == "s0"), key=lambda line: line["attempt"])
        two["call_id"] = one["call_id"]
        return lines

    for name in ("replies.jsonl", "grades.jsonl"):
        edit_folder(run, name, edited_lines(copied))
    assert exported(run).differences == ["Case s0, attempt 2: its reply is a copy of another (Case s0, attempt 1)."]


def unleaked(record):
    record["harness"]["prompt"], record["warnings"] = "{{ input }}", []


def renamed(record):
    record["model"]["name"] = record["model"]["settings"]["name"] = "openai/cheap"


def test_a_leak_taken_out_of_the_recorded_prompt_is_caught(provider):
    run = asked(provider, half_right, prompt="{{ input }} Say {{ expected }}.")
    edit_folder(run, "record.json", edited_json(unleaked))
    assert exported(run).differences == [
        "Case s0: replies.jsonl shows that it was asked '0 + 1? Say 1.', but the record's prompt gives '0 + 1?'. "
        "9 more replies differ."
    ]
    edit_folder(run, "replies.jsonl", lambda text: re.sub(r" Say \d+\.", "", text))
    assert "does not answer the request that the record describes" in exported(run).differences[0]


def test_a_removed_warning_of_a_leak_is_given_again(provider):
    run = asked(provider, half_right, prompt="{{ input }} Say {{ expected }}.")
    edit_folder(run, "record.json", edited_json(lambda record: record.update(warnings=[])))
    found = exported(run)
    assert not found.complete
    assert "The prompt shows the expected answer" in repr(found)


@pytest.mark.parametrize("options", [{}, {"redact": ["team"]}])
def test_a_renamed_model_is_caught(provider, options):
    run = asked(provider, half_right)
    edit_folder(run, "record.json", edited_json(renamed))
    [difference] = exported(run, **options).differences
    assert "names the model openai/cheap, but the replies were asked under another name" in difference


def test_peoples_passes_stand_beside_the_graders_score(provider):
    run = asked(provider, half_right)
    for number in range(5, 10):
        run.mark(f"s{number}", True, by="Ana")
    found = ek.verify(run.export("sent.zip"))
    assert (found.ok, found.complete) == (True, False)
    assert "By the graders: 5 of 10 passed (50%)" in repr(found)
    assert "With people's grades of 5 replies: 10 of 10 passed (100%)" in repr(found)
    [stated] = json.loads(command("verify", "sent.zip", "--json").stdout)["runs"]
    assert (stated["graders_score"]["passed"], stated["score"]["passed"]) == (5, 10)


def cheaper(lines):
    return [line | {"cost_usd": line["cost_usd"] / 100} if line["case_id"] == "s3" else line for line in lines]


@pytest.mark.parametrize(
    ("name", "change", "named"),
    [
        ("replies.jsonl", edited_lines(cheaper), "The cost of 1 reply, .* Case s3: [$]0.2. is stated, .* give [$]20"),
        ("record.json", edited_json(lambda record: record["model"]["price"].update(input=1)), "cost of 10 replies"),
        ("record.json", edited_json(lambda record: record["model"].update(price=None)), "cost of 10 replies"),
    ],
)
def test_a_cost_that_the_tokens_and_price_do_not_give_is_not_complete(provider, name, change, named):
    provider.script = lambda _: Answer("1", input_tokens=1_000_000, output_tokens=2_000_000)
    workload = ek.Workload("sums", cases=SUMS, graders=["exact"])
    ek.run(workload, provider.model(price=(1, 1)))
    run = ek.run(workload, provider.model(price=(4, 8)))
    honest = exported(run)
    assert honest.complete
    assert "Cost: $200.00 for 10 replies, at $4.00 and $8.00 a million tokens in and out." in repr(honest)
    edit_folder(run, name, change)
    found = exported(run)
    assert (found.ok, found.complete) == (True, False)
    assert re.search(named, found.not_rechecked[0])


def test_a_list_prices_rate_for_cached_tokens_is_allowed_for(provider):
    provider.script = lambda _: Answer("1", input_tokens=2_000, cached_tokens=1_000)
    stored = load_stored(ek.run(ek.Workload("sums", cases=SUMS[:1], graders=["exact"]), provider.model()).path)
    stored.record["model"]["settings"], stored.record["endpoint"] = {"name": "openai/gpt-4o"}, {"provider": "openai"}
    price, [line] = find_price({"name": "openai/gpt-4o"}, endpoint_of(stored.record)), stored.replies.values()
    stored.record["model"]["price"] = price.to_json()
    line["cost_usd"] = price.cost(2_000, 1, cached=1_000)
    assert line["cost_usd"] < price.cost(2_000, 1)
    check_costs(stored, found := Findings())
    assert found.complete


def test_a_file_added_with_its_hash_is_not_complete(monkeypatch):
    for module in ("frozen_run", "bundle"):
        monkeypatch.setattr(
            f"evalkit.evidence.{module}.evidence_files", lambda run: evidence_files(run) | {"score.txt": b"10 of 10"}
        )
    found = ek.verify(ticket_run().export("sent.zip"))
    assert (found.ok, found.complete) == (True, False)
    assert found.not_rechecked[0] == "Files that are no part of the run: score.txt."


def test_a_leak_and_a_lowered_criterion_stand_beside_the_score(provider):
    plain = repr(exported(asked(provider, half_right, criteria=[{"min_pass_rate": 0.9}])))
    found = exported(
        asked(provider, half_right, prompt="{{ input }} {{ expected }}", criteria=[{"min_pass_rate": 0.1}])
    )
    assert found.complete
    for caution in ("with the expected answers in sight", "not the criteria that stood"):
        assert caution in repr(found)
        assert caution not in plain


def test_what_is_nearly_evidence_is_told_what_to_verify():
    run = ticket_run()
    shutil.unpack_archive(run.export("sent.zip"), "unzipped")
    Path("mail").mkdir()
    for name in ("alone.shared.html", "mail/study.shared.ipynb"):
        Path(name).touch()
    for given, advice in (
        ("unzipped/report.html", "Verify the whole folder: .*unzipped"),
        (run.path, "a run's own folder"),
        ("alone.shared.html", "Ask for alone.shared.ipynb"),
        ("mail", "Name the shared notebook in it: study.shared.ipynb"),
    ):
        with pytest.raises(ek.EvalkitError, match=advice):
            ek.verify(given)


def test_a_swapped_chart_verifies_only_in_part():
    picture = r'src="data:image/png;base64,[^"]*"'
    better = re.search(picture, text_in(ticket_run("better").export("better.zip")))[0]
    swapped = forged(ticket_run().export("honest.zip"), "report.html", lambda text: re.sub(picture, better, text))
    Path("sent.zip").write_bytes(swapped)
    found = ek.verify("sent.zip")
    assert not found.complete
    assert "some charts could not be rechecked" in repr(found)


def test_the_fails_of_a_grader_that_cannot_be_run_again_may_not_be_left_out():
    def never(reply, case):
        return False

    def without_it(grades):
        return [
            grade | {"grades": grade["grades"][:1], "outcome": "pass", "cause": None, "score": 1.0} for grade in grades
        ]

    run = ticket_run("better", cases=tickets()[1:], graders=["label", never])
    edit_folder(run, "grades.jsonl", edited_lines(without_it))
    edit_folder(run, "grades.jsonl", lambda text: text.replace('"grader": "never"', '"grader": "label"'))
    assert exported(run).differences == ["Case t1: the grade by 'never' is missing. 8 more grades differ."]


def test_removed_replies_verify_only_in_part(provider):
    run = asked(provider, half_right)
    for name in ("replies.jsonl", "grades.jsonl"):
        edit_folder(run, name, edited_lines(lambda lines: [line for line in lines if line["case_id"] != "s9"]))
    assert not exported(run).complete


def with_reply_and_grade_of(run, good, bad, text):
    def changed(lines):
        passed = next(line for line in lines if line["case_id"] == good)
        grade = {key: passed[key] for key in passed.keys() - {"case_id", "call_id"}}
        return [x | (grade if "outcome" in x else {"text": text}) if x["case_id"] == bad else x for x in lines]

    for name in ("replies.jsonl", "grades.jsonl"):
        edit_folder(run, name, edited_lines(changed))
    return run


def test_a_models_reply_altered_with_its_grade_is_not_caught_and_verify_says_so(provider):
    run = asked(provider, half_right, cases=[SUMS[0], SUMS[9] | {"expected": "1"}])
    honest = ek.load_run(run.export("honest.zip")).record["export"]["id"]
    found = exported(with_reply_and_grade_of(run, "s0", "s9", "1"))
    assert found.complete
    assert "2 of 2 passed" in repr(found)
    assert honest not in repr(found)
    assert "altered together with its grade keeps the run's id, and changes only the export's" in repr(found)


def test_a_recorded_reply_altered_with_its_grade_is_caught():
    found = exported(with_reply_and_grade_of(ticket_run("better"), "t2", "t0", "tech"))
    assert found.differences == ["Case t0: its reply is 'tech', but the case records 'billing'."]


def test_an_altered_reply_names_its_case_even_where_no_grade_changes(provider):
    files = files_in(asked(provider, half_right).export("honest.zip"))
    altered = edited_line(7, lambda reply: reply.update(text="0 "))
    files["replies.jsonl"] = altered(files["replies.jsonl"].decode()).encode()
    Path("sent.zip").write_bytes(zipped(files))
    assert ek.verify("sent.zip").differences == [
        "Case s7: its reply in replies.jsonl was changed or added after the export."
    ]


def test_a_reply_altered_without_its_grade_is_caught(provider):
    run = asked(provider, half_right)
    edit_folder(run, "replies.jsonl", lambda text: text.replace('"text": "1"', '"text": "7"'))
    assert exported(run).differences == [
        "Case s0: the stored grade has a pass, but the exact grader gives its reply a fail."
    ]


def test_an_altered_figure_is_one_difference_in_few_digits():
    edit = edited_json(lambda record: record["score"].update(low=0.69, high=0.99))
    Path("sent.zip").write_bytes(forged(ticket_run().export("honest.zip"), "record.json", edit))
    assert ek.verify("sent.zip").differences == [
        "record.json gives score.low as 0.69, but the evidence gives 0.397. 1 more value differs."
    ]


def test_long_texts_are_quoted_where_they_differ():
    start = "There is not enough evidence to say which is better. " * 3
    [difference] = compare_figures("Cell 4", {"verdict": f"{start}99%"}, {"verdict": f"{start}92%"}).differences
    assert re.search("99%', but the evidence gives '.*92%", difference)


def test_a_second_grade_names_its_case_and_a_missing_report_its_file():
    honest = ticket_run().export("honest.zip")
    Path("sent.zip").write_bytes(forged(honest, "grades.jsonl", edited_lines(lambda lines: [*lines, lines[3]])))
    assert ek.verify("sent.zip").differences[-1] == "grades.jsonl has 1 line with no place in the run, for case t3."
    files = files_in(forged(honest, "report.html", str.upper))
    manifest = json.loads(files["manifest.json"])
    del files["report.html"], manifest["files"]["report.html"]
    Path("sent.zip").write_bytes(zipped(files | {"manifest.json": json.dumps(manifest).encode()}))
    assert ek.verify("sent.zip").differences == ["Missing: report.html."]


def test_an_app_is_complete_only_with_a_version():
    for version, complete in (("1", True), (None, False)):
        app = ek.App(lambda case: "tech", version=version, settings={"system_prompt": "Be brief.", "temperature": 0})
        found = ek.verify(ticket_run(app).export("sent.zip"))
        assert (found.ok, found.complete) == (True, complete)


def test_a_regrade_and_a_run_of_reused_replies_are_complete(provider):
    run = asked(provider, half_right)
    assert ek.verify(run.regrade(["number"]).export("regraded.zip")).complete
    assert ek.verify(asked(provider, half_right, cases=SUMS[2:]).export("reused.zip")).complete


def test_the_fresh_page_shows_the_data_and_not_the_senders_report():
    lie = forged(ticket_run().export("honest.zip"), "report.html", lambda text: text.replace("7 of 10", "9 of 10"))
    Path("sent.zip").write_bytes(lie)
    assert command("verify", "sent.zip", "--report", "fresh.html").exit_code == 1
    verdict, _, rest = text_in(Path("fresh.html")).partition("<hr>")
    assert "Failed verification" in verdict
    assert "any figure below may be false" in rest
    assert "7 of 10 passed" in rest
    assert "9 of 10 passed" not in rest
    assert all(case["bot"] in rest for case in tickets())
    assert "<script" not in rest


def test_the_fresh_page_never_replaces_evidence():
    shutil.unpack_archive(ticket_run().export("sent.zip"), "unzipped")
    for evidence, target in (("sent.zip", "sent.zip"), ("unzipped", "unzipped/report.html")):
        assert command("verify", evidence, "--report", target).exit_code == 2
        assert ek.verify(evidence).complete


def test_a_rankings_export_says_what_to_verify_instead():
    runs = [ticket_run(), ticket_run("better")]
    with pytest.raises(ek.EvalkitError, match="ranking or tiebreak, ask for its notebook from evalkit share"):
        ek.verify(ek.rank(runs).export("ranking.html"))
    for run in runs:
        run.export(f"sent/{run.path.name}.zip")
    assert ek.verify("sent").complete
    shutil.move("ranking.html", "sent")
    found = ek.verify("sent")
    assert (found.ok, found.complete, found.not_rechecked[0][:13]) == (True, False, "ranking.html.")
    assert all(score in repr(found) for score in ("7 of 10 passed", "9 of 10 passed"))


@pytest.mark.local_model
def test_the_built_in_model_is_complete_and_cannot_be_renamed():
    run = ek.run(ek.Workload("sums", cases=SUMS[:1], graders=["exact"]), ek.Model("local", max_tokens=2))
    assert ek.verify(run.export("honest.zip")).complete
    edit_folder(run, "record.json", edited_json(lambda record: record["model"].update(name="openai/large")))
    assert "model.name as 'openai/large'" in exported(run).differences[0]
