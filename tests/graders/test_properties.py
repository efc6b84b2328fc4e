import json
import random
from fractions import Fraction

import pytest

import evalkit as ek
from tests.support.awkward_replies import PIECES, READERS
from tests.support.fuzzing import examples

# pytest undoes the filter that keeps Python's remarks on a reply's code from the user.
pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:::<evalkit-source>")]


@pytest.mark.parametrize("name", READERS)
def test_no_reply_crashes_a_grader_and_spans_lie_inside_it(name):
    chance = random.Random(4)
    for _ in range(examples(1_500)):
        text = "".join(chance.choices(PIECES, k=chance.randint(0, 12)))
        if chance.random() < 0.2:
            text = json.dumps({"a": text, "b": text, "c": [text, 2]})
        result = READERS[name](text)
        if isinstance(result, ek.Grade):
            start, end = result.detail.get("span") or (0, 0)
            assert 0 <= start <= end <= len(text), repr(text)
            assert result.reason, repr(text)


@pytest.mark.parametrize("name", READERS)
def test_a_megabyte_of_repetition_is_read_to_the_end(name):
    """A reader that took quadratic time would need hours. tests/benchmarks/grading.py measures the growth."""
    text = "".join(
        piece * (80_000 // len(piece)) for piece in ("{", "\\boxed{", "1,", "*", " ", '\\"', "Answer: ", "\n")
    )
    result = READERS[name](text + "1" * 360_000)
    assert not getattr(result, "passed", result)


def test_a_number_is_read_by_value_however_it_is_dressed():
    chance = random.Random(4)
    frames = ["{}", "So it comes to {}.", "**Answer:** {} in 3 steps", "<think>9</think>`{}`", "3 ways.\n#### {}"]
    for _ in range(500):
        cents = chance.randint(-(10**9), 10**9)
        written = chance.choice(["{:,.2f}", "{:.2f}", "{:,.2f} kg", "{:.3f}"]).format(cents / 100)
        reply = ek.Reply(chance.choice(frames).format(written))
        for offset in (0, 1):
            case = ek.Case("1", "How much?", str(Fraction(cents + offset, 100)))
            assert ek.graders.Number()(reply, case).passed is (offset == 0), reply.text


FRAMES = [
    "{one}",
    "**{one}**\n\nSome of it points to {other} as well, though less so.",
    "## {one}\n\nIt could pass for {other} at first sight.",
    "{one} — the part about {other} matters less.",
    "{one} (the part about {other} matters less)",
    "{one}. The part about {other} matters less.",
    "At first it looks like {other} to me.\n\n**Answer:** {one}",
    "The answer is {one}.",
    "Desk: {one}\nWhy: the part about {other} matters less",
    "<answer>{one}</answer>",
    '```json\n{{"why": "less about {other} here", "desk": "{one}"}}\n```',
    "[THINK]{other}?[/THINK]{one}",
]
LABEL_SETS = [
    ["correct", "incorrect", "partly correct"],
    ["other", "none", "unknown", "not sure"],
    ["yes", "no", "maybe"],
    ["left", "right", "both", "neither"],
    ["question", "request", "issue", "statement"],
    ["3", "2", "10"],
    ["P1", "P2", "N/A"],
    ["A", "B", "I"],
    ["Q&A", "Sci/Tech", "Health and safety", "C++"],
    ["needs_review", "auto-approve", "do not send"],
    ["正面", "负面", "нейтрально", "négatif"],
]


@pytest.mark.parametrize("labels", LABEL_SETS, ids=lambda labels: labels[0])
def test_any_label_in_any_plain_frame_is_read_beyond_doubt(labels):
    grader = ek.graders.Label(labels)
    replies = [(frame.format(one=one, other=labels[at - 1]), one) for frame in FRAMES for at, one in enumerate(labels)]
    grades = [(text, grader(ek.Reply(text), ek.Case("1", "Which?", one))) for text, one in replies]
    assert [text for text, grade in grades if not grade.passed or grade.unsure] == []


@pytest.mark.parametrize("one", ["0", "1", "7", "-3", "0.5", "3/4", "1,250", "$12.50", "40%", "2.5 kg", "1.8 million"])
def test_any_number_in_any_plain_frame_is_read_beyond_doubt(one):
    texts = [frame.format(one=one, other=99) for frame in FRAMES if one != "1" or not frame.startswith("{one}. ")]
    grades = [(text, ek.graders.Number()(ek.Reply(text), ek.Case("1", "How much?", one))) for text in texts]
    assert [text for text, grade in grades if not grade.passed or grade.unsure] == []
