"""The versions that go into a record."""

from functools import cache
from importlib import metadata

DISTRIBUTION = "evalkit-workbook"
FORMAT = 1
"""The format of everything evalkit stores. Readers ignore unknown keys and refuse a higher number."""


@cache
def installed_version(distribution: str = DISTRIBUTION) -> str | None:
    """Read a package's version without importing it."""
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None
