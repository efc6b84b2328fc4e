"""Markdown for chat and pull requests, in which users' text stays text."""

import re
from collections.abc import Iterable, Sequence

from evalkit.wording import for_terminal

_MARKUP = re.compile(r"[\\`*\[\]<>|~$&#!]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=^\d)[.)]|(?<=^\d\d)[.)]")
# GitHub and chat tools link addresses and notify @names even when they are escaped. An unseen joiner stops both.
_LINKED = re.compile(r"@(?=\w)|:(?=//)|\bwww(?=\.)", re.IGNORECASE)


def escape(text: object) -> str:
    """One line that shows as typed: no emphasis, link, picture, HTML, maths or mention."""
    line = for_terminal(" ".join(str(text).split()))
    return _LINKED.sub("\\g<0>\u2060", _MARKUP.sub(r"\\\g<0>", line))


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Every cell is escaped."""
    lines = [[*map(escape, headers)], ["---"] * len(headers), *([*map(escape, row)] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def fenced(text: str) -> str:
    """A block that shows as typed, in a fence longer than any that it holds."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return "\n".join([f"{fence}text", *map(for_terminal, text.splitlines()), fence])
