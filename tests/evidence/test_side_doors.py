"""Withheld text in the places that are neither a case nor a reply."""

import re
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

import evalkit as ek
from evalkit.api.result import state_of
from evalkit.cases.snapshots import SNAPSHOTS
from evalkit.evidence.export import bundle_report
from evalkit.evidence.notebook import frames
from evalkit.evidence.outgoing import Outgoing
from evalkit.evidence.redact.options import Withhold
from evalkit.evidence.redact.quotations import Scrubber
from evalkit.evidence.replies.listing import listed_runs
from tests.evidence.test_withholding import ANY_NAME, assert_gone, without_pictures
from tests.support.evidence import NAMES, ticket_run, tickets

pytestmark = pytest.mark.slow

HELD_OUT = "The zeppelin courier dropped my harpsichord in the canal"


def tuned_and_confirmed():
    cases = [*tickets(), tickets()[1] | {"id": "h", "input": HELD_OUT, "holdout": True}]
    return ticket_run(cases=cases), ticket_run("better", cases), ticket_run("better", cases, holdout=True)


@pytest.mark.parametrize("choices", [{"redact": "customer"}, {"scores_only": True}])
def test_how_the_cases_were_chosen_names_nobody(choices):
    split = ek.load_cases(tickets()).hold_out(0.5, by="customer", seed=1)
    cases = split.sample(2, where={"Customer": list(NAMES[:3])}, seed=1)
    assert_gone(ticket_run(cases=cases), ANY_NAME, **choices)


def test_a_note_on_the_source_is_redacted():
    cases = ek.load_cases(tickets(), about={"filter": "All but Omar Haddad's spam"})
    assert_gone(ticket_run(cases=cases), ANY_NAME, redact="customer")
    assert "All but [withheld]" in without_pictures(Path("out.json"))


def test_a_redacted_column_does_not_show_who_has_a_value():
    cases = [case | {"diagnosis": "Asthma" if number < 4 else None} for number, case in enumerate(tickets())]
    opened = assert_gone(ticket_run(cases=cases), "Asthma", redact="diagnosis")
    assert set(opened.results["diagnosis"]) == {"[withheld]"}
    assert "diagnosis" not in opened.record["slices"]


def test_a_note_or_remark_does_not_quote_a_held_out_case():
    old, _, confirmed = tuned_and_confirmed()
    old.mark("t1", False, note="Like “the zeppelin courier dropped my harpsichord”", tags=[HELD_OUT], by="Ana")
    runs = [state_of(run).stored for run in (old, confirmed)]
    outgoing = Outgoing(runs, Withhold())
    page = bundle_report(outgoing.runs[0])
    assert "Like “[withheld]”" in page and "where a reviewer quoted it" in page
    assert re.findall("zeppelin|harpsichord", page) == []
    assert "Like “the zeppelin" in bundle_report(Outgoing(runs, Withhold(holdout=True)).runs[0])
    assert outgoing.text(f"See: {HELD_OUT}.") == "See: [withheld]."


def test_a_held_out_run_is_listed_as_one():
    frozen = Outgoing([state_of(run).stored for run in tuned_and_confirmed()], Withhold()).runs
    _, tuned, confirmed = (run.title for run in listed_runs(frozen))
    assert confirmed == f"{tuned}, held-out cases" and "labels" not in tuned


@pytest.mark.parametrize(
    ("stored", "text", "left"),
    [
        ("+44 7700 900123", "07700 900123, not 07700 900124", "[withheld], not 07700 900124"),
        ("+44 (0)20 7946 0018", "020 7946 0018", "[withheld]"),
        ("+1 415 555 0132", "415.555.0132", "[withheld]"),
        ("00353 87 123 4567", "087-1234567", "[withheld]"),
        ("0171 2345678", "+49 171 2345678", "+49 [withheld]"),
        ("2026-03-01 12", "26030112", "26030112"),
    ],
)
def test_a_phone_number_is_found_with_or_without_its_country(stored, text, left):
    assert Scrubber([stored])(text) == left


def test_evalkits_charts_are_not_said_to_be_unsearched():
    page = ticket_run().export("open.html").read_bytes()
    assert b'<img class="ek-chart"' in page
    outgoing = Outgoing([state_of(ticket_run()).stored], Withhold(["customer"]))
    found = outgoing.write({Path("a.html"): page, Path("b.html"): b'<img src="data:image/png;base64,AAAA">'})
    assert found["search"]["not_searched"] == ["the pictures in b.html"]


def test_names_are_noted_from_every_sheet_of_a_workbook(monkeypatch, tmp_path):
    monkeypatch.setenv(SNAPSHOTS, str(tmp_path))
    monkeypatch.setenv(frames.REDACTED, '["customer"]')
    sheets = {name: pd.DataFrame({"Customer": [name]}) for name in NAMES}
    events = SimpleNamespace(register=lambda _, after_cell: after_cell(None))
    frames.load_ipython_extension(SimpleNamespace(user_ns={"sheets": sheets}, events=events))
    assert frames.noted_columns(tmp_path) == {"Customer": list(NAMES)}
