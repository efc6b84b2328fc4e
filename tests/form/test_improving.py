import pytest

import evalkit as ek
from evalkit.api.grid import session_of
from evalkit.cli.starter import start_workbook
from evalkit.workload.editing import update_workload_file
from tests.support.form import FILE, saved

REVISION = "<why>It names the teams.</why><system></system><prompt>Which of our four teams? {{ input }}</prompt>"


@pytest.fixture
def served(form, provider):
    provider.script = lambda call: REVISION if "Revise the prompt" in call.prompt else "billing"
    update_workload_file(FILE, {"models": [provider.settings(max_tokens=20)]})
    form.trust()
    return form


def verdict(grid):
    session_of(grid).advise()
    return session_of(grid).advice.output["text/plain"]


def offers(grid):
    session_of(grid).advise()
    return {offer.label.partition(" (")[0]: offer.action for offer in session_of(grid).offers}


def test_a_revision_is_shown_before_it_is_sent_and_kept_as_a_new_prompt(served, provider):
    served.press("Set 5 cases aside")
    served.run()
    served.press("Suggest a revision")
    served.type("Your notes", "It says billing too often.")
    shown, made = served.text, len(provider.calls)
    served.press("Send")
    served.panel.prompts.reviser.asking.join()
    [call] = provider.calls[made:]
    assert " ".join(call.prompt.split()) in shown and "too often" in call.prompt
    assert "max_tokens" not in call.body
    assert not any(case.input in call.prompt for case in served.setup.workload.cases if case.get("holdout"))
    assert "<ins>" in served.html
    served.press("Keep as a new prompt")
    assert saved().prompts == {"Prompt 1": "Which team? {{ input }}", "Revised": "Which of our four teams? {{ input }}"}
    assert served.find("Prompt").value.startswith("Which of our four")


def test_results_spend_nothing_say_what_to_press_and_follow_the_run(served, provider):
    grid = served.setup.results()
    assert "Press Run" in repr(grid) and provider.calls == []
    served.run()
    assert "5 of 20" in verdict(grid)
    assert verdict(ek.setup(FILE).results()) == verdict(grid)
    assert len(provider.calls) == 20


def test_a_form_without_a_results_cell_gives_the_scores_itself(served):
    served.run()
    assert "5 of 20 passed (25%), likely range" in served.text


def test_new_cases_are_set_aside_and_confirm_the_winner(served, provider):
    grid = served.setup.results()
    served.press("Duplicate")
    served.type("Prompt", "Team? {{ input }}")
    served.run()
    offers(grid)["Set new cases aside"]()
    served.type("New cases to hold out", "Refund my fee, please\tbilling\nMy parcel is lost\tshipping\n")
    served.press("Set these aside")
    assert "2 of them are set aside" in served.text
    assert len(provider.calls) == 40
    offers(grid)["Confirm on the held-out cases"]()
    served.wait()
    assert len(provider.calls) == 42
    assert offers(grid) == {}
    assert "passed 1 of 2" in verdict(grid)


def test_a_new_tasks_results_do_not_fetch_the_built_in_model(tmp_path):
    notebook = tmp_path / start_workbook("refunds", tmp_path)
    assert "Press Run" in repr(ek.setup(notebook.with_suffix(".yaml")).results())
    assert not notebook.with_name("runs").exists()
