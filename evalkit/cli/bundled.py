"""The workbooks and sample data that come with evalkit, and copying them to where they can be edited."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from evalkit.errors import EvalkitError
from evalkit.files import explained, write_atomically

FIRST_WORKBOOK = Path("workbooks/01_first_evaluation.ipynb")

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries its own copy; a checkout has the folders beside the package.
_HOME = _PACKAGE / "_bundled" if (_PACKAGE / "_bundled").is_dir() else _PACKAGE.parent


def bundled_files(home: Path = _HOME) -> list[Path]:
    """Paths such as `data/tickets.csv`, without what running a workbook in a checkout leaves behind."""
    found = (path for folder in ("workbooks", "data") for path in (home / folder).rglob("*") if path.is_file())
    return sorted(name for name in (path.relative_to(home) for path in found) if not _is_leftover(name))


def copy_missing(names: Iterable[Path], folder: Path) -> list[Path]:
    """Copy those that `folder` does not have yet, and return them. A user's file is never replaced."""
    missing = [name for name in names if not (folder / name).exists()]
    for name in missing:
        with explained("read", _HOME / name):
            content = (_HOME / name).read_bytes()
        write_atomically(folder / name, content)
        if name.suffix == ".yaml":
            _approve_own(folder / name)
    return missing


def _approve_own(path: Path) -> None:
    """It is evalkit's own, so the form need not ask about the sample data in the folder next to it."""
    from evalkit.trust.approvals import approve
    from evalkit.trust.reach import concerns_in, reach_of
    from evalkit.workload.file import read_workload_file

    with suppress(EvalkitError):  # A claim's file is YAML too.
        approve(path, concerns_in(reach_of(read_workload_file(path), path)))


def _is_leftover(name: Path) -> bool:
    exported = name.parts[0] == "workbooks" and name.suffixes not in ([".ipynb"], [".yaml"])
    return exported or any(part.startswith(".") or part in ("runs", "__pycache__") for part in name.parts)
