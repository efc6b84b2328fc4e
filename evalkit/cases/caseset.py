"""A set of cases, with where they came from."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self, overload

from evalkit.cases.columns import ColumnRoles, Columns, header_score
from evalkit.cases.formats.reading import Reader
from evalkit.hashing import digest
from evalkit.placeholders import available_columns
from evalkit.types import Case, Json


@dataclass(frozen=True)
class ReadOptions:
    """What the user said about reading a source, kept so that it can be read again."""

    columns: Columns = field(default_factory=dict)
    sheet: str | int | None = None
    encoding: str | None = None
    files_under: Path | None = None

    @property
    def reader(self) -> Reader:
        return Reader(header_score(self.columns), self.sheet, self.encoding)


@dataclass(frozen=True)
class Origin:
    """Where a set came from and how its cases were chosen."""

    name: str = "cases"
    source: str | None = None
    """A file's name or a hub address. Never a full path: it goes into the record."""
    path: Path | None = None
    subset: str | None = None
    selection: Json = field(default_factory=dict)
    options: ReadOptions = field(default_factory=ReadOptions)
    roles: ColumnRoles = field(default_factory=ColumnRoles)
    notes: Sequence[str] = ()
    """What was chosen or skipped in reading."""
    numbers: Mapping[str, int] = field(default_factory=dict)
    """Each case's row, line or item in the source, by id."""
    unit: str = "row"
    file_digest: str | None = None
    """Of the file as it was read, to notice an edit made elsewhere."""


class CaseSet(Sequence[Case]):
    """Cases in order, with unique ids."""

    def __init__(self, cases: Iterable[Case] = (), origin: Origin | None = None, whole: CaseSet | None = None) -> None:
        self._cases = tuple(cases)
        self._origin = origin or Origin()
        self._whole = self if whole is None else whole
        """The set before any sampling."""

    def __len__(self) -> int:
        return len(self._cases)

    def __iter__(self) -> Iterator[Case]:
        return iter(self._cases)

    @overload
    def __getitem__(self, index: int) -> Case: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: int | slice) -> Case | Self:
        return self._with(self._cases[index]) if isinstance(index, slice) else self._cases[index]

    @cached_property
    def version(self) -> str:
        """A hash of every column that ignores the order of the rows."""
        return digest(sorted(digest(case.to_json()) for case in self._cases))

    @cached_property
    def columns(self) -> list[str]:
        """The names that a placeholder or a slice can use."""
        return available_columns(self._cases)

    def _with(self, cases: Iterable[Case]) -> Self:
        """Other cases from the same origin."""
        return type(self)(cases, self._origin, self._whole)


def describe_cases(cases: CaseSet) -> Json:
    """The record's `task_set`."""
    origin = cases._origin
    return {
        "name": origin.name,
        "source": origin.source,
        "version": cases.version,
        "subset": origin.subset,
        "count": len(cases),
        "columns": dict(cases[0].roles) if cases else {},
        "selection": origin.selection,
    }


def is_holdout(case: Case) -> bool:
    return case.fields.get("holdout") is True
