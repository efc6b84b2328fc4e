"""The reply, or its stated answer, is the expected text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from evalkit.graders.builtin import TextGrader, reading
from evalkit.graders.expected import accepted_texts, shown
from evalkit.graders.reading.plain import bare_words, fold, peelings, trimmed, unwrapped
from evalkit.graders.reading.stated import StatedAnswer, stated_answer
from evalkit.graders.reading.thinking import Span
from evalkit.graders.versions import READING, SCREENING
from evalkit.types import Case, Grade, Reply
from evalkit.wording import clip

_LONGEST_SHOWN = 200
_SENTENCES_TRIED = 8
_OR = re.compile(r"\b(?:or|maybe|perhaps|possibly)\b", re.IGNORECASE)
_STILL_OPEN = re.compile(r"\b(?:could|might|may)(?: also)? be\b", re.IGNORECASE)
_REASON = re.compile(r",? (?:because|since)\b|, (?:as|which)\b", re.IGNORECASE)
_SET_OFF = re.compile(r"""(\*\*|["`$])(?:(?!\1).){1,300}\1(?=[,;:}](?! ?(?:\1|and ))| [(—–-])""")


@dataclass(repr=False, kw_only=True)
class Exact(TextGrader):
    """The reply, or its stated answer, is the expected text.

    Case, outer space, a final full stop and any emphasis or quotes around the answer make no difference.

    Args:
        strict: Compare the whole reply as typed.
        name: What to call this grader in results.

    Example:
        >>> ek.graders.Exact()(ek.Reply("The answer is **Bern**."), ek.Case("1", "Capital?", "bern")).passed
        True
    """

    kind = "exact"
    version = 1 + SCREENING + READING
    strict: bool = False
    name: str = kind

    def wanted(self, case: Case) -> list[str]:
        answers = accepted_texts(case)
        # A cell such as [1, 2] may be one answer rather than two.
        return list(dict.fromkeys([*answers, case.expected])) if isinstance(case.expected, str) else answers

    def _read(self, text: str, reply: Reply, case: Case) -> Grade:
        wanted = self.wanted(case)
        matched, span, stated = _find(text, {fold(answer) for answer in wanted})
        as_typed = text in wanted
        passed = as_typed if self.strict else matched
        if self.strict:
            span = (0, len(text))
        answer = text[span[0] : span[1]]
        answer = answer if len(answer) <= _LONGEST_SHOWN else clip(answer, _LONGEST_SHOWN)
        reason = f"Read {shown([answer])}" + (
            ", as expected." if passed else f"; expected {shown(accepted_texts(case))}."
        )
        if matched and not passed:
            reason += " They differ only in case, spacing or wrapping, which strict=True counts."
        looser = matched or _holds(text[span[0] : span[1]], wanted)
        firm = stated and span[1] < len(text.rstrip())
        detail = reading(span=span, stricter=as_typed, looser=looser, firm=firm)
        return Grade(passed, answer=answer, reason=reason, detail=detail)


def _find(text: str, wanted: set[str]) -> tuple[bool, Span, bool]:
    """Whether the answer matches, where it is, and whether it was stated."""
    if span := _matching(text, trimmed(text), wanted):
        return True, span, False
    statement = stated_answer(text, lambda said: _matching_part(StatedAnswer(said, 0), wanted))
    if statement is None:
        return False, unwrapped(text), False
    if span := _matching_part(statement, wanted):
        return True, statement.in_reply(span), True
    start, end = unwrapped(statement.text, (0, statement.sentence_ends()[0]))
    return False, statement.in_reply((start, end - statement.text.endswith(".", start + 1, end))), True


def _matching(text: str, span: Span, wanted: set[str]) -> Span | None:
    *_, innermost = None, *((start, end) for start, end in peelings(text, span) if fold(text[start:end]) in wanted)
    if innermost and innermost[1] - innermost[0] > 1 and text[innermost[1] - 1] == ".":
        return innermost[0], innermost[1] - 1
    return innermost


def _matching_part(statement: StatedAnswer, wanted: set[str]) -> Span | None:
    return next(filter(None, (_matching(statement.text, (0, end), wanted) for end in _endings(statement))), None)


def _endings(statement: StatedAnswer) -> Iterator[int]:
    """Where the answer may stop and its explanation start."""
    text, ends = statement.text, statement.sentence_ends()
    yield len(text)
    yield from (end for end in islice(ends, _SENTENCES_TRIED) if not _is_initial(text, end))
    if (reason := _REASON.search(text, 0, ends[0])) and not _STILL_OPEN.search(text, reason.end(), ends[0]):
        yield reason.start()
    if (set_off := _SET_OFF.match(text)) and not _OR.search(text, set_off.end(), ends[0]):
        yield set_off.end()


def _is_initial(text: str, end: int) -> bool:
    """Whether the full stop is that of "C. S. Lewis" or "St. Louis", so that the answer goes on."""
    return bool(re.fullmatch(r"(?:St|Mt|Dr|Mr|Mrs|Ms)\. .*|[A-Z]\. (?:[A-Z]\. ?)*[A-Z]\w+\.?", text)) and end <= 4


def _holds(answer: str, wanted: list[str]) -> bool:
    """The looser reading: the expected words are in there, whatever the accents, punctuation and articles."""
    words = bare_words(answer)
    for target in filter(None, map(bare_words, wanted)):
        if target.replace(" ", "") == words.replace(" ", "") or (
            f" {target} " in f" {words} " and not _OR.search(answer)
        ):
            return True
    return False
