"""Braintrust's logs and experiments, a row for each span."""

from collections.abc import Iterator

from evalkit.cases.logs.span import Kind, LogFormat, Span, has_keys, keyed, lasting, moment, other_columns, tokens
from evalkit.node import Node

_KINDS: dict[str, Kind] = {"llm": "model", "tool": "tool"}
_OWN = (
    "id", "spanid", "rootspanid", "spanparents", "spanattributes", "isroot", "input", "output", "error", "scores",
    "metrics", "metadata", "tags", "created", "context", "origin", "projectid", "orgid", "logid", "experimentid",
    "xactid", "paginationkey", "ismerge", "auditdata", "comments", "facets", "classifications",
)  # fmt: skip


def _recognises(row: Node) -> bool:
    """A row of one of its data sets has span ids too, but no output."""
    spans = has_keys(row, "rootspanid", "spanid") or has_keys(row, "spanattributes", "metrics")
    return spans and (has_keys(row, "output") or has_keys(row, "metrics"))


def _spans(row: Node) -> Iterator[Span]:
    record = keyed(row)
    attributes, metrics = record["spanattributes"].parsed, record["metrics"].parsed
    metadata = record["metadata"].parsed
    kind = _KINDS.get(attributes["type"].shown, "step")
    # A scorer's own call to a model is no part of the reply.
    scores = attributes["type"].raw == "score" or attributes["purpose"].raw == "scorer"
    yield Span(
        trace=record["rootspanid"].label,
        id=(record["spanid"] or record["id"]).label,
        parent=record["spanparents"].parsed[0].label,
        kind="grader" if scores else kind,
        name=attributes["name"].shown,
        start=moment(metrics["start"] or record["created"]),
        seconds=lasting(metrics["start"], metrics["end"]),
        input=_with_instructions(record["input"].parsed, metadata) if kind == "model" else record["input"].parsed,
        output=record["output"],
        tools=metadata["tools"],
        model=metadata["model"].label,
        input_tokens=tokens("input", metrics),
        output_tokens=tokens("output", metrics),
        cost=metrics["estimated_cost"].amount,
        error=record["error"].shown or None,
        feedback=record["scores"].parsed.mapping,
        metadata={key: value for key, value in metadata.mapping.items() if key not in ("tools", "instructions")},
        columns={"tags": record["tags"].parsed.raw or None, **other_columns(row, _OWN)},
    )


def _with_instructions(given: Node, metadata: Node) -> Node:
    """Braintrust keeps all of a request but its input among the metadata."""
    told = metadata["instructions"]
    return Node({"model": None, "input": given.raw, "instructions": told.raw}) if told else given


FORMAT = LogFormat("a Braintrust export", _recognises, _spans)
