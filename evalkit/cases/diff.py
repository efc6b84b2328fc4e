"""What changed between two versions of a set, case by case."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypedDict

from evalkit.cases.caseset import CaseSet, is_holdout
from evalkit.hashing import digest, short
from evalkit.types import CORE_COLUMNS, Case, as_text, fold_header

SAME_CASE_SIMILARITY = 80
MOST_PAIRS_COMPARED = 1_000_000


class SetVersion(TypedDict):
    name: str
    version: str
    count: int


class ListedCase(TypedDict):
    id: str
    input: str | None


class CellChange(TypedDict):
    column: str
    before: str | None
    after: str | None


class ChangedCase(ListedCase):
    columns: list[CellChange]


class DiffSummary(TypedDict):
    before: SetVersion
    after: SetVersion
    added: list[ListedCase]
    removed: list[ListedCase]
    changed: list[ChangedCase]
    unchanged: int


def diff_cases(before: CaseSet, after: CaseSet) -> DiffSummary:
    """A plain summary. A holdout case is listed without its text."""
    old = {case.id: case for case in before}
    new_ids = {case.id for case in after}
    removed = [case for case in before if case.id not in new_ids]
    added = [case for case in after if case.id not in old]
    # Without an id column, editing an input changes its id, so the two halves are matched by likeness.
    ids_are_made = not all("id" in case.roles for case in (*before[:1], *after[:1]))
    renamed = _match_alike(removed, added) if ids_are_made else {}
    old |= renamed
    changed = [change for case in after if case.id in old and (change := _change(old[case.id], case))]
    matched = {case.id for case in renamed.values()}
    return {
        "before": _version(before),
        "after": _version(after),
        "added": [_listed(case) for case in added if case.id not in renamed],
        "removed": [_listed(case) for case in removed if case.id not in matched],
        "changed": changed,
        "unchanged": sum(case.id in old for case in after) - len(changed),
    }


def _version(cases: CaseSet) -> SetVersion:
    return {"name": cases.origin.source or cases.origin.name, "version": cases.version, "count": len(cases)}


def _listed(case: Case) -> ListedCase:
    return {"id": case.id, "input": None if is_holdout(case) else case.input_text}


def _values(case: Case) -> dict[str, tuple[str, str]]:
    """Each column's name and text. A number in JSON and the same number in a CSV file are no change."""
    values = {column: getattr(case, column) for column in CORE_COLUMNS if column != "id"} | case.fields
    values |= {column: f"{file.name} ({short(file.digest, 8)})" for column, file in case.files.items()}
    blank = {"holdout": False, "tags": []}
    return {
        fold_header(name): (name, "" if value == blank.get(name) else as_text(value)) for name, value in values.items()
    }


def _change(old: Case, new: Case) -> ChangedCase | None:
    if old == new:
        return None
    was, now = _values(old), _values(new)
    private = is_holdout(old) or is_holdout(new)
    columns: list[CellChange] = []
    for key, (name, _) in (was | now).items():
        before, after = was.get(key, (name, ""))[1], now.get(key, (name, ""))[1]
        if before != after:
            hidden = private and name != "holdout"
            columns.append({"column": name, "before": None if hidden else before, "after": None if hidden else after})
    return {"id": new.id, "input": None if private else new.input_text, "columns": columns} if columns else None


def _match_alike(removed: Sequence[Case], added: Sequence[Case]) -> dict[str, Case]:
    """For each added case that is a removed one under another id or reworded, that removed case."""
    from rapidfuzz import fuzz, process

    same = {digest([case.input, case.choices]): case for case in removed}
    matches = {case.id: old for case in added if (old := same.pop(digest([case.input, case.choices]), None))}
    left = {key: case.input_text for key, case in same.items()}
    rest = [case for case in added if case.id not in matches]
    for case in rest if len(left) * len(rest) <= MOST_PAIRS_COMPARED else ():
        if best := process.extractOne(case.input_text, left, scorer=fuzz.ratio, score_cutoff=SAME_CASE_SIMILARITY):
            matches[case.id] = same[best[2]]
            del left[best[2]]
    return matches
