"""The reply picks the expected option."""

import re
from dataclasses import dataclass

from evalkit.graders.builtin import TextGrader, reading
from evalkit.graders.expected import BadCase, accepted_texts
from evalkit.graders.reading.corrections import SECOND_THOUGHT
from evalkit.graders.reading.naming import Mention, affirmed, committed_to, distinct, in_doubt, stated_names
from evalkit.graders.reading.options import Options, options_of
from evalkit.graders.versions import READING, SCREENING
from evalkit.types import Case, Grade, Reply
from evalkit.wording import clip, listing

_RIGHT_BESIDE = re.compile(r"""[\s*_$"'“().:,/–—-]{0,8}(?:(?:or|and|maybe|perhaps) ){0,2}""")
_STOPS = re.compile(r"""[*_$"'”]{0,3}(?:[.,;)\r\n]|$)""")
_SETS_OFF = re.compile(r"[*_$]{0,3}(?:[.:)]|[ \t]{0,3}\r?\n| [-–—] |, (?:because|since|as)\b| because\b)")
_LISTED = re.compile(r"^[ \t*#-]{0,6}(?:Option )?\(?([A-Z])[).:]", re.MULTILINE)
_CONCLUDES = re.compile(
    r"\b(?:so|therefore|thus|hence|that leaves|I(?:['’]d|['’]ll| would| will)? (?:choose|pick|select|go with))\b"
    r"|\bis (?:the )?(?:correct|right|best|answer)\b",
    re.IGNORECASE,
)
_TICKED = re.compile(
    rf"{_LISTED.pattern}.{{0,200}}?(?:[:(–—-][ *]{{0,4}}[Cc]orrect[*)]{{0,3}}(?:[.!\r]|$)|[✓✔✅])", re.MULTILINE
)
_NONE_OF_THEM = re.compile(
    r"\W{0,9}none of (?:the above|these|them|the (?:options|choices))(?: (?:is|are) (?:correct|right))?\*{0,2}[.!\n]",
    re.IGNORECASE,
)
_SENTENCE_BREAK = re.compile(r"(?<!\b[A-Z])[.!?] |\n")
_ANOTHER_GUESS = re.compile(r"\W{0,9}(?:or|alternatively)\b", re.IGNORECASE)
_LAST_SENTENCE = 400


@dataclass(repr=False, kw_only=True)
class Choice(TextGrader):
    """The reply picks the expected option, by its letter or its text.

    The options come from the case's `choices`, or from a lettered list in its input. The expected cell may hold
    `B`, `(B)` or the option's text.

    Args:
        name: What to call this grader in results.

    Example:
        >>> case = ek.Case("1", "The red planet?", "B", choices=["Venus", "Mars"])
        >>> ek.graders.Choice()(ek.Reply("It must be Mars."), case).answer
        'B'
    """

    kind = "choice"
    version = 1 + SCREENING + READING
    name: str = kind

    def wanted(self, case: Case) -> list[str]:
        return _expected_letters(case, options_of(case))

    def _read(self, text: str, reply: Reply, case: Case) -> Grade:
        options = options_of(case)
        wanted = _expected_letters(case, options)
        expected = listing((_shown(letter, options) for letter in wanted), last="or")
        if whole := options.alone(text):
            named, plainly = [whole], True
        elif (stated := stated_names(text, options.worded, lambda said: _in_statement(said, options))) is not None:
            named, plainly = stated, True
        else:
            named, plainly = _in_prose(text, options), False
        if len(named) == 1 and options.allows(letter := named[0].value):
            passed = letter in wanted
            reason = f"Read {_shown(letter, options)}" + (", as expected." if passed else f"; expected {expected}.")
            detail = reading(span=named[0].span, stricter=passed and plainly, looser=passed, firm=True)
            return Grade(passed, answer=letter, reason=reason, detail=detail)
        if len(named) < 2:
            return Grade(False, cause="no_answer", reason=f"The reply picks none of the options; expected {expected}.")
        reason = f"The reply names {listing(mention.value for mention in named)} without settling on one."
        looser = not plainly and named[0].value in wanted and not in_doubt(text, named)
        return Grade(False, cause="no_answer", reason=reason, detail=reading(looser=looser))


def _expected_letters(case: Case, options: Options) -> list[str]:
    letters = []
    whole = options.alone(case.expected) if isinstance(case.expected, str) and case.expected.strip() else None
    for answer in [case.expected] if whole else accepted_texts(case):
        found = options.alone(answer) or _letter_and_text(answer, options)
        if found is None and options.texts:
            fix = "Give the letter or the text of one of its options."
            raise BadCase("expects something that is not one of its options", fix, answer)
        if found is None:
            fix = "Give the option's letter, or add a choices column."
            raise BadCase("expects no letter, and shows no options", fix, answer)
        wording = options.texts.get(found.value)
        letters += [found.value, *(letter for letter, twin in options.texts.items() if twin == wording)]
    return list(dict.fromkeys(letters))


def _letter_and_text(answer: str, options: Options) -> Mention | None:
    """As in "B. Mars"."""
    opening = options.opening(answer)
    rest = opening and options.alone(answer[opening.span[1] :].lstrip(".:"))
    return opening if opening and rest and rest.value == opening.value else None


def _in_statement(said: str, options: Options) -> list[Mention]:
    return [whole] if (whole := options.alone(said)) else _clash(said, options) or _named(said, options)


def _clash(text: str, options: Options) -> list[Mention]:
    """A letter with another option's wording, as in "B. Jupiter" where B is Mars."""
    letter = options.opening(text)
    rest = letter and options.alone(text[letter.span[1] :].partition("\n")[0].lstrip("*.:"))
    return [letter, Mention(rest.value, letter.span)] if letter and rest and rest.value != letter.value else []


def _named(text: str, options: Options) -> list[Mention]:
    """Where a letter is given, an option's wording counts only right beside one; elsewhere it is explanation."""
    letters, worded = options.mentions(text)
    if opening := options.opening(text):
        letters = [opening, *(mention for mention in letters if mention.span[0] >= opening.span[1])]
    in_order = affirmed(text, sorted([*letters, *worded], key=lambda mention: mention.span))
    lettered = {mention.span for mention in letters}
    named: list[Mention] = []
    for mention in in_order:
        after_letter = named and named[0].span in lettered and mention.span not in lettered
        if not after_letter or (
            _RIGHT_BESIDE.fullmatch(text, named[-1].span[1], mention.span[0]) and _STOPS.match(text, mention.span[1])
        ):
            named.append(mention)
    return named


def _in_prose(text: str, options: Options) -> list[Mention]:
    """With no stated answer: the only option named, or the one that the reply closes or opens with."""
    mentions = _named(text, options)
    if _NONE_OF_THEM.match(text) and not any(wording.lower().startswith("none") for wording in options.texts.values()):
        return _closing(text, options, goes_through_them=False)
    named = distinct(mentions)
    lines = [line for line in text.splitlines() if line.strip()]
    if len(named) < 2 or all(options.alone(line) for line in lines[-2:]):
        return named
    goes_through_them = len(set(_LISTED.findall(text))) > 1
    if closing := _closing(text, options, goes_through_them):
        return closing
    if SECOND_THOUGHT.search(text):
        return named
    if goes_through_them:
        return distinct(Mention(line[1], line.span(1)) for line in _TICKED.finditer(text)) or named
    if _clash(text, options) or in_doubt(text, mentions):
        return named
    end = mentions[0].span[1]
    if mentions[0] != options.opening(text) or not (text[end - 1] == ")" or _SETS_OFF.match(text, end)):
        return named
    first_line = text[:end] + text[end:].partition("\n")[0]
    return committed_to(first_line, [mention for mention in mentions if mention.span[0] < len(first_line)])


def _closing(text: str, options: Options, goes_through_them: bool) -> list[Mention]:
    """The option that the last sentence is, or concludes with."""
    end = len(text.rstrip())
    start = max((gap.end() for gap in _SENTENCE_BREAK.finditer(text, max(0, end - _LAST_SENTENCE), end)), default=0)
    sentence = text[start:end]
    if not start or _ANOTHER_GUESS.match(sentence):
        return []
    alone = options.alone(sentence) or (not goes_through_them and _letter_and_text(sentence, options))
    named = [alone] if alone else distinct(_named(sentence, options)) if _CONCLUDES.search(sentence) else []
    return [named[0].moved(start)] if len(named) == 1 else []


def _shown(letter: str, options: Options) -> str:
    return f"{letter} ({clip(options.texts[letter], 40)})" if options.texts.get(letter) else letter
