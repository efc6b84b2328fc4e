"""A few known answers, such as labels or options, and what a reply is taken to pick among them."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from evalkit.graders.reading.filler import gives_no_answer, is_filler, is_foreign, words_in
from evalkit.graders.reading.layout import RIVALS, Source, both_ends
from evalkit.graders.reading.naming import Mention, affirmed, distinct
from evalkit.graders.reading.plain import bare_words
from evalkit.graders.reading.refusals import refusal_in

_ALIKE = 0.75
_LONGEST_NAME = 100
_SHORTEST_ABBREVIATION = 3


class KnownAnswers(ABC):
    """The answers that a reply may give, and how it names them."""

    wordings: Mapping[str, str]
    """The words for each answer."""

    @abstractmethod
    def alone(self, text: str) -> list[Mention]:
        """The answer that a text is, whole."""

    @abstractmethod
    def mentions(self, text: str) -> list[Mention]:
        """Every place that names one, in order, even to rule it out."""

    @abstractmethod
    def hinted(self, text: str) -> set[str]:
        """All that a generous reader might find named."""

    def named(self, text: str) -> list[Mention]:
        """The mentions that count in a sentence."""
        return affirmed(text, self.mentions(text))

    def guess(self, text: str) -> list[Mention]:
        """What prose comes down to. More than one is a hedge."""
        return distinct(self.named(text))

    def plausible(self, text: str) -> set[str]:
        """What prose could be taken to mean: all that it names, and the last one left if it may rule those out."""
        text = both_ends(text)
        hinted = self.hinted(text)
        if not hinted:
            return self._paraphrased(text)
        left = self.wordings.keys() - hinted
        return hinted | left if len(left) == 1 or is_foreign(text) else hinted

    def _paraphrased(self, text: str) -> set[str]:
        """A bare word or two are just another answer, unless they are close to one. Yes and no have many synonyms."""
        words = words_in(text)
        if gives_no_answer(text) or refusal_in(text) or (not words and text.isascii()):
            return set()
        yes_or_no = {"yes", "true"} & {wording.lower() for wording in self.wordings.values()}
        if len(words) > 2 or any(is_filler(word) for word in words if len(word) > 1) or yes_or_no or not text.isascii():
            return set(self.wordings)
        return {answer for answer, wording in self.wordings.items() if _resembles(text, wording)}


def _resembles(one: str, other: str) -> bool:
    one, other = bare_words(one[:_LONGEST_NAME]), bare_words(other[:_LONGEST_NAME])
    shortened = len(one) >= _SHORTEST_ABBREVIATION and other.startswith(one)
    return shortened or bool({*one.split()} & {*other.split()}) or SequenceMatcher(None, one, other).ratio() >= _ALIKE


@dataclass(frozen=True)
class Picked:
    """What was read. `rivals` are what else could be meant, with None for no answer at all, and `doubt` says why."""

    named: tuple[Mention, ...]
    source: Source
    rivals: frozenset[str | None] = frozenset()
    doubt: str = ""
    hedged: bool = False
    """They are offered as alternatives."""
    empty: bool = False
    """It is an empty list, which is an answer where finding nothing is not."""

    @property
    def values(self) -> list[str]:
        return [mention.value for mention in self.named]

    @property
    def end(self) -> int:
        return max((mention.span[1] for mention in self.named), default=0)

    def doubted(self, why: str, rivals: Iterable[str | None]) -> "Picked":
        rivals = frozenset(rivals)
        return replace(self, rivals=self.rivals | rivals, doubt=self.doubt or why) if rivals else self

    def against(self, others: Iterable["Picked"]) -> "Picked":
        """Beside other answers that the reply gives as plainly."""
        differing = (other for other in others if {*other.values} != {*self.values})
        return self.doubted(RIVALS, (value for other in differing for value in other.values))
