"""Writing the prompt, the system prompt and the examples."""

from functools import partial
from typing import Any

from evalkit.form.loaded_file import LoadedFile
from evalkit.types import Json
from evalkit.ui.fields import Field, FieldGroup, OnChange
from evalkit.ui.layout import Repeater, box, button, folded, note, refill
from evalkit.wording import listing
from evalkit.workload.spec import DEFAULT_PROMPT, prompt_columns

_SYSTEM = Field("system", "System prompt", "long", rows=4, placeholder="Optional: standing instructions for each case.")
_PROMPT = Field("prompt", "Prompt", "long", rows=5, placeholder=DEFAULT_PROMPT)
_EXAMPLES_FILE = Field("examples", "File of examples", wide=True, as_typed=False)
_FORMAT_LINES = {
    "exact": "Reply with the answer and nothing else.",
    "choice": "Reply with the letter of the right option.",
    "number": "End your reply with the final number.",
    "fields": "Reply with one JSON object and nothing else.",
    "code": "Reply with the complete code in one code block.",
}


class PromptEditor:
    def __init__(self, fields: FieldGroup, save_examples: OnChange) -> None:
        self._fields = fields
        self._save_examples = save_examples
        self._chips, self._examples = box("ek-chips"), box("ek-stack")
        self._offered: object = None
        self._example_columns: object = None
        self._accordion = folded("Examples", self._examples)
        self.widget = box("ek-stack", fields.field(_SYSTEM), fields.field(_PROMPT), self._chips, self._accordion)

    def update(self, draft: LoadedFile) -> None:
        assert draft.settings
        examples = draft.settings.examples
        self._accordion.titles = [f"Examples ({len(examples)})" if isinstance(examples, list) else "Examples"]
        state = draft.cases, draft.settings.graders, draft.workload is None
        if self._offered != state:
            self._offered, line = state, _format_line(draft)
            columns = [column for column in draft.columns if column not in ("expected", "holdout")]
            chips = [self._chip(column, f"{{{{ {column} }}}}", "ek-chip ek-placeholder") for column in columns]
            chips += [self._chip("how to answer", line, "ek-chip")] if line else []
            refill(self._chips, *([note("Add to the prompt:"), *chips] if chips else []))
        read = prompt_columns(draft.settings.prompt, None, draft.cases)
        needed = [column for column in read if column not in ("input", "expected")]
        if self._example_columns != needed:
            self._example_columns = needed
            self._draw_examples(examples, needed)

    def _chip(self, label: str, text: str, classes: str) -> Any:
        def append() -> None:
            prompt = self._fields.inputs["prompt"]
            prompt.value = f"{prompt.value.rstrip()}\n\n{text}".lstrip()

        return button(label, append, classes, tooltip=text)

    def _draw_examples(self, examples: str | list[Json], columns: list[str]) -> None:
        if isinstance(examples, str):
            refill(self._examples, self._fields.field(_EXAMPLES_FILE))
            return
        editor = partial(_example_editor, columns=columns)
        why = note("Solved cases that the model sees first. Don't use the ones that you test with.")
        refill(self._examples, why, Repeater("example", examples, editor, {}, self._save_examples).widget)


def _example_editor(example: Json, on_change: OnChange, columns: list[str]) -> Any:
    own = [Field(column, column, "list" if column == "choices" else "text", wide=True) for column in columns]
    shown = [Field("input", "Input", "long"), *own, Field("expected", "Answer to show", "long", rows=1)]
    return FieldGroup(example, on_change).grid(shown)


def _format_line(draft: LoadedFile) -> str | None:
    """A sentence that asks for the kind of answer the first grader reads. It holds no sample answer to echo."""
    if labels := draft.labels:
        return f"Reply with exactly one of: {listing(labels, limit=len(labels), last='or')}."
    grader = next(iter(draft.workload.graders), None) if draft.workload else None
    return _FORMAT_LINES.get(getattr(grader, "kind", ""))
