"""The numbers in a reply's sentences, and the best guess where nothing sets one apart."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from evalkit.graders.reading import layout
from evalkit.graders.reading.beside import is_bare, is_plain
from evalkit.graders.reading.corrections import RECONSIDERS
from evalkit.graders.reading.filler import (
    CONCLUDES,
    NEGATION,
    gives_no_answer,
    is_english,
    may_use_a_decimal_comma,
    only_asserts,
    words_in,
)
from evalkit.graders.reading.layout import NEAR
from evalkit.graders.reading.numerals import DecimalMark, Numeral, numerals, numerals_in_words
from evalkit.graders.reading.plain import trimmed
from evalkit.graders.reading.quantity import Quantity, affirmed_numbers, last_number, same_amount
from evalkit.graders.reading.refusals import refusal_in
from evalkit.graders.reading.thinking import Span

_LONGEST_SENTENCE = 300
_LINES_FROM_THE_END = 4
_RESULT = re.compile(r"(?:[=≈]|\\approx)(?:[ $*{]|\\[a-z(\[$]{1,7}){0,6}$")
_BOLD = re.compile(r"(?:(?<!\S)\*\*|\\(?:mathbf|textbf)\{)$")
_SUPPOSES = re.compile(r"\b(?:if|unless|whether|suppose|assuming|might|may|could)\b|\?", re.IGNORECASE)


class Sentences:
    """The `question` tells which numbers the reply was given."""

    def __init__(self, text: str, mark: DecimalMark, question: str) -> None:
        self.text, self._question = text, question
        self.mark: DecimalMark = mark

    @cached_property
    def lines(self) -> list[Span]:
        return layout.lines_of(self.text)

    @cached_property
    def _given(self) -> list[Numeral]:
        return list(numerals(self._question, self.mark))

    @cached_property
    def closing(self) -> Span:
        """The last sentence that has a number."""
        for line in reversed(self.lines[-_LINES_FROM_THE_END:]):
            for start, end in reversed(layout.sentences_of(self.text, *line)):
                if any(map(str.isdigit, self.text[start:end])):
                    return start, end
        return trimmed(self.text)

    def numbers(self, start: int, end: int | None = None) -> list[Numeral]:
        piece = self.text[start : start + NEAR if end is None else min(end, start + NEAR)]
        return [numeral.moved(start) for numeral in affirmed_numbers(piece, self.mark)]

    def is_given(self, numeral: Numeral) -> bool:
        return any(numeral.value == given.value for given in self._given)

    def is_bold(self, numeral: Numeral) -> bool:
        start = numeral.span[0]
        return bool(_BOLD.search(self.text, max(0, start - 9), start)) and not layout.numbers_a_list(self.text, start)

    def is_result(self, numeral: Numeral) -> bool:
        return bool(_RESULT.search(self.text, max(0, numeral.span[0] - 30), numeral.span[0]))

    def plain_sentence(self, numeral: Numeral) -> Span | None:
        """Its sentence, if that gives the number and no more."""
        sentences = layout.sentences_of(self.text, 0, NEAR)
        own = next((span for span in sentences if span[0] <= numeral.span[0] and numeral.end <= span[1]), None)
        return own if own and is_plain(self.text, own, numeral) else None

    def is_asserted(self, sentence: Span) -> bool:
        return not (NEGATION.search(self.text, *sentence) or _SUPPOSES.search(self.text, *sentence))

    def best_guess(self) -> Quantity:
        """The one number in bold, or else the last."""
        text, found = self.text, last_number(self.text, self.mark)
        if found.span is None:
            return without_a_number(found, layout.both_ends(text))
        if found.total and not words_in(text[: found.span[0]] + text[found.span[1] :]):
            return replace(found, source="whole")
        every = [*self.numbers(0), *self.numbers(max(NEAR, len(text) - NEAR))]
        bold = self._in_bold(every)
        if bold and bold not in found.forms and (found.forms or bold.span[1] <= found.span[0]):
            found = Quantity((bold,), bold.span)
        if found.forms and self._is_conclusion(found, every):
            return replace(found, source="closing")
        return found.doubted(layout.FROM_PROSE, [*every, *numerals_in_words(text[-NEAR:])], shaky=True)

    def _in_bold(self, every: list[Numeral]) -> Numeral | None:
        """In the last sentence, or anywhere if that draws no conclusion."""
        bold = list(filter(self.is_bold, every))
        closing = [one for one in bold if one.span[0] >= self.closing[0]]
        bold = closing if closing or CONCLUDES.match(self.text, self.closing[0]) else bold
        return bold[-1] if bold and not others_than(bold[-1:], bold) else None

    def _is_conclusion(self, found: Quantity, every: list[Numeral]) -> bool:
        """A last sentence that is no more than the number, or that says again what the working came to."""
        text, numeral, (start, end) = self.text, found.forms[0], self.closing
        if any(form.span[0] < start for form in found.forms) or end - start > _LONGEST_SENTENCE:
            return False
        if not self.is_asserted(self.closing) or RECONSIDERS.search(text, max(0, start - 2)):
            return False
        before = [one for one in every if one.span[0] < start]
        if others_than(found.forms, filter(self.is_bold, before[:1])):
            return False
        concludes = CONCLUDES.match(text, start) or self.is_bold(numeral)
        alone = not words_in(text[:start][-NEAR:] + text[end : end + NEAR])
        if is_plain(text, self.closing, *found.forms) and (alone or concludes):
            return True
        if alone and self._is_the_only_news(numeral):
            return True
        beside = others_than(found.forms, every[len(before) :])
        if not before or (beside and not (self.is_bold(numeral) and all(map(self.is_given, beside)))):
            return False
        restates = self.is_result(before[-1]) and same_amount(before[-1], numeral)
        return restates and bool(concludes or is_bare(text, self.closing, numeral))

    def _is_the_only_news(self, numeral: Numeral) -> bool:
        """As in "Returns take 30 days.", where the question did not give the 30."""
        said = self.text[slice(*self.closing)]
        sole = len([*numerals(said, self.mark), *numerals_in_words(said)]) == 1 and not numeral.minor
        english = is_english(said) or (is_english(self._question) and not may_use_a_decimal_comma(said))
        return sole and english and only_asserts(said) and not self.is_given(numeral)


def others_than(forms: Iterable[Numeral], numbers: Iterable[Numeral]) -> list[Numeral]:
    forms = tuple(forms)
    return [one for one in numbers if not any(same_amount(one, form) for form in forms)]


def without_a_number(found: Quantity, said: str) -> Quantity:
    """Words may be a number in another language, unless they plainly give no answer."""
    if gives_no_answer(said) or refusal_in(said) or not words_in(said):
        return found
    return replace(found, anything=True, doubt=layout.NOT_UNDERSTOOD)
