"""How one text differs from another, word by word, and a reply from the expected value."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from evalkit.graders.expected import listed, parsed_json
from evalkit.schema import GradeEntry
from evalkit.types import Case, as_text

# Chinese, Japanese and Thai leave no spaces between words, so each of their characters stands alone.
_SPACELESS = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = rf"(?:[{_SPACELESS}]|[^\s{_SPACELESS}!-/:-@\[-`{{-~]+|\S)"
_WORD_OR_GAP, _GAP_AND_WORD = re.compile(rf"\s+|{_WORD}"), re.compile(rf"\s*{_WORD}")
_MOST_WORDS = 1_500
_MOST_PIECES = 4_000
_FEWEST_WORDS = 3
_ALIKE = 0.4
_MOST_FIELDS = 100


class Stretch(NamedTuple):
    """Text that is in both, `missing` from the second, or `extra` in it."""

    kind: Literal["same", "missing", "extra"]
    text: str


@dataclass(frozen=True)
class FieldDiff:
    name: str
    expected: str
    got: str | None
    right: bool


def word_diff(before: str, after: str, *, context: int) -> list[Stretch]:
    """By word, or in long texts by line. Of a long stretch that is the same, `context` characters stay at each end."""
    old, new = _WORD_OR_GAP.findall(before), _WORD_OR_GAP.findall(after)
    if len(old) + len(new) > _MOST_PIECES:
        old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    return [
        Stretch(kind, f"{text[:context]} […] {text[-context:]}" if kind == "same" and text[3 * context :] else text)
        for kind, text in _stretches(SequenceMatcher(str.isspace, old, new), old, new)
    ]


def answer_diff(expected: object, got: str) -> list[Stretch]:
    """Against the nearest accepted answer, whatever the spacing. Empty where it would not help."""
    words = _words(got)
    answers = [_words(as_text(answer)) for answer in listed(expected)[:10]]
    tried = [
        (SequenceMatcher(None, _folded(wanted), _folded(words), autojunk=len(words) > 300), wanted)
        for wanted in answers
        if _FEWEST_WORDS <= len(wanted) <= _MOST_WORDS and len(words) <= _MOST_WORDS
    ]
    matcher, wanted = max(tried, key=lambda pair: pair[0].ratio(), default=(None, []))
    return list(_stretches(matcher, wanted, words)) if matcher and _ALIKE <= matcher.ratio() < 1 else []


def field_diff(case: Case, entry: GradeEntry) -> list[FieldDiff]:
    """Each field that a grader scored, wrong ones first. Empty unless the grader read an object."""
    got, parts = entry.get("answer"), entry.get("parts")
    if not isinstance(got, dict) or not isinstance(parts, dict):
        return []
    objects = (parsed_json(answer) for answer in listed(case.expected))
    wanted = next((found for found in objects if isinstance(found, dict) and found.keys() <= parts.keys()), {})
    fields = [
        FieldDiff(
            name,
            _shown(wanted[name] if name in wanted else case.get(name)),
            _shown(got[name]) if name in got else None,
            right is True,
        )
        for name, right in parts.items()
        if name in wanted or case.column(name)
    ]
    return sorted(fields, key=lambda field: field.right)[:_MOST_FIELDS]


def _stretches(matcher: SequenceMatcher[str], old: Sequence[str], new: Sequence[str]) -> Iterator[Stretch]:
    for step, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if step != "equal" and old_start < old_end:
            yield Stretch("missing", "".join(old[old_start:old_end]))
        if new_start < new_end:
            yield Stretch("same" if step == "equal" else "extra", "".join(new[new_start:new_end]))


def _words(text: str) -> list[str]:
    return _GAP_AND_WORD.findall(text.strip()[: 40 * _MOST_WORDS].rstrip())


def _folded(words: list[str]) -> list[str]:
    return [word.strip() for word in words]


def _shown(value: object) -> str:
    return "null" if value is None else as_text(value)
