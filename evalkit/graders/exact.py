"""The reply, or its stated answer, is the expected text."""

from dataclasses import dataclass

from evalkit.graders.builtin import TextGrader, reading, with_doubt
from evalkit.graders.expected import accepted_texts, shown
from evalkit.graders.reading.phrases import holds, read_phrase
from evalkit.graders.reading.thinking import Visible, answer_part, split_thinking
from evalkit.graders.versions import READING, SCREENING
from evalkit.types import Case, Grade, Reply
from evalkit.wording import clip

_LONGEST_SHOWN = 200


@dataclass(repr=False, kw_only=True)
class Exact(TextGrader):
    """The reply, or its stated answer, is the expected text.

    Case, outer space, a final full stop and any emphasis or quotes around the answer make no difference.

    Args:
        strict: Compare the whole reply as typed.
        name: What to call this grader in results.

    Example:
        >>> ek.graders.Exact()(ek.Reply("The answer is **Bern**."), ek.Case("1", "Capital?", "bern")).passed
        True
    """

    kind = "exact"
    version = 1 + SCREENING + READING
    strict: bool = False
    name: str = kind

    def wanted(self, case: Case) -> list[str]:
        answers = accepted_texts(case)
        # A cell such as [1, 2] may be one answer rather than two.
        return list(dict.fromkeys([*answers, case.expected])) if isinstance(case.expected, str) else answers

    def _visible(self, reply: Reply) -> Visible:
        return split_thinking(reply.text) if self.strict else answer_part(reply.text)

    def _read(self, text: str, reply: Reply, case: Case) -> Grade:
        wanted = self.wanted(case)
        found = read_phrase(text, wanted, case.input_text)
        as_typed = text in wanted
        passed = as_typed if self.strict else found.matched
        span = (0, len(text)) if self.strict else found.span
        answer = text[span[0] : span[1]]
        answer = answer if len(answer) <= _LONGEST_SHOWN else clip(answer, _LONGEST_SHOWN)
        reason = f"Read {shown([answer])}" + (
            ", as expected." if passed else f"; expected {shown(accepted_texts(case))}."
        )
        if found.matched and not passed:
            reason += " They differ only in case, spacing or wrapping, which strict=True counts."
        looser = found.matched or holds(text[span[0] : span[1]], wanted)
        firm = found.source in ("stated", "opening") and span[1] < len(text.rstrip())
        detail = reading(span=span, stricter=as_typed, looser=looser, firm=firm)
        return with_doubt(
            Grade(passed, answer=answer, reason=reason, detail=detail), "" if self.strict else found.doubt
        )
