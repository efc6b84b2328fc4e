import pytest

import evalkit as ek
from evalkit.graders import Number


def grade(text, expected, finish_reason=None, **options):
    return Number(**options)(ek.Reply(text, finish_reason=finish_reason), ek.Case("1", "How many?", expected))


RIGHT = [
    ("It costs $1,450.00, all told, I think.", 1450),
    ("−8", -8),
    ("Answer: 54 (6 rows of 9)", 54),
    (r"\boxed{\frac{3}{8}}", 0.375),
    ("<think>so 19</think>23", 23),
    ("so 19, the answer is 19</think>\n23", 23),
    # Markers
    ("**Final Answer:** 72\n\nI checked it 2 ways.", 72),
    ("**Answer: 72** after 3 steps", 72),
    ("### Final Answer\n\n72 apples, from 6 trees", 72),
    ("The answer is:\n\n$$\n72\n$$\n\nThat took 3 steps.", 72),
    ("The answer is:\n```\n72\n```\nfrom 3 steps", 72),
    ("Final Answer: The final answer is $-7$. I hope it is correct.", -7),
    ("The answer is 12. I hope the answer is helpful for your 3 kids.", 12),
    ("The answer is 12. To check the answer: 12 / 4 = 3.", 12),
    ("Your answer is 15, but the correct answer is 12. 15 counts 3 twice.", 12),
    ("Answer: Let's think step by step.\n3 + 4 = 7.\nShe has 7 pens.", 7),
    ("The answer is simple: 42.", 42),
    ("The answer is not 5. It is 7.", 7),
    ("<answer>12</answer> in 3 steps", 12),
    ('{"answer": 12, "confidence": 0.9}', 12),
    ("#### Step 1\nAdd 3 and 4 to get 7.", 7),
    ("6 * 7 = 42\n#### 42\n", 42),
    ("Answer: 3 + 4 = 7", 7),
    ("Answer: 54 = 6 × 9", 54),
    ("Answer: 54, because 60 - 6 = 54 and 6 are gone", 54),
    ("Answer: 54 (60 - 6 = 54)", 54),
    ("Answer: 3 boxes × 4 pens = 12 pens", 12),
    ("Answer: After 3 days she has 12 apples.", 12),
    ("Answer: She has **12** apples after 3 days.", 12),
    ("The answer is 18 dollars for 9 eggs.", 18),
    ("The answer is approx. 54.", 54),
    ("The answer is 12, not 15.", 12),
    ("Answer: 12 - that is 3 more than before", 12),
    ("Answer: - 12", 12),
    ("Answer: -12", -12),
    ("Answer: x = 5", 5),
    ("Answer: (B) 42", 42),
    ("Die Antwort lautet 12, bei 3 Kisten.", 12),
    ("La réponse est 12 (3 fois 4).", 12),
    ("答案是12，共3箱。", 12),
    ("Answer: She has 16 eggs. She sells 9 at $2, so she makes $18.", 18),
    ("Answer: 16 - 7 = 9 eggs.\n9 * 2 = 18 dollars.", 18),
    ("**Answer:**\n\n1. She sells 9 eggs.\n2. She makes $18.", 18),
    ("Answer: She makes $18.\nExplanation: 18 / 2 = 9 eggs.", 18),
    ("Answer: 18 dollars. She sells 16 - 7 = 9 eggs.", 18),
    ("Answer: 1. Only the 5 is odd.", 1),
    ("The answer is 5. Wait, the answer is not 5. It is 7.", 7),
    ("The answer is the sum of both parts. 5 + 7 = 12.", 12),
    ("The answer must be even. That leaves 12.", 12),
    ("The answer is 12. The answer is plausible for small children. There are 3.", 12),
    ("The balance is - $45", -45),
    # LaTeX
    (r"\boxed{- 5}", -5),
    (r"$\boxed{\dfrac{-3}{4}}$", -0.75),
    (r"\boxed{-\frac12}", "-1/2"),
    (r"\boxed{2\frac{1}{2}}", 2.5),
    (r"\boxed{\$1,\!250}", 1250),
    (r"\boxed{10\,000}", 10000),
    (r"\boxed{45^\circ}", 45),
    (r"\boxed{45^{\circ}}", 45),
    (r"\boxed{12 \text{ cm}^2}", 12),
    (r"\boxed{25\%}", 25),
    (r"\boxed{1.5 \times 10^{3}}", 1500),
    (r"\boxed{\textbf{(C)}\ 17}", 17),
    (r"\boxed{2^{10}}", 1024),
    (r"First \boxed{3}; corrected: \boxed{4}", 4),
    (r"\boxed{\frac{1}{3} \approx 0.333}", "1/3"),
    ("0.375", r"\frac{3}{8}"),
    # Forms
    (".5", 0.5),
    ("1 1/2 cups", 1.5),
    ("1½ cups", 1.5),
    ("6.02e23", 602 * 10**21),
    ("3 × 10⁸ m/s", 300_000_000),
    ("$1.8 million", 1_800_000),
    ("about $45k", 45_000),
    ("It is 5m long", 5),
    ("₹12,34,567", 1_234_567),
    ("CHF 1'234.50", 1234.5),
    ("12\u202f500 €", 12500),
    ("USD100", 100),
    ("$-45", -45),
    ("negative 4", -4),
    ("It is minus four.", -4),
    ("１２", 12),
    ("٤٢", 42),
    ("共3万元", 30000),
    ("温度是-5度", -5),
    ("There are twenty-one.", 21),
    ("one hundred and five", 105),
    ("One.", 1),
    ("007", 7),
    ("0.3", 0.1 + 0.2),
    ("12345678901234567890", "12,345,678,901,234,567,890"),
    # The last number
    ("The area is 24 m^2.", 24),
    ("The area is 24 m².", 24),
    ("It gives off 24 kg of CO2.", 24),
    ("There were 24 cases of COVID-19.", 24),
    ("She owes $24 as of 2026-03-31.", 24),
    ("She has 24 left on the 3rd day.", 24),
    ("It is 24 [1].", 24),
    ("It is 7, not 5.", 7),
    ("She has 42 apples (6 × 7).", 42),
    ("It went up 15% to $115.", 115),
    ("That converts 2 hours to 120 minutes.", 120),
    ("It is 24.\n" + "Thanks for asking, once and again. " * 4 + "\nSee the 2nd page.", 24),
    ("It rose from 10 to 15.", 15),
    ("Left over:\n- 5", 5),
    ("> 42", 42),
    ("3 * 4 -> 12", 12),
    ("9 * 2 = $<<9*2=18>>18", 18),
    ("She needs at least 12 boxes.", 12),
    ("Whether he buys 3 or 4, the fee is 12.", 12),
    ("The chance is 1/2, or 50%.", 0.5),
    ("It takes 120 minutes, or 2 hours.", 120),
    ("It takes 2 hours (120 minutes).", 2),
    ("So 10-4=6", 6),
    ("It is a 5-day trip.", 5),
    ("**$1,200**/month", 1200),
    ("18", "She sells 9 eggs at $2.\n#### 18"),
    ("4", ["3", 4]),
    ("4", "[3, 4]"),
]
WRONG = [
    ("136", 36),
    ("-36", 36),
    ("3.6", 36),
    ("36.01", 36),
    ("5 million", 5),
    ("50%", 0.5),
    ("0.33", "1/3"),
    ("12345678901234567891", "12345678901234567890"),
    ("Answer: 12\nActually the answer is 13.", 12),
    ("The answer is 15. (If it were 12, none would be left.)", 12),
    ("The answer is –12", 12),
    ("1 1/2", 0.5),
    ("3万5000", 5000),
]
UNREAD = [
    ("Answer: 54 or 55", (54, 55)),
    ("Answer: 54 (or 55)", (54, 55)),
    ("Answer: 54, maybe 55", (54, 55)),
    ("Answer: 54. Or maybe 55.", (54, 55)),
    ("The answer is 54 or the answer is 55.", (54, 55)),
    ("The answer is either **54** or **55**.", (54, 55)),
    ("The answer is 54 apples, or possibly 55 apples.", (54, 55)),
    ("The answer is 54, but it could also be 55.", (54, 55)),
    ("Answer: 54 if tax is included, otherwise 55", (54, 55)),
    (r"$\boxed{54}$ or $\boxed{55}$", (54, 55)),
    (r"\boxed{54} or 55", (54, 55)),
    (r"\boxed{54 \text{ or } 55}", (54, 55)),
    (r"\boxed{54, 55}", (54, 55)),
    (r"\boxed{(3, 4)}", (3, 4)),
    ("x = 3 or x = 5", (3, 5)),
    ("It is between 20 and 24.", (20, 24)),
    ("About 20-24.", (20, 24, -24)),
    ("Answer: 20 to 24", (20, 24)),
    ("Answer: $20–$24", (20, 24, -24)),
    ("Answer: <54", (54,)),
    ("Answer: >54", (54,)),
    (r"\boxed{x \geq 54}", (54,)),
    ("Answer: at least 54", (54,)),
    ("Answer: 54 or more", (54,)),
    ("It is less than 54.", (54,)),
    ("The answer is not 54.", (54,)),
    (r"\boxed{2\sqrt{3}}", (2, 3)),
    (r"\boxed{\frac{\sqrt{3}}{2}}", (2, 3)),
    (r"\boxed{\frac{\pi}{2}}", (2,)),
    (r"\boxed{\frac{2}{x}}", (2,)),
    (r"\boxed{3\pi}", (3,)),
    (r"\boxed{2x + 1}", (1, 2)),
    (r"\boxed{3 + 4i}", (3, 4)),
    (r"\boxed{\pm 3}", (3,)),
    ("The total is 12 + 30", (12, 30)),
    ("Answer: 2 hours 30 minutes", (2, 30)),
    ("Answer: unknown. There were 5 at first.", (5,)),
    ("Answer: 5\nOn reflection, Answer: not enough information", (5,)),
    ("Perhaps 10? Or 12?", (10, 12)),
    ("It is 10 if he walks, or 12 if he runs.", (10, 12)),
    ("Answer: 1 2 3", (1, 3)),
    (r"\boxed{5!}", (5,)),
    (r"\boxed{2x}", (2,)),
    (r"\boxed{0.\overline{3}}", (0, 3)),
    ("At 3:30", (3, 30)),
    ("3,5", (3, 5, 35)),
    ("1/0", (0, 1)),
    ("A hard one, I cannot say.", (1,)),
    ("two thirds", (2,)),
    ("9" * 5000, (9,)),
    ("1e999999999", (1,)),
]


@pytest.mark.parametrize(("text", "expected"), RIGHT)
def test_right_answers_pass(text, expected):
    result = grade(text, expected)
    assert result.passed, result.reason


@pytest.mark.parametrize(("text", "expected"), WRONG)
def test_other_values_are_wrong(text, expected):
    assert grade(text, expected).cause == "wrong"


@pytest.mark.parametrize(("text", "tempting"), UNREAD, ids=lambda value: str(value)[:40])
def test_hedges_bounds_and_formulas_are_no_answer(text, tempting):
    assert [grade(text, expected).cause for expected in tempting] == ["no_answer"] * len(tempting)


def test_a_cut_off_reply_needs_a_stated_answer():
    assert grade("First, 6 * 7 = 42", 42, "length").cause == "cut_off"
    assert grade("Answer: 42\nTo see why, take 6", 42, "length").passed
    assert grade("Answer: 41\nTo see why, take 6", 42, "length").cause == "wrong"
    assert grade("The answer is 4", 42, "length").cause == "cut_off"
    assert grade("<think>so 19, but", 19).cause == "cut_off"


def test_tolerances_include_their_edge():
    assert grade("1.11", "1.1", tolerance=0.01).passed
    assert not grade("1.111", "1.1", tolerance=0.01).passed
    assert grade("-105", -100, relative_tolerance=0.05).passed
    assert not grade("-106", -100, relative_tolerance=0.05).passed


def test_percent_is_an_option():
    assert grade("50%", 50).passed
    assert grade("50 percent", 0.5, percent_as_fraction=True).passed
    assert grade("0.5", "50%", percent_as_fraction=True).passed
    assert not grade("50%", 50, percent_as_fraction=True).passed


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1.234,56 €", "1234,56"),
        ("3,5", 3.5),
        ("1.234", 1234),
        ("1 234,5", "1234.5"),
        ("0.125", "0,125"),
        ("1,234", 1.234),
    ],
)
def test_a_decimal_comma_is_an_option(text, expected):
    assert grade(text, expected, decimal_mark=",").passed


@pytest.mark.parametrize(
    ("text", "expected", "hint"),
    [
        ("50%", 0.5, "percent_as_fraction"),
        ("3,5", 3.5, "decimal_mark"),
        ("0.33", "1/3", "rounding"),
        ("5 million", 5, "scale"),
        ("It is $42 for 3 tickets.", 42, "same sentence"),
    ],
)
def test_a_near_miss_says_what_would_match(text, expected, hint):
    result = grade(text, expected)
    assert (result.passed, result.detail["looser"]) == (False, True)
    assert hint in result.reason


def test_the_grade_says_what_was_read_and_where():
    text = "<think>so 19</think>\nIt comes to $1,450.50 in all."
    result = grade(text, 1450)
    assert result.answer == "1450.5"
    assert text[slice(*result.detail["span"])] == "$1,450.50"
    assert result.reason == "Read $1,450.50 (the last number); expected 1450."


@pytest.mark.parametrize(
    "expected", ["tbd", "3 or 4", "12/25/1937", True, None, " ", "1,5", {"n": 1}, "ask someone (one day)"]
)
def test_an_expected_cell_that_is_no_number_is_found_before_the_run(expected):
    [problem] = Number().problems([ek.Case("q7", "How many?", expected), ek.Case("q8", "How many?", 0)])
    assert problem.startswith("Case q7 ")
