"""Every Eval Ever: `<uuid>.json` with the totals, and `<uuid>_samples.jsonl` beside it with the replies."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import get_args

from evalkit.errors import EvalkitError
from evalkit.interop.importers.files import read_json, read_json_lines
from evalkit.interop.importers.log import (
    Log,
    LoggedGrade,
    LoggedSample,
    ReplyDetails,
    asking,
    assistant_turn,
    one_or_many,
)
from evalkit.node import Node
from evalkit.schema import ErrorCause
from evalkit.types import CAUSES, Case, Json, Message

SAMPLES = "_samples.jsonl"
OWN = "evalkit"
"""The entry of a row's metadata that holds, as JSON, what the schema has no place for."""
PARTIAL = "partial"
"""Among the details of the source: whether the run was itself a partial import."""

_PARTIAL_IN_FIRST_RELEASE = "This import is partial:"
"""Its files have no such detail, only a note that starts so."""
_RELATIONSHIPS = {
    "first_party": "The file says that the model's own maker ran this evaluation.",
    "collaborative": "The file says that the model's maker took part in this evaluation.",
}


def recognises(document: Node) -> bool:
    return "evaluation_results" in document and "model_info" in document


def recognises_line(line: Node) -> bool:
    return "sample_id" in line and "evaluation" in line and "interaction_type" in line


def read(totals: Node, path: Path) -> list[Log]:
    # Only the name is taken from the file, so that it can't point to another folder.
    named = totals["detailed_evaluation_results"]["file_path"].shown.replace("\\", "/").rpartition("/")[2]
    beside = {file.name: file for file in path.parent.glob("*.jsonl")}
    samples = beside.get(path.stem + SAMPLES) or beside.get(named)
    if samples is None:
        raise EvalkitError(
            f"{path.name} holds Every Eval Ever's totals, but no {SAMPLES} file with the replies is beside it. "
            "Get that file, or weigh the score alone with ek.Claim."
        )
    return _logs(totals, *read_json_lines(samples))


def read_lines(lines: Sequence[Node], gaps: list[str], path: Path) -> list[Log]:
    beside = path.with_name(path.name.removesuffix(SAMPLES) + ".json")
    return _logs(read_json(beside) if beside.exists() else Node(), lines, gaps)


def _logs(totals: Node, lines: Sequence[Node], gaps: list[str]) -> list[Log]:
    """A run for each result that has rows of its own."""
    promised = totals["detailed_evaluation_results"]["total_rows"].count or 0
    if promised > len(lines):
        gaps = [*gaps, f"it holds {len(lines):,} of the {promised:,} rows that were written."]
    about = totals["source_metadata"]["additional_details"]
    earlier = [note.shown for note in _embedded(about["notes"])]
    if _embedded(about[PARTIAL]).raw is True or any(note.startswith(_PARTIAL_IN_FIRST_RELEASE) for note in earlier):
        gaps = [*gaps, f"it was written from a run that lacked some results. That run's notes: {' '.join(earlier)}"]
    groups: dict[tuple[str, str], list[Node]] = {}
    for line in lines:
        if line["sample_id"].label:
            groups.setdefault((line["evaluation_name"].shown, line["evaluation_result_id"].shown), []).append(line)
    results = list(totals["evaluation_results"])[::-1]
    by_id = {result["evaluation_result_id"].text: result for result in results}
    by_name = {result["evaluation_name"].shown: result for result in results}
    logs = []
    for (name, result_id), rows in (groups or {("", ""): []}).items():
        result = by_id.get(result_id) or by_name.get(name) or (results[0] if len(results) == 1 else Node())
        logs.append(_log(totals, result, rows, result_id if len(groups) > 1 else None, gaps))
    return logs


def _log(totals: Node, result: Node, rows: Sequence[Node], variant: str | None, gaps: list[str]) -> Log:
    first, model, source = rows[0] if rows else Node(), totals["model_info"], result["source_data"]
    arguments, more = result["generation_config"]["generation_args"], result["generation_config"]["additional_details"]
    library = " ".join(filter(None, (totals["eval_library"][part].label for part in ("name", "version"))))
    relationship = _RELATIONSHIPS.get(totals["source_metadata"]["evaluator_relationship"].shown)
    samples = list(map(_sample, rows))
    counted = result["score_details"]["uncertainty"]["num_samples"].count or 0
    return Log(
        "Every Eval Ever",
        first["evaluation_name"].label,
        samples,
        metric=result["metric_config"]["metric_name"].label or "is_correct",
        stated=result["score_details"]["score"].number,
        variant=variant,
        tool_version=(totals["schema_version"] or first["schema_version"]).label,
        model=(model["name"] or model["id"] or first["model_id"]).label,
        provider=model["inference_platform"].text,
        start=(result["evaluation_timestamp"] or totals["evaluation_timestamp"]).time,
        decoding=_embedded(more["decoding"]).mapping or arguments.mapping,
        system=more["system_prompt"].text,
        harness={"prompt": arguments["prompt_template"].text, "library": library or None},
        source=(source["hf_repo"] or source["dataset_name"]).text,
        subset=source["hf_split"].text,
        cases_run=counted if counted > len(rows) else None,
        cases_in_source=source["samples_number"].count,
        settings=Node([model.raw, result["generation_config"].raw, totals["eval_library"].raw]),
        gaps=gaps,
        notes=[relationship] if relationship else [],
    )


def _embedded(text: Node) -> Node:
    with suppress(ValueError, RecursionError):
        return Node(json.loads(text.text or ""))
    return Node()


def plain_case(row: Node) -> Case:
    """A case as the schema itself holds it."""
    given = row["input"]
    return Case(
        row["sample_id"].shown,
        given["raw"].shown,
        one_or_many([answer.shown for answer in given["reference"]]),
        [choice.shown for choice in given["choices"]] or None,
        {name: value.value for name, value in row["metadata"].items() if name not in (OWN, "epoch")},
    )


def _case(row: Node, exact: Node) -> Case:
    case = plain_case(row)
    if not exact:
        return case
    turns = [turn.mapping | {"role": turn["role"].shown, "content": turn["content"].shown} for turn in exact["input"]]
    return Case(case.id, turns or case.input, exact["expected"].value, case.choices, exact["fields"].mapping)


def _sample(row: Node) -> LoggedSample:
    own, evaluation, usage = _embedded(row["metadata"][OWN]), row["evaluation"], row["token_usage"]
    turns = list(row["messages"])
    first = next((at for at, turn in enumerate(turns) if turn["role"].text == "assistant"), len(turns))
    first = min(first if own["request_turns"].count is None else own["request_turns"].count or 0, len(turns))
    messages = list(map(_message, turns))
    said = [message["content"] for message in messages[first:] if message["role"] == "assistant"]
    milliseconds = row["performance"]["latency_ms"].amount
    details: ReplyDetails = {
        "reasoning": row["output"]["reasoning_trace"][0].text,
        "messages": messages[first:] or None,
        "tool_calls": [{"name": c["name"], "arguments": c["arguments"]} for t in turns[first:] for c in _calls(t)]
        or None,
        "finish_reason": own["finish_reason"].text,
        "input_tokens": usage["input_tokens"].count,
        "output_tokens": usage["output_tokens"].count,
        "latency_s": None if milliseconds is None else milliseconds / 1000,
        "cost_usd": own["cost_usd"].amount,
    }
    passed, cause = evaluation["is_correct"].raw, own["cause"].text
    verdict = LoggedGrade(reason=own["reason"].text)
    if isinstance(passed, bool) and cause not in CAUSES["ungraded"]:
        answer = row["answer_attribution"][-1]["extracted_value"].text
        verdict = LoggedGrade(
            evaluation["score"].number, passed=passed, answer=answer, reason=verdict.reason, cause=cause
        )
    return LoggedSample(
        _case(row, own["case"]),
        said[-1] if said else row["output"]["raw"][0].text,
        verdict,
        request=messages[:first] or asking(row["input"]["formatted"].text),
        error=row["error"].shown if row["error"] and passed is not True else None,
        error_cause=next((known for known in get_args(ErrorCause) if known == cause), "provider_error"),
        details=details,
    )


def _calls(turn: Node) -> list[Json]:
    return [
        {"id": call["id"].shown, "name": call["name"].shown, "arguments": call["arguments"].mapping}
        for call in turn["tool_calls"]
    ]


def _message(turn: Node) -> Message:
    role, text = turn["role"].shown, turn["content"].shown
    if role == "assistant":
        return assistant_turn(text, _calls(turn), turn["reasoning_trace"].text)
    return {"role": role, "content": text} | ({"tool_call_id": turn["tool_call_id"][0].shown} if role == "tool" else {})
