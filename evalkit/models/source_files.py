"""Finding a team's Python module, and the others of theirs that it imports, without running any of them."""

import ast
import importlib.util
import sys
import sysconfig
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.machinery import PathFinder
from pathlib import Path

from evalkit.files import explained
from evalkit.hashing import digest, digest_bytes

_INSTALLED = {"site-packages", "dist-packages"}
_EVALKIT = __name__.partition(".")[0]
"""In a clone it lies beside the user's files, but it is not theirs and must not be loaded a second time."""
_PYTHONS_OWN = sys.stdlib_module_names | {"__main__"}
_TOP_OF_A_PROJECT = (".git", "pyproject.toml")


@dataclass(frozen=True)
class SourceFile:
    path: Path
    content_hash: str
    imports: frozenset[str]
    """Whatever might be a module's name, the packages above it included."""


@dataclass(frozen=True)
class Sources:
    files: Mapping[str, SourceFile]
    """By module. Empty if the module that was asked for is nowhere."""

    def hash_of(self, module: str) -> str:
        """Changes with the module, and with any of these that it imports, however indirectly."""
        reached, waiting = {module}, [module]
        while waiting:
            found = (self.files[waiting.pop()].imports & self.files.keys()) - reached
            reached |= found
            waiting += found
        return digest({name: self.files[name].content_hash for name in reached})

    def is_edited_since(self, earlier: "Sources") -> bool:
        """More files are no edit: other code may have added a folder to Python's path."""
        now = {name: file.content_hash for name, file in self.files.items()}
        return any(now.get(name) != file.content_hash for name, file in earlier.files.items())


def find_sources(module: str, folder: Path) -> Sources:
    """Looks in `folder`, then where Python would. Other people's installed libraries don't count."""
    package = module.partition(".")[0]
    home = [] if _file_of(module, [folder]) else _homes_of(package)
    shared = [folder, *(place for place in home if not is_installed(place))]
    project, homes_of = _project_folders(folder), cache(_homes_of)

    def locate(name: str) -> Path | None:
        top = name.partition(".")[0]
        if top == package:
            return _file_of(name, home or [folder])
        if (path := _file_of(name, shared)) or top in _PYTHONS_OWN:
            return path
        if in_project := _file_of(name, project):
            # An installed copy is what would run. Without one, the code may yet add the folder to Python's path.
            return _file_of(name, homes_of(top)) or in_project
        path = _file_of(name, homes_of(top))
        return None if path is None or any(map(_holds_libraries, homes_of(top))) else path

    files: dict[str, SourceFile] = {}
    seen, waiting = {module}, [module]
    while waiting:
        name = waiting.pop()
        if path := locate(name):
            files[name] = _read(name, path)
            waiting += [each for each in files[name].imports - seen if each.partition(".")[0] != _EVALKIT]
            seen |= files[name].imports
    return Sources(files)


def is_installed(place: Path) -> bool:
    return not _INSTALLED.isdisjoint(place.parts) or place.is_relative_to(sysconfig.get_path("stdlib"))


def _holds_libraries(place: Path) -> bool:
    """`pip install --target` puts them in a folder of any name."""
    return is_installed(place) or any(place.glob("*.dist-info"))


def _project_folders(folder: Path) -> list[Path]:
    """Where a team keeps its packages: above `folder`, up to the top of the repository, and in a `src` there."""
    above = [folder := folder.resolve(), *folder.parents]
    with suppress(OSError):
        for depth, place in enumerate(above):
            if any((place / sign).exists() for sign in _TOP_OF_A_PROJECT):
                return [each for at in above[: depth + 1] for each in (at, at / "src")]
    return [each for at in above[:2] for each in (at, at / "src")]


def _homes_of(package: str) -> list[Path]:
    """The folders that hold it. What is loaded already is not asked: it may be another project's."""
    with suppress(ImportError, ValueError):
        spec = PathFinder.find_spec(package) or importlib.util.find_spec(package)
        if spec and spec.submodule_search_locations:
            return [Path(place).parent for place in spec.submodule_search_locations]
        if spec and spec.has_location and spec.origin:
            return [Path(spec.origin).parent]
    return []


def _file_of(module: str, roots: Sequence[Path]) -> Path | None:
    places = (root.joinpath(*module.split(".")) for root in roots)
    with suppress(OSError):
        return next((f for at in places for f in (at / "__init__.py", at.with_suffix(".py")) if f.is_file()), None)
    return None


def _read(module: str, path: Path) -> SourceFile:
    with explained("read", path):
        content = path.read_bytes().replace(b"\r\n", b"\n")  # Git may check it out either way.
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    return SourceFile(path, digest_bytes(content), _imports(content, package))


@lru_cache(maxsize=2_000)
def _imports(content: bytes, package: str) -> frozenset[str]:
    """The form asks at every keystroke."""
    names = [package]
    with suppress(SyntaxError, ValueError, RecursionError):  # Importing it will say what is wrong.
        names += [name for node in ast.walk(ast.parse(content)) for name in _named_in(node, package)]
    parts = [name.split(".") for name in names if name]
    return frozenset(".".join(each[:length]) for each in parts for length in range(1, len(each) + 1))


def _named_in(node: ast.AST, package: str) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        with suppress(ImportError):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{base}.{alias.name}" for alias in node.names)


def loaded_from(module: str) -> Path | None:
    file = getattr(sys.modules.get(module), "__file__", None)
    return Path(file).resolve() if isinstance(file, str) else None
