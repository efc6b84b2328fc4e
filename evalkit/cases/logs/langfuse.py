"""Langfuse's traces and observations, from its tables, its API or blob storage."""

from collections.abc import Iterator

from evalkit.cases.logs.span import Kind, LogFormat, Span, has_keys, keyed, lasting, moment, other_columns, tokens
from evalkit.measures import DOLLARS, SECONDS, read_measure
from evalkit.node import Node
from evalkit.types import Json

KINDS: dict[str, Kind] = {
    "GENERATION": "model",
    "TOOL": "tool",
    "RETRIEVER": "retriever",
    "EVALUATOR": "grader",
    "EMBEDDING": "plumbing",
    **dict.fromkeys(("SPAN", "EVENT", "AGENT", "CHAIN", "GUARDRAIL"), "step"),
}
_OWN = (
    "id", "traceid", "parentobservationid", "type", "timestamp", "starttime", "endtime", "input", "output", "metadata",
    "model", "providedmodelname", "usage", "usagedetails", "providedusagedetails", "costdetails", "providedcostdetails",
    "totalcost", "calculatedtotalcost", "inputcost", "outputcost", "calculatedinputcost", "calculatedoutputcost",
    "latency", "latencyms", "level", "statusmessage", "scores", "observations", "trace", "projectid", "htmlpath",
    "bookmarked", "public", "createdat", "updatedat", "externalid", "completionstarttime", "timetofirsttoken", "unit",
    "modelid", "internalmodelid", "modelparameters", "inputprice", "outputprice", "totalprice", "prompttokens",
    "completiontokens", "totaltokens", "inputtokens", "outputtokens", "inputusage", "outputusage", "totalusage",
    "promptid", "isrootobservation", "usagepricingtierid", "usagepricingtiername", "userid", "sessionid", "tags",
    "tracetags", "observationcount", "errorcount", "warningcount", "defaultcount", "debugcount", "tooldefinitions",
    "toolcalls", "toolcallnames", "tokenspersecond",
)  # fmt: skip


def _is_observation(record: Node) -> bool:
    return record["type"].shown in KINDS and "traceid" in record and "starttime" in record


def _recognises(row: Node) -> bool:
    """An app's own log may well have an id, a time, an input and an output, so it takes more than those."""
    trace = row["trace"] or row
    own = any(has_keys(trace, *keys) for keys in (("htmlpath",), ("bookmarked",), ("observations",)))
    own = own or ("sessionId" in trace and "userId" in trace and has_keys(trace, "name", "tags", "metadata"))
    return _is_observation(keyed(row)) or (own and has_keys(trace, "id", "timestamp"))


def _spans(row: Node) -> Iterator[Span]:
    if _is_observation(keyed(row)):
        yield _span(row, keyed(row)["traceid"].label)
        return
    trace = row["trace"] or row
    root = _span(trace, keyed(trace)["id"].label)
    root.id = f"trace {root.id}"  # An observation may have the id of its trace.
    root.feedback |= _scores(row["scores"].parsed)
    yield root
    for observation in (row["observations"] or trace["observations"]).parsed:
        if observation.items():  # A list of traces gives only their ids.
            span = _span(observation, root.trace)
            span.parent = span.parent or root.id
            yield span


def _span(row: Node, trace: str | None) -> Span:
    record = keyed(row)
    if trace is None:
        raise ValueError("it has no id. Export it again")
    details, usage = record["usagedetails"].parsed, record["usage"].parsed
    cost = record["totalcost"] or record["calculatedtotalcost"] or record["costdetails"].parsed["total"]
    seconds = lasting(record["starttime"], record["endtime"])
    if seconds is None and "timestamp" in record:
        seconds = read_measure(record["latency"].shown, SECONDS)
    tags = (record["tags"] or record["tracetags"]).parsed
    return Span(
        trace=trace,
        id=record["id"].label,
        parent=record["parentobservationid"].label,
        kind=KINDS.get(record["type"].shown, "step"),
        name=record["name"].shown,
        start=moment(record["starttime"] or record["timestamp"]),
        seconds=seconds,
        input=record["input"].parsed,
        output=record["output"],
        model=(record["model"] or record["providedmodelname"]).label,
        input_tokens=tokens("input", details, usage, row) or _used("input", details, usage),
        output_tokens=tokens("output", details, usage, row) or _used("output", details, usage),
        cost=read_measure(cost.shown, DOLLARS) or None,  # Langfuse writes 0 where it knows no price.
        error=record["statusmessage"].shown or "An error was logged." if record["level"].raw == "ERROR" else None,
        feedback=_scores(record["scores"].parsed),
        metadata=record["metadata"].parsed.mapping,
        columns={"session": record["sessionid"].label, "user": record["userid"].label, "tags": tags.raw or None}
        | other_columns(row, _OWN),
    )


def _used(side: str, details: Node, usage: Node) -> int | None:
    """Cached and reasoning tokens are counted apart, under names such as `input_cached_tokens`."""
    return sum(value.count or 0 for name, value in details.items() if side in name) or usage[side].count or None


def _scores(scores: Node) -> Json:
    found: Json = {}
    for score in map(keyed, scores):
        if name := score["name"].label:
            worded = score["datatype"].raw != "BOOLEAN" and score["stringvalue"]
            found[name] = (worded or score["value"]).value
            if score["comment"]:
                found[f"{name} comment"] = score["comment"].shown
    return found


FORMAT = LogFormat("a Langfuse export", _recognises, _spans)
