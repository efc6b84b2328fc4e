"""Naming a group of texts by the words that set it apart."""

from collections import Counter
from collections.abc import Sequence
from math import log

import regex

from evalkit.cases.privacy import masked
from evalkit.topics.english import GLUE_WORDS

_WORDS_IN_A_NAME, _LONGEST_NAME = 3, 36
_UNSPACED = r"\p{Han}\p{Katakana}\p{Thai}"
_WORD = regex.compile(rf"[{_UNSPACED}]{{2}}|(?<![\w'’-])[\p{{L}}\p{{M}}--{_UNSPACED}\p{{Hiragana}}]{{2,20}}", regex.V1)
_PLACEHOLDER = regex.compile(r"\[[a-z ]+\]")


def group_names(groups: Sequence[Sequence[str]]) -> list[str]:
    """A different name for each group, such as `refund, charged, twice`."""
    counts = [Counter(word for text in texts for word in _words(text)) for texts in groups]
    overall, total = sum(counts, Counter[str]()), sum(map(len, groups))
    names: list[str] = []
    for texts, own in zip(groups, counts, strict=True):
        name = _name(own, len(texts), overall, total) or "other"
        names.append(name if name not in names else f"{name} ({len(names) + 1})")
    return names


def _words(text: str) -> set[str]:
    return set(_WORD.findall(_PLACEHOLDER.sub(" ", masked(text)).lower())) - GLUE_WORDS


def _name(own: Counter[str], size: int, overall: Counter[str], total: int) -> str:
    def distinctiveness(word: str) -> float:
        here = own[word] / size
        return here * log(here / (overall[word] / total))

    # A word from one case alone may be someone's name, and says nothing of the group.
    shared = [word for word, cases in own.items() if cases > 1 and (size == total or distinctiveness(word) > 0)]
    chosen: list[str] = []
    for word in sorted(shared, key=lambda word: (-distinctiveness(word), -own[word], word)):
        another_form = any(
            word[:5] == other[:5] or word.startswith(other) or other.startswith(word) for other in chosen
        )
        if len(chosen) < _WORDS_IN_A_NAME and not another_form and len(", ".join([*chosen, word])) <= _LONGEST_NAME:
            chosen.append(word)
    return ", ".join(chosen)
