"""The reply has the required phrases and none of the forbidden ones."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

import regex

from evalkit.errors import EvalkitError
from evalkit.graders.builtin import TextGrader, reading
from evalkit.graders.expected import BadCase, accepted_texts, listed, shown, unknown_columns
from evalkit.graders.reading.naming import phrase_pattern
from evalkit.graders.reading.plain import bare_words
from evalkit.graders.reading.thinking import Span
from evalkit.graders.versions import READING, SCREENING
from evalkit.placeholders import PLACEHOLDER, fill, placeholder_names
from evalkit.types import Case, Grade, Reply, as_text


@dataclass(frozen=True)
class _Check:
    part: str
    phrases: list[str]
    """Any one of them counts as found."""
    forbidden: bool = False


@dataclass(repr=False)
class Contains(TextGrader):
    """The reply has every required phrase and no forbidden one.

    A phrase can be a `{{ column }}`, whose cell holds one phrase or a list. With no phrases at all, the reply must
    contain one of the expected answers.

    Args:
        required: Phrases that must all appear.
        forbidden: Phrases that must not appear.
        case_sensitive: Tell capitals from small letters.
        whole_words: Do not find "art" in "start".
        name: What to call this grader in results.

    Example:
        >>> grader = ek.graders.Contains(["refund"], forbidden=["guarantee"])
        >>> grader(ek.Reply("We guarantee a refund."), ek.Case("1", "My lamp broke.")).reason
        "The reply says 'guarantee', which is forbidden."
    """

    kind = "contains"
    version = 1 + SCREENING + READING
    required: Sequence[str] | None = None
    _: KW_ONLY
    forbidden: Sequence[str] | None = None
    case_sensitive: bool = False
    whole_words: bool = True
    name: str = kind

    def _check_options(self) -> None:
        if not all(phrase.strip() for phrase in self._templates()):
            raise EvalkitError("The contains grader has a blank phrase, which every reply would contain. Remove it.")

    def _templates(self) -> list[str]:
        return [*(self.required or ()), *(self.forbidden or ())]

    def problems(self, cases: Sequence[Case]) -> list[str]:
        return unknown_columns(self._templates(), cases, where="A phrase") or super().problems(cases)

    def wanted(self, case: Case) -> list[_Check]:
        if not self._templates():
            return [_Check("has the expected answer", accepted_texts(case))]
        checks = [
            _Check(f"{'avoids' if forbidden else 'has'} {template}", [phrase], forbidden)
            for templates, forbidden in ((self.required, False), (self.forbidden, True))
            for template in templates or ()
            for phrase in _phrases(template, case)
        ]
        if not checks:
            raise BadCase("has no phrase to look for", "Fill one in, or remove the case.")
        return checks

    def _read(self, text: str, reply: Reply, case: Case) -> Grade:
        found = [(check, self._find(check.phrases, text)) for check in self.wanted(case)]
        failed = [(check, span) for check, span in found if bool(span) == check.forbidden]
        parts = {check.part: True for check, _ in found} | {check.part: False for check, _ in failed}
        reasons = [
            f"The reply says {shown(check.phrases)}, which is forbidden."
            if check.forbidden
            else f"The reply lacks {shown(check.phrases)}."
            for check, _ in failed
        ]
        span = next((span for _, span in [*failed, *found] if span), None)
        looser = all(not check.forbidden and _loosely_in(check.phrases, text) for check, _ in failed)
        firm = any(check.forbidden for check, _ in failed)
        return Grade(
            not failed,
            score=1 - len(failed) / len(found),
            answer=span and text[span[0] : span[1]],
            reason=" ".join(reasons) or "The reply has every required phrase and no forbidden one.",
            parts=parts if self._templates() else None,
            detail=reading(span=span, stricter=not failed, looser=looser, firm=firm),
        )

    def _find(self, phrases: list[str], text: str) -> Span | None:
        patterns = (phrase_pattern(phrase.strip(), any_gap=False, whole_words=self.whole_words) for phrase in phrases)
        match = regex.search("|".join(patterns), text, regex.V1 | (0 if self.case_sensitive else regex.IGNORECASE))
        return match.span() if match else None


def _phrases(template: str, case: Case) -> list[str]:
    names = placeholder_names(template)
    if names and PLACEHOLDER.fullmatch(template.strip()):
        return [as_text(phrase) for phrase in listed(case.get(names[0]))]
    return list(filter(str.strip, [fill(template, case)]))


def _loosely_in(phrases: list[str], text: str) -> bool:
    words = f" {bare_words(text)} "
    return any(f" {target} " in words for target in map(bare_words, phrases) if target)
