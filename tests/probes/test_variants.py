"""A variant changes what it says it does, and nothing that decides the answer."""

import json

import pytest

import evalkit as ek
from evalkit.api.result import state_of
from evalkit.graders.reading.options import options_of

PLANETS = ["Venus", "Mars", "Saturn", "None of the above"]
LISTED = "Which is red?\nOptions:\n(A) Venus\n(B) Mars\n(C) Saturn\n(D) None of the above\nAnswer with one letter."


def seen_by(probe, rows, **options):
    """The cases of a probe's variants, as the model got them."""
    finding = probe(
        ek.Workload("w", cases=rows, graders=[lambda reply, case: True]), ek.App(lambda case: "A"), **options
    )
    return {name: state_of(run).stored.cases for name, run in finding.runs.items() if name != "original"}


@pytest.mark.parametrize(
    ("row", "form"),
    [
        ({"input": "Which is red?", "choices": PLANETS, "expected": "B"}, "{}"),
        ({"input": "Which is red?", "choices": PLANETS, "expected": "Mars"}, "Mars"),
        ({"input": "Which is red?", "choices": PLANETS, "expected": "B. Mars"}, "{}. Mars"),
        (
            {"input": "Red?", "choices": [f"{a}) {p}" for a, p in zip("ABCD", PLANETS, strict=True)], "expected": "B"},
            "{}",
        ),
        ({"input": LISTED, "expected": "(B)"}, "({})"),
        (
            {
                "input": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": LISTED}],
                "expected": "B",
            },
            "{}",
        ),
    ],
)
def test_the_expected_answer_follows_its_option(row, form):
    cases = seen_by(ek.probes.shuffled_options, [row | {"id": n} for n in range(12)])["options shuffled"]
    letters = set()
    for case in cases:
        texts = options_of(case).texts
        assert (sorted(texts.values()), texts["D"]) == (sorted(PLANETS), "None of the above")
        letter = next(letter for letter, text in texts.items() if text == "Mars")
        assert case.expected == form.format(letter)
        letters.add(letter)
    assert letters == {"A", "B", "C"}


def test_options_that_name_each_other_and_held_out_cases_are_left_alone():
    plain = {"input": "Red?", "choices": PLANETS, "expected": "B"}
    rows = [
        plain | {"id": "a"},
        plain | {"id": "b", "choices": ["x", "y", "A and B"]},
        plain | {"id": "c", "holdout": True},
    ]
    assert [case.id for case in seen_by(ek.probes.shuffled_options, rows)["options shuffled"]] == ["a"]


def test_withholding_keeps_options_that_are_written_in_the_input():
    [case] = seen_by(ek.probes.options_only, [{"input": LISTED, "expected": "(B)"}])["question withheld"]
    assert case.input == LISTED.replace("Which is red?", "(The question is not shown.)")


def test_careless_typing_spares_whatever_the_answer_rests_on():
    kept = [
        "A1742",
        "1,450.00",
        "kim@example.com",
        "`print(total)`",
        "Geneva",
        "京都の天気",
        "(A) some thing\n(B) other thing",
    ]
    row = {"input": "Kindly forward parcel " + " onward ".join(kept[:-1]) + "\n" + kept[-1], "expected": "Geneva"}
    variants = seen_by(ek.probes.typos, [row | {"id": n} for n in range(10)])
    assert list(variants) == ["typos", "capitals", "spacing"]
    for cases in variants.values():
        assert len(cases) == 10
        assert all(case.input != row["input"] and all(part in case.input for part in kept) for case in cases)


def test_a_cases_variant_depends_only_on_the_seed():
    rows = [{"id": n, "input": "Where has the parcel from last Tuesday gone?"} for n in range(6)]

    def typed(rows, seed):
        return {case.id: case.input for case in seen_by(ek.probes.typos, rows, seed=seed)["typos"]}

    assert typed(rows[:2:-1], 0).items() <= typed(rows, 0).items()
    assert typed(rows, 1) != typed(rows, 0)


def test_reference_questions_keep_their_answers_when_shuffled(reference):
    """Each input holds solved examples with options of their own, before the question that counts."""
    outputs = json.loads((reference / "bbh" / "date_understanding.direct.json").read_bytes())["outputs"]
    before = ek.load_cases([{"id": n, "input": o["input"], "expected": o["target"]} for n, o in enumerate(outputs)])
    after = seen_by(ek.probes.shuffled_options, before)["options shuffled"]
    for old, new in zip(before, after, strict=True):
        assert options_of(new).texts[new.expected[1]] == options_of(old).texts[old.expected[1]]
        assert new.input.rpartition("Options:")[0] == old.input.rpartition("Options:")[0]
    assert sum(old.expected != new.expected for old, new in zip(before, after, strict=True)) > 180
