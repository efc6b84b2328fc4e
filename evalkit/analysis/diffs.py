"""How a reply differs from the expected value, word by word or field by field."""

import re
from difflib import SequenceMatcher
from typing import Any

from evalkit.graders.expected import listed, parsed_json
from evalkit.types import Case, Json, as_text

# Chinese, Japanese and Thai leave no spaces between words, so each of their characters stands alone.
_SPACELESS = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"\s*(?:[{_SPACELESS}]|[^\s{_SPACELESS}!-/:-@\[-`{{-~]+|\S)")
_MOST_WORDS = 1_500
_FEWEST_WORDS = 3
_ALIKE = 0.4
_MOST_FIELDS = 100


def word_diff(expected: Any, got: str) -> list[tuple[str, str]]:
    """Runs of `same`, `missing` and `extra` text against the nearest accepted answer; none if it would not help."""
    words = _words(got)
    pairs = [_words(as_text(answer)) for answer in listed(expected)[:10]]
    tried = [
        (SequenceMatcher(None, _folded(wanted), _folded(words), autojunk=len(words) > 300), wanted)
        for wanted in pairs
        if _FEWEST_WORDS <= len(wanted) <= _MOST_WORDS and len(words) <= _MOST_WORDS
    ]
    matcher, wanted = max(tried, key=lambda pair: pair[0].ratio(), default=(None, []))
    if matcher is None or not _ALIKE <= matcher.ratio() < 1:
        return []
    runs = []
    for step, start, end, got_start, got_end in matcher.get_opcodes():
        if step != "equal":
            runs.append(("missing", "".join(wanted[start:end])))
        runs.append(("same" if step == "equal" else "extra", "".join(words[got_start:got_end])))
    return [run for run in runs if run[1]]


def field_diff(case: Case, entry: Json) -> list[Json]:
    """Each field that a grader scored, wrong ones first. Empty unless the grader read an object."""
    got, parts = entry.get("answer"), entry.get("parts")
    if not isinstance(got, dict) or not isinstance(parts, dict):
        return []
    objects = (parsed_json(answer) for answer in listed(case.expected))
    wanted = next((found for found in objects if isinstance(found, dict) and found.keys() <= parts.keys()), {})
    fields = [
        {
            "field": name,
            "expected": _shown(wanted[name] if name in wanted else case.get(name)),
            "got": _shown(got[name]) if name in got else None,
            "right": right is True,
        }
        for name, right in parts.items()
        if name in wanted or case.column(name)
    ]
    return sorted(fields, key=lambda field: bool(field["right"]))[:_MOST_FIELDS]


def _words(text: str) -> list[str]:
    return _WORD.findall(text.strip()[: 40 * _MOST_WORDS].rstrip())


def _folded(words: list[str]) -> list[str]:
    return [word.strip() for word in words]


def _shown(value: Any) -> str:
    return "null" if value is None else as_text(value)
