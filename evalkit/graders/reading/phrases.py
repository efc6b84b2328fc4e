"""Whether a reply's answer is an expected phrase. Any other text could be an answer too."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from evalkit.graders.reading import layout
from evalkit.graders.reading.corrections import RECONSIDERS
from evalkit.graders.reading.filler import is_aside, is_english, is_filler, words_in
from evalkit.graders.reading.layout import NEAR, Keyed, Source
from evalkit.graders.reading.likeness import may_name_the_same
from evalkit.graders.reading.plain import bare_words, fold, peelings, trimmed, unwrapped
from evalkit.graders.reading.stated import StatedAnswer, stated_answers
from evalkit.graders.reading.thinking import Span

_MOST_WORDS_ALONE = 4
_SENTENCES_TRIED = 8
_NEARLY = "it may be the expected answer, put another way"
_OR = re.compile(r"\b(?:or|maybe|perhaps|possibly)\b", re.IGNORECASE)
_STILL_OPEN = re.compile(r"\b(?:could|might|may)(?: also)? be\b", re.IGNORECASE)
_REASON = re.compile(r",? (?:because|since)\b|, (?:as|which)\b", re.IGNORECASE)
_SET_OFF = re.compile(r"""(\*\*|["`$])(?:(?!\1).){1,300}\1(?=[,;:}](?! ?(?:\1|and ))| [(—–-])""")
_ASIDE = re.compile(r" \((?=[^\W\d])|—| [-–] (?=[^\W\d])")
_GOES_ON = re.compile(r"[,;:|]|\.\s+\S+\s*$")


@dataclass(frozen=True)
class Phrase:
    matched: bool
    span: Span
    source: Source
    doubt: str = ""
    """Why another reading might not match, or might where this one does not."""


def read_phrase(text: str, accepted: list[str], question: str) -> Phrase:
    found, own = _read(text, accepted, question), layout.before_running_on(text)
    if found.doubt:
        return found
    first = _read(own, accepted, question) if own else found
    gives_one = first.source != "prose" or _stands_alone(own, first.span)
    if first.doubt or (gives_one and first.matched != found.matched):
        return replace(found, doubt=layout.RIVALS)
    said = text[slice(*found.span)]
    if not found.matched and not _OR.search(said) and any(may_name_the_same(said, one) for one in accepted):
        return replace(found, doubt=_NEARLY)
    return found


def _read(text: str, accepted: list[str], question: str) -> Phrase:
    wanted = {fold(answer) for answer in accepted}
    if span := _matching(text, trimmed(text), wanted):
        return Phrase(True, span, "whole")
    lines = layout.lines_of(text)
    statements = stated_answers(text, lambda said: _matching_part(StatedAnswer(said, 0), wanted))
    opening = _opening(text, lines, wanted, question)
    candidates = [_stated(one, wanted) for one in statements] or _under_keys(text, lines, wanted)
    candidates += [opening] if opening and (opening.matched or not candidates) else []
    if not candidates and (closing := _closing(text, lines, wanted)):
        return closing
    if not candidates:
        in_a_sentence = holds(text[:NEAR], accepted, hedged=True) and _is_a_sentence(text)
        return Phrase(False, unwrapped(text), "prose", layout.FROM_PROSE if in_a_sentence else "")
    found, end = candidates[0], candidates[0].span[1]
    rivals = (other for other in candidates if other.matched or not other.span[0] <= found.span[0] < other.span[1])
    turn = RECONSIDERS.search(text, end - 1, end + NEAR)
    if any(other.matched != found.matched for other in rivals):
        doubt = layout.RIVALS
    elif found.matched:
        doubt = layout.RIVALS if turn else layout.UNKNOWN_WORDS if statements and statements[0].doubted else ""
    elif turn and holds(text[turn.start() :][:NEAR], accepted, hedged=True):
        doubt = layout.RIVALS
    else:
        said = text[found.span[0] : end]
        doubt = layout.UNKNOWN_WORDS if holds(said, accepted) and (_is_a_sentence(said) or "(" in said) else ""
    return Phrase(found.matched, found.span, found.source, found.doubt or doubt)


def _stated(statement: StatedAnswer, wanted: set[str], source: Source = "stated") -> Phrase:
    if span := _matching_part(statement, wanted):
        return Phrase(True, statement.in_reply(span), source)
    start, end = unwrapped(statement.text, (0, statement.sentence_ends()[0]))
    return Phrase(False, statement.in_reply((start, end - statement.text.endswith(".", start + 1, end))), source)


def _under_keys(text: str, lines: list[Span], wanted: set[str]) -> list[Phrase]:
    """The value that matches, in JSON or on a first or last line, and then any other that is as brief."""
    in_json = [keyed for values in layout.json_values(text) for keyed in values if not is_aside(keyed.key)]
    ends = [*lines[:1], *lines[-1:]]
    on_lines = [
        one for one in layout.keyed_lines(text, lines) if any(start <= one.span[0] < end for start, end in ends)
    ]
    read = [_value(text, keyed, wanted) for keyed in in_json or on_lines]
    brief = [
        one
        for one in read
        if not one.matched and _stands_alone(text, one.span) and any(map(str.isalpha, text[slice(*one.span)]))
    ]
    matching = [one for one in read if one.matched]
    return [*matching, *brief] if matching else []


def _value(text: str, keyed: Keyed, wanted: set[str]) -> Phrase:
    if fold(keyed.text) in wanted:
        return Phrase(True, keyed.span, "stated")
    return _stated(StatedAnswer(text[keyed.span[0] : keyed.span[1]], keyed.span[0]), wanted)


def _opening(text: str, lines: list[Span], wanted: set[str], question: str) -> Phrase | None:
    """The first line if it matches up to a full stop, dash or bracket, or if it is a few words set apart."""
    line = layout.opening_line(text, lines, lambda said: not (said.rstrip("*_").endswith(":") or is_filler(said)))
    if line is None:
        return None
    said = text[line[0] : line[1]]
    later = [other for other in lines if other[0] > line[0]]
    listed = (
        later
        and _stands_alone(text, later[0])
        and not text[slice(*later[0])].rstrip("*_").endswith((".", ":", "!"))
        and not is_aside(text[slice(*later[0])])
    )
    cuts = [
        len(said),
        *(
            cut.start()
            for cut in islice(layout.CUT.finditer(said), _SENTENCES_TRIED)
            if not _GOES_ON.match(said, cut.start())
        ),
    ]
    for cut in cuts:
        if not _is_initial(said, cut + 1) and (span := _matching(text, (line[0], line[0] + cut), wanted)):
            return Phrase(True, span, "opening", layout.RIVALS if listed else "")
    is_a_heading = is_aside(said) or {*words_in(said)} & {*words_in(question)} or text[line[1] - 1] in "!?"
    if later and _stands_alone(text, line) and not is_a_heading and not listed:
        return Phrase(False, unwrapped(text, line), "opening")
    return None


def _closing(text: str, lines: list[Span], wanted: set[str]) -> Phrase | None:
    """A last line of its own, after a whole sentence."""
    after_a_sentence = len(lines) > 1 and text[lines[-2][1] - 1] == "." and _is_a_sentence(text[slice(*lines[-2])])
    span = _matching(text, lines[-1], wanted) if after_a_sentence else None
    return Phrase(True, span, "closing") if span else None


def _stands_alone(text: str, span: Span) -> bool:
    return len(words_in(text[span[0] : span[1]])) <= _MOST_WORDS_ALONE and not _is_a_sentence(text[span[0] : span[1]])


def _is_a_sentence(text: str) -> bool:
    """As against a name, which may hold the expected one and still be another."""
    words = [word for word in words_in(text[:NEAR]) if word not in ("the", "of", "and")]
    return (
        len(words) > _MOST_WORDS_ALONE
        or is_english(" ".join(words))
        or any(map(is_filler, words))
        or "\n" in text.strip()
    )


def _matching(text: str, span: Span, wanted: set[str]) -> Span | None:
    *_, innermost = None, *((start, end) for start, end in peelings(text, span) if fold(text[start:end]) in wanted)
    if innermost and innermost[1] - innermost[0] > 1 and text[innermost[1] - 1] == ".":
        return innermost[0], innermost[1] - 1
    return innermost


def _matching_part(statement: StatedAnswer, wanted: set[str]) -> Span | None:
    return next(filter(None, (_matching(statement.text, (0, end), wanted) for end in _endings(statement))), None)


def _endings(statement: StatedAnswer) -> Iterator[int]:
    """Where the answer may stop and its explanation start."""
    text, ends = statement.text, statement.sentence_ends()
    yield len(text)
    yield from (end for end in islice(ends, _SENTENCES_TRIED) if not _is_initial(text, end))
    if (reason := _REASON.search(text, 0, ends[0])) and not _STILL_OPEN.search(text, reason.end(), ends[0]):
        yield reason.start()
    if (aside := _ASIDE.search(text, 0, ends[0])) and not _OR.search(text, aside.start(), ends[0]):
        yield aside.start()
    if (set_off := _SET_OFF.match(text)) and not _OR.search(text, set_off.end(), ends[0]):
        yield set_off.end()


def _is_initial(text: str, end: int) -> bool:
    """Whether the full stop is that of "C. S. Lewis" or "St. Louis", so that the answer goes on."""
    return bool(re.fullmatch(r"(?:St|Mt|Dr|Mr|Mrs|Ms)\. .*|[A-Z]\. (?:[A-Z]\. ?)*[A-Z]\w+\.?", text)) and end <= 4


def holds(answer: str, wanted: list[str], *, hedged: bool = False) -> bool:
    """The looser reading: the expected words are in there, whatever the accents, punctuation and articles."""
    words = bare_words(answer)
    for target in filter(None, map(bare_words, wanted)):
        if target.replace(" ", "") == words.replace(" ", "") or (
            f" {target} " in f" {words} " and (hedged or not _OR.search(answer))
        ):
            return True
    return False
