"""Finding withheld text wherever it was quoted: whole or in part, in any case, spacing or punctuation."""

import json
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar
from urllib.parse import quote

from evalkit.schema import WITHHELD
from evalkit.types import as_text

Phrase = tuple[str, ...]
_Value = TypeVar("_Value")

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"
"""Thai, Japanese, Chinese and Korean, where no space need follow a name."""
# A match without the group is skipped: an escaped line break, which would stick to the next word, or the mark itself.
_WORD = re.compile(rf"\\[nrt]|\[withheld[ \d]*\]|([{_UNSPACED}]|(?:[^\W_{_UNSPACED}]|[\u0300-\u036f])+)")
_CLIPPED = re.compile(r"\W{0,3}\w*(?:…|\.\.\.)")
_QUOTE = 4
"""This many words in a row from a longer text count as quoting it."""
_SHORTEST = 3
_SHORTEST_RESPACED, _LONGEST_RESPACED = 4, 64
_ACCENT = re.compile("[\u0300-\u036f]")
_DECIMAL = re.compile(r"\d[\d,]*\.\d+")
_STRUCTURE = frozenset({"role", "type", "media_type", "digest"})


class Scrubber:
    """Replaces each quotation of `secrets` by a mark. What also stands in `public` is no secret.

    A value of one or two characters, such as `no` or `7`, is only looked for with `shortest=1`.
    """

    def __init__(self, secrets: Iterable[object], public: Iterable[object] = (), *, shortest: int = _SHORTEST) -> None:
        texts = {text for text in texts_in(list(secrets)) if len(text.strip()) >= shortest}
        self._respaced = sorted({letters for text in texts for letters in _spellings(text)})
        texts |= {json.dumps(text) for text in texts if not text.isascii()}
        self._phrases = {phrase for text in texts for phrase in _phrases(text)}
        self._sizes = sorted({len(phrase) for phrase in self._phrases})
        known = set(texts_in(list(public))) if self._phrases else ()
        harmless = {phrase for text in known for phrase, _, _ in self._quotations(text)}
        self._phrases -= harmless
        self._respaced = sorted(set(self._respaced) - set(map("".join, harmless)))

    def mentioned_in(self, text: str) -> bool:
        return next(self._quotations(text), None) is not None

    def __call__(self, text: str) -> str:
        pieces: list[str] = []
        done = 0
        for _, start, end in self._quotations(text):
            if not pieces or text[done:start].strip():
                pieces += [text[done:start], WITHHELD]
            clipped = _CLIPPED.match(text, end)
            done = max(done, clipped.end() if clipped else end)
        return "".join([*pieces, text[done:]])

    def _quotations(self, text: str) -> Iterator[tuple[Phrase, int, int]]:
        matches = [match for match in _WORD.finditer(text) if match[1]] if self._phrases or self._respaced else []
        words = tuple(_folded(match[1]) for match in matches)
        for first in range(len(words)):
            found = [phrase for size in self._sizes if (phrase := words[first : first + size]) in self._phrases]
            for phrase in (*found, *self._run_together(words, first)):
                yield phrase, matches[first].start(), matches[first + len(phrase) - 1].end()

    def _run_together(self, words: Phrase, first: int) -> Iterator[Phrase]:
        """The words from `first` that spell a value however it is broken up, as phone and account numbers are."""
        letters = ""
        for last in range(first, len(words)):
            letters += words[last]
            place = bisect_left(self._respaced, letters)
            if place == len(self._respaced) or not self._respaced[place].startswith(letters):
                return
            if self._respaced[place] == letters:
                yield words[first : last + 1]


class CaseScrubber:
    """For one case's messages and replies, where its own values are looked for harder than those of other cases."""

    def __init__(self, shared: Scrubber, own: Iterable[object]) -> None:
        texts = [text.strip() for text in texts_in(list(own)) if text.strip()]
        self._shared = shared
        self._literal = sorted((text for text in texts if _is_distinctive(text)), key=len, reverse=True)
        self._parts = Scrubber([*texts, *(part for text in texts for part in name_parts(text))], shortest=1)

    def __call__(self, text: str) -> str:
        for literal in self._literal:
            text = text.replace(literal, WITHHELD)
        return self._parts(self._shared(text))

    def within(self, value: _Value) -> _Value:
        """Scrub the text in something that evalkit shaped, such as a list of messages."""
        scrubbed: _Value = self._within(value)
        return scrubbed

    def _within(self, value: object) -> Any:
        if isinstance(value, dict):
            return {key: item if key in _STRUCTURE else self._within(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._within(item) for item in value]
        return self(value) if isinstance(value, str) else value

    def throughout(self, value: Any) -> Any:
        """Scrub something that a user or a model shaped, whose keys and numbers may be secrets too."""
        if isinstance(value, dict):
            return {self(str(key)): self.throughout(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.throughout(item) for item in value]
        if value is None or isinstance(value, bool):
            return value
        scrubbed = self(as_text(value))
        return value if scrubbed == as_text(value) else scrubbed


def texts_in(value: object) -> Iterator[str]:
    """Each text and number in a JSON value."""
    if isinstance(value, dict):
        value = [item for key, item in value.items() if key not in _STRUCTURE]
    if isinstance(value, list | tuple):
        for item in value:
            yield from texts_in(item)
    elif value is not None and not isinstance(value, bool):
        yield as_text(value)


def _folded(word: str) -> str:
    return word.lower() if word.isascii() else _ACCENT.sub("", unicodedata.normalize("NFKD", word).casefold()) or word


def _words(text: str) -> Phrase:
    return tuple(_folded(word) for word in _WORD.findall(text) if word)


def _spellings(text: str) -> set[str]:
    """A short value's letters and digits run together: as it stands, in a web address, and as a sum of money."""
    if len(text) > _LONGEST_RESPACED:
        return set()
    forms = [text, quote(text, errors="replace")]
    if _DECIMAL.fullmatch(text.strip()):
        forms += [f"{float(text.replace(',', '')):.2f}", text.strip().rstrip("0")]
    return {letters for form in forms if len(letters := "".join(_words(form))) >= _SHORTEST_RESPACED}


def _phrases(text: str) -> Iterator[Phrase]:
    words = _words(text)
    for first in range(max(1, len(words) - _QUOTE + 1) if words else 0):
        yield words[first : first + _QUOTE]


def _is_distinctive(text: str) -> bool:
    """Whether it is unlikely to be part of an innocent word, as `high` is of `highway`."""
    return len(text) > _SHORTEST and not (text.isalpha() and text.islower()) and text not in WITHHELD


def name_parts(text: str) -> list[str]:
    """`Jane` and `Doe` of `Jane Doe`, since a reply may greet her by either."""
    words = [word for word in _WORD.findall(text) if word]
    named = [word for word in words if len(word) >= _SHORTEST and not word.islower()]
    return named if len(words) <= _QUOTE else []
