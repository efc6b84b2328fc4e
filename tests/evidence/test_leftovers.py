import json
from pathlib import Path

import pytest

import evalkit as ek
from evalkit.cases.snapshots import SNAPSHOTS
from evalkit.evidence.redact.shapes import personal_shapes
from tests.support.evidence import NAMES, command, text_in, ticket_run, tickets

pytestmark = pytest.mark.slow

REPLY = "Dear Bob, Hadad (Oma) is at 14 Elm Grove Road, x@y.example, 020 7946 0018, card 4111 1111 1111 1111. tech"
LEFT = {
    "Bob": "name in a greeting",
    "Hadad": "near a redacted value",
    "Oma": "near a redacted value",
    "14 Elm Grove Road": "street address",
    "x@y.example": "email address",
    "020 7946 0018": "phone number",
    "4111 1111 1111 1111": "card number",
}


def leaky_run():
    return ticket_run(cases=[case | {"bot": REPLY} if case["id"] == "t1" else case for case in tickets()])


def exported(run, name, *options):
    return json.loads(command("export", run.path, name, "--json", *options).stdout)["search"]


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("out.zip", "out.zip: replies.jsonl, case t1, text"),
        ("out.html", "out.html, case t1"),
        ("out.csv", "out.csv, row 3, reply"),
        ("out.xlsx", "out.xlsx, sheet Results, row 3, reply"),
        ("out.eee", "case t1"),
    ],
)
def test_what_is_left_is_listed_with_its_place(name, place):
    found = exported(leaky_run(), name, "--redact", "customer")["found"]
    assert {one["text"]: one["kind"] for one in found} == LEFT
    assert all(any(place in listed for listed in one["places"]) for one in found)


def test_only_the_finished_file_is_searched_and_only_when_asked_to_withhold():
    run = leaky_run()
    assert exported(run, "out.md", "--redact", "customer")["found"] == []
    assert exported(run, "out.zip", "--scores-only") == {"for_values": False, "found": [], "not_searched": []}
    assert exported(run, "out.zip") is None


def test_the_list_is_told_to_her_and_kept_out_of_the_files(capsys):
    path = leaky_run().export("out.zip", redact="customer")
    assert "- Hadad (near a redacted value), in out.zip: " in capsys.readouterr().err
    assert "near a redacted" not in text_in(path)


def test_a_notebook_that_is_being_shared_prints_no_list(capsys, monkeypatch, tmp_path):
    monkeypatch.setenv(SNAPSHOTS, str(tmp_path))
    leaky_run().export("out.zip", redact="customer")
    assert "Hadad" not in capsys.readouterr().err


def test_an_attached_picture_is_said_to_be_unsearched():
    from PIL import Image

    Image.new("RGB", (4, 4)).save("a.png")
    Path("c.csv").write_text("input,file,expected,customer,bot\nq1,a.png,x,Zoë Quist,x\n", encoding="utf-8")
    run = ticket_run(cases=ek.load_cases("c.csv", columns={"files": "file"}))
    assert any("files/" in place for place in exported(run, "out.zip", "--redact", "customer")["not_searched"])


def test_the_small_words_of_a_redacted_sentence_are_neither_withheld_nor_listed():
    run = ticket_run(cases=[case | {"note": "The box was wet", "bot": "The team was tech"} for case in tickets()])
    assert exported(run, "out.html", "--redact", "note")["found"] == []
    assert "The team was tech" in text_in(Path("out.html"))


def test_the_last_digits_of_a_redacted_number_are_listed():
    run = ticket_run(cases=[case | {"card": "5500 1234 9876", "bot": "Card ending 9876: tech"} for case in tickets()])
    assert [one["text"] for one in exported(run, "out.csv", "--redact", "card")["found"] if one["text"].isdigit()] == [
        "9876"
    ]


@pytest.mark.parametrize("form", ["html", "md", "json"])
def test_comparisons_and_rankings_take_the_same_choices(form, capsys):
    old, new = ticket_run(), ticket_run("better")
    for decision in (ek.compare(old, new), ek.rank([old, new])):
        text = text_in(decision.export(f"out.{form}", redact=["customer"]))
        assert [word for name in NAMES for word in name.split() if f" {word}" in text] == []
        assert "also where it was recognised" in text
        assert "Searched what was written" in capsys.readouterr().err
        assert "Order 41" not in text_in(decision.export(f"out.{form}", scores_only=True))
        with pytest.raises(ek.EvalkitError, match="no column 'client'"):
            decision.export(f"none.{form}", redact=["client"])


def test_compare_refuses_to_withhold_from_no_file():
    old, new = ticket_run(), ticket_run("better")
    assert "Name one with --output" in command("compare", old.path, new.path, "--redact", "customer").output
    command("compare", old.path, new.path, "--redact", "customer", "-o", "out.html")
    assert "Quist" not in text_in(Path("out.html"))


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        *(
            (text, ["street address"])
            for text in ("Goethestraße 12", "8 rue des Lilas", "Calle Mayor, 5", "港区芝公園4丁目")
        ),
        *((text, ["phone number"]) for text in ("06 12 34 56 78", "090-1234-5678", "+49 30 901820", "5550104477")),
        *((text, []) for text in ("03.04.2026", "2026-03-04T10:00:00+00:00", "0.123456789012", "took 3 days by road")),
    ],
)
def test_personal_shapes(text, kinds):
    assert [kind for kind, _ in personal_shapes(text)] == kinds
