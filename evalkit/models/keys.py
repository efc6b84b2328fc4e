"""Where keys come from, and keeping them out of everything that is stored or shown."""

import getpass
import io
import os
import sys
import threading
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from evalkit.files import PathLike, explained

HIDDEN = "[key hidden]"

_SECRET_ENDINGS = ("API_KEY", "APIKEY", "ACCESS_KEY", "TOKEN", "SECRET")
# Placeholder keys such as `ollama` are everyday words, and hiding those would spoil replies.
_SHORTEST_KEY = 8
_LONGEST_WORD = 15

_env_folder: Path | None = None
_typed: dict[str, str] = {}
_in_use: set[str] = set()


def use_env_file(folder: PathLike | None) -> None:
    """Look for keys in this folder's `.env` before the current folder's. The environment wins over both."""
    global _env_folder
    _env_folder = None if folder is None else Path(folder).absolute()


def lookup(variable: str) -> str | None:
    """A variable's value from the environment, a `.env` file or an earlier prompt. Blank counts as unset."""
    return os.environ.get(variable, "").strip() or _from_files().get(variable) or _typed.get(variable)


def ask_for(variable: str) -> str | None:
    """Ask with a hidden prompt, but only in a notebook cell with someone at the keyboard."""
    kernel = _kernel_running_a_cell()
    if kernel is None:
        return None
    try:
        key = getpass.getpass(f"Paste {variable} (hidden, and forgotten when the kernel stops): ").strip()
    except (NotImplementedError, EOFError):  # The client, such as nbclient, takes no input.
        return None
    if key:
        _typed[variable] = key
    return key or None


def how_to_set(variable: str) -> str:
    return (
        "In JupyterLab, the cell that runs the model asks you to paste the key. To keep it for good, put the line "
        f"{variable}=… in a file named .env beside your notebook or workload file, or set that environment variable."
    )


def forget_typed() -> None:
    """Ask again next time, since a key was refused."""
    _typed.clear()


def protect(secret: str) -> str:
    """Have `redact` hide this value from now on."""
    if len(secret) >= _SHORTEST_KEY and not (secret.isalpha() and len(secret) <= _LONGEST_WORD):
        _in_use.update((secret, quote(secret, safe=""), secret.removeprefix("Bearer ")))
    return secret


def redact(text: str) -> str:
    """Hide every key that evalkit has sent, and any other that the environment or a `.env` file holds."""
    return str(redact_all(text))


def redact_all(value: Any) -> Any:
    """As `redact`, for all the text in a JSON value."""
    at_hand = [lookup(name) or "" for name in (*os.environ, *_from_files()) if name.endswith(_SECRET_ENDINGS)]
    secrets = [*_in_use, *(secret for secret in at_hand if len(secret) > _LONGEST_WORD)]
    return _without(sorted(secrets, key=len, reverse=True), value)


def _without(secrets: list[str], value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without(secrets, item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without(secrets, item) for item in value]
    for secret in secrets if isinstance(value, str) else ():
        value = value.replace(secret, HIDDEN)
    return value


def _kernel_running_a_cell() -> Any:
    if "ipykernel" not in sys.modules or threading.current_thread() is not threading.main_thread():
        return None
    from IPython.core.getipython import get_ipython

    kernel = getattr(get_ipython(), "kernel", None)
    # A prompt opened by a widget's button would wait for ever, unseen.
    if kernel is None or kernel.get_parent().get("header", {}).get("msg_type") != "execute_request":
        return None
    return kernel


def _from_files() -> dict[str, str]:
    values: dict[str, str] = {}
    for folder in (Path(), _env_folder) if _env_folder else (Path(),):
        path = folder / ".env"
        if path.is_file():
            status = path.stat()
            values |= _parse(path.absolute(), (status.st_mtime_ns, status.st_size))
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
