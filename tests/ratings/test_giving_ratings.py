"""The scale, and ratings from functions and from people."""

import math
from decimal import Decimal

import numpy as np
import pytest

import evalkit as ek
from evalkit.scale import scale_from
from tests.support.rated import rated_run
from tests.support.scripted import numbered_cases, scripted_run


def returning(value, **options):
    return rated_run("x", graders=[lambda reply, case: value() if callable(value) else value], **options)


@pytest.mark.parametrize(
    ("scale", "ends", "mark"),
    [
        ((1, 5), (1, 5), 4),
        ([0, 10.0], (0, 10), 8),
        (range(1, 8), (1, 7), 6),
        (np.array([-2, 2]), (-2, 2), 1),
        ({5: "Ready", "1": "Useless", 3: None}, (1, 5), 4),
    ],
)
def test_a_scale_is_its_ends_or_its_levels(scale, ends, mark):
    found = scale_from(scale, None)
    assert (found.ends, found.pass_at) == (ends, mark)
    assert scale_from(found.setting(), found.pass_at) == found


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"scale": 5}, "two ends"),
        ({"scale": "1-5"}, "two ends"),
        ({"scale": (1, 4.5)}, "whole numbers"),
        ({"scale": (1, 3, 5)}, "two ends"),
        ({"scale": (5, 1)}, "from its worst rating up"),
        ({"scale": {"bad": 1, "good": 5}}, "can't have the level"),
        ({"scale": {5: "Good"}}, "its lowest and its highest"),
        ({"scale": (1, 5), "pass_at": 6}, "above 1 and at most 5"),
        ({"scale": (1, 5), "pass_at": 0.8}, "above 1 and at most 5"),
        ({"pass_at": 4}, "needs a scale"),
        ({"criteria": [ek.Criterion(min_rating=4)]}, "has no scale"),
        ({"scale": (1, 5), "criteria": [ek.Criterion(min_rating=0.8)]}, "runs from 1 to 5"),
    ],
)
def test_a_scale_that_makes_no_sense_is_refused_at_once(options, said):
    with pytest.raises(ek.EvalkitError, match=said):
        ek.Workload("quiz", cases=numbered_cases(1), **options)


@pytest.mark.parametrize(
    ("value", "outcome", "rating"),
    [
        (4, "pass", 4),
        (1, "fail", 1),
        (np.float32(3.5), "fail", 3.5),
        (Decimal("4.5"), "pass", 4.5),
        (ek.Grade(rating=5, reason="Clear."), "pass", 5),
        (ek.Grade(True, rating=2), "fail", 2),
        (ek.Grade(False, rating=5), "fail", 5),
        (True, "pass", None),
        (7, "ungraded", None),
        (0, "ungraded", None),
        (math.nan, "ungraded", None),
        ("4", "ungraded", None),
        (ek.Grade(True, rating=5.5), "ungraded", None),
    ],
)
def test_what_a_function_may_return(value, outcome, rating):
    row = returning(value).results.iloc[0]
    assert (row["outcome"], None if math.isnan(row["rating"]) else row["rating"]) == (outcome, rating)
    assert row["reason"]
    if outcome != "ungraded":
        assert (row["score"], row["cause"] == "wrong") == (outcome == "pass", outcome == "fail")


@pytest.mark.parametrize("value", [4, ek.Grade(rating=4), lambda: ek.Grade(score=4), lambda: ek.Grade(True, score=4)])
def test_a_rating_without_a_scale_says_what_is_needed(value):
    results = returning(value, scale=None, pass_at=None).results
    assert results["outcome"][0] == "ungraded"
    assert "scale" in results["reason"][0]
    assert "rating" not in results


def test_a_missing_rating_counts_as_the_lowest():
    run = rated_run("55e7x4")
    assert run.results["outcome"].tolist() == ["pass", "pass", "error", "ungraded", "ungraded", "pass"]
    assert run.score.rating.value == pytest.approx((5 + 5 + 4 + 3 * 1) / 6)
    assert run.record["score"]["rating"]["missing"] == 3
    assert run.record["score"]["rating"]["spread"] == {"1": 0, "2": 0, "3": 0, "4": 1, "5": 2}


def test_there_is_no_mean_without_a_scale_or_with_nothing_that_rates():
    assert scripted_run("10").score.rating is None
    assert scripted_run("10", scale=(1, 5)).score.rating is None
    assert rated_run("ee", "down").score.rating is None


def test_the_lowest_of_several_graders_counts_and_a_broken_one_leaves_none():
    def generous(reply, case):
        return 5

    def strict(reply, case):
        return int(reply.text)

    assert rated_run("3x", graders=[generous, strict]).results["rating"].fillna(0).tolist() == [3, 0]


def test_the_cases_own_column_keeps_its_name():
    results = rated_run("45", cases=numbered_cases(2, rating=["PG", "R"])).results
    assert (results["rating"].tolist(), results["grade_rating"].tolist()) == (["PG", "R"], [4, 5])


def test_another_pass_mark_is_another_run_and_a_regrade_keeps_the_scale():
    strict, lenient = rated_run("34"), rated_run("34", pass_at=3)
    assert strict.record["id"] != lenient.record["id"]
    assert (strict.score.passed, lenient.score.passed) == (1, 2)
    again = ek.load_run(lenient.path).regrade([lambda reply, case: 3])
    assert (again.score.passed, again.score.rating.value) == (2, 3)
    assert "No pass or fail differs" in repr(again)
    assert "1 rating changed" in repr(again)


def test_a_person_rates_in_place_of_the_grader():
    run = rated_run("25")
    run.mark("c1", rating=4, by="Ana")
    run.mark("c2", rating=4, by="Ana")
    assert (run.score.passed, run.results["rating"].tolist()) == (2, [4, 4])
    run.review(by="Ben").mark("c1", rating=5)
    run.mark("c2", rating=5, by="Ana")
    assert ek.load_run(run.path).results["rating"].tolist() == [4.5, 5]
    run.mark("c2", rating=1, by="Ana")
    run.mark("c2", None, by="Ana")
    assert (run.score.passed, run.results["rating"][1]) == (2, 5)


def test_ratings_on_both_sides_of_the_mark_are_a_dispute():
    run = rated_run("2")
    run.mark("c1", rating=5, by="Ana")
    run.mark("c1", rating=3, by="Ben")
    assert run.results["rating"][0] == 2
    run.review(by="Ana").settle("c1", rating=4)
    assert (run.score.passed, run.results["rating"][0]) == (1, 4)


def test_people_alone_give_a_mean_once_all_is_rated():
    run = rated_run("ab", graders=[])
    run.mark("c1", rating=5)
    assert run.score.rating is None
    run.mark("c2", rating=2)
    assert (run.score.value, run.score.rating.value) == (0.5, 3.5)


def test_peoples_ratings_follow_the_pass_mark_but_not_another_scale():
    rated_run("5").mark("c1", rating=3)
    lenient, longer = rated_run("5", pass_at=3), rated_run("5", scale=(1, 10), pass_at=3)
    assert (lenient.score.passed, lenient.score.rating.value) == (1, 3)
    assert (longer.score.passed, longer.score.rating.value) == (0, 5)


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"rating": 6}, "from 1 to 5"),
        ({"rating": True}, "from 1 to 5"),
        ({"passed": True, "rating": 2}, "is a fail"),
        ({"passed": 4}, "rating=4"),
        ({}, "Give your grade"),
    ],
)
def test_a_mark_that_makes_no_sense_saves_nothing(given, said):
    run = rated_run("5")
    with pytest.raises(ek.EvalkitError, match=said):
        run.mark("c1", **given)
    assert not (run.path.parent / "reviews.jsonl").exists()


def test_a_run_without_a_scale_takes_no_rating():
    with pytest.raises(ek.EvalkitError, match="no scale"):
        scripted_run("1").mark("c1", rating=4)


@pytest.mark.parametrize(("least", "status"), [(3.5, "met"), (4.4, "met on these cases"), (4.6, "missed")])
def test_a_criterion_on_the_mean(least, status):
    [criterion] = rated_run("45" * 10, criteria=[ek.Criterion(min_rating=least)]).record["criteria"]
    assert (criterion["status"], criterion["description"]) == (status, f"The mean rating is at least {least}")
    assert "4.50" in criterion["sentence"]
