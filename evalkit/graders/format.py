"""The reply has the right length and shape."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import regex

from evalkit.errors import EvalkitError
from evalkit.graders.builtin import TextGrader
from evalkit.graders.reading.objects import strict_json
from evalkit.graders.versions import READING, SCREENING
from evalkit.types import Case, Grade, Reply
from evalkit.wording import count

# Chinese and Japanese have no spaces, so each character counts as a word, as it does in a word processor.
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]|[^\s\p{Han}\p{Hiragana}\p{Katakana}—]+")
_BULLET = re.compile(r"^[ \t]{0,12}(?:[-*+•‣◦–]|\d{1,3}[.)])[ \t]+(?=[^\s*-]|\*{1,2}\w|-\d)", re.MULTILINE)
_SENTENCE_BREAK = regex.compile(
    r"""(?<!\b(?:Mr|Mrs|Ms|Dr|Prof|St|vs|approx|e\.g|i\.e|\p{Lu})|\bNo(?=\. \d))[.!?…]["'”’)*_]{0,3}\s++(?!\p{Ll})"""
    r"|[。！？।\n]"
)
_ALPHANUMERIC = re.compile(r"[^\W_]")


def _with_words(pieces: list[str]) -> int:
    return sum(1 for piece in pieces if _ALPHANUMERIC.search(piece))


def _sentences(text: str) -> int:
    """A line that ends in a comma or a colon, such as a greeting, belongs with the next."""
    return _with_words(_SENTENCE_BREAK.split(re.sub(r"(?<=[,:])\s*\n", " ", _BULLET.sub("", text))))


_COUNTERS: dict[str, Callable[[str], int]] = {
    "words": lambda text: _with_words(_WORD.findall(_BULLET.sub("", text))),
    "characters": lambda text: len(text.strip()),
    "sentences": _sentences,
    "bullets": lambda text: len(_BULLET.findall(text)),
}


@dataclass(repr=False, kw_only=True)
class Format(TextGrader):
    """The reply keeps to limits on its length and shape. It needs no expected answer.

    Args:
        min_words: The fewest words.
        max_words: The most words.
        min_characters: The fewest characters.
        max_characters: The most characters.
        min_sentences: The fewest sentences.
        max_sentences: The most sentences.
        min_bullets: The fewest bulleted or numbered lines.
        max_bullets: The most bulleted or numbered lines.
        json: The whole reply must be valid JSON, with no fence or words around it.
        name: What to call this grader in results.

    Example:
        >>> ek.graders.Format(max_words=3)(ek.Reply("Your refund is on its way."), ek.Case("1", "Well?")).reason
        'The reply has 6 words; the most allowed is 3.'
    """

    kind = "format"
    version = 1 + SCREENING + READING
    min_words: int | None = None
    max_words: int | None = None
    min_characters: int | None = None
    max_characters: int | None = None
    min_sentences: int | None = None
    max_sentences: int | None = None
    min_bullets: int | None = None
    max_bullets: int | None = None
    json: bool = False
    name: str = kind

    def _check_options(self) -> None:
        if not self.json and not list(self._limits()):
            raise EvalkitError("The format grader has nothing to check. Give it a limit, such as max_words=100.")
        for unit, least, most in self._limits():
            if least < 0 or (most is not None and most < least):
                raise EvalkitError(f"No reply could meet the format grader's min_{unit} and max_{unit}. Correct them.")

    def _limits(self) -> Iterator[tuple[str, int, int | None]]:
        for unit in _COUNTERS:
            least, most = getattr(self, f"min_{unit}"), getattr(self, f"max_{unit}")
            if (least, most) != (None, None):
                yield unit, least or 0, most

    def _read(self, text: str, reply: Reply, case: Case) -> Grade:
        parts, notes, too_long = {}, {}, False
        for unit, least, most in self._limits():
            number = _COUNTERS[unit](text)
            over = most is not None and number > most
            limit = f"; the most allowed is {most}" if over else f"; the fewest allowed is {least}" * (number < least)
            parts[unit], notes[unit] = not limit, f"The reply has {count(number, unit[:-1])}{limit}."
            too_long |= over
        if self.json:
            fault = _json_fault(text)
            parts["json"], notes["json"] = not fault, fault or "The reply is valid JSON."
        passed = all(parts.values())
        reason = " ".join(notes[part] for part in parts if passed or not parts[part])
        score = sum(parts.values()) / len(parts)
        return Grade(passed, score=score, reason=reason, parts=parts, detail={"firm": too_long})


def _json_fault(text: str) -> str | None:
    try:
        strict_json(text)
    except ValueError as error:
        fenced = text.lstrip().startswith("```")
        return "The reply is in a code fence, so is not JSON." if fenced else f"The reply is not valid JSON: {error}."
    return None
