"""Finding withheld text wherever it was quoted: whole or in part, in any case, spacing or punctuation."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from evalkit.evidence.redact.words import WORD, Span, marked, words_in
from evalkit.types import as_text

Phrase = tuple[str, ...]

_CLIPPED = re.compile(r"\W{0,3}\w*(?:…|\.\.\.)")
_QUOTE = 4
"""This many words in a row from a longer text count as quoting it."""
_SHORTEST = 3
_SHORTEST_RESPACED, _LONGEST_RESPACED = 4, 64
_DECIMAL = re.compile(r"\d[\d,]*\.\d+")
_PHONE = re.compile(r"(?P<abroad>\+|00)?[\d ()./-]{9,}")
_SHORTEST_NATIONAL, _COUNTRY_CODE_SIZES = 8, (1, 2, 3)
STRUCTURE = frozenset({"role", "type", "media_type", "digest"})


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
        self._first_words = {phrase[0] for phrase in self._phrases}
        self._openings = {letters[: size + 1] for letters in self._respaced for size in range(_SHORTEST_RESPACED)}
        known = set(texts_in(list(public))) if self._phrases else ()
        harmless = {phrase for text in known for phrase, _, _ in self._quotations(text)}
        self._phrases -= harmless
        self._respaced = sorted(set(self._respaced) - set(map("".join, harmless)))

    def mentioned_in(self, text: str) -> bool:
        return next(self._quotations(text), None) is not None

    def __call__(self, text: str) -> str:
        return marked(text, self.spans(text))

    def spans(self, text: str) -> Iterator[Span]:
        for _, start, end in self._quotations(text):
            clipped = _CLIPPED.match(text, end)
            yield start, clipped.end() if clipped else end

    def _quotations(self, text: str) -> Iterator[tuple[Phrase, int, int]]:
        words = words_in(text) if self._phrases or self._respaced else ()
        places: list[Span] = []
        for first in (first for first, word in enumerate(words) if self._may_open(word)):
            found = [phrase for size in self._sizes if (phrase := words[first : first + size]) in self._phrases]
            for phrase in (*found, *self._run_together(words, first)):
                places = places or [match.span() for match in WORD.finditer(text) if match[1]]
                yield phrase, places[first][0], places[first + len(phrase) - 1][1]

    def _may_open(self, word: str) -> bool:
        """A quick look, which rules out most words."""
        return word in self._first_words or word[:_SHORTEST_RESPACED] in self._openings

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


def texts_in(value: object) -> Iterator[str]:
    """Each text and number in a JSON value."""
    if isinstance(value, dict):
        value = [item for key, item in value.items() if key not in STRUCTURE]
    if isinstance(value, list | tuple):
        for item in value:
            yield from texts_in(item)
    elif value is not None and not isinstance(value, bool):
        yield as_text(value)


def _spellings(text: str) -> set[str]:
    """A short value's letters and digits run together: as it stands, in a web address, as money and as dialled."""
    if len(text) > _LONGEST_RESPACED:
        return set()
    forms = [text, quote(text, errors="replace"), *_as_dialled(text.strip())]
    if _DECIMAL.fullmatch(text.strip()):
        forms += [f"{float(text.replace(',', '')):.2f}", text.strip().rstrip("0")]
    return {letters for form in forms if len(letters := "".join(words_in(form))) >= _SHORTEST_RESPACED}


def _as_dialled(text: str) -> list[str]:
    """`+44 7700 900123` is `07700 900123` at home, and `0171 2345678` loses its zero behind `+49`."""
    if not (phone := _PHONE.fullmatch(text)):
        return []
    digits = "".join(filter(str.isdecimal, text.replace("(0)", ""))).lstrip("0")
    if phone["abroad"]:
        numbers = [digits[size:] for size in _COUNTRY_CODE_SIZES]
    else:
        numbers = [digits] if text.lstrip("(").startswith("0") else []
    return [trunk + number for number in numbers if len(number) >= _SHORTEST_NATIONAL for trunk in ("", "0")]


def _phrases(text: str) -> Iterator[Phrase]:
    words = words_in(text)
    for first in range(max(1, len(words) - _QUOTE + 1) if words else 0):
        yield words[first : first + _QUOTE]
