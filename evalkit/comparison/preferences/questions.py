"""A pair of replies as it is put to a judge or a person."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from evalkit.comparison.contests import Contest
from evalkit.comparison.preferences.pairs import Pair, open_pairs, shown_reply
from evalkit.hashing import digest
from evalkit.placeholders import fill
from evalkit.runs.stored import case_fingerprint
from evalkit.schema import VotedPair
from evalkit.types import Case


class QuestionKey(NamedTuple):
    """How a vote names its question: by the workload, and hashes of the rest."""

    workload: str
    case: str
    first: str
    second: str


def key_of(vote: VotedPair) -> QuestionKey:
    return QuestionKey(vote["workload"], vote["case"], vote["first"], vote["second"])


@dataclass(frozen=True)
class Question:
    """Two different replies to one case, in the order shown. It stands for every pair of runs that gave them."""

    workload: str
    case: Case
    asked: str
    first: str
    second: str

    @cached_property
    def key(self) -> QuestionKey:
        return QuestionKey(self.workload, case_fingerprint(self.case, ()), digest(self.first), digest(self.second))


def questions_in(contest: Contest) -> list[tuple[Pair, Question]]:
    """Each open pair in both orders."""
    prompts = {side.stored.record["harness"].get("prompt") for side in contest.sides}
    # Where the runs were prompted differently, showing either prompt would favour its run.
    prompt = prompts.pop() if len(prompts) == 1 else None
    workload = min(side.stored.workload for side in contest.sides)
    questions = []
    for position, *pair in open_pairs(contest.shared):
        shared = contest.shared[position]
        asked = fill(prompt, shared.case) if prompt else shared.case.input_text
        for first, second in (pair, pair[::-1]):
            replies = (shown_reply(shared, side) or "" for side in (first, second))
            questions.append(((position, first, second), Question(workload, shared.case, asked, *replies)))
    return questions
