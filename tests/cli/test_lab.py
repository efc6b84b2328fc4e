import json
import os
import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from click.testing import CliRunner

import evalkit as ek
from evalkit.cli import main
from evalkit.cli.bundled import bundled_files
from evalkit.cli.starter import start_workbook
from tests.support.lab import server_port, stop_process, wait_until


@pytest.mark.slow
def test_lab_copies_what_is_missing_and_serves_it_on_this_python(tmp_path):
    mine = Path("evalkit-workbooks/data/tickets.csv")
    mine.parent.mkdir(parents=True)
    mine.write_text("mine", encoding="utf-8")
    foreign = tmp_path / "jupyter/kernels/python3/kernel.json"
    foreign.parent.mkdir(parents=True)
    foreign.write_text(json.dumps({"argv": ["no-such-python"], "display_name": "Theirs", "language": "python"}))
    env = os.environ | {f"JUPYTER_{name}_DIR": str(tmp_path / name) for name in ("CONFIG", "DATA", "RUNTIME")}
    env |= {"JUPYTER_PATH": str(tmp_path / "jupyter"), "JUPYTER_TOKEN": "test"}
    options = ["--new", "My refunds", "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port", "0"]
    server = subprocess.Popen([sys.executable, "-m", "evalkit", "lab", *options], env=env)
    try:
        port = wait_until(lambda: server.poll() is not None or server_port(tmp_path / "RUNTIME"), "JupyterLab")
        assert server.poll() is None
        get = build_opener(ProxyHandler({})).open
        with get(f"http://127.0.0.1:{port}/api/kernelspecs?token=test") as response:
            assert json.load(response)["kernelspecs"]["python3"]["spec"]["argv"][0] == sys.executable
        Path("evalkit-workbooks/.env").write_text("A=1", encoding="utf-8")
        with get(f"http://127.0.0.1:{port}/api/contents/.env?token=test") as response:
            assert json.load(response)["content"] == "A=1"
        assert keys_are_not_copied(get, f"http://127.0.0.1:{port}/api/contents")
        with get(f"http://127.0.0.1:{port}/?token=test") as response:
            assert "/lab/tree/my-refunds/my-refunds.ipynb" in response.url
    finally:
        stop_process(server)
    assert mine.read_text(encoding="utf-8") == "mine"
    assert all(Path("evalkit-workbooks", name).is_file() for name in bundled_files())


def keys_are_not_copied(send, contents):
    """As JupyterLab makes the file: it is checkpointed on opening and on saving, before and after its rename."""
    folder = Path("evalkit-workbooks/my-refunds")
    for name in ("untitled.txt", "notes.txt"):
        (folder / name).write_text("KEY=1", encoding="utf-8")
        send(Request(f"{contents}/my-refunds/{name}/checkpoints?token=test", method="POST")).close()
    renaming = json.dumps({"path": "my-refunds/.env"}).encode()
    send(Request(f"{contents}/my-refunds/untitled.txt?token=test", renaming, method="PATCH")).close()
    send(Request(f"{contents}/my-refunds/.env/checkpoints?token=test", method="POST")).close()
    return [path.name for path in (folder / ".ipynb_checkpoints").iterdir()] == ["notes-checkpoint.txt"]


def test_starting_a_task_again_keeps_the_work_done_on_it(tmp_path):
    notebook = tmp_path / start_workbook("../refunds", tmp_path)
    assert notebook == tmp_path / "refunds/refunds.ipynb"
    assert len(ek.setup(notebook.with_suffix(".yaml")).workload.cases) == 4
    for path in notebook.parent.iterdir():
        path.write_text("mine", encoding="utf-8")
    start_workbook("refunds", tmp_path)
    assert [path.read_text(encoding="utf-8") for path in notebook.parent.iterdir()] == ["mine"] * 3


def test_a_task_needs_a_name(tmp_path):
    with pytest.raises(ek.EvalkitError, match="short name"):
        start_workbook(" / ", tmp_path)


@pytest.mark.parametrize(("version", "warned"), [("7.7.1", True), ("8.1.9", False)])
def test_lab_says_when_the_widgets_are_too_old_for_it(monkeypatch, version, warned):
    monkeypatch.setattr("evalkit.cli.lab.installed_version", lambda name: version)
    monkeypatch.setattr("evalkit.cli.lab._serve", lambda *_: None)
    result = CliRunner().invoke(main, ["lab"])
    assert (result.exit_code, "pip install --upgrade ipywidgets" in result.stderr) == (0, warned)
