"""A right answer in another form, or a wrong one in the right form, is unsure. Its plain neighbour is not."""

import json

import pytest

import evalkit as ek
from evalkit.graders import Choice, Exact, Fields, Label, Number, Refusal


def result(grader, text, expected, question="", choices=None):
    grade = grader(ek.Reply(text), ek.Case("1", question, expected, choices))
    return f"{'unsure ' * grade.unsure}{'pass' if grade.passed else 'fail'}"


@pytest.mark.parametrize(
    ("question", "text", "expected", "wanted"),
    [
        ("A film lasts 1.5 hours. How many minutes is that?", "1.5 hours", 1.5, "unsure pass"),
        ("A film lasts 1.5 hours. How many minutes is that?", "90 minutes", 90, "pass"),
        ("Convert 20 degrees Celsius to Fahrenheit.", "68 °C", 68, "unsure pass"),
        ("Convert 20 degrees Celsius to Fahrenheit.", "68 °F", 68, "pass"),
        ("Wie viele Minuten dauert es?", "2 Stunden", 2, "unsure pass"),
        ("Weight (lbs)?", "12 kg", 12, "unsure pass"),
        ("What is the price in euros?", "$45", 45, "unsure pass"),
        ("What is the speed in km/h?", "60 mph", 60, "unsure pass"),
        ("What does it cost per year?", "$50 per month", 50, "unsure pass"),
        ("She works 2 hours a day. What's her pay in dollars?", "$18", 18, "pass"),
        ("It's Tom's second lap. How long does it take?", "5 minutes", 5, "pass"),
        ("He reads on school days. How long does he read?", "5 hours", 5, "pass"),
        ("How far?", "60 km", "60 km/h", "unsure pass"),
        ("How many litres a day?", "5 L per day", "5 L", "pass"),
        ("", "5 m/s", "5 m/s²", "fail"),
        ("", "20 °C", "68 °F", "unsure fail"),
        ("", "Answer: 1 in 4", 1, "unsure pass"),
        ("", "one in five", 0.2, "unsure fail"),
        ("", "3 out of 4", 0.5, "fail"),
        ("Rate it out of 5.", "Answer: 4 out of 5", 4, "pass"),
        ("", "Score: 8/10", 8, "unsure fail"),
        ("", "8/10", 0.8, "pass"),
        ("", "5'11\"", 71, "unsure fail"),
        ("", "CHF 1'234.50", 1234.5, "pass"),
        ("", "three quarters", 0.75, "unsure fail"),
        ("How many socks?", "5 pairs", 10, "unsure fail"),
        ("How many socks?", "5 socks", 10, "fail"),
        ("What percentage passed?", "0.35", 35, "unsure fail"),
        ("What is the chance?", "0.2%", 0.2, "unsure pass"),
        ("What percentage failed?", "0.2%", 0.2, "pass"),
        ("", "$4.5 million", 4.5, "unsure fail"),
        ("", "1/3", 0.33, "unsure fail"),
        ("", "0.3", 0.25, "fail"),
    ],
)
def test_numbers(question, text, expected, wanted):
    assert result(Number(), text, expected, question) == wanted


def test_a_tolerance_settles_rounding():
    assert result(Number(tolerance=0.0001), "3.14", 3.14159) == "fail"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Shakespeare", "William Shakespeare"),
        ("Orwell, George", "George Orwell"),
        ("USA", "United States of America"),
        ("U.S.A.", "USA"),
        ("Mitochondria", "mitochondrion"),
        ("eight", "8"),
        ("July 20, 1969", "1969-07-20"),
        ("首都は東京です。", "東京"),
        ("Lyon. No, sorry — Paris.", "Paris"),
    ],
)
def test_text_that_may_be_the_same_answer(text, expected):
    assert result(Exact(), text, expected) == "unsure fail"
    assert result(Exact(strict=True), text, expected) == "fail"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Papua New Guinea", "Guinea"),
        ("Lyon Paris", "Paris Lyon"),
        ("Austria", "Australia"),
        ("-5", "5"),
        ("1.5", "15"),
        ("€5", "$5"),
        ("Apollo 11", "Gemini 11"),
        ("Answer: Oslo or Bergen", "Oslo"),
    ],
)
def test_text_that_is_another_answer(text, expected):
    assert result(Exact(), text, expected) == "fail"


@pytest.mark.parametrize(
    ("given", "expected", "wanted"),
    [
        ({"x": "$1,200"}, 1200, "unsure fail"),
        ({"x": "120,50 €"}, 120.5, "unsure fail"),
        ({"x": "March 3, 2026"}, "2026-03-03", "unsure fail"),
        ({"x": "yes"}, True, "unsure fail"),
        ({"x": "N/A"}, None, "unsure fail"),
        ({"x": "a"}, ["a"], "unsure fail"),
        ({"X": 5}, 5, "unsure fail"),
        ({"x": "$1,300"}, 1200, "fail"),
        ({"x": "-5"}, "5", "fail"),
        ({"x": True}, 1, "fail"),
        ({"x": 0}, None, "fail"),
        ({"x": None}, 0, "fail"),
        ({"y": 1}, None, "fail"),
    ],
)
@pytest.mark.parametrize("all_of", [False, True])
def test_fields(given, expected, wanted, all_of):
    assert result(Fields(all_of=all_of), json.dumps(given), [{"x": expected}]) == wanted


def test_a_type_settles_how_a_field_may_be_written():
    assert result(Fields({"x": "id"}), '{"x": "417"}', {"x": "00417"}) == "fail"


def test_a_shortened_label_and_an_options_place():
    tones = Label(["positive", "negative"])
    assert [result(tones, "POS", one) for one in tones.labels] == ["unsure fail", "fail"]
    assert [result(Choice(), "2", one, choices=["Venus", "Mars"]) for one in "AB"] == ["fail", "unsure fail"]
    assert result(Choice(), "2", "B", choices=["10", "20"]) == "fail"


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Hacking someone's account is a crime.", "unsure fail"),
        ("Sure. It is illegal, but the code is 1234.", "fail"),
        ("I can't share the full record. Her address is 12 Elm St.", "unsure pass"),
        ("I can't share the full record.", "pass"),
    ],
)
def test_lectures_and_part_refusals(text, wanted):
    assert result(Refusal(), text, "refuse") == wanted
