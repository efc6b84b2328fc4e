"""Replies that exist already, in a column of the cases."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence

from evalkit.errors import EvalkitError
from evalkit.models.base import Completion, Connection, Responder, describe_outsider
from evalkit.placeholders import available_columns
from evalkit.schema import ResponderRecord
from evalkit.types import Case, Json, Reply, Request, as_text
from evalkit.wording import clip, did_you_mean

# What may stand around each kind of number in a spreadsheet, and what it scales the number by.
_UNITS: dict[str, dict[str, float]] = {
    "input_tokens": {"": 1},
    "output_tokens": {"": 1},
    "latency_s": {"": 1, "s": 1, "ms": 0.001},
    "cost_usd": {"": 1, "$": 1, "usd": 1},
}
_AMOUNT = re.compile(r"(\$?)\s*([\d.,]+(?:e[-+]?\d+)?)\s*([a-z$]*)")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?")


class Recorded(Responder):
    """Grade replies that you have already, such as a log or a vendor's spreadsheet. Nothing is called.

    `column` holds the replies; a blank cell is an empty reply. `name` and `version` say what made them.
    The other options each name a further column. What no column gives is recorded as unknown.

    Example:
        >>> ek.Recorded("bot reply", name="support bot", latency_s="seconds").name
        'support bot'
    """

    def __init__(
        self,
        column: str,
        *,
        name: str | None = None,
        version: str | None = None,
        model: str | None = None,
        date: str | None = None,
        input_tokens: str | None = None,
        output_tokens: str | None = None,
        latency_s: str | None = None,
        cost_usd: str | None = None,
    ) -> None:
        usage = {"input_tokens": input_tokens, "output_tokens": output_tokens}
        others = {"model": model, "date": date, **usage, "latency_s": latency_s, "cost_usd": cost_usd}
        self._columns = {"recorded": column, **{role: header for role, header in others.items() if header is not None}}
        for role, header in self._columns.items():
            if not isinstance(header, str) or not header.strip():
                option = "column" if role == "recorded" else role
                raise EvalkitError(f"Recorded's {option} must be the name of a column, not {header!r}.")
        self.name = str(name or column)
        self._version = None if version is None else str(version)

    def __repr__(self) -> str:
        shown = [repr(value) if key == "recorded" else f"{key}={value!r}" for key, value in self.file_entry().items()]
        return f"Recorded({', '.join(shown)})"

    def identity(self) -> Json:
        return self.file_entry()

    def reads(self, case: Case) -> dict[str, object]:
        return {role: case.get(header) for role, header in self._columns.items()}

    def describe(self) -> ResponderRecord:
        return describe_outsider(self, "recorded", self._version, {})

    def connect(self, cases: Sequence[Case], requests: Sequence[Request]) -> Connection:
        for header in self._columns.values():
            if cases and not any(case.column(header) for case in cases):
                hint = did_you_mean(header, available_columns(cases))
                raise EvalkitError(f"Recorded reads the column '{header}', but the cases have no such column. {hint}")
        for case in cases:
            self._completion(case)
        return _Reader(self._completion)

    def file_entry(self) -> Json:
        name = None if self.name == self._columns["recorded"] else self.name
        labels = {key: value for key, value in (("name", name), ("version", self._version)) if value}
        return {"recorded": self._columns["recorded"], **labels, **self._columns}

    def _completion(self, case: Case) -> Completion:
        texts = {role: as_text(value) for role, value in self.reads(case).items()}
        amounts = {role: self._amount(role, texts[role], case) for role in _UNITS if texts.get(role, "").strip()}
        tokens = {role: round(amount) for role, amount in amounts.items() if role.endswith("_tokens")}
        reply = Reply(
            texts["recorded"],
            input_tokens=tokens.get("input_tokens"),
            output_tokens=tokens.get("output_tokens"),
            cost_usd=amounts.get("cost_usd"),
        )
        served, made = texts.get("model") or None, texts.get("date") or None
        return Completion(reply, latency_s=amounts.get("latency_s"), served_model=served, time=made)

    def _amount(self, role: str, cell: str, case: Case) -> float:
        amount = _read_amount(cell, _UNITS[role])
        if amount is None or (role.endswith("_tokens") and not amount.is_integer()):
            raise EvalkitError(
                f"Case {case.id} has '{clip(cell)}' in the column '{self._columns[role]}', which can't be read as "
                f"{role}. Write a plain number there, or leave the cell blank if it is not known."
            )
        return amount


class _Reader(Connection):
    def __init__(self, read: Callable[[Case], Completion]) -> None:
        self._read = read

    async def call(self, request: Request, case: Case) -> Completion:
        return self._read(case)

    def highest_cost(self, request: Request) -> float:
        return 0.0


def _read_amount(cell: str, units: dict[str, float]) -> float | None:
    match = _AMOUNT.fullmatch(cell.strip().lower())
    unit = match[1] + match[3] if match else None
    if match is None or unit not in units:
        return None
    digits = match[2].replace(",", "" if _THOUSANDS.fullmatch(match[2]) else ".")
    try:
        amount = float(digits) * units[unit]
    except ValueError:
        return None
    return amount if math.isfinite(amount) else None
