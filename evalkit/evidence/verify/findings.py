"""What a verification found, and the two ways of comparing: values with values, and a display with a fresh one."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from html import unescape
from itertools import islice
from typing import Any

from evalkit.types import as_text
from evalkit.wording import clip

HEADLINE = re.compile(
    r"(?<![\d,])([\d,]{1,12} of [\d,]{1,12}(?: attempts)? passed \([<>]?\d{1,3}%\))"
    r"(?:(?:, with [\w ,]{1,60})?[.\s]{1,4}(On cases like these, expect [<>]?\d{1,3}% to [<>]?\d{1,3}%))?"
)
"""A score as every view words it, and its interval where that follows."""

_PICTURE = re.compile(r'(?<=base64,)[\w+/=]+|(?<=class="ek-chart" width=")\d+')
"""What may vary with the fonts on a computer."""
STYLE = re.compile(r"<style\b.*?(?:</style>|\Z)", re.IGNORECASE | re.DOTALL)
_ALT = re.compile(r'<img\b[^<>]*?\balt="([^"<>]*)"[^<>]*>', re.IGNORECASE)
_BREAK = re.compile(r"</?(?:p|div|tr|li|h\d|br|summary|title|pre)\b[^<>]*>", re.IGNORECASE)
_CELL = re.compile(r"</t[dh]>", re.IGNORECASE)
_TAG = re.compile(r"<[^<>]*>")
_NUMBER = re.compile(r"[<>]?\d[\d,.]*")
_CLAIM = re.compile(
    r"(?<![\d,.])\d[\d,.]*(?:%| of \d+(?:,\d{3})*)|\$\d+(?:[,.]\d+)*|\b(?:me+ts?|misse[sd]|better|worse)\b"
)
"""A rate, a count, a cost or a verdict: what a reader takes from a line, however it is worded."""
_WORD = re.compile(r"[^\W\d_]+")
_SAME_CLAIM = {"meet": "met", "meets": "met", "misses": "missed"}
_MOST_NAMED, _MOST_LINES, _MOST_REWORDED = 3, 5_000, 200


@dataclass
class Findings:
    """Each is a list of sentences. Only `differences` fail a verification."""

    differences: list[str] = field(default_factory=list)
    newer_graders: list[str] = field(default_factory=list)
    not_rechecked: list[str] = field(default_factory=list)
    checked: list[str] = field(default_factory=list)
    on_trust: list[str] = field(default_factory=list)
    """The kinds of thing, such as "grades", that could have been altered unseen. The headline names them."""

    def add(self, other: "Findings", prefix: str = "") -> None:
        for name, sentences in vars(other).items():
            known, start = getattr(self, name), "" if name == "on_trust" else prefix
            known += [start + sentence for sentence in sentences if start + sentence not in known]

    def trust(self, kind: str, sentence: str) -> None:
        self.add(Findings(not_rechecked=[sentence], on_trust=[kind]))

    def compare_values(self, where: str, stated: Any, fresh: Any, *, strict: bool) -> None:
        """Unless `strict`, a key that only one side has is taken for a change between versions."""
        found = _mismatches(stated, fresh, "", strict)
        for _, (path, was, now) in zip(range(_MOST_NAMED), found, strict=False):
            self.differences.append(f"{where} gives {path} as {_shown(was)}, but the evidence gives {_shown(now)}.")

    def compare_display(self, where: str, shown: str, fresh: str, *, html: bool, strict: bool) -> None:
        """`strict` when the same code drew both. Otherwise wording may have changed, so figures and verdicts count."""
        if shown.split() == fresh.split():
            return
        lines, fresh_lines = (visible_lines(text) if html else _lines(text) for text in (shown, fresh))
        pairs = list(islice((_changed_lines if strict else _changed_figures)(lines, fresh_lines), _MOST_NAMED))
        for was, now in pairs:
            self.differences.append(f"{where} shows {_quoted(was, now)}, but the evidence gives {_quoted(now, was)}.")
        if pairs:
            return
        if not strict:
            self._quote_extra_lines(where, lines, fresh_lines)
        elif _PICTURE.sub("", shown).split() == _PICTURE.sub("", fresh).split():
            self.not_rechecked.append(
                f"{where} has a picture that this computer draws differently. Its description matches the evidence."
            )
        else:
            self.differences.append(f"{where} has markup or styles that evalkit did not write.")

    def _quote_extra_lines(self, where: str, shown: list[str], fresh: list[str]) -> None:
        """First those with a figure or verdict that this version can't confirm."""
        self.trust("wording", "Wording and charts, since another version of evalkit drew them.")
        confirmed = _claims(fresh)
        kinds = {line: "figures" if _claims([line]) - confirmed else "wording" for line in _only_in(shown, fresh)}
        for line in sorted(kinds, key=kinds.__getitem__)[:_MOST_NAMED]:
            self.trust(kinds[line], f"{where} says '{clip(line, 110)}', which this version does not.")


def visible_lines(html: str) -> list[str]:
    """The text of a page, a line for each paragraph, table row or picture."""
    text = _ALT.sub(r"<br>\1<br>", STYLE.sub("", html).replace("\n", " "))
    return _lines(unescape(_TAG.sub("", _CELL.sub(" ", _BREAK.sub("\n", text)))))


def _lines(text: str) -> list[str]:
    return [line for raw in text.split("\n") if (line := " ".join(raw.split()))]


def _changed_lines(shown: list[str], fresh: list[str]) -> Iterator[tuple[str, str]]:
    if shown[_MOST_LINES:] != fresh[_MOST_LINES:]:
        yield f"{len(shown):,} lines", f"{len(fresh):,} other lines"
    for kind, start, end, fresh_start, fresh_end in _aligned(shown, fresh):
        if kind != "equal":
            yield " ".join(shown[start:end]), " ".join(fresh[fresh_start:fresh_end])


def _changed_figures(shown: list[str], fresh: list[str]) -> Iterator[tuple[str, str]]:
    """A score that is not where it should be, and lines that give other figures or verdicts."""
    stated, recomputed = (HEADLINE.search("\n".join(lines)) for lines in (shown, fresh))
    if recomputed and (not stated or stated.groups() != recomputed.groups()):
        yield stated[0] if stated else "", recomputed[0]
        return
    wordings = ([_NUMBER.sub("#", line) for line in lines] for lines in (shown, fresh))
    known, renumbered = set(fresh), dict[str, str]()
    for kind, start, end, fresh_start, fresh_end in _aligned(*wordings):
        if kind == "equal":
            pairs = zip(shown[start:end], fresh[fresh_start:fresh_end], strict=True)
            renumbered |= {was: now for was, now in pairs if was not in known}
    yield from renumbered.items() or _changed_claims(shown, fresh)


def _changed_claims(shown: list[str], fresh: list[str]) -> Iterator[tuple[str, str]]:
    """Lines that only gained or lost words, and give one figure or verdict in place of another.

    A line that merely says more contradicts nothing: an earlier version may have shown more.
    """
    extra, missing = _only_in(shown, fresh), _only_in(fresh, shown)
    added, dropped = _claims(extra) - _claims(missing), _claims(missing) - _claims(extra)
    unmet = [(line, _words(line)) for line in missing if _claims([line]) & dropped][:_MOST_REWORDED]
    for was in (line for line in extra[:_MOST_LINES] if _claims([line]) & added):
        words = _words(was)
        alike = (now for now, other in unmet if words <= other or other <= words)
        if now := max(alike, key=lambda line: len(words & _words(line)), default=None):
            yield was, now


def _words(line: str) -> set[str]:
    return set(_WORD.findall(_CLAIM.sub(" ", line.lower())))


def _claims(lines: list[str]) -> Counter[str]:
    return Counter(_SAME_CLAIM.get(claim, claim) for claim in _CLAIM.findall("\n".join(lines).lower()))


def _only_in(lines: list[str], others: list[str]) -> list[str]:
    return list(Counter(lines) - Counter(others))


def _aligned(shown: list[str], fresh: list[str]) -> Iterator[tuple[str, int, int, int, int]]:
    yield from SequenceMatcher(None, shown[:_MOST_LINES], fresh[:_MOST_LINES]).get_opcodes()


def _mismatches(stated: Any, fresh: Any, path: str, strict: bool) -> Iterator[tuple[str, Any, Any]]:
    if isinstance(stated, dict) and isinstance(fresh, dict):
        for key in fresh | stated if strict else (key for key in fresh if key in stated):
            yield from _mismatches(stated.get(key), fresh.get(key), f"{path}.{key}".lstrip("."), strict)
    elif isinstance(stated, list) and isinstance(fresh, list | tuple) and len(stated) == len(fresh):
        for place, (was, now) in enumerate(zip(stated, fresh, strict=True)):
            yield from _mismatches(was, now, f"{path}[{place}]", strict)
    elif isinstance(stated, int | float) and isinstance(fresh, int | float):
        if not math.isclose(stated, fresh, rel_tol=1e-9, abs_tol=1e-12):  # Processors round differently.
            yield path, stated, fresh
    elif stated != fresh:
        yield path, stated, fresh


def _shown(value: Any) -> str:
    return "nothing" if value is None else clip(as_text(value), 80)


def _quoted(text: str, other: str) -> str:
    """From a little before the place where it departs from the other."""
    same = next((place for place, (a, b) in enumerate(zip(text, other, strict=False)) if a != b), 0)
    start = max(0, same - 40)
    return f"'{'…' if start else ''}{clip(text[start:], 110)}'" if text else "nothing there"
