"""The path that an agent took, and the state that it left behind."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from evalkit.errors import EvalkitError
from evalkit.graders.base import NoVerdict
from evalkit.graders.builtin import BuiltIn
from evalkit.graders.call_patterns import Matcher, WantedCall, check_rules, wanted_call
from evalkit.graders.expected import BadCase, listed, parsed_json
from evalkit.graders.transcript import Call, calls_of
from evalkit.placeholders import PLACEHOLDER, available_columns
from evalkit.types import Case, Grade, Json, Reply
from evalkit.wording import did_you_mean

_SOME_ARGUMENTS = Matcher(extras=True, converts=True)
_SOME_KEYS_AS_TYPED = Matcher(strict=True, extras=True)
_ABSENT = object()


@dataclass(repr=False, kw_only=True)
class Trajectory(BuiltIn):
    """An agent makes the calls that it must, none that it must not, and in the right order.

    Each entry is a tool's name, a call such as `{"name": "refund", "arguments": {"order_id": "A17"}}` of which only
    the arguments given are checked, or `{{ column }}` to take each case's entries from a column.

    Args:
        required: Calls that must be made, and must work.
        forbidden: Calls that must not even be tried.
        order: Each of these may be tried only after the one before it has worked.
        name: What to call this grader in results.

    Example:
        >>> reply = ek.Reply("Done.", tool_calls=[{"name": "refund", "arguments": {}}])
        >>> ek.graders.Trajectory(order=["find_order", "refund"])(reply, ek.Case("1", "Refund me.")).reason
        'Called refund before find_order.'
    """

    kind = "trajectory"
    required: Sequence[str] | None = None
    forbidden: Sequence[str] | None = None
    order: Sequence[str] | None = None
    name: str = kind

    def _check_options(self) -> None:
        if not (self.required or self.forbidden or self.order):
            raise EvalkitError("The trajectory grader needs a rule, as in Trajectory(required=['find_order']).")
        if self.order and len(self.order) == 1 and not PLACEHOLDER.fullmatch(self.order[0].strip()):
            raise EvalkitError("An order needs two tools or more, such as find_order and then refund.")

    def __call__(self, reply: Reply, case: Case) -> Grade:
        if reply.tool_calls is None and reply.messages is None and reply.finish_reason is None:
            raise NoVerdict("The reply does not say which tools were called. Return an ek.Reply with tool_calls.")
        made = calls_of(reply)
        required, forbidden, order = self.wanted(case)
        checks = [
            *((f"calls {want}", _missing(want, made)) for want in required),
            *(
                (f"avoids {want}", f"Called {want}, which is forbidden." if _tries(want, made) else None)
                for want in forbidden
            ),
            *((f"{first} before {then}", _early(first, then, made)) for first, then in pairwise(order)),
        ]
        path = " → ".join(call.name + " (failed)" * call.failed for call in made) or "no call"
        return _grade(checks, answer=path, success="The calls kept to every rule.")

    def wanted(self, case: Case) -> list[list[WantedCall]]:
        rules = (self.required, self.forbidden, self.order)
        return [[wanted_call(item) for entry in rule or () for item in _entries(entry, case)] for rule in rules]

    def calls_named(self, case: Case) -> list[WantedCall]:
        return [call for rule in self.wanted(case) for call in rule]


@dataclass(repr=False, kw_only=True)
class FinalState(BuiltIn):
    """What an agent's tools left behind is as expected, whatever the agent says.

    Expected is a JSON object with the parts of the state that matter, nested or as dotted paths:
    `{"orders.A17.status": "refunded"}`. Other parts are ignored. Values take the same rules as in `ToolCalls`.

    Args:
        column: The column that holds the expected state.
        name: What to call this grader in results.

    Example:
        >>> reply = ek.Reply("Refunded!", state={"A17": {"status": "paid"}})
        >>> ek.graders.FinalState()(reply, ek.Case("1", "Refund A17.", {"A17.status": "refunded"})).reason
        'A17.status is "paid"; expected "refunded".'
    """

    kind = "final_state"
    column: str = "expected"
    name: str = kind

    def __call__(self, reply: Reply, case: Case) -> Grade:
        if reply.state is None:
            raise NoVerdict("The reply has no state. Give the tools a `state` parameter, or return ek.Reply(state=…).")
        wanted = self.wanted(case)
        found = {path: value for path in wanted if (value := _at(reply.state, path)) is not _ABSENT}
        checks = [(path, _state_fault(path, wanted[path], found)) for path in wanted]
        return _grade(checks, answer=found, success="The final state is as expected.")

    def wanted(self, case: Case) -> Json:
        cell = _cell(self.column, case)
        wanted = parsed_json(cell)
        if not isinstance(wanted, dict) or not wanted:
            fix = f"""Write it in '{self.column}' as a JSON object, such as {{"orders.A17.status": "refunded"}}."""
            raise BadCase("has no expected state", fix, cell)
        check_rules(wanted)
        return wanted


def _cell(column: str, case: Case) -> Any:
    if case.column(column) is None and case.get(column) is None:
        raise BadCase(f"has no column '{column}'", did_you_mean(column, available_columns([case])))
    return case.get(column)


def _entries(entry: str, case: Case) -> list[Any]:
    column = PLACEHOLDER.fullmatch(entry.strip())
    return listed(_cell(column[1].strip(), case)) if column else [entry]


def _tries(want: WantedCall, made: Sequence[Call]) -> list[int]:
    """A rule that names only the tool also covers a call with broken arguments."""
    return [
        place
        for place, call in enumerate(made)
        if want.names(call) and (want.arguments is None or not want.faults(call, _SOME_ARGUMENTS))
    ]


def _missing(want: WantedCall, made: Sequence[Call]) -> str | None:
    tries = _tries(want, made)
    if any(not made[place].failed for place in tries):
        return None
    return f"Every call of {want} failed." if tries else f"Did not call {want}."


def _early(first: WantedCall, then: WantedCall, made: Sequence[Call]) -> str | None:
    tries = _tries(then, made)
    return f"Called {then} before {first}." if tries and _missing(first, made[: tries[0]]) else None


def _at(state: Any, path: str) -> Any:
    """Follow a dotted path. A key may itself hold dots, as an email address does."""
    if isinstance(state, list):
        state = {str(place): item for place, item in enumerate(state)}
    if not isinstance(state, dict):
        return _ABSENT
    if path in state:
        return state[path]
    return next((value for value in _beneath(state, path) if value is not _ABSENT), _ABSENT)


def _beneath(state: Json, path: str) -> Iterator[Any]:
    for place, character in enumerate(path):
        if character == "." and path[:place] in state:
            yield _at(state[path[:place]], path[place + 1 :])


def _state_fault(path: str, wanted: Any, found: Json) -> str | None:
    if not isinstance(found.get(path, ""), str):
        wanted = parsed_json(wanted)  # A spreadsheet's cell holds 3 as text.
    faults = list(_SOME_KEYS_AS_TYPED.faults({path: wanted}, found))
    return f"{'; '.join(faults[:4])}." if faults else None


def _grade(checks: Sequence[tuple[str, str | None]], *, answer: Any, success: str) -> Grade:
    """From each check's name and its fault, if it found one."""
    faults = [fault for _, fault in checks if fault]
    return Grade(
        not faults,
        score=1 - len(faults) / max(len(checks), 1),
        answer=answer,
        reason=" ".join(faults) or success,
        parts={name: fault is None for name, fault in checks},
    )
