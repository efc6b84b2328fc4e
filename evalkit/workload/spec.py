"""The test: what is asked and how it is graded."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evalkit.cases.caseset import CaseSet
from evalkit.errors import EvalkitError
from evalkit.folders import TrackedFolder
from evalkit.graders.base import Grader
from evalkit.graders.call_patterns import WantedCall
from evalkit.graders.expected import BadCase
from evalkit.graders.registry import as_grader
from evalkit.graders.tool_calls import ToolCalls
from evalkit.graders.trajectory import Trajectory
from evalkit.graders.transcript import wire_name
from evalkit.placeholders import check_placeholders, placeholder_names
from evalkit.scale import Scale, scale_from
from evalkit.schema import Stakes
from evalkit.types import Case, holding_column
from evalkit.wording import did_you_mean, listing
from evalkit.workload.criteria import Criterion, check_criteria, check_rating_criteria, criterion_from_settings
from evalkit.workload.stakes import check_stakes
from evalkit.workload.tools import Toolbox

DEFAULT_PROMPT = "{{ input }}"


def as_list(value: Any) -> list[Any]:
    """Let one thing stand for a list of one."""
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple) else [value]


@dataclass(frozen=True)
class Prompt:
    """All that is wrapped around a case."""

    name: str | None
    prompt: str
    system: str | None
    examples: Sequence[Case]

    def asks_as(self, other: "Prompt") -> bool:
        return (self.prompt, self.system, list(self.examples)) == (other.prompt, other.system, list(other.examples))


class WorkloadSpec:
    """A workload whose cases are loaded. Whatever can be checked without a model is checked here."""

    def __init__(
        self,
        name: str,
        *,
        cases: CaseSet,
        prompt: str = DEFAULT_PROMPT,
        graders: Any = (),
        objective: str | None = None,
        system: str | None = None,
        examples: Iterable[Case] = (),
        tools: Any = (),
        state: Any = None,
        step_limit: int | None = None,
        criteria: Any = (),
        scale: Any = None,
        pass_at: float | None = None,
    ) -> None:
        self.name = name
        self.cases = cases
        self.prompt = prompt
        self.graders = [as_grader(grader) for grader in as_list(graders)]
        self.objective = objective or None
        self.system = system or None
        self.examples = list(examples)
        self.tools = tools
        self.state = state
        self.step_limit = step_limit
        self.criteria = [c if isinstance(c, Criterion) else criterion_from_settings(c) for c in as_list(criteria)]
        self.scale = list(scale) if isinstance(scale, Iterator) else scale
        self.pass_at = pass_at
        self.stakes = Stakes()
        """From the workload file."""
        self.home: TrackedFolder | None = None
        self.prompts: Sequence[Prompt] = ()
        """The named prompts to run, of which the workload's own is one."""
        self.check()

    @property
    def folder(self) -> Path | None:
        """Where the workload file is now, if there is one."""
        return self.home.path if self.home else None

    @property
    def rating_scale(self) -> Scale | None:
        return scale_from(self.scale, self.pass_at)

    @property
    def own_prompt(self) -> Prompt:
        """It has a name only while its text is still that of a named one."""
        own = Prompt(None, self.prompt, self.system or None, self.examples)
        return next((named for named in self.prompts if named.asks_as(own)), own)

    def with_prompts(self, prompts: Sequence[Prompt]) -> "WorkloadSpec":
        """A copy with these prompts, each checked. The first is its own."""
        first, *_ = map(self._with_prompt, prompts)
        first.prompts = prompts
        return first

    def variants(self) -> list["WorkloadSpec"]:
        """A workload for each prompt to run."""
        return list(map(self._with_prompt, self.prompts)) if self.own_prompt.name else [self]

    def _with_prompt(self, prompt: Prompt) -> "WorkloadSpec":
        variant = copy(self)
        variant.prompt, variant.system, variant.examples = prompt.prompt, prompt.system, list(prompt.examples)
        variant.prompts = [prompt]
        try:
            variant.check()
        except EvalkitError as error:
            raise EvalkitError(f"In the prompt '{prompt.name}': {error}" if prompt.name else str(error)) from None
        return variant

    def check(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip():
            raise EvalkitError("A workload needs a short name first, as in ek.Workload('tickets', cases=cases).")
        if not isinstance(self.prompt, str) or not self.prompt.strip():
            raise EvalkitError(f"The prompt must be text that says what to ask, such as '{DEFAULT_PROMPT}'.")
        for setting, text in (("system prompt", self.system), ("objective", self.objective)):
            if text is not None and not isinstance(text, str):
                raise EvalkitError(f"The {setting} must be text, not {type(text).__name__}.")
        check_rating_criteria(self.criteria, self.rating_scale)
        self.toolbox = Toolbox(self.tools, cases=self.cases.whole, state=self.state, step_limit=self.step_limit)
        if not self.cases:
            return
        source = self.cases.origin.source or "the cases"
        check_placeholders(self.prompt, self.cases, where="The prompt", source=source)
        check_placeholders(self.system or "", self.cases, where="The system prompt", source=source)
        _check_examples(self.prompt, self.examples)
        check_criteria(self.criteria, self.cases.whole)
        check_stakes(self.stakes, self.cases.whole)
        _check_wanted_calls(self.graders, self.cases, self.toolbox)


def _check_wanted_calls(graders: Sequence[Grader], cases: Sequence[Case], toolbox: Toolbox) -> None:
    """A misspelt tool or argument would make a required call fail every time, and a forbidden one never."""
    offered = toolbox.names()
    for grader in graders if offered else ():
        if not isinstance(grader, ToolCalls | Trajectory):
            continue
        for case in cases:
            with suppress(BadCase):  # The run reports these, all at once.
                for call in grader.calls_named(case):
                    if fault := _why_impossible(call, offered, toolbox):
                        raise EvalkitError(
                            f"The {grader.name} grader looks for a call of '{call.name}' in case {case.id}, but {fault}"
                        )


def _why_impossible(call: WantedCall, offered: set[str], toolbox: Toolbox) -> str | None:
    if wire_name(call.name) not in offered:
        return f"no such tool is offered. {did_you_mean(call.name, sorted(offered))}"
    known = toolbox.arguments_of(wire_name(call.name))
    if known is not None and (unknown := [name for name in call.arguments or () if name not in known]):
        return f"that tool has no argument '{unknown[0]}'. {did_you_mean(unknown[0], known) if known else ''}".strip()
    return None


def _check_examples(prompt: str, examples: Sequence[Case]) -> None:
    if not examples:
        return
    try:
        check_placeholders(prompt, examples, where="The prompt", source="the examples")
    except EvalkitError as error:
        raise EvalkitError(
            f"{error} Each example is shown through the prompt too, so give them as dicts with the cases' columns."
        ) from None
    unanswered = [number for number, example in enumerate(examples, start=1) if example.expected in (None, "", [])]
    if unanswered:
        raise EvalkitError(
            f"Example {listing(unanswered)} has no answer to show the model. "
            "Give each example an 'input' and an 'expected'."
        )


def prompt_columns(prompt: str | None, system: str | None, cases: Sequence[Case]) -> list[str]:
    """The columns that a prompt and its system prompt read, by their names in the cases."""
    names = placeholder_names(f"{system or ''}\n{prompt or ''}")
    found = (next(filter(None, (holding_column(case, name) for case in cases)), None) for name in names)
    return list(dict.fromkeys(filter(None, found)))


def prompt_warnings(workload: WorkloadSpec) -> list[str]:
    """Prompts that can run, but are seldom what was meant."""
    columns = prompt_columns(workload.prompt, workload.system, workload.cases)
    warnings = []
    if not columns and not any(case.files for case in workload.cases):
        warnings.append(f"The prompt has no placeholder, so every case is asked the same. Add {DEFAULT_PROMPT} to it.")
    elif "input" not in columns and any("input" not in case.files for case in workload.cases):
        warnings.append(f"The prompt does not show the input. Add {DEFAULT_PROMPT} to it.")
    if "expected" in columns:
        warnings.append("The prompt shows the expected answer to the model, so the score says little.")
    if "choices" not in columns and any(case.choices for case in workload.cases):
        warnings.append("The cases have options that the prompt does not show. Add {{ choices }} to it.")
    return warnings
