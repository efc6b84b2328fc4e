"""What Label and Choice share: grading the known answers that a reply picks, as one or as a set."""

from abc import abstractmethod
from collections.abc import Collection

from evalkit.graders.builtin import f1, reading, with_doubt
from evalkit.graders.reader import AskingGrader
from evalkit.graders.reading.known import KnownAnswers, Picked
from evalkit.graders.reading.picks import read_picks
from evalkit.types import Case, Grade, Reply
from evalkit.wording import listing


class PickGrader(AskingGrader):
    all_of: bool
    _noun: str
    """What its answers are called."""

    @abstractmethod
    def wanted(self, case: Case) -> list[str]: ...

    @abstractmethod
    def _answers(self, case: Case) -> KnownAnswers: ...

    @abstractmethod
    def _shown(self, answer: str, case: Case) -> str: ...

    def _read(self, text: str, reply: Reply, case: Case) -> Grade:
        wanted, picked = self.wanted(case), read_picks(text, self._answers(case), several=self.all_of)
        if self.all_of:
            grade = self._as_a_set(picked, wanted, case)
            could_flip = grade.passed or {*wanted} <= {*picked.rivals, *picked.values}
        else:
            grade = self._as_one(picked, wanted, case)
            could_flip = any((rival in wanted) != grade.passed for rival in picked.rivals)
        unfinished = reply.finish_reason == "length" and not picked.named
        return with_doubt(grade, picked.doubt if could_flip and not unfinished else "")

    def _as_one(self, picked: Picked, wanted: list[str], case: Case) -> Grade:
        expected = listing((self._shown(answer, case) for answer in wanted), limit=5, last="or")
        if len(picked.named) > 1:
            reason = f"The reply names {self._all(picked.values, case)} without settling on one."
            looser = picked.source == "prose" and picked.values[0] in wanted and not picked.hedged
            return Grade(False, cause="no_answer", reason=reason, detail=reading(looser=looser))
        wordings = self._answers(case).wordings
        if not picked.named or (wordings and picked.values[0] not in wordings):
            reason = f"The reply gives none of the {self._noun}s; expected {expected}."
            return Grade(False, cause="no_answer", reason=reason, detail=reading())
        answer, span = picked.named[0]
        passed = answer in wanted
        reason = f"Read {self._shown(answer, case)}" + (", as expected." if passed else f"; expected {expected}.")
        plainly = passed and picked.source != "prose"
        return Grade(
            passed, answer=answer, reason=reason, detail=reading(span=span, stricter=plainly, looser=passed, firm=True)
        )

    def _as_a_set(self, picked: Picked, wanted: list[str], case: Case) -> Grade:
        given = [] if picked.hedged else picked.values
        parts = {answer: answer in given and answer in wanted for answer in (*wanted, *given)}
        if not given and not picked.empty:
            said = "offers alternatives" if picked.hedged else f"gives none of the {self._noun}s"
            reason = f"The reply {said}; expected {self._all(wanted, case)}."
            return Grade(False, cause="no_answer", reason=reason, parts=parts, detail=reading())
        passed = all(parts.values())
        faults = {
            "missing": [one for one in wanted if one not in given],
            "not expected": [one for one in given if one not in wanted],
        }
        said = "".join(f"; {fault}: {self._all(answers, case)}" for fault, answers in faults.items() if answers)
        span = (min(one.span[0] for one in picked.named), picked.end) if picked.named else None
        return Grade(
            passed,
            score=f1(sum(parts.values()), len(given), len(wanted)),
            answer=sorted(given),
            reason=f"Read {self._all(given, case)}{said or ', as expected'}.",
            parts=parts,
            detail=reading(span=span, stricter=passed and picked.source != "prose", looser=passed, firm=True),
        )

    def _all(self, answers: Collection[str], case: Case) -> str:
        return listing(self._shown(answer, case) for answer in answers) if answers else "none"

    def _task(self, case: Case) -> str:
        wordings = self._answers(case).wordings
        allowed = "".join(
            f"\n{key}" + (f". {words}" if words != key else "") for key, words in sorted(wordings.items())
        )
        thing = "label" if self._noun == "label" else "option's letter"
        task = (
            f"each {thing} that the reply gives, with commas between"
            if self.all_of
            else f"the {thing} that the reply gives"
        )
        return (f"The {self._noun}s:{allowed}\n\n" if allowed else "") + f"Write {task}."

    def _is_plain(self, response: str, case: Case) -> bool:
        answers = self._answers(case)
        picked = read_picks(response, answers, several=self.all_of)
        allowed = not answers.wordings or answers.wordings.keys() >= {*picked.values}
        counted = len(picked.named) >= 1 if self.all_of else len(picked.named) == 1
        return allowed and counted and not picked.doubt and not picked.hedged
