"""The words that a reader knows. Any other word beside an answer may change its meaning, and so raises a doubt."""

import re


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_FOR_THE_ANSWER = word_set(
    "answer answers label labels category categories class classification sentiment intent topic topics tag tags "
    "verdict decision result output prediction choice choices option options letter conclusion solution total rating "
    "classify classified"
)
_FILLER = _FOR_THE_ANSWER | word_set(
    "a an the this that these it its it's that's there here here's i i'd i'll i'm we my me one both "
    "is are was be been would will should must can has have "
    "say think believe choose pick select go goes call give categorize categorized categorise "
    "labeled labelled rate rated consider considered mark assign assigned route routed send belongs belong falls fits "
    "seems appears looks sounds expresses expressed described related apply applies "
    "about as for in into like of on to under with based "
    "so therefore thus hence overall then final finally clearly definitely probably likely most just simply "
    "sure ok okay certainly correct right best appropriate main primary predicted suggested recommended fit match "
    "case issue matter problem question request message text statement sentence input type kind tone given provided "
    "star stars team department queue priority"
)
_SETS_ASIDE = word_set(
    "secondary second alternative alternatives alternate other others also runner possible candidates "
    "wrong incorrect rejected excluded eliminated ruled avoid least opposite previous initial original old your if "
    "reason reasons reasoning rationale explanation why because evidence keyword keywords note notes example "
    "confidence certainty check step steps"
)
_QUALIFIES = word_set(
    "no none nothing without except but or if unless whether though although than unlike instead rather from out "
    "may might could maybe perhaps possibly guess suppose assuming almost nearly barely partly somewhat "
    "least most more less fewer over under up above below half twice times let let's need needs first only"
)
_LONGEST_CLAUSE = 15
_BREAKS_A_CLAUSE = re.compile(r"[,.!]\W{0,3}\s\W{0,3}\w|[:;(—–\n\"“]")
_ENGLISH = word_set(
    "the answer is are it this that of and with you she they has have not be from there what how "
    "were by or but can would your their each"
)
_WORD = re.compile(r"[^\W_]+(?:'[a-z]{1,2}\b)?")
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")
_LONGEST_SHRUG = 200
_GOES_ON = re.compile(r"\b(?:but|though|however|since|so|probably|likely|guess)\b", re.IGNORECASE)
_THE_INPUT = re.compile(
    r"\bthis [a-z]{3,20}(?= (?:is|should|belongs|falls|seems|as|to the)\b)"
    r"|(?<=\bof )(?:this|the) [a-z]{3,20}(?= is\b)"
    r"|\bbased on (?:the|this|your)(?: [a-z']{3,20}){1,3},",
    re.IGNORECASE,
)
_CONTINENTAL = re.compile(
    r"(?-i:[À-ÖØ-öø-ɏͰ-ԯ])"
    r"|\b(?:der|die|das|ist|sind|e[ls]|est|l[ae]|il|de|het|antwoo?rt|antwoord|respuesta|r[ei]sposta)\b",
    re.IGNORECASE,
)
_QUESTIONS_IT = re.compile(r"[?？❌✗✘≠¬]|~~")

NEGATION = re.compile(
    r"\b(?:not|never|neither|nor|cannot|doubts?|doubtful|unlikely|unsure|hardly|wrong|incorrect|false|mistake)\b"
    r"|n['’]t\b",
    re.IGNORECASE,
)
CONCLUDES = re.compile(
    r"[\W_]{0,9}(?:so|therefore|thus|hence|overall|in (?:total|all|conclusion|summary|short))\b", re.IGNORECASE
)
NO_ANSWER = re.compile(
    r"(?:\bnot|n['’]t|\bcannot|\bunable to|\b(?:hard|impossible|no way) to)(?: be)?"
    r" (?:know|tell|say|sure|determined?|decided?|answer(?:ed)?|settled)\b"
    r"|\b(?:enough|insufficient|more) (?:information|context|details?)\b|\bno (?:idea|answer)\b"
    r"|\b(?:unknown|unclear|undetermined|n/a|none of (?:the|them|these))\b|^\W{0,4}(?:none|neither)\W{0,4}$",
    re.IGNORECASE,
)


def words_in(text: str) -> list[str]:
    return _WORD.findall(text.lower().replace("’", "'"))


def is_filler(text: str, also: frozenset[str] = frozenset()) -> bool:
    """Whether a text says nothing that could change an answer beside it, as "I would say it is" does."""
    words = words_in(text if NEGATION.search(text) else _THE_INPUT.sub(" ", text))
    return not _QUESTIONS_IT.search(text) and all(word in _FILLER or word in also for word in words)


def only_asserts(text: str) -> bool:
    """Whether an English text is one short, finished clause that neither denies, hedges, compares nor asks."""
    words = words_in(text)
    finished = text.rstrip("*_ \n").endswith((".", "!")) and not _BREAKS_A_CLAUSE.search(text.strip())
    qualified = _QUESTIONS_IT.search(text) or is_aside(text) or not _QUALIFIES.isdisjoint(words)
    return finished and len(words) <= _LONGEST_CLAUSE and "".join(words).isascii() and not qualified


def names_the_answer(key: str) -> bool:
    """As "Final label" and "predictedCategory" do."""
    key = _CAMEL_CASE.sub(" ", key)
    return is_filler(key) and not _FOR_THE_ANSWER.isdisjoint(words_in(key))


def is_aside(key: str) -> bool:
    """Whether a key, such as "Second choice" or "Confidence", says that its value is not the answer."""
    return bool(NEGATION.search(key)) or not _SETS_ASIDE.isdisjoint(words_in(_CAMEL_CASE.sub(" ", key)))


def gives_no_answer(text: str) -> bool:
    """Whether a text says that it does not know, and no more."""
    return len(text) < _LONGEST_SHRUG and bool(NO_ANSWER.search(text)) and not _GOES_ON.search(text)


def is_foreign(text: str) -> bool:
    """Whether a text has words to go by, and nothing to show that they are English."""
    unknown = [word for word in words_in(text) if word.isalpha() and word not in _FILLER]
    return not is_english(text) and (len(unknown) > 2 or not "".join(unknown).isascii())


def may_use_a_decimal_comma(text: str) -> bool:
    """Whether a text seems to be in a language that writes 1,5."""
    return not is_english(text) and bool(_CONTINENTAL.search(text))


def is_english(text: str) -> bool:
    return not _ENGLISH.isdisjoint(words_in(text))
