"""The parts of a case that a probe may change: its question, and where its options are written."""

import re
from dataclasses import replace

from evalkit.graders.reading.options import options_of
from evalkit.types import Case

_OPTIONS_HEADING = re.compile(r"\s*(?:^(?:Options|Choices):\s*)?\Z", re.MULTILINE | re.IGNORECASE)


def asked_text(case: Case) -> str:
    """The input, or a conversation's last words from the user."""
    if isinstance(case.input, str):
        return case.input
    place = _last_user_turn(case)
    return "" if place is None else str(case.input[place]["content"])


def with_text(case: Case, text: str) -> Case:
    if isinstance(case.input, str):
        return replace(case, input=text)
    place = _last_user_turn(case)
    return replace(
        case, input=[turn | {"content": text} if at == place else turn for at, turn in enumerate(case.input)]
    )


def question_of(case: Case) -> str:
    """What is asked, up to any options written into it. Empty where the input is a file."""
    text, marks = asked_text(case), written_options(case)
    if "input" in case.files:
        return ""
    return _OPTIONS_HEADING.sub("", text[: marks[0].start()]) if marks else text


def with_question(case: Case, question: str) -> Case:
    """Options stay word for word, so that the expected answer stays right."""
    return with_text(case, question + asked_text(case)[len(question_of(case)) :])


def has_option_columns(case: Case) -> bool:
    return not case.choices and "A" in case.fields and "B" in case.fields


def written_options(case: Case) -> list[re.Match[str]]:
    """Where each option stands in the input's own text. A match's first group is the wording."""
    if case.choices or has_option_columns(case):
        return []
    text, found = asked_text(case), []
    end = len(text)
    for letter, wording in reversed(options_of(case).texts.items()):
        mark = rf"(?:(?<!\w)[(\[]?(?i:{letter}) ?[).:\]]\**|^[-*•] )\s*"
        *_, last = None, *re.compile(rf"{mark}({re.escape(wording)})", re.MULTILINE).finditer(text, 0, end)
        if last is None or not wording:
            return []
        found.append(last)
        end = last.start()
    return found[::-1]


def _last_user_turn(case: Case) -> int | None:
    turns = [] if isinstance(case.input, str) else case.input
    last = max((place for place, turn in enumerate(turns) if turn["role"] == "user"), default=None)
    return last if last is not None and isinstance(turns[last].get("content"), str) else None
