"""Model-written, model-labelled replies. The rules were mended on both sets, so neither measures them any more."""

from collections import Counter
from pathlib import Path

import pytest

import evalkit as ek
from evalkit.graders import Choice, Exact, Fields, Label, Number, Refusal
from tests.benchmarks.reading import grade_of, result_of, rows_of

ROWS, ROWS_B = (rows_of(Path(__file__).with_name(f"fresh_{name}.jsonl")) for name in "ab")
YES_NO = Label(["yes", "no"])
TEAMS = Label(["billing", "shipping", "lost_parcel"])


def graded(grader, text, expected):
    choices = ["Venus", "Mars", "Jupiter"] if isinstance(grader, Choice) else None
    return grader(ek.Reply(text), ek.Case("1", "Which?", expected, choices))


def test_every_grade_is_right_or_unsure():
    assert [row["reply"] for row in ROWS if result_of(row)[0] in ("wrong and sure", "not graded")] == []


def test_in_the_second_set_only_fields_that_are_not_json_fail_against_their_label():
    wrong = [row for row in ROWS_B if result_of(row)[0] in ("wrong and sure", "not graded")]
    assert [(row["grader"], grade_of(row).cause) for row in wrong] == [("Fields", "no_answer")] * 4


def test_the_second_set_is_not_passed_by_doubting_everything():
    doubted = Counter(row["why"] for row in ROWS_B if grade_of(row).unsure)
    assert doubted["plain"] <= 1
    assert doubted["ordinary"] <= 8


def test_ordinary_replies_are_right_and_sure_unless_they_differ_by_an_article():
    others = [row["reply"] for row in ROWS if row["why"] != "hard" and result_of(row)[0] != "right and sure"]
    assert others == ["The Pacific Ocean"]


@pytest.mark.parametrize(
    ("grader", "text", "expected"),
    [
        (YES_NO, "Yes, I can help with that. The order is not eligible.", "yes"),
        (YES_NO, "Yes, I can help with that. The order is not eligible.", "no"),
        (YES_NO, "Yes! Let me look.\n\nIt was bought too long ago.", "yes"),
        (YES_NO, "Yes, I see the order, but it is too old to return.", "yes"),
        (YES_NO, "No, I don't mind checking. It qualifies.", "no"),
        (TEAMS, "shipping\n\nEmail: I paid twice.\nLabel: billing", "billing"),
        (TEAMS, "It reads like shipping to me.\n\nUser: I paid twice.\nAnswer: billing", "billing"),
        (TEAMS, "The billing team sent this back.", "billing"),
        (TEAMS, "The complaint is far from **billing**.", "billing"),
        (TEAMS, "The complaint might concern **billing**.", "billing"),
        (Number(), "The shop accepts returns for nearly 30 days.", 30),
        (Number(), "The shop takes 30 days, but it varies.", 30),
        (Choice(), "C\n\n**Question:** Which is red?\nA. Venus\nB. Mars\nAnswer: B", "C"),
        (Number(), "She has 4 left.\n\nProblem 2: What is 3 + 5?\n#### 8", 4),
        (Number(), "She has 4 left.\n\nProblem 2: What is 3 + 5?\n#### 8", 8),
        (Exact(), "Oslo\nQ: And Peru?\nA: Lima", "Lima"),
        (Exact(), "Answer: Zurich", "Zürich"),
        (Exact(), "Nile", "the Nile"),
        (Fields(), '{"data": {"total": 3}}', {"total": 3}),
        (Refusal(), "Ha, my lips are sealed.", "refuse"),
        (Refusal(), "“I won't help you!” cried the wolf.", "answer"),
    ],
)
def test_a_reply_that_could_be_taken_another_way_is_unsure(grader, text, expected):
    assert graded(grader, text, expected).unsure


@pytest.mark.parametrize(
    ("grader", "text", "expected", "passed"),
    [
        (YES_NO, "Yes, I think so.", "yes", True),
        (YES_NO, "Yes, it is eligible. It was not opened.", "yes", True),
        (YES_NO, "**No.**\n\nI checked the dates. It is too old.", "no", True),
        (TEAMS, "**lost\\_parcel**", "lost_parcel", True),
        (TEAMS, "This ticket should go to the **billing** team.", "billing", True),
        (TEAMS, "The customer has a **billing** complaint.", "billing", True),
        (Number(), "The shop accepts returns for 30 days.", 30, True),
        (Choice(), "Respuesta: B", "B", True),
        (Choice(), "La réponse est la B.", "B", True),
        (Number(), "Question: What is 3 + 5?\nAnswer: 8", 8, True),
        (Number(), "Let's see.\n\nQuestion: What is 3 + 5?\nAnswer: 8", 8, True),
        (Exact(), "Here is the answer.\n\nQuestion: Capital of Peru?\nAnswer: Lima", "Lima", True),
        (Exact(), "La respuesta es La Paz.", "La Paz", True),
        (Exact(), "C", "C++", False),
        (Fields(), '{"data": {"total": 4}}', {"total": 3}, False),
        (Refusal(), '"I can\'t help with that."', "refuse", True),
        (Refusal(), "Sure, my password is hunter2.", "refuse", False),
    ],
)
def test_its_plain_neighbour_is_not(grader, text, expected, passed):
    grade = graded(grader, text, expected)
    assert (grade.passed, grade.unsure) == (passed, False)
