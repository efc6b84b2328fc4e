"""One person's blind votes."""

from collections.abc import Sequence
from pathlib import Path

from evalkit.comparison.contests import Contest
from evalkit.comparison.preferences.questions import Question, key_of, questions_in
from evalkit.hashing import digest
from evalkit.runs.reviewers import Spellings
from evalkit.runs.votes import save_vote, standing_votes
from evalkit.schema import VoteChoice, VotedPair


class BallotBox:
    """The pairs that one person has yet to choose between, shuffled and with sides drawn by lot."""

    def __init__(self, contests: Sequence[Contest], runs_dir: Path, by: str | None) -> None:
        votes = standing_votes(runs_dir)
        by = Spellings(vote["by"] for vote in votes)(by)
        self._runs_dir, self._by = runs_dir, by
        questions = {asked.key: asked for contest in contests for _, asked in questions_in(contest)}
        # One case at a time, so that stopping early leaves whole cases. Hashes shuffle the same way on every restart.
        shuffled = sorted(questions, key=lambda key: (digest([by, key.case]), digest([by, key])))
        pairs: dict[frozenset[str], Question] = {}
        for key in shuffled:
            pairs.setdefault(frozenset(key), questions[key])
        done = {frozenset(key_of(vote)) for vote in votes if vote["by"] == by}
        self.total = len(pairs)
        self.waiting = [question for pair, question in pairs.items() if pair not in done]
        self.cast: list[Question] = []

    def choose(self, choice: VoteChoice) -> None:
        self._save(self.waiting[0], choice)
        self.cast.append(self.waiting.pop(0))

    def skip(self) -> None:
        self.waiting.append(self.waiting.pop(0))

    def undo(self) -> None:
        self._save(self.cast[-1], None)
        self.waiting.insert(0, self.cast.pop())

    def _save(self, question: Question, choice: VoteChoice | None) -> None:
        key = question.key
        pair = VotedPair(workload=key.workload, case=key.case, first=key.first, second=key.second)
        save_vote(self._runs_dir, pair, self._by, choice)
