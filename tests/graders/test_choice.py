import pytest

import evalkit as ek
from evalkit.graders import Choice

PLANETS = ["Venus", "Mars", "Jupiter", "Saturn"]
TEN = ["Red", "Orange", "Yellow", "Green", "Blue", "Indigo", "Violet", "Black", "White", "Grey"]


def read(text, choices=PLANETS, question="Which?", expected="A"):
    return Choice()(ek.Reply(text), ek.Case("1", question, expected, choices)).answer


@pytest.mark.parametrize(
    "text",
    [
        *("C", "c", "(C)", "C.", "C)", "[C]", "**C**", "Option C", "（C）", "jupiter.", "C. Jupiter", "C: Jupiter"),
        "Answer: $C$",
        "**Answer:** (c)",
        "**Answer**: C",
        "Answer: A\nNo, wait.\nAnswer: C",
        r"\boxed{C}",
        r"$\boxed{\text{(C)}}$",
        r"\boxed{\textbf{C. Jupiter}}",
        "The answer is (C). Mars is smaller, and so is (A).",
        "The answer is C because A is too small.",
        "The answer is C, not B.",
        "The answer is option C.",
        "The answer is Jupiter.",
        "The answer is Jupiter, which is far larger than Mars.",
        "The answer is C (Jupiter), as Saturn is lighter.",
        "The correct option is **C) Jupiter**.",
        "The best answer is C.\n\nA. Venus is small.\nB. Mars is smaller.",
        "Answer:\nC. Jupiter",
        "Answer: C\nExplanation: Option A is wrong. B is too.",
        '{"answer": "C", "why": "A is small"}',
        "C. Jupiter\n\nVenus and Mars are rocky, and Saturn is lighter.",
        "C) Jupiter. It outweighs Saturn.",
        "(C) Jupiter is much heavier than Saturn.",
        "C\n\nOption D comes second.",
        "C is correct.",
        "Correct option: C\nA is too hot.",
        "The answer is the one with the most mass. So C.",
        "I believe C.",
        "Answer: The largest is a gas giant. So it is C.",
        "I would go with C.",
        "I'd say it's C",
        "It must be Jupiter, a gas giant.",
        "It's not Mars, it's Jupiter.",
        "A is wrong. B is incorrect. C fits.",
        "A. Venus: too small.\nB. Mars: too small.\nC. Jupiter: the largest.\nD. Saturn: second.\n\nSo I choose C.",
        "A. Venus: small.\nB. Mars: small.\nC. Jupiter: large.\nD. Saturn: second.\n\n**C**",
        "Venus and Mars are rocky. Therefore, option C is correct.",
        "Venus and Mars are rocky.\n\nC. Jupiter",
        "A planet this large must be (C).",
        "答案是C。",
        "答案：C",
        "Die richtige Antwort ist C.",
        "La respuesta correcta es la C.",
        "Ответ: C",
    ],
)
def test_each_of_these_picks_c(text):
    assert read(text) == "C"


@pytest.mark.parametrize(
    "text",
    [
        "A hard one, I cannot say.",
        "Answer: Depends on the year",
        "Answer: BC",
        "Answer: B, C",
        "Answer: B/C",
        "Answer: B and C",
        "Answer: (B) or (C)",
        "Answer: b or c",
        "Answer: B (or maybe C)",
        "Answer: B or E",
        "Answer: B or Jupiter",
        "Answer: B. Or C.",
        "Answer: B, though C could also be right",
        "Answer: B. Jupiter",
        "Answer: E",
        "Answer: a planet with rings",
        "Answer: N/A",
        "Answer: I don't know",
        "Answer: None of them",
        "The answer is not B.",
        "I would not choose B.",
        "B is not the right one.",
        "Anything but B.",
        "Either Mars or Jupiter.",
        "B. Jupiter",
        "A\nB\nC\nD",
        "A. Venus\nB. Mars\nC. Jupiter\nD. Saturn",
        "It has no vitamin C and is at 20 °C.",
        "As John D. Rockefeller said, who knows.",
        r"\boxed{B} or \boxed{C}",
    ],
)
def test_none_of_these_picks_an_option(text):
    assert read(text) is None


@pytest.mark.parametrize(
    ("text", "choices", "letter"),
    [
        ("Answer: I", TEN, "I"),
        ("The answer is I because it reflects all light.", TEN, "I"),
        ("I think it is (J).", TEN, "J"),
        ("I was unsure, and I still am.", TEN, None),
        ("Answer: I think it is Blue", TEN, "E"),
        ("Answer: A Venus", PLANETS, "A"),
        ("The answer is a.", PLANETS, "A"),
        ("Vitamin A", ["Vitamin C", "Vitamin D", "Vitamin A"], "C"),
        ("The answer is vitamin A.", ["Vitamin C", "Vitamin D", "Vitamin A"], "C"),
        ("Answer: Both A and B", ["Heat", "Light", "Both A and B"], "C"),
        ("Answer: C. Both A and B", ["Heat", "Light", "Both A and B"], "C"),
        ("Answer: I and II only", ["I only", "II only", "I and II only"], "C"),
        ("The answer is A rise in prices.", ["A fall in prices", "A rise in prices"], "B"),
        ("Answer: B (2 + 2 = 4, less 1)", ["1", "3", "4", "2"], "B"),
        ("The answer is 4.", ["1", "3", "4", "14"], "C"),
        ("The answer is -4.", ["4", "-4"], "B"),
        ("The answer is 4.5", ["4", "5"], None),
        ("Aa", ["AA", "Aa", "aa"], "B"),
        ("The answer is E. coli.", ["Yeast", "E. coli", "Mould", "Algae", "Moss"], "B"),
        ("The answer is St. Louis.", ["Boston", "St. Louis"], "B"),
        ("New York City", ["York", "New York", "New York City"], "C"),
        ("Mars", ["A. Venus", "B. Mars"], "B"),
        ("是京都", ["大阪", "京都"], "B"),
        ("Answer: False, True", ["True, True", "False, False", "True, False", "False, True"], "D"),
        ("The answer is (B) not plausible.", ["plausible", "not plausible"], "B"),
    ],
)
def test_letters_and_wordings_are_told_apart(text, choices, letter):
    assert read(text, choices) == letter


@pytest.mark.parametrize(
    "question",
    [
        "Red planet?\nOptions:\n(A) Venus\n(B) Mars\nA:",
        "Q: Largest?\n(A) Mars\n(B) Jupiter\n(C) Pluto\nA: (B)\n\nQ: Red?\n(A) Venus\n(B) Mars\nA: Let's think.",
        "Red planet?\nA. Venus\nB. Mars",
        "Red planet?\r\na) Venus\r\nb) Mars\r\n",
        "Red planet? (a) Venus, (b) Mars",
        "Red planet? A) Venus B) Mars",
        "Red planet?\nOptions:\n- Venus\n- Mars",
    ],
)
def test_options_are_found_in_the_input(question):
    assert read("It is Mars.", None, question, expected="Mars") == "B"


def test_options_may_be_in_lettered_columns_or_nowhere():
    case = ek.Case("1", "Red planet?", "B", fields={"A": "Venus", "B": "Mars", "C": None})
    assert Choice()(ek.Reply("Mars"), case).passed
    assert read("So the answer is (R).", None) == "R"
    assert read("I cannot say.", None) is None


@pytest.mark.parametrize("expected", ["B", "b", "(B)", "Mars", "B. Mars", ["A", "B"], '["A", "Mars"]'])
def test_expected_may_be_a_letter_or_the_text(expected):
    assert Choice()(ek.Reply("B"), ek.Case("1", "Which?", expected, PLANETS)).passed


@pytest.mark.parametrize(("expected", "choices"), [("E", PLANETS), (1, PLANETS), ("Mars", None), ("B. Venus", PLANETS)])
def test_an_expected_value_that_is_no_option_is_found_before_the_run(expected, choices):
    [problem] = Choice().problems([ek.Case("q4", "Which?", expected, choices)])
    assert f"q4 ('{expected}')" in problem
