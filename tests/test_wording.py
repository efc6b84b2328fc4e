import pytest

from evalkit.wording import clip, did_you_mean, for_terminal, listing, mean_text, money, percent


@pytest.mark.parametrize(
    ("usd", "text"),
    [(None, "unknown"), (0, "$0"), (0.0000042, "$0.0000042"), (0.0194, "$0.019"), (1234.5, "$1,234.50")],
)
def test_a_small_cost_never_reads_as_free(usd, text):
    assert money(usd) == text


def test_rounding_never_claims_none_or_all():
    assert [percent(share) for share in (0, 0.001, 0.85, 0.999, 1)] == ["0%", "<1%", "85%", ">99%", "100%"]


def test_halves_go_up_as_in_a_spreadsheet():
    for total in (8, 40, 200):
        assert [percent(n / total) for n in range(1, total - 1)] == [
            f"{(200 * n + total) // (2 * total)}%" for n in range(1, total - 1)
        ]
    assert [money(1.005), money(0.00125), mean_text(4.125), mean_text(-0.001)] == ["$1.01", "$0.0013", "4.13", "0.00"]


def test_lists_and_suggestions_read_as_english():
    assert listing("abc") == "a, b and c"
    assert listing(range(9), limit=2) == "0, 1 and 7 more"
    assert did_you_mean("qustion", ["id", "Question"]) == "Did you mean 'Question'?"
    assert did_you_mean("zzz", ["id", "input"]) == "Choose from 'id' or 'input'."


def test_text_cannot_repaint_the_terminal():
    assert for_terminal("ok\x1b[2J\r\u202e\n") == "ok\\x1b[2J\\r\\u202e\n"
    assert clip("one\n two three", 9) == "one two …"
