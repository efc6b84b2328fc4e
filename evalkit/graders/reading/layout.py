"""The places in a reply where an answer stands out, whatever kind of answer it is: keys, first and last lines."""

import json
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal, TypeAlias

from evalkit.graders.reading.filler import NEGATION, is_aside, names_the_answer
from evalkit.graders.reading.objects import leading_objects
from evalkit.graders.reading.plain import trimmed
from evalkit.graders.reading.thinking import Span

Source: TypeAlias = Literal["whole", "stated", "opening", "closing", "prose"]
"""Where an answer was read."""

FROM_PROSE = "it was read from prose"
RIVALS = "the reply gives more than one answer"
UNKNOWN_WORDS = "the words beside it may change its meaning"
NOT_UNDERSTOOD = "it may answer in other words"

NEAR = 4_000
"""How far a reader looks for what else a reply may mean, so that the time taken grows only with its length."""

_LINES_AT_EACH_END = 60
_LONGEST_LINE = 2_000
_LONGEST_PREAMBLE = 200
_PREAMBLE_LINES = 3
_MOST_PAIRS = 200

_LINE = re.compile(r"^(?![ \t]{0,9}(?:```[\w+-]{0,20}|[-=*_|:$ ]*+|\\[\[\]])[ \t\r]*+$).+", re.MULTILINE)
_KEY = r"(?P<key>[^\W\d_][^\s:：|=<>.,;!?]{0,30}+(?: [^\s:：|=<>.,;!?]{1,30}+){0,4})"
_KEY_LINE = re.compile(
    rf"[\W_]{{0,12}}?(?:\d\. [*_]{{0,3}})?{_KEY}"
    r"(?:[ *_]{0,3}(?:(?<!\d):|:(?!\d)|：|(?<= )(?:\||->|→))(?:[*_]{1,3}(?=\s|$))?|$)"
)
_LIST_NUMBER = re.compile(r"(\d{1,3})[.)][*_]{0,2} +\S")
_LIST_ITEM = re.compile(rf"^[#*_ \t]{{0,9}}{_LIST_NUMBER.pattern}", re.MULTILINE)
_TAGGED = re.compile(r"<(?P<key>[A-Za-z_][\w-]{0,30})>\s{0,20}+(?P<value>[^<>]{1,200}?)\s{0,20}</(?P=key)>")
_STRING = r"""(?:"(?:[^"\\\n]|\\.)*+"|'[^'\\\n]{0,200}+')"""
_PAIR = re.compile(
    rf"(?P<key>{_STRING})(?:\s{{0,9}}:\s{{0,20}}(?P<value>{_STRING}|[-+.\w]{{1,60}}|\[[^\[\]{{}}]{{0,2000}}+\]))?"
)
_SENTENCE = re.compile(r"(?:[^.!?。\n]++|(?<=\b[A-Z])\.|[.!?](?![*_\"”')]{0,3}(?:\s|$)))++[.!?。]?[*_\"”')]{0,3}")
_NEW_QUESTION = re.compile(
    r"\n[#*_ \t]{0,9}(?:Q|(?:next |new )?(?:question|problem|exercise)|user|human|input) ?\d{0,3}[*_]{0,3}[:：]",
    re.IGNORECASE,
)

CUT = re.compile(
    r"""[.!。！](?=[*_"”'`)]{0,4}(?:\s|$))|[。！，；：（—\r\n|]|[,;:](?!\d)|\s[-–]{1,2}\s(?![\d$(])|\s[(\[]|$"""
    r"|\s(?:because|since|due to|as (?:it|the|they|he|she|there))\b|(?<=\*\*) (?=[A-Z][a-z])"
)
"""What cuts an answer off from its explanation."""


@dataclass(frozen=True)
class Keyed:
    """A value under a key: on a line, in a tag or in JSON."""

    key: str
    text: str
    span: Span

    @property
    def is_the_answer(self) -> bool:
        return names_the_answer(self.key)


def lines_of(text: str) -> list[Span]:
    """The lines that hold more than a fence or a rule. Of a very long reply, only those near its ends."""
    found = _LINE.finditer(text)
    near_the_ends = [*islice(found, _LINES_AT_EACH_END), *deque(found, maxlen=_LINES_AT_EACH_END)]
    spans = (trimmed(text, line.span()) for line in near_the_ends)
    return [(start, min(end, start + _LONGEST_LINE)) for start, end in spans if start < end]


def both_ends(text: str) -> str:
    return text if len(text) <= 2 * NEAR else f"{text[:NEAR]}\n{text[-NEAR:]}"


def before_running_on(text: str) -> str:
    """What a reply says before it sets itself another question. Empty if it sets none."""
    question = _NEW_QUESTION.search(text, 0, NEAR)
    return text[: question.start()].rstrip() if question else ""


def numbers_a_list(text: str, start: int) -> bool:
    """Whether the digits here are like the 1 of "1. First, …"."""
    number = _LIST_NUMBER.match(text, start)
    if number is None or text[max(0, start - 12) : start].rpartition("\n")[2].strip("#*_ \t"):
        return False
    listed = {int(item) for item in _LIST_ITEM.findall(text, max(0, start - NEAR), start + NEAR)}
    return number[1] == "1" or not listed.isdisjoint((int(number[1]) - 1, int(number[1]) + 1))


def sentences_of(text: str, start: int, end: int) -> list[Span]:
    spans = (trimmed(text, sentence.span()) for sentence in _SENTENCE.finditer(text, start, end))
    return [span for span in spans if any(map(str.isalnum, text[span[0] : span[1]]))]


def opening_line(text: str, lines: list[Span], has_answer: Callable[[str], object]) -> Span | None:
    """The first line, or the one after a preamble such as "Sure! Here it is:"."""
    for start, end in lines[: _PREAMBLE_LINES + 1]:
        line = text[start:end]
        if has_answer(line):
            return start, end
        if len(line) > _LONGEST_PREAMBLE or NEGATION.search(line) or (len(line.split()) < 5 and is_aside(line)):
            break
    return None


def keyed_lines(text: str, lines: list[Span]) -> list[Keyed]:
    """`Key: value`, a table's row, `<key>value</key>`, or a line under a heading that names the answer."""
    found = []
    for (start, end), following in zip(lines, [*lines[1:], None], strict=False):
        line = _KEY_LINE.match(text, start, end)
        if line is None:
            continue
        value = trimmed(text, (line.end(), end))
        if value[0] < value[1]:
            found.append(Keyed(line["key"].strip("*_\"'`"), text[value[0] : value[1]], value))
        elif following and names_the_answer(line["key"]):
            found.append(Keyed(line["key"], text[following[0] : following[1]], following))
    tags = deque(_TAGGED.finditer(text), maxlen=_MOST_PAIRS)
    found += [Keyed(tag["key"], tag["value"], tag.span("value")) for tag in tags]
    return sorted((keyed for keyed in found if not is_aside(keyed.key)), key=lambda keyed: keyed.span)


def json_values(text: str) -> Iterator[list[Keyed]]:
    """The plain values and flat lists of each object that could be the answer, at any depth."""
    for found in leading_objects(text):
        pairs = islice(_PAIR.finditer(text, *found.span), _MOST_PAIRS)
        yield [Keyed(_decoded(pair["key"]), _decoded(pair["value"]), _inside(pair)) for pair in pairs if pair["value"]]


def blanked(text: str, spans: Iterable[Span]) -> str:
    """The text with some stretches turned to spaces, so that every place in it stays where it was."""
    pieces, position = [], 0
    for start, end in sorted(spans):
        pieces += [text[position:start], " " * max(0, end - max(start, position))]
        position = max(position, end)
    return "".join([*pieces, text[position:]])


def _inside(pair: re.Match[str]) -> Span:
    start, end = pair.span("value")
    return (start + 1, end - 1) if pair["value"][0] in "\"'" else (start, end)


def _decoded(written: str) -> str:
    try:
        value = json.loads(written) if written[0] in '"[' else written.strip("'")
    except ValueError:
        return written.strip('"')
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
