"""An IPython extension for `evalkit share`: it notes the redacted columns of every DataFrame that a notebook holds.

Rows that never became cases have names in them too, and an output may show those without their header.
"""

import json
import os
import sys
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

from evalkit.cases.snapshots import snapshot_folder
from evalkit.files import json_bytes, write_atomically
from evalkit.types import fold_header

REDACTED = "EVALKIT_REDACTED"
"""The columns' names, as JSON. Only `evalkit share` sets it."""
_FILE = "frames.json"


def load_ipython_extension(shell: Any) -> None:
    wanted, folder = set(map(fold_header, json.loads(os.environ[REDACTED]))), snapshot_folder()
    seen: dict[str, dict[str, None]] = {}

    def note(outcome: Any) -> None:
        before = sum(map(len, seen.values()))
        for value in [*shell.user_ns.values(), outcome and outcome.result]:
            for header, texts in _columns(value, wanted):
                seen.setdefault(header, {}).update(dict.fromkeys(texts))
        if folder and sum(map(len, seen.values())) > before:
            write_atomically(folder / _FILE, json_bytes({header: list(texts) for header, texts in seen.items()}))

    shell.events.register("post_run_cell", note)


def noted_columns(folder: Path) -> dict[str, list[str]]:
    file = folder / _FILE
    columns: dict[str, list[str]] = json.loads(file.read_bytes()) if file.exists() else {}
    return columns


def _columns(value: object, wanted: set[str]) -> Iterator[tuple[str, Sequence[str]]]:
    """Of a DataFrame or Series, several of them (a workbook's sheets), or rows as `csv` and `json` give them."""
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(value, pandas.DataFrame | pandas.Series):
        frame = value.to_frame() if isinstance(value, pandas.Series) else value
        columns = [column for header, column in frame.items() if fold_header(str(header)) in wanted]
        for axis in (frame.index, frame.columns):
            levels = (level for level, header in enumerate(axis.names) if fold_header(str(header)) in wanted)
            columns += [axis.get_level_values(level) for level in levels]
        yield from ((str(column.name), column.dropna().astype(str).unique().tolist()) for column in columns)
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        for header in (header for header in value[0] if fold_header(str(header)) in wanted):
            yield header, [str(row[header]) for row in value if isinstance(row, dict) and row.get(header) is not None]
    elif pandas and isinstance(value, dict | list | tuple):
        items = value.values() if isinstance(value, dict) else value
        for frame in takewhile(lambda item: isinstance(item, pandas.DataFrame | pandas.Series), items):
            yield from _columns(frame, wanted)
