"""The whole form: its tabs, and keeping them and the file in step."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Protocol

import ipywidgets as widgets

from evalkit.errors import EvalkitError
from evalkit.form.case_tools import CaseTools, OpenEditor
from evalkit.form.cases import CasesEditor
from evalkit.form.criteria import NEW_CRITERION, CriterionEditor, slice_choices
from evalkit.form.criteria_fields import FAILURE_COST, VOLUME, WHY_STAKES
from evalkit.form.document import Document
from evalkit.form.graders import NEW_GRADER, GraderEditor
from evalkit.form.loaded_file import LoadedFile, form_part
from evalkit.form.models import NEW_MODEL, ModelEditor, Surroundings
from evalkit.form.notices import Approval, KeyBoxes, ProblemList
from evalkit.form.problems import CRITERIA, GRADING, MODELS, PROMPT, TASK, Remedy
from evalkit.form.prompt import PromptTab
from evalkit.form.run_bar import RunBar
from evalkit.form.runs import FormRuns
from evalkit.form.saved_view import STYLES, saved_form, saved_output
from evalkit.form.scale import ScaleEditor
from evalkit.form.trial import Trial
from evalkit.trust.notice import statements
from evalkit.trust.reach import Reach
from evalkit.types import Json
from evalkit.ui.fields import Field
from evalkit.ui.inputs import Input
from evalkit.ui.layout import Editor, Repeater, box, button, form_root, note, refill, show_if, titled
from evalkit.ui.live import LiveView
from evalkit.ui.render import MimeBundle
from evalkit.workload.file import WorkloadFile

_TABS = (TASK, PROMPT, GRADING, MODELS, CRITERIA)
_NAME = Field("name", "Name", wide=True)
_OBJECTIVE = Field("objective", "Objective", "long", placeholder="What job should the model do?")
_ATTEMPTS = Field("attempts", "Attempts per case", "choice", choices=[(str(n), n) for n in (*range(1, 11), 20, 50)])
_ALLOWED_ONLY = Field(
    "allowed_answers_only",
    "Let the models give only an allowed answer",
    "switch",
    default=False,
    help="The provider then returns one of the labels or options, or the expected fields, with no explanation.",
)
_NO_GRADER = "A reply passes when every grader passes it. With no grader, you grade each reply in the review."
_WHY_CRITERIA = "Optional. Write down what good enough means before you see results, and each run is held to it."


class _Load(Protocol):
    def __call__(self, *, afresh: bool = False) -> LoadedFile: ...


class FormPanel:
    """Each change goes to the file at once, and all that is shown is then loaded from the file."""

    def __init__(self, document: Document, load: _Load, runs: FormRuns, open_editor: OpenEditor) -> None:
        self._document, self._load, self._runs = document, load, runs
        self._draft = load()
        self._pages = {title: box("ek-stack") for title in _TABS}
        self._tabs = widgets.Tab(list(self._pages.values()))
        self._title, self._notice, self._footer = widgets.HTML(), widgets.HTML(), widgets.HTML()
        self._approval, self._keys = Approval(self._approve), KeyBoxes(self._look_again)
        self._problems, self._warnings = ProblemList(self._mend), ProblemList(self._mend, as_warnings=True)
        self.prompts = PromptTab(self._write, self._guard, self._ready, lambda: self._refresh(self._draft))
        self._run_bar = RunBar(runs, self._ready, self._guard, self._mend)
        self.trial = Trial(self._ready, self._guard, self._mend, self._look_again)
        self._tools = CaseTools(
            self._current, self._guard, self._mend, lambda cases: open_editor(cases, self._after_an_edit)
        )
        self._undo = button("Undo", partial(self._step, document.undo), tooltip="Take back the last edit")
        self._redo = button("Redo", partial(self._step, document.redo))
        reload = button("Reload", self._reload, tooltip="Read the file, cases and keys again")
        top = box("ek-row ek-top ek-wrap", self._title, self._undo, self._redo, reload, *self._run_bar.buttons)
        # What comes and goes is below the buttons, so that none moves from under a click.
        said = (self._problems.widget, self._keys.widget, self.trial.widget, self._warnings.widget)
        side = box("ek-stack ek-side ek-trial", self.trial.controls, *said)
        body = box("ek-columns", self._tabs, side)
        self.widget = form_root(
            STYLES,
            top,
            self._notice,
            self._approval.widget,
            self._run_bar.widget,
            body,
            self._tools.editor,
            self._footer,
        )
        self._live = LiveView(self.widget, self._static)
        runs.listeners.append(self._after_a_run)
        self._redraw()

    def show(self) -> None:
        self.catch_up()
        self._live.show()

    def catch_up(self) -> None:
        """Show any change made to the file, or its cases, in another program."""
        with self._live.lock:
            draft, shown = self._load(), self._draft
            if draft.settings != shown.settings or draft.unapproved != shown.unapproved:
                self._redraw()
            elif draft.cases is not shown.cases or draft.missing_keys != shown.missing_keys or draft.path != shown.path:
                self._refresh(draft)

    def open_set_aside(self) -> None:
        self._tabs.selected_index = _TABS.index(TASK)
        self._cases.open_set_aside()

    def _guard(self, action: Callable[[], None]) -> None:
        with self._live.lock:
            self._notice.value = ""
            if self._document.path != self._draft.path:
                self._live.guard(lambda: self._refresh(replace(self._draft, path=self._document.path)))
            if problem := self._live.guard(action):
                self._notice.value = form_part("notice", text=problem)

    def _ready(self) -> LoadedFile:
        """Before any call."""
        self.catch_up()
        if self._draft.unapproved:
            raise EvalkitError("Nothing was sent. Read what this file does, and press “I trust this file” if you do.")
        for problem in self._draft.problems:
            raise EvalkitError(f"Nothing was sent. First mend what is marked under {problem.where}.")
        return self._draft

    def _current(self) -> LoadedFile:
        self.catch_up()
        return self._draft

    def _after_an_edit(self) -> None:
        self._look_again()
        self._live.guard(self._runs.refresh)

    def _look_again(self) -> None:
        self._live.guard(self.catch_up)

    def _after_a_run(self) -> None:
        """A key that was refused is asked for again."""
        if not self._runs.running:
            self._look_again()

    def _reload(self) -> None:
        self._guard(lambda: self._redraw(afresh=True))

    def _approve(self, reach: Reach) -> None:
        def approve() -> None:
            self._document.consent.give(self._document.path, reach)
            self._redraw()
            self._runs.refresh()

        self._guard(approve)

    def _mend(self, remedy: Remedy) -> None:
        def mend() -> None:
            self._write(remedy.changes)
            self._redraw()
            if self._draft.problems and (where := self._draft.problems[0].where) in _TABS:
                self._tabs.selected_index = _TABS.index(where)
            self._runs.refresh()

        self._guard(mend)

    def _step(self, move: Callable[[], None]) -> None:
        def step() -> None:
            try:
                move()
            finally:
                self._redraw()

        self._guard(step)

    def _save(self, key: str, value: object) -> None:
        self._guard(partial(self._write, {key: value}))

    def _write(self, changes: Json) -> None:
        try:
            changed_elsewhere = self._document.change(changes, self._draft.settings)
        except EvalkitError as error:
            # Going back to the file leaves nothing on show that a run would not use.
            self._redraw()
            raise EvalkitError(f"Your last change was not saved. {error}") from None
        if changed_elsewhere:
            self._redraw()
        else:
            self._refresh(self._load())

    def _redraw(self, *, afresh: bool = False) -> None:
        self._draft = draft = self._load(afresh=afresh)
        self._drawn_for: object = None
        if draft.settings:
            self._cases = CasesEditor(draft, partial(self._save, "cases"), self._guard, self._mend, self._tools.widget)
            refill(self._pages[TASK], self._grid(draft.settings, _NAME, _OBJECTIVE), *self._cases.parts)
            refill(self._pages[PROMPT], self.prompts.widget)
            self.prompts.update(draft, afresh=True)
        self._refresh(draft)

    def _refresh(self, draft: LoadedFile) -> None:
        self._draft = draft
        show_if(draft.settings, self._tabs, self.trial.controls, self.trial.widget)
        if draft.settings:
            self._cases.update(draft)
            self._tools.update(draft)
            self.prompts.update(draft)
            if self._drawn_for != (draft.cases, draft.path):
                self._drawn_for = draft.cases, draft.path
                self._draw_lists(draft, draft.settings)
        self.trial.update(draft, self.prompts.chosen)
        self._approval.update(draft)
        self._keys.ask_for(draft.missing_keys, draft.path.parent)
        self._run_bar.update(draft)
        self._problems.show(draft.problems)
        self._warnings.show(draft.warnings)
        faulty = {problem.where for problem in draft.problems}
        titled(self._tabs, [f"{title} !" if title in faulty else title for title in _TABS])
        self._undo.disabled, self._redo.disabled = not self._document.can_undo, not self._document.can_redo
        self._title.value = form_part("title", draft=draft)
        said = statements(draft.reach) if draft.reach and not draft.unapproved else []
        self._footer.value = form_part("footer", lines=draft.forecast, statements=said)
        self._live.update_twin()

    def _draw_lists(self, draft: LoadedFile, settings: WorkloadFile) -> None:
        """These tabs offer the cases' columns, so they are drawn anew when the cases change."""
        columns = [column for column in draft.cases.columns if column not in ("id", "input", "expected", "choices")]
        slices = slice_choices(draft.cases)
        around = Surroundings(draft.path.parent, lambda: not self._draft.unapproved, columns, draft.reply_column)

        def cards(key: str, noun: str, new: object, editor: Editor) -> widgets.Widget:
            return Repeater(noun, getattr(settings, key), editor, new, partial(self._save, key)).widget

        graders = cards("graders", "grader", NEW_GRADER, lambda value, tell: GraderEditor(value, tell, around).widget)
        models = cards("models", "model", NEW_MODEL, lambda value, tell: ModelEditor(value, tell, around).widget)
        criteria = cards(
            "criteria",
            "criterion",
            NEW_CRITERION,
            lambda value, tell: CriterionEditor(value, tell, columns, slices).widget,
        )
        scale = ScaleEditor(settings, lambda changes: self._guard(partial(self._write, changes))).widget
        refill(self._pages[GRADING], note(_NO_GRADER), graders, scale, self._grid(settings, _ALLOWED_ONLY))
        refill(self._pages[MODELS], models, self._grid(settings, _ATTEMPTS))
        stakes = self._grid(settings, VOLUME, replace(FAILURE_COST, suggestions=columns))
        refill(self._pages[CRITERIA], note(_WHY_CRITERIA), criteria, note(WHY_STAKES), stakes)

    def _grid(self, settings: WorkloadFile, *fields: Field) -> widgets.Widget:
        """Inputs over the file's own keys, each saved by itself."""

        def save(field: Field, value: object) -> None:
            self._save(field.key, None if value == field.default else value)

        inputs = (Input(field, getattr(settings, field.key), partial(save, field)) for field in fields)
        return box("ek-fieldset", *(each.widget for each in inputs))

    def _static(self) -> MimeBundle:
        return saved_output(saved_form(self._draft))
