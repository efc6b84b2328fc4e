"""Keeping failures: adding reviewed cases to a case file, so that later runs are tried on them too."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from evalkit.analysis.people import tags_of
from evalkit.analysis.record_values import recorded_headers
from evalkit.analysis.results import RESULT_COLUMNS
from evalkit.analysis.rows import Row, by_case
from evalkit.cases.caseset import CaseSet, ReadOptions
from evalkit.cases.cells import read_expected, read_tags
from evalkit.cases.duplicates import loosely
from evalkit.cases.open_file import OpenFile, write_cases
from evalkit.cases.privacy import sensitive_data
from evalkit.cases.saving import save, save_attachments
from evalkit.errors import EvalkitError
from evalkit.files import shown_path
from evalkit.hashing import digest, short
from evalkit.log_columns import OLD_RESULTS
from evalkit.pane.detail import columns_read
from evalkit.runs.store import records_mentioning
from evalkit.runs.stored import StoredRun
from evalkit.types import Case, as_text
from evalkit.wording import count


@dataclass(frozen=True)
class Kept:
    receipt: str
    warning: str


def usual_file(stored: StoredRun) -> str:
    """Conversations and passages are more at home in JSON Lines."""
    first = stored.cases[0]
    nested = any(isinstance(value, dict | list) for name, value in first.fields.items() if name != "tags")
    return "regressions.jsonl" if nested or not isinstance(first.input, str) else "regressions.csv"


def answer_to_keep(case: Case) -> object:
    """A logged reply that stood in for the expected answer is the very thing that went wrong."""
    return None if case.roles.get("expected") in OLD_RESULTS else case.expected


def keep(stored: StoredRun, rows: Sequence[Row], path: Path, right_answer: str = "") -> Kept:
    """A case that the file has already only gains its new tags, and an answer if it has none or one is given."""
    if not rows:
        raise EvalkitError("No case is selected, so there is nothing to add. Call review.select() to select them all.")
    file = replace(OpenFile.read(path, ReadOptions()), in_place=True) if path.exists() else None
    before = file.built.cases if file else []
    cases, read, dropped = list(before), columns_read(stored), _old_results(stored)
    places = {_asks(case, read): at for at, case in enumerate(cases)}
    ids = {case.id for case in cases}
    for attempts in by_case(rows).values():
        case = _as_kept(stored, attempts, dropped, right_answer)
        if (at := places.setdefault(_asks(case, read), len(cases))) < len(cases):
            cases[at] = _joined(cases[at], case, bool(right_answer))
        elif file and "id" not in file.built.roles.single:
            cases.append(replace(case, id=""))
        else:
            cases.append(replace(case, id=f"{case.id}-{short(digest(case.input), 6)}") if case.id in ids else case)
    new, notes = cases[len(before) :], _write(file, cases, path) if cases != before else []
    again = len(by_case(rows)) - len(new)
    updated = sum(old != now for old, now in zip(before, cases, strict=False))
    unanswered = sum(case.expected is None for case in new)
    sentences = [
        f"Added {count(len(new), 'case')} to {shown_path(path)}, which now has {len(cases):,}.",
        *([f"{count(again, 'was', 'were')} there already."] if again else []),
        *([f"{count(updated, 'case')} gained tags or an answer."] if updated else []),
        *([f"{count(unanswered, 'has', 'have')} no expected answer."] if unanswered else []),
        *notes,
    ]
    return Kept(" ".join(sentences), " ".join(f"{found.title}. {found.advice}" for found in sensitive_data(new)))


def _write(file: OpenFile | None, cases: Sequence[Case], path: Path) -> list[str]:
    """Gives whatever there is to say about the file that was not so before."""
    if file is None:
        return list(save(CaseSet(cases), path, overwrite=False).origin.notes)
    save_attachments(cases, file.path.parent, None)
    return [note for note in write_cases(file, cases).origin.notes if note not in file.built.notes]


def _as_kept(stored: StoredRun, attempts: Sequence[Row], dropped: set[str], right_answer: str) -> Case:
    case = attempts[0].case
    fields = {name: value for name, value in case.fields.items() if name not in dropped}
    if tags := [*read_tags(fields.get("tags")), *(tag for row in attempts for tag in tags_of(row))]:
        fields["tags"] = list(dict.fromkeys(tags))
    source = stored.record["task_set"].get("source") or stored.workload
    fields["kept from" if case.column("source") else "source"] = f"{source}, case {case.id}"
    expected = read_expected(right_answer) if right_answer else answer_to_keep(case)
    roles = {role: header for role, header in case.roles.items() if header not in dropped}
    return replace(case, expected=expected, fields=fields, roles=roles)


def _joined(old: Case, new: Case, answered: bool) -> Case:
    known = read_tags(old.fields.get("tags"))
    added = [tag for tag in read_tags(new.fields.get("tags")) if tag not in known]
    takes_answer = (answered or old.expected is None) and as_text(old.expected) != as_text(new.expected)
    fields = old.fields | ({"tags": [*known, *added]} if added else {})
    return replace(old, expected=new.expected if takes_answer else old.expected, fields=fields)


def _asks(case: Case, columns: Sequence[str]) -> str:
    """The same for two cases that put the same question, whatever the spacing and capitals."""
    texts = [case.input_text, *(case.choices or ()), *(as_text(case.get(name)) for name in columns)]
    return digest([list(map(loosely, texts)), sorted(file.digest for file in case.files.values())])


def _old_results(stored: StoredRun) -> set[str]:
    """The columns that hold what some model answered, or how it did, unless the prompt or a rubric reads them."""
    case, source = stored.cases[0], stored.record["task_set"].get("source")
    beside = records_mentioning(stored.path.parent, '"recorded"') if stored.path else ()
    records = [stored.record, *(record for _, record in beside if record["task_set"].get("source") == source)]
    named = [header for record in records for header in recorded_headers(record)]
    exported = RESULT_COLUMNS if {"reply", "outcome"} <= case.fields.keys() else ()
    columns = {case.column(name) or name for name in (*named, *OLD_RESULTS, *exported)}
    return columns - set(columns_read(stored))
