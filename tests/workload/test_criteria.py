import json

import numpy as np
import pytest

import evalkit as ek
from evalkit.workload.criteria import (
    cases_covered,
    check_criteria,
    criterion_from_settings,
    criterion_settings,
    describe_criterion,
    failure_cost,
)

CASES = [
    ek.Case("1", "a", "billing", fields={"Language": "de", "tier": 1.0, "tags": ["vip", "new"], "loss": "$1,200.50"}),
    ek.Case("2", "b", "billing", fields={"Language": " EN", "tier": "2", "tags": [], "loss": 0}),
    ek.Case("3", "c", "sales", fields={"Language": None, "tier": 2, "tags": ["new"], "loss": "a lot"}),
]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"min_pass_rate": 0.925, "where": {"tier": [1, 2]}}, "At least 92.5% pass where tier is 1 or 2"),
        ({"must_pass": ["1", "2"]}, "Cases 1 and 2 pass"),
        ({"max_failures": 0, "where": {"severity": "high"}}, "No case fails where severity is high"),
        ({"max_failure_cost": 1500, "column": "loss"}, "Failures add up to at most 1,500 in loss"),
        ({"max_cost_per_pass": 0.002}, "A pass costs at most $0.0020"),
        ({"max_latency_s": 2.5, "percentile": 50}, "50% of calls are answered within 2.5 s"),
        ({"max_error_rate": 0}, "At most 0% of calls end in an error"),
    ],
)
def test_each_kind_reads_plainly_and_survives_a_file(settings, words):
    criterion = criterion_from_settings(settings)
    assert describe_criterion(criterion) == words
    assert json.loads(json.dumps(criterion_settings(criterion))) == settings


def test_loose_values_are_made_plain():
    assert criterion_settings(ek.Criterion(must_pass=7)) == {"must_pass": ["7"]}
    loose = ek.Criterion(max_failures=np.int64(2), where={"tier": {np.int64(2)}})
    assert json.dumps(criterion_settings(loose)) == '{"max_failures": 2, "where": {"tier": "2"}}'


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({}, "needs a limit"),
        ({"min_pass_rate": 90}, "0.9 for 90%"),
        ({"min_pass_rate": "90%"}, "0.9 for 90%"),
        ({"min_pass_rate": True}, "share"),
        ({"max_latency_s": float("nan")}, "from 0 up"),
        ({"max_failures": 0.1}, "use min_pass_rate"),
        ({"min_pass_rate": 0.9, "max_failures": 1}, "a criterion for each"),
        ({"min_passrate": 0.9}, "Did you mean 'min_pass_rate'"),
        ({"max_failure_cost": 5}, "column"),
        ({"min_pass_rate": 0.9, "percentile": 50}, "goes with max_latency_s"),
        ({"must_pass": []}, "one or more cases"),
        ({"must_pass": True}, "one or more cases"),
        ({"must_pass": ["1"], "where": {"tier": 1}}, "max_failures=0"),
        ({"max_failures": 0, "where": "tier"}, "columns and their values"),
        (0.9, "min_pass_rate: 0.9"),
    ],
)
def test_a_mistake_is_explained(settings, advice):
    with pytest.raises(ek.EvalkitError, match=advice):
        criterion_from_settings(settings)


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        ({"language": "en"}, "2"),
        ({"language": ""}, "3"),
        ({"tier": "1"}, "1"),
        ({"tier": 2, "expected": "Billing"}, "2"),
        ({"tags": "new"}, "13"),
    ],
)
def test_a_slice_is_matched_as_a_person_would(where, ids):
    assert [case.id for case in cases_covered(ek.Criterion(max_failures=0, where=where), CASES)] == list(ids)


def test_amounts_are_read_or_left_unknown():
    assert [failure_cost(case, "loss") for case in CASES] == [1200.5, 0, None]
    for unclear in ("1,5", "0,500", "-3", -3, "", None, True):
        assert failure_cost(ek.Case("1", "a", fields={"loss": unclear}), "loss") is None


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"max_failures": 0, "where": {"langauge": "de"}}, "Did you mean 'Language'"),
        ({"max_failures": 0, "where": {"language": ["de", "fr"]}}, "no case has 'fr'"),
        ({"max_failures": 0, "where": {"language": "de", "tier": 2}}, "no case fits all"),
        ({"must_pass": ["1", "9"]}, "no case has the id '9'"),
        ({"max_failure_cost": 5, "column": "loss"}, "no amount for '3'"),
    ],
)
def test_a_criterion_that_does_not_fit_the_cases_is_refused(settings, advice):
    check_criteria([ek.Criterion(max_failure_cost=5, column="loss", where={"expected": "billing"})], CASES)
    with pytest.raises(ek.EvalkitError, match=advice):
        check_criteria([ek.Criterion(**settings)], CASES)
