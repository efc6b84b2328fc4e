"""Replies that exist already, in a column of the cases."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import copy
from typing import Self

from evalkit import log_columns
from evalkit.dialects import transcript_of
from evalkit.errors import EvalkitError
from evalkit.measures import COUNT, DOLLARS, SECONDS, read_measure
from evalkit.models.base import CallFailure, Completion, Connection, Responder, describe_outsider
from evalkit.models.logged_reply import cell_of, has_cell, logged_calls, reply_column, reply_text, shows_calls
from evalkit.placeholders import known_names
from evalkit.schema import ResponderRecord
from evalkit.types import Case, Json, Reply, Request, as_text, fold_header
from evalkit.wording import clip, did_you_mean

_UNITS = {"input_tokens": COUNT, "output_tokens": COUNT, "latency_s": SECONDS, "cost_usd": DOLLARS}
_LOGGED = {
    "model": log_columns.MODEL,
    "date": log_columns.TIME,
    "input_tokens": log_columns.INPUT_TOKENS,
    "output_tokens": log_columns.OUTPUT_TOKENS,
    "latency_s": log_columns.SECONDS,
    "cost_usd": log_columns.COST,
    "finish_reason": log_columns.FINISH,
    "error": log_columns.ERROR,
}


class Recorded(Responder):
    """Grade replies that you have already, such as a log or a vendor's spreadsheet. Nothing is called.

    `column` holds the replies; a blank cell is an empty reply. `name` and `version` say what made them.
    The other options each name a further column. What no column gives is recorded as unknown. With a log's
    `last reply`, its tool calls, model, time, tokens, cost and errors are picked up unasked.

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
        self._calls_are_logged = False

    def __repr__(self) -> str:
        shown = [repr(value) if key == "recorded" else f"{key}={value!r}" for key, value in self.file_entry().items()]
        return f"Recorded({', '.join(shown)})"

    def identity(self) -> Json:
        return self.file_entry()

    def for_cases(self, cases: Sequence[Case]) -> Self:
        """No call in a log that records them means that none was made. In any other, it is unknown."""
        knowing = copy(self)
        vars(knowing).update(_calls_are_logged=any(shows_calls(case, self._columns["recorded"]) for case in cases))
        return knowing

    def reads(self, case: Case) -> dict[str, object]:
        header = self._columns["recorded"]
        found = {role: cell_of(case, column) for role, column in self._headers(case).items()}
        calls = logged_calls(case, header, found["recorded"])
        if (text := reply_text(header, found["recorded"])) != as_text(found["recorded"]):
            found["recorded"] = text
        return found | {"tool_calls": calls or []} if calls is not None or self._calls_are_logged else found

    def _headers(self, case: Case) -> dict[str, str]:
        if fold_header(reply_column(case, self._columns["recorded"])) != log_columns.LAST_REPLY:
            return self._columns
        return {role: header for role, header in _LOGGED.items() if case.column(header)} | self._columns

    def describe(self) -> ResponderRecord:
        return describe_outsider(self, "recorded", self._version, {})

    def connect(self, cases: Sequence[Case], requests: Sequence[Request]) -> Connection:
        for header in self._columns.values():
            if cases and not any(has_cell(case, header) for case in cases):
                hint = did_you_mean(header, known_names(cases))
                raise EvalkitError(f"Recorded reads the column '{header}', but the cases have no such column. {hint}")
        checked = {}
        for case in cases:
            with suppress(CallFailure):
                checked[case.id] = self._completion(case)
        return _Reader(lambda case: checked.pop(case.id, None) or self._completion(case))

    def file_entry(self) -> Json:
        name = None if self.name == self._columns["recorded"] else self.name
        labels = {key: value for key, value in (("name", name), ("version", self._version)) if value}
        return {"recorded": self._columns["recorded"], **labels, **self._columns}

    def _completion(self, case: Case) -> Completion:
        found = self.reads(case)
        texts = {role: as_text(value) for role, value in found.items()}
        if texts.get("error") and not texts["recorded"]:
            raise CallFailure("app", f"The log has an error in place of a reply: {texts['error']}")
        calls = listed if isinstance(listed := found.get("tool_calls"), list) else None
        closing = [{"role": "assistant", "content": texts["recorded"]}] if texts["recorded"] else []
        amounts = {role: self._amount(role, texts[role], case) for role in _UNITS if texts.get(role, "").strip()}
        tokens = {role: round(amount) for role, amount in amounts.items() if role.endswith("_tokens")}
        reply = Reply(
            texts["recorded"],
            tool_calls=calls,
            messages=[*transcript_of(calls), *closing] if calls else None,
            finish_reason=texts.get("finish_reason") or None,
            input_tokens=tokens.get("input_tokens"),
            output_tokens=tokens.get("output_tokens"),
            cost_usd=amounts.get("cost_usd"),
        )
        served, made = texts.get("model") or None, texts.get("date") or None
        return Completion(reply, latency_s=amounts.get("latency_s"), served_model=served, time=made)

    def _amount(self, role: str, cell: str, case: Case) -> float:
        amount = read_measure(cell, _UNITS[role])
        if amount is None or (role.endswith("_tokens") and not amount.is_integer()):
            header = self._headers(case)[role]
            raise EvalkitError(
                f"Case {case.id} has '{clip(cell)}' in the column '{header}', which can't be read as "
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
