"""Why a reply failed, where that does not depend on the grader: empty, cut off, refused or out of steps."""

from dataclasses import replace

from evalkit.graders.reading.refusals import refusal_in
from evalkit.graders.reading.thinking import Visible
from evalkit.types import Grade, Reply

_RAISE_THE_LIMIT = "Raise max_tokens to let it finish."


def failure_before_reading(reply: Reply, visible: Visible, *, sees_refusals: bool = False) -> Grade | None:
    """The grade of a reply that leaves a grader nothing to read."""
    if reply.finish_reason == "step_limit":
        return Grade(False, cause="step_limit", reason="The model reached the step limit before it finished.")
    if reply.finish_reason == "content_filter":
        return None if sees_refusals else Grade(False, cause="refused", reason="The model or its provider refused.")
    if visible.unclosed:
        return Grade(False, cause="cut_off", reason=f"The reply ends inside its reasoning. {_RAISE_THE_LIMIT}")
    if visible.text.strip() or reply.tool_calls or reply.state is not None:
        return None
    if reply.finish_reason == "length":
        return Grade(False, cause="cut_off", reason=f"The reply was cut off before any answer. {_RAISE_THE_LIMIT}")
    reasoned = visible.reasoning or reply.reasoning
    return Grade(False, cause="empty", reason="The reply has only reasoning." if reasoned else "The reply is empty.")


def with_cause(grade: Grade, reply: Reply, visible: Visible) -> Grade:
    """Put a failure down to a cut-off or a refusal, unless the grader read a whole answer and found it wrong."""
    if grade.cause not in ("wrong", "no_answer") or grade.detail.get("firm"):
        return grade
    if reply.finish_reason == "length":
        reason = f"The reply was cut off. {grade.reason} {_RAISE_THE_LIMIT}"
        return replace(grade, cause="cut_off", reason=reason.replace("  ", " "))
    if refusal_in(visible.text):
        return replace(grade, cause="refused", reason=f"The model declined. {grade.reason}".strip())
    return grade
