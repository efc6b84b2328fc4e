"""The reply makes the expected tool calls, and no others."""

from collections.abc import Sequence
from dataclasses import dataclass

from evalkit.graders.builtin import BuiltIn
from evalkit.graders.call_patterns import Matcher, WantedCall, wanted_call
from evalkit.graders.expected import no_expected, parsed_json
from evalkit.graders.transcript import Call, calls_of
from evalkit.types import Case, Grade, Reply, as_text
from evalkit.wording import count, listing

_NO_CALL = ("none", "no call", "no calls")


@dataclass(repr=False, kw_only=True)
class ToolCalls(BuiltIn):
    """The reply makes the expected tool calls, with the right arguments, and no others.

    Expected is a call such as `{"name": "weather", "arguments": {"city": "Bern"}}`, a list of calls, BFCL's ground
    truth, or `none` where no call is right. In place of a value, `{"one_of": […]}` or `{"any": true}` accepts
    several, and with `"optional": true` lets the argument be left out.

    Args:
        ordered: Several calls must come in the order given.
        strict: Compare text as typed. Otherwise case and spacing make no difference.
        name: What to call this grader in results.

    Example:
        >>> case = ek.Case("1", "Rain?", {"name": "weather", "arguments": {"city": {"one_of": ["Bern", "BRN"]}}})
        >>> reply = ek.Reply("", tool_calls=[{"name": "weather", "arguments": {"city": "bern"}}])
        >>> ek.graders.ToolCalls()(reply, case).passed
        True
    """

    kind = "tool_calls"
    ordered: bool = False
    strict: bool = False
    name: str = kind

    def __call__(self, reply: Reply, case: Case) -> Grade:
        wanted, made = self.wanted(case), calls_of(reply)
        answer = "; ".join(map(str, made)) or "no call"
        if not made:
            return _without_calls(wanted, reply)
        matcher = Matcher(strict=self.strict)
        fits = [[place for place, call in enumerate(made) if not want.faults(call, matcher)] for want in wanted]
        if self.ordered:
            fits = [[own] if own in places else [] for own, places in enumerate(fits)]
        taken = _best_pairing(fits)
        spare = [call for place, call in enumerate(made) if place not in taken]
        faults = [_fault(want, made, spare, matcher) for own, want in enumerate(wanted) if own not in taken.values()]
        if spare:
            faults.append(f"Did not expect {listing(spare, limit=3)}." if wanted else "Expected no call.")
        return Grade(
            not faults,
            score=len(taken) / max(len(wanted), len(made)),
            answer=answer,
            reason=" ".join(faults) or f"Made {count(len(made), 'call')}, as expected.",
        )

    def wanted(self, case: Case) -> list[WantedCall]:
        expected = parsed_json(case.expected)
        if not as_text(expected).strip():
            raise no_expected(case)
        if isinstance(expected, str) and expected.strip().casefold() in _NO_CALL:
            return []
        return [wanted_call(item) for item in (expected if isinstance(expected, list) else [expected])]

    def calls_named(self, case: Case) -> list[WantedCall]:
        return self.wanted(case)


def _without_calls(wanted: Sequence[WantedCall], reply: Reply) -> Grade:
    if wanted:
        reason = f"Made no call; expected {listing(wanted, limit=3)}."
        return Grade(False, answer="no call", cause="no_answer", reason=reason)
    if reply.finish_reason == "length":
        return Grade(False, cause="cut_off", reason="The reply was cut off, and might have gone on to make a call.")
    return Grade(True, answer="no call", reason="Made no call, as expected.")


def _best_pairing(fits: Sequence[Sequence[int]]) -> dict[int, int]:
    """Which expected call each call made stands for. Taking the first fit could use up another's only match."""
    taken: dict[int, int] = {}

    def seat(own: int, tried: set[int]) -> bool:
        for place in fits[own]:
            if place not in tried:
                tried.add(place)
                if place not in taken or seat(taken[place], tried):
                    taken[place] = own
                    return True
        return False

    for own in range(len(fits)):
        seat(own, set())
    return taken


def _fault(want: WantedCall, made: Sequence[Call], spare: list[Call], matcher: Matcher) -> str:
    """What is wrong with the nearest of the spare calls, which is then no longer spare."""
    near = [call for call in spare if want.names(call)]
    if not near:
        again = any(not want.faults(call, matcher) for call in made)
        return f"Did not call {want}{' again' if again else ''}."
    nearest = min(near, key=lambda call: len(want.faults(call, matcher)))
    spare.remove(nearest)
    faults = want.faults(nearest, matcher)
    return f"In {want.name}, {'; '.join(faults[:4])}." if faults else f"Called {want} out of order."
