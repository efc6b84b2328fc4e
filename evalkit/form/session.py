"""A workload file in use: what it holds now, and the form over it once that is shown."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from evalkit.cases.columns import ColumnsUnclear
from evalkit.errors import EvalkitError
from evalkit.files import PathLike
from evalkit.form.loader import NO_MODEL, FileLoader
from evalkit.models.base import Responder
from evalkit.models.library import warm_up
from evalkit.models.settings import model_from_settings
from evalkit.workload.configuration import workload_from_file
from evalkit.workload.editing import update_workload_file
from evalkit.workload.file import WorkloadFile, read_workload_file
from evalkit.workload.spec import DEFAULT_PROMPT, WorkloadSpec

if TYPE_CHECKING:
    from evalkit.form.panel import FormPanel

_CHOOSE_COLUMNS = "Under Task, choose the column with the input and the one with the right answer."
_NEW_FILE = {"prompt": DEFAULT_PROMPT, "graders": ["label"], "models": [{"name": "local", "temperature": 0}]}


class FormSession:
    def __init__(self, path: PathLike) -> None:
        """Creates the file if need be."""
        if not isinstance(path, str | Path) or Path(path).suffix.lower() not in (".yaml", ".yml"):
            raise EvalkitError(
                "ek.setup takes the name of a workload file, which ends in .yaml, as in ek.setup('tickets.yaml'). "
                "It is created if need be, and you choose the cases in the form."
            )
        self.path = Path(path).expanduser().absolute()
        if not self.path.exists():
            update_workload_file(self.path, {"name": self.path.stem, **_NEW_FILE})
        self.load = FileLoader(self.path)
        self._panel: FormPanel | None = None

    def settings(self) -> WorkloadFile:
        if self._panel:
            self._panel.catch_up()  # What the form shows must be what is about to run.
        return read_workload_file(self.path)

    def workload(self) -> WorkloadSpec:
        try:
            return workload_from_file(self.settings(), self.path)
        except ColumnsUnclear:
            if self._panel:
                raise EvalkitError(f"The form is not finished. {_CHOOSE_COLUMNS}") from None
            raise

    def models(self) -> list[Responder]:
        if models := [model_from_settings(model, self.path.parent) for model in self.settings().models]:
            return models
        raise EvalkitError(NO_MODEL)

    def panel(self) -> FormPanel:
        from evalkit.form.panel import FormPanel  # Scripts need no widgets.

        self._panel = self._panel or FormPanel(self.load)
        return self._panel

    def show(self) -> None:
        self.panel().show()
        warm_up()
