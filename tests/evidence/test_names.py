import pytest

from evalkit.evidence.redact.values import Redactor, Secret

OTHERS = ("Omar Haddad", "Grace Long", "鈴木一郎")


def scrubbed(value, text, header="customer", own=True):
    secrets = [Secret(header, name) for name in (value, *OTHERS)]
    return Redactor(secrets).in_case(secrets[:1] if own else [])(text).replace("[withheld]", "■")


@pytest.mark.parametrize(
    ("value", "text", "left"),
    [
        ("Bo Chen", "Dear Bo, your book is on board.", "Dear ■, your book is on board."),
        ("priya nair", "Hi Priya! PRIYA, priya's file, P. Nair", "Hi ■! ■, ■'s file, ■"),
        ("priya nair", "Log in as priya92, PriyaNair or pnair.", "Log in as ■92, ■ or ■."),
        ("María del Carmen García de Quintanilla", "Sra. Quintanilla, de nada", "Sra. ■, de nada"),
        ("Jan van der Berg", "Mr van der Berg's van is here", "Mr ■'s van is here"),
        ("Anne-Marie O'Neill", "Annemarie, or Marie ONeill", "■, or ■"),
        ("Jürgen Müller", "Herr Mueller, Muller, MÜLLER, Müllers", "Herr ■, ■, ■, ■"),
        ("Juergen Mueller", "Hallo Jürgen", "Hallo ■"),
        ("Søren Łukasz Weiß", "Soeren, Lukasz, Weiss", "■, ■, ■"),
        ("Анна Петрова", "Передайте Анне Петровой. Dear Ms Petrova", "Передайте ■. Dear Ms ■"),
        ("Piotr Kowalski", "dla pana Kowalskiego", "dla pana ■"),
        ("田中太郎", "田中様、太郎さん、田んぼの中", "■様、■さん、田んぼの中"),
        ("山田 さくら", "サクラ様、山田です", "■様、■です"),
        ("マイ・スミス", "マイ様、マイページ", "■様、マイページ"),
        ("王小明", "王先生，小明说王国很大。Dear Xiaoming", "■先生，■说王国很大。Dear ■"),
        ("김민수", "민수 씨, 김 선생님, 김치", "■ 씨, ■ 선생님, 김치"),
        ("प्रिया शर्मा", "शर्मा जी, प्रिय ग्राहक", "■ जी, प्रिय ग्राहक"),
        ("أحمد منصور", "شكرا احمد، لمنصور", "شكرا ■، ■"),
        ("Trần Minh", "Chào anh Minh, mình xin lỗi", "Chào anh ■, mình xin lỗi"),
        ("Christopher McDonald", "Hi Chris, Mr MacDonald, MCDONALD at Christmas", "Hi ■, Mr ■, ■ at Christmas"),
        ("Bartholomew Quist", "Dear Barthol...", "Dear ■..."),
        ("jdoe77@corp.example", "Your login is jdoe77.", "Your login is ■."),
        ("ann.lee+shop@corp.example", "Dear Ann, use ann.lee or annlee at corp", "Dear ■, use ■ or ■ at corp"),
        ("sales@corp.example", "Ask the sales team", "Ask the sales team"),
        ("Ed Ames", "Run tickets-ed12ab34cd56 for Ed", "Run tickets-ed12ab34cd56 for ■"),
    ],
)
def test_a_part_of_a_name_is_found_in_any_length_case_or_script(value, text, left):
    assert scrubbed(value, text) == left


@pytest.mark.parametrize(
    ("value", "text", "left"),
    [
        ("Will", "Dear Will, we will see. Will you be willing?", "Dear ■, we will see. Will you be willing?"),
        ("will", "hi will, it will ship", "hi ■, it will ship"),
        ("Will Best", "I told Will. Will asked twice. Best, Will", "I told ■. ■ asked twice. Best, ■"),
        (
            "Will Best",
            "Mr Best, the best = max(x)\n\nBest regards,\nJo",
            "Mr ■, the best = max(x)\n\nBest regards,\nJo",
        ),
        ("Will Best", "I got it at Best Buy.\nBest,\nWill B.", "I got it at Best Buy.\nBest,\n■."),
        ("May Tan", "Hello, May I ask? It may come in May or on 3 May.", None),
        ("May Tan", "May, it is done. Thanks, May!", "■, it is done. Thanks, ■!"),
        ("Bill Young", "Bill disputes the bill.", "■ disputes the bill."),
        ("Rosa Gil", "Hola, llamé a Rosa por el vestido rosa", "Hola, llamé a ■ por el vestido rosa"),
        ("Justin", "It came just in time", None),
        ("Lea Klein", "Frau Klein, die Hose ist zu klein und nicht neu", "Frau ■, die Hose ist zu klein und nicht neu"),
    ],
)
def test_an_everyday_word_goes_only_where_it_is_used_as_a_name(value, text, left):
    assert scrubbed(value, text) == (left or text)


def test_another_cases_name_needs_a_capital_or_a_greeting():
    text = "Ask Haddad and Ms Long about the Long delay, the grace period, 鈴木様 and 鈴木自動車."
    assert scrubbed("Bo Chen", text) == "Ask ■ and Ms ■ about the Long delay, the grace period, ■様 and 鈴木自動車."


@pytest.mark.parametrize("value", ["Cancer", "Heart Cancer"])
def test_an_everyday_word_that_is_no_name_is_a_secret_in_any_use(value):
    secrets = [Secret("diagnosis", text) for text in (value, "Broken Arm", "Cold")]
    assert Redactor(secrets).in_case(secrets[:1])("It is cancer.") == "It is [withheld]."


def test_a_sentence_without_spaces_is_no_name():
    assert scrubbed("注文が届きません。", "ご注文は明日届きます", header="note") == "ご注文は明日届きます"


def test_names_are_known_by_their_look_under_any_header():
    assert scrubbed("Will Okafor", "Hi Will, we will.", header="raised by") == "Hi ■, we will."
