"""LangSmith's runs, from its SDK or a bulk export."""

from collections.abc import Iterator

from evalkit.cases.logs.span import Kind, LogFormat, Span, has_keys, keyed, lasting, moment, other_columns, tokens
from evalkit.measures import DOLLARS, read_measure
from evalkit.node import Node
from evalkit.types import Json

_KINDS: dict[str, Kind] = {"llm": "model", "tool": "tool", "retriever": "retriever", "embedding": "plumbing"}
_OWN = (
    "id", "traceid", "parentrunid", "parentrunids", "childrunids", "directchildrunids", "childruns", "dottedorder",
    "runtype", "starttime", "endtime", "inputs", "outputs", "extra", "error", "events", "serialized", "status", "tags",
    "sessionid", "sessionname", "tenantid", "apppath", "manifestid", "manifests3id", "feedbackstats", "prompttokens",
    "completiontokens", "totaltokens", "prompttokendetails", "completiontokendetails", "firsttokentime", "totalcost",
    "promptcost", "completioncost", "promptcostdetails", "completioncostdetails", "pricemodelid", "indataset",
    "attachments", "isroot", "referenceexampleid", "referencedatasetid", "inputspreview", "outputspreview",
    "inputss3urls", "outputss3urls", "s3urls", "executionorder", "lastqueuedat", "sharetoken", "tracetier",
    "traceupgrade", "ttlseconds", "tracefirstreceivedat", "traceminstarttime", "tracemaxstarttime", "threadid",
)  # fmt: skip


def _recognises(row: Node) -> bool:
    return has_keys(row, "runtype", "inputs", "id")


def _spans(row: Node, above: Span | None = None) -> Iterator[Span]:
    record = keyed(row)
    extra, outputs = record["extra"].parsed, record["outputs"].parsed
    metadata, settings = extra["metadata"], extra["invocation_params"]
    message = outputs["generations"][0][0]["message"]["kwargs"]
    usage = (row, outputs["usage_metadata"], outputs["usage"], message["usage_metadata"])
    trace = record["traceid"].label or (above.trace if above else (record["parentrunid"] or record["id"]).label)
    if trace is None:
        raise ValueError("it has no id. Export it again")
    span = Span(
        trace=trace,
        id=record["id"].label,
        parent=record["parentrunid"].label or (above.id if above else None),
        kind=_KINDS.get(record["runtype"].shown, "step"),
        name=record["name"].shown,
        start=moment(record["starttime"]),
        seconds=lasting(record["starttime"], record["endtime"]),
        input=record["inputs"].parsed,
        output=outputs["output"] if [key for key, _ in outputs.items()] == ["output"] else outputs,
        tools=settings["tools"],
        model=(outputs["model"] or metadata["ls_model_name"] or settings["model"] or settings["model_name"]).label,
        input_tokens=tokens("input", *usage, outputs["llm_output"]["token_usage"]),
        output_tokens=tokens("output", *usage, outputs["llm_output"]["token_usage"]),
        cost=read_measure(record["totalcost"].shown, DOLLARS),
        finish=message["response_metadata"]["finish_reason"].text,
        error=record["error"].shown or None,
        feedback=_feedback(record["feedbackstats"].parsed),
        metadata={key: value for key, value in metadata.mapping.items() if not _is_langsmiths(key)},
        columns={
            "session": (metadata["session_id"] or metadata["thread_id"] or metadata["conversation_id"]).label,
            "tags": record["tags"].parsed.raw or None,
            **other_columns(row, _OWN),
        },
    )
    yield span
    for child in record["childruns"].parsed:
        yield from _spans(child, span)


def _is_langsmiths(key: str) -> bool:
    return key.startswith(("ls_", "LANGSMITH_", "LANGCHAIN_")) or key == "usage_metadata"


def _feedback(statistics: Node) -> Json:
    """A score's mean, or the labels that it was given."""
    return {
        name: found["avg"].number if found["avg"] else ", ".join(label for label, _ in found["values"].items()) or None
        for name, found in statistics.items()
    }


FORMAT = LogFormat("a LangSmith export", _recognises, _spans)
