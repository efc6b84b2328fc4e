import json
import zipfile

import pytest
from jsonschema import Draft202012Validator

from evalkit.json_schema import PUBLISHED, record_schema
from evalkit.schema import Record, ReviewLine
from evalkit.validation import fits, fits_in_outline


def test_the_published_schema_is_the_one_that_the_types_give():
    assert json.loads(PUBLISHED.read_bytes()) == record_schema(), "Run: python -m evalkit.json_schema"


def test_every_released_record_fits_the_published_schema_and_the_types(repository):
    fixtures = repository / "tests" / "fixtures"
    contents = [path.read_bytes() for path in fixtures.rglob("record.json")]
    for path in fixtures.rglob("*.zip"):
        with zipfile.ZipFile(path) as bundle:
            contents.append(bundle.read("record.json"))
    validator = Draft202012Validator(json.loads(PUBLISHED.read_bytes()))
    assert len(contents) > 5
    for record in map(json.loads, contents):
        validator.validate(record)
        assert fits(record, Record)


REVIEW = {"workload": "w", "case_id": "1", "case": "a", "reply": "b", "by": None, "time": "now"}


@pytest.mark.parametrize(
    ("line", "whole", "in_outline"),
    [
        (REVIEW | {"passed": None, "tags": ["a"], "later": 1}, True, True),
        (REVIEW | {"passed": 1}, False, True),
        (REVIEW | {"tags": ["a", 2]}, False, True),
        (REVIEW | {"case_id": 1}, False, False),
        ({"workload": "w"}, False, False),
        ([REVIEW], False, False),
    ],
)
def test_a_value_is_checked_whole_or_only_in_outline(line, whole, in_outline):
    assert (fits(line, ReviewLine), fits_in_outline(line, ReviewLine)) == (whole, in_outline)
