"""Gathering pairwise choices for a ranking: from a judge in both orders, or from people who can't see the models."""

from collections.abc import Sequence
from pathlib import Path

from evalkit.analysis.record_values import model_name, model_of
from evalkit.comparison.contests import Contest
from evalkit.comparison.preferences.questions import QuestionKey, key_of, questions_in
from evalkit.errors import EvalkitError
from evalkit.graders.judging.pairwise import DEFAULT_RUBRIC, PROMPT, pairwise_request, read_choice
from evalkit.models.base import Responder
from evalkit.placeholders import check_placeholders
from evalkit.progress.side_calls import ask_with_progress
from evalkit.runs.opinions import shown_name
from evalkit.runs.usage import totals
from evalkit.runs.votes import standing_votes
from evalkit.schema import JudgePoll, PeoplePoll, VoteLine, is_reply
from evalkit.types import Reply
from evalkit.wording import listing


def judge_polls(
    contests: Sequence[Contest], judge: Responder, rubric: str | None, runs_dir: Path, max_cost: float | None
) -> list[JudgePoll]:
    """Ask the judge every open pair in both orders. Its answers are stored, so each is paid for once."""
    rubrics = [rubric or _default_rubric(contest) for contest in contests]
    for contest, text in zip(contests, rubrics, strict=True):
        check_placeholders(text, [shared.case for shared in contest.shared], where="The rubric")
        if unfinished := [side.stored.id for side in contest.sides if not side.stored.complete]:
            raise EvalkitError(f"Finish {listing(unfinished)} before judging: run it again to get the missing replies.")
    ballots = [questions_in(contest) for contest in contests]
    distinct = {
        question.key: (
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
    polls: list[JudgePoll] = []
    for position, (contest, text, found) in enumerate(zip(contests, rubrics, ballots, strict=True)):
        lines = {question.key: line for _, question in found if is_reply(line := answers[question.key])}
        choices = {key: read_choice(Reply.from_json(line)) for key, line in lines.items()}
        contestants = {model_of(side.stored.record).get("name") for side in contest.sides}
        polls.append(
            {
                "contest": position,
                "kind": "judge",
                "rater": model_name(judge.describe()),
                "rubric": text,
                "prompt": PROMPT,
                "judges_itself": judge.name in contestants,
                "cost_usd": totals(list(lines.values()))["cost_usd"],
                "ballots": [(*shown, choices.get(question.key)) for shown, question in found],
            }
        )
    return polls


def _default_rubric(contest: Contest) -> str:
    objective = contest.sides[-1].stored.record.get("objective")
    return f"{DEFAULT_RUBRIC} The aim of the work: {objective}" if objective else DEFAULT_RUBRIC


def people_polls(contests: Sequence[Contest], runs_dir: Path) -> list[PeoplePoll]:
    """The saved votes that apply to each contest, where there are any."""
    votes: dict[QuestionKey, list[VoteLine]] = {}
    for vote in standing_votes(runs_dir):
        votes.setdefault(key_of(vote), []).append(vote)
    polls: list[PeoplePoll] = []
    for position, contest in enumerate(contests if votes else ()):
        found = [(shown, vote) for shown, asked in questions_in(contest) for vote in votes.get(asked.key, ())]
        if found:
            names = sorted({shown_name(vote.get("by")) for _, vote in found})
            ballots = [(*shown, vote["choice"]) for shown, vote in found]
            polls.append({"contest": position, "kind": "people", "rater": listing(names), "ballots": ballots})
    return polls
