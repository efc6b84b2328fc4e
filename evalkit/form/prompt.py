"""The Prompt tab: several named prompts, and for the chosen one its text, system prompt and examples."""

from collections.abc import Callable
from functools import partial

import ipywidgets as widgets

from evalkit.errors import EvalkitError
from evalkit.form import prompt_edits
from evalkit.form.loaded_file import LoadedFile
from evalkit.form.revising import Reviser
from evalkit.types import Json, as_text
from evalkit.ui.fields import Field, OnChange
from evalkit.ui.inputs import FieldGroup, Input
from evalkit.ui.layout import Repeater, box, button, folded, note, refill, show_if, titled
from evalkit.wording import listing
from evalkit.workload.spec import DEFAULT_PROMPT, prompt_columns

_NAME = Field("name", "Prompt's name", placeholder="Optional", as_typed=False)
_SYSTEM = Field("system", "System prompt", "long", rows=3, placeholder="Optional: standing instructions for each case.")
_PROMPT = Field("prompt", "Prompt", "long", rows=5, placeholder=DEFAULT_PROMPT)
_EXAMPLES_FILE = Field("examples", "File of examples", wide=True, as_typed=False)
_FORMAT_LINES = {
    "exact": "Reply with the answer and nothing else.",
    "choice": "Reply with the letter of the right option.",
    "number": "End your reply with the final number.",
    "fields": "Reply with one JSON object and nothing else.",
    "code": "Reply with the complete code in one code block.",
}


class PromptTab:
    """`guard` shows an action's error, and `ready` gives the file or raises what keeps it from running."""

    def __init__(
        self,
        save: Callable[[Json], None],
        guard: Callable[[Callable[[], None]], None],
        ready: Callable[[], LoadedFile],
        on_choice: Callable[[], None],
    ) -> None:
        self._save, self._guard, self._ready, self._on_choice = save, guard, ready, on_choice
        self.reviser: Reviser | None = None
        self.chosen: str | None = None
        self._listed: object = None
        self._editor: _PromptEditor | None = None
        self._list, self._revising, self._body = box("ek-chips ek-prompts"), box("ek-stack"), box("ek-stack")
        self._name = Input(_NAME, None, lambda typed: guard(partial(self._rename, typed or "")))
        self._hide = button("Hide", partial(guard, self._hide_or_show), tooltip="A hidden prompt is kept, and not run")
        self._delete = button("Delete", partial(guard, self._remove), tooltip="Its runs are kept, and Undo restores it")
        duplicate = button("Duplicate", partial(guard, self._duplicate), tooltip="Make a copy to change and compare")
        naming = box("ek-row", self._name.widget, duplicate, self._hide, self._delete)
        self._suggest = button("Suggest a revision", partial(guard, self._revise), "ek-add", "Shows what it would send")
        self.widget = box("ek-stack", self._list, naming, self._body, self._suggest, self._revising)

    def update(self, draft: LoadedFile, *, afresh: bool = False) -> None:
        assert draft.settings
        self._draft, self._settings = draft, draft.settings
        names = prompt_edits.prompt_names(draft.settings)
        self.chosen = self.chosen if self.chosen in names else names[0]
        hidden = [name for name in names if prompt_edits.is_hidden(draft.settings, name)]
        if afresh or self._editor is None or self._listed != (names, hidden, self.chosen):
            self._listed = names, hidden, self.chosen
            refill(self._list, *(self._chip(name, is_hidden=name in hidden) for name in names if name))
            self._name.show(self.chosen or "")
            self._hide.description = "Show" if self.chosen in hidden else "Hide"
            self._hide.disabled = self._delete.disabled = len(names) == 1 and not hidden
            if afresh or self._editor is None:
                self._close_reviser()
                self._editor = _PromptEditor(prompt_edits.parts_of(draft.settings, self.chosen), self._set)
                refill(self._body, self._editor.widget)
        self._editor.update(draft, prompt_edits.parts_of(draft.settings, self.chosen))

    def _revise(self) -> None:
        draft = self._ready()
        if self.chosen not in draft.variants:
            raise EvalkitError("First mend this prompt.")

        def keep(parts: Json, name: str) -> None:
            self._guard(partial(self._add, parts, name))

        self.reviser = Reviser(draft, self.chosen, self._ready, keep, self._close_reviser)
        refill(self._revising, self.reviser.widget)
        show_if(False, self._suggest)

    def _close_reviser(self) -> None:
        if self.reviser:
            self.reviser.cancel()
        self.reviser = None
        refill(self._revising)
        show_if(True, self._suggest)

    def _add(self, parts: Json, name: str | None = None) -> None:
        self._change_to(*prompt_edits.added(self._settings, parts, name))

    def _chip(self, name: str, *, is_hidden: bool) -> widgets.Widget:
        classes = "ek-chip" + " ek-chosen" * (name == self.chosen) + " ek-faded" * is_hidden
        return button(
            f"{name} (hidden)" if is_hidden else name, partial(self._guard, partial(self._choose, name)), classes
        )

    def _choose(self, name: str) -> None:
        self.chosen, self._editor = name, None
        self._on_choice()

    def _change_to(self, changes: Json, name: str | None) -> None:
        self.chosen, self._editor = name, None
        self._save(changes)

    def _set(self, part: str, value: object) -> None:
        self._guard(lambda: self._save(prompt_edits.with_part(self._settings, self.chosen, part, value)))

    def _rename(self, typed: str) -> None:
        """The boxes stay as they are, since the user may have just moved into one."""
        self._name.show(self.chosen or "")
        changes, self.chosen = prompt_edits.renamed(self._settings, self.chosen, typed)
        self._save(changes)

    def _duplicate(self) -> None:
        self._add(prompt_edits.parts_of(self._settings, self.chosen))

    def _hide_or_show(self) -> None:
        if self.chosen:
            hidden = not prompt_edits.is_hidden(self._settings, self.chosen)
            self._save(prompt_edits.with_hidden(self._settings, self.chosen, hidden=hidden))

    def _remove(self) -> None:
        if self.chosen:
            self._change_to(prompt_edits.without(self._settings, self.chosen), None)


class _PromptEditor:
    def __init__(self, parts: Json, set_part: Callable[[str, object], None]) -> None:
        self._set_part = set_part
        system, self._prompt = (Input(f, parts[f.key], partial(set_part, f.key)) for f in (_SYSTEM, _PROMPT))
        self._chips, self._examples = box("ek-chips"), box("ek-stack")
        self._offered: object = None
        self._example_columns: object = None
        self._accordion = folded("Examples", self._examples)
        self.widget = box("ek-stack", system.widget, self._prompt.widget, self._chips, self._accordion)

    def update(self, draft: LoadedFile, parts: Json) -> None:
        assert draft.settings
        examples = parts["examples"]
        titled(self._accordion, [f"Examples ({len(examples)})" if isinstance(examples, list) else "Examples"])
        state = draft.cases, draft.settings.graders, draft.workload is None
        if self._offered != state:
            self._offered, line = state, _format_line(draft)
            columns = [column for column in draft.columns if column not in ("expected", "holdout")]
            chips = [self._chip(column, f"{{{{ {column} }}}}", "ek-chip ek-placeholder") for column in columns]
            chips += [self._chip("how to answer", line, "ek-chip")] if line else []
            refill(self._chips, *([note("Add to the prompt:"), *chips] if chips else []))
        read = prompt_columns(as_text(parts["prompt"]), None, draft.cases)
        needed = [column for column in read if column not in ("input", "expected")]
        if self._example_columns != needed:
            self._example_columns = needed
            self._draw_examples(examples, needed)

    def _chip(self, label: str, text: str, classes: str) -> widgets.Widget:
        def append() -> None:
            self._prompt.control.value = f"{self._prompt.control.value.rstrip()}\n\n{text}".lstrip()

        return button(label, append, classes, tooltip=text)

    def _draw_examples(self, examples: object, columns: list[str]) -> None:
        save = partial(self._set_part, "examples")
        if not isinstance(examples, list):
            refill(self._examples, Input(_EXAMPLES_FILE, examples, save).widget)
            return
        editor = partial(_example_editor, columns=columns)
        why = note("Solved cases that the model sees first. Don't use the ones that you test with.")
        refill(self._examples, why, Repeater("example", examples, editor, {}, save).widget)


def _example_editor(example: object, on_change: OnChange, columns: list[str]) -> widgets.Widget:
    """A file may also write an example as a pair."""
    pair = example if isinstance(example, list) else [example]
    values = example if isinstance(example, dict) else dict(zip(("input", "expected"), pair, strict=False))
    own = [Field(column, column, "list" if column == "choices" else "text", wide=True) for column in columns]
    shown = [Field("input", "Input", "long"), *own, Field("expected", "Answer to show", "long", rows=1)]
    return FieldGroup(values, on_change).grid(shown)


def _format_line(draft: LoadedFile) -> str | None:
    """A sentence that asks for the kind of answer the first grader reads. It holds no sample answer to echo."""
    grader = next(iter(draft.workload.graders), None) if draft.workload else None
    if labels := draft.labels:
        if grader and grader.options().get("all_of"):
            return f"Reply with all that apply, separated by commas: {', '.join(labels)}."
        return f"Reply with exactly one of: {listing(labels, limit=len(labels), last='or')}."
    return _FORMAT_LINES.get(getattr(grader, "kind", ""))
