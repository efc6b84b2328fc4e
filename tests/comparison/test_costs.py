"""Monthly costs, and the choice that they make."""

import json
import random
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import evalkit as ek
from evalkit.analysis.pairing import side_of
from evalkit.api.grid import session_of
from evalkit.api.result import state_of
from evalkit.cli import main
from evalkit.comparison.contests import contest_of
from evalkit.comparison.costs.figures import costs_of
from evalkit.comparison.ranking.standings import ranked_runs
from evalkit.stats.losses import Exposure, loss_gap, mean_loss
from tests.support.costly_cases import coverage
from tests.support.form import FormUser
from tests.support.scripted import hedging, numbered_cases, redrawn, scripted_run

pytestmark = pytest.mark.slow

BAR = [ek.Criterion(min_pass_rate=0.7)]


def passing(number, name, cost, size=50, **options):
    return scripted_run("1" * number + "0" * (size - number), name, cost=cost, **options)


def costs_in(ranking):
    return ranking._data()["tables"][0]["costs"]


def totals(ranking):
    return [line["total_usd"] for line in costs_in(ranking)["lines"]]


@pytest.fixture
def field():
    """80%, 98% and, too poor for the criterion, 60%."""
    runs = [(40, "small", 0.0001), (49, "large", 0.0004), (30, "tiny", 0)]
    return [passing(*run, criteria=BAR) for run in runs]


def test_the_lowest_total_among_those_that_miss_no_criterion(field):
    ranking = ek.rank(field, volume=20_000, failure_cost=5)
    # large: 20,000 * $0.0004 + 400 * $5. small: 20,000 * $0.0001 + 4,000 * $5. tiny: 8,000 * $5.
    assert totals(ranking) == pytest.approx([2_008, 20_002, 40_000])
    assert ranking.recommended is field[1]
    score, gap = field[1].score, ek.compare(field[0], field[1])
    best, [saving] = costs_in(ranking)["lines"][0], costs_in(ranking)["savings"]
    assert [best["low_usd"], best["high_usd"]] == pytest.approx([8 + 1e5 * (1 - score.high), 8 + 1e5 * (1 - score.low)])
    assert [saving["low_usd"], saving["high_usd"]] == pytest.approx([1e5 * gap.low - 6, 1e5 * gap.high - 6])
    for said in (
        "Recommended: large 1, the lowest in total cost of those that meet the criteria.",
        "about $2,008 a month",
        "$8.00 for the model's calls and $2,000 for 400 failures",
        "The saving is clear: it costs less than the next cheapest, small 1, by about $17,994 a month",
        "changes to small 1 if a failure costs less than $0.0017.",  # $0.0003 over 18 points.
    ):
        assert said in ranking.verdict
    assert redrawn(ranking, field) == json.loads(json.dumps(ranking._repr_mimebundle_()))

    cheap_failures = ek.rank(field, volume=20_000, failure_cost=0.0001)
    assert cheap_failures.recommended is field[0]
    assert "changes to large 1 if a failure costs more than $0.0017." in cheap_failures.verdict
    assert "tiny 1 would cost less, at $0.80, but misses a criterion." in cheap_failures.verdict


def test_without_both_the_choice_is_by_price_and_a_bargain_is_pointed_out(field):
    plain, counted, priced = ek.rank(field), ek.rank(field, volume="20,000"), ek.rank(field, failure_cost="$5")
    assert plain.recommended is counted.recommended is priced.recommended is field[0]
    assert (
        "But large 1 passed 98% against 80%, 18 points more. It costs only $0.00030 more a case, which pays if a "
        "failure costs you more than $0.0017."
    ) in plain.verdict
    assert "more a case, or $6.00 a month" in counted.verdict
    assert "Give the cost of a failure as well" in counted.verdict
    assert "With a failure costing $5.00, large 1 would cost least in all. Give the monthly volume" in priced.verdict
    assert plain._html().count("Recommended") == 1
    assert "Cost of every" not in plain._html()
    for dear_or_alike in (passing(49, "dear", 0.5, criteria=BAR), passing(42, "alike", 0.0004, criteria=BAR)):
        assert "But " not in ek.rank([field[0], dear_or_alike]).verdict


def test_a_column_prices_each_failure_and_needs_no_criteria():
    cases = numbered_cases(4, loss=["$1,200", 10, " 30 USD", "0"])
    rare, often = scripted_run("0111", "rare", cases=cases, cost=0.01), scripted_run("1000", "b", cases=cases, cost=2)
    ranking = ek.rank([rare, often], volume=100, failure_cost="Loss")
    assert totals(ranking) == pytest.approx([200 + 25 * 40, 1 + 25 * 1_200])
    assert ranking.recommended is often
    assert "The saving is not proven" in ranking.verdict
    # The gap of $199 in calls is 199/29,000 of the gap in failures, and the column's mean is $310.
    assert costs_in(ranking)["below"]["failure_usd"] == pytest.approx(310 * 199 / 29_000)
    assert "if a failure costs less than $2.13 on average" in ranking.verdict
    without_the_column = redrawn(ranking, [scripted_run("0111", "rare", cost=0.01), scripted_run("1000", "b", cost=2)])
    assert "No recommendation" in without_the_column["text/html"]


@pytest.mark.parametrize("cell", [None, "", "n/a", "-5", "€12", "10-20", True])
def test_a_cell_that_is_no_amount_in_dollars_is_never_zero(cell):
    cases = numbered_cases(2, loss=["5", cell])
    runs = [scripted_run("10", name, cases=cases, cost=0) for name in "ab"]
    with pytest.raises(ek.EvalkitError, match="holds no amount in dollars for 'c2'"):
        ek.rank(runs, volume=10, failure_cost="loss")


def test_bad_figures_are_refused_before_any_call(provider):
    workload = ek.Workload("quiz", cases=numbered_cases(2, loss=[1, 2]), graders=["exact"])
    bad = [({"volume": value}, "cases a month") for value in (0, -3, True, "lots", float("nan"), float("inf"), [1])]
    bad += [({"failure_cost": value}, "in dollars") for value in (-1, "-1", "", "€5", True, float("nan"), {})]
    for options, said in [*bad, ({"failure_cost": "los"}, "Did you mean 'loss'")]:
        with pytest.raises(ek.EvalkitError, match=said):
            ek.run_all(workload, provider.model(), **options)
    assert not provider.calls
    ranking = ek.run_all(workload, provider.model(), volume=np.int64(30), failure_cost=Decimal("2.5"))
    assert costs_in(ranking)["lines"][0]["failures_usd"] == 75
    assert ek.rank([*ranking.runs, scripted_run("11")]).recommended is None


def test_attempts_are_averaged_and_an_error_is_a_failure_at_the_usual_price():
    thrice = scripted_run(["111", "110", "1e0", "111"], "thrice", cost=0.5)
    once = scripted_run("1ee1", "once", cost=0.5)
    assert totals(ek.rank([thrice, once], volume=1_000, failure_cost=4)) == pytest.approx([500 + 1_000, 500 + 2_000])


def test_a_judges_fee_is_no_cost_of_production_and_its_doubt_stays(provider):
    provider.script = lambda call: "It is right.\nVerdict: pass"
    judge = ek.graders.Judge(rubric="Is it right?", model=provider.model(price={"input": 1e4, "output": 1e4}))
    runs = [passing(4, name, cost, size=4, graders=[judge]) for name, cost in (("a", 0.01), ("b", 0.02))]
    assert runs[0].record["usage"]["judges"]["cost_usd"] > 0.1
    ranking = ek.rank(runs, volume=100, failure_cost=0)
    assert totals(ranking) == pytest.approx([1, 2])
    assert "in total cost, if the unchecked judge is right." in ranking.verdict


def test_where_people_would_choose_otherwise_than_the_judge_it_is_said(provider):
    provider.script = lambda call: f"Verdict: {'pass' if 'yes' in call.prompt.rpartition('<reply')[2] else 'fail'}"
    judge = ek.graders.Judge(provider.model(), "It is right.")
    liked, disliked = passing(10, "a", 1, size=10, graders=[judge]), passing(0, "b", 1, size=10, graders=[judge])
    for run in (liked, disliked):
        blind = run.review(by="Ana").blind(10)
        for case_id in blind.selection["case_id"]:
            blind.mark(case_id, run is disliked)
    ranking = ek.rank([liked, disliked], volume=100, failure_cost=10)
    assert ranking.recommended is liked
    assert costs_in(ranking)["lines"][0]["by_people_usd"] == pytest.approx(1_100 - 1_000 * liked.score.corrected.value)
    for said in ("people's grades say otherwise", "That is as judged", "By people's grades, b 1 would cost less"):
        assert said in ranking.verdict


def test_an_unknown_price_is_never_zero():
    priced, unpriced, poor = passing(45, "priced", 0.01), passing(50, "unpriced", None), passing(40, "poor", None)
    ranking = ek.rank([unpriced, priced], volume=1_000, failure_cost=2)
    assert (ranking.recommended, totals(ranking)) == (priced, [pytest.approx(210), None])
    assert "Recommended: priced 1, of those with a known price" in ranking._html()
    assert "it would be the better choice if its calls cost less than $210 a month" in ranking.verdict
    assert "even free calls would not" in ek.rank([poor, priced], volume=1_000, failure_cost=2).verdict
    neither = ek.rank([poor, unpriced], volume=1_000, failure_cost=2)
    assert neither.recommended is unpriced
    assert "whose failures cost least (their prices are unknown)" in neither.verdict


def test_of_equal_totals_the_one_with_fewer_failures_is_chosen():
    cheap, good = passing(7, "cheap", 0.1, size=10), passing(9, "good", 0.3, size=10)
    for runs in ([cheap, good], [good, cheap]):
        ranking = ek.rank(runs, volume=1_000, failure_cost=1)
        assert ranking.recommended is good
        assert "It is a tie: on these results cheap 1 would cost just the same" in ranking.verdict


def test_a_saving_that_rests_on_errors_unsure_grades_or_few_cases_is_not_called_clear():
    good = passing(28, "good", 0.02, size=30)
    down = scripted_run("e" * 14 + "1" * 16, "down", cost=0.01)
    verdict = ek.rank([good, down], volume=100, failure_cost=9).verdict
    assert "not proven" in verdict
    assert "Without the cases that had errors, down 1 would cost less" in verdict
    scripts = {"sure": "1111", "hedged": "11??"}
    runs = [
        scripted_run(scripts[name], name, cost=cost, graders=[hedging])
        for name, cost in zip(scripts, (2, 1), strict=True)
    ]
    ranking = ek.rank(runs, volume=100, failure_cost=9)
    assert "Recommended: sure 1, if the unsure grades hold" in ranking._html()
    assert "would make hedged 1 cheaper. Read 2 replies" in ranking.verdict
    five_apart = [passing(20, "all", 1, size=20), passing(15, "most", 1, size=20)]
    assert ek.compare(*five_apart).winner is None
    assert "not proven" in ek.rank(five_apart, volume=100, failure_cost=9).verdict


def test_the_choice_changes_just_where_it_is_said_to():
    chance, size = random.Random(19), 12
    cases = numbered_cases(size, loss=[chance.choice([0, 2, 15, 400]) for _ in range(size)])
    prices = [Fraction(chance.randrange(40), 100) for _ in range(8)]
    scripts = ["".join(chance.choices("10", [1 + 20 * price, 2], k=size)) for price in prices]
    runs = [scripted_run(script, f"m{at}", cases=cases, cost=float(prices[at])) for at, script in enumerate(scripts)]
    sides, turns = [side_of(state_of(run).stored) for run in runs], 0
    for _ in range(60):
        chosen = chance.sample(range(len(runs)), chance.randint(2, 6))
        given = chance.choice(["loss", 10 ** chance.uniform(-2, 1.5)])
        contest = contest_of([sides[at] for at in chosen])
        costs = costs_of(contest, ranked_runs(contest, []), {"volume": 500, "failure_cost": given})
        stakes = [case["loss"] if given == "loss" else given for case in cases]

        def by_hand(mean, chosen=chosen, stakes=stakes):
            lost = [sum(stake for stake, mark in zip(stakes, scripts[at], strict=True) if mark == "0") for at in chosen]
            return [500 * (prices[at] + mean * part / sum(stakes)) for at, part in zip(chosen, lost, strict=True)]

        def is_cheapest(position, mean):
            return by_hand(mean)[position] == pytest.approx(min(by_hand(mean)), rel=1e-12)

        assert [line["total_usd"] for line in costs["lines"]] == pytest.approx(sorted(by_hand(sum(stakes) / size)))
        for turn, step, far in ((costs["below"], 1 / 1.001, 1e-9), (costs["above"], 1.001, 1e9)):
            assert is_cheapest(costs["cheapest"], turn["failure_usd"] / step if turn else far)
            if turn:
                turns += 1
                assert is_cheapest(turn["rival"], turn["failure_usd"] * step)
                assert not is_cheapest(costs["cheapest"], turn["failure_usd"] * step)
    assert turns > 20


def test_with_equal_stakes_the_ranges_are_the_usual_ones():
    a, b = [1, 1, 0, 0, 0, 1, 0, 1, 0], [1, 0, 1, 1, 1, 1, 1, 1, 0]
    first, second = ([Exposure(1, 7, 7 * mark) for mark in marks] for marks in (a, b))
    usual, gap = ek.stats.paired(a, b), loss_gap(first, second)
    assert [gap.low / 7, gap.high / 7, gap.p_value] == pytest.approx([usual.low, usual.high, usual.p_value])
    assert mean_loss(first).high / 7 == pytest.approx(ek.stats.pass_rate(a).high)


@pytest.mark.parametrize("failing", [(0.1, 0.3), (0.4, 0.5)])
def test_the_ranges_allow_for_how_often_costly_cases_come(failing):
    assert min(coverage({10: 19, 1200: 1}, 60, failing, 200, with_dearest=True)) > 0.88


def test_the_form_sets_both_and_its_results_follow_without_a_call(provider):
    Path("cases.csv").write_text("input,expected,loss\nOne?,yes,$30\nTwo?,no,$10\n", encoding="utf-8")
    provider.script = lambda call: "yes"
    model = provider.settings() | {"price": [0, 0]}
    Path("quiz.yaml").write_text(json.dumps({"cases": "cases.csv", "graders": ["exact"], "models": [model]}))
    user = FormUser(Path("quiz.yaml"))

    def verdict():
        grid = session_of(user.setup.results())
        grid.advise()
        return " ".join(grid.advice.points)

    user.trust()
    user.run()
    user.type("Cases a month", "1,000")
    user.type("A failure costs ($)", "los")
    assert "Did you mean 'loss'" in user.text
    user.type("A failure costs ($)", "loss")
    assert "$5,000 a month" in verdict()
    user.type("A failure costs ($)", "$3")
    assert totals(user.setup.run()) == [1_500]
    user.type("A failure costs ($)", "")
    assert "it would cost about" not in verdict()
    assert len(provider.calls) == 2


def test_a_workload_file_gives_both_to_the_form_the_command_line_and_later_rankings(provider):
    provider.script = lambda call: "yes" if call.body["model"] == "large" or "1" in call.prompt else "no"
    models = [
        provider.settings() | {"name": f"openai/{name}", "price": [len(name) ** 2] * 2} for name in ("s", "large")
    ]
    settings = {"cases": numbered_cases(4), "graders": ["exact"], "criteria": {"min_pass_rate": 0.25}, "models": models}

    def run(**stakes):
        Path("quiz.yaml").write_text(json.dumps(settings | stakes), encoding="utf-8")
        return json.loads(CliRunner().invoke(main, ["run", "quiz.yaml", "--json"]).stdout)

    before, after = run(), run(volume="20,000", failure_cost=5)
    small, large = (found["path"] for found in after["runs"])
    assert len(provider.calls) == 8
    assert [found["path"] for found in before["runs"]] == [small, large]
    assert [before["recommended"], after["recommended"]] == [found["record"]["id"] for found in after["runs"]]
    assert [line["failures_usd"] for line in after["costs"]["lines"]] == [0, 75_000]
    compared = CliRunner().invoke(main, ["compare", small, large]).stdout
    assert "Cost a month, at 20,000 cases" in compared
    assert "the lowest in total cost" in compared
    assert ek.rank([small, large]).recommended.record["id"] == after["recommended"]
    assert ek.rank([small, large], failure_cost=0).recommended.record["id"] == before["recommended"]
    assert run()["recommended"] == before["recommended"]
