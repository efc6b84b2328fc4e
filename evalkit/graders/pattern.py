"""The reply matches a regular expression."""

from dataclasses import KW_ONLY, dataclass
from math import prod

import regex

from evalkit.errors import EvalkitError
from evalkit.graders.base import NoVerdict
from evalkit.graders.builtin import TextGrader
from evalkit.graders.expected import BadCase, accepted_texts, shown
from evalkit.graders.reading.plain import fold, trimmed
from evalkit.graders.versions import READING, SCREENING
from evalkit.schema import GradeDetail
from evalkit.types import Case, Grade, Reply
from evalkit.wording import clip

_COUNTED_REPEAT = regex.compile(r"(\)?)\{0*([1-9]\d{0,11})")
_MOST_REPEATS = 1_000_000


@dataclass(repr=False)
class Pattern(TextGrader):
    r"""The reply matches a regular expression.

    Where the pattern has a group named `answer`, what that captures must also be the expected answer.

    Args:
        pattern: The regular expression. By default, each case's expected cell holds its own.
        whole: The whole reply must match, not only a part.
        ignore_case: Treat capitals and small letters alike.
        timeout: The most seconds to spend on one reply, after which it is left ungraded.
        name: What to call this grader in results.

    Example:
        >>> ek.graders.Pattern(r"RMA-\d{4}")(ek.Reply("Quote RMA-0417."), ek.Case("1", "Return it")).answer
        'RMA-0417'
    """

    kind = "pattern"
    version = 1 + SCREENING + READING
    pattern: str | None = None
    _: KW_ONLY
    whole: bool = False
    ignore_case: bool = False
    timeout: float = 1.0
    name: str = kind

    def _check_options(self) -> None:
        if self.timeout <= 0:
            raise EvalkitError("The pattern grader's timeout must be more than 0 seconds.")
        if self.pattern == "":
            raise EvalkitError("The pattern grader's pattern is blank, so every reply would match. Fill it in.")
        try:
            self._compiled(self.pattern or "")
        except regex.error as error:
            raise EvalkitError(f"The pattern '{clip(str(self.pattern))}' is no regular expression: {error}.") from None

    def _compiled(self, pattern: str) -> regex.Pattern[str]:
        # Compiling spells out counted repeats, and has no time limit of its own.
        counts = [(bool(group), int(count)) for group, count in _COUNTED_REPEAT.findall(pattern)]
        of_groups = prod(count for group, count in counts if group)
        if of_groups * max((count for group, count in counts if not group), default=1) > _MOST_REPEATS:
            raise regex.error("its counted repeats are too large")
        try:
            return regex.compile(pattern, regex.IGNORECASE if self.ignore_case else 0)
        except RecursionError:
            raise regex.error("it is nested too deeply") from None

    def wanted(self, case: Case) -> tuple[list[regex.Pattern[str]], list[str]]:
        """The patterns, and the answers that one of them must capture, if any."""
        if self.pattern is not None:
            pattern = self._compiled(self.pattern)
            return [pattern], accepted_texts(case) if "answer" in pattern.groupindex else []
        try:
            return [self._compiled(pattern) for pattern in accepted_texts(case)], []
        except regex.error:
            fix = r"Correct it; a literal bracket or star needs a backslash, as in \(."
            raise BadCase("expects something that is no regular expression", fix, case.expected) from None

    def _read(self, text: str, reply: Reply, case: Case) -> Grade:
        patterns, answers = self.wanted(case)
        start, end = trimmed(text)
        match = next(filter(None, (self._match(pattern, text[start:end]) for pattern in patterns)), None)
        if match is None:
            reason = f"The reply does not match {shown(pattern.pattern for pattern in patterns)}."
            return Grade(False, cause="no_answer" if answers else "wrong", reason=reason)
        group = "answer" if answers and match["answer"] is not None else 0
        answer = clip(match[group], 200)
        detail: GradeDetail = {"span": (start + match.start(group), start + match.end(group)), "firm": True}
        if answers and fold(match["answer"] or "") not in map(fold, answers):
            reason = f"Read {shown([answer])}; expected {shown(answers)}."
            return Grade(False, answer=answer, reason=reason, detail=detail)
        return Grade(True, answer=answer, reason=f"Read {shown([answer])}, which matches.", detail=detail)

    def _match(self, pattern: regex.Pattern[str], text: str) -> regex.Match[str] | None:
        try:
            return (pattern.fullmatch if self.whole else pattern.search)(text, timeout=self.timeout)
        except TimeoutError:
            raise NoVerdict(
                f"The pattern took over {self.timeout:g} s on this reply. Simplify it: a repeat inside a repeat, "
                "as in (a+)+, is the usual cause."
            ) from None
