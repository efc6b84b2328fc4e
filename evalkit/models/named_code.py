"""A function that a workload file names as `module:function`. Nothing of it runs before `load`."""

import importlib
import importlib.util
import inspect
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from evalkit.errors import EvalkitError
from evalkit.files import shown_path
from evalkit.models.keys import redact
from evalkit.models.source_files import Sources, find_sources, is_installed, loaded_from
from evalkit.types import as_text
from evalkit.wording import clip, did_you_mean

_LOADED_AS = "__evalkit_source_hash__"
_importing = threading.RLock()
"""Runs that go on side by side share Python's one table of modules."""


class NamedCode:
    """The code as it stood when this was made. `trusted`: whether the user has agreed that it may run."""

    def __init__(self, reference: object, folder: Path, *, trusted: bool) -> None:
        self.reference = as_text(reference).strip()
        self._folder, self._trusted = folder, trusted
        self._module, _, self.function_name = self.reference.partition(":")
        names = [*self._module.split("."), *self.function_name.split(".")]
        if self._module.endswith(".py") or not all(name.isidentifier() for name in names):
            raise EvalkitError(
                f"'{clip(self.reference, 60)}' does not name a function. Write module:function, such as "
                "support:answer for the function answer in support.py, or bot.support:answer if that is in bot/."
            )
        self._as_made = self._sources()
        self.source_hash = self._as_made.hash_of(self._module)
        self._function: Callable[..., object] | None = None

    def as_it_is_now(self) -> "NamedCode":
        return NamedCode(self.reference, self._folder, trusted=self._trusted)

    def load(self, *parameters: str) -> Callable[..., object]:
        """Import it, and check that it takes these."""
        if not self._trusted:
            raise EvalkitError(f"{self.reference} was not run, since its workload file is not approved.")
        with _importing:
            self._function = self._function or self._checked(self._find_function(self._import()), parameters)
        return self._function

    def __call__(self, *arguments: object) -> Any:
        """What the user's function returns, which its caller checks."""
        assert self._function is not None, "load comes first"
        return self._function(*arguments)

    def _sources(self) -> Sources:
        sources = find_sources(self._module, self._folder)
        if self._module not in sources.files:
            raise EvalkitError(
                f"There is no module '{self._module}' for {self.reference}. Put {self._module.replace('.', '/')}.py "
                "beside the workload file, install its package into evalkit's Python, or name its folder in PYTHONPATH."
            )
        return sources

    def _import(self) -> ModuleType:
        sources = self._sources()
        if sources.is_edited_since(self._as_made):
            raise EvalkitError(f"The code of {self.reference} was changed just now. Run it again.")
        _forget_outdated(sources)
        # It stays there, since a function may import more when it is called.
        sys.path[:] = dict.fromkeys([str(self._folder), *sys.path])
        importlib.invalidate_caches()
        try:
            return importlib.import_module(self._module)
        except (Exception, SystemExit) as error:
            raise EvalkitError(f"{self.reference} could not be imported. {_explained(error, sources)}") from None
        finally:
            for name, file in sources.files.items():
                if loaded_from(name) == file.path.resolve():
                    setattr(sys.modules[name], _LOADED_AS, sources.hash_of(name))

    def _find_function(self, module: ModuleType) -> object:
        found: object = module
        for name in self.function_name.split("."):
            if not hasattr(found, name):
                known = [each for each in dir(found) if each[0] != "_" and callable(getattr(found, each, None))]
                where = shown_path(module.__file__ or self._module)
                raise EvalkitError(
                    f"{where} has no function '{self.function_name}'. {did_you_mean(name, known)}".strip()
                )
            found = getattr(found, name)
        return found

    def _checked(self, found: object, parameters: tuple[str, ...]) -> Callable[..., object]:
        example = f"def {self.function_name.rpartition('.')[2]}({', '.join(parameters)}):"
        if not callable(found) or inspect.isclass(found):
            raise EvalkitError(f"{self.reference} is not a function. It should start as `{example}`")
        if inspect.isgeneratorfunction(found) or inspect.isasyncgenfunction(found):
            raise EvalkitError(f"{self.reference} yields its answer in parts. Name a function that returns it whole.")
        try:
            with suppress(ValueError):  # Functions written in C have no signature to check.
                inspect.signature(found).bind(*parameters)
        except TypeError:
            raise EvalkitError(f"{self.reference} must take the {' and the '.join(parameters)}: `{example}`") from None
        return found


def _forget_outdated(sources: Sources) -> None:
    """Python keeps a module for good, so a kernel would go on running code that has since been edited."""
    for name, file in sources.files.items():
        place = loaded_from(name)
        is_a_teams = place and not is_installed(place) and hasattr(sys.modules[name], _LOADED_AS)
        if name in sys.modules and place != file.path.resolve() and not is_a_teams:
            raise EvalkitError(
                f"Python has loaded another module called '{name}', so {shown_path(file.path)} can't be. Rename it."
            )
    for name, file in sources.files.items():
        loaded_as = getattr(sys.modules.get(name), _LOADED_AS, None)
        is_current = loaded_as == sources.hash_of(name) if loaded_as else is_installed(file.path)
        if is_current and loaded_from(name) == file.path.resolve():
            continue
        package, _, last = name.rpartition(".")
        if (forgotten := sys.modules.pop(name, None)) and getattr(sys.modules.get(package), last, None) is forgotten:
            delattr(sys.modules[package], last)
        if not is_installed(file.path):
            with suppress(OSError):  # Compiled code goes by size and whole seconds, and so misses a quick edit.
                Path(importlib.util.cache_from_source(str(file.path))).unlink()


def _explained(error: BaseException, sources: Sources) -> str:
    """With the last line of the team's own code that it passed through."""
    own = {file.path.resolve() for file in sources.files.values()}
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    said = str(error)
    if isinstance(error, SyntaxError) and error.filename:
        places, said = [*places, (error.filename, error.lineno)], error.msg
    where = [f"{shown_path(name)}, line {line}: " for name, line in places if Path(name).resolve() in own]
    is_missing = isinstance(error, ModuleNotFoundError)
    advice = " Install it into evalkit's Python, or name its folder in PYTHONPATH." if is_missing else ""
    return f"{''.join(where[-1:])}{clip(redact(f'{type(error).__name__}: {said}'), 500).rstrip(':.')}.{advice}"
