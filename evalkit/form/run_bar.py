"""The Run button: the new calls and their cost, the cap, then progress and Stop."""

from collections.abc import Callable
from functools import partial

import ipywidgets as widgets

from evalkit.analysis.doubts import doubts_in_brief, doubts_of
from evalkit.analysis.rows import current_rows
from evalkit.analysis.score import headline, score_of
from evalkit.errors import EvalkitError
from evalkit.form.failed_calls import problem_from
from evalkit.form.loaded_file import LoadedFile, form_part
from evalkit.form.notices import ProblemList
from evalkit.form.problems import MODELS, Remedy
from evalkit.form.runs import FormRuns, usual_cap
from evalkit.form.setting_aside import set_some_aside
from evalkit.progress.batch import Batch
from evalkit.runs.stored import StoredRun
from evalkit.schema import ScoreRecord
from evalkit.ui.fields import Field, read_input
from evalkit.ui.inputs import Input
from evalkit.ui.layout import box, button, note, refill, show_if

_CAP = Field("cap", "Spend at most, in $", "money", placeholder="no cap")
_WHY_ASIDE = "Only cases that no prompt has been run on can confirm the winner."
_NO_CAP = "To cap the spend, give each model and judge a price and a longest reply."


class RunBar:
    """`ready` gives the file as it is now, or raises what keeps it from running."""

    def __init__(
        self,
        runs: FormRuns,
        ready: Callable[[], LoadedFile],
        guard: Callable[[Callable[[], None]], None],
        mend: Callable[[Remedy], None],
    ) -> None:
        self._runs, self._ready, self._guard, self._mend = runs, ready, guard, mend
        self._draft: LoadedFile | None = None
        self._offered: Batch | None = None
        self._outdated: Batch | None = None
        self._run = button("Run", partial(guard, self._offer), "ek-primary", "Every prompt on every model")
        self._stop = button("Stop", runs.stop, tooltip="The replies so far are kept")
        self._question, self._status, self._failures = box("ek-stack ek-question"), widgets.HTML(), ProblemList(mend)
        self._scores = widgets.HTML()
        self.buttons = (self._run, self._stop)
        self.widget = box("ek-stack ek-close", self._question, self._status, self._scores, self._failures.widget)
        runs.listeners.append(self._report)

    def update(self, draft: LoadedFile) -> None:
        """An offer or an outcome is about the file as it was, so an edit withdraws it. So does a new key."""
        before, self._draft = self._draft, draft
        if before and (before.settings != draft.settings or before.cases is not draft.cases):
            self._withdraw()
            self._outdated = None if self._runs.running else self._runs.latest
        elif before and set(before.missing_keys) - set(draft.missing_keys) and not self._runs.running:
            self._outdated = self._runs.latest
        self._report()

    def _offer(self) -> None:
        draft = self._ready()
        self._status.value = form_part("busy", text="Counting the new calls…", local=draft.uses_local_model)
        try:
            batch = self._runs.plan()
            forecast = batch.forecast()
        finally:
            self._report()
        if not forecast.calls:
            self._runs.start(batch, None)
            return
        self._offered, self._outdated = batch, self._runs.latest
        cap = Input(_CAP, f"{usual:.2f}", lambda _: None) if (usual := usual_cap(forecast)) else None
        start = button("Start", partial(self._guard, partial(self._start, batch, cap)), "ek-primary")
        said = widgets.HTML(form_part("offer", batch=batch, forecast=forecast, missing_keys=draft.missing_keys))
        capping = cap.widget if cap else note("" if forecast.most_usd == 0 else _NO_CAP)
        aside = set_some_aside(draft) if len(draft.to_run) > 1 and not forecast.stored else None
        advice = (
            [box("ek-chips", note(_WHY_ASIDE), button(aside.label, partial(self._set_aside, aside), "ek-chip"))]
            if aside
            else []
        )
        refill(self._question, said, *advice, box("ek-row ek-wrap", capping, start, button("Not now", self._withdraw)))
        self._report()

    def _set_aside(self, remedy: Remedy) -> None:
        self._mend(remedy)
        self._guard(self._offer)

    def _start(self, batch: Batch, cap: Input | None) -> None:
        self._ready()
        if batch is not self._offered:
            raise EvalkitError("The file or its cases have changed meanwhile. Press Run again to see the new calls.")
        amount = read_input(_CAP, cap.control.value) if cap else None
        if isinstance(amount, str) or (amount or 0) < 0:
            raise EvalkitError(f"“{_CAP.label}” must be an amount such as 0.50, or blank.")
        self._withdraw()
        self._runs.start(batch, amount)

    def _withdraw(self) -> None:
        self._offered = None
        refill(self._question)

    def _report(self) -> None:
        batch = None if self._runs.latest is self._outdated else self._runs.latest
        running, settings = self._runs.running, self._draft.settings if self._draft else None
        show_if(running, self._stop)
        show_if(not running, self._run)
        states = {column.state for column in batch.columns} if batch else set()
        self._status.value = (
            form_part("progress", progress=batch.progress, states=states, notes=batch.notes) if batch else ""
        )
        ended = batch.finished if batch and not (running or self._runs.is_on_show) else []
        self._scores.value = form_part("scores", lines=[_score_line(column.label, stored) for column, stored in ended])
        failures = batch.failures if batch else []
        self._failures.show([problem_from(each.error, f"The run of {each.who}", settings, MODELS) for each in failures])


def _score_line(label: str, stored: StoredRun) -> tuple[str, str, ScoreRecord, str]:
    rows = current_rows(stored)
    score = score_of(rows)
    return label, headline(score), score, doubts_in_brief(doubts_of(stored, rows))
