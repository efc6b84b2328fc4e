"""Which of a few known answers a reply names: what Label and Choice share."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

import regex

from evalkit.graders.reading.plain import fold
from evalkit.graders.reading.stated import StatedAnswer
from evalkit.graders.reading.thinking import Span

# These scripts put no space between words, or join endings straight on, so a word has no visible edge.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]"
_IS_LETTER = regex.compile(_LETTER, regex.V1)
_GAPS = re.compile(r"[\s_*\\-]+")
_APOSTROPHES = re.compile("['’]")

# A model stuck in a loop may name an answer many thousand times, and says nothing new by it.
_ENOUGH_MENTIONS = 50
_DENIAL_BEFORE = re.compile(
    r"(?:(?<!\bor )\b(?:not|never|neither|nor|nicht|keine?|pas|não|no es|не|rather than|instead of|rules? out"
    r"|anything but|except|ruled out|eliminat(?:e|es|ing)|unlike|unlikely|unrelated|hardly|far from|nothing to do with"
    r"|(?<!none )other than|(?:not sure|unsure|unclear|(?:not|cannot|\w{2,6}n['’]t) (?:know|tell|say))"
    r" (?:if|whether))|n['’]t|\bcannot|\bnon(?=-))"
    r"(?: (?:be|really|very|actually|quite|considered|about|an?|the|option|choice|choose|pick|call|say"
    r"|think|consider|classify|select|label|look|seem|sound|like|as|it|this|is|it['’]s|related|to)){0,4}[-\s*_\"'“(]{1,4}$"
    r"|不是?$",
    re.IGNORECASE,
)
_DENIAL_AFTER = re.compile(
    r"""[*_"”')]{0,4} (?:is|was|would be|seems)(?: also| clearly)?"""
    r"(?: (?:wrong|incorrect|ruled out|irrelevant)"
    r"|(?: not|n['’]t) (?:(?:the )?(?:correct|right|best)|it|relevant|the (?:\w{1,9} )?answer))\b"
    r"""|[*_"”')]{0,4} (?:can be (?:ruled out|eliminated|excluded)|does(?: not|n['’]t) (?:apply|fit))\b"""
    r"|不对|不正确",
    re.IGNORECASE,
)
_TICKED_OFF = re.compile(r"""[*_"]{0,3}(?::| [-–—])[*_ ]{1,4}(?:no|false)[*_]{0,3}(?:[.,}\r\n]|$)""", re.IGNORECASE)
_ASKS = re.compile(
    r"(?:^|[.!?:] |\n)[*_# ]{0,6}(?:is|are|was|which|what is"
    r"|(?:could|would|does) (?:it|this)|(?:can|could) you tell)\b[^.!?\n]*$",
    re.IGNORECASE,
)
_ENDS_QUESTION = re.compile(r"[^.!?\n]{0,150}+\?(?!\W{0,6}yes\b)", re.IGNORECASE)
_JOINED_BY_OR = re.compile(r"""[\s*_"'”“(),]{0,8}n?or[\s*_"'“(]{1,6}""", re.IGNORECASE)
_DOUBT = re.compile(
    r"\b(?:or|oder|ou|или|maybe|perhaps|possibly|alternatively|(?:could|might|may) (?:also |well )?be)\b|或|または",
    re.IGNORECASE,
)
_EXPLANATION = re.compile(
    r"\b(?:because|since|as(?! well)|despite|although|though|which|given|while|whereas|unlike|but"
    r"|with (?:no|only|some))\b"
    r"|[:;—(][^\w]{0,4}\w{1,30} | [-–] |[.!]\s",
    re.IGNORECASE,
)
_STILL_OPEN = re.compile(r"\b(?:could|might|may)(?: also| well)? (?:be|apply|fit|work)\b|\balso\b", re.IGNORECASE)


class Mention(NamedTuple):
    """One place where a known answer is named."""

    value: str
    span: Span

    def moved(self, offset: int) -> "Mention":
        return Mention(self.value, (self.span[0] + offset, self.span[1] + offset))


def phrase_pattern(phrase: str, *, any_gap: bool = True, whole_words: bool = True) -> str:
    """A pattern for a phrase as whole words, for the `regex` module's version 1."""
    forms = dict.fromkeys(unicodedata.normalize(form, phrase) for form in ("NFC", "NFD"))
    body = "|".join(_spelling(form, any_gap) for form in forms)
    if not whole_words:
        return body
    before = rf"(?<!{_LETTER}_?)" if _IS_LETTER.match(phrase[0]) else ""
    after = rf"(?!_?{_LETTER}|\+\+|#)" if _IS_LETTER.match(phrase[-1]) else ""
    if phrase[0].isdigit():
        before += r"(?<!\d[.,/]|(?<![\w)])[-−])"
    if phrase[-1].isdigit():
        after += r"(?![.,]\d)"
    # Folding case over the whole set of letters would make the edges many times slower to test.
    return f"(?-i:{before})(?:{body})(?-i:{after})"


def _spelling(phrase: str, any_gap: bool) -> str:
    words = re.split(r"(?<=\w)[\s_-]+(?=\w)" if any_gap else r"\s+", phrase)
    escaped = (_APOSTROPHES.sub("['’]", regex.escape(word)) for word in words)
    return (r"[\s_*\\\-]{1,5}" if any_gap else r"\s{1,9}").join(escaped)


class Names:
    """Finds known answers as whole words. The longest wins where one holds another."""

    def __init__(self, names: Iterable[str]) -> None:
        self.by_fold = {fold(name): name for name in names}
        self._by_key = {_key(name): name for name in self.by_fold.values()}
        longest_first = sorted(self.by_fold.values(), key=len, reverse=True)
        patterns = (self._pattern_for(name.strip()) for name in longest_first)
        self._pattern = regex.compile("|".join(patterns) or "(?!)", regex.V1 | regex.IGNORECASE)

    @staticmethod
    def _pattern_for(name: str) -> str:
        pattern = phrase_pattern(name.removesuffix(".") or name)
        # In running text, a lone letter of the other case is a word: "a", "I".
        return f"(?-i:{pattern})" if len(name) == 1 and name.isascii() else pattern

    def find(self, text: str) -> Iterator[Mention]:
        name_of = cache(lambda written: self.by_fold.get(fold(written)) or self._by_key.get(_key(written)))
        found = ((name_of(match[0]), match.span()) for match in self._pattern.finditer(text))
        return (Mention(name, span) for name, span in found if name)


def _key(name: str) -> str:
    return _GAPS.sub(" ", fold(name)).replace("’", "'")


@lru_cache(maxsize=256)
def names_of(names: tuple[str, ...]) -> Names:
    return Names(names)


def affirmed(text: str, mentions: Iterable[Mention]) -> list[Mention]:
    """The mentions that are not ruled out or only asked about: "not A or B", "B is wrong", "Is it billing?"."""
    kept: list[Mention] = []
    denied_until: int | None = None
    times: Counter[str] = Counter()
    for mention in mentions:
        if times[mention.value] >= _ENOUGH_MENTIONS:
            continue
        start, end = mention.span
        if _set_aside(text, start, end) or (denied_until and _JOINED_BY_OR.fullmatch(text, denied_until, start)):
            denied_until = end
        else:
            kept.append(mention)
            times[mention.value] += 1
    return kept


def _set_aside(text: str, start: int, end: int) -> bool:
    return bool(
        _DENIAL_BEFORE.search(text, max(0, start - 45), start)
        or _DENIAL_AFTER.match(text, end)
        # After a letter, as in "B: No", the word is the option's own.
        or (end - start > len("(B)") and _TICKED_OFF.match(text, end) and not text[end - 2].isspace())
        or (_ENDS_QUESTION.match(text, end) and _ASKS.search(text, max(0, start - 150), start))
    )


def distinct(mentions: Iterable[Mention]) -> list[Mention]:
    """The first mention of each answer."""
    first: dict[str, Mention] = {}
    for mention in mentions:
        first.setdefault(mention.value, mention)
    return list(first.values())


def in_doubt(text: str, mentions: Sequence[Mention]) -> bool:
    """Whether two answers are offered as alternatives."""
    return any(
        one.value != other.value and _DOUBT.search(text, one.span[1], other.span[0])
        for one, other in pairwise(mentions)
    )


def _committed_to(text: str, mentions: Sequence[Mention]) -> list[Mention]:
    """The first answer alone where the others come up only in its explanation; otherwise all of them."""
    named = distinct(mentions)
    if len(named) < 2 or in_doubt(text, mentions) or _STILL_OPEN.search(text, named[0].span[1]):
        return named
    return named[:1] if _EXPLANATION.search(text, named[0].span[1], named[1].span[0]) else named


def in_first_sentence(statement: StatedAnswer, find: Callable[[str], list[Mention]]) -> list[Mention]:
    """What a stated answer commits to. More than one is a hedge."""
    mentions = find(statement.text)
    ends = statement.sentence_ends()
    # A full stop inside a name, as in "St. Louis", ends no sentence.
    end = next(end for end in ends if not any(start < end < stop for start, stop in (m.span for m in mentions)))
    in_sentence = [mention for mention in mentions if mention.span[0] < end]
    named = _committed_to(statement.text[:end], in_sentence)
    return [mention.moved(statement.start) for mention in named]
