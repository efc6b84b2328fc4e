"""Choosing cases, and keeping a record of how."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from evalkit.cases.caseset import CaseSet, is_holdout, stratum_of
from evalkit.cases.duplicates import asked
from evalkit.cases.formats.records import plain
from evalkit.cases.formats.table import numbered
from evalkit.cases.loading import selection_path
from evalkit.cases.snapshots import keep_cases
from evalkit.errors import EvalkitError
from evalkit.hashing import digest, short
from evalkit.placeholders import is_nested, known_names
from evalkit.schema import SampleStep, SelectionRecord, SkippedRows, StrataMix, TaskSetRecord
from evalkit.types import Case, as_text
from evalkit.wording import count, did_you_mean, listing, percent

ABOUT = {"source": "Source", "period": "Period", "labelled_by": "Labelled by", "filter": "Filter"}
MAX_STRATA = 1_000
NOTABLE_SHIFT = 0.1
"""The share of cases that would have to change slice for the mix to match the source's."""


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
    marked = CaseSet(split, origin, None if cases.whole is cases else cases.whole)
    keep_cases(marked)
    return marked


def with_about(cases: CaseSet, about: object) -> CaseSet:
    """Add what only the user knows about where the cases came from."""
    if not isinstance(about, Mapping):
        raise EvalkitError('about= says where the cases came from, as in about={"period": "March 2026"}.')
    for key in about:
        if key not in ABOUT:
            raise EvalkitError(f"about= has no entry called '{key}'. {did_you_mean(str(key), ABOUT)}")
    selection = cases.origin.selection
    told = selection.get("about", {}) | {key: as_text(plain(value)) for key, value in about.items()}
    origin = replace(cases.origin, selection=selection | {"about": told})
    return CaseSet(cases, origin, None if cases.whole is cases else cases.whole)


def selection_warnings(task_set: TaskSetRecord) -> list[str]:
    """Why a score on these cases may not hold for their source."""
    selection = task_set.get("selection") or {}
    warnings = _mix_warnings(selection["mix"]) if selection.get("mix") else []
    if skipped := selection.get("skipped"):
        warnings.append(f"{_skipped_sentence(skipped)} They may differ from the rest.")
    for step in selection.get("samples", ()):
        if step.get("method") == "streamed" and (step.get("from") or float("inf")) > step["buffer"]:
            warnings.append(
                f"These cases were drawn from about the first {step['buffer']:,} rows streamed. "
                "If the data set is longer and sorted, they are not typical of it."
            )
        if step.get("method") == "disagreement":
            warnings.append(
                "These cases were chosen for being hard: two runs differed on them. Expect better on others."
            )
        if step.get("method") == "rows":
            warnings.append(
                f"These are {step['n']:,} of {count(step['from'] or 0, 'row')} taken by position, not at random."
            )
    return warnings


def selection_sentences(selection: SelectionRecord) -> list[str]:
    """How the cases were chosen, in words."""
    sentences = [f"{ABOUT.get(key, key)}: {value}." for key, value in selection.get("about", {}).items()]
    if "hub" in selection and (commit := selection["hub"].get("commit")):
        sentences.append(f"Hub commit {short(commit)}.")
    if skipped := selection.get("skipped"):
        sentences.append(_skipped_sentence(skipped))
    steps = [("Drew", step) for step in selection.get("samples", ())]
    if split := selection.get("holdout"):
        steps.insert(split.get("after_samples", 0), ("Held out", split))
    for verb, step in steps:
        words = [f"{verb} {step['n']:,}" + (f" of {step['from']:,}" if step.get("from") else " cases")]
        if where := step.get("where"):
            words.append(f"where {listing(f'{column} is {_either(value)}' for column, value in where.items())}")
        slices = listing(step.get("by", ()))
        how = {
            "rows": "by position",
            "disagreement": "from those on which two runs differed",
            "equal": f"equally from each {slices}",
            "stratified": f"in proportion by {slices}",
        }
        words.append(how.get(step["method"], "at random"))
        sentences.append(" ".join(words) + (f" (seed {step['seed']})." if "seed" in step else "."))
    return sentences


def _skipped_sentence(skipped: SkippedRows) -> str:
    where = numbered(skipped["unit"], skipped["numbers"])
    return f"Left out {skipped['count']:,} that could not be read ({where}), and kept {skipped['kept']:,}."


def outgrown_notes(cases: CaseSet) -> list[str]:
    """A saved sample's file may since have been edited, or replaced by another export."""
    origin = cases.origin
    steps = origin.selection.get("samples")
    if origin.path is None or not steps or steps[-1]["n"] == len(cases):
        return []
    return [
        f"The file has changed since that sample was taken, and now holds {count(len(cases), 'case')}. If they are "
        f"other cases altogether, delete {selection_path(origin.path).name}."
    ]


def _either(wanted: Any) -> str:
    return listing((as_text(item) or "blank" for item in (wanted if isinstance(wanted, list) else [wanted])), last="or")


def _mix_warnings(mix: StrataMix) -> list[str]:
    source, here = mix["source"], mix["cases"]
    if not sum(here.values()) or not sum(source.values()):
        return []
    shares = {
        name: (here.get(name, 0) / sum(here.values()), source.get(name, 0) / sum(source.values()))
        for name in {**source, **here}
    }
    if sum(abs(ours - theirs) for ours, theirs in shares.values()) / 2 < NOTABLE_SHIFT:
        return []
    name = max(shares, key=lambda name: abs(shares[name][0] - shares[name][1]))
    return [
        f"The mix of {listing(mix['by'])} differs from the source's: '{name}' is {percent(shares[name][0])} of these "
        f"cases but {percent(shares[name][1])} of the source. Read the score by slice, not overall."
    ]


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
            raise EvalkitError(f"No case has {_either(absent)} in '{name}'. {did_you_mean(absent[0], present)}")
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
    if type(seed) is not int:
        raise EvalkitError(f"The seed must be a whole number, not {seed!r}.")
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
