from decimal import Decimal
from pathlib import Path

import pandas as pd
import pytest

import evalkit as ek
from tests.support.provider import Answer, Fault

ROWS = [
    {"id": "a", "input": "Refund order 12.", "expected": "billing", "risk": "high", "holdout": False},
    {"id": "b", "input": "=Where is my parcel?", "expected": "shipping", "risk": "low", "holdout": False},
    {"id": "c", "input": "A private case.", "expected": "billing", "risk": "low", "holdout": True},
]
WORKLOAD = ek.Workload("tickets", cases=ROWS, graders=["label"])
WRITER = ek.App(lambda case: f"Hallo! {case.input}", name="writer")


def asked(draft, workload=WORKLOAD):
    finding = ek.probes.rewritten(workload, ek.App(lambda case: "billing"), draft)
    return {name: run.results.input.tolist() for name, run in finding.runs.items() if name != "original"}


def test_rewrites_are_marked_editable_and_never_overwritten(provider):
    provider.script = lambda call: "Hallo! " + call.prompt.split("\n\n")[1]
    draft = ek.probes.paraphrase(ROWS, provider.model(), "draft.csv")
    assert set(draft.to_frame().written_by) == {"model-written by openai/test-model"}
    Path("draft.csv").write_bytes(Path("draft.csv").read_bytes().replace(b"Hallo! Refund", b"Pay back"))
    ek.probes.paraphrase(ROWS, provider.model(), "draft.csv")
    ek.probes.translate(ROWS, provider.model(), "draft.csv", language="German")
    assert asked("draft.csv") == {
        "paraphrase": ["Pay back order 12.", "Hallo! =Where is my parcel?"],
        "German": ["Hallo! Refund order 12.", "Hallo! =Where is my parcel?"],
    }
    assert len(provider.calls) == 4
    assert not any("private" in call.prompt for call in provider.calls)


@pytest.mark.parametrize("name", ["draft.xlsx", "draft.csv", "draft.jsonl"])
def test_a_rewrite_lapses_with_its_question_and_follows_a_corrected_label(name):
    draft = ek.probes.paraphrase(ROWS, WRITER, name)
    edited = [ROWS[0] | {"input": "Cancel order 12."}, ROWS[1] | {"expected": "billing"}]
    workload = ek.Workload("tickets", cases=edited, graders=["exact"])
    finding = ek.probes.rewritten(workload, ek.App(lambda case: "billing"), draft)
    assert finding.runs["paraphrase"].results[["case_id", "outcome"]].values.tolist() == [["b", "pass"]]
    assert "1 case left out" in repr(finding)
    assert asked(ek.probes.paraphrase(edited, WRITER, name), workload)["paraphrase"][0] == "Hallo! Cancel order 12."


@pytest.mark.parametrize(
    ("written", "note"),
    [
        ("Pay back order 13.", "numbers differ"),
        ("refund order 12.", "unchanged"),
        ("I can't help with that.", "declined"),
        (Answer("Pay back order 12 and", finish_reason="length"), "cut off"),
    ],
)
def test_a_faulty_rewrite_is_held_back(provider, written, note):
    provider.script = lambda call: written
    draft = ek.probes.paraphrase(ROWS[:1], provider.model(), "draft.csv")
    assert note in draft._repr_mimebundle_()["text/html"]
    with pytest.raises(ek.EvalkitError, match="no paraphrase or translation in use"):
        asked(draft)


def test_a_failed_call_is_drafted_next_time(provider):
    provider.script = lambda call: Fault(500) if "parcel" in call.prompt else "Pay back order 12."
    assert len(ek.probes.paraphrase(ROWS, provider.model(retries=0), "draft.csv").to_frame()) == 1
    provider.script = lambda call: "Has it been sent?"
    assert len(ek.probes.paraphrase(ROWS, provider.model(retries=0), "draft.csv").to_frame()) == 2


def test_a_score_that_falls_in_translation_is_flagged():
    rows = [{"input": f"Refund order {n}.", "expected": "billing"} for n in range(10)]
    workload, draft = (
        ek.Workload("t", cases=rows, graders=["exact"]),
        ek.probes.translate(rows, WRITER, "de.csv", language="German"),
    )
    assert ek.probes.rewritten(
        workload, ek.App(lambda case: "?" if "Hallo" in case.input else "billing"), draft
    ).flagged
    assert not ek.probes.rewritten(workload, ek.App(lambda case: "billing"), draft).flagged


def test_somebodys_own_file_is_never_taken_for_a_draft():
    before = ek.load_cases(ROWS).save("cases.csv").version
    with pytest.raises(ek.EvalkitError, match="is not a draft"):
        ek.probes.paraphrase(ROWS, WRITER, "cases.csv")
    assert ek.load_cases("cases.csv").version == before


def test_harder_cases_come_from_failures_and_enter_only_once_accepted(provider):
    cases = ek.load_cases(ROWS).save("cases.csv")
    run = ek.run(WORKLOAD, ek.App(lambda case: "billing"))
    good = 'Here: ```json\n{"input": "I paid, so where is it?", "expected": "shipping"}\n```'
    provider.script = lambda call: good if "number 1 " in call.prompt else "Make it trickier."
    draft = ek.probes.harder_cases(run, provider.model(), "harder.csv", n=2)
    assert all("Where is my parcel" in call.prompt for call in provider.calls)
    assert draft.added_to(cases).version == cases.version
    with pytest.raises(ek.EvalkitError, match="Did you mean"):
        draft.accept("b-harder-9")
    draft.accept("b-harder-1").added_to(cases).save()
    grown = ek.load_cases("cases.csv")
    assert (len(grown), grown[3].input, grown[3].expected) == (4, "I paid, so where is it?", "shipping")
    assert (grown[3].fields["risk"], grown[3].fields["written_by"]) == ("low", "model-written by openai/test-model")
    assert len(ek.probes.harder_cases(run, provider.model(), "harder.csv", n=2).added_to(grown)) == 4
    with pytest.raises(ek.EvalkitError, match="no expected answer"):
        draft.accept(["b-harder-2"]).added_to(grown)


def test_a_template_gives_distinct_seeded_cases_with_computed_answers():
    def make(seed):
        values = {"who": ["{{ price }}", "Bo"], "price": lambda chance: chance.randint(1, 99) / 10, "n": range(5)}
        template = "{{ who }} buys {{ n }} at {{ price }}."
        return ek.probes.from_template(template, values, lambda n, price: n * price or None, n=60, seed=seed)

    cases = make(0)
    assert len({case.input for case in cases}) == 60
    for case in cases:
        who, price, n = case.fields.values()
        assert (case.input, case.expected) == (f"{who} buys {n} at {price}.", round(n * price, 1))
        assert n > 0
    assert make(0).version == cases.version != make(1).version


@pytest.mark.parametrize(
    ("template", "values", "answer", "advice"),
    [
        ("{{ a }}?", {"a": range(5)}, lambda a: a, "only 5 different cases"),
        ("{{ aa }}?", {"a": range(50)}, lambda a: a, "Did you mean 'a'"),
        ("{{ a }}?", {"a": "abc"}, lambda a: a, "must be a list or range"),
        ("{{ a }}?", {"a": range(50)}, lambda b: b, "takes 'b'"),
        ("{{ a }}?", {"a": [0]}, lambda a: 1 / a, "ZeroDivisionError"),
        ("{{ a }}?", {"a": [1], "b": range(9)}, lambda b: b, "two answers"),
    ],
)
def test_a_faulty_template_is_explained(template, values, answer, advice):
    with pytest.raises(ek.EvalkitError, match=advice):
        ek.probes.from_template(template, values, answer)


def test_template_values_stay_columns_whatever_they_are_called():
    values = {"a": pd.Series([2, 3]), "b": {Decimal("1.50")}, "options": ["x"], "test id": [1]}
    cases = ek.probes.from_template("{{ a }} at ${{ b }}", values, lambda a, b, test_id: a * b * test_id, n=2)
    assert {(case.input, case.expected) for case in cases} == {("2 at $1.50", "3.00"), ("3 at $1.50", "4.50")}
    assert all(case.choices is None and list(case.fields) == list(values) for case in cases)


@pytest.mark.parametrize(
    ("written", "kept", "use"),
    [
        ('Sure! Here is a paraphrase:\n\n"Which city governs Peru?"', "Which city governs Peru?", "yes"),
        ("**Translation:** Wie heißt Perus Hauptstadt?", "Wie heißt Perus Hauptstadt?", "yes"),
        ("Here is a country: Peru. Its capital?", "Here is a country: Peru. Its capital?", "yes"),
        ('"Peru" has which "capital"', '"Peru" has which "capital"', "yes"),
        ("Paraphrase: Name the capital of Peru.", "Name the capital of Peru.", "no"),
        ("The capital of Peru is Lima.", "The capital of Peru is Lima.", "no"),
    ],
)
def test_a_rewrite_loses_the_writers_chatter_and_may_not_give_the_answer(written, kept, use):
    workload = ek.Workload("capitals", cases=[{"input": "Name the capital of Peru.", "expected": "Lima"}])
    [row] = ek.probes.paraphrase(workload, ek.App(lambda case: written), "draft.csv").to_frame().itertuples()
    assert (row.input, row.use) == (kept, use)
