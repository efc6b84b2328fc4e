"""One reply, with all that a person needs in order to grade it."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from unicodedata import bidirectional

from markupsafe import Markup

from evalkit.analysis.agreement import judges_in
from evalkit.analysis.diffs import FieldDiff, Stretch, answer_diff, field_diff
from evalkit.analysis.labels import takes_several
from evalkit.analysis.rows import Row
from evalkit.analysis.score import CAUSE_WORDS, rated_words
from evalkit.analysis.transcript import CALL, Turn, call_turn, timeline
from evalkit.graders.judging.rubrics import UNNAMED
from evalkit.graders.reading.thinking import split_thinking
from evalkit.pane.markdown import as_typed, rendered
from evalkit.pane.passages import Passage, passages_in
from evalkit.placeholders import option_letter
from evalkit.runs.stored import StoredRun
from evalkit.schema import AttemptLine, GradeEntry, Outcome, ReplyLine, SetupRecord, is_decided, is_reply
from evalkit.types import CORE_COLUMNS, as_text
from evalkit.wording import count, duration, money
from evalkit.workload.prompts import as_asked
from evalkit.workload.spec import prompt_columns

LONGEST = 12_000
"""Characters of one text that are shown before the reader asks for the rest."""
_MOST_STEPS = 60
_BRIEF = 160
_QUOTATION = re.compile(r"(?<!\w)'(.{1,200}?)'(?!\w)")
_LONGEST_WHOLE_MARK = 80
_WORDS = {"pass": "passed", "fail": "failed", "error": "error", "ungraded": "not graded", "pending": "pending"}


@dataclass(frozen=True)
class GradeShown:
    """One grader's outcome, or that of one of its criteria."""

    name: str | None
    outcome: Outcome
    reason: str
    parts: Sequence["GradeShown"] = ()
    rating: float | None = None


@dataclass(frozen=True)
class ReplyDetail:
    case_id: str
    conversation: Sequence[Turn]
    question: int
    """The place in it of the last thing that the user said."""
    choices: Sequence[tuple[str, str]]
    columns: Sequence[tuple[str, str]]
    passages: Sequence[tuple[str, Sequence[Passage]]]
    other_columns: Sequence[tuple[str, str]]
    expected: Sequence[str]
    expected_joint: str
    """`or`, or `and` where they are the parts of one answer."""
    has_reply: bool
    reply: Sequence[str]
    """The text before, in and after the part that the grader read."""
    steps: Sequence[Turn]
    reasoning: str
    state: str
    messages: Sequence[Turn]
    usage: Sequence[tuple[str, str]]
    fields: Sequence[FieldDiff]
    diff: Sequence[Stretch]
    grades: Sequence[GradeShown]
    verdict: GradeShown | None
    """The grade that decides, with all of its reason."""
    trimmed: bool
    source: bool

    @property
    def brief_expected(self) -> bool:
        """Whether it fits beside the grade, and so need not be shown again."""
        return bool(self.expected) and not self.fields and _is_brief(" or ".join(self.expected))

    @property
    def brief_grade(self) -> bool:
        return len(self.grades) == 1 and not self.grades[0].parts and _is_brief(self.grades[0].reason)

    def prose(self, before: str, read: str = "", after: str = "") -> Markup:
        return (as_typed if self.source else rendered)(before, read, after)


class Trimmer:
    """Shortens texts, and remembers whether it had to."""

    def __init__(self, limit: int | None) -> None:
        self.limit = limit
        self.trimmed = False

    def __call__(self, value: object) -> str:
        text = pretty(value)
        if self.limit is None or len(text) <= self.limit:
            return text
        self.trimmed = True
        kept = self.limit // 2
        return f"{text[:kept]}\n[… {count(len(text) - 2 * kept, 'character')} left out …]\n{text[-kept:]}"

    def turns(self, turns: Sequence[Turn]) -> list[Turn]:
        if self.limit is not None and len(turns) > _MOST_STEPS:
            self.trimmed, kept = True, _MOST_STEPS // 2
            turns = [*turns[:kept], Turn("…", f"{count(len(turns) - 2 * kept, 'step')} left out"), *turns[-kept:]]
        return [replace(turn, text=self(turn.text), result=turn.result and self(turn.result)) for turn in turns]


def pretty(value: object) -> str:
    nested = isinstance(value, dict) and len(as_text(value)) > 60
    return json.dumps(value, ensure_ascii=False, indent=2, default=str) if nested else as_text(value)


def outcome_words(row: Row) -> str:
    return rated_words(row, CAUSE_WORDS.get(row.cause, row.cause) if row.cause else _WORDS[row.outcome])


def rubric_of(record: SetupRecord) -> list[str]:
    """What the judges were asked, so that a person can grade by the same standard."""
    rubrics = [(judge.get("options") or {}).get("rubric") for judge in judges_in(record)]
    criteria = [item for rubric in rubrics if isinstance(rubric, dict) for item in rubric.items()]
    return [as_text(text) if name == UNNAMED else f"{name}: {text}" for name, text in criteria]


def columns_read(stored: StoredRun) -> list[str]:
    """Those that the prompt or a rubric reads: a person needs to see what the model and the judge saw."""
    read = [*stored.prompt_columns, *prompt_columns("\n".join(rubric_of(stored.record)), None, stored.cases)]
    return [name for name in dict.fromkeys(read) if name not in CORE_COLUMNS]


def reply_detail(
    stored: StoredRun,
    row: Row,
    columns: Sequence[str],
    *,
    blind: bool = False,
    limit: int | None = LONGEST,
    source: bool = False,
) -> ReplyDetail:
    """`blind` leaves out all that comes from a grader, and every column but those chosen."""
    trim, case, line = Trimmer(limit), row.case, stored.replies.get(row.slot)
    reply = line if is_reply(line) else None
    entries = [] if blind else row.entries
    deciding = next((entry for entry in entries if row.grade and entry.get("name") == row.grade.get("grader")), None)
    fields = field_diff(case, deciding) if deciding else []
    others = [name for name in case.fields if name not in columns and name not in case.files and not blind]
    accepted = case.expected if isinstance(case.expected, list) else [] if case.expected is None else [case.expected]
    request = line.get("request") if line else None
    span = (deciding.get("detail") or {}).get("span") if deciding else None
    grades = [_grade(entry, trim, bool(fields) and entry is deciding) for entry in entries]
    grades = [] if blind else grades or _bare_grade(row, trim)
    asked = as_asked(case, stored.record.get("system_prompt")).input
    conversation = trim.turns([Turn("user", asked)] if isinstance(asked, str) else timeline(asked))
    steps = trim.turns(_steps(line)) if line else []
    cells = {} if source else {name: case.get(name) for name in (*columns, *others)}
    passages = {name: found for name, cell in cells.items() if (found := passages_in(name, cell))}
    return ReplyDetail(
        case_id=case.id,
        conversation=conversation,
        question=max((at for at, turn in enumerate(conversation) if turn.role == "user"), default=0),
        choices=[(option_letter(at), trim(choice)) for at, choice in enumerate(case.choices or ())],
        columns=[(name, trim(case.get(name))) for name in columns if name not in case.files and name not in passages],
        passages=[(name, [replace(one, text=trim(one.text)) for one in found]) for name, found in passages.items()],
        other_columns=[(name, trim(case.fields[name])) for name in others if name not in passages],
        expected=[trim(answer) for answer in accepted],
        expected_joint="and" if any(map(takes_several, stored.record.get("graders") or ())) else "or",
        has_reply=reply is not None,
        reply=[trim(piece) for piece in _around(reply["text"] if reply else "", span)],
        steps=[] if conversation[-len(steps) :] == steps else steps,  # A logged chat may end in the reply's own calls.
        reasoning=trim(_reasoning(line)) if line else "",
        state=trim(reply.get("state")) if reply else "",
        messages=trim.turns(timeline(request.get("messages") or ())) if isinstance(request, dict) else [],
        usage=_usage(reply) if reply else [],
        fields=[replace(one, expected=trim(one.expected), got=one.got and trim(one.got)) for one in fields],
        diff=_diff(row) if deciding and deciding.get("passed") is False and not fields else [],
        grades=grades,
        verdict=next(iter(_bare_grade(row, trim)), None) if grades else None,
        trimmed=trim.trimmed,
        source=source,
    )


def _is_brief(text: str) -> bool:
    return len(text) <= _BRIEF and "\n" not in text


def _steps(line: AttemptLine) -> list[Turn]:
    """What came before the reply's text, or before an error."""
    steps = timeline(line.get("messages") or ())
    if not is_reply(line):
        return steps
    if steps and steps[-1].role == "assistant" and steps[-1].text.strip() == line["text"].strip():
        steps.pop()
    return (
        steps if any(step.role == CALL for step in steps) else [*steps, *map(call_turn, line.get("tool_calls") or ())]
    )


def _reasoning(line: AttemptLine) -> str:
    thoughts = [message.get("reasoning") for message in line.get("messages") or () if isinstance(message, dict)]
    if is_reply(line):
        thoughts.append(line.get("reasoning") or split_thinking(line["text"]).reasoning)
    return "\n\n".join(dict.fromkeys(map(as_text, filter(None, thoughts))))


def _usage(line: ReplyLine) -> list[tuple[str, str]]:
    usage = {
        "Tokens in": _number(line.get("input_tokens")),
        "Tokens out": _number(line.get("output_tokens")),
        "Reply time": duration(_known(line.get("latency_s"))),
        "Cost": money(_known(line.get("cost_usd"))),
        "Ended by": line.get("finish_reason"),
        "Model": line.get("served_model"),
    }
    return [(label, value) for label, value in usage.items() if value]


def _around(text: str, span: object) -> tuple[str, str, str]:
    """The reply before, in and after the part that the grader read."""
    if not (isinstance(span, list | tuple) and len(span) == 2 and all(type(end) is int for end in span)):
        return text, "", ""
    start, end = span
    if not 0 <= start < end <= len(text):
        return text, "", ""
    before, read, after = text[:start], text[start:end], text[end:]
    # Highlighting all of a long reply points at nothing, and makes it hard to read.
    whole = not any(letter.isalnum() for letter in before + after)
    return (text, "", "") if whole and len(read) > _LONGEST_WHOLE_MARK else (before, read, after)


def _diff(row: Row) -> list[Stretch]:
    read = row.answer if isinstance(row.answer, str) and row.answer else None
    return answer_diff(row.case.expected, read or split_thinking(row.text or "").text)


def _grade(entry: GradeEntry, trim: Trimmer, parts_shown: bool) -> GradeShown:
    parts = entry.get("parts") if not parts_shown else None
    reasons = (entry.get("detail") or {}).get("reasons")
    reasons = reasons if isinstance(reasons, dict) else {}
    ratings = (entry.get("detail") or {}).get("ratings", {})
    listed = [
        GradeShown(name, _outcome(result), trim(_part_reason(result, reasons.get(name))), rating=ratings.get(name))
        for name, result in (parts.items() if isinstance(parts, dict) and len(parts) > 1 else ())
    ]
    reason = "" if listed and reasons else trim(entry.get("reason"))
    rating = entry.get("rating") if is_decided(entry) else None
    return GradeShown(entry.get("name"), _outcome(entry), _isolated(reason), listed[:_MOST_STEPS], rating)


def _isolated(reason: str) -> str:
    """Fence off right-to-left quotations, which would otherwise swap places with the words around them."""

    def fenced(quotation: re.Match[str]) -> str:
        leftwards = any(bidirectional(letter) in ("R", "AL") for letter in quotation[1])
        return f"'\N{FIRST STRONG ISOLATE}{quotation[1]}\N{POP DIRECTIONAL ISOLATE}'" if leftwards else quotation[0]

    return _QUOTATION.sub(fenced, reason)


def _bare_grade(row: Row, trim: Trimmer) -> list[GradeShown]:
    """The grade as a whole. An error, or another tool's grade, has nothing else."""
    name, reason = (row.grade.get("grader"), row.grade.get("reason")) if row.grade else (None, row.reason)
    grade = GradeShown(name, row.grader_outcome, _isolated(trim(reason)), rating=row.grader_rating)
    return [] if row.grader_outcome == "pending" else [grade]


def _outcome(result: object) -> Outcome:
    passed = result.get("passed") if isinstance(result, dict) else result
    return "pass" if passed is True else "fail" if passed is False else "ungraded" if passed is None else "pending"


def _part_reason(result: object, reason: object) -> object:
    return reason or (result.get("reason") if isinstance(result, dict) else "" if isinstance(result, bool) else result)


def _known(value: object) -> float | None:
    return value if isinstance(value, int | float) else None


def _number(value: object) -> str:
    return "unknown" if _known(value) is None else f"{value:,}"
