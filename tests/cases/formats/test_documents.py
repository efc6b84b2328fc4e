import json
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import evalkit as ek
from tests.support.cases import pairs, write

RECORDS = [{"input": "Zoë\u2028?", "expected": "0042"}, {"input": "b", "expected": "NA"}]
FRAME = pd.DataFrame(RECORDS)
SHAPES = {
    "list.json": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"version": 1, "authors": [{"name": "A"}], "data": {"items": RECORDS}}),
    "with prompt.json": json.dumps({"prompt": "Be brief", "cases": RECORDS}),
    "lines.jsonl": "\r\n\r\n".join(json.dumps(record, ensure_ascii=False) for record in RECORDS),
    "lines.json": "\n".join(json.dumps(record, indent=1) for record in RECORDS),
    "list.jsonl": json.dumps(RECORDS),
    "lines.txt": "\n".join(map(json.dumps, RECORDS)),
    "fenced.json": f"```json\n{json.dumps(RECORDS)}\n```",
    "spelling.json": json.dumps([RECORDS[0], {}, {"Input ": "b", "EXPECTED": "NA"}]),
    "nested.json": json.dumps([{"vars": {"question": r["input"]}, "key": {"answer": r["expected"]}} for r in RECORDS]),
    "columns.json": json.dumps(FRAME.to_dict("list")),
    **{f"pandas {orient}.json": FRAME.to_json(orient=orient) for orient in ("columns", "index", "split", "table")},
    "list.yaml": '# Mine\n- input: "Zoë\\L?"\n  expected: 0042\n- {input: b, expected: NA}\n',
    "wrapped.yml": f"cases: {json.dumps(RECORDS)}\n",
}


@pytest.mark.parametrize("name", SHAPES)
def test_each_shape_gives_the_same_cases(name):
    assert pairs(ek.load_cases(write(name, SHAPES[name], "utf-8-sig"))) == [("Zoë\u2028?", "0042"), ("b", "NA")]


def test_json_keeps_its_types():
    values = [0, False, 1, 2.5, "2026-01-02", "true", {"n": None}, ["a", 1]]
    path = write("a.jsonl", "\n".join(json.dumps({"input": n, "expected": v}) for n, v in enumerate(values)))
    assert json.dumps(pairs(ek.load_cases(path))) == json.dumps([(str(n), v) for n, v in enumerate(values)])


def test_yaml_keeps_text_as_typed_and_follows_merges():
    text = "- &base {input: a, expected: no, v: 1.10, t: 12:30, d: 2026-01-02, n: 3, b: true}\n- {<<: *base, input: b}"
    case = ek.load_cases(write("a.yaml", text))[1]
    assert (case.input, case.expected) == ("b", "no")
    assert case.fields == {"v": "1.10", "t": "12:30", "d": "2026-01-02", "n": 3, "b": True}


def test_one_record_with_messages_is_one_case():
    messages = [{"role": "user", "content": "Hi"}]
    assert pairs(ek.load_cases(write("a.jsonl", json.dumps({"messages": messages, "ideal": "x"})))) == [(messages, "x")]


def test_several_lists_need_a_choice():
    path = write("a.json", json.dumps({"train": RECORDS, "test": RECORDS[1:]}))
    with pytest.raises(ek.EvalkitError, match="'train' and 'test'"):
        ek.load_cases(path)
    assert len(ek.load_cases(path, sheet="test")) == 1


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))
BROKEN = [
    ("a.jsonl", '{"input": "a"}\n\n{"input": "b"\n{"input": "c"}', "line 3 is not valid JSON"),
    ("a.jsonl", '{"input": "a"\n{"input": "c"}', "line 1 is not valid JSON"),
    ("a.json", '[\n{"input": "a"},\n{"input": "b",}\n]', "line 3 is not valid JSON: a comma follows"),
    ("a.jsonl", '// Mine\n{"input": "a"}', "can't hold comments"),
    ("a.json", "[{'input': 'a'}]", "straight double quotes"),
    ("a.yaml", "- id:\u00a01\n  input: a\n", "no-break space"),
    ("a.jsonl", '{"input": "a"}\n{"input": "a", "input": "b"}', "line 2: the key 'input' appears twice"),
    ("a.jsonl", '{"input": "a"}\n{"expected": "b"}', "line 2: the input"),
    ("a.json", '[{"input": "a", "Input": "b"}]', "both 'input' and 'Input'"),
    ("a.json", '["a", "b"]', "item 1 is 'a'"),
    ("a.json", "[]", "holds no cases"),
    ("a.json", "3", "holds no list"),
    ("a.json", "[" * 100_000, "nested too deeply"),
    ("a.json", '[{"input": "a", "x": ' + "[" * 60 + "]" * 60 + "}]", "limit is 50 levels"),
    ("a.yaml", "- input: a\n  expected: b: c\n", "line 2 is not valid YAML"),
    ("a.yaml", "- input: a\n  input: b\n", "line 2: 'input' appears twice"),
    ("a.yaml", "- input: {{ name }}\n", "needs quotes"),
    ("a.yaml", "&loop [*loop]", "nested too deeply"),
    ("a.yaml", BOMB, "aliases"),
    ("a.parquet", "PAR1 and nothing", "damaged"),
    ("a.docx", "words", "does not read .docx"),
]


@pytest.mark.parametrize(("name", "text", "said"), BROKEN, ids=[said for *_, said in BROKEN])
def test_a_broken_document_gets_its_line_and_a_fix(name, text, said):
    with pytest.raises(ek.EvalkitError, match=said):
        ek.load_cases(write(name, text))


def test_a_frame_and_its_parquet_file_give_plain_values():
    frame = pd.DataFrame(
        {
            "id": ["x", "y"],
            "input": ["a", "b"],
            "expected": [7, None],
            "when": pd.to_datetime([date(2026, 3, 2), None]),
            "price": [Decimal("1.10"), None],
            "share": np.array([0.5, 2], dtype="float32"),
            "choices": [np.array(["p", "q"]), None],
        }
    ).set_index("id")
    frame.to_parquet("a.parquet")
    for cases in (ek.load_cases(frame), ek.load_cases("a.parquet")):
        assert json.dumps([[case.id, case.expected, case.choices, case.fields] for case in cases]) == json.dumps(
            [
                ["x", 7, ["p", "q"], {"when": "2026-03-02", "price": "1.10", "share": 0.5}],
                ["y", None, None, {"when": None, "price": None, "share": 2.0}],
            ]
        )


def test_a_frame_with_a_repeated_header_is_refused():
    with pytest.raises(ek.EvalkitError, match="columns 1 and 2"):
        ek.load_cases(pd.DataFrame([["a", "b"]], columns=["input", "input"]))
