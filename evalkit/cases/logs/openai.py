"""A request beside its response, as a proxy, a batch or an app's own logger keeps them."""

from collections.abc import Iterator

from evalkit.cases.logs.span import LogFormat, Span, keyed, lasting, moment, other_columns, tokens
from evalkit.dialects import is_conversation
from evalkit.measures import DOLLARS, read_measure
from evalkit.node import Node

_REQUESTS = ("request", "requestbody", "body")
_RESPONSES = ("response", "responsebody", "completion")
_OWN = (
    *_REQUESTS, *_RESPONSES, "id", "customid", "requestid", "method", "url", "messages", "model", "tools", "usage",
    "choices", "object", "error", "metadata", "timestamp", "created", "createdat", "starttime", "endtime", "cost",
    "responsecost", "latencyms", "durationms", "prompttokens", "completiontokens", "totaltokens", "systemfingerprint",
)  # fmt: skip


def _body(record: Node, names: tuple[str, ...]) -> Node:
    found = next((record[name].parsed for name in names if record[name]), Node())
    return found["body"].parsed or found


def _is_request(request: Node) -> bool:
    asks = request["input"].text or is_conversation(request["input"])
    return is_conversation(request["messages"]) or bool("model" in request and asks)


def _is_response(response: Node) -> bool:
    return "message" in response["choices"][0] or is_conversation(response["output"])


def _recognises(row: Node) -> bool:
    """Messages with no response, or a reply that is only text, are an ordinary chat file."""
    record = keyed(row)
    request, response = _body(record, _REQUESTS), _body(record, _RESPONSES)
    if _is_request(request):
        return "model" in request or _is_response(response)
    beside = is_conversation(record["messages"].parsed) or "customid" in record
    return beside and (_is_response(response) or _is_response(record))


def _spans(row: Node) -> Iterator[Span]:
    record = keyed(row)
    inline = {"messages": record["messages"].parsed.raw, "tools": record["tools"].parsed.raw}
    request = _body(record, _REQUESTS) or Node(inline if record["messages"] else None)
    response = _body(record, _RESPONSES) or (row if record["choices"] else Node())
    error = response["error"] or record["error"].parsed
    milliseconds = (record["latencyms"] or record["durationms"]).amount
    started = record["timestamp"] or record["starttime"] or record["createdat"]
    yield Span(
        trace=None,
        id=(record["customid"] or record["id"] or record["requestid"]).label,
        kind="model",
        start=moment(started or response["created"] or response["created_at"]),
        seconds=lasting(record["starttime"], record["endtime"]) if milliseconds is None else milliseconds / 1000,
        input=request,
        output=Node() if response["error"] else response,
        model=(response["model"] or request["model"] or record["model"]).label,
        input_tokens=tokens("input", response["usage"], record["usage"].parsed, row),
        output_tokens=tokens("output", response["usage"], record["usage"].parsed, row),
        cost=read_measure((record["cost"] or record["responsecost"] or response["usage"]["cost"]).shown, DOLLARS),
        error=(error["message"] or error).shown if error else None,
        metadata=request["metadata"].mapping | record["metadata"].parsed.mapping,
        columns=other_columns(row, _OWN),
    )


FORMAT = LogFormat(
    "a log of OpenAI requests and responses",
    _recognises,
    _spans,
    "Put each request beside its response, under 'request'; a batch's two files match by custom_id.",
)
