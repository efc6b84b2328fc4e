"""Known answers at the head of a line or sentence, with nothing but filler beside them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from evalkit.graders.reading.filler import is_filler, names_the_answer, word_set, words_in
from evalkit.graders.reading.known import KnownAnswers, Picked
from evalkit.graders.reading.layout import CUT, RIVALS, Source, blanked, numbers_a_list
from evalkit.graders.reading.naming import Mention, affirmed, distinct, in_doubt
from evalkit.graders.reading.thinking import Span

_LONGEST = 800
_JOINING = word_set("and or either both maybe perhaps possibly option options")
_NO_WORDS = re.compile(r"\\(?:text\w{0,2}|math\w\w|boxed)\b|^[ \t]{0,4}\d\d?[.)](?= )|(?<=\d)/\d{1,3}\b", re.MULTILINE)
_SYMBOL = re.compile(r"[=~<×+?❌✗✘]|\d")
_HARD_GAP = re.compile(r"[.:(\[—–\n。：（]| - ")
_LIST_GOES_ON = re.compile(r"\bor\b|\n[-•] ", re.IGNORECASE)
_AFTER_BRACKET = re.compile(r"(?<=\))[*_]{0,3} (?!(?:is|was|would|seems|can\w*|could|does|has|and|or|n?ot?)\b)")
_DISMISSED = re.compile(
    r" ?[-–—:(][\W_]{0,9}(?:no|false|wrong|incorrect|unlikely|n/a|not (?:\w+ ){0,2}\w+|does(?: not|n['’]t) \w+)"
    r"[*_]{0,3}(?:[.,;)\r\n]|$)|[^\n]{0,200}[❌✗✘]",
    re.IGNORECASE,
)
_ADDS = re.compile(
    r"[^\w.\n]{0,9}(?:but|though|although|yet|and|or|plus|also|maybe|perhaps|possibly|if|unless)\b", re.IGNORECASE
)
_ONE_MORE_ITEM = re.compile(r"[,;] ?(?!not )[*_\"]{0,3}\w+(?:[ -]\w+)?[*_\"]{0,3}(?:[,;.\]\r\n]|$)")
_ALSO = re.compile(r"\b(?:also|additionally|as well)\b", re.IGNORECASE)
_FULL_STOP = re.compile(r"[.!]?[*_]{0,3}(?:\r?\n|$)|[.!?][*_]{0,3}\s")
_SENTENCE_END = re.compile(rf"{_FULL_STOP.pattern}|,? because\b")


@dataclass(frozen=True)
class Lead:
    mentions: list[Mention]
    bare: bool
    """Not even filler stands beside it."""
    declared: bool
    """The filler before it says that it is the answer, as "The best category is" does."""
    fills_its_line: bool
    ends_its_sentence: bool
    hedged: bool
    rivals: tuple[str | None, ...]

    def picked(self, source: Source) -> Picked:
        return Picked(tuple(distinct(self.mentions)), source, hedged=self.hedged).doubted(RIVALS, self.rivals)


def is_bare_list(text: str, mentions: Sequence[Mention]) -> bool:
    """Whether a text holds known answers and only what joins them."""
    return bool(mentions) and _joins(_without(text, mentions))


def lead_of(text: str, span: Span, answers: KnownAnswers, *, several: bool) -> Lead | None:
    """The answers with which a stretch of text opens, if only filler comes before what cuts them off."""
    start, piece = span[0], text[span[0] : min(span[1], span[0] + _LONGEST)]
    found = answers.mentions(piece)
    if whole := answers.alone(piece.partition("\n")[0]):
        found = [*whole, *(one for one in found if one.span[0] >= whole[-1].span[1])]
    rest = _without(piece, found)
    if not found or not is_filler(rest[: found[0].span[0]], frozenset(["either"])):
        return None
    joined = _joined(rest, found, several)
    chain, cut = _up_to_a_cut(piece, rest, joined)
    if not chain or len(affirmed(piece, joined)) < len(chain):
        return None
    line, later = piece[cut:].partition("\n")[0], found[len(chain) :]
    if words_in(line) and numbers_a_list(text, start + chain[0].span[0]):
        return None
    # In "A) Venus is yellow", the letter only says what the sentence is about.
    runs_on = len(chain) < len(joined) and later[0].value == chain[-1].value
    ending = _FULL_STOP.search(piece, later[0].span[1]) if runs_on else None
    return Lead(
        [one.moved(start) for one in chain],
        bare=_joins(rest[:cut]) and not runs_on,
        declared=names_the_answer(rest[: chain[0].span[0]]),
        fills_its_line=not words_in(line),
        ends_its_sentence=not words_in(piece[cut:]) or bool(_SENTENCE_END.match(piece, cut) and not runs_on),
        hedged=in_doubt(piece, chain),
        rivals=(None,) if ending and words_in(piece[ending.end() :]) else _rivals(piece, chain, cut, later, several),
    )


def _without(text: str, mentions: Sequence[Mention]) -> str:
    return blanked(text, [*(found.span() for found in _NO_WORDS.finditer(text)), *(one.span for one in mentions)])


def _joins(gap: str) -> bool:
    return _JOINING.issuperset(words_in(gap)) and not _SYMBOL.search(gap)


def _joined(rest: str, found: list[Mention], several: bool) -> list[Mention]:
    chain = found[:1]
    for one, other in pairwise(found):
        gap = rest[one.span[1] : other.span[0]]
        if not _joins(gap) or "\n\n" in gap or ("\n" in gap and not (several or _LIST_GOES_ON.search(gap))):
            break
        chain.append(other)
    return chain


def _up_to_a_cut(piece: str, rest: str, joined: list[Mention]) -> tuple[list[Mention], int]:
    """Past a full stop or a dash, another answer joins the first only if it stands alone: it may start a sentence."""
    gaps = (_HARD_GAP.search(piece, one.span[1] - 1, other.span[0]) for one, other in pairwise(joined))
    hard = [place for place, gap in enumerate(gaps, start=1) if gap or piece[joined[place - 1].span[1] - 1] == ")"]
    for length in (len(joined), *reversed(hard)):
        chain, end = joined[:length], joined[length - 1].span[1]
        cut = _AFTER_BRACKET.match(piece, end + piece.startswith(")", end)) or CUT.search(piece, end)
        stop = cut.start() if cut else len(piece)
        crosses = any(place < length and chain[place].value != chain[place - 1].value for place in hard)
        tail = _without(piece, chain)[end:stop]
        if is_filler(tail) and words_in(tail) == words_in(rest[end:stop]) and not (crosses and words_in(tail)):
            return chain, stop
    return [], 0


def _rivals(piece: str, chain: list[Mention], cut: int, later: list[Mention], several: bool) -> tuple[str | None, ...]:
    """What the rest of its sentence puts beside it: "billing, but also shipping", "B. Jupiter is red", "A: wrong"."""
    last, values = chain[-1], {one.value for one in chain}
    if _DISMISSED.match(piece, cut) and last.value.lower() not in ("no", "false"):
        return (None,)
    others = [one for one in affirmed(piece, later) if one.value not in values]
    unknown_item = _ONE_MORE_ITEM.match(piece, cut)
    if unknown_item and not is_filler(unknown_item[0]) and last.value.lower() not in ("yes", "no"):
        return (None, *(one.value for one in others))
    if several:
        near = (one for one in others if "\n" not in piece[cut : one.span[0]] or _ALSO.search(piece, cut, one.span[0]))
        return tuple(one.value for one in near)
    if _ADDS.match(piece, cut) and (stop := _SENTENCE_END.search(piece, cut + 1)):
        return tuple(one.value for one in others if one.span[0] < stop.start())
    gap = piece[last.span[1] : others[0].span[0]] if others else "\n"
    clashes = others and "\n" not in gap and not words_in(gap) and _is_a_letter(piece, last)
    worded = clashes and piece[others[0].span[0]].isalpha() and not _is_a_letter(piece, others[0])
    return (others[0].value,) if worded else ()


def _is_a_letter(text: str, mention: Mention) -> bool:
    return len(mention.value) == 1 and words_in(text[slice(*mention.span)])[-1:] == [mention.value.lower()]
