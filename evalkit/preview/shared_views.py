"""The previews, drawn again from what they saved. They show no run, so this proves only that they are previews."""

from evalkit.preview.case_check import CheckSummary
from evalkit.preview.cases import Overview, overview_output
from evalkit.preview.check_view import CaseCheck
from evalkit.preview.workload import WorkloadShown, workload_output
from evalkit.ui.registry import SharedView, ViewSource
from evalkit.ui.render import MimeBundle


def _cases(source: ViewSource[Overview]) -> MimeBundle:
    return overview_output(source.options)


def _check(source: ViewSource[CheckSummary]) -> MimeBundle:
    return CaseCheck(source.options)._repr_mimebundle_()


def _workload(source: ViewSource[WorkloadShown]) -> MimeBundle:
    return workload_output(source.options)


VIEWS = [SharedView("cases", _cases), SharedView("case_check", _check), SharedView("workload", _workload)]
