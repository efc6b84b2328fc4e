"""How much a table may hold. Anything larger is refused before it can exhaust the kernel."""

from evalkit.errors import EvalkitError

MEGABYTE = 1_000_000
MAX_ROWS = 500_000
MAX_COLUMNS = 1_000
MAX_CELLS = 20_000_000
MAX_DEPTH = 50
MAX_FILE_BYTES = 250 * MEGABYTE
MAX_YAML_BYTES = 20 * MEGABYTE
MAX_UNPACKED_BYTES = 1_000 * MEGABYTE
MAX_ATTACHMENT_BYTES = 20 * MEGABYTE

_SPLIT_IT = "Export only the rows and columns that you need, or split it."


def check_bytes(name: str, size: int, limit: int = MAX_FILE_BYTES, *, fix: str = _SPLIT_IT) -> None:
    if size > limit:
        raise EvalkitError(f"{name} is too large: the limit is {limit // MEGABYTE:,} MB. {fix}")


def check_shape(name: str, rows: int, columns: int) -> None:
    sizes = (("rows", rows, MAX_ROWS), ("columns", columns, MAX_COLUMNS), ("cells", rows * columns, MAX_CELLS))
    for noun, size, limit in sizes:
        if size > limit:
            raise EvalkitError(f"{name} is too large: the limit is {limit:,} {noun}. {_SPLIT_IT}")


def too_deep(place: str) -> EvalkitError:
    return EvalkitError(f"{place} is nested too deeply: the limit is {MAX_DEPTH} levels. Flatten it.")
