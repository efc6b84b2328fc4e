"""What the built-in graders share: checked options, a record, and reading only the answer."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Self, get_type_hints

from evalkit.errors import EvalkitError
from evalkit.graders.base import Grader
from evalkit.graders.causes import failure_before_reading, with_cause
from evalkit.graders.expected import faults_in
from evalkit.graders.reading.thinking import Span, Visible, split_thinking
from evalkit.models.base import Responder
from evalkit.schema import GradeDetail, GraderRecord
from evalkit.types import Case, Grade, Json, Reply, as_text
from evalkit.wording import clip, did_you_mean

_RECORDED_ONLY_IF_SET = ("all_of", "reader")


@dataclass(repr=False)
class BuiltIn(Grader):
    """A dataclass whose fields are its options. The `Args:` in its docstring are the form's help."""

    kind: ClassVar[str]
    """What a workload file calls it, and its name unless it is given another."""
    required_options: ClassVar[tuple[str, ...]] = ()

    def __new__(cls, *_: object, **options: object) -> Self:
        cls.refuse_unknown(options)
        return super().__new__(cls)

    @classmethod
    def refuse_unknown(cls, options: Iterable[str]) -> None:
        known = [field.name for field in fields(cls)]
        for option in options:
            if option not in known:
                raise EvalkitError(f"The {cls.kind} grader has no option '{option}'. {did_you_mean(option, known)}")

    @classmethod
    def options_from(cls, recorded: Json) -> Json:
        """The options to rebuild this grader with, given those in a record."""
        return recorded

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if value is not field.default:
                setattr(self, field.name, _checked(type(self), field.name, value))
        self.name = self.name.strip() or self.kind
        self._check_options()

    def _check_options(self) -> None:
        """Refuse options that have the right types and still make no sense."""

    def __repr__(self) -> str:
        given = ", ".join(f"{name}={value!r}" for name, value in self.settings().items())
        return f"{type(self).__name__}({given})"

    def options(self) -> Json:
        given = {field.name: getattr(self, field.name) for field in fields(self) if field.name != "name"}
        return {name: value for name, value in given.items() if value or name not in _RECORDED_ONLY_IF_SET}

    def settings(self) -> Json:
        """The options that differ from the defaults, as a workload file holds them."""
        defaults = {field.name: field.default for field in fields(self)} | {"name": self.kind}
        return {name: getattr(self, name) for name, default in defaults.items() if getattr(self, name) != default}

    def beside(self, folder: Path | None) -> Self:
        options = {field.name: getattr(self, field.name) for field in fields(self)}
        models = {name: value.beside(folder) for name, value in options.items() if isinstance(value, Responder)}
        if all(model is options[name] for name, model in models.items()):
            return self
        placed = replace(self, **models)
        placed.only_when_picked = self.only_when_picked
        return placed.on_scale(self.scale)

    def describe(self) -> GraderRecord:
        described: GraderRecord = {**super().describe(), "kind": self.kind}
        return {**described, "only_when_picked": True} if self.only_when_picked else described

    def problems(self, cases: Sequence[Case]) -> list[str]:
        return faults_in(cases, self.wanted)

    def wanted(self, case: Case) -> object:
        """What this grader needs from a case. Raises `BadCase` where that is missing or unreadable."""
        return None


class TextGrader(BuiltIn):
    """A grader that is shown the reply's text without its reasoning."""

    def __call__(self, reply: Reply, case: Case) -> Grade:
        visible = self._visible(reply)
        if failure := failure_before_reading(reply, visible, sees_refusals=self.sees_refusals):
            return failure
        grade = self._read(visible.text, reply, case)
        if span := grade.detail.get("span"):
            grade.detail["span"] = visible.in_reply(span)
        return with_cause(grade, reply, visible)

    def _visible(self, reply: Reply) -> Visible:
        return split_thinking(reply.text)

    @abstractmethod
    def _read(self, text: str, reply: Reply, case: Case) -> Grade: ...


def reading(
    *, span: Span | None = None, stricter: bool = False, looser: bool = False, firm: bool = False
) -> GradeDetail:
    """A grade's detail: where it read, whether other readings would pass, and whether the answer read was whole."""
    return {"span": span, "stricter": stricter, "looser": looser, "firm": firm}


def with_doubt(grade: Grade, doubt: str) -> Grade:
    """The same grade, unsure if there is a reason to be."""
    return replace(grade, unsure=True, reason=f"{grade.reason} Unsure: {doubt}.") if doubt else grade


def f1(right: int, given: int, wanted: int) -> float:
    """The partial score of an answer with several parts."""
    return 2 * right / (given + wanted) if given + wanted else 1.0


def _checked(grader: type[BuiltIn], option: str, value: Any) -> Any:
    from pydantic import ValidationError

    hint = option_types(grader)[option]
    if hint == Sequence[str] | None and value is not None:
        value = value.tolist() if hasattr(value, "tolist") else value
        several = hasattr(value, "__iter__") and not isinstance(value, str | dict)
        texts = [as_text(item) for item in (value if several else [value])]
        return sorted(texts) if isinstance(value, set | frozenset) else texts
    if hint in (str, bool) and type(value) is hint:
        return value
    try:
        # Strictness keeps True from being taken for the number 1.
        return _adapter(grader, option).validate_python(value, strict=isinstance(value, bool))
    except ValidationError as error:
        advice = error.errors()[0]["msg"].replace("Input should", "It should")
        given = clip(repr(value), 60)
        raise EvalkitError(f"The {grader.kind} grader's option '{option}' can't be {given}. {advice}.") from None


@cache
def option_types(grader: type[BuiltIn]) -> dict[str, Any]:
    return get_type_hints(grader)


@cache
def _adapter(grader: type[BuiltIn], option: str) -> Any:
    from pydantic import ConfigDict, TypeAdapter

    config = ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False)
    return TypeAdapter(option_types(grader)[option], config=config)
