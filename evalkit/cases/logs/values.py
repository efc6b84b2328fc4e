"""The question, reply, arguments or passages in whatever an app's own function took and gave."""

from evalkit.dialects import closing_text, is_message, plain_text, read_request, read_response
from evalkit.node import Node
from evalkit.types import Json, Message

_QUESTIONS = ("input", "question", "query", "prompt", "message", "user_message", "user_input", "user_query", "text")
_REPLIES = ("output", "response", "answer", "reply", "result", "text", "content", "message")
_PASSAGE_TEXTS = ("text", "content", "page_content", "pageContent", "chunk", "snippet")
_PASSAGE_TITLES = ("title", "source", "name", "url", "id")


def arguments_of(given: Node) -> Node:
    """A decorator logs a function's arguments as `args` and `kwargs`."""
    if {key for key, _ in given.items()} != {"args", "kwargs"}:
        return given
    if not given["args"]:
        return given["kwargs"]
    return Node({"input": (given["args"] if given["args"][1] else given["args"][0]).raw, **given["kwargs"].mapping})


def conversation_in(given: Node) -> list[Message]:
    given = arguments_of(given)
    if messages := read_request(given):
        return messages
    texts = [given[key] for key in _QUESTIONS if given[key].text]
    only = [value for _, value in given.items()] if len(given.items()) == 1 else []
    question = next((value for value in (*texts, *only) if value.text), given)
    earlier = read_request(given["chat_history"] or given["history"]) if question is not given else []
    return [*earlier, {"role": "user", "content": question.shown}] if question and question.shown.strip() else []


def other_arguments(given: Node) -> Json | None:
    """What an app was given besides the question, so that a prompt can still use it."""
    given = arguments_of(given)
    asked = next((key for key in _QUESTIONS if given[key].text), None)
    rest = {key: value for key, value in given.mapping.items() if key not in (asked, "chat_history", "history")}
    return rest if asked and rest else None


def said_by_model(output: Node) -> list[Message]:
    """A model's JSON is its reply, whatever its keys."""
    parsed = output.parsed
    text = parsed.text or (plain_text(parsed) if parsed.is_list and not output.text else output.shown)
    return read_response(parsed) or ([{"role": "assistant", "content": text}] if output else [])


def said_by_app(output: Node) -> str | None:
    """The reply within an app's result, or None where it is not clear which part that is."""
    parsed = output.parsed
    if messages := read_response(parsed):
        return closing_text(messages)
    if parsed.text is not None:
        return parsed.text
    return next(filter(None, (said_by_app(parsed[key]) for key in _REPLIES if parsed[key])), None)


def result_text(output: Node) -> str:
    parsed = output.parsed
    if is_message(parsed):  # LangChain's tools answer with a message.
        return plain_text((parsed["kwargs"] or parsed["data"] or parsed)["content"])
    return parsed.text or output.shown


def passages_in(output: Node) -> list[Json]:
    parsed = output.parsed
    listed = parsed if parsed.is_list else next((value for _, value in parsed.items() if value.is_list), None)
    return [_passage(item) for item in ([parsed] if listed is None else listed) if item]


def _passage(item: Node) -> Json:
    item = item["kwargs"] or item
    about = (item, item["metadata"].parsed)
    text = next((item[key] for key in _PASSAGE_TEXTS if item[key]), item).shown
    title = next((part[key].label for key in _PASSAGE_TITLES for part in about if part[key].label), None)
    score = next((part["score"].number for part in about if part["score"]), None)
    return {key: value for key, value in (("text", text), ("title", title), ("score", score)) if value is not None}
