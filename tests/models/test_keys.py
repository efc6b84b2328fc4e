import itertools
import json
import os
import ssl
import subprocess
import sys
import traceback
from pathlib import Path

import pytest
import trustme
from jupyter_client.manager import start_new_kernel

import evalkit as ek
from evalkit.models import keys
from evalkit.models.endpoints import providers_with_keys
from tests.support.calling import CASE, ask, failure_of, request_of, wait_for
from tests.support.provider import Answer, Fault, Provider

KEY = "sk-real-9f8e7d6c5b4a3210"


def write_env(text, folder="."):
    Path(folder).mkdir(exist_ok=True)
    Path(folder, ".env").write_text(text, encoding="utf-8")


def set_every_providers_key(monkeypatch):
    for variable in ("OPENAI", "ANTHROPIC", "HOSTED_VLLM", "GEMINI", "AZURE", "AZURE_OPENAI"):
        monkeypatch.setenv(f"{variable}_API_KEY", KEY)
    for variable in ("ANTHROPIC_AUTH_TOKEN", "AZURE_AD_TOKEN", "AZURE_OPENAI_AD_TOKEN"):
        monkeypatch.setenv(variable, KEY)


@pytest.mark.parametrize(("name", "variable"), [("gpt-4o", "OPENAI_API_KEY"), ("cerebras/ours", "CEREBRAS_API_KEY")])
def test_a_missing_key_is_named_before_any_call(name, variable):
    with pytest.raises(ek.EvalkitError, match=rf"needs {variable}, which is not set.*\.env"):
        ek.Model(name).connect([], [])


@pytest.mark.parametrize("name", ["openai/x", "anthropic/x", "hosted_vllm/x", "gemini/x", "azure/x"])
def test_a_providers_key_never_goes_to_a_custom_address(provider, monkeypatch, name):
    set_every_providers_key(monkeypatch)
    provider.script = lambda call: Fault(401)
    failure = failure_of(ek.Model(name, api_base=provider.url, headers_env={"X-Gateway": "PROVIDER_TEST_KEY"}))
    assert "api_key_env" in str(failure)
    assert provider.calls[0].headers["x-gateway"] == os.environ["PROVIDER_TEST_KEY"]
    assert KEY not in repr(provider.calls)


def test_azure_says_how_to_name_its_key(provider):
    with pytest.raises(ek.EvalkitError, match='api_key_env="AZURE_API_KEY"'):
        provider.model("azure", api_key_env=None).connect([], [])


def test_an_address_set_beside_the_key_gets_it(provider, monkeypatch):
    write_env(f"OPENAI_API_BASE={provider.url}\nOPENAI_API_KEY=sk-from-the-file\n")
    ask(ek.Model("openai/x"))
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    ask(ek.Model("openai/x"))
    monkeypatch.setenv("OPENAI_API_BASE", provider.url)
    ask(ek.Model("openai/x"))
    assert [call.key for call in provider.calls] == ["sk-from-the-file", "no-key", KEY]


def test_an_echoed_key_is_hidden_in_errors_and_replies(provider, wire, monkeypatch, capfd):
    monkeypatch.setenv("GATEWAY", KEY)
    model = provider.model(wire, api_key_env="GATEWAY")
    provider.script = lambda call: Fault("echo_key")
    failure = failure_of(model)
    assert provider.calls[0].key == KEY
    assert "refused the key in GATEWAY" in str(failure)
    assert (failure.__context__, failure.__cause__) == (None, None)
    calls = [{"name": "find", "arguments": {"key": KEY}}]
    provider.script = lambda call: Answer(f"You sent {KEY}.", reasoning=KEY, tool_calls=calls, model=KEY)
    completion = ask(model)
    assert completion.reply.text == "You sent [key hidden]."
    assert KEY not in repr([traceback.format_exception(failure), completion, vars(model), capfd.readouterr()])


def test_a_password_in_the_address_is_hidden(provider):
    provider.script = lambda call: Fault(500, "Could not log in with hunter2-hunter2.")
    model = provider.model(api_base=provider.url.replace("//", "//ana:hunter2-hunter2@"))
    assert "hunter2" not in str(failure_of(model))


def test_a_placeholder_key_does_not_spoil_replies(provider, monkeypatch):
    monkeypatch.setenv("GATEWAY", "password")
    assert ask(provider.model(api_key_env="GATEWAY"), "Reset my password").reply.text == "Reset my password"


def test_a_key_that_was_never_sent_is_hidden_too(monkeypatch):
    monkeypatch.setenv("SEARCH_API_KEY", "never-sent-0123456789")
    assert keys.redact("GET /?key=never-sent-0123456789") == "GET /?key=[key hidden]"


def test_a_badly_pasted_key_is_refused_without_repeating_it(provider, monkeypatch):
    monkeypatch.setenv("GATEWAY", f"“{KEY}”")
    with pytest.raises(ek.EvalkitError, match="Copy it again") as caught:
        provider.model(api_key_env="GATEWAY").connect([], [])
    assert KEY not in str(caught.value)


def test_the_environment_wins_then_the_workloads_folder_then_the_current_one(monkeypatch):
    write_env("ONE=here\nTWO=here\nTHREE=here\n")
    write_env("ONE=beside\nTWO=beside\n", "project")
    monkeypatch.setenv("ONE", "environment")
    assert [keys.lookup(name, Path("project")) for name in ("ONE", "TWO", "THREE")] == ["environment", "beside", "here"]
    assert "TWO" not in os.environ


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_env_file_reads_as_people_save_it(encoding):
    Path(".env").write_bytes('export GROQ_API_KEY = "a$b${c}" \r\n# note\r\nXAI_API_KEY=\r\n'.encode(encoding))
    assert keys.lookup("GROQ_API_KEY") == "a$b${c}"
    assert [name for name, has_key in providers_with_keys().items() if has_key] == ["groq"]


def test_a_key_renewed_in_the_file_is_used_from_the_next_call(provider):
    write_env("GATEWAY=token-1")
    connection = provider.model(api_key_env="GATEWAY").connect([], [])
    wait_for(connection.call(request_of("Hello"), CASE))
    write_env("GATEWAY=token-two")
    wait_for(connection.call(request_of("Hello"), CASE))
    assert [call.key for call in provider.calls] == ["token-1", "token-two"]


def test_a_token_function_is_asked_for_each_call(provider, wire, monkeypatch):
    set_every_providers_key(monkeypatch)
    tokens = (f"token-number-{number}" for number in itertools.count(1))
    model = provider.model(wire, api_key_env=None, token=lambda: next(tokens))
    ask(model)
    ask(model)
    sent = [call.headers["authorization"] for call in provider.calls]
    assert sent == ["Bearer token-number-1", "Bearer token-number-2"]
    assert "api-key" not in provider.calls[0].headers
    assert KEY not in repr(provider.calls)
    assert "token" not in model.describe()["model"]["settings"]


def test_a_broken_token_function_stops_the_run(provider):
    failure = failure_of(provider.model(token=lambda: 1 / 0))
    assert (failure.kind, provider.calls) == ("setup", [])
    assert "ZeroDivisionError" in str(failure)


def test_azure_takes_an_api_version_and_a_base_model(provider):
    model = provider.model("azure", api_version="2025-04-01-preview", base_model="azure/o3", reasoning="low")
    assert ask(model).sent["reasoning_effort"] == "low"
    assert provider.calls[0].path.endswith("/test-deployment/chat/completions?api-version=2025-04-01-preview")


@pytest.mark.slow
def test_a_company_proxy_and_certificate_authority_are_used(provider, repository):
    authority = trustme.CA()
    authority.cert_pem.write_to_path("company.pem")
    contexts = [ssl.create_default_context(ssl.Purpose.CLIENT_AUTH) for _ in range(2)]
    authority.issue_cert("127.0.0.1").configure_cert(contexts[0])
    trustme.CA().issue_cert("127.0.0.1").configure_cert(contexts[1])
    with Provider(tls=contexts[0]) as ours, Provider(tls=contexts[1]) as stranger, Provider() as behind_proxy:
        program = f"""
import evalkit as ek
from tests.support.calling import ask, failure_of
for name in ("openai/x", "anthropic/x", "azure/x"):
    at = lambda url: ek.Model(name, api_base=url, api_key_env="PROVIDER_TEST_KEY")
    ask(at("{ours.url}"))
    ask(at("{behind_proxy.url.replace("127.0.0.1", "localhost")}"))
    failure = failure_of(at("{stranger.url}"))
    assert failure.kind == "setup" and "SSL_CERT_FILE" in str(failure), failure
"""
        environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        environment |= {"HTTP_PROXY": provider.url, "REQUESTS_CA_BUNDLE": "company.pem", "PYTHONPATH": str(repository)}
        done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert [len(server.calls) for server in (ours, provider, behind_proxy, stranger)] == [3, 3, 0, 0]


def test_a_notebook_asks_once_with_a_hidden_prompt_and_only_if_it_takes_input():
    manager, client = start_new_kernel()
    prompts, outputs = [], []

    def type_key(message):
        prompts.append(message["content"])
        client.input(KEY)

    def execute(*, allow_stdin):
        code = "from evalkit.models import keys; print(len(keys.lookup('ASKED') or keys.ask_for('ASKED') or ''))"
        client.execute_interactive(code, allow_stdin=allow_stdin, stdin_hook=type_key, output_hook=outputs.append)

    try:
        execute(allow_stdin=False)
        execute(allow_stdin=True)
        execute(allow_stdin=True)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    printed = "".join(output["content"]["text"] for output in outputs if output["msg_type"] == "stream")
    assert printed.split() == ["0", str(len(KEY)), str(len(KEY))]
    assert [prompt["password"] for prompt in prompts] == [True]
    assert KEY not in repr(outputs)


def project_with_own_key(name, provider):
    write_env(f"GATEWAY=key-of-{name}\nJUDGE=judge-of-{name}\n", name)
    judge = {"model": provider.settings(api_key_env="JUDGE"), "rubric": "It is polite."}
    models = [provider.settings(api_key_env="GATEWAY")]
    Path(name, "cases.csv").write_text("input\nHello\n", encoding="utf-8")
    Path(name, "w.yaml").write_text(json.dumps({"cases": "cases.csv", "models": models, "graders": [{"judge": judge}]}))
    form = ek.setup(f"{name}/w.yaml")
    return form.workload, form.models[0]


def test_each_workload_file_keeps_its_own_keys_whatever_is_loaded_after_it(provider):
    (workload_a, model_a), (workload_b, _) = project_with_own_key("a", provider), project_with_own_key("b", provider)
    run = ek.run(workload_a, model_a)
    assert [call.key for call in provider.calls] == ["key-of-a", "judge-of-a"]
    run.regrade(ek.graders.Judge(provider.model(api_key_env="JUDGE"), "It is brief."))
    ek.run(workload_b, model_a)
    assert [call.key for call in provider.calls[2:]] == ["judge-of-a", "key-of-a", "judge-of-b"]


def test_a_model_made_in_python_takes_the_keys_beside_the_workload_that_it_runs(provider):
    workloads = [project_with_own_key(name, provider)[0] for name in "ab"]
    model = provider.model(api_key_env="GATEWAY")
    for workload in workloads:
        ek.run(workload, model)
    assert [call.key for call in provider.calls[::2]] == ["key-of-a", "key-of-b"]
    with pytest.raises(ek.EvalkitError, match="needs GATEWAY"):
        model.connect([], [])
