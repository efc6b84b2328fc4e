"""A list of objects as one answer: each expected object is paired with one that the reply gives."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace

from evalkit.graders.builtin import f1, reading, with_doubt
from evalkit.graders.field_types import EITHER_WAY, IN_ANOTHER_FORM, SCHEMA_PART, Comparer
from evalkit.graders.reading.layout import RIVALS
from evalkit.graders.reading.objects import object_lists, stands_apart
from evalkit.graders.reading.plain import unwrapped
from evalkit.types import Grade, Json, as_text
from evalkit.wording import clip, count, listing

_EMPTY_LIST = re.compile(r"^[ \t]{0,9}\[\s{0,9}\][ \t\r]{0,9}$", re.MULTILINE)


def grade_list(text: str, wanted: list[Json], comparer: Comparer, misfit: Callable[[Json], str | None] | None) -> Grade:
    """`misfit` says how one object breaks the schema, if there is one."""
    keys = dict.fromkeys(key for one in wanted for key in one)
    runs = [(span, None if items is None else _items_of(items, keys)) for span, items in object_lists(text)]
    runs = [run for run in runs if run[1] is None or not run[1] or any(keys.keys() & one for one in run[1])] or runs
    runs = [run for run in runs if stands_apart(text, run[0])] or runs
    if not runs and (empty := _EMPTY_LIST.search(text)):
        runs = [(empty.span(), [])]
    span, got = runs[-1] if runs else (None, None)
    if span is None or got is None:
        reason = "The list of objects is not valid JSON, or is never closed." if runs else "The reply has no JSON list."
        return Grade(
            False, cause="no_answer", reason=reason, parts=dict.fromkeys(keys, False), detail=reading(span=span)
        )
    grade = _graded(got, wanted, comparer, misfit)
    whole = unwrapped(text)
    stricter = (
        grade.passed and not text[whole[0] : span[0]].strip("[ \r\n") and not text[span[1] : whole[1]].strip("] \r\n")
    )
    looser = grade.passed or _graded(got, wanted, replace(comparer, loose=True), misfit).passed
    grade = replace(grade, detail=reading(span=span, stricter=bool(stricter), looser=bool(looser), firm=True))
    others = [items for _, items in runs[:-1] if items is not None]
    together = [[one for items in (*others, got) for one in items]] if others and not grade.passed else []
    if any(_graded(items, wanted, comparer, misfit).passed != grade.passed for items in (*others, *together)):
        return with_doubt(grade, RIVALS)
    flips = _graded(got, wanted, replace(comparer, in_doubt=not grade.passed), misfit).passed != grade.passed
    return with_doubt(grade, EITHER_WAY if flips else IN_ANOTHER_FORM if looser and not grade.passed else "")


def _items_of(objects: list[Json], keys: Collection[str]) -> list[Json]:
    """The objects themselves, or the list that a single one wraps, as in {"items": […]}."""
    if len(objects) != 1 or any(key in objects[0] for key in keys):
        return objects
    lists = [value for value in objects[0].values() if isinstance(value, list)]
    lists = [items for items in lists if all(isinstance(item, dict) for item in items)]
    return max(lists, key=len) if lists else objects


def _graded(
    got: list[Json], wanted: list[Json], comparer: Comparer, misfit: Callable[[Json], str | None] | None
) -> Grade:
    paired = _paired(got, wanted, comparer)
    parts: dict[str, bool] = {}
    for one, (_, fields) in zip(wanted, paired, strict=True):
        parts |= {key: parts.get(key, True) and fields.get(key, False) for key in one}
    right = {place for place, fields in paired if place is not None and all(fields.values())}
    missing = [one for one, (place, _) in zip(wanted, paired, strict=True) if place not in right]
    extra = [one for place, one in enumerate(got) if place not in right]
    faults = [
        f"{fault}: {_shown(objects)}" for fault, objects in (("missing", missing), ("not expected", extra)) if objects
    ]
    if misfit:
        misfits = {place: fault for place, one in enumerate(got) if (fault := misfit(one))}
        parts[SCHEMA_PART] = not misfits
        faults += [*misfits.values()][:1]
        right -= misfits.keys()
    reason = f"Read {count(len(got), 'object')}" + (f"; {'; '.join(faults)}." if faults else ", as expected.")
    return Grade(not faults, score=f1(len(right), len(got), len(wanted)), answer=got, reason=reason, parts=parts)


def _paired(got: list[Json], wanted: list[Json], comparer: Comparer) -> list[tuple[int | None, dict[str, bool]]]:
    """For each expected object: the place of its partner, and which fields agree. Whole matches count for most."""
    pairs: list[tuple[int | None, dict[str, bool]]] = [(None, {}) for _ in wanted]
    if got and wanted:
        from scipy.optimize import linear_sum_assignment

        fields = [[comparer.parts(one, other) for one in got] for other in wanted]
        whole = sum(map(len, wanted)) + 1
        weights = [[whole * all(parts.values()) + sum(parts.values()) for parts in row] for row in fields]
        for row, column in zip(*linear_sum_assignment(weights, maximize=True), strict=True):
            pairs[row] = int(column), fields[row][column]
    return pairs


def _shown(objects: list[Json]) -> str:
    return listing((clip(as_text(one), 60) for one in objects), limit=3)
