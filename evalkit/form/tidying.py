"""Mending the usual faults of a spreadsheet in one step, in a copy of it."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from evalkit.cases.caseset import is_holdout
from evalkit.cases.duplicates import asked, grouped
from evalkit.cases.formats.table import Change
from evalkit.cases.open_file import OpenFile, free_name
from evalkit.cases.writing import SUFFIXES
from evalkit.errors import EvalkitError
from evalkit.files import write_atomically
from evalkit.form.case_file import case_options
from evalkit.form.loaded_file import MOST_CHECKED, LoadedFile
from evalkit.graders.label import Label
from evalkit.types import Case, as_text
from evalkit.wording import count, listing


@dataclass(frozen=True)
class Tidying:
    """Cases are named by their ids."""

    unanswered: Collection[str]
    repeated: Collection[str]
    respelt: Mapping[str, str]

    @property
    def sentence(self) -> str:
        gone = [
            *([f"{count(len(self.unanswered), 'case')} with no answer"] if self.unanswered else []),
            *([count(len(self.repeated), "duplicate")] if self.repeated else []),
        ]
        steps = [
            *([f"leaves out {listing(gone)}"] if gone else []),
            *([f"gives {count(len(self.respelt), 'answer')} the usual spelling"] if self.respelt else []),
        ]
        return f"The copy {', and '.join(steps)}. Your own file stays as it is."


def tidying_for(draft: LoadedFile) -> Tidying | None:
    """None where there is nothing to mend, or no file that it can be mended in."""
    whole, file = draft.cases.whole, draft.case_file
    if file is None or file.suffix.lower() not in SUFFIXES or len(whole) > MOST_CHECKED:
        return None
    # With no answer at all, nothing would be left.
    unanswered = {case.id for case in draft.unanswered} if len(draft.unanswered) < len(whole) else set()
    answered = [case for case in whole if case.expected is not None]
    has_labels = draft.workload is not None and any(isinstance(each, Label) for each in draft.workload.graders)
    has_own_column = whole.origin.roles.single.get("expected") in draft.layout.headers
    usual = _usual_spellings(answered) if has_labels and has_own_column else {}
    reads = draft.columns_read
    alike = grouped(answered, lambda case: (asked(case, reads), usual.get(case.id, as_text(case.expected))))
    repeated = {case.id for group in alike for case in sorted(group, key=is_holdout)[1:]}
    respelt = {case_id: answer for case_id, answer in usual.items() if case_id not in repeated}
    return Tidying(unanswered, repeated, respelt) if unanswered or repeated or respelt else None


def write_tidied(draft: LoadedFile, tidying: Tidying) -> str:
    """Beside the file, and laid out like it, so that every option and attachment still applies. Gives its `source`."""
    assert draft.case_file
    original = OpenFile.read(draft.case_file, draft.cases.origin.options)
    table, header = original.table, original.built.roles.single.get("expected", "")
    rows = {
        index: table.rows[index] | ({header: tidying.respelt[case.id]} if case.id in tidying.respelt else {})
        for case, indexes in zip(original.built.cases, original.built.members, strict=True)
        if case.id not in tidying.unanswered and case.id not in tidying.repeated
        for index in indexes
    }
    copy = free_name(original.path, "tidied")
    write_atomically(copy, original.content)
    try:
        replace(original, path=copy, in_place=True).revise(table.headers, [Change(at, rows[at]) for at in sorted(rows)])
    except EvalkitError:
        copy.unlink()
        raise
    return Path(case_options(draft.settings)["source"]).with_name(copy.name).as_posix()


def _usual_spellings(cases: list[Case]) -> dict[str, str]:
    """For each label that differs from a commoner one in capitals or spaces alone. A likely typo is hers to judge."""
    labels = {case.id: " ".join(case.expected.split()) for case in cases if isinstance(case.expected, str)}
    usual: dict[str, str] = {}
    for label, _ in Counter(labels.values()).most_common():
        usual.setdefault(label.casefold(), label)
    spelt = ((case, usual[labels[case.id].casefold()]) for case in cases if case.id in labels)
    return {case.id: label for case, label in spelt if label != case.expected}
