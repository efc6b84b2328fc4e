import json
import zipfile

import pandas as pd
import pytest

import evalkit as ek
from tests.support.scripted import hedging, scripted_run

RANGE = "50% to 75%"


@pytest.fixture
def run():
    return scripted_run("11Y0", graders=[hedging], criteria=[ek.Criterion(min_pass_rate=0.75)])


@pytest.mark.parametrize("scores_only", [False, True])
def test_every_export_carries_the_doubts(run, scores_only):
    def export(kind):
        return run.export(f"quiz.{kind}", scores_only=scores_only)

    with zipfile.ZipFile(export("zip")) as bundle:
        report = bundle.read("report.html").decode()
    for text in (report, *(export(kind).read_text(encoding="utf-8") for kind in ("html", "md"))):
        assert "with 1 unsure grade" in text
        assert RANGE in text
        assert "That hangs on unsure grades" in text
    doubt = json.loads(export("json").read_text(encoding="utf-8"))["export"]["doubts"]["unsure"]
    assert (doubt["count"], doubt["lowest"], doubt["highest"]) == (1, 0.5, 0.75)
    table = pd.read_csv(export("csv"))
    assert table["unsure"].tolist() == [False, False, True, False]
    assert RANGE in table["export_doubts"][0]
    assert RANGE in pd.read_excel(export("xlsx"), "About", index_col=0, engine="openpyxl")["Value"]["Doubt"]
    verified = ek.verify("quiz.zip")
    assert verified.ok
    assert RANGE in repr(verified)
    assert ek.load_run("quiz.zip").score.unsure == 1


def test_a_clean_runs_exports_carry_none():
    run = scripted_run("10")
    assert json.loads(run.export("quiz.json").read_text(encoding="utf-8"))["export"]["doubts"] == {}
    assert "export_doubts" not in pd.read_csv(run.export("quiz.csv"))
