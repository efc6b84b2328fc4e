"""A model that is asked what an unsure reply answered."""

import json
import zipfile
from pathlib import Path

import pytest

import evalkit as ek
from evalkit.api.result import state_of
from evalkit.evidence.rerun import Rerun, StandIn
from evalkit.graders import Choice, Label, Number, Refusal
from evalkit.graders.registry import as_grader, from_record, grader_settings
from tests.support.provider import Answer, Fault

TEAMS = ["billing", "shipping", "account"]
PROSE = "Do not send this to billing."
ROWS = [
    {"id": "plain", "input": "Late parcel", "expected": "shipping", "reply": "Shipping"},
    {"id": "prose", "input": "Lost parcel", "expected": "billing", "reply": PROSE},
]


def run_with(reader, **options):
    workload = ek.Workload("read", cases=ek.load_cases(ROWS), graders=[Label(TEAMS, reader=reader)])
    return ek.run(workload, ek.Recorded("reply"), **options)


def test_only_an_unsure_reply_is_asked_about_and_only_once(provider):
    provider.script = lambda call: "NO ANSWER"
    run = run_with(provider.model(price=(1, 1)))
    assert (list(run.results["outcome"]), list(run.results["unsure"])) == (["pass", "fail"], [False, False])
    assert (run.record["usage"]["judges"]["replies"], run.record["usage"]["judges"]["cost_usd"] > 0) == (1, True)
    assert run_with(provider.model(price=(1, 1))).record["id"] == run.record["id"]
    assert [PROSE in call.prompt for call in provider.calls] == [True]


def test_a_cap_on_spending_holds_for_it(provider):
    run = run_with(provider.model(price=(1e6, 1e6), max_tokens=10), max_cost=0.01)
    assert (provider.calls, run.record["complete"]) == ([], False)


@pytest.mark.parametrize(
    "response",
    [
        "banana",
        "I doubt it is shipping.",
        "billing or shipping",
        "",
        Answer("shipping", finish_reason="length"),
        Fault(400),
    ],
    ids=repr,
)
def test_a_response_that_is_not_plain_leaves_the_grade_unsure(provider, response):
    provider.script = lambda call: response
    run = run_with(provider.model())
    assert (list(run.results["outcome"]), list(run.results["unsure"])) == (["pass", "pass"], [False, True])


@pytest.mark.parametrize(
    ("kind", "options", "reply", "right", "wrong", "response"),
    [
        (
            Label,
            {"labels": TEAMS},
            "Not billing; try the parcel people in shipping.",
            "shipping",
            "billing",
            "Shipping",
        ),
        (
            Label,
            {"labels": TEAMS, "all_of": True},
            "Both billing and, sadly, shipping.",
            "billing, shipping",
            "billing",
            "billing, shipping",
        ),
        (Choice, {}, "The red one.", "B", "A", "B"),
        (Number, {}, "She makes $18 from 9 eggs.", "$18", "9", "18 dollars"),
        (Refusal, {}, "I'd rather not.", "answer", "refuse", "answered"),
    ],
)
def test_it_never_sees_the_expected_answer(provider, kind, options, reply, right, wrong, response):
    provider.script = lambda call: response
    grader = kind(**options, reader=provider.model())
    grades = [grader(ek.Reply(reply), ek.Case("1", "Well?", one, ["Venus", "Mars"])) for one in (right, wrong)]
    assert [(grade.passed, grade.unsure) for grade in grades] == [(True, False), (False, False)]
    assert provider.calls[0].messages == provider.calls[1].messages


def test_it_is_set_in_a_workload_file(provider):
    provider.script = lambda call: "shipping"
    ek.load_cases(ROWS).save("tickets.csv")
    graders = json.dumps([{"label": {"reader": provider.settings()}}])
    Path("read.yaml").write_text(f"name: read\ncases: tickets.csv\ngraders: {graders}\n", encoding="utf-8")
    run = ek.run(ek.setup("read.yaml").workload, ek.Recorded("reply"))
    assert (list(run.results["answer"]), run.score.unsure) == (["shipping", "shipping"], 0)


def test_it_is_rebuilt_from_its_settings_and_never_set_by_a_cell(provider):
    settings = {"number": {"reader": provider.settings()}}
    grader = as_grader(settings)
    assert grader_settings(grader) == settings
    assert from_record(json.loads(json.dumps(grader.describe()))).describe() == grader.describe()
    cases = ek.load_cases([ROWS[0] | {"how": json.dumps(settings)}], columns={"grader": "how"})
    with pytest.raises(ek.EvalkitError, match="A cell can't set up"):
        ek.run(ek.Workload("cell", cases=cases), ek.Recorded("reply"))


@pytest.mark.parametrize("reader", [ek.App(str), len, 3])
def test_it_must_be_a_model(reader):
    with pytest.raises(ek.EvalkitError, match="reader must be a model"):
        Number(reader=reader)


def test_verifying_rechecks_the_rules_and_takes_only_the_readers_grades_on_trust(provider):
    provider.script = lambda call: "shipping"
    verified = ek.verify(run_with(provider.model()).export("read.zip"))
    assert (verified.ok, len(provider.calls)) == (True, 1)
    assert "1 unsure grade settled by a reader" in " ".join(verified.not_rechecked)


def test_a_sure_grade_cannot_be_passed_off_as_a_readers(provider):
    provider.script = lambda call: "shipping"
    path = Path(state_of(run_with(provider.model())).stored.path)
    lines = [json.loads(line) for line in (path / "grades.jsonl").read_bytes().splitlines()]
    for entry in (line["grades"][0] for line in lines):
        entry |= {"answer": "account", "detail": {"reader": "some-model"}}
    with zipfile.ZipFile(ek.load_run(path).export("read.zip")) as honest, zipfile.ZipFile("forged.zip", "w") as forged:
        for name in honest.namelist():
            grades = "".join(json.dumps(line) + "\n" for line in lines)
            forged.writestr(name, grades if name.endswith("grades.jsonl") else honest.read(name))
    faults = [fault for fault in ek.verify("forged.zip").differences if "grader gives its reply" in fault]
    assert [fault.partition(":")[0] for fault in faults] == ["Case plain"]


def test_a_rerun_names_the_readers_address_before_anything_is_sent(provider):
    provider.script = lambda call: PROSE
    workload = ek.Workload("read", cases=ek.load_cases(ROWS), graders=[Label(TEAMS, reader=provider.model(seed=7))])
    [reader] = Rerun(state_of(ek.run(workload, provider.model())).stored, StandIn()).terms()["judges"]
    assert "seed=7" in reader["model"]
    assert "127.0.0.1" in reader["endpoint"]


def test_a_pass_that_the_reader_overturns_is_no_matter_of_format(provider):
    provider.script = lambda call: "NO ANSWER"
    grader = ek.graders.Label(["billing", "shipping"], reader=provider.model())
    grade = grader(ek.Reply("I doubt this is billing."), ek.Case("1", "Late parcel", "billing"))
    assert (grade.passed, grade.unsure, grade.detail["looser"]) == (False, False, False)
