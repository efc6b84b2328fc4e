"""Which answer a reply gives, for a case that has no expected one yet."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from evalkit.errors import EvalkitError
from evalkit.graders.choice import Choice
from evalkit.graders.exact import Exact
from evalkit.graders.fields import Fields
from evalkit.graders.label import Label
from evalkit.graders.number import Number
from evalkit.graders.reading.amounts import read_amount
from evalkit.graders.reading.objects import leading_objects
from evalkit.graders.reading.options import options_of
from evalkit.graders.reading.plain import fold
from evalkit.graders.reading.thinking import answer_part
from evalkit.graders.registry import as_grader
from evalkit.hashing import digest
from evalkit.types import Case, Reply, as_text

AnswerReader = Label | Choice | Number | Exact | Fields


@dataclass(frozen=True)
class GivenAnswer:
    cell: object
    """As an expected cell would hold it."""
    identity: str
    """The same for two answers only if they are right or wrong together."""


def answer_reader(grader: object, cases: Sequence[Case]) -> AnswerReader:
    reader = as_grader(grader)
    if not isinstance(reader, AnswerReader) or not reader.rule_based:
        raise EvalkitError(
            "This needs a grader that reads an answer by rule: label, choice, number, exact or fields, with no reader. "
            "For open-ended replies, use ek.rank(runs).vote()."
        )
    fitted = reader.for_cases(cases) if isinstance(reader, Label) else reader
    if isinstance(fitted, Label) and not fitted.labels:
        raise EvalkitError("List the labels that a reply may give, as in ek.graders.Label(['billing', 'shipping']).")
    return fitted


def allowed_answers(reader: AnswerReader, case: Case) -> dict[str, str]:
    """Each label, or each option's letter, with its wording. Empty where any answer may be given."""
    if isinstance(reader, Label):
        return {label: label for label in reader.labels or ()}
    texts = options_of(case).texts if isinstance(reader, Choice) else {}
    return {letter: f"{letter}. {text}" for letter, text in texts.items()}


def given_answer(reader: AnswerReader, reply: Reply, case: Case) -> GivenAnswer | None:
    """None unless the reply would be a sure pass if that answer were the expected one."""
    try:
        cell = _cell(reader, reply, case)
        grade = None if cell is None else reader(reply, replace(case, expected=cell))
    except EvalkitError:  # Such as an answer that no case may expect.
        return None
    if grade is None or not grade.passed or grade.unsure:
        return None
    if isinstance(reader, Number):
        return GivenAnswer(cell, digest([grade.answer, repr(_unit_of(reader, reply, case))]))
    if isinstance(reader, Exact):
        return GivenAnswer(cell, as_text(cell) if reader.strict else fold(as_text(cell)))
    return GivenAnswer(cell, digest(sorted(map(digest, cell)) if isinstance(cell, list) else cell))


def _cell(reader: AnswerReader, reply: Reply, case: Case) -> object:
    if isinstance(reader, Fields) and not reader.all_of:
        found = leading_objects(answer_part(reply.text).text)
        return found[-1].value if found else None
    # What is read does not depend on what is expected, so any value that could be expected serves.
    anything = {"": 0} if isinstance(reader, Fields) else next(iter(allowed_answers(reader, case)), None)
    stand_in = anything or ("A" if isinstance(reader, Choice) else "0")
    return reader(reply, replace(case, expected=stand_in)).answer


def _unit_of(reader: Number, reply: Reply, case: Case) -> object:
    found = read_amount(answer_part(reply.text).text, reader.decimal_mark, question=case.input_text)
    return [(form.unit, form.word.casefold()) for form in found.forms[:1]]
