"""What the user agreed to for each workload file. It is kept outside every project, so no file can bring its own."""

import json
import os
from collections.abc import Set
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path

from evalkit.files import json_bytes, write_atomically
from evalkit.hashing import digest, short

FOLDER_VARIABLE = "EVALKIT_APPROVALS"


def approved_for(path: Path) -> frozenset[str]:
    """The concerns that were approved for the file at this place."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        return frozenset(json.loads(_note_for(path).read_bytes())["approved"])
    return frozenset()


def approve(path: Path, concerns: Set[str]) -> None:
    """In place of any earlier ones: two things that were each agreed to may not be harmless together."""
    if concerns != approved_for(path):
        write_atomically(_note_for(path), json_bytes({"file": str(path.resolve()), "approved": sorted(concerns)}))


def _note_for(path: Path) -> Path:
    folder = os.environ.get(FOLDER_VARIABLE) or user_data_path("evalkit", appauthor=False) / "approvals"
    return Path(folder, f"{short(digest(str(path.resolve())), 32)}.json")
