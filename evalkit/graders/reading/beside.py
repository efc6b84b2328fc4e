"""The words beside a number: none, only filler, or some that may be a sign or a scale in another language."""

import re

from evalkit.graders.reading.filler import is_aside, is_english, is_filler, is_foreign, word_set, words_in
from evalkit.graders.reading.layout import blanked
from evalkit.graders.reading.numerals import Numeral
from evalkit.graders.reading.thinking import Span

_LOOK = 200
_MOST_WORDS_AFTER = 3
_ROUGHLY = word_set("about approximately approx roughly around exactly")
_LEADS_UP = _ROUGHLY | word_set("he she they you had get gets comes come equals equal costs takes makes needs or x n")
_COUNTED = word_set("people children men women teeth fish sheep mice staff 个 個 人 本 件 次 岁 歳 개 명")
_TRAILS = word_set("total all each per every left more remaining altogether old long です 입니다")
_GOES_ON = word_set("and or but because since after before at by from if when which not only")
_CHANGES_THE_AMOUNT = re.compile(r"(?:ths|halves|thirds|quarters|dozens?|ill?ions|illiards|lones)$")
_UNKNOWN_SIGN = re.compile(r" ?[‰‱]|[₀-₉]")
_LATEX = re.compile(r"\\[a-z]{2,9}")
_OF_WHAT = re.compile(r" of [a-z]{3,20}\b")
_OPERATOR = re.compile(r"[-−+=<>≤≥≠√±/^] *$")
_SUBJECT = re.compile(
    r"[\W_]{0,4}(?:(?:so|therefore|thus|hence),? )?(?:the|your|her|his|their|its)(?P<subject>(?: [a-z'’-]{1,20}){1,6}) "
    r"(?:is|are|was|were|would be|will be|comes? to|equals|costs|takes)\b",
    re.IGNORECASE,
)
_SUM = re.compile(r"[-−–+*×÷/^·x()\d\s.,$€£%{}]{3,200}[=≈]")
_WORD_BEFORE = re.compile(r"(?<![^\W\d_])([^\W\d_]++)[ *_$\\]{0,4}$")
_CLAUSE_BREAK = re.compile(r"[.!?:：\n]|\banswer is\b", re.IGNORECASE)
_ENDS_A_MARKER = re.compile(r"(?:答案|答え|正解|정답)[是为為は은]?$|^(?:ist|lautet|est|es|é|è|[A-Za-z])$")


def counted_thing(numeral: Numeral) -> str:
    """The word after a number that has no known unit, such as the "apple" of "5 apples"."""
    names_it = not numeral.unit and not is_filler(numeral.word, _TRAILS | _GOES_ON)
    return numeral.word.removesuffix("s") if names_it else ""


def is_bare(text: str, span: Span, numeral: Numeral) -> bool:
    """Whether a stretch holds the number, its unit or what it counts, and no more."""
    before, after = (_LATEX.sub(" ", piece) for piece in (text[span[0] : numeral.span[0]], text[numeral.end : span[1]]))
    after = _OF_WHAT.sub(" ", after)
    words = words_in(after)
    return (
        _ROUGHLY.issuperset(words_in(before))
        and not _OPERATOR.search(before.lstrip("-> "))
        and len(words) <= _MOST_WORDS_AFTER
        and all(map(str.isalpha, words))
        and is_filler(after, _TRAILS | {*filter(_is_plural, words), numeral.word} - _GOES_ON)
    )


def is_plain(text: str, span: Span, *forms: Numeral) -> bool:
    """Whether a sentence gives the number and no more: "It comes to $42.", "The fee is $42.", "6 × 7 = 42"."""
    start, end = span
    rest = _LATEX.sub(" ", blanked(text[start:end], ((form.span[0] - start, form.end - start) for form in forms)))
    if (named := _SUBJECT.match(rest)) and not is_aside(named["subject"]):
        rest = rest[named.end() :]
    return is_filler(_SUM.sub(" ", rest, count=1), _LEADS_UP | _TRAILS | {forms[0].word} - _GOES_ON)


def has_words_around(text: str, numeral: Numeral) -> bool:
    """Whether its own clause has more than filler, as "a loss of $5" has, or it is in an accountant's brackets."""
    before = _CLAUSE_BREAK.split(text[max(0, numeral.span[0] - _LOOK) : numeral.span[0]])[-1]
    after = _CLAUSE_BREAK.split(text[numeral.end : numeral.end + _LOOK])[0]
    if before.endswith("(") and after.startswith(")"):
        return True
    return not is_filler(" ".join(filter(str.isalpha, words_in(_LATEX.sub(" ", f"{before} {after}")))), _LEADS_UP)


def is_vague(text: str, numeral: Numeral, question: str) -> bool:
    """Whether a word next to the number is unknown, and so could be "minus" or "thousand"."""
    start = numeral.span[0]
    before, after = (_LATEX.sub(" ", piece) for piece in (text[max(0, start - _LOOK) : start], text[start:][:_LOOK]))
    following = words_in(text[numeral.end : numeral.end + _LOOK].partition("\n")[0])[:2]
    # "Returns take 30 days" has no word that marks it as English, but its plural and its question do.
    plural = any(word.isascii() and _is_plural(word) for word in words_in(text[numeral.span[1] : numeral.end]))
    english = is_english(before + after) or (plural and is_english(question))
    return (
        numeral.guessed
        or bool(_UNKNOWN_SIGN.match(text, numeral.end))
        or _is_unknown_before(_CLAUSE_BREAK.split(before)[-1], english)
        or _is_unknown_after(numeral, following, before.rpartition("\n")[2] + after.partition("\n")[0], question)
    )


def _is_unknown_before(clause: str, english: bool) -> bool:
    """In an English sentence, the words for a sign are known."""
    word = _WORD_BEFORE.search(clause)
    if not word or is_filler(word[1], _LEADS_UP | _TRAILS | _GOES_ON) or _ENDS_A_MARKER.search(word[1]):
        return False
    return not (english and word[1].isascii() and len(words_in(clause)) > 1)


def _is_unknown_after(numeral: Numeral, following: list[str], line: str, question: str) -> bool:
    """So are the English words for a scale. A plural, or a word before one, then names what is counted."""
    word = numeral.word
    if is_filler(word, _COUNTED | _TRAILS | _GOES_ON):
        return False
    if is_english(question) and re.search(rf"\b{re.escape(word.removesuffix('s'))}", question.lower()):
        return False
    if not word.isascii() or is_foreign(line):
        return True
    counts = any(map(_is_plural, following)) or (numeral.value == 1 and is_english(line))
    return bool(_CHANGES_THE_AMOUNT.search(word)) or not counts


def _is_plural(word: str) -> bool:
    return word in _COUNTED or (word.endswith("s") and len(word) > len("its"))
