"""What checking a file or a folder comes to."""

from dataclasses import dataclass, field
from pathlib import Path

from evalkit.evidence.verify.findings import Findings
from evalkit.runs.stored import StoredRun


@dataclass(frozen=True)
class Checked:
    runs: list[StoredRun]
    """Those that could be opened."""
    findings: Findings
    files: list[Path]
    """All that was read."""
    views: dict[int, list[str]] = field(default_factory=dict)
    """By cell, the HTML of a notebook's views of runs, as drawn again here."""
