"""Small pieces of plain English, shared by messages and views."""

import difflib
import re
from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Context, Decimal

UNKNOWN = "unknown"
_ANY_SIZE = Context(prec=400)

# Escape sequences and direction overrides would let a reply repaint or reorder the terminal.
_TERMINAL_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def count(number: int, noun: str, plural: str | None = None) -> str:
    """`1 case`, `1,200 cases`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listing(items: Iterable[object], *, limit: int = 12, last: str = "and", quote: bool = False) -> str:
    """`a, b and c`, or `a, b and 40 more` beyond the limit."""
    words = [f"'{item}'" if quote else str(item) for item in items]
    if len(words) > limit:
        words = [*words[:limit], f"{len(words) - limit:,} more"]
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def suggestion(name: str, options: Iterable[str]) -> str:
    """A question that names the closest option, or nothing when none is close."""
    by_folded = {option.casefold(): option for option in options}
    close = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    return f"Did you mean '{by_folded[close[0]]}'?" if close else ""


def did_you_mean(name: str, options: Iterable[str]) -> str:
    """Suggest the closest option, or list them all when none is close."""
    known = list({option.casefold(): option for option in options}.values())
    return suggestion(name, known) or (f"Choose from {listing(known, last='or', quote=True)}." if known else "")


def rounded(number: float, places: int = 0) -> Decimal:
    """Halves go up, as in a spreadsheet, also where floating point holds one a hair too low: 57.5 gives 58."""
    exact = Decimal(f"{number:.12g}")
    return exact.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP, _ANY_SIZE) if exact.is_finite() else exact


def percent(share: float | None) -> str:
    """Whole percents, except where rounding would claim none or all."""
    if share is None:
        return UNKNOWN
    if 0 < share < 0.005:
        return "<1%"
    if 0.995 <= share < 1:
        return ">99%"
    return f"{rounded(share * 100)}%"


def mean_text(mean: float | None) -> str:
    """A mean rating, or a gap between two."""
    return UNKNOWN if mean is None else f"{rounded(mean, 2):zf}"


def money(usd: float | None) -> str:
    """Dollars, with enough digits that a small cost never reads as free."""
    if usd is None:
        return UNKNOWN
    if usd == 0:
        return "$0"
    if abs(usd) >= 0.1:
        return f"${rounded(usd, 2):,f}"
    leading_zeros = -int(f"{usd:e}".partition("e")[2])
    return f"${rounded(usd, leading_zeros + 1):f}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return UNKNOWN
    for unit, size in (("day", 86_400), ("hour", 3_600), ("minute", 60)):
        if seconds >= 2 * size:
            return count(round(seconds / size), unit)
    if 0 < seconds < 0.005:
        return "<0.01 s"
    return f"{seconds:.2f} s" if seconds < 10 else f"{seconds:.0f} s"


def clip(text: str, limit: int = 80) -> str:
    """One line of at most `limit` characters."""
    line = " ".join(text[: limit * 8].split())
    return line if len(line) <= limit and len(text) <= limit * 8 else line[: limit - 1] + "…"


def both_ends(text: str, limit: int, gap: str = "\n[…]\n") -> str:
    """Long text with its middle cut out, since an answer is usually at one end."""
    half = limit // 2
    return text if len(text) <= limit else text[:half] + gap + text[-half:]


def well_formed(text: str) -> str:
    """Without half a surrogate pair, which providers do send and which browsers, pandas and tokenizers refuse."""
    return text.encode("utf-8", "replace").decode("utf-8")


def for_terminal(text: str) -> str:
    """Show control characters instead of obeying them."""
    return _TERMINAL_CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
