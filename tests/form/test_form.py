import json
import subprocess
import sys
from pathlib import Path

import pytest

import evalkit as ek
from evalkit.graders.registry import catalogue
from evalkit.models.abilities import starting_settings
from evalkit.models.catalogue import model_names
from evalkit.workload.editing import update_workload_file
from tests.support.form import FILE, WRITTEN, FormUser, saved

pytestmark = pytest.mark.slow


def test_opening_the_form_changes_nothing_and_shows_the_messages(form):
    assert FILE.read_text(encoding="utf-8") == WRITTEN
    assert "Which team? I was charged twice" in form.text
    form.choose("What the model is sent for", "T04")
    assert "Which team? forgot my password" in form.text


def test_each_edit_is_what_a_restart_gives(form):
    form.type("Objective", "Route them.")
    form.type("System prompt", "You sort {{ channel }} tickets.\nBe brief.")
    form.press("language")
    form.press("how to answer")
    form.type("Temperature", "0.2")
    form.choose("Attempts per case", "3")
    form.press("Add a model")

    for setup in (form.setup, ek.setup(FILE)):
        workload = setup.workload
        assert (workload.objective, workload.system) == ("Route them.", "You sort {{ channel }} tickets.\nBe brief.")
        assert workload.prompt.endswith(
            "{{ language }}\n\nReply with exactly one of: account, billing, shipping or technical."
        )
        assert setup.models == [
            ek.Model("openai/gpt-4o-mini", top_k=5, temperature=0.2),
            ek.Model("local", temperature=0),
        ]
        assert setup.attempts == 3
    assert "# Ours." in FILE.read_text(encoding="utf-8")
    assert "# cheap" in FILE.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("label", "typed", "advice", "part"),
    [
        ("Prompt", "{{ inptu }}", "Did you mean 'input'?", "workload"),
        ("Temperature", "warm", "must be a number from 0 to 2, not 'warm'", "models"),
        ("Temperature", "nan", "must be a number from 0 to 2", "models"),
        ("Model", "", "A model needs a name", "models"),
        ("Cases", "ticket.csv", "Did you mean 'tickets.csv'?", "workload"),
        ("Cases", "", "no cases", "workload"),
    ],
)
def test_a_mistake_shows_in_the_form_and_stops_a_run_until_it_is_mended(form, label, typed, advice, part):
    before = form.find(label).value
    form.type(label, typed)
    assert advice in form.text
    form.try_one_case()
    assert "Nothing was sent" in form.text
    with pytest.raises(ek.EvalkitError, match=advice):
        getattr(form.setup, part)

    form.type(label, before)
    assert "ek-problem" not in form.html
    assert getattr(form.setup, part)


def test_an_edit_made_elsewhere_is_not_overwritten(form):
    update_workload_file(FILE, {"prompt": "Theirs: {{ input }}"})
    form.type("Prompt", "Mine: {{ input }}")
    assert saved().prompt == form.find("Prompt").value == "Theirs: {{ input }}"
    assert "was not saved" in form.text

    update_workload_file(FILE, {"system": "Theirs too."})
    form.type("Objective", "Mine.")
    assert (saved().system, saved().objective) == ("Theirs too.", "Mine.")
    assert form.find("System prompt").value == "Theirs too."

    update_workload_file(FILE, {"attempts": 4})
    assert form.setup.attempts == form.find("Attempts per case").value == 4


def test_a_broken_file_is_explained_and_left_alone(form):
    FILE.write_text("name: [", encoding="utf-8")
    form.type("Objective", "Mine.")
    assert "tickets.yaml, line 1" in form.text
    assert "tickets.yaml, line 1" in FormUser(FILE).text
    assert FILE.read_text(encoding="utf-8") == "name: ["

    FILE.write_text(WRITTEN, encoding="utf-8")
    form.press("Reload")
    assert "ek-problem" not in form.html


@pytest.mark.parametrize(
    "changes",
    [
        {"cases": {"sheet": "March"}},
        {"cases": {"source": 5}},
        {"cases": {"source": "tickets.csv", "columns": "input", "sheet": [1], "encoding": 7}},
        {"cases": {"source": "tickets.csv", "encoding": "klingon"}},
        {"cases": {"source": "tickets.csv", "sample": "ten"}},
        {"cases": "."},
        {"graders": [{}, "lable", {"number": 5}, {"label": None, "exact": None}]},
        {"graders": [{"judge": {"model": [1], "rubric": {"a": None}}}, {"judge": {"rubric": [1, 2]}}]},
        {"models": [{}, {"name": 5, "price": "low"}, {"recorded": ["a"]}, {"app": "mine"}, "a/b/"]},
        {"models": [{"name": "openai/x", "api_base": "http://[", "api_key_env": 4, "price": [1]}]},
        {"criteria": [{}, {"min_pass": 1}, {"must_pass": 3, "where": "x"}, {"max_failure_cost": 1, "column": [1]}]},
        {"examples": "missing.csv"},
        {"examples": [{}, {"input": [1]}]},
        {"tools": [{"nme": "x"}]},
    ],
    ids=str,
)
def test_a_file_written_wrongly_by_hand_opens_with_advice(form, changes):
    update_workload_file(FILE, changes)
    before = FILE.read_bytes()
    reopened = FormUser(FILE)
    assert "ek-problem" in reopened.html
    assert "To fix:" in repr(reopened.setup)
    assert FILE.read_bytes() == before


def test_a_failed_save_is_shown_and_undone(form, monkeypatch):
    monkeypatch.setattr("os.access", lambda *_: False)  # File modes would not stop root.
    form.type("Prompt", "Mine: {{ input }}")
    assert "read-only or open in another program" in form.text
    assert form.find("Prompt").value == form.setup.workload.prompt == "Which team? {{ input }}"


def test_pasted_cells_with_unfamiliar_headers_become_the_cases():
    form = FormUser("new/refunds.yaml")
    assert "There are no cases yet" in form.text
    form.type("Or paste cells from a spreadsheet", 'Wrote\tOwed\n"Zoë, 2\nlines"\t0042\n<b>$1 to $2</b>\t7\n')
    assert "Choose which column" in form.text
    with pytest.raises(ek.EvalkitError, match="Under Task, choose the column"):
        _ = form.setup.workload
    form.choose("Column with the input", "Wrote")
    assert "Task Choose which column holds the expected answer" in form.text
    assert "columns=" not in form.text
    form.choose("Column with the expected answer", "Owed")

    cases = ek.setup("new/refunds.yaml").workload.cases
    assert [(case.input, case.expected) for case in cases] == [("Zoë, 2\nlines", "0042"), ("<b>$1 to $2</b>", "7")]
    assert "&lt;b&gt;$1 to $2" in form.html
    assert "<b>" not in form.html
    assert "with the columns input and expected" in form.text
    assert form.find("What the model is sent for").label == "Zoë, 2 lines"


def test_a_prompt_that_names_few_of_the_answers_is_pointed_out(form):
    assert "does not mention the answers 'account', 'billing', 'shipping' and 'technical'" in form.text
    form.press("how to answer")
    assert "does not mention" not in form.text


def test_an_own_server_needs_its_address_before_a_case_is_tried(form):
    form.choose("Provider", "Your own server")
    assert "type or choose one under Model" in form.text
    form.type("Model", "ours")
    assert "Fill in Server address" in form.text
    form.type("Server address", "http://127.0.0.1:9/v1")
    assert "ek-problem" not in form.html


def test_an_upload_replaces_no_file(form):
    ours = Path("tickets.csv").read_bytes()
    form.upload("tickets.csv", "question;answer\nWer ist Zoë?;niemand\n".encode("cp1252"))
    assert Path("tickets.csv").read_bytes() == ours
    assert saved().cases == form.find("Cases").value == "tickets-2.csv"
    assert form.setup.workload.cases[0].input == "Wer ist Zoë?"


def test_cases_written_in_the_file_are_kept_when_others_are_chosen(form):
    rows = [{"input": "2 + 2?", "expected": "4"}]
    update_workload_file(FILE, {"cases": rows})
    form.press("Reload")
    assert "Which team? 2 + 2?" in form.text
    form.type("Cases", "tickets.csv")
    assert json.loads(Path("tickets-earlier-cases.json").read_bytes()) == rows


def test_held_out_cases_are_neither_shown_nor_counted(form):
    update_workload_file(FILE, {"cases": {"source": "tickets.csv", "hold_out": 15}})
    form.press("Reload")
    held_out = [case for case in form.setup.workload.cases if case.fields["holdout"]]
    shown = form.text + str(form.find("What the model is sent for").options) + form.setup._html()
    assert len(held_out) == 15
    assert not any(case.input[:25] in shown for case in held_out)
    assert "openai/gpt-4o-mini 5 about" in form.text


def test_examples_ask_for_the_columns_that_the_prompt_reads(form):
    form.press("language")
    form.press("Add an example")
    form.type("Input", "Wo ist mein Paket?")
    form.type("language", "German", nth=1)
    form.type("Answer to show", "shipping")
    assert "Which team? Wo ist mein Paket? German assistant shipping" in form.text
    form.press("Remove")
    assert saved().examples == []


@pytest.mark.parametrize("entry", catalogue(), ids=lambda entry: entry.name)
def test_every_grader_can_be_chosen_with_all_its_options(form, entry):
    form.find("Grader").value = entry.name
    [grader] = saved().graders
    assert entry.name in grader
    assert all(option.help.replace("`", "") in form.text for option in entry.options if not option.required)


def test_options_are_saved_with_their_types(form):
    form.choose("Grader", "Fields")
    form.type("Types", '{"due": "date"}')
    form.choose("Day first", "Yes")
    form.press("Add a grader")
    form.choose("Grader", "Number", nth=1)
    form.type("Tolerance", "0.01")
    form.type("Percent as fraction", True)
    form.press("Add a grader")
    form.choose("Grader", "Contains", nth=2)
    form.type("Required", "sorry, truly\n 0042 \n")
    assert saved().graders == [
        {"fields": {"types": {"due": "date"}, "day_first": True}},
        {"number": {"tolerance": 0.01, "percent_as_fraction": True}},
        {"contains": {"required": ["sorry, truly", "0042"]}},
    ]
    assert "The number grader:" in form.text


def test_a_judge_gets_a_model_and_an_editable_rubric_and_is_in_the_estimate(form):
    form.choose("Grader", "Judge")
    assert "needs its rubric" in form.text and form.find("Provider").label == "Another provider"
    form.choose("Provider", "Anthropic")
    form.type("Model", "claude-haiku-5-5")
    form.press("answers the question")
    form.press("Add a check")
    form.type("Short name", "polite", nth=1)
    form.type("What passes", "It is courteous in {{ language }}.", nth=1)

    [judge] = form.setup.workload.graders
    assert judge.model == ek.Model("anthropic/claude-haiku-5-5", max_tokens=8192)
    assert judge.rubric == {
        "answers_the_question": ek.graders.RUBRICS["answers_the_question"],
        "polite": "It is courteous in {{ language }}.",
    }
    assert "anthropic/claude-haiku-5-5 as judge 40 about" in form.text
    assert FormUser(FILE).find("What passes", nth=1).value == "It is courteous in {{ language }}."


def test_criteria(form):
    form.press("Add a criterion")
    form.type("At least this % pass", "57")
    form.press("Add a criterion")
    form.choose("What must hold", "Few cases fail", nth=1)
    form.type("At most this many fail", "0")
    form.choose("Among", "risk is high", nth=1)
    assert form.setup.workload.criteria == [
        ek.Criterion(min_pass_rate=0.57),
        ek.Criterion(max_failures=0, where={"risk": "high"}),
    ]
    reopened = FormUser(FILE)
    assert (reopened.find("At least this % pass").value, reopened.find("Among", 1).label) == ("57", "risk is high")


def test_providers_are_marked_by_whether_their_key_is_set(form):
    Path(".env").write_text("GROQ_API_KEY=gsk-planted-0123456789\n", encoding="utf-8")
    form.press("Reload")
    labels = [label for label, _ in form.find("Provider").options]
    assert labels[1] == "Groq · key set ✓"
    assert "OpenAI · no key yet" in labels


def test_a_key_is_kept_in_no_widget_and_no_file(form):
    key = "sk-planted-0123456789"
    for label, typed in (("Key's variable name", key), ("Server address", f"http://127.0.0.1:9/v1?api_key={key}")):
        form.type(label, typed)
        assert "looked like a key" in form.text
        assert key not in str([widget.get_state() for widget in form.widgets()]) + FILE.read_text(encoding="utf-8")


def test_another_provider_inherits_no_address_key_or_price(form):
    form.type("Server address", "http://127.0.0.1:9/v1")
    form.type("Key's variable name", "GATEWAY_KEY")
    form.type("Temperature", "0")
    form.choose("Provider", "Mistral")
    assert saved().models == [starting_settings(model_names("mistral")[0])]


def test_the_estimate_asks_for_a_price_that_it_does_not_know(form):
    assert "plus replies" in form.text
    form.type("Model", "gpt-invented")
    assert "The price of openai/gpt-invented is not known" in form.text
    form.type("$ per million input tokens", "0")
    form.type("$ per million output tokens", "1000")
    form.type("Longest reply, in tokens", "50")
    form.choose("Attempts per case", "2")
    assert "up to 2,000 $0 to $2.00" in form.text


def test_a_tried_case_is_graded_and_never_paid_for_again(form, provider):
    provider.script = lambda call: "<i>billing</i>"
    update_workload_file(FILE, {"models": [provider.settings()], "criteria": [{"must_pass": ["T20"]}]})
    form.trust()
    form.try_one_case()
    assert "✓ passed" in form.text
    assert "&lt;i&gt;billing" in form.html
    form.try_one_case()
    assert "no new call" in form.text

    form.choose("What the model is sent for", "T02")
    assert "passed" not in form.text
    ek.run(form.setup.workload, form.setup.models[0])
    assert len(provider.calls) == 20
    assert len([folder for folder in Path("runs").iterdir() if (folder / "record.json").exists()]) == 1


def test_trying_a_case_without_a_key_says_what_to_do(form):
    form.type("Server address", "http://127.0.0.1:9/v1")
    form.type("Key's variable name", "UNSET_GATEWAY_KEY")
    form.try_one_case()
    assert "needs UNSET_GATEWAY_KEY" in form.text
    assert "asks you to paste the key" in form.text
    assert "gpt-4o-mini: openai" not in form.text
    assert not form.find("Try one case").disabled


def test_a_case_file_is_not_taken_for_a_workload_file(form):
    with pytest.raises(ek.EvalkitError, match=r"ends in \.yaml"):
        ek.setup("tickets.csv")


def test_a_script_loads_neither_widgets_nor_litellm(form):
    script = (
        "import sys, evalkit as ek; print(ek.setup('tickets.yaml')); print({'ipywidgets', 'litellm'} & {*sys.modules})"
    )
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "20 cases from tickets.csv" in printed
    assert printed.endswith("set()\n")
