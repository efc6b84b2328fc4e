"""The reply picks the expected option."""

import re
from dataclasses import dataclass
from typing import Any

from evalkit.graders.expected import BadCase, accepted_texts, expects_nothing, no_expected, parts_of
from evalkit.graders.pick_grader import PickGrader
from evalkit.graders.reading.letters import Letters
from evalkit.graders.reading.naming import Mention
from evalkit.graders.reading.options import Options, options_of
from evalkit.graders.versions import READING, SCREENING
from evalkit.types import Case
from evalkit.wording import clip

_LETTERS_ALONE = re.compile(r"[A-Z](?: ?[A-Z]){1,25}")


@dataclass(repr=False, kw_only=True)
class Choice(PickGrader):
    """The reply picks the expected option, by its letter or its text.

    The options come from the case's `choices`, or from a lettered list in its input. The expected cell may hold
    `B`, `(B)` or the option's text.

    Args:
        all_of: A case expects several options, as in "A, C", and the reply must pick just those.
        reader: A model that is asked what an unsure reply answered.
        name: What to call this grader in results.

    Example:
        >>> case = ek.Case("1", "The red planet?", "B", choices=["Venus", "Mars"])
        >>> ek.graders.Choice()(ek.Reply("It must be Mars."), case).answer
        'B'
    """

    kind = "choice"
    _noun = "option"
    version = 1 + SCREENING + READING
    all_of: bool = False
    reader: Any = None
    name: str = kind

    def wanted(self, case: Case) -> list[str]:
        options = options_of(case)
        if self.all_of:
            return list(dict.fromkeys(_letter_of(part, options) for part in _parts(case, options)))
        whole = options.alone(case.expected) if isinstance(case.expected, str) and case.expected.strip() else None
        letters = [whole.value] if whole else [_letter_of(answer, options) for answer in accepted_texts(case)]
        wordings = {options.texts.get(letter) for letter in letters}
        return list(dict.fromkeys([*letters, *(letter for letter, twin in options.texts.items() if twin in wordings)]))

    def _answers(self, case: Case) -> Letters:
        return Letters(options_of(case))

    def _shown(self, answer: str, case: Case) -> str:
        wording = options_of(case).texts.get(answer)
        return f"{answer} ({clip(wording, 40)})" if wording else answer


def _parts(case: Case, options: Options) -> list[str]:
    parts = parts_of(case, options.alone)
    if not parts and not expects_nothing(case):
        raise no_expected(case)
    run_together = len(parts) == 1 and _LETTERS_ALONE.fullmatch(parts[0]) and not options.alone(parts[0])
    return list(parts[0].replace(" ", "")) if run_together else parts


def _letter_of(answer: str, options: Options) -> str:
    found = options.alone(answer) or _letter_and_text(answer, options)
    if found:
        return found.value
    if all(options.alone(part) for part in re.split("[,;]", answer)):
        raise BadCase(
            "expects several options",
            "If the reply must pick all of them, say that the answer has several parts (all_of=True).",
            answer,
        )
    if options.texts:
        fix = "Give the letter or the text of one of its options."
        raise BadCase("expects something that is not one of its options", fix, answer)
    raise BadCase(
        "expects no letter, and shows no options", "Give the option's letter, or add a choices column.", answer
    )


def _letter_and_text(answer: str, options: Options) -> Mention | None:
    """As in "B. Mars"."""
    opening = options.opening(answer)
    rest = opening and options.alone(answer[opening.span[1] :].lstrip(".:"))
    return opening if opening and rest and rest.value == opening.value else None
