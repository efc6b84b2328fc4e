"""Whether a word stands where a name does. It tells `Dear Will` from `Will you`, and `Ms May` from `in May`."""

import regex

from evalkit.evidence.redact.vocabulary import Vocabulary
from evalkit.evidence.redact.words import Span

_TITLES = (
    "mr mrs ms mx dr prof sir madam herr herrn frau sr sra srta señor señora señorita doña senhor senhora mme mlle "
    "monsieur madame sig signor signora dott dhr mevr meneer mevrouw pani pana pane panie panu "
    "господин госпожа السيد السيدة श्री"
)
TITLES = frozenset(_TITLES.split())
_GREETINGS = (
    "dear hi hello hey hiya morning afternoon evening attn hallo liebe lieber moin hola estimado estimada querido "
    "querida bonjour salut cher chère ciao gentile caro cara olá oi prezado prezada beste hoi hej cześć witaj merhaba "
    "sayın chào здравствуйте привет уважаемый уважаемая مرحبا مرحباً عزيزي عزيزتي שלום नमस्ते प्रिय"
)
_THANKS = (
    "thanks thx sorry cheers regards sincerely best danke grüße gruß gracias saludos merci cordialement grazie saluti "
    "obrigado obrigada atenciosamente groet groeten bedankt спасибо"
)
_NOBODY = frozenset({"customer", "client", "cliente", "kunde", "klant", "team", "support", "there", "all", "everyone"})
_DETERMINERS = "the my your our their his its any each every der die das dem den ein eine einen einem im am vom zum"
"""Those before a noun with a capital. In Portuguese or Italian, an article may stand before a name."""
_PRONOUNS = "i you we he she it they this that these there the my your our a an be not"
_VERBS = "is was has had says said asks wants needs writes wrote told sent paid here from and would will can"
_MONTHS = "january march april may june july august mai mayo abril avril juni juli julio"
_BEFORE_MONTHS = "in since until till by last next early late mid of during before after seit ende anfang en de depuis"


def _any_of(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


def _ending(pattern: str) -> regex.Pattern[str]:
    return regex.compile(rf"(?<![\w'’])(?:{pattern})\Z", regex.IGNORECASE | regex.REVERSE)


_TITLE = (
    rf"{_any_of(_TITLES)}\.? +|(?-i:Miss|Pan|Don) +|name is +|name['’]s +|name[\"']?: *[\"']?|llamo +|heiße +|appelle +"
)
_AFTER_TITLE = _ending(_TITLE)
_AFTER_GREETING = _ending(rf"{_any_of(_GREETINGS)} +")
_AFTER_COURTESY = _ending(
    rf"(?:{_any_of(f'{_GREETINGS} {_THANKS}')}|thank you|this is|i am|i['’]m|it['’]?s|signed)[,!]?\s+"
)
_AFTER_DETERMINER = _ending(rf"{_any_of(_DETERMINERS)} +")
_AFTER_DATE_WORD = _ending(rf"\d+(?:st|nd|rd|th|\.)?[ /-]|{_any_of(_BEFORE_MONTHS)}[ -]")
_OPENS = regex.compile(r"""(?:\A|[\n.!?:;…|>"“«(\[{*#•–—-]|(?<!\w)['‘])[\s¿¡]*\Z""", regex.REVERSE)
_STANDS_ALONE = regex.compile(r"""[*_]*(?:[ \t]*(?:\Z|[\r\n,!?:;)"”»|<–—]|\.(?!\w)|- )|['’](?!\w)| \p{Lu}\.?$)""")
_ACTS = regex.compile(rf"['’]s\b| (?:{_any_of(_VERBS)}|\p{{Ll}}{{3,}}ed|(?!wishes|regards)\p{{Ll}}{{2,}}[^\Wsiu]s)\b")
_BEFORE_PRONOUN = regex.compile(rf" {_any_of(_PRONOUNS)}\b", regex.IGNORECASE)
_NEXT_CAPITAL = regex.compile(r" (\p{Lu}\p{Ll}+)")
_CLOSING = regex.compile(r"(?:best|love)(?:,|\s*\n\s*\S)", regex.IGNORECASE)
_CODE_AFTER = regex.compile(r"[(\[_]|\.\p{Ll}| ?=")
_DAY_OR_YEAR = regex.compile(r"[ /-]\d")
_HONORIFIC = regex.compile(
    r" ?(?:様|さま|さん|殿|氏|くん|君|ちゃん|先生|女士|小姐|太太|老师|老師|经理|經理|总|님|씨|고객님|선생님)"
)
_FAMILIAR = ("小", "老", "คุณ")
_REACH = 40


class WordInText:
    """A word with what stands around it."""

    def __init__(self, text: str, span: Span) -> None:
        start, end = span
        self.word = text[start:end]
        self._before = text[max(0, start - _REACH) : start].replace("\\n", "\n")
        self._after = text[end : end + _REACH].replace("\\n", "\n")

    @property
    def is_capitalised(self) -> bool:
        return self.word[0].isupper() and not self.word[1:].isupper()

    @property
    def has_honorific(self) -> bool:
        return bool(_HONORIFIC.match(self._after)) or self._before.endswith(_FAMILIAR)

    @property
    def follows_greeting(self) -> bool:
        return bool(_AFTER_GREETING.search(self._before))

    @property
    def follows_title_or_greeting(self) -> bool:
        return self.follows_greeting or bool(_AFTER_TITLE.search(self._before))

    def is_addressed(self) -> bool:
        """After a title or a greeting, or signing off. That is a name in any letter case."""
        if _AFTER_TITLE.search(self._before) or self.has_honorific:
            return True
        if self.follows_greeting:
            return self.is_capitalised or not _BEFORE_PRONOUN.match(self._after)
        if not _AFTER_COURTESY.search(self._before) or self._closes_a_letter():
            return False
        return bool(_STANDS_ALONE.match(self._after) or (self.is_capitalised and _ACTS.match(self._after)))

    def is_greeted_by_name(self) -> bool:
        """For an everyday word that is in no known name: `Dear Bill,` but not `Dear Customer,`."""
        is_cued = _AFTER_TITLE.search(self._before) or (
            self.follows_title_or_greeting and _STANDS_ALONE.match(self._after)
        )
        return bool(is_cued) and self.is_capitalised and self.word.lower() not in _NOBODY | TITLES

    def reads_as_a_name(self, vocabulary: Vocabulary) -> bool:
        """For an everyday word. Its capital counts, unless something else explains that."""
        if not self.is_capitalised or len(self.word) == 1 or self._closes_a_letter() or self.is_a_month():
            return False
        if _CODE_AFTER.match(self._after) or _AFTER_DETERMINER.search(self._before):
            return False
        if (following := _NEXT_CAPITAL.match(self._after)) and vocabulary.is_everyday(following[1]):
            return False
        if _OPENS.search(self._before) or _AFTER_COURTESY.search(self._before):
            return bool(_STANDS_ALONE.match(self._after) or _ACTS.match(self._after))
        return True

    def is_a_month(self) -> bool:
        dated = _AFTER_DATE_WORD.search(self._before) or _DAY_OR_YEAR.match(self._after)
        return bool(dated) and self.word.lower() in _MONTHS.split() and not self._after.startswith(("'s", "’s"))

    def _closes_a_letter(self) -> bool:
        return bool(_CLOSING.match(self.word + self._after) and _OPENS.search(self._before))
