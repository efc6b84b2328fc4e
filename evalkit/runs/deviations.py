"""Where a run departed from a plain, clean one: what a reader should know before quoting its score."""

from collections import Counter
from collections.abc import Iterator

from evalkit.models.sent_settings import Alteration, alterations
from evalkit.runs.stored import StoredRun
from evalkit.schema import CallFacts, Record, is_reply
from evalkit.types import Json, as_text
from evalkit.wording import clip, count, duration, listing


def deviations(record: Record, stored: StoredRun) -> Iterator[str]:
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
        yield ungraded_note(outcomes["ungraded"])
    if cut_off := sum(is_reply(line) and line.get("finish_reason") == "length" for line in stored.replies.values()):
        yield f"The output limit cut off {_replies(cut_off)}. Raise max_tokens if the answer comes late in a reply."
    yield from _altered_settings(record, stored)
    yield from _mishaps(stored)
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


def ungraded_note(replies: int) -> str:
    return f"{_replies(replies)} could not be graded and counted as not passed."


def _altered_settings(record: Record, stored: StoredRun) -> Iterator[str]:
    """For the model under test, and for each model that a grader asked."""
    asked = [
        option
        for grader in record["graders"] or ()
        for option in grader["options"].values()
        if isinstance(option, dict)
    ]
    found = {}
    if record["model"]["kind"] == "model":
        found[record["model"]["name"]] = _alterations([record["model"].get("settings", {})], [*stored.replies.values()])
    for name in dict.fromkeys(call["model"] for call in stored.calls if call["role"] != "step"):
        calls: list[CallFacts] = [call for call in stored.calls if call["model"] == name and call["role"] != "step"]
        found[f"the grader's {name}"] = _alterations([entry for entry in asked if entry.get("name") == name], calls)
    for who, changes in found.items():
        for change in changes:
            setting = f"{change.setting}={clip(as_text(change.asked), 60)}"
            if change.sent_as is None:
                yield f"The setting {setting} was not sent to {who}, so it had no effect."
            else:
                yield f"The setting {setting} was sent to {who} as {clip(change.sent_as, 120)}."


def _alterations(entries: list[Json], lines: list[CallFacts]) -> list[Alteration]:
    """Several graders may ask one model with different settings: a call counts as from the one that it fits best."""
    forms = {(repr(line["sent"]), "tools" in line.get("request", {})): line["sent"] for line in lines if "sent" in line}
    found = {}
    for (_, with_tools), sent in forms.items():
        for change in min((alterations(entry, sent, with_tools=with_tools) for entry in entries), key=len, default=[]):
            found[change.setting, change.sent_as] = change
    return list(found.values())


def _mishaps(stored: StoredRun) -> Iterator[str]:
    lines: list[CallFacts] = [*stored.replies.values(), *(call for call in stored.calls if call["role"] != "step")]
    extras = [line["extra"] for line in lines if "extra" in line]
    replaced = (line for line in lines if "error" not in line and "reused_from" not in line)
    for fault, number in Counter(line.get("extra", {}).get("asked_again") for line in replaced).items():
        if fault:
            yield f"{count(number, 'stored reply was', 'stored replies were')} asked for again: {fault}"
    if blocked := sum("blocked" in extra for extra in extras):
        yield f"The provider's filter blocked {count(blocked, 'request')}. Each counts as a refusal."
    if hidden := sum("key_hidden" in extra for extra in extras):
        yield f"{_replies(hidden)} quoted a key, which was hidden before anything was stored or graded."
    if unpriced := sum(extra.get("unpriced_tries", 0) for extra in extras):
        yield f"{count(unpriced, 'try', 'tries')} brought no reply but may have been billed. The cost leaves that out."


def _replies(number: int) -> str:
    return count(number, "reply", "replies")
