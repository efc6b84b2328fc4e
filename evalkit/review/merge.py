"""Taking in a colleague's grades, from their sheet or their bundle."""

from collections.abc import Sequence
from pathlib import Path
from typing import Final

from evalkit.cases.formats.table import numbered
from evalkit.errors import EvalkitError
from evalkit.evidence.loading import load_stored
from evalkit.files import explained, read_lines
from evalkit.pane.ledger import Ledger
from evalkit.review.sheet import read_sheet, saved_at
from evalkit.runs.blind_marks import FIXED, changes_fixed
from evalkit.runs.marking import new_lines
from evalkit.runs.reviewers import Spellings
from evalkit.runs.reviews import (
    Subject,
    applicable_reviews,
    line_identity,
    reviews_of,
    subject_in,
    usable,
    written_here,
)
from evalkit.schema import ReviewLine
from evalkit.validation import fits
from evalkit.wording import count

_PARTS: Final = ("passed", "blind", "note", "tags")
_CHANGED = "the case or reply is not in this run, or has changed"


def merge(ledger: Ledger, path: Path, by: str | None) -> str:
    """Says what was taken in. Merging the same file again changes nothing."""
    with explained("read", path):
        path.stat()
    from_run = path.is_dir() or path.suffix.lower() in (".zip", ".ipynb", ".jsonl")
    known = ledger.lines()
    spelt = Spellings(line["by"] for line in known)
    lines, left_out, fixed = (
        (*_run_lines(ledger, path, spelt(by), spelt), 0) if from_run else _sheet_lines(ledger, path, spelt(by))
    )
    lines, overtaken = _not_overtaken(lines, known)
    ledger.append(lines)
    merged = _replies([line for line in lines if "seen" not in line])
    disputed = len({id(row.people) for row in ledger.reviewed() if row.disputed})
    sentences = [
        f"Merged what {path.name} says of {count(merged, 'reply', 'replies')}."
        if merged
        else f"Nothing new in {path.name}.",
        f"On {count(overtaken, 'reply', 'replies')}, it is older than that person's last word, which stands."
        if overtaken
        else "",
        f"It changes {count(fixed, 'blind grade')}, left as before. {FIXED}" if fixed else "",
        f"Left out {left_out}: {_CHANGED}." if left_out else "",
        f"People disagree on {count(disputed, 'reply', 'replies')}: see review.select(disputed=True)."
        if disputed
        else "",
    ]
    return " ".join(filter(None, sentences))


def _sheet_lines(ledger: Ledger, path: Path, by: str | None) -> tuple[list[ReviewLine], str, int]:
    """The lines, the rows left out, and how many fixed grades it would change."""
    sheet = read_sheet(path, ledger)
    if sheet.unmatched and not sheet.changes:
        raise EvalkitError(
            f"Nothing was merged from {path.name}: in every filled row, {_CHANGED}. Merge it into the run it came from."
        )
    if by is None:
        raise _whose(path)
    lines = new_lines(ledger.stored, ledger.opinions, by, sheet.changes, saved_at(path))
    left_out = numbered("row", sheet.unmatched) if sheet.unmatched else ""
    return lines, left_out, changes_fixed(ledger.opinions, by, sheet.changes)


def _run_lines(ledger: Ledger, path: Path, by: str | None, spelt: Spellings) -> tuple[list[ReviewLine], str]:
    stored, theirs = ledger.stored, _lines_in(path, ledger.stored.id)
    if theirs and not usable(stored, theirs):
        raise EvalkitError(f"{path.name} holds no grades for the workload '{stored.workload}', so nothing was merged.")
    known = {line_identity(spelt.applied(line)) for line in (*written_here(stored), *reviews_of(stored))}
    applicable = applicable_reviews(stored, theirs)
    new = [line for line in map(spelt.applied, applicable) if line_identity(line) not in known]
    # Without a name they would pass for the grades of whoever reviews here, and replace them.
    if by is None and any(line.get("by") is None and "seen" not in line for line in new):
        raise _whose(path)
    named: list[ReviewLine] = [line if "seen" in line else line | {"by": line.get("by") or by} for line in new]
    lapsed = _replies(usable(stored, theirs)) - _replies(applicable)
    left_out = count(lapsed, "reply", "replies") if lapsed else ""
    return [line for line in named if line_identity(line) not in known], left_out


def _not_overtaken(lines: Sequence[ReviewLine], known: Sequence[ReviewLine]) -> tuple[list[ReviewLine], int]:
    """Without whatever the same person has changed since, and the number of replies that this concerns."""
    latest: dict[tuple[Subject, str | None, str], str] = {}
    for line in known:
        for part in (part for part in _PARTS if part in line):
            key = subject_in(line), line["by"], part
            latest[key] = max(latest.get(key, ""), line["time"])
    kept, overtaken = [], set()
    for line in (line.copy() for line in lines):
        for part in _PARTS:
            if part in line and latest.get((subject_in(line), line["by"], part), "") > line["time"]:
                del line[part]
                overtaken.add(subject_in(line))
        if any(part in line for part in (*_PARTS, "drawn", "seen")):
            kept.append(line)
    return kept, len(overtaken)


def _lines_in(path: Path, run_id: str) -> list[ReviewLine]:
    if path.suffix.lower() == ".jsonl":
        return [line for line in read_lines(path)[0] if fits(line, ReviewLine)]
    try:
        stored = load_stored(path, run_id)
    except EvalkitError:
        stored = load_stored(path)
    return applicable_reviews(stored)


def _replies(lines: Sequence[ReviewLine]) -> int:
    return len(set(map(subject_in, lines)))


def _whose(path: Path) -> EvalkitError:
    return EvalkitError(
        f"{path.name} does not say whose grades it holds. Give their name, as in review.merge(path, by='Ben')."
    )
