"""A model passes, fails or rates the reply on each criterion of a rubric."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from evalkit.errors import EvalkitError
from evalkit.graders.base import Ask, NoVerdict
from evalkit.graders.builtin import BuiltIn
from evalkit.graders.causes import failure_before_reading, with_cause
from evalkit.graders.expected import accepted_texts, listed, unknown_columns
from evalkit.graders.judging.calling import Redrawn, direct_ask, recorded_settings
from evalkit.graders.judging.prompt import asked_in, judge_request, recorded_prompt
from evalkit.graders.judging.rating import read_rating
from evalkit.graders.judging.rubrics import UNNAMED, criteria_of
from evalkit.graders.judging.ruling import Ruling
from evalkit.graders.judging.verdict import read_verdict
from evalkit.graders.reading.thinking import split_thinking, with_reasoning_apart
from evalkit.graders.versions import READING, SCREENING
from evalkit.models.app import App
from evalkit.models.base import CallFailure, Responder
from evalkit.models.keys import redact
from evalkit.models.loop import wait_for
from evalkit.models.settings import model_from_settings
from evalkit.schema import GradeDetail, GraderRecord, JudgeSnapshot
from evalkit.types import Case, Grade, Json, Reply, Request, as_text


@dataclass(repr=False)
class Judge(BuiltIn):
    """Another model passes or fails the reply on each criterion of a rubric, and gives its reasons.

    Each criterion is one call, and all must pass. A verdict that can't be read leaves the reply ungraded.
    On a workload with a scale it rates each criterion instead, and the lowest is the reply's rating.

    Args:
        model: The model that judges. Choose another than the one being tested.
        rubric: What passes: a sentence, a name from RUBRICS, or a sentence for each named criterion. It can use any
            {{ column }}.
        reference: Show the judge the expected answer. By default it is shown where a case has one.
        on: Judge the answer, or the reasoning that led to it.
        draw: 2 asks the same judge afresh, to see how often its verdicts change.
        name: What to call this grader in results.

    Example:
        >>> judge = ek.graders.Judge("local", {"polite": "The reply is courteous.", "brief": "It has no padding."})
        >>> list(judge.rubric)
        ['polite', 'brief']
    """

    kind = "judge"
    version = 1 + SCREENING + READING
    rule_based = False
    required_options = ("model", "rubric")
    model: Any = None
    rubric: str | Sequence[str] | Mapping[str, str] | None = None
    _: KW_ONLY
    reference: bool | None = None
    on: Literal["answer", "reasoning"] = "answer"
    draw: int = 1
    name: str = kind

    def _check_options(self) -> None:
        if self.model is None or isinstance(self.model, App):
            raise EvalkitError(
                "A judge needs a model, as in ek.graders.Judge(ek.Model('provider/name'), rubric). "
                "Choose another than the one being tested. To grade with your own code, pass the function as a grader."
            )
        if self.draw < 1:
            raise EvalkitError("A judge's draw= counts from 1. Use draw=2 to ask it afresh.")
        self.model = self.model if isinstance(self.model, Responder) else model_from_settings(self.model)
        self.rubric = self._criteria = criteria_of(self.rubric)
        self._asked: Responder = self.model if self.draw == 1 else Redrawn(self.model, self.draw)

    @property
    def sees_refusals(self) -> bool:
        return any("declin" in name.lower() or "refus" in name.lower() for name in self._criteria)

    def models(self) -> Sequence[Responder]:
        return (self._asked,)

    def options(self) -> Json:
        return super().options() | {"model": recorded_settings(self.model)}

    def settings(self) -> Json:
        rubric = self._criteria[UNNAMED] if list(self._criteria) == [UNNAMED] else self._criteria
        return super().settings() | {"model": self.model.file_entry(), "rubric": rubric}

    def describe(self) -> GraderRecord:
        return {**super().describe(), "model": redact(self.model.identity()), "prompt": self._prompt()}

    def problems(self, cases: Sequence[Case]) -> list[str]:
        return unknown_columns(self._criteria.values(), cases, where="The rubric") or super().problems(cases)

    def wanted(self, case: Case) -> list[str]:
        shown = bool(listed(case.expected)) if self.reference is None else self.reference
        return accepted_texts(case) if shown else []

    def __call__(self, reply: Reply, case: Case) -> Grade:
        visible = split_thinking(reply.text)
        failure = failure_before_reading(reply, visible, sees_refusals=self.sees_refusals)
        return failure or with_cause(wait_for(self.grade(reply, case, direct_ask(self._asked, case))), reply, visible)

    def requests(self, reply: Reply, case: Case) -> list[Request]:
        material = self._material(with_reasoning_apart(reply), case)
        return [judge_request(criterion, material, case, self.on, self.scale) for criterion in self._criteria.values()]

    async def grade(self, reply: Reply, case: Case, ask: Ask) -> Grade:
        material = self._material(with_reasoning_apart(reply), case)
        graded = "\n".join(material.values())
        verdicts: dict[str, Ruling] = {}
        for name, criterion in self._criteria.items():
            try:
                answer = await ask(self._asked, judge_request(criterion, material, case, self.on, self.scale))
                verdicts[name] = read_rating(answer, graded, self.scale) if self.scale else read_verdict(answer, graded)
            except CallFailure as failure:
                verdicts[name] = Ruling(None, f"The judge could not be asked: {failure}")
        return self._decide(verdicts)

    def _material(self, reply: Reply, case: Case) -> dict[str, str]:
        material = {"request": asked_in(case)}
        if references := self.wanted(case):
            material["reference_answer"] = "\n\nAlso accepted:\n".join(references)
        if self.on == "reasoning" and reply.reasoning:
            material["reasoning"] = reply.reasoning
        if reply.tool_calls:
            material["tool_calls"] = as_text(list(reply.tool_calls))
        declined = "(The assistant declined to answer.)" if reply.finish_reason == "content_filter" else ""
        return material | {"reply": reply.text.strip() or declined}

    def _decide(self, verdicts: dict[str, Ruling]) -> Grade:
        """As with several graders: a failed criterion decides, and otherwise an unreadable one does."""
        parts = {name: verdict.passed for name, verdict in verdicts.items()}
        deciding = min(parts.values(), key=(False, None, True).index)
        reason = " ".join(
            ("" if name == UNNAMED else f"{name}: ") + (verdict.reason or "The judge gave no reason.")
            for name, verdict in verdicts.items()
            if verdict.passed is deciding
        )
        snapshot: JudgeSnapshot = {
            "name": self.name,
            "version": self.version,
            "goal": dict(self._criteria),
            "model": self.options()["model"],
            "prompt": self._prompt(),
        }
        detail: GradeDetail = {
            "judge": snapshot,
            "reasons": {name: verdict.reason for name, verdict in verdicts.items()},
        }
        ratings = [verdict.rating for verdict in verdicts.values() if verdict.rating is not None]
        if self.scale:
            detail["ratings"] = {name: verdict.rating for name, verdict in verdicts.items()}
        if deciding is None:
            raise NoVerdict(reason, detail)
        score = sum(passed is True for passed in parts.values()) / len(parts)
        rating = min(ratings) if len(ratings) == len(verdicts) else None
        return Grade(deciding, score=score, reason=reason, parts=parts, rating=rating, detail=detail)

    def _prompt(self) -> str:
        return recorded_prompt(self.on, self.scale)
