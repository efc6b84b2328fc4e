"""`runs/exports.jsonl`: a line for each export, so that a run's card can say what has changed since."""

from contextlib import suppress

from evalkit.errors import EvalkitError
from evalkit.files import append_lines
from evalkit.runs.logs import read_log
from evalkit.runs.stored import StoredRun
from evalkit.schema import (
    ExportLine,
)

EXPORTS = "exports.jsonl"


def log_export(stored: StoredRun, line: ExportLine) -> None:
    if stored.path:
        # A read-only store can still be exported; it only can't remember that it was.
        with suppress(EvalkitError):
            append_lines(stored.path.parent / EXPORTS, [line])


def exports_beside(stored: StoredRun) -> list[ExportLine]:
    """The exports of this run's workload, oldest first."""
    lines = read_log(stored.path.parent / EXPORTS, ExportLine) if stored.path else []
    return [line for line in lines if line["workload"] == stored.workload]
