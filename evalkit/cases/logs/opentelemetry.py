"""OpenTelemetry's spans: OTLP JSON, and a row for each span as Phoenix and the console exporter write them."""

from collections.abc import Iterator
from typing import Any

from evalkit.cases.logs.conventions import describe, describe_event
from evalkit.cases.logs.span import LogFormat, Span, lasting, moment
from evalkit.node import Node
from evalkit.types import Json

_CAPTURE = (
    "Have the app record its messages: for OpenTelemetry's own instrumentation, set "
    "OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental and "
    "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only."
)
_FAILED = (2, "2", "STATUS_CODE_ERROR", "ERROR")
_BATCHES = ("resourceSpans", "resource_spans", "batches", "resourceLogs")
_SCOPES = ("scopeSpans", "scope_spans", "instrumentationLibrarySpans", "scopeLogs")


def _is_otlp(row: Node) -> bool:
    return any(scope in resource for resource in _resources(row) for scope in _SCOPES)


def _resources(row: Node) -> list[Node]:
    return [resource for key in _BATCHES for resource in row[key]] or [row]


def _otlp_spans(row: Node) -> Iterator[Span]:
    if not _is_otlp(row) and not row["resourceMetrics"]:
        raise ValueError("it holds no spans. Remove it")
    for scope in (scope for resource in _resources(row) for key in _SCOPES for scope in resource[key]):
        yield from map(_otlp_span, scope["spans"])
        for record in scope["logRecords"]:
            attributes = _attributes(record)
            name = (record["eventName"] or attributes["event"]["name"]).shown
            if record["traceId"] and name.startswith("gen_ai."):
                event = Span(trace=record["traceId"].label, parent=record["spanId"].label, kind="event")
                yield describe_event(event, name, attributes, Node(_value(record["body"])))


def _otlp_span(raw: Node) -> Span:
    def either(camel: str, snake: str) -> Node:
        return raw[camel] or raw[snake]

    start, end = either("startTimeUnixNano", "start_time_unix_nano"), either("endTimeUnixNano", "end_time_unix_nano")
    span = Span(
        trace=either("traceId", "trace_id").label,
        id=either("spanId", "span_id").label,
        parent=either("parentSpanId", "parent_span_id").label,
        name=raw["name"].shown,
        start=moment(start),
        seconds=lasting(start, end),
        error=_error(raw["status"]["code"], raw["status"]["message"]),
    )
    return describe(span, _attributes(raw), [(event["name"].shown, _attributes(event)) for event in raw["events"]])


def _attributes(holder: Node) -> Node:
    return Node(_nested({pair["key"].shown: _value(pair["value"]) for pair in holder["attributes"]}))


def _value(typed: Node) -> Any:
    """OTLP wraps each value in the name of its type."""
    for kind, value in typed.items():
        if kind.startswith("array"):
            return [_value(item) for item in value["values"]]
        if kind.startswith("kvlist"):
            return {pair["key"].shown: _value(pair["value"]) for pair in value["values"]}
        return value.count if kind.startswith("int") and value.count is not None else value.raw
    return None


def _is_span_row(row: Node) -> bool:
    has_ids = "context.trace_id" in row or "trace_id" in row["context"]
    return has_ids and any(header.startswith("attributes") for header, _ in row.items())


def _row_span(row: Node) -> Iterator[Span]:
    flat = {header: value.raw for header, value in row.items() if header.startswith("attributes.") and value}
    given = row["attributes"].parsed.mapping | {name.removeprefix("attributes."): _cell(name, flat) for name in flat}
    attributes = _nested({"openinference.span.kind": row["span_kind"].raw} | given)
    trace = (row["context.trace_id"] or row["context"]["trace_id"]).label
    if trace is None:
        raise ValueError("it has no trace id. Export it again")
    span = Span(
        trace=trace,
        id=(row["context.span_id"] or row["context"]["span_id"]).label,
        parent=row["parent_id"].label,
        name=row["name"].shown,
        start=moment(row["start_time"]),
        seconds=lasting(row["start_time"], row["end_time"]),
        error=_error(
            row["status_code"] or row["status"]["status_code"], row["status_message"] or row["status"]["description"]
        ),
    )
    events = [(event["name"].shown, Node(_nested(event["attributes"].mapping))) for event in row["events"].parsed]
    yield describe(span, Node(attributes), events)


def _cell(header: str, cells: Json) -> Any:
    """A CSV file holds lists as text. A span's own input and output stay as they were logged."""
    return cells[header] if header.endswith(".value") else Node(cells[header]).parsed.raw


def _error(code: Node, message: Node) -> str | None:
    return message.shown or "An error was logged." if code.raw in _FAILED else None


def _nested(flat: Json) -> Json:
    """`{"a.0.b": 1}` as `{"a": [{"b": 1}]}`."""
    tree: Json = {}
    for name, value in flat.items():
        if value is None:
            continue
        *path, last = name.split(".", 12)
        branch = tree
        while path and isinstance(branch.setdefault(path[0], {}), dict):
            branch = branch[path.pop(0)]
        branch.setdefault(".".join([*path, last]), _expanded(value))
    return {key: _listed(value) for key, value in tree.items()}


def _expanded(value: Any) -> Any:
    """Phoenix nests lists, but leaves the names within their items flat."""
    if isinstance(value, list):
        return [_expanded(item) for item in value]
    if not isinstance(value, dict):
        return value
    return _nested(value) if all("." in key for key in value) else dict(value)


def _listed(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    if value and "0" in value and all(map(str.isdecimal, value)):
        return [_listed(value[key]) for key in sorted(value, key=int)]
    return {key: _listed(item) for key, item in value.items()}


OTLP = LogFormat("OpenTelemetry traces", _is_otlp, _otlp_spans, _CAPTURE)
SPAN_TABLE = LogFormat("a table of spans, such as Phoenix's", _is_span_row, _row_span, _CAPTURE)
