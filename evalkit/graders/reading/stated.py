"""Finding where a reply says outright what its answer is."""

import re
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from evalkit.graders.reading.corrections import CORRECTION, SECOND_THOUGHT, WITHDRAWAL, may_replace
from evalkit.graders.reading.filler import NEGATION
from evalkit.graders.reading.thinking import Span

_MARKERS_TRIED = 20
_FIRST_MARKERS_KEPT = 3
_LONGEST_STATEMENT = 4_000
_LOOK_BACK = 200
_FEWEST_WORDS_DESCRIBING = 4

_MARK = r"""[*_`"'”]{0,4}"""
_GAP = rf"{_MARK}[ \t\u00a0]{{1,3}}{_MARK}"
_COLON = rf"{_MARK}[ \t\u00a0\u202f]{{0,3}}[:：]"
_OTHER_NOUNS = "antwort|r[ée]ponse|respuesta|resposta|risposta|antwoord|odpowiedź|ответ|svar|cevap|jawaban|jibu|उत्तर"
_OTHER_ADJECTIVES = "finale?|correcte|correcta|correta|corretta|esatta"
_MARKER = re.compile(
    rf"""
      (?P<box>\\(?:boxed|fbox)[ ]?\{{)
    | (?P<tag><answer>|<\|begin_of_box\|>)
    | (?<![^\W_])(?:
          (?P<colon>(?:answer|(?:correct|final|best)[ ](?:option|choice))
            (?:{_COLON}|{_MARK}[ ](?:=>?|->|[→⇒]|[-–—](?=[ ]))))
        | (?P<heading>answer{_MARK}[ \t]{{0,3}}(?=\r?\n))
        | (?P<verb>(?:answer|(?:correct|right|best){_GAP}(?:option|choice))
            (?:[ ](?:to|for)[ ](?:the|this|your|that)[ ]\w{{1,20}}|[ ]here|,?[ ](?:therefore|then),?)?
            {_GAP}(?:is|(?:would|should|must|will)[ ]be)(?![^\W_]|['’]t)
            (?:,?[ ](?:therefore|thus|then|indeed|actually|clearly|simply|still)\b,?)?(?:{_COLON})?)
        | (?:{_OTHER_NOUNS})(?:[ ](?:{_OTHER_ADJECTIVES}))?
            (?:{_COLON}|[ ](?:ist|lautet|est|es|é|è|is)\b(?:{_COLON}|(?-i:[ ]la(?=[ ][*(]{{0,3}}[A-Z]\b)))?))
    | (?:答案|答え|正解|정답)(?:[是为為は은](?:{_COLON})?|{_COLON})
    """,
    re.IGNORECASE | re.VERBOSE,
)
# Looking for these first is many times quicker than the whole pattern, and most of a reply holds none.
_HINT = re.compile(
    r"answer|box|option|choice|antwo|ponse|respu|spost|odpow|ответ|svar|cevap|jawab|jibu|उत्तर|答|正解|정답"
)
_NOT_OURS = re.compile(
    r"(?:\b(?:your|their|his|her|student's|wrong|incorrect|previous|earlier|initial|original|first|tempting|common)"
    r"|\b(?:if|whether|unless|suppose|assuming)(?: the| my)?(?: correct| final)?"
    r"|\b(?:thought|(?:many|some|people|students|(?:you|one) (?:might|may))(?: might| may| would| often)?"
    r" (?:think|say|assume|believe|guess))(?: that)? the(?: correct)?)[ *_]{1,4}$",
    re.IGNORECASE,
)
_SUPPOSES = re.compile(
    r"(?:\b(?:if|otherwise)\b(?:[^.!?\n]|\.\d){0,150}(?<!final answer )would be"
    r"|\bif you (?:mean|meant|intended)\b[^.!?\n]{0,150})\W{0,9}$",
    re.IGNORECASE,
)
_LEADS_TO_WORKING = re.compile(
    r"\b(?:find|got|reached|check|verify|explain|calculate|determine|confirm|for|of|to)(?: the| my| this| our)? $",
    re.IGNORECASE,
)
_HEADING_START = re.compile(r"[#*_ \t]{0,12}(?:(?:the )?(?:final|correct) )?", re.IGNORECASE)
_WORKING = re.compile(
    r"[\s*_]{0,9}(?:as follows|let['’]s|let (?:me|us)|first,|step \d|to (?:find|solve|determine|calculate|answer)"
    r"|we (?:need|can|start|first))(?![^\W_])",
    re.IGNORECASE,
)
_REMARK = re.compile(
    r"[\s*_]{0,9}(?:not (?P<denied>\W{0,3}\w{1,40})|correct|right|wrong|incorrect|clear|helpful|useful|based|consistent"
    r"|reasonable|simple|easy|straightforward|obvious|below|above|given|shown|found|obtained|calculated|derived"
    r"|rounded|expressed|in(?= \D)|an? (?:integer|whole number|positive|multiple)|the same|even|odd)(?![^\W_])",
    re.IGNORECASE,
)
_OPENS_REPLY = re.compile(r"\W{0,9}answer\W{1,12}", re.IGNORECASE)
_UNDECIDED = re.compile(r"\b(?:unknown|unclear|none|neither|cannot|can['’]t|depends|impossible|not)\b", re.IGNORECASE)
_OPENER = re.compile(r"""(?<![\w*`"])([*_]{1,3}|[`"“])(?=[^\W_])""")
_BLANK_LEAD = re.compile(r"(?:\s|```[\w+-]{0,20}[ \t]{0,9}\r?\n|(?:\$\$|\\\[)[ \t]{0,9}\r?\n|[-•>] (?=[*]|[^\W\d]))*+")
_OR = r"(?:or|oder|ou|или|alternatively)\b"
_NEXT_KEY = r', ?"\w{1,40}" ?:'
_MORE_BULLETS = re.compile(r"(?:\n[-•] [^\s:]{1,40}(?: [^\s:]{1,40})?[ \r]{0,3}$)*+", re.MULTILINE)
_LINE_END = re.compile(rf"\n(?![\s*_(]{{0,6}}{_OR})|{_NEXT_KEY}", re.IGNORECASE)
_SENTENCE_END = re.compile(
    rf"""(?:(?<!\bapprox)(?<!\bca)(?<!\brs)[.!?][*_"”')$]{{0,4}}(?=\s)|[。！？])(?![\s*_(]{{0,6}}{_OR})""",
    re.IGNORECASE,
)
_ENDS_IN_OR = re.compile(
    rf"\b{_OR}[\s,$*\\(]{{0,8}}(?:maybe |perhaps |possibly )?(?:the )?[$\\(]{{0,2}}$", re.IGNORECASE
)
_STARTS_WITH_OR = re.compile(rf"(?:[\s,$*(]|\\[)\]]){{0,8}}(?:\\text\{{ ?)?{_OR}", re.IGNORECASE)
_BRACE = re.compile(r"\\.|[{}]")
_CLOSING_TAG = re.compile(r"</answer>|<\|end_of_box\|>", re.IGNORECASE)
_LAST_LINE_MARK = re.compile(r"(?:[ \t*_`]{0,6}####(?!#)|A:(?= ))[ \t]{0,9}(?=\S)")
_CLAUSE_START = re.compile(r".*[.,;:!?\n]|.*\b(?:so|but|and)\b", re.DOTALL)
_HEARSAY = re.compile(r"\b(?:claims?|claimed|says|said|argues?|suggests|assumes?|might|may|could)\b", re.IGNORECASE)


@dataclass(frozen=True)
class StatedAnswer:
    """What follows a marker, to the end of its line. `start` is its place in the reply."""

    text: str
    start: int
    enclosed: bool = False
    """In a box or tags, so all of it is the answer."""
    in_words: bool = False
    """It follows "the answer is", which may also start a remark about the answer."""
    doubted: bool = False
    """The words before it may disown it, as in "I don't think the answer is"."""

    def sentence_ends(self) -> list[int]:
        """Each place where the statement may end, shortest first. A sentence that starts with "or" belongs to it."""
        ends = [] if self.enclosed else [stop.end() for stop in _SENTENCE_END.finditer(self.text)]
        return [*ends, len(self.text)]

    def first_sentence(self) -> str:
        return self.text[: self.sentence_ends()[0]]

    def in_reply(self, span: Span) -> Span:
        return self.start + span[0], self.start + span[1]


def stated_answers(
    text: str, is_answer: Callable[[str], object], holds_answer: Callable[[str], object] = bool
) -> list[StatedAnswer]:
    """The stated answer that counts, which is the last, and then the others. None if the last is withdrawn.

    A remark such as "the answer is correct" counts only if `is_answer` accepts it. A description such as "the answer
    is the sum of both" counts only if `holds_answer` does, and so does a box that follows another statement.
    """
    found = list(_candidates(text, is_answer, holds_answer))
    found = [one for one in found if not one.enclosed or holds_answer(one.text)] or found
    if not found:
        return []
    last = found[0]
    # "If she ate four, the answer would be 16" is an aside to an answer already given.
    if _supposes(text, last):
        given = next((earlier for earlier in found if not _supposes(text, earlier)), None)
        if given and not SECOND_THOUGHT.search(text, given.start, last.start):
            last = given
    corrected = _as_corrected(text, last, holds_answer)
    return [corrected, *(one for one in found if one is not corrected)] if corrected else []


def _supposes(text: str, statement: StatedAnswer) -> bool:
    return statement.in_words and bool(_SUPPOSES.search(text, max(0, statement.start - _LOOK_BACK), statement.start))


def _as_corrected(text: str, statement: StatedAnswer, holds_answer: Callable[[str], object]) -> StatedAnswer | None:
    """What the next sentence puts in its place, as in "Wait, no, it's 20". None if it is withdrawn for more working."""
    for _ in range(_MARKERS_TRIED):
        correction = CORRECTION.match(text, statement.start + statement.sentence_ends()[0])
        if correction is None:
            break
        instead = _rest_of_line(text, correction.end())
        said = instead.first_sentence()
        if may_replace(statement.first_sentence(), said) and not _REMARK.match(said) and holds_answer(said):
            statement = instead
        elif WITHDRAWAL.search(correction[0]):
            return None if said else instead
        else:
            break
    return statement


def _candidates(
    text: str, is_answer: Callable[[str], object], holds_answer: Callable[[str], object]
) -> Iterator[StatedAnswer]:
    taken_back: list[str] = []
    for statement in _statements(text):
        said = statement.text
        unfinished = said == "(" and not text[statement.start + 1 :].strip()
        if unfinished or not said.strip(" \t\r\n*_`:") or any(re.match(rf"\W*{word}\b", said) for word in taken_back):
            continue
        if statement.in_words and _describes(statement) and not holds_answer(statement.first_sentence()):
            continue
        remark = _REMARK.match(said) if statement.in_words else None
        if statement.enclosed or not (remark or _WORKING.match(said)) or is_answer(said):
            yield statement
        elif remark and remark["denied"]:
            taken_back += re.findall(r"\w+", remark["denied"])


def _describes(statement: StatedAnswer) -> bool:
    sentence = statement.first_sentence()
    return len(sentence.split()) >= _FEWEST_WORDS_DESCRIBING and not _UNDECIDED.search(sentence)


def may_head_working(text: str, statement: StatedAnswer) -> bool:
    """Whether the reply opens with "Answer:" and then talks on, so that the marker may be only a heading."""
    sentence = statement.first_sentence()
    return bool(
        _OPENS_REPLY.fullmatch(text, 0, statement.start)
        and text[statement.start + len(sentence) :].strip()
        and not _UNDECIDED.search(sentence)
    )


def _statements(text: str) -> Iterator[StatedAnswer]:
    """From the last to the first."""
    found = _markers(text)
    # A reply that runs on, or is stuck in a loop, may have given its own answer first.
    markers = [*islice(found, _FIRST_MARKERS_KEPT), *deque(found, maxlen=_MARKERS_TRIED)]
    body = text.rstrip().removesuffix("```").rstrip()
    last_line = body.rfind("\n") + 1
    mark = _LAST_LINE_MARK.match(body, last_line)
    if mark and not (markers and markers[-1].start() >= last_line):
        yield _rest_of_line(text, mark.end())
    while markers:
        marker = markers.pop()
        if markers and _ENDS_IN_OR.search(text, max(markers[-1].end(), marker.start() - 40), marker.start()):
            earlier = markers[-1]
            if marker.start() - earlier.end() < _LOOK_BACK:
                yield _rest_of_line(text, earlier.end())
                continue
        yield _after(text, marker)


def _markers(text: str) -> Iterator[re.Match[str]]:
    if not _HINT.search(text.lower()):
        return
    for marker in _MARKER.finditer(text):
        before = text[max(0, marker.start() - 40) : marker.start()]
        if marker["heading"] and not _HEADING_START.fullmatch(before.rpartition("\n")[2]):
            continue
        if marker["colon"] and _LEADS_TO_WORKING.search(before):
            continue
        if not ((marker["colon"] or marker["verb"]) and _NOT_OURS.search(before)):
            yield marker


def _after(text: str, marker: re.Match[str]) -> StatedAnswer:
    start = marker.end()
    if not (marker["box"] or marker["tag"]):
        clause = _CLAUSE_START.sub("", text[max(0, marker.start() - 60) : marker.start()], count=1)
        doubted = bool(marker["verb"] and (NEGATION.search(clause) or _HEARSAY.search(clause)))
        return replace(_rest_of_line(text, start), in_words=bool(marker["verb"]), doubted=doubted)
    window = text[start : start + _LONGEST_STATEMENT]
    end = _closing_brace(window) if marker["box"] else _closing_tag(window)
    if end < 0:
        return StatedAnswer("", start)
    if _STARTS_WITH_OR.match(window, end + 1):
        return _rest_of_line(text, start)
    return StatedAnswer(window[:end], start, enclosed=True)


def _closing_tag(text: str) -> int:
    tag = _CLOSING_TAG.search(text)
    return tag.start() if tag else -1


def _closing_brace(text: str) -> int:
    """Where the brace opened just before the text closes, or -1."""
    depth = 1
    for brace in _BRACE.finditer(text):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if depth == 0:
            return brace.start()
    return -1


def _rest_of_line(text: str, start: int) -> StatedAnswer:
    """The rest of the marker's line, or the next line with text where there is no more on it."""
    window = text[start : start + _LONGEST_STATEMENT]
    if closer := _left_open(text[max(0, start - _LOOK_BACK) : start].rpartition("\n")[2]):
        line, newline, rest = window.partition("\n")
        window = line.replace(closer, " " * len(closer), 1) + newline + rest
    lead = _BLANK_LEAD.match(window)
    first = lead.end() if lead else 0
    line_end = _LINE_END.search(window, first)
    end = line_end.start() if line_end else len(window)
    # A list of short bullets is one statement of several answers.
    if window.endswith(("- ", "• "), 0, first) and (bullets := _MORE_BULLETS.match(window, end)):
        end = bullets.end()
    return StatedAnswer(window[first:end].rstrip(), start + first)


def _left_open(before: str) -> str | None:
    """The closing mark still due from emphasis or quotes that began before the marker's end."""
    for opener in reversed(list(_OPENER.finditer(before))):
        closer = "”" if opener[1] == "“" else opener[1][::-1]
        if closer not in before[opener.end() :]:
            return closer
    return None
