"""Lists of dicts, DataFrames and Parquet as tables of plain JSON values."""

from __future__ import annotations

import io
import json
import math
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, datetime, time
from typing import TYPE_CHECKING, Any

from evalkit.cases.formats.bad_rows import BadRow
from evalkit.cases.formats.limits import MAX_DEPTH, MAX_UNPACKED_BYTES, check_bytes, check_shape, too_deep
from evalkit.cases.formats.table import Table, is_blank, tidy_header
from evalkit.errors import EvalkitError
from evalkit.types import Json, as_text, fold_header
from evalkit.wording import clip

if TYPE_CHECKING:
    import pandas as pd

_JSON_COLUMNS = b"evalkit.json_columns"


def plain(value: Any, depth: int = 0) -> Any:
    """The value as JSON can hold it. Raises RecursionError beyond the limit on nesting."""
    if value is None or type(value) in (str, int, bool):
        return value
    if depth >= MAX_DEPTH:
        raise RecursionError
    if isinstance(value, Mapping):
        return {str(key): plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        items = [plain(item, depth + 1) for item in value]
        return items if isinstance(value, list | tuple) else sorted(items, key=as_text)
    return _plain_scalar(value, depth)


def _plain_scalar(value: Any, depth: int) -> Any:
    pandas = sys.modules.get("pandas")
    if pandas and (value is pandas.NA or value is pandas.NaT):
        return None
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None if math.isnan(value) else str(value)
    if isinstance(value, date | time):
        return moment_text(value)
    if isinstance(value, bytes):
        return value.decode("utf-8")
    if hasattr(value, "tolist"):
        return plain(value.tolist(), depth + 1)
    return str(value)


def moment_text(value: date | time) -> str:
    """ISO 8601, without the midnight that spreadsheets add to a date."""
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() and not value.tzinfo else value.isoformat(" ")
    return value.isoformat()


def table_from_records(name: str, records: Sequence[Any], numbers: Sequence[int] = (), unit: str = "item") -> Table:
    """Keys that differ only in case or spacing from one record to the next are one column."""
    check_shape(name, len(records), 1)
    spellings: dict[str, str] = {}
    headers: dict[object, str] = {}
    rows: list[Json] = []
    kept: list[int] = []
    bad: list[BadRow] = []
    for number, record in zip(numbers or range(1, len(records) + 1), records, strict=True):
        place = f"{name}, {unit} {number}"
        if not isinstance(record, Mapping):
            fix = 'Write each case as {"input": "…", "expected": "…"}.'
            bad.append(BadRow((number,), f"{place} is {clip(repr(record), 40)}, which has no named columns. {fix}"))
            continue
        for key in record:
            if key not in headers:
                headers[key] = spellings.setdefault(fold_header(tidy_header(key)), tidy_header(key))
                check_shape(name, len(records), len(spellings))
        try:
            row = _plain_row(place, record, headers)
        except EvalkitError as error:
            bad.append(BadRow((number,), str(error)))
            continue
        if any(value is not None for value in row.values()):
            rows.append(row)
            kept.append(number)
    blanks = dict.fromkeys(spellings.values())
    return Table(name, list(blanks), [blanks | row for row in rows], kept, unit, bad=bad)


def _plain_row(place: str, record: Mapping[Any, Any], headers: Mapping[object, str]) -> Json:
    row: Json = {}
    for key, value in record.items():
        if headers[key] in row:
            first = next(other for other in record if headers[other] == headers[key])
            raise EvalkitError(f"{place} has both '{first}' and '{key}', which name one column. Rename one of them.")
        try:
            cell = plain(value)
        except RecursionError:
            raise too_deep(place) from None
        except UnicodeDecodeError:
            raise EvalkitError(
                f"{place}: '{key}' holds binary data. Save it as a file, and put the file's name in the column."
            ) from None
        row[headers[key]] = None if is_blank(cell) else cell
    return row


def table_from_frame(frame: pd.DataFrame, name: str = "The DataFrame") -> Table:
    check_shape(name, *frame.shape)
    if any(level is not None and level not in frame.columns for level in frame.index.names):
        frame = frame.reset_index()
    headers = [".".join(filter(None, map(str, key))) if isinstance(key, tuple) else str(key) for key in frame.columns]
    _refuse_repeats(name, headers)
    columns = [_restore_whole_numbers(frame.iloc[:, position]) for position in range(len(headers))]
    records = [dict(zip(headers, values, strict=True)) for values in zip(*columns, strict=True)]
    table = table_from_records(name, records, unit="row")
    table.headers = table.headers or headers
    return table


def _refuse_repeats(name: str, headers: Sequence[str]) -> None:
    for position, header in enumerate(headers):
        if (first := headers.index(header)) != position:
            raise EvalkitError(
                f"{name}: columns {first + 1} and {position + 1} are both headed '{header}'. Rename or drop one."
            )


def _restore_whole_numbers(column: pd.Series[Any]) -> list[Any]:
    """pandas turns 7 into 7.0 when its column has a blank."""
    values: list[Any] = column.tolist()
    if column.dtype.kind != "f":
        return values
    if column.dtype == "float32":
        values = [float(str(value)) for value in column.to_numpy()]  # Keeps 0.1 from becoming 0.10000000149.
    values = [plain(value) for value in values]
    if None in values and all(isinstance(value, float) and value.is_integer() for value in filter(None, values)):
        return [None if value is None else int(value) for value in values]
    return values


def read_parquet(content: bytes, name: str) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(io.BytesIO(content))
        check_shape(name, file.metadata.num_rows, len(file.schema_arrow))
        groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
        check_bytes(f"{name}, unpacked,", sum(group.total_byte_size for group in groups), MAX_UNPACKED_BYTES)
        _refuse_repeats(name, file.schema_arrow.names)
        if b"pandas" in (file.schema_arrow.metadata or {}):
            return table_from_frame(file.read().to_pandas(), name)
        records = file.read().to_pylist()
        for header in json.loads((file.schema_arrow.metadata or {}).get(_JSON_COLUMNS, "[]")):
            for record in records:
                record[header] = json.loads(record.get(header) or "null")
    except (pa.ArrowException, OSError, ValueError):
        raise EvalkitError(f"{name} is damaged, or is not a Parquet file. Export it again.") from None
    return table_from_records(name, records, unit="row")


def arrow_table(headers: Sequence[str], rows: Iterable[Json], encode: Callable[[Any], str] = json.dumps) -> Any:
    """A pyarrow table. A column that Arrow would refuse or alter, such as numbers mixed with text, is encoded."""
    import pyarrow as pa

    records = list(rows)
    arrays, as_json = {}, []
    for header in headers:
        values = [record.get(header) for record in records]
        try:
            arrays[header] = pa.array(values)
            faithful = json.dumps(arrays[header].to_pylist()) == json.dumps(values) and "{}" not in json.dumps(values)
        except (pa.ArrowException, OverflowError, UnicodeError, TypeError):
            faithful = False
        if not faithful:
            arrays[header] = pa.array([None if value is None else encode(value) for value in values], pa.string())
            as_json.append(header)
    return pa.table(arrays, metadata={_JSON_COLUMNS: json.dumps(as_json)} if as_json else None)


def parquet_bytes(headers: Sequence[str], rows: Iterable[Json]) -> bytes:
    import pyarrow.parquet as pq

    stream = io.BytesIO()
    pq.write_table(arrow_table(headers, rows), stream)
    return stream.getvalue()
