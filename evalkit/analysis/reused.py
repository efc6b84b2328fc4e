"""What one command took from earlier ones. A finished run comes back unchanged, so its record can't say this."""

from collections.abc import Sequence
from typing import TypedDict

from evalkit.analysis.record_values import model_of, shown_time
from evalkit.runs.record import seconds_between
from evalkit.runs.stored import StoredRun
from evalkit.schema import ReplyLine, is_reply
from evalkit.wording import count, duration


class Reused(TypedDict):
    replies: int
    verdicts: int
    """Calls to judges and readers."""
    oldest: str | None
    newest: str | None
    """When they were made."""
    age_s: float | None
    """Of the oldest, when the command started."""
    sentence: str | None
    """None where nothing was reused."""


def reused_in(stored: StoredRun, started: str, ended: str) -> Reused:
    """Whatever was not received between these times. Recorded replies were never asked for, and don't count."""

    def earlier(lines: Sequence[ReplyLine]) -> list[ReplyLine]:
        return [line for line in lines if not started <= (line.get("time") or "") <= ended]

    is_recorded = model_of(stored.record).get("kind") == "recorded"
    replies = [] if is_recorded else earlier([line for line in stored.replies.values() if is_reply(line)])
    verdicts = earlier([*{line.get("key"): line for line in stored.calls if line["role"] == "judge"}.values()])
    times = sorted(time for line in (*replies, *verdicts) if (time := line.get("time")))
    oldest, newest = (times[0], times[-1]) if times else (None, None)
    age, total = seconds_between(oldest, started), len(stored.slots)
    parts = [f"{len(replies):,} of {count(total, 'reply', 'replies')}"] if replies else []
    parts += [count(len(verdicts), "judge's verdict", "judges' verdicts")] if verdicts else []
    when = "of unknown age" if age is None else f"up to {duration(age)} old ({shown_time(oldest)})"
    unasked = " The model was not asked." if len(replies) == total else ""
    return {
        "replies": len(replies),
        "verdicts": len(verdicts),
        "oldest": oldest,
        "newest": newest,
        "age_s": age,
        "sentence": f"Reused {' and '.join(parts)}, {when}.{unasked}" if parts else None,
    }
