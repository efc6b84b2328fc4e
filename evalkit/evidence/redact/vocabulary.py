"""Which words are everyday ones, such as `will`, `rose` or `klein`, in the language of the text around them."""

from collections import Counter
from functools import cache, cached_property

import regex
from spellchecker import SpellChecker

_TELLING = {
    "en": "the and i you your is are was to of for with this that have has not my it please we",
    "de": "der das und ich nicht ist sie mit für ein eine mein meine wir ihre den bitte auf wurde",
    "es": "el los las y que por para con una es mi su del está pero gracias hola muy pedido soy hoy hemos usted",
    "fr": "le les et je vous est pas pour une des mon votre nous avec merci bonjour au été",
    "it": "il che di non per una sono mio mia è ho gli della grazie buongiorno ordine stato",
    "pt": "os não que para com uma meu minha seu sua você foi obrigado obrigada olá está pedido",
    "nl": "het een ik niet je uw mijn voor met wij op zijn heb graag bedankt maar",
    "ru": "и не на что я вы мы по за ваш мой это для спасибо здравствуйте",
}
"""The languages with a word list, and the words that give each away."""
_LANGUAGES_OF = {
    word: [language for language, words in _TELLING.items() if word in words.split()]
    for word in " ".join(_TELLING.values()).split()
}
_PARTICLES = "al bin bint da das de del della den der di do dos du e el ibn la las le los ten ter van von y zu"
PARTICLES = frozenset(_PARTICLES.split())
_EVERYDAY_SHARE = 5e-6
"""Of all the words spoken. In English, `grace` and `mark` are above it, and `john` and `smith` below."""
_LETTERS = regex.compile(r"\p{L}+")


class Vocabulary:
    """For one text. English stands in where its language is another or can't be told."""

    def __init__(self, text: str = "") -> None:
        self._text = text

    @cached_property
    def _languages(self) -> list[str]:
        words = set(_LETTERS.findall(self._text.lower())) & _LANGUAGES_OF.keys()
        votes = Counter(language for word in words for language in _LANGUAGES_OF[word])
        most = max(votes.values(), default=0)
        return [language for language, number in votes.items() if number > most / 2] if most > 1 else ["en", *votes]

    def is_everyday(self, word: str) -> bool:
        lower = word.lower()
        return len(word) == 1 or lower in PARTICLES or any(lower in _everyday(name) for name in self._languages)


@cache
def _everyday(language: str) -> frozenset[str]:
    counts = SpellChecker(language=language).word_frequency
    least = counts.total_words * _EVERYDAY_SHARE
    return frozenset(word for word, number in counts.items() if number >= least)
