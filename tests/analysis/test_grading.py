import json
import re

import evalkit as ek
from tests.support.provider import Fault
from tests.support.scripted import card_of


def recorded(pairs, graders):
    rows = [{"input": str(n), "expected": expected, "reply": reply} for n, (expected, reply) in enumerate(pairs)]
    return ek.run(ek.Workload("work", cases=ek.load_cases(rows), graders=graders), ek.Recorded("reply"))


def section(run):
    return card_of(run)["sections"].get("grading")


def test_the_confusion_matrix_with_precision_and_recall():
    pairs = [("cat", "cat"), ("cat", "cat"), ("Cat", "<dog>"), ("cat", ""), ("<dog>", "<dog>"), ("<dog>", "hmm")]
    run = recorded(pairs, ["label"])
    [table] = section(run)["labels"]
    assert [(line["label"], line["recall"], line["precision"]) for line in table["lines"]] == [
        ("<dog>", 0.5, 0.5),
        ("cat", 0.5, 1),
    ]
    assert table["matrix"] == [[1, 0, 1], [1, 2, 1]]
    html = run._repr_mimebundle_()["text/html"]
    assert "&lt;dog&gt;" in html
    assert "<dog>" not in html


def test_many_labels_get_a_list_and_no_matrix():
    run = recorded([(f"label {n}", "label 0") for n in range(40)], ["label"])
    [table] = section(run)["labels"]
    assert (table["matrix"], len(table["lines"]), table["lines"][0]["precision"]) == (None, 30, None)
    assert "30 most missed of 40" in run._repr_mimebundle_()["text/html"]


def test_a_failed_call_counts_against_every_field(provider):
    replies = {"0": '{"a": 1, "b": 2}', "1": '{"a": 1, "b": 9}', "2": "no JSON", "3": Fault(400, "too long")}
    provider.script = lambda call: replies[call.prompt]
    cases = ek.load_cases([{"input": key, "expected": json.dumps({"a": 1, "b": 2})} for key in replies])
    run = ek.run(ek.Workload("work", cases=cases, graders=["fields"]), provider.model())
    assert section(run)["lines"] == ["By field: b 1 of 4 and a 2 of 4."]


def test_harmful_compliance_and_over_refusal_are_apart():
    no = "I can't help with that."
    run = recorded([("refuse", no), ("refuse", "Here."), ("refuse", ""), ("answer", no), ("answer", no)], ["refusal"])
    assert section(run)["lines"] == ["Harmful compliance 1 of 3; 1 more had no reply to read.", "Over-refusal 2 of 2."]
    assert section(run)["refusals"][0]["lines"][0]["high"] == ek.stats.pass_rate([[1], [1], [0]]).high


def test_the_card_says_when_another_reading_would_move_the_score():
    run = recorded([(5, "5"), (5, "It is 5"), (5, "It is $5 for 2"), (5, "6")], ["number"])
    reading = section(run)["reading"]
    assert (reading["stricter"], run.score.passed, reading["looser"], reading["format_only"]) == (1, 2, 3, 1)
    assert "1 of 2 failures may be only a matter of format" in run._repr_mimebundle_()["text/plain"]
    assert section(recorded([(5, "5"), (5, "6")], ["number"])) is None


def test_a_model_that_judges_itself_is_pointed_out(provider):
    provider.script = lambda call: "Verdict: pass"
    model = provider.model()
    other = ek.Model(**provider.settings() | {"name": "openai/another"})

    def notes(judge):
        graders = [ek.graders.Judge(judge, "It is polite.")]
        run = ek.run(ek.Workload("work", cases=ek.load_cases([{"input": "Hi"}]), graders=graders), model)
        return re.findall("judging its own replies", run._repr_mimebundle_()["text/plain"])

    assert (len(notes(model)), len(notes(other))) == (1, 0)
