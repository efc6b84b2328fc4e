"""Splitting text of any script into words, and the spellings under which two words count as one."""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import regex
from anyascii import anyascii

from evalkit.schema import WITHHELD

Span = tuple[int, int]

_UNSPACED = "\u0e00-\u0e7f\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7a3"
"""Thai, Japanese, Chinese and Korean, where no space need follow a name. Each character counts as a word."""
UNSPACED_RUN = regex.compile(f"[{_UNSPACED}]+")
# A match without the group is skipped: an escaped line break, which would stick to the next word, or the mark itself.
WORD = regex.compile(
    rf"\\[nrt]|\[withheld[ \d]*\]|([{_UNSPACED}]|[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]+)", regex.VERSION1
)
SPACED_WORD = regex.compile(
    r"\\[nrt]|\[withheld[ \d]*\]|\b(?=[a-f]*\d)[\da-f]{8,}\b"
    rf"|((?!Ma?c\p{{Lu}})\p{{Lu}}\p{{Ll}}+(?=\p{{Lu}}\p{{Ll}})|[[\p{{L}}\p{{M}}]--[{_UNSPACED}]]+)",
    regex.VERSION1,
)
"""Letters alone, so that `priya92` and `PriyaNair` give up their names. A hash is skipped."""

_OPTIONAL_MARKS = regex.compile("[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f]")
"""Accents, and the vowel signs that Hebrew and Arabic mostly do without."""
_WRITTEN_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa", "đ": "dj"})
_ALPHABETS = regex.compile(r"[\p{Latin}\p{Cyrillic}\p{Greek}\p{Armenian}\p{Georgian}\p{Devanagari}\p{M}]+")
_NOT_A_LETTER = regex.compile("[^a-z]")
_AS_KATAKANA = {code: code + 0x60 for code in range(0x3041, 0x3097)}
_WORDS_REMEMBERED = 2**16


def folded(word: str) -> str:
    """Without letter case or accents."""
    if word.isascii():
        return word.lower()
    return _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFKD", word).casefold()) or word


def words_in(text: str) -> tuple[str, ...]:
    if text.isascii():
        return tuple(filter(None, WORD.findall(text.lower())))
    return tuple(map(folded, filter(None, WORD.findall(text))))


@lru_cache(maxsize=_WORDS_REMEMBERED)
def spellings(word: str) -> tuple[str, ...]:
    """`Müller` is also `muller` and `mueller`, and `Иван` is also `ivan`. The first is in the word's own script."""
    if word.isascii() or not _ALPHABETS.fullmatch(word):
        return (folded(word),)
    lower = unicodedata.normalize("NFC", word).lower()
    return tuple(filter(None, dict.fromkeys([folded(word), *map(in_latin, (lower, lower.translate(_WRITTEN_OUT)))])))


def in_latin(word: str) -> str:
    return _NOT_A_LETTER.sub("", anyascii(word).lower())


def in_katakana(text: str) -> str:
    """A name's reading is written in either kana. Every character keeps its place."""
    return text.translate(_AS_KATAKANA)


def marked(text: str, spans: Iterable[Span]) -> str:
    """With a mark in place of the spans. Those that only a space parts share one."""
    pieces: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if not pieces or text[done:start].strip():
            pieces += [text[done:start], WITHHELD]
        done = max(done, end)
    return "".join([*pieces, text[done:]])
