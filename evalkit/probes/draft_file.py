"""The file that holds a draft: a row for each model-written case, and which of them are in use."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from evalkit.api.cases import Cases, case_set, load_cases
from evalkit.cases.caseset import CaseSet
from evalkit.cases.cells import read_holdout
from evalkit.cases.writing import writable_suffix
from evalkit.errors import EvalkitError
from evalkit.files import PathLike, shown_path
from evalkit.hashing import digest, short
from evalkit.probes.question_text import question_of, with_question
from evalkit.types import Case, as_text
from evalkit.wording import did_you_mean, listing

HARDER = "harder"
WRITTEN_BY = "written_by"

_COLUMNS = ("use", "kind", "source_id", WRITTEN_BY)


def row_id(source: Case, kind: str) -> str:
    """Holds a hash of the question, so that a rewrite lapses when its case is edited."""
    return f"{source.id}-{kind.replace(' ', '-')}-{short(digest(question_of(source)), 4)}"


class DraftFile:
    def __init__(self, path: PathLike) -> None:
        if not isinstance(path, str | os.PathLike):
            raise EvalkitError("A draft is kept in a file. Give the draft itself or a name such as 'paraphrases.csv'.")
        self.path = Path(path).expanduser().absolute()
        writable_suffix(self.path.name)

    def accept(self, ids: str | Iterable[str]) -> None:
        rows, wanted = self.read(), {ids} if isinstance(ids, str) else set(ids)
        known = [row.id for row in rows]
        for name in wanted.difference(known):
            raise EvalkitError(f"{self.path.name} has no row '{name}'. {did_you_mean(str(name), known)}")
        marked = (replace(row, fields=row.fields | {"use": "yes"}) if row.id in wanted else row for row in rows)
        Cases(case_set(rows).with_cases(marked)).save()

    def added_to(self, given: Cases) -> Cases:
        known = {case.id: case for case in given}
        new = [self._as_case(row, known) for row in self._in_use() if row.id not in known]
        if not new:
            return given
        old = [replace(case, fields=case.fields | {WRITTEN_BY: case.fields.get(WRITTEN_BY)}) for case in given]
        return Cases(CaseSet([*old, *new], case_set(given).origin))

    def _as_case(self, row: Case, sources: dict[str, Case]) -> Case:
        source = sources.get(as_text(row.get("source_id")))
        if source is None:
            raise EvalkitError(
                f"Row {row.id} of {self.path.name} was drafted from case '{as_text(row.get('source_id'))}', which is "
                "not among these cases. Give the set that it came from, or correct its source_id."
            )
        if row.get("kind") != HARDER:
            made = _rewrite(source, row)
        elif row.expected is None and source.expected is not None:
            raise EvalkitError(
                f"Row {row.id} of {self.path.name} has no expected answer. Fill it in, or set use to no."
            )
        else:
            made = replace(source, input=row.input, expected=row.expected, choices=row.choices)
        return replace(made, id=row.id, fields=made.fields | {WRITTEN_BY: row.get(WRITTEN_BY)})

    def rewrites(self, cases: Sequence[Case]) -> dict[str, list[Case]]:
        """For each kind of rewrite, the cases that have one in use, under their own ids."""
        rows = {row.id: row for row in self._in_use() if row.get("kind") != HARDER}
        found = {
            kind: [_rewrite(case, rows[name]) for case in cases if (name := row_id(case, kind)) in rows]
            for kind in dict.fromkeys(as_text(row.get("kind")) for row in rows.values())
        }
        if not any(found.values()):
            raise EvalkitError(
                f"{shown_path(self.path)} has no paraphrase or translation in use for these cases. "
                "Draft some with ek.probes.paraphrase or translate, and put yes under 'use'."
            )
        return {kind: rewritten for kind, rewritten in found.items() if rewritten}

    def read(self) -> Cases:
        rows = load_cases(self.path, columns={"files": []})
        if missing := [column for column in _COLUMNS if rows[0].column(column) is None]:
            raise EvalkitError(
                f"{shown_path(self.path)} is not a draft: it lacks {listing(missing, quote=True)}. "
                "Put back any column that was deleted, or choose a new name for a new draft."
            )
        return rows

    def ids(self) -> set[str]:
        return {row.id for row in self.read()} if self.path.exists() else set()

    def add(self, lines: Sequence[Mapping[str, object]]) -> None:
        new = load_cases(lines, columns={"files": []})
        if self.path.exists():
            rows = self.read()
            Cases(case_set(rows).with_cases([*rows, *(replace(row, roles=rows[0].roles) for row in new)])).save()
        else:
            new.save(self.path)

    def _in_use(self) -> list[Case]:
        return [row for row in self.read() if self.is_used(row)]

    def is_used(self, row: Case) -> bool:
        try:
            return read_holdout(row.get("use"))
        except ValueError:
            raise EvalkitError(f"In {self.path.name}, row {row.id} must have yes, no or nothing under 'use'.") from None


def _rewrite(source: Case, row: Case) -> Case:
    """A blank `expected` or `choices` follows the source, so that correcting a label there corrects it here."""
    changed = with_question(source, row.input_text)
    expected = source.expected if row.expected is None else row.expected
    return replace(changed, expected=expected, choices=row.choices or source.choices)
