"""The reply's number has the expected value."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import islice, product
from typing import Any

from evalkit.errors import EvalkitError
from evalkit.graders.builtin import reading, with_doubt
from evalkit.graders.expected import BadCase, accepted
from evalkit.graders.number_doubts import false_match, is_rounded, near_miss
from evalkit.graders.reader import AskingGrader
from evalkit.graders.reading.amounts import read_amount
from evalkit.graders.reading.filler import may_use_a_decimal_comma, words_in
from evalkit.graders.reading.layout import NEAR, NOT_UNDERSTOOD
from evalkit.graders.reading.numerals import DecimalMark, Numeral, exact_value, numerals
from evalkit.graders.reading.quantity import Quantity, as_share, rounds_to, values_in
from evalkit.graders.reading.ratios import pair_at
from evalkit.graders.versions import READING, SCREENING
from evalkit.types import Case, Grade, Reply, as_text
from evalkit.wording import clip, listing

_TWO_NUMBERS = "it may be one amount with the number beside it"
_WHICH_MARK = "its point or comma could be read either way"
_OTHER_MARK: dict[DecimalMark, DecimalMark] = {".": ",", ",": "."}


@dataclass(repr=False, kw_only=True)
class Number(AskingGrader):
    """The number that the reply gives has the expected value.

    Separators, fractions and signs are understood, and units must agree. A hedge, a range or a bound fails.

    Args:
        tolerance: How far off the number may be, such as 0.01.
        relative_tolerance: How far off as a share of the expected value, such as 0.05 for 5%.
        percent_as_fraction: Read 50% as 0.5 rather than as 50, in replies and expected cells alike.
        decimal_mark: The mark in 1.5 or 1,5. The other one separates thousands.
        reader: A model that is asked what an unsure reply answered.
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
    reader: Any = None
    name: str = kind

    def _check_options(self) -> None:
        super()._check_options()
        if min(self.tolerance, self.relative_tolerance) < 0:
            raise EvalkitError("The number grader's tolerance can't be negative. Use 0 for an exact match.")

    def wanted(self, case: Case) -> list[Numeral]:
        wanted = []
        for answer in accepted(case):
            numeral = number_in_cell(answer, self.decimal_mark)
            if numeral is None:
                fix = "Correct it, or choose another grader."
                if number_in_cell(answer, _OTHER_MARK[self.decimal_mark]):
                    fix = f"Correct it, or set the grader's decimal mark to '{_OTHER_MARK[self.decimal_mark]}'."
                raise BadCase("expects something that is not one number", fix, answer)
            wanted.append(numeral)
        return wanted

    def _read(self, text: str, reply: Reply, case: Case) -> Grade:
        wanted, cut_off = self.wanted(case), reply.finish_reason == "length"
        found = read_amount(text, self.decimal_mark, question=case.input_text, cut_off=cut_off)
        forms = found.forms or ((found.total,) if found.total and any(target.unit for target in wanted) else ())
        matching = [form for form in forms if self._matches([form], wanted)]
        passed, stated = bool(matching), found.source in ("stated", "opening")
        hint = None if passed else self._looser(text, found, wanted)
        span = matching[0].span if matching and found.forms else found.span
        detail = reading(
            span=span,
            stricter=passed and (stated or found.source == "whole"),
            looser=passed or hint is not None,
            firm=stated and bool(forms and span and text[span[1] :].strip()),
        )
        question = case.input_text[-NEAR:]
        doubt = (
            self._doubt_of_pass(text, found, matching, wanted, question)
            if passed
            else self._doubt_of_failure(text, found, wanted, question)
        )
        if not forms:
            written = span and f"Read '{clip(text[span[0] : span[1]], 60)}'."
            reason = " ".join(filter(None, (written, found.fault, hint)))
            return with_doubt(Grade(False, cause="no_answer", reason=reason, detail=detail), doubt)
        read = (matching or forms)[0]
        reason = f"Read {self._quoted(text, found, read)}{self._outcome(case, read, wanted, passed)}. {hint or ''}"
        return with_doubt(Grade(passed, answer=_shown(self._value(read)), reason=reason.strip(), detail=detail), doubt)

    def _quoted(self, text: str, found: Quantity, read: Numeral) -> str:
        start, end = (read.span[0], read.end) if found.forms or not found.span else found.span
        source = {"whole": "", "stated": " (the stated answer)", "opening": " (the opening)"}.get(found.source)
        last = not any(map(str.isdigit, text[end:])) or len(found.forms) > 1
        return clip(text[start:end], 60) + (source if source is not None else " (the last number)" if last else "")

    def _outcome(self, case: Case, read: Numeral, wanted: list[Numeral], passed: bool) -> str:
        cells = [clip(as_text(answer)[-60:]) for answer in accepted(case)]
        if not passed:
            within = " within the tolerance" if self.tolerance or self.relative_tolerance else ""
            other_unit = any(not values_in(read, target) for target in wanted)
            return f"; expected {listing(cells, last='or')}{within}" + (", which is in another unit" * other_unit)
        cell, target = next(pair for pair in zip(cells, wanted, strict=True) if self._matches([read], pair[1:]))
        if self._value(target) not in values_in(self._scaled(read), self._scaled(target)):
            return f", which is within the tolerance of {cell}"
        return ", as expected" if read.value == target.value else f", which equals the expected {cell}"

    def _scaled(self, numeral: Numeral) -> Numeral:
        return as_share(numeral) if self.percent_as_fraction else numeral

    def _value(self, numeral: Numeral) -> Fraction:
        return self._scaled(numeral).value or Fraction(0)

    def _matches(self, forms: Sequence[Numeral], wanted: Sequence[Numeral]) -> bool:
        absolute, relative = Fraction(str(self.tolerance)), Fraction(str(self.relative_tolerance))
        return any(
            abs(value - self._value(target)) <= max(absolute, relative * abs(self._value(target)))
            for target in wanted
            for form in forms
            for value in values_in(self._scaled(form), self._scaled(target))
        )

    def _doubt_of_pass(
        self, text: str, found: Quantity, matching: list[Numeral], wanted: list[Numeral], question: str
    ) -> str:
        if found.shaky or not all(self._matches([rival], wanted) for rival in found.rivals):
            return found.doubt
        given = matching[0]
        doubts = [false_match(given, target, question) for target in wanted if self._matches([given], [target])]
        if all(doubts):
            return doubts[0]
        pair = pair_at(text, given.span) if found.forms else None
        if pair and pair.plainly != given.value:
            return _TWO_NUMBERS
        again = self._with_other_mark(text, found)
        foreign = may_use_a_decimal_comma(text[max(0, matching[0].span[0] - 200) : matching[0].end + 200])
        other_way = again and again[0].value is not None and not self._matches(again, wanted)
        return _WHICH_MARK if other_way and foreign and self.decimal_mark == "." else ""

    def _doubt_of_failure(self, text: str, found: Quantity, wanted: list[Numeral], question: str) -> str:
        if found.anything or self._matches(found.rivals, wanted):
            return found.doubt
        if found.span and self._matches(self._with_other_mark(text, found), wanted):
            # In English, 1,250 is not in doubt.
            in_english = found.forms and "," in text[slice(*found.span)] and not may_use_a_decimal_comma(text[-400:])
            return "" if in_english and self.decimal_mark == "." else _WHICH_MARK
        pair = found.span and pair_at(text, found.span)
        if pair and any(self._may_be(Numeral(value, (0, 0)), wanted) for value in pair.values):
            return _TWO_NUMBERS
        forms = found.forms or tuple(filter(None, [found.total]))
        if any(self._may_be(form, wanted) for form in forms):
            return "it may be close enough, and no tolerance is set"
        if not found.span and "none" in words_in(text[-NEAR:]) and any(target.value == 0 for target in wanted):
            return NOT_UNDERSTOOD
        pairs = product(map(self._scaled, forms), map(self._scaled, wanted))
        misses = (near_miss(text, one, target, question, vague=found.vague) for one, target in pairs)
        return next(filter(None, misses), "")

    def _may_be(self, given: Numeral, wanted: list[Numeral]) -> bool:
        """A tolerance settles how much rounding is allowed."""
        exact = not (self.tolerance or self.relative_tolerance)
        return self._matches([given], wanted) or (exact and any(is_rounded(given, target) for target in wanted))

    def _with_other_mark(self, text: str, found: Quantity) -> tuple[Numeral, ...]:
        if found.span is None or len(found.forms) > 1 or not {".", ","} & {*text[found.span[0] : found.span[1]]}:
            return ()
        end = found.forms[0].end if found.forms else found.span[1]
        again = tuple(numerals(text[found.span[0] : end], _OTHER_MARK[self.decimal_mark]))
        return again if len(again) == 1 else ()

    def _task(self, case: Case) -> str:
        return (
            f"Write the number that the reply gives as its answer, in digits, with '{self.decimal_mark}' as the "
            "decimal mark and no thousands separator. Keep its sign, and add in English any unit or currency it has."
        )

    def _is_plain(self, response: str, case: Case) -> bool:
        found = read_amount(response, self.decimal_mark, question=case.input_text)
        return bool(found.forms or found.total) and not found.doubt

    def _looser(self, text: str, found: Quantity, wanted: list[Numeral]) -> str | None:
        """How a more forgiving reader would come to pass it, if one would."""
        for form, target in ((form, target) for form in found.forms for target in wanted):
            if form.value not in values_in(form, target):
                continue
            if form.percent != target.percent and (as_share(form).value == as_share(target).value):
                return "With percent_as_fraction=True they would match."
            if rounds_to(form, target) or rounds_to(target, form):
                return "They differ only by rounding; set a tolerance to allow that."
            if form.scale > 1 and self._value(form) / form.scale == target.value:
                return "They differ only in scale."
        if self._matches(found.nearby, wanted) and "=" not in text[-200:]:
            return "The expected number is in the same sentence; ask for the answer last, or on its own line."
        if self._matches(self._with_other_mark(text, found), wanted):
            return f"With decimal_mark='{_OTHER_MARK[self.decimal_mark]}' it would match."
        return None


def number_in_cell(cell: object, mark: DecimalMark) -> Numeral | None:
    """The one number that a cell or field holds. A worked solution counts where it states its answer."""
    if isinstance(cell, int | float):
        value = exact_value(cell)
        decimals = len(f"{cell:.15g}".partition(".")[2]) if isinstance(cell, float) else 0
        return None if value is None else Numeral(value, (0, 0), decimals=decimals)
    return _number_in_text(cell, mark) if isinstance(cell, str) else None


@lru_cache(maxsize=4_096)
def _number_in_text(cell: str, mark: DecimalMark) -> Numeral | None:
    found = read_amount(cell, mark)
    settled = found.source == "stated" or len(list(islice(numerals(cell, mark), 2))) <= 1
    return found.forms[0] if found.forms and settled else found.total


def _shown(value: Fraction) -> str:
    """`1450`, `0.375`, or `1/3` where decimals would not end."""
    if max(abs(value.numerator), value.denominator).bit_length() > 1_000:
        return "a number of over 300 digits"
    places = next((places for places in range(30) if 10**places % value.denominator == 0), 0)
    if not places:
        return str(value)
    digits = str(abs(value.numerator) * 10**places // value.denominator).rjust(places + 1, "0")
    return f"{'-' if value < 0 else ''}{digits[:-places]}.{digits[-places:]}"
