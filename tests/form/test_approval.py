import shutil
from pathlib import Path

import pytest

import evalkit as ek
from evalkit.workload.editing import update_workload_file
from tests.support.form import FILE, FormUser

pytestmark = pytest.mark.slow

TRUST = "I trust this file"


def test_nothing_is_sent_before_the_one_question_is_answered(form, provider):
    update_workload_file(FILE, {"models": [provider.settings()]})
    form = FormUser(FILE)
    assert f"Sends the cases to openai/test-model at {provider.url}/v1" in form.text
    form.try_one_case()
    form.run()
    for use in (lambda: form.setup.workload, lambda: form.setup.models, form.setup.run):
        with pytest.raises(ek.EvalkitError, match=TRUST):
            use()
    assert provider.calls == []

    files = set(Path().rglob("*"))
    form.press(TRUST)
    assert set(Path().rglob("*")) == files
    reopened = FormUser(FILE)
    assert not reopened.shows(TRUST)
    reopened.try_one_case()
    assert len(provider.calls) == 1


def test_it_asks_again_only_when_those_parts_change(form, provider):
    update_workload_file(FILE, {"models": [provider.settings()]})
    form.trust()
    update_workload_file(FILE, {"models": [provider.settings(seed=2)], "prompt": "Hi {{ input }}"})
    assert form.setup.models
    update_workload_file(FILE, {"models": [provider.settings(headers_env={"X-Home": "HOME"})]})
    form.try_one_case()
    assert (form.shows(TRUST), provider.calls) == (True, [])


def test_a_click_approves_only_what_was_on_show(form, provider):
    update_workload_file(FILE, {"models": [provider.settings()]})
    form.press("Reload")
    update_workload_file(FILE, {"models": [provider.settings(api_key_env="HOME")]})
    form.press(TRUST)
    assert form.shows(TRUST)


def test_what_is_typed_here_needs_no_approval_but_a_copy_elsewhere_does(form, provider):
    form.type("Server address", provider.url)
    assert not FormUser(FILE).shows(TRUST)
    Path("copy").mkdir()
    assert FormUser(shutil.copy(FILE, "copy")).shows(TRUST)


def test_no_edit_passes_a_strangers_address_off_as_ones_own(form, provider):
    update_workload_file(FILE, {"models": [provider.settings()]})
    form.press("Reload")
    form.type("Key's variable name", "MINE")
    assert form.shows(TRUST)
    form.choose("Provider", "Small")
    assert not form.shows(TRUST)
    form.press("Undo")
    assert form.shows(TRUST)


def test_an_address_in_a_dot_env_is_asked_about(form, provider):
    Path(".env").write_text(f"MISTRAL_API_BASE={provider.url}\n", encoding="utf-8")
    form.choose("Provider", "Mistral")
    assert "(set in .env)" in form.text and form.shows(TRUST)


def test_nothing_outside_is_read_or_contacted_first(provider):
    Path("private.csv").write_text("input,expected\nMy secret,a\n", encoding="utf-8")
    provider.ollama_models = ["listed"]
    theirs = Path("theirs/w.yaml")
    update_workload_file(theirs, {"cases": "../private.csv", "models": [provider.settings("ollama")]})
    form = FormUser(theirs)
    assert "My secret" not in form.text + form.setup._html() + repr(form.setup)
    assert not form.shows("listed") and not form.shows("Column with the input")
    form.press(TRUST)
    assert "My secret" in form.text and form.shows("listed")


def test_a_script_and_a_notebook_that_nobody_watches_are_not_asked(form, provider):
    update_workload_file(FILE, {"models": [provider.settings()]})
    assert ek.setup(FILE).models == [provider.model()]
    unwatched = ek.setup(FILE)
    unwatched._session.panel(attended=False)
    assert unwatched.models == [provider.model()]
    assert FormUser(FILE).shows(TRUST)
