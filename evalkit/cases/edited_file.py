"""A case file being edited. It is kept as the file's own table, so that saving changes only what the user changed."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count as count_from
from pathlib import Path
from typing import TypedDict

from evalkit.cases.case_table import file_contents
from evalkit.cases.caseset import CaseSet, Origin, ReadOptions, is_holdout
from evalkit.cases.cells import read_tags, typed_value
from evalkit.cases.columns import ColumnRoles, assign_roles, usual_role
from evalkit.cases.edit_history import EditHistory, TableState
from evalkit.cases.formats.reading import read_file
from evalkit.cases.formats.table import Change, Table, tidy_header
from evalkit.cases.loading import from_table
from evalkit.cases.open_file import OpenFile, changed_elsewhere, free_name, read_back
from evalkit.cases.pasted_rows import (
    filled_cells,
    headed_table,
    match_columns,
    starts_with_a_case,
    starts_with_headers,
    unfamiliar_cells,
    uploaded_table,
)
from evalkit.cases.row_edits import Merged, RowEdit, UnsavedEdits, edits_between, keep_unsaved, merged, unsaved_edits
from evalkit.cases.saving import save_attachments
from evalkit.cases.selection import save_selection
from evalkit.cases.writing import cell_text, file_table, table_bytes
from evalkit.errors import EvalkitError
from evalkit.files import write_atomically
from evalkit.folders import FilePlace
from evalkit.types import Json, fold_header
from evalkit.wording import count, listing


class EditStatus(TypedDict):
    unsaved: bool
    on_disk: bool
    can_undo: bool
    can_redo: bool
    hidden: int


class EditedFile:
    def __init__(self, cases: CaseSet, path: Path | None = None, *, holdout: bool = False) -> None:
        """Opens `path` if it exists, or else the file that holds exactly these cases; otherwise starts from them."""
        origin = cases.origin
        self.saved, self._with_holdout = cases, holdout
        self._undrawn: set[int] = set()
        """Rows of the file that a workload file's sample leaves out."""
        self._keys = count_from(10**9)
        own = origin.path if len(cases) == len(origin.numbers) and cases.whole is cases else None
        if path is None and own and _holds(own, origin.options, cases):
            path = own
        if path is None and origin.redraw and origin.path and origin.path.exists():
            path = origin.path
        same = path is not None and origin.path is not None and origin.path.resolve() == path.resolve()
        self._redraw = origin.redraw if same else None
        if path is not None and path.exists():
            self._open(path.absolute(), origin.options if same else ReadOptions())
        else:
            default = origin.path or Path(f"{origin.name}.csv")
            self._begin(cases, (path or (free_name(default, "edited") if default.exists() else default)).absolute())

    def _begin(self, cases: CaseSet, path: Path) -> None:
        self._place = FilePlace(path)
        table, columns = file_table(cases, self.path.name)
        self._options = ReadOptions(columns, files_under=cases.origin.options.files_under)
        if not cases:
            table.headers, self._options = ["input", "expected"], ReadOptions()
        self._file: OpenFile | None = None
        self._start(table, [index for index, case in enumerate(cases) if is_holdout(case)])

    def _open(self, path: Path, options: ReadOptions) -> None:
        file = OpenFile.read(path, options)
        whole = read_back(path, file.content, options)
        self.saved = self._redraw(whole) if self._redraw else whole
        self._place, self._options, self._file = FilePlace(path), options, file
        private, drawn = {case.id for case in self.saved.whole if is_holdout(case)}, {case.id for case in self.saved}
        members = {case.id: indexes for case, indexes in zip(file.built.cases, file.built.members, strict=True)}
        self._start(file.table, [index for case_id in private for index in members[case_id]])
        self._undrawn = {index for case_id in members.keys() - drawn - private for index in members[case_id]}

    def _start(self, table: Table, private: Iterable[int]) -> None:
        self._history = EditHistory(TableState(table.headers, dict(enumerate(table.rows))))
        self._hidden = set() if self._with_holdout else set(private)

    @property
    def path(self) -> Path:
        return self._place.path

    @property
    def headers(self) -> list[str]:
        return self._history.now.headers

    @property
    def _rows(self) -> dict[int, Json]:
        return self._history.now.rows

    def status(self) -> EditStatus:
        """What the toolbar shows."""
        return {
            "unsaved": self._history.is_changed or (self._file is None and bool(self._rows)),
            "on_disk": self._file is not None,
            "can_undo": bool(self._history.earlier),
            "can_redo": bool(self._history.undone),
            "hidden": len(self._hidden),
        }

    def visible_rows(self) -> list[tuple[int, int, Json]]:
        """Each row's key, its number as messages give it, and its values."""
        rows = zip(self._rows.items(), self._numbers(), strict=True)
        return [
            (key, number, row) for (key, row), number in rows if key not in self._hidden and key not in self._undrawn
        ]

    def set_cell(self, key: int, header: str, text: str) -> None:
        row = self._rows.get(key)
        if row is not None and header in self.headers and text != cell_text(header, row.get(header)):
            self._history.add(self.headers, self._rows | {key: row | {header: typed_value(text, row.get(header))}})

    def add_row(self, key: int) -> None:
        """The grid chooses the key, a time in milliseconds, so that it can show the row at once."""
        self._history.add(self.headers, self._rows | {key: {}})

    def add_column(self, name: str) -> None:
        header = tidy_header(name)
        if not header or fold_header(header) in map(fold_header, self.headers):
            raise EvalkitError(f"There is already a column '{header}'." if header else "Type a name for the column.")
        self._history.add([*self.headers, header], self._rows)

    def duplicate(self, keys: Sequence[int]) -> None:
        id_header, chosen = self._roles().single.get("id"), set(keys)
        used = {row.get(id_header or "") for row in self._rows.values()}
        rows = {}
        for key, row in self._rows.items():
            rows[key] = row
            if key in chosen:
                rows[next(self._keys)] = copy = dict(row)
                if id_header and row.get(id_header) is not None:
                    copy[id_header] = next(name for n in count_from(2) if (name := f"{row[id_header]}-{n}") not in used)
                    used.add(copy[id_header])
        self._history.add(self.headers, rows)

    def delete(self, keys: Sequence[int]) -> None:
        chosen = set(keys)
        self._history.add(self.headers, {key: row for key, row in self._rows.items() if key not in chosen})

    def tag(self, keys: Sequence[int], text: str) -> None:
        if not (added := read_tags(text)):
            raise EvalkitError("Type the tag to add, such as 'hard'.")
        header = self._roles().single.get("tags", "tags")
        rows = dict(self._rows)
        for key in rows.keys() & keys:
            tags = list(dict.fromkeys([*read_tags(rows[key].get(header)), *added]))
            rows[key] = rows[key] | {
                header: tags if isinstance(rows[key].get(header), list) else cell_text("tags", tags)
            }
        self._history.add([*self.headers, header], rows)

    def paste(self, text: str, keys: Sequence[int] = (), header: str | None = None) -> str:
        """Cells with headers become new rows. Others fill `keys` from `header` rightwards, then new rows."""
        if not text.strip():
            raise EvalkitError("Nothing was pasted. Copy some cells in your spreadsheet first.")
        # One column pasted into a cell is that column's values, whatever its first word.
        is_column = header is not None and "\t" not in text
        if not is_column and (table := headed_table(text, self.headers, self._options.columns)) is not None:
            return self._append(table)
        cells = filled_cells(text, with_gaps=header is not None)
        is_headed = (
            starts_with_headers(text) if header is None else [*map(fold_header, cells[0])] == [fold_header(header)]
        )
        skipped = f" Left out the headers {listing(cells.pop(0), quote=True)}." if is_headed and cells[1:] else ""
        widest = max(map(len, cells))
        skip_id = header is None and self.headers[0] == self._roles().single.get("id") and widest < len(self.headers)
        headers = self.headers[self.headers.index(header) if header in self.headers else skip_id :]
        if widest > len(headers):
            raise EvalkitError(
                f"The pasted cells are {widest} columns wide, but there is room for {len(headers)}. "
                "Copy their headers too, or add a column first."
            )
        rows = dict(self._rows)
        for at, row in enumerate(cells):
            key = keys[at] if at < len(keys) else next(self._keys)
            old = rows.get(key, {})
            pairs = zip(headers, row or [""] * widest, strict=False)
            rows[key] = old | {name: typed_value(cell, old.get(name)) for name, cell in pairs}
        self._history.add(self.headers, rows)
        return f"Pasted {count(len(cells), 'row')}.{skipped}"

    def upload(self, name: str, content: bytes) -> str:
        table = uploaded_table(name, content, self._options.columns)
        is_ours = not set(map(fold_header, table.headers)).isdisjoint(map(fold_header, self.headers))
        cells = None if is_ours else unfamiliar_cells(table)
        return self.paste(cells) if cells and starts_with_a_case(cells) else self._append(table)

    def undo(self) -> None:
        self._history.undo()

    def redo(self) -> None:
        self._history.redo()

    def reload(self) -> None:
        self._open(self.path, self._options)

    def keep_unsaved(self) -> None:
        """So that they outlast this editor, and the kernel."""
        kept = UnsavedEdits(start=None if self._file else self.saved.version, headers=self.headers, rows=self._edits())
        keep_unsaved(self.path, kept if kept["rows"] or self.headers != self._history.start.headers else None)

    def restore_unsaved(self) -> str:
        """Take up what an earlier editor of this file left unsaved. Gives a sentence on that, or nothing."""
        kept = unsaved_edits(self.path)
        if kept is None or (not self._file and kept["start"] != self.saved.version):
            return ""
        result = merged(kept["rows"], list(self._history.start.rows.values()), self._known_by())
        self._take(result, [*self.headers, *kept["headers"]] if self._file else kept["headers"])
        clashes = f" The file has its own changes to {result.clashes:,} of these rows, so check before you save."
        return f"Your unsaved changes are back. Undo drops them.{clashes if result.clashes else ''}"

    def _edits(self) -> list[RowEdit]:
        return edits_between(list(self._history.start.rows.values()), self._rows)

    def _take(self, result: Merged, headers: Sequence[str]) -> None:
        rows = {next(self._keys) if at is None else at: row for at, row in result.rows}
        self._history.add(headers, rows)

    def _known_by(self) -> str | None:
        roles = self._file.built.roles.single if self._file else {}
        return roles.get("id") or roles.get("input")

    def _merge_outside_edit(self) -> None:
        """Lay the unsaved edits over the file as it now is, unless the two clash."""
        theirs, headers = OpenFile.read(self.path, self._options).table, self.headers
        result = merged(self._edits(), theirs.rows, self._known_by())
        if result.clashes or not set(self._history.start.headers) <= set(theirs.headers):
            raise changed_elsewhere(self.path)
        self.reload()
        self._take(result, [*self.headers, *headers])

    def save(self, name: str | None = None) -> str:
        """Under the file's own name, or as a new file beside it. Gives a sentence on what was done."""
        path = self.path if not name or name == self.path.name else self.path.with_name(_file_name(name))
        self._place.check_folder()
        before = self.path
        merging = self._file is not None and path == before and read_file(path) != self._file.content
        if merging:
            self._merge_outside_edit()
        numbered = zip(self._rows.items(), self._numbers(), strict=True)
        kept = {
            number: (key, dict.fromkeys(self.headers) | row)
            for (key, row), number in numbered
            if any(v is not None for v in row.values())
        }
        rows = [row for _, row in kept.values()]
        if not rows:
            raise EvalkitError("There are no cases to save. Add a row first.")
        options = self._options_now()
        table = Table(
            path.name, self.headers, rows, list(kept), contents={} if self._file else file_contents(self.saved)
        )
        cases = from_table(table, Origin(path=path, options=options))
        if self._file and path == self.path:
            changes = [Change(key if key < len(self._file.table.rows) else None, row) for key, row in kept.values()]
            saved = replace(self._file, path=path, options=options).revise(self.headers, changes)
        else:
            saved = self._save_new(path, rows, cases, replace(options, sheet=None, encoding=None))
        assert saved is not None and saved.origin.path is not None
        self._open(saved.origin.path, saved.origin.options)
        keep_unsaved(before, None)
        if self.path != path:
            return saved.origin.notes[0]
        drawn = f" The workload file's sample takes {len(self.saved):,} of them." if self._undrawn else ""
        return (
            f"Saved {count(len(saved), 'case')} in {path.name}{', with the changes made elsewhere' * merging}.{drawn}"
        )

    def _save_new(self, path: Path, rows: Sequence[Json], cases: CaseSet, options: ReadOptions) -> CaseSet:
        if path.exists():
            raise EvalkitError(f"{path.name} exists already, so nothing was saved. Type another name.")
        content = table_bytes(path.name, self.headers, rows)
        save_attachments(cases, path.parent, options.files_under)
        saved = read_back(path, content, options)
        write_atomically(path, content)
        save_selection(path, self.saved.origin.selection)
        return saved

    def _options_now(self) -> ReadOptions:
        """A role that the cases lacked is recognised once a column is added for it."""
        added = {usual_role(header) for header in self.headers if header not in self._history.start.headers}
        columns = {
            role: value for role, value in self._options.columns.items() if value is not None or role not in added
        }
        return replace(self._options, columns=columns)

    def _numbers(self) -> list[int]:
        """A row keeps its number in the file, and new rows are numbered on from the last."""
        known = self._file.table.numbers if self._file else ()
        fresh = count_from(max(known, default=self._file.table.header_row if self._file else 1) + 1)
        return [known[key] if key < len(known) else next(fresh) for key in self._rows]

    def _roles(self) -> ColumnRoles:
        table = Table(self.path.name, self.headers, list(self._rows.values()))
        return assign_roles(table, self._options_now().columns)

    def _append(self, table: Table) -> str:
        if not table.rows:
            raise EvalkitError(f"{table.name} holds headers but no rows.")
        blank_page = not self._rows and self._file is None and not self._history.is_changed
        ours = [] if blank_page else self.headers
        names = match_columns(table, ours, ColumnRoles() if blank_page else self._roles(), self._options.columns)
        added = {next(self._keys): {names[header]: value for header, value in row.items()} for row in table.rows}
        self._history.add([*ours, *names.values()], self._rows | added)
        return " ".join([f"Added {count(len(added), 'row')}.", *table.notes])


def _holds(path: Path, options: ReadOptions, cases: CaseSet) -> bool:
    """False where the cases were changed in memory, as by `hold_out`, so that opening the file would lose that."""
    return path.exists() and (
        "holdout" not in cases.origin.selection or OpenFile.read(path, options).built.cases == list(cases)
    )


def _file_name(name: str) -> str:
    if any(mark in name for mark in '/\\:*?"<>|\0') or not name.strip(". "):
        raise EvalkitError(f"'{name}' can't be a file's name. Give one such as cases.xlsx, with no folder.")
    return name.strip()
