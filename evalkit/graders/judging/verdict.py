"""Reading a judge's own final verdict, and never guessing one."""

import re
from collections import deque
from dataclasses import dataclass

from evalkit.graders.reading.objects import last_object
from evalkit.graders.reading.plain import fold, unwrapped
from evalkit.graders.reading.thinking import split_thinking
from evalkit.types import Json, Reply, as_text
from evalkit.wording import clip

LONGEST_REASON = 1_000
MARKERS_TRIED = 10
_WORDS = {
    **dict.fromkeys(("pass", "passed", "correct", "yes", "true"), True),
    **dict.fromkeys(("fail", "failed", "incorrect", "no", "false"), False),
}
_VERDICT_KEYS = ("verdict", "pass", "passed", "grade", "result")
_REASON_KEYS = ("reason", "reasons", "reasoning", "explanation")
_MARKER = re.compile(
    r"(?:^[ \t#*_-]{0,9}|(?<=[.!?] )[*_]{0,3}|\b(?=my (?:own |final )?verdict))"
    r"(?:(?:so|my|the|own|final|overall),? ){0,3}verdict[*_]{0,3}(?: ?[:：]| is\b:?|(?=[ \r]{0,3}\n))",
    re.IGNORECASE | re.MULTILINE,
)
_VALUE = re.compile(
    r"""[\s*_`"'\[✅❌]{0,12}([a-z]{2,9})[*_`"'\] ✅❌]{0,6}(?:[.!]?[*_\s]{0,6}$|[.,;] |[-–—] |\(|because )"""
)
_SECOND_THOUGHT = re.compile(r"\W{0,3}(?:or|but|though|not really|if|unless|maybe|partly|partially|mostly|pass|fail)\b")
TAKES_BACK = re.compile(r"\W{0,6}(?:wait|on second thoughts?|on reflection|correction|actually,? no)\b", re.IGNORECASE)
_QUOTED = re.compile(
    r'```(?s:.{0,4000}?)```|"[^"\n]{0,2000}+"|“[^“”]{0,2000}+”|`[^`\n]{0,2000}+`|^[ \t]{0,4}>.*'
    r"|<(\w{1,20}-[0-9a-f]{8})>(?s:.{0,4000}?)</\1>",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Ruling:
    passed: bool | None
    """None where there is no clear verdict; `reason` then says why."""
    reason: str
    rating: float | None = None


def read_verdict(answer: Reply, graded: str) -> Ruling:
    """`graded` is the text under judgement: a verdict that the judge may only be repeating from it is not its own."""
    text = said_by(answer)
    if isinstance(text, Ruling):
        return text
    verdict = _from_json(text, graded) or _from_marker(text, graded) or _from_last_line(text, graded)
    return verdict or Ruling(None, f"The judge gave no verdict. It ended: '{clip(text[-120:], 120)}'")


def said_by(answer: Reply) -> str | Ruling:
    """The judge's words without its reasoning, or why there are none to read."""
    visible = split_thinking(answer.text)
    if answer.finish_reason == "length" or visible.unclosed:
        return Ruling(None, "The judge was cut off before it finished. Raise its max_tokens.")
    if answer.finish_reason == "content_filter":
        return Ruling(None, "The judge refused to answer.")
    start, end = unwrapped(visible.text)
    return visible.text[start:end]


def closing_object(text: str, graded: str) -> tuple[Json, str]:
    """The JSON object that the judge ends on, if it is its own, with its keys in lower case; and the text before it."""
    found = last_object(text)
    if found is None or found.value is None or text[found.span[1] :].strip("` \r\n"):
        return {}, text
    if found.span[0] and text[found.span[0] : found.span[1]] in graded:
        return {}, text
    return {key.lower(): value for key, value in found.value.items()}, text[: found.span[0]]


def reason_in(values: Json, before: str) -> str:
    return next((as_text(values[key]) for key in _REASON_KEYS if key in values), before)


def without_quotations(text: str) -> str:
    """Of the same length, so that a place in one is the same place in the other."""
    return _QUOTED.sub(lambda quote: "\0" * len(quote[0]), text)


def _from_json(text: str, graded: str) -> Ruling | None:
    values, before = closing_object(text, graded)
    said = [as_text(values[key]) for key in _VERDICT_KEYS if key in values]
    if not said:
        return None
    meanings = {_WORDS.get(fold(word)) for word in said}
    if len(meanings) > 1 or None in meanings:
        return _unclear(", ".join(said))
    return Ruling(meanings.pop(), clip(reason_in(values, before), LONGEST_REASON))


def _from_marker(text: str, graded: str) -> Ruling | None:
    own_words = without_quotations(text)
    graded = " ".join(graded.split()).casefold()
    lines: list[tuple[re.Match[str], str, bool]] = []
    for marker in deque(_MARKER.finditer(own_words), maxlen=MARKERS_TRIED):
        said = text[marker.end() :].lstrip(" \t\r\n*_").partition("\n")[0]
        repeated = " ".join(f"{marker[0]} {said}".split()).casefold() in graded
        if not (repeated and text[: marker.start()].rstrip().endswith(":")):
            lines.append((marker, said, repeated))
    if not lines:
        return None
    last, said, repeated = lines[-1]
    passed, after = _meaning(said), text[last.end() :].partition(said or "\n")[2].strip()
    if passed is None:
        return _unclear(said)
    if TAKES_BACK.match(after):
        return Ruling(None, f"The judge went back on its verdict: '{clip(after, 120)}'")
    if repeated and ((last.start() and after) or any(_meaning(earlier) is not passed for _, earlier, _ in lines)):
        return Ruling(None, "The judge's last verdict may be a quotation from the reply.")
    return Ruling(passed, clip(f"{text[: last.start()]} {after}".strip() or said.replace("**", ""), LONGEST_REASON))


def _from_last_line(text: str, graded: str) -> Ruling | None:
    reason, _, line = text.rpartition("\n")
    start, end = unwrapped(line)
    word = fold(line[start:end])
    if word not in _WORDS or (reason and word in map(fold, graded.splitlines())):
        return None
    return Ruling(_WORDS[word], clip(reason, LONGEST_REASON))


def _meaning(said: str) -> bool | None:
    said = said.strip().lower()
    value = _VALUE.match(said)
    # A reason may follow on the same line, but not a second thought.
    return _WORDS.get(value[1]) if value and not _SECOND_THOUGHT.match(said, value.end()) else None


def _unclear(said: str) -> Ruling:
    return Ruling(None, f"The judge's verdict, '{clip(said, 60)}', is neither pass nor fail.")
