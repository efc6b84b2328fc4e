"""Finding, downloading and converting weights, once."""

import hashlib
import json
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from evalkit.files import explained, json_bytes, shown_path
from evalkit.hashing import ALGORITHM, digest, short
from evalkit.models.local.convert import convert, read_config
from evalkit.models.local.download import download
from evalkit.models.local.files import TEXT_FILES, ModelKind, model_files
from evalkit.schema import WeightsRecord

QUANTISATION = "int8"
CONVERSION = 1
"""Raised when the converter or the way of prompting changes what a model answers."""
ENGINE_FOLDER = "ctranslate2"
_MANIFEST = "weights.json"
CHAT = ModelKind(
    read_config,
    convert,
    without_the_hub="Where the hub is blocked, download the model's files on another computer and use the folder, "
    'as in ek.Model("local/path/to/folder") or by setting EVALKIT_LOCAL_MODEL to it; set HF_ENDPOINT to a mirror; '
    'or use another model, such as "ollama_chat/llama3.2" or a hosted one.',
)


@dataclass(frozen=True)
class Weights:
    """A converted model. `revision` is the hub's commit, or a hash of a folder's files."""

    name: str
    revision: str
    folder: Path

    @property
    def pinned_name(self) -> str:
        """A model name that stands for these weights on any computer."""
        return f"local/{self.name}" if self.revision.startswith(ALGORITHM) else f"local/{self.name}@{self.revision}"

    def to_json(self) -> WeightsRecord:
        return {
            "name": self.name,
            "revision": self.revision,
            "quantisation": QUANTISATION,
            "engine": "CTranslate2",
            "conversion": CONVERSION,
        }


def weights_of(source: str | Path, kind: ModelKind = CHAT) -> Weights:
    """Converted weights come from the cache, with no question to the hub."""
    place = _place_for(source)
    return _converted(source, place) or _prepare(source, place, kind)


def _cache() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("EVALKIT_CACHE") or user_cache_path("evalkit", appauthor=False)) / "models"


def _place_for(source: str | Path) -> Path:
    if isinstance(source, Path):
        states = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in model_files(source)]
        return _cache() / f"folder-{short(digest([str(source), states]))}-{CONVERSION}"
    name, _, revision = source.partition("@")
    usual = _cache() / f"{re.sub(r'[^A-Za-z0-9_.-]', '--', name)}-{CONVERSION}"
    at_hand = _converted(name, usual) if revision else None
    if not revision or (at_hand and at_hand.revision == revision):
        return usual
    return usual.with_name(f"{usual.name}-{short(digest(revision))}")


def _converted(source: str | Path, place: Path) -> Weights | None:
    try:
        manifest = json.loads((place / _MANIFEST).read_bytes())
        if any((place / name).stat().st_size != size for name, size in manifest["sizes"].items()):
            return None
    except (OSError, ValueError, KeyError):
        return None
    name = shown_path(source) if isinstance(source, Path) else source.partition("@")[0]
    return Weights(name, manifest["revision"], place)


def _prepare(source: str | Path, place: Path, kind: ModelKind) -> Weights:
    from filelock import FileLock

    with explained("store the built-in model in", place.parent):
        place.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{place}.lock"):
            if made_meanwhile := _converted(source, place):
                return made_meanwhile
            original, revision = (source, _hash_of(source)) if isinstance(source, Path) else download(source, kind)
            shutil.rmtree(place, ignore_errors=True)
            (place / ENGINE_FOLDER).mkdir(parents=True)
            kind.convert(original, place / ENGINE_FOLDER, QUANTISATION)
            for file in model_files(original):
                if file.name in TEXT_FILES:
                    shutil.copyfile(file, place / file.name)
            # Written last: until it is there, the folder counts as unfinished.
            files = filter(Path.is_file, place.rglob("*"))
            sizes = {file.relative_to(place).as_posix(): file.stat().st_size for file in files}
            (place / _MANIFEST).write_bytes(json_bytes({"revision": revision, "sizes": sizes}))
    weights = _converted(source, place)
    assert weights is not None
    return weights


def _hash_of(folder: Path) -> str:
    hashes = {}
    for file in model_files(folder):
        with file.open("rb") as stream:
            hashes[file.name] = hashlib.file_digest(stream, ALGORITHM).hexdigest()
    return digest(hashes)
