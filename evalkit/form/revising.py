"""“Suggest a revision”: what will be sent and to whom, then the diff, to keep as a new prompt or not."""

import threading
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import ipywidgets as widgets

from evalkit.analysis.forecast import one_call
from evalkit.errors import EvalkitError
from evalkit.form import prompt_edits
from evalkit.form.loaded_file import LoadedFile, form_part
from evalkit.form.model_advice import missing_keys
from evalkit.form.model_fields import helper_model
from evalkit.form.models import ModelEditor, Surroundings
from evalkit.form.notices import KeyBoxes
from evalkit.models.base import Responder
from evalkit.models.settings import model_from_settings
from evalkit.progress.batch import Batch, BatchOptions
from evalkit.progress.column import Column
from evalkit.revision.request import RevisionRequest, chosen_failures, draft_request
from evalkit.revision.suggestion import Revision, ask_for_revision
from evalkit.runs.progress import Progress
from evalkit.trust.reach import model_entries, reach_of
from evalkit.types import Json, as_text
from evalkit.ui.fields import Field
from evalkit.ui.inputs import Input
from evalkit.ui.layout import box, button, refill, show_if
from evalkit.ui.live import explain
from evalkit.workload.file import WorkloadFile

_NOTES = Field("notes", "Your notes", "long", placeholder="Optional: what goes wrong, and what you would change.")
_ANOTHER = -1


class _Cancelled(BaseException):
    pass


class Reviser:
    """Over one prompt as it was when this was opened. `keep` adds a prompt, given its parts and a name for it."""

    def __init__(
        self,
        draft: LoadedFile,
        name: str | None,
        ready: Callable[[], LoadedFile],
        keep: Callable[[Json, str], None],
        close: Callable[[], None],
    ) -> None:
        assert draft.settings
        self._draft, self._name, self._ready, self._keep = draft, name, ready, keep
        self._examples = prompt_edits.parts_of(draft.settings, name)["examples"]
        batch = Batch(draft.variants[name], draft.models, BatchOptions(attempts=draft.settings.attempts))
        batch.load()
        self._runs = sorted((column for column in batch.columns if column.stored), key=_has_nothing_to_teach)
        self._run: Column | None = next(iter(self._runs), None)
        self._notes = ""
        self._request: RevisionRequest | None = None
        self._known = _models_in(draft.settings)
        self._other = helper_model(draft.path.parent)
        self._entry = next(iter(self._known), self._other)
        self._draws: Counter[tuple[str, str]] = Counter()
        self._cancelled = threading.Event()
        self.asking: threading.Thread | None = None

        choices = [*((entry["name"], at) for at, entry in enumerate(self._known)), ("Another model…", _ANOTHER)]
        who = Input(Field("who", "Model to ask", "choice", choices=choices), choices[0][1], self._choose_model)
        runs = [(column.model, at) for at, column in enumerate(self._runs)]
        whose = (
            [Input(Field("whose", "Failures of", "choice", choices=runs), 0, self._choose_run).widget] if runs else []
        )
        self._editor, self._sent, self._outcome = box("ek-stack"), widgets.HTML(), box("ek-stack ek-close")
        self._cost = widgets.HTML()
        self._keys = KeyBoxes(self._ask_for_keys)
        self._send = button("Send", self._start, "ek-primary", "Makes one call")
        choosing = (box("ek-fieldset", who.widget, *whose), self._editor, Input(_NOTES, None, self._note).widget)
        buttons = box("ek-chips ek-buttons", self._send, button("Close", close))
        sending = (self._sent, self._cost, buttons, self._keys.widget)
        self.widget = box("ek-stack ek-question", *choosing, *sending, self._outcome)
        self._choose_model(choices[0][1])
        self._preview()

    def cancel(self) -> None:
        self._cancelled.set()

    def _choose_model(self, position: int) -> None:
        if position != _ANOTHER:
            self._entry = self._known[position]
            refill(self._editor)
        else:
            self._entry = self._other
            around = Surroundings(self._draft.path.parent, lambda: True)
            refill(self._editor, ModelEditor(self._other, self._set_other, around).widget)
        self._show_cost()

    def _set_other(self, entry: Json) -> None:
        self._entry = self._other = entry
        self._show_cost()

    def _choose_run(self, position: int) -> None:
        self._run = self._runs[position]
        self._preview()

    def _note(self, text: str | None) -> None:
        self._notes = text or ""
        self._preview()

    def _preview(self) -> None:
        self._request = None
        try:
            self._request = draft_request(
                self._draft.variants[self._name], self._run.stored if self._run else None, self._notes
            )
            self._sent.value = form_part("to_send", request=self._request)
        except EvalkitError as error:
            self._sent.value = form_part("aside", text=str(error))
        self._send.disabled = self._request is None
        self._show_cost()

    def _show_cost(self) -> None:
        line = None
        with suppress(EvalkitError):  # Send says what is wrong with the model.
            line = one_call(self._model(), self._request.call) if self._request else None
        self._cost.value = form_part("cost_of_asking", line=line) if line else ""

    def _model(self) -> Responder:
        folder, name = self._draft.path.parent, as_text(self._entry.get("name"))
        if not name or name.endswith("/"):
            raise EvalkitError("Choose the model to ask: its provider, then its name.")
        [sending] = reach_of(WorkloadFile(models=[self._entry]), self._draft.path)["sends"]
        if sending["set_in_env_file"] and self._entry not in self._known:
            raise EvalkitError(
                f"A .env file sends this model's calls to {sending['address']}. "
                "If you mean that, fill it in as the server address."
            )
        return model_from_settings(self._entry, folder)

    def _ask_for_keys(self) -> bool:
        missing = missing_keys([self._model()], self._draft.path.parent)
        self._keys.ask_for(missing, self._draft.path.parent)
        return bool(missing)

    def _start(self) -> None:
        try:
            self._ready()
            model = self._model()
            if self._request is None or self._ask_for_keys():
                return
        except Exception as error:
            self._say(form_part("notice", text=explain(error)))
            return
        self._say(form_part("answers", answers=[], waiting=True, local=model.name == "local"))
        show_if(False, self._send)
        self.asking = threading.Thread(target=self._ask, args=(self._request, model), daemon=True)
        self.asking.start()

    def _ask(self, request: RevisionRequest, model: Responder) -> None:
        """Sending the same again asks for another suggestion, and not for the stored one."""
        self._draws[request.text, repr(model)] += 1
        try:
            revision = ask_for_revision(request, model, watch=self._watch, draw=self._draws[request.text, repr(model)])
        except _Cancelled:
            return
        except Exception as error:
            self._say(form_part("notice", text=explain(error)))
        else:
            keep = (
                []
                if revision.problems
                else [button("Keep as a new prompt", partial(self._kept, revision), "ek-primary ek-add")]
            )
            self._say(form_part("revision", revision=revision), *keep)
        show_if(True, self._send)

    def _watch(self, _: Progress) -> None:
        if self._cancelled.is_set():
            raise _Cancelled

    def _say(self, html: str, *more: widgets.Widget) -> None:
        if not self._cancelled.is_set():
            refill(self._outcome, widgets.HTML(html), *more)

    def _kept(self, revision: Revision) -> None:
        parts = {"system": revision.prompt.system or "", "prompt": revision.prompt.prompt, "examples": self._examples}
        self._keep(parts, f"{self._name}, revised" if self._name else "Revised")


def _has_nothing_to_teach(run: Column) -> bool:
    return not (run.stored and chosen_failures(run.workload, run.stored))


def _models_in(settings: WorkloadFile) -> list[Json]:
    """Without the limits that suit a short answer, which would cut a revision off."""
    entries = [
        {key: value for key, value in entry.items() if key not in ("max_tokens", "response_format", "stop")}
        for _, entry in model_entries(settings)
        if entry["name"].partition("/")[0] != "local"
    ]
    return [entry for at, entry in enumerate(entries) if entry not in entries[:at]]
