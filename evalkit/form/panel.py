"""The whole form: its tabs, and keeping them and the file in step."""

from collections.abc import Callable
from functools import partial
from typing import Any

import ipywidgets as widgets

from evalkit.errors import EvalkitError
from evalkit.form.cases import CasesEditor
from evalkit.form.criteria import NEW_CRITERION, CriterionEditor, slice_choices
from evalkit.form.graders import NEW_GRADER, GraderEditor
from evalkit.form.loaded_file import (
    CRITERIA,
    GRADING,
    MODELS,
    PROMPT,
    TASK,
    LoadedFile,
    form_part,
    static_html,
    static_text,
)
from evalkit.form.models import ModelEditor, next_model
from evalkit.form.prompt import PromptEditor
from evalkit.form.trial import Trial
from evalkit.ui.fields import Field, FieldGroup
from evalkit.ui.layout import Editor, Repeater, box, button, note, refill
from evalkit.ui.live import LiveView
from evalkit.ui.render import ROOT_CLASSES, MimeBundle, static_bundle, stylesheet
from evalkit.workload.editing import update_workload_file
from evalkit.workload.file import WorkloadFile, read_workload_file

_TABS = (TASK, PROMPT, GRADING, MODELS, CRITERIA)
_NAME = Field("name", "Name", wide=True)
_OBJECTIVE = Field("objective", "Objective", "long", placeholder="What job should the model do?")
_ATTEMPTS = Field("attempts", "Attempts per case", "choice", choices=[(str(n), n) for n in (*range(1, 11), 20, 50)])
_NO_GRADER = "A reply passes when every grader passes it. With no grader, you grade each reply in the review."
_WHY_CRITERIA = "Optional. Write down what good enough means before you see results, and each run is held to it."


class FormPanel:
    """Each change goes to the file at once, and all that is shown is then loaded from the file."""

    def __init__(self, load: Callable[..., LoadedFile]) -> None:
        self._load = load
        self._draft = load()
        self._notice = ""
        self._pages = {title: box("ek-stack") for title in _TABS}
        self._tabs = widgets.Tab(list(self._pages.values()), titles=_TABS)
        self._trial = Trial(self._draft)
        self._title, self._problems, self._forecast = widgets.HTML(), widgets.HTML(), widgets.HTML()
        reload = button("Reload", self._reload, tooltip="Read the file, cases and keys again")
        body = box("ek-columns", self._tabs, box("ek-stack ek-side", self._problems, self._trial.widget))
        parts = (box("ek-row ek-top", self._title, reload), body, self._forecast)
        style = widgets.HTML(f"<style>{stylesheet('ui/fields.css')}</style>", _dom_classes=["ek-hidden"])
        self.widget = box(f"{ROOT_CLASSES} ek-form", style, box("ek-panel ek-stack", *parts))
        self._live = LiveView(self.widget, self._static)
        self._redraw()

    def show(self) -> None:
        self.catch_up()
        self._live.show()

    def catch_up(self) -> None:
        """Show any change made to the file, or its cases, in another program."""
        with self._live.lock:
            draft = self._load()
            if draft.settings != self._draft.settings:
                self._redraw()
            elif draft.cases is not self._draft.cases:
                self._refresh(draft)

    def _reload(self) -> None:
        self._guard(lambda: self._redraw(afresh=True))

    def _guard(self, action: Callable[[], None]) -> None:
        with self._live.lock:
            self._notice = ""
            if problem := self._live.guard(action):
                self._notice = problem
                self._report()

    def _save(self, key: str, value: Any) -> None:
        self._guard(lambda: self._write(key, value if value != [] else None))

    def _write(self, key: str, value: Any) -> None:
        path, known = self._draft.path, self._draft.settings
        try:
            found = read_workload_file(path)
            if getattr(found, key) != getattr(known, key, None):
                raise EvalkitError(f"'{key}' was changed in {path.name} meanwhile. The form now shows that version.")
            update_workload_file(path, {key: value})
        except EvalkitError as error:
            # Going back to the file leaves nothing on show that a run would not use.
            self._redraw()
            raise EvalkitError(f"Your last change was not saved. {error}") from None
        if found == known:
            self._refresh(self._load())
        else:
            self._redraw()

    def _redraw(self, *, afresh: bool = False) -> None:
        self._draft = draft = self._load(afresh=afresh)
        self._drawn_for: object = None
        if draft.settings:
            self._fields = _FileFields(draft.settings, self._save)
            self._cases = CasesEditor(draft, partial(self._save, "cases"), self._guard)
            self._prompt = PromptEditor(self._fields, partial(self._save, "examples"))
            refill(self._pages[TASK], self._fields.grid([_NAME, _OBJECTIVE]), self._cases.widget)
            refill(self._pages[PROMPT], self._prompt.widget)
        self._refresh(draft)

    def _refresh(self, draft: LoadedFile) -> None:
        self._draft = draft
        self._tabs.layout.display = self._trial.widget.layout.display = None if draft.settings else "none"
        if draft.settings:
            self._cases.update(draft)
            self._prompt.update(draft)
            if self._drawn_for is not draft.cases:
                self._drawn_for = draft.cases
                self._draw_lists(draft, draft.settings)
        self._trial.update(draft)
        self._title.value = form_part("title", draft=draft)
        self._forecast.value = form_part("forecast", lines=draft.forecast)
        self._report()
        self._live.update_twin()

    def _draw_lists(self, draft: LoadedFile, settings: WorkloadFile) -> None:
        """These tabs offer the cases' columns, so they are drawn anew when the cases change."""
        columns = [column for column in draft.cases.columns if column not in ("id", "input", "expected", "choices")]
        slices, folder = slice_choices(draft.cases), draft.path.parent

        def cards(key: str, noun: str, new: Any, editor: Editor) -> Any:
            return Repeater(noun, getattr(settings, key), editor, new, partial(self._save, key)).widget

        graders = cards("graders", "grader", NEW_GRADER, lambda value, tell: GraderEditor(value, tell, folder).widget)
        models = cards(
            "models", "model", next_model, lambda value, tell: ModelEditor(value, tell, folder, columns).widget
        )
        criteria = cards(
            "criteria",
            "criterion",
            NEW_CRITERION,
            lambda value, tell: CriterionEditor(value, tell, columns, slices).widget,
        )
        refill(self._pages[GRADING], note(_NO_GRADER), graders)
        refill(self._pages[MODELS], models, _FileFields(settings, self._save).grid([_ATTEMPTS]))
        refill(self._pages[CRITERIA], note(_WHY_CRITERIA), criteria)

    def _report(self) -> None:
        faulty = {where for where, _ in self._draft.problems}
        self._tabs.titles = [f"{title} !" if title in faulty else title for title in _TABS]
        self._problems.value = form_part("problems", draft=self._draft, notice=self._notice)

    def _static(self) -> MimeBundle:
        return static_bundle(static_html(self._draft), static_text(self._draft), styles=["ui/fields.css"])


class _FileFields(FieldGroup):
    """Inputs over the file's own keys, each saved by itself."""

    def __init__(self, settings: WorkloadFile, save: Callable[[str, Any], None]) -> None:
        super().__init__(settings.model_dump(), lambda _: None)
        self._save = save

    def set(self, key: str, value: Any) -> None:
        self._save(key, value)
