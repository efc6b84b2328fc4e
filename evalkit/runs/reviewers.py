"""Which lines are one person's, whatever name she gave at the time."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeAlias

from evalkit.hashing import digest, short
from evalkit.schema import ReviewLine

Reviewer: TypeAlias = str | None
"""The name that a person chose to go by, if any."""


def own_account() -> str:
    """Enough to tell colleagues apart in a shared folder, and too short to say who they are."""
    return short(digest(str(Path.home())), 4)


def adopted(lines: Sequence[ReviewLine], me: Reviewer) -> list[ReviewLine]:
    """Unnamed lines become those of the first name given on their account, each time that name is given.

    `me` is about to write, and so sees the lines as they will then be.
    """
    named = list(lines)
    owners: dict[str, str] = {}
    waiting: dict[str | None, list[int]] = {}
    writers = [*((line["by"], line.get("account")) for line in lines), *([(me, own_account())] if me else [])]
    for at, (by, account) in enumerate(writers):
        if by is None:
            waiting.setdefault(account, []).append(at)
        elif account and owners.setdefault(account, by.casefold()) == by.casefold():
            for earlier in (*waiting.pop(account, ()), *waiting.pop(None, ())):
                named[earlier] = lines[earlier] | {"by": by}
    return named


class Spellings:
    """`ben` is `Ben`. The first spelling that is met stands for the others."""

    def __init__(self, names: Iterable[Reviewer] = ()) -> None:
        self._first: dict[str, str] = {}
        for name in names:
            self(name)

    def __call__(self, by: Reviewer) -> Reviewer:
        return by and self._first.setdefault(by.casefold(), by)

    def applied(self, line: ReviewLine) -> ReviewLine:
        return line if (by := self(line["by"])) == line["by"] else line | {"by": by}
