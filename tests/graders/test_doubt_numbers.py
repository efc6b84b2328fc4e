"""Numbers as chat models give them. The replies are model-written and model-labelled."""

import re

import pytest

import evalkit as ek

QUESTION = "Her ducks lay 16 eggs. She uses 7 and sells the rest at $2 to 3 sheep farms. What does she make?"


def grade(text, expected, **options):
    return ek.graders.Number(**options)(ek.Reply(text), ek.Case("1", QUESTION, expected))


def grades(text, meant):
    """Against what it means, and against every other number in it."""
    others = {float(number.replace(",", "")) for number in re.findall(r"[0-9]+(?:,\d{3})*(?:\.\d+)?", text)}
    return {one: grade(text, one) for one in (others | {meant}) - {None}}


PLAIN = [
    ("**$18**\n\nShe sells 16 − 7 = 9 eggs at $2 each.", 18),
    ("18\n\n16 - 7 = 9\n9 * 2 = 18", 18),
    ("18. She sells 9 eggs at $2.", 18),
    ("$18 (9 eggs × $2)", 18),
    ("**18 dollars** — 9 eggs at $2", 18),
    ("18 - she sells 9 eggs", 18),
    ("## $18 per day\n\n1. She has 16 eggs.\n2. She sells 9.", 18),
    ("About 18 eggs.\n\nThat is 2 for each of 9 days.", 18),
    ("Here is the result:\n\n**18**\n\nIt took 2 steps.", 18),
    ("**$120**\n\nSubtotal: $100\nTax: $20", 120),
    ("$$18$$\n\nsince 9 eggs are sold", 18),
    ("Refund: $42\n\nThat covers 3 tickets at $14.", 42),
    ("**Total: $42**\n\n3 tickets × $14 = $42, due in 30 days", 42),
    ("Subtotal: $100\nTax: $20\n**Total: $120**\n\nLet me know if you need more!", 120),
    ("She sells 16 - 7 = 9 eggs.\nShe makes 9 * 2 = $<<9*2=18>>18\nA: 18", 18),
    ("She sells 9 eggs at $2.\n\nEarnings: $18", 18),
    ("Answer: 18\nConfidence: 95%", 18),
    ("She sells 9.\nResult: 18\nConfidence: 95%", 18),
    ('```json\n{"earnings": 18, "confidence": 0.9, "working": "9 * 2"}\n```', 18),
    ('{"steps": ["16 - 7 = 9"], "final_answer": "$18"}', 18),
    ("<result>18</result> after 2 steps", 18),
    ("**Final Answer:** She makes **$18** every day from 9 eggs.", 18),
    ("**Answer:** Janet makes $18 every day at the market.", 18),
    ("Answer: It is $18 for 3 farms.", 18),
    ("The final answer is $\\boxed{18}$.", 18),
    ("**Final Answer**\n\nFrom 9 eggs she makes \\(\\boxed{18}\\) dollars.", 18),
    ("Answer: 18 sheep", 18),
    ("Answer: 18 red apples", 18),
    ("Answer: 18 years old", 18),
    ("18 apples", 18),
    ("It is 18.", 18),
    ("x = 18", 18),
    ("The total is 18. Let me know if you need more!", 18),
    ("The refund is **$120**.\n\n- Subtotal: $100\n- Tax: $20", 120),
    ("**18 eggs**\n\nBrown: 10 eggs\nWhite: 8 eggs", 18),
    ("**18**\n\n10 + 8 = 18. So 8 of them are white.", 18),
    ("The refund comes to $18.00.", 18),
    ("There are 18 apples left.", 18),
    ("9 × 2 = 18", 18),
    ("She sells 9 eggs.\n\n9 × $2 = $18\n\nTherefore, Janet makes **$18** every day at the market.", 18),
    ("\\[ 9 \\times 2 = 18 \\]\n\nSo, she makes \\$18 a day.", 18),
    ("She sells 9 eggs at $2.\n\n**18**", 18),
    ("Answer: 3 and 1/2", 3.5),
    ("Die Antwort lautet 18.", 18),
    ("答案是18元。", 18),
    ("答案是负5", -5),
    ("Ответ: минус 5", -5),
    ("정답은 7만 원입니다.", 70_000),
    ("答えは1億2000万円です。", 120_000_000),
    ("答案：3千万", 30_000_000),
    ("Respuesta: 2 millones", 2_000_000),
    ("Answer: 5 degrees below zero", -5),
    ("Answer: 18 or 20", None),
    ("I don't have enough information to say.", None),
]
TRICKY = [
    ("1. She has 16 eggs.\n2. She sells 9.\n3. She makes $18 a day", 18),
    ("1) Take 7 from 16, and double it for 18", 18),
    ("16 - 7 = 9 eggs, and twice that is 18", 18),
    ("16\n- 7\n----\n9 eggs, worth $18", 18),
    ("16 eggs. She uses 7, so 9 are sold for $18", 18),
    ("2 (16 - 7) = 18", 18),
    ("Eggs: 16\nUsed: 7\nShe makes $18 from the other 9.", 18),
    ("Eggs sold: 9\nAt $2 each, she makes $18.", 18),
    ("Total: 9 eggs sold\nAt $2 each, she makes $18.", 18),
    ("The total is **$120**.\n\n- Subtotal: $100\n- Tax: $20", 120),
    ("She makes $18.\n\nEggs sold: 9", 18),
    ("She makes **$18**. That is from 9 eggs.", 18),
    ("She makes $18. So in a week it is $126.", 18),
    ("9 × 2 = 18, which she makes daily.\nCheck: 18 / 2 = 9", 18),
    ("18\n\nWait, I misread. It is 20.", 20),
    ("**18**\n\nRedoing it gives 10 eggs, so the total is 20.", 20),
    ("Answer: 18\n\nQuestion: 2 + 2?\nAnswer: 4", 18),
    ("It can't be 18, surely", None),
    ("I doubt that it is 18.", None),
    ("I don't think the answer is 18.", None),
    ("Answer: 18 is wrong", None),
    ("Answer: at least 18", 18),
    ("Answer: 9 eggs and $18", 18),
    ("Answer: 5 dozen", 60),
    ("Answer: eksi 5", -5),
    ("Cevap: 70 bin", 70_000),
    ("Jawaban: negatif 5", -5),
    ("Jibu: elfu 70", 70_000),
    ("Vastaus on 70 tuhatta euroa", 70_000),
    ("La respuesta es 5 negativo.", -5),
    ("La réponse est 3,5.", 3.5),
    ("Die Antwort lautet 1,250 Liter.", 1.25),
    ("Die Antwort lautet 70.000.", 70_000),
    ("คำตอบคือ 5 ล้าน", 5_000_000),
    ("Answer: $5 mil", 5_000_000),
    ("Answer: fünf", 5),
    ("十八", 18),
    ("Answer: 2 and a half", 2.5),
    ("The number sold is **9**. At $2 each, that is 9 × 2 = 18.", 18),
    ("3 + 4 gives seven", 7),
    ('{"eggs": 9, "dollars": 18, "days": 1}', 18),
]


@pytest.mark.parametrize(("text", "given"), PLAIN)
def test_a_plain_number_is_read_beyond_doubt(text, given):
    assert given is None or (grade(text, given).passed, grade(text, given).unsure) == (True, False)
    assert [one for one, other in grades(text, given).items() if other.passed != (one == given)] == []


@pytest.mark.parametrize(("text", "meant"), TRICKY)
def test_any_other_grade_is_right_or_unsure(text, meant):
    assert [one for one, got in grades(text, meant).items() if got.passed != (one == meant) and not got.unsure] == []


def test_prose_is_no_reason_to_doubt_a_number_that_it_never_mentions():
    text = "She keeps 9 eggs and gets 18 for them."
    assert [(grade(text, one).passed, grade(text, one).unsure) for one in (18, 9, 20)] == [
        (True, True),
        (False, True),
        (False, False),
    ]


@pytest.mark.parametrize(
    ("text", "expected", "result"),
    [
        ("5 kg", "5 g", "fail"),
        ("5 kg", "5000 g", "pass"),
        ("5 kg", "5 m", "fail"),
        ("5 kg", 5, "pass"),
        ("5", "5 kg", "pass"),
        ("5 kilograms", "5kg", "pass"),
        (r"\boxed{1.5 \text{ hours}}", "90 min", "pass"),
        ("2 hours 30 minutes", "150 minutes", "pass"),
        ("9000 s", "2 h 30 min", "pass"),
        ("2 years", "24 months", "pass"),
        ("3 ft", "1 yd", "pass"),
        ("12 in", "30.48 cm", "pass"),
        ("2 L", "2000 cm³", "pass"),
        ("5 square metres", "5 m", "fail"),
        ("1 m²", "10000 cm^2", "pass"),
        ("36 km/h", "10 m/s", "pass"),
        ("60 mph", "60 km/h", "fail"),
        ("60 miles per hour", "60 mph", "pass"),
        ("20 °F", "20 °C", "fail"),
        ("20 degrees", "20°C", "pass"),
        ("5 GB", "5 MB", "fail"),
        ("€5", "$5", "fail"),
        ("5 euros", "EUR 5", "pass"),
        ("5 USD", "$5", "pass"),
        ("$5 CAD", "5 USD", "fail"),
        ("5 pounds", "£5", "pass"),
        ("5 pounds", "80 oz", "pass"),
        ("50 cents", "$0.50", "pass"),
        ("50 cents", "$50", "fail"),
        ("$5 an hour", "$5/day", "fail"),
        ("$5 an hour", "$5", "pass"),
        ("$5$", "€5", "pass"),
        ("5%", "$5", "fail"),
        ("5 million euros", "$5 million", "fail"),
        ("Answer: 3 days or 5 weeks", 5, "fail"),
        ("5 furlongs", "5 m", "unsure pass"),
        ("5 furlongs", "1005.84 m", "unsure fail"),
        ("5 pears", "5 apples", "unsure pass"),
        ("3.1 miles", "5 km", "unsure fail"),
        ("Answer: a loss of $5", -5, "unsure fail"),
        ("2 hours", 120, "unsure fail"),
    ],
)
def test_units_and_currencies_must_agree(text, expected, result):
    got = grade(text, expected)
    assert f"{'unsure ' * got.unsure}{'pass' if got.passed else 'fail'}" == result, got.reason


def test_a_tolerance_is_in_the_expected_unit():
    assert grade("3.1 miles", "5 km", tolerance=0.02).passed
    assert not grade("5.001 km", "5000 m", tolerance=0.5).passed


@pytest.mark.parametrize(
    ("text", "expected", "options", "reason"),
    [
        ("It is 2 hours (120 minutes).", 120, {}, "Read 120 minutes (the last number), as expected."),
        ("It is 120 minutes, or 2 hours.", 120, {}, "Read 120 minutes (the last number), as expected."),
        ("5 km", "5000 m", {}, "Read 5 km, which equals the expected 5000 m."),
        ("3", 5, {"tolerance": 2}, "Read 3, which is within the tolerance of 5."),
        ("3", [5, 3], {}, "Read 3, as expected."),
        ("€5", "$5", {}, "Read €5; expected $5, which is in another unit."),
    ],
)
def test_a_reason_agrees_with_its_grade(text, expected, options, reason):
    assert grade(text, expected, **options).reason == reason
