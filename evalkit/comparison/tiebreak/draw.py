"""The cases on which two runs give different answers, in the random order in which they are asked about."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from evalkit.analysis.pairing import Side, shared_cases
from evalkit.analysis.rows import Row
from evalkit.errors import EvalkitError
from evalkit.graders.given_answer import AnswerReader, GivenAnswer, answer_reader, given_answer
from evalkit.hashing import digest
from evalkit.schema import SettledCase, TiebreakCounts
from evalkit.types import Case, Reply

NO_RIGHT_ANSWER = ""


@dataclass(frozen=True)
class DifferingCase:
    case: Case
    replies: Sequence[Reply | None]
    """Each run's first attempt. None where the call failed or was not made."""
    answers: Sequence[GivenAnswer | None]


class Draw:
    def __init__(self, sides: Sequence[Side], grader: object, seed: int) -> None:
        shared = shared_cases(sides)
        if not shared:
            raise EvalkitError("These runs have no unchanged case in common. Run both setups on the same cases.")
        self.reader = answer_reader(grader, [one.case for one in shared])
        self.cases = len(shared)
        read = (_read(self.reader, one.case, [attempts[0] for attempts in one.rows]) for one in shared)
        # Ranking by a hash draws the same cases however the rows are ordered.
        self.differing = sorted(filter(_differs, read), key=lambda one: digest(["tiebreak", seed, one.case.id]))

    def counts(self, answers: Mapping[str, object], drawn: int) -> TiebreakCounts:
        """`answers` are the right ones so far, by case id."""
        return {
            "cases": self.cases,
            "differing": len(self.differing),
            "unreadable": sum(None in one.answers for one in self.differing),
            "drawn": [
                self._settled(one, answers[one.case.id]) if one.case.id in answers else None
                for one in self.differing[:drawn]
            ],
        }

    def _settled(self, one: DifferingCase, expected: object) -> SettledCase:
        case = replace(one.case, expected=expected)
        a, b = (self.reader(reply, case) if reply and expected != NO_RIGHT_ANSWER else None for reply in one.replies)
        return {
            "a": bool(a and a.passed),
            "b": bool(b and b.passed),
            "error": None in one.replies,
            "unsure": any(grade.unsure for grade in (a, b) if grade),
        }


def _read(reader: AnswerReader, case: Case, rows: Sequence[Row]) -> DifferingCase:
    replies = [Reply.from_json(row.reply) if row.reply else None for row in rows]
    return DifferingCase(case, replies, [given_answer(reader, reply, case) if reply else None for reply in replies])


def _differs(one: DifferingCase) -> bool:
    a, b = one.answers
    return a is None or b is None or a.identity != b.identity
