"""Inspect's logs, as `.json` and as `.eval`."""

from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from evalkit.errors import EvalkitError
from evalkit.interop.importers.files import read_archive
from evalkit.interop.importers.log import (
    Log,
    LoggedGrade,
    LoggedSample,
    ReplyDetails,
    assistant_turn,
    one_or_many,
    shared_system_prompt,
)
from evalkit.measures import total_count, total_of
from evalkit.node import Node
from evalkit.schema import ErrorCause
from evalkit.types import Case, Json, Message

_HEADERS = ("header.json", "_journal/start.json")
"""The second is all that a log has until its run ends."""
_GRADES = {"c": 1.0, "p": 0.5, "i": 0.0, "n": 0.0, "yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_RATES = ("accuracy", "mean")
_ATTACHMENT = "attachment://"
_MOST_USES = 8


def recognises(document: Node) -> bool:
    return "task" in document["eval"] and "model" in document["eval"]


def read(document: Node, path: Path) -> list[Log]:
    return [_log(document, [_slimmed(sample) for sample in document["samples"]])]


def read_eval(path: Path) -> list[Log]:
    headers, samples = {}, []
    for name, member in read_archive(path, lambda name: name in _HEADERS or _is_sample(name)):
        if name in _HEADERS:
            headers[name] = member
        else:
            samples.append(_slimmed(member))
    header = next((headers[name] for name in _HEADERS if name in headers), Node())
    if not recognises(header):
        raise EvalkitError(f"{path.name} is not an Inspect log: it has no header. Get a whole copy.")
    return [_log(header, samples)]


def _is_sample(name: str) -> bool:
    return name.startswith("samples/") and name.endswith(".json")


def _slimmed(sample: Node) -> Node:
    """Events are most of a log. Only the usage of the calls that came before scoring is kept of them."""
    solving = takewhile(lambda event: event["type"].text not in ("scorer", "scorers"), sample["events"])
    calls = [
        {"model": event["model"].raw, "usage": event["output"]["usage"].raw, "time": event["output"]["time"].raw}
        for event in solving
        if event["event"].text == "model" and not event["error"]
    ]
    kept = {name: part.raw for name, part in sample.items() if name not in ("events", "events_data", "store")}
    return Node(kept | {"calls": calls})


def _log(header: Node, nodes: Sequence[Node]) -> Log:
    spec, dataset, steps = header["eval"], header["eval"]["dataset"], header["plan"]["steps"]
    model = spec["model"].label
    scorer, key = _headline(header, nodes)
    order = {name.label: place for place, name in enumerate(dataset["sample_ids"])}
    named = [node for node in nodes if node["id"].label]
    named.sort(key=lambda node: order.get(node["id"].label, len(order)))
    samples = [_sample(node, model, scorer, key) for node in named]
    config = spec["model_generate_config"].mapping | header["plan"]["config"].mapping
    described = next((entry for entry in spec["scorers"] if entry["name"].text == scorer), Node())
    templates = [step["params"]["template"].text for step in steps if step["solver"].text != "system_message"]
    status = header["status"].text or "started"
    return Log(
        "Inspect",
        spec["task"].label,
        samples,
        metric=f"{scorer} {key}" if key else scorer,
        metric_options=described["options"].mapping,
        stated=_stated(header, scorer, key),
        tool_version=spec["packages"]["inspect_ai"].label,
        model=model,
        provider=model.partition("/")[0] if model and "/" in model else None,
        start=header["stats"]["started_at"].time or spec["created"].time,
        end=header["stats"]["completed_at"].time,
        decoding=config,
        system=shared_system_prompt(samples),
        harness={
            "prompt": "\n\n".join(filter(None, templates)) or None,
            "solvers": [step["solver"].shown for step in steps] or None,
            "task_arguments": spec["task_args"].mapping,
            "message_limit": spec["config"]["message_limit"].count,
        },
        retries={"retries": Node(config)["max_retries"].count, "timeout_s": Node(config)["timeout"].amount},
        source=dataset["location"].text or dataset["name"].text,
        task_version=spec["task_version"].label,
        cases_run=len(order) or None,
        cases_in_source=dataset["samples"].count,
        settings=Node([spec.raw, header["plan"].raw]),
        gaps=[] if status == "success" else [f"the run did not finish (its status is '{status}')."],
    )


def _headline(header: Node, samples: Sequence[Node]) -> tuple[str | None, str | None]:
    """The scorer that Inspect shows first and, where that gives several values, which of them."""
    results = header["results"]
    scores = [pair for sample in samples for pair in sample["scores"].items()]
    names = [name for name, _ in scores]
    wanted = (results["headline"]["scorer"].text, results["scores"][0]["scorer"].text, *names[:1])
    scorer = next((name for name in wanted if name in names), None)
    keys = [key for name, score in scores if name == scorer for key, _ in score["value"].items()]
    wanted = (results["headline"]["score"].text, results["scores"][0]["name"].text, *keys[:1])
    return scorer, next((key for key in wanted if key in keys), None)


def _stated(header: Node, scorer: str | None, key: str | None) -> float | None:
    for entry in header["results"]["scores"]:
        if entry["scorer"].text == scorer and key in (None, entry["name"].text):
            return next((entry["metrics"][name]["value"].number for name in _RATES if name in entry["metrics"]), None)
    return None


def _sample(node: Node, model: str | None, scorer: str | None, key: str | None) -> LoggedSample:
    content = _Content(node["attachments"])
    given, target = node["input"], node["target"]
    case = Case(
        node["id"].shown,
        [content.message(turn) for turn in given] or "" if given.is_list else content.text(given),
        one_or_many([answer.shown for answer in target]) if target.is_list else target.shown or None,
        [choice.shown for choice in node["choices"]] or None,
        node["metadata"].mapping,
    )
    turns = list(node["messages"])
    # Worked examples are assistant turns too, but only what the model wrote names the model or its source.
    first = next((at for at, turn in enumerate(turns) if _is_generated(turn)), len(turns))
    messages = [content.message(turn) for turn in turns]
    choice = node["output"]["choices"][0]
    text = content.text(choice["message"]["content"] or node["output"]["completion"])
    calls = [call for turn in turns[first:] or [choice["message"]] for call in _calls(turn)]
    verdict = _verdict(node["scores"], scorer, key, text)
    details: ReplyDetails = {
        "reasoning": content.reasoning(choice["message"]["content"]),
        "tool_calls": [{"name": call["name"], "arguments": call["arguments"]} for call in calls] or None,
        "messages": messages[first:] if len(turns) - first > 1 else None,
        "finish_reason": "step_limit" if node["limit"]["type"].text == "message" else choice["stop_reason"].text,
        "served_model": node["output"]["model"].text if choice else None,
        "time": node["completed_at"].time,
        **_usage(node, model, single=len(turns) - first <= 1),
    }
    failed = node["error"] and verdict is None
    error = (node["error"]["message"] or node["error"]).shown if failed else None
    cause: ErrorCause = "provider_error" if "ModelGenerateError" in (error or "") else "app_error"
    attempt = node["epoch"].count or 1
    request = messages[:first] or None
    return LoggedSample(
        case, text, verdict, attempt=attempt, request=request, error=error, error_cause=cause, details=details
    )


def _is_generated(turn: Node) -> bool:
    return turn["role"].text == "assistant" and (turn["source"].text == "generate" or bool(turn["model"]))


def _calls(turn: Node) -> list[Json]:
    return [
        {"id": call["id"].shown, "name": call["function"].shown, "arguments": call["arguments"].mapping}
        for call in turn["tool_calls"]
    ]


def _verdict(scores: Node, scorer: str | None, key: str | None, reply: str) -> LoggedGrade | None:
    score = scores[scorer or ""]
    if not score:
        return None
    value = score["value"][key] if key else score["value"]
    others = {name: other["value"].value for name, other in scores.items() if name != scorer}
    others |= {name: part.value for name, part in score["value"].items() if name != key}
    explanation = score["explanation"].text
    return LoggedGrade(
        _GRADES.get((value.text or "").casefold(), value.number),
        answer=score["answer"].text,
        reason=None if explanation == reply else explanation,
        others=others,
    )


def _usage(node: Node, model: str | None, *, single: bool) -> ReplyDetails:
    calls = [call for call in node["calls"] if call["model"].label == model] or ([node["output"]] if single else [])
    return {
        "input_tokens": total_count([_input_tokens(call["usage"]) for call in calls]),
        "output_tokens": total_count([call["usage"]["output_tokens"].count for call in calls]),
        "latency_s": total_of([call["time"].amount for call in calls]),
        "cost_usd": total_of([call["usage"]["total_cost"].amount for call in calls]),
    }


def _input_tokens(usage: Node) -> int | None:
    """Some of Inspect's providers count cached tokens apart from the input. The total tells which."""
    plain = usage["input_tokens"].count
    if plain is None:
        return None
    whole = plain + sum(usage[f"input_tokens_cache_{kind}"].count or 0 for kind in ("read", "write"))
    return whole if whole + (usage["output_tokens"].count or 0) <= (usage["total_tokens"].count or 0) else plain


class _Content:
    """A sample's messages, whose long texts may be stored once and referred to."""

    def __init__(self, attachments: Node) -> None:
        self._attachments = attachments
        self._uses: Counter[str] = Counter()

    def message(self, turn: Node) -> Message:
        role, text = turn["role"].text or "user", self.text(turn["content"])
        if role == "assistant":
            return assistant_turn(text, _calls(turn), self.reasoning(turn["content"]))
        if role != "tool":
            return {"role": role, "content": text}
        failure = {"content": turn["error"]["message"].shown, "is_error": True} if turn["error"] else {}
        return {"role": role, "tool_call_id": turn["tool_call_id"].shown, "content": text} | failure

    def text(self, content: Node) -> str:
        if not content.is_list:
            return self._resolved(content)
        parts = (part for part in content if part["type"].text != "reasoning")
        return "\n".join(self._resolved(p["text"]) if "text" in p else f"[{p['type'].shown}]" for p in parts)

    def reasoning(self, content: Node) -> str | None:
        parts = (part for part in content if part["type"].text == "reasoning")
        readable = (part["summary" if part["redacted"].raw else "reasoning"] for part in parts)
        return "\n".join(self._resolved(part) for part in readable if part) or None

    def _resolved(self, node: Node) -> str:
        text = node.shown
        if not text.startswith(_ATTACHMENT):
            return text
        # Without a limit, a small file could name one long text a million times.
        self._uses[text] += 1
        found = self._attachments[text.removeprefix(_ATTACHMENT)].text
        return found if found is not None and self._uses[text] <= _MOST_USES else text
