"""The team's own app, as a workload file names it."""

from collections.abc import Sequence
from inspect import signature
from typing import Self

from evalkit.errors import EvalkitError
from evalkit.hashing import digest, short
from evalkit.models.app import App
from evalkit.models.base import Connection
from evalkit.models.named_code import NamedCode
from evalkit.types import Case, Json, Request
from evalkit.wording import did_you_mean


class NamedApp(App):
    """Its source's hash is part of its identity, so an edit is noticed even where the version was left as it was."""

    def __init__(self, code: NamedCode, options: Json) -> None:
        known = list(signature(App).parameters)[1:]
        for key in options.keys() - known:
            raise EvalkitError(f"The app {code.reference} has no setting '{key}'. {did_you_mean(key, known)}")
        self.code, self._options = code, options
        named: Json = {**options, "name": options.get("name") or code.reference}
        super().__init__(code, **named)

    def file_entry(self) -> Json:
        return super().file_entry() | {"source_hash": short(digest([self.code.reference, self.code.source_hash]))}

    def for_cases(self, cases: Sequence[Case]) -> Self:
        return type(self)(self.code.as_it_is_now(), self._options)

    def load_code(self) -> None:
        self.code.load("case")

    def connect(self, cases: Sequence[Case], requests: Sequence[Request]) -> Connection:
        self.load_code()
        return super().connect(cases, requests)
