"""Labels and options as chat models give them. The replies are model-written and model-labelled.

Each reply is graded against every answer that could be expected, so a wrong pass shows as well as a wrong failure.
"""

import pytest

import evalkit as ek

TEAMS = ["billing", "shipping", "technical", "account"]
MOODS = ["positive", "negative", "neutral"]
YES_NO = ["yes", "no"]
SPAM = ["spam", "not spam"]
STARS = ["1", "2", "3", "4", "5"]
PLANETS = ["Venus", "Mars", "Jupiter", "Saturn"]


def grades(text, answers):
    if answers is PLANETS:
        return {one: ek.graders.Choice()(ek.Reply(text), ek.Case("1", "Which?", one, PLANETS)) for one in "ABCD"}
    return {one: ek.graders.Label(answers)(ek.Reply(text), ek.Case("1", "Which?", one)) for one in answers}


PLAIN = [
    # An opening
    ("**Shipping**\n\nThe customer mentions their account, but the parcel is what is missing.", TEAMS, "shipping"),
    ("Shipping. The account page shows it as sent.", TEAMS, "shipping"),
    ("Shipping. Billing was fine.", TEAMS, "shipping"),
    ("shipping - the account shows no tracking", TEAMS, "shipping"),
    ("Shipping – account details are fine", TEAMS, "shipping"),
    ("**shipping** — account issue only on the surface", TEAMS, "shipping"),
    ("Shipping (the billing went through)", TEAMS, "shipping"),
    ("Shipping: the parcel is late, though billing is mentioned.", TEAMS, "shipping"),
    ("Shipping, because the billing went through.", TEAMS, "shipping"),
    ("# 📦 Shipping\r\n\r\nNothing technical here.", TEAMS, "shipping"),
    ("`shipping`\n\nNot billing, since no charge is disputed.", TEAMS, "shipping"),
    ("```\nshipping\n```\nThe account is fine.", TEAMS, "shipping"),
    ("> **Shipping**\n>\n> The account is fine.", TEAMS, "shipping"),
    ("Sure! Here is the classification:\n\n**Shipping**\n\nThe account is in order.", TEAMS, "shipping"),
    (
        "**Shipping**\n\nWhy not the others:\n- **Billing**: no charge\n- **Account**: they can log in",
        TEAMS,
        "shipping",
    ),
    ("**Shipping**\n\nIf they had been charged twice, it would be billing.", TEAMS, "shipping"),
    ("**Shipping**\n\nHowever, billing may want a copy.", TEAMS, "shipping"),
    ("Shipping\n\nThey had to wait a week and contacted billing twice.", TEAMS, "shipping"),
    ("Negative. Although it opens on a positive note, it ends in a complaint.", MOODS, "negative"),
    ("Positive, with a few negative remarks on price.", MOODS, "positive"),
    ("No, the order is not eligible. Yes, it is within 30 days, but it was opened.", YES_NO, "no"),
    ("**No.** There is no receipt.", YES_NO, "no"),
    ("Yes — no receipt is needed.", YES_NO, "yes"),
    ("Yes! No problem at all.", YES_NO, "yes"),
    ("**Not spam.** It lacks the usual spam signs.", SPAM, "not spam"),
    ("4\n\nIt loses 1 star for the noise.", STARS, "4"),
    ("**B) Mars**\n\n- A) Venus is yellow\n- C) Jupiter is banded", PLANETS, "B"),
    ("B. Mars\n\nVenus is yellow, and Jupiter is banded.", PLANETS, "B"),
    ("**B**\n\nA is too hot; C and D are gas giants.", PLANETS, "B"),
    ("(B) Mars — unlike Venus, it has iron oxide.", PLANETS, "B"),
    ("Mars. Venus is yellow.", PLANETS, "B"),
    ("**B.** Mars is known as the Red Planet.", PLANETS, "B"),
    ("Option B: Mars\n\nOption A is wrong.", PLANETS, "B"),
    # A key, a tag or JSON
    ("Queue: shipping\nWhy: the account shows no parcel", TEAMS, "shipping"),
    ("The account shows no parcel, and billing is fine.\n\n**Desk:** Shipping", TEAMS, "shipping"),
    ("Summary: account shows no parcel\nDepartment: Shipping\nUrgency: high for billing", TEAMS, "shipping"),
    ("- **Category**: Shipping\n- **Confidence**: High\n- **Alternative**: Billing", TEAMS, "shipping"),
    ("**Classification:**\nShipping\n\n**Reasoning:**\nThe account shows no parcel.", TEAMS, "shipping"),
    ("## Analysis\nThe account shows no parcel.\n\n## Category\nShipping\n\nHope that helps!", TEAMS, "shipping"),
    ("| Field | Value |\n|---|---|\n| Category | Shipping |\n| Reason | account has no parcel |", TEAMS, "shipping"),
    ("Kategorie: shipping\nDer account ist in Ordnung.", TEAMS, "shipping"),
    ("分类：shipping", TEAMS, "shipping"),
    ("<reasoning>Not billing; the answer is account?</reasoning>\n<team>shipping</team>", TEAMS, "shipping"),
    ("Billing is fine. <|begin_of_box|>shipping<|end_of_box|>", TEAMS, "shipping"),
    ('{"thoughts": "the answer is billing? no", "result": {"desk": "Shipping"}}', TEAMS, "shipping"),
    ('Like {"desk": "billing"}, so:\n```json\n{"desk": "shipping"}\n```', TEAMS, "shipping"),
    ('```json\n{"desk": "shipping"}\n```\nFor a charge I would give {"desk": "billing"}.', TEAMS, "shipping"),
    ("{'desk': 'shipping', 'why': 'account is fine'}", TEAMS, "shipping"),
    ('[{"desk": "shipping", "second_choice": "billing", "score": 0.9}]', TEAMS, "shipping"),
    ('["shipping"]', TEAMS, "shipping"),
    ('{"mood": "\\u8d1f\\u9762"}', ["正面", "负面"], "负面"),
    ('{"stars": 4, "why": "1 flaw"}', STARS, "4"),
    ("Rating: 4/5", STARS, "4"),
    ('{"pick": "B", "why": "A is yellow"}', PLANETS, "B"),
    ('{"pick": "B) Mars"}', PLANETS, "B"),
    ("A: (B)", PLANETS, "B"),
    # A marker
    ("Billing is fine.\n\n**Final answer:** Shipping (account shows no parcel)", TEAMS, "shipping"),
    ("The correct answer is **B) Mars**.\n\n- **A) Venus** is yellow.\n- **C) Jupiter** is banded.", PLANETS, "B"),
    ("**Answer: B**\n\nA. Venus is yellow.\nC. Jupiter is banded.", PLANETS, "B"),
    ("The answer is (B) the red one.", PLANETS, "B"),
    ("Answer: B\n\nTo sum up, the answer is B.", PLANETS, "B"),
    ("A. Venus: yellow\nB. Mars: red\nC. Jupiter: banded\n\nAnswer: B", PLANETS, "B"),
    ("### Final Answer\n$$\n\\boxed{\\text{B. Mars}}\n$$", PLANETS, "B"),
    # Filler, and a conclusion
    ("It is shipping.", TEAMS, "shipping"),
    ("I would classify this ticket as **shipping**.", TEAMS, "shipping"),
    ("This falls under the shipping category.", TEAMS, "shipping"),
    ("The sentiment of this review is **negative**. The writer is angry.", MOODS, "negative"),
    ("It opens on a positive note and ends badly.\n\nOverall, the sentiment is negative.", MOODS, "negative"),
    ("It opens on a positive note and ends badly.\n\n**Negative**", MOODS, "negative"),
    ("Based on the email, the best category is **Shipping**.\n\nThe account is fine.", TEAMS, "shipping"),
    ("Shipping\n\nSorry to hear that! The right team is shipping, as the account is fine.", TEAMS, "shipping"),
    ('{"category": "Shipping", "subcategory": "account"}', TEAMS, "shipping"),
    ("答案：B。A和C不对。", PLANETS, "B"),
    ("Answer: B. A is too hot.", PLANETS, "B"),
    ("The answer is (B). " * 50 + "The answer is (", PLANETS, "B"),
    ("I would go with B.", PLANETS, "B"),
    ("Venus is yellow. Therefore, the best option is B) Mars.", PLANETS, "B"),
    # Plainly none
    ("Refunds", TEAMS, None),
    ("Answer: refunds", TEAMS, None),
    ("billing or shipping", TEAMS, None),
    ("Answer: billing, shipping", TEAMS, None),
    ("I don't know.", YES_NO, None),
    ("Sorry, I can't help with that.", TEAMS, None),
    ("Answer: B or C", PLANETS, None),
    ("E", PLANETS, None),
]
TRICKY = [
    ("Do not send this to billing.", TEAMS, None),
    ("Billing would be a mistake here.", TEAMS, None),
    ("This excludes billing.", TEAMS, None),
    ("This never is billing.", TEAMS, None),
    ("Billing? Hardly.", TEAMS, None),
    ("~~billing~~ shipping", TEAMS, "shipping"),
    ("Billing: not applicable\nShipping: applies", TEAMS, "shipping"),
    ("Billing - no\nShipping - yes", TEAMS, "shipping"),
    ("Billing ❌\nShipping ✅", TEAMS, "shipping"),
    ("**Billing**\nNo charge is disputed.\n\n**Shipping**\nThe parcel is late, so it goes here.", TEAMS, "shipping"),
    ("Billing. No wait, shipping.", TEAMS, "shipping"),
    ("Billing... actually, shipping.", TEAMS, "shipping"),
    ("Billing, or rather shipping.", TEAMS, "shipping"),
    ("**Billing**\n\nOn closer reading the parcel is lost, which shipping handles.", TEAMS, "shipping"),
    ("**Billing**\n\nThat was my first thought, but it is shipping.", TEAMS, "shipping"),
    ("This looks like billing. But the money is fine and the parcel is lost.", TEAMS, None),
    ("Billing, shipping and account are all possible. The parcel is lost.", TEAMS, None),
    ("Options: billing, shipping, technical, account\n\nThe parcel is lost: shipping it is.", TEAMS, "shipping"),
    ("Ruled out: billing", TEAMS, None),
    ("Ruled out:\nbilling", TEAMS, None),
    ("The parcel is lost.\nNot relevant:\n- billing", TEAMS, None),
    ("Customer's guess: billing\n\nI think it is shipping.", TEAMS, "shipping"),
    ("Category: Refunds\n\nThe account was charged twice.", TEAMS, None),
    ('{"category": "refunds", "mentions": "billing"}', TEAMS, None),
    ('{"label": "shipping", "candidates": [{"label": "billing"}]}', TEAMS, "shipping"),
    ("I don't think the answer is billing.", TEAMS, None),
    ("The customer says the answer is billing. It is a lost parcel.", TEAMS, None),
    ("Answer: anything other than billing", TEAMS, None),
    ("Answer: billing\n\nTicket: my parcel is late\nAnswer: shipping", TEAMS, "billing"),
    ("Das ist kein billing, eher Versand.", TEAMS, "shipping"),
    ("Neither positive nor negative.", MOODS, "neutral"),
    ("Positiv", MOODS, "positive"),
    ("The writer feels negatively about it.", MOODS, "negative"),
    ("Positive aspects: the food.\nNegative aspects: all the rest. On balance, bad.", MOODS, "negative"),
    ("I doubt that this is spam.", SPAM, "not spam"),
    ("It isn't spam.", SPAM, "not spam"),
    ("The order qualifies.", YES_NO, "yes"),
    ("Nope", YES_NO, "no"),
    ("Ja.", YES_NO, "yes"),
    ("No problem, it is covered.", YES_NO, "yes"),
    ("I'm not sure why you ask, since it is clearly covered.", YES_NO, "yes"),
    ('{"eligible": true}', YES_NO, "yes"),
    ("In time: yes\nUnused: yes\nSale items can't go back, though.", YES_NO, "no"),
    ("1. The food is good.\n2. The room is loud.\nSo I give it four.", STARS, None),
    ("A) Venus is yellow, so it is out. The red one is next.", PLANETS, None),
    ("(A) is too hot; the one you want is the fourth planet.", PLANETS, None),
    ("A. Venus - incorrect\nB. Mars - correct\nC. Jupiter - incorrect", PLANETS, "B"),
    ("A: Venus\nB: Mars\nC: Jupiter", PLANETS, None),
    ("Option A: Venus\nIt is yellow.\nOption B: Mars\nIt is red, as asked.", PLANETS, "B"),
    ("Venus is yellow, which makes B the winner.", PLANETS, "B"),
    ("The answer is (B). " + "The answer is (C). " * 50, PLANETS, "B"),
    ("Answer: A\n\nGiven its iron oxide, the correct planet for this question is Mars.", PLANETS, "B"),
    ("The red one.", PLANETS, "B"),
    ("The second option.", PLANETS, "B"),
    ("Answer: the red one", PLANETS, "B"),
    ("Ответ: В", PLANETS, "B"),
    ("B. Jupiter is the one.", PLANETS, None),
    ("Many pick A, yet the iron oxide says otherwise.", PLANETS, None),
]


@pytest.mark.parametrize(("text", "answers", "given"), PLAIN, ids=lambda value: str(value)[:40])
def test_a_plain_answer_is_read_beyond_doubt(text, answers, given):
    found = {one: (grade.passed, grade.unsure) for one, grade in grades(text, answers).items()}
    assert found == {one: (one == given, False) for one in found}


@pytest.mark.parametrize(("text", "answers", "meant"), TRICKY, ids=lambda value: str(value)[:40])
def test_any_other_grade_is_right_or_unsure(text, answers, meant):
    graded = grades(text, answers)
    assert [one for one, grade in graded.items() if grade.passed != (one == meant) and not grade.unsure] == []


def test_a_grade_is_unsure_only_if_another_reading_would_change_it():
    graded = grades("Answer: billing\n\nNo, wait.\n\nAnswer: shipping", TEAMS)
    assert [one for one, grade in graded.items() if grade.unsure] == ["billing", "shipping"]
    assert graded["shipping"].reason == "Read 'shipping', as expected. Unsure: the reply gives more than one answer."
    assert [one for one, grade in grades("I doubt this is billing.", TEAMS).items() if grade.unsure] == ["billing"]
