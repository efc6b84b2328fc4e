"""The text that a reader sees in any HTML."""

import re
from html import unescape

STYLE = re.compile(r"<style\b.*?(?:</style>|\Z)", re.IGNORECASE | re.DOTALL)
_ALT = re.compile(r'<img\b[^<>]*?\balt="([^"<>]*)"[^<>]*>', re.IGNORECASE)
_BREAK = re.compile(r"</?(?:p|div|tr|li|h\d|br|summary|title|pre)\b[^<>]*>", re.IGNORECASE)
_CELL = re.compile(r"</t[dh]>", re.IGNORECASE)
_TAG = re.compile(r"<[^<>]*>")


def visible_lines(html: str) -> list[str]:
    """A line for each paragraph, table row or picture."""
    text = _ALT.sub(r"<br>\1<br>", STYLE.sub("", html).replace("\n", " "))
    return plain_lines(unescape(_TAG.sub("", _CELL.sub(" ", _BREAK.sub("\n", text)))))


def plain_lines(text: str) -> list[str]:
    """Without blank lines or extra spaces."""
    return [line for raw in text.split("\n") if (line := " ".join(raw.split()))]
