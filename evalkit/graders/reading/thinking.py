"""Telling a reply's answer from the reasoning that came with it, in whichever wrapper its model uses."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from evalkit.types import Reply

Span: TypeAlias = tuple[int, int]

_TAG = r"(?:\w{1,12}[:|]|longcat_)?(?:think(?:ing)?|thought)(?:_fast(?:er)?|:\w{1,20})?"
_THOUGHT = r"(?:of_)?(?:think(?:ing)?|thought)"
_HEADER = r"(?:<\|(?:start|begin)\|>)?(?:assistant)?"
# As the chat templates of open models write them. docs/graders.md says whose each is.
_WRAPPERS = rf"""
      (?P<opens_anywhere><think(?:ing)?>)
    | (?P<opens><{_TAG}> | \[THINK\] | ◁think▷ | <\|(?:plamo:)?(?:begin|start)_{_THOUGHT}(?::plamo)?\|>
        | <\|think(?:[:_]start)?\|> | <\|inner_prefix\|> | <\|channel>thought | <unused94>(?:thought)? | \[unused16\]
        | <\|open\|>[ ]?think[ ]?<\|sep\|> | <\|content_thinking\|>
        | {_HEADER}(?:<\|channel\|>analysis|[ ]?to=self)<\|message\|>
        | \A(?-i:analysis(?=[A-Z][a-z ])) )
    | (?P<closes></{_TAG}> | \[/THINK\] | ◁/think▷ | <\|(?:plamo:)?end_{_THOUGHT}(?::plamo)?\|>
        | <\|(?:/think|think[:_]end)\|> | <\|inner_suffix\|> | <channel\|> | <unused95> | \[unused17\]
        | <\|close\|>[ ]?think[ ]?<\|sep\|> )
    | (?P<answers>{_HEADER}(?:<\|channel\|>final(?:[ ]?<\|constrain\|>\w{{1,12}})?|[ ]?to=user)<\|message\|>
        | (?-i:assistantfinal|\[BEGIN[ ]FINAL[ ]RESPONSE\]) | {_HEADER}<\|content(?:_text)?\|> )
    | (?P<control><\|(?:open|close)\|>[ ]?\w{{1,12}}[ ]?<\|sep\|> | \[END[ ]FINAL[ ]RESPONSE\] | <turn\|>
        | <\|(?:(?:start|end)_(?:response|text)|(?:begin|end)_of_solution|end|return|eo[mt]|eot_id|im_end
              |end_message|message_model|content_model_end_sampling)\|> )
"""
_MARK = re.compile(rf"(?=[<\[◁at ])(?:{_WRAPPERS})(?:\s*\n)?", re.IGNORECASE | re.VERBOSE)
_GRANITE = re.compile(r"\s*Here(?: is|'s) my thought process:(?P<thought>.*?)Here(?: is|'s) my response:\s*", re.DOTALL)
_ASKED_FOR = re.compile(r"\s*<(reasoning|scratchpad)>(?P<thought>.*?)(?P<end></\1>\s*|\Z)", re.DOTALL | re.IGNORECASE)
_RESPONSE = re.compile(r"\s*<(response|answer(?=>\s*+[^\n<]*+\n\s*+[^\s<]))>(?P<inside>.*)</\1>\s*", re.DOTALL)


@dataclass(frozen=True)
class Visible:
    """A reply without its reasoning. `pieces` are the stretches of the original that `text` is made of."""

    text: str
    reasoning: str = ""
    unclosed: bool = False
    pieces: tuple[Span, ...] = ()

    def in_reply(self, span: Sequence[int]) -> list[int]:
        """Where a stretch of `text` lies in the whole reply."""
        return [self._position(span[0]), self._position(max(span[0], span[1] - 1)) + 1]

    def _position(self, offset: int) -> int:
        for start, end in self.pieces:
            if offset < end - start:
                return start + offset
            offset -= end - start
        return self.pieces[-1][1] - 1 if self.pieces else offset

    def narrowed(self, start: int, end: int, reasoning: str = "") -> "Visible":
        """The same, with only a stretch of `text` left."""
        first, last = self.in_reply((start, end))
        pieces = ((max(one, first), min(other, last)) for one, other in self.pieces or [(0, len(self.text))])
        kept = tuple(piece for piece in pieces if piece[0] < piece[1])
        return Visible(self.text[start:end], f"{self.reasoning}\n{reasoning}".strip(), pieces=kept)


def split_thinking(text: str) -> Visible:
    """Set aside what is in a reasoning block, or before a lone mark that ends one. An unclosed one leaves no answer."""
    if granite := _GRANITE.match(text):
        return Visible(text).narrowed(granite.end(), len(text), granite["thought"])
    shown: list[Span] = []
    hidden: list[Span] = []
    position, thinking = 0, False
    for mark in _marks(text):
        ends_reasoning = mark.lastgroup in ("closes", "answers")
        if ends_reasoning and not thinking:
            hidden += shown
            shown = []
        (hidden if thinking or ends_reasoning else shown).append((position, mark.start()))
        position = mark.end()
        thinking = thinking if mark["control"] else not ends_reasoning
    if position == 0:
        return Visible(text)
    (hidden if thinking else shown).append((position, len(text)))
    reasoning = "\n".join(text[start:end] for start, end in sorted(hidden)).strip()
    if thinking:
        return Visible("", reasoning, unclosed=True)
    pieces = tuple((start, end) for start, end in shown if text[start:end].strip())
    return Visible("".join(text[start:end] for start, end in pieces), reasoning, pieces=pieces)


def _marks(text: str) -> Iterator[re.Match[str]]:
    """Further on in a reply, an opening mark is only being talked about. With no reasoning, nothing is taken out."""
    marks, position = [], 0
    for mark in _MARK.finditer(text):
        if not mark["opens"] or (mark.start() - position < 20 and not text[position : mark.start()].strip()):
            marks.append(mark)
            position = mark.end()
    return iter(() if all(mark["control"] for mark in marks) else marks)


def answer_part(text: str) -> Visible:
    """As `split_thinking`, and without the tags that a prompt may also ask for, which a check of format must see."""
    visible = split_thinking(text)
    if notes := _ASKED_FOR.match(visible.text):
        if not notes["end"]:
            return Visible("", notes["thought"], unclosed=True)
        visible = visible.narrowed(notes.end(), len(visible.text), notes["thought"])
    response = _RESPONSE.fullmatch(visible.text)
    return visible.narrowed(*response.span("inside")) if response else visible


def with_reasoning_apart(reply: Reply) -> Reply:
    """The same reply, with any reasoning moved from `text` to `reasoning`."""
    visible = split_thinking(reply.text)
    if visible.text == reply.text:
        return reply
    reasoning = "\n".join(filter(None, (reply.reasoning, visible.reasoning)))
    return replace(reply, text=visible.text, reasoning=reasoning or None)
