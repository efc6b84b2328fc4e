"""Rating in the pane, in a sheet and in the form, and agreement on ratings."""

from pathlib import Path

import openpyxl
import pytest

import evalkit as ek
from evalkit.api.result import state_of
from evalkit.review.controls import DeskControls
from evalkit.review.desk import Desk
from tests.support.form import FormUser
from tests.support.rated import judged_run, rated_run
from tests.support.scripted import numbered_cases, scripted_run


def filled(review, cells, name="sheet.xlsx"):
    path = review.save_sheet(name)
    book = openpyxl.load_workbook(path)
    sheet = book["Replies"]
    column = [cell.value for cell in sheet[1]].index("your grade") + 1
    for number, cell in enumerate(cells, start=2):
        sheet.cell(number, column, cell)
    book.save(path)
    return path


def test_a_number_key_rates_and_undo_brings_the_earlier_rating_back():
    run = rated_run("123")
    controls = DeskControls(Desk(state_of(run), "Ana"))
    assert controls.screen()["rating"] == "by key"
    assert controls.do("grade", 5) and controls.do("rate", "3,5")
    assert run.results["rating"].tolist() == [5, 3.5, 3]
    assert not controls.do("grade", 7)
    assert "from 1 to 5" in controls.problem
    controls.do("move", -1)
    controls.do("grade", 2)
    controls.do("undo")
    assert run.results["rating"].tolist() == [5, 3.5, 3]
    assert "rated 3.5" in controls.screen()["regions"]["detail"]
    assert "Mean rating 3.83" in controls.screen()["regions"]["head"]
    controls.do("grade", 1)
    assert "Mean rating 3.00" in controls.screen()["regions"]["head"]


def test_a_colleague_rates_in_a_sheet():
    run = rated_run("3" * 6, scale={1: "Useless", 5: "Ready to send"})
    review = run.review().select()
    path = filled(review, [1, "5", "4/5", "3,5", None, "pass"])
    assert "5: Ready to send" in [cell.value for [cell] in openpyxl.load_workbook(path)["How to fill this in"]]
    review.merge(path, by="Ben")
    assert run.results["rating"].tolist() == [1, 5, 4, 3.5, 3, 3]
    assert run.results["outcome"].tolist() == ["fail", "pass", "pass", "fail", "fail", "pass"]


@pytest.mark.parametrize("cell", [6, 0, "4/10", "3-4", "great"])
def test_a_sheet_with_a_rating_off_the_scale_merges_nothing(cell):
    run = rated_run("33")
    review = run.review().select()
    with pytest.raises(ek.EvalkitError, match=r"row 3.*a rating from 1 to 5"):
        review.merge(filled(review, [5, cell]), by="Ben")
    assert run.results["rating"].tolist() == [3, 3]


def test_a_one_on_a_sheet_from_before_the_scale_is_still_a_pass():
    path = filled(scripted_run("3").review().select(), [1])
    run = rated_run("3")
    run.review().merge(path, by="Ben")
    assert (run.score.passed, run.results["rating"][0]) == (1, 3)


def test_ratings_come_in_with_a_colleagues_bundle(tmp_path, monkeypatch):
    ours = rated_run("33")
    bundle = ours.export("ours.zip").resolve()
    (tmp_path / "theirs").mkdir()
    monkeypatch.chdir(tmp_path / "theirs")
    theirs = ek.load_run(bundle)
    theirs.mark("c2", rating=5, by="Ben")
    ours.review().merge(theirs.export("back.zip"))
    assert ours.results["rating"].tolist() == [3, 5]


def test_blind_ratings_measure_the_judge_and_change_no_score(provider):
    judged = [1, 2, 3, 4] * 6
    provider.script = lambda call: f"Rating: {call.prompt.partition('Worth ')[2][0]}"
    run = judged_run(provider, cases=numbered_cases(24, bot=[f"Worth {rating}" for rating in judged]))
    blind = run.review(by="Ana").blind(24)
    for number, rating in enumerate(judged[:12], start=1):
        blind.mark(f"c{number}", rating=rating + 1)
    rest = [None if int(id[1:]) <= 12 else judged[int(id[1:]) - 1] + 1 for id in blind.selection["case_id"]]
    blind.merge(filled(blind, rest), by="Ana")
    agreement = blind.agreement()
    assert run.results["rating"].tolist() == judged
    assert (agreement.bias.value, agreement.rank_correlation.value) == (-1, pytest.approx(1))
    assert agreement.weighted_kappa.value == pytest.approx(1 - 1 / 3.5)
    assert agreement.rank_correlation.low < 0.99
    for shown in (repr(agreement), repr(run)):
        assert "the judge rates lower than Ana (−1.00 on average" in shown
    assert "Weighted kappa" in agreement._repr_mimebundle_()["text/html"]
    assert ek.verify(run.export("out.zip", scores_only=True)).ok
    assert ek.load_run("out.zip").review().agreement().bias == agreement.bias


def test_the_form_sets_the_scale_and_a_criterion_on_it():
    path = Path("answers.yaml")
    path.write_text("# Ours.\ncases: [{input: Hi, bot: Hello}]\nmodels: [{recorded: bot}]\n", encoding="utf-8")
    user = FormUser(path)
    user.choose("Each reply gets", "A rating from 1 to 5")
    assert (user.setup.workload.scale, user.setup.workload.pass_at) == ([1, 5], 4)
    user.type("What 3 means", "Needs edits")
    user.choose("A reply passes with", "3")
    run = ek.run(user.setup.workload, ek.Recorded("bot"))
    assert run.record["scale"] == {"low": 1, "high": 5, "pass_at": 3, "levels": {"3": "Needs edits"}}
    assert FormUser(path).find("What 3 means").value == "Needs edits"
    user.press("Add a criterion")
    user.choose("What must hold", "Ratings")
    user.type("The mean rating is at least", "4.2")
    assert user.setup.workload.criteria == [ek.Criterion(min_rating=4.2)]
    user.choose("Each reply gets", "Pass or fail")
    assert "has no scale" in user.text
    assert path.read_text("utf-8").startswith("# Ours.")
    assert "pass_at" not in path.read_text("utf-8")
