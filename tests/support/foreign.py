"""Small logs in other tools' formats, written for these tests, and ways to pack them."""

import json
import struct
import zlib
from pathlib import Path

import zstandard

STAMP = "2026-03-03T09-00-00.000001"
QUESTIONS = [("2 + 2?", "4"), ("3 + 3?", "6"), ("5 + 4?", "9")]


def save(path, document):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = document if path.suffix == ".jsonl" and isinstance(document, list) else [document]
    path.write_text("".join(json.dumps(line) + "\n" for line in lines), encoding="utf-8")
    return path


def save_all(folder, files):
    for name, document in files.items():
        save(Path(folder) / name, document)
    return Path(folder)


def inspect_log(values=("C", "I", "C"), **spec):
    samples = [
        {
            "id": number,
            "epoch": 1,
            "input": question,
            "target": answer,
            "messages": [{"role": "user", "content": question}, {"role": "assistant", "content": "4", "model": "m"}],
            "output": {"model": "m", "choices": [{"message": {"content": "4"}, "stop_reason": "stop"}]},
            "scores": {"match": {"value": value}},
        }
        for number, ((question, answer), value) in enumerate(zip(QUESTIONS, values, strict=True), start=1)
    ]
    return {"status": "success", "eval": {"task": "sums", "model": "acme/m", **spec}, "samples": samples}


def lm_eval_files(task="sums", replies=("4", "7", "9"), **setup):
    lines = [
        {
            "doc_id": number,
            "doc": {"question": question, "answer": answer, "level": "easy"},
            "target": answer,
            "arguments": {"gen_args_0": {"arg_0": f"Q: {question}\nA:", "arg_1": {"max_gen_toks": 8, "until": ["\n"]}}},
            "resps": [[f" {reply}"]],
            "filtered_resps": [reply],
            "filter": name,
            "metrics": ["exact_match"],
            "exact_match": float(reply == answer or name == "flexible"),
        }
        for name in ("strict", "flexible")
        for number, ((question, answer), reply) in enumerate(zip(QUESTIONS, replies, strict=True))
    ]
    results = {
        "results": {task: {"exact_match,strict": 2 / 3}},
        "configs": {task: {"dataset_path": "acme/sums", "doc_to_text": "Q: {{question}}\nA:"}},
        "n-samples": {task: {"original": 3, "effective": 3}},
        "config": {"model": "hf", "model_args": "pretrained=acme/m", **setup},
    }
    return {f"results_{STAMP}.json": results, f"samples_{task}_{STAMP}.jsonl": lines}


def helm_files():
    states, stats = [], []
    for number, (question, answer) in enumerate(QUESTIONS):
        options = [{"output": {"text": text}, "tags": ["correct"] * (text == answer)} for text in ("4", "6", "9")]
        instance = {"id": f"id{number}", "input": {"text": question}, "references": options, "split": "test"}
        states.append(
            {
                "instance": instance,
                "train_trial_index": 0,
                "output_mapping": {"A": "4", "B": "6", "C": "9"},
                "request": {"prompt": f"{question}\nAnswer:", "temperature": 0.0, "max_tokens": 1},
                "result": {"success": True, "completions": [{"text": " A"}], "request_time": 0.5},
            }
        )
        found = [{"name": {"name": "exact_match"}, "mean": float(answer == "4")}]
        stats.append({"instance_id": f"id{number}", "train_trial_index": 0, "stats": found})
    adapter = {"method": "multiple_choice_joint", "model": "acme/m", "model_deployment": "acme/m"}
    return {
        "run_spec.json": {"name": "sums:model=acme_m", "adapter_spec": adapter},
        "scenario_state.json": {"adapter_spec": adapter, "request_states": states},
        "per_instance_stats.json": stats,
    }


def swe_bench_report(resolved=(1, 2), unresolved=(3,), empty=(4,), errors=(5,), total=5):
    lists = {"resolved_ids": resolved, "unresolved_ids": unresolved, "empty_patch_ids": empty, "error_ids": errors}
    named = {key: [f"acme__shop-{number}" for number in numbers] for key, numbers in lists.items()}
    return {"total_instances": total, **named, "schema_version": 2}


def eval_members(log):
    """An Inspect log as the files of a `.eval`."""
    samples = {f"samples/{sample['id']}_epoch_{sample['epoch']}.json": sample for sample in log["samples"]}
    members = {"header.json": {key: value for key, value in log.items() if key != "samples"}, **samples}
    return {name: json.dumps(value).encode() for name, value in members.items()}


def zstandard_zip(members, *, declared_size=None):
    """Each member is packed in two frames, as Inspect packs a large one. zipfile can't write this before 3.14."""
    body, directory = b"", b""
    for name, content in members.items():
        packed = zstandard.compress(content[:10]) + zstandard.compress(content[10:])
        sizes = (zlib.crc32(content), len(packed), declared_size or len(content))
        shared = struct.pack("<5H3L2H", 63, 0, 93, 0, 33, *sizes, len(name), 0)
        directory += b"PK\1\2\x3f\0" + shared + struct.pack("<3H2L", 0, 0, 0, 0, len(body)) + name.encode()
        body += b"PK\3\4" + shared + name.encode() + packed
    end = struct.pack("<4H2LH", 0, 0, len(members), len(members), len(directory), len(body), 0)
    return body + directory + b"PK\5\6" + end
