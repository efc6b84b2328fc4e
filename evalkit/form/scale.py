"""Choosing between passes and ratings, with the pass mark and what each level means."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from evalkit.form.loaded_file import readable_scale
from evalkit.scale import scale_from
from evalkit.types import Json
from evalkit.ui.fields import Field
from evalkit.ui.inputs import Input
from evalkit.ui.layout import box, note, refill
from evalkit.workload.file import WorkloadFile

_USUAL_ENDS = ((1, 3), (1, 4), (1, 5), (1, 7), (1, 10), (0, 10), (0, 100), (-2, 2))
_WHO_RATES = "Judges and people then rate each reply. Say what the levels mean, and they will agree more often."


class ScaleEditor:
    """Every choice that it offers makes a sound scale."""

    def __init__(self, settings: WorkloadFile, on_change: Callable[[Json], None]) -> None:
        self._on_change = on_change
        self._scale = readable_scale(settings)
        self._meanings = dict(self._scale.levels) if self._scale else {}
        """Also of levels that the present scale lacks, should the user come back to them."""
        own = self._scale.ends if self._scale else None
        offered = dict.fromkeys([*_USUAL_ENDS, *([own] if own else [])])
        choices = [("Pass or fail", None), *((f"A rating from {low} to {high}", (low, high)) for low, high in offered)]
        kind = Field("scale", "Each reply gets", "choice", choices=choices, wide=True)
        self._body = box("ek-stack")
        self.widget = box("ek-stack", Input(kind, own, self._switch).widget, self._body)
        self._draw()

    def _switch(self, ends: tuple[int, int] | None) -> None:
        self._scale = scale_from(ends, None)
        self._draw()
        self._save()

    def _draw(self) -> None:
        if (scale := self._scale) is None:
            refill(self._body)
            return
        marks = [(f"{level} or more", level) for level in range(scale.low + 1, scale.high + 1)]
        mark = Input(Field("pass_at", "A reply passes with", "choice", choices=marks), scale.pass_at, self._set_mark)
        levels = sorted({*(scale.steps or scale.ends), *scale.levels})
        refill(self._body, box("ek-fieldset", mark.widget), note(_WHO_RATES), *(self._level(n).widget for n in levels))

    def _level(self, level: int) -> Input:
        field = Field(str(level), f"What {level} means", placeholder="optional", wide=True)
        return Input(field, self._meanings.get(level), partial(self._describe, level))

    def _set_mark(self, mark: float) -> None:
        self._scale = self._scale and replace(self._scale, pass_at=mark)
        self._save()

    def _describe(self, level: int, meaning: str | None) -> None:
        self._meanings[level] = meaning or ""
        self._save()

    def _save(self) -> None:
        if (scale := self._scale) is None:
            self._on_change({"scale": None, "pass_at": None})
            return
        shown = {*(scale.steps or scale.ends), *scale.levels}
        levels = {level: meaning for level, meaning in self._meanings.items() if meaning and level in shown}
        setting = replace(scale, levels=levels).setting()
        written = {str(level): text for level, text in setting.items()} if isinstance(setting, dict) else list(setting)
        self._on_change({"scale": written, "pass_at": scale.pass_at})
