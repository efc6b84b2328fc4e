"""The review's tab for trying rubrics. What is typed there is saved at once, in `runs/rubrics.jsonl`."""

from pathlib import Path

from markupsafe import Markup

from evalkit.errors import EvalkitError
from evalkit.files import now
from evalkit.graders.judging.rubrics import criteria_of
from evalkit.pane.detail import rubric_of
from evalkit.review.tuning.trial import RubricTrial, TrialSummary, own_judge
from evalkit.review.tuning.view import results_html
from evalkit.run_state import RunState
from evalkit.runs.logs import add_to_log, read_log
from evalkit.runs.reviews import reviews_state
from evalkit.schema import RubricLine
from evalkit.ui.render import render

RUBRICS = "rubrics.jsonl"
_NO_JUDGE = "This run was opened from disk, so its judge can't be asked. Run its workload again, which costs nothing."


class TuningTab:
    def __init__(self, run: RunState) -> None:
        self._run = run
        self._result: TrialSummary | None = None
        self._offered: tuple[object, str, bool] = (None, "", False)
        """What the offer was worked out from, its words, and whether it can be taken."""

    @property
    def rubrics(self) -> dict[str, str]:
        own = (line for line in read_log(self._path, RubricLine) if line["workload"] == self._run.stored.workload)
        return {name: text for name, text in {line["name"]: line["rubric"] for line in own}.items() if text}

    def save(self, text: str, name: str) -> None:
        """With no text, the rubric is taken off the list."""
        if text.strip():
            criteria_of(text)
        name = " ".join(name.split()) or self._free_name()
        line = RubricLine(workload=self._run.stored.workload, name=name, rubric=text.strip(), time=now())
        add_to_log(self._path, line)

    def carry_out(self) -> None:
        trial = RubricTrial(self._run, self.rubrics)
        if trial.announcement != self._offered[1]:
            raise EvalkitError("The grades or rubrics have changed since that cost was shown. Read it, and try again.")
        self._result = trial.carry_out(lambda _: None, None)

    def html(self) -> Markup:
        rubrics = self.rubrics
        offer, ready = self._offer(rubrics)
        start = [self._free_name(), "\n".join(rubric_of(self._run.stored.record))]
        results = results_html(self._result, set(), live=True) if self._result else ""
        return Markup(
            render("review/tuning.html", rubrics=rubrics, offer=offer, ready=ready, start=start, results=results)
        )

    @property
    def _path(self) -> Path:
        return self._run.runs_dir / RUBRICS

    def _offer(self, rubrics: dict[str, str]) -> tuple[str, bool]:
        if own_judge(self._run) is None:
            return _NO_JUDGE, False
        basis = self._run.stored.id, reviews_state(self._run.stored), rubrics, id(self._result)
        if basis != self._offered[0]:
            try:
                self._offered = basis, RubricTrial(self._run, rubrics).announcement if rubrics else "", bool(rubrics)
            except EvalkitError as error:
                self._offered = basis, str(error), False
        return self._offered[1:]

    def _free_name(self) -> str:
        taken = self.rubrics
        return next(name for number in range(1, len(taken) + 2) if (name := f"rubric {number}") not in taken)
