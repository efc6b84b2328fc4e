"""Tidying people's tags, and turning one into the start of a judge's rubric."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from evalkit.analysis.rows import Row
from evalkit.cases.caseset import is_holdout
from evalkit.files import now
from evalkit.pane.ledger import Ledger
from evalkit.runs.opinions import Reviewer, opinions_in
from evalkit.runs.reviews import Subject
from evalkit.schema import ReviewLine
from evalkit.wording import clip

Tagging: TypeAlias = Mapping[tuple[Subject, Reviewer], list[str]]
"""The tags that each person has put on each reply."""

_NOTES_USED, _LONGEST_NOTE = 8, 300


def tagged_with(ledger: Ledger, tag: str) -> Tagging:
    """In every run of the workload."""
    opinions = opinions_in(ledger.lines())
    return {(subject, by): tags for subject, one in opinions.items() for by, tags in one.tags_by.items() if tag in tags}


def renamed(tagging: Tagging, old: str, new: str) -> Tagging:
    return {key: list(dict.fromkeys(new if tag == old else tag for tag in tags)) for key, tags in tagging.items()}


def retag(ledger: Ledger, tagging: Tagging) -> None:
    """The tags stay their owners', and each line says who renamed them."""
    workload, time, lines = ledger.stored.workload, now(), []
    for ((case_id, case, reply), by), tags in tagging.items():
        line = ReviewLine(workload=workload, case_id=case_id, case=case, reply=reply, by=by, time=time)
        line["tags"], line["renamed_by"] = tags, ledger.me
        lines.append(ledger.signed(line) if by == ledger.me else line)
    ledger.append(lines)


def rubric_draft(tag: str, rows: Sequence[Row]) -> str:
    """From the notes of those who gave the tag. A rubric is stored and shared, so held-out cases' notes stay out."""
    notes = dict.fromkeys(
        clip(row.people.notes[by], _LONGEST_NOTE)
        for row in rows
        if row.people and not is_holdout(row.case)
        for by, tags in row.people.tags_by.items()
        if tag in tags and by in row.people.notes
    )
    draft = f"The reply is free of this fault: {tag}. Fail it if it has that fault, and for nothing else."
    if notes:
        draft += " People said this of other replies that had it:" + "".join(f"\n- {n}" for n in [*notes][:_NOTES_USED])
    return draft.replace("{{", "{ {").replace("}}", "} }")  # They would be taken for a column's name.
