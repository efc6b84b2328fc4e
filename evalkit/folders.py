"""Folders that change under a running program: renamed by the user, or given copies of files by a sync tool."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from evalkit.errors import EvalkitError

# "(conflicted copy)" and ".sync-conflict-" in several languages, or only a number, as in "(1)" and " 2".
_SYNC_SUFFIX = re.compile(r".*[ck]onfli.*| ?\(\d+\)| \d+", re.IGNORECASE)


class TrackedFolder:
    """Finds its folder again after a rename or a move, and knows it from a copy by one of its files."""

    def __init__(self, path: Path, known_by: str) -> None:
        self._path, self._known_by = path.absolute(), known_by
        self._identity = self._identity_at(self._path)

    @property
    def path(self) -> Path:
        """Where it is now, or where it was last seen."""
        if identity := self._identity_at(self._path):
            self._identity = identity
        elif self._identity:
            with suppress(OSError):
                self._path = next((at for at in self._places() if self._identity_at(at) == self._identity), self._path)
        return self._path

    def _places(self) -> Iterator[Path]:
        """Around the current folder, which moves with its project, and beside the highest folder that is gone."""
        parts, current = self._path.parts, Path.cwd()
        for base in (current, *current.parents):
            yield from (base.joinpath(*parts[start:]) for start in range(len(parts), 0, -1))
        if gone := [folder for folder in (self._path, *self._path.parents) if not folder.exists()]:
            yield from (other / self._path.relative_to(gone[-1]) for other in gone[-1].parent.iterdir())

    def _identity_at(self, folder: Path) -> tuple[int, int] | None:
        with suppress(OSError):
            found = (folder / self._known_by).stat()
            return found.st_ino, found.st_ctime_ns  # A copy may get a freed inode, and keeps st_mtime.
        return None


class FilePlace:
    """Where a file is, or is to be, in a project that may be renamed."""

    def __init__(self, path: Path) -> None:
        self._name, self._had_folder = path.name, path.parent.is_dir()
        # A file that is yet to be made can't mark its folder, so another one there does.
        beside = (other for other in path.parent.glob("*") if other.is_file())
        self._folder = TrackedFolder(path.parent, known_by=(path if path.exists() else next(beside, path)).name)

    @property
    def path(self) -> Path:
        return self._folder.path / self._name

    def check_folder(self) -> None:
        """Before saving, which would make the folder anew."""
        if self._had_folder and not (folder := self._folder.path).is_dir():
            raise EvalkitError(f"Nothing was saved: the folder {folder.name} has moved. Put it back, and save again.")


def namesakes(path: Path) -> list[Path]:
    """The other files beside this one whose names start and end as its does."""
    with suppress(OSError):
        stem, suffix = path.stem, path.suffix
        names = [name for name in os.listdir(path.parent) if name.startswith(stem) and name.endswith(suffix)]  # noqa: PTH208
        return [other for name in sorted(names) if name != path.name and (other := path.with_name(name)).is_file()]
    return []


def sync_copies(path: Path) -> list[Path]:
    """What Dropbox and its like leave beside a file that two computers changed at once."""
    return [other for other in namesakes(path) if _SYNC_SUFFIX.fullmatch(other.stem.removeprefix(path.stem))]
