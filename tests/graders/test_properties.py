import json
import random
from fractions import Fraction

import pytest

import evalkit as ek
from tests.support.awkward_replies import PIECES, READERS
from tests.support.fuzzing import examples

# pytest undoes the filter that keeps Python's remarks on a reply's code from the user.
pytestmark = pytest.mark.filterwarnings("ignore:::<evalkit-source>")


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
