"""The values that pass between layers: a case, what was asked, what was answered and its grade."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field
from functools import lru_cache
from typing import Any, Final

from evalkit.errors import EvalkitError
from evalkit.scale import as_number
from evalkit.schema import CaseLine, FileRecord, GradeDetail, ReplyFields
from evalkit.schema import Json as Json
from evalkit.schema import Message as Message
from evalkit.schema import Outcome as Outcome

CAUSES: Mapping[Outcome, tuple[str, ...]] = {
    "pass": (),
    "fail": ("wrong", "no_answer", "empty", "cut_off", "refused", "step_limit"),
    "error": ("provider_error", "timeout", "app_error"),
    "ungraded": ("grader_error",),
    "pending": ("not_run", "needs_review"),
}
CORE_COLUMNS = ("id", "input", "expected", "choices")

_OPTIONAL_IN_REPLY: Final = (
    "reasoning", "tool_calls", "messages", "finish_reason", "input_tokens", "output_tokens", "cost_usd", "state",
)  # fmt: skip
_TO_RATE = "To rate a reply on the workload's scale, use ek.Grade(rating=4)."
_HEADER_GAPS = re.compile(r"[\s_\-]+")


@lru_cache(maxsize=1024)
def fold_header(header: str) -> str:
    """The form in which column names are compared: case and spacing make no difference."""
    return _HEADER_GAPS.sub(" ", header).strip().casefold()


def as_text(value: object) -> str:
    """A cell's value as a person would read it: text as it is, nothing for a blank, JSON for the rest."""
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


@dataclass(frozen=True)
class Attachment:
    """An image, PDF or text file that a case's column names. `content` is None when it was withheld."""

    name: str
    media_type: str
    digest: str
    content: bytes | None = field(default=None, compare=False, repr=False)

    def to_json(self) -> FileRecord:
        return {"name": self.name, "media_type": self.media_type, "digest": self.digest}


@dataclass(frozen=True)
class Case:
    """One thing to ask, with its `expected` answer and any `choices`. `fields` holds every other column.

    Example:
        >>> case = ek.Case("t1", "I was charged twice.", expected="billing", fields={"language": "en"})
        >>> case.fields["language"]
        'en'
    """

    id: str
    input: str | list[Message]
    expected: Any = None
    choices: list[str] | None = None
    fields: Json = field(default_factory=dict)
    _: KW_ONLY
    files: Mapping[str, Attachment] = field(default_factory=dict, repr=False)
    """By column. The same column of `fields` keeps the file's name."""
    roles: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)
    """The source's header for each role (`input`, `group`, `grader` and so on), shared by the whole set."""
    _place: str = field(default="", repr=False, compare=False)

    @property
    def place(self) -> str:
        """Where the case is in its file, such as `row 4`, for messages."""
        return self._place

    def column(self, name: str) -> str | None:
        """The core column or field that `name` stands for, going by role, source header or spelling."""
        if name in CORE_COLUMNS or name in self.fields:
            return name
        known = {header: role if role in CORE_COLUMNS else header for role, header in self.roles.items()}
        known |= {role: header for role, header in self.roles.items() if header in self.fields}
        known |= {column: column for column in (*self.fields, *CORE_COLUMNS)}
        if name in known:
            return known[name]
        folded = fold_header(name)
        return next((column for alias, column in known.items() if fold_header(alias) == folded), None)

    def get(self, name: str) -> Any:
        """The value in any column, or within one by a dotted name such as `metadata.topic`. None if there is none."""
        column = self.column(name)
        if column is None:
            holder = holding_column(self, name)
            return None if holder is None else _within(self.get(holder), name.split(".")[holder.count(".") + 1 :])
        return getattr(self, column) if column in CORE_COLUMNS else self.fields.get(column)

    def in_role(self, role: str) -> Any:
        """The value of the column that `columns=` named as `group` or `grader`, or None."""
        return self.get(self.roles[role]) if role in self.roles else None

    @property
    def input_text(self) -> str:
        """The input for reading and searching; a conversation is given a line per message."""
        if isinstance(self.input, str):
            return self.input
        return "\n".join(f"{message['role']}: {_said(message)}" for message in self.input)

    def to_json(self) -> CaseLine:
        line = CaseLine(id=self.id, input=self.input, expected=self.expected, choices=self.choices, fields=self.fields)
        if self.files:
            line["files"] = {column: file.to_json() for column, file in self.files.items()}
        return line

    @classmethod
    def from_json(
        cls, line: CaseLine, roles: Mapping[str, str] | None = None, contents: Mapping[str, bytes] | None = None
    ) -> Case:
        """Rebuild a stored case. `contents` holds its files' bytes by digest."""
        files = {
            column: Attachment(file["name"], file["media_type"], file["digest"], (contents or {}).get(file["digest"]))
            for column, file in line.get("files", {}).items()
        }
        core = (line["id"], line["input"], line.get("expected"), line.get("choices"))
        return cls(*core, line.get("fields", {}), files=files, roles=roles or {})


def holding_column(case: Case, name: str) -> str | None:
    """The column that `name` stands for, or that a dotted name leads into."""
    while (column := case.column(name)) is None and "." in name:
        name = name.rpartition(".")[0]
    return column


def _within(value: Any, keys: Sequence[str]) -> Any:
    """A CSV file holds nested values as JSON text, and a key may itself hold dots."""
    if not keys:
        return value
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, list) and keys[0].isdecimal():
        return _within(value[int(keys[0])], keys[1:]) if int(keys[0]) < len(value) else None
    if isinstance(value, list):
        return [found for item in value if (found := _within(item, keys)) is not None] or None
    for taken in range(1, len(keys) + 1) if isinstance(value, dict) else ():
        key = ".".join(keys[:taken])
        spelt = key if key in value else next((own for own in value if fold_header(str(own)) == fold_header(key)), None)
        if spelt is not None and (found := _within(value[spelt], keys[taken:])) is not None:
            return found
    return None


def _said(message: Message) -> str:
    pieces, calls = [as_text(message.get("content"))], message.get("tool_calls")
    for call in calls if isinstance(calls, list) else ():
        if isinstance(call, dict) and isinstance(function := call.get("function", call), dict):
            pieces.append(f"[calls {function.get('name')}({as_text(function.get('arguments'))})]")
    return " ".join(filter(None, pieces))


@dataclass(frozen=True)
class Request:
    """What a model is asked. A file stands in `messages` as `{"type": "attachment", **attachment.to_json()}`."""

    messages: list[Message]
    tools: list[Json] = field(default_factory=list)
    """Definitions in OpenAI's shape."""
    files: tuple[Attachment, ...] = ()

    @classmethod
    def of(cls, text: str, files: tuple[Attachment, ...] = ()) -> Request:
        """One message from the user, with any files before its text."""
        parts: list[Json] = [{"type": "attachment", **file.to_json()} for file in files]
        content = [*parts, {"type": "text", "text": text}] if files else text
        return cls([{"role": "user", "content": content}], files=files)


@dataclass(frozen=True)
class Reply:
    """What a model or an app answered. Leave out what is not known.

    `tool_calls` are dicts with `name` and `arguments` (a dict, or the raw text where that is not valid JSON).
    `messages` is an agent's transcript after the request, and `state` is what its tools left behind.
    `finish_reason` is `stop`, `length`, `tool_calls`, `content_filter` (a refusal) or `step_limit`.

    Example:
        >>> ek.Reply("billing", input_tokens=42, output_tokens=1).text
        'billing'
    """

    text: str
    _: KW_ONLY
    reasoning: str | None = None
    tool_calls: Sequence[Json] | None = None
    messages: Sequence[Message] | None = None
    finish_reason: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    state: Any = None

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise EvalkitError(f"A Reply's text must be a string, not {type(self.text).__name__}. Use '' for no text.")

    def to_json(self) -> ReplyFields:
        line: ReplyFields = {"text": self.text}
        for name in _OPTIONAL_IN_REPLY:
            if (value := getattr(self, name)) is not None:
                line[name] = value
        return line

    @classmethod
    def from_json(cls, line: ReplyFields) -> Reply:
        return cls(
            line["text"],
            reasoning=line.get("reasoning"),
            tool_calls=line.get("tool_calls"),
            messages=line.get("messages"),
            finish_reason=line.get("finish_reason"),
            input_tokens=line.get("input_tokens"),
            output_tokens=line.get("output_tokens"),
            cost_usd=line.get("cost_usd"),
            state=line.get("state"),
        )


@dataclass(frozen=True)
class Grade:
    """A grader's decision, with what it read and why. `parts` holds a result per field or criterion.

    `score` runs from 0 to 1 and follows `passed` unless given. A failure's `cause` is `wrong` unless given.
    An `unsure` grade still passes or fails, but a careful person might give it otherwise.
    On a workload with a scale, a `rating` needs no `passed`: the reply passes if the rating reaches the pass mark.

    Example:
        >>> ek.Grade(False, answer="41", reason="Read 41; expected 42.").cause
        'wrong'
    """

    passed: bool | None = None
    _: KW_ONLY
    score: float | None = None
    answer: Any = None
    reason: str = ""
    cause: str | None = None
    parts: Mapping[str, Any] | None = None
    unsure: bool = False
    rating: float | None = None
    detail: GradeDetail = field(default_factory=GradeDetail, repr=False, compare=False)
    """What the built-in graders tell the views, such as the `span` of the reply that was read."""

    def __post_init__(self) -> None:
        rating = as_number(self.rating)
        if rating is None and self.rating is not None:
            raise EvalkitError(f"A Grade's rating must be a number, not {self.rating!r}.")
        undecided = self.passed is None and rating is not None
        # Comparing by value lets numpy's booleans in and keeps "no" and None out.
        if not undecided and self.passed not in (True, False):
            raise EvalkitError(f"A Grade's first value must be True or False, not {self.passed!r}. {_TO_RATE}")
        if self.unsure not in (True, False):
            raise EvalkitError(f"A Grade's unsure must be True or False, not {self.unsure!r}.")
        score = self.passed if self.score is None else self.score
        if score is not None and not 0 <= float(score) <= 1:
            raise EvalkitError(f"A Grade's score must be between 0 and 1, not {self.score!r}. {_TO_RATE}")
        if self.cause is not None and self.cause not in CAUSES["fail"]:
            raise EvalkitError(f"A Grade's cause must be one of {', '.join(CAUSES['fail'])}, not {self.cause!r}.")
        object.__setattr__(self, "rating", rating)
        object.__setattr__(self, "unsure", bool(self.unsure))
        object.__setattr__(self, "score", None if score is None else float(score))
        if not undecided:
            object.__setattr__(self, "passed", bool(self.passed))
            object.__setattr__(self, "cause", None if self.passed else self.cause or "wrong")
