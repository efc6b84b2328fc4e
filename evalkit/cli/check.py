"""`evalkit check`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from evalkit.cli.common import BAD_INPUT, MISSED, SUCCESS, json_option, report
from evalkit.errors import EvalkitError

if TYPE_CHECKING:
    from evalkit.cases.caseset import CaseSet
    from evalkit.workload.spec import WorkloadSpec


@click.command()
@click.argument("file")
@click.option("--column", "columns", multiple=True, metavar="ROLE=HEADER", help="Name a column, as in input=Question.")
@click.option("--sheet", help="The sheet that holds the cases.")
@click.option("--encoding", help="A text file's encoding, where it is not recognised.")
@click.option("--strict", is_flag=True, help="Exit with 1 if there is a problem to fix.")
@json_option
def check(
    file: str, columns: tuple[str, ...], sheet: str | None, encoding: str | None, strict: bool, as_json: bool
) -> None:
    """Look for faults in a case file or a workload file, without calling a model.

    Exits with 2 if the file can't be read or a run of it would be refused.
    """
    from evalkit.preview.case_check import CANNOT_RUN, check_summary
    from evalkit.preview.cases import CaseCheck, cases_text, overview

    cases, workload = _load(file, columns, sheet, encoding)
    summary, read = check_summary(cases, workload), overview(cases, 0)
    found = CaseCheck(summary)
    data = {**summary, "ok": found.ok, "columns": dict(read["roles"]), "notes": read["notes"]}
    report(f"{cases_text(cases)}\n\n{found}", data, as_json=as_json)
    if any(finding["kind"] == CANNOT_RUN for finding in summary["findings"]):
        raise SystemExit(BAD_INPUT)
    raise SystemExit(MISSED if strict and not found.ok else SUCCESS)


def _load(
    file: str, columns: tuple[str, ...], sheet: str | None, encoding: str | None
) -> tuple[CaseSet, WorkloadSpec | None]:
    from evalkit.cases.sources import read_cases
    from evalkit.workload.configuration import load_configuration

    if _is_workload_file(Path(file)):
        if columns or sheet or encoding:
            raise EvalkitError("For a workload file, put columns, sheet and encoding under its 'cases' key.")
        workload = load_configuration(Path(file)).workload
        return workload.cases, workload
    if bad := next((pair for pair in columns if "=" not in pair), None):
        raise EvalkitError(f"--column takes a role and a header, as in --column input={bad}.")
    roles = {role.strip(): header or None for role, _, header in (pair.partition("=") for pair in columns)}
    return read_cases(file, columns=roles, sheet=sheet, encoding=encoding), None


def _is_workload_file(path: Path) -> bool:
    """YAML may be either. A file of cases has no top-level key that only a workload has."""
    import re

    from evalkit.cases.formats.reading import read_file
    from evalkit.cases.formats.text import decode

    if path.suffix.lower() not in (".yaml", ".yml") or not path.is_file():
        return False
    keys = r"^(prompt|graders|models|objective|criteria|attempts|system|examples):|^cases:(?!\s*(#.*\s*)*[-\[])"
    return re.search(keys, decode(read_file(path), path.name)[0], re.MULTILINE) is not None
