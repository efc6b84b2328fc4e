"""What every reader fills in. None always means that the log does not say."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, TypedDict, TypeVar, cast

from evalkit.node import Node
from evalkit.schema import ErrorCause, RetriesRecord
from evalkit.types import Case, Json, Message, as_text

_Values = TypeVar("_Values", bound=Mapping[str, object])

_INPUT_NAMES = ("input", "question", "problem", "query", "prompt", "text", "goal", "sentence")


@dataclass
class LoggedGrade:
    """The other tool's grade. Without `passed`, a score of 1 is a pass."""

    score: float | None = None
    _: KW_ONLY
    passed: bool | None = None
    answer: Any = None
    reason: str | None = None
    cause: str | None = None
    parts: dict[str, bool] | None = None
    others: Json = field(default_factory=dict)
    """The values of the metrics that do not decide."""


class ReplyDetails(TypedDict, total=False):
    """More of a stored reply. `finish_reason` is as the tool names it."""

    reasoning: str | None
    tool_calls: Sequence[Json] | None
    messages: Sequence[Message] | None
    finish_reason: str | None
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None
    latency_s: float | None
    time: str | None
    served_model: str | None


@dataclass
class LoggedSample:
    """One attempt at one case. Without `attempt`, samples of one case are numbered as they come."""

    case: Case
    text: str | None
    verdict: LoggedGrade | None
    _: KW_ONLY
    attempt: int | None = None
    request: list[Message] | None = None
    error: str | None = None
    error_cause: ErrorCause = "provider_error"
    details: ReplyDetails = field(default_factory=ReplyDetails)


@dataclass
class Log:
    tool: str
    task: str | None
    samples: Sequence[LoggedSample]
    _: KW_ONLY
    metric: str | None = None
    """The name of whatever decides pass or fail."""
    metric_options: Json = field(default_factory=dict)
    lower_is_better: bool = False
    stated: float | None = None
    """The tool's own figure for that metric."""
    variant: str | None = None
    """Tells this run from others in the same file."""
    tool_version: str | None = None
    model: str | None = None
    weights: str | None = None
    """The commit of the model's repository."""
    provider: str | None = None
    start: str | None = None
    end: str | None = None
    decoding: Json = field(default_factory=dict)
    """As the tool names its settings. Those that do not shape a reply are dropped later."""
    system: str | None = None
    """Empty where it is known that there was none."""
    harness: Json = field(default_factory=dict)
    retries: RetriesRecord = field(default_factory=RetriesRecord)
    source: str | None = None
    subset: str | None = None
    task_version: str | None = None
    cases_run: int | None = None
    cases_in_source: int | None = None
    settings: Node = field(default_factory=Node)
    """The tool's configuration. It is never stored, only searched for keys and addresses to keep out."""
    gaps: list[str] = field(default_factory=list)
    """Why the log holds only some of the results. Each is a sentence that starts in lower case."""
    notes: list[str] = field(default_factory=list)


def input_name(values: Json) -> str | None:
    """Which of a case's named values is its input, going by the values alone so that two logs agree."""
    texts = [name for name, value in values.items() if isinstance(value, str)]
    named = (name for wanted in _INPUT_NAMES for name in texts if name.casefold() == wanted)
    return texts[0] if texts and len(values) == 1 else next(named, None)


def without(values: Json, *names: str | None) -> Json:
    return {name: value for name, value in values.items() if name not in names}


def reported(values: _Values) -> _Values:
    """For a mapping in which every key is optional."""
    return cast(_Values, {name: value for name, value in values.items() if value is not None})


def one_or_many(answers: Sequence[Any]) -> Any:
    """An expected value, from a list of accepted answers."""
    return list(answers) if len(answers) > 1 else answers[0] if answers else None


def asking(prompt: str | None) -> list[Message] | None:
    return None if prompt is None else [{"role": "user", "content": prompt}]


def shared_system_prompt(samples: Iterable[LoggedSample]) -> str | None:
    """For logs that keep the whole conversation. None unless every request has the same."""
    found = {
        "\n\n".join(as_text(message["content"]) for message in sample.request if message["role"] == "system")
        for sample in samples
        if sample.request
    }
    return found.pop() if len(found) == 1 else None


def assistant_turn(text: str, calls: Sequence[Json], reasoning: str | None = None) -> Message:
    """`calls` have an `id`, a `name` and `arguments`."""
    shaped = [
        {
            "id": call["id"],
            "type": "function",
            "function": {"name": call["name"], "arguments": as_text(call["arguments"])},
        }
        for call in calls
    ]
    return {"role": "assistant", "content": text} | reported({"tool_calls": shaped or None, "reasoning": reasoning})
