"""Providers' faults that an earlier version stored as replies. They become errors, so they are asked again."""

from evalkit.models.raw_reply import fault_in
from evalkit.runs.stored import Slot, StoredRun, slot_of
from evalkit.schema import AttemptLine, CallError, ErrorLine, ReplyLine, is_error, is_reply


def faulty_slots(stored: StoredRun) -> dict[Slot, str]:
    """What is wrong with each such reply, or with a step on the way to it."""
    lines: list[ReplyLine] = [*filter(is_reply, stored.replies.values()), *_standing_calls(stored, steps=True)]
    return {slot_of(line): fault for line in lines if (fault := fault_in(line))}


def set_faults_aside(stored: StoredRun) -> None:
    for slot, fault in faulty_slots(stored).items():
        if is_reply(line := stored.replies.get(slot)):
            error = CallError(cause="provider_error", message=f"The stored reply was set aside: {fault}")
            failed = ErrorLine(case_id=line["case_id"], attempt=line["attempt"], error=error, retries=0)
            for kept in ("time", "key"):
                if kept in line:
                    failed[kept] = line[kept]
            stored.replies[slot] = failed | {"extra": {"asked_again": fault}}
            stored.grades.pop(slot, None)
    for call in filter(fault_in, _standing_calls(stored, steps=False)):
        stored.grades.pop(slot_of(call), None)


def note_replacement(line: AttemptLine, earlier: AttemptLine | None) -> None:
    """Keep on a new line why the one before it would not do."""
    if earlier is None:
        return
    fault = earlier.get("extra", {}).get("asked_again") if is_error(earlier) else fault_in(earlier)
    if fault:
        line.setdefault("extra", {})["asked_again"] = fault


def _standing_calls(stored: StoredRun, *, steps: bool) -> list[ReplyLine]:
    """A call that was made again has two lines, and the later one stands."""
    return [*{line.get("key"): line for line in stored.calls if (line["role"] == "step") == steps}.values()]
