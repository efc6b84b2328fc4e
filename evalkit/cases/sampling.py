"""Choosing cases, and keeping a record of how."""

from evalkit.types import Json


def selection_warnings(task_set: Json) -> list[str]:
    return []
