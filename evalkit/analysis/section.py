"""What every section of the score card has."""

from typing import NotRequired

from typing_extensions import TypedDict


class Section(TypedDict):
    lines: list[str]
    """What the terminal shows of it."""
    notes: NotRequired[list[str]]
    """Warnings, which join the card's own."""
