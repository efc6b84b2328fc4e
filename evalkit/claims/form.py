"""The form over a claim's file, with the verdict beside it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import ipywidgets as widgets

from evalkit.claims.assessment import CHECKS
from evalkit.claims.file import ClaimFile
from evalkit.claims.statement import metric_kind
from evalkit.claims.view import STYLES, file_html, file_text
from evalkit.errors import EvalkitError
from evalkit.types import Json, as_text
from evalkit.ui.fields import Field
from evalkit.ui.inputs import Input
from evalkit.ui.layout import box, button, form_root, note, refill, titled
from evalkit.ui.live import LiveView
from evalkit.ui.render import MimeBundle, render, static_bundle

_ANSWERS = (("Not known", None), ("Yes", True), ("No", False))
_METRICS = ("accuracy", "pass@k", "pass^k", "majority vote")
_BLANK = "Enter only what the source states, and leave the rest blank."
_PAGES: dict[str, tuple[str, *tuple[Field, ...]]] = {
    "Score": (
        _BLANK,
        Field("model", "Model"),
        Field("benchmark", "Benchmark"),
        Field("score", "Score", placeholder="Such as 92%"),
        Field("cases", "Number of cases", "number"),
        Field("metric", "Metric", suggestions=_METRICS),
        Field("k", "Its k", "number", help="Attempts per case, as in pass@5."),
        Field("source", "Where it was published", wide=True),
    ),
    "Three questions": (
        _BLANK,
        Field("version", "Version or split of the benchmark", wide=True),
        Field("run_by", "Who ran it?"),
        Field("first_party", "Did they build the model?", "choice", choices=_ANSWERS),
        Field("sampling", "Randomness", help="Temperature, top-p and seed."),
        Field("budget", "Token limits", help="Limits on output and reasoning."),
    ),
    "Run details": (
        "Copy what is stated, or just type 'published'.",
        Field("model_version", "Exact model version"),
        Field("endpoint", "Provider or its address"),
        Field("time", "When it was run"),
        Field("system_prompt", "System prompt"),
        Field("harness", "Prompt, examples and tools"),
        Field("retries", "Retries and timeouts"),
        Field("graders", "How it was graded"),
        Field("usage", "Tokens, time and cost"),
    ),
    "Relevance": (
        "Contamination: the cases were in the training data. Saturation: every good model scores near the top.",
        *(Field(name, label, "choice", choices=_ANSWERS) for name, (label, _) in CHECKS.items()),
    ),
}


class ClaimPanel:
    """Each change goes to the file at once, and the verdict is then loaded from the file."""

    def __init__(self, file: ClaimFile) -> None:
        self._file = file
        self._shown: Json | None = None
        self.inputs: dict[str, widgets.ValueWidget] = {}
        self._pages = [box("ek-stack") for _ in _PAGES]
        self.notice, self.verdict = widgets.HTML(), widgets.HTML()
        title = note(f"Every change is saved in {file.path.name}.", "ek-heading")
        reload = button("Reload", self.catch_up, tooltip="Read the file again")
        side = box("ek-stack ek-side", self.notice, self.verdict)
        body = box("ek-columns", titled(widgets.Tab(self._pages), list(_PAGES)), side)
        self._live = LiveView(form_root(STYLES, box("ek-row ek-top", title, reload), body), self._twin)

    def show(self) -> None:
        self.catch_up()
        self._live.show()

    def catch_up(self) -> None:
        """Show any change made to the file in another program."""
        self._guard(lambda: None)

    def _guard(self, action: Callable[[], None]) -> None:
        with self._live.lock:
            self.notice.value = ""
            if problem := self._live.guard(action):
                self._shown = None  # Going back to the file leaves nothing on show that was not saved.
                self.notice.value = render("claims/claim_problem.html", message=f"That was not saved. {problem}")
            try:
                self._draw(self._file.values())
            except EvalkitError:
                self._draw(self._shown or {})
            self.verdict.value = file_html(self._file, compact=True)
            self._live.update_twin()

    def _save(self, key: str, value: object) -> None:
        self._file.update(key, value)
        self._shown = {name: item for name, item in ((self._shown or {}) | {key: value}).items() if item is not None}

    def _draw(self, values: Json) -> None:
        if values == self._shown:
            return
        self._shown = values
        for page, (advice, *fields) in zip(self._pages, _PAGES.values(), strict=True):
            refill(page, note(advice), box("ek-fieldset", *(self._input(field, values) for field in fields)))

    def _input(self, field: Field, values: Json) -> widgets.Widget:
        value = values.get(field.key)
        is_share = type(value) is float and metric_kind(as_text(values.get("metric")) or None) != "other"
        shown = f"{value * 100:.10g}%" if field.key == "score" and value and is_share else value

        def change(typed: object) -> None:
            self._guard(partial(self._save, field.key, typed))

        # A half-typed score would flash an error, so it counts once it is finished.
        made = Input(replace(field, as_typed=field.key != "score"), shown, change)
        self.inputs[field.key] = made.control
        return made.widget

    def _twin(self) -> MimeBundle:
        return static_bundle(file_html(self._file), file_text(self._file), styles=STYLES)
