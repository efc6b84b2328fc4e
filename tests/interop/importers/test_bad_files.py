"""Whatever a file holds, the result is a run that works or an EvalkitError.

EVALKIT_FUZZ_EXAMPLES sets how many altered copies of each log are tried.
"""

import copy
import gzip
import json
import random
from pathlib import Path

import pytest

import evalkit as ek
from evalkit.interop.importers import files as reading
from evalkit.interop.importers import read_foreign
from evalkit.runs.stored import from_files, to_files
from tests.support import peers
from tests.support.evidence import zipped
from tests.support.foreign import (
    STAMP,
    eval_members,
    helm_files,
    inspect_log,
    lm_eval_files,
    save,
    save_all,
    swe_bench_report,
    zstandard_zip,
)
from tests.support.fuzzing import examples

pytestmark = pytest.mark.slow

EXAMPLES = examples(40)
DEEP = json.loads("[" * 300 + "]" * 300)
ODD = [None, True, 0, -1, 0.5, 7, 10**400, 1e308, float("nan"), "", "x", "\ud800", "{{", "http://[", [], {}, DEEP]
ODD += [[None], [[1, 2]], {"id": {}}, [{"role": 1}], "0001-01-01T00:00:00+14:00", "attachment://x", "../../x"]


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("log.json", b"", "not valid JSON"),
        ("log.json", json.dumps(inspect_log()).encode()[:-20], "cut short"),
        ("log.json", b"[" * 100_000, "not valid JSON"),
        ("log.json", b"\0\0\1\2\3", "not UTF-8"),
        ("log.json", b'{"theme": "dark"}', "evalkit can open"),
        ("log.json", json.dumps(inspect_log() | {"samples": None}).encode(), "no samples"),
        ("log.json", json.dumps(swe_bench_report(unresolved=(1,))).encode(), "both resolved and not"),
        ("log.json", b'{"resolved_ids": ["a"]}', "gives no rate"),
        ("log.json", b'{"evaluation_results": [], "model_info": {}}', "ek.Claim"),
        ("results_1.json", json.dumps(lm_eval_files()[f"results_{STAMP}.json"]).encode(), "--log_samples"),
        ("run_spec.json", b"{}", "no scenario_state.json"),
        ("log.eval", zstandard_zip(eval_members(inspect_log()))[:-30], "cut short"),
        ("log.eval", zipped({"notes.txt": b"hello"}), "no header"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_error_names_the_cause(name, content, advice):
    Path(name).write_bytes(content)
    with pytest.raises(ek.EvalkitError, match=advice):
        ek.load_run(name)


@pytest.mark.parametrize(
    ("name", "pack", "advice"),
    [
        ("log.eval", lambda content: zipped({"header.json": content}), "far more than its own size"),
        ("log.eval", lambda content: zstandard_zip({"header.json": content}), "far more than its own size"),
        ("log.eval", lambda content: zstandard_zip({"header.json": content}, declared_size=99), "can't be unpacked"),
        ("log.json.gz", gzip.compress, "far more than its own size"),
    ],
)
def test_a_small_file_that_unpacks_to_a_huge_one_is_refused(name, pack, advice):
    Path(name).write_bytes(pack(b" " * 25_000_000))
    with pytest.raises(ek.EvalkitError, match=advice):
        ek.load_run(name)


def test_a_file_over_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(reading, "MAX_UNPACKED_BYTES", 100)
    with pytest.raises(ek.EvalkitError, match="was not opened"):
        ek.load_run(save("log.json", inspect_log()))


def test_a_few_samples_cannot_claim_millions_of_attempts():
    log = inspect_log()
    log["samples"] = [log["samples"][0] | {"id": number, "epoch": number} for number in range(1, 400)]
    with pytest.raises(ek.EvalkitError, match="far more often"):
        ek.load_run(save("log.json", log))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_log_saved_again_on_windows_reads_the_same(encoding):
    original = ek.load_run(save("a.json", inspect_log()))
    Path("b.JSON").write_text(json.dumps(inspect_log(), indent=1), encoding=encoding, newline="\r\n")
    assert ek.load_run("b.JSON").record["id"] == original.record["id"]


def test_half_a_surrogate_pair_does_not_stop_the_table():
    log = inspect_log()
    log["samples"][0] |= {"id": "a\ud83d", "input": "Hi \ud83d"}
    assert ek.load_run(save("log.json", log)).results.input[0] == "Hi ?"


def inspect_files():
    log = json.loads((peers.LOGS / "inspect.json").read_bytes())
    for sample in log["samples"]:
        sample |= {"events": [e for e in sample["events"] if e["event"] == "model"][:1], "events_data": None}
        sample["events"] = [{key: event[key] for key in ("event", "model", "output")} for event in sample["events"]]
    return {"log.json": log | {"samples": log["samples"][1:4], "reductions": None}}


def promptfoo_files():
    output = json.loads((peers.LOGS / "promptfoo.json").read_bytes())
    output["results"]["results"] = output["results"]["results"][::4]
    return {"out.json": output}


def every_eval_ever_files():
    totals, samples = sorted(ek.load_run(peers.LOGS / "inspect.json").export("seed.eee").rglob("*.json*"))
    lines = list(map(json.loads, samples.read_bytes().splitlines()))
    return {"a.json": json.loads(totals.read_bytes()), "a_samples.jsonl": lines[::2]}


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        if value[key] is not DEEP:
            yield from places(value[key])


def altered(files, chance):
    files = copy.deepcopy(files)
    spots = list(places(files))
    for holder, key in chance.sample(spots, chance.choice((1, 3, 10))):
        holder[key] = chance.choice(ODD)
    for holder, key in chance.sample(spots, chance.choice((0, 3))):
        if isinstance(holder, dict) and holder is not files:
            holder.pop(key, None)
    return files


def opens(path, *, thoroughly):
    """Whether it gave a run, which must then work."""
    try:
        runs = read_foreign(path) or []
    except ek.EvalkitError:
        return False
    for stored in runs:
        run, files = ek.Run(stored), to_files(stored)
        json.loads(files["record.json"], parse_constant=pytest.fail)
        assert from_files(files, "It").damage == []
        assert stored.id in repr(run)
        if thoroughly:
            assert len(run.results) == run.score.total
            repr(run.review())
            assert ek.verify(run.export("run.zip")).ok
            if run.score.value is not None:
                assert ek.compare(run, run).difference == 0
                run.export("run.eee")
    return bool(runs)


@pytest.mark.parametrize(
    "make",
    [
        *(inspect_files, promptfoo_files, every_eval_ever_files, lm_eval_files, helm_files),
        pytest.param(lambda: {"report.json": swe_bench_report()}, id="swe_bench_files"),
    ],
)
def test_a_log_of_any_shape(make):
    files = make()
    opened = [
        opens(save_all("log", altered(files, random.Random(seed))), thoroughly=seed % 20 == 0)
        for seed in range(EXAMPLES)
    ]
    assert any(opened)


@pytest.mark.parametrize("pack", [zstandard_zip, zipped])
def test_an_archive_with_any_bytes_changed(pack):
    whole, path, opened = pack(eval_members(inspect_log())), Path("log.eval"), []
    for seed in range(EXAMPLES * 3):
        chance, content = random.Random(seed), bytearray(whole)
        for _ in range(chance.choice((1, 4))):
            content[chance.randrange(len(content))] = chance.randrange(256)
        path.write_bytes(content)
        opened.append(opens(path, thoroughly=False))
    assert set(opened) == {True, False}
