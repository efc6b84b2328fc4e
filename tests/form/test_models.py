import json
from pathlib import Path

import pytest
from click.testing import CliRunner

import evalkit as ek
from evalkit.cli import main
from evalkit.form.notices import KeyBox
from evalkit.models.catalogue import retirement_notice
from evalkit.workload.editing import update_workload_file
from tests.support.form import FILE, saved
from tests.support.provider import Fault

pytestmark = pytest.mark.slow

KEY = "sk-planted-0123456789"


def use(form, **changes):
    update_workload_file(FILE, changes)
    form.trust() if "api_base" in json.dumps(changes) else form.press("Reload")


@pytest.mark.parametrize("brand", ["Anthropic", "OpenAI", "Gemini"])
def test_a_hosted_model_starts_in_service_with_its_own_settings(form, brand):
    use(form, models=[{"name": "local", "temperature": 0, "max_tokens": 24}])
    form.choose("Provider", brand)
    [model] = saved().models
    assert model == {"name": model["name"], "max_tokens": 8192}
    assert not any(retirement_notice(f"{brand.lower()}/{name}") for name in form.find("Model").options)
    assert "ek-problem" not in form.html


def test_only_the_settings_that_a_model_takes_are_shown(form):
    form.choose("Provider", "Anthropic")
    form.type("Model", "claude-haiku-5-5")
    assert [form.shows(label) for label in ("Temperature", "Seed", "Reasoning effort or tokens")] == [
        False,
        False,
        True,
    ]
    form.choose("Provider", "Small")
    assert [form.shows(label) for label in ("Temperature", "Server address", "Context, in tokens")] == [
        True,
        False,
        False,
    ]


def test_another_name_brings_its_own_defaults_but_keeps_what_was_set(form):
    use(form, models=[{"name": "openai/gpt-4o-mini", "temperature": 0, "max_tokens": 1024}])
    form.type("Model", "gpt-6-luna")
    assert saved().models == [{"name": "openai/gpt-6-luna", "max_tokens": 8192}]
    form.type("Model", "gpt-4o-mini")
    form.type("Temperature", "0.3")
    form.type("Longest reply, in tokens", "24")
    form.type("Model", "gpt-6-luna")
    assert saved().models == [{"name": "openai/gpt-6-luna", "temperature": 0.3, "max_tokens": 24}]
    form.press("Remove Temperature")
    form.press("Allow 8,192 tokens")
    assert saved().models == [{"name": "openai/gpt-6-luna", "max_tokens": 8192}]


def test_a_retired_name_says_so(form):
    use(form, models=["anthropic/claude-sonnet-4-5"])
    assert "claude-sonnet-4-5 was retired on" in form.text


def test_a_setting_without_a_box_can_be_removed(form):
    use(form, models=[{"name": "local", "verbosity": "low"}])
    form.press("Remove verbosity")
    assert saved().models == [{"name": "local"}]


@pytest.mark.parametrize("action", ["try_one_case", "run"])
def test_a_setting_that_the_provider_refuses_is_removed_in_one_click(form, provider, action):
    refusal = Fault(400, "Unsupported parameter: 'temperature' is not supported with this model.")
    provider.script = lambda call: refusal if "temperature" in call.body else "billing"
    use(form, models=[provider.settings(temperature=0, seed=1)])
    getattr(form, action)()
    assert "refused “Temperature”" in form.text
    assert saved().models[0]["temperature"] == 0
    form.press("Remove Temperature")
    assert saved().models == [provider.settings(seed=1)]
    getattr(form, action)()
    assert "ek-problem" not in form.html


def test_a_running_ollama_gives_its_models_and_takes_a_context(form, provider, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", provider.url)
    provider.ollama_models = ["qwen3:8b", "llama3.2:latest"]
    form.choose("Provider", "Ollama")
    assert set(form.find("Model").options) == {"qwen3:8b", "llama3.2"}
    form.press("llama3.2")
    form.type("Context, in tokens", "16,000")
    form.try_one_case()
    assert (provider.calls[0].body["model"], provider.calls[0].body["options"]["num_ctx"]) == ("llama3.2", 16000)
    form.type("Server address", f"{provider.url}/nothing-here")
    assert "No Ollama answers" in form.text


@pytest.mark.parametrize(
    "key", [KEY, "AKIAIOSFODNN7EXAMPLE", "0f3a9c27d41b8e65a7c0d92f13b4e8a6", "known-only-from-the-env"]
)
def test_a_key_pasted_into_any_box_reaches_no_file(form, key, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "known-only-from-the-env")
    use(
        form,
        graders=[{"judge": {"model": "openai/x", "rubric": "Polite."}}],
        examples=[{"input": "a", "expected": "b"}],
    )
    before = FILE.read_bytes()
    boxes = [widget for widget in form.widgets() if hasattr(widget, "continuous_update")]
    assert len(boxes) > 25
    for box in boxes:
        if not box.description.startswith(("Or paste", "New cases")):  # Cases are taken as they are.
            box.value = key
    assert FILE.read_bytes() == before
    assert [widget for widget in form.widgets() if key in str(widget.get_state())] == []


def test_a_prompt_may_hold_long_ids(form):
    form.type("Prompt", "Order 0f3a9c27d41b8e65a7c0d92f13b4e8a6 is an example. {{ input }}")
    assert "0f3a9c27" in saved().prompt


def test_a_missing_key_is_asked_for_used_and_saved_nowhere(form, provider):
    use(form, models=[provider.settings(api_key_env="FORM_KEY")])
    [box] = [widget for widget in form.widgets() if isinstance(widget, KeyBox)]
    box.take(KEY)
    assert not any(isinstance(widget, KeyBox) for widget in form.widgets())
    form.try_one_case()
    assert provider.calls[0].key == KEY
    assert not any(KEY.encode() in path.read_bytes() for path in Path().rglob("*") if path.is_file())

    provider.script = lambda call: Fault(401)
    form.choose("What the model is sent for", "T02")
    form.try_one_case()
    assert any(isinstance(widget, KeyBox) for widget in form.widgets())


def test_prices_are_typed_as_people_write_them(form):
    form.type("Model", "gpt-invented")
    form.type("$ per million input tokens", "$3")
    assert "Fill in both prices" in form.text
    form.type("$ per million output tokens", "$ 1,500.50")
    assert saved().models[0]["price"] == {"input": 3, "output": 1500.5}


def test_allowed_answers_follow_the_labels_in_the_form_and_on_the_command_line(form, provider):
    provider.script = lambda call: '{"answer": "billing"}'
    use(form, models=[provider.settings(), {"recorded": "expected"}])
    form.type("Let the models give only an allowed answer", True)
    form.try_one_case()
    assert "✓ passed" in form.text
    assert "enum" not in FILE.read_text(encoding="utf-8")

    def allowed():
        return provider.calls[-1].body["response_format"]["json_schema"]["schema"]["properties"]["answer"]["enum"]

    assert allowed() == ["account", "billing", "shipping", "technical"]
    form.type("Labels", "account\nbilling\nshipping\ntechnical\nlegal")
    form.run()
    assert "legal" in allowed()
    made = len(provider.calls)
    assert CliRunner().invoke(main, ["run", str(FILE)]).exit_code == 0
    ek.run(form.setup.workload, form.setup.models[0])
    assert len(provider.calls) == made == 21


def test_allowed_answers_say_where_they_cannot_apply(form):
    use(form, models=["local"], allowed_answers_only=True)
    assert "local can't be held to the allowed answers" in form.text
    assert form.setup.models == [ek.Model("local")]
    form.choose("Grader", "Exact")
    assert "Only a label, choice or fields grader" in form.text
    with pytest.raises(ek.EvalkitError, match="Only a label"):
        _ = form.setup.models


def test_a_server_that_refuses_the_schema_is_let_off_in_one_click(form, provider):
    provider.script = lambda call: Fault(400, "response_format is not supported")
    use(form, models=[provider.settings()], allowed_answers_only=True)
    form.try_one_case()
    form.press("Allow any reply")
    assert not saved().allowed_answers_only


def test_a_reader_and_several_parts_are_set_under_grading(form, provider):
    reader = "Ask a model about replies that are hard to read"
    provider.script = lambda call: (
        '{"answer": "billing"}' if call.body["model"] == "reader" else "I doubt this is billing."
    )
    use(form, models=[provider.settings()])
    form.type(reader, True)
    assert "Grading A model needs a name" in form.text
    form.choose("Provider", "Your own server")
    form.type("Model", "reader")
    form.type("Server address", f"{provider.url}/v1")
    form.try_one_case()
    assert [call.body["model"] for call in provider.calls][:2] == ["test-model", "reader"]

    chosen = saved().graders
    form.type(reader, False)
    assert saved().graders == ["label"]
    form.type(reader, True)
    assert saved().graders == chosen
    form.type("The answer has several parts, and needs them all", True)
    assert form.setup.workload.graders[0].all_of
