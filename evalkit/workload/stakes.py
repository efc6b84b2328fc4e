"""What is at stake in production: how many cases come a month, and what a failure costs."""

from collections.abc import Sequence
from decimal import Decimal
from math import isfinite
from numbers import Real

from evalkit.errors import EvalkitError
from evalkit.measures import COUNT, DOLLARS, read_measure
from evalkit.placeholders import known_names, resolved
from evalkit.schema import Stakes
from evalkit.types import Case
from evalkit.wording import clip, did_you_mean, listing

_MOST = 1e15


def checked_stakes(volume: object, failure_cost: object) -> Stakes:
    """Either may be None. Text that reads as an amount is one, and any other names a column."""
    stakes = Stakes()
    if volume is not None:
        cases = read_measure(volume, COUNT) if isinstance(volume, str) else _amount(volume)
        if cases is None or not 1 <= cases < _MOST:
            raise EvalkitError(f"The volume is the number of cases a month, such as 20000, not {clip(repr(volume))}.")
        stakes["volume"] = cases
    if failure_cost is not None:
        dollars = _amount(failure_cost)
        column = failure_cost.strip() if isinstance(failure_cost, str) else ""
        if dollars is None and not any(map(str.isalpha, column)):
            raise EvalkitError(
                "The cost of a failure is in dollars, such as 25, or the name of a column that holds each case's, "
                f"not {clip(repr(failure_cost))}."
            )
        stakes["failure_cost"] = column if dollars is None else dollars
    return stakes


def stake_of(case: Case, failure_cost: float | str) -> float | None:
    """In dollars. None where the case's cell holds no such amount: a blank is unknown, not free."""
    return _amount(case.get(failure_cost)) if isinstance(failure_cost, str) else failure_cost


def check_stakes(stakes: Stakes, cases: Sequence[Case]) -> None:
    """Refuse a column that is not there, or that lacks an amount for some case."""
    column = stakes.get("failure_cost")
    if not isinstance(column, str):
        return
    if resolved(cases, column) is None:
        raise EvalkitError(
            f"The cost of a failure is a number of dollars or a column, and the cases have no column '{column}'. "
            f"{did_you_mean(column, known_names(cases))}"
        )
    if unread := [case.id for case in cases if stake_of(case, column) is None]:
        raise EvalkitError(
            f"The column '{column}' gives the cost of a failure, but holds no amount in dollars for "
            f"{listing(unread, limit=6, quote=True)}. Write a number such as 25 or $1,200, or 0 if it costs nothing."
        )


def _amount(value: object) -> float | None:
    if isinstance(value, str):
        value = read_measure(value, DOLLARS)
    if not isinstance(value, Real | Decimal) or isinstance(value, bool):
        return None
    amount = float(value)
    return amount if isfinite(amount) and 0 <= amount < _MOST else None
