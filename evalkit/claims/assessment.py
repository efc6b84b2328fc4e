"""What one claim hides, how far it can be relied on, and what to ask its author."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from evalkit.analysis.inputs import INPUT_WORDS
from evalkit.analysis.record_values import FIVE_INPUTS, VALUE_LABELS
from evalkit.claims.statement import Statement, Told, metric_kind
from evalkit.stats.rates import Estimate, wilson
from evalkit.wording import count, listing, percent

VERDICTS = ("skip it", "a lead at most", "useful for a shortlist", "reproducible")
"""By how many of the three questions are answered."""
CHECKS = {
    "contamination_addressed": (
        "Is contamination addressed?",
        "How did you check that the test cases were not in the training data?",
    ),
    "saturation_addressed": (
        "Is saturation addressed?",
        "Does this benchmark still tell strong models apart, and how many of its own answers are wrong?",
    ),
    "fair_baseline": (
        "Was the baseline fair?",
        "Were the models you compare against run with the same prompts, attempts and token limits?",
    ),
    "like_my_task": ("Does the task resemble yours?", "May we run the model on twenty of our own cases?"),
    "failures_shown": ("Are failures shown?", "Can we see the cases that it failed, with its replies?"),
    "cost_shown": ("Is the cost shown?", "What did one passed case cost?"),
}
"""What the reader is asked, and what the author is asked unless the answer is yes."""

_ADVICE = (
    "Nothing here can be checked, so it should not move your decision.",
    "Treat it as a name to look into, not as evidence.",
    "It can earn the model a place among those you test, and no more.",
    "Someone else could try to repeat it. Your own cases still decide what ships.",
)
_ASK_FOR = {
    "sampling": "What were the temperature, top-p and seed?",
    "budget": "What were the limits on output and reasoning tokens?",
    "model": "Which exact model version answered, and is it the one that we would get?",
    "endpoint": "Was it served through the public API, or from another deployment?",
    "time": "When was it run?",
    "system_prompt": "What was the system prompt?",
    "harness": "What were the prompt template, worked examples, tools and step limit?",
    "retries": "Were failed or timed-out calls retried, left out or counted as failures?",
    "graders": "How were the answers graded and, if by a model, which one and with what rubric?",
    "usage": "How many tokens and how much time did the run take?",
}
_NEAR_THE_TOP, _ROUNDING = 0.9, 0.005


@dataclass(frozen=True)
class StatedValue:
    key: str
    label: str
    stated: str | None


@dataclass(frozen=True)
class StatedInput:
    key: str
    label: str
    status: Literal["stated", "partly hidden", "hidden"]
    values: Sequence[StatedValue]


@dataclass(frozen=True)
class KeyQuestion:
    """One of the three that decide the verdict."""

    question: str
    answered: bool
    answer: str


@dataclass(frozen=True)
class Assessment:
    model: str
    benchmark: str | None
    source: str | None
    score: Estimate | None
    shown_score: str | None
    metric: str | None
    range: str
    three: Sequence[KeyQuestion]
    answered: int
    verdict: str
    advice: str
    inputs: Sequence[StatedInput]
    usage: StatedValue
    hidden_inputs: list[str]
    hidden_values: list[str]
    checks: Sequence[tuple[str, bool | None]]
    """What the reader was asked, and her answer."""
    notes: Sequence[str]
    questions: list[str]


def weigh(claim: Statement) -> Assessment:
    told = _told(claim)
    values = [StatedValue(key, label, told[key]) for key, label in VALUE_LABELS.items()]
    inputs = [_input(name, [value for value in values if value.key in keys]) for name, keys in FIVE_INPUTS.items()]
    three = _three_questions(claim)
    answered = sum(question.answered for question in three)
    return Assessment(
        model=claim.model or "An unnamed model",
        benchmark=" ".join(filter(None, (claim.benchmark, claim.version))) if claim.benchmark else None,
        source=claim.source,
        score=interval(claim),
        shown_score=shown_score(claim),
        metric=metric_name(claim),
        range=_range_sentence(claim),
        three=three,
        answered=answered,
        verdict=VERDICTS[answered],
        advice=_ADVICE[answered],
        inputs=inputs,
        usage=values[-1],
        hidden_inputs=[entry.key for entry in inputs if entry.status != "stated"],
        hidden_values=[value.key for value in values if value.stated is None],
        checks=[(label, getattr(claim, name)) for name, (label, _) in CHECKS.items()],
        notes=list(_notes(claim)),
        questions=list(_questions(claim, told)),
    )


def interval(claim: Statement) -> Estimate | None:
    """Wilson's, as for a run. Only a share of cases has one that follows from their number."""
    if claim.score is None or claim.cases is None or metric_kind(claim.metric) == "other":
        return None
    return wilson(claim.score, claim.cases)


def shown_score(claim: Statement) -> str | None:
    """With the digits that were published."""
    if claim.score is None:
        return None
    return f"{claim.score:g}" if metric_kind(claim.metric) == "other" else f"{round(claim.score * 100, 2):g}%"


def metric_name(claim: Statement) -> str | None:
    kind = metric_kind(claim.metric)
    if kind == "majority vote":
        return f"majority vote of {claim.k}" if claim.k else kind
    if kind in ("pass@k", "pass^k"):
        return f"{kind[:-1]}{claim.k or 'k'}"
    return f"{claim.metric}, k = {claim.k}" if claim.metric and (claim.k or 1) > 1 else claim.metric


def lacks_k(claim: Statement) -> bool:
    return claim.k is None and metric_kind(claim.metric) in ("pass@k", "pass^k", "majority vote")


def _words(told: Told) -> str | None:
    return None if told is None else "published" if told is True else str(told)


def _told(claim: Statement) -> dict[str, str | None]:
    """The run details. A product's name does not pin the model down, nor a benchmark's name the cases."""
    own = {key: _words(getattr(claim, "model_version" if key == "model" else key)) for key in _ASK_FOR}
    return own | {"task_set": f"{claim.benchmark} {claim.version}" if claim.benchmark and claim.version else None}


def _input(name: str, values: Sequence[StatedValue]) -> StatedInput:
    label, hidden = INPUT_WORDS[name].capitalize(), sum(value.stated is None for value in values)
    return StatedInput(
        name, label, "hidden" if hidden == len(values) else "partly hidden" if hidden else "stated", values
    )


def _three_questions(claim: Statement) -> list[KeyQuestion]:
    built = {True: "who built the model", False: "who did not build the model", None: None}[claim.first_party]
    parts = {
        "Which benchmark, and which version?": {"benchmark": claim.benchmark, "version": claim.version},
        "Who ran it, and did they build the model?": {"who ran it": claim.run_by, "whether they built it": built},
        "Are the model settings published?": {
            "randomness": _words(claim.sampling),
            "token limits": _words(claim.budget),
        },
    }
    return [_question(question, found) for question, found in parts.items()]


def _question(question: str, parts: dict[str, str | None]) -> KeyQuestion:
    given = ", ".join(dict.fromkeys(filter(None, parts.values())))
    missing = [name for name, value in parts.items() if value is None]
    answer = "Not stated." if not given else f"{given}. Not stated: {listing(missing)}." if missing else f"{given}."
    return KeyQuestion(question, not missing, answer)


def _range_sentence(claim: Statement) -> str:
    if claim.score is None:
        return "No score is entered."
    if metric_kind(claim.metric) == "other":
        return f"No range is given, since {claim.metric} is not known to be a share of cases that passed."
    if (found := interval(claim)) is None:
        small = wilson(claim.score, 20)
        likely = f"{percent(small.low)} to {percent(small.high)}"
        return f"The number of cases is not stated, so there is no telling. On 20 cases it would mean {likely}."
    assumed = "" if claim.metric else ", if it is the share that passed"
    return f"On {count(claim.cases or 0, 'case')}, that means {percent(found.low)} to {percent(found.high)}{assumed}."


def _is_unreachable(claim: Statement) -> bool:
    """Whether no whole number of cases rounds to the score."""
    if claim.score is None or claim.cases is None or interval(claim) is None:
        return False
    return abs(round(claim.score * claim.cases) / claim.cases - claim.score) > _ROUNDING + 1e-9


def _notes(claim: Statement) -> Iterator[str]:
    kind, tries = metric_kind(claim.metric), claim.k or "several"
    if claim.first_party:
        yield "This is a first-party score: those who built the model chose how to test it and what to publish."
    if kind == "pass@k" and claim.k != 1:
        yield f"A case counts if any of {tries} attempts passed. With one attempt, expect less."
    if kind == "majority vote" and claim.k != 1:
        yield f"Each answer is a vote among {tries} calls, and costs that many. With one call, expect less."
    if _is_unreachable(claim):
        yield f"No whole number of {claim.cases:,} cases gives {shown_score(claim)}. It may average several runs."
    if kind != "other" and (claim.score or 0) >= _NEAR_THE_TOP and not claim.saturation_addressed:
        yield "The score is near the top of the scale, where a benchmark may no longer tell good models apart."
    if claim.like_my_task is False:
        yield "The task is unlike yours, so even a sound score says little about your job."


def _questions(claim: Statement, told: dict[str, str | None]) -> Iterator[str]:
    """Those that would change the verdict come first."""
    if not claim.benchmark:
        yield "Which benchmark is this score on, and which version and split of it?"
    elif not claim.version:
        yield f"Which version and split of {claim.benchmark} did you use, and were any cases left out?"
    if not claim.run_by:
        yield "Who ran the evaluation, and did they build the model?"
    elif claim.first_party is None:
        yield f"Did {claim.run_by} build the model, or work with those who did?"
    yield from (_ASK_FOR[key] for key in ("sampling", "budget") if told[key] is None)
    if claim.cases is None:
        yield "How many cases is the score based on?"
    if claim.metric is None:
        yield "Which metric is this, and how many attempts did each case get?"
    elif lacks_k(claim):
        yield f"What is k in {metric_name(claim)}, and what is the score with one attempt?"
    elif (claim.k or 1) > 1 and metric_kind(claim.metric) != "pass^k":
        yield "What is the score with one attempt per case?"
    if claim.first_party:
        yield "Has anyone independent repeated it?"
    yield from (ask for key, ask in _ASK_FOR.items() if told[key] is None and key not in ("sampling", "budget"))
    yield from (ask for name, (_, ask) in CHECKS.items() if not getattr(claim, name))
