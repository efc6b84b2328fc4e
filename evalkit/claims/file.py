"""A claim's YAML file, whose keys are the names of `Claim`'s arguments."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ruamel.yaml.comments import CommentedMap

from evalkit.claims.statement import Statement, refuse_unknown
from evalkit.errors import EvalkitError
from evalkit.files import write_atomically
from evalkit.types import Json
from evalkit.workload.file import new_yaml, parse_document, plain_values, read_text


@dataclass(frozen=True)
class ClaimFile:
    path: Path

    def values(self) -> Json:
        return self._values(self._document())

    def statement(self) -> Statement:
        values = self.values()
        with self._named():
            return Statement(**values)

    def update(self, key: str, value: object) -> None:
        """Set a key, or remove it with None. Comments are kept, and a file that is not a claim is left alone."""
        document = self._document()
        self._values(document)
        if value is None:
            document.pop(key, None)
        else:
            document[key] = value
        document.fa.set_block_style()
        written = io.StringIO()
        new_yaml().dump(document, written)
        write_atomically(self.path, written.getvalue().encode("utf-8", "backslashreplace"))

    def _document(self) -> CommentedMap:
        return parse_document(read_text(self.path) if self.path.exists() else "", self.path)

    def _values(self, document: CommentedMap) -> Json:
        values = plain_values(document, self.path)
        with self._named():
            refuse_unknown(values)
        return {name: value for name, value in values.items() if value is not None}

    @contextmanager
    def _named(self) -> Iterator[None]:
        try:
            yield
        except EvalkitError as error:
            raise EvalkitError(f"In {self.path.name}: {error}") from None
