"""`setup`: a form over a workload file."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from evalkit.api.grid import Grid, session_of
from evalkit.api.ranking import Ranking, ranking_of
from evalkit.api.workload import Workload, as_workload
from evalkit.cases.caseset import CaseSet
from evalkit.files import PathLike
from evalkit.form.saved_view import saved_form, saved_html, saved_text
from evalkit.form.session import FormSession
from evalkit.grid.lineup import Lineup
from evalkit.models.base import Responder
from evalkit.progress.execution import execute_all
from evalkit.progress.line import in_notebook
from evalkit.runs.spending import check_max_cost
from evalkit.ui.render import View
from evalkit.workbench.form_results import FormResults
from evalkit.workload.named_prompts import as_given

if TYPE_CHECKING:
    from ipywidgets import DOMWidget


class Setup(View):
    """The form over a workload file. Every change is saved at once, and each property reads the file afresh.

    Example:
        >>> ek.setup("tickets.yaml").attempts
        1
    """

    def __init__(self, session: FormSession) -> None:
        self._session = session
        self._results: Grid | None = None

    @property
    def workload(self) -> Workload:
        """The cases, prompt, graders and criteria. Of several prompts, it has the first that is not hidden."""
        return as_workload(self._session.workload())

    @property
    def models(self) -> list[Responder]:
        """The models to run it on: at least one."""
        return self._session.models()

    @property
    def prompts(self) -> dict[str, str | dict[str, Any]]:
        """The named prompts that are not hidden, as `run_all` takes them. Empty if the file has only `prompt`."""
        return as_given(self._session.workload().prompts)

    @property
    def attempts(self) -> int:
        """How many times to ask each case."""
        return self._session.settings().attempts

    def run(self, *, max_cost: float | None = None) -> Ranking:
        """Run every prompt on every model, as the Run button does. `max_cost` caps new spend, in dollars."""
        check_max_cost(max_cost)
        batch = self._session.runs.plan()
        execute_all(batch, max_cost)
        return ranking_of(batch)

    def results(self) -> Grid:
        """The stored replies to the form's prompts and models, side by side. It makes no call, and follows Run."""
        if self._results is None:
            self._results = Grid(Lineup())
            FormResults(self._session, session_of(self._results)).follow()
        self._session.runs.load()
        return self._results

    def _html(self) -> str:
        return saved_html(saved_form(self._session.load()))

    def _text(self) -> str:
        return saved_text(saved_form(self._session.load()))

    def _ipython_display_(self) -> None:
        if in_notebook():
            self._session.show()
        else:
            print(repr(self))


def setup(path: PathLike) -> Setup:
    """A form that edits a workload file, which is created if need be. `evalkit run` runs the same file.

    Display it, then press Run or call `form.run()`.

    Example:
        >>> form = ek.setup("tickets.yaml")
        >>> form.models
        [Model('local', temperature=0)]
    """
    return Setup(FormSession(path, _open_editor))


def _open_editor(cases: CaseSet, on_save: Callable[[], None]) -> "DOMWidget":
    from evalkit.editor.widget import editor_within  # Scripts need no widgets.

    return editor_within(cases, on_save)
