"""Joins the form's runs to the grid, which fills as their replies arrive."""

import threading
from functools import partial

from evalkit.cases.caseset import is_holdout
from evalkit.form.runs import usual_cap
from evalkit.form.session import FormSession
from evalkit.grid.lineup import Advice, Lineup, Offer
from evalkit.grid.session import GridSession
from evalkit.progress.batch import Batch
from evalkit.progress.column import Column
from evalkit.run_state import RunState
from evalkit.runs.stored import StoredRun
from evalkit.wording import count, money

_PRESS_RUN = "Press Run at the top of the form. It shows the new calls and their cost before it makes any."
_NOT_YET = "A winner can be confirmed once they have run, or you have hidden or removed them."
_HARD_TO_READ = (
    "In some runs the grader was unsure of most replies. For replies that are easier to read, press “how to answer” "
    "under Prompt, or allow only the answers under Grading."
)


class FormResults:
    def __init__(self, session: FormSession, grid: GridSession) -> None:
        self._session, self._runs, self._grid = session, session.runs, grid
        self._states: dict[Column, RunState] = {}
        self._lock = threading.RLock()

    def follow(self) -> None:
        self._runs.listeners.append(self._show)
        self._runs.is_on_show = True

    def _show(self) -> None:
        with self._lock:
            lineup = self._lineup()
        self._grid.update(lineup)

    def _lineup(self) -> Lineup:
        batch = self._runs.batch
        if batch is None:
            return Lineup(message=f"There are no results to show yet. {self._runs.problem or _PRESS_RUN}")
        found = [(column, stored) for column in batch.columns if column.state != "failed" and (stored := column.stored)]
        self._states = {
            column: self._states.get(column) or RunState(stored, column.workload, column.workload.graders)
            for column, stored in found
        }
        for column, stored in found:
            self._states[column].stored = stored
        return Lineup(
            list(self._states.values()),
            running=self._runs.running,
            message=self._message(batch),
            offers_on=partial(self._offers, batch, list(self._states)),
            failed=[failure.who for failure in batch.failures],
            on_correction=self._runs.load,
        )

    def _message(self, batch: Batch) -> str:
        latest = self._runs.latest
        if latest and self._runs.running:
            doing = "Confirming on the held-out cases" if latest.options.holdout else "Running"
            return f"{doing}: {latest.progress.done:,} of {count(latest.progress.total, 'reply', 'replies')}."
        if not self._states:
            return f"Nothing has been run yet with these prompts and models. {_PRESS_RUN}"
        if latest and latest.options.holdout and latest.failures:
            return "The held-out cases could not be run. The form says why."
        if left := sum(column.state != "done" for column in batch.columns):
            next_step = "The form says what stopped them." if batch.failures else _PRESS_RUN
            cases = batch.columns[0].workload.cases.whole
            waiting = f" {_NOT_YET}" if self._waits_for_runs(batch) and any(map(is_holdout, cases)) else ""
            return f"{left:,} of {count(len(batch.columns), 'run')} still to finish. {next_step}{waiting}"
        return _HARD_TO_READ if any(_is_mostly_unsure(state.stored) for state in self._states.values()) else ""

    def _waits_for_runs(self, batch: Batch) -> bool:
        """The held-out cases are a fair test only once, so they are not spent on the winner of part of the field."""
        return len(self._states) < len(batch.columns)

    def _offers(self, batch: Batch, columns: list[Column], advice: Advice) -> list[Offer]:
        if advice.next_step in ("set aside", "add cases") and self._session.is_shown:
            return [Offer("Hold out new cases", self._ask_for_new_cases)]
        if advice.next_step != "confirm" or advice.winner is None or self._waits_for_runs(batch):
            return []
        winner = columns[advice.winner]
        forecast = batch.on_held_out(winner).forecast()
        cap = usual_cap(forecast)
        cost = f"at most {money(cap)}" if cap else "free" if forecast.most_usd == 0 else "cost unknown"

        def confirm() -> None:
            self._runs.start(batch.on_held_out(winner), cap)

        return [Offer(f"Confirm on the held-out cases ({count(forecast.calls, 'new call')}, {cost})", confirm)]

    def _ask_for_new_cases(self) -> str:
        self._session.panel().open_set_aside()
        return "In the form above, under Task, paste cases that no prompt has been run on."


def _is_mostly_unsure(stored: StoredRun) -> bool:
    return 2 * sum(grade.get("unsure", False) for grade in stored.grades.values()) > len(stored.grades)
