"""The reply's number has the expected value."""

from dataclasses import dataclass
from fractions import Fraction

from evalkit.errors import EvalkitError
from evalkit.graders.builtin import TextGrader, reading
from evalkit.graders.expected import BadCase, accepted
from evalkit.graders.reading.numerals import DecimalMark, Numeral, exact_value, numerals
from evalkit.graders.reading.quantity import Quantity, as_share, read_quantity, rounds_to
from evalkit.graders.versions import READING, SCREENING
from evalkit.types import Case, Grade, Reply, as_text
from evalkit.wording import clip, listing

_OTHER_MARK: dict[DecimalMark, DecimalMark] = {".": ",", ",": "."}


@dataclass(repr=False, kw_only=True)
class Number(TextGrader):
    """The stated number, or else the last one, has the expected value.

    Separators, fractions, signs, currency and units are understood. A hedge, a range or a bound fails.

    Args:
        tolerance: How far off the number may be, such as 0.01.
        relative_tolerance: How far off as a share of the expected value, such as 0.05 for 5%.
        percent_as_fraction: Read 50% as 0.5 rather than as 50, in replies and expected cells alike.
        decimal_mark: The mark in 1.5 or 1,5. The other one separates thousands.
        name: What to call this grader in results.

    Example:
        >>> ek.graders.Number()(ek.Reply("It comes to $1,450.00."), ek.Case("1", "Total?", 1450)).passed
        True
    """

    kind = "number"
    version = 1 + SCREENING + READING
    tolerance: float = 0.0
    relative_tolerance: float = 0.0
    percent_as_fraction: bool = False
    decimal_mark: DecimalMark = "."
    name: str = kind

    def _check_options(self) -> None:
        if min(self.tolerance, self.relative_tolerance) < 0:
            raise EvalkitError("The number grader's tolerance can't be negative. Use 0 for an exact match.")

    def wanted(self, case: Case) -> list[Numeral]:
        wanted = []
        for answer in accepted(case):
            numeral = number_in_cell(answer, self.decimal_mark)
            if numeral is None:
                fix = "Correct it, or choose another grader."
                if number_in_cell(answer, _OTHER_MARK[self.decimal_mark]):
                    fix = f"Correct it, or set decimal_mark='{_OTHER_MARK[self.decimal_mark]}'."
                raise BadCase("expects something that is not one number", fix, answer)
            wanted.append(numeral)
        return wanted

    def _read(self, text: str, reply: Reply, case: Case) -> Grade:
        wanted, cut_off = self.wanted(case), reply.finish_reason == "length"
        found = read_quantity(text, self.decimal_mark, cut_off=cut_off)
        written = clip(text[found.span[0] : found.span[1]], 60) if found.span else None
        passed = self._matches(found.forms, wanted)
        hint = None if passed else self._looser(text, found, wanted)
        whole = found.span is not None and not any(map(str.isalnum, text[: found.span[0]] + text[found.span[1] :]))
        detail = reading(
            span=found.span,
            stricter=passed and (found.stated or whole),
            looser=passed or hint is not None,
            firm=found.stated and bool(found.forms and found.span and text[found.span[1] :].strip()),
        )
        if not found.forms:
            reason = " ".join(filter(None, (written and f"Read '{written}'.", found.fault, hint)))
            return Grade(False, cause="no_answer", reason=reason, detail=detail)
        source = "" if whole else " (the stated answer)" if found.stated else " (the last number)"
        expected = listing((clip(as_text(answer)[-60:]) for answer in accepted(case)), last="or")
        within = " within the tolerance" if self.tolerance or self.relative_tolerance else ""
        reason = f"Read {written}{source}; expected {expected}{within}. {hint or ''}".strip()
        return Grade(passed, answer=_shown(self._value(found.forms[0])), reason=reason, detail=detail)

    def _value(self, numeral: Numeral) -> Fraction:
        return (as_share(numeral) if self.percent_as_fraction else numeral).value or Fraction(0)

    def _matches(self, forms: tuple[Numeral, ...], wanted: list[Numeral]) -> bool:
        absolute, relative = Fraction(str(self.tolerance)), Fraction(str(self.relative_tolerance))
        return any(
            abs(self._value(form) - target) <= max(absolute, relative * abs(target))
            for target in map(self._value, wanted)
            for form in forms
            if form.value is not None
        )

    def _looser(self, text: str, found: Quantity, wanted: list[Numeral]) -> str | None:
        """How a more forgiving reader would come to pass it, if one would."""
        for form, target in ((form, target) for form in found.forms for target in wanted):
            if form.percent != target.percent and (as_share(form).value == as_share(target).value):
                return "With percent_as_fraction=True they would match."
            if rounds_to(form, target) or rounds_to(target, form):
                return "They differ only by rounding; set a tolerance to allow that."
            if form.scale > 1 and self._value(form) / form.scale == target.value:
                return "They differ only in scale."
        if self._matches(found.nearby, wanted) and "=" not in text[-200:]:
            return "The expected number is in the same sentence; ask for the answer last, or on its own line."
        other = _OTHER_MARK[self.decimal_mark]
        if found.span and other in text[found.span[0] : found.span[1]]:
            again = tuple(numerals(text[found.span[0] : found.span[1]], other))
            if len(again) == 1 and self._matches(again, wanted):
                return f"With decimal_mark='{other}' it would match."
        return None


def number_in_cell(cell: object, mark: DecimalMark) -> Numeral | None:
    """The one number that a cell or field holds. A worked solution counts where it states its answer."""
    if isinstance(cell, int | float):
        value = exact_value(cell)
        decimals = len(f"{cell:.15g}".partition(".")[2]) if isinstance(cell, float) else 0
        return None if value is None else Numeral(value, (0, 0), decimals=decimals)
    if not isinstance(cell, str):
        return None
    found = read_quantity(cell, mark)
    return found.forms[0] if found.forms and (found.stated or len(list(numerals(cell, mark))) <= 1) else None


def _shown(value: Fraction) -> str:
    """`1450`, `0.375`, or `1/3` where decimals would not end."""
    if max(abs(value.numerator), value.denominator).bit_length() > 1_000:
        return "a number of over 300 digits"
    places = next((places for places in range(30) if 10**places % value.denominator == 0), 0)
    if not places:
        return str(value)
    digits = str(abs(value.numerator) * 10**places // value.denominator).rjust(places + 1, "0")
    return f"{'-' if value < 0 else ''}{digits[:-places]}.{digits[-places:]}"
