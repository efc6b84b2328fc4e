"""What to look at before spending."""

from evalkit.cases.caseset import CaseSet


def run_warnings(cases: CaseSet) -> list[str]:
    return list(cases._origin.notes)
