"""The reply names exactly one of the allowed labels."""

import re
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Self

from evalkit.errors import EvalkitError
from evalkit.graders.builtin import TextGrader, reading
from evalkit.graders.expected import BadCase, accepted_texts, listed, shown
from evalkit.graders.reading.corrections import SECOND_THOUGHT
from evalkit.graders.reading.naming import Mention, Names, affirmed, distinct, in_doubt, names_of, stated_names
from evalkit.graders.reading.plain import fold, peelings
from evalkit.graders.versions import READING, SCREENING
from evalkit.types import Case, Grade, Reply, as_text
from evalkit.wording import listing

_FIELD = re.compile(
    r"""(?:^[ \t#*_-]{0,9}(?:(?:final|overall|predicted) )?|")"""
    r"(?:label|category|class|classification|sentiment|intent|topic|team|department|priority|verdict|decision)"
    r"""[*_"]{0,3} ?:(?:\*\*(?=\s))?\s{0,9}("[^"\n]{1,200}"(?=\s{0,9}[,}])|.{1,200}$)""",
    re.IGNORECASE | re.MULTILINE,
)
_RECONSIDERS = re.compile(
    rf"(?:[.!?] |\n)[*_( ]{{0,4}}(?:(?:but|hmm|no),? )?"
    rf"(?:{SECOND_THOUGHT.pattern}|(?:or|maybe|perhaps|alternatively)\b)"
    r"|\b(?:right|correct|better) \w{1,20} (?:is|would be)\b",
    re.IGNORECASE,
)
# Some common labels are also everyday words: "no doubt", "on the other hand", "taking into account".
_EVERYDAY_NO = re.compile(
    r"no (?!(?:because|since|as|or|and|but|i|it|its|he|she|they|we|you|the|this|that|there|is|was|for|to|in|if|given"
    r"|based|here|would|not|yes)\b)[a-z]|no-\w",
    re.IGNORECASE,
)
_EVERYDAY_OTHER = re.compile(
    r"(?:(?<=\bthe )|(?<=\bany )|(?<=\bno )|(?<=\bsome )|(?<=\bin ))"
    r"other (?!category|label|class|team|queue|bucket)[a-z]"
    r"|other than\b|(?<=\beach )other",
    re.IGNORECASE,
)


@dataclass(repr=False)
class Label(TextGrader):
    """The reply names exactly one of the allowed labels, and it is the expected one.

    Args:
        labels: The allowed labels. By default, the expected values of the whole set.
        name: What to call this grader in results.

    Example:
        >>> grader = ek.graders.Label(["urgent", "not urgent"])
        >>> grader(ek.Reply("This is not urgent."), ek.Case("1", "Typo on page 2", "not urgent")).answer
        'not urgent'
    """

    kind = "label"
    version = 1 + SCREENING + READING
    labels: Sequence[str] | None = None
    _: KW_ONLY
    name: str = kind

    def _check_options(self) -> None:
        if self.labels is not None and not (self.labels and all(label.strip() for label in self.labels)):
            raise EvalkitError("The label grader's labels can't be blank. List them, or leave the option out.")

    def for_cases(self, cases: Sequence[Case]) -> Self:
        if self.labels is not None:
            return self
        spellings = sorted({label for case in cases for label in _labels_in(case)})
        labels = sorted({fold(label): label for label in spellings}.values(), key=fold)
        return replace(self, labels=labels) if labels else self

    def _names(self, case: Case) -> Names:
        return names_of(tuple(self.labels or _labels_in(case)))

    def wanted(self, case: Case) -> list[str]:
        answers, allowed = accepted_texts(case), self._names(case).by_fold
        for answer in answers:
            if fold(answer) not in allowed:
                fix = f"Correct it, or add it to the labels: {listing(allowed.values(), quote=True)}."
                raise BadCase("expects something that is not an allowed label", fix, answer)
        return [allowed[fold(answer)] for answer in answers]

    def _read(self, text: str, reply: Reply, case: Case) -> Grade:
        wanted, names = self.wanted(case), self._names(case)
        if whole := _alone(text, names):
            named, plainly = whole, True
        elif (stated := _stated(text, names)) is not None:
            named, plainly = stated, True
        else:
            named, plainly = distinct(_mentions(text, names)), False
        if len(named) == 1:
            label, passed = named[0].value, named[0].value in wanted
            reason = f"Read {shown([label])}" + (", as expected." if passed else f"; expected {shown(wanted)}.")
            detail = reading(span=named[0].span, stricter=passed and plainly, looser=passed, firm=True)
            return Grade(passed, answer=label, reason=reason, detail=detail)
        if named:
            reason = f"The reply names {listing((m.value for m in named), quote=True)} without settling on one."
            looser = not plainly and named[0].value in wanted and not in_doubt(text, named)
        else:
            reason, looser = f"The reply gives none of the labels; expected {shown(wanted)}.", False
        return Grade(False, cause="no_answer", reason=reason, detail=reading(looser=looser))


def _labels_in(case: Case) -> list[str]:
    """The labels that a case shows to exist: what it expects, and its choices where that is among them."""
    expected = [as_text(answer).strip() for answer in listed(case.expected)]
    choices = [choice.strip() for choice in case.choices or () if choice.strip()]
    return [*expected, *choices] if {*map(fold, expected)} & {*map(fold, choices)} else expected


def _alone(text: str, names: Names) -> list[Mention]:
    found = ((names.by_fold.get(fold(text[start:end])), (start, end)) for start, end in peelings(text))
    return [Mention(label, span) for label, span in found if label][:1]


def _stated(text: str, names: Names) -> list[Mention] | None:
    stated = stated_names(text, names.find, lambda said: _alone(said, names) or _mentions(said, names))
    return _in_fields(text, names) if stated is None else stated


def _in_fields(text: str, names: Names) -> list[Mention] | None:
    """The labels that fill a line such as "Category: billing", unless the reply then has second thoughts."""
    filled = [label.moved(field.start(1)) for field in _FIELD.finditer(text) for label in _alone(field[1], names)]
    if not filled or _RECONSIDERS.search(text, filled[-1].span[1]):
        return None
    return distinct(filled)


def _mentions(text: str, names: Names) -> list[Mention]:
    found = (
        mention
        for mention in names.find(text)
        if not (
            (mention.value.lower() == "no" and _EVERYDAY_NO.match(text, mention.span[0]))
            or (mention.value.lower() == "other" and _EVERYDAY_OTHER.match(text, mention.span[0]))
            or (mention.value.lower() == "account" and text.endswith(" into ", 0, mention.span[0]))
        )
    )
    return affirmed(text, found)
