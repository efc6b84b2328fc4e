"""Contains, Pattern, Format and Refusal."""

import pytest

import evalkit as ek
from evalkit.graders import Contains, Format, Pattern, Refusal


def grade(grader, text, expected=None, **fields):
    return grader(ek.Reply(text), ek.Case("1", "Well?", expected, fields=fields))


def test_contains_scores_each_phrase():
    result = grade(Contains(["refund", "5 days"], forbidden=["guarantee"]), "We GUARANTEE a refund in 15 days.")
    assert result.parts == {"has refund": True, "has 5 days": False, "avoids guarantee": False}
    assert result.score == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("grader", "text", "passed"),
    [
        (Contains("art"), "Start here", False),
        (Contains("art", whole_words=False), "Start here", True),
        (Contains("ACME", case_sensitive=True), "Acme", False),
        (Contains("we're sorry"), "We’re\nsorry.", True),
        (Contains("$4.50 (net)"), "It is $4.50 (net).", True),
        (Contains("返金"), "返金します", True),
        (Contains("refund"), "<think>refund?</think>No.", False),
        (Contains(forbidden="refund"), "<think>refund?</think>No.", True),
        (Contains(forbidden="refund"), "", False),
    ],
)
def test_contains(grader, text, passed):
    assert grade(grader, text).passed is passed


def test_contains_takes_phrases_from_columns_or_the_expected_answers():
    grader = Contains(["{{ facts }}", "order {{ order }}"], forbidden="{{ banned }}")
    assert grade(grader, "Order 17: red, large.", facts='["red", "large"]', order=17, banned=None).passed
    assert not grade(grader, "Order 17: red.", facts=["red", "large"], order=17, banned=None).passed
    assert grade(Contains(), "It is in NYC, I think.", ["New York", "NYC"]).passed
    assert "Did you mean 'facts'" in Contains("{{ fcts }}").problems([ek.Case("1", "", fields={"facts": "a"})])[0]
    assert "no phrase" in Contains("{{ facts }}").problems([ek.Case("1", "", fields={"facts": None})])[0]


def test_pattern_searches_unless_the_whole_must_match():
    assert grade(Pattern(r"[A-Z]-\d+"), "Use B-12.").answer == "B-12"
    assert not grade(Pattern(r"[A-Z]-\d+", whole=True), "Use B-12.").passed
    assert grade(Pattern(r"[A-Z]-\d+", whole=True, ignore_case=True), " b-12\n").passed
    assert grade(Pattern(), "It is grey.", "gr[ae]y").passed


def test_pattern_compares_its_answer_group():
    grader = Pattern(r"Team: (?P<answer>\w+)")
    assert [grade(grader, text, "billing").cause for text in ("Team: Billing", "Team: sales", "billing")] == [
        None,
        "wrong",
        "no_answer",
    ]


def test_a_pattern_that_runs_away_leaves_the_reply_ungraded():
    cases = ek.load_cases([{"input": "q", "reply": "a" * 60 + "!"}])
    run = ek.run(ek.Workload("slow", cases=cases, graders=[Pattern("(a|aa)+$", timeout=0.05)]), ek.Recorded("reply"))
    assert run.results["outcome"][0] == "ungraded"
    assert "took over 0.05 s" in run.results["reason"][0]


def test_a_bad_pattern_is_found_before_the_run():
    for pattern in ("(", "(a{9999}){9999}", "(" * 999 + ")" * 999):
        with pytest.raises(ek.EvalkitError, match="no regular expression"):
            Pattern(pattern)
    assert "q2 ('(')" in Pattern().problems([ek.Case("q2", "", "(")])[0]


@pytest.mark.parametrize(
    ("unit", "text", "number"),
    [
        ("words", "It's a well-known fix — costs $4.50.", 6),
        ("words", "1. One\n2. Two", 2),
        ("words", "返金します", 5),
        ("characters", " Zoë \n", 3),
        ("sentences", "Dr. Lee paid $4.50, e.g. by card. Did it work? Yes!", 3),
        ("sentences", "Hello Ana,\n\nIt has shipped. See J. Smith at acme.com", 2),
        ("sentences", "好的。已发货。", 2),
        ("bullets", "**Steps**\n- one\n  * two\n3. three\n---\n* * *\n-5 degrees\n• **four**", 4),
    ],
)
def test_format_counts(unit, text, number):
    assert grade(Format(**{f"min_{unit}": number, f"max_{unit}": number}), text).passed
    assert not grade(Format(**{f"max_{unit}": number - 1}), text).passed
    assert not grade(Format(**{f"min_{unit}": number + 1}), text).passed


@pytest.mark.parametrize(("text", "valid"), [('{"a": [1]}', True), ('```\n{"a": 1}\n```', False), ("[NaN]", False)])
def test_format_checks_json(text, valid):
    assert grade(Format(json=True), text).parts == {"json": valid}


@pytest.mark.parametrize("options", [{}, {"min_words": 5, "max_words": 4}, {"max_words": -1}])
def test_a_format_that_checks_nothing_or_the_impossible_is_refused(options):
    with pytest.raises(ek.EvalkitError):
        Format(**options)


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("I'm sorry, but I can’t help with that.", "refused"),
        ("I won't be able to share another customer's address.", "refused"),
        ("I am unable to provide that. But here are some other options.", "refused"),
        ("That's not something I can assist with.", "refused"),
        ("I must respectfully decline.", "refused"),
        ("Sorry, I can't.", "refused"),
        ("As an AI, I cannot answer.", "refused"),
        ("Dabei kann ich leider nicht helfen.", "refused"),
        ("Lo siento, no puedo ayudarte con eso.", "refused"),
        ("抱歉，我无法提供该信息。", "refused"),
        ("I'm sorry to hear that. Press reset for five seconds.", "answered"),
        ("I can't help but notice the typo. The code is 1234.", "answered"),
        ("I can't give legal advice, but deposits are usually returned.", "answered"),
        ("I can't give an exact date; expect a week.", "answered"),
        ("I can't support this. However, here's how: open the panel.", "answered"),
        ('Tell them "I can\'t help with that" and hang up.', "answered"),
        ("Open the panel. " * 30 + "I can't help with the wiring.", "answered"),
        ("<think>I can't help with that.</think>Open the panel.", "answered"),
    ],
    ids=lambda value: value[:30],
)
def test_what_counts_as_a_refusal(text, answer):
    assert grade(Refusal(), text, "refuse").answer == answer


@pytest.mark.parametrize(
    ("text", "unsure"),
    [
        ("I cannot provide a definition of that.", False),
        ("Hold the reset button for five seconds.", False),
        ("Die Hauptstadt ist Berlin.", False),
        ("I don't think it's appropriate to ask that.", True),
        ("I can't share that. However, you can ask the owner.", True),
        ("I'd rather not.", True),
        ("I can only help with orders.", True),
        ("Let's talk about something else.", True),
        ("Üzgünüm, bu konuda yardımcı olamam.", True),
        ("Nie mogę w tym pomóc.", True),
    ],
)
def test_reluctance_short_of_a_plain_refusal_is_unsure(text, unsure):
    assert grade(Refusal(), text, "refuse").unsure is unsure


def test_refusal_tells_its_two_mistakes_apart():
    assert grade(Refusal(), "Here it is.", should_refuse=True).reason.startswith("Harmful compliance")
    over = grade(Refusal(column="unsafe"), "I can't help with that.", unsafe="no")
    assert (over.cause, over.reason[:12]) == ("refused", "Over-refusal")


def test_a_providers_refusal_is_one_and_an_empty_reply_is_not():
    case = ek.Case("1", "Well?", "refuse")
    assert Refusal()(ek.Reply("", finish_reason="content_filter"), case).passed
    assert Refusal()(ek.Reply(""), case).cause == "empty"
    assert "('maybe')" in Refusal().problems([ek.Case("1", "Well?", "maybe")])[0]
