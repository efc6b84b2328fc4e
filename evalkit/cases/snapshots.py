"""While `evalkit share` executes a notebook, it is told of each set of cases, so that it knows what to withhold."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from evalkit.files import json_bytes, write_atomically
from evalkit.hashing import digest_bytes, short
from evalkit.types import Case

SNAPSHOTS = "EVALKIT_SNAPSHOTS"
"""Names a temporary folder. Only `evalkit share` sets it."""


def snapshot_folder() -> Path | None:
    folder = os.environ.get(SNAPSHOTS)
    return Path(folder) if folder else None


def keep_cases(cases: Sequence[Case]) -> None:
    folder = snapshot_folder()
    if folder and cases:
        content = json_bytes({"roles": dict(cases[0].roles), "cases": [case.to_json() for case in cases]})
        write_atomically(folder / "cases" / f"{short(digest_bytes(content))}.json", content)


def kept_cases(folder: Path) -> list[Case]:
    sets = (json.loads(file.read_bytes()) for file in sorted((folder / "cases").glob("*.json")))
    return [Case.from_json(line, found["roles"]) for found in sets for line in found["cases"]]
