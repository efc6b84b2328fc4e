"""A message's Markdown as HTML that can't run, fetch, link or typeset anything, and that hides no word of it."""

from __future__ import annotations

import html
import re
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from markupsafe import Markup, escape

from evalkit.graders.expected import parsed_json

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_LONGEST = 50_000
# Unicode sets these aside for a program's own use. They stand in the text while it is parsed.
_OPEN, _CLOSE, _TIMES = _STAND_INS = "\ufdd0\ufdd1\ufdd2"
_MARK = '<mark title="What the grader read">{}</mark>'
_SYNTAX = re.compile(r"[*_`~|\[>#]|^\s*(?:[-+=]|\d+[.)])", re.MULTILINE)
_PRODUCT = re.compile(r"(?<=[A-Za-z0-9)])\*{1,2}(?=[A-Za-z0-9(])")
_LEADING_SYNTAX = re.compile(r"(?:```.*\n|[\s*_`~#>|]|[-+] |\d+[.)] )*")
_TRAILING_SYNTAX = "*_`~| \t\r\n"
_TAG = re.compile(r"(<[^>]*>)")
_SHOWN_TAG = re.compile(r'<(?:li value="(\d+)"|[^>]*)>')


def as_typed(before: str, read: str = "", after: str = "") -> Markup:
    """The text itself, with the part that a grader read highlighted."""
    marked = Markup(_MARK).format(read) if read else ""
    return Markup('<div class="ek-text" dir="auto" style="white-space: pre-wrap">{}{}{}</div>').format(
        before, marked, after
    )


@lru_cache(maxsize=256)
def rendered(before: str, read: str = "", after: str = "") -> Markup:
    """Where rendering would lose a word or the highlight, the text as typed."""
    text = before + read + after
    plain = not _SYNTAX.search(text) or len(text) > _LONGEST or isinstance(parsed_json(text), dict | list)
    if plain or any(character in text for character in _STAND_INS):
        return as_typed(before, read, after)
    source = _PRODUCT.sub(lambda stars: _TIMES * len(stars[0]), text)  # 2*3*4 is a sum, not emphasis.
    page = _html(source)
    if read:
        leading = _LEADING_SYNTAX.match(read)
        start, end = len(before) + (leading.end() if leading else 0), len(before) + len(read.rstrip(_TRAILING_SYNTAX))
        marked = _html(f"{source[:start]}{_OPEN}{source[start:end]}{_CLOSE}{source[end:]}") if start < end else ""
        if len(marked) != len(page) + 2 or marked.replace(_OPEN, "").replace(_CLOSE, "") != page:
            return as_typed(before, read, after)
        page = _highlighted(marked)
    if _letters(html.unescape(_SHOWN_TAG.sub(lambda tag: tag[1] or "", page))) != _letters(text):
        return as_typed(before, read, after)
    return Markup(f'<div class="ekr-prose" dir="auto">{page.replace(_TIMES, "*")}</div>')


def _html(source: str) -> str:
    """One line alone has no blocks: `- 5` and `42.` are answers, not lists."""
    from markdown_it.token import Token

    parser = _parser()
    blocks = parser.parse(source) if "\n" in source.strip() else None
    tokens = blocks or [Token("paragraph_open", "p", 1), *parser.parseInline(source), Token("paragraph_close", "p", -1)]
    return _drawn(tokens)


def _drawn(tokens: Sequence[Token]) -> str:
    pieces, addresses = [], []
    for token in tokens:
        match token.type:
            case "inline":
                pieces.append(_drawn(token.children or ()))
            case "link_open":
                addresses.append(token.attrs["href"])
                pieces.append("<u>")
            case "link_close":
                pieces.append(f'</u> <span class="ek-muted">({escape(addresses.pop())})</span>')
            case "image":
                pieces.append(f'<span class="ek-muted">▣ {escape(token.content)} ({escape(token.attrs["src"])})</span>')
            case _:
                pieces.append(_element(token))
    return "".join(pieces)


def _element(token: Token) -> str:
    """Nothing of the text reaches a tag or an attribute, but for a list item's number."""
    content = escape(token.content)
    if token.type in ("fence", "code_block"):
        language = f'<span class="ekr-language">{escape(token.info)}</span>' if token.info.strip() else ""
        return f'<pre dir="ltr">{language}{content}</pre>'
    if token.type == "code_inline":
        return f"<code>{content}</code>"
    if token.type == "list_item_open" and token.info.isdecimal():
        return f'<li value="{token.info}">'
    tag = "h6" if token.type.startswith("heading") else token.tag
    if token.nesting < 0:
        return f"</{tag}>"
    return f"<{tag}>" if tag else str(content)


def _highlighted(page: str) -> str:
    """A mark can't cross a tag, so each piece of text gets its own."""
    before, rest = page.split(_OPEN)
    read, after = rest.split(_CLOSE)
    pieces = (
        piece if piece.startswith("<") or not piece.strip() else _MARK.format(piece) for piece in _TAG.split(read)
    )
    return before + "".join(pieces) + after


def _letters(text: str) -> Counter[str]:
    return Counter(filter(str.isalnum, text))


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    class Parser(MarkdownIt):
        def normalizeLink(self, url: str) -> str:
            return url

    # Without these rules, backslashes, entities, line breaks and indents stay as they were typed.
    left_alone = ["escape", "entity", "newline", "reference", "autolink", "lheading"]
    return Parser("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable(left_alone)
