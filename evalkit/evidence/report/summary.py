"""The report for someone who decides, as plain data. It is made from an export alone, so anyone can make it again."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest
from typing import TypedDict

from evalkit.analysis.card import CardSummary, card_summary
from evalkit.analysis.corrected import leading_figures
from evalkit.analysis.criteria import MET, MET_HERE, MISSED, assess_criteria, hangs_on_readings, overall_status
from evalkit.analysis.exports import shown_day
from evalkit.analysis.judge_doubts import criteria_proviso
from evalkit.analysis.other_runs import tried_sentences
from evalkit.analysis.rows import Row, current_rows
from evalkit.analysis.score import CAUSE_WORDS, rated_words
from evalkit.runs.stored import StoredRun
from evalkit.schema import WITHHELD, CriterionResult, CriterionStatus, Outcome, is_reply
from evalkit.types import as_text
from evalkit.wording import both_ends, count, listing, percent

_SAMPLES, _LONGEST_TEXT = 5, 700
_WIDE_INTERVAL = 0.2


class ReportVerdict(TypedDict):
    in_doubt: bool
    status: CriterionStatus | None
    title: str
    sentence: str


class SampleFailure(TypedDict):
    case_id: str
    outcome: Outcome
    cause: str
    texts: dict[str, str]
    """By their label in the report."""


class ReportSummary(TypedDict):
    id: str
    """The export's."""
    day: str
    run_by: str | None
    card: CardSummary
    verdict: ReportVerdict
    failed: int
    failures: list[SampleFailure]
    deviations: list[str]
    tried: list[str]
    limits: list[str]
    withheld: list[str]


def report_summary(frozen: StoredRun) -> ReportSummary:
    export, rows = frozen.record["export"], current_rows(frozen)
    card = card_summary(frozen, rows)
    card["sections"].pop("exports", None)
    failed = [row for row in rows if row.outcome in ("fail", "error", "ungraded")]
    return {
        "id": export["id"],
        "day": shown_day(export["time"]),
        "run_by": frozen.record.get("run_by"),
        "card": card,
        "verdict": _verdict(assess_criteria(frozen, rows)),
        "failed": len(failed),
        "failures": [_sample(row) for row in _varied(failed) if not _is_blank(row)],
        "deviations": card["notes"],
        "tried": tried_sentences(export["tried"]),
        "limits": list(_limits(frozen, rows, card)),
        "withheld": export["withheld"],
    }


def bundle_holds(frozen: StoredRun) -> list[str]:
    replies = sum(map(is_reply, frozen.replies.values()))
    files = {file.digest for case in frozen.cases for file in case.files.values() if file.content is not None}
    return [
        "the record",
        count(len(frozen.cases), "case"),
        *([count(len(files), "attached file")] if files else []),
        count(replies, "reply", "replies"),
        count(len(frozen.grades), "grade"),
        *([count(len(frozen.calls), "call") + " of judges or agents"] if frozen.calls else []),
        *([count(len(frozen.reviews), "entry", "entries") + " by reviewers"] if frozen.reviews else []),
        "the report",
    ]


def _verdict(assessed: Sequence[CriterionResult]) -> ReportVerdict:
    status = overall_status(assessed)
    total = count(len(assessed), "criterion", "criteria")
    every = "its criterion" if len(assessed) == 1 else f"all {total}"
    missed = [line["description"] for line in assessed if line["status"] == MISSED]
    sentences = {
        None: ("No verdict.", "No criteria were set, so this report does not say whether the score is good enough."),
        MET: ("Criteria met.", f"The run meets {every}, with room for chance."),
        MET_HERE: ("Criteria met but not proven.", f"The run meets {every}, but on new cases it might not."),
        MISSED: ("Criteria missed.", f"The run misses {len(missed):,} of {total}: {'; '.join(missed)}."),
    }
    title, sentence = sentences[status]
    if doubt := criteria_proviso(assessed):
        title = f"Criteria {status}{doubt}."
        sentence = sentence if missed else f"The run meets {every} as the judge graded it."
    if replies := hangs_on_readings(assessed):
        sentence += f" That hangs on unsure grades; it takes reading {count(replies, 'reply', 'replies')} to settle it."
    return {"status": status, "title": title, "sentence": sentence, "in_doubt": bool(doubt)}


def _varied(failed: Sequence[Row]) -> list[Row]:
    """The first failures of each cause in turn, a case only once. Nobody picks them."""
    by_cause: dict[str | None, list[Row]] = {}
    for row in {row.case.id: row for row in reversed(failed)}.values():
        by_cause.setdefault(row.cause, []).insert(0, row)
    causes = Counter(row.cause for row in failed)
    turns = zip_longest(*(by_cause.get(cause, ()) for cause, _ in causes.most_common()))
    return [row for row in chain.from_iterable(turns) if row][:_SAMPLES]


def _is_blank(row: Row) -> bool:
    return all(text.startswith(WITHHELD) for text in (row.case.input_text, row.reason or WITHHELD))


def _sample(row: Row) -> SampleFailure:
    calls = row.reply and row.reply.get("tool_calls")
    texts = {
        "Input": row.case.input_text,
        "Expected": row.case.expected,
        "Reply": row.text or calls or ("(empty)" if row.reply else None),
        "Why": row.reason,
    }
    return {
        "case_id": row.case.id,
        "outcome": row.outcome,
        "cause": rated_words(row, CAUSE_WORDS.get(row.cause or "", row.cause or row.outcome)),
        "texts": {label: both_ends(as_text(text), _LONGEST_TEXT) for label, text in texts.items() if text is not None},
    }


def _limits(frozen: StoredRun, rows: Sequence[Row], card: CardSummary) -> Iterator[str]:
    record, score = frozen.record, card["score"]
    yield f"How the model does on work unlike these {count(score['cases'], 'case')}, or after it or the prompt changes."
    rate = leading_figures(score)
    low, high = rate["low"], rate["high"]
    if low is not None and high is not None and high - low > _WIDE_INTERVAL:
        yield f"Where between {percent(low)} and {percent(high)} the true rate lies."
    if score["attempts"] == 1:
        yield "Whether the model answers alike when asked again: each case was asked once."
    if not record["task_set"].get("holdout"):
        yield "How it does on cases that nobody looked at while writing the prompt: these were not held out."
    if record["graders"] and not any(row.people for row in rows):
        judged = any(grader.get("kind") == "judge" for grader in record["graders"])
        yield f"Whether a person agrees with the {'judge model' if judged else 'graders'}: nobody reviewed a grade."
    if card["usage"]["cost_usd"] is None:
        yield "What it costs: not every reply has a known price."
    if missing := [value["label"].lower() for value in card["values"] if not value["lines"]]:
        yield f"How to repeat it exactly. Not reported: {listing(missing)}."
    yield "Whether another model would do better. That takes a comparison on the same cases."
