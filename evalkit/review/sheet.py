"""A spreadsheet in which a colleague without Jupyter grades replies, and reading their grades back."""

import re
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

from evalkit.analysis.rows import Row
from evalkit.analysis.transcript import CALL
from evalkit.cases.formats.reading import Reader, read_file
from evalkit.cases.formats.table import Table
from evalkit.cases.formats.workbooks import MAX_CELL_LENGTH, xlsx_bytes
from evalkit.errors import EvalkitError
from evalkit.files import stamp
from evalkit.hashing import digest, short
from evalkit.pane.detail import Trimmer, outcome_words, reply_detail, rubric_of
from evalkit.pane.ledger import Ledger
from evalkit.pane.state import spelt_like
from evalkit.review.blind import BlindSample
from evalkit.runs.marking import clean_tags
from evalkit.runs.people_ratings import as_blind, rated, typed_rating
from evalkit.runs.reviews import Subject
from evalkit.runs.stored import StoredRun
from evalkit.scale import Scale
from evalkit.schema import ReviewChanges
from evalkit.types import Json, as_text, fold_header
from evalkit.wording import clip, listing

GRADE, NOTE, TAGS, KEY = "your grade", "your note", "your tags", "key (leave as is)"
_OWN = (GRADE, NOTE, TAGS, KEY)
_PASS = ("pass", "passed", "p", "yes", "y", "true", "1", "ok", "correct", "right", "good", "✓", "✔")
_FAIL = ("fail", "failed", "f", "no", "n", "false", "0", "incorrect", "wrong", "bad", "✗", "✘")
_VERDICTS = dict.fromkeys(_PASS, True) | dict.fromkeys(_FAIL, False)
# Escaping a control character takes seven, so a cell is kept well short of its limit.
_LONGEST_CELL = MAX_CELL_LENGTH * 9 // 10
_MODIFIED = re.compile(rb"modified[^>]*>([-\dT:]{19})")
_WHILE_SAVING = timedelta(seconds=2)
_HOW = (
    f"Under '{TAGS}', name what went wrong in a few words; put commas between several.",
    f"You may sort, filter and delete rows. Keep the '{KEY}' column, then send the file back.",
)


@dataclass
class FilledSheet:
    changes: dict[Subject, ReviewChanges] = field(default_factory=dict)
    unmatched: list[int] = field(default_factory=list)
    """The numbers of the filled rows whose case or reply is not in the run."""


def sheet_bytes(ledger: Ledger, indexes: Sequence[int], columns: Sequence[str], *, sample: BlindSample | None) -> bytes:
    """A row for each different reply. A blind sheet holds nothing that a grader or another person said."""
    first: dict[Subject, Row] = {}
    blind = sample is not None
    for index in indexes:
        if subject := ledger.subject(index):
            first.setdefault(subject, ledger.rows[index])
    if not first:
        raise EvalkitError(
            "No reply is selected, so the sheet would be empty. Call review.select() to select them all."
        )
    trim, record, scale = Trimmer(_LONGEST_CELL), ledger.stored.record, ledger.stored.scale
    lines = [
        _shown(ledger.stored, row, columns, blind)
        | dict.fromkeys(_OWN, "")
        | {KEY: _key(ledger, subject, sample, scale)}
        for subject, row in first.items()
    ]
    headers = [name for name in lines[0] if name in (*_OWN, "reply") or any(line[name] for line in lines)]
    standard = [f"The job: {record['objective']}"] if record.get("objective") else []
    standard += [f"{'To rate' if scale else 'To pass'}: {criterion}" for criterion in rubric_of(record)]
    standard += scale.in_words() if scale else []
    wanted = f"give a rating from {scale}" if scale else "choose pass or fail"
    standard.append(
        f"Read each reply on the first sheet, and {wanted} under '{GRADE}'. Leave it blank to skip the row."
    )
    sheets = {
        "Replies": (headers, [[trim(line[name]) for name in headers] for line in lines]),
        "How to fill this in": ([f"Grading {ledger.stored.workload}"], [[trim(text)] for text in (*standard, *_HOW)]),
    }
    choices = list(map(str, scale.steps)) if scale else ["pass", "fail"]
    return xlsx_bytes(sheets, choices={GRADE: choices} if choices else None)


def read_sheet(path: Path, ledger: Ledger) -> FilledSheet:
    """Rows are matched by their key, which also says if they are blind and on what scale. A blank changes nothing."""
    table = _table(path)
    subjects = {subject for index in range(len(ledger.rows)) if (subject := ledger.subject(index))}
    scale = ledger.stored.scale
    samples = (None, BlindSample(), BlindSample(balanced=True))
    kinds = [(sample, asked) for sample in samples for asked in ([scale, None] if scale else [None])]
    known = {_key(ledger, subject, *kind): (subject, *kind) for subject in subjects for kind in kinds}
    cells = list(map(_own_cells, table.rows))
    scales = {at: known[key][2] for at, line in enumerate(cells) if (key := line[KEY].casefold()) in known}
    if unclear := [at for at, asked in scales.items() if cells[at][GRADE] and _grade(cells[at][GRADE], asked) is None]:
        wanted = f"a rating from {scale}" if scales[unclear[0]] else "pass, fail"
        found = listing(dict.fromkeys(clip(cells[at][GRADE], 20) for at in unclear), limit=4, quote=True)
        raise EvalkitError(
            f"{table.place(*unclear)}: '{GRADE}' must be {wanted} or blank, not {found}. Nothing was merged."
        )
    sheet, first_row = FilledSheet(), dict[Subject, int]()
    for at, line in enumerate(cells):
        if not _is_filled(line):
            continue
        if line[KEY].casefold() not in known:
            sheet.unmatched.append(table.numbers[at])
            continue
        subject, sample, asked = known[line[KEY].casefold()]
        changes = _changes(line, sample, asked, ledger)
        if sheet.changes.setdefault(subject, changes) != changes:
            raise EvalkitError(
                f"{table.place(first_row[subject], at)} hold the same reply, filled in differently. "
                "Delete one of them. Nothing was merged."
            )
        first_row.setdefault(subject, at)
    return sheet


def saved_at(path: Path) -> str:
    """When a sheet was last saved. A workbook says so itself, to the second; a file's own time changes in the post."""
    saved = datetime.fromtimestamp(path.stat().st_mtime, UTC)
    with suppress(zipfile.BadZipFile, KeyError, ValueError), zipfile.ZipFile(path) as archive:
        if found := _MODIFIED.search(archive.read("docProps/core.xml")):
            stated = datetime.fromisoformat(f"{found[1].decode()}Z")
            saved = saved if abs(saved - stated) < _WHILE_SAVING else stated
    return stamp(min(saved, datetime.now(UTC)))


def holds_work(path: Path) -> bool:
    """Whether someone has begun to fill in this sheet. Any other file is refused."""
    return any(_is_filled(_own_cells(row)) for row in _table(path).rows)


def _table(path: Path) -> Table:
    reader = Reader(score=lambda cells: sum(fold_header(cell) in _OWN for cell in cells))
    table = reader.read(read_file(path), path.name)
    if missing := [name for name in (GRADE, KEY) if name not in map(fold_header, table.headers)]:
        raise EvalkitError(
            f"{path.name} has no column {listing(missing, last='or', quote=True)}, so it is not a sheet from "
            f"review.save_sheet(). Its columns are {listing(table.headers, quote=True)}."
        )
    return table


def _own_cells(row: Json) -> dict[str, str]:
    cells = {fold_header(header): value for header, value in row.items()}
    return {name: as_text(cells.get(name)).strip() for name in _OWN}


def _is_filled(line: dict[str, str]) -> bool:
    return any(line[name] for name in (GRADE, NOTE, TAGS))


def _grade(cell: str, scale: Scale | None) -> ReviewChanges | None:
    """On a scale, 1 is a rating and never a pass."""
    word = cell.casefold().rstrip(".!\ufe0f")
    if scale and any(map(str.isdigit, word)):
        rating = typed_rating(word, scale)
        return None if rating is None else rated(rating, scale)
    return {"passed": _VERDICTS[word]} if word in _VERDICTS else None


def _changes(line: dict[str, str], sample: BlindSample | None, scale: Scale | None, ledger: Ledger) -> ReviewChanges:
    changes = _grade(line[GRADE], scale) or ReviewChanges()
    if line[NOTE]:
        changes["note"] = line[NOTE]
    if line[TAGS]:
        changes["tags"] = spelt_like(ledger.tags, clean_tags(line[TAGS]))
    return as_blind(changes) | {"drawn": sample.name(ledger)} if sample else changes


def _key(ledger: Ledger, subject: Subject, sample: BlindSample | None, scale: Scale | None) -> str:
    """It starts with a letter, so that no spreadsheet takes it for a number."""
    blind = sample.name(ledger) if sample and sample.balanced else sample is not None
    return f"k{short(digest([ledger.stored.workload, subject, blind, *(scale.ends if scale else ())]), 16)}"


def _shown(stored: StoredRun, row: Row, columns: Sequence[str], blind: bool) -> dict[str, str]:
    detail, case = reply_detail(stored, row, columns, blind=True, limit=None), row.case
    steps = (
        f"{step.name}({step.text})" + (f" → {step.result}" if step.result else "")
        if step.role == CALL
        else f"{step.role}: {step.text}"
        for step in detail.steps
    )
    line = {
        "case": case.id,
        "input": "\n".join([case.input_text, *(f"{letter}. {choice}" for letter, choice in detail.choices)]),
        "files": "\n".join(file.name for file in case.files.values()),
        "expected": f"\n{detail.expected_joint}\n".join(detail.expected),
        "steps": "\n".join(steps),
        "reply": "".join(detail.reply),
    } | ({} if blind else {"outcome so far": outcome_words(row), "why": row.reason or ""})
    taken = {*line, *_OWN}
    chosen = {f"case's {name}" if fold_header(name) in taken else name: as_text(case.get(name)) for name in columns}
    return {"case": line["case"], "input": line["input"], **chosen, **line}
