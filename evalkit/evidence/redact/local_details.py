"""Keeping keys, the home folder and this computer's name out of everything that leaves it."""

import json
import re
import socket
from functools import cache
from pathlib import Path
from typing import TypeVar

from evalkit.models.keys import HIDDEN, protect, redact

_Value = TypeVar("_Value")

# The patterns also run over JSON, where a line break is `\n`, and over tracebacks, which carry colour codes.
_START = r"(?:(?<![\w.-])|(?<=\\[nrt])|(?<=\dm))"
_END = r"(?![\w-])"
_LONGEST_EVERYDAY_WORD = 11
_KEY_IN_CODE = re.compile(
    r"""(?:key|token|secret|password)["']?\]?\s*[=:,]\s*(?:["']|(?<==))((?=[\w+/=.-]*\d)[\w+/=.-]{16,})(?![\w(\[])""",
    re.IGNORECASE,
)


def protect_keys_in(code: str) -> None:
    """A key that a cell sets is known only to the kernel."""
    for key in _KEY_IN_CODE.findall(code):
        protect(key)


def clean(text: str) -> str:
    text = redact(text)
    for needle, pattern, replacement in _patterns(Path.home(), socket.gethostname()):
        if needle in text.casefold():
            text = pattern.sub(replacement, text)
    return text


def may_be_cleaned(text: str) -> bool:
    """Whether it holds something that `clean` puts in place of what it removes."""
    return any(mark in text for mark in ("~", "localhost", HIDDEN))


def without_host(text: str) -> str:
    """For a cell's output, which may print this computer's name alone, even where that is an everyday word."""
    name = socket.gethostname().partition(".")[0]
    return re.sub(rf"{_START}{re.escape(name)}{_END}", "localhost", text) if name.isalpha() and name[1:] else text


def clean_all(value: _Value) -> _Value:
    """As `clean`, for a JSON value of any size. Returns the same object if there was nothing to remove."""
    text = json.dumps(value, ensure_ascii=False)
    cleaned = clean(text)
    return value if cleaned == text else json.loads(cleaned)


@cache
def _patterns(home: Path, host: str) -> list[tuple[str, re.Pattern[str], str]]:
    patterns = []
    if home.name:
        parts = [re.escape(part) for part in re.split(r"[\\/]+", str(home))]
        path = r"(?:\\\\|\\|/)".join(parts)
        patterns.append((home.name.casefold(), re.compile(f"{_START}{path}{_END}", re.IGNORECASE), "~"))
    name = host.partition(".")[0]
    if name and name.casefold() != "localhost" and not name.isdigit():
        pattern = re.compile(_host_pattern(name, host), re.IGNORECASE)
        patterns.append((name.casefold(), pattern, "localhost"))
    return patterns


def _host_pattern(name: str, full_name: str) -> str:
    short = re.escape(name)
    qualified = rf"{short}\.local" if full_name == name else rf"{re.escape(full_name)}|{short}\.local"
    if name.isalpha() and len(name) <= _LONGEST_EVERYDAY_WORD:
        # A computer may be called `ubuntu` or `mars`. Such a word goes only where it stands as an address.
        return rf"{_START}(?:{qualified}){_END}|(?:(?<=//)|(?<=\w@)){short}(?![\w-]|\.\w)"
    return rf"{_START}(?:{qualified}|{short}){_END}"
