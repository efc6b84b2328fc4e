"""The team's own app, as a workload file names it."""

from collections.abc import Mapping, Sequence
from inspect import signature
from typing import Self

from evalkit.errors import EvalkitError
from evalkit.hashing import digest, short
from evalkit.models.app import App
from evalkit.models.base import Connection
from evalkit.models.named_code import NamedCode
from evalkit.types import Case, Json, Request
from evalkit.wording import did_you_mean

SOURCE_HASH = "source_hash"


class NamedApp(App):
    """Its source's hash is among its settings, so an edit is noticed even where the version was left as it was."""

    def __init__(self, code: NamedCode, options: Json) -> None:
        known = list(signature(App).parameters)[1:]
        for key in options.keys() - known:
            raise EvalkitError(f"The app {code.reference} has no setting '{key}'. {did_you_mean(key, known)}")
        self.code, self._options = code, options
        settings = options.get("settings") or {}
        if isinstance(settings, Mapping):
            settings = {**settings, SOURCE_HASH: short(digest([code.reference, code.source_hash]))}
        super().__init__(
            code,
            name=options.get("name") or code.reference,
            version=options.get("version"),
            settings=settings,
            timeout=options.get("timeout"),
        )

    def for_cases(self, cases: Sequence[Case]) -> Self:
        return type(self)(self.code.as_it_is_now(), self._options)

    def load_code(self) -> None:
        self.code.load("case")

    def connect(self, cases: Sequence[Case], requests: Sequence[Request]) -> Connection:
        self.load_code()
        return super().connect(cases, requests)
