"""What `evalkit run` found. The text, the JSON and the JUnit file are all made from this."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from evalkit.analysis.card import CardSummary, card_summary
from evalkit.analysis.doubts import OldRepliesDoubt
from evalkit.analysis.reused import Reused, reused_in
from evalkit.analysis.rows import Row
from evalkit.card.view import card_text
from evalkit.cases.caseset import is_holdout
from evalkit.cli.common import BAD_INPUT, MISSED, SUCCESS
from evalkit.comparison.ranking.of_batch import batch_ranking
from evalkit.files import now, shown_path
from evalkit.progress.batch import Batch
from evalkit.progress.column import Column
from evalkit.run_state import RunState
from evalkit.runs.fresh import OLD_AFTER_S
from evalkit.runs.stored import StoredRun
from evalkit.wording import clip, count, duration

NO_CRITERIA = "The file has no criteria, so any score exits with 0. For a gate, add 'criteria: [{min_pass_rate: 0.9}]'."


@dataclass(frozen=True)
class RunResult:
    """Of one prompt on one model."""

    label: str
    state: RunState
    rows: Sequence[Row]
    card: CardSummary
    """Reuse is among its doubts at any age, since a gate is taken to speak of the model as it is now."""
    reused: Reused

    @property
    def has_no_result(self) -> bool:
        score = self.card["score"]
        return not self.card["complete"] or score["outcomes"]["error"] == score["total"]

    @property
    def cannot_miss(self) -> bool:
        return not self.has_no_result and self.card["status"] is None

    @property
    def exit_code(self) -> int:
        return BAD_INPUT if self.has_no_result else MISSED if self.card["status"] == "missed" else SUCCESS

    def data(self) -> dict[str, object]:
        """As in every other JSON, `old_replies` is only for those older than a day."""
        is_old = (self.reused["age_s"] or 0) >= OLD_AFTER_S
        doubts = {kind: doubt for kind, doubt in self.card["doubts"].items() if is_old or kind != "old_replies"}
        path = shown_path(self.state.stored.path or "")
        return {**self.card, "doubts": doubts, "reused": self.reused, "path": path, "record": self.state.record()}


def results_of(batch: Batch, started: str) -> dict[Column, RunResult]:
    """`started` is the time before the first call."""
    ended = now()
    advice = "It carried on a fresh run that was cut short." if batch.fresh else "Add --fresh to ask anew."
    return {
        column: _result(column.label, stored, reused_in(stored, started, ended), advice)
        for column, stored in batch.finished
    }


def _result(label: str, stored: StoredRun, reused: Reused, advice: str) -> RunResult:
    state = RunState(stored)
    card = card_summary(stored, rows := state.rows())
    if reused["sentence"]:
        card["doubts"]["old_replies"] = OldRepliesDoubt(
            age_s=reused["age_s"] or 0,
            brief=f"replies up to {duration(reused['age_s'])} old",
            sentence=f"{reused['sentence']} {advice}",
        )
    return RunResult(label, state, rows, card, reused)


def text_and_data(batch: Batch, results: dict[Column, RunResult]) -> tuple[str, dict[str, object]]:
    texts = [card_text(result.card) for result in results.values()]
    data = dict[str, object](runs=[results[column].data() for column in batch.asked if column in results])
    if len(results) > 1:
        ranking = batch_ranking(batch)
        texts.append("\n".join([ranking.text(), *_reuse_in_all([result.reused for result in results.values()])]))
        best = ranking.recommended
        data |= {
            "verdict": ranking.summary["verdict"],
            "recommended": None if best is None else ranking.sides[best].stored.id,
            "costs": ranking.summary["tables"][0]["costs"],
        }
    if failures := batch.failures:
        data["failures"] = [{"model": f.model, "prompts": f.prompts, "message": str(f.error)} for f in failures]
    return "\n\n".join(texts), data


def warnings_of(results: Collection[RunResult]) -> Iterator[str]:
    """What a job's log must say, since nobody can open its review: the cause of a fault, and that it gates nothing."""
    for result in results:
        for outcome, what in (("error", "error"), ("ungraded", "reply without a grade")):
            rows = (row for row in result.rows if row.outcome == outcome and not is_holdout(row.case))
            if (first := next(rows, None)) and first.reason and not result.has_no_result:
                yield f"The first {what} on {result.label} is case {first.case.id}: {clip(first.reason, 300)}"
    if any(result.cannot_miss for result in results):
        yield NO_CRITERIA


def _reuse_in_all(each: Sequence[Reused]) -> list[str]:
    """The end of a log is all that many people read."""
    reusing = [reused for reused in each if reused["sentence"]]
    age = max((reused["age_s"] or 0 for reused in reusing), default=0)
    return [f"{len(reusing):,} of {count(len(each), 'run')} reused replies, up to {duration(age)} old."] * bool(reusing)
