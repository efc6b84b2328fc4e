"""Looking past what does not change an answer: case, emphasis, quotes and fences."""

import re
import unicodedata
from collections.abc import Iterator

from evalkit.graders.reading.thinking import Span

_FULL_STOPS = (".", "。", "．", "।", "۔")
_FENCE = re.compile(r"(`{3,9}+|~{3,9}+)(?:[\w+-]{0,20}[ \t]{0,9}\r?\n)?")
_LATEX_STYLE = re.compile(r"\\(?:boxed|fbox|text|textbf|textit|textrm|texttt|mathrm|mathbf)\s?\{")
_LINE_MARK = re.compile(r"(?:#{1,6}|>) ")
_PAIRS = (
    *((mark, mark) for mark in ("**", "__", "*", "_", "`", '"', "'", "$$", "$")),
    *zip("“‘„„«»‹「『", "”’“”»«›」』", strict=True),
    ("\\(", "\\)"),
    ("\\[", "\\]"),
)
_OPENERS = ("#", ">", "~", "\\", *(opener for opener, _ in _PAIRS))
_DEEPEST_WRAPPING = 12
_ARTICLES = frozenset(("a", "an", "the"))
_WORD = re.compile(r"[^\W_]+")
_ACCENTS = re.compile("[\u0300-\u036f]+")


def caseless(text: str) -> str:
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold())


def fold(text: str) -> str:
    """The form in which answers are compared: case, outer space and a final full stop make no difference."""
    text = caseless(text.strip())
    return text[:-1].rstrip() if len(text) > 1 and text.endswith(_FULL_STOPS) else text


def without_accents(text: str) -> str:
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text))


def bare_words(text: str) -> str:
    """The looser form: words alone, with no accents, punctuation or articles."""
    words = _WORD.findall(without_accents(text).casefold())
    return " ".join([word for word in words if word not in _ARTICLES] or words)


def trimmed(text: str, span: Span | None = None) -> Span:
    """A stretch of text without its outer space."""
    start, end = span or (0, len(text))
    piece = text[start:end]
    start += len(piece) - len(piece.lstrip())
    return start, start + len(piece.strip())


def peelings(text: str, span: Span | None = None) -> Iterator[Span]:
    """A stretch of text, then what is left as each wrapper comes off. An answer such as `__init__` is among them."""
    layer: Span | None = span or (0, len(text))
    for _ in range(_DEEPEST_WRAPPING):
        if layer is None:
            return
        start, end = trimmed(text, layer)
        yield start, end
        inner = _inside(text[start:end])
        layer = inner and (start + inner[0], start + inner[1])


def unwrapped(text: str, span: Span | None = None) -> Span:
    """A stretch of text with every wrapper off."""
    *_, innermost = peelings(text, span)
    return innermost


def _inside(piece: str) -> Span | None:
    if not piece.startswith(_OPENERS):
        return None
    if mark := _LINE_MARK.match(piece):
        return mark.end(), len(piece)
    end = len(piece) - piece.endswith(_FULL_STOPS)
    if (fence := _FENCE.match(piece)) and piece.endswith(fence[1], fence.end(), end):
        return fence.end(), end - len(fence[1])
    if (style := _LATEX_STYLE.match(piece)) and piece.endswith("}", 0, end):
        return style.end(), end - 1
    for opener, closer in _PAIRS:
        if piece.startswith(opener) and piece.endswith(closer, len(opener) + 1, end):
            return len(opener), end - len(closer)
    return None
