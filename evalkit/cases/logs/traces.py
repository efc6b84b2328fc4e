"""From a trace's spans to one row: what was asked, what was answered, and what it took."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from evalkit import log_columns as column
from evalkit.cases.logs import values
from evalkit.cases.logs.span import Span
from evalkit.dialects import calls_in, closing_text, last_turn
from evalkit.measures import total_count, total_of
from evalkit.node import Node
from evalkit.types import Json, Message, as_text
from evalkit.wording import clip

INPUT = "messages"

_FINISHES = {
    **dict.fromkeys(("length", "max_tokens", "max_output_tokens"), "length"),
    **dict.fromkeys(("content_filter", "refusal", "safety"), "content_filter"),
}


class NothingAsked(ValueError):
    """The trace does not hold the user's words."""


class Trace:
    def __init__(self, spans: Iterable[Span]) -> None:
        given = list(spans)
        # Exports that overlap hold some spans twice.
        by_id = {span.id or id(span): span for span in given if span.kind != "event"}
        for event in given:
            if event.kind == "event" and event.parent in by_id:
                by_id[event.parent].absorb(event)
        self._all = sorted(by_id.values(), key=lambda span: span.start or 0)
        self._below: dict[str | None, list[Span]] = defaultdict(list)
        for span in self._all:
            self._below[span.parent if span.parent in by_id and span.parent != span.id else None].append(span)
        grading = {id(inner) for span in self._all if span.kind == "grader" for inner in self._within(span)}
        self._spans = [span for span in self._all if span.kind != "grader" and id(span) not in grading]
        # Where two libraries trace one call, its span holds another for the same call.
        self._calls = [span for span in self._of("model") if all(s.kind != "model" for s in self._within(span))]

    @property
    def asks_something(self) -> bool:
        """Unlike a health check, or the indexing of a document."""
        return bool(self._calls) or any(span.kind == "step" and (span.input or span.output) for span in self._spans)

    def _of(self, kind: str) -> list[Span]:
        return [span for span in self._spans if span.kind == kind]

    def _within(self, span: Span) -> list[Span]:
        found = {id(span): span}
        waiting = [span]
        while waiting:
            fresh = [inner for inner in self._below.get(waiting.pop().id or "", ()) if id(inner) not in found]
            found |= {id(inner): inner for inner in fresh}
            waiting += fresh
        return list(found.values())[1:]

    def row(self) -> Json:
        """Raises ValueError, with the fix, if its messages can't be read."""
        tops = self._below[None] or self._all
        root = tops[0]
        app = self._app(root) if len(tops) == 1 else None
        shown = values.said_by_app(app.output) if app else None
        call = self._answering_call(shown)
        from_app = values.conversation_in(app.input) if app else []
        asked, followed = last_turn((values.conversation_in(call.input) if call else []) or from_app)
        if not any(message["role"] == "user" for message in asked):
            raise NothingAsked
        said = values.said_by_model(call.output) if call else []
        followed += said
        error = next((span.error for span in (app, root, call) if span and span.error), None)
        reply = self._reply(app, shown, closing_text(followed), failed=error is not None)
        tools = call and (call.tools or call.input["tools"])
        question = last_turn(from_app)[0][-1:]
        own = {
            "id": root.trace or root.id,
            INPUT: asked[0]["content"] if len(asked) == 1 and isinstance(asked[0]["content"], str) else asked,
            column.LAST_REPLY: reply,
            column.TOOL_CALLS: self._tool_calls(asked, followed),
            column.PASSAGES: [p for span in self._of("retriever") for p in values.passages_in(span.output)] or None,
            column.FEEDBACK: _merged(span.feedback for span in self._all),
            "metadata": _merged(span.metadata for span in (*tops, app) if span),
            "asked": question[0]["content"] if question and question != asked[-1:] else None,
            "arguments": values.other_arguments(app.input) if app else None,
            **self._facts(call, tops),
            column.ERROR: _gist(error) if error and not reply else None,
            column.TOOLS: tools.value if tools else None,
        }
        others = _merged(span.columns for span in (*tops, app) if span) or {}
        return own | {name: value for name, value in others.items() if own.get(name) is None}

    def _app(self, root: Span) -> Span | None:
        """The outermost span that says what the app was given or gave back, if it holds all the calls."""
        if root.kind == "model":
            return None
        calls = set(map(id, self._calls))
        steps = (span for span in (root, *self._within(root)) if span.kind == "step" and (span.input or span.output))
        return next((span for span in steps if calls <= set(map(id, self._within(span)))), None)

    def _answering_call(self, shown: str | None) -> Span | None:
        """The last, unless an earlier one wrote what the app showed: a later one may only check or title it."""
        for call in reversed(self._calls) if shown and len(self._calls) > 1 else ():
            text = (closing_text(values.said_by_model(call.output)) or "").strip()
            if shown and text and text in shown and len(text) * 2 > len(shown):
                return call
        return self._calls[-1] if self._calls else None

    def _reply(self, app: Span | None, shown: str | None, written: str | None, *, failed: bool) -> str | None:
        if app is None or (written and Node(written).parsed.raw == app.output.parsed.raw):
            return written
        if not app.output:
            return None if failed else written
        return shown or written or app.output.shown

    def _tool_calls(self, asked: list[Message], followed: list[Message]) -> list[Json] | None:
        """Those in the messages, and those that only a span tells of. None if the trace shows no steps at all."""
        earlier, listed = calls_in(asked), calls_in(followed)
        unmatched = list(listed)
        calls: list[Json] = []
        for span in self._of("tool"):
            call = _call_of(span)
            if twin := _take(unmatched, call):
                calls.append({**call, **twin, **({"failed": True} if span.error else {})})
            elif not _take(earlier, call, exactly=True):
                calls.append(call)
        if unmatched and len(calls) + len(unmatched) == len(listed):
            matched = iter(calls)
            return [call if any(call is other for other in unmatched) else next(matched) for call in listed]
        return [*calls, *unmatched] if calls or unmatched or self._calls else None

    def _facts(self, call: Span | None, tops: Sequence[Span]) -> Json:
        root, answered = tops[0], [span for span in self._calls if not span.error]
        ends = [span.start + span.seconds for span in tops if span.start and span.seconds is not None]
        seconds = max(ends) - root.start if tops[1:] and ends and root.start else root.seconds
        alone = root if len(tops) == 1 else Span(trace=None)
        cost = total_of([span.cost for span in answered])
        time = None if root.start is None else datetime.fromtimestamp(root.start, UTC)
        return {
            column.MODEL: (call or root).model,
            column.TIME: time and time.isoformat(timespec="seconds").replace("+00:00", "Z"),
            column.SECONDS: None if seconds is None else round(seconds, 3),
            column.INPUT_TOKENS: total_count([span.input_tokens for span in answered]) or alone.input_tokens,
            column.OUTPUT_TOKENS: total_count([span.output_tokens for span in answered]) or alone.output_tokens,
            column.COST: alone.cost if cost is None else round(cost, 10),
            column.FINISH: _finish(call) if call else None,
        }


def _call_of(span: Span) -> Json:
    given = values.arguments_of(span.input)
    arguments = given["input"].parsed if len(given.items()) == 1 and given["input"].parsed.items() else given
    call = {"name": span.name, "arguments": arguments.value or {}}
    if span.error:
        return call | {"result": _gist(span.error), "failed": True}
    return call | {"result": values.result_text(span.output)} if span.output else call


def _gist(error: str) -> str:
    """One line: a Python traceback ends with its point, and other errors start with it."""
    lines = error.strip().splitlines() or [""]
    return clip(lines[-1] if lines[0].startswith("Traceback") else lines[0].partition("Traceback")[0], 300)


def _take(calls: list[Json], wanted: Json, *, exactly: bool = False) -> Json | None:
    """Remove the same call: by its arguments, or else the first of that name, since a span may not log them."""
    named = [at for at, call in enumerate(calls) if call["name"] == wanted["name"]]
    found = [at for at in named if calls[at]["arguments"] == wanted["arguments"]] or ([] if exactly else named)
    return calls.pop(found[0]) if found else None


def _finish(call: Span) -> str | None:
    """Only where the reply was cut off or refused."""
    output = call.output.parsed
    first = output["choices"][0] or output[0] or output
    reason = first["finish_reason"] or output["stop_reason"] or output["incomplete_details"]["reason"]
    return "content_filter" if first["message"]["refusal"] else _FINISHES.get((call.finish or reason.shown).lower())


def _merged(parts: Iterable[Json]) -> Json | None:
    return {key: value for part in parts for key, value in part.items() if as_text(value)} or None
