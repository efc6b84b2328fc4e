"""What "good enough" means for a workload, written down before the results are seen."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from math import inf, isfinite
from numbers import Real
from typing import Any, cast

from evalkit.errors import EvalkitError
from evalkit.placeholders import known_names, resolved
from evalkit.scale import Scale
from evalkit.schema import CriterionSettings
from evalkit.types import Case, Json, as_text
from evalkit.wording import did_you_mean, listing, money

LIMITS = (
    "min_pass_rate",
    "must_pass",
    "max_failures",
    "max_failure_cost",
    "max_cost_per_pass",
    "max_latency_s",
    "max_error_rate",
    "min_rating",
)
DEFAULT_PERCENTILE = 95

_SHARES = ("min_pass_rate", "max_error_rate")
_AMOUNT = re.compile(r"[$€£¥]?\s*(\d+|[1-9]\d{0,2}(?:,\d{3})+)(\.\d+)?\s*[$€£¥]?")


@dataclass(frozen=True, kw_only=True, repr=False)
class Criterion:
    """One thing that a run must achieve. Give exactly one limit; `where` narrows it to a slice of the cases.

    - `min_pass_rate`, `max_error_rate`: a share from 0 to 1.
    - `min_rating`: the least mean rating, on the workload's scale.
    - `must_pass`: ids of cases that must pass on every attempt.
    - `max_failures`: how many cases may fail, as in `max_failures=0, where={"severity": "high"}`.
    - `max_failure_cost`: the most that failed cases may add up to in the cases' `column`.
    - `max_cost_per_pass`: dollars.
    - `max_latency_s`: seconds within which `percentile` percent of calls (95 unless given) must be answered.

    Example:
        >>> ek.Criterion(min_pass_rate=0.9, where={"language": ["de", "fr"]})
        Criterion(min_pass_rate=0.9, where={'language': ['de', 'fr']})
    """

    min_pass_rate: float | None = None
    must_pass: Sequence[str] | None = None
    max_failures: int | None = None
    max_failure_cost: float | None = None
    max_cost_per_pass: float | None = None
    max_latency_s: float | None = None
    max_error_rate: float | None = None
    min_rating: float | None = None
    column: str | None = None
    percentile: float | None = None
    where: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        limit = limit_of(self)
        value = getattr(self, limit)
        object.__setattr__(self, limit, _checked_ids(value) if limit == "must_pass" else _checked_number(limit, value))
        object.__setattr__(self, "where", _checked_where(self.where))
        if (limit == "max_failure_cost") != (self.column is not None) or not isinstance(self.column, str | None):
            raise EvalkitError(
                "max_failure_cost and column go together: the column says what each case's failure would cost, "
                "as in Criterion(max_failure_cost=500, column='refund')."
            )
        if self.percentile is not None and not (
            limit == "max_latency_s" and _is_number(self.percentile) and 1 <= self.percentile <= 100
        ):
            raise EvalkitError("percentile goes with max_latency_s, and runs from 1 to 100: 50 is the typical call.")
        if limit == "must_pass" and self.where:
            raise EvalkitError("must_pass names its cases by id. For a whole slice, use max_failures=0 with where.")

    def __repr__(self) -> str:
        return f"Criterion({', '.join(f'{name}={value!r}' for name, value in criterion_settings(self).items())})"


def limit_of(criterion: Criterion) -> str:
    """The name of the one limit that a criterion sets."""
    given = [name for name in LIMITS if getattr(criterion, name) is not None]
    if not given:
        raise EvalkitError(f"A criterion needs a limit: {listing(LIMITS, last='or')}.")
    if len(given) > 1:
        raise EvalkitError(f"A criterion sets one limit, but this has {listing(given)}. Make a criterion for each.")
    return given[0]


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and isfinite(value)


def _checked_number(limit: str, value: Any) -> float:
    if limit == "min_rating":
        if not _is_number(value):
            raise EvalkitError(f"A criterion's min_rating must be a number on the workload's scale, not {value!r}.")
    elif not _is_number(value) or not 0 <= value <= (1 if limit in _SHARES else inf):
        wanted = "a share from 0 to 1, such as 0.9 for 90%" if limit in _SHARES else "a number from 0 up"
        raise EvalkitError(f"A criterion's {limit} must be {wanted}, not {value!r}.")
    if limit == "max_failures" and value != int(value):
        raise EvalkitError(f"max_failures counts cases, so it can't be {value!r}. For a share, use min_pass_rate.")
    return int(value) if value == int(value) else float(value)


def _as_list(value: Any) -> list[Any]:
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str | Mapping) else [value]


def _checked_ids(value: Any) -> tuple[str, ...]:
    ids = _as_list(value)
    if not ids or not all(isinstance(case_id, str) or _is_number(case_id) for case_id in ids):
        raise EvalkitError(f"must_pass takes the ids of one or more cases, such as ['t1', 't7'], not {value!r}.")
    return tuple(dict.fromkeys(map(str, ids)))


def _checked_where(where: Any) -> Json | None:
    if where is None:
        return None
    if not isinstance(where, Mapping) or not all(isinstance(name, str) and _as_list(where[name]) for name in where):
        raise EvalkitError(f"where takes columns and their values, such as {{'language': 'de'}}, not {where!r}.")
    plain = {
        column: [value if isinstance(value, str | int | float | None) else str(value) for value in _as_list(wanted)]
        for column, wanted in where.items()
    }
    return {column: values if len(values) > 1 else values[0] for column, values in plain.items()} or None


def criterion_settings(criterion: Criterion) -> CriterionSettings:
    """A criterion as it stands in a workload file and in the record."""
    given = {field.name: getattr(criterion, field.name) for field in fields(criterion)}
    plain = {name: list(value) if name == "must_pass" else value for name, value in given.items() if value is not None}
    return cast(CriterionSettings, plain)


def criterion_from_settings(settings: Mapping[str, Any]) -> Criterion:
    if not isinstance(settings, Mapping):
        raise EvalkitError(f"Write each criterion with its limit, such as {{min_pass_rate: 0.9}}, not as {settings!r}.")
    known = [field.name for field in fields(Criterion)]
    for name in settings:
        if name not in known:
            raise EvalkitError(f"A criterion has no setting '{name}'. {did_you_mean(str(name), known)}")
    return Criterion(**settings)


def describe_criterion(criterion: Criterion) -> str:
    """A criterion in plain words, such as "At least 90% pass where language is de"."""
    limit = limit_of(criterion)
    value = getattr(criterion, limit)
    match limit:
        case "min_pass_rate":
            words = f"At least {value * 100:g}% pass"
        case "min_rating":
            words = f"The mean rating is at least {value:g}"
        case "must_pass":
            words = f"Case {value[0]} passes" if len(value) == 1 else f"Cases {listing(value, limit=6)} pass"
        case "max_failures":
            words = {0: "No case fails", 1: "At most 1 case fails"}.get(value, f"At most {value:,} cases fail")
        case "max_failure_cost":
            words = f"Failures add up to at most {value:,} in {criterion.column}"
        case "max_cost_per_pass":
            words = f"A pass costs at most {money(value)}"
        case "max_latency_s":
            words = f"{criterion.percentile or DEFAULT_PERCENTILE:g}% of calls are answered within {value:g} s"
        case _:
            words = f"At most {value * 100:g}% of calls end in an error"
    conditions = [
        f"{column} is {listing((as_text(value) or 'blank' for value in _as_list(wanted)), last='or')}"
        for column, wanted in (criterion.where or {}).items()
    ]
    return f"{words} where {listing(conditions)}" if conditions else words


def _folded(cell: Any) -> set[str]:
    """The values in a cell (a list, such as tags, has several), whatever their case, padding or type."""
    whole = (int(value) if isinstance(value, float) and value.is_integer() else value for value in _as_list(cell))
    return {as_text(value).strip().casefold() for value in whole} or {""}


def cases_covered(criterion: Criterion, cases: Iterable[Case]) -> list[Case]:
    """The cases that a criterion is about."""
    if criterion.must_pass:
        ids = set(criterion.must_pass)
        return [case for case in cases if case.id in ids]
    wanted = {column: _folded(values) for column, values in (criterion.where or {}).items()}
    return [case for case in cases if all(values & _folded(case.get(column)) for column, values in wanted.items())]


def failure_cost(case: Case, column: str) -> float | None:
    """What a case's failure would cost, or None where its cell is not an amount."""
    cell = case.get(column)
    if _is_number(cell):
        return float(cell) if cell >= 0 else None
    amount = _AMOUNT.fullmatch(as_text(cell).strip())
    return float(amount[1].replace(",", "") + (amount[2] or "")) if amount else None


def check_criteria(criteria: Iterable[Criterion], cases: Sequence[Case]) -> None:
    """Refuse, before any spend, a criterion that names a column, a value or a case that is not there."""
    for criterion in criteria:
        if not isinstance(criterion, Criterion):
            raise EvalkitError(f"Give criteria as a list such as [ek.Criterion(min_pass_rate=0.9)], not {criterion!r}.")
        problem = _unknown_name(criterion, cases) or _unusable_cases(criterion, cases)
        if problem:
            raise EvalkitError(f'The criterion "{describe_criterion(criterion)}" can\'t be checked: {problem}')


def check_rating_criteria(criteria: Iterable[Criterion], scale: Scale | None) -> None:
    for criterion in criteria:
        least = criterion.min_rating if isinstance(criterion, Criterion) else None
        if least is not None and not (scale and scale.holds(least)):
            fix = f"the scale runs from {scale}" if scale else "the workload has no scale. Choose one, such as 1 to 5"
            raise EvalkitError(f'The criterion "{describe_criterion(criterion)}" can\'t be checked: {fix}.')


def _unknown_name(criterion: Criterion, cases: Sequence[Case]) -> str | None:
    where = criterion.where or {}
    for column in [*where, *([] if criterion.column is None else [criterion.column])]:
        if resolved(cases, column) is None:
            return f"the cases have no column '{column}'. {did_you_mean(column, known_names(cases))}"
    for column, wanted in where.items():
        present = set().union(*(_folded(case.get(column)) for case in cases))
        if absent := sorted(_folded(wanted) - present):
            return f"no case has '{absent[0]}' in {column}. {did_you_mean(absent[0], sorted(present - {''}))}"
    ids = dict.fromkeys(case.id for case in cases) if criterion.must_pass else {}
    if absent := [case_id for case_id in criterion.must_pass or () if case_id not in ids]:
        return f"no case has the id {listing(absent, last='or', quote=True)}. {did_you_mean(absent[0], ids)}"
    return None


def _unusable_cases(criterion: Criterion, cases: Sequence[Case]) -> str | None:
    covered = cases_covered(criterion, cases)
    if not covered:
        return "no case fits all of its conditions. Remove one, or add such cases."
    column = criterion.column
    if column and (unread := [case.id for case in covered if failure_cost(case, column) is None]):
        return f"{column} holds no amount for {listing(unread, quote=True)}. Write a number such as 0, 25 or 1200.50."
    return None
