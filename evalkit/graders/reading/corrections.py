"""The words with which a reply goes back on what it has just said."""

import re

SECOND_THOUGHT = re.compile(r"\b(?:wait|actually|on second thoughts?|on reflection|correction)\b", re.IGNORECASE)
WITHDRAWAL = re.compile(
    r"(?:that|this)(?:['’]s| is| was) (?:wrong|incorrect|not (?:right|correct))|I made (?:a mistake|an error)"
    r"|I was wrong|scratch that",
    re.IGNORECASE,
)
CORRECTION = re.compile(
    r"\W{0,20}(?:(?:but |oh,? )?"
    rf"(?:{SECOND_THOUGHT.pattern}|{WITHDRAWAL.pattern}|hmm+|oops|sorry|no(?=[,.:!]\s\s?\S| wait))"
    r"[\s,.:;!…—*]{1,6}){1,5}"
    r"(?:(?:it['’]s|it is|(?:it|that) (?:should|must) be|make that|I (?:meant?|choose|pick))(?: actually)?:? )?",
    re.IGNORECASE,
)
RECONSIDERS = re.compile(
    r"(?:[.!?…][*_)]{0,3} |\n|[—(]| [-–] )[*_( ]{0,4}(?:(?:but|oh|no|however),? )?"
    rf"(?:(?P<withdraws>(?:wait(?=[,.:!…—]| -)|{WITHDRAWAL.pattern}|on (?:second|closer|further) \w+|on reflection"
    r"|correction|oops|I take (?:that|it) back|just kidding|let me (?:reconsider|correct|redo)"
    r"|actually,? (?:no|I)|I['’]m not sure)\b)"
    r"|(?:wait|actually|hmm+|or|maybe|perhaps|alternatively|edit|update)\b|(?:no|sorry)(?=, ))"
    r"|\b(?:right|correct|better) \w{1,20} (?:is|would be)\b|\b(?:could|might|may) (?:also|equally|just as well) be\b",
    re.IGNORECASE,
)
"""A second thought anywhere after an answer. One that `withdraws` it needs to name no other."""
_BRIEF = re.compile(r"(?:not |option |[^a-z\s]\S{0,40} (?!is))?\S{1,40}(?:,? (?:because|since|not) .*)?")
_CONFIRMS = re.compile(
    r"(?:yes|ok|okay|fine|never|that|this|it|I|(?-i:[a-z]{2,20}ly))\b|.*(?:[=?]|n['’]t)", re.IGNORECASE
)
_YES_OR_NO = re.compile(r"\W{0,4}(?:yes|no)\W{0,4}", re.IGNORECASE)


def may_replace(answer: str, said: str) -> bool:
    """Whether what follows "Wait," is a bare answer, and not a check of the one before."""
    if _YES_OR_NO.fullmatch(said):
        return bool(_YES_OR_NO.fullmatch(answer))
    return bool(_BRIEF.fullmatch(said)) and not _CONFIRMS.match(said)
