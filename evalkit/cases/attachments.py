"""Columns that name an image, a PDF or a text file."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from evalkit.cases.columns import ColumnRoles, header_key
from evalkit.cases.formats.limits import MAX_ATTACHMENT_BYTES, MAX_UNPACKED_BYTES, check_bytes
from evalkit.cases.formats.table import Table
from evalkit.cases.formats.text import decode
from evalkit.cases.formats.ways_round import AvoidableCell, WayRound
from evalkit.errors import EvalkitError
from evalkit.files import explained
from evalkit.hashing import digest_bytes
from evalkit.types import Attachment

_TEXT = (".txt", ".md")
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".tif", ".tiff", ".bmp", ".heic")
_DOCUMENTS = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".eml", *_TEXT)
_FILE_WORDS = frozenset(("file", "files", "attachment", "image", "photo", "picture", "scan", "pdf", "document"))
_CELLS_TRIED = 100
_SIGNATURES = {
    b"\x89PNG\r\n\x1a\n": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"GIF87a": "image/gif",
    b"GIF89a": "image/gif",
    b"%PDF-": "application/pdf",
}


@dataclass
class FileFinder:
    """Reads each named file once. Names are relative to `folder`, and must lead to it or to `also_under`."""

    folder: Path
    also_under: Path | None = None
    contents: Mapping[str, bytes] = field(default_factory=dict)
    _read: dict[str, Attachment] = field(default_factory=dict)
    _bytes_read: int = 0

    def exists(self, name: str) -> bool:
        try:
            return name in self.contents or self.locate(name).is_file()
        except (OSError, ValueError):
            return False

    def attach(self, name: str) -> Attachment:
        """Raises ValueError with the fix."""
        if name not in self._read:
            try:
                content = self.contents[name] if name in self.contents else self._load(name)
                self._bytes_read += len(content)
                check_bytes("The set of files", self._bytes_read, MAX_UNPACKED_BYTES, fix="Use fewer or smaller ones.")
                media_type = media_type_of(name, content)
                if media_type == "text/plain":
                    content = decode(content, name)[0].replace("\r\n", "\n").encode("utf-8")
            except EvalkitError as error:
                raise ValueError(str(error).removesuffix(".")) from None
            self._read[name] = Attachment(name, media_type, digest_bytes(content), content)
        return self._read[name]

    def locate(self, name: str) -> Path:
        # Resolving follows links, so one that leads out of the folder is refused too.
        return (self.folder / name.strip().replace("\\", "/")).resolve()

    def _load(self, name: str) -> bytes:
        if "://" in name:
            raise ValueError(f"'{name}' is a web address. Download the file to the cases' folder, and give its name")
        path = self.locate(name)
        if not any(path.is_relative_to(root.resolve()) for root in (self.folder, self.also_under) if root):
            raise AvoidableCell(
                f"'{name}' is outside the folder that holds the cases. Move it there",
                WayRound("allow another folder", "files_under", "../scans", is_example=True),
            )
        if not self.exists(name):
            raise AvoidableCell(
                f"there is no file '{name}' in the folder that holds the cases. Name one file in each cell, with any "
                "subfolder",
                WayRound("read file names as plain text", "columns", {"files": []}),
            )
        with explained("read", path):
            check_bytes(f"'{name}'", path.stat().st_size, MAX_ATTACHMENT_BYTES, fix="Shrink or split it.")
            return path.read_bytes()


def media_type_of(name: str, content: bytes) -> str:
    """By what the file holds, since providers refuse a JPEG that is declared as a PNG."""
    if content[:4] == b"RIFF" and content[8:12] == b"WEBP":
        return "image/webp"
    for signature, media_type in _SIGNATURES.items():
        if content.startswith(signature):
            return media_type
    if name.strip().lower().endswith((*_TEXT, ".csv", ".tsv", ".json", ".html", ".xml", ".eml", ".log")):
        return "text/plain"
    raise ValueError(f"'{name}' is not a PNG, JPEG, GIF, WebP, PDF or text file. Convert it to one of those")


def file_columns(table: Table, roles: ColumnRoles, finder: FileFinder) -> tuple[list[str], list[str]]:
    """Those named in `columns=`, or else those whose cells are file names, going by the files or the header.

    Also gives a note for each column of file names that stays text.
    """
    if roles.files is not None:
        return roles.files, []
    taken = roles.taken() - {roles.single["input"]}
    found, notes = [], []
    for header in table.headers:
        values = (row[header] for row in table.rows if row[header] is not None)
        first = list(islice(values, _CELLS_TRIED))
        if header in taken or not any(map(_is_file_name, first)):
            continue
        cells = [*first, *values]
        names = [cell for cell in cells if _is_file_name(cell)]
        says_file = not _FILE_WORDS.isdisjoint(header_key(header).split())
        if len(names) * 2 < len(cells):
            continue
        if says_file or any(map(finder.exists, map(str, names[:_CELLS_TRIED]))):
            found.append(header)
        else:
            notes.append(
                f"'{header}' seems to name files, but they are not in the cases' folder, so it stays text. "
                "To send the files, put them there or add their subfolder to each name."
            )
    return found, notes


def _is_file_name(value: object) -> bool:
    return isinstance(value, str) and len(value) < 260 and value.strip().lower().endswith(_PICTURES + _DOCUMENTS)
