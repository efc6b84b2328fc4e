"""What the form has to say or ask before a run: approval, problems with their buttons, and missing keys."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import anywidget
import ipywidgets as widgets
import traitlets

from evalkit.form.loaded_file import LoadedFile, form_part
from evalkit.form.problems import Problem, Remedy
from evalkit.models import keys
from evalkit.trust.notice import statements
from evalkit.trust.reach import Reach
from evalkit.ui.layout import box, button, note, refill, show_if
from evalkit.ui.render import asset

_KEY_ADVICE = (
    "A pasted key is saved nowhere, and is forgotten when the kernel stops. To keep it for good, put a line such as "
    "{}=… in a file named .env beside this notebook, and press Reload."
)


class ProblemList:
    def __init__(self, mend: Callable[[Remedy], None], *, as_warnings: bool = False) -> None:
        self._mend, self._as_warnings = mend, as_warnings
        self._shown: Sequence[Problem] = []
        self.widget = box("ek-stack ek-close")

    def show(self, problems: Sequence[Problem]) -> None:
        if problems != self._shown:
            self._shown = list(problems)
            refill(self.widget, *map(self._card, problems))

    def _card(self, problem: Problem) -> widgets.Widget:
        text = widgets.HTML(form_part("problem", problem=problem, is_warning=self._as_warnings))
        if problem.remedy is None:
            return text
        return box(
            "ek-stack ek-close", text, button(problem.remedy.label, partial(self._mend, problem.remedy), "ek-add")
        )


class Approval:
    """The question about a file from someone else. `approve` gets the reach that was on show."""

    def __init__(self, approve: Callable[[Reach], None]) -> None:
        self._reach: Reach | None = None
        self._text = widgets.HTML()
        agree = button("I trust this file", lambda: approve(self._reach) if self._reach else None, "ek-primary ek-add")
        self.widget = box("ek-stack ek-question", self._text, agree)

    def update(self, draft: LoadedFile) -> None:
        self._reach = draft.reach
        show_if(draft.unapproved, self.widget)
        said = statements(draft.reach) if draft.reach and draft.unapproved else []
        self._text.value = form_part("approval", draft=draft, statements=said) if said else ""


class KeyBox(anywidget.AnyWidget):
    _esm = asset("form/key_box.js")
    variable = traitlets.Unicode().tag(sync=True)

    def __init__(self, variable: str, take: Callable[[str], None]) -> None:
        super().__init__(variable=variable)
        self.take = take
        self.on_msg(lambda _, message, __: take(message["key"]))


class KeyBoxes:
    def __init__(self, on_key: Callable[[], object]) -> None:
        self._on_key = on_key
        self._asked: Sequence[str] = []
        self.widget = box("ek-stack ek-close")

    def ask_for(self, asked: Sequence[str], folder: Path) -> None:
        self._folder = folder
        if asked != self._asked:
            self._asked = asked
            boxes = [KeyBox(variable, partial(self._take, variable)) for variable in asked]
            refill(self.widget, *boxes, *([note(_KEY_ADVICE.format(asked[0]))] if asked else []))

    def _take(self, variable: str, key: str) -> None:
        keys.remember(variable, key, self._folder)
        self._on_key()
