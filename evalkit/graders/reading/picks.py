"""Which of a few known answers a reply gives: stated, then opening or closing, and only then from its prose."""

import re
from collections.abc import Iterator

from evalkit.graders.reading import layout
from evalkit.graders.reading.corrections import RECONSIDERS
from evalkit.graders.reading.filler import CONCLUDES, NO_ANSWER, is_aside, is_english, is_filler, only_asserts, words_in
from evalkit.graders.reading.known import KnownAnswers, Picked
from evalkit.graders.reading.layout import NEAR, Keyed
from evalkit.graders.reading.leads import Lead, is_bare_list, lead_of
from evalkit.graders.reading.naming import Mention, distinct, in_doubt, in_first_sentence
from evalkit.graders.reading.objects import object_spans
from evalkit.graders.reading.stated import StatedAnswer, may_head_working, stated_answers
from evalkit.graders.reading.thinking import Span

_CLAUSES_TRIED = 20
_ONE_WORD = re.compile(r"\W{0,6}(?!(?:yes|no|sure|ok|okay|well|hmm)\b)[A-Za-z]{1,30}\W{0,6}", re.IGNORECASE)
_EMPTY_LIST = re.compile(r"\W{0,9}(?:\w{1,20}\W{0,3}:\W{0,4})?(?:none(?: of (?:them|these))?|\[\s*\])\W{0,9}", re.I)
_SUPPOSING = re.compile(r"\W{0,6}(?:if|otherwise|unless|had|were|should)\b", re.IGNORECASE)
_CLAUSE_BREAK = re.compile(r"[,;:—] ?(?:but )?| (?:but|so) ")
_OBJECTS = re.compile(r"(?:[.!] |\n)\W{0,4}(?:but|however|yet|though|except)\b", re.IGNORECASE)
_CONCLUDES_WITH = re.compile(
    r"\b(?:so|therefore|thus|correct|right|(?<!next )(?<!second )best)\b.{0,200}\b(?:is|be|to)(?: an?| the)?\W{1,6}$",
    re.IGNORECASE,
)
_SMALL_TALK = re.compile(
    r"[^\w\n]{1,6}(?:I|we|let(?= me|['’]s)|happy|glad|sure|certainly|of course|thanks?|(?:good|great) question)\b",
    re.IGNORECASE,
)
_LINE_MARKS = re.compile(r"[\W_]*(?:\d\d?[.)] [\W_]*)?")


def read_picks(text: str, answers: KnownAnswers, *, several: bool = False) -> Picked:
    """With `several`, a list is one answer. Otherwise it is a hedge."""
    picked, own = _read(text, answers, several), layout.before_running_on(text)
    return picked.against([_read(own, answers, several)]) if own else picked


def _read(text: str, answers: KnownAnswers, several: bool) -> Picked:
    if whole := answers.alone(text):
        return Picked(tuple(whole), "whole")
    if several and _EMPTY_LIST.fullmatch(text) and not answers.mentions(text):
        return Picked((), "whole", empty=True)
    in_json = [picked for values in layout.json_values(text) if (picked := _from_json(values, answers, several))]
    # Beside an answer in JSON, what its other strings say is only explanation.
    return _Passage(layout.blanked(text, object_spans(text)) if in_json else text, answers, several).read(in_json)


def _from_json(values: list[Keyed], answers: KnownAnswers, several: bool) -> Picked | None:
    """A value that is exactly an answer or a list of them, or else the answers that are keys set to true."""
    found: list[tuple[Keyed, Picked]] = []
    for keyed in (keyed for keyed in values if len(keyed.text) < NEAR and not is_aside(keyed.key)):
        mentions = answers.alone(keyed.text) or answers.mentions(keyed.text)
        if is_bare_list(keyed.text, mentions):
            named = tuple(Mention(one.value, keyed.span) for one in distinct(mentions))
            found.append((keyed, Picked(named, "stated", hedged=in_doubt(keyed.text, mentions))))
        elif several and keyed.text == "[]" and keyed.is_the_answer:
            found.append((keyed, Picked((), "stated", empty=True)))
    if not found:
        ticked = [(keyed, one) for keyed in values if keyed.text.lower() == "true" for one in answers.alone(keyed.key)]
        return Picked(tuple(Mention(one.value, keyed.span) for keyed, one in ticked), "stated") if ticked else None
    keyed, picked = next((pair for pair in found if pair[0].is_the_answer), found[0])
    if several and len(same_key := [one for other, one in found if other.key == keyed.key]) > 1:
        return Picked(tuple(distinct(one for each in same_key for one in each.named)), "stated")
    if not keyed.is_the_answer and any(other.is_the_answer for other in values):
        picked = picked.doubted(layout.RIVALS, [None])
    return picked.against(one for other, one in found if other.is_the_answer or not keyed.is_the_answer)


class _Passage:
    def __init__(self, text: str, answers: KnownAnswers, several: bool) -> None:
        self._text, self._answers, self._several = text, answers, several
        self._lines = layout.lines_of(text)

    def read(self, in_json: list[Picked]) -> Picked:
        marked, opening = self._from_markers(), self._opening()
        named_key, other_key = self._from_keys()
        if stated := [*marked[:1], *in_json, *named_key]:
            last = max(stated, key=lambda picked: picked.end)
            plain = [one for one in (*marked, *opening) if not one.doubt and (self._several or len(one.named) == 1)]
            picked = last.against([*stated, *plain])
        elif first := sorted([*opening, *other_key], key=lambda picked: (picked.end, bool(picked.doubt))):
            picked = first[0].against(first)
        else:
            return self._closing() or self._prose()
        return self._unless_taken_back(picked) if marked or in_json or not self._is_replaced(picked) else self._prose()

    def _is_replaced(self, picked: Picked) -> bool:
        """As by "No, wait, shipping" and "Or maybe shipping". After that, it is not even the best guess."""
        turn = RECONSIDERS.search(self._text, picked.end, picked.end + NEAR)
        other = next(iter(self._named_after(turn.end())), None) if turn else None
        gap = self._text[turn.end() : other.span[0]] if turn and other else ""
        return bool(turn and other and other.value not in picked.values and (turn["withdraws"] or len(gap.split()) < 3))

    def _lead(self, start: int, end: int) -> Lead | None:
        return lead_of(self._text, (start, end), self._answers, several=self._several)

    def _lead_or_list(self, line: Span) -> Lead | None:
        return self._lead(line[0], len(self._text) if self._several else line[1])

    def _named_after(self, position: int) -> list[Mention]:
        return [one.moved(position) for one in self._answers.named(self._text[position : position + NEAR])]

    def _from_markers(self) -> list[Picked]:
        """The one that wins comes first."""
        answers = self._answers

        def opens_with_a_wording(said: str) -> bool:
            spans = (one.span for one in answers.mentions(said)[:1])
            return any(end - start > 1 and not said[:start].strip(" *_") for start, end in spans)

        def holds_one(said: str) -> bool:
            named = answers.alone(said) or answers.named(said)
            return any(one.value in answers.wordings or not answers.wordings for one in named)

        statements = stated_answers(self._text, opens_with_a_wording, holds_one)
        marked = [self._from_statement(statement) for statement in statements]
        if marked and not marked[0].named and not _ONE_WORD.fullmatch(statements[0].first_sentence()):
            return [] if may_head_working(self._text, statements[0]) else marked
        return marked

    def _from_statement(self, statement: StatedAnswer) -> Picked:
        line = statement.in_reply((0, len(statement.text)))
        lead = self._lead(*line) if statement.enclosed else self._lead_or_list(line)
        if lead and not lead.rivals and not statement.doubted:
            return lead.picked("stated")
        said, answers = statement.first_sentence(), self._answers
        if self._several:
            named = [one.moved(statement.start) for one in distinct(answers.named(said))]
        else:
            named = in_first_sentence(statement, answers.named)
        empty = self._several and not named and bool(_EMPTY_LIST.fullmatch(said))
        picked = Picked(tuple(named), "stated", hedged=in_doubt(self._text, named), empty=empty)
        if named or answers.mentions(said):
            return picked.doubted(layout.UNKNOWN_WORDS, [None, *answers.plausible(self._text)])
        return picked.doubted(layout.NOT_UNDERSTOOD, answers.plausible(said))

    def _from_keys(self) -> tuple[list[Picked], list[Picked]]:
        """Under a key that names the answer, and under any other. A list of the answers on offer is neither."""
        keyed = layout.keyed_lines(self._text, self._lines)
        leads = ((line, self._lead_or_list(line.span)) for line in keyed if not self._answers.alone(line.key))
        found = [(line, lead.picked("stated")) for line, lead in leads if lead]
        found = [(line, one) for line, one in found if self._several or len(one.named) == 1 or len(self._lines) == 1]
        others = [picked for line, picked in found if not line.is_the_answer]
        if others and len(others) == len(found):
            start, end = found[0][0].span
            amid_prose = len(keyed) < len(self._lines) and self._answers.mentions(self._text[:start][-NEAR:])
            if len(others) > 1 or (amid_prose and self._named_after(end)):
                others[0] = others[0].doubted(layout.FROM_PROSE, [None, *self._answers.plausible(self._text)])
        return [picked for line, picked in found if line.is_the_answer], others

    def _opening(self) -> list[Picked]:
        """None where the reply goes through the answers, a line to each."""
        text, answers = self._text, self._answers
        first = layout.opening_line(text, self._lines, lambda line: answers.alone(line) or answers.mentions(line))
        lead = first and self._lead_or_list(first)
        if not first or not lead:
            return []
        picked = lead.picked("opening")
        if any(self._is_next_item(first, lead, line) for line in self._lines if line[0] >= picked.end):
            return []
        if lead.bare and self._may_be_small_talk(picked):
            return [picked.doubted(layout.UNKNOWN_WORDS, [None, *answers.wordings])]
        if (lead.bare or lead.declared) and (self._several or len(picked.named) == 1):
            return [picked]
        # A sentence, however plain, may only be where the reply starts from.
        others = {one.value for one in self._named_after(picked.end)} - {*picked.values * (len(picked.named) == 1)}
        objects = _OBJECTS.search(text, picked.end, picked.end + NEAR)
        return [picked.doubted(layout.FROM_PROSE, [*others, *([None] if objects else [])])]

    def _may_be_small_talk(self, picked: Picked) -> bool:
        """The yes of "Yes, I can help. The order is not eligible." answers nothing, and what follows may."""
        text = self._text
        talk = picked.values[0].lower() in ("yes", "no") and _SMALL_TALK.match(text, picked.end)
        cut = layout.CUT.search(text, talk.end()) if talk else None
        return bool(cut and not is_filler(text[cut.end() : cut.end() + NEAR]))

    def _is_next_item(self, line: Span, lead: Lead, other_line: Span) -> bool:
        """Whether another answer heads another line in the same way."""
        marks, other_marks = (_LINE_MARKS.match(self._text, *span) for span in (line, other_line))
        if not marks or not other_marks or len(marks[0]) != len(other_marks[0]):
            return False
        other = self._lead(*other_line)
        if other is None or {one.value for one in other.mentions} <= {one.value for one in lead.mentions}:
            return False
        if lead.bare and other.declared and not lead.declared:  # "Category: shipping" is a rival to a bare "billing".
            return False
        return other.fills_its_line or not lead.fills_its_line

    def _unless_taken_back(self, picked: Picked) -> Picked:
        """What follows an answer is explanation, unless it has second thoughts or plainly gives another."""
        if not picked.named:
            return picked
        text, end = self._text, picked.end
        turn = RECONSIDERS.search(text, end, end + NEAR)
        again = self._lead(turn.end(), len(text)) if turn and not turn["withdraws"] else None
        if turn and not (again and again.picked("prose").values == picked.values):
            others = self._answers.hinted(text[turn.start() : turn.start() + NEAR]) - {*picked.values}
            picked = picked.doubted(layout.RIVALS, [*others, *([None] if turn["withdraws"] else [])])
        later = self._named_after(end)
        if {one.value for one in later} <= {*picked.values}:
            return picked
        if self._is_a_conclusion(later[-1], end):
            picked = picked.doubted(layout.RIVALS, {later[-1].value} - {*picked.values})
        sentences = (span for span in layout.sentences_of(text, end, end + NEAR) if not _SUPPOSING.match(text, span[0]))
        said = (lead.picked("prose") for span in sentences for lead in self._last_clauses(span) if not lead.bare)
        return picked.against(one for one in said if not {*one.values} <= {*picked.values})

    def _is_a_conclusion(self, mention: Mention, after: int) -> bool:
        """As in "So the right gear for it is a mask."."""
        sentences = layout.sentences_of(self._text, after, after + NEAR)
        start, end = next((span for span in sentences if span[1] >= mention.span[1]), mention.span)
        ends_on_it = not words_in(self._text[mention.span[1] : end]) and not _SUPPOSING.match(self._text, start)
        return ends_on_it and bool(_CONCLUDES_WITH.search(self._text, start, mention.span[0]))

    def _last_clauses(self, sentence: Span) -> Iterator[Lead]:
        """Each way in which a sentence ends on an answer and no more."""
        starts = [sentence[0], *(gap.end() for gap in _CLAUSE_BREAK.finditer(self._text, *sentence))]
        leads = (self._lead(start, sentence[1]) for start in starts[-_CLAUSES_TRIED:])
        return (lead for lead in leads if lead and lead.ends_its_sentence)

    def _closing(self) -> Picked | None:
        """A last line or sentence that is the answer and no more, and no item of a list."""
        if not self._lines:
            return None
        text, (*earlier, line) = self._text, self._lines
        for start, end in (line, *layout.sentences_of(text, *line)[-1:]):
            lead = self._lead(start, end)
            if not lead or not lead.ends_its_sentence:
                continue
            if start == line[0] and self._ends_a_list(lead):
                return None
            picked, before = lead.picked("closing"), text[slice(*earlier[-1])].rstrip("*_") if earlier else ""
            if (before.endswith(":") or len(before.split()) < 4) and is_aside(before[-60:]) and lead.bare:
                return picked.doubted(layout.FROM_PROSE, [None, *self._answers.plausible(text)])
            if (CONCLUDES.match(text, start) or (lead.bare and start == line[0])) and len(picked.named) == 1:
                return picked
            others = self._answers.hinted(text[:start][-NEAR:]) - {*picked.values}
            return picked.doubted(layout.FROM_PROSE, others)
        return None

    def _ends_a_list(self, lead: Lead) -> bool:
        *earlier, line = self._lines
        items = ((other, self._lead(*other)) for other in earlier)
        by_letter = len(lead.mentions) > 1 or self._text[line[0]] in "-•"
        return any(
            item and item.bare and (item.fills_its_line or by_letter) and self._is_next_item(other, item, line)
            for other, item in items
        )

    def _prose(self) -> Picked:
        text, answers = self._text, self._answers
        named = self._listed() if self._several else self._guess()
        picked = Picked(tuple(named), "prose", hedged=in_doubt(text, named))
        if len(named) > 1 and len(text) < NEAR and is_bare_list(text, answers.mentions(text)):
            return picked
        if len(named) == 1 and len(text) < NEAR and self._is_singled_out(named[0]):
            return picked
        plausible = answers.plausible(text) | {*picked.values}
        why = layout.FROM_PROSE if named or answers.mentions(text[:NEAR]) else layout.NOT_UNDERSTOOD
        return picked.doubted(why, [None, *plausible] if plausible else ())

    def _is_singled_out(self, mention: Mention) -> bool:
        """The only answer named, in bold, in a reply of one plain clause."""
        text, (start, end) = self._text, mention.span
        bold = text.endswith("**", 0, start) and text.startswith("**", end)
        return bold and self._answers.hinted(text) == {mention.value} and is_english(text) and only_asserts(text)

    def _guess(self) -> list[Mention]:
        """The only one named; or among several, the one that the reply ends on or puts in bold."""
        text, named = self._text, self._answers.guess(self._text)
        sentences = layout.sentences_of(text, *self._lines[-1]) if named and self._lines else []
        ending = next(self._last_clauses(sentences[-1]), None) if sentences else None
        if len(named) == 1 and not ending and NO_ANSWER.match(text):
            return []
        if len(named) < 2 or in_doubt(text, named):
            return named
        bold = [one for one in self._named_after(0) if text.endswith("**", 0, one.span[0])]
        last = ending.mentions if ending and not self._ends_a_list(ending) else []
        return next((found for found in map(distinct, (last, bold)) if len(found) == 1), named)

    def _listed(self) -> list[Mention]:
        """Those that head a line, where the reply is a list. Otherwise all that it names."""
        heads = [lead for line in self._lines if (lead := self._lead(*line)) and lead.bare]
        named = [one for lead in heads if None not in lead.rivals for one in lead.mentions]
        return distinct(named) if len(heads) > 1 else self._answers.guess(self._text)
