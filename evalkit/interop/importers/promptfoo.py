"""promptfoo's JSON output. Each pair of a provider and a prompt, a column in its own table, is one run."""

import json
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from evalkit.hashing import digest, short
from evalkit.interop.importers.log import (
    Log,
    LoggedGrade,
    LoggedSample,
    ReplyDetails,
    asking,
    input_name,
    shared_system_prompt,
    without,
)
from evalkit.node import Node
from evalkit.types import Case, Json, Message, as_text
from evalkit.wording import clip

_ERROR = 2
"""The `failureReason` of a row with no reply to grade."""
_GIVE_THE_ANSWER = ("equals", "contains", "icontains")


def recognises(document: Node) -> bool:
    summary = _summary(document)
    return summary["results"].is_list and "stats" in summary and ("prompts" in summary or "table" in summary)


def read(document: Node, path: Path) -> list[Log]:
    columns: dict[tuple[int, str, str], list[Node]] = {}
    for row in sorted(_summary(document)["results"], key=lambda row: row["testIdx"].count or 0):
        prompt = "" if "promptIdx" in row else row["prompt"]["label"].shown
        columns.setdefault((row["promptIdx"].count or 0, _provider(row["provider"]), prompt), []).append(row)
    ordered = [rows for _, rows in sorted(columns.items())] or [[]]
    return [_log(document, rows, number if len(ordered) > 1 else None) for number, rows in enumerate(ordered, start=1)]


def _summary(document: Node) -> Node:
    return document if document["results"].is_list else document["results"]


def _provider(provider: Node) -> str:
    return provider.text or (provider["label"] or provider["id"]).shown


def _log(document: Node, rows: Sequence[Node], number: int | None) -> Log:
    summary, config, first = _summary(document), document["config"], rows[0] if rows else Node()
    name, identifier = _provider(first["provider"]), first["provider"]["id"].text
    # Two providers of one name can't be told apart, so neither's settings are claimed.
    described = [provider for provider in config["providers"] if _provider(provider) == name]
    settings = described[0]["config"].mapping if len(described) == 1 else {}
    template = summary["prompts"][first["promptIdx"].count or 0] if "promptIdx" in first else Node()
    tests = {(row["testCase"]["description"].label, _hash(row)) for row in rows}
    uses = Counter(description for description, _ in tests)
    samples = [_sample(row, named=uses[row["testCase"]["description"].label] == 1) for row in rows]
    counted = sum(template["metrics"][f"test{kind}Count"].count or 0 for kind in ("Pass", "Fail", "Error"))
    gap = f"it holds {len(rows):,} of the {counted:,} results that promptfoo counted."
    kinds = {check["type"].shown for row in rows for check in row["testCase"]["assert"]}
    return Log(
        "promptfoo",
        config["description"].text,
        samples,
        metric="assertions",
        metric_options={"types": sorted(kinds)},
        variant=None if number is None else f"{number} {name}",
        tool_version=document["metadata"]["promptfooVersion"].label,
        model=identifier or name or None,
        provider=identifier.partition(":")[0] if identifier and ":" in identifier else None,
        start=summary["timestamp"].time,
        decoding=settings | first["prompt"]["config"].mapping,
        system=shared_system_prompt(samples),
        harness={"prompt": (template["raw"] or first["prompt"]["label"]).text},
        settings=Node([config["providers"].raw, config["env"].raw, config["defaultTest"].raw, first["provider"].raw]),
        gaps=[gap] if counted > len(rows) else [],
    )


def _variables(row: Node) -> Json:
    return (row["testCase"]["vars"] or row["vars"]).mapping


def _hash(row: Node) -> str:
    return short(digest(_variables(row)))


def _case(row: Node, *, named: bool) -> Case:
    """The input is the test's variables, not the filled prompt, so that two prompts can be compared."""
    test, variables = row["testCase"], _variables(row)
    column = input_name(variables)
    listed = "\n".join(f"{name}: {as_text(value)}" for name, value in variables.items())
    answers = [check["value"].value for check in test["assert"] if check["type"].text in _GIVE_THE_ANSWER]
    return Case(
        (named and test["description"].label) or _hash(row),
        variables[column] if column else listed or test["description"].shown,
        answers[0] if len(answers) == 1 else None,
        fields=test["metadata"].mapping | without(variables, column),
    )


def _sample(row: Node, *, named: bool) -> LoggedSample:
    response, grading = row["response"], row["gradingResult"]
    failed = row["failureReason"].count == _ERROR or response["error"] or (row["error"] and not grading)
    error = (response["error"] or row["error"]).shown if failed else None
    usage = response["tokenUsage"]
    milliseconds = None if response["cached"].raw else row["latencyMs"].amount
    details: ReplyDetails = {
        "finish_reason": response["finishReason"].text,
        "input_tokens": usage["prompt"].count,
        "output_tokens": usage["completion"].count,
        "latency_s": milliseconds / 1000 if milliseconds else None,
        "cost_usd": row["cost"].amount or None,  # promptfoo writes 0 for a model whose price it does not know.
    }
    passed = row["success"].raw if isinstance(row["success"].raw, bool) else None
    verdict = LoggedGrade(row["score"].number, passed=passed, reason=grading["reason"].text, parts=_parts(grading))
    # promptfoo passes a test that asserts nothing, which is no grade at all.
    unchecked = grading["reason"].text == "No assertions"
    return LoggedSample(
        _case(row, named=named),
        response["output"].shown if "output" in response else None,
        None if unchecked else verdict,
        request=_request(row["prompt"]["raw"].text),
        error=error,
        details=details,
    )


def _parts(grading: Node) -> dict[str, bool] | None:
    parts: dict[str, bool] = {}
    for result in grading["componentResults"]:
        if name := clip((result["assertion"]["metric"] or result["assertion"]["type"]).shown):
            parts[name] = parts.get(name, True) and result["pass"].raw is True
    return parts if len(parts) > 1 else None


def _request(prompt: str | None) -> list[Message] | None:
    """A prompt that is a JSON list of messages was sent as that conversation."""
    with suppress(ValueError, RecursionError):
        turns = list(Node(json.loads(prompt or "")))
        if turns and all(turn["role"].text for turn in turns):
            return [{"role": turn["role"].text, "content": turn["content"].shown} for turn in turns]
    return asking(prompt)
