import io
import re
from pathlib import Path

import openpyxl
import pytest

import evalkit as ek
from evalkit.form.criteria_fields import VOLUME
from evalkit.ui.fields import read_input
from evalkit.workload.editing import update_workload_file
from tests.support.form import FILE, WRITTEN, FormUser, saved
from tests.support.lab import wait_until
from tests.support.provider import Fault

pytestmark = pytest.mark.slow

PASTE = "Or paste cells from a spreadsheet"
PRICED = {"price": [1000, 1000], "max_tokens": 10}


def test_prompts_are_duplicated_renamed_hidden_and_deleted(form):
    form.type("System prompt", "Be brief.")
    form.press("Duplicate")
    form.type("Prompt", "Team? {{ input }}")
    form.type("System prompt", "")
    assert "Team? I was charged" in form.text and "Be brief" not in form.text
    form.press("Prompt 1")
    form.type("Prompt's name", " first  try ")
    first = {"system": "Be brief.", "prompt": "Which team? {{ input }}"}
    assert list(saved().prompts.items()) == [("first try", first), ("Prompt 2", "Team? {{ input }}")]
    assert "openai/gpt-4o-mini 40 about" in form.text

    form.type("Prompt's name", "Prompt 2")
    assert "already a prompt called 'Prompt 2'" in form.text
    form.press("Hide")
    assert list(ek.setup(FILE).prompts) == ["Prompt 2"]
    form.press("Prompt 2")
    form.press("Delete")
    assert "One prompt must be left" in form.text
    form.press("first try (hidden)")
    form.press("Show")
    form.press("Delete")
    assert saved().prompts == {"Prompt 2": "Team? {{ input }}"}


def test_a_prompt_can_drop_the_system_prompt_that_the_others_share(form):
    update_workload_file(FILE, {"system": "Shared.", "prompts": {"a": "A {{ input }}", "b": "B {{ input }}"}})
    form.press("Reload")
    form.type("System prompt", "")
    assert [each.system for each in form.setup._session.workload().prompts] == [None, "Shared."]


def test_every_edit_is_undone_to_the_byte_and_redone(form):
    edits = [
        lambda: form.press("Duplicate"),
        lambda: [form.type("Objective", "Route"[:end]) for end in range(1, 6)],
        lambda: form.press("Remove", 1),
        lambda: form.choose("Grader", "Number"),
        lambda: form.type(PASTE, "input\texpected\na\t1\n"),
    ]
    versions = [FILE.read_bytes()]
    for edit in edits:
        edit()
        versions.append(FILE.read_bytes())
    for version in reversed(versions[:-1]):
        form.press("Undo")
        assert FILE.read_bytes() == version
    assert form.find("Undo").disabled and form.find("Model").value == "gpt-4o-mini"
    for version in versions[1:]:
        form.press("Redo")
        assert FILE.read_bytes() == version


def test_undo_keeps_an_edit_made_elsewhere(form):
    form.type("Objective", "Mine.")
    form.type("Name", "mine")
    update_workload_file(FILE, {"name": "theirs"})
    form.press("Undo")
    assert "was changed in tickets.yaml meanwhile" in form.text
    form.press("Undo")
    assert (saved().name, saved().objective) == ("theirs", None)


def test_changing_a_choice_and_changing_it_back_loses_nothing(form):
    form.choose("Grader", "Judge")
    form.press("answers the question")
    form.press("Add a criterion")
    before = saved()
    for label, other, back, nth in [
        ("Grader", "Exact", "Judge", 0),
        ("Provider", "Mistral", "OpenAI", 1),
        ("What must hold", "Replies are quick", "Enough", 0),
    ]:
        form.choose(label, other, nth)
        assert saved() != before
        form.choose(label, back, nth)
        assert saved() == before


def test_a_judge_starts_on_a_model_that_has_a_key(form):
    Path(".env").write_text("ANTHROPIC_API_KEY=sk-planted-0123456789\n", encoding="utf-8")
    form.choose("Grader", "Judge")
    assert saved().graders[0]["judge"]["model"]["name"].startswith("anthropic/")


@pytest.mark.parametrize(
    ("text", "inputs"),
    [
        ("Where is my parcel?\tshipping\nI was charged twice\tbilling\nHi\tother\n", 3),
        ("Hello\tgreeting\nBye\tfarewell\nThanks\tgratitude", 3),
        ("1\tWhat is 2 + 2, roughly\t4\n2\tAnd 3 + 3\t6\n", 2),
        ("Hello, world\nOne, two, three\nBye\n", 3),
        ("Question\tAnswer\nHi\tgreeting\n", 1),
    ],
)
def test_pasted_rows_without_headers_are_all_cases(form, text, inputs):
    form.choose("Grader", "Refusal")
    form.type(PASTE, text)
    cases = ek.load_cases(saved().cases)
    assert len(cases) == inputs
    assert all(
        f"{case.input}\t{case.expected}" in text if "\t" in text else f"{case.input}\n" in text for case in cases
    )


def test_the_guess_about_the_first_row_is_reversed_in_one_click(form):
    form.type(PASTE, "Said\tKind\nHello\tgreeting\n")
    assert "The first row was taken for a case" in form.text
    form.press("It holds the headers")
    form.choose("Column with the input", "Said")
    assert [case.input for case in form.setup.workload.cases] == ["Hello"]


def workbook(answer):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active.title = "Jan"
    book.create_sheet("Feb")
    for sheet in book:
        for row in [("Wrote", "Team", "Lang"), *((f"{sheet.title} {n}", answer, "ab"[n % 2]) for n in range(10))]:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def test_a_corrected_upload_keeps_the_sheet_the_columns_and_the_sample(form):
    form.upload("export.xlsx", workbook("old"))
    assert "Choose which sheet" in form.text and "sheet=" not in form.text
    form.choose("Sheet", "Feb")
    form.choose("Column with the input", "Wrote")
    form.choose("Column with the expected answer", "Team")
    form.choose("Keeping the mix of", "Lang")
    form.type("Use a random sample of", "4")
    form.upload("export.xlsx", workbook("new"))
    cases = ek.setup(FILE).workload.cases
    assert sorted((case.input[:3], case.expected, case.get("Lang")) for case in cases) == [
        ("Feb", "new", lang) for lang in "aabb"
    ]
    reopened = FormUser(FILE)
    assert (reopened.find("Use a random sample of").value, reopened.find("Keeping the mix of").value) == ("4", "Lang")
    form.type("Cases", "tickets.csv")
    assert saved().cases == {"source": "tickets.csv", "sample": 4}


def test_mistakes_are_told_without_python(form, provider):
    provider.script = lambda call: Fault(401)
    form.type("Server address", f"{provider.url}/v1")
    form.try_one_case()
    told = [re.sub("<details.*?</details>", "", form.html, flags=re.DOTALL)]
    assert "may need to fill in “Key" in form.text
    form.press("Add a criterion")
    for label, typed in [
        ("At least this % pass", ""),
        ("At least this % pass", "120"),
        ("Longest reply, in tokens", "-1"),
        ("Longest reply, in tokens", ""),
        ("Key's variable name", "my key"),
    ]:
        form.type(label, typed)
        told.append(form.html)
    assert "must be a name of letters" in form.text and "must be a number from 0 to 100" in form.text
    assert not re.search(r"min_pass_rate|max_tokens|api_key_env|ek\.|None", "".join(told))


def test_a_renamed_project_is_followed_and_not_made_again(repository):
    Path("old").mkdir()
    Path("old/tickets.yaml").write_text(WRITTEN, encoding="utf-8")
    form = FormUser("old/tickets.yaml")
    form.type("Objective", "First.")
    Path("old").rename("new")
    form.type(PASTE, "input\texpected\na\tb\n")
    assert (Path("old").exists(), len(ek.setup("new/tickets.yaml").workload.cases)) == (False, 1)
    for path in Path("new").iterdir():
        path.unlink()
    Path("new").rmdir()
    form.type(PASTE, "input\texpected\nc\td\n")
    form.type("Objective", "Second.")
    assert "was not saved" in form.text
    assert list(Path().iterdir()) == []


def test_a_judges_fault_is_laid_on_the_judge_and_its_reasons_stand_apart(form, provider):
    judge = {
        "model": provider.settings(name="openai/judge"),
        "rubric": {"polite": "It is polite.", "short": "It is short."},
    }
    update_workload_file(FILE, {"models": [provider.settings()], "graders": [{"judge": judge}]})
    form.trust()
    provider.script = lambda call: Fault(401) if call.body["model"] == "judge" else "billing"
    form.try_one_case()
    assert "Grading by openai/judge: the server refused" in form.text
    assert "not graded openai/test-model" in form.text
    provider.script = lambda call: '{"reason": "It is rude.", "verdict": "fail"}'
    form.try_one_case()
    assert re.search(r"<b>polite</b> It is rude\.</p>.*<b>short</b>", form.html, re.DOTALL)


@pytest.mark.slow
def test_a_hanging_trial_can_be_cancelled_and_tried_again(form, provider):
    provider.script = lambda call: Fault("hang") if call.number == 1 else "billing"
    form.type("Server address", f"{provider.url}/v1")
    form.press("Try one case")
    wait_until(lambda: provider.calls, "the call")
    form.press("Cancel")
    form.try_one_case()
    assert "✓ passed" in form.text


def test_run_shows_the_new_calls_first_and_never_pays_twice(form, provider):
    update_workload_file(FILE, {"models": [provider.settings(**PRICED)]})
    form.trust()
    form.run()
    form.press("Duplicate")
    form.type("Prompt", "Team? {{ input }}")
    form.press("Run")
    assert re.search(r"2 prompts on 1 model\. 20 new calls, likely to cost about \$.*20 stored replies", form.text)
    assert len(provider.calls) == 20
    form.press("Start")
    form.wait()
    assert "Finished: 40 of 40 replies, 20 new calls" in form.text
    form.type("Prompt's name", "short")
    form.run()
    assert (len(form.setup.run().runs), len(provider.calls)) == (2, 40)


def test_the_cap_is_kept_and_an_edit_withdraws_the_offer(form, provider):
    provider.script = lambda call: "billing"
    update_workload_file(FILE, {"models": [provider.settings(**PRICED)]})
    form.trust()
    form.press("Run")
    update_workload_file(FILE, {"attempts": 2})
    form.press("Start")
    assert "have changed meanwhile" in form.text and provider.calls == []
    form.press("Run")
    form.type("Spend at most, in $", "lots")
    form.press("Start")
    assert "must be an amount" in form.text
    form.type("Spend at most, in $", "$0.20")
    form.press("Start")
    form.wait()
    assert "The cap was reached" in form.text
    assert 0 < form.setup._session.runs.latest.progress.spent_usd <= 0.2


@pytest.mark.slow
def test_a_run_goes_on_in_the_background_until_stop(form, provider):
    provider.script = lambda call: "billing" if call.number <= 5 else Fault("hang")
    update_workload_file(FILE, {"models": [provider.settings()]})
    form.trust()
    form.press("Run")
    form.press("Start")
    wait_until(lambda: "5 of 20 replies" in form.text, "progress")
    form.type("Objective", "The form can be used meanwhile.")
    form.press("Stop")
    form.wait()
    assert "Stopped: 5 of 20 replies" in form.text
    form.press("Run")
    assert "15 new calls" in form.text


def test_faults_in_the_cases_are_pointed_out_and_bad_rows_left_out_on_request(form):
    form.upload("log.csv", b"input,expected\nSame,a\nSame,b\nOne,too,many\nOther,a\n")
    assert "row 4" in form.text and "skip_bad_rows" not in form.text
    form.press("Leave out 1 row")
    assert len(form.setup.workload.cases) == 3
    form.upload("twice.csv", b"input,expected\nSame,a\nSame,b\n")
    form.type("Leave out the rows that can't be read", False)
    assert "(rows 2 and 3)" in form.text


def test_an_uploaded_log_is_recognised(form, repository):
    form.upload("traces.json", (repository / "tests/cases/files/logs/openinference.json").read_bytes())
    assert form.setup.workload.cases[0].get("last reply") == "It shipped on Monday."
    assert "Read as OpenTelemetry traces" in form.text


@pytest.mark.parametrize(
    ("content", "button"),
    [
        (b"id,input,expected\n1,First,a\n1,Second,b\n2,Third,a\n", "Make ids from the inputs"),
        (b"input,expected,choices\nFirst,a,x or y\nSecond,b,x or y\nThird,a,x or y\n", "Keep the options as text"),
    ],
)
def test_a_fault_that_an_option_gets_round_has_a_button_and_no_python(form, content, button):
    form.upload("export.csv", content)
    assert "export.csv, row" in form.text and "columns=" not in form.text
    form.press(button)
    form.type("Use a random sample of", "3")
    assert len(form.setup.workload.cases) == 3


@pytest.mark.parametrize("typed", ["40000", "40,000", "40.000", "40 000", "40\u202f000", "40'000"])
def test_a_monthly_volume_is_read_however_its_thousands_are_marked(typed):
    assert read_input(VOLUME, typed) == 40_000
