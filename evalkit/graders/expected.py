"""What a case expects, and how to say which cases can't be graded."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from evalkit.errors import EvalkitError
from evalkit.placeholders import check_placeholders
from evalkit.types import Case, as_text
from evalkit.wording import clip, listing

_CASES_NAMED = 5


class BadCase(EvalkitError):
    """A case that a grader can't grade. Cases with the same `fault` are reported together."""

    def __init__(self, fault: str, fix: str, found: object = None) -> None:
        self.fault, self.fix = fault, fix
        self.found = "" if found is None else f" ('{clip(as_text(found), 100)}')"
        super().__init__(f"This case {fault}{self.found}. {fix}")


class NoExpected(BadCase):
    """The case has no expected answer, and its grader needs one."""


def listed(cell: Any) -> list[Any]:
    """The values in a cell that holds one, a list or a JSON array. Blanks are dropped; no separator splits a cell."""
    if isinstance(cell, str):
        if not (text := cell.lstrip()).startswith("["):
            return [cell] if text else []
        parsed = parsed_json(cell)
        cell = parsed if isinstance(parsed, list) and parsed else cell
    values = cell if isinstance(cell, list | tuple) else [cell]
    return [value for value in values if as_text(value).strip()]


def parsed_json(cell: Any) -> Any:
    """The value that a cell's JSON stands for, or the cell itself where it holds none."""
    try:
        return json.loads(cell) if isinstance(cell, str) else cell
    except (ValueError, RecursionError):
        return cell


def accepted(case: Case) -> list[Any]:
    """The accepted answers, of which there is at least one."""
    if answers := listed(case.expected):
        return answers
    raise no_expected(case)


def accepted_texts(case: Case) -> list[str]:
    return [as_text(answer) for answer in accepted(case)]


def expects_nothing(case: Case) -> bool:
    return parsed_json(case.expected) in ([], ())


def parts_of(case: Case, is_whole: Callable[[str], object]) -> list[str]:
    """The parts of an answer: a list, or a cell such as `a, b`. One that is known is not split at its own comma."""
    items = [] if expects_nothing(case) else [as_text(item).strip() for item in listed(case.expected)]
    if len(items) != 1 or isinstance(parsed_json(case.expected), list | tuple) or is_whole(items[0]):
        return items
    pieces = items[0].split(";") if ";" in items[0] else re.split("[,\n]", items[0])
    return list(dict.fromkeys(filter(None, map(str.strip, pieces))))


def no_expected(case: Case) -> NoExpected:
    if "expected" in case.roles or not case.fields:
        return NoExpected("has no expected answer", "Fill it in, or remove the case.")
    columns = listing(case.fields, quote=True)
    return NoExpected(
        "has no expected answer",
        "Name the column that holds it: under Task in the form, or as in load_cases(…, columns={'expected': …}). "
        f"The other columns: {columns}.",
    )


def shown(answers: Iterable[object]) -> str:
    """`'a' or 'b'`, for a reason."""
    return listing((clip(as_text(answer), 60) for answer in answers), limit=5, last="or", quote=True)


def faults_in(cases: Sequence[Case], check: Callable[[Case], object]) -> list[str]:
    """One sentence for each kind of `BadCase` that `check` raises, naming the cases."""
    found: dict[tuple[str, str], list[str]] = {}
    for case in cases:
        try:
            check(case)
        except BadCase as bad:
            where = f" in {case.place}" if case.place.startswith(("row", "line")) else ""
            found.setdefault((bad.fault, bad.fix), []).append(f"{case.id}{where}{bad.found}")
    return [
        f"{'Case' if len(names) == 1 else 'Each of cases'} {listing(names, limit=_CASES_NAMED)} {fault}. {fix}"
        for (fault, fix), names in found.items()
    ]


def unknown_columns(templates: Iterable[str], cases: Sequence[Case], *, where: str) -> list[str]:
    """What is wrong with the placeholders in a grader's phrases or rubric."""
    try:
        check_placeholders("\n".join(templates), cases, where=where)
    except EvalkitError as error:
        return [str(error)]
    return []
