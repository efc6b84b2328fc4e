"""Comparing the figures that evidence states with those that its data gives.

Within one build they must be equal. Another build may word things otherwise and work out more or fewer figures, so
there only what it stated counts, and of that only numbers, truth values and the words under `_DATA_WORDS`.
"""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from evalkit.evidence.verify.display import quoted_apart
from evalkit.evidence.verify.findings import Findings
from evalkit.types import as_text
from evalkit.wording import clip, listing

_DATA_WORDS = frozenset({"id", "export", "status", "winner"})
"""The keys whose text is an id or a verdict from a fixed set."""
_LABELS = ("column", "slice", "field")
"""The keys that say what a table's line is about. Lines are paired by these, whatever their order."""
_LONGEST = 80


class _Mismatch(NamedTuple):
    path: str
    stated: object
    fresh: object
    comparable: bool = True
    """False for a figure of another build that this one does not work out."""


def compare_figures(where: str, stated: object, fresh: object, *, same_build: bool = True) -> Findings:
    findings, found = Findings(), list(_mismatches(stated, fresh, "", same_build))
    faults = [
        f"{where} gives {path} as {_shown(was, now)}, but the evidence gives {_shown(now, was)}."
        for path, was, now, comparable in found
        if comparable
    ]
    findings.name_first(faults, "value")
    if unknown := [clip(mismatch.path, 60) for mismatch in found if not mismatch.comparable]:
        names = listing(unknown, limit=3)
        findings.trust("figures", f"{where} gives {names}, which this version does not work out.")
    return findings


def _mismatches(stated: object, fresh: object, path: str, same_build: bool) -> Iterator[_Mismatch]:
    stated, fresh = _by_label(stated), _by_label(fresh)
    if isinstance(stated, Mapping) and isinstance(fresh, Mapping):
        for key in {**fresh, **stated} if same_build else stated:
            was, now, place = stated.get(key), fresh.get(key), f"{path}.{key}".lstrip(".")
            says_nothing = was == [] or (key not in _DATA_WORDS and _is_prose(was) and _is_prose(now))
            if says_nothing and not same_build:
                continue
            if same_build or key in fresh:
                yield from _mismatches(was, now, place, same_build)
            else:
                yield _Mismatch(place, was, None, comparable=False)
    elif isinstance(stated, list) and isinstance(fresh, list | tuple) and len(stated) == len(fresh):
        for place_in_list, (was, now) in enumerate(zip(stated, fresh, strict=True)):
            yield from _mismatches(was, now, f"{path}[{place_in_list}]", same_build)
    elif isinstance(stated, int | float) and isinstance(fresh, int | float):
        if not math.isclose(stated, fresh, rel_tol=1e-9, abs_tol=1e-12):  # Processors round differently.
            yield _Mismatch(path, stated, fresh)
    elif stated != fresh:
        # Another build may list more or fewer things, and then there is no telling which is which.
        both_tables = all(isinstance(side, list | Mapping) for side in (stated, fresh))
        yield _Mismatch(path, stated, fresh, same_build or not both_tables)


def _by_label(value: object) -> object:
    if not (isinstance(value, list) and value and all(isinstance(line, Mapping) for line in value)):
        return value
    labelled = {": ".join(as_text(line[key]) for key in _LABELS if key in line): line for line in value}
    return labelled if "" not in labelled and len(labelled) == len(value) else value


def _is_prose(value: object) -> bool:
    """Any number of sentences, or none."""
    return all(isinstance(part, str | None) for part in (value if isinstance(value, list | tuple) else [value]))


def _shown(value: object, other: object) -> str:
    """With the digits, or from the place in a long text, that it takes to tell it from the other."""
    if isinstance(value, float) and not value.is_integer():
        rival = other if isinstance(other, int | float) else math.nan
        digits = next((n for n in range(3, 12) if f"{value:.{n}g}" != f"{rival:.{n}g}"), 12)
        return f"{value:,.{digits + len(str(int(abs(value)))) - 1}g}"
    if isinstance(value, str) and isinstance(other, str) and max(len(value), len(other)) > _LONGEST:
        return quoted_apart(value, other)[0]
    return "nothing" if value is None else clip(as_text(value), _LONGEST)
