import json

from evalkit.json_schema import PUBLISHED, record_schema


def test_the_published_schema_is_the_one_that_the_types_give():
    assert json.loads(PUBLISHED.read_bytes()) == record_schema(), "Run: python -m evalkit.json_schema"
