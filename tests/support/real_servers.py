"""Ollama and llama.cpp's server, started on loopback with the smallest model."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

from tests.support.tiers import TEST_MODELS

MODEL = "smol"
CONTEXT = 512
_START_S = 180


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not on the PATH. .ci/run shows how to install it.")


def unused_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"http://127.0.0.1:{probe.getsockname()[1]}"


@contextmanager
def ollama(folder):
    """Its address. It keeps everything in `folder`, and has the model."""
    from huggingface_hub import snapshot_download

    command, address = program("ollama"), unused_address()
    own = {"HOME": str(folder), "OLLAMA_MODELS": str(folder / "models"), "OLLAMA_HOST": address}
    environment = os.environ | own | {"OLLAMA_NO_CLOUD": "1", "OLLAMA_CONTEXT_LENGTH": str(CONTEXT)}
    # Ollama does not follow the links in the hub's cache.
    weights = snapshot_download(TEST_MODELS["EVALKIT_LOCAL_MODEL"], allow_patterns=["*.json", "model.safetensors"])
    shutil.copytree(weights, folder / "weights")
    (folder / "Modelfile").write_text("FROM ./weights\nPARAMETER num_thread 1\n")
    with _serving([command, "serve"], f"{address}/api/tags", folder / "ollama.log", environment):
        subprocess.run([command, "create", MODEL], cwd=folder, env=environment, check=True, capture_output=True)
        yield address


@contextmanager
def llama_server(folder):
    """Its address. It runs the file that Ollama made in `folder`."""
    address = unused_address()
    [weights] = [blob for blob in (folder / "models/blobs").iterdir() if _is_gguf(blob)]
    options = ["--host", "127.0.0.1", "--port", address.rpartition(":")[2], "--ctx-size", str(CONTEXT)]
    command = [program("llama-server"), "--model", weights, *options, "--parallel", "1", "--threads", "1"]
    with _serving(command, f"{address}/health", folder / "llama.log", os.environ):
        yield address


def _is_gguf(path: Path):
    with path.open("rb") as file:
        return file.read(4) == b"GGUF"


@contextmanager
def _serving(command, ready_at, log, environment):
    with log.open("wb") as output:
        process = subprocess.Popen(command, env=environment, stdout=output, stderr=subprocess.STDOUT)
    try:
        deadline = time.monotonic() + _START_S
        while not _answers(ready_at):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text(errors="replace")[-2000:]
            time.sleep(0.2)
        yield
    finally:
        process.terminate()
        try:
            process.wait(30)
        except subprocess.TimeoutExpired:
            process.kill()


def _answers(url):
    with suppress(OSError), build_opener(ProxyHandler({})).open(url, timeout=5):
        return True
    return False
