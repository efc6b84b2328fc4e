"""A set of cases, with where they came from."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import overload

from evalkit.cases.columns import ColumnRoles, Columns, header_score
from evalkit.cases.formats.reading import Reader
from evalkit.errors import EvalkitError
from evalkit.hashing import digest
from evalkit.placeholders import available_columns
from evalkit.schema import CaseLine, SampleStep, SelectionRecord, TaskSetRecord
from evalkit.types import Case, as_text, fold_header, holding_column

BLANK = "(blank)"


@dataclass(frozen=True)
class ReadOptions:
    """What the user said about reading a source, kept so that it can be read again."""

    columns: Columns = field(default_factory=dict)
    sheet: str | int | None = None
    encoding: str | None = None
    files_under: Path | None = None
    skip_bad_rows: bool = False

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
    selection: SelectionRecord = field(default_factory=SelectionRecord)
    options: ReadOptions = field(default_factory=ReadOptions)
    roles: ColumnRoles = field(default_factory=ColumnRoles)
    notes: Sequence[str] = ()
    """What was chosen or skipped in reading."""
    numbers: Mapping[str, int] = field(default_factory=dict)
    """Each case's row, line or item in the source, by id."""
    unit: str = "row"
    file_digest: str | None = None
    """Of the file as it was read, to notice an edit made elsewhere."""
    redraw: Callable[[CaseSet], CaseSet] | None = field(default=None, compare=False)
    """How a workload file draws these from the whole file at each load, which is therefore the place to edit them."""


class CaseSet(Sequence[Case]):
    """Cases in order, with unique ids."""

    def __init__(self, cases: Iterable[Case] = (), origin: Origin | None = None, whole: CaseSet | None = None) -> None:
        self._cases = tuple(cases)
        self.origin = origin or Origin()
        self.whole = self if whole is None else whole
        """The set before any sampling."""

    def __len__(self) -> int:
        return len(self._cases)

    def __iter__(self) -> Iterator[Case]:
        return iter(self._cases)

    @overload
    def __getitem__(self, index: int) -> Case: ...
    @overload
    def __getitem__(self, index: slice) -> CaseSet: ...
    def __getitem__(self, index: int | slice) -> Case | CaseSet:
        if isinstance(index, str):
            raise EvalkitError(
                "Cases are picked by position, as in cases[0]. For a column or an id, use cases.to_frame()."
            )
        if not isinstance(index, slice):
            return self._cases[index]
        chosen = self._cases[index]
        step: SampleStep = {"method": "rows", "n": len(chosen), "from": len(self)}
        return self.with_cases(chosen) if len(chosen) == len(self) else self.narrowed(chosen, step)

    @cached_property
    def version(self) -> str:
        """A hash of every column that ignores the order of the rows, and the case and spacing of headers."""
        fold = cache(fold_header)

        def line(case: Case) -> CaseLine:
            folded = case.to_json()
            folded["fields"] = {fold(name): value for name, value in case.fields.items()}
            if "files" in folded:
                folded["files"] = {fold(name): file for name, file in folded["files"].items()}
            return folded

        return digest(sorted(digest(line(case)) for case in self._cases))

    @cached_property
    def columns(self) -> list[str]:
        """The names that a placeholder or a slice can use."""
        return available_columns(self._cases)

    def with_cases(self, cases: Iterable[Case]) -> CaseSet:
        """Other cases from the same origin."""
        return CaseSet(cases, self.origin, self.whole)

    def revised(self, cases: Iterable[Case], origin: Origin) -> CaseSet:
        """These cases as they now stand. A set that was its own whole still is."""
        return CaseSet(cases, origin, None if self.whole is self else self.whole)

    def narrowed(self, cases: Iterable[Case], step: SampleStep) -> CaseSet:
        """Some of these cases, with a record of how they were chosen."""
        selection = self.origin.selection
        origin = replace(self.origin, selection=selection | {"samples": [*selection.get("samples", ()), step]})
        return CaseSet(cases, origin, self.whole)


def describe_cases(cases: CaseSet) -> TaskSetRecord:
    """The record's `task_set`."""
    origin = cases.origin
    return {
        "name": origin.name,
        "source": origin.source,
        "version": cases.version,
        "subset": origin.subset,
        "count": len(cases),
        "columns": dict(cases[0].roles) if cases else {},
        "selection": origin.selection | _mix(cases),
    }


def _mix(cases: CaseSet) -> SelectionRecord:
    """The size of each stratum in the source and in these cases, which may have been edited since they were drawn."""
    step = next((step for step in cases.origin.selection.get("samples", ()) if step.get("by")), None)
    if step is None or not cases or not all(holding_column(cases[0], column) for column in step["by"]):
        return {}
    source = {name: sizes["source"] for name, sizes in step["strata"].items()}
    here = Counter(stratum_of(case, step["by"]) for case in cases)
    return {"mix": {"by": step["by"], "source": source, "cases": dict(here)}}


def stratum_of(case: Case, columns: Sequence[str]) -> str:
    return " / ".join(as_text(case.get(column)).strip() or BLANK for column in columns)


def is_holdout(case: Case) -> bool:
    return case.fields.get("holdout") is True
