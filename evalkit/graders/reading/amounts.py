"""Which number a reply gives: stated, then opening, and only then from its prose."""

import re
from dataclasses import replace

from evalkit.graders.reading import layout
from evalkit.graders.reading.beside import is_bare, is_vague
from evalkit.graders.reading.corrections import RECONSIDERS
from evalkit.graders.reading.filler import CONCLUDES, NEGATION, is_aside, is_filler, word_set, words_in
from evalkit.graders.reading.layout import NEAR, Keyed, Source
from evalkit.graders.reading.numerals import DecimalMark, Numeral, numerals
from evalkit.graders.reading.objects import object_spans
from evalkit.graders.reading.quantity import Quantity, affirmed_numbers, in_statement, same_amount
from evalkit.graders.reading.sentences import Sentences, others_than, without_a_number
from evalkit.graders.reading.stated import StatedAnswer, may_head_working, stated_answers
from evalkit.graders.reading.thinking import Span

_LONGEST_VALUE = 300
_HEDGING = word_set("and maybe between")
_GIVES_A_NUMBER = re.compile(r"(?!correct|right|reasonable|consistent)[^\d.:]{1,40}: ?\W{0,3}\d")
_WORKS_ON = re.compile(r"=|\b(?:so|therefore|thus|in total)\b", re.IGNORECASE)
_GIVES_RESULT = re.compile(r"^\W{0,9}(?:about |approx\w*\W{1,3})?\d[^=]*$|\*\*\W?\d", re.IGNORECASE)
_EXPLAINS = re.compile(
    r"\W{0,12}(?:expla|because|here|th(?:is|at)\b|check|verif|reason|work|to |step|why|breakdown|calculation)",
    re.IGNORECASE,
)
_SUM_GOES_ON = re.compile(r"\s*(?:[+×*=]|[-−] ?[\d.,]+\s*\n\s*[-=_])[ \d\n=_-]| ?\([^()]{1,80}\) ?[=+×*/]")
_GIVES_THE_TOTAL = re.compile(r"\b(?:so|therefore|thus) the (?:final )?(?:total|result) is\b", re.IGNORECASE)
_PART_IN_WORDS = re.compile(r"\b(?:half|third|quarter)\b")
_NO_WORD = re.compile(r"\\[a-z]+|(?<![a-z])[a-z](?![a-z])|\d")


def read_amount(text: str, mark: DecimalMark, *, question: str = "", cut_off: bool = False) -> Quantity:
    """The `question` tells which numbers and words the reply was given. One that is `cut_off` has no last word."""
    reply = Sentences(text, mark, question[-NEAR:])
    found = _Structure(reply, cut_off).read()
    if found is None and cut_off:
        return Quantity(fault="It states no answer, and its last number may be only a step on the way.")
    found = found or reply.best_guess()
    if own := layout.before_running_on(text):
        found = found.against([read_amount(own, mark, question=question)])
    if found.forms and is_vague(text, found.forms[0], question[-NEAR:]):
        return replace(found.doubted(layout.UNKNOWN_WORDS, shaky=True), vague=True)
    return found


class _Structure:
    def __init__(self, reply: Sentences, cut_off: bool) -> None:
        self._reply, self._text, self._cut_off = reply, reply.text, cut_off

    def read(self) -> Quantity | None:
        text = self._text
        in_json = [found for values in layout.json_values(text) if (found := self._from_json(values))]
        marked = self._from_markers(layout.blanked(text, object_spans(text)) if in_json else text)
        opening = self._opening()
        if stated := [*marked[:1], *in_json]:
            last = max(stated, key=lambda found: found.span or (len(text),))
            earlier = [one for one in opening if one.forms[0].end <= (last.span or (len(text),))[0]]
            return self._unless_taken_back(last.against([*stated, *(one for one in marked if not one.doubt), *earlier]))
        keyed = self._from_keys()
        if not opening:
            return self._closing_key(keyed) or self._opening_key(keyed) or self._opening_sentence()
        found = self._unless_taken_back(opening[0].against(found for line, found in keyed if line.is_the_answer))
        # Once withdrawn, it is not even the best guess.
        return self._reply.best_guess().against([found]) if found.shaky and found.rivals else found

    def _said(self, statement: StatedAnswer, source: Source = "stated") -> Quantity:
        reply, said = self._reply, statement.first_sentence()
        found = replace(in_statement(statement, reply.mark), source=source)
        if found.span is None:
            return without_a_number(found, said)
        if not found.forms:  # That is sure of a hedge or a formula.
            words = _NO_WORD.sub(" ", said)
            if _PART_IN_WORDS.search(words):
                return without_a_number(found, said)
            plain = found.total or "or" in words_in(words) or is_filler(words, _HEDGING)
            return found if plain else found.doubted(layout.UNKNOWN_WORDS, reply.numbers(*found.span))
        # A number from the question, as in "18 for 3 farms", only says what the answer is for.
        rivals = [one for one in found.rivals if reply.is_given(found.forms[0]) or not reply.is_given(one)]
        cut = layout.CUT.search(said, found.forms[0].span[1] - statement.start)
        disowned = statement.doubted or NEGATION.search(said, 0, cut.start() if cut else len(said))
        return replace(found, rivals=()).doubted(layout.UNKNOWN_WORDS, rivals, shaky=bool(disowned))

    def _value(self, span: Span, source: Source = "stated") -> Quantity:
        return self._said(StatedAnswer(self._text[span[0] : span[1]], span[0]), source)

    def _from_markers(self, text: str) -> list[Quantity]:
        """The one that wins comes first. A heading over the working, as in "Answer: She has 16 eggs", is no rival."""
        statements = stated_answers(text, _GIVES_A_NUMBER.match, lambda said: affirmed_numbers(said, self._reply.mark))
        if not statements or _heads_working(text, statements[0]):
            return []
        others = (one for one in statements[1:] if one.enclosed or is_filler(re.split(r"\d", one.text, maxsplit=1)[0]))
        return [self._said(one) for one in (statements[0], *(one for one in others if not _heads_working(text, one)))]

    def _from_json(self, values: list[Keyed]) -> Quantity | None:
        kept = (keyed for keyed in values if not is_aside(keyed.key) and len(keyed.text) < _LONGEST_VALUE)
        read = [(keyed, self._value(keyed.span)) for keyed in kept]
        named = [found for keyed, found in read if keyed.is_the_answer]
        bare = [found for keyed, found in read if found.forms and is_bare(self._text, keyed.span, found.forms[0])]
        return (named or bare)[-1].against(named or bare) if named or bare else None

    def _from_keys(self) -> list[tuple[Keyed, Quantity]]:
        read = ((line, self._value(line.span)) for line in layout.keyed_lines(self._text, self._reply.lines))
        return [(line, found) for line, found in read if found.forms and self._leads(line.span, found.forms[0])]

    def _leads(self, span: Span, numeral: Numeral) -> bool:
        """Whether a stretch holds the number and no more, up to what cuts it from its explanation."""
        cut = layout.CUT.search(self._text, numeral.end, max(numeral.end, span[1]))
        bare = is_bare(self._text, (span[0], cut.start() if cut else span[1]), numeral)
        return bare and not layout.numbers_a_list(self._text, numeral.span[0])

    def _closing_key(self, keyed: list[tuple[Keyed, Quantity]]) -> Quantity | None:
        """On the last line to give a number. A key that does not name the answer may be an item of a breakdown."""
        if not keyed or self._cut_off:
            return None
        reply, (line, found) = self._reply, keyed[-1]
        later = (span for span in reply.lines if span[0] >= line.span[1] and not self._is_aside(span))
        if any(reply.numbers(*span) for span in later):
            return None
        first = reply.numbers(0, line.span[0])[:1]
        opens = [one for one in first if reply.is_bold(one) or reply.plain_sentence(one)]
        if line.is_the_answer:
            alike = (other for each, other in keyed if each.key.lower() == line.key.lower())
            return found.against(alike).doubted(layout.RIVALS, others_than(found.forms, opens))
        return found if len(keyed) == 1 and not others_than(found.forms, opens) else None

    def _opening_key(self, keyed: list[tuple[Keyed, Quantity]]) -> Quantity | None:
        """On the first line to give a number, unless it may be the first step of the working."""
        if not keyed or self._reply.numbers(0, keyed[0][0].span[0]):
            return None
        (line, found), end = keyed[0], keyed[0][0].span[1]
        later, named = self._reply.numbers(end), [other for each, other in keyed if each.is_the_answer]
        explained = _EXPLAINS.match(self._text, end) or any(same_amount(one, found.forms[0]) for one in later[-2:])
        if line.is_the_answer and (explained or self._text.startswith("\n\n", end)):
            return self._unless_taken_back(found.against(named))
        is_a_step = len(keyed) > 1 or self._reply.is_given(found.forms[0])
        return self._unless_taken_back(found) if (explained or not later) and not is_a_step else None

    def _is_aside(self, line: Span) -> bool:
        key, colon, _ = self._text[line[0] : line[1]].partition(":")
        return bool(colon) and len(key.split()) < 4 and is_aside(key)

    def _opening_sentence(self) -> Quantity | None:
        """As in "The total is **$42**.", unless what follows works on to another result."""
        reply = self._reply
        numbers = reply.numbers(0)
        sentence = reply.plain_sentence(numbers[0]) if numbers else None
        if sentence is None or sentence[0] != reply.lines[0][0] or not words_in(self._text[sentence[1] :][:NEAR]):
            return None
        found, later = self._value(sentence, "opening"), numbers[1:]
        results = [one for one in later if reply.is_bold(one) or reply.is_result(one)][-1:]
        set_apart = (
            reply.is_bold(numbers[0]) and not reply.is_given(numbers[0]) and not others_than(found.forms, results)
        )
        alone = not later and not NEGATION.search(self._text, sentence[1], NEAR)
        return self._unless_taken_back(found) if found.forms and (set_apart or alone) else None

    def _opening(self) -> list[Quantity]:
        """A list's number and the start of a sum are none."""
        text, reply = self._text, self._reply
        line = layout.opening_line(text, reply.lines, lambda said: any(map(str.isdigit, said)))
        first = next(numerals(text[line[0] : line[1]], reply.mark), None) if line else None
        if line is None or first is None or not self._leads(line, first := first.moved(line[0])):
            return []
        found, rest = self._value(line, "opening"), text[first.end : first.end + NEAR]
        if found.forms[:1] != (first,) or _SUM_GOES_ON.match(rest) or (self._cut_off and not rest.strip()):
            return []
        if len(reply.lines) == 1 and is_bare(text, line, first):
            return [replace(found, source="whole")]
        later = (
            (span, reply.numbers(*span)) for span in reply.lines if span[0] > line[0] and text[span[0]] not in "-•"
        )
        rivals = [numbers[0] for span, numbers in later if len(numbers) == 1 and is_bare(text, span, numbers[0])]
        if reply.is_given(first) and first.word and _WORKS_ON.search(rest):
            rivals += reply.numbers(first.end)[-1:]
        return [found.doubted(layout.RIVALS, others_than(found.forms, rivals))]

    def _unless_taken_back(self, found: Quantity) -> Quantity:
        """What follows an answer is explanation, unless it has second thoughts or concludes otherwise."""
        text, reply = self._text, self._reply
        end = found.forms[0].end if found.forms else len(text)
        if not words_in(text[end : end + NEAR]):
            return found
        if turn := RECONSIDERS.search(text, end, end + NEAR):
            later = others_than(found.forms, reply.numbers(turn.start()))
            found = found.doubted(layout.RIVALS, later, shaky=bool(turn["withdraws"]))
        closing = reply.closing
        numbers = reply.numbers(*closing) if closing[0] >= end and reply.is_asserted(closing) else []
        concludes = CONCLUDES.match(text, closing[0]) or _GIVES_THE_TOTAL.search(text, *closing)
        if concludes and numbers and others_than(found.forms, later := reply.numbers(end)) == later:
            return found.doubted(layout.RIVALS, list(filter(reply.is_bold, numbers)) or numbers)
        return found


def _heads_working(text: str, statement: StatedAnswer) -> bool:
    """As in "Answer: She has 16 eggs. She sells 9, so she makes $18."."""
    if not may_head_working(text, statement):
        return False
    sentence = statement.first_sentence()
    rest = text[statement.start + len(sentence) :]
    if sentence == "1." and "\n2. " in rest:
        return True
    return bool(_WORKS_ON.search(rest)) and not (_GIVES_RESULT.search(sentence) or _EXPLAINS.match(rest))
