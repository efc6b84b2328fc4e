import json

import pytest

import evalkit as ek
from evalkit.graders import Fields
from evalkit.graders.grading import prepare_graders

CENT = {"type": "amount", "tolerance": 0.01}


def grade(reply, expected, types=None, **options):
    text = reply if isinstance(reply, str) else json.dumps(reply)
    return Fields(types, **options)(ek.Reply(text), ek.Case("1", "Read it.", expected))


@pytest.mark.parametrize(
    ("got", "wanted", "kind", "same"),
    [
        ("5", 5, None, True),
        (5, "5", None, True),
        ("1,200.50", 1200.5, None, True),
        (True, 1, None, False),
        (1, True, None, False),
        (0, False, None, False),
        (True, "TRUE", None, True),
        (None, 0, None, False),
        (None, None, None, True),
        ("", None, None, False),
        (417, "00417", None, False),
        ("1.1", "1.10", None, False),
        ("5 or 6", 5, None, False),
        ([5], 5, None, False),
        (["b", "a"], ["a", "b"], None, False),
        (["a", "b"], '["a", "b"]', None, True),
        ({"n": "5", "extra": 1}, {"n": 5}, None, True),
        (5.0, "5", "text", False),
        ("de89 3704 0044", "DE8937040044", "id", True),
        ("417", "00417", "id", False),
        (417, "417", "id", True),
        ("€1,200.00", "1200", "amount", True),
        ("(45.50)", -45.5, "amount", True),
        ("45.50", -45.5, "amount", False),
        (True, 1, "amount", False),
        (10.01, 10, CENT, True),
        (10.011, 10, CENT, False),
        ("3rd March 2026", "2026-03-03", "date", True),
        ("Tue, Mar 3, 2026", "2026-03-03", "date", True),
        ("3. März 2026", "2026-03-03", "date", True),
        ("martes, 7 de abril de 2026", "2026-04-07", "date", True),
        ("2026年4月7日", "2026-04-07", "date", True),
        ("07.04.2026", "2026-04-07", "date", True),
        ("31/03/26", "2026-03-31", "date", True),
        ("2026-03-31T09:00:00Z", "2026-03-31 00:00:00", "date", True),
        ("03/04/2026", "2026-04-03", "date", False),
        ("March 2026", "2026-03-01", "date", False),
        ("2026-02-30", "2026-03-02", "date", False),
        (["b", "a"], ["a", "b"], "unordered", True),
        (["a", "a"], ["a", "b"], "unordered", False),
        (["a", "b", "b"], ["a", "b"], "unordered", False),
    ],
)
def test_values_are_compared_by_type(got, wanted, kind, same):
    assert grade({"x": got}, {"x": wanted}, kind and {"x": kind}).passed is same


def test_an_expected_null_is_not_a_missing_key():
    assert grade({}, {"n": None}).reason == "'n' is missing."


def test_day_first_settles_an_ambiguous_date():
    assert grade({"due": "03/04/2026"}, {"due": "2026-04-03"}, {"due": "date"}, day_first=True).passed
    assert grade({"due": "03/04/2026"}, {"due": "2026-03-04"}, {"due": "date"}, day_first=False).passed


def test_line_items_pair_off_even_where_the_first_fit_is_the_wrong_one():
    types = {"items": "unordered", "items.price": CENT}
    wanted = {"items": [{"price": 10.01}, {"price": 10.00}]}
    assert grade({"items": [{"price": 10.00}, {"price": 10.02}]}, wanted, types).passed
    assert not grade({"items": [{"price": 10.02}, {"price": 10.02}]}, wanted, types).passed


@pytest.mark.parametrize(
    "text",
    [
        'Use {name}: {"n": 5, "note": "x, }"}',
        'For example {"n": 0}. Here it is:\n```json\n{"n": 5}\n```\nUse {} if empty.',
        '```json\n{"n": 4,\n```\nSorry:\n```json\n{"n": 5}\n```',
        '[{"n": 5}]',
        'A 5" nail: {"note": "a \\"}\\" here", "n": 5}',
    ],
)
def test_the_object_is_found(text):
    assert grade(text, {"n": 5}).passed


@pytest.mark.parametrize(
    "text",
    [
        '{"a": {"n": 5}, "b":',
        '{"a": {"n": 5}, oops}',
        "{'a': {\"n\": 5}}",
        '{"n": 5} Actually: {"n": 6',
        '[{"n": 4}, {"n": 5}]',
        '{"n": 5, "m": NaN}',
        "n = 5",
        '{"n": 5, "m": ' + "[" * 5000 + "]" * 5000 + "}",
    ],
    ids=lambda text: text[:30],
)
def test_nothing_is_salvaged(text):
    assert grade(text, {"n": 5}).cause == "no_answer"


@pytest.mark.parametrize(
    ("text", "expected", "kind", "result"),
    [
        ('```json\n{"x": 5}\n```\nWithout tax it is {"x": 4}.', 5, None, "pass"),
        ('```json\n{"x": 4}\n```\nWait, that is wrong: {"x": 5}', 5, None, "unsure fail"),
        ('{"x": 4}\n\n{"x": 5}', 5, None, "unsure pass"),
        ('{"x": 4}\n\n{"x": 3}', 5, None, "fail"),
        ('{"x": "March 2026"}', "2026-03", "date", "pass"),
        ('{"x": "2026-03-04"}', "2026-03", "date", "fail"),
        ('{"x": "4 марта 2026"}', "2026-03-04", "date", "pass"),
        ('{"x": "4 maaliskuuta 2026"}', "2026-03-04", "date", "unsure fail"),
        ('{"x": "03/04/2026"}', "2026-03-04", "date", "unsure fail"),
        ('{"x": "€5"}', "$5", "amount", "fail"),
        ('{"x": "0.5 kg"}', "500 g", "amount", "pass"),
        ('{"x": "1.234,50 €"}', 1234.5, "amount", "unsure fail"),
        ('{"x": "5 tuhatta"}', 5, "amount", "unsure pass"),
    ],
)
def test_doubt_about_the_object_or_a_value(text, expected, kind, result):
    got = grade(text, {"x": expected}, kind and {"x": kind})
    assert f"{'unsure ' * got.unsure}{'pass' if got.passed else 'fail'}" == result


def test_each_field_is_scored():
    result = grade({"a": 1, "b": 9, "c": 3}, '{"a": 1, "b": 2, "c": 3, "d": 4}')
    assert (result.score, result.parts) == (0.5, {"a": True, "b": False, "c": True, "d": False})
    assert result.reason == "'b' is 9, not 2 and 'd' is missing."


def test_any_accepted_object_passes():
    assert grade({"city": "NYC"}, [{"city": "New York"}, {"city": "NYC"}]).passed


@pytest.mark.parametrize("text", ["{'total_due': 5, 'paid': false,}", '{"Total Due": "$5", "paid": false}'])
def test_the_looser_reading_forgives_only_format(text):
    result = grade(text, {"total_due": 5, "paid": False})
    assert (result.passed, result.detail["looser"]) == (False, True)
    assert not grade(text, {"total_due": 6, "paid": False}).detail["looser"]


def test_a_schema_is_checked_with_or_without_expected_values():
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
    assert grade({"n": 5}, None, schema=schema).passed
    result = grade({"n": "5"}, {"n": 5}, schema=schema)
    assert result.parts == {"n": True, "(schema)": False}
    assert "$.n" in result.reason


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"types": {"due": "dat"}}, "Did you mean 'date'"),
        ({"types": {"due": {"type": "date", "tolerance": 1}}}, "not understood"),
        ({"schema": {"type": "objet"}}, "no JSON Schema"),
        ({"schema": {"$ref": "other.json"}}, "another file"),
    ],
)
def test_bad_options_are_refused(options, advice):
    with pytest.raises(ek.EvalkitError, match=advice):
        Fields(**options)


@pytest.mark.parametrize(
    ("expected", "types", "advice"),
    [
        ("Northwind", None, "no JSON object"),
        ({}, None, "no JSON object"),
        ({"total": "tbd"}, {"total": "amount"}, "no amount in 'total'"),
        ({"due": "03/04/2026"}, {"due": "date"}, "day_first"),
        ({"total": 5}, {"totl": "amount"}, "Did you mean 'total'"),
    ],
)
def test_cases_that_cannot_be_graded_are_found_before_the_run(expected, types, advice):
    cases = [ek.Case("1", "Read it.", expected)]
    with pytest.raises(ek.EvalkitError, match=advice):
        prepare_graders([Fields(types)], cases, cases)
