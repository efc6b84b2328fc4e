"""From a table to cases."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from evalkit.cases import cells
from evalkit.cases.alpaca import with_instructions
from evalkit.cases.attachments import FileFinder, file_columns
from evalkit.cases.columns import ColumnRoles, Columns, assign_roles, value_at
from evalkit.cases.conversations import gather_messages, split_last_replies, unjoined_notes
from evalkit.cases.formats.bad_rows import BadRow, problems, refusal
from evalkit.cases.formats.table import Table, is_blank, numbered
from evalkit.cases.formats.ways_round import Avoidable, AvoidableCell, WayRound
from evalkit.cases.promptfoo_tests import assertion_notes
from evalkit.errors import EvalkitError
from evalkit.hashing import digest, short
from evalkit.log_columns import LAST_REPLY
from evalkit.types import CORE_COLUMNS, Case, Json, as_text, fold_header
from evalkit.wording import listing

_SPECIAL: Mapping[str, Callable[[Any], Any]] = {"holdout": cells.read_holdout, "tags": cells.read_tags}


@dataclass(frozen=True)
class Built:
    cases: list[Case]
    roles: ColumnRoles
    members: Sequence[Sequence[int]]
    """For each case, the indexes of the table's rows that it came from."""
    notes: list[str]
    skipped: Sequence[BadRow] = ()


def build_cases(table: Table, columns: Columns, finder: FileFinder, *, skip_bad_rows: bool = False) -> Built:
    members: Sequence[Sequence[int]] = [(index,) for index in range(len(table.rows))]
    if table.rows and (gathered := gather_messages(table, columns)):
        table, columns, members = gathered
        unjoined = []
    else:
        unjoined = unjoined_notes(table, columns) if table.rows else []
    table, roles = _with_roles(with_instructions(table if table.rows else table.whole(), columns), columns)
    finder.contents = table.contents
    roles.files, unattached = file_columns(table, roles, finder)
    reader = _RowReader(table, roles, finder)
    cases, bad = _read_rows(table, reader)
    cases, repeats = _with_ids(table, cases)
    bad = [*table.bad, *bad, *repeats]
    if bad and not (skip_bad_rows and cases):
        raise refusal(bad, table.unit, some_are_good=bool(cases))
    notes = [*problems(bad, table.unit), *table.notes, *unjoined, *unattached, *assertion_notes(table), *reader.notes]
    notes += roles.notes
    if "id" in roles.single:
        given = (value_at(row, roles.single["id"]) for row in table.rows)
        if blank := [number for number, value in zip(table.numbers, given, strict=True) if is_blank(value)]:
            notes.append(f"Made an id from the input for {numbered(table.unit, blank)}, where it is blank.")
    return Built(list(cases.values()), roles, [members[index] for index in cases], notes, bad)


def _with_roles(table: Table, columns: Columns) -> tuple[Table, ColumnRoles]:
    wants_reply = columns.get("expected") == LAST_REPLY
    roles = assign_roles(table, {**columns, "expected": None} if wants_reply else columns)
    if wants_reply or not ("expected" in roles.single or roles.parts or "expected" in columns):
        table = split_last_replies(table, roles.single["input"])
    return table, assign_roles(table, columns) if wants_reply else roles


def _read_rows(table: Table, reader: _RowReader) -> tuple[dict[int, Case], list[BadRow]]:
    """The cases by the index of their row, and the rows that give none."""
    path = reader.roles.single["input"]
    cases: dict[int, Case] = {}
    bad, blank = [], []
    for index, row in enumerate(table.rows):
        if is_blank(cell := value_at(row, path)) or cell == []:
            blank.append(index)
            continue
        try:
            cases[index] = reader.case(index)
        except Avoidable as error:
            bad.append(BadRow((table.numbers[index],), error.problem, error.way_round))
        except EvalkitError as error:
            bad.append(BadRow((table.numbers[index],), str(error)))
    if blank:
        problem = f"{table.place(*blank)}: the input ('{path}') is blank. Fill it in, or delete the {table.unit}."
        bad.append(BadRow([table.numbers[index] for index in blank], problem))
    return cases, bad


class _RowReader:
    def __init__(self, table: Table, roles: ColumnRoles, finder: FileFinder) -> None:
        self.table, self.roles, self.finder = table, roles, finder
        self.notes: list[str] = []
        self.fields = self._field_paths()
        names = {path: name for name, path in self.fields.items()} | {roles.single["input"]: "input"}
        self.files = {names.get(path, path): path for path in roles.files or ()}
        self.headers = {
            role: path if role in CORE_COLUMNS else names.get(path, path)
            for role, path in roles.single.items()
            if role not in _SPECIAL
        }

    def _field_paths(self) -> dict[str, str]:
        """Where each of a case's fields comes from."""
        single, taken = self.roles.single, self.roles.taken()
        special = {single[role]: role for role in _SPECIAL if role in single}
        paths = {}
        for header in self.table.headers:
            if header in special or header in taken:
                continue
            name = header
            if fold_header(header) in (*CORE_COLUMNS, *_SPECIAL):
                name = f"{header} column"
                self.notes.append(
                    f"The column '{header}' is not used as the {fold_header(header)}, so it is called '{name}'."
                )
            paths[name] = header
        named = (*(single.get(role) for role in ("group", "grader")), *(self.roles.files or ()))
        paths |= {path: path for path in named if path and path not in self.table.headers and path not in taken}
        return paths | self.roles.nested | {role: path for path, role in special.items()}

    def case(self, index: int) -> Case:
        row, single = self.table.rows[index], self.roles.single

        def read(path: str | None, meaning: Callable[[Any], Any]) -> Any:
            try:
                return meaning(None if path is None else value_at(row, path))
            except ValueError as error:
                way_round = error.way_round if isinstance(error, AvoidableCell) else None
                raise Avoidable(f"{self.table.place(index)}, column '{path}': {error}.", way_round) from None

        fields = {
            name: read(path, _SPECIAL[name]) if name in _SPECIAL else value_at(row, path)
            for name, path in self.fields.items()
        }
        files = {
            name: read(path, lambda value: self.finder.attach(as_text(value)))
            for name, path in self.files.items()
            if value_at(row, path) is not None
        }
        return Case(
            read(single.get("id"), as_text).strip(),
            read(single["input"], cells.read_input),
            self._parts(row) if self.roles.parts else read(single.get("expected"), cells.read_expected),
            self._options(index) if self.roles.options else read(single.get("choices"), cells.read_choices),
            fields,
            files=files,
            roles=self.headers,
            _place=f"{self.table.unit} {self.table.numbers[index]}",
        )

    def _parts(self, row: Json) -> Json | None:
        parts = {name: cells.read_expected(value_at(row, path)) for name, path in self.roles.parts.items()}
        return parts if any(value is not None for value in parts.values()) else None

    def _options(self, index: int) -> list[str] | None:
        try:
            return cells.read_options([value_at(self.table.rows[index], path) for path in self.roles.options])
        except ValueError as error:
            columns = listing(self.roles.options, quote=True)
            raise EvalkitError(f"{self.table.place(index)}, columns {columns}: {error}.") from None


def _with_ids(table: Table, cases: dict[int, Case]) -> tuple[dict[int, Case], list[BadRow]]:
    """Give an id to each case that has none. Of the rows that state one id, all but the first are bad."""
    ids = {index: case.id or _made_id(case) for index, case in cases.items()}
    # Labels and tags come last, so that correcting one changes an id only when nothing else tells two cases apart.
    for tell_apart in (_file_names, _lasting_fields, lambda case: [case.input, case.expected, case.fields]):
        uses = Counter(ids.values())
        for index, case in cases.items():
            if uses[ids[index]] > 1 and not case.id and (difference := tell_apart(case)):
                ids[index] += f"-{short(digest(difference), 8)}"
    seen: Counter[str] = Counter()
    first: dict[str, int] = {}
    repeats: dict[str, list[int]] = {}
    kept: dict[int, Case] = {}
    for index, case in cases.items():
        name = ids[index]
        seen[name] += 1
        if first.setdefault(name, index) != index and case.id:
            repeats.setdefault(name, []).append(index)
        else:
            kept[index] = case if case.id else replace(case, id=name + (f"-{seen[name]}" if seen[name] > 1 else ""))
    return kept, [
        BadRow(
            [table.numbers[index] for index in later],
            f"{table.place(first[name], *later)} have the same id, '{name}'. Give each case its own.",
            WayRound("make ids from the inputs", "columns", {"id": None}),
        )
        for name, later in repeats.items()
    ]


def is_made_id(case: Case) -> bool:
    return case.id.partition("-")[0] == _made_id(case)


def _made_id(case: Case) -> str:
    """Spacing and the way that accents are stored can change when a file is saved again, so they do not count."""
    text = unicodedata.normalize("NFC", " ".join(case.input.split())) if isinstance(case.input, str) else case.input
    return short(digest([text, case.choices]))


def _file_names(case: Case) -> list[str]:
    return sorted(file.name.strip().replace("\\", "/") for file in case.files.values())


def _lasting_fields(case: Case) -> Json:
    return {
        fold_header(name): as_text(value)
        for name, value in case.fields.items()
        if name not in _SPECIAL and value is not None
    }
