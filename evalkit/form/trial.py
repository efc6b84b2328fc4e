"""The exact messages for a chosen case, and "Try one case"."""

import threading
from collections.abc import Callable
from functools import partial

import ipywidgets as widgets

from evalkit.analysis.transcript import last_question
from evalkit.form.failed_calls import problem_from
from evalkit.form.loaded_file import LoadedFile, form_part
from evalkit.form.notices import ProblemList
from evalkit.form.one_case import OneCase, TrialAnswer
from evalkit.form.problems import MODELS, Remedy
from evalkit.types import Case
from evalkit.ui.layout import box, button, show_if
from evalkit.wording import clip


class Trial:
    """`ready` gives the file as it is now, or raises what keeps it from running."""

    def __init__(
        self,
        ready: Callable[[], LoadedFile],
        guard: Callable[[Callable[[], None]], None],
        mend: Callable[[Remedy], None],
        on_end: Callable[[], None],
    ) -> None:
        self._ready, self._on_end = ready, on_end
        self._draft: LoadedFile | None = None
        self._prompt: str | None = None
        self._shown_for: object = None
        self._current: OneCase | None = None
        """Only its answers are shown, so none appears under a prompt or a case that it was not for."""
        self.asking: threading.Thread | None = None
        self._picker = widgets.Dropdown(description="What the model is sent for")
        self._picker.observe(lambda _: self._preview(), "value")
        # Never disabled: a click that also ends the typing of an address would be lost.
        self._try = button("Try one case", partial(guard, self._start), tooltip="Makes one call to each model")
        self._cancel = button("Cancel", self._drop)
        self._messages, self._answers, self._problems = widgets.HTML(), widgets.HTML(), ProblemList(mend)
        self.controls = box("ek-row", box("ek-field", self._picker), self._try, self._cancel)
        self.widget = box("ek-stack ek-close", self._problems.widget, self._answers, self._messages)

    def update(self, draft: LoadedFile, prompt: str | None) -> None:
        self._draft, self._prompt = draft, prompt
        options = tuple((_label(case), case.id) for case in draft.shown_cases)
        if options != self._picker.options:
            chosen, ids = self._picker.value, [case_id for _, case_id in options]
            self._picker.options = options
            self._picker.value = chosen if chosen in ids else next(iter(ids), None)
        self._preview()

    def _preview(self) -> None:
        assert self._draft
        case = next((case for case in self._draft.shown_cases if case.id == self._picker.value), None)
        if self._shown_for != (now := (self._draft.settings, self._prompt, case)):
            self._shown_for = now
            self._drop()
        messages, recorded = self._draft.messages(case, self._prompt), self._draft.recorded_columns
        self._messages.value = form_part("preview", messages=messages, case=case, recorded=recorded)

    def _drop(self) -> None:
        if self._current:
            self._current.cancelled.set()
        self._current = None
        self._show([], waiting=False)

    def _start(self) -> None:
        draft = self._ready()
        assert draft.settings
        self._drop()
        self._current = trial = OneCase(draft.variants[self._prompt], self._picker.value, draft.settings)
        self._show([], waiting=True)
        # On a thread of its own, so that the form and the notebook stay usable during a slow call.
        self.asking = threading.Thread(target=self._ask, args=(trial, draft), daemon=True)
        self.asking.start()

    def _ask(self, trial: OneCase, draft: LoadedFile) -> None:
        answers: list[TrialAnswer] = []
        for model in draft.models:
            try:
                answers.append(trial.ask(model))
            except Exception as error:
                answers.append(TrialAnswer(model.name, problem=problem_from(error, model.name, draft.settings, MODELS)))
            if trial is not self._current:
                return
            self._show(answers, waiting=len(answers) < len(draft.models))
        self._on_end()

    def _show(self, answers: list[TrialAnswer], *, waiting: bool) -> None:
        local = self._draft is not None and self._draft.uses_local_model
        self._problems.show([answer.problem for answer in answers if answer.problem])
        self._answers.value = form_part("answers", answers=answers, waiting=waiting, local=local)
        show_if(waiting, self._cancel)
        show_if(not waiting, self._try)


def _label(case: Case) -> str:
    """An id that evalkit made up would mean nothing to the user."""
    question = last_question(case)
    return clip(f"{clip(case.id, 12)} · {question}" if "id" in case.roles else question, 70)
