"""Whatever a case file holds, it gives cases with distinct ids or an EvalkitError."""

import json
import random
from pathlib import Path

import evalkit as ek
from tests.support.fuzzing import examples

HEADERS = [
    *("input", "Question ", "prompt", "text", "expected", "Answer", "gold", "label", "id", "ID", "A", "B", "C"),
    *("choices", "tags", "holdout", "role", "conversation id", "message", "turn", "image", "expected.total", "", "é"),
]
CELLS = [
    *("", " ", "0", "007", "1.10", "yes", "no", "NA", "user", "assistant", "a,b", "a;b", '"', '""', "=1+1", "#REF!"),
    *(
        "[]",
        '["a", "b"]',
        '[{"role": "user"}]',
        "{",
        '{"a": 1}',
        "x.png",
        "../x.txt",
        "2026-03-02",
        "\n",
        "\t",
        "京",
        "\0",
    ),
]
VALUES = [
    *CELLS,
    None,
    True,
    0,
    1.5,
    10**30,
    [],
    {},
    ["a", 1],
    [[]],
    {"a": {"b": []}},
    [{"role": "user", "content": 1}],
]


def delimited(chance):
    width, gap = chance.randint(1, 5), chance.choice(",;\t|")
    rows = [chance.choices(CELLS, k=chance.randint(0, 2)) for _ in range(chance.randint(0, 2))]
    rows += [chance.sample(HEADERS, width)]
    rows += [chance.choices(CELLS, k=width + (chance.random() < 0.1)) for _ in range(chance.randint(0, 5))]
    quote = (lambda cell: '"{}"'.format(cell.replace('"', '""'))) if chance.random() < 0.6 else str
    text = chance.choice(["\n", "\r\n", "\r"]).join(gap.join(map(quote, row)) for row in rows)
    return "csv", text.encode(chance.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]), "replace")


def structured(chance):
    headers = chance.sample(HEADERS, chance.randint(1, 4))
    rows = [{header: chance.choice(VALUES) for header in headers} for _ in range(chance.randint(0, 4))]
    suffix = chance.choice(["json", "jsonl", "yaml"])
    document = chance.choice([rows, {"data": rows}, {"a": rows, "b": chance.choice(VALUES)}])
    return suffix, ("\n".join(map(json.dumps, rows)) if suffix == "jsonl" else json.dumps(document)).encode()


def test_any_case_file_loads_or_is_refused_plainly():
    loaded = refused = 0
    for seed in range(examples(600)):
        chance = random.Random(seed)
        suffix, content = chance.choice([delimited, structured])(chance)
        path = Path(f"cases.{suffix}")
        path.write_bytes(content[: chance.randint(0, len(content))] if chance.random() < 0.1 else content)
        try:
            cases = ek.load_cases(path)
            assert len({case.id for case in cases}) == len(cases.to_frame()), seed
            assert repr(cases.check())
            loaded += 1
        except ek.EvalkitError:
            refused += 1
    assert min(loaded, refused) > 10
