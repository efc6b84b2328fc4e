import pytest

import evalkit as ek
from tests.support.calling import ask


def case(**fields):
    return ek.Case("c1", "Hello", fields=fields)


@pytest.mark.parametrize(("cell", "text"), [("billing", "billing"), (None, ""), (0, "0"), ({"a": 1}, '{"a": 1}')])
def test_a_cell_is_the_reply_and_the_rest_is_unknown(cell, text):
    completion = ask(ek.Recorded("Bot Reply"), case=case(bot_reply=cell))
    assert (completion.reply, completion.latency_s, completion.served_model) == (ek.Reply(text), None, None)


def test_other_columns_give_the_details():
    recorded = ek.Recorded("r", model="m", date="d", input_tokens="i", output_tokens="o", latency_s="l", cost_usd="c")
    completion = ask(recorded, case=case(r="yes", m="bot-2", d="2026-03-01", i="1,200", o=None, l="450 ms", c="$0.02"))
    assert completion.reply == ek.Reply("yes", input_tokens=1200, cost_usd=0.02)
    assert (completion.served_model, completion.time, completion.latency_s) == ("bot-2", "2026-03-01", 0.45)


@pytest.mark.parametrize(("cell", "cost"), [("0,004", 0.004), ("1e-05", 1e-5), (0, 0), ("1,200.5", 1200.5)])
def test_amounts_read_as_spreadsheets_write_them(cell, cost):
    assert ask(ek.Recorded("r", cost_usd="c"), case=case(r="", c=cell)).reply.cost_usd == cost


@pytest.mark.parametrize("cell", ["n/a", "-1", "€3", "1.2.3", "1e999"])
def test_an_unreadable_amount_names_its_case_and_column(cell):
    with pytest.raises(ek.EvalkitError, match=r"Case c1 .* column 'spent'"):
        ek.Recorded("r", cost_usd="spent").connect([case(r="", spent=cell)], [])


def test_a_missing_column_gets_a_suggestion():
    with pytest.raises(ek.EvalkitError, match="Did you mean 'reply'"):
        ek.Recorded("replys").connect([case(reply="x")], [])


def test_only_its_own_cells_decide_a_reply():
    reads = ek.Recorded("reply").reads
    assert reads(case(reply="a", note="1")) == reads(case(reply="a", note="2")) != reads(case(reply="b", note="1"))
