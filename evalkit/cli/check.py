"""`evalkit check`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from evalkit.cli.common import BAD_INPUT, MISSED, SUCCESS, json_option, report
from evalkit.errors import EvalkitError

if TYPE_CHECKING:
    from evalkit.cases.caseset import CaseSet
    from evalkit.trust.reach import Reach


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

    For a workload file it first lists what a run would send where, read and run.
    Exits with 2 if the file can't be read or a run of it would be refused.
    """
    from evalkit.preview.case_check import CANNOT_RUN, check_summary
    from evalkit.preview.cases import cases_text, overview
    from evalkit.preview.check_view import CaseCheck

    about_the_file: dict[str, Reach] = {}
    if not _is_workload_file(Path(file)):
        cases = _read_cases(file, columns, sheet, encoding)
        summary = check_summary(cases)
    elif columns or sheet or encoding:
        raise EvalkitError("For a workload file, put columns, sheet and encoding under its 'cases' key.")
    else:
        from evalkit.cli.file_check import check_workload_file

        cases, summary, about_the_file["reach"] = check_workload_file(Path(file), as_json=as_json)
    found, read = CaseCheck(summary), overview(cases, 0)
    data = {**summary, "ok": found.ok, "columns": dict(read["roles"]), "notes": read["notes"], **about_the_file}
    report(f"{cases_text(cases)}\n\n{found}", data, as_json=as_json)
    if any(finding["kind"] == CANNOT_RUN for finding in summary["findings"]):
        raise SystemExit(BAD_INPUT)
    raise SystemExit(MISSED if strict and not found.ok else SUCCESS)


def _read_cases(file: str, columns: tuple[str, ...], sheet: str | None, encoding: str | None) -> CaseSet:
    from evalkit.cases.sources import read_cases

    if bad := next((pair for pair in columns if "=" not in pair), None):
        raise EvalkitError(f"--column takes a role and a header, as in --column input={bad}.")
    roles = {role.strip(): header or None for role, _, header in (pair.partition("=") for pair in columns)}
    return read_cases(file, columns=roles, sheet=sheet, encoding=encoding)


def _is_workload_file(path: Path) -> bool:
    """YAML may be either. A file of cases has no top-level key that only a workload has."""
    import re

    from evalkit.cases.formats.reading import read_file
    from evalkit.cases.formats.text import decode

    if path.suffix.lower() not in (".yaml", ".yml") or not path.is_file():
        return False
    keys = r"^(prompts?|graders|models|objective|criteria|attempts|system|examples):|^cases:(?!\s*(#.*\s*)*[-\[])"
    return re.search(keys, decode(read_file(path), path.name)[0], re.MULTILINE) is not None
