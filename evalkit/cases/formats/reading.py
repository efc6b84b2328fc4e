"""Any supported file as a table. Its contents decide the format where its name misleads."""

from __future__ import annotations

import gzip
import io
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Literal, TypeAlias

from evalkit.cases.formats import delimited, documents, records
from evalkit.cases.formats.limits import MAX_FILE_BYTES, check_bytes
from evalkit.cases.formats.table import Change, HeaderScore, Table, no_known_headers
from evalkit.errors import EvalkitError
from evalkit.files import explained, shown_path

Format: TypeAlias = Literal["delimited", "xlsx", "old sheet", "json", "yaml", "parquet", "gzip"]

_TEXT_FORMATS: dict[str, Format] = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".psv"), "delimited"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    **dict.fromkeys((".yaml", ".yml"), "yaml"),
}
_SUPPORTED = "Save the cases as CSV, TSV, xlsx, xls, ods, JSON, JSON Lines, YAML or Parquet."


@dataclass(frozen=True)
class Reader:
    """How to read a file. `score` recognises the header row; `sheet` and `encoding` are the user's choices."""

    score: HeaderScore = no_known_headers
    sheet: str | int | None = None
    encoding: str | None = None

    def read(self, content: bytes, name: str) -> Table:
        return self.read_partly(content, name).whole()

    def read_partly(self, content: bytes, name: str) -> Table:
        """The rows that can't be read are left to the caller, in `bad`."""
        check_bytes(name, len(content))
        kind = format_of(content, name)
        list_name = None if self.sheet is None else str(self.sheet)
        if kind == "gzip":
            return self.read_partly(_unzipped(content, name), name.removesuffix(".gz"))
        if kind in ("xlsx", "old sheet"):
            from evalkit.cases.formats.sheets import read_workbook

            return read_workbook(content, name, self.score, self.sheet, is_xlsx=kind == "xlsx")
        if kind == "json":
            return documents.read_json(content, name, self.score, list_name, self.encoding)
        if kind == "yaml":
            from evalkit.cases.formats.yaml import read_yaml

            return read_yaml(content, name, self.score, list_name, self.encoding)
        if self.sheet is not None:
            raise EvalkitError(f"{name} has no sheets, so don't name one.")
        if kind == "parquet":
            return records.read_parquet(content, name)
        return delimited.read_delimited(content, name, self.score, self.encoding)

    def revise(self, content: bytes, name: str, old: Table, headers: Sequence[str], changes: Sequence[Change]) -> bytes:
        """The file with its table's rows replaced and all else kept. Ask `why_not_in_place` first."""
        kind = format_of(content, name)
        if kind == "xlsx":
            from evalkit.cases.formats.workbooks import revise_xlsx

            return revise_xlsx(content, old, headers, changes)
        if kind == "json":
            return documents.revise_json(content, old, changes, self.encoding, lines=name.lower().endswith("l"))
        if kind == "yaml":
            from evalkit.cases.formats.yaml import revise_yaml

            return revise_yaml(content, old, changes, self.encoding)
        if kind == "parquet":
            return records.parquet_bytes(headers, (change.row for change in changes))
        return delimited.revise_delimited(content, old, headers, changes, self.score, self.encoding)


def read_file(path: Path) -> bytes:
    """A file's bytes, refused by its size before any are read."""
    with explained("read", path):
        check_bytes(shown_path(path), path.stat().st_size)
        with path.open("rb") as stream:
            return stream.read(MAX_FILE_BYTES + 1)


def why_not_in_place(content: bytes, name: str) -> str | None:
    """What would be lost by writing to this file, if anything."""
    kind = format_of(content, name)
    if kind == "xlsx":
        from evalkit.cases.formats.workbooks import fragile_parts

        return fragile_parts(content)
    return "is in a format that evalkit reads but does not write" if kind in ("old sheet", "gzip") else None


def format_of(content: bytes, name: str) -> Format:
    suffix = PurePath(name).suffix.lower()
    if content.startswith(b"PK\x03\x04"):
        if b"xl/workbook.xml" in content:
            return "xlsx"
        if b"xl/workbook.bin" in content or b"opendocument.spreadsheet" in content or suffix == ".ods":
            return "old sheet"
        raise EvalkitError(f"{name} is damaged, or is not a spreadsheet. {_SUPPORTED}")
    marks: dict[bytes, Format] = {b"\xd0\xcf\x11\xe0": "old sheet", b"PAR1\x15": "parquet", b"\x1f\x8b": "gzip"}
    if kind := next((kind for mark, kind in marks.items() if content.startswith(mark)), None):
        return kind
    start = content[:200].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").lower()
    if start.startswith((b"%pdf", b"{\\rtf", b"<!doctype", b"<html", b"<?xml", b"<table", b"\x89png", b"\xd8\xff")):
        raise EvalkitError(f"{name} is a document, an image or a web page, not a table. {_SUPPORTED}")
    if start.startswith(b"version https://git-lfs"):
        raise EvalkitError(
            f"{name} is a Git LFS pointer, which only stands for the real file. Fetch that with `git lfs pull`, or "
            "download it from the repository's web page."
        )
    if suffix in _TEXT_FORMATS:
        return _TEXT_FORMATS[suffix]
    if suffix == ".parquet":
        return "parquet"
    if suffix in (".xlsx", ".xlsm", ".ods"):
        raise EvalkitError(f"{name} is damaged, or is not a workbook. Open it in a spreadsheet and save it again.")
    if suffix not in ("", ".txt", ".text", ".dat", ".log", ".xls"):
        raise EvalkitError(f"{name}: evalkit does not read {suffix} files. {_SUPPORTED}")
    return "json" if start.startswith((b"{", b"[")) else "delimited"


def _unzipped(content: bytes, name: str) -> bytes:
    try:
        inner = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_FILE_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise EvalkitError(f"{name} is damaged and can't be unpacked. Download or export it again.") from None
    if inner.startswith(b"\x1f\x8b"):
        raise EvalkitError(f"{name} is compressed more than once. Unpack it first.")
    return inner
