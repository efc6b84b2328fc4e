"""A bundle: a run's files, people's grades, the report and a manifest of hashes, in one zip file.

Someone else's bundle is only ever read into memory. Nothing in it is extracted, imported or run.
"""

import io
import json
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path, PurePosixPath
from typing import cast

from evalkit.cases.formats.limits import MAX_UNPACKED_BYTES, MEGABYTE
from evalkit.errors import EvalkitError
from evalkit.files import explained, json_bytes, jsonl_bytes, shown_path
from evalkit.hashing import digest, digest_bytes, short
from evalkit.runs.reviews import REVIEWS
from evalkit.runs.stored import RECORD, LineReader, StoredRun, format_of, from_files, to_files
from evalkit.schema import Manifest, ReviewLine
from evalkit.version import FORMAT, check_format
from evalkit.wording import clip

MANIFEST, REPORT = "manifest.json", "report.html"
MOST_FILES = 50_000

_SMALL, _MOST_SHRINKING = 10 * MEGABYTE, 100
_MOST_LINES = 5_000_000
_LITTER = ("__MACOSX", ".DS_Store", "Thumbs.db", ".ipynb_checkpoints")


@cache
def build_fingerprint() -> str:
    """Names the code that grades and draws. With the same code, a recheck must match to the letter."""
    package = Path(__file__).parents[1]
    sources = sorted(file.read_bytes() for file in package.rglob("*") if file.suffix in (".py", ".html", ".css"))
    return short(digest_bytes(b"".join(sources).replace(b"\r\n", b"\n")))


def evidence_files(frozen: StoredRun) -> dict[str, bytes]:
    return to_files(frozen) | {REVIEWS: jsonl_bytes(frozen.reviews)}


def run_in(files: Mapping[str, bytes], what: str) -> StoredRun:
    if any(content.count(b"\n") > _MOST_LINES for name, content in files.items() if name.endswith(".jsonl")):
        raise _refused(what, f"a file in it has more than {_MOST_LINES:,} lines")
    stored = from_files(files, what)
    reader = LineReader(files, format_of(files, what))
    stored.reviews = reader.read(REVIEWS, ReviewLine)
    stored.damage += reader.damage
    stored.sealed = True
    return stored


def export_id(files: Mapping[str, bytes]) -> str:
    """A hash of the evidence as it was written. It is the same in every form of export, whenever it was made."""
    record = json.loads(files[RECORD])
    export = {key: value for key, value in record["export"].items() if key not in ("id", "time")}
    hashes = {name: digest_bytes(content) for name, content in files.items() if name not in (RECORD, REPORT, MANIFEST)}
    return short(digest([record | {"export": export}, hashes]))


def line_hash(line: bytes) -> str:
    return short(digest_bytes(line), 8)


def line_hashes(files: Mapping[str, bytes]) -> dict[str, str]:
    names = (name for name in files if name.endswith(".jsonl") and "/" not in name)
    return {name: " ".join(map(line_hash, files[name].splitlines())) for name in names}


def bundle_bytes(frozen: StoredRun, report: str, holds: Sequence[str]) -> bytes:
    export = frozen.record["export"]
    files = evidence_files(frozen) | {REPORT: report.encode("utf-8")}
    manifest: Manifest = {
        "format": FORMAT,
        "export": export["id"],
        "run": frozen.id,
        "holds": list(holds),
        "withheld": export["withheld"],
        "files": {name: digest_bytes(content) for name, content in files.items()},
        "lines": line_hashes(files),
    }
    files[MANIFEST] = json_bytes(manifest, indent=2)
    size = sum(map(len, files.values()))
    if size > MAX_UNPACKED_BYTES or len(files) > MOST_FILES:
        raise EvalkitError(
            f"This run is too large for a bundle, which holds up to {MAX_UNPACKED_BYTES // MEGABYTE:,} MB in "
            f"{MOST_FILES:,} files. Export it with scores_only=True, or copy its folder."
        )
    packed = _zipped(files, zipfile.ZIP_DEFLATED)
    return _zipped(files, zipfile.ZIP_STORED) if _unpacks_too_far(size, len(packed)) else packed


def read_bundle(path: Path) -> dict[str, bytes]:
    """The files of a bundle, zipped or unzipped."""
    with explained("read", path):
        if not path.is_dir():
            _check_size(path.stat().st_size, 1, shown_path(path))
            return unpack(path.read_bytes(), shown_path(path))
        found = {file.relative_to(path).as_posix(): file for file in [*path.glob("*"), *path.glob("files/*")]}
        found = {name: file for name, file in found.items() if file.is_file() and not file.is_symlink()}
        _check_size(sum(file.stat().st_size for file in found.values()), len(found), shown_path(path))
        return {name: file.read_bytes() for name, file in found.items() if not _is_litter(name)}


def unpack(content: bytes, what: str) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = [m for m in archive.infolist() if not m.is_dir() and not _is_litter(m.filename)]
            _check_members(members, len(content), what)
            files = {}
            for member in members:
                with archive.open(member) as stream:
                    files[member.filename] = stream.read(member.file_size + 1)
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, OSError, OverflowError):
        raise EvalkitError(f"{what} is not a readable zip file. It may be cut short; ask for it again.") from None
    # Unzipping a bundle and zipping it again puts its files in a folder.
    folder = min((name.removesuffix(RECORD) for name in files if PurePosixPath(name).name == RECORD), default="")
    inside = all(name.startswith(folder) for name in files)
    return {name.removeprefix(folder): found for name, found in files.items()} if inside else files


def read_manifest(files: Mapping[str, bytes], what: str) -> Manifest | None:
    """None if it is missing or unreadable."""
    try:
        manifest = json.loads(files.get(MANIFEST, b""))
    except (ValueError, RecursionError):
        return None
    if not isinstance(manifest, dict) or not isinstance(manifest.get("files"), dict):
        return None
    check_format(manifest.get("format"), what)
    return cast(Manifest, manifest)


def _zipped(files: Mapping[str, bytes], compression: int) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def _check_members(members: Sequence[zipfile.ZipInfo], packed: int, what: str) -> None:
    size = sum(member.file_size for member in members)
    _check_size(size, len(members), what)
    if _unpacks_too_far(size, packed):
        raise _refused(what, f"it would unpack to {size // MEGABYTE:,} MB, far more than its own size allows")
    if len({member.filename.casefold() for member in members}) < len(members):
        raise _refused(what, "it holds two files of one name")
    for member in members:
        name = member.filename
        if name.startswith("/") or ".." in name.split("/") or "\\" in name or ":" in name:
            raise _refused(what, f"the file '{clip(name)}' in it points outside the bundle")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or member.flag_bits & 1:
            raise _refused(what, "it is encrypted, or packed in an unusual way")


def _check_size(size: int, files: int, what: str) -> None:
    if size > MAX_UNPACKED_BYTES or files > MOST_FILES:
        raise _refused(
            what, f"it is too large, with more than {MAX_UNPACKED_BYTES // MEGABYTE:,} MB or {MOST_FILES:,} files"
        )


def _unpacks_too_far(size: int, packed: int) -> bool:
    return size > max(_SMALL, packed * _MOST_SHRINKING)


def _is_litter(name: str) -> bool:
    return any(part in _LITTER for part in name.split("/"))


def _refused(what: str, why: str) -> EvalkitError:
    return EvalkitError(f"{what} was not opened: {why}. Ask its sender to export it again from evalkit.")
