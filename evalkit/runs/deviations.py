"""Where a run departed from a plain, clean one: what a reader should know before quoting its score."""

from collections.abc import Iterator

from evalkit.schema import Record
from evalkit.wording import count, duration, listing


def deviations(record: Record, *, cut_off: int) -> Iterator[str]:
    """Of a record that has its score."""
    if not record["complete"]:
        yield "The run is incomplete. Run it again to finish it; stored replies are not paid for twice."
    if record["score"] is None or record["time"] is None:
        return
    outcomes, time, served = record["score"]["outcomes"], record["time"], record["model"].get("served", [])
    if outcomes["error"]:
        failed = count(outcomes["error"], "call")
        resumes = record["model"]["kind"] != "app" or record["model"].get("version")
        again = " Running again repeats only the failed calls." if resumes else ""
        yield f"{failed} brought no reply and counted as not passed.{again}"
    if outcomes["ungraded"]:
        yield f"{_replies(outcomes['ungraded'])} could not be graded and counted as not passed."
    if cut_off:
        yield f"The output limit cut off {_replies(cut_off)}. Raise max_tokens if the answer comes late in a reply."
    if len(served) > 1:
        yield f"More than one model version answered: {listing(served)}."
    if time.get("reused_replies") and record["model"]["kind"] != "recorded":
        age = time.get("oldest_reused_age_s") or 0
        oldest = f", the oldest made {duration(age)} before this run" if age >= 120 else ""
        yield f"{_replies(time['reused_replies'])} came from earlier runs of the same request{oldest}."
    if record["criteria_settings"] != record.get("first_criteria_settings"):
        yield "The criteria were changed after results on these cases were first seen."
    if "branched_from" in record:
        yield f"A custom grader or tool gave other results than in run {record['branched_from']}, so this is a new run."


def _replies(number: int) -> str:
    return count(number, "reply", "replies")
