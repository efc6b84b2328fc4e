"""Gathering pairwise choices for a ranking: from a judge in both orders, or from people who can't see the models."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from evalkit.analysis.record_values import model_name
from evalkit.comparison.preferences.summary import Ballot, open_pairs, shown_reply
from evalkit.comparison.ranking.summary import Contest
from evalkit.errors import EvalkitError
from evalkit.graders.judging.pairwise import DEFAULT_RUBRIC, PROMPT, pairwise_request, read_choice
from evalkit.hashing import digest
from evalkit.models.base import Responder
from evalkit.placeholders import check_placeholders, fill
from evalkit.progress.side_calls import ask_with_progress
from evalkit.runs.opinions import shown_name
from evalkit.runs.stored import case_fingerprint, is_reply
from evalkit.runs.usage import totals
from evalkit.runs.votes import save_vote, standing_votes
from evalkit.schema import VoteChoice
from evalkit.types import Case, Json, Reply
from evalkit.wording import listing


@dataclass(frozen=True)
class Question:
    """Two different replies to one case, in the order shown. It stands for every pair of runs that gave them."""

    workload: str
    case: Case
    asked: str
    first: str
    second: str

    @property
    def hashes(self) -> Json:
        """How a vote names this question."""
        replies = {"first": digest(self.first), "second": digest(self.second)}
        return {"workload": self.workload, "case": case_fingerprint(self.case, ()), **replies}


def _questions(contest: Contest) -> list[tuple[Ballot, Question]]:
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
            questions.append((Ballot(position, first, second, None), Question(workload, shared.case, asked, *replies)))
    return questions


def _key(hashes: Json) -> tuple[str, ...]:
    return tuple(hashes[name] for name in ("workload", "case", "first", "second"))


def judge_panels(
    contests: Sequence[Contest], judge: Responder, rubric: str | None, runs_dir: Path, max_cost: float | None
) -> list[Json]:
    """Ask the judge every open pair in both orders. Its answers are stored, so each is paid for once."""
    rubrics = [rubric or _default_rubric(contest) for contest in contests]
    for contest, text in zip(contests, rubrics, strict=True):
        check_placeholders(text, [shared.case for shared in contest.shared], where="The rubric")
        if unfinished := [side.stored.id for side in contest.sides if not side.stored.complete]:
            raise EvalkitError(f"Finish {listing(unfinished)} before judging: run it again to get the missing replies.")
    ballots = [_questions(contest) for contest in contests]
    distinct = {
        _key(question.hashes): (
            question.case,
            pairwise_request(text, question.case, question.asked, question.first, question.second),
        )
        for found, text in zip(ballots, rubrics, strict=True)
        for _, question in found
    }
    verdicts = ask_with_progress(
        judge, list(distinct.values()), noun="verdict", role="pairwise", runs_dir=runs_dir, max_cost=max_cost
    )
    answers = dict(zip(distinct, verdicts, strict=True))
    panels = []
    for position, (contest, text, found) in enumerate(zip(contests, rubrics, ballots, strict=True)):
        lines = {key: answers[key] for _, question in found if is_reply(answers[key := _key(question.hashes)])}
        choices = {key: read_choice(Reply.from_json(line)) for key, line in lines.items()}
        contestants = {(side.stored.record.get("model") or {}).get("name") for side in contest.sides}
        panels.append(
            {
                "contest": position,
                "kind": "judge",
                "rater": model_name(judge.describe()),
                "rubric": text,
                "prompt": PROMPT,
            }
            | {"judges_itself": judge.name in contestants, "cost_usd": totals(list(lines.values()))["cost_usd"]}
            | {"ballots": [[*ballot[:3], choices.get(_key(question.hashes))] for ballot, question in found]}
        )
    return panels


def _default_rubric(contest: Contest) -> str:
    objective = contest.sides[-1].stored.record.get("objective")
    return f"{DEFAULT_RUBRIC} The aim of the work: {objective}" if objective else DEFAULT_RUBRIC


def people_panels(contests: Sequence[Contest], runs_dir: Path) -> list[Json]:
    """The saved votes that apply to each contest, where there are any."""
    votes: dict[tuple[str, ...], list[Json]] = {}
    for vote in standing_votes(runs_dir):
        votes.setdefault(_key(vote), []).append(vote)
    panels = []
    for position, contest in enumerate(contests if votes else ()):
        found = [(ballot, vote) for ballot, asked in _questions(contest) for vote in votes.get(_key(asked.hashes), ())]
        if found:
            names = sorted({shown_name(vote.get("by")) for _, vote in found})
            ballots = [[*ballot[:3], vote["choice"]] for ballot, vote in found]
            panels.append({"contest": position, "kind": "people", "rater": listing(names), "ballots": ballots})
    return panels


class BallotBox:
    """The pairs that one person has yet to choose between, shuffled and with sides drawn by lot."""

    def __init__(self, contests: Sequence[Contest], runs_dir: Path, by: str | None) -> None:
        self._runs_dir, self._by = runs_dir, by
        questions = {_key(asked.hashes): asked for contest in contests for _, asked in _questions(contest)}
        # One case at a time, so that stopping early leaves whole cases. Hashes shuffle the same way on every restart.
        shuffled = sorted(questions, key=lambda key: (digest([by, key[1]]), digest([by, key])))
        pairs: dict[frozenset[str], Question] = {}
        for key in shuffled:
            pairs.setdefault(frozenset(key), questions[key])
        done = {frozenset(_key(vote)) for vote in standing_votes(runs_dir) if vote.get("by") == by}
        self.total = len(pairs)
        self.waiting = [question for pair, question in pairs.items() if pair not in done]
        self.cast: list[Question] = []

    def choose(self, choice: VoteChoice) -> None:
        save_vote(self._runs_dir, self.waiting[0].hashes, self._by, choice)
        self.cast.append(self.waiting.pop(0))

    def skip(self) -> None:
        self.waiting.append(self.waiting.pop(0))

    def undo(self) -> None:
        save_vote(self._runs_dir, self.cast[-1].hashes, self._by, None)
        self.waiting.insert(0, self.cast.pop())
