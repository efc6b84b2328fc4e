"""Cases that ask the same thing."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from evalkit.cases.caseset import is_holdout
from evalkit.cases.findings import CaseFinding, each
from evalkit.dialects import INSTRUCTING
from evalkit.types import Case, as_text
from evalkit.wording import both_ends, count

NEARLY_THE_SAME = 90
"""Out of 100: the share of characters that two inputs have in common, in order."""
_EVERY_PAIR_UP_TO = 250_000
"""In characters of input. A larger set compares each input with its neighbours in sorted order."""
_NEIGHBOURS = 3
_LONGEST_COMPARED = 2_000
_LONGEST_SCREENED, _WORTH_COMPARING = 600, 60
"""Every pair is screened on a shorter excerpt, with room for all of its differences to lie there."""

Item = TypeVar("Item")


def loosely(text: str) -> str:
    """Text in which case and spacing make no difference."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def grouped(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    groups: dict[Hashable, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


def asked(case: Case, reads: Sequence[str]) -> tuple[str, ...]:
    """All that the model is shown of a case. `reads` are the columns that the prompt names."""
    others = (as_text(case.fields.get(column)) for column in reads if column in case.fields)
    return (loosely(case.input_text), *others, *(case.choices or ()), *(file.digest for file in case.files.values()))


def repeats(cases: Sequence[Case], reads: Sequence[str]) -> Iterator[CaseFinding]:
    groups = [group for group in grouped(cases, lambda case: asked(case, reads)) if len(group) > 1]
    disputed: list[list[Case]] = []
    agreed: list[list[Case]] = []
    for group in groups:
        answers = {loosely(as_text(case.expected)) for case in group if case.expected is not None}
        (disputed if len(answers) > 1 else agreed).append(group)
    if disputed:
        title = f"{count(len(disputed), 'input has', 'inputs have')} two different answers"
        advice = "No model can get both right. Decide which answer holds, or put what tells them apart in the prompt."
        yield CaseFinding("conflict", "problem", title, advice, disputed)
    if agreed:
        title = f"{count(len(agreed), 'input appears', 'inputs appear')} more than once"
        advice = "A duplicate counts twice and makes the score look surer than it is. Keep one of each."
        yield CaseFinding("duplicate", "warning", title, advice, agreed)
    yield from _holdout_leaks(groups)


def near_repeats(cases: Sequence[Case], reads: Sequence[str]) -> Iterator[CaseFinding]:
    distinct: dict[tuple[str, ...], Case] = {}
    for case in cases:
        distinct.setdefault(asked(case, reads), case)
    groups = []
    for alike in grouped(distinct, lambda shown: shown[1:]):
        if len(alike) > 1:
            clusters = _clusters([_without_instructions(distinct[shown]) or shown[0] for shown in alike])
            groups += [[distinct[alike[index]] for index in cluster] for cluster in clusters]
    if groups:
        title = f"{count(sum(map(len, groups)), 'case is', 'cases are')} nearly the same as another"
        advice = 'Near-duplicates add little evidence. Keep one, or name a column that links them as the "group".'
        yield CaseFinding("near_duplicate", "warning", title, advice, groups)
    yield from _holdout_leaks(groups, nearly=True)


def _without_instructions(case: Case) -> str | None:
    """A long system prompt that conversations share would make them all alike."""
    if isinstance(case.input, str):
        return None
    return loosely(replace(case, input=[turn for turn in case.input if turn["role"] not in INSTRUCTING]).input_text)


def shown_in_prompt(
    cases: Sequence[Case], examples: Sequence[Case], prompt: str, reads: Sequence[str]
) -> Iterator[CaseFinding]:
    shown, template = {asked(example, reads) for example in examples}, loosely(prompt)
    keys = ((case, asked(case, reads)) for case in cases)
    leaked = [
        case for case, key in keys if key in shown or (len(key[0]) > 20 and not case.files and key[0] in template)
    ]
    if leaked:
        title = f"{count(len(leaked), 'case is', 'cases are')} also an example in the prompt"
        advice = "The model is shown the answer, so a pass means nothing. Write other examples, or remove these cases."
        yield CaseFinding("example_is_case", "problem", title, advice, each(leaked))


def _holdout_leaks(groups: Sequence[Sequence[Case]], *, nearly: bool = False) -> Iterator[CaseFinding]:
    if mixed := [group for group in groups if len(set(map(is_holdout, group))) > 1]:
        title = (
            f"{count(len(mixed), 'held-out case has', 'held-out cases have')} a {'near ' * nearly}copy among the others"
        )
        yield CaseFinding(
            "holdout_leak", "warning", title, "It is no longer unseen. Hold out both, or remove one.", mixed
        )


def _clusters(texts: Sequence[str]) -> list[list[int]]:
    """Indexes of texts that are nearly the same, leaving aside the opening and ending that all of them share."""
    from rapidfuzz import fuzz

    if len(texts) > 4:
        start = len(os.path.commonprefix(list(texts)))  # noqa: RUF071  These are not paths.
        end = len(os.path.commonprefix([text[start:][::-1] for text in texts]))  # noqa: RUF071
        texts = [text[start : len(text) - end] for text in texts]
    texts = [both_ends(text, _LONGEST_COMPARED, "") for text in texts]
    leaders = list(range(len(texts)))

    def leader(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = leaders[leaders[index]]
            index = leaders[index]
        return index

    for first, second in _candidate_pairs(texts):
        apart = leader(first) != leader(second)
        if apart and fuzz.ratio(texts[first], texts[second], score_cutoff=NEARLY_THE_SAME):
            leaders[leader(second)] = leader(first)
    return [cluster for cluster in grouped(range(len(texts)), leader) if len(cluster) > 1]


def _candidate_pairs(texts: Sequence[str]) -> Iterator[tuple[int, int]]:
    from rapidfuzz import fuzz, process

    if len(texts) <= 2_000 and sum(map(len, texts)) <= _EVERY_PAIR_UP_TO:
        ends = [both_ends(text, _LONGEST_SCREENED, "") for text in texts]
        cutoff = NEARLY_THE_SAME if ends == texts else _WORTH_COMPARING
        scores = process.cdist(ends, ends, scorer=fuzz.ratio, score_cutoff=cutoff)
        yield from (
            (int(first), int(second)) for first, second in zip(*scores.nonzero(), strict=True) if first < second
        )
        return
    for step in (1, -1):
        order = sorted(range(len(texts)), key=lambda index: texts[index][::step])
        for gap in range(1, _NEIGHBOURS + 1):
            yield from zip(order, order[gap:], strict=False)
