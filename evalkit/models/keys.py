"""Where keys come from, and keeping them out of everything that is stored or shown."""

import getpass
import io
import json
import os
import sys
import threading
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from json.encoder import encode_basestring
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

from evalkit.files import explained
from evalkit.models.key_shapes import secrets_among
from evalkit.schema import ModelRecord
from evalkit.types import Case, Request

HIDDEN = "[key hidden]"

_Value = TypeVar("_Value")
_SECRET_ENDINGS = ("API_KEY", "APIKEY", "ACCESS_KEY", "TOKEN", "SECRET")
# Placeholder keys such as `ollama` are everyday words, and hiding those would spoil messages.
_SHORTEST_KEY = 8
_LONGEST_WORD = 15


@dataclass
class _Memory:
    """What must last as long as the process. A key is only ever sent from the folder that it belongs to."""

    typed: dict[tuple[Path, str], str] = field(default_factory=dict)
    """By folder and variable."""
    to_hide: set[str] = field(default_factory=set)
    files_read: dict[Path, Mapping[str, str]] = field(default_factory=dict)
    """For hiding alone, since a key from any of them can turn up in a later export."""


_memory = _Memory()


def lookup(variable: str, folder: Path | None = None) -> str | None:
    """From the environment, the `.env` in `folder`, the one in the current folder, or a prompt. Blank is unset."""
    if value := os.environ.get(variable, "").strip():
        return value
    places = _places(folder)
    found = [_env_file(place).get(variable) for place in places]
    return next(filter(None, (*found, *(_memory.typed.get((place, variable)) for place in places))), None)


def ask_for(variable: str, folder: Path | None = None) -> str | None:
    """Ask with a hidden prompt, but only in a notebook cell with someone at the keyboard."""
    if not _is_running_a_cell():
        return None
    try:
        key = getpass.getpass(f"Paste {variable} (hidden, and forgotten when the kernel stops): ").strip()
    except (NotImplementedError, EOFError):  # The client, such as nbclient, takes no input.
        return None
    if key:
        remember(variable, key, folder)
    return key or None


def remember(variable: str, key: str, folder: Path | None = None) -> None:
    """Keep a pasted key until the process ends."""
    _memory.typed[_places(folder)[0], variable] = protect(key)


def how_to_set(variable: str) -> str:
    return (
        "In JupyterLab, the form or the cell that runs the model asks you to paste the key. To keep it for good, put "
        f"the line {variable}=… in a file named .env beside your notebook or workload file, or set that "
        "environment variable."
    )


def forget_typed() -> None:
    """Ask again next time, since a key was refused."""
    _memory.typed.clear()


def protect(secret: str) -> str:
    """Have `redact` hide this value from now on."""
    if len(secret) >= _SHORTEST_KEY and not (secret.isalpha() and len(secret) <= _LONGEST_WORD):
        _memory.to_hide.update((secret, quote(secret, safe=""), secret.removeprefix("Bearer ")))
    return secret


def protect_keys_beside(folder: Path) -> None:
    """Have `redact` hide the keys in this folder's `.env`, which another process may have used."""
    _env_file(folder.absolute())


def protect_keys_of(model: ModelRecord) -> None:
    """Have `redact` hide a recorded model's keys. Its variable can have any name, and may never have been read here."""
    for values in _sources():
        protect(values.get(model.get("key_variable") or "", "").strip())
    settings = model.get("settings") or {}
    for secret in secrets_among([settings.get("api_base"), settings.get("extra_body")]):
        protect(secret)


class Secrets:
    """Every key that evalkit has sent or will send, and any other that is in the environment or a `.env` file now.

    Searching those is slow, so a connection keeps one of these for all its calls.
    """

    def __init__(self) -> None:
        named = (values[name].strip() for values in _sources() for name in values if name.endswith(_SECRET_ENDINGS))
        self._found = {secret for secret in named if len(secret) > _LONGEST_WORD}

    def hide(self, value: _Value) -> _Value:
        return without(self._found | _memory.to_hide, value)

    def hide_in_answer(self, value: _Value, cases: Iterable[Case], request: Request) -> _Value:
        """For what will be graded. Whatever the cases or the request say themselves is left as it is."""
        written = json.dumps(value, ensure_ascii=False, default=str)
        secrets = [secret for secret in self._found | _memory.to_hide if encode_basestring(secret)[1:-1] in written]
        for material in chain([[request.messages, request.tools]], (case.to_json() for case in cases)):
            if not secrets:
                return value
            said = json.dumps(material, ensure_ascii=False, default=str).casefold()
            secrets = [secret for secret in secrets if secret.casefold() not in said]
        return without(secrets, value)


def redact(value: _Value) -> _Value:
    """A copy of text or JSON with all `Secrets` hidden."""
    return Secrets().hide(value)


def without(secrets: Iterable[str], value: _Value) -> _Value:
    """A copy of text or JSON with these secrets hidden."""
    longest_first = sorted(secrets, key=len, reverse=True)

    def hide(part: Any) -> Any:
        if isinstance(part, dict):
            return {name: hide(item) for name, item in part.items()}
        if isinstance(part, list | tuple):
            return [hide(item) for item in part]
        for secret in longest_first if isinstance(part, str) else ():
            part = part.replace(secret, HIDDEN)
        return part

    hidden: _Value = hide(value)
    return hidden


def _sources() -> list[Mapping[str, str]]:
    protect_keys_beside(Path())
    return [os.environ, *_memory.files_read.values()]


def _places(folder: Path | None) -> list[Path]:
    return [place.absolute() for place in (folder, Path()) if place is not None]


def _is_running_a_cell() -> bool:
    if "ipykernel" not in sys.modules or threading.current_thread() is not threading.main_thread():
        return False
    from IPython.core.getipython import get_ipython

    kernel = getattr(get_ipython(), "kernel", None)
    # A prompt opened by a widget's button would wait for ever, unseen.
    return kernel is not None and kernel.get_parent().get("header", {}).get("msg_type") == "execute_request"


def _env_file(folder: Path) -> Mapping[str, str]:
    path = folder / ".env"
    if not path.is_file():
        return {}
    status = path.stat()
    values = _memory.files_read[path] = _parse(path, (status.st_mtime_ns, status.st_size))
    return values


@lru_cache(maxsize=8)
def _parse(path: Path, _state: tuple[int, int]) -> dict[str, str]:
    from dotenv import dotenv_values

    with explained("read", path):
        content = path.read_bytes()
    # Windows PowerShell's `>` writes UTF-16.
    encoding = "utf-16" if content.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
    values = dotenv_values(stream=io.StringIO(content.decode(encoding, "replace"), newline=None), interpolate=False)
    return {name: value.strip() for name, value in values.items() if value and value.strip()}
