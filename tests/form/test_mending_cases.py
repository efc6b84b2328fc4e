"""What the form does about messy spreadsheets and logs, so that she need not leave it."""

import io
import json
from pathlib import Path

import openpyxl
import pytest

from evalkit.cli.starter import start_workbook
from tests.support.form import FormUser

pytestmark = pytest.mark.slow

ROWS = [
    ["Charged twice.", "Billing", "chat"],
    ["Where is it?", "Shipping", "mail"],
    ["Wrong fee.", "BILLING ", "chat"],
    ["Hello?", None, "chat"],
    ["charged  twice.", "billing", "mail"],
    ["Box is crushed.", "Shipping", "mail"],
    ["No invoice.", "Billing", "chat"],
]


@pytest.fixture
def new():
    start_workbook("task", Path())
    return FormUser("task/task.yaml")


def workbook(rows):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(saved)
    return saved.getvalue()


def pairs(form):
    return [(case.input, case.expected) for case in form.setup.workload.cases]


@pytest.fixture
def messy(new):
    new.upload("export.xlsx", workbook([["March export"], [], ["Message", "Routed to", "Channel"], *ROWS]))
    new.choose("Column with the expected answer", "Routed to")
    return new


def test_one_click_tidies_a_copy_and_undo_goes_back_to_her_file(messy):
    hers = Path("task/export.xlsx").read_bytes()
    assert "1 case has no expected answer (row 7). Under Task" in messy.text
    assert "leaves out 1 case with no answer and 1 duplicate, and gives 1 answer the usual spelling" in messy.text
    messy.press("Tidy a copy")
    assert [answer for _, answer in pairs(messy)] == ["Billing", "Shipping", "Billing", "Shipping", "Billing"]
    assert "no expected answer" not in messy.text
    assert not messy.shows("Tidy a copy")
    assert Path("task/export.xlsx").read_bytes() == hers
    title, _, headers, *_ = openpyxl.load_workbook("task/export (tidied).xlsx").active.values
    assert (title[0], headers) == ("March export", ("Message", "Routed to", "Channel"))
    messy.press("Undo")
    assert "1 case has no expected answer" in messy.text


def test_cases_that_the_prompt_tells_apart_are_no_duplicates(messy):
    messy.type("Prompt", "{{ input }} by {{ Channel }}")
    assert "leaves out 1 case with no answer, and gives 2 answers" in messy.text


def test_tidying_leaves_conflicts_and_typos_for_her_to_judge(new):
    new.upload("a.csv", b"input,expected\na,billing\na,shipping\nb,billing\nc,biling\n")
    assert "two different answers" in new.text
    assert not new.shows("Tidy a copy")


def test_a_file_that_changed_since_the_offer_is_not_tidied_unseen(messy):
    rows = [["Message", "Routed to", "Channel"], *ROWS, ["More?", None, "chat"]]
    Path("task/export.xlsx").write_bytes(workbook(rows))
    messy.press("Tidy a copy")
    assert "nothing was tidied" in messy.text
    assert "leaves out 2 cases with no answer" in messy.text


def test_an_answer_is_filled_in_without_leaving_the_form(messy):
    messy.press("Edit the cases")
    [editor] = [widget for widget in messy.widgets() if hasattr(widget, "receive")]
    editor.receive({"action": "set_cell", "key": 3, "header": "Routed to", "text": "Shipping"})
    editor.receive({"action": "save"})
    assert "no expected answer" not in messy.text
    assert ("Hello?", "Shipping") in pairs(messy)
    assert editor in messy.widgets()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", b'"Hi,  where is it?",shipping\nCharged twice today,billing\nIt is rather late,shipping\n'),
        ("a.xlsx", workbook([["Hi,  where is it?", "shipping"], ["Charged twice.", "billing"], ["Late.", "shipping"]])),
    ],
    ids=["csv", "xlsx"],
)
def test_an_upload_without_headers_keeps_its_first_row(new, name, content):
    new.upload(name, content)
    assert (len(pairs(new)), pairs(new)[0]) == (3, ("Hi,  where is it?", "shipping"))
    assert "The first row was taken for a case." in new.text
    assert Path("task", name).read_bytes() == content


def test_a_first_row_that_could_be_either_is_asked_about(new):
    new.upload("a.csv", b"France,Paris\nPeru,Lima\n")
    assert "The first row was taken for the headers." in new.text
    new.press("It is a case")
    assert pairs(new) == [("France", "Paris"), ("Peru", "Lima")]


def test_a_question_as_a_header_is_still_a_header(new):
    new.upload("a.csv", b"Sent,What can we help you with today?\n2026-03-01,Charged twice\n2026-03-02,Late\n")
    assert "The first row was taken for the headers." in new.text


def log(count=8):
    def trace(number):
        asked = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": f"Question {number}?"}]
        call = {"type": "GENERATION", "model": "bot", "input": asked, "output": f"Reply {number}.", "totalCost": 0.1}
        return {"id": f"t{number}", "timestamp": "2026-03-02T09:27:55Z", "observations": [call]}

    return "\n".join(json.dumps(trace(number)) for number in range(count)).encode()


def test_a_log_is_one_click_from_a_judge_of_its_replies(new):
    new.upload("log.jsonl", log())
    assert "Question 2?" in new.text
    assert "ek." not in new.text
    assert not new.shows("Edit the cases")
    new.press("Grade the logged replies")
    settings = new.setup._session.settings()
    assert (settings.models, settings.prompt) == ([{"recorded": "last reply"}], "{{ input }}")
    assert [list(grader) for grader in settings.graders] == [["judge"]]
    assert "The reply to grade, from last reply Reply 0." in new.text
    assert not new.shows("Hold out 2 cases")


def test_her_own_prompt_and_models_outlast_that_click(form):
    form.upload("log.jsonl", log())
    form.press("Grade the logged replies")
    settings = form.setup._session.settings()
    assert settings.models == [{"recorded": "last reply"}, {"name": "openai/gpt-4o-mini", "top_k": 5}]
    assert settings.prompt == "Which team? {{ input }}"


@pytest.mark.parametrize(
    ("name", "content", "column"),
    [
        ("log.jsonl", log(), "last reply"),
        ("a.csv", b"input,expected,Bot reply,notes\na,b,b,A long note on it.\n", "Bot reply"),
        ("a.csv", b"input,expected,Heron,cost\na,b,It is b.,0.1\n", "Heron"),
    ],
    ids=["log", "by name", "by length"],
)
def test_recorded_replies_start_from_the_column_that_holds_them(new, name, content, column):
    new.upload(name, content)
    new.choose("Provider", "Replies that")
    assert new.find("Column with the replies").value == column


def test_a_system_prompt_is_said_to_replace_the_logged_one_before_any_run(new):
    new.upload("log.jsonl", log())
    assert "replaces the one" not in new.text
    new.type("System prompt", "Be kind.")
    assert "This system prompt replaces the one that each conversation opens with" in new.text


def test_the_contains_grader_needs_no_phrase_where_the_cases_have_answers(new):
    new.choose("Grader", "Contains")
    assert "needs one of its options" not in new.text
    assert new.setup._session.load().problems == []
