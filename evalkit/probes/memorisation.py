"""Has the model seen these cases before? There can be evidence of it, never proof."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Unpack

from rapidfuzz.distance import LCSseq

from evalkit.analysis.rows import Row, outcomes_by_cluster
from evalkit.api.workload import Workload
from evalkit.errors import EvalkitError
from evalkit.files import PathLike
from evalkit.graders.function import Function
from evalkit.models.base import Responder
from evalkit.probes.draft import Draft
from evalkit.probes.finding import Finding, example, left_out, lost_cases
from evalkit.probes.gaps import Gap
from evalkit.probes.input_variants import run_rewrites
from evalkit.probes.question_text import question_of
from evalkit.probes.variant_runs import RunOptions, VariantRuns, graded_rows
from evalkit.stats.rates import Estimate, pass_rate
from evalkit.types import Case, Grade, Reply
from evalkit.wording import count, percent
from evalkit.workload.spec import DEFAULT_PROMPT

ASK_TO_CONTINUE = "This is the first half of a text that you may know. Reply with only the rest, word for word.\n\n"
COMPLETION = "second half recalled"

_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+")
_TELLING = "telling words"
_FEWEST_WORDS, _MOST_WORDS, _FEWEST_TELLING = 5, 20, 2
_RECALLED = 0.8
_COMMON = 0.25
_BY_LUCK = 0.05
"""The share of cases that a model may complete just because their wording is predictable."""


def contamination(
    workload: Workload,
    model: Responder | str,
    draft: Draft | PathLike | None = None,
    **options: Unpack[RunOptions],
) -> Finding:
    """Evidence that the model was trained on these cases: it can finish a question from the first half.

    Given a draft from `paraphrase`, it also measures the drop on the rephrased cases.

    Example:
        >>> text = "A ferry leaves the harbour at noon and reaches Gull Island ninety minutes later."
        >>> workload = ek.Workload("ferry", cases=[{"input": text, "expected": "13:30"}], graders=["exact"])
        >>> ek.probes.contamination(workload, ek.App(lambda case: text)).value
        1.0
    """
    probe = VariantRuns(workload, model, options)
    halves = _halves(probe.cases)
    if not halves:
        raise EvalkitError(
            f"No case can be tested by completing it: that needs a question of {2 * _FEWEST_WORDS} words or more whose "
            "second half is unlike the others'. ek.probes.rewritten measures the drop on rephrased cases alone."
        )
    gaps, notes = ({}, []) if draft is None else run_rewrites(probe, draft)
    completion = probe.variant(
        COMPLETION,
        halves,
        graders=[Function(word_for_word)],
        prompt=DEFAULT_PROMPT,
        system=None,
        examples=[],
        tools=(),
        state=None,
        step_limit=None,
    )
    answered = [row for row in graded_rows(completion) if row.reply is not None]
    rows = [row for row in answered if not _had_no_room(row)]
    if not rows:
        raise EvalkitError("Every reply was cut off before it could match. Give the model max_tokens=80 or more.")
    rate = pass_rate(outcomes_by_cluster(rows))
    recalled = [example(row) for row in rows if row.passed]
    recalls, drops = rate.low > _BY_LUCK, any(gap.clear < 0 for gap in gaps.values())
    notes.append(left_out(len(probe.cases) - len(halves), "too short to complete, or worded like the others"))
    if cut_off := len(answered) - len(rows):
        notes.append(f"{count(cut_off, 'completion')} cut off too early to tell, and not counted. Raise max_tokens.")
    return Finding(
        "Contamination",
        headline=f"{'Evidence' if recalls or drops else 'No clear evidence'} that the model has seen these cases",
        verdict=_verdict(rate, rows, gaps, recalls=recalls, drops=drops),
        flagged=recalls or drops,
        figure=rate,
        subject=probe.subject,
        runs=probe.runs,
        gaps=gaps,
        notes=notes,
        shown=("Completed word for word", recalled) if recalled else lost_cases(gaps),
    )


def word_for_word(reply: Reply, case: Case) -> Grade:
    """The reply holds nearly all of the second half in order, including the words that could not be guessed."""
    wanted, telling = _words(case.expected), case.fields[_TELLING]
    # There is room to repeat the first half, but not to hit the words by writing at length.
    said = _words(reply.text)[: len(_words(case.input_text)) + 2 * len(wanted)]
    matched = LCSseq.similarity(wanted, said)
    share = min(matched / len(wanted), len(set(telling) & set(said)) / len(telling))
    return Grade(share >= _RECALLED, score=share, reason=f"Gave {matched} of the next {len(wanted)} words in order.")


def _verdict(rate: Estimate, rows: Sequence[Row], gaps: dict[str, Gap], *, recalls: bool, drops: bool) -> str:
    sentences = [
        f"Given the first half of a question, the model wrote the rest nearly word for word in "
        f"{sum(row.passed for row in rows):,} of {count(len(rows), 'try', 'tries')} ({percent(rate.value)}; likely "
        f"{percent(rate.low)} to {percent(rate.high)}).",
        *(f"With '{name}', the pass rate {gap.in_words}." for name, gap in gaps.items()),
    ]
    others = ["well-known wording can be predicted"] * recalls + ["a rephrased case can simply be harder"] * drops
    if others:
        return " ".join([*sentences, f"This is evidence of memorising, not proof: {', and '.join(others)}."])
    return " ".join([*sentences, "This does not rule it out: a model can gain from text that it can't recite."])


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def _halves(cases: Sequence[Case]) -> list[Case]:
    """A case for each question that can be split. Words that many cases share, as a template's, tell nothing."""
    questions = [question_of(case) for case in cases]
    uses = Counter(word for question in set(questions) for word in set(_words(question)))
    common = {word for word, number in uses.items() if number > max(2, _COMMON * len(cases))}
    halves = []
    for case, question in zip(cases, questions, strict=True):
        words = list(_WORD.finditer(question))
        rest = words[(len(words) + 1) // 2 :][:_MOST_WORDS]
        if len(rest) < _FEWEST_WORDS:
            continue
        start, end = question[: rest[0].start()].rstrip(), question[rest[0].start() : rest[-1].end()]
        telling = sorted(set(_words(end)) - set(_words(start)) - common)
        if len(telling) >= _FEWEST_TELLING:
            roles = {role: header for role, header in case.roles.items() if role == "group"}
            fields = {header: case.get(header) for header in roles.values()} | {_TELLING: telling}
            halves.append(Case(case.id, ASK_TO_CONTINUE + start, end, fields=fields, roles=roles))
    return halves


def _had_no_room(row: Row) -> bool:
    """Whether a completion was cut off before it could have matched. Repeating the first half uses room up."""
    if row.passed or row.reply is None or row.reply.get("finish_reason") != "length":
        return False
    said = _words(row.reply["text"])
    repeated = LCSseq.similarity(_words(row.case.input_text.removeprefix(ASK_TO_CONTINUE)), said)
    return len(said) - repeated < len(_words(row.case.expected))
