"""Corrections to expected answers, kept in `runs/corrections.jsonl` so that every run on those cases hears of them."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from evalkit.files import append_lines, explained, now
from evalkit.hashing import digest, digest_bytes
from evalkit.runs.logs import read_log
from evalkit.runs.stored import StoredRun
from evalkit.schema import CorrectionLine
from evalkit.types import Case
from evalkit.wording import listing

CORRECTIONS = "corrections.jsonl"


def file_digest(path: Path) -> str | None:
    with suppress(OSError):
        return digest_bytes(path.read_bytes())
    return None


def log_correction(runs_dir: Path, file: Path, digest_before: str | None, case: Case, expected: object) -> None:
    """`case` is as it was, and `file` has been changed."""
    try:
        place = Path(os.path.relpath(file, runs_dir))
    except ValueError:  # On another drive.
        place = file
    line = CorrectionLine(
        file=place.as_posix(),
        file_before=digest_before,
        file_after=file_digest(file),
        case_id=case.id,
        case=_identity(case),
        expected=expected,
        time=now(),
    )
    with explained("save to", runs_dir / CORRECTIONS):
        runs_dir.mkdir(parents=True, exist_ok=True)
        append_lines(runs_dir / CORRECTIONS, [line])


def missed_corrections(stored: StoredRun) -> dict[str, object]:
    """What the case file now expects, by case id, where this run has a value that has since been corrected."""
    if stored.sealed or stored.path is None:
        return {}
    runs_dir, source = stored.path.parent, stored.record["task_set"].get("source")
    lines = [line for line in read_log(runs_dir / CORRECTIONS, CorrectionLine) if Path(line["file"]).name == source]
    latest: dict[str, object] = {}
    replaced = set()
    for line in _in_force(lines, runs_dir):
        latest.setdefault(line["case_id"], line["expected"])
        replaced.add(line["case"])
    corrected = (case for case in stored.cases if case.id in latest and case.expected != latest[case.id])
    return {case.id: latest[case.id] for case in corrected if _identity(case) in replaced}


def correction_notes(stored: StoredRun) -> list[str]:
    if not (missed := missed_corrections(stored)):
        return []
    return [
        f"This run still has the old expected answer for {listing(missed, limit=5)}, which has since been corrected "
        f"in {stored.record['task_set']['source']}. Run the workload again: the stored replies are reused."
    ]


def _in_force(lines: Sequence[CorrectionLine], runs_dir: Path) -> Iterator[CorrectionLine]:
    """Newest first, back to when the file was last changed by other means, which may have undone them."""
    digests = {file: file_digest(runs_dir / file) for file in {line["file"] for line in lines}}
    for line in reversed(lines):
        follows = digests[line["file"]] is not None and line["file_after"] == digests[line["file"]]
        digests[line["file"]] = line["file_before"] if follows else None
        if follows:
            yield line


def _identity(case: Case) -> str:
    return digest([case.id, case.input, case.choices, case.expected])
