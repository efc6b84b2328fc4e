"""Writing a run in Every Eval Ever's schema: its totals and a row per attempt, laid out as in its datastore."""

import hashlib
import re
import uuid
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from evalkit.analysis.doubts import doubt_sentences, doubts_of
from evalkit.analysis.record_values import model_name
from evalkit.analysis.rows import Row, current_rows
from evalkit.analysis.score import expectation, score_of, score_sentence
from evalkit.analysis.transcript import content_text
from evalkit.errors import EvalkitError
from evalkit.files import explained, json_bytes, jsonl_bytes
from evalkit.graders.expected import parsed_json
from evalkit.hashing import digest, short
from evalkit.interop.importers.every_eval_ever import OWN, PARTIAL, SAMPLES, plain_case
from evalkit.interop.importers.log import reported, without
from evalkit.models.base import PROVIDER_DEFAULT
from evalkit.node import Node
from evalkit.runs.stored import StoredRun
from evalkit.schema import ScoreRecord
from evalkit.types import Json, as_text

SCHEMA_VERSION = "0.3.0"

_Name = TypeVar("_Name", bound=str)

_UNKNOWN = "unknown"
_RESULT = "pass_rate"
_RESERVED = re.compile(r"data|unknown|(?:con|prn|aux|nul|com\d|lpt\d)(?:\..*)?", re.IGNORECASE)


def eee_files(frozen: StoredRun, folder: Path) -> dict[Path, bytes]:
    """Several runs can share a folder. A later export of one run takes the place of its earlier one."""
    rows = current_rows(frozen)
    score = score_of(rows)
    if score["value"] is None:
        raise EvalkitError(f"Every Eval Ever needs a score, and this run has none. {expectation(score, rows)}")
    record = frozen.record
    developer, slash, name = ((record.get("model") or {}).get("name") or "unnamed").partition("/")
    model_id = f"{_portable(developer)}/{_portable(name)}" if slash else f"unspecified/{_portable(developer)}"
    file_id = uuid.UUID(short(digest(frozen.id), 32), version=4)
    place = f"data/{_portable(frozen.workload)}/{model_id}/{file_id}"
    common = {
        "schema_version": SCHEMA_VERSION,
        "evaluation_id": f"{frozen.workload}/{model_id}/{record['export']['id']}",
    }
    naming = common | {"model_id": model_id, "evaluation_name": frozen.workload, "evaluation_result_id": _RESULT}
    samples = jsonl_bytes(naming | _sample(row) for row in rows)
    detail = {
        "format": "jsonl",
        "file_path": place + SAMPLES,
        "hash_algorithm": "sha256",
        "checksum": hashlib.sha256(samples).hexdigest(),
        "total_rows": len(rows),
    }
    totals = common | _totals(frozen, score, model_id) | {"detailed_evaluation_results": detail}
    with explained("save", folder):
        folder.mkdir(parents=True, exist_ok=True)
    return {folder / (place + SAMPLES): samples, folder / f"{place}.json": json_bytes(totals, indent=2)}


def _portable(name: str) -> str:
    safe = re.sub(r"[^\w.-]+", "_", name)[:60].strip("._") or "unnamed"
    return f"_{safe}" if _RESERVED.fullmatch(safe) else safe


def _texts(values: Mapping[_Name, object]) -> dict[str, str]:
    """The schema's open-ended parts take only text."""
    return {name: as_text(value) for name, value in values.items() if value is not None}


def _totals(frozen: StoredRun, score: ScoreRecord, model_id: str) -> Json:
    record, export = Node(frozen.record), frozen.record["export"]
    harness, imported = record["harness"], record["imported"]
    about: dict[str, object] = {"run": frozen.id, "export": export["id"], "withheld": export["withheld"] or None}
    about["notes"] = [note.shown for key in ("deviations", "warnings") for note in record[key]] or None
    about["doubts"] = doubt_sentences(doubts_of(frozen, current_rows(frozen))) or None
    about["judged_score"] = score_sentence(score) if "blind_grades" in score else None
    about[PARTIAL] = imported["partial"].raw or None
    model = {
        "name": model_name(frozen.record),
        "id": model_id,
        "inference_platform": record["endpoint"]["provider"].text,
        "additional_details": {"deployment_type": _UNKNOWN, "model_availability": _UNKNOWN}
        | _texts({"served_as": record["model"]["served"].value or None}),
    }
    totals = {
        "evaluation_timestamp": record["time"]["start"].text,
        "retrieved_timestamp": str(datetime.fromisoformat(export["time"]).timestamp()),
        "source_metadata": {
            "source_name": "evalkit",
            "source_type": "evaluation_run",
            "source_organization_name": record["run_by"].text or _UNKNOWN,
            "evaluator_relationship": "other",  # evalkit can't know whether its user built the model.
            "additional_details": _texts(about),
        },
        "eval_library": {
            "name": harness["tool"].text or "evalkit",
            "version": (imported["version"] if harness["tool"] else harness["evalkit"]).text or _UNKNOWN,
        },
        "model_info": reported(model),
        "evaluation_results": [_result(record, score)],
    }
    return reported(totals)


def _result(record: Node, score: ScoreRecord) -> Json:
    task_set = record["task_set"]
    interval = {"lower": score["low"], "upper": score["high"], "confidence_level": 0.95, "method": "wilson"}
    return {
        "evaluation_result_id": _RESULT,
        "evaluation_name": record["workload"].shown,
        "source_data": {
            "dataset_name": (task_set["source"] or task_set["name"] or record["workload"]).shown,
            "source_type": "other",
            "additional_details": _texts({key: task_set[key].value for key in ("version", "subset", "count")}),
        },
        "metric_config": {
            "evaluation_description": record["objective"].text or "The share of attempts that passed.",
            "metric_name": "pass rate",
            "metric_kind": "pass_rate",
            "metric_unit": "proportion",
            "metric_parameters": {"attempts": score["attempts"]},
            "lower_is_better": False,
            "score_type": "continuous",
            "min_score": 0,
            "max_score": 1,
            "additional_details": _texts({"graders": record["graders"].value}),
        },
        "score_details": {
            "score": score["value"],
            "details": _texts(score["outcomes"]) | _texts({"rating": score.get("rating")}),
            "uncertainty": {"confidence_interval": interval, "num_samples": score["cases"]},
        },
        "generation_config": _generation(record),
    }


def _generation(record: Node) -> Json:
    decoding = without(record["sampling"].mapping | record["budget"].mapping, "sent")
    decoding = reported({name: value for name, value in decoding.items() if value != PROVIDER_DEFAULT})
    arguments: Json = {name: Node(decoding)[name].number for name in ("temperature", "top_p", "top_k")}
    arguments["max_tokens"] = Node(decoding)["max_tokens"].count or None
    arguments["prompt_template"] = record["harness"]["prompt"].text
    system = record["system_prompt"]
    known = system and "system_prompt" not in (record["model"]["not_reported"].value or ())
    more = {"decoding": decoding or None, "system_prompt": system["text"].shown if known else None}
    return {"generation_args": reported(arguments), "additional_details": _texts(more)}


def _sample(row: Row) -> Json:
    case, reply = row.case, Node(row.reply)
    request = reply["request"]["messages"]
    answers = case.expected if isinstance(case.expected, list) else [] if case.expected is None else [case.expected]
    given = {"raw": case.input_text, "reference": list(map(as_text, answers))}
    tokens = {name: reply[name].count for name in ("input_tokens", "output_tokens")}
    seconds = reply["latency_s"].amount
    line: Json = {
        "sample_id": case.id,
        "sample_hash": short(digest(given), 64),
        "input": given | {"formatted": _formatted(request), "choices": case.choices},
        **_interaction(reply, request),
        "evaluation": {"score": float(row.passed) if row.score is None else row.score, "is_correct": row.passed},
        "token_usage": None
        if None in tokens.values()
        else tokens | {"total_tokens": sum(filter(None, tokens.values()))},
        "performance": None if seconds is None else {"latency_ms": seconds * 1000},
        "error": (row.reason or row.cause) if row.outcome == "error" else None,
        "metadata": _texts(case.fields),
    }
    line["answer_attribution"] = _attribution(row, line["messages"])
    exact = {
        "input": None if isinstance(case.input, str) else case.input,
        "expected": case.expected,
        "fields": case.fields,
    }
    own = {
        "attempt": row.attempt,
        "cause": row.cause,
        "rating": row.rating,
        "reason": row.reason,
        "finish_reason": reply["finish_reason"].text,
        "cost_usd": reply["cost_usd"].amount,
        "request_turns": len(list(request)) if line["messages"] else None,
        "case": None if plain_case(Node(line)).to_json() == case.to_json() else Node(exact).value,
    }
    line["metadata"][OWN] = as_text(reported(own))
    return line


def _formatted(request: Node) -> str | None:
    turns = [(turn["role"].shown, content_text(turn["content"].value)) for turn in request]
    return turns[0][1] if len(turns) == 1 else "\n\n".join(f"{role}: {text}" for role, text in turns) or None


def _interaction(reply: Node, request: Node) -> Json:
    if not (reply["messages"] or reply["tool_calls"]):
        reasoning = [reply["reasoning"].shown] if reply["reasoning"] else None
        output = {"raw": [reply["text"].shown] if reply else [], "reasoning_trace": reasoning}
        return {"interaction_type": "single_turn", "output": output, "messages": None}
    only = {"role": "assistant", "content": reply["text"].raw, "tool_calls": reply["tool_calls"].raw}
    turns = [*request, *(reply["messages"] or [Node(only)])]
    messages = [_turn(place, turn) for place, turn in enumerate(turns)]
    agentic = any("tool_calls" in message for message in messages)
    return {"interaction_type": "agentic" if agentic else "multi_turn", "output": None, "messages": messages}


def _turn(place: int, turn: Node) -> Json:
    calls = [_call(call, f"call_{place}_{number}") for number, call in enumerate(turn["tool_calls"])]
    optional = {
        "reasoning_trace": turn["reasoning"].text,
        "tool_calls": calls or None,
        "tool_call_id": [turn["tool_call_id"].shown] if turn["tool_call_id"] else None,
    }
    content = content_text(turn["content"].value)
    return {"turn_idx": place, "role": turn["role"].shown, "content": content} | reported(optional)


def _call(call: Node, unnamed: str) -> Json:
    function = call["function"] or call
    arguments = parsed_json(function["arguments"].value)
    named = arguments if isinstance(arguments, dict) else {"raw": arguments}
    return {"id": call["id"].label or unnamed, "name": function["name"].shown, "arguments": _texts(named)}


def _attribution(row: Row, messages: list[Json] | None) -> list[Json]:
    if row.answer is None:
        return []
    last = len(messages) - 1 if messages else 0
    return [
        {
            "turn_idx": last,
            "source": f"messages[{last}].content" if messages else "output.raw",
            "extracted_value": as_text(row.answer),
            "extraction_method": (row.grade and row.grade.get("grader")) or "custom",
            "is_terminal": True,
        }
    ]
