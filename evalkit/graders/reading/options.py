"""The options of a multiple-choice case, and the places where a reply names one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from string import ascii_uppercase

from evalkit.graders.reading.naming import Mention, names_of
from evalkit.graders.reading.plain import caseless, fold, peelings
from evalkit.placeholders import option_letter
from evalkit.types import Case, as_text

_MARKS = (
    re.compile(r"^[ \t*-]{0,6}[(\[]?([A-Za-z])[).:\]]\**[ \t]+", re.MULTILINE),
    re.compile(r"(?<!\w)\(([A-Za-z])\)\s*"),
    re.compile(r"(?<!\S)([A-Za-z]) ?[).:][ \t]+"),
)
_WORD = re.compile(r"[^\W_]+")
_BULLETS = re.compile(r"^(?:Options|Choices):[ \t]*\r?\n((?:[-*•] .+\n?)+)", re.MULTILINE | re.IGNORECASE)
_CUE = r"(?i:option|choice|letter|letra|lettre|opción|opção|alternativa)"
_ALONE = re.compile(rf"(?:{_CUE} )?[(\[（]?\**([A-Za-zＡ-Ｚ])\**[)\]）]?[.:。]?")
_LETTER = re.compile(
    rf"""
      (?<![A-Za-z\d])[(\[（][*$]{{0,2}}(?P<bracketed>[A-Za-z])[*$]{{0,2}}[)\]）]
    | \b{_CUE}s?[ ][*_"]{{0,2}}(?P<cued>[A-Z]|[b-z])(?![\w'’])
    | (?:(?<=\b[a-z][ ]or[ ])|(?<=\b[a-z][ ]and[ ])|(?<=\b[a-z],[ ])|(?<=\b[a-z]/))(?P<listed>[a-z])(?!\S*\w|[ ]\w)
    | (?<![A-Za-z\d°'’.\\-])(?P<bare>[A-Z])(?![A-Za-z\d'’°+#]|[.-][A-Za-z\d])
    """,
    re.VERBOSE,
)
_LEADS_TO_LETTER = re.compile(
    r"(?:^|[\n:,.;/&=>({\[]|(?-i:\b[A-Z]) "
    r"|[^\x00-\u2e7f]|\b(?:is|be|it['’]s|choose|chose|pick|select|with|for|say|guess|so|thus|hence|therefore"
    r"|n?or|and|not|either|both|between|maybe|perhaps|probably|possibly|definitely|leaves"
    r"|think|believe|answer|like|likely|only|prefer|but|though|although|ist|es|est|la|oder|ou))"
    r"""[ \t*_$"'“`-]{0,5}$""",
    re.IGNORECASE,
)
_RUNS_ON = re.compile(r" (?!(?:is|was|or|and|because|since|as|but|seems|would be|fits|oder|ou|[B-Z])\b)[\w$]")
_NUMBER_GOES_ON = re.compile(r"(?<=\d)(?:[/^]\S| ?(?:\\sqrt|\\pi|[√π])| (?:hundred|thousand|[mb]illion)\b)")
_NUMBER_BEGAN = re.compile(r"(?:\\sqrt\{|√|frac\{|\}\{|\^\{?)\d$")
_OPENING = re.compile(
    rf"""(?:[\s*_$`"'“#{{]|\\[(\[]|\\[a-z]{{2,6}}\{{){{0,12}}(?:{_CUE} )?"""
    r"(?P<whole>[(\[（]?\**(?P<letter>[A-Za-z])(?:\**[)\]）])?)(?![A-Za-z\d'’+#]|[.-][A-Za-z\d])"
)


@dataclass(frozen=True)
class Options:
    """The text of each option by its letter. Empty where the case does not show them."""

    texts: dict[str, str]

    def allows(self, letter: str) -> bool:
        return letter in self.texts or not self.texts

    @cached_property
    def _by_text(self) -> dict[str, str]:
        """Options that differ only in case, such as Aa and AA, can be told apart only as typed."""
        folded = [(fold(text), text, letter) for letter, text in reversed(self.texts.items()) if text]
        return {
            key: letter
            for key, text, letter in folded
            if all(key != twin or text == other for twin, other, _ in folded)
        }

    def alone(self, text: str) -> Mention | None:
        """The option that a text is, whole: its letter or its wording."""
        as_typed = {wording: letter for letter, wording in reversed(self.texts.items())}
        for start, end in peelings(text):
            piece = text[start:end]
            if (lone := _ALONE.fullmatch(piece)) and self.allows(letter := _upper(lone[1])):
                return Mention(letter, (start, end))
            if worded := as_typed.get(piece) or self._by_text.get(fold(piece)):
                return Mention(worded, (start, end))
        return None

    def opening(self, text: str) -> Mention | None:
        """The letter that a text starts with, unless it is the word "a" or "I" or starts an option's wording."""
        match = _OPENING.match(text)
        if match is None:
            return None
        letter, (start, end) = match["letter"], match.span("whole")
        worded = next(self.worded(text[start : start + 500]), None)
        if worded and worded.span[0] == 0 and worded.span[1] > end - start:
            return None
        if match["whole"] == letter and letter in "aAiI" and self._is_a_word(text, letter.upper(), end):
            return None
        return Mention(letter.upper(), (start, end))

    def worded(self, text: str) -> Iterator[Mention]:
        """Where the wording of an option appears. The 3 of "3/4" or "√3" is not the option 3."""
        # Building the pattern is slow, and most replies hold few of the wordings or none.
        folded = caseless(text)
        held = (letter for key, letter in self._by_text.items() if all(word in folded for word in _WORD.findall(key)))
        letters = {self.texts[letter]: letter for letter in held}
        for wording, (start, end) in names_of(tuple(letters)).find(text):
            if not (_NUMBER_GOES_ON.match(text, end) or _NUMBER_BEGAN.search(text, max(0, start - 6), start + 1)):
                yield Mention(letters[wording], (start, end))

    def mentions(self, text: str) -> tuple[list[Mention], list[Mention]]:
        """Letters and wordings. A letter inside a wording, as in "Vitamin C", is part of it."""
        worded = list(self.worded(text))
        inside = {
            place for mention in worded if mention.span[1] - mention.span[0] > 1 for place in range(*mention.span)
        }
        letters = [mention for mention in self._letters(text) if mention.span[0] not in inside]
        taken = {place for mention in letters for place in range(*mention.span)}
        return letters, [mention for mention in worded if mention.span[0] not in taken]

    def _letters(self, text: str) -> Iterator[Mention]:
        for match in _LETTER.finditer(text):
            start, end = match.span()
            letter = (match["bracketed"] or match["cued"] or match["listed"] or match["bare"]).upper()
            if match["bare"] and (
                not _LEADS_TO_LETTER.search(text, max(0, start - 16), start)
                or (letter in "AI" and self._is_a_word(text, letter, end))
            ):
                continue
            if self.allows(letter) or text.endswith("or ", 0, start):
                yield Mention(letter, (start, end))

    def _is_a_word(self, text: str, letter: str, end: int) -> bool:
        own = self.texts.get(letter)
        if own and text[end + 1 : end + 1 + len(own)].casefold() == own.casefold():
            return False
        return bool(_RUNS_ON.match(text, end)) or (letter == "I" and text.startswith((" was", " would"), end))


def options_of(case: Case) -> Options:
    """From `choices`, from columns headed A, B and so on, or from the last lettered list in the input."""
    texts = case.choices or _from_columns(case) or _from_input(case.input_text)
    lettered = {option_letter(position): as_text(text).strip() for position, text in enumerate(texts)}
    own_marks = {letter: re.match(rf"\(?{letter}[).:] +(?=\S)", text) for letter, text in lettered.items()}
    if all(own_marks.values()):
        return Options({letter: lettered[letter][mark.end() :] for letter, mark in own_marks.items() if mark})
    return Options(lettered)


def _from_columns(case: Case) -> list[str]:
    if "A" not in case.fields or "B" not in case.fields:
        return []
    return list(takewhile(bool, (as_text(case.fields.get(letter)) for letter in ascii_uppercase)))


def _from_input(text: str) -> list[str]:
    for pattern in _MARKS:
        run: list[re.Match[str]] = []
        last_list: list[re.Match[str]] = []
        for mark in pattern.finditer(text):
            if mark[1] in "Aa":
                run = [mark]
            elif run and ord(mark[1]) == ord(run[-1][1]) + 1:
                run.append(mark)
                last_list = run
        if last_list:
            ends = [*(mark.start() for mark in last_list[1:]), len(text)]
            wordings = (text[mark.end() : end] for mark, end in zip(last_list, ends, strict=True))
            return [wording.partition("\n")[0].strip().rstrip(",;") for wording in wordings]
    lists = _BULLETS.findall(text)
    return [line[2:] for line in lists[-1].splitlines()] if lists else []


def _upper(letter: str) -> str:
    return chr(ord(letter) - ord("Ａ") + ord("A")) if letter >= "Ａ" else letter.upper()
