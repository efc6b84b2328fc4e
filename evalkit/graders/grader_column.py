"""Which graders a case gets, where a column picks them."""

from collections.abc import Mapping, Sequence
from copy import copy

from evalkit.errors import EvalkitError
from evalkit.graders.base import Grader
from evalkit.graders.expected import listed, parsed_json
from evalkit.graders.registry import as_grader
from evalkit.types import Case, as_text, fold_header


def graders_for(graders: Sequence[Grader], case: Case) -> list[Grader]:
    """Those that the case's `grader` cell names, or for a blank cell the workload's own."""
    if picked := _picks(case):
        return [grader for grader in graders if fold_header(grader.name) in picked]
    return [grader for grader in graders if not grader.only_when_picked]


def with_picked(graders: Sequence[Grader], cases: Sequence[Case]) -> tuple[list[Grader], list[str]]:
    """The workload's graders, then the built-in ones that only cells name; and what is wrong with the cells."""
    seen = {fold_header(grader.name) for grader in graders}
    added: list[Grader] = []
    problems: list[str] = []
    for case in cases:
        for key, pick in _picks(case).items():
            if key not in seen:
                seen.add(key)
                try:
                    added.append(_from_cell(pick))
                except EvalkitError as error:
                    problems.append(f"The grader column of case {case.id}: {error}")
    return [*graders, *sorted(added, key=lambda grader: grader.name)], problems


def renamed(grader: Grader, name: str) -> Grader:
    twin = copy(grader)
    twin.name = name
    return twin


def _picks(case: Case) -> dict[str, object]:
    if (cell := case.in_role("grader")) is None:
        return {}
    picks = map(parsed_json, listed(cell))
    return {fold_header(_name_of(pick)): pick for pick in picks}


def _name_of(pick: object) -> str:
    """`number`, or `number(tolerance=0.01)` for a cell with options."""
    if isinstance(pick, Mapping) and len(pick) == 1:
        [(kind, options)] = pick.items()
        if isinstance(options, Mapping):
            return f"{kind}({', '.join(f'{name}={as_text(value)}' for name, value in sorted(options.items()))})"
    return fold_header(as_text(pick)).replace(" ", "_")


def _from_cell(pick: object) -> Grader:
    grader = as_grader(pick)
    if not grader.rule_based:
        # A file of cases from someone else must not be able to spend money or run code.
        raise EvalkitError(
            f"A cell can't set up a {grader.name} grader. Add it to the workload's graders, and give its name here."
        )
    grader = renamed(grader, _name_of(pick))
    grader.only_when_picked = True
    return grader
