"""The same questions, typed carelessly or put in other words."""

import re
from collections.abc import Callable, Mapping
from random import Random
from typing import Unpack

from evalkit.api.workload import Workload
from evalkit.errors import EvalkitError
from evalkit.files import PathLike
from evalkit.models.base import Responder
from evalkit.probes.draft import Draft
from evalkit.probes.draft_file import DraftFile
from evalkit.probes.finding import Finding, left_out, lost_cases
from evalkit.probes.gaps import Gap, gaps_among, most_telling, pairs_of
from evalkit.probes.question_text import question_of, with_question
from evalkit.probes.variant_runs import RunOptions, VariantRuns, changed_only, seeded
from evalkit.types import Case, as_text
from evalkit.wording import count

_MODEL_WRITTEN = "The rewritten cases are model-written. A drop may come from a rewrite that changed the question."

_TYPO_SHARE, _GAP_SHARE = 0.2, 0.3
_SHORTEST_MISTYPED = 4
_EDGES = "\"'“”‘’«»()[]¿¡.,;:!?"
_PIECES = re.compile(r"```.*?```|`[^`\n]*`|\S+", re.DOTALL)
_LETTERS = re.compile(r"[^\W\d_]+")

Piece = re.Match[str]


def typos(workload: Workload, model: Responder | str, *, seed: int = 0, **options: Unpack[RunOptions]) -> Finding:
    """Three careless variants: typos in a fifth of the longer words, capital letters, and uneven spacing.

    Numbers, ids, addresses, code in backticks, options and the words of the expected answer are left as they are.

    Example:
        >>> cases = [{"input": f"Please refund order {n}.", "expected": "billing"} for n in range(10)]
        >>> router = ek.App(lambda case: "billing" if "refund" in case.input else "other")
        >>> ek.probes.typos(ek.Workload("tickets", cases=cases, graders=["exact"]), router).flagged
        True
    """
    probe = VariantRuns(workload, model, options)
    probe.need_input()
    variants = {
        name: changed_only(probe.cases, (_careless(case, change, seeded(seed, name, case.id)) for case in probe.cases))
        for name, change in (("typos", _mistyped), ("capitals", _capitals), ("spacing", _spaced))
    }
    if not any(variants.values()):
        raise EvalkitError("These inputs have no ordinary words to mistype, only numbers, code or files.")
    notes = [
        left_out(len(probe.cases) - len(cases), f"nothing to change for '{name}'") for name, cases in variants.items()
    ]
    changed = {name: cases for name, cases in variants.items() if cases}
    return _drop(probe, _gaps(probe, changed), "Typos, case and spacing", "careless typing", notes)


def rewritten(
    workload: Workload, model: Responder | str, draft: Draft | PathLike, **options: Unpack[RunOptions]
) -> Finding:
    """The change in score on the paraphrases or translations in a draft, or in its file, as they now stand.

    Example:
        >>> cases = [{"input": "Name the capital of Peru.", "expected": "Lima"}]
        >>> writer = ek.App(lambda case: "Which city is Peru's capital?")
        >>> draft = ek.probes.paraphrase(cases, writer, "reworded.csv")
        >>> workload = ek.Workload("capitals", cases=cases, graders=["exact"])
        >>> ek.probes.rewritten(workload, ek.App(lambda case: "Lima"), draft).value
        0.0
    """
    probe = VariantRuns(workload, model, options)
    gaps, notes = run_rewrites(probe, draft)
    return _drop(probe, gaps, "Rewritten cases", "rewriting", notes)


def run_rewrites(probe: VariantRuns, draft: Draft | PathLike) -> tuple[dict[str, Gap], list[str]]:
    """The gap for each kind of rewrite in a draft, and the notes that must go with them."""
    probe.need_input()
    variants = DraftFile(draft.path if isinstance(draft, Draft) else draft).rewrites(probe.cases)
    unused = [
        left_out(len(probe.cases) - len(cases), f"no row for '{name}' is in use, or the case has changed since")
        for name, cases in variants.items()
    ]
    return _gaps(probe, variants), [_MODEL_WRITTEN, *unused]


def _gaps(probe: VariantRuns, variants: Mapping[str, list[Case]]) -> dict[str, Gap]:
    original = probe.original()
    return gaps_among({name: pairs_of(original, probe.variant(name, cases)) for name, cases in variants.items()})


def _drop(probe: VariantRuns, gaps: Mapping[str, Gap], title: str, cause: str, notes: list[str]) -> Finding:
    worst = most_telling(gaps)
    gap = gaps[worst]
    which = f"'{worst}'" + (f" (of {count(len(gaps), 'variant')} tried)" if len(gaps) > 1 else "")
    headlines = {
        -1: f"The score drops with {cause}",
        0: f"No clear effect of {cause}",
        1: f"The score rises with {cause}",
    }
    return Finding(
        title,
        headline=headlines[gap.clear],
        verdict=f"With {which}, the pass rate {gap.in_words}, {gap.meaning}.",
        flagged=bool(gap.clear),
        figure=gap.change,
        subject=probe.subject,
        runs=probe.runs,
        gaps=gaps,
        notes=notes,
        shown=lost_cases(gaps),
    )


def _careless(case: Case, change: Callable[[list[Piece], Random], dict[Piece, str]], chance: Random) -> Case:
    question = question_of(case)
    kept = set(_LETTERS.findall(as_text(case.expected).casefold()))
    words = [piece for piece in _PIECES.finditer(question) if _is_ordinary(piece[0].strip(_EDGES), kept)]
    changes = {piece.start(): text for piece, text in change(words, chance).items()}
    return with_question(case, _PIECES.sub(lambda piece: changes.get(piece.start(), piece[0]), question))


def _is_ordinary(word: str, kept: set[str]) -> bool:
    """Letters of a script with capitals: in Chinese, one character less is another word, not a slip."""
    return word.isalpha() and word.lower() != word.upper() and word.casefold() not in kept


def _some(pieces: list[Piece], share: float, chance: Random) -> list[Piece]:
    return chance.sample(pieces, max(1, round(share * len(pieces)))) if pieces else []


def _mistyped(words: list[Piece], chance: Random) -> dict[Piece, str]:
    long_enough = [piece for piece in words if len(piece[0].strip(_EDGES)) >= _SHORTEST_MISTYPED]
    changes = {}
    for piece in _some(long_enough, _TYPO_SHARE, chance):
        word = piece[0].strip(_EDGES)
        at = chance.randrange(1, len(word) - 1)
        slips = (word[at + 1] + word[at], word[at + 1], word[at] + word[at : at + 2])  # Swapped, dropped, doubled.
        slip = chance.choice([slip for slip in slips if slip != word[at : at + 2]])
        changes[piece] = piece[0].replace(word, word[:at] + slip + word[at + 2 :])
    return changes


def _capitals(words: list[Piece], chance: Random) -> dict[Piece, str]:
    return {piece: piece[0].upper() for piece in words}


def _spaced(words: list[Piece], chance: Random) -> dict[Piece, str]:
    return {piece: piece[0] + chance.choice((" ", "  ", "\t", "\n")) for piece in _some(words, _GAP_SHARE, chance)}
