"""Reading a run that an earlier release stored in an earlier format. Its files change only when it is run again."""

from collections.abc import Callable, Mapping
from typing import TypeAlias

from evalkit import version
from evalkit.schema import Json

Migration: TypeAlias = Callable[[str, Json], Json]
"""Takes a file's name with its record or one of its lines, and gives that value as the next format has it."""

MIGRATIONS: Mapping[int, Migration] = {}
"""By the format that each one reads. Every format below `FORMAT` needs one."""


def migrated(values: list[Json], file_name: str, written_in: int) -> list[Json]:
    for number in range(written_in, version.FORMAT):
        values = [MIGRATIONS[number](file_name, value) for value in values]
    return values
