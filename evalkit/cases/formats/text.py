"""Bytes to text, in the encodings that spreadsheets and editors save."""

from __future__ import annotations

import codecs
import re
from dataclasses import dataclass

from evalkit.cases.formats.ways_round import Avoidable, WayRound
from evalkit.errors import EvalkitError

WINDOWS = "cp1252"

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_UTF8_LETTER = re.compile(rb"[\xc2-\xc5][\x80-\xbf]|[\xe2-\xe9][\x80-\xbf]{2}|\xf0\x9f[\x80-\xbf]{2}")
_HIGH_BYTES = re.compile(rb"[\x80-\xff]+")
# In Windows-1252 these would be capitals or symbols in the middle of a word; on an old Mac they are é, ü and the like.
_MAC_LETTER = re.compile(rb"[a-z][\x80\x83\x86-\x8a\x8c\x8e\x9f][a-z]|[a-z]\x8e")
_FENCE = re.compile(r"```\w*(\r?\n.*\n)```\s*", re.DOTALL)
_RESAVE = 'Save it as "CSV UTF-8".'
_NAME_IT = WayRound("read it as it is", "encoding", "cp1251", is_example=True)


@dataclass(frozen=True)
class Encoding:
    codec: str = "utf-8"
    mark: bytes = b""

    def encode(self, text: str, name: str) -> bytes:
        try:
            return self.mark + text.encode(self.codec)
        except UnicodeEncodeError as error:
            raise EvalkitError(
                f"{name} is saved as {self.codec}, which can't hold {text[error.start]!r}. "
                'Remove that character, or save the file as "CSV UTF-8" and load it again.'
            ) from None


def decode(content: bytes, name: str, codec: str | None = None) -> tuple[str, Encoding]:
    """The text, and the encoding in which to write it back."""
    mark = next((mark for mark in _MARKS if content.startswith(mark)), b"")
    encoding = Encoding(_MARKS[mark] if mark else codec or _guess(content, name), mark)
    try:
        return content[len(mark) :].decode(encoding.codec), encoding
    except LookupError:
        raise EvalkitError(f"There is no text encoding called '{codec}'. Try utf-8, cp1252 or shift_jis.") from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise Avoidable(f"{name}, line {line} is not valid {encoding.codec} text. {_RESAVE}", _NAME_IT) from None


def unfenced(text: str) -> str:
    """A table copied from a chat comes in a code fence. A blank line takes its place, so rows keep their numbers."""
    fence = _FENCE.fullmatch(text) if text.startswith("```") else None
    return fence[1] if fence else text


def _guess(content: bytes, name: str) -> str:
    start = content[:2000]
    if b"\0" in start:
        even, odd = start[::2].count(0), start[1::2].count(0)
        if min(even, odd) * 10 < max(even, odd) > len(start) / 20:
            return "utf-16-be" if even > odd else "utf-16-le"
        if b"\0" in start[:16] or even + odd > len(start) / 20:
            raise EvalkitError(f"{name} is not a text file. Save the cases as CSV, xlsx or JSON Lines.")
    try:
        content.decode("utf-8")
    except UnicodeDecodeError:
        if _UTF8_LETTER.search(content):
            return "utf-8"  # Partly UTF-8: `decode` names the first line that is not.
        runs = [len(run) for run in _HIGH_BYTES.findall(content[:1_000_000])]
        if sum(length for length in runs if length > 3) * 2 > sum(runs) or _MAC_LETTER.search(content):
            raise Avoidable(
                f"{name} is in an encoding that can't be told from its contents. {_RESAVE}", _NAME_IT
            ) from None
        return WINDOWS
    return "utf-8"


def encoding_notes(encoding: Encoding) -> list[str]:
    """Windows-1252 is the one guess that can be wrong."""
    if encoding.codec != WINDOWS:
        return []
    return ['Read as Windows-1252. If accented letters look wrong, save the file as "CSV UTF-8".']
