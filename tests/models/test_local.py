import json
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

import evalkit as ek
from evalkit.models.local.chat import Chat, read_tool_calls
from evalkit.models.local.convert import convert
from evalkit.models.local.download import download
from evalkit.models.local.engine import engine_for, thread_count
from evalkit.models.local.weights import CHAT, weights_of
from evalkit.models.settings import model_from_settings
from tests.support.calling import ask, ask_together, failure_of
from tests.support.provider import Provider

pytestmark = pytest.mark.local_model

WEIGHTS = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUESTION = "What is the capital of France?"
TOOL = {"type": "function", "function": {"name": "get_order", "parameters": {"type": "object", "properties": {}}}}


@pytest.fixture
def tiny_folder(monkeypatch):
    """A one-layer model with random weights and the real tokenizer, with a cache of its own."""
    real, folder = weights_of(WEIGHTS).folder, Path("tiny")
    monkeypatch.setenv("EVALKIT_CACHE", str(Path("cache").absolute()))
    folder.mkdir()
    for name in ("tokenizer.json", "tokenizer_config.json"):
        shutil.copy(real / name, folder)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "num_key_value_heads": 2}
    config = json.loads((real / "config.json").read_bytes()) | sizes
    (folder / "config.json").write_text(json.dumps(config), encoding="utf-8")
    write_random_weights(folder, seed=0)
    return folder


def write_random_weights(folder, seed):
    linear = [f"self_attn.{part}" for part in "qkvo"] + [f"mlp.{part}" for part in ("gate", "up", "down")]
    shapes = {"embed_tokens": (49152, 16), "norm": 16} | {f"layers.0.{name}_proj": (16, 16) for name in linear}
    shapes |= {"layers.0.input_layernorm": 16, "layers.0.post_attention_layernorm": 16}
    random = np.random.default_rng(seed)
    tensors = {f"model.{name}.weight": random.normal(size=shape).astype(np.float32) for name, shape in shapes.items()}
    save_file(tensors, folder / "model.safetensors")


def test_it_really_answers_and_costs_nothing():
    completion = ask(ek.Model("local"), QUESTION)
    assert "Paris" in completion.reply.text
    assert (completion.reply.finish_reason, completion.reply.input_tokens, completion.reply.cost_usd) == ("stop", 37, 0)
    assert completion.served_model.startswith(f"{WEIGHTS}@")
    assert completion.sent == {"temperature": 0, "max_tokens": 256}


def test_the_conversion_gives_the_logits_that_transformers_gives(tmp_path):
    import ctranslate2

    # Measured with transformers in float32 at this revision: the three likeliest first tokens.
    revision, logits = "12fd25f77366fa6b3b4b768ec3050bf629380bac", {504: 31.3308, 38634: 28.3327, 1653: 27.5134}
    weights = weights_of(f"{WEIGHTS}@{revision}")
    engine = engine_for(weights.folder)
    tokens = engine._tokenizer.encode(engine.chat.prompt([{"role": "user", "content": QUESTION}], [])).ids
    convert(download(f"{WEIGHTS}@{revision}", CHAT)[0], tmp_path, "float32")
    found = np.array(ctranslate2.Generator(str(tmp_path), intra_threads=1).forward_batch([tokens]))[0, -1]
    (tmp_path / "model.bin").unlink()
    assert {int(token): found[token] for token in np.argsort(found)[-3:]} == pytest.approx(logits, abs=0.002)


def test_the_record_names_the_weights_and_rebuilds_them_anywhere(monkeypatch):
    model = ek.Model("local")
    described = model.describe()["model"]
    assert (described["weights"]["name"], described["weights"]["quantisation"]) == (WEIGHTS, "int8")
    assert len(described["weights"]["revision"]) == 40
    monkeypatch.delenv("EVALKIT_LOCAL_MODEL")
    assert model_from_settings(described["settings"]).identity() == model.identity()


def test_limits_and_stop_texts_end_a_reply():
    cut = ask(ek.Model("local", max_tokens=3), QUESTION).reply
    assert (cut.finish_reason, cut.output_tokens) == ("length", 3)
    stopped = ask(ek.Model("local", stop="Paris"), QUESTION).reply
    assert stopped.finish_reason == "stop"
    assert stopped.text.startswith(cut.text)
    assert "Paris" not in stopped.text


def test_sampling_varies_unless_seeded(tiny_folder):
    def texts(**settings):
        model = ek.Model("local/tiny", max_tokens=8, **settings)
        return {ask(model).reply.text for _ in range(3)}

    assert len(texts(temperature=2)) == 3
    assert len(texts(temperature=2, seed=1) | texts(temperature=2, seed=2)) == 2
    assert len(texts(temperature=2)) == 3
    assert texts(temperature=2, top_p=0) == texts(temperature=2, top_k=1) == texts()


def test_waiting_for_the_processor_is_not_latency():
    model = ek.Model("local", max_tokens=4)
    ask(model)
    started = time.perf_counter()
    completions = ask_together(model, [ek.Case(str(n), QUESTION) for n in range(4)])
    assert sum(completion.latency_s for completion in completions) <= time.perf_counter() - started


def test_a_timeout_or_an_overlong_case_fails_alone():
    assert failure_of(ek.Model("local", timeout=0.01), "Tell a long story.").kind == "timeout"
    too_long = failure_of(ek.Model("local"), "word " * 9000)
    assert too_long.kind == "case"
    assert "8,192" in str(too_long)
    assert ask(ek.Model("local", max_tokens=2), "Half a pair: \ud83d").reply.output_tokens == 2


def test_a_required_tool_call_is_begun_for_the_model():
    reply = ask(ek.Model("local", tool_choice="required", max_tokens=3), "Where is order A1?", tools=[TOOL]).reply
    assert reply.text.startswith('<tool_call>{"name": "')


def test_tools_and_their_results_reach_the_prompt():
    call = {"function": {"name": "get_order", "arguments": '{"id": 1}'}}
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "content": "shipped"},
    ]
    prompt = Chat(weights_of(WEIGHTS).folder).prompt(messages, [TOOL])
    assert prompt.startswith("<|im_start|>system\nBe brief.\n\nYou can call these tools")
    assert '<tool_call>{"name": "get_order", "arguments": {"id": 1}}</tool_call>' in prompt
    assert "<tool_response>shipped</tool_response>" in prompt


@pytest.mark.parametrize(
    ("text", "words", "calls"),
    [
        ('Sure. <tool_call>{"name": "a", "arguments": {"n": 1}}</tool_call>', "Sure.", [("a", '{"n": 1}')]),
        ('<tool_call>[{"name": "a"}, {"name": "b"}]', "", [("a", "{}"), ("b", "{}")]),
        ('<tool_call>{"name": "a", "arguments": {n}</tool_call>', "", [("a", '{"name": "a", "arguments": {n}')]),
        ('```json\n{"name": "get_order"}\n```', "", [("get_order", "{}")]),
        ('{"name": "Ana"}', '{"name": "Ana"}', []),
        ("It has shipped.", "It has shipped.", []),
    ],
)
def test_tool_calls_are_read_from_the_text(text, words, calls):
    assert read_tool_calls(text, [TOOL]) == (words, [{"name": name, "arguments": given} for name, given in calls])


def test_a_folder_is_known_by_its_contents_and_hides_the_home_folder(tiny_folder):
    model = ek.Model(f"local/{tiny_folder.absolute()}")
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda _: model.identity(), range(2))
    assert first == second
    assert str(Path.cwd()) not in json.dumps([model.describe(), repr(model)])
    write_random_weights(tiny_folder, seed=1)
    assert model.identity()["weights"]["revision"] != first["weights"]["revision"]


def test_a_damaged_conversion_is_made_again(tiny_folder):
    converted = weights_of(tiny_folder.absolute()).folder / "ctranslate2" / "model.bin"
    whole = converted.read_bytes()
    converted.write_bytes(whole[:100])
    weights_of(tiny_folder.absolute())
    assert converted.read_bytes() == whole


@pytest.mark.parametrize(
    ("file", "content", "advice"),
    [
        ("config.json", '{"model_type": "gpt2"}', "Ollama or vLLM"),
        ("config.json", "{", "config.json is damaged"),
        ("model.safetensors", "version https://git-lfs", "damaged or incomplete"),
        ("tokenizer.json", None, "The folder needs"),
    ],
)
def test_a_folder_that_cannot_be_run_says_why(tiny_folder, file, content, advice):
    (tiny_folder / file).unlink()
    if content:
        (tiny_folder / file).write_text(content, encoding="utf-8")
    with pytest.raises(ek.EvalkitError, match=advice):
        ek.Model("local/tiny").identity()


def test_a_script_that_ends_right_after_a_reply_exits_cleanly(tiny_folder):
    program = f"""
import pathlib, threading
from evalkit.models.local.engine import engine_for
engine = engine_for(pathlib.Path({str(weights_of(tiny_folder.absolute()).folder)!r}))
engine.generate("Hello", {{"max_tokens": 2}}, threading.Event())
"""
    scripts = [subprocess.Popen([sys.executable, "-c", program]) for _ in range(4)]
    assert [script.wait() for script in scripts] == [0] * 4


def test_without_the_hub_converted_weights_work_and_others_get_advice(tmp_path):
    weights_of(WEIGHTS)
    program = """
import evalkit as ek
print(ek.Model("local").identity()["weights"]["quantisation"])
try:
    ek.Model("local/owner/other").identity()
except ek.EvalkitError as error:
    print(error)
"""
    with Provider() as not_a_hub:
        environment = os.environ | {"HF_ENDPOINT": not_a_hub.url, "HF_HUB_CACHE": str(tmp_path)}
        done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True)
    assert done.stdout.startswith("int8\nCould not download owner/other"), done.stderr
    assert "local/path/to/folder" in done.stdout


@pytest.mark.parametrize(
    ("physical", "allowed", "threads"), [(2, 2, 2), (4, 8, 4), (32, 3, 3), (32, 64, 8), (None, 4, 2)]
)
def test_there_is_a_thread_for_each_physical_core_that_may_be_used(monkeypatch, physical, allowed, threads):
    monkeypatch.setattr("psutil.cpu_count", lambda logical: physical)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(allowed), raising=False)
    assert thread_count() == threads
