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


def signed(line: ReviewLine, *, in_panel: bool) -> ReviewLine:
    """As written here, and not merged from elsewhere."""
    line = line | {"account": own_account()}
    return line | {"in_panel": True} if in_panel else line


def adopted(lines: Sequence[ReviewLine], me: Reviewer, *, in_panel: bool = False) -> list[ReviewLine]:
    """Unnamed lines become those of the first name given on their account, each time that name is given.

    Code may mark in anyone's name, such as an answer key's, so a name given there adopts only what code marked.
    `me` is about to write, and so sees the lines as they will then be.
    """
    named = list(lines)
    owners: dict[tuple[str, bool], str] = {}
    waiting: dict[tuple[str | None, bool], list[int]] = {}
    writers = [(line["by"], line.get("account"), line.get("in_panel", False)) for line in lines]
    for at, (by, account, by_hand) in enumerate([*writers, (me, own_account(), in_panel)]):
        if at < len(lines) and "seen" in lines[at]:  # It is nobody's opinion.
            continue
        if by is None:
            waiting.setdefault((account, by_hand), []).append(at)
        elif account and owners.setdefault((account, by_hand), by.casefold()) == by.casefold():
            for origin in [(account, False), *([(account, True), (None, False)] if by_hand else [])]:
                for earlier in waiting.pop(origin, ()):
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
