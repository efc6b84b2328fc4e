"""A tiebreak under way: which cases are asked about, and the answers that are saved."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from evalkit.analysis.pairing import Side
from evalkit.arguments import checked_seed, whole_number
from evalkit.cases.caseset import CaseSet, Origin
from evalkit.cases.formats.records import plain
from evalkit.comparison.tiebreak.draw import NO_RIGHT_ANSWER, DifferingCase, Draw
from evalkit.comparison.tiebreak.state import TiebreakState
from evalkit.errors import EvalkitError
from evalkit.files import now
from evalkit.graders.expected import BadCase
from evalkit.graders.given_answer import allowed_answers
from evalkit.hashing import digest
from evalkit.run_state import RunState
from evalkit.runs.record import chosen_name
from evalkit.runs.right_answers import answer_lines, save_answer
from evalkit.runs.stored import case_fingerprint
from evalkit.schema import AnswerLine, SampleStep, TiebreakOptions
from evalkit.types import Case, as_text
from evalkit.wording import clip, did_you_mean

_MARK = {"chosen for": "being hard"}


class TiebreakSession:
    def __init__(self, runs: Sequence[RunState], grader: object, n: int, seed: int) -> None:
        self._runs, self.n, self._seed = runs, whole_number("n", n), checked_seed(seed)
        self._sides = [Side(run.stored, run.rows()) for run in runs]
        self.draw = Draw(self._sides, grader, self._seed)
        self.columns = sorted({column for run in runs for column in run.stored.prompt_columns})
        self._id = digest([sorted(run.stored.id for run in runs), self.n, self._seed])
        self._keys = {one.case.id: self._key(one.case) for one in self.draw.differing}
        self._batches = 1

    def drawn(self) -> list[DifferingCase]:
        """The batches that are open: those asked for, and after a restart those in which an answer was given."""
        answered = {line["case"] for line in self._lines() if line["tiebreak"] == self._id}
        last = max((at for at, key in enumerate(self._keys.values()) if key in answered), default=0)
        return self.draw.differing[: self.n * max(self._batches, last // self.n + 1)]

    def answers(self) -> dict[str, object]:
        """By case id. An answer given in any tiebreak on this workload counts, since it is about the case alone."""
        given = {line["case"]: line["expected"] for line in self._lines()}
        found = ((one.case.id, given.get(self._keys[one.case.id])) for one in self.drawn())
        return {case_id: expected for case_id, expected in found if expected is not None}

    def answer(self, case_id: object, expected: object) -> None:
        drawn = {one.case.id: one.case for one in self.drawn()}
        if (case := drawn.get(str(case_id))) is None:
            raise EvalkitError(f"Case '{case_id}' was not drawn for this tiebreak. {did_you_mean(str(case_id), drawn)}")
        value = expected.strip() if isinstance(expected, str) else plain(expected)
        if value is not None and value != NO_RIGHT_ANSWER:
            self._check(case, value)
        if digest(self.answers().get(case.id)) != digest(value):
            line: AnswerLine = {
                "workload": self._runs[-1].stored.workload,
                "case_id": case.id,
                "case": self._keys[case.id],
                "tiebreak": self._id,
                "expected": value,
                "by": chosen_name(),
                "time": now(),
            }
            save_answer(self._runs_dir, line)

    def more(self) -> None:
        if (drawn := len(self.drawn())) == len(self.draw.differing):
            raise EvalkitError("Every case on which the runs differ has been drawn. Run both on more cases.")
        self._batches = drawn // self.n + 1

    def state(self) -> TiebreakState:
        answers = self.answers()
        options: TiebreakOptions = {
            "grader": self.draw.reader.describe(),
            "n": self.n,
            "seed": self._seed,
            "answers": answers,
            "counts": self.draw.counts(answers, len(self.drawn())),
        }
        return TiebreakState(self._sides, options, self.draw)

    def cases(self) -> CaseSet:
        answers = self.answers()
        kept = [
            replace(one.case, expected=expected, fields=one.case.fields | _MARK)
            for one in self.drawn()
            if (expected := answers.get(one.case.id, NO_RIGHT_ANSWER)) != NO_RIGHT_ANSWER
        ]
        step: SampleStep = {"method": "disagreement", "n": len(kept), "from": self.draw.cases, "seed": self._seed}
        return CaseSet(kept, Origin(f"{self._runs[-1].stored.workload} tiebreak", selection={"samples": [step]}))

    @property
    def _runs_dir(self) -> Path:
        return next((run for run in self._runs[::-1] if run.stored.path), self._runs[0]).runs_dir

    def _lines(self) -> list[AnswerLine]:
        workloads = {run.stored.workload for run in self._runs}
        folders = dict.fromkeys(run.runs_dir for run in self._runs)
        lines = (line for folder in folders for line in answer_lines(folder) if line["workload"] in workloads)
        return sorted(lines, key=lambda line: line["time"])

    def _key(self, case: Case) -> str:
        return digest([case.id, case_fingerprint(replace(case, expected=None), self.columns)])

    def _check(self, case: Case, expected: object) -> None:
        try:
            self.draw.reader.wanted(replace(case, expected=expected))
        except BadCase:
            allowed, typed = allowed_answers(self.draw.reader, case), as_text(expected)
            advice = did_you_mean(typed, allowed) if allowed else f"The {self.draw.reader.kind} grader can't read it."
            raise EvalkitError(
                f"'{clip(typed, 60)}' can't be the right answer, so it was not saved. {advice}"
            ) from None
