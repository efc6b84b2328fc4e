"""What a blind sample was drawn from. A grade is a random one only for the replies among which it was drawn."""

from dataclasses import dataclass

from evalkit.hashing import digest, short
from evalkit.runs.stored import StoredRun


@dataclass(frozen=True)
class Draws:
    """The names under which a run's blind grades are saved."""

    plain: str
    """Shared by runs that grade the same replies in other ways."""
    balanced: str
    """This run's alone, since the draw went by its verdicts."""
    judged: bool
    """Whether a judge gave those verdicts."""


def draws_of(stored: StoredRun) -> Draws:
    keys, graders = stored.record.get("keys"), stored.record.get("graders") or ()
    replies = [keys["requests"], keys["responders"][:1]] if keys else stored.id
    judged = any(grader.get("kind") == "judge" for grader in graders)
    return Draws(short(digest(replies)), f"by verdict in {short(digest(stored.id))}", judged)
