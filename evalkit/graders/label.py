"""The reply gives the expected one of the allowed labels."""

import re
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

from evalkit.errors import EvalkitError
from evalkit.graders.expected import BadCase, accepted_texts, expects_nothing, listed, no_expected, parts_of, shown
from evalkit.graders.pick_grader import PickGrader
from evalkit.graders.reading.known import KnownAnswers
from evalkit.graders.reading.naming import Mention, names_of
from evalkit.graders.reading.plain import fold, peelings
from evalkit.graders.versions import READING, SCREENING
from evalkit.types import Case, as_text
from evalkit.wording import listing

# As in "no doubt" and "no fee".
_NO_AS_DETERMINER = re.compile(
    r"no (?!(?:because|since|as|or|and|but|i|it|its|he|she|they|we|you|the|this|that|there|is|was|for|to|in|if|given"
    r"|based|here|would|not|yes)\b)[a-z]|no-\w",
    re.IGNORECASE,
)
_SHORTEST_STEM = 5


@dataclass(repr=False)
class Label(PickGrader):
    """The reply gives one of the allowed labels, and it is the expected one.

    Args:
        labels: The allowed labels. By default, the expected values of the whole set.
        all_of: A case expects several labels, as in "billing, shipping", and the reply must give just those.
        reader: A model that is asked what an unsure reply answered.
        name: What to call this grader in results.

    Example:
        >>> grader = ek.graders.Label(["urgent", "not urgent"])
        >>> grader(ek.Reply("This is not urgent."), ek.Case("1", "Typo on page 2", "not urgent")).answer
        'not urgent'
    """

    kind = "label"
    _noun = "label"
    version = 1 + SCREENING + READING
    labels: Sequence[str] | None = None
    _: KW_ONLY
    all_of: bool = False
    reader: Any = None
    name: str = kind

    def _check_options(self) -> None:
        super()._check_options()
        if self.labels is not None and not (self.labels and all(label.strip() for label in self.labels)):
            raise EvalkitError("The label grader's labels can't be blank. List them, or leave the option out.")

    def for_cases(self, cases: Sequence[Case]) -> Self:
        if self.labels is not None:
            return self
        spellings = sorted({label for case in cases for label in self._labels_in(case)})
        labels = sorted({fold(label): label for label in spellings}.values(), key=fold)
        return replace(self, labels=labels) if labels else self

    def _labels_in(self, case: Case) -> list[str]:
        """The labels that a case shows to exist: what it expects, and its choices where that is among them."""
        choices = [choice.strip() for choice in case.choices or () if choice.strip()]
        expected = self._expected(case, choices)
        return [*expected, *choices] if {*map(fold, expected)} & {*map(fold, choices)} else expected

    def _expected(self, case: Case, labels: Sequence[str]) -> list[str]:
        if self.all_of:
            return parts_of(case, lambda cell: fold(cell) in map(fold, labels))
        return [as_text(answer).strip() for answer in listed(case.expected)]

    def _answers(self, case: Case) -> "Labels":
        return Labels(self.labels or self._labels_in(case))

    def _shown(self, answer: str, case: Case) -> str:
        return shown([answer])

    def wanted(self, case: Case) -> list[str]:
        allowed = self._answers(case).by_fold
        answers = self._expected(case, [*allowed.values()]) if self.all_of else accepted_texts(case)
        if not answers and not expects_nothing(case):
            raise no_expected(case)
        for answer in answers:
            if fold(answer) not in allowed:
                fix = f"Correct it, or add it to the labels: {listing(allowed.values(), quote=True)}."
                if not self.all_of and all(fold(part) in allowed for part in parts_of(case, lambda _: False)):
                    fix = "If the reply must give them all, say that the answer has several parts (all_of=True)."
                raise BadCase("expects something that is not an allowed label", fix, answer)
        return list(dict.fromkeys(allowed[fold(answer)] for answer in answers))


class Labels(KnownAnswers):
    def __init__(self, labels: Sequence[str]) -> None:
        self._names = names_of(tuple(labels))
        self.by_fold = self._names.by_fold
        self.wordings = {label: label for label in self.by_fold.values()}

    def alone(self, text: str) -> list[Mention]:
        found = ((self.by_fold.get(fold(text[start:end])), (start, end)) for start, end in peelings(text))
        return [Mention(label, span) for label, span in found if label][:1]

    def mentions(self, text: str) -> list[Mention]:
        found = self._names.find(text)
        return [one for one in found if not (one.value.lower() == "no" and _NO_AS_DETERMINER.match(text, one.span[0]))]

    def hinted(self, text: str) -> set[str]:
        """Also with another ending, as in "negatively"."""
        folded = fold(text)
        stems = {label for key, label in self.by_fold.items() if len(key) > _SHORTEST_STEM and key[:-1] in folded}
        return stems | {mention.value for mention in self._names.find(text)}
