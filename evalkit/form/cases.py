"""Choosing the cases: a file nearby, an upload, or cells pasted from a spreadsheet."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import count, islice
from pathlib import Path, PurePath

import ipywidgets as widgets

from evalkit import log_columns
from evalkit.analysis.transcript import last_question
from evalkit.cases.caseset import is_holdout
from evalkit.cases.pasted_rows import starts_with_a_case, starts_with_headers, with_headers
from evalkit.files import explained, json_bytes, write_atomically
from evalkit.form.case_file import as_written, carried_over, case_options, unfamiliar_cells_in
from evalkit.form.loaded_file import LoadedFile, form_part
from evalkit.form.problems import Remedy
from evalkit.form.setting_aside import set_some_aside, with_new_held_out
from evalkit.types import Json, as_text
from evalkit.ui.fields import Field, OnChange
from evalkit.ui.inputs import FieldGroup, Input
from evalkit.ui.layout import box, button, folded, note, refill, show_if

_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".json", ".jsonl", ".parquet")
_PASTE = Field(
    "paste",
    "Or paste cells from a spreadsheet",
    "long",
    placeholder="Copy the cells, best with their header row, and paste them here.",
    as_typed=False,
    holds_cases=True,
)
_UPLOAD_LIMIT = "Up to 10 MB. Put a larger file beside the notebook, and type its name."
_HUB = (Field("subset", "Subset", as_typed=False), Field("split", "Split", as_typed=False))
_ROLES = {"input": "Column with the input", "expected": "Column with the expected answer"}
_AMOUNTS = {"sample": "n", "hold_out": "size"}
_SAMPLE = Field("sample.n", "Use a random sample of", "number", placeholder="all", as_typed=False)
_SEED = Field(
    "sample.seed", "Sample number", "number", placeholder="0", help="Change it for another sample.", as_typed=False
)
_HOLD_OUT = Field(
    "hold_out.size",
    "Cases to hold out",
    "number",
    placeholder="none",
    help="They stay unseen, and confirm the winner at the end.",
    as_typed=False,
)
_NEW_HELD_OUT = Field(
    "new", "New cases to hold out", "long", placeholder="Paste cases that no prompt has been run on.", holds_cases=True
)
_WHY_ASIDE = "before the first run, to confirm the winner at the end."
_SKIP = Field("skip_bad_rows", "Leave out the rows that can't be read", "switch", default=False)


class CasesEditor:
    """`guard` runs an action and shows any error in the form."""

    def __init__(
        self,
        draft: LoadedFile,
        on_change: OnChange,
        guard: Callable[[Callable[[], None]], None],
        mend: Callable[[Remedy], None],
        tools: widgets.Widget,
    ) -> None:
        self._on_change, self._guard, self._mend = on_change, guard, mend
        self._draft = draft
        self._drawn_for: object = None
        self._offered: Remedy | None = None
        options = case_options(draft.settings)
        self._edit(options)
        self._details, self._summary, self._first_row = box("ek-stack"), widgets.HTML(), box("ek-chips")

        shown = options.get("source")
        hint = "written in the workload file" if isinstance(shown, list) else "a file's name, or hf://owner/name"
        source = Field("source", "Cases", placeholder=hint, suggestions=_nearby(draft.path), as_typed=False)
        self._source = Input(source, shown if isinstance(shown, str) else None, lambda n: guard(lambda: self._name(n)))
        self._upload = widgets.FileUpload(
            description="Upload a file", accept=",".join(_SUFFIXES), tooltip=_UPLOAD_LIMIT
        )
        self._upload.observe(lambda change: guard(lambda: self._take_upload(change.new)), "value")
        self._paste = Input(_PASTE, None, lambda _: guard(self._take_pasted))
        pasting = box("ek-row", self._paste.widget, button("Use cells", lambda: guard(self._take_pasted)))
        choosing = box("ek-row", self._source.widget, self._upload)
        self._aside = box("ek-chips")
        self._new = Input(_NEW_HELD_OUT, None, lambda _: None)
        adding = box("ek-row", self._new.widget, button("Hold these out", partial(guard, self._add_held_out)))
        self._adding = folded("Hold out new cases", adding)
        self.parts = (
            choosing,
            pasting,
            self._first_row,
            self._summary,
            tools,
            self._aside,
            self._details,
            self._adding,
        )

    def open_set_aside(self) -> None:
        self._adding.selected_index = 0

    def update(self, draft: LoadedFile) -> None:
        self._draft = draft
        self._summary.value = form_part(
            "cases",
            cases=draft.cases,
            columns=draft.columns,
            shown=[(last_question(case), case.expected) for case in draft.shown_cases[:3]],
            held_out=sum(map(is_holdout, draft.cases)),
        )
        if (remedy := set_some_aside(draft)) != self._offered:
            self._offered = remedy
            refill(
                self._aside,
                *([button(remedy.label, partial(self._mend, remedy), "ek-chip"), note(_WHY_ASIDE)] if remedy else []),
            )
        show_if(draft.cases, self._adding)
        source, layout = as_text(self._fields.get("source")), draft.layout
        if self._drawn_for == (source, layout):
            return
        self._drawn_for = source, layout
        shown = (
            [Field("sheet", "Sheet", "choice", choices=_choices("Automatic", layout.sheets))] if layout.sheets else []
        )
        shown += _HUB if source.startswith("hf://") else []
        if layout.headers:
            columns = _choices("Automatic", layout.headers)
            shown += [Field(f"columns.{role}", label, "choice", choices=columns) for role, label in _ROLES.items()]
        by = Field(
            "sample.by", "Keeping the mix of", "choice", choices=_choices("No column", layout.headers or draft.columns)
        )
        shown += [_SAMPLE, by, _SEED, _HOLD_OUT, *([_SKIP] if _SKIP.key in self._fields.values else [])]
        is_log = log_columns.LAST_REPLY in draft.columns
        unclear = not is_log and all(case.expected is None for case in draft.cases)
        details = folded(
            "Columns and sample", self._fields.grid(shown), is_open=unclear or len(self._fields.values) > 1
        )
        refill(self._details, *([details] if source else []))

    def _edit(self, options: Json) -> None:
        spelt_out = {step: {amount: options[step]} for step, amount in _AMOUNTS.items() if step in options}
        self._fields = FieldGroup(
            options | {k: v for k, v in spelt_out.items() if not isinstance(options[k], dict)}, self._changed
        )
        self._drawn_for = None

    def _changed(self, options: Json) -> None:
        """A draw is written once it has a size, and as a bare number where that says it all."""
        self._summary.value = '<p class="ek-muted ek-waiting" role="status">Reading the cases…</p>'
        written = dict(options)
        for step, amount in _AMOUNTS.items():
            if amount in (draw := written.pop(step, {})):
                written[step] = draw[amount] if len(draw) == 1 else draw
        self._on_change(as_written(written))

    def _choose(self, source: str | None) -> None:
        if isinstance(rows := self._fields.get("source"), list):
            self._keep(f"{self._draft.path.stem}-earlier-cases.json", json_bytes(rows, indent=2))
        refill(self._first_row)
        self._edit(carried_over(self._fields.values, source, self._draft.path.parent))
        self._changed(self._fields.values)

    def _name(self, source: str | None) -> None:
        self._choose(source)
        self._doubt_headers()

    def _doubt_headers(self, *, may_act: bool = False) -> None:
        """A file with no familiar header may have none. She is then given a copy that has, or is offered one."""
        if cells := unfamiliar_cells_in(self._fields.values, self._draft.path.parent):
            if may_act and starts_with_a_case(cells):
                self._use_cells(cells, has_headers=False)
            else:
                self._offer_other_reading(cells, has_headers=True)

    def _use(self, name: str, content: bytes) -> None:
        kept = self._keep(name, content)
        self._source.show(kept)
        self._choose(kept)

    def _take_upload(self, files: Sequence[Json] | Mapping[str, Json]) -> None:
        """ipywidgets 7 gives the files by name, and its value can't be reset."""
        if isinstance(files, Mapping):
            files = [{"name": name, "content": file["content"]} for name, file in files.items()]
        elif files:
            self._upload.value = ()
        for file in files[:1]:
            self._use(PurePath(file["name"].replace("\\", "/")).name, bytes(file["content"]))
            self._doubt_headers(may_act=True)

    def _take_pasted(self) -> None:
        if (text := self._paste.control.value).strip():
            self._use_cells(text, has_headers=starts_with_headers(text))
            self._paste.show("")

    def _use_cells(self, text: str, *, has_headers: bool) -> None:
        """Whether the first row is a case can only be guessed, so the guess is shown and one click reverses it."""
        name = f"{self._draft.path.stem}-cases{'.tsv' if chr(9) in text or not has_headers else '.txt'}"
        self._use(name, (text if has_headers else with_headers(text)).encode("utf-8", "replace"))
        self._offer_other_reading(text, has_headers=has_headers)

    def _offer_other_reading(self, text: str, *, has_headers: bool) -> None:
        taken, other = ("the headers", "It is a case") if has_headers else ("a case", "It holds the headers")
        reverse = partial(self._guard, partial(self._use_cells, text, has_headers=not has_headers))
        refill(self._first_row, note(f"The first row was taken for {taken}."), button(other, reverse, "ek-chip"))

    def _add_held_out(self) -> None:
        """In a new file, so that the user's own is left as it is and Undo can go back to it."""
        if (text := self._new.control.value).strip():
            name = f"{self._draft.path.stem}-cases.csv"
            content, columns = with_new_held_out(self._draft, text, name)
            kept = {key: value for key, value in self._fields.values.items() if key in ("about", "files_under")}
            self._mend(
                Remedy(
                    "",
                    {
                        "cases": as_written(
                            {"source": self._keep(name, content), **kept} | ({"columns": columns} if columns else {})
                        )
                    },
                )
            )

    def _keep(self, name: str, content: bytes) -> str:
        """Save beside the workload file, under a name that replaces nothing."""
        wanted, numbers = self._draft.path.with_name(name), count(2)
        path = wanted
        with explained("save", wanted):
            wanted.parent.stat()
            while path.exists() and not (path.is_file() and path.read_bytes() == content):
                path = wanted.with_stem(f"{wanted.stem}-{next(numbers)}")
            if not path.exists():
                write_atomically(path, content)
        return path.name


def _choices(unset: str, names: Sequence[str]) -> list[tuple[str, str | None]]:
    return [(unset, None), *((name, name) for name in names)]


def _nearby(workload_file: Path) -> list[str]:
    folder = workload_file.parent
    places = (folder, folder / "data", folder.parent / "data")
    files = (path for place in places for path in sorted(islice(place.glob("*.*"), 500)))
    names = (Path(os.path.relpath(path, folder)).as_posix() for path in files if path.suffix.lower() in _SUFFIXES)
    return list(dict.fromkeys(names))
