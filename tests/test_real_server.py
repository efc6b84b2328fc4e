"""Opt-in: the first workbook against an OpenAI-compatible server that evalkit's tests did not write.

Start one on this computer, for example `transformers serve HuggingFaceTB/SmolLM2-360M-Instruct --port 8000`, then set
EVALKIT_REAL_SERVER=http://127.0.0.1:8000/v1 (and EVALKIT_REAL_MODEL, for another model).
"""

import os
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from ruamel.yaml import YAML

import evalkit as ek
from evalkit.evidence.notebook.execution import execute_notebook

ADDRESS = os.environ.get("EVALKIT_REAL_SERVER")
MODEL = os.environ.get("EVALKIT_REAL_MODEL", "HuggingFaceTB/SmolLM2-360M-Instruct")

pytestmark = pytest.mark.skipif(not ADDRESS, reason="Set EVALKIT_REAL_SERVER to a server on this computer.")


def test_the_first_workbook_runs_on_a_real_server(repository):
    assert urlsplit(ADDRESS).hostname in ("127.0.0.1", "localhost", "::1")
    for folder in ("workbooks", "data"):
        shutil.copytree(repository / folder, folder, ignore=shutil.ignore_patterns("runs"))
    file = Path("workbooks/tickets.yaml")
    model = {"name": f"openai/{MODEL}", "api_base": ADDRESS, "temperature": 0, "max_tokens": 24}
    YAML().dump({**YAML().load(file), "models": [model]}, file)
    execute_notebook(Path("workbooks/01_first_evaluation.ipynb"))
    run = ek.load_run("workbooks/runs")
    print(run, run.record["model"], run.record["usage"], run.results["reply"].tolist(), sep="\n")
    assert set(run.results["outcome"]) <= {"pass", "fail"}
    assert run.results["reply"].str.strip().all()
    assert run.record["model"]["served"]
    assert run.record["usage"]["input_tokens"] > run.record["usage"]["output_tokens"] > 0
    assert run.record["usage"]["cost_usd"] is None
