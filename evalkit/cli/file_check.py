"""What `evalkit check` adds for a workload file, which may be someone else's."""

from collections.abc import Sequence
from pathlib import Path

from evalkit.cases.caseset import CaseSet
from evalkit.cases.findings import CaseFinding
from evalkit.cli.common import say
from evalkit.graders.code import Code
from evalkit.graders.function import Absent
from evalkit.graders.sandbox.running import available_walls
from evalkit.models.catalogue import retirement_notice
from evalkit.preview.case_check import CheckSummary, check_summary
from evalkit.trust.approvals import approved_for
from evalkit.trust.notice import reach_text
from evalkit.trust.reach import Reach, reach_of
from evalkit.types import Case
from evalkit.workload.configuration import load_configuration
from evalkit.workload.file import read_workload_file

_CODE_NOT_TRIED = CaseFinding(
    "code_not_tried",
    "warning",
    "The cases' own solutions were not tried",
    "There is no sandbox here, and the file is not approved on this computer. A run tries them before any call.",
)


class _Untried(Absent):
    """Keeps a grader's name, which cases may pick, and runs nothing."""

    def problems(self, cases: Sequence[Case]) -> list[str]:
        return []


def check_workload_file(path: Path, *, as_json: bool) -> tuple[CaseSet, CheckSummary, Reach]:
    """Its reach is said at once, so that a file that then fails to load has still been explained."""
    reach = reach_of(read_workload_file(path), path)
    say(f"{reach_text(reach, path.name)}\n", err=as_json)
    workload = load_configuration(path).workload
    notices = dict.fromkeys(retirement_notice(sending["model"]) for sending in reach["sends"])
    findings = [CaseFinding("retired_model", "warning", "A model is retired", notice) for notice in notices if notice]
    approved = approved_for(path)
    if (
        any(not (use["sandboxed"] or use["concern"] in approved) for use in reach["runs"] if use["what"] == "replies")
        and available_walls() == "none"
    ):
        workload.graders = [_Untried(each.describe()) if isinstance(each, Code) else each for each in workload.graders]
        findings.append(_CODE_NOT_TRIED)
    return workload.cases, check_summary(workload.cases, workload, findings), reach
