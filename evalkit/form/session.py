"""A workload file in use: what it holds now, and the form over it once that is shown."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from evalkit.cases.columns import ColumnsUnclear
from evalkit.errors import EvalkitError
from evalkit.files import PathLike
from evalkit.form.document import Document
from evalkit.form.loaded_file import LoadedFile
from evalkit.form.loader import NO_MODEL, FileLoader
from evalkit.form.runs import FormRuns
from evalkit.models.base import Responder
from evalkit.models.library import warm_up
from evalkit.progress.batch import Batch, BatchOptions
from evalkit.runs.store import resolve_runs_dir, run_folders
from evalkit.trust.notice import reach_text
from evalkit.trust.reach import own_functions, reach_of
from evalkit.workload.configuration import models_from_file, workload_from_file
from evalkit.workload.editing import update_workload_file
from evalkit.workload.file import WorkloadFile, read_workload_file
from evalkit.workload.spec import DEFAULT_PROMPT, WorkloadSpec

if TYPE_CHECKING:
    from evalkit.form.case_tools import OpenEditor
    from evalkit.form.panel import FormPanel

_CHOOSE_COLUMNS = "Under Task, choose the column with the input and the one with the expected answer."
_NEW_FILE = {"prompt": DEFAULT_PROMPT, "graders": ["label"], "models": [{"name": "local", "temperature": 0}]}


class FormSession:
    def __init__(self, path: PathLike, open_editor: OpenEditor) -> None:
        """Creates the file if need be."""
        if not isinstance(path, str | Path) or Path(path).suffix.lower() not in (".yaml", ".yml"):
            raise EvalkitError(
                "ek.setup takes the name of a workload file, which ends in .yaml, as in ek.setup('tickets.yaml'). "
                "It is created if need be, and you choose the cases in the form."
            )
        path = Path(path).expanduser().absolute()
        if not path.exists():
            update_workload_file(path, {"name": path.stem, **_NEW_FILE})
        self.document, self._open_editor = Document(path), open_editor
        self.runs = FormRuns(self._plan, self._has_stored_runs)
        self._loader = FileLoader()
        self._panel: FormPanel | None = None
        self._asks = False
        """Only a form that someone can click on asks about a file. A script would stop for good.
        A file that names its own code must be approved all the same.
        """

    @property
    def is_shown(self) -> bool:
        return self._panel is not None

    def load(self, *, afresh: bool = False) -> LoadedFile:
        return self._loader.load(self.document.path, self.document.consent, asks=self._asks, afresh=afresh)

    def settings(self) -> WorkloadFile:
        if self._panel:
            self._panel.catch_up()  # What the form shows must be what is about to run.
        return read_workload_file(self.document.path)

    def workload(self) -> WorkloadSpec:
        return self._workload(self._approved())

    def models(self) -> list[Responder]:
        return self._models(self._approved())

    def panel(self, *, attended: bool = True) -> FormPanel:
        from evalkit.form.panel import FormPanel  # Scripts need no widgets.

        if self._panel is None:
            self._asks = attended
            self._panel = FormPanel(self.document, self.load, self.runs, self._open_editor)
        return self._panel

    def show(self) -> None:
        self.panel(attended=_someone_is_there()).show()
        warm_up()

    def _approved(self) -> WorkloadFile:
        settings, path = self.settings(), self.document.path
        reach = reach_of(settings, path)
        if (self._asks or own_functions(reach)) and self.document.consent.missing(path, reach):
            advice = "If you trust it, press “I trust this file” in the form."
            advice += "" if self._asks else f" With nobody there, use: evalkit run {path.name} --trust"
            raise EvalkitError(
                f"{path.name} is not yet approved on this computer. {advice}\n{reach_text(reach, path.name)}"
            )
        return settings

    def _workload(self, settings: WorkloadFile) -> WorkloadSpec:
        """`settings` come from `_approved`, here and in `_models`."""
        try:
            return workload_from_file(settings, self.document.path, trusted=True)
        except ColumnsUnclear:
            if self._panel:
                raise EvalkitError(f"The form is not finished. {_CHOOSE_COLUMNS}") from None
            raise

    def _models(self, settings: WorkloadFile, workload: WorkloadSpec | None = None) -> list[Responder]:
        if models := models_from_file(settings, self.document.path, workload, trusted=True):
            return models
        raise EvalkitError(NO_MODEL)

    def _has_stored_runs(self) -> bool:
        return any(run_folders(resolve_runs_dir(None, self.document.path.parent)))

    def _plan(self) -> Batch:
        settings = self._approved()
        workload = self._workload(settings)
        return Batch(workload, self._models(settings, workload), BatchOptions(settings.attempts, "newest"))


def _someone_is_there() -> bool:
    """A notebook's front end takes input, and a program that only executes the notebook does not."""
    from IPython.core.getipython import get_ipython

    kernel = getattr(get_ipython(), "kernel", None)
    return kernel is not None and bool(kernel.get_parent().get("content", {}).get("allow_stdin"))
