"""Multiple choice: does the score come from the question, or from the options and their order?"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import comb
from statistics import fmean
from typing import Unpack

from evalkit.analysis.rows import Row, outcomes_by_cluster
from evalkit.api.workload import Workload
from evalkit.errors import EvalkitError
from evalkit.graders.choice import Choice
from evalkit.graders.expected import BadCase
from evalkit.graders.grader_column import graders_for
from evalkit.graders.reading.options import options_of
from evalkit.models.base import Responder
from evalkit.placeholders import option_letter
from evalkit.probes.finding import Finding, example, left_out, lost_cases
from evalkit.probes.gaps import BEFORE, gap_of, pairs_of
from evalkit.probes.question_text import asked_text, has_option_columns, question_of, with_text, written_options
from evalkit.probes.variant_runs import RunOptions, VariantRuns, graded_rows, seeded
from evalkit.stats.rates import Estimate, pass_rate, wilson
from evalkit.stats.significance import ALPHA
from evalkit.types import Case, Reply
from evalkit.wording import count, percent
from evalkit.workload.spec import prompt_columns

WITHHELD = "(The question is not shown.)"

_STAYS_IN_PLACE = re.compile(
    r"\b(?:of (?:the above|these|the (?:other|previous)s?)|^(?:both|neither))\b", re.IGNORECASE
)
_NAMES_OTHER_OPTIONS = re.compile(r"(?<!\w)\(?[A-H]\)?(?:,| and| or| nor| &) \(?[A-H]\)?(?!\w)")
_LETTER_FIRST = re.compile(r"(\W*(?:(?:option|choice|letter)\W+)?)([a-z])((?:[^\w\s].*)?)", re.IGNORECASE | re.DOTALL)
_ONE, _SEVERAL = Choice(), Choice(all_of=True)


@dataclass(frozen=True)
class _Favourite:
    """The letter that a model's wrong answers crowd on."""

    letter: str
    picks: int
    wrong: int
    by_chance: float
    p_value: float

    @property
    def share(self) -> Estimate:
        return wilson(self.picks / self.wrong, self.wrong)


def shuffled_options(
    workload: Workload, model: Responder | str, *, seed: int = 0, **options: Unpack[RunOptions]
) -> Finding:
    """Position bias: shuffle each case's options, and see whether the score drops or mistakes crowd on one letter.

    Example:
        >>> cases = [{"input": f"{n} + 1?", "choices": [n, n + 1, n + 2], "expected": "B"} for n in range(30)]
        >>> workload = ek.Workload("sums", cases=cases, prompt="{{ input }}\\n{{ choices }}", graders=["choice"])
        >>> ek.probes.shuffled_options(workload, ek.App(lambda case: "B")).flagged
        True
    """
    probe = VariantRuns(workload, model, options)
    usable = [case for case in _multiple_choice(probe) if len(_movable(case)) > 1]
    if not usable:
        raise EvalkitError("These options refer to one another, as in 'A and B', so they can't be shuffled.")
    shuffled = [_shuffled(case, _grader(probe, case), seed) for case in usable]
    original, variant = probe.original(), probe.variant("options shuffled", shuffled)
    gap = gap_of(pairs_of(original, variant))
    favourite = _favourite([row for row in graded_rows(variant) if _grader(probe, row.case) is _ONE])
    biased = favourite is not None and favourite.p_value < ALPHA
    verdict = f"With the options shuffled, the pass rate {gap.in_words}, {gap.meaning}."
    headline = "The score depends on the order of the options" if gap.clear else "No clear position bias"
    if biased and favourite:
        headline, share = f"The model favours option {favourite.letter}", favourite.share
        verdict = (
            f"Of its {count(favourite.wrong, 'wrong pick')}, {favourite.picks:,} were {favourite.letter} "
            f"({percent(share.value)}; likely {percent(share.low)} to {percent(share.high)}), where a model that "
            f"ignores position would put {percent(favourite.by_chance)}. {verdict}"
        )
    elif favourite:
        verdict += f" Its {count(favourite.wrong, 'wrong pick')} showed no clear favourite letter."
    gaps = {"options shuffled": gap}
    return Finding(
        "Shuffled options",
        headline=headline,
        verdict=verdict,
        flagged=biased or bool(gap.clear),
        figure=gap.change,
        subject=probe.subject,
        runs=probe.runs,
        gaps=gaps,
        notes=[left_out(len(probe.cases) - len(usable), "no options, or options that refer to one another")],
        shown=lost_cases(gaps),
    )


def options_only(workload: Workload, model: Responder | str, **options: Unpack[RunOptions]) -> Finding:
    """Withhold the question, and any other column or file that the prompt shows. Above chance, the options leak.

    Example:
        >>> cases = [{"input": f"{n} + 1?", "choices": [n, n + 1, n + 2], "expected": "B"} for n in range(30)]
        >>> workload = ek.Workload("sums", cases=cases, prompt="{{ input }}\\n{{ choices }}", graders=["choice"])
        >>> ek.probes.options_only(workload, ek.App(lambda case: case.choices[1])).flagged
        True
    """
    probe = VariantRuns(workload, model, options)
    usable = _multiple_choice(probe)
    shown = prompt_columns(workload.prompt, workload.system, usable)
    original = probe.original()
    variant = probe.variant("question withheld", [_without_question(case, shown) for case in usable])
    rows = graded_rows(variant)
    rate, gap = pass_rate(outcomes_by_cluster(rows)), gap_of(pairs_of(original, variant))
    chance = fmean(_by_guessing(case, _grader(probe, case)) for case in usable)
    flagged = rate.low > chance
    meaning = "Part of the score needs no question." if flagged else "That is not clearly better than guessing."
    return Finding(
        "Options only",
        headline="The options give answers away" if flagged else "No clear sign that the options give answers away",
        verdict=(
            f"Shown only the options of {count(len(usable), 'case')}, the model passed {percent(rate.value)} (likely "
            f"{percent(rate.low)} to {percent(rate.high)}), against {percent(chance)} for guessing and "
            f"{percent(gap.rate(BEFORE))} with the question. {meaning}"
        ),
        flagged=flagged,
        figure=rate,
        subject=probe.subject,
        runs=probe.runs,
        gaps={"question withheld": gap},
        notes=[left_out(len(probe.cases) - len(usable), "no options")],
        shown=("Passed without the question", [example(row) for row in rows if row.passed]),
    )


def _multiple_choice(probe: VariantRuns) -> list[Case]:
    usable = [case for case in probe.cases if _has_options(case, _grader(probe, case))]
    if not usable:
        raise EvalkitError(
            "This probe is for multiple choice, and no case has options with the expected answer among them. "
            "Add a 'choices' column, or list them in the input as A., B. and so on."
        )
    return usable


def _grader(probe: VariantRuns, case: Case) -> Choice:
    """Whether a case's list of expected options means any one of them, or all together."""
    own = graders_for(probe.workload.graders, case)
    return _SEVERAL if any(isinstance(grader, Choice) and grader.all_of for grader in own) else _ONE


def _by_guessing(case: Case, grader: Choice) -> float:
    """Where several options must be picked, the guesser is taken to know how many."""
    right, options = len(grader.wanted(case)), len(options_of(case).texts)
    return 1 / comb(options, right) if grader.all_of else right / options


def _has_options(case: Case, grader: Choice) -> bool:
    try:
        grader.wanted(case)
    except BadCase:
        return False
    found = bool(case.choices or has_option_columns(case) or written_options(case))
    return found and len(options_of(case).texts) > 1


def _movable(case: Case) -> list[str]:
    """The letters of the options that mean the same anywhere. "None of the above" does not."""
    texts = options_of(case).texts
    if any(_NAMES_OTHER_OPTIONS.search(text) for text in texts.values()):
        return []
    return [letter for letter, text in texts.items() if not _STAYS_IN_PLACE.search(text)]


def _shuffled(case: Case, grader: Choice, seed: int) -> Case:
    """Every order is equally likely, the original too: that is what makes a favourite letter testable."""
    texts, letters = options_of(case).texts, _movable(case)
    moves = dict(zip(letters, seeded(seed, "shuffle", case.id).sample(letters, len(letters)), strict=True))
    wordings = texts | {new: texts[old] for old, new in moves.items()}
    expected = grader.wanted(case) if grader.all_of else case.expected
    return replace(_with_options(case, wordings), expected=_relettered(expected, case, moves))


def _with_options(case: Case, wordings: Mapping[str, str]) -> Case:
    if case.choices:
        # Options that carry their own letters keep them in place.
        old = options_of(case).texts.values()
        marks = (choice.strip().removesuffix(text) for choice, text in zip(case.choices, old, strict=True))
        return replace(case, choices=[mark + text for mark, text in zip(marks, wordings.values(), strict=True)])
    if has_option_columns(case):
        return replace(case, fields=case.fields | dict(wordings))
    text = asked_text(case)
    for place, mark in reversed(list(enumerate(written_options(case)))):
        text = text[: mark.start(1)] + wordings[option_letter(place)] + text[mark.end(1) :]
    return with_text(case, text)


def _relettered(expected: object, case: Case, moves: Mapping[str, str]) -> object:
    """The expected answer in the form it had, whichever grader reads it. An option's wording needs no change."""
    if isinstance(expected, list):
        return [_relettered(answer, case, moves) for answer in expected]
    if not isinstance(expected, str):
        return expected
    lettered = _LETTER_FIRST.fullmatch(expected.strip())
    named = options_of(case).alone(expected) if lettered else None
    if lettered is None or (letter := lettered[2].upper()) not in moves or (named and named.value != letter):
        return expected
    return lettered[1] + (moves[letter] if lettered[2].isupper() else moves[letter].lower()) + lettered[3]


def _without_question(case: Case, shown: Sequence[str]) -> Case:
    options = options_of(case).texts if has_option_columns(case) else ()
    blanked = {column: None for column in (*shown, *case.files) if column in case.fields and column not in options}
    listed = asked_text(case)[len(question_of(case)) :] if written_options(case) else ""
    return replace(case, input=WITHHELD + listed, fields=case.fields | blanked, files={})


def _favourite(rows: Sequence[Row]) -> _Favourite | None:
    """A model that goes by the options' content, however badly, spreads its mistakes evenly over shuffled letters.

    Only first attempts count, since repeats of one question are not separate evidence.
    """
    wrong = []
    for row in rows:
        if row.attempt == 1 and row.reply is not None:
            grade, letters = _ONE(Reply.from_json(row.reply), row.case), _movable(row.case)
            if not grade.passed and grade.answer in letters:
                wrong.append((grade.answer, letters))
    offered = sorted({letter for _, letters in wrong for letter in letters})
    found = []
    for letter in offered:
        chances = [1 / len(letters) if letter in letters else 0 for _, letters in wrong]
        picks = sum(picked == letter for picked, _ in wrong)
        found.append(_Favourite(letter, picks, len(wrong), fmean(chances), len(offered) * _at_least(picks, chances)))
    return min(found, key=lambda favourite: favourite.p_value, default=None)


def _at_least(successes: int, chances: Sequence[float]) -> float:
    """The exact chance of this many successes or more, in trials that each have their own chance."""
    import numpy as np

    totals = np.ones(1)
    for chance in chances:
        totals = np.convolve(totals, [1 - chance, chance])
    return float(totals[successes:].sum())
