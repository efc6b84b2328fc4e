import pytest

import evalkit as ek
from evalkit.graders import Exact


def grade(text, expected, **options):
    return Exact(**options)(ek.Reply(text), ek.Case("1", "Which?", expected))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("  paris.\n", "Paris"),
        ("**Paris.**", "Paris"),
        ('**"Paris"**.', "Paris"),
        ("```text\nParis\n```", "Paris"),
        ("```\nAnswer: Paris\n```", "Paris"),
        ("« Paris »", "Paris"),
        ("「京都」。", "京都"),
        ("Bogota\u0301", "Bogotá"),
        ("STRASSE", "Straße"),
        ("__init__", "__init__"),
        ("`__init__`", "__init__"),
        ("Answer: A*", "A*"),
        ("**Answer:** Paris", "Paris"),
        ("**Answer: Paris**", "Paris"),
        ("**Answer:**Paris", "Paris"),
        ("*The answer is Paris.*", "Paris"),
        ("`Answer:` Paris", "Paris"),
        ('The answer is "Paris".', "Paris"),
        ("The answer is Paris. It lies on the Seine.", "Paris"),
        ("The answer is Paris, because it is the capital.", "Paris"),
        ("The answer is **Paris** (the capital).", "Paris"),
        ("The answer is St. Louis. It has an arch.", "St. Louis"),
        ("The answer is Washington, D.C.", "Washington, D.C."),
        ("The answer is correct.", "correct"),
        ("So the answer is not valid.", "not valid"),
        ("Answer: truth or dare", "Truth or Dare"),
        ("Answer:\n\nParis\n\nIt is the capital.", "Paris"),
        (r"So $\boxed{\text{Paris}}$.", "Paris"),
        (r"\boxed{\frac{1}{2}}", r"\frac{1}{2}"),
        ("Thinking.\n#### Paris", "Paris"),
        ("So the answer is ] ) }.", "] ) }"),
        ("So the answer is > ]", "> ]"),
        ("So the answer is - 3", "- 3"),
        ("[ ]", "[ ]"),
        ("So the answer is apple mango pear.", "apple mango pear"),
        ("So the answer is False.", False),
        ("0", 0),
        ("NYC", ["New York", "NYC"]),
        ("NYC", '["New York", "NYC"]'),
        ("Answer: 42", "Answer: 42"),
    ],
)
def test_passes(text, expected):
    result = grade(text, expected)
    assert result.passed, result.reason


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Lyon Paris", "Paris Lyon"),
        ("大阪", "京都"),
        ("", "Paris"),
        ("...", "."),
        ("Bogota", "Bogotá"),
        ("init", "__init__"),
        ("Answer: A*", "A"),
        ("It is Paris.", "Paris"),
        ("Answer: Paris, Texas", "Paris"),
        ("Answer: **Paris** Hilton", "Paris"),
        ("Answer: **Oslo**, or **Bergen**", "Oslo"),
        ("**Answer: Oslo** or Bergen", "Oslo"),
        ("The answer is Oslo. Or maybe Bergen.", "Oslo"),
        ("The answer is Oslo, which could also be Bergen or Molde", "Oslo"),
        ("The answer is Oslo or the answer is Bergen.", "Bergen"),
        ("The answer is C. S. Lewis.", "C"),
        ("The answer is not Paris.", "Paris"),
        ("Answer: 3.5", "3"),
        ("Answer: left\nNo, wait.\nAnswer: right", "left"),
        ('Answer: "Oslo", "Bergen"', "Oslo"),
        ("NYC", "New York|NYC"),
        ("Cities\nin France\n#### Paris\nis one", "Paris"),
    ],
)
def test_fails(text, expected):
    assert not grade(text, expected).passed


@pytest.mark.parametrize("text", ["paris", "Paris.", " Paris", "**Paris**", "Answer: Paris"])
def test_strict_compares_as_typed(text):
    assert "strict=True" in grade(text, "Paris", strict=True).reason
    assert not grade(text, "Paris", strict=True).passed


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("**Canberra**\n\nMany assume Sydney.", "pass"),
        ("Canberra. It was chosen in 1908.", "pass"),
        ("Canberra — not Sydney.", "pass"),
        ("Answer: Canberra (not Sydney)", "pass"),
        ("Capital: Canberra\n\nSydney is larger.", "pass"),
        ('{"city": "Canberra", "why": "It was chosen in 1908."}', "pass"),
        ("Sydney is only the largest.\n\n**Canberra**", "pass"),
        ("Sydney\n\nMany assume Canberra.", "fail"),
        ("North Canberra", "fail"),
        ("The capital is Canberra.", "unsure fail"),
        ("Answer: Canberra\nAnswer: Sydney", "unsure fail"),
        ("Canberra\nSydney\nPerth", "unsure pass"),
        ("Canberra. No, wait, Sydney.", "unsure pass"),
        ('{"capital": "Sydney", "largest": "Canberra"}', "unsure pass"),
    ],
)
def test_structure_comes_first_and_the_rest_is_in_doubt(text, result):
    got = grade(text, "Canberra")
    assert f"{'unsure ' * got.unsure}{'pass' if got.passed else 'fail'}" == result


def test_strict_still_sets_reasoning_aside():
    assert grade("<think>Lyon?</think>\n\nParis", "Paris", strict=True).passed


def test_the_grade_shows_the_stated_answer():
    text = "It is on the Rhône. The answer is **Lyon**. Enjoy."
    result = grade(text, "Paris")
    assert (result.answer, result.reason) == ("Lyon", "Read 'Lyon'; expected 'Paris'.")
    assert text[slice(*result.detail["span"])] == "Lyon"


def test_the_looser_reading_forgives_format_but_no_hedge():
    assert grade("It is the Cafe-Royal!", "Café Royal").detail["looser"]
    assert not grade("Oslo or Bergen", "Oslo").detail["looser"]
