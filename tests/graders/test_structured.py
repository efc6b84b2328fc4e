"""What a schema allows, a grader reads beyond doubt. And expected cells that may not mean what they seem."""

import json

import jsonschema
import pytest

import evalkit as ek
from evalkit.graders import Choice, Exact, Fields, Label, Number
from evalkit.graders.structured import response_format

INVOICE = {"id": "0417", "total": "86.50", "paid": "true", "note": None, "lines": [{"qty": 2, "what": "pen"}]}
GIVEN = INVOICE | {"total": 86.5, "paid": True}


def cases(*expected, choices=None):
    return [ek.Case(str(place), "Which?", one, choices) for place, one in enumerate(expected)]


@pytest.mark.parametrize(
    ("grader", "among", "allowed", "refused"),
    [
        (Label(), cases("not sure", 'say "no"', "a, b"), {"answer": "not sure"}, {"answer": "sales"}),
        (Label(), cases('say "no"', "no"), {"answer": 'say "no"'}, {"answer": ["no"]}),
        (Label(), cases("A or B", "A", "B"), {"answer": "A or B"}, {}),
        (Label(all_of=True), cases("no, tax", "yes"), {"answer": ["tax", "no"]}, {"answer": "tax"}),
        (Choice(), cases("A", choices=["oak", "elm"]), {"answer": "A"}, {"answer": "C"}),
        (Choice(all_of=True), cases("A, B", choices=["oak", "elm"]), {"answer": ["A", "B"]}, {"answer": ["C"]}),
        (Fields(), cases(INVOICE, {"note": "late"}), GIVEN, GIVEN | {"id": 417}),
        (Fields(all_of=True), cases([{"n": 1}, {"n": 2}]), {"items": [{"n": 2}, {"n": 1}]}, {"n": 1}),
        (Fields(schema={"required": ["n"]}), cases({"n": 1}), {"n": 1}, {}),
    ],
)
def test_a_reply_that_fits_the_schema_is_read_as_sure(grader, among, allowed, refused):
    schema = response_format(grader, among)["json_schema"]["schema"]
    validator = jsonschema.Draft202012Validator(schema)
    assert (validator.is_valid(allowed), validator.is_valid(refused)) == (True, False)
    grade = grader.for_cases(among)(ek.Reply(json.dumps(allowed)), among[0])
    assert (grade.passed, grade.unsure) == (True, False)


def test_the_schema_gives_no_expected_field_away():
    assert "0417" not in json.dumps(response_format(Fields(), cases(INVOICE)))


@pytest.mark.parametrize("grader", [Number(), Choice(), Fields()])
def test_there_is_none_where_nothing_says_what_is_allowed(grader):
    assert response_format(grader, cases("B")) is None


def noticed(grader, *cells):
    loaded = ek.load_cases([{"input": f"Question {place}", "expected": cell} for place, cell in enumerate(cells)])
    checked = loaded.check(ek.Workload("w", cases=loaded, graders=[grader]) if grader else None)
    return repr(checked)


@pytest.mark.parametrize(
    ("grader", "cells", "warned"),
    [
        (Number(), ("1,250", "2,375", "4"), True),
        (Number(), ("1.200 €", "3,5"), True),
        (None, ("12,50", "7"), True),
        (Fields(), ({"total": "12,50"},), True),
        (Number(decimal_mark=","), ("1,250", "3,5"), False),
        (Number(), ("1,250", "2,375", "4.50"), False),
        (Number(), ("1,000", "18", "7", "2,125"), False),
        (Exact(), ("3,5",), False),
    ],
)
def test_the_check_notices_decimal_commas(grader, cells, warned):
    assert ("may be written with a decimal comma" in noticed(grader, *cells)) is warned


@pytest.mark.parametrize(
    ("grader", "cells", "asked"),
    [
        (Label(), (["a", "b"], "a"), True),
        (Label(), ("a, b", "a", "b"), True),
        (None, (["a", "b"], "a"), True),
        (Label(all_of=True), (["a", "b"], "a"), False),
        (Label(), ("tax, other", "billing"), False),
        (Exact(), (["NYC", "New York"],), False),
    ],
)
def test_the_check_asks_whether_a_list_means_any_of(grader, cells, asked):
    assert ("all_of=True" in noticed(grader, *cells)) is asked
