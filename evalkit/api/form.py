"""`setup`: a form over a workload file."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from evalkit.analysis.results import record_results
from evalkit.analysis.rows import grader_rows
from evalkit.analysis.score import CAUSE_WORDS
from evalkit.api.workload import Workload, as_workload
from evalkit.errors import EvalkitError
from evalkit.files import PathLike
from evalkit.form.loaded_file import static_html, static_text
from evalkit.form.loader import NO_MODEL, FileLoader, asks_for_columns
from evalkit.models.base import Responder
from evalkit.models.keys import use_env_file
from evalkit.models.library import warm_up
from evalkit.models.settings import model_from_settings
from evalkit.progress.line import in_notebook
from evalkit.runs.plan import plan_run
from evalkit.runs.runner import Execution, Runner
from evalkit.runs.store import TRIES, resolve_runs_dir
from evalkit.types import Json
from evalkit.ui.render import View
from evalkit.workload.configuration import load_configuration, workload_from_file
from evalkit.workload.editing import update_workload_file
from evalkit.workload.file import WorkloadFile, read_workload_file
from evalkit.workload.spec import DEFAULT_PROMPT

if TYPE_CHECKING:
    from evalkit.form.panel import FormPanel

_CHOOSE_COLUMNS = "Under Task, choose the column with the input and the one with the right answer."
_NEW_FILE = {"prompt": DEFAULT_PROMPT, "graders": ["label"], "models": [{"name": "local", "temperature": 0}]}


class Setup(View):
    """The form over a workload file. Every change is saved at once, and each property reads the file afresh.

    Example:
        >>> ek.setup("tickets.yaml").attempts
        1
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._draft = FileLoader(path)
        self._panel: FormPanel | None = None

    @property
    def workload(self) -> Workload:
        """The cases, prompt, graders and criteria."""
        try:
            return as_workload(workload_from_file(self._settings(), self._path))
        except EvalkitError as error:
            if self._panel and asks_for_columns(error):
                raise EvalkitError(f"The form is not finished. {_CHOOSE_COLUMNS}") from None
            raise

    @property
    def models(self) -> list[Responder]:
        """The models to run it on: at least one."""
        use_env_file(self._path.parent)
        if models := [model_from_settings(model) for model in self._settings().models]:
            return models
        raise EvalkitError(NO_MODEL)

    @property
    def attempts(self) -> int:
        """How many times to ask each case."""
        return self._settings().attempts

    def _settings(self) -> WorkloadFile:
        if self._panel:
            self._panel.catch_up()  # What the form shows must be what is about to run.
        return read_workload_file(self._path)

    def _html(self) -> str:
        return static_html(self._draft())

    def _text(self) -> str:
        return static_text(self._draft())

    def _form(self) -> FormPanel:
        from evalkit.form.panel import FormPanel

        self._panel = self._panel or FormPanel(self._draft, self._try_case)
        return self._panel

    def _ipython_display_(self) -> None:
        if in_notebook():
            self._form().show()
            warm_up()
        else:
            print(repr(self))

    def _try_case(self, case_id: str) -> Iterator[Json]:
        """Each model's answer to one case. It is stored apart from the runs, which reuse it and do not pay again."""
        configuration = load_configuration(self._path)
        workload = configuration.workload
        workload.cases = workload.cases.with_cases(case for case in workload.cases if case.id == case_id)
        workload.criteria = []
        execution = Execution(resolve_runs_dir(None, workload.folder) / TRIES, 1, None, lambda _: None, record_results)
        for model in configuration.models:
            try:
                runner = Runner(plan_run(workload, model, attempts=1, draw=1, holdout=False), execution)
                [row] = grader_rows(runner.run())
            except EvalkitError as error:
                yield {"model": model.name, "problem": str(error)}
            else:
                verdict = CAUSE_WORDS.get(row.cause or "", "passed")
                reused = runner.progress.reused > 0
                yield {"model": model.name, "problem": None, "row": row, "verdict": verdict, "reused": reused}


def setup(path: PathLike) -> Setup:
    """A form that edits a workload file, which is created if need be. `evalkit run` runs the same file.

    Display it, then run `form.workload` on each of `form.models` with `form.attempts`.

    Example:
        >>> form = ek.setup("tickets.yaml")
        >>> form.models
        [Model('local', temperature=0)]
    """
    if not isinstance(path, str | Path) or Path(path).suffix.lower() not in (".yaml", ".yml"):
        raise EvalkitError(
            "ek.setup takes the name of a workload file, which ends in .yaml, as in ek.setup('tickets.yaml'). "
            "It is created if need be, and you choose the cases in the form."
        )
    file = Path(path).expanduser().absolute()
    if not file.exists():
        update_workload_file(file, {"name": file.stem, **_NEW_FILE})
    return Setup(file)
