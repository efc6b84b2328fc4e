"""Reading someone else's files into memory, within limits. Nothing is extracted or run."""

import gzip
import io
import json
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

from evalkit.cases.formats.limits import MAX_UNPACKED_BYTES, MEGABYTE
from evalkit.cases.formats.text import decode
from evalkit.errors import EvalkitError
from evalkit.files import explained, parse_lines
from evalkit.node import Node
from evalkit.wording import clip, count, listing

_SMALL, _MOST_SHRINKING = 20 * MEGABYTE, 200
_MOST_MEMBERS = 500_000
_ZSTANDARD = 93
_LOCAL_HEADER = struct.Struct("<26xHH")
_BROKEN_ZIP = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, ValueError, RuntimeError, OSError, OverflowError)


def read_json(path: Path) -> Node:
    return _parsed(_text(path), path.name)


def read_json_lines(path: Path) -> tuple[list[Node], list[str]]:
    """The lines, and a gap in the log if some were left out."""
    lines, torn = parse_lines(b"\n".join(_text(path).encode("utf-8").splitlines()))
    lost = f"{count(len(torn), 'line')} of {path.name} could not be read ({listing(torn, limit=3)})"
    return list(map(Node, lines)), [f"{lost}."] if torn else []


def read_archive(path: Path, wanted: Callable[[str], bool]) -> Iterator[tuple[str, Node]]:
    """The JSON files in a zip file, one at a time. Of two with one name, the later counts."""
    import zstandard

    content = _bytes(path)
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = {member.filename: member for member in archive.infolist() if wanted(member.filename)}
            sizes = [member.file_size for member in members.values()]
            if len(sizes) > _MOST_MEMBERS or max(sizes, default=0) > MAX_UNPACKED_BYTES or sum(sizes) > _room(content):
                raise _too_large(path)
            for name, member in members.items():
                yield name, _parsed(_unpacked(archive, member, content), f"{clip(name)} in {path.name}")
    except (*_BROKEN_ZIP, zstandard.ZstdError):
        raise _unreadable(path) from None


def _unpacked(archive: zipfile.ZipFile, member: zipfile.ZipInfo, content: bytes) -> bytes:
    """Never more than the size that the member declares."""
    import zstandard

    if member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        with archive.open(member) as stream:
            return stream.read(member.file_size)
    if member.compress_type != _ZSTANDARD:
        raise zipfile.BadZipFile
    # zipfile reads Zstandard only from Python 3.14.
    start = member.header_offset + _LOCAL_HEADER.size + sum(_LOCAL_HEADER.unpack_from(content, member.header_offset))
    packed = memoryview(content)[start : start + member.compress_size]
    unpacked = zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True).read(member.file_size)
    if zlib.crc32(unpacked) != member.CRC:
        raise zipfile.BadZipFile
    return unpacked


def _text(path: Path) -> str:
    content = _bytes(path)
    if content.startswith(b"\x1f\x8b"):
        room = min(_room(content), MAX_UNPACKED_BYTES)
        try:
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(room + 1)
        except (OSError, EOFError, zlib.error):
            raise _unreadable(path) from None
        if len(content) > room:
            raise _too_large(path)
    try:
        return decode(content, path.name)[0]
    except EvalkitError:
        raise EvalkitError(f"{path.name} is not UTF-8 text. Use the file just as the tool wrote it.") from None


def _bytes(path: Path) -> bytes:
    with explained("read", path):
        if path.stat().st_size > MAX_UNPACKED_BYTES:
            raise _too_large(path)
        if not path.is_file():
            raise _unreadable(path)
        return path.read_bytes()


def _parsed(content: str | bytes, what: str) -> Node:
    try:
        return Node(json.loads(content))
    except (ValueError, RecursionError) as error:
        where = f" (line {error.lineno})" if isinstance(error, json.JSONDecodeError) else ""
        raise EvalkitError(
            f"{what} is not valid JSON{where}. It may be cut short or edited; get the original."
        ) from None


def _room(packed: bytes) -> int:
    return max(_SMALL, len(packed) * _MOST_SHRINKING)


def _unreadable(path: Path) -> EvalkitError:
    return EvalkitError(f"{path.name} can't be unpacked. It may be cut short or still being written; get a whole copy.")


def _too_large(path: Path) -> EvalkitError:
    return EvalkitError(
        f"{path.name} was not opened: it is larger than {MAX_UNPACKED_BYTES // MEGABYTE:,} MB, or would unpack to far "
        "more than its own size allows. Have the tool write a smaller log."
    )
