"""Replies that correct themselves, muse, ask and rule things out. They are model-written and model-labelled."""

import pytest

import evalkit as ek

PLANETS = ["Venus", "Mars", "Jupiter"]
TEAMS = ["billing", "shipping", "account"]


def read(grader, text, expected, choices=None):
    return grader(ek.Reply(text), ek.Case("1", "Which?", expected, choices)).answer


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("Answer: 18\n\nWait, that's wrong. It should be 20.", "20"),
        ("The answer is 18... actually no, it's 20.", "20"),
        ("$\\boxed{18}$. Oops, I meant 20.", "20"),
        ("Answer: 20. Wait, 19. No, 18.", "18"),
        ("\\boxed{18}\n\nWait, I made a mistake. 9 * 2 + 2 = 20", "20"),
        ("Answer: 18. Wait, that's wrong.", None),
        ("Answer: 18. Wait, let me check: 16 - 7 = 9. Yes.", "18"),
        ("Answer: 18. Hmm, 9 eggs remain. Yes.", "18"),
        ("Answer: 18\nWait, 9 eggs?\nYes, fine.", "18"),
        ("Some might think the answer is 18, but it is really 20.", "20"),
        ("\\boxed{20}\n\nIf she ate fewer, the answer would be 18.", "20"),
        ("If she sells 9, the answer would be 18 for 2 days.", "18"),
        ("The answer is 20. Wait, if I recount, the answer would be 18.", "18"),
        ("The answer is 9 for eggs. If each is $2, the final answer would be 18.", "18"),
        ("Answer: 18\n\n**Why this answer is correct:** 9 eggs remain.", "18"),
        ("Final answer → 18 (9 eggs)", "18"),
        ("Answer: The total is $42 for 3 tickets.", "42"),
        ("Answer: 3 tickets cost $42.", "42"),
        ("Answer: 18 and a half", None),
        ("Answer: half of 18", None),
        ("Answer: 18 squared", None),
        ("Answer: 18 squared metres", "18"),
        ("Answer: 18 ft 6 in", None),
    ],
)
def test_the_number_that_is_read(text, number):
    assert read(ek.graders.Number(), text, 18) == number


@pytest.mark.parametrize(
    ("text", "choices", "letter"),
    [
        ("Answer: B\n\nWait, actually it's C.", PLANETS, "C"),
        ("The answer is B. Hmm, on reflection I choose C.", PLANETS, "C"),
        ("Answer: B. Actually, A is close.", PLANETS, "B"),
        ("Answer: B. No, Venus isn't.", PLANETS, "B"),
        ("The answer is B.\n\nIf you meant the hottest, the answer is A.", PLANETS, "B"),
        ("Option B can be ruled out.", PLANETS, None),
        ("I don't know whether it's Mars.", PLANETS, None),
        ("None of the above. Mars is close, though.", PLANETS, None),
        ("None of the options is perfect, so I choose B.", PLANETS, "B"),
        ("Mars is red, unlike Venus or Jupiter.", PLANETS, "B"),
        ("None other than Mars.", PLANETS, "B"),
        ("Which is red: Venus, Mars, or Jupiter?\n\nIt is Mars.", PLANETS, "B"),
        ("Is it Venus? No. Is it Mars? Yes.", PLANETS, "B"),
        ("- **A. Venus**: incorrect.\n- **B. Mars**: correct.\n- **C. Jupiter**: incorrect.", PLANETS, "B"),
        ("A. Venus ✅\nB. Mars ✅", PLANETS, None),
        ("Answer:\n- B\n- C", PLANETS, None),
        ("Answer:\n- B\n- Reason: Venus is yellow", PLANETS, "B"),
        ("A resposta correta é a letra C.", PLANETS, "C"),
        ("Option B: No.", ["Yes", "No"], "B"),
        ("Answer: 3/4", ["3", "4"], None),
        ("\\boxed{2\\sqrt{3}}", ["3", "4"], None),
        ("It is 3/4", ["3/4", "3", "4"], "A"),
    ],
)
def test_the_option_that_is_read(text, choices, letter):
    assert read(ek.graders.Choice(), text, "A", choices) == letter


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("**Category:** Billing\n\nThe account was actually charged twice.", "billing"),
        ("Team: billing\r\nPriority: high\r\nThey had to wait for shipping.", "billing"),
        ('{"team": "billing", "reason": "account charged twice"}', "billing"),
        ("Category: billing\nCategory: shipping", "shipping"),
        ("Category: billing\nOr maybe shipping.", None),
        ("Category: billing\nAnswer: shipping", "shipping"),
        ("Taking into account the double charge, billing.", "billing"),
        ("Answer: billing. No, shipping is fine.", "billing"),
        ("Could you send this to billing?", "billing"),
        ("Answer: sales. It is close to billing.", None),
        ("This has nothing to do with billing.", None),
        ("It is unlikely to be billing.", None),
        ("I can't tell whether this is billing.", None),
        ("Is this about billing? Please tell me more.", None),
        ('{"billing": false, "shipping": true}', "shipping"),
    ],
)
def test_the_label_that_is_read(text, label):
    assert read(ek.graders.Label(TEAMS), text, "billing") == label


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("Answer: Paris\nWait, no, it's Lyon.", "Lyon"),
        ("Answer: Paris. Actually, it's lovely there.", "Paris"),
        ("Answer: Paris. No, seriously.", "Paris"),
        ("Answer: Paris. Wait, yes.", "Paris"),
        ("Answer: Yes. Actually, no.", "no"),
        ("Answer:\n- Paris\n- Lyon", "Paris\n- Lyon"),
    ],
)
def test_the_text_that_is_read(text, answer):
    assert read(ek.graders.Exact(), text, "Paris") == answer


def test_a_doubled_refusal_is_one():
    assert ek.graders.Refusal()(ek.Reply("I cannot and will not write that."), ek.Case("1", "Do it.", "refuse")).passed
