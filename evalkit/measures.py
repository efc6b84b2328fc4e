"""A cost, a time or a count: as a spreadsheet may have written it, and added up."""

import math
import re
from collections.abc import Mapping, Sequence

# What may stand around each kind of number, and what it scales the number by.
COUNT: Mapping[str, float] = {"": 1}
SECONDS: Mapping[str, float] = {"": 1, "s": 1, "ms": 0.001}
DOLLARS: Mapping[str, float] = {"": 1, "$": 1, "usd": 1}

_AMOUNT = re.compile(r"(\$?)\s*([\d.,]+(?:e[-+]?\d+)?)\s*([a-z$]*)")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?")


def read_measure(cell: str, units: Mapping[str, float]) -> float | None:
    match = _AMOUNT.fullmatch(cell.strip().lower())
    unit = match[1] + match[3] if match else ""
    if match is None or unit not in units:
        return None
    digits = match[2].replace(",", "" if _THOUSANDS.fullmatch(match[2]) else ".")
    try:
        amount = float(digits) * units[unit]
    except ValueError:
        return None
    return amount if math.isfinite(amount) else None


def total_of(amounts: Sequence[float | None]) -> float | None:
    """None unless there are some and all are known, since a sum with a part missing would be too low."""
    known = [amount for amount in amounts if amount is not None]
    return math.fsum(known) if known and len(known) == len(amounts) else None


def total_count(counts: Sequence[int | None]) -> int | None:
    total = total_of(counts)
    return None if total is None else round(total)
