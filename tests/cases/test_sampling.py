from collections import Counter

import pytest

import evalkit as ek
from evalkit.api.cases import case_set
from evalkit.cases.caseset import describe_cases, is_holdout
from evalkit.cases.selection import selection_warnings
from tests.support.cases import write


def export(**sizes):
    return [
        {"input": f"{topic} {n}", "expected": topic, "topic": topic, "language": "en" if n % 2 else "fr"}
        for topic, size in sizes.items()
        for n in range(size)
    ]


def topics(cases):
    return Counter(case.fields["topic"] for case in cases)


@pytest.mark.parametrize(
    ("sizes", "options", "drawn"),
    [
        ({"a": 60, "b": 30, "c": 10}, {}, {"a": 12, "b": 6, "c": 2}),
        ({"a": 197, "b": 2, "c": 1}, {}, {"a": 18, "b": 1, "c": 1}),
        ({"a": 60, "b": 30, "c": 4}, {"equal": True}, {"a": 8, "b": 8, "c": 4}),
    ],
)
def test_a_sample_follows_the_strata(sizes, options, drawn):
    assert topics(ek.load_cases(export(**sizes)).sample(20, by="Topic", **options)) == drawn


def test_a_seed_draws_the_same_cases_in_any_row_order():
    rows = export(a=50, b=50)
    cases = ek.load_cases(rows)
    assert cases.sample(10, seed=1).version == ek.load_cases(rows[::-1]).sample(10, seed=1).version
    assert cases.sample(10, seed=1).version != cases.sample(10, seed=2).version


def test_every_case_is_about_as_likely_to_be_drawn():
    cases = ek.load_cases(export(a=10))
    drawn = Counter(case.id for seed in range(3000) for case in cases.sample(5, seed=seed))
    assert all(1380 < drawn[case.id] < 1620 for case in cases)


def test_the_record_keeps_how_cases_were_chosen():
    cases = ek.load_cases(export(a=60, b=20), about={"period": "March", "labelled_by": "Ana"})
    task_set = describe_cases(case_set(cases.sample(8, by="topic", seed=5, where={"language": "EN"})))
    assert task_set["selection"]["about"] == {"period": "March", "labelled_by": "Ana"}
    assert task_set["selection"]["samples"] == [
        {
            **{"method": "stratified", "n": 8, "from": 40, "seed": 5, "by": ["topic"], "where": {"language": "EN"}},
            "strata": {"a": {"source": 30, "chosen": 6}, "b": {"source": 10, "chosen": 2}},
        }
    ]
    assert selection_warnings(task_set) == []


def test_the_card_warns_when_the_mix_differs_and_labels_come_from_the_whole_set():
    cases = ek.load_cases(export(a=90, b=10, c=2)).sample(10, by="topic", equal=True, where={"topic": ["a", "b"]})
    run = ek.run(ek.Workload("w", cases=cases, graders=["label"]), ek.Recorded("topic"))
    assert "is 50% of these cases but" in repr(run)
    assert run.record["graders"][0]["options"]["labels"] == ["a", "b", "c"]


def test_rows_taken_by_position_are_not_passed_off_as_the_set():
    assert "by position" in selection_warnings(describe_cases(case_set(ek.load_cases(export(a=9))[:3])))[0]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"n": 11}, "Can't draw 11 from 10 cases"),
        ({"n": 0.5}, "whole number"),
        ({"n": 2, "by": "topc"}, "Did you mean 'topic'"),
        ({"n": 2, "where": {"language": "de"}}, "No case has de"),
        ({"n": 2, "equal": True}, "needs a column"),
    ],
)
def test_an_impossible_sample_is_explained(options, said):
    with pytest.raises(ek.EvalkitError, match=said):
        ek.load_cases(export(a=10)).sample(**options)


def test_a_split_is_seeded_and_keeps_groups_together():
    rows = [row | {"doc": at // 2} for at, row in enumerate(export(a=16, b=8))]
    split = ek.load_cases(rows, columns={"group": "doc"}).hold_out(0.25, by="topic", seed=1)
    private = [case for case in split if is_holdout(case)]
    assert topics(private) == {"a": 4, "b": 2}
    assert set(Counter(case.fields["doc"] for case in private).values()) == {2}
    assert (
        split.version == ek.load_cases(rows[::-1], columns={"group": "doc"}).hold_out(0.25, by="topic", seed=1).version
    )
    assert not any(map(is_holdout, split.sample(18)))
    with pytest.raises(ek.EvalkitError, match="held out already"):
        split.hold_out(2)


def lettered():
    return ek.load_cases([{"input": f"Ticket {n}", "topic": ["sales", "legal", None][n % 3]} for n in range(12)])


def test_one_misspelt_value_in_a_filter_is_refused():
    with pytest.raises(ek.EvalkitError, match=r"No case has legl in 'topic'\. Did you mean 'legal'"):
        lettered().sample(2, where={"topic": ["sales", "legl"]})
    assert "where topic is sales or blank" in repr(lettered().sample(2, where={"topic": ["sales", None]}))


def test_the_steps_of_choosing_are_told_in_order():
    said = repr(lettered().sample(10).hold_out(2).sample(4))
    assert said.index("Drew 10 of 12") < said.index("Held out 2 of 10") < said.index("Drew 4 of 8")


@pytest.mark.parametrize("seed", range(4))
def test_copies_that_differ_in_case_or_spacing_are_held_out_together(seed):
    cases = ek.load_cases([{"input": text} for n in range(6) for text in (f"Ticket {n}", f"ticket  {n} ")])
    sides = [case.fields["holdout"] for case in cases.hold_out(0.5, seed=seed)]
    assert sides[::2] == sides[1::2]


def test_splitting_and_saving_can_be_run_again():
    lettered().save("a.csv")
    first, second = (ek.load_cases("a.csv").hold_out(3, seed=1).save() for _ in range(2))
    assert first.version == second.version
    with pytest.raises(ek.EvalkitError, match="held out already"):
        second.hold_out(4, seed=1)


def test_a_saved_sample_says_when_its_file_has_changed():
    assert "has changed" not in repr(lettered().sample(3).save("a.csv"))
    write("a.csv", "input\nAnother export\n")
    assert "now holds 1 case. If they are other cases altogether, delete a.csv.about" in repr(ek.load_cases("a.csv"))
