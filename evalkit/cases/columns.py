"""Which column plays which role: as `columns=` says, or else by its header."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from evalkit.cases.cells import as_list
from evalkit.cases.formats.table import HeaderScore, Table
from evalkit.cases.promptfoo_tests import assertion_columns
from evalkit.errors import EvalkitError
from evalkit.placeholders import option_letter
from evalkit.types import Json, as_text, fold_header
from evalkit.wording import did_you_mean, listing, suggestion

Columns: TypeAlias = Mapping[str, str | Sequence[str] | Mapping[str, str] | None]

# An earlier group wins over a later one. Two headers from one group are ambiguous.
USUAL_HEADERS = {
    "id": ("id", "case id, test id, task id"),
    "input": (
        "input",
        "question, prompt, text",
        "inputs, input text, questions, question text, prompts, query, problem, instruction, messages, conversations",
        "message, customer message, user message, user input, ticket, ticket text, body, sentence, content, request",
    ),
    "expected": (
        "expected",
        "expected answer, expected output, expected label, expected result, expected response, expected value, "
        "correct answer, right answer, gold answer, gold label, true label, ground truth, reference answer",
        "answer, label, target, gold",
        "answers, accepted answers, answer key, answerkey, ideal, ideal answer, reference, solution",
    ),
    "choices": ("choices", "options"),
    "holdout": ("holdout", "hold out, held out, heldout, is holdout, is held out"),
    "tags": ("tags",),
}
MESSAGE_ROLES = ("conversation", "speaker", "turn")
ROLES = (*USUAL_HEADERS, "group", "grader", "files", *MESSAGE_ROLES)

_GROUPS = {role: [group.split(", ") for group in groups] for role, groups in USUAL_HEADERS.items()}
_ROLE_OF = {header: role for role, groups in _GROUPS.items() for group in groups for header in group}
_OPTION = re.compile(r"\(?([a-z])[).]?|(?:option|choice|answer) ?\(?([a-z]|\d{1,2})\)?")
_ANSWER_PART = re.compile(r"expected\s*[.:\s_]\s*(.+)", re.IGNORECASE)
_PICK = re.compile(r"(?:option |choice )?\(?[ab012](?:$|[).:] |[).]$)")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


class ColumnsUnclear(EvalkitError):
    """Only the user can say which column holds the input or the answer."""


@dataclass
class ColumnRoles:
    """Each value is a header, or a dotted path into a nested column."""

    single: dict[str, str] = field(default_factory=dict)
    options: list[str] = field(default_factory=list)
    """A column per option."""
    parts: dict[str, str] = field(default_factory=dict)
    """A column per field of the expected answer."""
    files: list[str] | None = None
    """None leaves them to be recognised."""
    nested: dict[str, str] = field(default_factory=dict)
    """Nested values that become columns of their own."""
    emptied: str | None = None
    """A column that holds nothing but the input."""
    notes: list[str] = field(default_factory=list)

    def taken(self) -> set[str]:
        """The columns that do not stay among a case's fields under their own name."""
        kept = ("group", "grader")
        single = (path for role, path in self.single.items() if role not in kept)
        return {*single, *self.options, *self.parts.values(), *filter(None, [self.emptied])}


def header_key(header: str) -> str:
    """As `fold_header`, also overlooking camel case and a closing colon or star."""
    return fold_header(_CAMEL_HUMP.sub(" ", header.strip("\ufeff \t*:?")))


def usual_role(header: str) -> str | None:
    return _ROLE_OF.get(header_key(header)) if len(header) < 60 else None


def header_score(columns: Columns | None) -> HeaderScore:
    """Scores a row by the roles that its cells could head."""
    named = {fold_header(name): role for role, value in (columns or {}).items() for name in names_in(value)}
    named |= {name.partition(".")[0]: role for name, role in named.items()}

    def score(cells: Sequence[str]) -> int:
        roles = {named.get(fold_header(cell)) or usual_role(cell) for cell in cells if len(cell) < 300}
        return len(roles - {None}) if "input" in roles else 0

    return score


def check_columns(columns: object) -> None:
    example = 'as in columns={"input": "Question", "expected": "Gold"}'
    if not isinstance(columns, Mapping):
        raise EvalkitError(f"columns= must give the header for each role, {example}.")
    for role, value in columns.items():
        several = isinstance(value, list | tuple | Mapping) and role in ("expected", "choices", "files")
        if not (
            value is None
            or isinstance(value, str)
            or (several and all(isinstance(name, str) for name in names_in(value)))
        ):
            raise EvalkitError(f"columns= must give one header for '{role}', not {value!r}.")
        if role not in ROLES and not (isinstance(value, str) and "." in value):
            hint = f"The role comes first, {example}." if value in ROLES else did_you_mean(str(role), ROLES)
            raise EvalkitError(f"columns= has no role called '{role}'. {hint}")


def assign_roles(table: Table, columns: Columns) -> ColumnRoles:
    roles = _named_roles(table, columns)
    unusable = {*roles.taken(), *assertion_columns(table)}
    free = [header for header in table.headers if header not in unusable]
    for role in USUAL_HEADERS:
        if role not in columns and (header := _recognise(table, role, free)):
            roles.single[role] = header
            free.remove(header)
    if "input" not in roles.single:
        _recognise_nested(table, roles, columns)
    elif "input" not in columns:
        _look_inside(table, roles)
    if "id" not in columns and _is_constant_id(table, roles):
        roles.notes.append(f"'{roles.single.pop('id')}' is the same in every row, so ids are made from the inputs.")
    if "choices" not in columns and "choices" not in roles.single:
        roles.options = _option_columns(free)
    if "expected" not in columns and "expected" not in roles.single:
        roles.parts = {match[1]: header for header in free if (match := _ANSWER_PART.fullmatch(header))}
        # `Expected team` alone is the answer itself, while `expected.team` is one field of it.
        if len(roles.parts) == 1 and "." not in (header := next(iter(roles.parts.values()))):
            roles.single["expected"], roles.parts = header, {}
    if "choices" not in columns and _are_two_replies(table, roles):
        roles.options = []
    return roles


def value_at(row: Json, path: str) -> Any:
    """A column's value, or the value at a dotted path. A path through a list gives a list."""
    if path in row:
        return row[path]
    value: Any = row
    for key in path.split("."):
        if isinstance(value, list) and key.isdecimal():
            value = value[int(key)] if int(key) < len(value) else None
        elif isinstance(value, list):
            value = [item[key] for item in value if isinstance(item, dict) and key in item] or None
        else:
            value = value.get(key) if isinstance(value, dict) else None
    return value


def find_column(table: Table, name: str) -> str:
    """The header or nested path that the user means."""
    for header in table.headers:
        if fold_header(header) == fold_header(name):
            return header
    if any(value_at(row, name) is not None for row in table.rows):
        return name
    known = [*table.headers, *_nested_paths(table)]
    hint = did_you_mean(name, known)
    found = f" Its columns are {listing(known, quote=True, limit=30)}." if suggestion(name, known) else ""
    raise EvalkitError(f"{table.name} has no column '{name}'. {hint}{found}")


def has_column(table: Table, name: str) -> bool:
    return fold_header(name) in map(fold_header, table.headers) or any(
        value_at(row, name) is not None for row in table.rows
    )


def names_in(value: str | Sequence[str] | Mapping[str, str] | None) -> list[str]:
    if value is None or isinstance(value, str):
        return [] if value is None else [value]
    return list(value.values() if isinstance(value, Mapping) else value)


def _named_roles(table: Table, columns: Columns) -> ColumnRoles:
    roles = ColumnRoles()
    for role, value in columns.items():
        found = [find_column(table, name) for name in names_in(value)]
        if role == "files":
            roles.files = found
        elif isinstance(value, str):
            (roles.single if role in ROLES else roles.nested)[role] = found[0]
        elif role == "choices":
            roles.options = found
        elif value is not None:
            roles.parts = dict(zip(value if isinstance(value, Mapping) else found, found, strict=True))
    return roles


def _recognise(table: Table, role: str, headers: Sequence[str]) -> str | None:
    for group in _GROUPS[role]:
        found = [header for header in headers if header_key(header.rpartition(".")[2] or header) in group]
        found = [header for header in found if "." not in header.rstrip(".") or header not in table.headers]
        if len(found) > 1:
            raise (ColumnsUnclear if role in ("input", "expected") else EvalkitError)(
                f"{table.name}: the {role} column could be {listing(found, last='or', quote=True)}. "
                f'Say which, as in columns={{"{role}": "{found[0]}"}}.'
            )
        if found:
            return found[0]
    return None


def _recognise_nested(table: Table, roles: ColumnRoles, columns: Columns) -> None:
    paths = list(_nested_paths(table))
    for role in ("input", "expected", "choices"):
        if role not in columns and role not in roles.single and (path := _recognise(table, role, paths)):
            roles.single[role] = path
    if "input" not in roles.single:
        problem = f"{table.name} has no input column. Its headers are {listing(table.headers, quote=True, limit=30)}."
        if advice := _layout_advice(table):
            raise EvalkitError(f"{problem} {advice}")
        free = [header for header in (*table.headers, *paths) if header not in roles.taken()]
        raise ColumnsUnclear(f"{problem} {_input_advice(table, free)}")


def _look_inside(table: Table, roles: ColumnRoles) -> None:
    """`{"inputs": {"query": …}}` asks the query. An object with more in it, under another header, is asked whole."""
    header = roles.single["input"]
    cells = [cell for row in table.rows if (cell := row.get(header)) is not None]
    if not cells or not all(isinstance(cell, dict) and "role" not in cell for cell in cells):
        return
    keys = list(dict.fromkeys(key for cell in cells for key in cell))
    asking = [key for key in keys if usual_role(key) == "input"]
    if len(asking) == 1 and (len(keys) == 1 or header_key(header) == "inputs" or asking == ["messages"]):
        roles.single["input"] = f"{header}.{asking[0]}"
        roles.emptied = header if len(keys) == 1 else None
        if others := [f"{{{{ {header}.{key} }}}}" for key in keys if key not in asking]:
            roles.notes.append(
                f"The rest of '{header}' is sent only where the prompt has {listing(others, last='or')}."
            )


def _is_constant_id(table: Table, roles: ColumnRoles) -> bool:
    """One value in every row names something else, such as each conversation's root. In two, it may be a slip."""
    ids = [row.get(roles.single["id"]) for row in table.rows] if "id" in roles.single else []
    if len(ids) < 2 or ids[0] is None or any(other != ids[0] for other in ids):
        return False
    return len(ids) > 2 or isinstance(value_at(table.rows[0], roles.single["input"]), list)


def _are_two_replies(table: Table, roles: ColumnRoles) -> bool:
    """Columns headed only `a` and `b` are options if the right answers choose between them."""
    if roles.options != ["a", "b"]:
        return False

    def chooses(row: Json) -> bool:
        expected = value_at(row, roles.single["expected"])
        answers = {as_text(answer).strip().casefold() for answer in as_list(expected) or [expected]} - {""}
        options = {as_text(row.get(header)).strip().casefold() for header in roles.options}
        return bool(answers & options) or any(map(_PICK.match, answers))

    return "expected" not in roles.single or not any(map(chooses, table.rows))


def _layout_advice(table: Table) -> str | None:
    if len(table.headers) == 1 and header_score(None)(re.split(r"[,;|]", table.headers[0].replace('"', ""))):
        return "Each whole row is in one cell. Split it in a spreadsheet, with Data > Text to Columns."
    for header, value in (table.rows[0] if table.rows else {}).items():
        if isinstance(value, list) and value and isinstance(value[0], dict) and header_score(None)(list(value[0])):
            return (
                f"Each has a list under '{header}'. If those are the cases, give them a row each with "
                f'pandas.json_normalize(records, "{header}"), and load that.'
            )
    return None


def _input_advice(table: Table, free: Sequence[str]) -> str:
    longest = max(
        free or ["Question"], key=lambda path: sum(len(str(value_at(row, path) or "")) for row in table.rows[:50])
    )
    # Naming a case as the header would drop it.
    headless = f" If row {table.header_row} is a case, add a row of headers above it." if table.header_row else ""
    return f'Head one of them \'input\', or say which it is, as in columns={{"input": "{longest}"}}.{headless}'


def _nested_paths(table: Table) -> Iterator[str]:
    def below(node: Json, prefix: str) -> Iterator[str]:
        for key, value in node.items():
            if prefix:
                yield prefix + key
            if isinstance(value, dict):
                yield from below(value, f"{prefix}{key}.")

    return below(table.rows[0] if table.rows else {}, "")


def _option_columns(headers: Sequence[str]) -> list[str]:
    """Headers such as A, B, C or `Option 1`, `Option 2`, in an unbroken run from the first."""
    marked = {match[1] or match[2]: header for header in headers if (match := _OPTION.fullmatch(fold_header(header)))}
    for marks in ([option_letter(at).lower() for at in range(26)], range(100), range(1, 100)):
        run: list[str] = []
        for mark in map(str, marks):
            if mark not in marked:
                break
            run.append(marked[mark])
        if len(run) > 1:
            return run
    return []
