"""Taking in a colleague's grades, from their sheet or their bundle."""

from collections.abc import Sequence
from pathlib import Path

from evalkit.cases.formats.table import numbered
from evalkit.errors import EvalkitError
from evalkit.evidence.loading import load_stored
from evalkit.files import explained, read_lines
from evalkit.pane.ledger import Ledger
from evalkit.review.sheet import read_sheet
from evalkit.runs.reviews import append_reviews, applicable_reviews, line_identity, reviews_of, subject_in, usable
from evalkit.schema import ReviewLine
from evalkit.validation import fits
from evalkit.wording import count

_CHANGED = "the case or reply is not in this run, or has changed"


def merge(ledger: Ledger, path: Path, by: str | None) -> str:
    """Says what was taken in. Merging the same file again changes nothing."""
    with explained("read", path):
        path.stat()
    from_run = path.is_dir() or path.suffix.lower() in (".zip", ".ipynb", ".jsonl")
    merged, left_out = _merge_lines(ledger, path, by) if from_run else _merge_sheet(ledger, path, by)
    ledger.refresh()
    disputed = len({id(row.people) for row in ledger.reviewed() if row.disputed})
    sentences = [
        f"Merged what {path.name} says of {count(merged, 'reply', 'replies')}."
        if merged
        else f"Nothing new in {path.name}.",
        f"Left out {left_out}: {_CHANGED}." if left_out else "",
        f"People disagree on {count(disputed, 'reply', 'replies')}: see review.select(disputed=True)."
        if disputed
        else "",
    ]
    return " ".join(filter(None, sentences))


def _merge_sheet(ledger: Ledger, path: Path, by: str | None) -> tuple[int, str]:
    sheet = read_sheet(path, ledger)
    if sheet.unmatched and not sheet.changes:
        raise EvalkitError(
            f"Nothing was merged from {path.name}: in every filled row, {_CHANGED}. Merge it into the run it came from."
        )
    if by is None:
        raise _whose(path)
    return ledger.save(by, sheet.changes), numbered("row", sheet.unmatched) if sheet.unmatched else ""


def _merge_lines(ledger: Ledger, path: Path, by: str | None) -> tuple[int, str]:
    stored, theirs = ledger.stored, _lines_in(path, ledger.stored.id)
    if theirs and not usable(stored, theirs):
        raise EvalkitError(f"{path.name} holds no grades for the workload '{stored.workload}', so nothing was merged.")
    known = set(map(line_identity, reviews_of(stored)))
    applicable = applicable_reviews(stored, theirs)
    new = [line for line in applicable if line_identity(line) not in known]
    # Without a name they would pass for the grades of whoever reviews here, and replace them.
    if by is None and any(line.get("by") is None for line in new):
        raise _whose(path)
    named: list[ReviewLine] = [line | {"by": line.get("by") or by} for line in new]
    new = [line for line in named if line_identity(line) not in known]
    append_reviews(stored, new)
    lapsed = _replies(usable(stored, theirs)) - _replies(applicable)
    return _replies(new), count(lapsed, "reply", "replies") if lapsed else ""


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
