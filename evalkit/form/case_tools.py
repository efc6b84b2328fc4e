"""Mending the cases without leaving the form: tidying a copy of their file, and editing it."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import ipywidgets as widgets

from evalkit.cases.caseset import CaseSet
from evalkit.errors import EvalkitError
from evalkit.form.case_file import as_written, case_options
from evalkit.form.loaded_file import LoadedFile
from evalkit.form.problems import Remedy
from evalkit.form.tidying import Tidying, tidying_for, write_tidied
from evalkit.ui.layout import box, button, note, refill, show_if

OpenEditor: TypeAlias = Callable[[CaseSet, Callable[[], None]], widgets.Widget]
"""Gives the case editor, which calls back after each save. Features never import each other, so `api/` supplies it."""


class CaseTools:
    """`widget` stands under Task. `editor` needs the form's whole width."""

    def __init__(
        self,
        current: Callable[[], LoadedFile],
        guard: Callable[[Callable[[], None]], None],
        mend: Callable[[Remedy], None],
        open_editor: Callable[[CaseSet], widgets.Widget],
    ) -> None:
        self._current, self._guard, self._mend, self._open_editor = current, guard, mend, open_editor
        self._tidying: Tidying | None = None
        self._tidying_for: object = None
        self._editing_for: object = None
        self._edit = button("Edit the cases", partial(guard, self._open), "ek-chip")
        self._tidy = button("Tidy a copy", partial(guard, self._write_tidied), "ek-chip")
        self._what = box("ek-stack")
        self.widget = box("ek-stack ek-close", box("ek-chips", self._edit, self._tidy), self._what)
        self.editor = box("ek-stack ek-case-editor")

    def update(self, draft: LoadedFile) -> None:
        graders = draft.settings.graders if draft.settings else None
        if self._tidying_for != (now := (draft.cases, graders, draft.columns_read, bool(draft.workload))):
            self._tidying_for, self._tidying = now, tidying_for(draft)
            refill(self._what, *([note(self._tidying.sentence)] if self._tidying else []))
        if self._editing_for != (options := case_options(draft.settings)):
            self._editing_for = options
            refill(self.editor)
        show_if(draft.case_file, self.widget)
        show_if(self._tidying, self._tidy)

    def _open(self) -> None:
        """The editor keeps what is unsaved, and takes it up again when it is next opened."""
        close = button("Close the editor", partial(refill, self.editor), "ek-add")
        refill(self.editor, self._open_editor(self._current().cases), close)

    def _write_tidied(self) -> None:
        offered, draft = self._tidying, self._current()
        if offered is None or offered != self._tidying:
            raise EvalkitError("The cases have changed meanwhile, so nothing was tidied. Look at them again.")
        options = case_options(draft.settings) | {"source": write_tidied(draft, offered)}
        self._mend(Remedy("", {"cases": as_written(options)}))
