"""What a span's attributes mean, by the conventions of OpenTelemetry GenAI, OpenInference and Langfuse."""

from collections.abc import Sequence

from evalkit.cases.logs import langfuse
from evalkit.cases.logs.span import Kind, Span, tokens
from evalkit.node import Node
from evalkit.types import Json

_OPERATIONS: dict[str, Kind] = {
    **dict.fromkeys(("chat", "text_completion", "generate_content"), "model"),
    **dict.fromkeys(("invoke_agent", "create_agent", "invoke_workflow"), "step"),
    "execute_tool": "tool",
    "retrieval": "retriever",
    "embeddings": "plumbing",
}
_OPENINFERENCE: dict[str, Kind] = {
    "LLM": "model",
    "TOOL": "tool",
    "RETRIEVER": "retriever",
    "EVALUATOR": "grader",
    "EMBEDDING": "plumbing",
    "RERANKER": "plumbing",
}
_STANDARD = (
    "gen_ai", "llm", "openinference", "input", "output", "tool", "retrieval", "reranker", "embedding", "metadata",
    "tag", "session", "user", "langfuse", "traceloop", "openai", "http", "url", "server", "client", "network", "net",
    "user_agent", "db", "rpc", "code", "thread", "exception", "error", "otel",
)  # fmt: skip


def describe(span: Span, attributes: Node, events: Sequence[tuple[str, Node]]) -> Span:
    """Fill in a span from its attributes, nested by their dots."""
    span.kind = "plumbing"
    span.metadata = {key: value.raw for key, value in attributes.items() if key not in _STANDARD}
    span.metadata |= attributes["metadata"].parsed.mapping
    span.columns = {
        "session": (attributes["session"]["id"] or attributes["gen_ai"]["conversation"]["id"]).label,
        "user": attributes["user"]["id"].label,
        "tags": (attributes["tag"]["tags"] or attributes["langfuse"]["trace"]["tags"]).parsed.raw,
    }
    if attributes["langfuse"]["observation"]:
        _langfuse(span, attributes["langfuse"])
    elif attributes["openinference"]["span"]["kind"].shown not in ("", "UNKNOWN"):
        _openinference(span, attributes)
    elif attributes["gen_ai"]:
        _gen_ai(span, attributes["gen_ai"])
    for name, found in events:
        if name.startswith("gen_ai."):
            body = found["gen_ai"]["event"]["content"].parsed or found
            span.absorb(describe_event(Span(trace=span.trace), name, found, body))
    return span


def describe_event(event: Span, name: str, attributes: Node, body: Node) -> Span:
    """Older conventions log each message as an event of its own, and newer ones may log them all as one."""
    gen_ai = attributes["gen_ai"]
    if name == "gen_ai.evaluation.result":
        score = gen_ai["evaluation"]["score"]
        event.feedback = {gen_ai["evaluation"]["name"].shown: (score["label"] or score["value"]).raw}
    elif name == "gen_ai.choice":
        if not body["index"].count and (body["message"]["content"] or body["message"]["tool_calls"]):
            event.output = Node([{"role": "assistant", **body["message"].mapping}])
    elif name.endswith(".message"):
        if body["content"] or body["tool_calls"]:
            event.input = Node([{"role": name.split(".")[1], **body.mapping}])
    else:
        event.input, event.output = _gen_ai_messages(gen_ai)
    return event


def _gen_ai(span: Span, gen_ai: Node) -> None:
    operation, tool = gen_ai["operation"]["name"].shown.strip().lower(), gen_ai["tool"]
    span.kind = _OPERATIONS.get(operation, "model" if gen_ai["request"]["model"] else "step")
    span.input, span.output = _gen_ai_messages(gen_ai)
    if span.kind == "tool":
        span.name = tool["name"].text or span.name.removeprefix("execute_tool ")
        span.input, span.output = tool["call"]["arguments"].parsed, tool["call"]["result"]
    elif span.kind == "retriever":
        span.output = gen_ai["retrieval"]["documents"]
    span.tools = tool["definitions"].parsed
    span.model = (gen_ai["response"]["model"] or gen_ai["request"]["model"]).label
    span.input_tokens, span.output_tokens = tokens("input", gen_ai["usage"]), tokens("output", gen_ai["usage"])
    span.cost = gen_ai["usage"]["cost"].amount
    span.finish = gen_ai["response"]["finish_reasons"].parsed[0].text


def _gen_ai_messages(gen_ai: Node) -> tuple[Node, Node]:
    asked = (gen_ai["input"]["messages"] or gen_ai["prompt"]).parsed
    if asked.is_list and (told := gen_ai["system_instructions"].parsed):
        asked = Node({"system": told.raw, "messages": asked.raw})
    answers = (gen_ai["output"]["messages"] or gen_ai["completion"]).parsed
    return asked, answers[0] if answers.is_list else answers  # Any others are further choices.


def _openinference(span: Span, attributes: Node) -> None:
    llm = attributes["llm"]
    span.kind = _OPENINFERENCE.get(attributes["openinference"]["span"]["kind"].shown.upper(), "step")
    span.name = attributes["tool"]["name"].text or span.name
    span.input = _messages(llm["input_messages"]) or attributes["input"]["value"].parsed
    span.output = _messages(llm["output_messages"]) or attributes["output"]["value"]
    if documents := [item["document"].raw for item in attributes["retrieval"]["documents"]]:
        span.output = Node(documents)
    span.tools = Node([tool["tool"]["json_schema"].parsed.raw for tool in llm["tools"]])
    span.model = llm["model_name"].label
    span.input_tokens, span.output_tokens = llm["token_count"]["prompt"].count, llm["token_count"]["completion"].count
    span.cost = llm["cost"]["total"].amount
    span.finish = llm["finish_reason"].text


def _messages(listed: Node) -> Node:
    def message(item: Node) -> Json:
        parts = [part["message_content"].raw for part in item["contents"]]
        calls = [call["tool_call"].raw for call in item["tool_calls"]]
        older = {"name": item["function_call_name"].raw, "arguments": item["function_call_arguments_json"].raw}
        calls = calls or ([older] if older["name"] else [])
        return item.mapping | {"content": item["content"].raw or parts, "tool_calls": calls}

    return Node([message(item["message"]) for item in listed])


def _langfuse(span: Span, own: Node) -> None:
    observation, usage = own["observation"], own["observation"]["usage_details"].parsed
    span.kind = langfuse.KINDS.get(observation["type"].shown.upper(), "step")
    span.input, span.output = observation["input"].parsed, observation["output"]
    span.model = observation["model"]["name"].label
    span.input_tokens = tokens("input", usage) or usage["input"].count
    span.output_tokens = tokens("output", usage) or usage["output"].count
    span.cost = observation["cost_details"].parsed["total"].amount or None
    span.metadata |= {key: value.parsed.raw for key, value in own["trace"]["metadata"].parsed.items()}
