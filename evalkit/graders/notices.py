"""Expected cells that a grader can read, but perhaps not as their author meant."""

import re
from collections.abc import Iterator, Sequence

from evalkit.cases.findings import CaseFinding, each
from evalkit.graders.base import Grader
from evalkit.graders.choice import Choice
from evalkit.graders.expected import listed, parsed_json, parts_of
from evalkit.graders.field_types import leaves
from evalkit.graders.fields import Fields
from evalkit.graders.grader_column import graders_for
from evalkit.graders.label import Label
from evalkit.graders.number import Number
from evalkit.graders.reading.plain import fold
from evalkit.types import Case, as_text
from evalkit.wording import count

_NUMBER = re.compile(r"[^\d,.]{0,5}(\d[\d.,' \u00a0\u202f]*\d)[^\d,.]{0,12}")
_DECIMAL_COMMA = re.compile(
    r"0,\d+|[\d' \u00a0\u202f]+,(?:\d\d?|\d{4,})|\d{1,3}(?:\.\d{3})+,\d+|\d{1,3}(?:\.\d{3}){2,}"
)
_EITHER = re.compile(r"[1-9]\d{0,2}(?:,(?!\d?00$)\d{3}|\.\d00)")
_DECIMAL_POINT = re.compile(r".*\.\d\d?|\d+(?:,\d{3}){2,}")


def notices(graders: Sequence[Grader], cases: Sequence[Case]) -> Iterator[CaseFinding]:
    """With no grader chosen yet, every cell is looked at."""
    numeric, any_of = [], []
    for case in cases:
        own = graders_for(graders, case)
        if not graders or any(isinstance(one, Number | Fields) and one.decimal_mark == "." for one in own):
            numeric.append(case)
        if not graders or any(isinstance(one, Label | Choice | Fields) and not one.all_of for one in own):
            any_of.append(case)
    if found := _with_decimal_commas(numeric):
        yield CaseFinding(
            "decimal_comma",
            "warning",
            f"{count(len(found), 'expected answer')} may be written with a decimal comma",
            "As it is, 1,250 is over a thousand and 1.250 is just over one. If it should be the other way round, set "
            "the grader's decimal mark to a comma (decimal_mark=','), and give any such field the type amount.",
            each(found),
        )
    if found := _with_lists(any_of):
        yield CaseFinding(
            "any_of",
            "note",
            f"{count(len(found), 'case has', 'cases have')} a list of expected answers",
            'Was it meant as "any of"? A list passes a reply that gives any one of its answers. If the reply must '
            "give them all, set the Label, Choice or Fields grader's option all_of=True.",
            each(found),
        )


def _with_decimal_commas(cases: Sequence[Case]) -> list[Case]:
    """1,250 counts beside a cell that can only be a decimal comma, or where most are like it and none has a point."""
    written = [(case, digits) for case in cases if (digits := _digits_in(case))]
    every = [one for _, digits in written for one in digits]
    plainly = any(map(_DECIMAL_COMMA.fullmatch, every))
    mostly = 2 * sum(map(bool, map(_EITHER.fullmatch, every))) > len(every)
    if not plainly and (not mostly or any(map(_DECIMAL_POINT.fullmatch, every))):
        return []
    return [
        case
        for case, digits in written
        if any(_DECIMAL_COMMA.fullmatch(one) or _EITHER.fullmatch(one) for one in digits)
    ]


def _digits_in(case: Case) -> list[str]:
    cells = (as_text(value).strip() for _, value in leaves("", case.expected) if not isinstance(value, float))
    return [number[1] if number else cell for cell in cells if (number := _NUMBER.fullmatch(cell)) or cell.isdigit()]


def _with_lists(cases: Sequence[Case]) -> list[Case]:
    """Also cells such as `billing, shipping`, where each part is another case's whole answer."""
    cells = {fold(case.expected) for case in cases if isinstance(case.expected, str)}

    def is_a_list(case: Case) -> bool:
        if len(answers := listed(case.expected)) != 1:
            return len(answers) > 1 and not any(
                isinstance(one, dict) and "name" in one and "arguments" in one for one in answers
            )
        parts = parts_of(case, lambda cell: parsed_json(cell) != cell or _NUMBER.fullmatch(cell))
        return len(parts) > 1 and all(fold(part) in cells for part in parts)

    return list(filter(is_a_list, cases))
