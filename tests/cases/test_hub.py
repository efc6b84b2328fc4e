"""The real `datasets` library, against folders and a loopback hub."""

import gzip
import json
import os
import subprocess
import sys

import pytest

import evalkit as ek
from evalkit.files import jsonl_bytes
from evalkit.placeholders import fill
from tests.support.cases import pairs, png, write
from tests.support.hub import Hub

CARD = """---
configs:
- config_name: moods
  data_files: [{split: train, path: moods/train.jsonl}, {split: test, path: moods/test.jsonl}]
- config_name: codes
  data_files: [{split: test, path: codes/test.jsonl}]
dataset_info:
- config_name: moods
  features:
  - {name: text, dtype: string}
  - {name: label, dtype: {class_label: {names: {'0': sad, '1': glad}}}}
- config_name: codes
---
"""
FILES = {
    "README.md": CARD.encode(),
    "moods/train.jsonl": jsonl_bytes([{"text": "Training", "label": 0}]),
    "moods/test.jsonl": jsonl_bytes([{"text": "Hooray", "label": 1}, {"text": "Unlabelled", "label": -1}]),
    "codes/test.jsonl": jsonl_bytes([{"q": {"stem": "Code?"}, "answers": {"text": ["a", "b"]}}]),
}
# The library reads its address and its cache folder on import, so each session with a hub is a process.
SESSION = """
import json, sys
import evalkit as ek
from evalkit.api.cases import case_set
from evalkit.cases.caseset import describe_cases
results = []
for source, options in json.load(sys.stdin):
    try:
        cases = ek.load_cases(source, **options)
        described = describe_cases(case_set(cases))
        results.append({"cases": [[c.input, c.expected] for c in cases], "shown": repr(cases), **described})
    except ek.EvalkitError as error:
        results.append(str(error))
print(json.dumps(results))
"""


def session(hub, home, *loads):
    ours = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    ours |= {
        "HF_ENDPOINT": hub.url,
        "HF_HOME": str(home),
        "NO_PROXY": "127.0.0.1",
        "HF_HUB_DISABLE_TELEMETRY": "1",
    }
    done = subprocess.run(
        [sys.executable, "-c", SESSION], input=json.dumps(loads), env=ours, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "Retrying" not in done.stderr
    return json.loads(done.stdout)


@pytest.fixture
def datasets(tmp_path, monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    return datasets


@pytest.mark.slow
def test_a_hub_data_set_online_and_then_offline(tmp_path):
    moods = {"subset": "moods"}
    with Hub() as hub:
        first = hub.publish("team/set", FILES)
        latest = hub.publish("team/set", FILES | {"moods/test.jsonl": jsonl_bytes([{"text": "Newer", "label": 0}])})
        hub.publish("team/gated", FILES)
        hub.gated.add("team/gated")
        shards = {f"test-{n}.jsonl": jsonl_bytes({"text": f"{n}/{row}"} for row in range(2_000)) for n in range(30)}
        hub.publish("team/big", shards)
        hub.publish("team/csv", {"test.csv": b"question,answer\nCode?,0042\nPlace?,NA\n"})
        pinned, newest, csv, drawn, again, *errors = session(
            hub,
            tmp_path / "home",
            ("hf://team/set", moods | {"revision": first}),
            ("hf://team/set", moods),
            ("hf://team/csv", {}),
            *[("hf://team/big", {"take": 20, "seed": 1})] * 2,
            ("hf://team/set", {}),
            ("hf://team/set", {"subset": "mods"}),
            ("hf://team/set", moods | {"split": "tset"}),
            ("hf://team/set", moods | {"revision": "v9"}),
            ("hf://team/missing", {}),
            ("hf://team/gated", moods),
            ("hf://team", {}),
        )
        fetched = {path for method, path in hub.requests if method == "GET" and "/big/resolve" in path}
    cached, stale, absent = session(
        hub,
        tmp_path / "home",
        ("hf://team/set", moods),
        ("hf://team/set", moods | {"revision": "0" * 40}),
        ("hf://team/other", {}),
    )
    assert pinned["cases"] == [["Hooray", "glad"], ["Unlabelled", None]]
    assert (pinned["source"], pinned["subset"], pinned["selection"]["hub"]["commit"]) == (
        "hf://team/set",
        "moods/test",
        first,
    )
    assert (newest["cases"], newest["selection"]["hub"]["commit"]) == ([["Newer", "sad"]], latest)
    assert csv["cases"] == [["Code?", "0042"], ["Place?", "NA"]]
    assert (drawn["count"], drawn["version"]) == (20, again["version"])
    assert 0 < len(fetched) < len(shards)
    said = [
        "several subsets: moods and codes",
        "Did you mean 'moods'",
        "Did you mean 'test'",
        "no such revision",
        "not found",
        "is gated",
        "hf://owner/name",
    ]
    assert [(words, error) for words, error in zip(said, errors, strict=True) if words not in error] == []
    assert (cached["version"], "downloaded earlier" in cached["shown"]) == (newest["version"], True)
    assert "not revision" in stale
    assert "offline" in absent


def test_a_folder_with_subsets_and_nested_columns(datasets):
    for name, content in FILES.items():
        write(f"set/{name}", content)
    assert pairs(ek.load_cases("set", subset="moods", split="train")) == [("Training", "sad")]
    nested = ek.load_cases("set", subset="codes", columns={"input": "q.stem", "expected": "answers.text"})
    assert pairs(nested) == [("Code?", ["a", "b"])]


def test_cases_go_to_a_dataset_and_back(datasets):
    write("1.png", png())
    rows = [{"input": "Total?", "expected": ["1"], "scan": "1.png", "tags": "a"}, {"input": "Other", "expected": "2"}]
    cases = ek.load_cases(rows)
    data = cases.to_dataset()
    assert data[0]["scan"].size == (4, 4)
    back = ek.load_cases(data)
    assert [(case.id, case.expected, case.fields["tags"]) for case in back] == [
        (cases[0].id, ["1"], ["a"]),
        (cases[1].id, "2", []),
    ]
    assert back[0].files["scan"].content == png()
    assert len(ek.load_cases(datasets.DatasetDict(test=data), take=1)) == 1


def test_hub_options_are_refused_for_a_file():
    with pytest.raises(ek.EvalkitError, match="for Hugging Face data sets"):
        ek.load_cases(write("a.csv", "input\na\n"), split="test")


def outcomes(workload, replies):
    answers = iter(replies)
    run = ek.run(workload, ek.App(lambda _: next(answers)), concurrency=1)
    return list(run.results.outcome)


def test_ready_benchmarks_map_their_columns_and_grade(datasets):
    def ready(name, rows, **features):
        data = datasets.Dataset.from_list(rows)
        for column, feature in features.items():
            data = data.cast_column(column, feature)
        return ek.Workload.benchmark(name, source=data)

    gsm8k = ready("GSM8K", [{"question": q, "answer": "3 x 400 = <<3*400=1200>>1200\n#### 1,200"} for q in "ab"])
    assert outcomes(gsm8k, ["The answer is $1200.", "The answer is 400."]) == ["pass", "fail"]
    rows = [{"question": q, "subject": "maths", "choices": ["2", "1", "0", "3"], "answer": 1} for q in "ab"]
    for mmlu in (ready("mmlu", rows), ready("mmlu", rows, answer=datasets.ClassLabel(names=list("ABCD")))):
        assert outcomes(mmlu, ["B", "A"]) == ["pass", "fail"]
    arc = ready(
        "arc",
        [{"id": "x", "question": "Sky?", "choices": {"text": ["red", "blue"], "label": ["1", "2"]}, "answerKey": "2"}],
    )
    assert (arc.cases[0].expected, "B. blue" in fill(arc.prompt, arc.cases[0])) == ("B", True)
    targets = ["(A)", "(B)", "Up, Down"]
    bbh = ready(
        "BIG-Bench Hard", [{"input": f"{n}?\nOptions:\n(A) Up\n(B) Down", "target": t} for n, t in enumerate(targets)]
    )
    assert outcomes(bbh, ["So the answer is (A).", "So the answer is (A).", "The answer is Up, Down"]) == [
        "pass",
        "fail",
        "pass",
    ]
    with pytest.raises(ek.EvalkitError, match="not laid out like hf://openai/gsm8k"):
        ready("gsm8k", [{"text": "a"}])
    with pytest.raises(ek.EvalkitError, match="Did you mean 'mmlu'"):
        ek.Workload.benchmark("mlu")


@pytest.mark.parametrize(
    ("task", "published"),
    [("date_understanding", 218), ("sports_understanding", 244), ("multistep_arithmetic_two", 119)],
)
def test_the_bbh_mapping_gives_the_published_scores(datasets, reference, task, published):
    outputs = json.loads((reference / f"bbh/{task}.cot.json").read_text("utf-8"))["outputs"]
    rows = [row | {"input": row["input"].rpartition("\nQ: ")[2]} for row in outputs]
    workload = ek.Workload.benchmark("bbh", source=datasets.Dataset.from_list(rows))
    assert ek.run(workload, ek.Recorded("prediction")).score.passed == published


def test_the_humaneval_mapping_reads_the_real_rows(datasets, reference):
    rows = map(json.loads, gzip.decompress((reference / "humaneval/HumanEval.jsonl.gz").read_bytes()).splitlines())
    workload = ek.Workload.benchmark("humaneval", n=2, source=datasets.Dataset.from_list(list(rows)))
    assert workload.cases[0].id.startswith("HumanEval/")
    workload.graders = [ek.graders.Code(allow_unsandboxed=True)]
    first = workload.cases[0]
    assert outcomes(workload, [f"```python\n{first.input}{first.fields['canonical_solution']}```", "pass"]) == [
        "pass",
        "fail",
    ]
