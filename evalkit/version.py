"""The versions of evalkit, its libraries and its stored format."""

from functools import cache
from importlib import metadata

from evalkit.errors import EvalkitError

DISTRIBUTION = "evalkit-workbook"
FORMAT = 1
"""The format of everything evalkit stores. Readers ignore unknown keys and refuse a higher number."""


class NewerFormat(EvalkitError):
    """Not damage: it must be neither read nor written over."""


@cache
def installed_version(distribution: str = DISTRIBUTION) -> str | None:
    """Read a package's version without importing it."""
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None


def check_format(found: object, what: str) -> None:
    """Refuse something stored in a format that this version can't read."""
    if type(found) is not int or found < 1:
        raise EvalkitError(f"{what} has no valid 'format' number, so it is damaged or was not written by evalkit.")
    if found > FORMAT:
        raise NewerFormat(
            f"{what} is in format {found}, from a newer evalkit; this one reads up to format {FORMAT}. "
            "Upgrade evalkit to open it."
        )
