"""From failures to a regression set, and from tags to a rubric."""

import json
from pathlib import Path

import openpyxl
import pytest

import evalkit as ek
from evalkit.review.tags import rubric_draft
from tests.support.reviewing import TICKETS, Panel, run_of, write_csv

CHAT = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "Mail me at ana@example.com"},
    {"role": "assistant", "content": "No."},
]


@pytest.mark.parametrize("name", ["kept.csv", "kept.xlsx", "kept.jsonl", "kept.yaml"])
def test_the_selection_is_added_once_with_its_tags_and_source_and_no_old_reply(name, capsys):
    write_csv("t.csv", [case | {"new bot": "billing"} for case in TICKETS])
    ek.run(ek.Workload("new", cases="t.csv", graders=["label"]), ek.Recorded("new bot"))
    review = run_of("t.csv").review()
    review.mark("t2", False, tags=["language"])
    review.select(tag="language").add_to(name)
    review.mark("t2", False, tags=["language", "vague"])
    content = review.select(outcome="fail").add_to(name).read_bytes()
    assert "Added 2 cases to" in capsys.readouterr().err

    kept = ek.load_cases(name)
    assert [(case.id, case.expected) for case in kept] == [("t2", "shipping"), ("t3", "billing"), ("t5", "shipping")]
    assert kept[0].fields == {"language": "de", "tags": ["language", "vague"], "source": "t.csv, case t2"}
    assert review.add_to(name).read_bytes() == content


def test_a_file_of_her_own_keeps_its_headers_rows_and_formulas():
    book = openpyxl.Workbook()
    for row in (["Question", "Answer"], ["  wo ist MEIN Paket?", None], ["Hello", "other"]):
        book.active.append(row)
    book.create_sheet("Sums")["A1"] = "=COUNTA(Sheet!A:A)"
    book.save("mine.xlsx")

    run_of().review().select(where={"language": "de"}).add_to("mine.xlsx")

    book = openpyxl.load_workbook("mine.xlsx")
    assert list(book.active.values) == [
        ("Question", "Answer", "language", "source"),
        ("  wo ist MEIN Paket?", "shipping", None, None),
        ("Hello", "other", None, None),
        ("Falsche Rechnung.", "billing", "de", "tickets, case t3"),
    ]
    assert book["Sums"]["A1"].value == "=COUNTA(Sheet!A:A)"


def test_another_case_under_the_same_id_is_not_overwritten():
    write_csv("kept.csv", [{"id": "t2", "input": "Something else.", "expected": "other"}])
    run_of().review().select(search="Paket").add_to("kept.csv")
    assert [case.input for case in ek.load_cases("kept.csv")] == ["Something else.", "Wo ist mein Paket?"]


@pytest.mark.parametrize("columns", [{}, {"expected": "last reply"}])
def test_a_logged_chat_is_kept_without_its_reply_and_with_a_warning(columns):
    Path("log.jsonl").write_text(json.dumps({"messages": CHAT}), encoding="utf-8")
    workload = ek.Workload("log", cases=ek.load_cases("log.jsonl", columns=columns), graders=[])
    panel = Panel(ek.run(workload, ek.App(lambda case: "Never.")).review())
    assert (panel.screen()["editors"]["keep"], panel.screen()["keep_in"]) == ("", "regressions.jsonl")

    assert "personal data (email address)" in panel.press("keep", ["", ""]).html("actions")
    [case] = ek.load_cases("regressions.jsonl")
    assert (case.input, case.expected, list(case.fields)) == (CHAT[:2], None, ["source"])

    panel.press("keep", ["Of course.", ""])
    assert [case.expected for case in ek.load_cases("regressions.jsonl")] == ["Of course."]
    panel.press("undo").press("undo")
    assert not Path("regressions.jsonl").exists()


def test_what_cannot_be_kept_is_explained():
    review = run_of().review()
    Path("notes.csv").write_text("rent,1\n", encoding="utf-8")
    for keeping, advice in [
        (lambda: review.add_to("kept.pdf"), "End the name in"),
        (lambda: review.add_to("notes.csv"), r"notes\.csv"),
        (lambda: review.blind().add_to("kept.csv"), "blind review"),
        (lambda: review.select(search="zzz").add_to("kept.csv"), "No case is selected"),
    ]:
        with pytest.raises(ek.EvalkitError, match=advice):
            keeping()
    assert [path.name for path in Path().glob("*.*")] == ["notes.csv"]


def test_a_tag_is_renamed_for_everyone_and_merged_into_another():
    run = run_of()
    run.mark("t2", False, tags=["rude", "impolite"], by="Ana")
    run.mark("t3", False, tags=["impolite", "long"], by="Ben")
    panel = Panel(run.review(by="Ana")).press("with_tag", "impolite")

    def tags():
        return run.review().select(outcome="fail").selection["review_tags"].tolist()

    assert "merged into “rude”, on 2 replies" in panel.press("rename_tag", ["RUDE", "impolite"]).html("actions")
    assert (tags(), panel.listed) == ([["rude"], ["rude", "long"], []], ["t2", "t3"])
    last = json.loads(Path("runs/reviews.jsonl").read_bytes().splitlines()[-1])
    assert (last["by"], last["renamed_by"]) == ("Ben", "Ana")
    assert not panel.do("rename_tag", ["a, b", "rude"])
    panel.press("undo")
    assert tags() == [["rude", "impolite"], ["impolite", "long"], []]


def test_a_tag_with_its_notes_starts_a_rubric_that_a_judge_takes(provider):
    run = run_of()
    run.mark("t2", False, tags=["guessed"], note="It ignored {{ language }}.", by="Ana")
    run.mark("t2", False, note="Something else.", by="Ben")
    run.mark("t3", False, tags=["vague"], note="No label.", by="Ana")
    panel = Panel(run.review()).press("tab", "tags").press("rubric", "guessed")
    draft = rubric_draft("guessed", panel.desk.ledger.reviewed())
    assert draft in panel.html("find")

    provider.script = lambda _: "Verdict: pass"
    run.regrade(ek.graders.Judge(provider.model(), draft))
    asked = provider.calls[0].prompt
    assert [text in asked for text in ("guessed", "ignored { { language } }", "Something else", "No label")] == [
        True,
        True,
        False,
        False,
    ]


@pytest.mark.local_model
def test_more_like_this_lists_the_nearest_cases_first():
    inputs = ["Where is my parcel?", "I was charged twice.", "I forgot my password.", "My delivery has not arrived."]
    cases = [{"id": f"c{at}", "input": text, "expected": "a", "bot": "ba"[at > 0]} for at, text in enumerate(inputs)]
    panel = Panel(run_of(cases, ["exact"]).review()).press("like")
    assert (panel.listed[:2], panel.slot) == (["c0", "c3"], ("c0", 1))
    assert panel.press("filter", {"like": None}).listed == ["c0", "c1", "c2", "c3"]


def test_the_whole_list_is_kept_from_the_panel_and_one_undo_takes_it_back():
    panel = Panel(run_of().review())
    assert "Keep all 3" in panel.html("filters")
    panel.press("keep_listed", ["", "kept.csv"])
    kept = [(case.id, case.expected) for case in ek.load_cases("kept.csv")]
    assert kept == [("t2", "shipping"), ("t3", "billing"), ("t5", "shipping")]
    panel.press("keep_listed", ["other", "kept.csv"])
    assert [case.expected for case in ek.load_cases("kept.csv")] == ["other"] * 3
    panel.press("undo")
    assert [(case.id, case.expected) for case in ek.load_cases("kept.csv")] == kept


def test_what_a_kept_conversation_brings_along_is_not_taken_for_its_answer():
    Path("chats.jsonl").write_text(json.dumps({"messages": CHAT, "metadata": {"channel": "app"}}), encoding="utf-8")
    run = ek.run(ek.Workload("chats", cases="chats.jsonl"), ek.Recorded("last reply"))
    kept = ek.load_cases(run.review().select(outcome="all").add_to("kept.jsonl"))
    assert {"metadata", "source"} <= kept[0].fields.keys()
    assert "If the answers are in" not in repr(kept) + repr(kept.check())
