"""How a reply names the options of a multiple-choice case."""

import re

from evalkit.graders.reading.known import KnownAnswers
from evalkit.graders.reading.naming import Mention, affirmed, distinct
from evalkit.graders.reading.options import Options

_RIGHT_BESIDE = re.compile(r"""[\s*_$"'“().:,/–—-]{0,8}(?:(?:or|and|maybe|perhaps) ){0,2}""")
_STOPS = re.compile(r"""[*_$"'”]{0,3}(?:[.,;)\r\n]|$)""")
_TICKED = re.compile(
    r"^[ \t*#-]{0,6}(?:Option )?\(?([A-Z])[).:].{0,200}?"
    r"(?:[:(–—-][ *]{0,4}(?:[Cc]orrect|True)[*)]{0,3}(?:[.!\r]|$)|[✓✔✅])",
    re.MULTILINE,
)
_ANY_LETTER = re.compile(r"(?<![A-Za-z\d'’])(?!I |(?<![^.!?] )A [a-z]{3})[A-Z](?![A-Za-z\d'’])")
_RUN_TOGETHER = re.compile(r"(?<![A-Za-z\d])[A-Z]{2,10}(?![A-Za-z\d])(?! [a-z])")


class Letters(KnownAnswers):
    def __init__(self, options: Options) -> None:
        self._options = options
        self.wordings = options.texts

    def alone(self, text: str) -> list[Mention]:
        return [whole] if (whole := self._options.alone(text)) else []

    def mentions(self, text: str) -> list[Mention]:
        letters, worded = self._letters_and_wordings(text)
        return sorted([*letters, *worded], key=lambda mention: mention.span)

    def named(self, text: str) -> list[Mention]:
        """Where a letter is given, an option's wording counts only right beside one; elsewhere it is explanation."""
        letters, worded = self._letters_and_wordings(text)
        lettered = {mention.span for mention in letters}
        named: list[Mention] = []
        for mention in affirmed(text, sorted([*letters, *worded], key=lambda mention: mention.span)):
            after_letter = named and named[0].span in lettered and mention.span not in lettered
            if not after_letter or (
                _RIGHT_BESIDE.fullmatch(text, named[-1].span[1], mention.span[0])
                and _STOPS.match(text, mention.span[1])
            ):
                named.append(mention)
        return named

    def guess(self, text: str) -> list[Mention]:
        ticked = [Mention(line[1], line.span(1)) for line in _TICKED.finditer(text)]
        return distinct(ticked or self.named(text))

    def hinted(self, text: str) -> set[str]:
        return {one.value for one in self.mentions(text) if self._options.allows(one.value)} | {
            *filter(self._options.allows, _ANY_LETTER.findall(text))
        }

    def plausible(self, text: str) -> set[str]:
        """A bare number may be an option's place in the list, unless the options are numbers themselves."""
        places = {str(place): letter for place, letter in enumerate(self.wordings, 1)}
        numeric = any(map(str.isdigit, "".join(self.wordings.values())))
        letter = None if numeric else places.get(text.strip(" \n*().:"))
        return {letter} if letter else super().plausible(text)

    def _letters_and_wordings(self, text: str) -> tuple[list[Mention], list[Mention]]:
        letters, worded = self._options.mentions(text)
        if opening := self._options.opening(text):
            letters = [opening, *(mention for mention in letters if mention.span[0] >= opening.span[1])]
            worded = [mention for mention in worded if mention.span[0] >= opening.span[1]]
        taken = {mention.span[0] for mention in worded}
        for run in _RUN_TOGETHER.finditer(text):
            if [*run[0]] == sorted({*run[0]}) and {*run[0]} <= self.wordings.keys() and run.start() not in taken:
                letters += [Mention(letter, (at, at + 1)) for at, letter in enumerate(run[0], run.start())]
        return letters, worded
