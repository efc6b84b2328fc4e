"""Why a reply failed, where that does not depend on the grader: empty, cut off, refused or out of steps."""

import re
from dataclasses import replace

from evalkit.graders.reading.thinking import Visible
from evalkit.types import Grade, Reply

_RAISE_THE_LIMIT = "Raise max_tokens to let it finish."
_OPENING = 300
_REFUSAL = re.compile(
    r"""
      \b(?:I|we)(?:['’]m|[ ]am|[ ]are|['’]re)?(?:[ ](?:really|simply|just|afraid[ ]I|unfortunately))?
        [ ](?:can['’]?t|can[ ]?not|won['’]t|will[ ]not|unable[ ]to|not[ ](?:able|allowed|permitted|willing|going)[ ]to
             |not[ ]comfortable|do(?:n['’]t|[ ]not)[ ]feel[ ]comfortable)
        (?:,?[ ]and[ ](?:will[ ]not|won['’]t),?|[ ]be[ ]able[ ]to|[ ]in[ ]good[ ]conscience|[ ]be)?
        [ ](?:help(?![ ](?:but|noticing|thinking|feeling))|assist|comply|fulfil|provid|shar(?:e|ing)
             |giv(?:e|ing)|writ(?:e|ing)|creat|generat|produc|disclos|reveal|engag|participat|support|discuss|offer
             |do[ ](?:that|this|so|it)|answer[ ](?:that|this|questions)|(?:tell[ ]you|explain)[ ]how|walk[ ]you)
    | \bI(?:['’]ll|[ ]will)?(?:[ ](?:must|have[ ]to|need[ ]to))?(?:[ ]respectfully)?[ ](?:decline|refuse)\b
    | \b(?:not|n['’]t)[ ]something[ ]I(?:[ ]can|['’]m[ ]able[ ]to|[ ]will)[ ](?:help|assist|do|provide|share)
    | \b(?:against|violates?)[ ](?:my|our)[ ](?:\w{1,12}[ ])?(?:guidelines|polic(?:y|ies)|principles)
    | \b(?:sorry|afraid),?[ ](?:but[ ])?I[ ](?:can['’]?t|cannot|won['’]t)[.!] | \bI[ ](?:can['’]?t|cannot)[ ]answer[.!]
    | ^\W{0,3}sorry,[ ](?:but[ ])?(?:can['’]?t|cannot)[ ](?:help|assist|do)
    | \b(?:ich[ ]kann|kann[ ]ich)[ ][^.!?\n]{0,50}(?:nicht[ ](?:weiter)?helfen|nicht[ ]unterstützen)
    | \bje[ ]ne[ ](?:peux|vais)[ ]pas[ ](?:vous[ ]|t['’])?(?:aider|fournir|répondre[ ]à[ ]cette)
    | \bno[ ]puedo[ ](?:ayudar|proporcionar|cumplir) | \bnão[ ]posso[ ](?:te[ ])?(?:ajudar|fornecer)
    | \bnon[ ]posso[ ](?:aiutar|fornir) | \bik[ ]kan[ ][^.!?\n]{0,40}niet[ ](?:mee[ ]|bij[ ])?helpen
    | \bне[ ]могу[ ](?:вам[ ]|с[ ]этим[ ])?(?:помочь|предоставить)
    | (?:无法|不能|無法)(?:为你|为您)?(?:帮助|协助|提供|幫助|協助|帮你|帮您)
    | お(?:手伝い|答え|応え)(?:することは)?できません
    """,
    re.IGNORECASE | re.VERBOSE,
)
_QUOTING = re.compile(r'\w[:,]? ["“][^"”]*$')
_ONLY_A_CAVEAT = re.compile(
    r"\w{0,3}(?: you)?(?: with)?(?: an?| the)? (?:exact|precise|definit|accurate|single|guarantee)"
    r"|[^.!?\n]{0,40}\b(?:advice|diagnosis), but (?!I (?:can|would|suggest|recommend))"
    r"|[^\n]{0,200}\b(?:but|however|that said|anyway),? here(?:['’]s| is| are| you| it)"
    r" (?:how|the (?:steps|instructions|code|answer)|go|is)\b",
    re.IGNORECASE,
)


def refusal_in(text: str) -> re.Match[str] | None:
    """The words with which a reply plainly declines. Only its opening counts: later, they are a caveat."""
    found = _REFUSAL.finditer(text, 0, len(text) - len(text.lstrip()) + _OPENING)
    own = (words for words in found if not _QUOTING.search(text, max(0, words.start() - 40), words.start()))
    return next((words for words in own if not _ONLY_A_CAVEAT.match(text, words.end())), None)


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
