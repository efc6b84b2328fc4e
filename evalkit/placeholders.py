"""`{{ column name }}` in a prompt or a rubric: filled once, with no logic."""

import re
from collections.abc import Iterator, Sequence
from string import ascii_uppercase

from evalkit.errors import EvalkitError
from evalkit.types import CORE_COLUMNS, Case, as_text
from evalkit.wording import did_you_mean

# A name holds no brace or double quote, so JSON such as {{"a": 1}} stays as typed.
PLACEHOLDER = re.compile(r'\{\{([^{}"\n]{1,200})\}\}')
_GLANCE = 200


def placeholder_names(template: str) -> list[str]:
    """The columns that a template reads, in order of first use."""
    names = (match[1].strip() for match in PLACEHOLDER.finditer(template))
    return list(dict.fromkeys(name for name in names if name))


def option_letter(position: int) -> str:
    """A, B, … Z, AA, AB, as in a spreadsheet."""
    rounds, letter = divmod(position, len(ascii_uppercase))
    return (option_letter(rounds - 1) if rounds else "") + ascii_uppercase[letter]


def column_text(case: Case, name: str) -> str:
    """What stands in for a placeholder. Options are lettered, one to a line."""
    column = case.column(name)
    if column == "input":
        return case.input_text
    if column == "choices":
        return "\n".join(f"{option_letter(position)}. {text}" for position, text in enumerate(case.choices or ()))
    return as_text(case.get(name))


def fill(template: str, case: Case) -> str:
    """Replace each placeholder in one pass, so that braces in a case's own text are never read as one."""
    return PLACEHOLDER.sub(
        lambda match: column_text(case, match[1].strip()) if match[1].strip() else match[0], template
    )


def available_columns(cases: Sequence[Case]) -> list[str]:
    """The names that a placeholder or a slice can use for these cases."""
    core = [column for column in CORE_COLUMNS if any(getattr(case, column) is not None for case in cases)]
    return list(dict.fromkeys([*core, *(name for case in cases for name in case.fields)]))


def resolved(cases: Sequence[Case], name: str) -> str | None:
    """The column that `name` stands for, or `name` itself where it leads to a value within one."""
    column = next(filter(None, (case.column(name) for case in cases)), None)
    return column or (name if is_nested(cases, name) else None)


def is_nested(cases: Sequence[Case], name: str) -> bool:
    return "." in name and any(case.column(name) is None and case.get(name) is not None for case in cases)


def nested_names(cases: Sequence[Case]) -> list[str]:
    """The dotted names of the values within the first cases' fields."""

    def below(name: str, value: object) -> Iterator[str]:
        if not isinstance(value, dict):
            yield name
            return
        for key, item in value.items():
            yield from below(f"{name}.{key}", item)

    nested = ((name, value) for case in cases[:_GLANCE] for name, value in case.fields.items() if type(value) is dict)
    return list(dict.fromkeys(found for name, value in nested for found in below(name, value)))


def known_names(cases: Sequence[Case]) -> list[str]:
    """For suggesting what a misspelt name meant."""
    return [*available_columns(cases), *nested_names(cases)]


def check_placeholders(template: str, cases: Sequence[Case], *, where: str, source: str = "the cases") -> None:
    """Refuse a placeholder that no case could fill. `where` names the template, such as "The prompt"."""
    names = placeholder_names(template)
    columns = available_columns(cases) if names else []
    for name in names:
        if not any(case.column(name) in columns for case in cases) and not is_nested(cases, name):
            headers = cases[0].roles.values() if cases else ()
            hint = did_you_mean(name, [*known_names(cases), *headers])
            raise EvalkitError(f"{where} uses {{{{ {name} }}}}, but there is no such column in {source}. {hint}")
