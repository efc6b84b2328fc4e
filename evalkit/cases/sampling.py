"""Choosing cases, and keeping a record of how."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from evalkit.arguments import checked_seed
from evalkit.cases.caseset import CaseSet, is_holdout, stratum_of
from evalkit.cases.duplicates import asked
from evalkit.cases.formats.records import plain
from evalkit.cases.selection import either
from evalkit.cases.snapshots import keep_cases
from evalkit.errors import EvalkitError
from evalkit.hashing import digest
from evalkit.placeholders import is_nested, known_names
from evalkit.schema import SampleStep
from evalkit.types import Case, as_text
from evalkit.wording import count, did_you_mean, listing

MAX_STRATA = 1_000


def sample(
    cases: CaseSet,
    n: int,
    *,
    by: str | Sequence[str] | None = None,
    seed: int = 0,
    where: Mapping[str, Any] | None = None,
    equal: bool = False,
) -> CaseSet:
    """Holdout cases are never drawn."""
    if equal and not by:
        raise EvalkitError("An equal sample takes as many cases from each slice, so it needs a column to go by.")
    pool = _matching(cases, [case for case in cases if not is_holdout(case)], where or {})
    chosen, step = _draw(cases, pool, n, by=by, seed=seed, salt="sample", equal=equal)
    if where:
        step["where"] = plain(where)
    return cases.narrowed((case for case in cases if case.id in chosen), step)


def hold_out(cases: CaseSet, size: float, *, by: str | Sequence[str] | None = None, seed: int = 0) -> CaseSet:
    """Cases that share a group go to one side together, or the open ones would give the others away."""
    leaders: dict[str, Case] = {}
    for case in sorted(cases, key=lambda case: case.id):
        leaders.setdefault(_unit(case), case)
    n = max(1, round(size * len(leaders))) if isinstance(size, float) and 0 < size < 1 else size
    if type(n) is not int or not 0 < n < len(leaders):
        raise EvalkitError(
            f"Can't hold out {size!r} of {count(len(leaders), 'separate case')}. Give a share such as 0.25, or a "
            "number that leaves some to work with."
        )
    chosen, step = _draw(cases, list(leaders.values()), n, by=by, seed=seed, salt="holdout", equal=False)
    split = [replace(case, fields=case.fields | {"holdout": leaders[_unit(case)].id in chosen}) for case in cases]
    if any(map(is_holdout, cases)):
        # A cell that splits a file and saves it must be safe to run again.
        if list(map(is_holdout, split)) == list(map(is_holdout, cases)):
            return cases
        raise EvalkitError("Some of these cases are held out already. Clear their holdout column to split them again.")
    if earlier := cases.origin.selection.get("samples"):
        step["after_samples"] = len(earlier)
    origin = replace(cases.origin, selection=cases.origin.selection | {"holdout": step})
    marked = cases.revised(split, origin)
    keep_cases(marked)
    return marked


def _unit(case: Case) -> str:
    group = case.in_role("group")
    return digest(list(asked(case, ())) if group is None else as_text(group))


def _column(cases: CaseSet, name: object) -> str:
    found = next((column for case in cases if (column := case.column(str(name))) in cases.columns), None)
    if found is None and not is_nested(cases, str(name)):
        raise EvalkitError(f"The cases have no column '{name}'. {did_you_mean(str(name), known_names(cases))}")
    return found or str(name)


def _matching(cases: CaseSet, pool: list[Case], where: Mapping[str, Any]) -> list[Case]:
    if not isinstance(where, Mapping):
        raise EvalkitError('where= gives the value that each column must have, as in where={"language": "en"}.')

    def texts(value: Any) -> set[str]:
        return {as_text(item).strip().casefold() for item in (value if isinstance(value, list) else [value])}

    for name, wanted in where.items():
        column, accepted = _column(cases, name), texts(plain(wanted))
        present = sorted({text for case in cases for text in texts(case.get(column))})
        # One misspelt value among several would leave its slice out unnoticed.
        if absent := sorted(accepted.difference(present)):
            raise EvalkitError(f"No case has {either(absent)} in '{name}'. {did_you_mean(absent[0], present)}")
        pool = [case for case in pool if texts(case.get(column)) & accepted]
    if where and not pool:
        raise EvalkitError("No case that can be drawn has all the values asked for. Leave one of them out.")
    return pool


def _draw(
    cases: CaseSet, pool: list[Case], n: int, *, by: str | Sequence[str] | None, seed: int, salt: str, equal: bool
) -> tuple[set[str], SampleStep]:
    """The chosen ids, and the step for the record."""
    if type(n) is not int or not 0 < n <= len(pool):
        raise EvalkitError(f"Can't draw {n!r} from {count(len(pool), 'case')}. Give a whole number, from 1 up to that.")
    seed = checked_seed(seed)
    columns = [_column(cases, name) for name in (by if isinstance(by, list | tuple) else [by] if by else [])]
    strata: dict[str, list[str]] = {}
    # Ranking by a hash, not by position, draws the same cases however the rows are ordered.
    for case in sorted(pool, key=lambda case: digest([salt, seed, case.id])):
        strata.setdefault(stratum_of(case, columns), []).append(case.id)
    if len(strata) > MAX_STRATA:
        raise EvalkitError(f"{listing(columns, quote=True)} has {len(strata):,} values. Sample by a column with fewer.")
    sizes = {name: len(ids) for name, ids in strata.items()}
    quotas = _allocate(sizes, n, equal)
    step: SampleStep = {
        "method": "equal" if equal else "stratified" if columns else "random",
        "n": n,
        "from": len(pool),
        "seed": seed,
    }
    if columns:
        step |= {
            "by": columns,
            "strata": {name: {"source": sizes[name], "chosen": quotas[name]} for name in sorted(sizes)},
        }
    return {case_id for name, ids in strata.items() for case_id in ids[: quotas[name]]}, step


def _allocate(sizes: Mapping[str, int], n: int, equal: bool) -> Counter[str]:
    """In proportion by largest remainder, or equally; either way at least one each, where there are enough."""
    total = sum(sizes.values())
    due = {name: n / len(sizes) if equal else n * size / total for name, size in sizes.items()}
    least = int(n >= len(sizes))
    quotas = Counter({name: min(size, max(least, int(due[name]))) for name, size in sizes.items()})
    while excess := quotas.total() - n:
        movable = [name for name in sizes if (quotas[name] > least if excess > 0 else quotas[name] < sizes[name])]
        name = (min if excess > 0 else max)(movable, key=lambda name: due[name] - quotas[name])
        quotas[name] -= 1 if excess > 0 else -1
    return quotas
