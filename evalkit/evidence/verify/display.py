"""Comparing a display with a fresh one, to the letter. That holds only where this very build drew both."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import starmap

from evalkit.evidence.html_text import plain_lines, visible_lines
from evalkit.evidence.verify.findings import Findings
from evalkit.wording import clip

_PICTURE = re.compile(r' src="data:image/png;base64,[\w+/=]*"|(?<=class="ek-chart") width="\d+"')
"""What varies with the fonts on a computer, and is missing where it can't draw charts."""
_MOST_LINES = 5_000


def compare_display(where: str, shown: str, fresh: str, *, html: bool = True) -> Findings:
    if shown.split() == fresh.split():
        return Findings()
    findings, lines = Findings(), map(visible_lines if html else plain_lines, (shown, fresh))
    faults = [
        f"{where} shows {was}, but the evidence gives {now}."
        for was, now in starmap(quoted_apart, _changed_lines(*lines))
    ]
    if faults:
        findings.name_first(faults, "passage")
    elif _PICTURE.sub("", shown).split() == _PICTURE.sub("", fresh).split():
        findings.trust(
            "charts",
            f"{where} has a chart that this computer draws differently: it was swapped, or drawn with other fonts. "
            "Go by the charts that evalkit verify --report draws.",
        )
    else:
        findings.differences.append(f"{where} has markup or styles that evalkit did not write.")
    return findings


def _changed_lines(shown: list[str], fresh: list[str]) -> Iterator[tuple[str, str]]:
    if shown[_MOST_LINES:] != fresh[_MOST_LINES:]:
        yield f"{len(shown):,} lines", f"{len(fresh):,} other lines"
    for kind, start, end, first, last in SequenceMatcher(None, shown[:_MOST_LINES], fresh[:_MOST_LINES]).get_opcodes():
        if kind != "equal":
            yield " ".join(shown[start:end]), " ".join(fresh[first:last])


def quoted_apart(one: str, other: str) -> tuple[str, str]:
    return _quoted(one, other), _quoted(other, one)


def _quoted(text: str, other: str) -> str:
    """From a little before the place where it departs from the other."""
    same = next((place for place, (a, b) in enumerate(zip(text, other, strict=False)) if a != b), 0)
    start = max(0, same - 40)
    return f"'{'…' if start else ''}{clip(text[start:], 110)}'" if text else "nothing there"
