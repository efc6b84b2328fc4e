"""The exact messages for a chosen case, and "Try one case"."""

import threading

import ipywidgets as widgets

from evalkit.form.loaded_file import LoadedFile, form_part
from evalkit.form.one_case import TrialAnswer, try_case
from evalkit.types import Case
from evalkit.ui.layout import box, button
from evalkit.ui.live import explain
from evalkit.wording import clip


class Trial:
    def __init__(self, draft: LoadedFile) -> None:
        self._draft = draft
        self._asking: threading.Thread | None = None
        self._edition = 0
        """Counts changes, so that an answer is never shown under a prompt or a case that it was not for."""
        self._picker = widgets.Dropdown(description="What the model is sent for")
        self._picker.observe(lambda _: self._preview(), "value")
        self._button = button("Try one case", self._start, "ek-primary", "Makes one call to each model")
        self._messages, self._answers = widgets.HTML(), widgets.HTML()
        choosing = box("ek-row", box("ek-field", self._picker), self._button)
        self.widget = box("ek-stack ek-trial", choosing, self._answers, self._messages)

    def update(self, draft: LoadedFile) -> None:
        self._draft = draft
        options = tuple((_label(case), case.id) for case in draft.shown_cases)
        if options != self._picker.options:
            chosen, ids = self._picker.value, [case_id for _, case_id in options]
            self._picker.options = options
            self._picker.value = chosen if chosen in ids else next(iter(ids), None)
        self._preview()

    def _preview(self) -> None:
        case = next((case for case in self._draft.shown_cases if case.id == self._picker.value), None)
        self._edition += 1
        self._answers.value = ""
        self._messages.value = form_part("preview", messages=self._draft.messages(case), case=case)
        self._enable()

    def _enable(self) -> None:
        self._button.disabled = bool(self._asking or self._draft.problems or self._picker.value is None)

    def _start(self) -> None:
        if self._asking is None:
            # On a thread of its own, so that the form and the notebook stay usable during a slow call.
            self._asking = threading.Thread(target=self._ask, args=(self._picker.value, self._edition), daemon=True)
            self._enable()
            self._asking.start()

    def _ask(self, case_id: str, edition: int) -> None:
        answers: list[TrialAnswer] = []
        local = any(model.name.partition("/")[0] == "local" for model in self._draft.models)

        def show(*, waiting: bool) -> None:
            if edition == self._edition:
                self._answers.value = form_part("answers", answers=answers, waiting=waiting, local=local)

        try:
            show(waiting=True)
            for answer in try_case(self._draft.path, case_id):
                answers.append(answer)
                show(waiting=True)
        except Exception as error:
            answers.append(TrialAnswer(None, problem=explain(error)))
        finally:
            show(waiting=False)
            self._asking = None
            self._enable()


def _label(case: Case) -> str:
    """An id that evalkit made up would mean nothing to the user."""
    return clip(f"{clip(case.id, 12)} · {case.input_text}" if "id" in case.roles else case.input_text, 70)
