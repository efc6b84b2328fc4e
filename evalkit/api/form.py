"""`setup`: a form over a workload file."""

from evalkit.api.workload import Workload, as_workload
from evalkit.files import PathLike
from evalkit.form.loaded_file import static_html, static_text
from evalkit.form.session import FormSession
from evalkit.models.base import Responder
from evalkit.progress.line import in_notebook
from evalkit.ui.render import View


class Setup(View):
    """The form over a workload file. Every change is saved at once, and each property reads the file afresh.

    Example:
        >>> ek.setup("tickets.yaml").attempts
        1
    """

    def __init__(self, session: FormSession) -> None:
        self._session = session

    @property
    def workload(self) -> Workload:
        """The cases, prompt, graders and criteria."""
        return as_workload(self._session.workload())

    @property
    def models(self) -> list[Responder]:
        """The models to run it on: at least one."""
        return self._session.models()

    @property
    def attempts(self) -> int:
        """How many times to ask each case."""
        return self._session.settings().attempts

    def _html(self) -> str:
        return static_html(self._session.load())

    def _text(self) -> str:
        return static_text(self._session.load())

    def _ipython_display_(self) -> None:
        if in_notebook():
            self._session.show()
        else:
            print(repr(self))


def setup(path: PathLike) -> Setup:
    """A form that edits a workload file, which is created if need be. `evalkit run` runs the same file.

    Display it, then run `form.workload` on each of `form.models` with `form.attempts`.

    Example:
        >>> form = ek.setup("tickets.yaml")
        >>> form.models
        [Model('local', temperature=0)]
    """
    return Setup(FormSession(path))
