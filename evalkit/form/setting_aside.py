"""Holding cases out: some of those at hand before any tuning, or new ones after it."""

from dataclasses import replace

from evalkit.cases.caseset import CaseSet, is_holdout
from evalkit.cases.pasted_rows import starts_with_headers, with_headers
from evalkit.cases.sources import read_cases
from evalkit.cases.writing import file_table, table_bytes
from evalkit.errors import EvalkitError
from evalkit.form.case_file import case_options
from evalkit.form.loaded_file import LoadedFile
from evalkit.form.problems import Remedy
from evalkit.types import Json, fold_header
from evalkit.wording import count

_SHARE = 0.25
_FEWEST_TO_SPLIT = 8


def set_some_aside(draft: LoadedFile) -> Remedy | None:
    """None where some are held out already, there are too few, or no model is asked anything."""
    if len(draft.cases) < _FEWEST_TO_SPLIT or draft.asks_no_model or any(map(is_holdout, draft.cases.whole)):
        return None
    size = round(len(draft.cases) * _SHARE)
    options = case_options(draft.settings)
    return (
        None
        if "sample" in options
        else Remedy(f"Hold out {count(size, 'case')}", {"cases": options | {"hold_out": size}})
    )


def with_new_held_out(draft: LoadedFile, text: str, name: str) -> tuple[bytes, Json]:
    """A file of the cases in use and the pasted ones, and the columns to read it with."""
    headed = starts_with_headers(text)
    named = {
        role: header
        for role, header in draft.cases.origin.roles.single.items()
        if fold_header(header) in fold_header(text.partition("\n")[0])
    }
    pasted = read_cases(f"{text}\n" if headed else with_headers(text), columns=named if headed else None)
    seen, taken = {case.input_text for case in draft.cases}, {case.id for case in draft.cases}
    fresh = [case for case in pasted if case.input_text not in seen]
    if not fresh:
        raise EvalkitError("Those are among the cases already. Paste some that no prompt has been run on.")
    cases = [
        *(replace(case, fields=case.fields | {"holdout": is_holdout(case)}) for case in draft.cases),
        *(replace(case, id=_free_id(case.id, taken), fields=case.fields | {"holdout": True}) for case in fresh),
    ]
    table, columns = file_table(CaseSet(cases, draft.cases.origin), name)
    return table_bytes(name, table.headers, table.rows), dict(columns)


def _free_id(wanted: str, taken: set[str]) -> str:
    """It is added to those taken."""
    while wanted in taken:
        wanted = f"new-{wanted}"
    taken.add(wanted)
    return wanted
