"""Telling a reply's answer from the reasoning that came with it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from evalkit.types import Reply

Span: TypeAlias = tuple[int, int]

_TAG = re.compile(r"<(/?)think(?:ing)?>(?:\s*\n)?", re.IGNORECASE)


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


def split_thinking(text: str) -> Visible:
    """Set aside what is in think tags or before a lone closing tag. An unclosed block leaves no answer."""
    shown: list[Span] = []
    hidden: list[Span] = []
    position, thinking = 0, False
    for tag in _TAG.finditer(text):
        closes = bool(tag[1])
        if closes and not thinking:
            hidden += shown
            shown = []
        (hidden if thinking or closes else shown).append((position, tag.start()))
        position, thinking = tag.end(), not closes
    if position == 0:
        return Visible(text)
    (hidden if thinking else shown).append((position, len(text)))
    reasoning = "\n".join(text[start:end] for start, end in sorted(hidden)).strip()
    if thinking:
        return Visible("", reasoning, unclosed=True)
    pieces = tuple((start, end) for start, end in shown if text[start:end].strip())
    return Visible("".join(text[start:end] for start, end in pieces), reasoning, pieces=pieces)


def with_reasoning_apart(reply: Reply) -> Reply:
    """The same reply, with anything in think tags moved from `text` to `reasoning`."""
    visible = split_thinking(reply.text)
    if visible.text == reply.text:
        return reply
    reasoning = "\n".join(filter(None, (reply.reasoning, visible.reasoning)))
    return replace(reply, text=visible.text, reasoning=reasoning or None)
