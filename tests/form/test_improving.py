import re

import pytest

import evalkit as ek
from evalkit.api.grid import session_of
from evalkit.cli.starter import start_workbook
from evalkit.grid.controls import GridControls
from evalkit.workload.editing import update_workload_file
from tests.support.form import FILE, saved
from tests.support.provider import Fault

pytestmark = pytest.mark.slow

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
    served.press("Hold out 5 cases")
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
    offers(grid)["Hold out new cases"]()
    served.type("New cases to hold out", "Refund my fee, please\tbilling\nMy parcel is lost\tshipping\n")
    served.press("Hold these out")
    assert "2 of them are held out" in served.text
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


def test_a_revision_shows_its_cost_before_it_is_sent(served, provider):
    update_workload_file(FILE, {"models": [provider.settings(price=[1000, 2000])]})
    served.press("Reload")
    served.press("Suggest a revision")
    served.type("Your notes", "Name the teams.")
    tokens, dollars = re.search(r"of about (\d+) tokens. That costs about \$([\d.]+), plus", served.text).groups()
    assert float(dollars) == pytest.approx(int(tokens) / 1000, abs=0.006)
    assert provider.calls == []


def test_a_revision_starts_from_a_model_that_has_failures(served, provider):
    cases = served.setup.workload.cases
    right = {f"Which team? {case.input}": case.expected for case in cases}
    provider.script = lambda call: right[call.prompt] if call.body["model"] == "best" else "billing"
    update_workload_file(FILE, {"models": [provider.settings(name="openai/best"), provider.settings(max_tokens=20)]})
    served.press("Reload")
    served.setup.run()
    served.press("Suggest a revision")
    assert served.find("Failures of").label == "openai/test-model" and "with 8 failures" in served.text


def test_no_winner_is_confirmed_while_a_refused_key_keeps_a_model_out(served, provider):
    provider.script = lambda call: Fault(401) if "wrong" in call.key else "billing"
    models = [provider.settings(), provider.settings(name="openai/locked", api_key_env="LOCKED_KEY")]
    update_workload_file(FILE, {"models": models, "prompts": {"a": "{{ input }}", "b": "Team? {{ input }}"}})
    served.trust()
    served.press("Hold out 5 cases")
    grid = served.setup.results()

    def paste(key):
        next(box for box in served.widgets() if getattr(box, "variable", "") == "LOCKED_KEY").take(key)

    paste("sk-wrong-0123456789")
    served.run()
    assert "refused the key" in served.text and offers(grid) == {}
    assert "can be confirmed once" in session_of(grid).desk.lineup.message
    paste("sk-right-0123456789")
    assert "refused the key" not in served.text
    served.run()
    assert list(offers(grid)) == ["Confirm on the held-out cases"]


def test_results_say_how_to_get_replies_that_are_easier_to_read(served, provider):
    right = {f"Which team? {case.input}": case.expected for case in served.setup.workload.cases}
    provider.script = lambda call: f"It is hard to say, though it may perhaps be {right[call.prompt]}."
    grid = served.setup.results()
    served.run()
    assert "how to answer" in session_of(grid).desk.lineup.message


def test_new_held_out_cases_never_take_an_id_that_is_in_use(form):
    for question in ("Refund my fee", "Refund my tax", "Refund my tip"):
        form.type("New cases to hold out", f"id\tinput\texpected\n1\t{question}\tbilling\n")
        form.press("Hold these out")
    assert "3 of them are held out" in form.text


def test_undoing_a_correction_reaches_judged_results(served, provider):
    provider.script = lambda call: "Verdict: pass" if call.body["model"] == "judge" else "billing"
    judge = {"judge": {"model": provider.settings(name="openai/judge"), "rubric": "It says {{ expected }}."}}
    update_workload_file(FILE, {"graders": [judge]})
    served.press("Reload")
    session = session_of(served.setup.results())
    served.run()
    controls, before = GridControls(session), session.desk.board.cases[0].expected
    for command, expected in [(("open", [0, 0]), before), (("expected", "other"), "other"), (("undo",), before)]:
        assert controls.do(*command), controls.problem
        controls.run_errands()
        controls.do("look")  # As the widget does after them.
        assert session.desk.board.cases[0].expected == expected
